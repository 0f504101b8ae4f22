"""The bounds of an imported model's family, against the labelings that such models give to rows with gaps."""

import itertools
import pickle

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import definable as df
from definable.bounds.outcome import run_route
from definable.bounds.prepared import prepare
from definable.bounds.trees.route import TREES

RNG = np.random.default_rng(0)
X = RNG.integers(0, 9, (120, 3)).astype(float)
Y = X.sum(axis=1) + RNG.normal(0, 2, len(X)) > 12
GAPPY = np.where(RNG.random(X.shape) < 0.2, np.nan, X)


def test_fitted_stumps_shatter_two_values_and_a_gap():
    rows = [[0], [1], [np.nan]]
    for labels in itertools.product([False, True], repeat=3):
        if len(set(labels)) == 2:
            h = df.from_sklearn(DecisionTreeClassifier(max_depth=1).fit(rows, labels))
            assert tuple(h.predict(rows)) == labels
            assert h.family.growth(3) == 8
    report = h.family.bound(time=20)
    assert (report.vc.upper, df.trees(1, 1).bound(time=0).vc.upper) == (3, 2)
    assert report.vc.lower == 2 and df.verify(report.certificate).valid


def test_the_report_and_its_proof_say_that_they_cover_gaps():
    family = df.from_sklearn(DecisionTreeClassifier(max_depth=3).fit(X, Y)).family.under(df.ball(1))
    report = family.bound(time=0)
    assert report.vc.upper > df.trees(3, 3).under(df.ball(1)).bound(time=0).vc.upper
    assert report.base.vc.upper > df.trees(3, 3).bound(time=0).vc.upper
    assert "cover rows with missing values" in " ".join(str(report).split())
    assert "Theorem T6" in " ".join(str(family.explain(time=0)).split())


def accepted_sets(grid, shape):
    """Each set of the grid's points that a model of this shape accepts, as a bit mask."""
    whole, sides = (1 << len(grid)) - 1, set()
    for column, gaps_left in itertools.product(grid.T, (False, True)):
        for threshold in [-np.inf, *np.unique(column[~np.isnan(column)])]:
            left = np.where(np.isnan(column), gaps_left, column <= threshold)
            sides.add(sum(1 << int(place) for place in np.flatnonzero(left)))
    stumps = sides | {whole ^ side for side in sides}
    if shape == "stump":
        return stumps
    if shape == "two stumps":
        return {both for a, b in itertools.product(stumps, stumps) for both in (a & b, a | b)}
    return {a | b for side in sides for a in {s & side for s in stumps} for b in {s & ~side for s in stumps}}


SHAPES = {
    "stump": DecisionTreeClassifier(max_depth=1),
    "depth 2": DecisionTreeClassifier(max_depth=2),
    "two stumps": RandomForestClassifier(2, max_depth=1),
}


@pytest.mark.parametrize("p", [None, "inf", 1])
@pytest.mark.parametrize(
    ("shape", "d", "m"), [("stump", 1, 9), ("stump", 2, 9), ("depth 2", 1, 16), ("two stumps", 2, 14)]
)
def test_the_growth_bound_covers_every_labeling_of_rows_with_gaps(shape, d, m, p):
    rng, moves = np.random.default_rng(m), p and df.ball(1, p=p)
    rows = np.column_stack([2.0 * rng.permutation(m) for _ in range(d)])
    rows[range(d), range(d)] = np.nan
    steps = [
        u for u in itertools.product((-1, 0, 1), repeat=d) if np.linalg.norm(u, float(p or 1)) <= bool(p)
    ]
    grid = (rows[:, None] + steps).reshape(-1, d)
    reach = [(1 << len(steps)) - 1 << row * len(steps) for row in range(m)]
    labelings = {tuple(bool(mask & own) for own in reach) for mask in accepted_sets(grid, shape)}
    family = df.from_sklearn(SHAPES[shape].fit(X[:, :d], Y)).under(moves).family
    for size in range(1, m + 1):
        assert len({labels[:size] for labels in labelings}) <= family.growth(size, time=0)
    if shape == "stump" and p != 1:
        assert df.trees(d, 1).under(moves).growth(m, time=0) < len(labelings)


@pytest.mark.parametrize("moves", [None, df.ball(2, p=1), "abs(x' - x) <= 1 and x'[1] <= x[2]"], ids=str)
def test_the_bounded_class_holds_the_fitted_tree(moves):
    model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(GAPPY, Y)
    h, tree = df.from_sklearn(model).under(moves), model.tree_
    inner, leaves = [0, 1, 4], [2, 3, 5, 6]
    cuts = np.minimum(tree.threshold[inner], 99) + 1e-9
    member = df.HypothesisClass(h.family._bounded).at(
        feature=tree.feature[inner] + 1,
        threshold=cuts,
        fill=cuts + 1 - 2.0 * tree.missing_go_to_left[inner],
        value=tree.value[leaves, 0, 1] - 0.5,
    )
    flagged = np.hstack([np.nan_to_num(GAPPY), np.isnan(GAPPY)])
    assert member.predict(flagged, time=60).tolist() == h.predict(GAPPY, time=60).tolist()
    assert run_route(TREES, prepare(h.family._bounded)).vc is not None


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(4, max_depth=2),
        HistGradientBoostingClassifier(max_iter=4, max_depth=2),
        XGBClassifier(n_estimators=4, max_depth=2, n_jobs=1),
        LGBMClassifier(n_estimators=4, max_depth=2, n_jobs=1, verbose=-1),
        make_pipeline(
            SimpleImputer(add_indicator=True), GradientBoostingClassifier(n_estimators=4, max_depth=2)
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_bound_is_the_same_whether_or_not_the_fit_saw_gaps(model):
    box = df.ball(1, p="inf")
    families = [df.from_sklearn(model.fit(rows, Y)).family for rows in (X, GAPPY)]
    families.append(pickle.loads(pickle.dumps(families[0])))
    (bound,) = {family.under(box).error_bound(10**4, 100, time=0) for family in families}
    assert bound > df.forests(3, 4, 2).under(box).error_bound(10**4, 100, time=0)
    assert families[0].under(box).base.growth(500, time=0) > df.forests(3, 4, 2).growth(500, time=0)


def test_a_model_that_refuses_gaps_keeps_the_smaller_bound():
    h = df.from_sklearn(GradientBoostingClassifier(n_estimators=4, max_depth=2).fit(X, Y))
    assert h.family.bound(time=0).vc == df.forests(3, 4, 2).bound(time=0).vc
    with pytest.raises(df.InputError, match="missing"):
        h.predict(GAPPY)


def test_moves_on_a_family_leave_its_gaps_alone():
    h = df.from_sklearn(make_pipeline(SimpleImputer(), LogisticRegression()).fit(GAPPY, Y))
    assert h.family.under(df.ball(1)) == h.under(df.ball(1)).family


def test_a_gap_in_a_dropped_column_is_covered_if_a_rule_reads_it():
    kept = make_column_transformer(("passthrough", [0, 1]))
    h = df.from_sklearn(make_pipeline(kept, LogisticRegression()).fit(X, Y))
    assert len(h.family.definition.inputs) == 3
    rule = "abs(x'[1] - x[1]) <= 9 - x[3] and x'[2] = x[2] and x'[3] = x[3]"
    assert h.under(rule).predict([[1, 6, 0], [1, 6, np.nan]]).tolist() == [True, False]
    assert len(h.under(rule).family.definition.inputs) == 4


@pytest.mark.parametrize(
    ("second", "moves", "applies"),
    [
        ("if m > 0 then s[2] else x", "m' = m", True),
        ("if m > 1 then s[2] else x", "m' = m", False),
        ("x", "m' = m", False),
        ("if m > 0 then s[2] else x", "abs(m' - m) <= 1", False),
    ],
)
def test_under_moves_a_column_needs_one_fixed_test_of_its_gaps(second, moves, applies):
    family = df.parse(
        f"input x, m param s[2], t[2] hypothesis: (if m > 0 then s[1] else x) <= t[1] and ({second}) > t[2]"
    )
    assert run_route(TREES, prepare(family.definition)).vc is not None
    outcome = run_route(TREES, prepare(family.under(f"abs(x' - x) <= 1 and {moves}").definition))
    assert (outcome.vc is not None) == applies


@pytest.mark.parametrize(
    ("moves", "pos_label", "lands"),
    [
        (df.stepped(1, 0, most=1), 1, False),
        (df.ball(1) & df.integer(0), 1, False),
        (df.ball(1), 0, False),
        (df.ball(1), 1, True),  # convex moves into an open set, where that changes no label
    ],
    ids=str,
)
def test_no_move_of_a_family_ends_at_a_marker_where_that_matters(moves, pos_label, lands):
    model = make_pipeline(SimpleImputer(missing_values=0), LogisticRegression()).fit(X[:, :1], Y)
    family = df.from_sklearn(model, pos_label=pos_label).under(moves).family
    below = family.at(w=[-1, 0], b=pos_label / 2)
    assert below.predict([[1, 0], [-1, 0], [0, 1]], time=60).tolist() == [lands, True, True]
    assert family.bound(time=0).vc.upper is not None
