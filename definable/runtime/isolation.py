"""Calls in a process that can be killed: the only way to hold z3 or flint to a deadline.

The worker is a fresh interpreter, not a fork or a `multiprocessing` child, so it works from
notebooks, threads and scripts that have no `__main__` guard.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

from definable.errors import GaveUp
from definable.runtime import methods
from definable.runtime.budget import Budget
from definable.runtime.limits import ONE_THREAD, OWN_THREAD

_POLL_SECONDS = 0.05  # how soon Ctrl-C is noticed
_IDLE_SECONDS = 3.0  # how long an unused worker is kept for the next call
_GRACE_SECONDS = 1.0  # past its deadline, after which a worker ends itself
_YEAR = 365 * 86_400
_START = "import sys; sys.path[:] = sys.argv[1:]; from definable.runtime.isolation import serve; serve()"

Target = str | Callable[..., Any]


def call(target: Target, *args: Any, budget: Budget) -> Any:
    """`target(*args)` in a worker. Raises `OutOfTime` at the deadline, and `GaveUp` if the worker dies.

    `target` is a module-level function, or "module:function" if the caller must not import it.
    """
    (result,) = stream(target, *args, budget=budget)
    return result


def stream(
    target: Target, *args: Any, budget: Budget, pool: WorkerPool | None = None
) -> Generator[Any, None, None]:
    """Like `call`, for a generator function: what it yields before the deadline is kept."""
    budget.check()
    pool = pool or _pool
    worker, finished = pool.take(), False
    try:
        worker.send((target, args, budget.left, methods.log_level()))
        while not finished:
            kind, payload = worker.receive(budget)
            finished = kind in ("done", "error")
            if kind == "event":
                methods.announce(payload)
            if kind == "error":
                raise payload
            if kind == "item":
                yield payload
    finally:
        if finished:
            pool.give_back(worker)
        else:
            worker.kill()


def _write(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(data).to_bytes(8, "big") + data)
    pipe.flush()


def _frames(pipe: IO[bytes]) -> Iterator[bytes]:
    while len(header := pipe.read(8)) == 8:
        size = int.from_bytes(header, "big")
        if len(data := pipe.read(size)) < size:
            return
        yield data


class _Worker:
    def __init__(self) -> None:
        import subprocess  # most predictions start no worker

        # Its own session, or group on Windows, keeps the terminal's Ctrl-C away: the parent ends it.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            env={**ONE_THREAD, **os.environ},
        )
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name=OWN_THREAD, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for frame in _frames(pipe):
                self._replies.put(frame)
        self._replies.put(None)

    def send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # a broken pipe, or EINVAL on Windows: `receive` reports the death
            _write(self._process.stdin, request)

    def receive(self, budget: Budget) -> tuple[str, Any]:
        while True:
            budget.check()
            with contextlib.suppress(queue.Empty):
                frame = self._replies.get(timeout=min(_POLL_SECONDS, budget.left))
                if frame is None:
                    raise GaveUp("the worker process died")
                return pickle.loads(frame)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()


class WorkerPool:
    """Idle workers, kept briefly because starting one costs more than most calls."""

    def __init__(self, idle_seconds: float = _IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._timer: threading.Timer | None = None
        self._used = False

    def take(self) -> _Worker:
        with self._lock:
            return self._idle.pop() if self._idle else _Worker()

    def give_back(self, worker: _Worker) -> None:
        with self._lock:
            self._idle.append(worker)
            self._used = True
            if self._timer is None:
                self._wait()

    def _wait(self) -> None:
        self._used = False
        self._timer = threading.Timer(self._idle_seconds, self._close_if_unused)
        self._timer.name, self._timer.daemon = OWN_THREAD, True
        self._timer.start()

    def _close_if_unused(self) -> None:
        with self._lock:
            if self._used:
                return self._wait()
            self._timer = None
        self.close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()


_pool = WorkerPool()
atexit.register(_pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.forget)  # a forked child must not share its parent's pipes


def serve() -> None:
    """The worker's main loop."""
    import pkgutil

    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # stray prints must not corrupt the replies
    # On Windows, loading numpy's libraries hangs while a thread waits on standard input.
    incoming = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for frame in _frames(incoming):
            requests.put(frame)
        os._exit(0)  # the parent is gone, even if z3 is still busy

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            target, args, seconds, level = pickle.loads(requests.get())
            methods.relay_events(lambda event: _write(replies, ("event", event)), level)
            # If the parent is killed while flint holds the interpreter's lock, only this watchdog can act.
            faulthandler.dump_traceback_later(min(seconds + _GRACE_SECONDS, _YEAR), exit=True)
            result = (pkgutil.resolve_name(target) if isinstance(target, str) else target)(*args)
            for item in result if isinstance(result, Generator) else [result]:
                _write(replies, ("item", item))
            _write(replies, ("done", None))
        except MemoryError:
            _write(replies, ("error", GaveUp("the worker process ran out of memory")))
        except Exception as error:
            _write(replies, ("error", error))
        faulthandler.cancel_dump_traceback_later()
