"""Moves that win in exact arithmetic, taken far enough past the boundary to win in the original's floats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable, objects
from definable.predict.arrays.truth import YES
from definable.predict.game import Game
from definable.predict.predictor import Predictor
from definable.predict.response import BestResponse
from definable.runtime.budget import Budget

_STRETCHES = tuple(2.0**power for power in (-36, -24, -18, -15, -13, -11, -10, -9, -6, -3, 0, 4, 10, 20, 30))
_SINGLE_COLUMNS = 6  # the longest steps of a move, which are also stretched one by one
_EXTRA_TOLERANCE = 1e-3  # of a cost, which a move may spend on this and still count as cheapest


def leave(found: BestResponse, rows: Array, status: str) -> None:
    """Leave these rows where they are, with this status."""
    found.status[rows], found.points[rows] = status, found.origins.floats[rows]
    found.cheapest[rows], found.cost[rows] = (True, 0.0) if status == "accepted" else (False, np.nan)
    for row in rows.tolist():
        found.exact.pop(row, None)


class Clearance:
    def __init__(
        self,
        engine: Predictor,
        found: BestResponse,
        is_clear: Callable[[Array, Array], Array],
        numbers: Array,
    ) -> None:
        """`is_clear` says of some rows, at some points, whether the original surely accepts them.

        `numbers` marks the columns that may be stretched, which categories may not.
        """
        self._numbers = numbers
        self._engine, self._found, self._is_clear = engine, found, is_clear
        self._widest = 0.0  # the largest share by which a cheapest move got dearer

    def response(self, budget: Budget) -> BestResponse:
        """A row for which no such move is found is unknown. It changes the response's arrays in place."""
        found = self._found
        left = np.flatnonzero(found.status == "moved")
        if not len(left) or not len(left := left[~self._is_clear(left, found.points[left])]):
            return found
        schedule = self._engine.model(budget).schedule
        assert schedule is not None
        game, ranks = schedule.game, range(min(_SINGLE_COLUMNS, found.points.shape[1]))
        for stretch in _STRETCHES if self._numbers.any() else ():
            is_clear, is_done = self._stretched(game, left, stretch, None)
            for rank in ranks:
                # One step gains less of a linear score than all do, so it helps only if a rule is in the way.
                if len(places := np.flatnonzero(~is_done & (is_clear | (game.halfspace is None)))):
                    is_done[places] = self._stretched(game, left[places], stretch, rank)[1]
            if not len(left := left[~is_done]):
                break
        leave(found, left, "unknown")
        return replace(found, tolerance=found.tolerance + self._widest)

    def _stretched(self, game: Game, index: Array, stretch: float, rank: int | None) -> tuple[Array, Array]:
        """Stretch whole moves, or the step of that rank. Returns which would be clear, and which are kept."""
        found = self._found
        steps = found.points[index] - found.origins.floats[index]
        is_stretched = np.tile(self._numbers, (len(index), 1))
        is_stretched[:, game.region.integers] = False
        if rank is not None:
            longest = np.argsort(-np.abs(steps * is_stretched), axis=1)[:, [rank]]
            is_stretched &= np.arange(steps.shape[1]) == longest
        points = found.points[index] + stretch * steps * is_stretched
        taken = np.asarray(np.isfinite(points).all(axis=1))
        taken[taken] = self._is_clear(index[taken], points[taken])
        is_clear, chosen = taken.copy(), index[taken]
        if not taken.any():
            return is_clear, taken
        rows, moves = (
            found.origins[chosen],
            self._exactly(chosen, points[taken], stretch * is_stretched[taken]),
        )
        won = taken[taken] = game.wins.verdicts(rows, moves) == YES
        if won.any():
            self._keep(
                chosen[won], moves[won], game.reported(rows[won], game.costs(rows[won], moves[won]))[0]
            )
        return is_clear, taken

    def _exactly(self, index: Array, points: Array, stretches: Array) -> ExactTable:
        """Floats would break an equation between columns, so a move that is held exactly is stretched so."""
        found = self._found
        held = [found.exact.get(row) for row in index.tolist()]
        if not any(held):
            return ExactTable(points)
        cells = [
            end + Fraction(share) * (end - Fraction(start)) if isinstance(end, Fraction) else Fraction(near)
            for move, starts, shares, nears in zip(held, found.origins.floats[index], stretches, points)
            for end, start, share, near in zip(move or nears, starts, shares, nears)
        ]
        return ExactTable.of(objects(cells).reshape(points.shape))

    def _keep(self, index: Array, moves: ExactTable, costs: Array) -> None:
        found = self._found
        with np.errstate(all="ignore"):
            extra = np.where(costs > found.cost[index], costs / found.cost[index] - 1, 0.0)
        found.cheapest[index] &= extra <= _EXTRA_TOLERANCE
        self._widest = float(extra[found.cheapest[index]].max(initial=self._widest))
        found.points[index], found.cost[index] = moves.floats, costs
        for place, (row, is_inexact) in enumerate(zip(index.tolist(), np.asarray(moves.inexact.any(axis=1)))):
            found.exact.pop(row, None)
            if is_inexact:
                found.exact[row] = moves.point(place)
