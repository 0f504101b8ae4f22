"""The method for forests: rounds of the compiled search, and the exact check of what it finds."""

from __future__ import annotations

import itertools
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, up
from definable.predict.arrays.rows import ExactTable, objects
from definable.predict.arrays.truth import NO, OPEN, YES, BulkTruth
from definable.predict.branch_and_bound.boxes import cost_radius
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.region import Limit
from definable.predict.trees import records
from definable.predict.trees.batch import BatchOutcome, CandidateCells, ForestBatch, search_batch
from definable.predict.trees.edges import Edges
from definable.predict.trees.forest import Forest
from definable.predict.trees.launch import LEAST_EFFORT, effort_for, in_jobs
from definable.predict.trees.reach import ReachableSides
from definable.runtime.budget import Budget
from definable.syntax import build

_FEW_TREES = 8  # the first round takes so few steps that it needs no time limit
_GROWTHS = (1, 8, 64)
_BATCH_CELLS = 2**16
_PRICE_ERROR, _LEAST_PRICE = 2.0**-30, 2.0**-700  # they cover the kernel's roundings, and its underflow
_SAFE_SHARE = 1 - 2.0**-20
_NUDGE = Fraction(1, 2**200)  # into a cell whose edge is not its own


class TreeSearch:
    @staticmethod
    def of(game: Game) -> TreeSearch | None:
        return TreeSearch(game, game.forest) if game.forest else None

    def __init__(self, game: Game, forest: Forest) -> None:
        region, moves = game.region, game.moves
        self._game, self._forest = game, forest
        self._edges = Edges(forest.cuts, moves)
        self._reach = ReachableSides(moves, self._edges)
        self._may_move = BulkTruth(build.and_(*region.conditions), game.inputs)
        self._is_box = game.is_box_game
        ball = region.balls[0] if region.balls else None
        cost = region.cost if region.cost and region.cost.norm else None
        self._deciding, self._improving = (_Pricing(game, self._edges, limit) for limit in (ball, cost))

    def run(self, findings: Findings, budget: Budget, n_jobs: int | None) -> bool:
        """Settle the open rows. Returns whether other methods should try the rest."""
        pricing = self._improving if findings.improving else self._deciding
        if findings.improving and pricing.norm is None:
            return True
        index = findings.open_rows()
        may_move = self._may_move.verdicts(findings.rows[index]) if self._game.region.conditions else None
        if may_move is not None:
            findings.exclude(index[may_move == NO])
            index = index[may_move != NO]
        whole, is_small = budget, len(self._forest) <= _FEW_TREES
        is_box = self._is_box and not findings.wants_points and (may_move is None or OPEN not in may_move)
        effort, cramped, is_stuck = LEAST_EFFORT // 2, 0, False
        for turn in itertools.count():
            is_free = not turn and is_small
            if not len(index) or (budget.expired and not is_free):
                break
            budget.note(f"searching {len(index):,} rows")
            effort = effort_for(0.0 if is_free else budget.left, len(index), n_jobs, 2 * effort)
            batch_of = partial(self._batch, findings, pricing, is_box, effort, _GROWTHS[cramped])
            size = max(1, _BATCH_CELLS // max(len(self._game.inputs), len(self._forest) // 4))
            limit = Budget() if is_free else budget
            reports = in_jobs(search_batch, batch_of, self._forest, index, size, limit, n_jobs)
            outcomes = np.concatenate([self._take(findings, p, pricing, report) for p, report in reports])
            again = outcomes == records.TIRED
            if (outcomes == records.CRAMPED).any() and cramped + 1 < len(_GROWTHS):
                again, cramped = again | (outcomes == records.CRAMPED), cramped + 1
            is_open = findings.is_open(index)
            if not is_stuck and (is_open & ~again).any():
                is_stuck, budget = True, budget.part(0.5)
            index = index[is_open & again]
        return is_stuck and self._forest.is_exact and (is_small or not whole.expired)

    def _batch(
        self, findings: Findings, pricing: _Pricing, is_box: bool, effort: int, growth: int, index: Array
    ) -> ForestBatch:
        rows = findings.rows[index]
        caps, safe = pricing.budgets(rows)
        if findings.improving:
            caps = np.minimum(caps, pricing.price(findings.caps(index)))
        goal = records.CHEAPEST if findings.improving else records.ANY_MOVE
        if self._is_box and not findings.wants_points:
            goal = records.ANY_POINT
        given = self._forest, self._edges, self._reach, pricing.grid
        return ForestBatch(*given, rows, caps, safe, goal, is_box, effort, growth)

    def _take(
        self, findings: Findings, index: Array, pricing: _Pricing, report: BatchOutcome | None
    ) -> Array:
        """Offer a batch's candidates, and exclude the rows that it has refuted. Returns its outcomes."""
        if report is None:
            return np.full(len(index), records.TIRED)
        findings.verdicts[index[report.is_won]] = YES

        def covered() -> Array:
            is_finished = report.outcomes == records.FINISHED
            if findings.improving:
                is_finished &= pricing.price(findings.caps(index)) <= report.caps
            return is_finished

        if (found := report.candidates) is None:
            findings.exclude(index[covered()])
            return report.outcomes
        owners = index[found.rows]
        if (chosen := findings.is_open(owners)).any():
            findings.offer(owners[chosen], found.points[chosen])
        chosen = findings.is_open(owners) & (found.is_doubt | ~covered()[found.rows])
        left = self._exactly(
            findings, owners[chosen], pricing, CandidateCells(*[part[chosen] for part in found])
        )
        is_refuted = covered()
        is_refuted[found.rows[chosen][left & found.is_doubt[chosen]]] = False
        findings.exclude(index[is_refuted])
        return report.outcomes

    def _exactly(self, findings: Findings, index: Array, pricing: _Pricing, found: CandidateCells) -> Array:
        """Decide the corner of each cell that is nearest to its row. Returns which neither win nor fail."""
        if not len(index):
            return np.zeros(0, bool)
        rows, (positions, signs) = findings.rows[index], self._edges.positions(found.cells, found.homes)
        is_open = self._edges.is_open[positions] & (signs != 0)
        corners = objects([value for row in range(len(rows)) for value in rows.point(row)]).reshape(
            signs.shape
        )
        for row, column in np.argwhere(signs).tolist():
            corners[row, column] = int(signs[row, column]) * self._edges.exact(int(positions[row, column]))
        left = self._forest.in_cells(found.cells)[1]
        left[left] = ~pricing.rules_out(rows[left], ExactTable.of(corners[left]), (signs * is_open)[left])
        corners[is_open] += signs[is_open].astype(object) * _NUDGE
        won = left.copy()
        won[won] = self._game.wins.verdicts(rows[won], ExactTable.of(corners[won])) == YES
        findings.offer_exact(index[won], corners[won].tolist())
        return left & ~won


class _Pricing:
    """A limit on a norm in the kernel's unit, which is the norm to its power, or no limit."""

    def __init__(self, game: Game, edges: Edges, limit: Limit | None) -> None:
        self._game, self._edges, self._limit = game, edges, limit
        self.norm = limit.norm.convex() if limit and limit.norm else None
        self._budget = Terms([limit.budget], game.inputs) if limit else None

    @cached_property
    def grid(self) -> records.Grid:
        return self._edges.grid(self.norm)

    def price(self, costs: Array) -> Array:
        """The kernel gives each move within these costs at most this price."""
        assert self.norm is not None
        with np.errstate(all="ignore"):
            prices = up(cost_radius(self.norm, costs) ** self.grid.power, _PRICE_ERROR) + _LEAST_PRICE
        return np.where(costs < 0, -1.0, prices)

    def budgets(self, rows: ExactTable) -> tuple[Array, Array]:
        """Each row's budget as a price: rounded up, and with room to spare."""
        if self._budget is None:
            return np.zeros(len(rows)), np.zeros(len(rows))
        (low,), (high,) = self._budget.bounds(rows)
        safe = self.price(np.fmax(low, 0.0)) * _SAFE_SHARE - 2 * _LEAST_PRICE
        # A limit on the largest step is among the bounds, which are exact.
        return self.price(np.fmin(high, np.inf)), safe if self.grid.is_summed else np.full(len(rows), np.inf)

    @cached_property
    def _tests(self) -> tuple[BulkTruth, BulkTruth]:
        assert self._limit is not None
        groups, spends_all = (
            (self._game.inputs, self._game.moved),
            build.ge(self._limit.term, self._limit.budget),
        )
        return BulkTruth(self._limit.atom, *groups), BulkTruth(spends_all, *groups)

    def rules_out(self, rows: ExactTable, corners: ExactTable, beyond: Array) -> Array:
        """Whether all moves are too dear that reach the corner, and pass it in the directions `beyond`."""
        if not self.grid.is_summed:
            return np.zeros(len(rows), bool)
        is_within, spends_all = (test.verdicts(rows, corners) for test in self._tests)
        weights = np.where(beyond > 0, self.grid.weights[::2], self.grid.weights[1::2])
        return np.asarray((is_within == NO) | ((spends_all == YES) & (weights * beyond).any(axis=1)))
