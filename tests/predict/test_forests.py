"""Sums of trees against z3 and against brute force, in plain Python and compiled."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest

import definable
from definable.predict.trees import compiled
from definable.runtime.budget import Budget
from tests.predict import cases
from tests.predict.conftest import KERNELS
from tests.support.cluster import on_dask

CHANGES = cases.CHANGES
# The search must settle these alone, for rows on its grid.
OWN_NEIGHBORHOODS = [
    *[
        cases.LINEAR_NEIGHBORHOODS[name]
        for name in (
            "cube",
            "open cube",
            "decimal cube",
            "diamond",
            "endless",
            "budget column",
            "one way cost",
        )
    ],
    "norm(x' - x, 1) < 2",
    "norm([1, 2, 1]*(x' - x), 2) <= 2 and x'[1] >= x[1]",
    "x - 3/2 < x' <= x + 1/3",
    "norm(x' - x, 1) <= 3 and all(floor(x'[i]) = x'[i] for i in 1..3)",
    "norm(x' - x, inf) <= 2 and (x'[1] in {-2, 1/3, 3} or x'[1] = x[1])",
    f"{CHANGES} <= 1 and -2 <= x' <= 3",
    f"{CHANGES} <= 2 and norm([1, 1, 2]*(x' - x), 1) <= 3",
]


def condition(rng):
    def test():
        relation = rng.choice(["<=", "<", ">=", ">", "=", "!="])
        return f"x[{rng.integers(1, 4)}] {relation} {rng.integers(-4, 7)}/{rng.choice([1, 2, 3])}"

    return rng.choice(
        [test(), test(), f"2*{test()}", f"({test()} or {test()})", f"not ({test()} and {test()})"]
    )


def tree(rng, depth, leaves):
    if not depth:
        return rng.choice(leaves)
    return f"(if {condition(rng)} then {tree(rng, depth - 1, leaves)} else {tree(rng, depth - 1, leaves)})"


def forest(rng, seed):
    """Votes often tie. No scale makes the second kind of leaves whole, so their ties need fractions."""
    leaves = [["-1", "0", "1", "1/3"], ["-1", "1", "1/3^50", "-1/3^50", "0"]][seed % 2]

    def test():
        total = " + ".join(f"{rng.choice([1, 1, -1])}*{tree(rng, 2, leaves)}" for _ in range(4))
        return f"{total} {cases.relation(rng)} {rng.integers(0, 3)}"

    return test() if seed % 3 else f"{test()} and {test()}"


def only_leaves(response):
    return all("leaves" in reason.claim for reason in response.reasons)


@pytest.mark.parametrize("seed", range(len(OWN_NEIGHBORHOODS)))
def test_labels_moves_and_costs_agree_with_z3(seed, mode):
    rng = np.random.default_rng([seed, mode])
    neighborhood = OWN_NEIGHBORHOODS[seed]
    X = (
        rng.integers(-2, 4, (8, 3)).astype(float)
        if "floor" in neighborhood or "-2 <=" in neighborhood
        else cases.rows(rng, 8, seed % 3 == mode)
    )
    model = cases.predictor(forest(rng, seed + mode), neighborhood)
    assert only_leaves(cases.assert_agrees_with_z3(model, X))


@pytest.mark.parametrize("seed", range(6))
def test_rules_that_the_search_leaves_out_are_kept_by_the_other_methods(seed):
    rng = np.random.default_rng(seed)
    moves = f"{cases.mixture(rng)} and x'[1] + x'[2] <= x[1] + x[2] + 1/2"
    cases.assert_agrees_with_z3(cases.predictor(forest(rng, seed), moves), cases.rows(rng, 6))


def test_a_level_may_be_irrational():
    trees = "(if x[1] > 1 then 1/2 else 0) + (if x[2] >= 2 then 0.6 else 0) + (if x[3] > 0 then 0.59 else 0)"
    model = cases.predictor(f"sigmoid({trees}) >= 3/4", "norm(x' - x, 1) <= 1.5")  # log(3) is 1.0986…
    response = cases.respond(model, [[0.5, 1.5, -5], [0.5, -5, -0.25], [-5, 2, -1]])
    assert response.status.tolist() == ["moved", "impossible", "moved"] and only_leaves(response)


@pytest.fixture(scope="module")
def grid():
    """Every row of three counts and a category, with noisy labels."""
    rng = np.random.default_rng(0)
    X = np.array([[*counts, *bits] for counts in itertools.product(range(6), repeat=3) for bits in np.eye(3)])
    return X, X @ [1, -1, 0.5, 0, 2, -1] + 2 * rng.normal(size=len(X)) > 4


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("p", "budget"), [(1, 3), (2, 2), (np.inf, 2), (3, 2)])
def test_cheapest_moves_agree_with_brute_force(grid, classes, p, budget):
    xgboost, (X, y) = pytest.importorskip("xgboost"), grid
    labels = y.astype(int) if classes == 2 else np.where(y, 1, 2 * (X[:, 0] % 2))
    model = xgboost.XGBClassifier(n_estimators=15, n_jobs=1).fit(X, labels)
    weights = np.array([1, 2, 0.5, 0.75, 0.5, 1])
    moves = definable.ball(budget, p, weights=weights.tolist()) & definable.bounded(0, 5)
    moves &= definable.integer(0, 1, 2) & definable.one_hot(3, 4, 5) & definable.increasing(1)
    steps = X[model.predict(X) == 1] - X[:, None]
    costs = np.linalg.norm(steps * weights, p, axis=2)
    least = np.where((steps[..., 1] >= 0) & (costs <= budget + 1e-9), costs, np.inf).min(axis=1)
    h = definable.from_sklearn(model, pos_label=1).under(moves)
    response = h.best_response(X, time=cases.PATIENCE)
    assert np.allclose(np.nan_to_num(response.cost, nan=np.inf), least) and not response.unproved
    assert only_leaves(response) and response.counts["moved"] > 50
    assert h.predict(X, time=cases.PATIENCE).tolist() == np.isfinite(least).tolist()


@pytest.fixture(scope="module")
def gamed_forest(grid):
    from sklearn.ensemble import RandomForestClassifier

    X, y = grid
    model = RandomForestClassifier(20, random_state=0).fit(X, y)
    return model, definable.from_sklearn(model).under(definable.ball(1, "inf", features=[0, 1, 2]))


def test_an_imported_forest_needs_no_formula_and_agrees_with_it(grid, gamed_forest):
    (X, _), (model, h) = grid, gamed_forest
    X = X[(X[:, :3] % 5 > 0).all(axis=1)]
    labels = h.predict(X, time=cases.PATIENCE)
    assert "definition" not in vars(h) and 0 < labels.mean() < 1
    assert definable.parse(str(h)).at().predict(X, time=cases.PATIENCE).tolist() == labels.tolist()
    assert pickle.loads(pickle.dumps(h)) == h
    steps = np.pad(list(itertools.product(np.arange(-4, 5) / 4, repeat=3)), ((0, 0), (0, 3)))
    votes = model.predict_proba((X[:, None] + steps).reshape(-1, 6))[:, 1].reshape(len(X), -1)
    assert labels.tolist() == (votes > 0.5).any(axis=1).tolist()


def test_jobs_and_dask_give_the_one_core_result(grid, gamed_forest):
    X, h = grid[0], gamed_forest[1]
    alone = h.best_response(X, time=cases.PATIENCE)
    assert np.array_equal(h.best_response(X, time=cases.PATIENCE, n_jobs=2).points, alone.points)
    with on_dask() as tasks:
        spread = h.best_response(X, time=cases.PATIENCE)
    assert tasks.data and np.array_equal(spread.points, alone.points) and not spread.unproved


def test_a_few_small_trees_need_no_time_and_no_compiler(monkeypatch):
    monkeypatch.setattr(compiled, "_compile", None)
    for each in KERNELS:
        monkeypatch.setattr(each, "_compiled", None)
    monkeypatch.setattr(compiled.Kernel, "_steps", 0)
    model = cases.predictor(
        "(if x[1] > 1 then 1 else 0) + (if x[2] < 0 then 1 else 0) > 1", "abs(x' - x) <= 1"
    )
    X = [[Fraction(1, 2), 0, 0], [0, 0, 0], [2, 1, 0]]
    assert model.verdicts(X, Budget(0)).tolist() == [1, 0, 0]


def test_a_condition_that_may_have_no_value_is_no_split():
    total = "(if 1/x[1] >= x[2] then 1 else 0) + (if x[3] > 0 then 1 else 0)"
    model = cases.predictor(f"{total} > 1")
    assert cases.verdicts(model, [[0, -1, 1], [1, -1, 1], [1, 2, 1]]) == [0, 1, 0]
