"""Running the kernel: its memory, and the thread that watches the clock for it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees import kernel, records
from definable.predict.trees.descent import SPLIT, Tables, new_outlook
from definable.predict.trees.forest import Forest
from definable.predict.trees.image import Image
from definable.predict.trees.records import BoxRoom, Grid, Results, Room, Starts
from definable.runtime.budget import Budget
from definable.runtime.parallel import job_count

_DEEPEST, _PLAIN_EFFORT = 512, 2**17
_FIRST_STEPS, _FIRST_LINKS = 2**21, 2**15  # those steps take about as long as a poll
_POLL_SECONDS = 0.01
_PRUNED_A_TREE = 16  # splits; a box that meets more is wide, and mostly won at a corner
_LINKS_A_SPLIT, _MOST_LINKS = 64, 2**23
_STEPS_A_SECOND = 3e8
LEAST_EFFORT, _MOST_EFFORT = 2**17, 2**60  # steps a row


def effort_for(seconds: float, rows: int, n_jobs: int | None, least: int) -> int:
    """The steps that each of so many rows can have in that time."""
    return int(min(max(least, seconds * _STEPS_A_SECOND * min(job_count(n_jobs) / rows, 1)), _MOST_EFFORT))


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
    """`growth` multiplies the memory that the search may take."""
    tables, (count, width) = forest.tables, starts.homes.shape
    results = Results(
        np.full(count, records.TIRED, np.int8),
        np.full((count, width), -1, np.int32),
        np.empty((records.most_doubts(count, growth), 1 + width), np.int32),
        np.zeros(2, np.int64),
    )
    rows_kernel = kernel.search_rows if image is None else kernel.search_projected_rows
    given = tables, forest.outlook, grid, starts, results, _box_room(tables, width)
    links = min(_LINKS_A_SPLIT * len(tables.splits), _MOST_LINKS // 4)
    # Most batches are done before a thread would start, and before much memory would be mapped.
    first = _room(tables, grid, min(links, _FIRST_LINKS)), image, goal, effort, np.array([_FIRST_STEPS])
    search = rows_kernel.chosen(count * 10 * (len(tables.splits) + 10 * width), *given, *first)
    if not rows_kernel.is_compiled:  # a hard row goes on in a later round, and then compiled
        effort = min(effort, _PLAIN_EFFORT)
    elif growth == 1:
        search(*given, *first)
    if (results.outcomes < records.FINISHED).any():
        room = _room(tables, grid, min(links * growth, _MOST_LINKS))
        _watched(partial(search, *given, room, image, goal, effort), budget)
    rows_kernel.spend(effort * int(np.count_nonzero(results.outcomes == records.TIRED)))
    return results._replace(doubts=results.doubts[: results.counts[0]].copy())


def _watched(search: Callable[[Array], None], budget: Budget) -> None:
    """Compiled code cannot look at the clock, or notice Ctrl-C. This thread does both for it."""
    failures: list[BaseException] = []
    allowed = np.array([2**62], np.int64)

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                search(allowed)
        except BaseException as error:
            failures.append(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        while worker.is_alive() and not budget.expired:
            worker.join(min(_POLL_SECONDS, budget.left))
    finally:
        allowed[0] = -1
        worker.join()
    if failures:
        raise failures[0]


def _box_room(tables: Tables, width: int) -> BoxRoom:
    trees, (first, last, point) = len(tables.roots), np.empty((3, width), np.int32)
    pruned = min(_PRUNED_A_TREE * trees, len(tables.splits))
    slots, forks, queue = np.empty((3, trees + 2 * pruned + 1), np.int32)
    entries, reached = np.empty((2, trees), np.int32)
    pulls, trend = np.zeros((2, width))
    splits, outlook = np.empty(pruned, SPLIT), new_outlook(tables, pruned)
    return BoxRoom(first, last, point, pulls, trend, entries, reached, splits, outlook, slots, forks, queue)


def _room(tables: Tables, grid: Grid, links: int) -> Room:
    """Most of it is never touched, and so never takes memory."""
    trees, tests, sides = len(tables.roots), len(tables.needs), len(grid.weights)
    size, depth = links + 16 * trees, _DEEPEST
    return Room(
        links=np.empty(size, records.LINK),
        leaves=np.empty(size, records.LEAF),
        spans=np.zeros((depth, 2), np.int64),
        boxes=np.empty((depth, sides), np.int64),
        gaps=np.empty((depth, trees), bool),
        bases=np.empty((depth, trees), np.int64),
        paths=np.empty(size, records.PATH),
        renamed=np.empty(size, np.uint32),
        queues=np.empty((3, size // 4), np.int64),
        trees=np.empty((records.ALIVE + 1, trees), np.int64),
        shares=np.empty((records.UNIT + 1, trees)),
        branches=np.empty(trees + size // 4, records.BRANCH),
        claims=np.empty(size // 4, records.CLAIM),
        savings=np.empty((2, records.COINS + 1), np.int64),
        highest=np.empty(tests, np.int64),
        needs=np.empty(tests, np.int64),
        nearest=np.empty(tests, np.int64),
        sides=np.zeros(sides, records.SIDE),
        prices=np.zeros(len(grid.edges)),
        losses=np.zeros((sides, records.BINS)),
        cuts=np.empty((sides // 2, records.BINS), np.int64),
        strains=np.empty(records.BINS + 2),
    )
