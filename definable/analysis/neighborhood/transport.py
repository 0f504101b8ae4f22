"""Recognising an earth mover's ball: on a line by running sums, or as a transport plan under ∃."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from definable.analysis.linear import combination, summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.parts import LineTransport, TransportPlan
from definable.logic.normal import requirements
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, Node, Op

Distances = dict[tuple[int, int], Fraction]  # by the column that sends, and the one that receives


class TransportRead(NamedTuple):
    ball: LineTransport | TransportPlan
    scale: Fraction  # what its distances and its budget were multiplied by


def read_running_sums(
    excess: dict[Node, Fraction], strict: bool, at: Coordinates, kept_totals: Collection[tuple[int, ...]]
) -> TransportRead | None:
    """The test that these summands add up to at most 0, as Σ length·|the steps on one side of a cut|.

    Every allowed move keeps the total of each group of columns in `kept_totals`.
    """
    if not kept_totals:
        return None
    cuts: dict[frozenset[int], Fraction] = {}
    for term, weight in excess.items():
        if term.flags & BOUND:
            if term.op is not Op.ABS or weight < 0 or (found := _sum_of_steps(term.args[0], at)) is None:
                return None
            cuts[found[0]] = cuts.get(found[0], 0) + weight * found[1]
    budget = combination({term: -weight for term, weight in excess.items() if not term.flags & BOUND})
    for columns in kept_totals:
        if len(columns) > 2 and at.non_negative.issuperset(columns) and (places := _places(cuts, columns)):
            return _on_a_line(columns, places, budget, strict)
    return None


def _sum_of_steps(term: Node, at: Coordinates) -> tuple[frozenset[int], Fraction] | None:
    """The columns and |c|, if the term is c times the sum of their steps."""
    weights = summands(term)
    bins = [at.column_of[variable] for variable in weights if variable in at.column_of]
    unit = weights[at.moved[bins[0]]] if bins else Fraction(0)
    steps = {v: sign * unit for j in bins for v, sign in ((at.moved[j], 1), (at.inputs[j], -1))}
    return (frozenset(bins), abs(unit)) if bins and weights == steps else None


def _places(cuts: dict[frozenset[int], Fraction], columns: Sequence[int]) -> list[Fraction] | None:
    """Where the bins lie, if the cuts are those of a line. Either side of a cut has the same sum."""
    everything = frozenset(columns)
    if not cuts or not all(bins <= everything for bins in cuts):
        return None
    proper = {bins: length for bins, length in cuts.items() if bins != everything}
    sides = [side for bins in proper for side in (bins, everything - bins)]
    smallest: frozenset[int] = min(sides, key=len, default=everything)  # it lies at an end of the line
    end = min(smallest)
    chain = [(bins if end in bins else everything - bins, length) for bins, length in proper.items()]
    nested = sorted((bins for bins, _ in chain), key=len)
    if not chain or not all(smaller <= larger for smaller, larger in itertools.pairwise(nested)):
        return None
    return [sum((length for bins, length in chain if j not in bins), Fraction(0)) for j in columns]


def _on_a_line(columns: tuple[int, ...], places: list[Fraction], budget: Node, strict: bool) -> TransportRead:
    """The line is turned so that the first bin comes early, and its shortest gap is scaled to 1."""
    places = min(places, [max(places) - place for place in places])
    scale = min(b - a for a, b in itertools.pairwise(sorted(set(places))))
    positions = tuple(place / scale for place in places)
    return TransportRead(
        LineTransport(columns, build.mul(build.num(1 / scale), budget), strict, positions), scale
    )


def read_plan(quantifier: Node, at: Coordinates) -> TransportRead | None:
    """∃ flows ≥ 0 within a linear budget, each in one sum that is an x_i and in one that is an x′_j.

    If the result is on a line, the caller must add that no value is negative, and that the total is kept.
    """
    flows = set(quantifier.variables)
    sides = {v: (side, j) for side, row in enumerate((at.inputs, at.moved)) for j, v in enumerate(row)}
    ends: tuple[dict[Node, int], dict[Node, int]] = {}, {}
    non_negative: set[Node] = set()
    limits = []
    for part in requirements(quantifier.body):
        if part.op not in ATOMS:
            return None
        weights = summands(build.gap(part))
        mine = {term: weight for term, weight in weights.items() if term in flows}
        others = {term: weight for term, weight in weights.items() if term not in flows}
        if part.op is Op.EQ:
            if len(others) != 1 or (variable := next(iter(others))) not in sides:
                return None
            side, column = sides[variable]
            is_new = mine.keys().isdisjoint(ends[side]) and column not in ends[side].values()
            if not is_new or set(mine.values()) != {-others[variable]}:
                return None
            ends[side].update(dict.fromkeys(mine, column))
        elif part.op is Op.GE and len(mine) == 1 and not others and min(mine.values()) > 0:
            non_negative.update(mine)
        else:
            limits.append((mine, combination(others), part.op is Op.GT))
    if len(limits) != 1 or not flows == non_negative == ends[0].keys() == ends[1].keys():
        return None
    gains, budget, strict = limits[0]
    distances: Distances = {}
    for flow in quantifier.variables:
        way, price = (ends[0][flow], ends[1][flow]), -gains.get(flow, Fraction(0))
        distances[way] = min(price, distances.get(way, price))
    return None if budget.flags & BOUND else _plan(distances, budget, strict)


def _plan(distances: Distances, budget: Node, strict: bool) -> TransportRead | None:
    columns = tuple(sorted({column for way in distances for column in way}))
    if min(distances.values()) < 0 or any(distances.get((j, j)) != 0 for j in columns):
        return None
    if len(columns) > 2 and len(distances) == len(columns) ** 2 and any(distances.values()):
        end = max(columns, key=lambda j: distances[columns[0], j])
        if all(d == abs(distances[end, i] - distances[end, j]) for (i, j), d in distances.items()):
            return _on_a_line(columns, [distances[end, j] for j in columns], budget, strict)
    terms = {way: build.num(distance) for way, distance in distances.items()}
    table = tuple(tuple(terms.get((i, j)) for j in columns) for i in columns)
    return TransportRead(TransportPlan(columns, budget, strict, table), Fraction(1))
