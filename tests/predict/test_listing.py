"""Listing finite neighborhoods, alone, against z3 and against every move written out."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import definable as df
from definable.predict.listing import choices, groups, menus, search
from tests.predict import cases

FINITE = [
    f"norm(x' - x, 1) <= 3 and {cases.WHOLE} and x'[1] <= x'[2]",
    "floor(x') = x' and norm([1, 2, 1]*(x' - x), inf) <= 2 and (x'[1] <= 0 or x'[3] >= 1)",
    f"{cases.WHOLE} and {cases.CHANGES} <= 2 and sum(relu(x' - x)) + 2*sum(relu(x - x')) < 4",
    "x'[1] in {x[1] - 1/10, x[1] + 1/3} and x'[2] in {-1/3, 2} and x'[3] = x[3] and norm(x' - x, 1) <= 3",
    "x'[1] in {-2..3} and x'[2] in {0, 1} and 3*(x'[3] - x[3]) = x'[1] - x[1] and norm(x' - x, 1) <= 4",
    "x'[1] in {0, 1} and x'[2] in {0, 1} and x'[1] + x'[2] = 1 and x'[3] in {0..2}",
    f"{cases.WHOLE} and sum(max(abs(x' - x), 3*abs(x' - x) - 1)) <= 4",
    "((x'[1] = 0 and x'[2] = 3) or (x'[1] = x[1] and x'[2] in {-1, 1})) and x'[3] in {0, 2}",
]


@pytest.mark.parametrize("seed", range(16))
def test_any_hypothesis_agrees_with_z3(seed, only_methods):
    only_methods("listing")
    rng = np.random.default_rng(seed)
    hypothesis = list(cases.HYPOTHESES.values())[seed % len(cases.HYPOTHESES)](rng)
    model = cases.predictor(hypothesis, FINITE[seed % len(FINITE)])
    cases.assert_agrees_with_z3(model, cases.rows(rng, 6, exact=seed % 3 == 2))


RULES = "x'[1] >= x'[2] >= x'[3] and x'[4] + x'[5] <= 1 and (x'[6] = x[6] or x'[7] = 1) and x'[8] >= x[8]"


@pytest.mark.parametrize("seed", range(6))
def test_binary_features_agree_with_every_move(seed, only_methods, monkeypatch):
    """Whole weights and prices make many ties. So little memory splits the rows into blocks."""
    only_methods("listing")
    for module in (choices, menus, search):
        monkeypatch.setattr(module, "MOST_AT_ONCE", 1_024)
    rng, p = np.random.default_rng(seed), [1, 2][seed // 3]
    X, w, prices = rng.integers(0, 2, (60, 10)), rng.integers(-3, 4, 10), rng.integers(1, 4, 10)
    level, bend = int(np.quantile(X @ w, 0.9)), seed % 2 * 2
    family = df.parse(f"input x[10]\nhypothesis: dot({w.tolist()}, x) + {bend}*x[1]*x[9] >= {level}")
    moves = (
        f"all(x'[i] in {{0, 1}} for i in 1..10) and {RULES} and norm({prices.tolist()}*(x' - x), {p}) <= 4"
    )
    response = family.under(moves).at().best_response(X, time=cases.PATIENCE)
    Y = np.array(list(itertools.product([0, 1], repeat=10)))
    Y = Y[(Y[:, 0] >= Y[:, 1]) & (Y[:, 1] >= Y[:, 2]) & (Y[:, 3] + Y[:, 4] <= 1)]
    Y = Y[Y @ w + bend * Y[:, 0] * Y[:, 8] >= level]
    for x, status, cost in zip(X, response.status, response.cost):
        allowed = Y[((Y[:, 5] == x[5]) | (Y[:, 6] == 1)) & (Y[:, 7] >= x[7])]
        least = np.linalg.norm(prices * (allowed - x), p, axis=1).min(initial=np.inf)
        assert status == "impossible" if least > 4 else cost == pytest.approx(least)
    assert response.counts["moved"] > 5 and not response.unproved


def test_few_changes_among_many_features_are_listed(only_methods):
    only_methods("listing")
    X = np.random.default_rng(0).integers(0, 2, (5, 70))
    moves = df.bounded(0, 1) & df.integer(*range(70)) & df.at_most_changes(2)
    h = df.parse("input x[70]\nhypothesis: (sum(x) - 35)^2 >= 25").at().under(moves)
    assert h.predict(X, time=cases.PATIENCE).tolist() == (np.abs(X.sum(axis=1) - 35) >= 3).tolist()


WIDE_RULES = [
    "true",
    "sum(x') <= sum(x)",
    "dot([1, 2, 0, 1, 1, 3, 1, 1, 1, 1], x' - x) = 1",
    "sum(x')/3 > 1",
]


@pytest.mark.parametrize("seed", range(16))
def test_a_linear_score_agrees_with_every_move(seed, only_methods, monkeypatch):
    """Fronts, and the meters of wide links, with ties in the score and with numbers of extreme size."""
    only_methods("listing")
    monkeypatch.setattr(groups, "_FEW_CHOICES", [1, 2**10][seed // 8])
    rng, wide, unit = np.random.default_rng(seed), seed % 4, Fraction(10) ** [0, 0, -150, 150, 0][seed % 5]
    X, w = rng.integers(0, 2, (30, 10)), rng.integers(-3, 4, 10) * [1, 101][seed % 3 == 0] + (seed % 3 == 0)
    prices, level, is_strict = (
        rng.integers(1, [4, 200][seed % 2], 10),
        int(np.quantile(X @ w, 0.7)),
        seed % 3 == 1,
    )
    budget, score = (
        int(prices.sum()) // 2,
        f"({unit})*dot({w.tolist()}, x) {'>' if is_strict else '>='} {level * unit}",
    )
    moves = f"x'[i] in {{0, 1}} for i in 1..10) and {RULES} and {WIDE_RULES[wide]}"
    model = cases.predictor(
        score, f"all({moves} and norm({prices.tolist()}*(x' - x), 1) <= {budget}", "x[10]"
    )
    response, Y = cases.respond(model, X), np.array(list(itertools.product([0, 1], repeat=10)))
    Y = Y[
        (Y[:, 0] >= Y[:, 1]) & (Y[:, 1] >= Y[:, 2]) & (Y[:, 3] + Y[:, 4] <= 1) & (Y @ w >= level + is_strict)
    ]
    least = []
    for x in X:
        links = (
            True,
            Y.sum(axis=1) <= x.sum(),
            (Y - x) @ [1, 2, 0, 1, 1, 3, 1, 1, 1, 1] == 1,
            Y.sum(axis=1) > 3,
        )
        allowed = Y[((Y[:, 5] == x[5]) | (Y[:, 6] == 1)) & (Y[:, 7] >= x[7]) & links[wide]]
        least.append((np.abs(allowed - x) @ prices).min(initial=budget + 1))
    assert np.nan_to_num(response.cost, nan=budget + 1).tolist() == least and not response.unproved
    assert cases.verdicts(model, X) == [int(cost <= budget) for cost in least]
    assert "unknown" not in response.status and "moved" in response.status
