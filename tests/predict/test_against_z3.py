"""Labels, moves and least costs against z3, on rows that are often exactly on the boundary."""

import numpy as np
import pytest

from tests.predict import cases

LINEAR, ROUND = cases.LINEAR_NEIGHBORHOODS, cases.ROUND_NEIGHBORHOODS
STEPWISE = ["tree", "logical tree", "forest"]
PAIRS = [
    *[("linear", name) for name in LINEAR | ROUND],
    *[(STEPWISE[place % 3], name) for place, name in enumerate(LINEAR | ROUND)],
    *[(["network", "union", "model tree"][place % 3], name) for place, name in enumerate(LINEAR)],
]


@pytest.mark.parametrize(("hypothesis", "neighborhood"), PAIRS)
def test_labels_moves_and_costs_agree(hypothesis, neighborhood):
    seed = PAIRS.index((hypothesis, neighborhood))
    rng = np.random.default_rng(seed)
    model = cases.predictor(cases.HYPOTHESES[hypothesis](rng), (LINEAR | ROUND)[neighborhood])
    cases.assert_agrees_with_z3(model, cases.rows(rng, 12, exact=seed % 4 == 3))


@pytest.mark.parametrize("seed", range(28))
def test_mixtures_of_constraints(seed):
    rng = np.random.default_rng(seed)
    hypothesis = list(cases.HYPOTHESES.values())[seed % len(cases.HYPOTHESES)](rng)
    cases.assert_agrees_with_z3(
        cases.predictor(hypothesis, cases.mixture(rng)), cases.rows(rng, 8, seed % 3 == 2)
    )


@pytest.mark.parametrize("seed", range(4))
def test_quadratics_in_the_plane(seed):
    rng = np.random.default_rng(seed)
    a, b, c, d, e = rng.integers(-3, 4, 5)
    score = f"{a}*x[1]^2 + {b}*x[1]*x[2] + {c}*x[2]^2 + {d}*x[1] + {e}*x[2]"
    model = cases.predictor(f"{score} {cases.relation(rng)} 2", "norm(x' - x, inf) <= 1", "x[2]")
    X = cases.rows(rng, 24)[:, :2]
    assert cases.verdicts(model, X) == [cases.z3_can_win(model.definition, row) for row in X]


PLAN = """exists f[3, 3]: f >= 0
    and all(sum(f[i]) = x[i] and sum(f[j, i] for j in 1..3) = x'[i] for i in 1..3)
    and sum([[0, 1, 3], [2, 0, 0], [1/2, 1, 0]]*f) <= 3/2"""
LINE = "x' >= 0 and sum(x') = sum(x) and abs(x'[1] - x[1]) + 2*abs(x'[1] + x'[2] - x[1] - x[2]) <= 3/2"


@pytest.mark.parametrize("neighborhood", [PLAN, LINE], ids=["plan", "line"])
@pytest.mark.parametrize("seed", range(3))
def test_earth_mover_needs_no_search(neighborhood, seed):
    rng = np.random.default_rng(seed)
    weights = rng.permutation([0, 1, 3]).tolist()
    model = cases.predictor(f"dot({weights}, x) {['>=', '>'][seed % 2]} 6", neighborhood)
    X = np.abs(cases.rows(rng, 16))
    expected = [cases.z3_can_win(model.definition, row) for row in X]
    assert model.predict(X, cases.Budget(0)).tolist() == expected
    response = model.best_response(X, cases.Budget(0))
    assert (response.status != "impossible").tolist() == expected
    for row in np.flatnonzero(response.status == "moved"):
        assert cases.z3_can_win(model.definition, X[row], cases.pinned(model.definition, response.point(row)))
        least = cases.predictor(
            f"dot({weights}, x) >= 6", neighborhood.replace("3/2", f"{response.cost[row] - 1e-6}")
        )
        assert not cases.z3_can_win(least.definition, X[row])
