"""Binary features under joint rules, beside listing the moves in numpy."""

import itertools

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import definable
from benchmarks.measure import timed
from benchmarks.peers.samples import REPEATS, Sample, assert_same_costs, compared, timed_afresh, unsettled

MUTABLE, TRAINING = 14, 1_000
# A thermometer of three, a pair that excludes itself, a feature that needs another, and one that only rises.
RULES = "x'[1] >= x'[2] >= x'[3] and x'[4] + x'[5] <= 1 and (x'[6] = x[6] or x'[7] = 1) and x'[8] >= x[8]"


def binary(sample):
    """Each column says whether a feature is above its median, and is then made to keep the rules."""
    X = (np.median(sample.X, axis=0) < sample.X).astype(float)
    X = X[:, np.arange(max(MUTABLE, X.shape[1])) % X.shape[1]]
    X[:, :3], X[:, 4] = np.cumprod(X[:, :3], axis=1), X[:, 4] * (1 - X[:, 3])
    return Sample(sample.name, X, sample.y)


def by_numpy(model, X, prices, budget):
    """The rules that do not read the row are applied once, and the budget before the model."""
    Y = np.array(list(itertools.product([0.0, 1.0], repeat=MUTABLE)))
    Y = Y[(Y[:, 0] >= Y[:, 1]) & (Y[:, 1] >= Y[:, 2]) & (Y[:, 3] + Y[:, 4] <= 1)]
    costs = []
    for row in X:
        cost = np.abs(Y - row[:MUTABLE]) @ prices
        allowed = (cost <= budget) & ((Y[:, 5] == row[5]) | (Y[:, 6] == 1)) & (Y[:, 7] >= row[7])
        points = np.tile(row, (allowed.sum(), 1))
        points[:, :MUTABLE] = Y[allowed]
        costs.append(cost[allowed][model.predict(points)].min(initial=np.inf))
    return costs


def ours(model, X, prices, budget):
    mutable, fixed = range(MUTABLE), range(MUTABLE, X.shape[1])
    moves = definable.ball(budget, 1, weights=prices, features=mutable) & definable.moves(RULES)
    moves &= definable.bounded(0, 1, features=mutable) & definable.integer(*mutable)
    return (
        definable.from_sklearn(model)
        .under(moves & definable.immutable(*fixed) if fixed else moves)
        .best_response(X)
    )


def rows(sample, rng):
    sample, prices = binary(sample), rng.integers(1, 4, MUTABLE)
    models = {"linear": LogisticRegression(), "default forest": RandomForestClassifier(random_state=0)}
    for name, model in models.items():
        model.fit(sample.X[:TRAINING], sample.y[:TRAINING])
        ours(model, sample.rejected(model, 300), prices, 8)  # a forest loads numba, once for the process
        for count, budget in ((40, 4), (40, 30), (300, 8)):
            X = sample.rejected(model, count)
            costs, theirs = timed(by_numpy, model, X, prices, budget, repeats=REPEATS)
            response, seconds = timed_afresh(ours, model, X, prices, budget)
            assert_same_costs(response, costs)
            job = f"{name}, {MUTABLE} binary features with rules, cost ≤ {budget}"
            yield compared(sample.name, job, len(X), seconds, unsettled(response), "listing in numpy", theirs)
