"""A halfspace against one norm, where every row's cheapest move has the same direction.

To gain g on the score takes a step of norm g/D, where D is the dual norm of the weights that can be used. All
errors are bounded in advance, so a large table takes a few passes. A row near any limit is left undecided.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from definable.analysis.neighborhood.cost import SPENT
from definable.analysis.neighborhood.move_set import known_from
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn, Part
from definable.logic.enclosure import enclose
from definable.numeric.floats import batches
from definable.predict.arrays.rounding import ROUNDING, TINY, Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.branch_and_bound.support_function import POWER_ERROR
from definable.predict.float_norm import FloatNorm
from definable.predict.game import Game
from definable.predict.margin import FLOAT32_ERROR
from definable.predict.methods.halfspaces import Halfspace
from definable.predict.response import ACCEPTED, IMPOSSIBLE, MARGIN_SHARE, MOVED, TOLERANCE, UNKNOWN
from definable.reason import Reason
from definable.syntax.nodes import Node

BY_CLOSED_FORM = Reason(
    "by a closed form", "The best linear score on a ball is its radius times the dual norm."
)

_CELLS = 2**16  # a block of the table that stays in the cache
_RANGE = 2.0**200  # of the numbers here, so that nothing underflows or overflows
_COST_ACCURACY = 2.0**-24  # of a step's norm


@dataclass(frozen=True)
class StraightMoves:
    test: Halfspace
    direction: Array  # its norm is within POWER_ERROR of 1
    scales: Array  # of the columns that it moves
    most_gain: float  # at least D
    radius: tuple[float, float]
    degree: float  # the cost is the norm to this power

    @staticmethod
    def of(game: Game) -> StraightMoves | None:
        moves, cost = game.moves, game.moves.cost
        if not (cost and cost.budget.is_closed and cost.reported is SPENT):
            return None
        if not all(part in cost.parts or _only_bars_a_way(part, game.inputs) for part in moves.parts):
            return None
        test, norm, at = (
            game.halfspace,
            cost.norm and FloatNorm.of(cost.norm),
            known_from(moves.parts, moves.at),
        )
        if not (test and norm and norm.p >= 1):
            return None
        weights, columns, scales = test.weights, np.arange(len(at.inputs)), np.zeros(len(at.inputs))
        scales[norm.columns] = np.where(weights[norm.columns] > 0, norm.float_scales.T, norm.down_scales.T)[0]
        is_barred = np.where(
            weights > 0, np.isin(columns, list(at.falling)), np.isin(columns, list(at.rising))
        )
        is_used, radius = (weights != 0) & ~is_barred, enclose(norm.radius(cost.budget))
        with np.errstate(all="ignore"):
            ratios = np.where(is_used, np.abs(weights) / scales, 0.0)
            if not all(1 / _RANGE < size < _RANGE for size in (*radius, *enclose(cost.budget), ratios.max())):
                return None
            step, most_gain = _best_step(ratios, norm.p)
            direction = np.where(step > 1 / _RANGE, np.sign(weights) * step / scales, 0.0)
        return StraightMoves(test, direction, scales * (direction != 0), most_gain, radius, norm.float_degree)

    def respond(self, rows: ExactTable, margin: float) -> tuple[Array, Array, Array]:
        """Each row's status, point and cost. Every move is the cheapest. The floats must be the nearest.

        A move goes on by `margin` errors of float32, as far as the tolerance and the budget let it.
        """
        table, weights, offset = rows.floats, self.test.weights, self.test.offset
        codes, points, costs = np.empty(len(table), np.int8), np.empty(table.shape), np.empty(len(table))
        share, rate = (len(weights) + 16) * ROUNDING, weights @ self.direction
        spare = 1 + MARGIN_SHARE * TOLERANCE / max(1.0, self.degree)
        with np.errstate(all="ignore"):
            for batch in batches(len(table), max(1, _CELLS // len(weights))):
                block, sizes = table[batch], np.abs(table[batch], out=points[batch])
                need = -offset[0] - block @ weights
                size = sizes @ np.abs(weights) + need.clip(0) + (abs(offset[0]) + 1 / _RANGE)
                error = size * share + (offset[1] - offset[0] + TINY * np.abs(weights).sum())
                least = (need - error) / self.most_gain
                longest = np.minimum(least * spare, self.radius[0]) * (1 - 3 * _COST_ACCURACY)
                # The clearance covers the errors of the need, of the rate, and of the rounded point.
                shortest = (need + 4 * error) / rate
                length = np.minimum(shortest + margin * 1.001 * FLOAT32_ERROR / rate * size, longest)
                blur = (sizes @ self.scales + TINY * self.scales.sum()) * (4 * ROUNDING)
                moves = (blur < length * _COST_ACCURACY) & (shortest <= length)
                stays, is_too_far = need < -error, least > self.radius[1]
                codes[batch] = UNKNOWN + stays * (ACCEPTED - UNKNOWN) + moves * (MOVED - UNKNOWN)
                codes[batch] += (is_too_far & (least < np.inf)) * np.int8(IMPOSSIBLE - UNKNOWN)
                length = np.where(moves, length, 0.0)
                np.dot(length[:, None], self.direction[None], out=points[batch])
                points[batch] += block
                costs[batch] = length**self.degree + (0 / (moves | stays))
        return codes, points, costs


def _only_bars_a_way(part: Part, inputs: tuple[Node, ...]) -> bool:
    is_one_way = isinstance(part, ColumnBound) and part.end is inputs[part.column] and not part.strict
    return is_one_way or isinstance(part, FixedColumn)


def _best_step(ratios: Array, p: float) -> tuple[Array, float]:
    """The unit vector of ℓ_p that goes furthest along the ratios, and an upper bound on how far."""
    shares = ratios / ratios.max()
    if p == 1:
        step, dual = 1.0 * (np.arange(len(ratios)) == ratios.argmax()), 1.0
    elif p == math.inf:
        step, dual = 1.0 * (ratios > 0), shares.sum()
    else:
        total = (shares ** (p / (p - 1))).sum()
        step = shares ** (1 / (p - 1))
        step, dual = step / (step**p).sum() ** (1 / p), total ** (1 - 1 / p)
    return step, float(ratios.max() * dual * (1 + POWER_ERROR))
