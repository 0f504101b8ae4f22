"""However the work on a network or an ensemble is split, the answers are those of one job."""

import functools
import os
import time

import distributed
import numpy as np
import pytest

import definable
from definable.predict import shares
from definable.predict.networks import search
from definable.predict.trees import batch, compiled, launch, projected_search
from definable.predict.trees.image import Image
from definable.runtime import forks, parallel
from definable.runtime.budget import Budget
from tests.parallel import jobs
from tests.predict.test_networks import network, scores
from tests.support.cluster import on_dask

TIME = 300
X = np.random.default_rng(0).normal(size=(100, 5))
LINKED = "norm(x' - x, 1) <= 2 and x'[1] - x[1] = 3*(x'[2] - x[2])"  # its moves are not made of floats


def gamed_network(hidden, moves):
    family, values = network(np.random.default_rng(1), 5, hidden)
    return family.at(**values, b=-np.quantile(scores(values, X), 0.9)).under(moves)


def gamed_ensemble(model):
    model.fit(X, np.abs(X[:, 0]) + X[:, 1] * X[:, 2] > 1.5)
    return definable.from_sklearn(model).under(definable.ball(0.7, 1))


def forest():
    from sklearn.ensemble import RandomForestClassifier

    return gamed_ensemble(RandomForestClassifier(15, random_state=0))


def boosted():
    return gamed_ensemble(pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, n_jobs=1))


def projected():
    from sklearn.decomposition import PCA
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline

    return gamed_ensemble(make_pipeline(PCA(4), RandomForestClassifier(5, max_depth=4, random_state=0)))


def wide():
    return gamed_network([24], definable.ball(1))


def deep():
    return gamed_network([10, 10], definable.ball(0.5, "inf"))


def linked():
    return gamed_network([12], LINKED)


@functools.cache
def with_one_job(model):
    h = model()
    return h, h.best_response(X, time=TIME, n_jobs=1)


def assert_as_with_one_job(model, **options):
    h, expected = with_one_job(model)
    found = h.best_response(X, time=TIME, **options)
    assert found.status.tolist() == expected.status.tolist() and not found.unproved
    assert found.counts["moved"] > 10 and found.counts["impossible"] > 10
    assert np.allclose(found.cost, expected.cost, rtol=2e-3, equal_nan=True)
    moved = np.flatnonzero(found.status == "moved").tolist()
    assert h.base.predict([found.point(row) for row in moved]).all()
    assert np.allclose(found.points[moved], np.array([found.point(row) for row in moved], float))
    assert h.predict(X, time=TIME, **options).tolist() == (expected.status != "impossible").tolist()
    return found


@pytest.fixture
def by_branches(forked, monkeypatch):
    """The rows stay together, and a search hands over branches however few it has."""
    monkeypatch.setattr(search, "_BATCHES_A_FORK", 0)
    monkeypatch.setattr(forks, "_FORKS_IN_A_PAUSE", 4)
    return forked


@pytest.fixture
def settled_here(monkeypatch):
    """An item for each share that this process settles. It would do so for any that did not come back."""
    found, noted = shares._found, []
    monkeypatch.setattr(shares, "_found", lambda findings: noted.append(1) or found(findings))
    return noted


def in_copies(monkeypatch, replacement):
    """Replace the passes of all processes but this one."""
    one_pass, here = search._Search._pass, os.getpid()
    monkeypatch.setattr(
        search._Search, "_pass", lambda *args: (one_pass if os.getpid() == here else replacement)(*args)
    )


@pytest.mark.parametrize("model", [wide, linked])
def test_forked_shares_of_the_rows(model, forked, settled_here, monkeypatch):
    monkeypatch.setattr(shares, "_CELLS_A_FORK", 0)
    monkeypatch.setattr(shares, "_ROWS_A_FORK", 1)
    found = assert_as_with_one_job(model, n_jobs=3)
    assert len(settled_here) == 2 and found.reasons == with_one_job(model)[1].reasons


@pytest.mark.parametrize("model", [wide, deep, linked])
def test_forked_branches(model, by_branches):
    found = assert_as_with_one_job(model, n_jobs=2)
    assert by_branches and bool(found.exact) == (model is linked)


def test_the_branches_of_a_lost_copy_are_searched_again(by_branches, monkeypatch):
    in_copies(monkeypatch, lambda *_: os._exit(1))
    assert_as_with_one_job(deep, n_jobs=2)
    assert by_branches


@pytest.mark.parametrize("is_stuck", [False, True])
def test_branches_that_a_copy_leaves_keep_their_rows_open(is_stuck, by_branches, monkeypatch, only_methods):
    def give_up(block, branches):
        if is_stuck:
            block._stuck[branches.owner] += 1
            return []
        block._budget.stop()
        return [branches]

    h, expected = with_one_job(deep)
    only_methods("networks")
    in_copies(monkeypatch, give_up)
    verdicts, found = h.verdicts(X, time=TIME, n_jobs=2), h.best_response(X, time=TIME, n_jobs=2)
    assert (verdicts == -1).any() and (verdicts == (expected.status != "impossible"))[verdicts >= 0].all()
    assert found.unproved and np.allclose(
        found.cost[found.cheapest], expected.cost[found.cheapest], rtol=2e-3
    )


@pytest.mark.parametrize("model", [wide, forest, boosted])
def test_rows_that_are_evaluated_in_parts(model, forked, monkeypatch):
    for name, value in ("_FIRST_ROWS", 4), ("ALONE_SECONDS", 1e-9), ("_THREAD_SECONDS", 1e-9):
        monkeypatch.setattr(shares, name, value)
    assert_as_with_one_job(model, n_jobs=2)
    assert bool(forked) == (model is wide)


@pytest.mark.parametrize("model, module", [(forest, batch), (projected, projected_search)])
def test_a_thread_that_joins_a_batch_finds_what_its_owner_would(model, module, monkeypatch):
    """No move counts as safely within its budget, so each is a doubt. The last job gets all the spans."""
    doubts = []

    def run(jobs, trees, grid, starts, goal, _, growth, budget, image=None):
        monkeypatch.setattr(launch, "team_size", lambda: jobs)
        starts = starts._replace(caps=starts.caps.copy(), safe=np.full(len(starts.safe), -1.0))
        image = image and Image.of(*image[:4], len(starts.safe) + launch.room_for_doubts(len(starts.safe), 8))
        found = launch.run_kernel(trees, grid, starts, goal, 2**17, 8, budget, image)
        return *found[:3], *([image.found[: len(starts.safe) + len(found.doubts)]] if image else ())

    def compared(*given):
        shared, alone = run(3, *given), run(1, *given)
        doubts.append(len(alone[2]) * all(map(np.array_equal, shared, alone)))
        return launch.run_kernel(*given)

    monkeypatch.setattr(compiled.Kernel, "_steps", np.inf)
    monkeypatch.setattr(launch, "together", lambda work, jobs: [work(job) for job in range(jobs)[::-1]])
    monkeypatch.setattr(module, "run_kernel", compared)
    model().verdicts(X, time=TIME)
    assert doubts[0] > 10


def test_a_short_search_is_not_forked(forked, monkeypatch):
    monkeypatch.setattr(forks, "ALONE_SECONDS", TIME)
    assert_as_with_one_job(wide, n_jobs=2)
    assert not forked


@pytest.mark.parametrize("many_values", [X.size + 1, 40])  # with few, this process gets a lead
def test_shares_in_fresh_processes(many_values, settled_here, monkeypatch):
    monkeypatch.setattr(shares, "_MANY_VALUES", many_values)
    monkeypatch.setattr(shares, "_QUICK", 0.0)
    monkeypatch.setattr(forks, "can_fork", lambda: False)
    assert_as_with_one_job(linked, n_jobs=2)
    assert len(settled_here) == 2


def test_networks_and_ensembles_run_on_dask(settled_here, monkeypatch):
    monkeypatch.setattr(shares, "_QUICK", 0.0)
    monkeypatch.setattr(launch, "INTERPRETED_STEPS", 0)
    with on_dask():
        for model in (wide, deep, forest, boosted):
            with distributed.get_task_stream() as tasks:
                assert_as_with_one_job(model)
            assert sum(task["status"] == "OK" for task in tasks.data) >= 2
        assert_workers_prepare_once_and_off_the_clock()
    assert len(settled_here) == 4


def assert_workers_prepare_once_and_off_the_clock():
    started, budget, client = time.monotonic(), Budget(TIME), distributed.get_client()
    for _ in range(2):
        parallel.prepare_workers("a test", jobs.count_slowly, budget)
    assert TIME - budget.left < time.monotonic() - started - 0.9 * jobs.PAUSE
    assert list(client.run(jobs.count_slowly).values()) == [2]
    assert batch.__name__ in parallel._prepared[client]
