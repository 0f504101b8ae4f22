"""The closed form for a linear model's moves, against the general methods and exact evaluation."""

import numpy as np
import pytest

from definable.predict.arrays.rows import ExactTable
from definable.predict.response import MOVED, STATUSES, UNKNOWN
from tests.predict import cases

NORMS = [
    "norm([1, 2, 3]*(x' - x), 2) <= 1",
    "norm(x' - x, 1) < 1 and x'[2] = x[2]",
    "norm([2, 1, 1]*(x' - x), inf) <= 1 and x'[1] <= x[1]",
    "norm(x' - x, 3) <= 1 and x'[3] <= x[3]",
    "sum((x' - x)^2) <= 2 and x'[2] >= x[2]",
    "sum(relu(x' - x)) + 3*sum(relu(x - x')) <= 2",
]


@pytest.mark.parametrize("moves", NORMS)
@pytest.mark.parametrize("margin", [False, True])
def test_it_agrees_with_the_general_methods(moves, margin):
    rng = np.random.default_rng(NORMS.index(moves))
    model = cases.predictor(f"2*x[1] - 5*x[2]/2 - x[3]/3 {cases.relation(rng)} 1", moves)
    X = cases.rows(rng, 120)
    X[-20:] = rng.normal(size=(20, 3)) * 10.0 ** rng.integers(-320, 308, (20, 1))
    X[:20, 0] = (1 + 2.5 * X[:20, 1] + X[:20, 2] / 3) / 2 - np.geomspace(1e-17, 1e-2, 20)
    codes, points, costs = model.model(cases.Budget(0)).straight.respond(ExactTable(X), margin)
    general, known = cases.respond(model, X), codes != UNKNOWN
    assert known.sum() > 80 and (codes == MOVED).sum() > 5
    assert (np.array(STATUSES)[codes] == general.status)[known].all()
    assert costs[known] == pytest.approx(general.cost[known], rel=1e-3, nan_ok=True)
    assert all(cases.wins(model.definition, X[row], points[row]) for row in np.flatnonzero(codes == MOVED))
    assert (points == X)[codes != MOVED].all()


@pytest.mark.parametrize(
    "moves",
    [
        "norm(x' - x, 2) <= 1 and x'[1] <= 3",
        "norm(x' - x, 2) <= 1 and x'[1] > x[1]",
        "norm(x' - x, 2) <= x[3]",
        "norm(x' - x, 1/2) <= 1",
        "abs(x'[1] - x[1]) + abs(x'[2] - x[2]) <= 1 and x'[3] >= x[3]",
    ],
)
def test_it_declines_where_directions_differ(moves):
    assert cases.predictor("sum(x) >= 1", moves).model(cases.Budget(0)).straight is None
