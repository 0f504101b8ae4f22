"""Many small trees whose best leaves clash, so that the charges decide, against a list of all points."""

import itertools

import numpy as np
import pytest

from tests.predict import cases

POINTS = np.array(list(itertools.product(range(5), repeat=5)), float)
WHOLE = "0 <= x' <= 4 and all(floor(x'[i]) = x'[i] for i in 1..5)"
WEIGHTS = np.array([1, 2, 0.5, 1.5, 1])
STEPS = f"{WEIGHTS.tolist()}*(x' - x)"
# Each cost as a formula, and from the weighted steps.
COSTS = [
    (f"norm({STEPS}, 1)", lambda steps: np.abs(steps).sum(axis=2)),
    (f"norm({STEPS}, 2)", lambda steps: np.linalg.norm(steps, axis=2)),
    (f"norm({STEPS}, inf)", lambda steps: np.abs(steps).max(axis=2)),
    (f"sum(relu({STEPS}) + 2*relu(-{STEPS}))", lambda steps: np.maximum(steps, -2 * steps).sum(axis=2)),
]


def tree(rng, depth, leaves):
    """Its text, and its value at each point. A way down may contradict itself."""
    if not depth or rng.random() < 0.1:
        return str(value := rng.choice(leaves)), np.full(len(POINTS), value)
    column, level = rng.integers(5), rng.integers(4)
    (then, above), (otherwise, below) = tree(rng, depth - 1, leaves), tree(rng, depth - 1, leaves)
    text = f"(if x[{column + 1}] > {level}.5 then {then} else {otherwise})"
    return text, np.where(POINTS[:, column] > level, above, below)


def hypothesis(rng, tests):
    """Its text, and the points that it accepts, which are few. Each level is the sum at one of them."""
    parts, is_accepted = [], np.ones(len(POINTS), bool)
    for _ in range(tests):
        leaves = [[0, 0, 1], range(-9, 10)][rng.integers(2)]
        texts, values = zip(*[tree(rng, rng.integers(1, 5), leaves) for _ in range(rng.integers(8, 25))])
        level = np.quantile(sum(values)[is_accepted], 1 - 0.01 ** (1 / tests), method="higher")
        parts.append(f"{' + '.join(texts)} >= {level}")
        is_accepted &= sum(values) >= level
    return " and ".join(parts), POINTS[is_accepted]


def check(seed):
    rng = np.random.default_rng(seed)
    (text, accepted), X = hypothesis(rng, 1 + seed % 3), POINTS[rng.integers(len(POINTS), size=60)]
    steps, (cost, of_steps), budget = accepted - X[:, None], COSTS[seed % 4], rng.integers(2, 6)
    box = cases.predictor(text, "abs(x' - x) <= [1, 2, 1, 1, 2]", "x[5]")
    assert cases.verdicts(box, X) == (np.abs(steps) <= [1, 2, 1, 1, 2]).all(axis=2).any(axis=1).tolist()
    least = of_steps(steps * WEIGHTS).min(axis=1)
    priced = cases.predictor(text, f"{cost} <= {budget} and {WHOLE}", "x[5]")
    response = cases.respond(priced, X)
    assert np.allclose(np.nan_to_num(response.cost, nan=np.inf), np.where(least <= budget, least, np.inf))
    assert not response.unproved and not response.dropped
    assert cases.verdicts(priced, X) == (least <= budget).tolist()


@pytest.mark.parametrize("seed", range(24))
def test_labels_and_costs_agree_with_a_list_of_all_points(seed, only_methods):
    only_methods("trees")
    check(seed)
