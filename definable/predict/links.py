"""Linear equations and inequalities between columns, and moves that meet them exactly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq_mat

from definable.algebra.reals import to_fmpq, to_fraction
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import LinearRow, OneHot
from definable.predict.arrays.affine import Form
from definable.predict.arrays.linear_limits import LinearLimits, Operands
from definable.predict.arrays.linear_systems import distinct, inverses
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rational import rational_values
from definable.predict.arrays.rounding import Array, Bounds, coefficient
from definable.predict.arrays.rows import ExactTable, NotRational, SolvedTable, objects, rounding_slack
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_ROOM = 2.0**-38  # the share of its size by which a corrected step keeps clear of an inequality
_STEP_BITS = 42  # a step on this grid, below the size of the linked values, tends to keep them all floats


class Links:
    """Each link says that Σ weight·(moved value) is at most a term of the row, or equal to it."""

    @staticmethod
    def of(moves: MoveSet) -> Links:
        groups = [part.columns for part in moves.of(OneHot) if not part.or_stays]
        totals = [LinearRow(group, (Fraction(1),) * len(group), build.ONE, Op.EQ) for group in groups]
        return Links([*moves.of(LinearRow), *totals], moves.at.inputs)

    def __init__(self, parts: Sequence[LinearRow], inputs: Sequence[Node]) -> None:
        self.parts, self._inputs = parts, inputs
        self.is_equation = np.array([part.relation is Op.EQ for part in parts], bool)
        self._levels = Terms([part.level for part in parts], inputs)
        self._limits: dict[tuple[int, ...], LinearLimits] = {}

    @cached_property
    def matrix(self) -> Array:
        matrix = np.zeros((len(self.parts), len(self._inputs)))
        for row, part in zip(matrix, self.parts):
            row[list(part.columns)] = list(map(coefficient, part.weights))
        return matrix

    def limits(self, links: tuple[int, ...]) -> LinearLimits:
        """Some of the links. Their amounts are the columns."""
        if links not in self._limits:
            parts = [self.parts[link] for link in links]
            sums = [(dict(zip(part.columns, part.weights)), part.level) for part in parts]
            self._limits[links] = LinearLimits(sums, self._inputs)
        return self._limits[links]

    def forms(self, moved: Sequence[Node]) -> list[Form]:
        return [Form({moved[j]: w for j, w in zip(p.columns, p.weights)}, Fraction(0)) for p in self.parts]

    def __len__(self) -> int:
        return len(self.parts)

    def ends(self, rows: ExactTable) -> Bounds:
        """Floats between which each sum must end, with one row a link."""
        low, high = self._levels.bounds(rows)
        return np.where(self.is_equation[:, None], np.fmax(low, -np.inf), -np.inf), np.fmin(high, np.inf)

    def rooms(self, rows: ExactTable) -> tuple[Array, Array]:
        """By how much each sum may rise from its value at the row, and a bound on the error of that."""
        limits = self.limits(tuple(range(len(self))))
        return limits.rooms(limits.operands(Operands.of(rows, limits.amounts), rows))

    def corrected(self, x: Array, step: Array, ends: Bounds, is_free: Array) -> Array:
        """The step, changed by least squares to be within `ends` in floats. Arrays have one column a move."""
        sums, room = self.matrix @ (x + step), _ROOM * (np.abs(self.matrix) @ (np.abs(x) + np.abs(step)))
        is_equation = self.is_equation[:, None]
        shortfall = np.where(is_equation, ends[1] - sums, np.minimum(ends[1] - room - sums, 0)).T
        # Columns that already move take nearly all of the change, which keeps a sparse step sparse.
        shares = is_free * (np.abs(step) + 1e-6 * np.abs(step).max(axis=0) + 1e-100)
        rates = self.matrix * ((shortfall != 0) | self.is_equation)[:, :, None]
        shared = rates * shares.T[:, None]
        system = np.nan_to_num(shared @ rates.transpose(0, 2, 1))
        diagonal = np.einsum("ijj->ij", system)
        diagonal += np.where(diagonal > 0, 1e-13 * diagonal, 1.0)
        with suppress(np.linalg.LinAlgError):
            return step + (np.linalg.solve(system, shortfall[:, :, None]) * shared).sum(axis=1).T
        return step

    @np.errstate(all="ignore")
    def met(self, rows: ExactTable, points: Array, is_tight: Array, is_free: Array) -> ExactTable:
        """Nearby points at which the tight links hold with equality, as far as the free columns allow.

        The arrays have one row a point. The moves must still be checked, against these same rows.
        """
        links = tuple(np.flatnonzero(is_tight.any(axis=0)).tolist())
        if not links:
            return rows.moved_to(points)
        limits, points = self.limits(links), points.copy()
        x, y = rows.floats.T[limits.amounts], points.T[limits.amounts]
        is_movable = is_free.T[limits.amounts] & is_tight.any(axis=1)
        grid = np.ldexp(1.0, np.frexp(np.maximum(np.abs(x), np.abs(y)).max(axis=0))[1] - _STEP_BITS)
        snapped = x + np.rint((y - x) / grid) * grid
        points.T[limits.amounts] = np.where(is_movable & np.isfinite(snapped), snapped, y)
        moves = rows.moved_to(points)
        if rows.slack is None and limits.is_affine and np.isfinite(y).all():
            return self._solved_in_floats(rows, points, links, is_tight, is_movable)
        with suppress(NotRational):
            return self.solved(rows, moves, is_tight, is_free) if is_movable.any() else moves
        return moves

    def _solved_in_floats(
        self, rows: ExactTable, points: Array, links: tuple[int, ...], is_tight: Array, is_movable: Array
    ) -> SolvedTable:
        """A step of Newton's method finds the nearest floats, and the shortfalls then bound their errors.

        `is_movable` has one row for each column of these links. The points are changed in place.
        """
        limits, is_met = self.limits(links), is_tight.T[list(links)]
        columns, is_free, slack = limits.amounts, np.zeros(points.shape, bool), None
        values = limits.operands(Operands(points.T[columns], None), rows).values
        shortfalls = np.where(is_met, limits.exact_rooms.of(values), 0.0)
        if len(short := np.flatnonzero(shortfalls.any(axis=0))):
            values, is_due = values[:, short], is_met[:, short]
            systems = inverses(limits.weights, is_due, is_movable[:, short])
            has_pivot = systems.pivots >= 0
            lines, places = np.nonzero(
                has_pivot & np.isfinite(changes := systems.changes(shortfalls[:, short]))
            )
            pivots = systems.pivots[lines, places]
            values[pivots, places] -= changes[lines, places]
            cells = short[places], columns[pivots]
            points[cells] = 0.0 - values[pivots, places]
            shortfalls = np.where(is_due, limits.exact_rooms.of(values), 0.0)
            reach, is_off = systems.reach(shortfalls), shortfalls.any(axis=0)
            is_bounded = (np.isfinite(reach + changes) & (has_pivot | (shortfalls == 0))).all(axis=0)
            if is_off.any():
                slack = np.zeros(points.shape)
                is_free[cells] = is_solved = (is_off & is_bounded)[places]
                slack[cells] = np.where(is_solved, reach[lines, places] + rounding_slack(points[cells]), 0.0)
            if len(hard := short[is_off & ~is_bounded]):
                assert slack is not None
                is_met[:, hard], is_free[np.ix_(hard, columns)] = False, is_movable.T[hard]
                moves = self.solved(rows[hard], ExactTable(points[hard]), is_tight[hard], is_free[hard])
                points[hard], slack[hard] = moves.floats, 0.0 if moves.slack is None else moves.slack

        def solve(chosen: Array) -> Array:
            exact = np.empty((len(chosen), points.shape[1]), object)
            found = self._solutions(
                rows[chosen], ExactTable(points[chosen]), is_tight[chosen], is_free[chosen]
            )
            exact.flat[found[0]] = found[1]
            return exact

        tight: dict[object, Array] = {self.parts[link]: own for link, own in zip(links, is_met)}
        return SolvedTable(points, slack, solve, tight, np.arange(len(points)))

    def solved(self, rows: ExactTable, moves: ExactTable, is_tight: Array, is_free: Array) -> ExactTable:
        """The moves, with the tight links solved for independent free columns. Raises `NotRational`."""
        places, exact = self._solutions(rows, moves, is_tight, is_free)
        return moves.with_cells(places, exact) if len(places) else moves

    def _solutions(
        self, rows: ExactTable, moves: ExactTable, is_tight: Array, is_free: Array
    ) -> tuple[Array, Array]:
        """The places in the flattened table that are solved for, and their values."""
        everyone = np.arange(len(rows))
        columns = {
            j for link in np.flatnonzero(is_tight.any(axis=0)).tolist() for j in self.parts[link].columns
        }
        values = {column: moves.rationals(column, everyone) for column in columns}
        shortfalls = np.empty(is_tight.shape, dtype=object)
        for link, part in enumerate(self.parts):
            if len(chosen := np.flatnonzero(is_tight[:, link])):
                total = sum(values[j][chosen] * to_fmpq(w) for j, w in zip(part.columns, part.weights))
                shortfalls[chosen, link] = rational_values(part.level, self._inputs, rows[chosen]) - total
        places, exact = [everyone[:0]], list[Fraction]()
        is_free = is_free & np.isin(np.arange(len(self._inputs)), list(columns))
        for chosen in _alike(np.hstack([is_tight, is_free])):
            links = np.flatnonzero(is_tight[chosen[0]])
            for column, rates in self._pivots(links, np.flatnonzero(is_free[chosen[0]])):
                change = sum(shortfalls[chosen, link] * rate for link, rate in zip(links, rates) if rate)
                places.append(chosen * len(self._inputs) + column)
                exact += map(to_fraction, values[column][chosen] + change)
        return np.concatenate(places), objects(exact)

    def _pivots(self, links: Array, columns: Array) -> Iterator[tuple[int, list]]:
        """Independent ones of these columns, each with its change for a shortfall of 1 in each link."""
        if not len(links) or not len(columns):
            return
        weights = [dict(zip(self.parts[link].columns, self.parts[link].weights)) for link in links]
        table = [
            [
                *[to_fmpq(row[j]) if j in row else 0 for j in columns],
                *[int(row is other) for other in weights],
            ]
            for row in weights
        ]
        for row in fmpq_mat(table).rref()[0].tolist():
            if (first := next(place for place, entry in enumerate(row) if entry)) < len(columns):
                yield int(columns[first]), row[len(columns) :]


def _alike(patterns: Array) -> list[Array]:
    """The places of equal rows of booleans, in groups."""
    kinds = distinct(patterns)[1]
    return np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds)))[:-1]
