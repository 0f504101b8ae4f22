"""Imported models with steep calibrations, huge and tiny numbers, or markers, against the originals."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import definable as df
from definable.learn.imported.links import (
    BothClasses,
    EachColumn,
    Isotonic,
    Logarithm,
    Normalised,
    Pick,
    Scaled,
    Sigmoid,
    Softmax,
    number,
    output_ranges,
)
from definable.logic.enclosure import enclose

STEEP = Isotonic(np.float32([0, 0.9999, 0.999902, 1]), np.float32([0, 0.1, 0.9, 1]))
BINARY = Sigmoid(), BothClasses(1), Pick(1)


@pytest.mark.parametrize(
    ("links", "middle"),
    [
        ((*BINARY, EachColumn((STEEP,)), BothClasses(1)), [9.22]),
        ((*BINARY, EachColumn((Sigmoid(np.float64(-1e5), np.float64(5e4)),)), BothClasses(1)), [0]),
        ((*BINARY, BothClasses(1), Logarithm(1e-12), Scaled(0.1), Softmax()), [15]),
        ((Softmax(), EachColumn((STEEP, Sigmoid(-3.0, 1.0), STEEP)), Normalised()), [9.913, 0, 0]),
    ],
)
def test_the_ranges_of_links_hold_their_floats(links, middle):
    steps = np.random.default_rng(0).normal(size=(30, len(middle))) * np.logspace(-6, -2, 30)[:, None]
    scores = outputs = np.float32(middle + steps)
    for link in links:
        outputs = link.floats(outputs)
    for row, found in zip(scores.tolist(), outputs.tolist()):
        exact = list(map(number, row))
        lows, highs = output_ranges(links, exact, exact, scores.dtype)
        for low, value, high in zip(lows, found, highs, strict=True):
            assert value - 0.5 < enclose(low)[1] <= value <= enclose(high)[0] < value + 0.5


def test_a_threshold_at_a_probability_behind_a_steep_calibration():
    rng = np.random.default_rng(2)
    X = rng.integers(0, 6, (600, 3)).astype(float)
    trees = XGBClassifier(n_estimators=6, max_depth=2, n_jobs=1, learning_rate=3)
    model = CalibratedClassifierCV(trees, method="isotonic", cv=3).fit(X, X.sum(1) + rng.normal(size=600) > 7)
    grid = np.array(list(itertools.product(range(6), repeat=3)), float)
    chances, shift = model.predict_proba(grid)[:, 1], "x'[1] = x[1] + 9 and x'[2] = x[2] and x'[3] = x[3]"
    for level in np.unique(chances)[1:]:
        h = df.from_sklearn(model, threshold=level).under(shift)
        assert h.verdicts(grid[chances == level][:1] - [9, 0, 0], time=60).tolist() == [1]


@pytest.mark.parametrize("ensemble", [True, False])
def test_a_temperature_in_float32_is_compared_in_doubles(ensemble):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (200, 2)).astype(float)
    trees = XGBClassifier(n_estimators=3, max_depth=1, n_jobs=1)
    model = CalibratedClassifierCV(trees, method="temperature", cv=3, ensemble=ensemble)
    chances = model.fit(X, X.sum(1) + rng.normal(size=200) > 2).predict_proba(X)[:, 1]
    for level in (*np.unique(chances)[:3], *np.nextafter(np.unique(chances)[:3], 1)):
        assert np.array_equal(df.from_sklearn(model, threshold=float(level)).predict(X), chances >= level)


def test_a_gap_in_one_row_does_not_shorten_the_moves_of_another():
    rows, labels = np.array([[0], [1], [np.nan]] * 5), [0, 1, 0] * 5
    linear = make_pipeline(SimpleImputer(), LogisticRegression()).fit(rows, labels)
    linear[-1].coef_ /= 1e50
    trees = HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=1, learning_rate=1)
    for model in (linear, trees.fit(rows * 1e50, labels)):
        assert model.predict([[0], [1e60], [np.nan]]).tolist() == [0, 1, 0]
        h = df.from_sklearn(model).under(df.free(0))
        assert h.predict([[0], [np.nan]], time=60).tolist() == [True, False]
        assert h.predict([[-1e90], [np.nan]], time=60).tolist() == [True, False]


def test_a_projection_of_columns_that_are_far_from_0():
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(300, 2))
    rows = 1.7e18 + 1e13 * steps  # such as times in nanoseconds
    model = make_pipeline(PCA(2, svd_solver="full", whiten=True), LogisticRegression()).fit(
        rows, steps @ [1, 2] > 0
    )
    response = df.from_sklearn(model).under(df.ball(1e14)).best_response(rows[:40], time=60)
    assert response.counts["moved"] > 9 and model.predict(response.frame).all()
    start, end = model.decision_function(rows[0] + np.array([[0, 0], [1e13, 0]]))
    slope = float(df.from_sklearn(model).parameters["w"][0])
    assert slope == pytest.approx((end - start) / 1e13, rel=1e-9, abs=0)


@pytest.mark.parametrize("cells", [[0, 1, 2], ["?", "u", "v"]])
def test_a_marker_that_an_encoder_lists_is_still_a_gap(cells):
    rows = pd.DataFrame({"a": [*cells, cells[1]]})
    imputer = SimpleImputer(missing_values=cells[0], strategy="most_frequent")
    model = make_pipeline(imputer, OneHotEncoder(categories=[cells]), LogisticRegression())
    model.fit(rows, [0, 0, 1, 0])[-1].coef_[:] = 9, -9, -9  # only the marker's own category would win
    h = df.from_sklearn(model)
    assert not model.predict(rows).any() and not h.predict(rows).any()
    assert not h.under(df.free("a")).predict(rows, time=60).any()


@pytest.mark.parametrize("order", [1, -1])
def test_steps_that_disagree_on_a_marker_are_refused(order):
    steps = make_union(*[OneHotEncoder(), MissingIndicator(missing_values=0)][::order])
    model = make_pipeline(steps, LogisticRegression()).fit([[0], [1], [2]], [0, 1, 0])
    with pytest.raises(df.InputError, match="one step takes 0 for a gap"):
        df.from_sklearn(model)


@pytest.mark.parametrize(
    ("model", "row_unit", "unit"),
    [
        (RandomForestRegressor(5, random_state=0), 1, 1e29),  # only the sum of the trees passes 1e30
        (GradientBoostingRegressor(n_estimators=5), 1, -1e100),
        (LinearRegression(), 1, 1e35),
        (LinearRegression(), 1, -1e-15),
        (LinearRegression(), 1e-30, 1e-30),
    ],
)
@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_regressors_labels_do_not_depend_on_its_unit(model, row_unit, unit, pos_label):
    steps = np.arange(20.0)[:, None]
    model.fit(steps * row_unit, steps[:, 0] * unit)
    h = df.from_sklearn(model, threshold=10.2 * unit, pos_label=pos_label)
    wins = [(model.predict((steps + step) * row_unit) >= 10.2 * unit) == pos_label for step in (0, -1, 1)]
    assert np.array_equal(h.predict(steps * row_unit), wins[0]) and 0 < wins[0].mean() < 1
    response = h.under(df.ball(row_unit, "inf")).best_response(steps * row_unit, time=60)
    assert np.array_equal(response.status == "impossible", ~np.any(wins, axis=0))
    assert np.array_equal(model.predict(response.frame) >= 10.2 * unit, np.any(wins, axis=0) == pos_label)


@pytest.mark.parametrize("output", [0, 1])
@pytest.mark.parametrize("factor", [4, 1e-40])
def test_a_link_that_overflows_or_is_very_flat_still_has_one_cut(output, factor):
    decision = df.from_sklearn(LinearRegression().fit([[0], [1]], [0, 1]), threshold=0).original.decision
    member = decision.members[0]._replace(links=(BothClasses(0), Scaled(factor), Softmax()))
    ((mix, level, _),) = replace(decision, members=(member,), output=output, threshold=0.75).leads
    assert mix.tolist() == [2 * output - 1] and level == pytest.approx(np.log(3) / 2 / factor)
