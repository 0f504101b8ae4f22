"""A `local` certificate in short rational numbers, with its points exactly on the boundary.

A reader then checks zeros and a determinant, by Lemma L5, in place of a test in interval arithmetic.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq_mat

from definable.algebra.reals import to_fmpq, to_fraction
from definable.certificates.format import Certificate, Labeling, Row
from definable.certificates.local import cuts
from definable.certificates.proofs import holds
from definable.logic.derivatives import gradient
from definable.logic.evaluate import approximate, rational_value
from definable.logic.evaluate import holds as holds_at
from definable.runtime.budget import Budget
from definable.syntax import build
from definable.syntax.nodes import ATOMS, INPUT, PARAM, Node, Op, postorder
from definable.syntax.walk import substitute
from definable.teach.small_numbers import length

_GRIDS = (1, 2, 4, 8, 16, 64, 256)  # denominators
_NEWTON_STEPS, _RADIUS, _LARGEST_DENOMINATOR = 3, Fraction(1, 2**28), 10**15
_Values = dict[Node, Any]  # exact ones, of the inputs and the parameters
_Tight = tuple[Node, list[Any]]  # a test, and its derivatives in the free parameters
_RATIONAL = {Op.VAR, Op.ADD, Op.MUL, Op.POW, Op.INV, Op.ABS, Op.MAX, Op.MIN, Op.IF}


class ExactBoundary(NamedTuple):
    proof: Certificate
    tests: tuple[Node, ...]  # the tight one at each boundary point, which is the same at all centres
    determinants: tuple[Fraction, ...]  # of J at each centre, without their signs


def on_the_boundary(proof: Certificate, label: Node, budget: Budget) -> ExactBoundary | None:
    """`label` has no quantifier. The result meets both Lemma L5 and the checker."""
    terms = postorder(label, proof.definition.parameter_domain, within=PARAM)
    if not all(node.is_formula or node.op in _RATIONAL for node in terms):
        return None
    for grid in _GRIDS:
        centres = tuple(Labeling(each.labels, _rounded(each.parameters, grid)) for each in proof.centres)
        found = _Search(replace(proof, centres=centres), label, budget).result()
        if found is not None and holds(found.proof, budget):
            return found
    return None


def _rounded(row: Row, grid: int) -> Row:
    return tuple(Fraction(round(approximate(value) * grid), grid) for value in row)


def _gaps(root: Node) -> Iterator[Node]:
    """The terms with a parameter whose signs decide its tests and branches."""
    for node in postorder(root, within=PARAM):
        if node.op in ATOMS:
            yield build.gap(node)
        elif node.op is Op.ABS:
            yield node.args[0]
        elif node.op in (Op.MAX, Op.MIN):
            yield from itertools.starmap(build.sub, itertools.combinations(node.args, 2))


def _is_clear(root: Node, values: _Values) -> bool:
    """Whether no test and no branch test is tight, so that all keep their outcomes nearby."""
    return all(rational_value(gap, values) for gap in _gaps(root) if gap.flags & PARAM)


class _Search:
    """New points near the old ones, for centres that are already rounded."""

    def __init__(self, proof: Certificate, label: Node, budget: Budget) -> None:
        self._proof, self._label, self._budget, self._cuts = proof, label, budget, cuts(label)
        self._inputs, parameters = proof.definition.inputs, proof.definition.parameters
        self._free = [parameters[place] for place in proof.free]
        self._centres: list[_Values] = [dict(zip(parameters, each.parameters)) for each in proof.centres]

    def result(self) -> ExactBoundary | None:
        proof, count = self._proof, len(self._free)
        chosen: dict[Row, list[_Tight]] = {}
        pool = dict.fromkeys(new for old in proof.points[:count] for new in self._zeros_near(old))
        for point in sorted(pool, key=length):
            self._budget.check()
            found = [row for centre in self._centres if (row := self._tight(self._at(point, centre)))]
            if len(found) < len(self._centres) or len({test for test, _ in found}) > 1:
                continue
            if all(matrix.rank() > len(chosen) for matrix in _matrices([*chosen.values(), found])):
                chosen[point] = found
            if len(chosen) == count:
                break
        others = [self._inside(place, old) for place, old in enumerate(proof.points[count:])]
        if len(points := (*chosen, *filter(None, others))) < len(proof.points):
            return None
        return ExactBoundary(
            replace(proof, points=points, radii=(_RADIUS,) * count),
            tuple(rows[0][0] for rows in chosen.values()),
            tuple(abs(to_fraction(matrix.det())) for matrix in _matrices([*chosen.values()])),
        )

    def _at(self, point: Row, centre: _Values) -> _Values:
        return centre | dict(zip(self._inputs, point))

    def _zeros_near(self, old: Row) -> Iterator[Row]:
        """Newton's method in one input ends at a zero if the test is piecewise linear in it."""
        at_old = self._at(old, self._centres[0])
        gap = min(self._cuts, key=lambda gap: abs(rational_value(gap, at_old) or Fraction(0)))
        slopes = gradient(gap, self._inputs, INPUT)
        for start in dict.fromkeys(_rounded(old, grid) for grid in _GRIDS):
            for x, slope in zip(self._inputs, slopes):
                self._budget.check()
                values = self._at(start, self._centres[0])
                for _ in range(_NEWTON_STEPS):
                    if not (rate := rational_value(slope, values)):
                        break
                    values[x] -= (rational_value(gap, values) or 0) / rate
                    if values[x].denominator > _LARGEST_DENOMINATOR:  # on a curve, the digits multiply
                        break
                    if rational_value(gap, values) == 0:
                        yield tuple(values[each] for each in self._inputs)
                        break

    def _tight(self, values: _Values) -> _Tight | None:
        """The one tight test and its derivatives, if its sign decides the label nearby."""
        gap = next((gap for gap in self._cuts if rational_value(gap, values) == 0), None)
        if gap is None or not _is_clear(gap, values):
            return None
        atoms, labels = self._cuts[gap], set()
        for sign in (1, -1):
            outcomes = {
                a: build.sign_satisfies(a.op, sign if a.args == atoms[0].args else -sign) for a in atoms
            }
            rest = substitute(self._label, {a: build.TRUE if o else build.FALSE for a, o in outcomes.items()})
            labels.add(holds_at(rest, values) if _is_clear(rest, values) else None)
        slopes = [rational_value(slope, values) for slope in gradient(gap, self._free)]
        return (atoms[0], slopes) if labels == {True, False} and None not in slopes else None

    def _inside(self, place: int, old: Row) -> Row | None:
        """A short point that keeps its label near each centre."""
        for point in (_rounded(old, grid) for grid in _GRIDS):
            cases = [
                (self._at(point, at), each.labels) for at, each in zip(self._centres, self._proof.centres)
            ]
            if all(
                _is_clear(self._label, values) and holds_at(self._label, values) is (labels[place] == "1")
                for values, labels in cases
            ):
                return point
        return None


def _matrices(points: list[list[_Tight]]) -> Iterator[fmpq_mat]:
    """J at each centre."""
    for rows in zip(*points):
        yield fmpq_mat([[*map(to_fmpq, slopes)] for _, slopes in rows])
