"""What is proved so far about the rows of one call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from definable.algebra.reals import Value
from definable.predict.arrays.rounding import Array, Selection
from definable.predict.arrays.rows import ExactTable, finite_rows, objects
from definable.predict.arrays.truth import NO, OPEN, YES
from definable.predict.exact_moves import ExactMoves
from definable.predict.game import Game
from definable.predict.response import MARGIN_SHARE, leeway
from definable.reason import Reason


class Findings:
    """Methods work in two stages: they decide the rows, and then, if `improving`, look for cheaper moves."""

    def __init__(self, game: Game, rows: ExactTable, wants_points: bool, margin: bool = False) -> None:
        self.wants_margin = margin  # a linear model's moves are to survive float32
        self.game, self.rows, self.wants_points = game, rows, wants_points
        self.improving = False
        self.settled: Counter[Reason] = Counter()  # the rows that each method decided
        self.verdicts = np.full(len(rows), OPEN, np.int8)
        self.points = rows.floats.copy()
        self.exact = ExactMoves()
        self.cost = np.full(len(rows), np.nan)
        self.cheapest = np.zeros(len(rows), bool)

    @contextmanager
    def credit(self, method: Reason) -> Iterator[None]:
        """Count the rows that a method settles."""
        before = np.count_nonzero(self.is_open())
        yield
        if not self.improving:
            self.settled[method] += int(before - np.count_nonzero(self.is_open()))

    def is_open(self, index: Selection = slice(None)) -> Array:
        if self.improving:
            return np.isfinite(self.cost[index]) & ~self.cheapest[index]
        return self.verdicts[index] == OPEN

    def open_rows(self) -> Array:
        return np.flatnonzero(self.is_open())

    def caps(self, index: Array) -> Array:
        """A move matters only if it costs at most this, besides being within the budget."""
        if not self.improving:
            return np.full(len(index), np.inf)
        return self.worthwhile(index)

    def worthwhile(self, index: Array) -> Array:
        """A row's move is cheapest if no winning move costs this or less. It is nan without a move."""
        cost = self.cost[index]
        share = 1 - MARGIN_SHARE if self.game.halfspace else 1
        return cost - (share * self.game.margins(cost) - 8 * leeway(cost))

    def cap_values(self, index: Array) -> Array:
        """For the game's `cap` and `is_capped`. No float can stand for no cap, as a cost may be above all."""
        caps = self.caps(index)
        return np.column_stack([np.where(np.isfinite(caps), caps, 0.0), np.isfinite(caps)])

    def exclude(self, index: Array) -> None:
        """Note that no winning move of these rows is within `caps`."""
        if self.improving:
            self.cheapest[index] = True
        else:
            self.verdicts[index[self.verdicts[index] == OPEN]] = NO

    def offer(self, index: Array, points: Array, limits: Array | None = None) -> Array:
        """Check proposed moves, and keep the cheapest winner of each row. Returns which ones win.

        A move that costs more than its limit does not count.
        """
        won = finite_rows(points)
        rows = self.rows[index[won]]
        won[won] = self.game.wins.verdicts(rows, rows.moved_to(points[won])) == YES
        if not self.wants_points:
            self.verdicts[index[won]] = YES
        elif won.any():
            rows, costs = self.rows[index[won]], np.full(len(index), np.nan)
            costs[won] = self.game.costs(rows, rows.moved_to(points[won]))
            if limits is not None:
                won &= ~(costs > limits)
            self._keep(index[won], points[won], costs[won])
        return won

    def offer_table(self, index: Array, moves: ExactTable) -> Array:
        """The same for moves that need not be made of floats."""
        won = finite_rows(moves.floats)
        won[won] = self.game.wins.verdicts(self.rows.only(index[won]), moves.only(won)) == YES
        self.keep(index[won], moves.only(won))
        return won

    def keep(self, index: Array, moves: ExactTable) -> None:
        """Keep the cheapest of each row's moves, which are proved to win."""
        if not self.wants_points or not len(index):
            self.verdicts[index] = YES
            return
        kept = self._keep(index, moves.floats, self.game.costs(self.rows.only(index), moves))
        if moves.slack is not None or self.rows.slack is not None:
            kept = kept[self._inexact(index, moves)[kept].any(axis=1)]
            self.exact.hold(index[kept], moves[kept])

    def offer_exact(self, index: Array, moves: Sequence[Sequence[Value]]) -> None:
        """Moves that are known to win. Nearby floats are kept in their place if those are as good."""
        if not self.wants_points or not len(index):
            self.verdicts[index] = YES
            return
        near = ExactTable.of(objects([value for move in moves for value in move]).reshape(len(index), -1))
        costs, inexact = self.game.costs(self.rows[index], near), self._inexact(index, near)
        left = np.asarray(inexact.any(axis=1))
        self._keep(index[~left], near.floats[~left], costs[~left])
        changed = inexact & (near.floats != self.rows.floats[index])
        for toward in (near.floats, np.inf, -np.inf):
            with np.errstate(all="ignore"):
                points = np.where(changed, np.nextafter(near.floats, toward), near.floats)
                limits = costs + leeway(costs)
            left[left] = ~self.offer(index[left], points[left], limits[left])
        for place in np.flatnonzero(left)[self._keep(index[left], near.floats[left], costs[left])]:
            self.exact[int(index[place])] = tuple(moves[place])

    def _inexact(self, index: Array, moves: ExactTable) -> Array:
        """Where floats lose a move. A float that is the row's own stands for the row's exact value."""
        if self.rows.slack is None:
            return moves.inexact
        return moves.inexact | self.rows[index].moved_to(moves.floats).inexact

    def set_cheapest(self, row: int, move: Sequence[Value], cost: float) -> None:
        """A move that is proved to win, and to be the cheapest."""
        near = ExactTable.of(objects(list(move))[None])
        self.verdicts[row], self.cheapest[row] = YES, True
        self.points[row], self.cost[row] = near.floats[0], cost
        self.exact.discard(np.array([row]))
        if self._inexact(np.array([row]), near).any():
            self.exact[row] = tuple(move)

    def _keep(self, index: Array, points: Array, costs: Array) -> Array:
        """Returns the places of the moves that were kept."""
        kept = np.arange(len(index))
        if not (is_ordered := (index[1:] > index[:-1]).all()):
            order = np.lexsort((costs, index))
            kept = order[np.unique(index[order], return_index=True)[1]]
        kept = kept[(self.verdicts[index[kept]] != YES) | (costs[kept] < self.cost[index[kept]])]
        self.verdicts[index] = YES
        self.points[index[kept]] = points if len(kept) == len(index) and is_ordered else points[kept]
        self.cost[index[kept]] = costs[kept]
        self.exact.discard(index[kept])
        return kept
