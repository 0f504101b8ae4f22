"""A linear model under links between columns: the linear program, alone, against z3 and scipy."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

import definable as df
from definable.predict.linked import simplex
from definable.predict.linked.floors import Floors
from definable.predict.rational_links import RationalLinks
from tests.predict import cases

COSTS = [
    "norm([1, 2, 3]*(x' - x), 1) <= 4",
    "sum(relu(x' - x)) + 2*sum(relu(x - x')) <= 3",
    "abs(x'[1] - x[1]) + abs(x'[2] - x[2])/3 <= 2",
    "norm([1, 2, 1]*(x' - x), inf) <= 2",
]
LINKS = [
    "x'[1] + x'[3] = x[1] + x[3]",
    "x'[3] - x[3] = 3*(x'[2] - x[2]) and x'[1] >= x[1]",
    "x'[1] <= x'[3] and x'[2] + 3*x'[3] <= 4 and -2 <= x' <= 3",
    "sum(x') = 1 and x'[2] - x'[3] >= x[2] - x[3] and x' >= -1",
    "3*x'[1] + 7*x'[3] = x[2] and 6*x'[1] + 14*x'[3] <= 2*x[2] and x'[2] = x[2]",
]


@pytest.mark.parametrize("seed", range(20))
def test_ties_and_least_costs_agree_with_z3(seed, only_methods):
    rng, relation = np.random.default_rng(seed), ">" if seed % 7 == 6 else ">="
    if relation == ">=":  # a strict test that is only touched needs the solver
        only_methods("linear program")
    weights = rng.choice([-3, -1, 1, 2], 3).tolist()
    model = cases.predictor(f"dot({weights}, x) {relation} 3", f"{COSTS[seed % 4]} and {LINKS[seed % 5]}")
    X = rng.integers(-2, 4, (8, 3)).astype(float)
    X[::2] += rng.normal(size=(4, 3))
    cases.assert_agrees_with_z3(
        model, [[Fraction(f"{v:.2f}") for v in row] for row in X] if seed % 3 == 2 else X
    )


@pytest.mark.parametrize("seed", range(3))
def test_costs_agree_with_scipy_and_moves_survive_float32(seed, only_methods):
    only_methods("linear program")
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.integers(-2, 4, 8)
    X, w, prices = rng.random((40, 8)) * units, rng.normal(size=8) / units, rng.integers(1, 4, 8) / units
    A, level = rng.integers(-2, 3, (3, 8)) / units, np.quantile(X @ w, 0.9)
    rows = ["dot([" + ", ".join(str(Fraction(a)) for a in row) + "], x' - x)" for row in A]
    moves = (
        df.ball(1.5, 1, weights=prices)
        & df.bounded(0, units)
        & df.moves(f"{rows[0]} = 0 and {rows[1]} <= 0 and {rows[2]} <= 1/8")
    )
    response = df.halfspaces(8).at(w=w, b=-level).under(moves).best_response(X, time=0)
    both = np.vstack([A, -w])
    both = np.hstack([both, -both])
    for x, status, cost in zip(X, response.status, response.cost):
        bounds = [(0, end) for end in (*(units - x), *x)]
        best = linprog(np.tile(prices, 2), both[1:], [0, 1 / 8, x @ w - level], both[:1], [0], bounds)
        assert (status != "impossible") == (best.success and best.fun <= 1.5)
        assert status == "impossible" or cost == pytest.approx(best.fun, rel=1e-3, abs=1e-9)
    moved = response.status == "moved"
    assert moved.sum() > 5 and response.cheapest[moved].all()
    assert (response.points[moved].astype(np.float32) @ w >= level).all()


def test_a_euclidean_ball_with_an_equation(only_methods):
    """On the plane x₁ + x₂ = const the score 2·x₁ + x₃ rises by √3 for a unit step."""
    only_methods("networks")
    model = cases.predictor("2*x[1] + x[3] >= 1", "norm(x' - x, 2) <= 1 and x'[1] + x'[2] = x[1] + x[2]")
    X = np.random.default_rng(0).normal(size=(50, 3))
    least, response = np.maximum(1 - 2 * X[:, 0] - X[:, 2], 0) / 3**0.5, cases.respond(model, X)
    assert ((response.status == "impossible") == (least > 1)).all() and not response.unproved
    assert response.cost[least <= 1] == pytest.approx(least[least <= 1], rel=1e-3)
    assert all(
        cases.wins(model.definition, X[row], response.point(row)) for row in np.flatnonzero(least <= 1)
    )


def random_program(rng, width=4):
    """Small whole numbers make ties and degenerate bases. Some columns are free, and some links repeat."""
    unit = Fraction(10) ** int(rng.choice([0, 0, 0, -12, 12, -40, 40]))
    prices, whole = rng.integers(0, 3, (2, width)), int(rng.choice([0, 0, 1, 3])) * (unit == 1)
    prices[:, :2] += 1
    cost = rng.choice(
        [
            f"norm({(prices[0] + 1).tolist()}*(x' - x), {rng.choice(['1', 'inf'])})",
            f"dot({prices[0].tolist()}, relu(x' - x)) + dot({prices[1].tolist()}, relu(x - x'))",
        ]
    )
    rules = [f"{cost} <= {rng.integers(2, 9) * unit}", *[f"x'[{j + 1}] in {{-3..4}}" for j in range(whole)]]
    for link in (
        rng.integers(-1, 3, (2, width))[rng.integers(0, 2, rng.integers(1, 4))]
        + np.eye(width, dtype=int)[0] * 2
    ):
        link[1] = link[1] or 1
        start, level = (
            rng.choice(["x' - x", "x' - x", "x'"]),
            Fraction(int(rng.choice([0, 0, 1, 3])), 3) * unit,
        )
        rules.append(f"dot({link.tolist()}, {start}) {rng.choice(['=', '<=', '>='])} {level}")
    rules.append(rng.choice(["true", f"{-2 * unit} <= x' <= {3 * unit}", "x'[4] = x[4]", "x'[3] >= x[3]"]))
    score = f"dot({rng.choice([-2, -1, 1, 1, 3], width).tolist()}, x) >= {4 * unit}"
    X = rng.integers(-2, 4, (6, width)).astype(float)
    X[:2, whole:] += rng.normal(size=(2, width - whole))
    rows = (
        [[Fraction(f"{v:.1f}") * unit for v in row] for row in X] if rng.random() < 0.3 else X * float(unit)
    )
    return cases.predictor(score, " and ".join(rules), f"x[{width}]"), rows


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_agree_with_z3(seed):
    cases.assert_agrees_with_z3(*random_program(np.random.default_rng(seed)))


BALANCE = "x'[1] - x[1] + x'[2] - x[2] = 2*(x'[3] - x[3])"


@pytest.mark.parametrize("seed", range(6))
def test_an_infinity_norm_without_its_box_agrees_with_z3(seed, only_methods):
    """With a margin the first program has no box, and only its floors know the longest steps."""
    only_methods("linear program")
    rng = np.random.default_rng(seed)
    moves = f"norm([1, 3, 0.7, 1]*(x' - x), inf) <= x[4] and x'[4] = x[4] and {LINKS[seed % 5]}"
    model = cases.predictor("2*x[1] - x[2] + x[3] >= 3", moves, "x[4]")
    X = np.c_[rng.normal(size=(8, 3)), rng.uniform(0, 4, 8)]
    cases.assert_agrees_with_z3(model, X, margin=True)


@pytest.mark.parametrize("as_decimals", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        f"x - 0.3 <= x' <= x + 0.3 and {BALANCE}",  # it holds with all its columns on inexact bounds
        f"0.7*x <= x' <= 1.2*x and {BALANCE}",  # a value of 0 can only stay
        "x'[1] - x[1] < 0.1 + x'[4] - x[4] and x'[1] + x'[2] < x[1] + x[2] + 0.2",
        "x' >= x and x'[1] + x'[2] <= 4.05 and x'[2] + x'[3] <= 5.05",  # these are read as prices
    ],
)
def test_the_linear_program_needs_no_other_method(rules, as_decimals, only_methods):
    only_methods("linear program")
    model = cases.predictor("dot([5, 4, 3, 1], x) >= 20", f"norm(x' - x, 1) <= 2 and {rules}", "x[4]")
    X = np.random.default_rng(0).uniform(1, 2, (200, 4)).round(2)
    X[::2, 3] = 0
    X = X[np.argsort(np.abs(X @ [5, 4, 3, 1] - (17.3 if "0.7" in rules else 16.3)))[:8]]
    rows = [[Fraction(f"{v:.2f}") for v in row] for row in X] if as_decimals else X
    cases.assert_agrees_with_z3(model, rows)
    assert cases.respond(model, rows).counts["moved"] > 1


def test_a_large_program_needs_time(only_methods):
    """The equation keeps the first two columns from adding to the score, and the others all take one step."""
    only_methods("linear program")
    h = df.halfspaces(70).at(w=[1] * 70, b=-34).under(df.ball(1, "inf") & "x'[1] + x'[2] = x[1] + x[2]")
    X = np.array([[0.0] * 70, [-1.0] * 70])
    assert h.best_response(X, time=0).counts["unknown"] == 2
    response = h.best_response(X, time=cases.PATIENCE)
    assert response.status.tolist() == ["moved", "impossible"] and response.cheapest[0]
    assert response.cost[0] == pytest.approx(0.5, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_whole_columns_and_a_category_agree_with_a_milp(seed, only_methods):
    only_methods("linear program")
    rng = np.random.default_rng(seed)
    X = np.hstack([rng.integers(0, 5, (12, 4)), np.eye(3)[rng.integers(0, 3, 12)], 4 * rng.random((12, 3))])
    w, prices, link = rng.normal(size=10), 1 + rng.random(10), np.array([2, -3, 0, 1, 0, 0, 0, 1, 0, 0])
    level, groups = np.quantile(X @ w, 0.8), np.array([link, [0] * 4 + [1] * 3 + [0] * 3, w])
    moves = df.ball(9, 1, weights=prices) & df.bounded(0, 4) & df.integer(0, 1, 2, 3) & df.one_hot(4, 5, 6)
    h = df.halfspaces(10).at(w=w, b=-level).under(moves & f"dot({link.tolist()}, x' - x) = 0")
    response = h.best_response(X, time=cases.PATIENCE)
    for row, x in enumerate(X):
        limits = LinearConstraint(np.hstack([groups, -groups]), [0, 0, level - x @ w], [0, 0, np.inf])
        bounds, whole = Bounds(0, np.append(4 - x, x)), np.tile(np.arange(10) < 7, 2)
        best = milp(np.tile(prices, 2), constraints=limits, bounds=bounds, integrality=whole)
        least = best.fun if best.success else np.inf
        assert (
            response.status[row] == "impossible"
            if least > 9
            else response.cost[row] == pytest.approx(least, 2e-3)
        )
        assert least > 9 or cases.wins(h._filled_in, x, response.point(row))
    assert response.counts["moved"] > 3 and not response.unproved
    assert h.predict(X, time=cases.PATIENCE).tolist() == (response.status != "impossible").tolist()


@pytest.mark.parametrize("seed", range(4))
def test_floors_hold_for_any_multipliers(seed):
    """At the cheapest point of Σ c·v with one line, against multipliers that are wrong or of extreme size."""
    rng = np.random.default_rng(seed)
    costs, gains = ([Fraction(int(v), 7) for v in rng.integers(1, 9, 4)] for _ in range(2))
    lines, prices = [{j: -gain for j, gain in enumerate(gains)}], dict(enumerate(costs))
    needs = rng.random(50) * 10.0 ** rng.choice([-300, -20, 0, 0, 20, 300], 50)
    lower, upper = np.zeros((5, 50)), np.full((5, 50), np.inf)
    lower[4], upper[4] = -np.inf, -needs
    program = simplex.Simplex(lines, prices, 4, ([-np.inf], [-1.0]))
    floors, least = (
        Floors(program, lines, prices),
        [Fraction(n) * min(np.divide(costs, gains)) for n in needs],
    )
    with np.errstate(all="ignore"):
        vertices = program.solve(lower, upper, np.full(50, np.inf))
        found = [
            floors.in_floats(vertices, lower, upper),
            floors.exactly(vertices, np.arange(50), lower, upper),
        ]
        assert all((each >= 0.999999 * np.array(least, float) - 1e-290).all() for each in found)
        for factor in (1 + 2.0**-30, 1 + 2.0**-29, -1, 1e300, 1e-320, np.nan):
            wrong = replace(vertices.bases, multipliers=vertices.bases.multipliers * factor)
            found.append(floors.in_floats(replace(vertices, bases=wrong), lower, upper))
    assert not any(floor > cost for each in found for floor, cost in zip(each.tolist(), least))


def test_a_degenerate_vertex_needs_no_fractions_until_they_are_read(only_methods, monkeypatch):
    """Where only the first two columns move, the second link repeats the first, and the third is implied."""
    only_methods("linear program")
    links = np.array([[3, -1, 0, 0], [6, -2, 1, 0], [-3, 1, 0, 1]])
    rules = [f"dot({link}, x' - x) {relation} 0" for link, relation in zip(links.tolist(), ["=", "=", "<="])]
    h = df.halfspaces(4).at(w=[1, 1, 0, 0], b=-9).under(df.ball(20, 1) & " and ".join(rules))
    X = np.random.default_rng(0).normal(size=(30, 4))
    with monkeypatch.context() as patch:
        patch.setattr(RationalLinks, "solve", None)
        response = h.best_response(X)
    assert response.cheapest.all() and response.cost == pytest.approx(9 - X[:, 0] - X[:, 1], rel=1e-3)
    assert len(response.exact) > 20 and all(
        cases.wins(h._filled_in, x, response.point(k)) for k, x in enumerate(X)
    )
