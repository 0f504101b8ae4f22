"""Functions of several sums of trees, and trees on weighted sums of columns, against z3 and brute force."""

import itertools
import pickle
from functools import partial

import numpy as np
import pytest

import definable
from definable.predict.trees.projected import ProjectedForest
from definable.predict.trees.projected_moves import _prices
from definable.runtime.budget import Budget
from tests.predict import cases
from tests.predict.test_forests import only_leaves, tree

LEAVES = ["-1", "0", "1", "1/3", "-1/2"]
LINKS = ["{}", "-{}^3", "max({}, 0)/2", "min(max({}, -1), 1)", "1/({} + 9)", "-3*relu({} - 1/2)"]
CONVEX_MOVES = [
    "norm(x' - x, 1) <= 1.1",
    "norm(x' - x, 2) <= 0.9",
    "norm([1, 2, 1]*(x' - x), inf) <= 0.7",
    "norm([1, 2, 1]*(x' - x), 2) <= 1.3 and x'[1] >= x[1] and x'[2] <= x[2] + 0.1 and x'[3] = x[3]",
    "sum(relu(x' - x) + 2*relu(x - x')) <= 1.3 and abs(x'[1] - x[1]) <= 0.3",
    "norm(x' - x, 2) <= 1.7 and x'[3] = x[3]",
    "x - 0.7 <= x' <= x + [0, 0.3, 0.9]",
    "(x'[1] - x[1])^2 + (x'[2] - x[2])^2 <= 0.6 and abs(x'[3] - x[3]) <= 0.4",
]
OTHER_MOVES = [
    "norm(x' - x, 4) <= 1 and x'[3] = x[3]",
    "norm(x' - x, 1) <= 2 and (floor(x'[1]) = x'[1] or x'[1] = x[1])",
    "norm(x' - x, 1) <= 2 and x'[1] + x'[2] <= x[1] + x[2]",
    "x + 1/2 <= x' <= x + 1",
    "x'[1] >= x[1] and abs(x'[2] - x[2]) < 1 and x'[3] = x[3]",
]


def blend(rng, links, member):
    terms = [link.format(f"({member()} + {member()})") for link in rng.choice(links, 3)]
    test = f"{' + '.join(terms)} {cases.relation(rng)} {rng.integers(0, 3)}/2"
    return test if rng.random() < 0.8 else f"not ({test})"


def oblique_trees(rng, more=()):
    """A function that draws trees on a few weighted sums."""
    features = [" + ".join(f"{rng.integers(-9, 10)}/7*x[{j}]" for j in (1, 2, 3)) for _ in range(3)]
    features += ["x[2]", *more]

    def draw(depth=2):
        if not depth:
            return rng.choice(LEAVES)
        sides = [f"{rng.choice([1, 1, -2])}*({rng.choice(features)})", f"{rng.integers(-20, 30)}/13"]
        test = f" {cases.relation(rng)} ".join(rng.permutation(sides))
        return f"(if {test} then {draw(depth - 1)} else {draw(depth - 1)})"

    return draw


@pytest.mark.parametrize("seed", range(8))
def test_blends_agree_with_z3(seed, mode):
    rng = np.random.default_rng([seed, mode])
    model = cases.predictor(blend(rng, LINKS, lambda: tree(rng, 2, LEAVES)), CONVEX_MOVES[seed % 3 * 2])
    cases.assert_agrees_with_z3(model, cases.rows(rng, 6, seed == 3))


def test_an_average_of_probabilities_agrees_with_its_cells():
    links, searched = ["sigmoid({})", "-exp(-{})", "log({} + 3)", "sigmoid(1 - 4*tanh({}))"], 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        hypothesis = blend(rng, links, partial(tree, rng, 2, LEAVES))
        h, X = definable.parse(f"input x[3] hypothesis: {hypothesis}").at(), rng.integers(-2, 4, (6, 3))
        response = h.under("abs(x' - x) <= 1 and floor(x') = x'").best_response(X, time=60)
        # Under `or`, the test is evaluated as any formula is.
        plain = definable.parse(f"input x[3] hypothesis: {hypothesis} or x[1] > 99").at()
        grid = (X[:, None] + list(itertools.product((-1, 0, 1), repeat=3))).reshape(-1, 3)
        accepted = plain.predict(grid, time=60)
        assert h.predict(grid, time=60).tolist() == accepted.tolist()
        assert (response.status != "impossible").tolist() == accepted.reshape(len(X), -1).any(axis=1).tolist()
        searched += bool(response.reasons) and only_leaves(response)
    assert searched >= 5


@pytest.mark.parametrize("link", ["{}^2", "sqrt({})", "sin(3*{})", "({})*x[1]", "(log({0}) - log({0}))"])
def test_a_link_that_falls_and_rises_or_has_no_value_is_no_blend(link):
    total = "((if x[1] > 0 then 1 else -1) + (if x[2] > 0 then 1/2 else -1/2))"
    model = cases.predictor(f"{link.format(total)} + (if x[3] > 0 then 1 else 0) > 1/2", "abs(x' - x) <= 1")
    assert model.model(Budget(60)).forest is None


@pytest.mark.parametrize("seed", range(len(CONVEX_MOVES)))
def test_trees_on_weighted_sums_agree_with_z3(seed, mode):
    rng = np.random.default_rng([seed, 1])
    draw = oblique_trees(rng)
    total = " + ".join(draw() for _ in range(4))
    model = cases.predictor(
        blend(rng, LINKS[:4], draw) if seed == 2 else f"{total} > 0.6", CONVEX_MOVES[seed]
    )
    assert isinstance(model.model(Budget(60)).forest, ProjectedForest)
    assert only_leaves(cases.assert_agrees_with_z3(model, cases.rows(rng, 6, seed == 4)))


@pytest.mark.parametrize("seed", range(len(OTHER_MOVES)))
def test_moves_that_are_not_convex_and_features_that_are_not_linear(seed):
    rng = np.random.default_rng(seed)
    draw = oblique_trees(rng, ["x[1] + (if x[3] > 1 then 2 else -1)"] * 2 * (seed % 2))
    model = cases.predictor(f"{draw()} + {draw()} + {draw()} > 0.6", OTHER_MOVES[seed])
    cases.assert_agrees_with_z3(pickle.loads(pickle.dumps(model)), cases.rows(rng, 5))


def test_a_move_that_ends_exactly_on_a_weighted_sum():
    for relation, status in ((">=", "moved"), (">", "impossible")):
        total = f"(if x[1] + x[2] {relation} 2 then 1 else 0) + (if x[1] - x[3] > 5 then 1 else 0)"
        model = cases.predictor(f"{total} > 0", "norm(x' - x, inf) <= 1")
        assert cases.respond(model, [[0, 0, 0], [1, 1, 0]]).status[0] == status


@pytest.mark.parametrize("power", [1, 2, np.inf])
def test_the_prices_of_features_never_pass_the_norm(power):
    rng, closest = np.random.default_rng(0), 0
    for features, steps in itertools.product((1, 3, 7), (1, 2, 5)):
        matrix, scales = rng.normal(size=(features, steps)), rng.uniform(0.1, 9, steps)
        moves = np.vstack([rng.normal(size=(500, steps)), np.eye(steps), np.sign(matrix) / scales])
        spent = np.square(moves @ matrix.T) @ _prices(matrix, scales, power)
        closest = max(closest, (spent / np.linalg.norm(moves * scales, power, axis=1) ** 2).max())
    assert 0.99 < closest <= 1


@pytest.mark.parametrize(
    "moves", [definable.free(0, 1, 2), definable.ball(1e30), definable.ball(1e300, p=1)], ids=str
)
def test_steps_without_a_limit_to_speak_of(moves, only_methods):
    only_methods("trees")
    total = "(if x[1] + 2*x[2] > 7 then 1 else 0) + (if x[1] - x[3] < -40 then 1 else 0)"
    h = definable.parse(f"input x[3] hypothesis: {total} > 1").at()
    response = h.under(moves).best_response([[0, 0, 0], [900, 1, 1]], time=60, n_jobs=2)
    assert response.counts["moved"] == 2 and h.predict(response.points).all()
    assert response.cheapest.all() or np.isnan(response.cost).all()


def test_a_link_of_great_depth_is_no_blend():
    term = "(if x[1] > 0 then 1 else 0)"
    for _ in range(300):
        term = f"tanh({term} + 1)"
    assert cases.verdicts(cases.predictor(f"{term} + (if x[2] > 0 then 1 else 0) > 1"), [[0, 1, 0]]) == [1]


@pytest.mark.parametrize("p", ["1", "2", "inf"])
@pytest.mark.parametrize("digits", [20, 170, 250])
def test_a_feature_that_moves_only_by_tiny_weights(p, digits, mode):
    feature = f"x[1] + (x[2] + x[3] - 1)/10^{digits}"
    total = f"(if {feature} > 0 then 1 else 0) + (if x[2] > 0 then 1 else 0)"
    model = cases.predictor(f"{total} > 1", f"norm(x' - x, {p}) <= 2 and x'[1] = x[1]")
    assert cases.verdicts(model, [[0, 0, 0], [0, -9, 0]]) == [1, 0]
