"""What a move uses up, column by column: its cost, minus a linear score, other balls, changes and links.

Every amount is a lower bound, so a partial move that is over a limit can be dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from definable.analysis.neighborhood.parts import LimitedChanges, LinearRow
from definable.predict.arrays.rounding import TINY, Array, Broadcast, up
from definable.predict.arrays.rows import ExactTable
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry, cost_radius
from definable.predict.branch_and_bound.support_function import POWER_ERROR
from definable.predict.game import Game
from definable.predict.links import Links
from definable.syntax import build
from definable.syntax.nodes import Op

COST, SCORE = 0, 1  # the places of two meters, which read 0 if the cost is no norm or the score is not linear
_LARGEST_SCORE = 2.0**900  # of one column, so that no sum overflows


class Meters:
    def __init__(self, game: Game, geometry: Geometry, links: Sequence[LinearRow]) -> None:
        self._geometry, self._test, self._changes = geometry, game.halfspace, game.moves.of(LimitedChanges)
        self.norm, cost = geometry.cost_norm, game.region.cost
        self._others = [
            place for place, ball in enumerate(game.region.balls) if not cost or ball.atom is not cost.atom
        ]
        self._norms = [self.norm, None, *[game.region.balls[place].norm for place in self._others]]
        self.cost_adds_up = self.norm is not None and self.norm.p < math.inf
        # A link's meter reads how far each column adds more than the least that it can. An equation has two.
        opposites = [
            LinearRow(link.columns, tuple(-w for w in link.weights), build.neg(link.level), Op.GE)
            for link in links
            if link.relation is Op.EQ
        ]
        self._links = Links([*links, *opposites], game.inputs) if links else None
        self._first_link = len(self._norms) + len(self._changes)

    def __len__(self) -> int:
        return self._first_link + len(self._links or ())

    def of_values(self, columns: Array, values: ExactTable, frame: Frame, boxes: Boxes) -> Array:
        """For a table with a row for each row of the frame. Each of its places is for one of `columns`."""
        steps, slack = values.floats - frame.x.T[:, columns], 0.0 if values.slack is None else values.slack
        sizes = np.fmax(
            np.abs(steps) - 2 * (slack + (frame.slack.T[:, columns] if len(frame.slack) else 0.0)), 0
        )
        spent = np.zeros((len(self), *steps.shape))
        for meter, norm in enumerate(self._norms):
            if norm:
                ups, downs = np.zeros((2, len(frame.x)))
                ups[norm.columns], downs[norm.columns] = norm.weights[:, 0], norm.down_weights[:, 0]
                prices = np.where(steps > 0, ups[columns], downs[columns])
                amount = prices * (sizes ** _power(norm.p) - TINY) * (1 - 2 * POWER_ERROR) - TINY
                spent[meter] = np.where(amount < np.inf, np.maximum(amount, 0), 0.0)
        for meter, part in enumerate(self._changes, len(self._norms)):
            spent[meter] = (sizes > 0) * np.isin(columns, part.columns)
        for meter, weights in enumerate(
            self._links.matrix[:, columns] if self._links else (), self._first_link
        ):
            ends = np.where(weights > 0, boxes.lower.T[:, columns], boxes.upper.T[:, columns])
            amount = (weights * (values.floats - ends) - np.abs(weights) * 2 * slack) * (
                1 - POWER_ERROR
            ) - TINY
            spent[meter] = np.where(amount < np.inf, np.maximum(amount, 0), 0.0)
        if self._test:
            weights = self._test.weights[columns]
            scores = -weights * values.floats - np.abs(weights) * (
                np.abs(values.floats) * POWER_ERROR + 2 * slack
            )
            spent[SCORE] = np.where(np.abs(scores) > _LARGEST_SCORE, np.nan, scores)
        return spent

    def total(self, amounts: Array) -> Array:
        """The same as `sum`, along the last axis but one."""
        total = amounts.sum(axis=-2)
        if not self.cost_adds_up:
            total[COST] = amounts[COST].max(axis=-2)
        return np.asarray(total)

    def sum(self, first: Array, second: Array) -> Array:
        total = first + second
        if not self.cost_adds_up:
            total[COST] = np.maximum(first[COST], second[COST])
        return total

    def limits(self, rows: ExactTable, frame: Frame, boxes: Boxes, unlisted: Array) -> Array:
        """For each meter and row. The columns without a menu add the most that they can to the score."""
        limits = np.full((len(self), len(boxes)), np.inf)
        if self.norm:
            limits[COST] = self.at_cost(frame.budgets[-1])
        for meter, (place, norm) in enumerate(zip(self._others, self._norms[2:]), 2):
            assert norm is not None
            limits[meter] = up(cost_radius(norm, frame.budgets[place]) ** norm.p, POWER_ERROR)
        for meter, part in enumerate(self._changes, len(self._norms)):
            limits[meter] = part.most
        if self._links:
            levels = self._links.ends(rows)[1]
            for meter, (line, level) in enumerate(zip(self._links.matrix, levels), self._first_link):
                limits[meter] = _most(-line[:, None], boxes, level)
        if self._test:
            limits[SCORE] = _most((self._test.weights * unlisted)[:, None], boxes, self._test.offset[1])
        return limits

    def at_cost(self, costs: Array) -> Array:
        """At least what the first meter reads for a move of that cost. It is infinite for nan."""
        if self.norm is None:
            return np.full(len(costs), np.inf)
        return np.where(
            costs < 0, -1.0, up(cost_radius(self.norm, costs) ** _power(self.norm.p), POWER_ERROR)
        )


def _most(weights: Array, boxes: Boxes, offset: Broadcast) -> Array:
    """An upper bound on weights·point + offset in each box, with room for the rounding of a meter's sum."""
    parts = np.where(weights == 0, 0.0, weights * np.where(weights > 0, boxes.upper, boxes.lower))
    error = (np.abs(parts).sum(axis=0) + np.abs(offset)) * POWER_ERROR + TINY
    return np.asarray(np.fmin(parts.sum(axis=0) + offset + error, np.inf))


def _power(p: float) -> float:
    return 1.0 if p == math.inf else p
