"""Equal structure means the same node, whatever else happens while nodes die."""

import sys
from concurrent.futures import ThreadPoolExecutor

from definable.syntax import build, nodes

X = build.var("x", nodes.INPUT)


def test_an_interrupt_as_a_node_dies_does_not_lock_other_threads_out(monkeypatch):
    def interrupt(frame, event, _):
        if event in ("c_return", "return"):
            raise KeyboardInterrupt

    node, swallowed = build.abs_(build.fresh("dying", nodes.INPUT)), []
    monkeypatch.setattr(sys, "unraisablehook", lambda error: swallowed.append(error.exc_type))
    profile = sys.getprofile()
    sys.setprofile(interrupt)
    del node
    sys.setprofile(profile)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: nodes._lock.acquire(timeout=10) and not nodes._lock.release()).result()
    assert swallowed == [KeyboardInterrupt]


def test_a_node_that_dies_while_another_thread_makes_one_is_forgotten():
    held = [build.abs_(build.add(X, build.num(10**40 + 7)))]
    with nodes._lock, ThreadPoolExecutor(1) as pool:
        pool.submit(held.clear).result()
    assert not any(key[2] == (10**40 + 7, 1) for key in list(nodes._interned))
