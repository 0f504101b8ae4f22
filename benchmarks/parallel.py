"""Two jobs against one, on work that is spread."""

import threading
import warnings
from functools import partial

import numpy as np

import definable
from benchmarks.inputs import UNIT_DISKS, class_text, fractions, generated_counts
from benchmarks.measure import ABSENT, Table, duration, installed, ratio, timed
from definable.runtime.budget import Budget
from definable.runtime.forks import spare_cores

_SECONDS = 30
# The model, the rows, the ball, and whether the cheapest moves are wanted.
_PREDICTIONS = [
    ("a default forest", 27_000, (0.2, "inf"), False),
    ("a default forest", 900, (0.3, "inf"), True),
    ("a default forest", 5_000, (0.3, "inf"), True),
    ("default XGBoost", 300_000, (0.2, "inf"), False),
    ("a default `MLPClassifier`", 90_000, (0.1, "inf"), False),
    ("a default `MLPClassifier`", 200, (0.5, "inf"), True),
    ("two layers of 32", 14_000, (0.5, 2), True),
]
_ALSO_NOT_FORKED = ("a default `MLPClassifier`", 90_000), ("two layers of 32", 14_000)


def _searches(rng):
    points, X = fractions(20, 2, rng), rng.integers(-50, 50, (5_000, 3))
    disks = definable.parse(class_text(UNIT_DISKS, 2))
    cubes = definable.parse("input x[5] param a[5], s hypothesis: a <= x <= a + s")
    gaps = definable.parse(
        "input x[3] hypothesis: exists y: floor(y) = y and x[1] < y < x[2] and 2*y >= x[3]"
    )
    return {
        "labelings: unit disks on 20 points": lambda **jobs: list(
            disks.labelings(points, engine="search", **jobs)
        ),
        "shatter: 8 points by cubes in R⁵": lambda **jobs: cubes.shatter(8, **jobs).size,
        "labels: 5,000 rows for the solver": lambda **jobs: gaps.at().verdicts(X, **jobs).tolist(),
    }


def _models(X, y):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier

    models = {
        "a default forest": RandomForestClassifier(random_state=0),
        "a default `MLPClassifier`": MLPClassifier(random_state=0),
        "two layers of 32": MLPClassifier((32, 32), max_iter=50, random_state=0),
    }
    if installed("xgboost"):
        from xgboost import XGBClassifier

        models["default XGBoost"] = XGBClassifier(n_jobs=1)
    with warnings.catch_warnings(action="ignore"):  # a network stops before it converges
        return {name: model.fit(X, y) for name, model in models.items()}


def _answers(h, X, wants_moves, **jobs):
    return h.best_response(X, **jobs) if wants_moves else h.verdicts(X, **jobs)


def _beside_a_thread(call, **jobs):
    """A program with another thread is not forked."""
    waiting = threading.Timer(2 * _SECONDS, print)
    waiting.start()
    try:
        return call(**jobs)
    finally:
        waiting.cancel()
        waiting.join()


def _predictions(rng):
    _, X, y = generated_counts(rng)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    models, calls = _models(X[:5_000], y[:5_000]), {}
    for name, count, (radius, p), wants_moves in _PREDICTIONS:
        work = f"{'cheapest moves' if wants_moves else 'labels'}: {name}, ℓ_{p} ≤ {radius}, {count:,} rows"
        calls[work] = None
        if (model := models.get(name)) is not None:
            rejected = np.resize(X[model.predict(X) == 0], (count, X.shape[1]))
            h = definable.from_sklearn(model).under(definable.ball(radius, p))
            calls[work] = partial(_answers, h, rejected + rng.normal(0, 0.01, rejected.shape), wants_moves)
        if (name, count) in _ALSO_NOT_FORKED:
            calls[f"{work}, not forked"] = partial(_beside_a_thread, calls[work])
    return calls


def _are_same(first, second):
    if not isinstance(first, definable.BestResponse):
        return np.array_equal(first, second)
    is_close = np.isclose(first.cost, second.cost, rtol=2 * first.tolerance, equal_nan=True)
    return (is_close & (first.status == second.status)).all()


def _ceiling(rng):
    """Two processes that share nothing show what the machine can give at all."""
    work = partial(_busy, rng.normal(size=(100, 100)))
    with spare_cores(2) as cores:
        if cores:
            one = timed(lambda: [work(), work()])[1]
            two = timed(lambda: [wait() for wait in (cores.start(work, Budget()), work)[::-1]])[1]
            yield (
                "the machine: two independent loops of numpy",
                duration(one),
                duration(two),
                ratio(one, two),
                "",
            )


def _busy(matrix):
    for _ in range(8_000):
        np.maximum(matrix @ matrix, 0).sum()


def _rows(rng):
    searches, predictions = _searches(rng), _predictions(rng)
    yield from _ceiling(rng)
    for name, call in (searches | predictions).items():
        if call is None:
            yield name, ABSENT, "", "", ""
            continue
        call(time=0.1)  # imports are not timed, but the start of a further worker is
        (first, one), (second, two) = (timed(call, time=_SECONDS, n_jobs=jobs) for jobs in (1, 2))
        yield name, duration(one), duration(two), ratio(one, two), "yes" if _are_same(first, second) else "no"


def tables(seed):
    yield Table("work | one job | two jobs | speed-up | same result", _rows(np.random.default_rng(seed)))
