"""Imported pipelines against their own `predict`, on rows as they are and after every move."""

import itertools
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.sparse import csr_matrix
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import definable as df
from definable.learn.imported.lowering import ExtraInputs
from definable.syntax.nodes import Op, postorder
from tests.learn.awkward import GRADES, applicants, native, one_hot, ordinal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRAIN, SCORE = applicants(400, 0)
Y = (SCORE > 0).astype(int)
NEW, _ = applicants(150, 1, unseen=True)
MOVES = df.ball(1, 1, weights={"debt %": 1, "monthly income": "1/800"}) & df.free("purpose")


def xgboost(**options):
    return XGBClassifier(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1} | options)


def lightgbm(**options):
    return LGBMClassifier(n_estimators=8, num_leaves=6, learning_rate=0.4, n_jobs=1, verbose=-1, **options)


def histogram(**options):
    return HistGradientBoostingClassifier(max_iter=8, max_leaf_nodes=6, learning_rate=0.4, **options)


PIPELINES = {
    "xgboost": lambda: make_pipeline(one_hot(), xgboost()),
    "xgboost, sparse": lambda: make_pipeline(one_hot(sparse=True), xgboost()),
    "xgboost, 0 for a gap": lambda: make_pipeline(ordinal(), xgboost(missing=0)),
    "lightgbm": lambda: make_pipeline(ordinal(), lightgbm()),
    "lightgbm, 0 for a gap": lambda: make_pipeline(one_hot(sparse=True), lightgbm(zero_as_missing=True)),
    "histogram": lambda: make_pipeline(ordinal(), histogram(categorical_features=[0])),
    "boosting": lambda: make_pipeline(
        one_hot(), SelectKBest(k=9), GradientBoostingClassifier(n_estimators=9)
    ),
    "forest": lambda: make_pipeline(one_hot(), RandomForestClassifier(6, max_depth=4, random_state=0)),
    "projected tree": lambda: make_pipeline(one_hot(), PCA(4), DecisionTreeClassifier(max_depth=2)),
    "linear": lambda: make_pipeline(one_hot(), LogisticRegression()),
    "projected linear": lambda: make_pipeline(one_hot(), PCA(8, whiten=True), LogisticRegression()),
    "network": lambda: make_pipeline(
        one_hot(), MLPClassifier(3, solver="lbfgs", max_iter=30, random_state=0)
    ),
}


def check(h, wanted, rows, moves=MOVES, some=40):
    """`wanted` is the original's answer on a frame. Moves are held against it too."""
    expected = np.asarray(wanted(rows))
    assert np.array_equal(h.predict(rows, time=60), expected) and 0 < expected.mean() < 1
    rows, expected = rows[:some], expected[:some]
    response = h.under(moves).best_response(rows, time=60)
    moved, frame = response.status == "moved", response.frame
    assert np.array_equal(response.status == "accepted", expected)
    assert moved.any() and "unknown" not in response.status
    assert np.array_equal(wanted(frame), expected | moved)
    if isinstance(rows, pd.DataFrame):
        assert frame.isna().equals(rows.isna()) and frame[~moved].astype(rows.dtypes).equals(rows[~moved])
    return response


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_agrees_and_accepts_its_moves(name):
    model = PIPELINES[name]().fit(TRAIN, Y)
    h = pickle.loads(pickle.dumps(df.from_sklearn(model)))
    assert np.array_equal(h.predict(TRAIN), model.predict(TRAIN))
    response = check(h, lambda rows: model.predict(rows) == 1, NEW)
    assert response.frame.dtypes.equals(NEW.dtypes)
    assert set(NEW.columns[response.changed.any(axis=0)]) <= {"debt %", "monthly income", "purpose"}


@pytest.mark.parametrize("make", [lambda: xgboost(enable_categorical=True), lightgbm, histogram])
def test_boosters_read_categories_and_gaps_by_themselves(make):
    model = make().fit(native(TRAIN), Y)
    rows = native(applicants(150, 1, unseen=not isinstance(model, XGBClassifier))[0])
    response = check(df.from_sklearn(model, pos_label=0), lambda rows: model.predict(rows) == 0, rows)
    assert response.frame.dtypes.equals(rows.dtypes) and response.changed[:, 1].any()


FILLED = native(applicants(400, 0, gaps=False)[0])[["debt %", "monthly income", "years"]]
NEAR = df.ball(0.7, "inf", weights={"debt %": 1, "monthly income": "1/800"})
SMALL = {
    "xgboost": xgboost,
    "lightgbm": lightgbm,
    "histogram": histogram,
    "boosting": lambda: GradientBoostingClassifier(n_estimators=6, learning_rate=0.5, max_depth=2),
    "forest": lambda: RandomForestClassifier(4, max_depth=3, random_state=0),
    "linear": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
}


@pytest.mark.parametrize("name", SMALL)
def test_a_threshold_at_a_rows_own_probability(name):
    model = SMALL[name]().fit(FILLED, Y)
    for label in (0, 1):
        level = np.sort(model.predict_proba(FILLED[:40])[:, label])[25]
        h = df.from_sklearn(model, pos_label=label, threshold=level)
        check(h, lambda rows, k=label, t=level: model.predict_proba(rows)[:, k] >= t, FILLED, NEAR)


@pytest.mark.parametrize("name", SMALL)
def test_one_wanted_class_among_several(name):
    model = SMALL[name]().fit(FILLED, np.digitize(SCORE, [-1, 0.5]))
    check(df.from_sklearn(model, pos_label=1), lambda rows: model.predict(rows) == 1, FILLED, NEAR, 15)
    h = df.from_sklearn(model, pos_label=2, threshold=0.3)
    assert np.array_equal(h.predict(FILLED), model.predict_proba(FILLED)[:, 2] >= 0.3)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "histogram", "forest"])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_the_formula_agrees_on_both_sides_of_every_split(name, kind):
    model = make_pipeline(StandardScaler(), SMALL[name]()).fit(FILLED.to_numpy(kind), Y)
    h, rows = df.from_sklearn(model), []
    for atom in postorder(h.definition.hypothesis)[:-1]:
        if atom.op is Op.GE:
            end = kind(atom.args[0].value)
            for value in (end, np.nextafter(end, kind(np.inf)), np.nextafter(end, kind(-np.inf))):
                rows.append(FILLED[:30].to_numpy(kind))
                rows[-1][:, h.definition.inputs.index(atom.args[1])] = value
    rows = np.vstack(rows)
    assert np.array_equal(h.under(df.ball(0)).predict(rows, time=60), model.predict(rows))
    moves = df.ball(0.7, weights=[1, "1/800", 1])
    assert check(h, lambda rows: model.predict(rows) == 1, FILLED.to_numpy(kind), moves).frame.dtype == kind


@pytest.mark.parametrize(
    "make",
    [
        lambda: FixedThresholdClassifier(xgboost(), threshold=0.7, pos_label=0),
        lambda: FixedThresholdClassifier(
            SMALL["linear"](), threshold=-0.5, response_method="decision_function"
        ),
        lambda: TunedThresholdClassifierCV(SMALL["forest"](), cv=2, thresholds=9),
        lambda: CalibratedClassifierCV(lightgbm(), cv=2, ensemble=False),
        lambda: CalibratedClassifierCV(SMALL["forest"](), method="isotonic", cv=2, ensemble=False),
        lambda: CalibratedClassifierCV(SMALL["linear"](), cv=2),
        lambda: CalibratedClassifierCV(xgboost(n_estimators=3), cv=2),
    ],
)
def test_wrappers_decide_as_they_do(make):
    model = make().fit(FILLED, Y)
    check(df.from_sklearn(model), lambda rows: model.predict(rows) == 1, FILLED, NEAR, 12)


@pytest.mark.parametrize(
    "make",
    [
        lambda: XGBRegressor(n_estimators=5, max_depth=2, n_jobs=1, objective="count:poisson"),
        lambda: LGBMRegressor(n_estimators=5, num_leaves=4, n_jobs=1, verbose=-1),
        lambda: RandomForestRegressor(3, max_depth=3, random_state=0),
        Ridge,
    ],
)
def test_a_regressor_with_a_threshold(make):
    model = make().fit(FILLED, SCORE + 9)
    h = df.from_sklearn(model, threshold=8.7, pos_label=0)
    check(h, lambda rows: model.predict(rows) < 8.7, FILLED, NEAR, 20)
    assert h.wanted([8, 8.7, 9]).tolist() == [True, False, False]


def test_a_move_may_end_exactly_at_the_threshold():
    model = xgboost(n_estimators=4, max_depth=1).fit(FILLED, Y)
    best = model.predict_proba(list(itertools.product([-9, 9], [0, 9000], [-9, 9])))[:, 1].max()
    h = df.from_sklearn(model, threshold=best).under(df.free(0, 1, 2))
    assert h.predict(FILLED[:9], time=60).all()
    assert (model.predict_proba(h.best_response(FILLED[:9], time=60).frame)[:, 1] == best).all()


@pytest.mark.parametrize(
    "make",
    [
        *[
            partial(CalibratedClassifierCV, cv=2, method=method)
            for method in ("sigmoid", "isotonic", "temperature")
        ],
        lambda trees: make_pipeline(StandardScaler(), PCA(2), trees),
        lambda trees: CalibratedClassifierCV(make_pipeline(StandardScaler(), PCA(2), trees), cv=2),
    ],
)
def test_blended_and_projected_trees_decide_every_row(make):
    model, rows = make(xgboost(n_estimators=17, max_depth=2)).fit(FILLED, Y), FILLED[:40]
    response = (
        df.from_sklearn(model)
        .under(df.stepped(1, "years", most=3) & df.immutable(0, 1))
        .best_response(rows, time=60)
    )
    can = np.any([model.predict(rows.assign(years=rows["years"] + k)) for k in range(-3, 4)], axis=0)
    assert np.array_equal(model.predict(response.frame), can) and not response.counts["unknown"]
    assert response.counts["moved"] and response.counts["impossible"]

    spread = FILLED.std().to_numpy()
    ball = df.ball(0.3, weights=list(1 / spread))
    response = df.from_sklearn(model).under(ball).best_response(rows, time=60)
    assert not response.counts["unknown"] and all("leaves" in reason.claim for reason in response.reasons)
    assert np.array_equal(model.predict(response.frame), response.status != "impossible")
    # No point that is drawn within a refuted ball, or nearer than a cheapest move, is accepted.
    radii = np.where(response.status == "impossible", 0.3, 0.99 * response.cost * response.cheapest - 2e-9)
    steps = np.random.default_rng(0).normal(size=(200, 1, 3))
    steps = steps / np.linalg.norm(steps, axis=2, keepdims=True) * radii[:, None] * spread
    drawn = pd.DataFrame((rows.to_numpy() + steps)[:, radii > 0].reshape(-1, 3), columns=rows.columns)
    assert len(drawn) >= 200 * 10 and not model.predict(drawn).any()


def test_a_proposal_that_fails_keeps_its_categories_whole():
    model = make_pipeline(ordinal(), CalibratedClassifierCV(xgboost(n_estimators=17), cv=2)).fit(TRAIN, Y)
    response = df.from_sklearn(model).under(MOVES).best_response(TRAIN[:60], time=60)
    assert response.counts["moved"] > 10 and model.predict(response.frame[response.status == "moved"]).all()


def test_early_stopping_and_a_number_for_gaps():
    rows = FILLED.mask(np.random.default_rng(0).random(FILLED.shape) < 0.1, -999).set_axis([7, 3, 5], axis=1)
    model = xgboost(n_estimators=30, learning_rate=0.9, early_stopping_rounds=5, missing=-999)
    model.fit(rows[:200], Y[:200], eval_set=[(rows[200:], Y[200:])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    response = check(df.from_sklearn(model), lambda rows: model.predict(rows) == 1, rows, df.free(0, 1, 2))
    assert (response.frame == -999).equals(rows[:40] == -999)


def test_no_move_ends_at_the_number_for_a_gap():
    model = make_pipeline(SimpleImputer(missing_values=0), LogisticRegression(C=99)).fit(
        [[-1], [1], [9]], [1, 0, 0]
    )
    model[-1].intercept_[:] = -model[-1].coef_[0] / 2  # it accepts below 1/2, but reads 0 as the mean
    assert df.from_sklearn(model).under(df.stepped(1, 0, most=1)).verdicts([[1]], time=60).tolist() != [1]


def test_polars_frames_come_back_as_they_went_in():
    pl = pytest.importorskip("polars")
    columns = {name: [None if pd.isna(cell) else cell for cell in TRAIN[name].tolist()] for name in TRAIN}
    rows = pl.DataFrame(columns).with_columns(pl.col("grade").cast(pl.Enum(GRADES)))
    model = make_pipeline(one_hot(), xgboost()).fit(rows, Y)
    moves = MOVES & df.ordered("grade", levels=GRADES) & df.stepped(1, "years", most=1) & df.free("owns")
    frame = check(df.from_sklearn(model), lambda rows: model.predict(rows) == 1, rows, moves, 12).frame
    assert frame.schema == rows.schema and frame.null_count().equals(rows[:12].null_count())


@pytest.mark.parametrize("name", ["xgboost", "linear"])
def test_the_cheapest_move_over_categories_and_gaps_is_that_of_a_list(name):
    model, rows = PIPELINES[name]().fit(TRAIN, Y), NEW[:40]
    prices = {"purpose": 1.5, "cards": 1, "grade": 0.75}
    moves = df.ball(2.5, 1, weights=prices) & df.stepped(1, "cards") & df.ordered("grade", levels=GRADES)
    least = np.full(len(rows), np.inf)
    for purpose, step, rise in itertools.product(
        [None, *TRAIN["purpose"].dropna().unique()], range(-2, 3), range(3)
    ):
        moved = rows.assign(cards=rows["cards"] + step)
        moved["grade"] = pd.Categorical.from_codes(np.minimum(rows["grade"].cat.codes + rise, 2), GRADES)
        if purpose:
            moved["purpose"] = rows["purpose"].where(rows["purpose"].isna(), purpose)
        cost = 1.5 * bool(purpose) + abs(step) + 0.75 * bool(rise)
        least[(model.predict(moved) == 1) & (cost < least) & (cost <= 2.5)] = cost
    response = df.from_sklearn(model).under(moves).best_response(rows, time=60)
    assert np.nan_to_num(response.cost, nan=np.inf) == pytest.approx(least)


def test_a_rule_that_needs_a_missing_value_holds_its_columns():
    model = DecisionTreeClassifier(max_depth=1).fit([[0, 1], [4, 1]], [0, 1])
    h = df.from_sklearn(model, ["loan", "income"]).under("loan' <= 3*income' and income' >= income")
    response = h.best_response([[0, 1], [0, np.nan], [4, np.nan]], time=60)
    assert response.status.tolist() == ["moved", "impossible", "accepted"]
    assert response.to_json()["rows"][2]["point"] == ["4", None]


def test_a_whole_column_is_widened_only_for_a_fraction():
    h, rows = (
        df.halfspaces(["a", "flag"]).at(w=[1, 0], b=-1.5),
        pd.DataFrame({"flag": [True], "a": [0], "c": ["u"]}),
    )
    assert h.under(df.ball(3) & df.integer("a")).best_response(rows).frame.equals(rows.assign(a=2))
    frame = h.under(df.ball(3)).best_response(rows).frame
    assert frame["a"].tolist() == pytest.approx([1.5], rel=1e-3) and frame[["flag", "c"]].equals(
        rows[["flag", "c"]]
    )


def test_labels_are_read_as_the_model_was_trained_on_them():
    h = df.from_sklearn(LogisticRegression().fit(FILLED, Y + 1), pos_label=1)
    assert h.wanted(pd.Series([1, 2, 1])).tolist() == [True, False, True]
    with pytest.raises(df.InputError, match="row 2: the label 0 is not one of"):
        h.wanted([1, 0])


def test_a_family_needs_categories_that_were_fixed_in_advance():
    rows = TRAIN[["debt %", "grade"]]

    def imported(categories):
        steps = ("n", SimpleImputer(), [0]), ("c", OneHotEncoder(categories=categories), [1])
        return df.from_sklearn(make_pipeline(ColumnTransformer(steps), LogisticRegression()).fit(rows, Y))

    assert len(imported([GRADES]).family.definition.parameters) == 2 + len(GRADES) + 1
    assert df.from_sklearn(xgboost().fit(FILLED, Y)).family == df.forests(FILLED, 8, 3)
    assert df.from_sklearn(lightgbm().fit(FILLED.to_numpy(), Y)).family == df.forests(3, 8, leaves=6)
    with pytest.raises(df.InputError, match="learned its categories"):
        imported("auto").family.bound()
    for model in (xgboost(missing=0), xgboost(missing=-1), lightgbm(zero_as_missing=True)):
        with pytest.raises(df.InputError, match="a number for a missing value"):
            df.from_sklearn(model.fit(TRAIN[["debt %", "years"]], Y)).family.bound()


def test_an_imported_pipeline_prints_as_a_formula_file(tmp_path):
    model = PIPELINES["xgboost"]().fit(TRAIN, Y)
    h = df.from_sklearn(model).under(MOVES)
    assert "0 is 'car'" in str(h) and df.parse(str(h)).definition.inputs == h.definition.inputs
    NEW.to_csv(tmp_path / "rows.csv", index=False)
    assert np.array_equal(h.base.predict(tmp_path / "rows.csv"), model.predict(NEW))


def test_torch_batch_norms_and_a_bare_linear_layer():
    torch = pytest.importorskip("torch")
    nn, rows = torch.nn, (FILLED.to_numpy() / [1, 800, 1]).astype(np.float32)
    torch.manual_seed(0)
    layers = (
        nn.BatchNorm1d(3),
        nn.Linear(3, 4),
        nn.BatchNorm1d(4),
        nn.ReLU(),
        nn.BatchNorm1d(4),
        nn.Linear(4, 1),
    )
    for model in (nn.Sequential(*layers), nn.Linear(3, 1)):
        with torch.no_grad():
            model(torch.tensor(rows))
            last = model if isinstance(model, nn.Linear) else model[-1]
            last.bias -= model.eval()(torch.tensor(rows)).mean()
            check(df.from_torch(model), lambda x, m=model: m(torch.tensor(x))[:, 0] > 0, rows, df.ball(1), 20)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: df.from_sklearn("model.pkl"), "none is opened"),
        (lambda: df.from_sklearn(xgboost()), "not fitted"),
        (lambda: df.from_sklearn(xgboost(booster="dart").fit(FILLED, Y)), "dart"),
        (lambda: df.from_sklearn(xgboost().fit(FILLED, Y).get_booster()), "Booster is not supported"),
        (lambda: df.from_sklearn(lightgbm(linear_tree=True).fit(FILLED, Y)), "linear_tree"),
        (
            lambda: df.from_sklearn(make_pipeline(FunctionTransformer(np.tanh), xgboost()).fit(FILLED, Y)),
            "tanh",
        ),
        (lambda: df.from_sklearn(xgboost().fit(FILLED, Y), pos_label="yes"), "not among"),
        (lambda: df.from_sklearn(xgboost().fit(FILLED, Y), threshold=50), "probability"),
        (lambda: df.from_sklearn(SMALL["boosting"]().fit(FILLED, Y)).predict(TRAIN), "is missing"),
        (lambda: df.from_sklearn(lightgbm().fit(native(TRAIN), Y)).under(df.increasing("grade")), "ordered"),
        (
            lambda: df.from_sklearn(xgboost(enable_categorical=True).fit(native(TRAIN), Y)).predict(NEW),
            "does not know the category 'boat'",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(make, message):
    with pytest.raises(df.InputError, match=message):
        make()


def test_folds_that_know_different_categories():
    rows = TRAIN[["purpose", "years"]].fillna("car")
    rows.iloc[[0, -1], 0] = "first", "last"
    steps = ColumnTransformer([("c", OneHotEncoder(handle_unknown="ignore"), [0])], remainder="passthrough")
    model = CalibratedClassifierCV(make_pipeline(steps, LogisticRegression()), cv=2).fit(rows, Y)
    check(df.from_sklearn(model), lambda rows: model.predict(rows) == 1, rows, df.ball(2), 10)


def test_xgboost_takes_what_a_sparse_matrix_leaves_out_for_gaps():
    rows = csr_matrix(FILLED.to_numpy() * (np.random.default_rng(0).random(FILLED.shape) < 0.7))
    model = xgboost().fit(rows, Y)
    assert (model.predict(rows) != model.predict(rows.toarray())).any()
    check(df.from_sklearn(model), lambda rows: model.predict(rows) == 1, rows, df.ball(1))


def test_a_later_change_to_a_calibration_leaves_the_import_as_it_was():
    model = CalibratedClassifierCV(LogisticRegression(), cv=2, method="isotonic")
    rows = np.random.default_rng(0).normal(size=(60, 2))
    expected = model.fit(rows, rows[:, 0] > 0).predict(rows)
    h = df.from_sklearn(model)
    for fold in model.calibrated_classifiers_:
        fold.calibrators[0].X_thresholds_ += 100
        fold.calibrators[0].y_thresholds_[:] = 0
    assert np.array_equal(h.predict(rows), expected) and expected.any()


def test_a_call_survives_another_threads_call_with_other_gaps(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    model = RandomForestClassifier(3, max_depth=2, random_state=0).fit(rows, rows[:, 0] > 0)
    h, waiting, hashed = df.from_sklearn(model), [np.array([[np.nan, 0.0]])], ExtraInputs.__hash__
    h.predict(rows)

    def switch_threads(layout):
        if waiting:
            h.predict(waiting.pop())
        return hashed(layout)

    monkeypatch.setattr(ExtraInputs, "__hash__", switch_threads)
    assert np.array_equal(h.predict(rows), model.predict(rows)) and not waiting
