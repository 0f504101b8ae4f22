"""Several cores and Dask give what one core gives, and a lost task is never taken for an answer."""

import os
import threading
import time
from fractions import Fraction

import joblib
import pytest

import definable
from definable.budget import Budget
from definable.parallel import map_jobs
from tests.labelings import jobs

TIME = 120
UNIT_DISKS = definable.parse("input x[2] param c[2] hypothesis: norm(x - c, 2) <= 1")
ROWS = [[Fraction(i * i % 11, 6), Fraction(5 * i % 9, 5)] for i in range(9)]


def listing(**options):
    found = UNIT_DISKS.labelings(ROWS, time=TIME, engine="search", **options)
    assert found.complete
    return list(found)


def test_results_come_in_order():
    assert list(map_jobs(jobs.square, range(7), Budget(TIME), 2)) == [n * n for n in range(7)]


def test_a_dead_worker_leaves_a_gap():
    assert list(map_jobs(jobs.die_on_two, range(4), Budget(TIME), 2)) == [0, 1, None, 3]


def test_stopping_ends_the_workers(tmp_path):
    paths, budget = [tmp_path / "first", tmp_path / "second"], Budget(TIME)

    def stop_once_started():
        while not (budget.expired or all(path.exists() for path in paths)):
            time.sleep(0.05)
        budget.stop()

    threading.Thread(target=stop_once_started).start()
    assert list(map_jobs(jobs.hang, paths, budget, 2)) == [None, None]
    for path in paths:
        with pytest.raises(ProcessLookupError):
            for _ in range(600):
                os.kill(int(path.read_text()), 0)
                time.sleep(0.1)


def test_two_cores_give_the_same_labelings():
    assert listing(n_jobs=2) == listing(n_jobs=1)


def test_dask_gives_the_same_labelings():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(**options, scheduler_port=0) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        spread = listing()
    assert tasks.data and spread == listing()
