"""StrategicClassifier on 30,000 rows by 80 features, beside a logistic regression that ignores gaming."""

from __future__ import annotations

import time

import numpy as np
from sklearn.linear_model import LogisticRegression

import definable

_SECONDS = 60
_NEIGHBORHOODS = {
    "none": None,
    "ℓ_2": definable.ball(0.3),
    "ℓ_2, box, immutable": definable.ball(0.3) & definable.bounded(0, 1) & definable.immutable(range(10)),
    "ℓ_1, box, increasing": definable.ball(1, 1) & definable.bounded(0, 1) & definable.increasing(range(10)),
    "ℓ_∞, box": definable.ball(0.05, "inf") & definable.bounded(0, 1),
}


def main() -> None:
    rng = np.random.default_rng(0)
    X = rng.random((30_000, 80))
    y = (X - 0.5) @ rng.normal(size=80) + 0.3 * rng.normal(size=len(X)) > 0
    start = time.process_time()
    naive = LogisticRegression(max_iter=1000).fit(X, y)
    naive_seconds = time.process_time() - start
    print(f"logistic regression: {naive_seconds:.2f} s, error {1 - naive.score(X, y):.2%} if nobody moves")
    for name, moves in _NEIGHBORHOODS.items():
        gamed = definable.from_sklearn(naive).under(moves).verdicts(X, time=_SECONDS)
        model = definable.StrategicClassifier(neighborhood=moves, time=_SECONDS)
        start = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - start
        print(
            f"{name}: {seconds:.2f} s ({seconds / naive_seconds:.0f} times as long), strategic error "
            f"{model.training_errors_ / len(y):.2%} against {(gamed != y).mean():.2%}, "
            f"{model.undecided_} undecided"
        )


if __name__ == "__main__":
    main()
