"""Time limits. Ctrl-C acts as an early deadline, so an engine handles both by one test."""

from __future__ import annotations

import math
import numbers
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from definable.errors import InputError, OutOfTime
from definable.runtime.float_mode import require_subnormals
from definable.runtime.interrupts import stopping_on_interrupt
from definable.runtime.limits import OWN_THREAD

DEFAULT_SECONDS = 10.0
_QUIET_SECONDS = 1.0  # shorter work shows no progress bar
LONG_WALK = 4_096  # nodes; a shorter walk over a formula is never cut short


class _Clock:
    """The time that counts against budgets. It stands still while any thread holds it."""

    def __init__(self, source: Callable[[], float]) -> None:
        self._source, self._holders = source, 0
        self._state: tuple[float, float | None] = 0.0, None  # the seconds left out, and where it stands still

    def now(self) -> float:
        skipped, standing = self._state
        return self._source() - skipped if standing is None else standing

    def hold(self, change: int) -> None:
        with _holding:
            self._holders, now = self._holders + change, self.now()
            self._state = (0.0, now) if self._holders else (self._source() - now, None)


_holding = threading.Lock()
_process_clock = _Clock(lambda: time.monotonic())


@contextmanager
def off_the_clock(budget: Budget | None = None) -> Iterator[None]:
    """The budgets of that call stand still inside. All do by default, for work that a process needs once."""
    clock = budget._clock if budget else _process_clock
    clock.hold(1)
    try:
        yield
    finally:
        clock.hold(-1)


class Budget:
    """A deadline. It pickles as the seconds that are left, so it can go to another process."""

    def __init__(self, seconds: float = math.inf, parent: Budget | None = None) -> None:
        self._clock: _Clock = parent._clock if parent else _Clock(_process_clock.now)
        self._end = self._clock.now() + seconds
        self._root: Budget = parent._root if parent else self
        self._stopped = False
        self.activity = "searching"

    def __reduce__(self) -> tuple[type[Budget], tuple[float]]:
        return Budget, (self.left,)

    @property
    def left(self) -> float:
        return 0.0 if self._root._stopped else max(0.0, self._end - self._clock.now())

    @property
    def expired(self) -> bool:
        return self._root._stopped or self._clock.now() >= self._end

    def check(self) -> None:
        if self.expired:
            raise OutOfTime("the time ran out")

    def part(self, share: float = 1.0, at_most: float = math.inf) -> Budget:
        """A budget for one step: a share of what is left, capped at `at_most` seconds."""
        return Budget(min(self.left * share, at_most), self)

    def note(self, activity: str) -> None:
        """Say on the progress bar what is being done."""
        self._root.activity = activity

    def stop(self) -> None:
        self._root._stopped = True

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Inside, a long walk over a formula raises `OutOfTime` once the whole call's time has run out."""
        token = _enforced.set(self._root)
        try:
            yield
        finally:
            _enforced.reset(token)


_enforced: ContextVar[Budget | None] = ContextVar("enforced", default=None)


def check_enforced() -> None:
    if (budget := _enforced.get()) is not None:
        budget.check()


@contextmanager
def searching(seconds: float = DEFAULT_SECONDS) -> Iterator[Budget]:
    """The budget of one public call, with Ctrl-C handling and, on a terminal, a progress bar."""
    if not isinstance(seconds, numbers.Real) or not seconds >= 0:
        raise InputError(f"the time limit must be a number of seconds, 0 or more, not {seconds!r:.40}")
    require_subnormals()
    budget = Budget(float(seconds) if seconds < sys.float_info.max else math.inf)
    with ExitStack() as stack:
        if seconds > 0 and threading.current_thread() is threading.main_thread():
            stack.enter_context(stopping_on_interrupt(budget.stop))
            if seconds > _QUIET_SECONDS and sys.stderr is not None and sys.stderr.isatty():
                stack.enter_context(_progress_bar(budget))
        yield budget


@contextmanager
def _progress_bar(budget: Budget) -> Iterator[None]:
    total, done = budget.left, threading.Event()

    def draw() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        with Progress(
            *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
        ) as bar:
            finite = math.isfinite(total)
            task = bar.add_task(budget.activity, total=total if finite else None)
            while not done.wait(0.1):
                bar.update(task, description=budget.activity, completed=total - budget.left if finite else 0)
                bar.refresh()

    thread = threading.Thread(target=draw, name=OWN_THREAD, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
