"""The bounds of a neighborhood on each column, for many rows at once."""

from __future__ import annotations

import math

import numpy as np

from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn
from definable.logic.enclosure import enclose
from definable.logic.evaluate import bind, holds
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.trees.edges import Edges
from definable.predict.trees.locate import Limits, SideTables, find_limits
from definable.syntax import build
from definable.syntax.nodes import Node, Op


class ReachableSides:
    """A side ends at the least of the row's value plus a shift, a constant, and other terms of the row."""

    def __init__(self, moves: MoveSet, edges: Edges) -> None:
        self._edges, self._inputs = edges, moves.at.inputs
        bounds = moves.of(ColumnBound) + [
            ColumnBound(part.columns, self._inputs[part.column], is_lower)
            for part in moves.of(FixedColumn)
            for is_lower in (False, True)
        ]
        self._bounds: list[list[ColumnBound]] = [[] for _ in edges.starts]
        self._others: list[tuple[int, Node]] = []
        shifts, constants = ([(math.inf, math.inf)] * len(edges.starts) for _ in range(2))
        for bound in bounds:
            side, x = 2 * bound.column + bound.is_lower, self._inputs[bound.column]
            self._bounds[side].append(bound)
            form = form_of(bound.end)
            if form.weights and form.weights != {x: 1}:
                self._others.append((side, build.neg(bound.end) if bound.is_lower else bound.end))
                continue
            table, (low, high) = shifts if form.weights else constants, enclose(form.offset)
            low, high = (0 - high, 0 - low) if bound.is_lower else (low, high)
            table[side] = min(table[side][0], low), min(table[side][1], high)
        self._shifts, self._constants = np.array(shifts), np.array(constants)
        self._strict = np.array([any(bound.strict for bound in own) for own in self._bounds])
        self._terms = Terms([term for _, term in self._others], self._inputs)
        self._reads_others = {side for side, _ in self._others}

    def limits(self, rows: ExactTable, homes: Array) -> Limits:
        """`homes` has the rows' own cells."""
        edges, shape = self._edges, (len(self._strict), len(rows))
        inner, outer = ends = np.empty((2, *shape))
        ends[:] = self._constants.T[:, :, None]
        if self._others:
            for (side, _), low, high in zip(self._others, *self._terms.bounds(rows)):
                inner[side] = np.minimum(inner[side], np.fmax(low, -np.inf))
                outer[side] = np.fmin(outer[side], high)
        fars, is_unsure = np.empty(shape, np.int32), np.empty(shape, bool)
        limits = Limits(inner, outer, fars, is_unsure, np.ones(len(rows), bool))
        lower, upper = rows.enclosures()
        columns = lower.T.copy()
        given = columns, columns if upper is lower else upper.T.copy(), homes.T.copy()
        sides = SideTables(self._shifts, self._strict, edges.starts, edges.ends, edges.inner, edges.outer)
        with np.errstate(all="ignore"):
            find_limits(20 * fars.size, sides, *given, limits)
        known: dict[tuple[int, int, object], int] = {}
        for side, row in np.argwhere(is_unsure).tolist() if is_unsure.any() else ():
            key = side, fars[side, row], row if side in self._reads_others else rows.key(row, side // 2)
            if key not in known:
                known[key] = self._exact_far(rows, row, side, int(fars[side, row]), outer[side, row])
            fars[side, row] = known[key]
        return limits

    def _exact_far(self, rows: ExactTable, row: int, side: int, far: int, outer: float) -> int:
        """Go on through the positions that floats left unsure, until one is proved to be out of bounds."""
        point, end_of_side = bind(self._inputs, rows.point(row)), int(self._edges.ends[side])
        for position in range(far + 1, end_of_side):
            if not self._edges.outer[position] <= outer:
                return position - 1
            edge = build.num(self._edges.exact(position))
            for bound in self._bounds[side]:
                relation = Op.GT if bound.strict or self._edges.is_open[position] else Op.GE
                end = build.neg(bound.end) if bound.is_lower else bound.end
                if holds(build.atom(relation, end, edge), point) is False:
                    return position - 1
        return end_of_side - 1
