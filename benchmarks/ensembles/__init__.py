"""Forests and boosted trees at their default sizes, beside Veritas and a MILP for each row."""

import tempfile
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.ensembles import boxes, cheapest
from benchmarks.inputs import generated_counts
from benchmarks.measure import Table, duration, given_tables, python

TRAINING = 5_000
_FIRST_CALL = """
import os, sys, time
os.environ["NUMBA_CACHE_DIR"] = sys.argv[1]
import definable, numpy, sklearn.ensemble
X = numpy.random.default_rng(0).random((1000, 5))
model = sklearn.ensemble.RandomForestClassifier(random_state=0).fit(X, X.sum(axis=1) > 3)
for _ in range(2):
    start = time.process_time()
    definable.from_sklearn(model).under(definable.ball(0.05, "inf")).predict(X)
    print(time.process_time() - start)
"""


def fitted(name, X, y, seed):
    """Each model with the rows that it rejects. Those that it was not fitted to come first."""
    from lightgbm import LGBMClassifier
    from sklearn import ensemble
    from xgboost import XGBClassifier

    X, count = X[:, X.std(axis=0) > 0], min(TRAINING, 7 * len(X) // 10)
    for kind, model in (
        ("forest", ensemble.RandomForestClassifier(random_state=seed)),
        ("extra trees", ensemble.ExtraTreesClassifier(random_state=seed)),
        ("XGBoost", XGBClassifier(n_jobs=1)),
        ("LightGBM", LGBMClassifier(n_jobs=1, verbose=-1)),
        ("histogram boosting", ensemble.HistGradientBoostingClassifier(random_state=seed)),
        ("gradient boosting", ensemble.GradientBoostingClassifier(random_state=seed)),
    ):
        model.fit(X[:count], y[:count])
        yield name, kind, model, X, X[model.predict(X) == 0][::-1].copy()


def first_calls():
    with tempfile.TemporaryDirectory() as cache:
        (compiling, _), (loading, later) = (
            map(float, python("-c", _FIRST_CALL, cache).output.split()) for _ in range(2)
        )
    yield duration(compiling), duration(loading), duration(later)


def tables(seed):
    from sklearn.datasets import load_breast_cancer

    given = [
        generated_counts(np.random.default_rng(seed)),
        ("breast-cancer", *load_breast_cancer(return_X_y=True)),
        *[(Path(path).stem, X, y) for path, X, y in given_tables()],
    ]
    cases = [case for table in given for case in fitted(*table, seed)]
    yield Table(
        "table | model | rows | ours, ms | open | Veritas, ms | its open | speed-up | with set-up",
        chain.from_iterable(boxes.rows(*case) for case in cases),
    )
    yield Table(
        "table | model | cost | rows | ours | open | MILP | its open | speed-up",
        chain.from_iterable(cheapest.rows(*case) for case in cases if case[1] in ("forest", "XGBoost")),
    )
    yield Table("the first call ever | the first in a later process | any other", first_calls())
