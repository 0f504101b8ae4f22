"""The directions that the edges of a polyhedron of moves can have, whatever the row."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from flint import fmpq_mat, fmpz_mat

from definable import theorems
from definable.algebra.reals import to_fmpq
from definable.analysis.neighborhood.known_rows import KnownRows
from definable.analysis.neighborhood.parts import (
    LinearRow,
    LineTransport,
    NormBall,
    Part,
    Prices,
    TransportPlan,
)
from definable.bounds.growth import cover
from definable.bounds.moves.cones import Cover
from definable.bounds.moves.wording import named
from definable.bounds.rounding import show_count
from definable.reason import MOST_RECORDED, Phrase, Reason, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import Op

_MOST_TRIED = 40_000  # sets of elementary moves, when the directions of edges are listed
_MOST_ROWS = 4


class _Move(NamedTuple):
    """An elementary move. No edge is made of two moves that share a bit of `uses`."""

    steps: tuple[tuple[int, int], ...]  # columns, each with its step
    costs: tuple[Fraction, ...]  # what it adds to each row
    uses: int


class Polyhedron:
    """Intervals for some columns, at most one transport among them, and linear rows and budgets."""

    def __init__(self, columns: Sequence[int], joint: Sequence[Part], rows: KnownRows) -> None:
        """`joint` has `LinearRow`s and budgets with p = 1. A transport's own total is not among them."""
        self._rows, self._joint = rows, joint
        self._transport = next((p for p in joint if isinstance(p, LineTransport | TransportPlan)), None)
        self._bins = self._transport.columns if self._transport else ()
        self._plain = [j for j in columns if j not in self._bins]
        self._priced = {j for part in joint if isinstance(part, NormBall | Prices) for j in part.columns}
        self._equations = [p for p in joint if isinstance(p, LinearRow) and p.relation is Op.EQ]

    def by_edges(self, read: Collection[int]) -> Cover:
        """The cells of the hyperplanes that are orthogonal to the edges."""
        columns = sorted([*self._plain, *self._bins])
        moves, q = self._count_of_moves(), len(self._joint)
        edges = sum(math.comb(moves, j + 1) * math.comb(q, j) for j in range(q + 1))
        level = [{j: Fraction(1) for j in self._bins}]
        level += [dict(zip(row.columns, row.weights)) for row in self._equations]
        dimension = min(len(columns) - rank(level, columns), sum(j in read for j in columns))
        condition = f"D = {moves} and q = {q}"
        key: Hashable = (*columns, *self._joint)
        listed = self._directions(read) if edges <= _MOST_TRIED and q <= _MOST_ROWS else None
        if listed is not None:
            edges, condition, key = len(listed), f"a program listed the directions, with {condition}", listed
        elif self._runs and q == 1 and not self._plain:
            edges, condition = (
                self._count_on_a_line(),
                f"a program counted the runs and their pairs, with {condition}",
            )
        count = cover(dimension).ceiling(edges) if edges and dimension else 1
        reason = Reason(
            f"{show_count(count)} cones settle the best move of {named(columns, self._rows.at)}",
            conditions=(f"E = {show_count(edges)} and d = {dimension}", condition),
            by=theorems.EDGES,
            objects=(self._in_words(listed),) if listed else (),
        )
        return Cover(("edges", key), count, reason)

    def _in_words(self, directions: Collection[tuple[tuple[int, int], ...]]) -> Phrase:
        inputs = self._rows.at.inputs
        sums = (
            build.add(*[build.mul(build.num(step), inputs[j]) for j, step in each])
            for each in sorted(directions)[:MOST_RECORDED]
        )
        return phrase(
            "with each column for its unit vector, the directions are {}",
            listing(sums, more=max(0, len(directions) - MOST_RECORDED)),
        )

    def _ways(self, j: int) -> list[int]:
        at = self._rows.at
        return [1] if j not in self._priced or j in at.rising else [-1] if j in at.falling else [1, -1]

    def _count_of_moves(self) -> int:
        count = sum(len(self._ways(j)) for j in self._plain)
        if isinstance(self._transport, TransportPlan):
            reached = [sum(price is not None for price in row) for row in self._transport.distances]
            return count + sum(math.comb(bins, 2) for bins in reached)
        return count + sum(self._runs.values())

    @cached_property
    def _runs(self) -> dict[tuple[int, int], int]:
        """For two places on a line, the most costs that a move between their bins can have."""
        if not isinstance(self._transport, LineTransport):
            return {}
        places = sorted(self._transport.positions)
        unit = _common_unit(b - a for a, b in itertools.pairwise(places))
        ends = itertools.combinations(enumerate(int((place - places[0]) / unit) for place in places), 2)
        return {(i, k): min(1 << (k - i), b - a + 1) for (i, a), (k, b) in ends}

    def _count_on_a_line(self) -> int:
        """With no further row, an edge is one run, or two disjoint ones whose costs matter up to one sign."""
        starting, ending = [0] * len(self._bins), [0] * len(self._bins)
        for (i, k), costs in self._runs.items():
            starting[i] += costs
            ending[k] += costs
        return len(self._runs) + sum(map(operator.mul, itertools.accumulate(ending), starting)) // 2

    def _moves(self) -> Iterator[_Move | None]:
        """None stands for a move whose cost is not rational."""
        for j in self._plain:
            yield from (self._move(((j, way),), Fraction(0), 1 << j) for way in self._ways(j))
        if isinstance(plan := self._transport, TransportPlan):
            for row in plan.distances:
                reached = [(j, price) for j, price in zip(plan.columns, row) if price is not None]
                for (j, near), (k, far) in itertools.combinations(reached, 2):
                    is_rational = near.op is far.op is Op.NUM
                    yield self._move(((j, -1), (k, 1)), far.value - near.value, 0) if is_rational else None
        if isinstance(line := self._transport, LineTransport):
            bins = sorted(zip(line.positions, line.columns))
            for first, (_, j) in enumerate(bins):
                costs, gaps = {Fraction(0)}, 0
                for (start, gap), (end, k) in itertools.pairwise(bins[first:]):
                    costs = {cost + way * (end - start) for cost in costs for way in (1, -1)}
                    gaps |= 1 << gap
                    yield from (self._move(((j, -1), (k, 1)), cost, gaps) for cost in sorted(costs))

    def _move(self, steps: tuple[tuple[int, int], ...], carried: Fraction, uses: int) -> _Move | None:
        costs = []
        for part in self._joint:
            cost = carried if part is self._transport else Fraction(0)
            for j, step in steps if part is not self._transport else ():
                if j not in part.columns:
                    continue
                place = part.columns.index(j)
                if isinstance(part, LinearRow):
                    cost += step * part.weights[place]
                elif isinstance(part, NormBall | Prices):
                    price = (part.norm.downs if step < 0 and part.norm.downs else part.norm.weights)[place]
                    if price.op is not Op.NUM:
                        return None
                    cost += price.value
            costs.append(cost)
        return _Move(steps, tuple(costs), uses)

    def _directions(self, read: Collection[int]) -> frozenset[tuple[tuple[int, int], ...]] | None:
        """Each edge is the one combination of j + 1 elementary moves that adds nothing to j of the rows."""
        found = list(dict.fromkeys(self._moves()))
        moves = [move for move in found if move is not None]
        if len(moves) < len(found):
            return None
        places = range(len(self._joint))
        units = [_common_unit(move.costs[i] for move in moves) for i in places]
        costs = {move: [int(cost / unit) for cost, unit in zip(move.costs, units)] for move in moves}
        kept = [i for i in places if self._joint[i] in self._equations]
        table = [(move.steps, costs[move], move.uses) for move in moves]
        directions = set()
        for j in range(len(places) + 1):
            for chosen in itertools.combinations(table, j + 1):
                if any(a[2] & b[2] for a, b in itertools.combinations(chosen, 2)):
                    continue
                for tight in itertools.combinations(places, j):
                    amounts = _kernel([[cost[i] for _, cost, _ in chosen] for i in tight])
                    if not any(sum(n * cost[i] for n, (_, cost, _) in zip(amounts, chosen)) for i in kept):
                        directions.add(_direction(amounts, [steps for steps, _, _ in chosen], read))
        return frozenset(directions - {()})


def rank(vectors: Iterable[dict[int, Fraction]], columns: Sequence[int]) -> int:
    """The rank of sparse vectors on these columns."""
    table = [[to_fmpq(vector.get(j, Fraction(0))) for j in columns] for vector in vectors]
    return int(fmpq_mat(table).rank()) if table and columns else 0


def _common_unit(values: Iterable[Fraction]) -> Fraction:
    """The largest number of which all are whole multiples, or 1 if all are 0."""
    listed = list(values)
    top = math.gcd(*[value.numerator for value in listed])
    return Fraction(top or 1, math.lcm(*[value.denominator for value in listed]))


def _kernel(matrix: list[list[int]]) -> list[int]:
    """The signed minors of j rows of length j + 1. They span its kernel, or are all 0 if that is no line."""
    if len(matrix) < 2:
        return [matrix[0][1], -matrix[0][0]] if matrix else [1]
    minors = ([row[:i] + row[i + 1 :] for row in matrix] for i in range(len(matrix) + 1))
    return [(-1) ** i * int(fmpz_mat(minor).det()) for i, minor in enumerate(minors)]


def _direction(
    amounts: Sequence[int], moves: Sequence[tuple[tuple[int, int], ...]], read: Collection[int]
) -> tuple[tuple[int, int], ...]:
    """A combination of moves on the columns that are read, in lowest terms and with its first step up."""
    total: dict[int, int] = {}
    for amount, steps in zip(amounts, moves):
        for j, step in steps:
            total[j] = total.get(j, 0) + amount * step
    entries = sorted((j, step) for j, step in total.items() if step and j in read)
    if not entries:
        return ()
    unit = math.gcd(*[step for _, step in entries]) * (1 if entries[0][1] > 0 else -1)
    return tuple((j, step // unit) for j, step in entries)
