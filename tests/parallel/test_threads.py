import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

from flint import ctx

import definable
from definable.runtime.budget import Budget, off_the_clock
from definable.runtime.threads import map_threads, team_size, together


def test_threads_keep_their_own_precision():
    """The rows are within 10^-40 of log 2, so they are decided only at a raised precision."""
    near = Fraction("0.6931471805599453094172321214581765680755")
    rows = [[near + Fraction(side, 10**40)] for side in (1, -1)] * 5
    family = definable.parse("input x param a hypothesis: exp(x) + tanh(x) >= a")

    def work(place):
        if place % 2:
            return family.bound(time=0).samples.realizable
        return family.at(a=Fraction(13, 5)).verdicts(rows, time=60).tolist()

    alone, before, interval = [work(0), work(1)], ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            mixed = list(pool.map(work, range(24)))
    finally:
        sys.setswitchinterval(interval)
    assert alone[0] == [1, 0] * 5
    assert mixed == alone * 12 and ctx.prec == before


def test_budgets_stand_still_until_the_last_pause_ends():
    """The pauses of two threads need not nest."""
    budget, first, second = Budget(100), off_the_clock(), off_the_clock()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    try:
        before = budget.left
        time.sleep(0.03)
        assert budget.left == before
    finally:
        second.__exit__(None, None, None)
    time.sleep(0.03)
    assert 0 < budget.left < before


def test_one_call_pauses_without_the_others():
    own, other = Budget(100), Budget(100)
    with off_the_clock(own.part(0.5)):
        before = own.left, other.left
        time.sleep(0.03)
        assert own.left == before[0] and other.left < before[1]


def test_idle_threads_join_only_the_last_tasks():
    meeting = threading.Barrier(3, timeout=120)

    def task(place):
        if place < 4:
            return team_size()
        return together(lambda job: (meeting.wait(), job)[1], team_size())

    assert list(map_threads(task, range(5), 3)) == [1, 1, 3, 3, [0, 1, 2]]
    assert together(lambda job: job, team_size()) == [0]
