"""Labels of forests under plain bounds, which the kernel proves alone, against z3 and the models."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from sklearn import ensemble

import definable
from definable.learn.imported.bisection import last_float_where, rounding_edges
from definable.learn.imported.predictor import _Call
from definable.predict.trees import launch
from definable.predict.trees.scaling import LARGEST_SUM, scale_for, whole_ends
from tests.predict import cases

GRID = np.array(list(itertools.product(range(5), repeat=3)), float)
BOUNDS = [
    "x - 1/2 <= x' <= x + 1/2",
    "x - 1 < x' < x + 1",
    "x < x' <= x + 1/3 and x'[2] < 1",  # a row may not stay
    "abs(x' - x) <= 1 and x'[1] = x[1] and x'[2] >= 1",
    "abs(x' - x) <= 1 and x[2] + 1/4 <= x'[1] < x[3] + 1/4",  # often empty, within one cell
    "abs(x' - x) <= 2 and x'[1] <= 1/(x[2] - 1)",  # a bound without a value
    "abs(x' - x) <= x[3] and x[1] < 2",
    "x' >= x",
]


@pytest.mark.parametrize("seed", range(len(BOUNDS)))
def test_labels_under_bounds_agree_with_z3(seed, mode):
    rng = np.random.default_rng([seed, mode])
    votes = " + ".join(cases.tree(rng, 3, [0, 1, 1, 2]) for _ in range(4))
    model = cases.predictor(f"{votes} {cases.relation(rng)} 5", BOUNDS[seed])
    for X in (cases.rows(rng, 10), cases.rows(rng, 4, exact=True)):
        assert cases.verdicts(model, X) == [cases.z3_can_win(model.definition, row) for row in X]


def test_a_bound_beyond_the_floats_still_bounds(mode):
    trees = "(if x[1] > 10^500 then 1 else 0) + (if x[2] > 0 then 1 else 0) > 1"
    for reach, label in (("10^400", 0), ("10^500", 1)):
        assert cases.verdicts(cases.predictor(trees, f"x' <= x + {reach}"), [[1.0, 0.0, 0.0]]) == [label]


MODELS = {
    "pure votes": lambda: ensemble.RandomForestClassifier(10, random_state=0),
    "impure votes": lambda: ensemble.RandomForestClassifier(6, min_samples_leaf=3, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(4, max_depth=3, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=12, random_state=0),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(max_iter=12, min_samples_leaf=5),
    "XGBoost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_estimators=12, n_jobs=1),
    "LightGBM": lambda: pytest.importorskip("lightgbm").LGBMClassifier(
        n_estimators=12, min_child_samples=5, n_jobs=1, verbose=-1
    ),
}


def can_win(is_wanted, radius, levels=()):
    """For each row of the grid, by a point in each cell. Thresholds are at halves, or among the levels."""
    levels = np.asarray(levels)
    marks = np.unique(np.concatenate([np.arange(-4, 21) / 4, levels - 1e-5, levels + 1e-5]))
    wins = is_wanted(np.array(list(itertools.product(marks, repeat=3)))).reshape([len(marks)] * 3)
    return [wins[np.ix_(*[np.abs(marks - x) <= radius for x in row])].any() for row in GRID]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", MODELS)
def test_labels_are_those_of_the_model_at_the_best_point(kind, classes):
    score = GRID @ [1, -1, 0.5] + np.random.default_rng(0).normal(0, 1.5, len(GRID))
    model = MODELS[kind]().fit(GRID, np.digitize(score, [1, 2.5][: classes - 1]))
    levels = np.concatenate([t.tree_.threshold for t in model.estimators_]) if kind == "extra trees" else ()
    for label, radius in ((0, 0.5), (1, 0.5), (1, 1)):  # the boxes end at thresholds, and votes tie
        expected = can_win(lambda rows, label=label: model.predict(rows) == label, radius, levels)
        h = definable.from_sklearn(model, pos_label=label).under(definable.ball(radius, "inf"))
        assert h.predict(GRID, time=cases.PATIENCE).tolist() == expected and 0 < np.mean(expected) < 1


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("floats_above", [0, 1])
def test_a_threshold_at_the_last_digit_of_a_box_best_point(pos_label, floats_above, mode):
    target = 100 + GRID @ [1, 2, 4] * (1 if pos_label else -1)
    model = (
        pytest.importorskip("xgboost").XGBRegressor(n_estimators=9, max_depth=2, n_jobs=1).fit(GRID, target)
    )
    level = model.predict([[3.0, 2, 3]])[0]
    level = np.nextafter(level, np.float32(np.inf)) if floats_above else level
    h = definable.from_sklearn(model, threshold=float(level), pos_label=pos_label).under(
        definable.ball(1, "inf")
    )
    expected = can_win(lambda rows: (model.predict(rows) >= level) == pos_label, 1)
    assert h.predict(GRID, time=cases.PATIENCE).tolist() == expected


@pytest.fixture(scope="module")
def noisy_forest():
    """Rows come twice, with labels of their own, so some leaves are impure."""
    rng = np.random.default_rng(1)
    X = np.vstack([GRID, GRID, GRID[::3]])
    model = ensemble.RandomForestClassifier(12, random_state=0).fit(X, X[:, 0] + rng.normal(0, 2, len(X)) > 4)
    return model, can_win(model.predict, 0.75)


def test_only_close_calls_are_searched_a_second_time(noisy_forest, monkeypatch):
    model, expected = noisy_forest
    counts, exactly = [], _Call._exact_verdicts
    monkeypatch.setattr(
        _Call, "_exact_verdicts", lambda *given: counts.append(len(given[1])) or exactly(*given)
    )
    h = definable.from_sklearn(model).under(definable.ball(0.75, "inf"))
    assert h.predict(GRID, time=cases.PATIENCE).tolist() == expected
    assert h.original.decision.has_close_calls and sum(counts) < len(GRID) / 10


@pytest.mark.parametrize("limit", ["_PRUNED_A_TREE", "_FIRST_STEPS", "_FIRST_LINKS"])
def test_a_row_that_outgrows_the_first_attempt_gets_the_same_label(noisy_forest, monkeypatch, limit):
    model, expected = noisy_forest
    monkeypatch.setattr(launch, limit, 1)
    h = definable.from_sklearn(model).under(definable.ball(0.75, "inf"))
    assert h.predict(GRID, time=cases.PATIENCE).tolist() == expected


def test_rows_that_are_accepted_need_no_time(noisy_forest):
    model, expected = noisy_forest
    verdicts = definable.from_sklearn(model).under(definable.ball(0.75, "inf")).verdicts(GRID, time=0)
    assert (verdicts[model.predict(GRID)] == 1).all() and ((verdicts == expected) | (verdicts < 0)).all()


@pytest.mark.parametrize("size", [1e-310, 1e-5, 1.0, 1e30, 1e308])
def test_floats_are_scaled_as_their_fractions_are(size):
    values = np.append(size * np.random.default_rng(0).uniform(-1, 1, 50) ** 9, [0, 5e-324, -5e-324, size])
    scale = scale_for(values, 100 * Fraction(size))
    exact = [Fraction(value) * scale for value in values.tolist()]
    lows, highs = whole_ends(values, scale)
    assert lows.tolist() == list(map(math.floor, exact)) and highs.tolist() == list(map(math.ceil, exact))
    assert LARGEST_SUM / 8 < 100 * Fraction(size) * scale <= LARGEST_SUM


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_guesses_change_no_last_float(kind):
    rng = np.random.default_rng(0)
    levels = np.append(
        rng.normal(size=40) ** 21, [0, -0.0, 1.5, -2, 1e-45, 3.5e38, 1e300, np.inf, -np.inf, np.nan]
    )

    def last(*guesses):
        return last_float_where(lambda x: x.astype(np.float32) <= levels, len(levels), kind, guesses).tolist()

    assert last() == last(rounding_edges(levels), levels) == last(rng.permutation(levels))
