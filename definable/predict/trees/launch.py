"""Running the kernels: their memory, and the thread that watches the clock for the search."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees import kernel, records
from definable.predict.trees.descent import Tables
from definable.predict.trees.forest import Forest
from definable.predict.trees.image import Image
from definable.predict.trees.records import Grid, Results, Room, Starts
from definable.predict.trees.screen import ScreenRoom, screen_rows
from definable.runtime.budget import Budget

_DEEPEST, _PLAIN_EFFORT = 512, 2**17
_UNWATCHED_STEPS, _ENDLESS = 2**21, 2**62  # the first take about as long as a poll
_POLL_SECONDS = 0.01
_LINKS_A_SPLIT, _MOST_LINKS = 64, 2**23


def run_kernel(
    forest: Forest,
    grid: Grid,
    starts: Starts,
    goal: int,
    effort: int,
    growth: int,
    budget: Budget,
    image: Image | None = None,
) -> Results:
    """Screen the rows, and search those that are left. `growth` multiplies the memory of the search."""
    tables, (count, width) = forest.tables, starts.homes.shape
    results = Results(
        np.full(count, records.TIRED, np.int8),
        np.full((count, width), -1, np.int32),
        np.empty((records.most_doubts(count, growth), 1 + width), np.int32),
        np.zeros(3, np.int64),
    )
    room, is_any_point = ScreenRoom.of(width, len(forest)), goal == records.ANY_POINT
    given = tables, forest.outlook, starts, results, room, len(grid.edges) - 1, is_any_point
    if left := screen_rows(4 * count * (forest.steps + width), *given):
        starts = starts._replace(rows=starts.rows[:left])
        _search(tables, grid, starts, results, _room(tables, grid, growth), image, goal, effort, budget)
    return results._replace(doubts=results.doubts[: results.counts[0]].copy())


def _search(
    tables: Tables,
    grid: Grid,
    starts: Starts,
    results: Results,
    room: Room,
    image: Image | None,
    goal: int,
    effort: int,
    budget: Budget,
) -> None:
    rows_kernel = kernel.search_rows if image is None else kernel.search_projected_rows
    given, allowed = (
        (tables, grid, starts, results, room, image, goal),
        np.array([_UNWATCHED_STEPS], np.int64),
    )
    steps = len(starts.rows) * 10 * (len(tables.splits) + 5 * len(grid.weights))
    search = rows_kernel.chosen(steps, *given, effort, allowed)
    if rows_kernel.is_compiled:
        search(*given, effort, allowed)
    else:  # a hard row goes on in a later round, and then compiled
        effort = min(effort, _PLAIN_EFFORT)
    if results.counts[2] < len(starts.rows):
        _watched(partial(search, *given, effort, allowed), allowed, budget)
    rows_kernel.spend(effort * int(np.count_nonzero(results.outcomes == records.TIRED)))


def _watched(search: Callable[[], None], allowed: Array, budget: Budget) -> None:
    """Compiled code cannot look at the clock, or notice Ctrl-C. This thread does both for it."""
    failures: list[BaseException] = []

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                search()
        except BaseException as error:
            failures.append(error)

    allowed[0], worker = _ENDLESS, threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        while worker.is_alive() and not budget.expired:
            worker.join(min(_POLL_SECONDS, budget.left))
    finally:
        allowed[0] = -1
        worker.join()
    if failures:
        raise failures[0]


def _room(tables: Tables, grid: Grid, growth: int) -> Room:
    """Most of it is never touched, and so never takes memory."""
    splits, trees, tests, sides = len(tables.splits), len(tables.roots), len(tables.needs), len(grid.weights)
    size, depth = (
        min(min(_LINKS_A_SPLIT * splits, _MOST_LINKS // 4) * growth, _MOST_LINKS) + 16 * trees,
        _DEEPEST,
    )
    return Room(
        links=np.empty(size, records.LINK),
        leaves=np.empty(size, records.LEAF),
        spans=np.zeros((depth, 2), np.int64),
        boxes=np.empty((depth, sides), np.int64),
        gaps=np.empty((depth, trees), bool),
        paths=np.empty(size, records.PATH),
        renamed=np.empty(size, np.uint32),
        queues=np.empty((3, size // 4), np.int64),
        point=np.empty(sides // 2, np.int32),
        reached=np.empty(trees, np.int32),
        trees=np.empty(trees, records.TREE),
        highest=np.empty(tests, np.int64),
        needs=np.empty(tests, np.int64),
        nearest=np.empty(tests, np.int64),
        sides=np.zeros(sides, records.SIDE),
        prices=np.zeros(len(grid.edges)),
        losses=np.zeros((sides, records.BINS)),
        cuts=np.empty((sides // 2, records.BINS), np.int64),
        strains=np.empty(records.BINS + 2),
    )
