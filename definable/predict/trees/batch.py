"""One batch of rows through the kernel, from exact rows to float moves. It can go to another machine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.trees import records
from definable.predict.trees.edges import Edges
from definable.predict.trees.forest import Forest
from definable.predict.trees.launch import run_kernel
from definable.predict.trees.locate import Limits
from definable.predict.trees.reach import ReachableSides
from definable.runtime.budget import Budget


class CandidateCells(NamedTuple):
    """Cells that may hold a winning move."""

    rows: Array  # places in the batch
    cells: Array
    homes: Array
    points: Array  # the floats of each cell that are nearest to the row
    is_doubt: Array  # the search went on without this cell, so it must be refuted if it does not win


class BatchOutcome(NamedTuple):
    outcomes: Array
    caps: Array  # for a finished row, no move up to this price wins, unless it is among the doubts
    is_won: Array  # the row is proved to have a winning move, and so has no candidates
    candidates: CandidateCells | None


@dataclass(frozen=True)
class ForestBatch:
    forest: Forest
    edges: Edges
    reach: ReachableSides
    grid: records.Grid
    rows: ExactTable
    caps: Array
    safe: Array
    goal: int
    is_box: bool  # any point within the bounds is an allowed move, and only labels are wanted
    effort: int
    growth: int


def search_batch(batch: ForestBatch, budget: Budget) -> BatchOutcome:
    rows, forest = batch.rows, batch.forest
    homes, is_known = forest.cells(rows)
    limits = batch.reach.limits(rows, homes)
    origins = forced = np.empty((0, 0))
    if batch.grid.is_priced:
        lower, upper = rows.enclosures()
        origins = np.stack([upper, -lower], axis=2).reshape(len(rows), -1)
        forced = np.ascontiguousarray(-limits.outer[np.arange(origins.shape[1]) ^ 1].T)
    starts = records.Starts(homes, limits.fars, origins, forced, batch.caps.copy(), batch.safe)
    found = run_kernel(forest, batch.grid, starts, batch.goal, batch.effort, batch.growth, budget)
    found.outcomes[~is_known] = records.CRAMPED

    is_won = (found.outcomes == records.WON) & limits.is_proved & batch.is_box
    won = np.flatnonzero((found.wins[:, 0] >= 0) & ~is_won)
    if not len(won) and not len(found.doubts):
        return BatchOutcome(found.outcomes, starts.caps, is_won, None)
    owners, cells = (
        np.concatenate([won, found.doubts[:, 0]]),
        np.vstack([found.wins[won], found.doubts[:, 1:]]),
    )
    points = _nearest_points(batch, limits, owners, cells, homes[owners])
    candidates = CandidateCells(owners, cells, homes[owners], points, np.arange(len(owners)) >= len(won))
    return BatchOutcome(found.outcomes, starts.caps, is_won, candidates)


def _nearest_points(batch: ForestBatch, limits: Limits, owners: Array, cells: Array, homes: Array) -> Array:
    rows, (positions, signs) = batch.rows[owners], batch.edges.positions(cells, homes)
    (lower, upper), top, bottom = (
        rows.enclosures(),
        limits.inner[::2, owners].T,
        -limits.inner[1::2, owners].T,
    )
    points = np.where(signs == 0, rows.floats, np.where(signs < 0, -1.0, 1.0) * batch.edges.inner[positions])
    stays = (signs == 0) & (lower <= top) & (upper >= bottom)
    return np.ascontiguousarray(np.where(stays, points, np.minimum(np.maximum(points, bottom), top)) + 0.0)
