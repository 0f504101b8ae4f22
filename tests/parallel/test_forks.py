"""Work that is given to a copy of the process gets done, there or here, and no copy stays behind."""

import os
import signal
import threading
import time

import joblib
import pytest

from definable.errors import MethodDropped
from definable.runtime import forks, methods
from definable.runtime.budget import Budget
from definable.runtime.forks import spare_cores

PATIENCE = 60


def comes_true(condition):
    budget = Budget(PATIENCE)
    while not (condition() or budget.expired):
        time.sleep(0.005)
    return condition()


def is_gone(process):
    return not os.path.exists(f"/proc/{process}")


def test_no_more_copies_run_than_there_are_spare_cores(forked):
    reader, writer = os.pipe()
    with spare_cores(3) as cores, open(reader, "rb", 0) as gate, open(writer, "wb", 0) as opener:
        waits = [cores.start(lambda: gate.read(1) and os.getpid(), Budget()) for _ in range(3)]
        assert not cores.is_free(0.0)
        opener.write(b"abc")
        assert [wait() for wait in waits] == [*forked, os.getpid()]
        assert comes_true(lambda: cores.is_free(0.0))
    assert comes_true(lambda: all(map(is_gone, forked)))


def test_a_copy_gets_the_core_of_a_parent_that_waits(forked):
    def work():
        with spare_cores(1) as inner:
            assert comes_true(lambda: inner.is_free(0.0))
            return inner.start(os.getppid, Budget())()

    with spare_cores(2) as cores:
        assert [cores.start(work, Budget())()] == forked


def test_the_work_of_a_killed_copy_is_done_here(forked):
    here = os.getpid()
    with spare_cores(2) as cores:
        wait = cores.start(lambda: os.getpid() == here or os.kill(os.getpid(), signal.SIGKILL), Budget())
        assert wait() is True and forked


def test_the_work_is_done_here_if_there_is_no_room_for_a_copy(forked, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with spare_cores(2) as cores:
        assert cores.start(os.getpid, Budget())() == os.getpid()


def test_errors_and_dropped_methods_reach_the_parent(forked):
    with spare_cores(3) as cores:
        with pytest.raises(ZeroDivisionError):
            cores.start(lambda: 1 / 0, Budget())()
        with pytest.warns(MethodDropped), methods.dropped_methods() as dropped:
            assert [cores.start(lambda: methods.drop("guess", "it guessed"), Budget())()] == dropped
    assert len(forked) == 2


def test_a_copy_stops_with_its_parent_and_keeps_its_result(forked, monkeypatch):
    monkeypatch.setattr(forks, "_GRACE_SECONDS", PATIENCE)
    budget = Budget()
    with spare_cores(2) as cores:
        wait = cores.start(lambda: comes_true(lambda: budget.expired) and os.getpid(), budget)
        budget.stop()
        assert [wait()] == forked


@pytest.mark.parametrize("waits", [True, False])
def test_a_copy_that_ignores_the_deadline_is_killed(forked, waits):
    here = os.getpid()
    with spare_cores(2) as cores:
        wait = cores.start(lambda: os.getpid() == here or time.sleep(10 * PATIENCE), Budget(0))
        assert not waits or wait() is True
    assert comes_true(lambda: is_gone(forked[0]))


def test_a_program_with_other_threads_is_not_forked():
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    try:
        with spare_cores(2) as cores:
            assert cores is None
    finally:
        done.set()


@pytest.mark.parametrize(("module", "is_harmless"), [("ipykernel.heartbeat", True), ("__main__", False)])
def test_the_threads_of_a_notebook_do_not_count(module, is_harmless):
    service = type("Service", (threading.Thread,), {"__module__": module, "serve": lambda self: None})
    service.serve.__module__ = module
    assert forks._is_harmless(service()) == is_harmless
    assert forks._is_harmless(threading.Thread(target=service().serve)) == is_harmless


def test_another_back_end_is_not_bypassed():
    with joblib.parallel_config(backend="sequential"):
        assert not forks.can_fork()
