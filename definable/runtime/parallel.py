"""Independent tasks on several cores or machines, through joblib.

joblib only hands the tasks out: to threads by default, or to the workers of a back end such as Dask.
Each then runs in a process of `isolation`, so the deadline holds and no process is left behind.
"""

from __future__ import annotations

import contextlib
import functools
import numbers
import queue
import sys
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

from definable.errors import GaveUp, InputError
from definable.runtime import isolation
from definable.runtime.budget import Budget, off_the_clock
from definable.runtime.threads import map_threads

Task = TypeVar("Task")
Result = TypeVar("Result")

_POLL_SECONDS = 0.05
_RETURN_SECONDS = 0.2  # a task is told to stop this early, so that its partial result gets back
_CLEANUP_SECONDS = 0.3

_limiting = threading.Lock()
_prepared: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()  # by Dask client


def job_count(n_jobs: int | None) -> int:
    """How many tasks run at once. None means one, unless `joblib.parallel_config` says otherwise."""
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise InputError(f"the number of jobs must be 1 or more, or -1 for one a core, not {n_jobs!r}")
    if n_jobs == 1 or ("joblib" not in sys.modules and (n_jobs or 1) > 0):
        return int(n_jobs or 1)
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


def is_local() -> bool:
    """Whether the jobs stay on this machine, as they do unless joblib was given a back end such as Dask."""
    if "joblib" not in sys.modules:
        return True
    from joblib.parallel import LokyBackend, ThreadingBackend, get_active_backend

    return isinstance(get_active_backend()[0], LokyBackend | ThreadingBackend)


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices, the threads of BLAS gain nothing, and they spin on the cores of other jobs."""
    with contextlib.ExitStack() as exits:
        if _limiting.acquire(blocking=False):  # a second caller would restore the first one's limit
            exits.callback(_limiting.release)
            exits.enter_context(_blas().limit(limits=1))
        yield


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def map_jobs(
    function: Callable[[Task, Budget], Result],
    tasks: Iterable[Task],
    budget: Budget,
    n_jobs: int | None,
    isolate: bool = True,
) -> Generator[Result | None, None, None]:
    """`function(task, budget)` for each task, in order. `function` is at module level, and all pickles.

    There is always one item a task: None if it gave up, its worker died or the time ran out.
    Closing the generator early stops the tasks that are left.
    A function that releases the interpreter's lock and keeps to its budget needs no process to `isolate` it.
    """
    listed = list(tasks)
    jobs, is_threaded = job_count(n_jobs), not isolate and is_local()
    if jobs < 2 or (len(listed) < 2 and not is_threaded):
        yield from (_here(function, task, budget) for task in listed)
    elif is_threaded:  # joblib looks for results only every 10 ms
        with one_blas_thread():
            yield from map_threads(functools.partial(_here, function, budget=budget), listed, jobs)
    else:
        with handed_out(function, listed, budget, n_jobs, isolate) as results:
            yield from results


def prepare_workers(name: str, prepare: Callable[[], object], budget: Budget) -> None:
    """Have each worker of a Dask cluster do what a process needs only once, while the budget stands still."""
    if is_local():
        return
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if client is not None and name not in (done := _prepared.setdefault(client, set())):
        with off_the_clock(budget):
            client.run(_beside_the_loop, prepare, on_error="ignore")  # a task would meet the error again
        done.add(name)


async def _beside_the_loop(prepare: Callable[[], object]) -> None:
    import asyncio

    await asyncio.to_thread(prepare)


def _here(function: Callable[[Task, Budget], Result], task: Task, budget: Budget) -> Result | None:
    try:
        budget.check()
        return function(task, budget)
    except GaveUp:
        return None


def _isolated(function: Callable[..., Any], task: Any, budget: Budget, deadline: float) -> Any:
    # A pickled budget stands still while its task waits in a queue. The wall clock does not.
    budget = budget.part(at_most=deadline - time.time())
    inner = budget.part(at_most=max(budget.left / 2, budget.left - _RETURN_SECONDS))
    try:
        return isolation.call(_within, function, task, inner, time.time() + inner.left, budget=budget)
    except GaveUp:
        return None


def _within(function: Callable[..., Any], task: Any, budget: Budget, deadline: float) -> Any:
    return function(task, budget.part(at_most=deadline - time.time()))


def _in_place(function: Callable[..., Any], task: Any, budget: Budget, deadline: float) -> Any:
    left = min(budget.left, deadline - time.time())
    return function(task, budget.part(at_most=max(0.9 * left, left - _POLL_SECONDS))) if left > 0 else None


@contextlib.contextmanager
def handed_out(
    function: Callable[[Task, Budget], Result],
    tasks: list[Task],
    budget: Budget,
    n_jobs: int | None,
    isolate: bool = True,
    delay: float = 0.0,
) -> Iterator[Iterator[Result | None]]:
    """The results of `map_jobs`, for a caller that works meanwhile. The tasks start after `delay` seconds."""
    import joblib

    shared, deadline = Budget(budget.left), time.time() + budget.left
    runner = joblib.Parallel(n_jobs, prefer="threads", batch_size=1, return_as="generator")
    host = _isolated if isolate else _in_place
    calls = (joblib.delayed(host)(function, task, shared, deadline) for task in tasks)
    arrived: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()
    is_over = threading.Event()

    def collect() -> None:
        # In a thread, because waiting for joblib cannot be cut short.
        if is_over.wait(delay):
            return
        try:
            for result in runner(calls):
                arrived.put((result, None))
        except Exception as error:
            arrived.put((None, error))

    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    try:
        yield _received(arrived, len(tasks), budget)
    finally:
        is_over.set()
        shared.stop()
        collector.join(_CLEANUP_SECONDS)


def _received(arrived: queue.SimpleQueue[Any], count: int, budget: Budget) -> Generator[Any, None, None]:
    while count and not (budget.expired and arrived.empty()):
        with contextlib.suppress(queue.Empty):
            result, error = arrived.get(timeout=_POLL_SECONDS)
            if isinstance(error, InputError):
                raise error
            if error is not None:
                raise GaveUp(f"a parallel job failed: {error!r}") from error
            count -= 1
            yield result
    yield from [None] * count
