"""Running the kernel: its memory, and the thread that watches the clock for it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees import kernel, records
from definable.predict.trees.compiled import INTERPRETED_STEPS, Kernel
from definable.predict.trees.descent import SPLIT, Tables, new_outlook
from definable.predict.trees.forest import Forest
from definable.predict.trees.image import Image
from definable.predict.trees.records import BoxRoom, Grid, Results, Room, Starts
from definable.runtime.budget import Budget
from definable.runtime.parallel import is_local, job_count, map_jobs, prepare_workers
from definable.runtime.threads import team_size, together

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_DEEPEST, _PLAIN_EFFORT = 512, 2**17
_FIRST_STEPS, _FIRST_LINKS = 2**21, 2**15  # those steps take about as long as a poll
_POLL_SECONDS = 0.01
_LARGEST_SHARE, _SMALLEST_SHARE = 3, 16  # a worker's batch is one in so many of its rows
_LARGEST_SPAN, _SMALLEST_SPAN = 4, 128  # and a thread's span
_PRUNED_A_TREE = 16  # splits; a box that meets more is wide, and mostly won at a corner
_LINKS_A_SPLIT, _MOST_LINKS = 64, 2**23
_STEPS_A_SECOND = 3e8
LEAST_EFFORT, _MOST_EFFORT = 2**17, 2**60  # steps a row


def effort_for(seconds: float, rows: int, n_jobs: int | None, least: int) -> int:
    """The steps that each of so many rows can have in that time."""
    return int(min(max(least, seconds * _STEPS_A_SECOND * min(job_count(n_jobs) / rows, 1)), _MOST_EFFORT))


def in_jobs(
    search: Callable[[Task, Budget], Outcome],
    batch_of: Callable[[Array], Task],
    forest: Forest,
    index: Array,
    size: int,
    budget: Budget,
    n_jobs: int | None,
) -> Iterator[tuple[Array, Outcome | None]]:
    """These rows in batches of up to that size, each with its outcome.

    Threads share the rows of a batch. A cluster's workers cannot, so there the batches shrink toward the end.
    """
    jobs, parts, left = 1 if is_local() else job_count(n_jobs), [], index
    least = size if jobs == 1 else 1 + len(index) // (jobs * _SMALLEST_SHARE)
    while len(left):
        count = min(size, max(least, len(left) // (jobs * _LARGEST_SHARE)))
        parts.append(left[:count])
        left = left[count:]
    if jobs > 1 and len(parts) > 1 and _first_steps(forest, len(index)) > INTERPRETED_STEPS:
        prepare_workers(search.__module__, partial(_compile_for, search, batch_of(index[:1])), budget)
    return zip(parts, map_jobs(search, map(batch_of, parts), budget, n_jobs, isolate=False), strict=True)


def _compile_for(search: Callable[[Task, Budget], object], batch: Task) -> None:
    Kernel.spend(np.inf)
    search(batch, Budget(0))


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
    """`growth` multiplies the memory that the search may take. An image needs `room_for_doubts`.

    Idle threads join in. Each takes spans of rows that no other does, and has its own part of the doubts.
    """
    tables, (count, width) = forest.tables, starts.homes.shape
    outcomes, wins = np.full(count, records.TIRED, np.int8), np.full((count, width), -1, np.int32)
    doubts = np.empty((room_for_doubts(count, growth), 1 + width), np.int32)
    links, most = min(_LINKS_A_SPLIT * len(tables.splits), _MOST_LINKS // 4), len(doubts) // team_size()
    rows_kernel = kernel.search_rows if image is None else kernel.search_projected_rows
    rows_kernel.spend(_first_steps(forest, count))
    shared, jobs = (tables, forest.outlook, grid, starts), team_size() if Kernel.is_due() else 1
    spans = iter(_spans(count, jobs))

    def work(job: int) -> Array:
        own = Results(outcomes, wins, doubts[: (job + 1) * most], np.array([job * most, 0]))
        given, seen = (*shared, own, _box_room(tables, width)), image and image.for_another_job()
        # Most batches are done before a thread would start, and before much memory would be mapped.
        first, allowed = (_room(tables, grid, min(links, _FIRST_LINKS)), seen, goal), np.array([_FIRST_STEPS])
        search = rows_kernel.chosen(0, *given, *first, effort, (0, 0), allowed)
        # A hard row goes on in a later round, and then compiled.
        steps = effort if rows_kernel.is_compiled else min(effort, _PLAIN_EFFORT)

        def go_on(left: Iterable[tuple[int, int]], allowed: Array) -> None:
            room = _room(tables, grid, min(links * growth, _MOST_LINKS))
            for span in left:
                search(*given, room, seen, goal, steps, span, allowed)
                if allowed[0] < 0:
                    return

        for span in spans:
            if rows_kernel.is_compiled and growth == 1:
                search(*given, *first, steps, span, allowed)
            if (outcomes[slice(*span)] < records.FINISHED).any():
                _watched(partial(go_on, chain([span], spans)), budget)
                break
        return np.arange(job * most, own.counts[0])

    kept = np.concatenate(together(work, jobs))
    if image is not None:
        image.found[count : count + len(kept)] = image.found[count + kept]
    rows_kernel.spend(min(effort, _PLAIN_EFFORT) * int(np.count_nonzero(outcomes == records.TIRED)))
    return Results(outcomes, wins, doubts[kept], np.array([len(kept), 0]))


def room_for_doubts(rows: int, growth: int) -> int:
    return (4 * rows + 64) * growth * team_size()


def _first_steps(forest: Forest, rows: int) -> int:
    return rows * 10 * (len(forest.tables.splits) + 10 * len(forest.cuts.first))


def _spans(count: int, jobs: int) -> list[tuple[int, int]]:
    """Ranges of rows. They shrink toward the end, so that the jobs finish together."""
    ends = [0]
    while (left := count - ends[-1]) > 0:
        size = left if jobs == 1 else max(left // _LARGEST_SPAN, count // _SMALLEST_SPAN) // jobs + 1
        ends.append(ends[-1] + min(size, left))
    return list(pairwise(ends))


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
