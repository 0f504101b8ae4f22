"""A table of labelings in which one box around a point's moves shows that it has no witness."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from definable.certificates.boxes import BoxProgram, Truth, columns
from definable.certificates.format import Certificate, Labeling, Row
from definable.certificates.implied import with_implied
from definable.certificates.labels import Claim, truths
from definable.certificates.ranges import Enclosure, enclose_rows
from definable.certificates.reach import existential_claim
from definable.logic.evaluate import approximate
from definable.numeric.floats import FloatProgram
from definable.numeric.sampling import Floats
from definable.runtime.budget import Budget
from definable.solve.decide import truth_at
from definable.syntax import build
from definable.syntax.nodes import PARAM
from definable.teach.small_numbers import length, ordered, small_rows

_MOST_VARIABLES, _MOST_POINTS = 5, 6
_SAMPLES, _FEWEST_SAMPLED, _DIRECTIONS, _MOST_TRIED = 30_000, 100, 40, 800
_LEAST_WIDTH, _MARGIN, _LARGEST_END = 1e-3, 0.015, 1e12
_Boxes = tuple[tuple[Row, Row], ...]  # for each point, the lower and the upper ends


class BoxedMoves(NamedTuple):
    proof: Certificate
    boxes: _Boxes


def with_boxes(proof: Certificate, budget: Budget) -> BoxedMoves | None:
    """The same points with small parameters, if every labeling finds some. Intervals prove each row."""
    claim = existential_claim(proof.definition)
    if claim is None or not 0 < len(claim.variables) <= _MOST_VARIABLES or len(proof.points) > _MOST_POINTS:
        return None
    if not (proof.definition.parameters and proof.points and (boxes := _boxes(proof, claim, budget))):
        return None
    if not all(moves := [_moves(proof, claim, place, box, budget) for place, box in enumerate(boxes)]):
        return None
    search, common, labelings = _RowSearch(proof, claim, boxes, moves, budget), small_rows(proof), []
    for item in proof.labelings:
        if not (row := search.among(common, item) or search.among(_with_signs_of(item), item)):
            return None
        labelings.append(row)
    return BoxedMoves(replace(proof, labelings=tuple(labelings)), boxes)


def _with_signs_of(item: Labeling) -> Floats:
    """Whole numbers of very different sizes, for a labeling that the boxes leave little room."""
    rng, signs = np.random.default_rng(0), np.sign([*map(approximate, item.parameters)])
    shape = _SAMPLES, len(signs)
    return np.round(np.where(signs, signs, rng.choice([-1, 1], shape)) * (100 ** rng.random(shape) - 1))


class _RowSearch:
    def __init__(
        self, proof: Certificate, claim: Claim, boxes: _Boxes, moves: list[list[Row]], budget: Budget
    ) -> None:
        self._proof, self._claim, self._moves, self._budget = proof, claim, moves, budget
        self._accepted, count = BoxProgram(claim.split()[1]), len(claim.variables)
        self._inner = [enclose_rows(each, count) for each in moves]
        self._outer = [
            Enclosure(enclose_rows([a], count).low, enclose_rows([b], count).high) for a, b in boxes
        ]

    def among(self, rows: Floats, item: Labeling) -> Labeling | None:
        """The row that gives these labels with the fewest witnesses to list, and then the smallest."""
        wanted = [(digit == "1") == self._claim.label for digit in item.labels]
        for place, has_witness in enumerate(wanted):
            rows = rows[self._truth(rows, place, self._outer[place]).never[:, 0] != has_witness]
        domain, parameters = self._proof.definition.parameter_domain, self._proof.definition.parameters
        inside = BoxProgram(domain).truth(columns(parameters, Enclosure(rows, rows)), self._budget).always
        rows = ordered(rows[np.broadcast_to(inside, len(rows))])[:_MOST_TRIED]
        hits = {i: self._truth(rows, i, self._inner[i]).always for i, each in enumerate(wanted) if each}
        costs = np.zeros(len(rows))
        for hit in hits.values():
            costs += np.where(hit.any(axis=1), ~hit[:, 0], np.inf)
        if not np.isfinite(costs).any():
            return None
        best = int(np.argmin(costs))
        witnesses = {i: self._moves[i][hit[best].argmax()] for i, hit in hits.items()}
        return Labeling(item.labels, tuple(map(Fraction, rows[best])), witnesses)

    def _truth(self, rows: Floats, place: int, moves: Enclosure) -> Truth:
        """At one point, for each row of parameters and each range of moves."""
        definition, point = self._proof.definition, self._proof.points[place]
        box = columns(definition.inputs, enclose_rows([point], len(point)))
        box |= columns(self._claim.variables, moves)
        box |= columns(definition.parameters, Enclosure(rows[:, None], rows[:, None]))
        shape = len(rows), len(moves.low)
        return Truth(*(np.broadcast_to(side, shape) for side in self._accepted.truth(box, self._budget)))


def _step(low: float, high: float) -> Fraction:
    """A power of ten that divides the range into 30 to 300 parts."""
    return Fraction(10) ** math.floor(math.log10(max(high - low, _LEAST_WIDTH) / 30))


def _boxes(proof: Certificate, claim: Claim, budget: Budget) -> _Boxes | None:
    """Narrowing gives a box. Sampled moves propose closer ends, and intervals or the solver prove each."""
    allowed, ys, inputs = claim.split()[0], claim.variables, proof.definition.inputs
    points = enclose_rows(proof.points, len(inputs))
    outer = BoxProgram(with_implied(allowed)).surround(columns(inputs, points), ys, len(proof.points), budget)
    if not (np.abs(outer) < _LARGEST_END).all() or (outer.low > outer.high).any():
        return None
    near = Enclosure(outer.low.copy(), outer.high.copy())
    for point, low, high in zip(proof.points, *near):
        if len(sampled := _sampled(proof, claim, point, low, high)) >= _FEWEST_SAMPLED:
            room = np.ptp(sampled, axis=0) * _MARGIN
            low[:], high[:] = np.fmax(low, sampled.min(0) - room), np.fmin(high, sampled.max(0) + room)
    safe, wanted = _outward(outer), _outward(near)
    # A case for each end that has come closer: the part of the first box that lies beyond it.
    cases = np.argwhere(safe != wanted)
    slabs = safe[:, cases[:, 1]]
    slabs[1 - cases[:, 0], np.arange(len(cases)), cases[:, 2]] = wanted[tuple(cases.T)]
    limits = [build.fresh_copies(ys, PARAM) for _ in slabs]
    box = columns(inputs, points.at(cases[:, 1]))
    for variables, rows in zip(limits, slabs):
        box |= columns(variables, enclose_rows([*map(tuple, rows)], len(ys)))
    beyond = build.and_(with_implied(allowed), *map(build.ge, ys, limits[0]), *map(build.le, ys, limits[1]))
    is_empty = BoxProgram(beyond).refutes(box, ys, len(cases), budget)
    for case in np.flatnonzero(~is_empty):
        given = zip(inputs + limits[0] + limits[1], (*proof.points[cases[case, 1]], *slabs[:, case].flat))
        is_empty[case] = truth_at(build.exists(ys, beyond), dict(given), budget.part(0.5)) is False
    safe[tuple(cases[is_empty].T)] = wanted[tuple(cases[is_empty].T)]
    return tuple((tuple(least), tuple(greatest)) for least, greatest in zip(*safe))


def _outward(ranges: Enclosure) -> NDArray[np.object_]:
    """The lower and the upper ends as short fractions."""

    def rounded(low: float, high: float) -> tuple[Fraction, Fraction]:
        step = _step(low, high)
        return step * (Fraction(low) // step), -step * (-Fraction(high) // step)

    return np.array(np.frompyfunc(rounded, 2, 2)(*ranges))


def _sampled(proof: Certificate, claim: Claim, point: Row, low: Floats, high: Floats) -> Floats:
    """Moves in a box, as floats see them."""
    drawn = low + np.random.default_rng(0).random((_SAMPLES, len(low))) * (high - low)
    values = dict(zip(proof.definition.inputs + claim.variables, [*map(approximate, point), *drawn.T]))
    return drawn[np.broadcast_to(FloatProgram(claim.split()[0]).values(values)[0], _SAMPLES)]


def _moves(proof: Certificate, claim: Claim, place: int, box: tuple[Row, Row], budget: Budget) -> list[Row]:
    """Allowed ones: staying put, and then short ones that go far in some direction."""
    point, (low, high) = proof.points[place], (np.array([*map(approximate, ends)]) for ends in box)
    sampled = _sampled(proof, claim, point, low, high)
    directions = np.random.default_rng(0).normal(size=(len(low), _DIRECTIONS))
    far = sampled[(sampled / (high - low + _LEAST_WIDTH) @ directions).argmax(axis=0)] if len(sampled) else []
    steps = [*map(_step, low, high)]
    moves = [claim.witness(point, item.witnesses.get(place)) for item in proof.labelings] + [
        tuple(times * step * round(value / (times * step)) for value, step in zip(move, steps))
        for move in far
        for times in (1, 10)
    ]
    moves = list(dict.fromkeys([claim.witness(point), *sorted(moves, key=length)]))
    variables = proof.definition.inputs + claim.variables
    legal = truths(claim.split()[0], variables, [point + move for move in moves], budget)
    return [move for move, is_legal in zip(moves, legal) if is_legal]
