"""Tasks in threads. A thread that finds no task left joins one that is still running."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")

_team: ContextVar[tuple[ThreadPoolExecutor | None, int]] = ContextVar("team", default=(None, 1))


def map_threads(function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int) -> Iterator[Result]:
    """The results in order. Only the last few tasks may find idle threads, so only they offer to share."""
    from concurrent.futures import ThreadPoolExecutor

    def run(place: int) -> Result:
        _team.set((pool, jobs if place + jobs >= len(tasks) else 1))
        return function(tasks[place])

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(run, range(len(tasks)))


def team_size() -> int:
    """The most threads that `together` would use."""
    return _team.get()[1]


def together(work: Callable[[int], Result], jobs: int) -> list[Result]:
    """Run `work(0)` here, and `work(1)` and so on in the threads that fall idle before it ends.

    So each call must go on until no part of the work is left to start.
    """
    pool = _team.get()[0]
    helpers = [pool.submit(work, job) for job in range(1, jobs)] if pool else []  # behind all other tasks
    try:
        own = work(0)
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
    return [own, *[helper.result() for helper in started]]
