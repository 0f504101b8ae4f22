"""A linear model's moves, taken just far enough past the boundary that float32 does not undo them."""

from __future__ import annotations

import numpy as np

from definable.analysis.neighborhood.parts import LinearRow
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import YES
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.response import MARGIN_SHARE, TOLERANCE, tolerance
from definable.syntax.nodes import Op

FLOAT32_ERROR = 2.0**-23  # of the sizes in the score: twice what a cast of the point and the model can lose
# Shares of a move by which it is stretched at most, tried in turn where the cost or the budget objects.
_LONGEST_STRETCHES = (np.inf, 0.9 * MARGIN_SHARE * TOLERANCE, 0.4 * MARGIN_SHARE * TOLERANCE, 1e-6)
_AT_A_BOUND = 1e-9


def add_margins(findings: Findings, margin: float) -> None:
    """Stretch each move in place, within the budget and the part of the tolerance that proofs leave."""
    game, test = findings.game, findings.game.halfspace
    if test is None or len({*game.region.integers, *game.moves.at.fixed}) == len(game.inputs):
        return
    movable = findings.verdicts == YES
    movable[list(findings.exact)] = False
    with np.errstate(all="ignore"):
        missing = (
            margin * FLOAT32_ERROR * (np.abs(findings.points) @ np.abs(test.weights) + abs(test.offset[0]))
        )
        missing -= findings.points @ test.weights + test.offset[0]
        if not len(index := np.flatnonzero(movable & (missing > 0))):
            return
        rows, points = findings.rows[index], findings.points[index]
        steps = points - rows.floats
        steps *= (steps * test.weights > 0) & _has_room(game, rows, points)
        stretches = missing[index] / (steps @ test.weights)
        is_left, tried = (stretches > 0) & np.isfinite(stretches), np.zeros(len(index))
        for longest in _LONGEST_STRETCHES:
            shares = np.minimum(stretches, longest)
            if len(left := np.flatnonzero(is_left & (shares != tried))):
                is_left[left] = ~_replaced(
                    findings, index[left], points[left] + shares[left, None] * steps[left]
                )
            tried = shares


def _has_room(game: Game, rows: ExactTable, points: Array) -> Array:
    """The coordinates that can go a little further: they are at no bound, in no equation, and not whole."""
    room = np.ones(points.shape, bool)
    room[:, game.region.integers] = False
    for link in game.moves.of(LinearRow):
        room[:, list(link.columns)] &= link.relation is not Op.EQ
    x = rows.bounds()
    for ends in (ends for side in game.region.ends for ends in side.at(rows, x)):
        size = np.abs(ends.low) + np.abs(x[0][ends.columns])
        room.T[ends.columns] &= np.abs(points.T[ends.columns] - ends.low) > _AT_A_BOUND * size
    return room


def _replaced(findings: Findings, index: Array, points: Array) -> Array:
    """Take each point that is proved to win at nearly the cost of the row's move, and say which did."""
    taken = np.asarray(np.isfinite(points).all(axis=1))
    rows, before = findings.rows[index[taken]], findings.cost[index[taken]]
    moves = rows.moved_to(points[taken])
    won = findings.game.wins.verdicts(rows, moves) == YES
    costs = before.copy()
    costs[won] = findings.game.costs(rows[won], moves[won])
    won &= (costs <= before + MARGIN_SHARE * tolerance(before)) | np.isnan(before)
    taken[taken] = won
    findings.points[index[taken]], findings.cost[index[taken]] = points[taken], costs[won]
    return taken
