"""Copies of this process, which take over part of a running search whenever a core is free.

A copy starts in milliseconds and has all that the search has compiled, so work need not be split in advance.
Each copy may be copied in turn. A counter that they all share holds the number of free cores.
"""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from definable.runtime import methods
from definable.runtime.budget import Budget
from definable.runtime.limits import OWN_THREAD
from definable.runtime.parallel import is_local, job_count, one_blas_thread

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Result = TypeVar("Result")

ALONE_SECONDS = 0.06  # work that has taken less, or will, is not worth a fork and the pages that it copies
_FORKS_IN_A_PAUSE = 8  # a large process forks slowly, and so less often
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.3  # past the deadline, for a copy's partial result
# The threads of a notebook and of a progress bar use neither numpy nor this package.
_SERVICES = {"ipykernel", "IPython", "tqdm"}

_current: ContextVar[SpareCores | None] = ContextVar("cores", default=None)


def can_fork() -> bool:
    """A copy would inherit the locks of the program's other threads, and on macOS those of the system."""
    this = threading.current_thread()
    is_alone = all(thread is this or _is_harmless(thread) for thread in threading.enumerate())
    return hasattr(os, "eventfd") and is_alone and is_local()


def _is_harmless(thread: threading.Thread) -> bool:
    module = getattr(getattr(thread, "_target", None) or thread, "__module__", None)
    return thread.name == OWN_THREAD or str(module).partition(".")[0] in _SERVICES


@contextlib.contextmanager
def spare_cores(n_jobs: int | None) -> Iterator[SpareCores | None]:
    """Those of the enclosing block, or else of `n_jobs`, or None. Leaving the outermost ends all copies."""
    if _current.get() or job_count(n_jobs) < 2 or not can_fork():
        yield _current.get()
        return
    with one_blas_thread(), contextlib.closing(SpareCores(job_count(n_jobs) - 1)) as cores:
        token = _current.set(cores)
        try:
            yield cores
        finally:
            _current.reset(token)


class SpareCores:
    def __init__(self, count: int) -> None:
        self._free = os.eventfd(count, os.EFD_SEMAPHORE | os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._has_core = True
        self._parent: Connection | None = None
        self._copies: dict[int, Connection] = {}
        self._reapers: list[threading.Thread] = []
        self._next_fork = time.monotonic() + ALONE_SECONDS

    def close(self) -> None:
        for process in list(self._copies):
            self._end(process, kill=True)
        os.close(self._free)

    def is_free(self, since: float) -> bool:
        """Whether a core is free for a part of the work that began then, and that is now worth a fork."""
        self._has_core = self._has_core or self._take()
        if time.monotonic() < max(since + ALONE_SECONDS, self._next_fork) or not self._take():
            return False
        os.eventfd_write(self._free, 1)
        return True

    def start(self, work: Callable[[], Result], budget: Budget) -> Callable[[], Result]:
        """Returns a call that waits for the result, and that does the work itself if no copy did.

        So what the work reads must stay valid. It must keep to the budget, and its result must pickle.
        """
        from multiprocessing.connection import Pipe

        if not self._take():
            return work
        started, parent = time.monotonic(), os.getpid()
        try:
            near, far = Pipe()
            with far:
                # Python warns of any other thread, also of an idle pool of BLAS or OpenMP.
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    process = os.fork()
                self._copies[process] = near
                if not process:
                    self._next_fork = started + ALONE_SECONDS
                    self._serve(work, budget, far)
        except OSError:  # there is no room for a copy
            return work
        finally:
            if os.getpid() != parent:
                os._exit(0)  # after an error, the parent does the work again, and so meets the error itself
        self._next_fork = started + max(ALONE_SECONDS, _FORKS_IN_A_PAUSE * (time.monotonic() - started))
        return partial(self._result, process, work, budget)

    def _serve(self, work: Callable[[], object], budget: Budget, parent: Connection) -> None:
        gc.disable()  # a collection would touch, and so copy, every page of the parent's objects
        for inherited in filter(None, (self._parent, *self._copies.values())):
            inherited.close()
        self._parent, self._copies, self._reapers, self._has_core = parent, {}, [], True
        is_done = threading.Event()
        events: list[methods.Event] = []
        methods.relay_events(events.append, methods.log_level())

        def listen() -> None:
            with contextlib.suppress(EOFError, OSError):
                while parent.recv_bytes():
                    budget.stop()
            if not is_done.is_set():  # the parent is gone
                os._exit(0)

        threading.Thread(target=listen, name=OWN_THREAD, daemon=True).start()
        result = work()
        self._give_back()
        is_done.set()
        parent.send((result, events))
        for reaper in self._reapers:
            reaper.join()

    def _result(self, process: int, work: Callable[[], Result], budget: Budget) -> Result:
        try:
            self._wait_for(self._copies[process], budget)
            result: Result
            result, events = self._copies[process].recv()
        except (EOFError, OSError):
            self._end(process, kill=True)
            return work()
        self._end(process, kill=False)
        for event in events:
            methods.announce(event)
        return result

    def _wait_for(self, copy: Connection, budget: Budget) -> None:
        if copy.poll():
            return
        self._give_back()
        while not copy.poll(_POLL_SECONDS):
            if budget.expired:
                with contextlib.suppress(OSError):
                    copy.send_bytes(b"stop")  # Ctrl-C may have reached only this process
                if not copy.poll(_GRACE_SECONDS):
                    raise TimeoutError
        self._has_core = self._take()

    def _take(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            return bool(os.eventfd_read(self._free))
        return False

    def _give_back(self) -> None:
        if self._has_core:
            os.eventfd_write(self._free, 1)
        self._has_core = False

    def _end(self, process: int, kill: bool) -> None:
        """A copy's memory takes a while to free, so a thread waits for that."""
        if kill:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        self._copies.pop(process).close()
        self._reapers.append(threading.Thread(target=_reap, args=[process], name=OWN_THREAD))
        self._reapers[-1].start()


def _reap(process: int) -> None:
    with contextlib.suppress(ChildProcessError):  # the program ignores SIGCHLD
        os.waitpid(process, 0)
