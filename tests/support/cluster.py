"""A small Dask cluster on loopback, as joblib's back end."""

from contextlib import contextmanager

import joblib
import pytest


@contextmanager
def on_dask():
    """Yields the stream of the tasks that ran. Its `data` is filled in on leaving."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        yield tasks
