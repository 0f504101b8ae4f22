"""The method for forests on linear features: the search of their cells, within what the moves reach."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from definable.predict.arrays.rounding import Array, up
from definable.predict.branch_and_bound.boxes import cost_radius
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.trees import records
from definable.predict.trees.image import Image
from definable.predict.trees.launch import LEAST_EFFORT, effort_for, in_jobs, room_for_doubts, run_kernel
from definable.predict.trees.projected import ProjectedForest
from definable.predict.trees.projected_moves import LONGEST, ProjectedMoves
from definable.runtime.budget import Budget

_GROWTH, _MOST_GROWTH = 8, 64  # of the search's memory
_BATCH = 256
_IMPROVING_ROUNDS = 8  # among which the time is shared at first
_LAST_GAP = 1 / 256  # once a radius is known to this share, the search is for any cheaper move
_CHEAPER = 1 - 2.0**-20
_LEAST_CAP = 2.0**-700
# In crossing steps. The search's margins grow with the steps, and beyond the first they would hide the cells.
_ENDLESS, _AMPLE = 2**8, 2**3


class ProjectedSearch:
    def __init__(self, game: Game, forest: ProjectedForest) -> None:
        self._forest, self._moves = forest, ProjectedMoves(game, forest)

    def run(self, findings: Findings, budget: Budget, n_jobs: int | None) -> bool:
        """Settle the open rows. Returns whether other methods should try the rest."""
        if not self._moves.suits_floats or (findings.improving and not self._moves.is_cost):
            return True
        with np.errstate(all="ignore"):
            rows = _ProjectedRows(self._forest, self._moves, findings)
        whole, effort, growth = budget, LEAST_EFFORT, 1
        while len(left := rows.waiting()) and not budget.expired:
            if budget is whole and rows.is_stuck.any():
                budget = whole.part(0.5)
            budget.note(f"searching {len(left):,} rows")
            rounds = _IMPROVING_ROUNDS if findings.improving else 1
            effort = effort_for(budget.left / rounds, len(left), n_jobs, effort)
            outcomes = rows.search(left, effort, growth, budget, n_jobs)
            if len(cramped := left[outcomes == records.CRAMPED]):
                rows.is_stuck[cramped] = growth == _MOST_GROWTH
                growth = min(growth * _GROWTH, _MOST_GROWTH)
            effort *= 2 if (outcomes == records.TIRED).all() else 1
        return bool(rows.is_stuck.any()) and not whole.expired


@dataclass(frozen=True)
class _ProjectedBatch:
    forest: ProjectedForest
    grid: records.Grid
    starts: records.Starts
    image: tuple[Array, Array, float, Array]
    effort: int
    growth: int


def _search(batch: _ProjectedBatch, budget: Budget) -> tuple[records.Results, Array]:
    """The results, and the steps of their wins and doubts."""
    count, given = len(batch.starts.homes), (batch.forest, batch.grid, batch.starts)
    image = Image.of(*batch.image, count + room_for_doubts(count, batch.growth))
    found = run_kernel(*given, records.ANY_MOVE, batch.effort, batch.growth, budget, image)
    return found, image.found[: count + len(found.doubts)]


class _ProjectedRows:
    """The open rows of one run.

    Refutations come from the wider moves. If the move that those give is not allowed, or if a step has no
    limit to speak of, the row is narrowed: it is searched with the narrower moves, which refute nothing.
    """

    def __init__(self, forest: ProjectedForest, moves: ProjectedMoves, findings: Findings) -> None:
        self._forest, self._moves, self._findings = forest, moves, findings
        index = findings.open_rows()
        frame, boxes = moves.geometry.start(findings.rows[index], index)
        self._frame = frame = frame.take(boxes.owner)
        findings.exclude(np.setdiff1d(index, frame.index[findings.caps(frame.index) >= 0]))
        moves.geometry.tighten(boxes, frame, np.full(len(boxes), np.inf))
        rows, self._refuted = findings.rows[frame.index], np.zeros(len(boxes))  # a radius that gave no move
        self._homes, is_known = forest.cells(rows)
        self._budgets = frame.budgets[-1 if moves.is_cost else 0] if moves.norm else self._refuted.copy()
        bounds, crossing = moves.longest_steps(rows, frame, boxes), moves.crossing_steps(rows)
        longest = np.fmin(bounds, np.where(moves.scales > 0, self._radii()[:, None] / moves.scales, np.inf))
        self._is_narrowed = np.asarray(~(longest <= _ENDLESS * crossing).all(axis=1))
        self._bounds = np.where(self._is_narrowed[:, None], np.fmin(bounds, _AMPLE * crossing), bounds)
        self.is_stuck = ~is_known | ~(np.minimum(longest, self._bounds) < LONGEST).all(axis=1)
        self.is_stuck |= ~self._is_narrowed & (self._radii() == LONGEST)

    def waiting(self) -> Array:
        return np.flatnonzero(self._findings.is_open(self._frame.index) & ~self.is_stuck)

    def _radii(self) -> Array:
        """Moves beyond these do not matter, unless the radius is the longest."""
        if self._moves.norm is None:
            return self._budgets
        with np.errstate(all="ignore"):
            costs = np.fmin(self._budgets, self._findings.caps(self._frame.index))
            return np.fmin(cost_radius(self._moves.norm, costs), LONGEST)

    def search(self, left: Array, effort: int, growth: int, budget: Budget, n_jobs: int | None) -> Array:
        """Search these rows once. To make a move cheaper, the radius is halfway to one that gave none."""
        radii, outcomes = self._radii(), np.full(len(self.is_stuck), records.TIRED)
        is_whole = (self._refuted >= radii * (1 - _LAST_GAP)) | (not self._findings.improving)
        radii = np.where(is_whole, radii, (self._refuted + radii) / 2)

        def batch_of(part: Array) -> _ProjectedBatch:
            return self._batch(part, radii[part], effort, growth)

        for group in filter(len, [left[self._is_narrowed[left]], left[~self._is_narrowed[left]]]):
            for part, report in in_jobs(_search, batch_of, self._forest, group, _BATCH, budget, n_jobs):
                if report is not None:
                    outcomes[part] = report[0].outcomes
                    self._take(part, radii[part], is_whole[part], *report)
        return outcomes[left]

    def _batch(self, part: Array, radii: Array, effort: int, growth: int) -> _ProjectedBatch:
        forest, moves, count = self._forest, self._moves, len(part)
        steps = moves.narrower if self._is_narrowed[part[0]] else moves.wider
        lower, upper = forest.enclosures(self._findings.rows[self._frame.index[part]])
        origins = np.stack([upper, -lower], axis=2).reshape(count, -1)
        starts = records.Starts(
            homes=self._homes[part],
            fars=np.repeat(moves.edges.ends[:, None] - 1, count, axis=1).astype(np.int32),
            origins=origins,
            forced=np.full(origins.shape, -np.inf),
            caps=up(radii * radii) + _LEAST_CAP,
            safe=np.full(count, np.inf),
        )
        bounds = np.ascontiguousarray(np.where(steps.is_open.repeat(2), self._bounds[part], 0.0))
        image = moves.matrix, moves.scales, steps.power, bounds
        return _ProjectedBatch(forest, steps.grid, starts, image, effort, growth)

    def _take(self, part: Array, radii: Array, is_whole: Array, found: records.Results, steps: Array) -> None:
        """Offer a batch's moves, and note what it has refuted."""
        findings, index = self._findings, self._frame.index[part]
        won, before = np.flatnonzero(found.outcomes == records.WON), findings.cost[index]
        doubts = np.flatnonzero(self._forest.in_cells(found.doubts[:, 1:])[1])
        if len(owners := np.concatenate([won, found.doubts[doubts, 0]])):
            chosen = steps[np.concatenate([won, len(part) + doubts])]
            findings.offer(index[owners], self._moves.points(self._frame.take(part[owners]), chosen))
        has_gained = ~findings.is_open(index) | (findings.cost[index] < before * _CHEAPER)
        is_over = np.isin(found.outcomes, (records.WON, records.FINISHED)) & ~has_gained
        has_failed, is_narrowed = is_over & np.isin(np.arange(len(part)), owners), self._is_narrowed[part]
        findings.exclude(index[is_over & is_whole & ~has_failed & ~is_narrowed])
        self._refuted[part[is_over]] = radii[is_over]
        narrows = has_failed & ~is_narrowed & self._moves.can_narrow
        self._is_narrowed[part[narrows]], self._refuted[part[narrows]] = True, 0.0
        self.is_stuck[part] |= is_over & is_whole & (has_failed | is_narrowed) & ~narrows
