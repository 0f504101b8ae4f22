"""Boxes of moved points. Arrays have one row a column of the table, and one column a box."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from definable.predict.arrays.column_ends import Ends, EndShape
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import TINY, Array, Broadcast, Selection, down, scalar_bounds, up
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import NO, BulkTruth
from definable.predict.branch_and_bound.support_function import POWER_ERROR, Ball
from definable.predict.branch_and_bound.thresholds import Thresholds
from definable.predict.float_norm import FloatNorm
from definable.predict.region import Region
from definable.syntax import build

ROOM = 2.0**-44  # proposals keep this share away from a limit, so that intervals can confirm them
_UNDERFLOW = TINY * 2.0**100  # what the steps of a term can make of 0
_WHOLE_FLOATS = 2.0**52  # below this, every whole number is a float


class Columnar:
    """A dataclass of arrays whose last axis runs over boxes."""

    def take(self, chosen: Array) -> Self:
        """A copy."""
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return type(self)(*[array.take(places, axis=-1) for array in vars(self).values()])

    def view(self, part: slice) -> Self:
        return type(self)(*[array[..., part] for array in vars(self).values()])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*[np.concatenate(arrays, -1) for arrays in zip(*[vars(part).values() for part in parts])])


@dataclass
class Boxes(Columnar):
    owner: Array  # the place of its row in the frame
    depth: Array
    lower: Array
    upper: Array
    first: Array  # the range of cells; no rows if the hypothesis has no threshold tests
    last: Array
    forced: Array  # the columns that count as changed; no rows if changes are not limited

    def __len__(self) -> int:
        return len(self.owner)

    @classmethod
    def popped(cls, stack: list[Self], room: int) -> Self:
        """Take up to that many boxes off the top of a stack."""
        parts = []
        while stack and room:
            part = stack.pop()
            if len(part) > room:
                stack.append(part.view(slice(None, -room)))
                part = part.view(slice(-room, None))
            parts.append(part)
            room -= len(part)
        return cls.joined(parts)


@dataclass
class Frame(Columnar):
    """What is fixed for each row."""

    index: Array  # in the findings
    x: Array
    slack: Array  # no rows if `x` is exact
    inner_lower: Array  # floats between these two are within the region's bounds, or very likely so
    inner_upper: Array
    budgets: Array  # upper bounds: one row a ball, then the cost's

    @property
    def ends(self) -> tuple[Array, Array]:
        return (self.x - self.slack, self.x + self.slack) if len(self.slack) else (self.x, self.x)


class Geometry:
    """Makes the first box of each row, and shrinks boxes to what the region allows."""

    def __init__(self, region: Region, cuts: Thresholds | None = None) -> None:
        self.region, self._cuts = region, cuts if cuts and cuts.cut_anything else None
        self._possible = BulkTruth(build.and_(*region.conditions), region.inputs)
        limits = [*region.balls, *([region.cost] if region.cost else [])]
        self._budgets = Terms([limit.budget for limit in limits], region.inputs)
        self.cost_norm = region.cost.norm.convex() if region.cost and region.cost.norm else None

    def start(self, rows: ExactTable, index: Array) -> tuple[Frame, Boxes]:
        """A row that has no move at all gets no box."""
        frame, lower, upper = self.outline(rows, index)
        lower, upper, frame.inner_lower, frame.inner_upper = (
            np.repeat(end, len(rows), 1) if end.shape != frame.x.shape else end
            for end in (lower, upper, frame.inner_lower, frame.inner_upper)
        )
        count, no_cells = len(rows), np.zeros((0, 1), int)
        first, last = (self._cuts.first, self._cuts.last) if self._cuts else (no_cells, no_cells)
        cells = np.repeat(first, count, 1), np.repeat(last, count, 1)
        forced = np.zeros((len(frame.x) if self.region.changes else 0, count), bool)
        boxes = Boxes(np.arange(count), np.zeros(count, int), lower, upper, *cells, forced)
        return frame, boxes if (may_move := self.may_move(rows)).all() else boxes.take(may_move)

    def may_move(self, rows: ExactTable) -> Array:
        """False where a row fails a condition on the row alone."""
        return np.asarray(self._possible.verdicts(rows) != NO)

    def outline(self, rows: ExactTable, index: Array) -> tuple[Frame, Array, Array]:
        """The frame and the outer bounds. A side's bounds have just one column if all rows share them."""
        ends = rows.bounds()
        x = ends[0] if rows.slack is None else np.ascontiguousarray(rows.floats.T)
        slack = x[:0] if rows.slack is None else np.ascontiguousarray(rows.slack.T)
        with np.errstate(all="ignore"):
            (lower, inner_lower), (upper, inner_upper) = (
                self._side(list(side.at(rows, ends)), sign, x, slack)
                for side, sign in zip(self.region.ends, (1, -1))
            )
        budgets = np.fmin(self._budgets.bounds(rows)[1], np.inf)
        return Frame(index, x, slack, inner_lower, inner_upper, budgets), lower, upper

    def _side(self, layers: list[Ends], sign: int, x: Array, slack: Array) -> tuple[Array, Array]:
        """The tightest of each column's lower bounds, or for the sign −1 upper ones: outward and inward."""
        region, tighter = self.region, np.fmax if sign > 0 else np.fmin
        is_shared = not len(slack) and all(ends.shape is EndShape.CONSTANT for ends in layers)
        outer, inner = np.full((2, len(x), 1 if is_shared else x.shape[1]), -sign * np.inf)
        for shape, columns, *bounds in layers:
            far, near = bounds[::sign]
            outer[columns], room = tighter(outer[columns], far), np.zeros(1)
            if shape is not EndShape.CONSTANT and shape is not EndShape.INPUT:
                room = ROOM * (np.abs(near) + np.abs(x[columns]))
            if not region.is_closed and shape is not EndShape.INPUT:
                room = room + ROOM * (1 + np.abs(near))
            inner[columns] = tighter(inner[columns], near + sign * room)
        # A row at its bound may stay, though its float is not inside: a decimal, or 0 between x/2 and 2·x.
        if len(slack) or any(ends.shape is EndShape.OTHER for ends in layers):
            is_at_bound = (sign * outer <= sign * x) & (sign * (inner - x) <= blur(slack))
            inner = np.where(is_at_bound & (sign * inner > sign * x), x, inner)
        inner[region.integers] = outer[region.integers]
        return outer, inner

    def balls(self, frame: Frame, caps: Array) -> list[Ball]:
        """The balls of finite p, each with an upper bound on its radius."""
        cost = self.region.cost
        return [
            (
                ball.norm,
                cost_radius(
                    ball.norm, np.minimum(budget, caps) if cost and ball.atom is cost.atom else budget
                ),
            )
            for ball, budget in zip(self.region.balls, frame.budgets)
            if ball.norm
        ]

    def tighten(self, boxes: Boxes, frame: Frame, caps: Array) -> Array:
        """Shrink the boxes in place. Returns which of them may hold an allowed move within the cap."""
        lower, upper, (x_lower, x_upper) = boxes.lower, boxes.upper, frame.ends
        possible = np.ones(len(boxes), bool)
        reaches = self.balls(frame, caps)
        if self.cost_norm and np.isfinite(caps).any():
            possible = caps >= 0
            reaches += [(self.cost_norm, cost_radius(self.cost_norm, caps))] * (self.cost_norm.power is None)
        for norm, radius in reaches:
            columns = norm.columns
            lower[columns] = np.fmax(lower[columns], down(x_lower[columns] - up(radius / norm.down_scales)))
            upper[columns] = np.fmin(upper[columns], up(x_upper[columns] + up(radius / norm.float_scales)))
        if whole := self.region.integers:
            bottom, top = (
                np.where(np.abs(end) < _WHOLE_FLOATS, end, np.nan) for end in self.cell(boxes, whole)
            )
            lower[whole], upper[whole] = (
                np.ceil(np.fmax(lower[whole], bottom)),
                np.floor(np.fmin(upper[whole], top)),
            )
        for group in self.region.one_hots:
            least, most = lower[group].sum(axis=0), upper[group].sum(axis=0)
            lower[group], upper[group] = (
                np.maximum(lower[group], 1 - most + upper[group]),
                np.minimum(upper[group], 1 - least + lower[group]),
            )
        if self.region.changes:
            possible &= self._count_changes(boxes, frame)
        return possible & ~(lower > upper).any(axis=0)

    def _count_changes(self, boxes: Boxes, frame: Frame) -> Array:
        assert self.region.changes is not None
        columns, most = self.region.changes.columns, self.region.changes.most
        x_lower, x_upper = (end[columns] for end in frame.ends)
        bottom, top = self.cell(boxes, columns)
        lower, upper = boxes.lower[columns], boxes.upper[columns]
        forced = (
            boxes.forced[columns] | (np.maximum(lower, bottom) > x_upper) | (np.minimum(upper, top) < x_lower)
        )
        boxes.forced[columns] = forced
        count = forced.sum(axis=0)
        staying = ~forced & (count >= most)
        boxes.lower[columns] = np.where(staying, np.maximum(lower, x_lower), lower)
        boxes.upper[columns] = np.where(staying, np.minimum(upper, x_upper), upper)
        return count <= most

    def cell(self, boxes: Boxes, columns: Selection = slice(None)) -> tuple[Array, Array]:
        """The first and the last float of each box's cells."""
        if (cuts := self._cuts) is None:
            return scalar_bounds(np.float64(-np.inf), np.float64(np.inf))
        return cuts.cell_bottom[boxes.first[columns]], cuts.cell_top[boxes.last[columns]]


def blur(slack: Array) -> Broadcast:
    """How far from a value a bound may seem, if it is that very value. `slack` is that of a frame."""
    return (2 * slack if len(slack) else 0.0) + _UNDERFLOW


def cost_radius(norm: FloatNorm, budget: Array) -> Array:
    """An upper bound."""
    return np.fmin(up(np.maximum(budget, 0.0) ** (1 / norm.float_degree), POWER_ERROR), np.inf)
