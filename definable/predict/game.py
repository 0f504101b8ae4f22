"""A hypothesis against a neighborhood, in the forms that the methods share."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from definable.analysis.form import ClassForm
from definable.analysis.neighborhood.cost import SPENT
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn, RowCondition
from definable.logic.evaluate import Point, ball_value
from definable.logic.normal import requirements
from definable.logic.strategic import at_moved_point
from definable.predict.arrays.affine import Form
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import BulkTruth, both
from definable.predict.methods.halfspaces import Halfspace
from definable.predict.move_check import MoveCheck
from definable.predict.region import Region
from definable.predict.response import leeway, tolerance
from definable.predict.tidy import tidy, with_ranges
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import INPUT, Node

if TYPE_CHECKING:
    from definable.predict.trees.forest import Forest

_PRECISIONS = (128, 4096)  # bits


class WinCheck(NamedTuple):
    allows: MoveCheck
    accepts: BulkTruth

    def verdicts(self, rows: ExactTable, points: ExactTable) -> Array:
        """YES, NO or OPEN for each move."""
        verdicts = self.allows.verdicts(rows, points)
        return both(verdicts, lambda left: self.accepts.verdicts(points.only(left)))


class Game:
    def __init__(self, form: ClassForm, moves: MoveSet, accepts: BulkTruth) -> None:
        """The class has no parameters. The moves are its own, for all its rows or for some.

        `accepts` tests its hypothesis, and a forest if that must accept the moved point too. A forest's
        formula is long, and is written only if a method asks.
        """
        definition = form.definition
        self._form, self.moves, self.accepts, self.forest = form, moves, accepts, accepts.forest
        is_on_columns = self.forest is not None and not self.forest.is_projected
        self.is_forest = is_on_columns and definition.hypothesis is build.TRUE
        self.inputs, self.moved = definition.inputs, definition.moved
        # A budget lower than the row's own, in the search for cheaper moves, and 1 where there is one.
        self.cap, self.is_capped = build.fresh("cap", INPUT), build.fresh("capped", INPUT)

    def with_moves(self, moves: MoveSet) -> Game:
        return Game(self._form, moves, self.accepts)

    @property
    def is_box_game(self) -> bool:
        """Whether it is just a forest on single columns, under bounds on those."""
        return self.is_forest and self.moves.has_only(ColumnBound, FixedColumn, RowCondition)

    @cached_property
    def beside_forest(self) -> Definition:
        return self._form.with_moves(self.moves)

    @cached_property
    def region(self) -> Region:
        return Region(self.moves)

    @cached_property
    def halfspace(self) -> Halfspace | None:
        """The hypothesis at the moved point, if it is one affine test."""
        if (test := self.accepts.halfspace) is None:
            return None
        moved = dict(zip(self.inputs, self.moved))
        weights = {moved.get(term, term): weight for term, weight in test.form.weights.items()}
        return replace(test, form=Form(weights, test.form.offset))

    @cached_property
    def definition(self) -> Definition:
        return with_forest(self.beside_forest, self.forest)

    @cached_property
    def accepting(self) -> Node:
        return build.and_(self.forest.formula(self.moved) if self.forest else build.TRUE, self.other_tests)

    @cached_property
    def other_tests(self) -> Node:
        """What the hypothesis asks of the moved point, besides its forest."""
        return tidy(at_moved_point(self._form.definition, self._form.definition.hypothesis))

    @cached_property
    def allowed(self) -> Node:
        return with_ranges(tidy(self.moves.formula))

    @cached_property
    def winning(self) -> Node:
        return build.and_(self.allowed, self.accepting)

    def as_halfspace(self, formula: Node) -> Halfspace | None:
        parts = requirements(formula)
        return Halfspace.of(parts[0], self.moved) if len(parts) == 1 else None

    @cached_property
    def wins(self) -> WinCheck:
        return WinCheck(MoveCheck(self.moves.parts, self.moves.at), self.accepts)

    @cached_property
    def spends_all(self) -> BulkTruth:
        cost = self.region.cost
        return BulkTruth(build.ge(cost.term, cost.budget) if cost else build.FALSE, self.inputs, self.moved)

    @cached_property
    def within_cap(self) -> Node:
        return build.TRUE if self.region.cost is None else build.le(self.region.cost.term, self.cap)

    def beyond_cap(self, cost: Node) -> Node:
        return build.and_(build.gt(self.is_capped), build.gt(cost, self.cap))

    @cached_property
    def _cost(self) -> Terms | None:
        return Terms([self.region.cost.term], self.inputs, self.moved) if self.region.cost else None

    def costs(self, rows: ExactTable, points: ExactTable) -> Array:
        """The cost of each allowed move to within its `leeway`, or nan if the neighborhood has no cost."""
        if self._cost is None or self.region.cost is None:
            return np.full(len(rows), np.nan)
        with np.errstate(all="ignore"):
            if norm := self.region.cost.norm:
                lower, costs, upper = norm.of_steps(rows, points)
            else:
                (lower,), (upper,) = self._cost.bounds(rows, points)
                costs = np.clip(self._cost.estimates(rows, points)[0], lower, upper)
            vague = ~(upper - lower <= leeway(costs)) | np.isinf(costs)
        for row in np.flatnonzero(vague).tolist():
            move = dict(zip(self.inputs + self.moved, rows.point(row) + points.point(row)))
            costs[row] = _precise(self.region.cost.term, move)
        return costs

    @cached_property
    def _reported(self) -> Terms | None:
        cost = self.moves.cost
        return Terms([cost.reported], self.inputs, (SPENT,)) if cost and cost.reported is not SPENT else None

    def margins(self, costs: Array) -> Array:
        """By how much a move may cost more than the least. A function around the cost may magnify that."""
        return tolerance(costs) / (8 if self._reported else 1)

    def reported(self, rows: ExactTable, costs: Array) -> tuple[Array, Array]:
        """Return the costs as they were written, and where a cheapest move is cheapest in that unit too."""
        is_close = np.ones(len(rows), bool)
        if self._reported is None or not len(known := np.flatnonzero(np.isfinite(costs))):
            return costs, is_close
        spent, written = costs[known], costs.copy()
        with np.errstate(all="ignore"):
            written[known] = self._reported.estimates(rows[known], ExactTable(spent[:, None]))[0]
            floor = np.maximum(spent - self.margins(spent), 0)
            (least,), _ = self._reported.bounds(rows[known], ExactTable(floor[:, None]))
            is_close[known] = (written[known] - least <= tolerance(written[known])) | (spent == 0)
        return written, is_close


def with_forest(definition: Definition, forest: Forest | None) -> Definition:
    """The class whose hypothesis also asks that the forest accepts."""
    if forest is None:
        return definition
    return replace(
        definition, hypothesis=build.and_(forest.formula(definition.inputs), definition.hypothesis)
    )


def _precise(term: Node, point: Point) -> float:
    for bits in _PRECISIONS:
        ball = ball_value(term, point, bits)
        if ball is not None and 2 * float(ball.rad()) <= leeway(np.array(value := float(ball.mid()))):
            return value
    return math.nan
