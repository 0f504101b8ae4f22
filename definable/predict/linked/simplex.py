"""The dual simplex method, for many linear programs that differ only in their bounds.

Each minimises costs·v over lower ≤ (v, matrix·v) ≤ upper, with no cost and no v below 0. The variables are v,
and then one for each line of the matrix. Programs that have made the same pivots share a tableau, so a pivot
costs each program only its basic values.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array, Bounds, coefficient

Line = Mapping[int, Fraction]  # by variable, without zeros

_FEASIBLE, _PIVOT = 2.0**-44, 1e-9  # of a program's largest value at the start, and of the tableau's unit
_PINNED, _NOISE = 16, 1e-13  # times that tolerance; a smaller entry of the tableau is taken for 0
_PIVOTS_A_VARIABLE = 4
_GOING = -1


@dataclass
class Bases:
    """Where some programs have ended. These arrays have one row a basis."""

    variables: Array  # the basic ones
    is_high: Array  # for each variable, whether it is not basic and is at its upper bound
    stuck: Array  # the basic variable whose bound no pivot can meet, or −1
    multipliers: Array  # of the lines: the dual solution, or else those that give the stuck variable
    rates: Array  # how the basic variables change as the last variable does, if that is not one of them


@dataclass
class Vertices:
    """Proposals, with one column a program."""

    bases: Bases
    places: Array  # of each program's basis
    values: Array  # of its basic variables
    is_pinned: Array  # a basic variable that is on a bound, and stays there as the last variable changes
    costs: Array
    is_feasible: Array


class Simplex:
    def __init__(self, lines: Sequence[Line], costs: Line, count: int, typical: Bounds) -> None:
        """There are `count` variables in v. All start at the best basis for the lines' typical bounds."""
        self._typical = typical
        self._last_start: tuple[bytes, _Start | None] = b"", None  # with the variables that could move
        floats, height = np.zeros((len(lines) + 1, count)), len(lines)
        for row, line in zip(floats, [*lines, costs]):
            row[list(line)] = list(map(coefficient, line.values()))
        self.matrix, self.costs = floats[:-1], floats[-1]
        # Each variable gets a unit in which the entries of the tableau are near 1.
        sizes, is_priced = np.abs(self.matrix), self.costs > 0
        units = is_priced * _inverse(self.costs)
        if not is_priced.all():
            known = (sizes * units).max(axis=1, keepdims=True)
            units = np.where(is_priced, units, _inverse((sizes * _inverse(known)).max(axis=0)))
        self.units = np.append(units, 1 / _inverse((sizes * units).max(axis=1)))
        tableau = np.eye(height + 1, count + height, count)
        tableau[:, :count] = floats * units
        tableau[:-1, :count] /= -self.units[count:, None]
        self._origin = _Start(tableau, np.arange(count, count + height), np.zeros(count + height, bool))

    def solve(self, lower: Array, upper: Array, limits: Array) -> Vertices:
        """The lower bounds of v are finite. A program is given up once its cost is above its limit."""
        can_move = np.asarray((upper > lower).any(axis=1))
        key, start = self._last_start  # read once, as another thread may replace it
        if start is None or key != can_move.tobytes():
            _, start = self._last_start = can_move.tobytes(), self._typical_start(can_move)
        if not np.isfinite(upper[start.is_high]).all():
            start = self._origin
        return _Walk(start, self.units, can_move * 1.0, lower, upper, limits).run()

    def _typical_start(self, can_move: Array) -> _Start:
        """A variable of v that can move has no upper bound there."""
        tops = np.where(can_move[: len(self.costs)], np.inf, 0.0)
        lower, upper = np.append(np.zeros(len(tops)), self._typical[0]), np.append(tops, self._typical[1])
        walk = _Walk(
            self._origin, self.units, can_move * 1.0, lower[:, None], upper[:, None], np.array([np.inf])
        )
        return walk.last if walk.run().is_feasible[0] else self._origin


class _Start(NamedTuple):
    """A basis whose dual solution is feasible, which does not depend on the bounds."""

    tableau: Array
    basis: Array
    is_high: Array


class _Walk:
    """The programs that are still going, and their tableaus. Values are in the tableau's units."""

    def __init__(
        self, start: _Start, units: Array, can_move: Array, lower: Array, upper: Array, limits: Array
    ) -> None:
        (tableau, basis, is_high), count = start, len(limits)
        self._lower, self._upper, self._units, self._scales = lower, upper, units, 1 / units
        height, self._tableaus, self._basis, self._can_move = len(basis), tableau[None], basis[None], can_move
        # A variable may enter by rising from its lower bound, 1, or by falling from its upper one, −1.
        self._ways = np.where(is_high, -can_move, can_move)[None]
        self._ways[0, basis] = 0.0
        self._stuck, self._multipliers = np.array([_GOING]), tableau[None, -1, -height:]
        self._index, self._places = np.arange(count), np.zeros(count, int)
        # For each program its basic values, minus its cost, their bounds, its limit and its tolerance.
        self._state = state = np.empty((3 * height + 3, count))
        counts = is_high | lower.any(axis=1)
        counts[basis] = False
        values = np.where(is_high[counts, None], upper[counts], lower[counts])
        state[: height + 1] = -(tableau * self._scales)[:, counts] @ values
        for end, own in zip((lower, upper), _ranges(state)[1:]):
            np.multiply(end[basis], self._scales[basis, None], out=own)
        state[-2], state[-1] = (
            -limits,
            _FEASIBLE * (np.abs(self._gaps()) + np.abs(state[:height])).max(axis=0),
        )
        self._ends: list[tuple[Array, ...]] = []
        self._known = 0  # bases in `_ends`
        self._found = np.empty(count, int), np.empty(state.shape), np.empty(count, bool)

    @property
    def last(self) -> _Start:
        """Where the only program has ended."""
        return _Start(self._tableaus[0], self._basis[0], self._ways[0] < 0)

    def _gaps(self) -> Array:
        """From each basic value to its range."""
        values, low, high = _ranges(self._state)
        return np.asarray(np.minimum(np.maximum(values, low), high) - values)

    def run(self) -> Vertices:
        height = self._basis.shape[1]
        for pivots_left in reversed(range(_PIVOTS_A_VARIABLE * len(self._units))):
            state, gaps = self._state, self._gaps()
            lines = np.abs(gaps).argmax(axis=0)
            gap = gaps[lines, np.arange(len(lines))]
            is_feasible = np.abs(gap) <= state[-1]
            is_over = is_feasible | ~(state[height] >= state[-2]) | (self._stuck >= 0)[self._places]
            if len(over := (is_over | (not pivots_left)).nonzero()[0]):
                self._note_ends(over, is_feasible[over])
                if len(over) == len(lines):
                    break
                going = (~is_over).nonzero()[0]
                self._state, lines, gap = state.take(going, axis=1), lines[going], gap[going]
                self._index, self._places = self._index[going], self._places[going]
            self._pivot(lines, gap)
        return self._vertices()

    def _pivot(self, lines: Array, gaps: Array) -> None:
        """Each program's basic variable on this line leaves, at the bound that it has broken."""
        state, height = self._state, self._basis.shape[1]
        steps, self._places = _numbered((self._places * height + lines) * 2 + (gaps > 0))
        entering, was_high, columns, pivots = self._next_tableaus(steps)
        entering, moves = entering[self._places], gaps / pivots[self._places]
        state[: height + 1] += columns.T.take(self._places, axis=1) * moves
        scales, each = self._scales[entering], np.arange(len(lines))
        low, high = self._lower[entering, self._index] * scales, self._upper[entering, self._index] * scales
        state[lines, each] = np.where(was_high[self._places], high, low) - moves
        state[lines + (height + 1), each], state[lines + (2 * height + 1), each] = low, high

    def _next_tableaus(self, steps: Array) -> tuple[Array, Array, Array, Array]:
        """One for each step. Returns those that enter, which were high, their columns and pivots."""
        height, each = self._basis.shape[1], np.arange(len(steps))
        (parents, lines), signs = np.divmod(steps >> 1, height), np.where(steps & 1, 1.0, -1.0)
        tableaus, basis, ways = self._tableaus[parents], self._basis[parents], self._ways[parents]
        rows, leaving = tableaus[each, lines], basis[each, lines]
        pulls = rows * ways * -signs[:, None]
        ratios = np.where(pulls > _PIVOT, (np.abs(tableaus[:, -1]) + 1e-12) / pulls, np.inf)
        entering = ratios.argmin(axis=1)
        is_stuck, columns = ~(ratios[each, entering] < np.inf), tableaus[each, :, entering]
        pivots, was_high = columns[each, lines], ways[each, entering] < 0
        proofs = rows[:, -height:] * signs[:, None]
        rows /= pivots[:, None]
        tableaus -= columns[:, :, None] * rows[:, None]
        tableaus[each, lines], basis[each, lines] = rows, entering
        ways[each, entering], ways[each, leaving] = 0.0, signs * self._can_move[leaving]
        self._stuck, self._multipliers = np.where(is_stuck, leaving, _GOING), tableaus[:, -1, -height:]
        if is_stuck.any():
            basis[is_stuck], self._multipliers[is_stuck] = self._basis[parents[is_stuck]], proofs[is_stuck]
        self._tableaus, self._basis, self._ways = tableaus, basis, ways
        return entering, was_high, columns, pivots

    def _note_ends(self, over: Array, is_feasible: Array) -> None:
        (places, states, are_feasible), index = self._found, self._index[over]
        own = self._places[over]
        places[index], are_feasible[index] = own + self._known, is_feasible & (self._stuck[own] < 0)
        states[:, index] = self._state[:, over]
        rates = -self._tableaus[:, :-1, -1]
        self._ends.append((self._basis, self._ways < 0, self._stuck, self._multipliers.copy(), rates))
        self._known += len(self._basis)

    def _vertices(self) -> Vertices:
        (places, states, is_feasible), units, height = self._found, self._units, self._basis.shape[1]
        used, places = _numbered(places)
        bases = Bases(*[np.concatenate(arrays)[used] for arrays in zip(*self._ends)])
        bases.multipliers *= self._scales[-height:]
        bases.rates *= (np.abs(bases.rates) > _NOISE) * units[bases.variables] / units[-1]
        values, low, high = _ranges(states)
        nearer = np.where(values - low < high - values, low, high)
        is_pinned = (np.abs(values - nearer) <= _PINNED * states[-1]) & (bases.rates == 0).T[:, places]
        values = np.where(is_pinned, nearer, values) * units[bases.variables].T.take(places, axis=1)
        return Vertices(bases, places, values, is_pinned, -states[height], is_feasible)


def _ranges(state: Array) -> tuple[Array, Array, Array]:
    """The basic values and their bounds."""
    height = len(state) // 3 - 1
    return state[:height], state[height + 1 : 2 * height + 1], state[2 * height + 1 : -2]


def _numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct ones of some small whole numbers, and the place of each among those."""
    counts = np.bincount(keys)
    distinct = counts.nonzero()[0]
    counts[distinct] = np.arange(len(distinct))
    return distinct, counts[keys]


def _inverse(sizes: Array) -> Array:
    return 1 / np.where(sizes > 0, sizes, 1.0)
