"""Whether moves satisfy some typed parts. The usual parts are tested as arrays, a whole kind at a time.

Only a move that they leave in doubt, and a part of another kind, needs a formula to be written and compiled.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce

import numpy as np

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.parts import (
    Alternatives,
    ColumnBound,
    FixedColumn,
    LinearRow,
    ListedValues,
    NormBall,
    Part,
    Prices,
    WholeNumber,
    formula_of,
)
from definable.logic.enclosure import enclose
from definable.numeric.floats import batches
from definable.predict.arrays.column_ends import ColumnEnds, EndShape
from definable.predict.arrays.linear_limits import LinearLimits, Operands
from definable.predict.arrays.rounding import Array, Bounds, is_exact_sum
from definable.predict.arrays.rows import ExactTable, SolvedTable
from definable.predict.arrays.truth import NO, YES, BulkTruth
from definable.syntax import build
from definable.syntax.nodes import PARTIAL, QUANTIFIER, Node, Op

_CELLS = 2**17  # in a batch of moves
_MOST_OPTIONS = 8  # a longer union shares its tests better as one formula
_ROOMS = {Op.GE: (0.0, math.inf), Op.GT: (math.ulp(0), math.inf), Op.EQ: (0.0, 0.0)}  # that a limit allows
_NEEDS_GUARDS = PARTIAL | QUANTIFIER


class MoveCheck:
    def __init__(self, parts: Iterable[Part], at: Coordinates) -> None:
        self._tests = _tests(parts, at)
        self._batch = 1 + _CELLS // len(at.inputs)

    def verdicts(self, rows: ExactTable, points: ExactTable) -> Array:
        """YES, NO or OPEN for each move."""
        if len(rows) > self._batch:
            return np.concatenate(
                [self.verdicts(rows[b], points[b]) for b in batches(len(rows), self._batch)]
            )
        result, moves = np.full(len(rows), YES, np.int8), _Moves(rows, points)
        with np.errstate(all="ignore"):
            found = [(test, *test.quickly(moves)) for test in self._tests if len(rows)]
        for _, _, possibly in found:
            result *= possibly
        for test, surely, _ in found:
            if not surely.all() and (left := (result != NO) & ~surely).any():
                verdicts = test.exactly.verdicts(rows.only(left), points.only(left))
                result[left] = np.where(verdicts == YES, result[left], verdicts)
        return result


class _Moves:
    """Arrays have one row a column of the table."""

    def __init__(self, rows: ExactTable, points: ExactTable) -> None:
        self.rows, self.points = rows, points

    @cached_property
    def x(self) -> Bounds:
        return self.rows.bounds()

    @cached_property
    def y(self) -> Bounds:
        return self.x if self.points is self.rows else self.points.bounds()

    @cached_property
    def stays(self) -> Array:
        """Where a move is known to leave a value as it is."""
        return self.rows.is_same(self.points).T


class _Test:
    """Parts of one kind. This class has no quick test, and serves the parts that no other does."""

    def __init__(self, parts: Sequence[Part], at: Coordinates) -> None:
        self._parts, self._at = parts, at

    @cached_property
    def exactly(self) -> BulkTruth:
        return BulkTruth(formula_of(self._parts, self._at), self._at.inputs, self._at.moved)

    def quickly(self, moves: _Moves) -> Bounds:
        """Whether each move surely satisfies all the parts, and whether it possibly does."""
        return np.zeros(len(moves.rows), bool), np.ones(len(moves.rows), bool)


class _BoundsTest(_Test):
    def __init__(self, parts: Sequence[ColumnBound], at: Coordinates) -> None:
        super().__init__(parts, at)
        self._is_lower = parts[0].is_lower
        self._ends = ColumnEnds([(part.columns[0], part.end) for part in parts], at.inputs)

    def quickly(self, moves: _Moves) -> Bounds:
        surely, possibly = np.ones((2, len(moves.rows)), bool)
        met_by_staying = EndShape.INPUT, EndShape.LEAST if self._is_lower else EndShape.MOST
        for shape, columns, *end in self._ends.at(moves.rows, moves.x):
            low = moves.y[0][columns]
            value = [low, low if moves.y[0] is moves.y[1] else moves.y[1][columns]]
            above, below = (value, end) if self._is_lower else (end, value)
            holds = above[0] >= below[1]
            if moves.rows.slack is not None and shape in met_by_staying:
                holds |= moves.stays[columns]
            if not holds.all():
                surely &= holds.all(axis=0)
                possibly &= ~(above[1] < below[0]).any(axis=0)
        return surely, possibly


class _ValuesTest(_Test):
    """Columns that all take the same floats, or any whole number, or that may stay."""

    def __init__(self, parts: Sequence[FixedColumn | ListedValues | WholeNumber], at: Coordinates) -> None:
        super().__init__(parts, at)
        numbers, self._may_stay = _options(parts[0], at)
        self._columns = np.array([part.columns[0] for part in parts])
        self._floats = None if numbers is None else _floats(numbers)

    def quickly(self, moves: _Moves) -> Bounds:
        y, slack = Operands.of(moves.points, self._columns)
        if self._floats is None:
            holds = np.floor(y) == y
        elif len(self._floats):
            holds = self._floats.take(np.searchsorted(self._floats, y), mode="clip") == y
        else:
            holds = np.zeros(y.shape, bool)
        if slack is None and moves.rows.slack is None:
            if self._may_stay:
                holds |= y == moves.rows.floats.T[self._columns]
            return (verdicts := np.asarray(holds.all(axis=0))), verdicts
        is_vague = np.zeros(y.shape, bool) if slack is None else slack != 0
        holds &= ~is_vague
        if self._may_stay:
            holds |= moves.stays[self._columns]
            is_vague |= moves.rows.inexact.T[self._columns]
        return np.asarray(holds.all(axis=0)), np.asarray((holds | is_vague).all(axis=0))


class _SumsTest(_Test):
    """Limits on weighted sums of some amounts."""

    def __init__(
        self, parts: Sequence[Part], at: Coordinates, limits: LinearLimits, relations: list[Op]
    ) -> None:
        super().__init__(parts, at)
        self._limits = limits
        self._least, self._most = np.array([_ROOMS[relation] for relation in relations]).T[:, :, None]

    def _amounts(self, moves: _Moves) -> Operands:
        raise NotImplementedError

    def _unrounded(self, moves: _Moves, chosen: Array) -> Array:
        """Those of the chosen moves whose amounts needed no rounding."""
        return chosen

    def quickly(self, moves: _Moves) -> Bounds:
        operands = self._limits.operands(self._amounts(moves), moves.rows)
        rooms, error = self._limits.rooms(operands)
        is_vague = ~(np.abs(rooms) > error)
        if isinstance(moves.points, SolvedTable):
            for line, part in enumerate(self._parts):
                if (is_tight := moves.points.is_tight(part)).any():
                    rooms[line, is_tight], is_vague[line, is_tight] = 0.0, False
        if len(ties := np.flatnonzero(is_vague.any(axis=0))):
            if operands.slack is not None:
                ties = ties[~operands.slack[:, ties].any(axis=0)]
            if len(ties := self._unrounded(moves, ties)):
                exact = self._limits.exact_rooms.of(operands.values[:, ties])
                rooms[:, ties] = np.where(is_vague[:, ties], exact, rooms[:, ties])
                is_vague[:, ties] &= np.isnan(exact)
        holds = (rooms >= self._least) & (rooms <= self._most)
        return np.asarray((holds & ~is_vague).all(axis=0)), np.asarray((holds | is_vague).all(axis=0))


class _LinksTest(_SumsTest):
    def __init__(self, parts: Sequence[LinearRow], at: Coordinates) -> None:
        limits = LinearLimits([(dict(zip(p.columns, p.weights)), p.level) for p in parts], at.inputs)
        super().__init__(parts, at, limits, [part.relation for part in parts])

    def _amounts(self, moves: _Moves) -> Operands:
        return Operands.of(moves.points, self._limits.amounts)


class _BallTest(_SumsTest):
    """One ball. Its amounts are the steps' sizes, their squares, or the steps up and then those down."""

    def __init__(self, parts: Sequence[NormBall | Prices], at: Coordinates) -> None:
        (ball,) = parts
        self._norm = ball.norm
        self._columns = slice(None) if len(ball.columns) == len(at.inputs) else np.array(ball.columns)
        prices = [price.value for price in (*self._norm.weights, *(self._norm.downs or ()))]
        limits = LinearLimits([(dict(enumerate(prices)), ball.budget)], at.inputs)
        super().__init__(parts, at, limits, [Op.GT if ball.strict else Op.GE])

    def _amounts(self, moves: _Moves) -> Operands:
        (x, x_slack), (y, y_slack) = (Operands.of(t, self._columns) for t in (moves.rows, moves.points))
        slacks = [slack for slack in (x_slack, y_slack) if slack is not None]
        steps, slack = y - x, reduce(np.add, slacks) if slacks else None
        if self._norm.downs:
            both_ways = np.maximum(np.vstack([steps, -steps]), 0)
            return Operands(both_ways, None if slack is None else np.vstack([slack, slack]))
        sizes = np.abs(steps, out=steps)
        if self._norm.p is build.ONE:
            return Operands(sizes, slack)
        return Operands(sizes * sizes, None if slack is None else slack * (2 * sizes + slack))

    def _unrounded(self, moves: _Moves, chosen: Array) -> Array:
        x, y = (table.floats[chosen][:, self._columns] for table in (moves.rows, moves.points))
        is_exact = is_exact_sum(y, -x, steps := y - x)
        if self._norm.p is not build.ONE:  # the square of a float32 is a double, and only that of 0 is 0
            is_exact &= steps.astype(np.float32) == steps
            is_exact &= ~(moves.rows.inexact | moves.points.inexact)[chosen][:, self._columns]
        return chosen[is_exact.all(axis=1)]


class _UnionTest(_Test):
    def __init__(self, parts: Sequence[Alternatives], at: Coordinates) -> None:
        super().__init__(parts, at)
        (union,) = parts
        self._options = [_tests(option, at) for option in union.options]

    def quickly(self, moves: _Moves) -> Bounds:
        some = np.zeros((2, len(moves.rows)), bool)
        for option in self._options:
            some |= np.logical_and.reduce([test.quickly(moves) for test in option])
        return some[0], some[1]


def _tests(parts: Iterable[Part], at: Coordinates) -> list[_Test]:
    groups: dict[tuple[type[_Test], object], list[Part]] = {}
    for part in parts:
        groups.setdefault(_kind(part, at), []).append(part)
    return [kind(own, at) for (kind, _), own in groups.items()]


def _kind(part: Part, at: Coordinates) -> tuple[type[_Test], object]:
    """The test for a part, and what the parts that share one have in common."""
    if isinstance(part, ColumnBound):
        if not part.strict and not part.end.flags & _NEEDS_GUARDS:
            return _BoundsTest, part.is_lower
    elif isinstance(part, FixedColumn | ListedValues | WholeNumber):
        numbers, _ = options = _options(part, at)
        if _floats(numbers or ()) is not None:
            return _ValuesTest, options
    elif isinstance(part, LinearRow):
        if not part.level.flags & _NEEDS_GUARDS:
            return _LinksTest, None
    elif isinstance(part, NormBall | Prices) and not part.budget.flags & _NEEDS_GUARDS:
        norm = part.norm
        is_rational = all(price.op is Op.NUM for price in (*norm.weights, *(norm.downs or ())))
        if is_rational and norm.p in (build.ONE, build.num(2)):
            return _BallTest, part
    elif isinstance(part, Alternatives) and len(part.options) <= _MOST_OPTIONS:
        return _UnionTest, part
    return _Test, None


@lru_cache(maxsize=64)
def _floats(numbers: tuple[Node, ...]) -> Array | None:
    """In increasing order, if they all are floats. Many columns have the same list."""
    ends = [enclose(number) for number in numbers if number.op is Op.NUM]
    floats = sorted(low for low, high in ends if low == high)
    return np.array(floats) if len(floats) == len(numbers) else None


def _options(
    part: FixedColumn | ListedValues | WholeNumber, at: Coordinates
) -> tuple[tuple[Node, ...] | None, bool]:
    """The values besides the input, or None for all whole numbers, and whether the input is one too."""
    if isinstance(part, ListedValues):
        may_stay = part.values[-1] is at.inputs[part.column]
        return part.values[:-1] if may_stay else part.values, may_stay
    return (None, part.or_stays) if isinstance(part, WholeNumber) else ((), True)
