"""The tables that models are fitted to, and the row that reports one comparison."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import duration, forget_formulas, given_tables, ratio, timed

TRAINING, REPEATS = 5_000, 3


class Sample(NamedTuple):
    name: str
    X: np.ndarray  # standardised
    y: np.ndarray  # True is the wanted label

    def fitted(self, model):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a default network stops before it converges
            return model.fit(self.X[:TRAINING], self.y[:TRAINING])

    def rejected(self, model, count):
        return self.X[~model.predict(self.X)][:count]


def _standardised(name, X, y):
    X = X[:, X.std(axis=0) > 0]
    return Sample(name, (X - X.mean(axis=0)) / X.std(axis=0), y)


def generated(rng):
    X = rng.normal(size=(TRAINING, 23))
    score = X @ rng.normal(size=23) / 3 + np.abs(X[:, 0] - X[:, 1]) + X[:, 2] * X[:, 3]
    return _standardised("generated", X, score + rng.normal(size=TRAINING) > np.quantile(score, 0.6))


def from_files():
    for path, X, y in given_tables():
        yield _standardised(Path(path).stem, X, y)


def timed_afresh(function, *args):
    """The best of a few runs. Before each, the library forgets every formula that it has analysed."""
    function(*args)  # the modules that it needs are then loaded
    spans = []
    for _ in range(REPEATS):
        result = None  # it would keep its formulas alive
        forget_formulas()
        result, seconds = timed(function, *args)
        spans.append(seconds)
    return result, min(spans)


def compared(table, job, rows, seconds, left, peer, its_seconds):
    return (
        table,
        job,
        rows,
        duration(seconds),
        int(left),
        peer,
        duration(its_seconds),
        ratio(its_seconds, seconds),
    )


def unsettled(response):
    return response.counts["unknown"] + response.unproved


def assert_same_costs(response, costs):
    """The peer's cost is infinite for a row without a move."""
    ours = np.where(response.status == "impossible", np.inf, response.cost)
    is_settled = response.cheapest | (response.status == "impossible")
    assert np.allclose(ours[is_settled], np.asarray(costs)[is_settled], rtol=2e-3, atol=1e-6)
