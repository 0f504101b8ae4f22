"""Linear equations and inequalities between columns, and moves that meet them exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import LinearRow, OneHot
from definable.predict.arrays.affine import Form
from definable.predict.arrays.linear_limits import LinearLimits, Operands
from definable.predict.arrays.linear_systems import newton_step
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, Bounds, coefficient
from definable.predict.arrays.rows import ExactTable, NotRational, SolvedTable
from definable.predict.rational_links import RationalLinks
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_ROOM = 2.0**-38  # the share of its size by which a corrected step keeps clear of an inequality
_STEP_BITS = 42  # a step on this grid, below the least of the moving values, tends to keep them all floats


class Links:
    """Each link says that Σ weight·(moved value) is at most a term of the row, or equal to it."""

    @staticmethod
    def of(moves: MoveSet) -> Links:
        return Links(Links.parts_of(moves), moves.at.inputs)

    @staticmethod
    def parts_of(moves: MoveSet) -> list[LinearRow]:
        """With the total of each one-hot group."""
        groups = [part.columns for part in moves.of(OneHot) if not part.or_stays]
        totals = [LinearRow(group, (Fraction(1),) * len(group), build.ONE, Op.EQ) for group in groups]
        return [*moves.of(LinearRow), *totals]

    def __init__(self, parts: Sequence[LinearRow], inputs: Sequence[Node]) -> None:
        self.parts, self._inputs = parts, inputs
        self.is_equation = np.array([part.relation is Op.EQ for part in parts], bool)
        self.is_strict = np.array([part.relation is Op.GT for part in parts], bool)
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
        if not (links := tuple(np.flatnonzero(is_tight.any(axis=0)).tolist())):
            return rows.moved_to(points)
        limits, points = self.limits(links), points.copy()
        x, y = rows.floats.T[limits.amounts], points.T[limits.amounts]
        is_movable = is_free.T[limits.amounts] & is_tight.any(axis=1)
        sizes = np.maximum(np.abs(x), np.abs(y))
        grid = np.ldexp(
            1.0, np.frexp(sizes.min(axis=0, where=is_movable & (sizes > 0), initial=np.inf))[1] - _STEP_BITS
        )
        snapped = x + np.rint((y - x) / grid) * grid
        points.T[limits.amounts] = np.where(is_movable & np.isfinite(snapped), snapped, y)
        if not np.isfinite(y).all():
            return rows.moved_to(points)
        if rows.slack is None and limits.is_affine:
            return self._in_floats(rows, points, links, is_tight, is_movable)
        with suppress(NotRational):
            return self.solved(rows, rows.moved_to(points), is_tight, is_free)
        return rows.moved_to(points)

    def solved(self, rows: ExactTable, moves: ExactTable, is_tight: Array, is_free: Array) -> SolvedTable:
        """The moves, with the tight links solved for independent free columns. Raises `NotRational`."""
        places, exact, is_met = self._equations.solve(rows, moves, is_tight, is_free)
        found = moves.with_cells(places, exact) if len(places) else moves
        values = np.empty(0) if found.values is None else found.values
        return self._table(found.floats, found.slack, values.__getitem__, is_tight & is_met[:, None])

    @cached_property
    def _equations(self) -> RationalLinks:
        return RationalLinks(self.parts, self._inputs)

    def _table(
        self, floats: Array, slack: Array | None, solve: Callable[[Array], Array], is_met: Array
    ) -> SolvedTable:
        return SolvedTable(floats, slack, solve, dict(zip(self.parts, is_met.T)), np.arange(len(floats)))

    def _in_floats(
        self, rows: ExactTable, points: Array, links: tuple[int, ...], is_tight: Array, is_movable: Array
    ) -> SolvedTable:
        """The same without fractions, until they are read. The points are changed in place."""
        limits, is_met = self.limits(links), is_tight.copy()
        values = limits.operands(Operands(points.T[limits.amounts], None), rows).values
        found = newton_step(limits, values, is_tight.T[list(links)], is_movable)
        cells, is_free, slack = (
            (found.cases, limits.amounts[found.amounts]),
            np.zeros(points.shape, bool),
            None,
        )
        points[cells] = found.floats
        if found.slack.any() or len(found.unsolved):
            slack = np.zeros(points.shape)
            slack[cells], is_free[cells] = found.slack, found.slack != 0
        if slack is not None and len(hard := found.unsolved):
            is_free[np.ix_(hard, limits.amounts)] = is_movable.T[hard]
            moves = self.solved(rows[hard], ExactTable(points[hard]), is_tight[hard], is_free[hard])
            points[hard], slack[hard] = moves.floats, 0.0 if moves.slack is None else moves.slack
            is_met[hard] = np.column_stack([moves.is_tight(part) for part in self.parts])

        def solve(chosen: Array) -> Array:
            exact = np.empty((len(chosen), points.shape[1]), object)
            given = rows[chosen], ExactTable(points[chosen]), is_tight[chosen], is_free[chosen]
            places, exact_values, _ = self._equations.solve(*given)
            exact.flat[places] = exact_values
            return exact

        return self._table(points, slack, solve, is_met)
