"""Which limit of a neighborhood is its cost."""

import numpy as np
import pytest
from scipy.optimize import linprog

import definable as df

U, V, W = (f"(x'[{j}] - x[{j}])" for j in (1, 2, 3))
NARROW = f"abs{U} + abs{V} <= 3 and abs{W} <= 1"


def respond(moves):
    text = f"input x[3]\nhypothesis: x[1] - 2*x[2] + x[3]/2 >= 1\nneighborhood: {moves}"
    return df.parse(text).at().best_response([[0, 0, 0]], time=60)


@pytest.mark.parametrize(
    "link",
    [
        "sum(x' - x) <= 1",
        "sum(x') - sum(x) < 1",
        "sum(x') - 2*x[1] <= 1",
        "x'[1]*x'[2]*x'[3] - x[1]*x[2]*x[3] <= 1",
        f"{U}^2 + {V} + {W} <= 1",
    ],
)
def test_a_wider_link_is_not_the_cost(link):
    for moves in f"{NARROW} and {link}", f"{link} and {NARROW}":
        response = respond(moves)
        assert response.cheapest[0] and response.cost[0] == pytest.approx(0.25, rel=1e-3)


def test_a_link_that_binds_limits_the_cheapest_move():
    response, signs = respond(f"{NARROW} and {U} - {V} + {W} <= 1"), np.hstack([np.eye(3), -np.eye(3)])
    lines = np.array([[-1, 2, -0.5], [1, -1, 1]]) @ signs
    least = linprog([1, 1, 0] * 2, lines, [-1, 1], bounds=[(0, 3), (0, 3), (0, 1)] * 2).fun
    assert least > 0.3 and response.cheapest[0] and response.cost[0] == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize(
    ("moves", "cost"),
    [
        (f"x' >= x and {U}^2 + {V}^2 <= 2 and {W} <= 1 and sum(x') <= 5", 0.25),  # a cap
        ("x <= x' <= x + 1 and x'[1] + x'[2] <= 5", np.nan),
        (f"x' >= x and {U}^2 + {V}^2 <= 2 and sum(x' - x) <= 5", 1),  # prices, which pay for no step
        ("x' >= x and sum(x') <= sum(x) + 5", 1),
        ("dot([1, 2, 3], x' - x) <= 2 and -5 <= x' <= 5", -30),  # the only limit that could be the cost
        ("sum(x' - x) <= 2", 0),  # it has no least value
        (f"{U} - 2*{V} <= 2 and x'[3] = x[3]", 1),
    ],
)
def test_the_cost_of_linear_limits(moves, cost):
    response = respond(moves)
    assert response.cost[0] == pytest.approx(cost, rel=1e-3, abs=1e-8, nan_ok=True)
    assert response.status[0] == "moved" and not response.unproved
