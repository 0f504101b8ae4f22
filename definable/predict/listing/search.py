"""Listing the moves up to a cost that grows, until each row has its cheapest winning move or has no more."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from definable.analysis.neighborhood.parts import Part
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.arrays.truth import OPEN, YES, BulkTruth, both
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.listing.choices import MOST_AT_ONCE, ListedChoices, TooMany
from definable.predict.listing.groups import GroupLister
from definable.predict.listing.menus import ListingPlan, MenuTable
from definable.predict.listing.meters import COST, SCORE, Meters
from definable.predict.listing.prospects import Prospects, undominated
from definable.predict.move_check import MoveCheck
from definable.runtime.budget import Budget

_FIRST_BLOCK = 2_048  # rows
# Moves to list for each box that branch and bound may look at. It goes first on a large table, unless rules
# between columns leave it little to go by.
_MOVES_A_BOX, _MOVES_IN_ALL, _MOVES_WITH_RULES = 32, 4_096, 2_048
_MOSTLY = 0.75
_FEWEST_MOVES = 64
_GROWTH, _EARLY_GROWTH = 1.4, 2.5  # of the cost up to which moves are listed
_FEW_PAIRS = 2**14  # a round that looks at fewer is early


class Listing:
    @staticmethod
    def of(game: Game) -> Listing | None:
        if (
            game.accepts.has_quantifier
            or not (plan := ListingPlan.of(game.moves))
            or game.moves.has_quantifier
        ):
            return None
        return Listing(game, plan)

    def __init__(self, game: Game, plan: ListingPlan) -> None:
        self.game, self.plan, self.geometry = game, plan, Geometry(game.region)
        self.meters = Meters(game, self.geometry, plan.metered)
        self._checks: dict[tuple[Part, ...], MoveCheck] = {}

    def check(self, parts: tuple[Part, ...]) -> MoveCheck:
        if parts not in self._checks:
            self._checks[parts] = MoveCheck(parts, self.game.moves.at)
        return self._checks[parts]

    def run(self, findings: Findings, effort: int, budget: Budget) -> None:
        """A row stays open if it has more moves at one time than the effort allows."""
        index, size = findings.open_rows(), _FIRST_BLOCK
        share = (
            _MOVES_WITH_RULES if self.game.region.has_rest else min(_MOVES_A_BOX, _MOVES_IN_ALL / len(index))
        )
        if (most := min(int(effort * share), MOST_AT_ONCE)) < _FEWEST_MOVES:
            return
        budget.note(f"listing the moves of {len(index):,} rows")
        while len(index) and not budget.expired:
            try:
                with np.errstate(all="ignore"), suppress(NotRational):
                    self._settle(findings, index[:size], most, budget)
                if findings.is_open(index[:size]).mean() > _MOSTLY:
                    return  # the other methods get their turn
                index = index[size:]
            except TooMany:
                size = max(1, min(size, len(index)) // 4)

    def _settle(self, findings: Findings, index: Array, most: int, budget: Budget) -> None:
        frame, boxes = self.geometry.start(findings.rows.only(index), index)
        frame = frame if len(boxes) == len(index) else frame.take(boxes.owner)
        needs_ranges = self.plan.followers or any(menu.has_whole_numbers for menu in self.plan.menus)
        if (
            needs_ranges
            and not (alive := self.geometry.tighten(boxes, frame, findings.caps(frame.index))).all()
        ):
            frame, boxes = frame.take(alive), boxes.take(alive)
        if len(boxes) < len(index):
            findings.exclude(np.setdiff1d(index, frame.index))
        if len(boxes):
            _Block(self, findings, frame, boxes, most).run(budget)


class _Block:
    def __init__(self, listing: Listing, findings: Findings, frame: Frame, boxes: Boxes, most: int) -> None:
        self._listing, self._meters, self._findings, self._index = (
            listing,
            listing.meters,
            findings,
            frame.index,
        )
        game, plan, rows = listing.game, listing.plan, findings.rows.only(frame.index)
        table = MenuTable(plan.menus, game.inputs, rows, boxes.lower, boxes.upper)
        self._lister = GroupLister(table, rows, self._meters, frame, boxes, most)
        self._is_unsure = self._lister.is_unsure
        self._pairs = 0  # that this round has looked at
        is_unlisted = np.zeros(len(frame.x), bool)
        is_unlisted[[*plan.followers, *game.moves.at.fixed]] = True
        self._limits = self._meters.limits(rows, frame, boxes, is_unlisted)

    def run(self, budget: Budget) -> None:
        findings, listing, index, limits = self._findings, self._listing, self._index, self._limits.copy()
        ceiling = limits[COST] = self._ceiling()
        limits[SCORE] = np.inf
        lists = self._lister.lists(listing.plan.groups, limits, listing.check)
        prospects = Prospects(lists, len(index), self._meters.cost_adds_up)
        done, reach = np.full(len(index), -1.0), np.zeros(len(index))
        is_left = ~self._is_unsure
        if listing.game.halfspace and len(self._meters) == SCORE + 1 and not listing.plan.followers:
            is_left &= self._left_by_fronts(prospects, ceiling, budget)
        while is_left.any():
            if budget.expired:
                return
            self._pairs = 0
            moves, beyond = self._within(prospects, np.where(is_left, reach, -1.0))
            self._evaluate(moves.take(moves.spent[COST] > done[moves.owner]), budget)
            ceiling = self._ceiling()
            is_left &= ~self._is_unsure & (beyond <= ceiling) & (beyond < np.inf) & self._is_wanted()
            growth = _EARLY_GROWTH if self._pairs < _FEW_PAIRS else _GROWTH
            done, reach = reach, np.minimum(np.maximum(beyond, reach * growth), ceiling)
        findings.exclude(settled := index[~self._is_unsure])
        findings.cheapest[settled] |= np.isfinite(findings.cost[settled])

    def _left_by_fronts(self, prospects: Prospects, ceiling: Array, budget: Budget) -> Array:
        """Try only the moves that no other beats in both cost and score. Returns the rows that this leaves.

        What a partial move spends is a lower bound for those that it beats too, so the least cost is proved.
        """
        was_unsure = self._is_unsure.copy()
        moves, floors = self._within(prospects, np.where(was_unsure, -1.0, ceiling), only_fronts=True)
        floors = np.where(
            self._is_unsure, -np.inf, np.minimum(floors, -moves.largest(-moves.spent[COST], len(floors)))
        )
        self._evaluate(moves, budget)
        self._is_unsure[:] = was_unsure  # the full list gets its own chance
        return np.asarray(~(floors > self._ceiling()) & (floors != np.inf) & self._is_wanted())

    def _is_wanted(self) -> Array:
        """The rows that have no move yet, or that may have a cheaper one."""
        findings = self._findings
        return (findings.verdicts[self._index] != YES) | (
            findings.wants_points and bool(findings.game.region.cost)
        )

    def _ceiling(self) -> Array:
        """The most that a move is worth spending on."""
        return np.fmin(self._limits[COST], self._meters.at_cost(self._findings.worthwhile(self._index)))

    def _within(
        self, prospects: Prospects, reach: Array, only_fronts: bool = False
    ) -> tuple[ListedChoices, Array]:
        """The moves that may win within `reach`, and a lower bound on what the others spend.

        With `only_fronts`, a move that another beats is in neither, and `reach` falls to the best so far.
        """
        rows = np.flatnonzero(reach >= 0)
        moves = ListedChoices(
            rows, np.zeros((0, len(rows)), np.int32), np.zeros((len(self._meters), len(rows)))
        )
        beyond = np.full(len(reach), np.inf)
        for stage, choices in enumerate(prospects.lists):
            mine, theirs, spent = self._lister.paired(moves, choices)
            owner = moves.owner[mine]
            self._pairs += len(owner)
            floor = prospects.floor(stage, owner, spent, self._limits)
            if only_fronts:
                is_done = prospects.may_be_done(stage, owner, spent, self._limits)
                np.minimum.at(reach, owner[is_done], spent[COST, is_done])
            is_near = (floor <= reach[owner]) & (floor < np.inf)
            np.minimum.at(beyond, owner[~is_near], floor[~is_near])
            kept = np.flatnonzero(is_near)
            if only_fronts:
                kept = kept[undominated(owner[kept], spent.take(kept, axis=1))]
            moves = moves.extended(choices, mine[kept], theirs[kept], spent.take(kept, axis=1))
        return moves, beyond

    def _evaluate(self, moves: ListedChoices, budget: Budget) -> None:
        """Each row's cheapest moves go first, since a winner makes the dearer ones moot."""
        moves = moves.take(np.lexsort((moves.spent[COST], moves.owner)))
        quota = 1 if self._listing.game.halfspace else 8
        while len(moves):
            is_due = np.arange(len(moves)) - np.searchsorted(moves.owner, moves.owner) < quota
            due, moves, quota = moves.take(is_due), moves.take(~is_due), 8 * quota
            for batch in self._lister.batches(due):
                if budget.expired:
                    self._is_unsure[:] = True
                    return
                self._try(due.view(batch))
            if len(moves):
                is_cheap = moves.spent[COST] <= self._ceiling()[moves.owner]
                moves = moves.take(self._is_wanted()[moves.owner] & is_cheap)

    def _try(self, moves: ListedChoices) -> None:
        game, plan, (rows, points) = self._listing.game, self._listing.plan, self._lister.moves(moves)
        if plan.followers:
            is_free = np.zeros(rows.floats.shape, bool)
            is_free[:, plan.followers] = True
            points = plan.equations.solved(
                rows, points, np.ones((len(rows), len(plan.equations)), bool), is_free
            )
        allows = self._listing.check(plan.unmet if self._lister.are_rules_met else plan.unmet + plan.rules)
        verdicts = game.accepts.verdicts(points) if game.halfspace else _once_each(game.accepts, points)
        verdicts = both(verdicts, lambda left: allows.verdicts(rows.only(left), points.only(left)))
        self._is_unsure[moves.owner[verdicts == OPEN]] = True
        self._findings.keep(self._index[moves.owner[verdicts == YES]], points.only(verdicts == YES))


def _once_each(test: BulkTruth, points: ExactTable) -> Array:
    """The verdicts. Different rows often reach the same point, which is then evaluated once."""
    if points.slack is not None:
        return test.verdicts(points)
    floats = points.floats
    _, firsts, places = np.unique(floats @ np.sin(np.arange(1.0, floats.shape[1] + 1) ** 2), True, True)
    if not (floats[firsts[places]] == floats).all():
        return test.verdicts(points)
    return test.verdicts(points[firsts])[places]
