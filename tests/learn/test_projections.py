"""Trees behind projections on their training rows, many of which lie within rounding of a split."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, FactorAnalysis, FastICA, IncrementalPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection
from xgboost import XGBClassifier

import definable as df
from definable.learn.imported.replay import ReplayedSums
from tests.learn.awkward import applicants, one_hot, ordinal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KINDS = pytest.mark.parametrize("kind", [np.float32, np.float64])


def table(kind, width=6, count=300):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, width)) * rng.uniform(0.5, 2, width) + rng.uniform(0, 9, width)
    return rows.astype(kind), (
        rows[:, :6].sum(axis=1) + rng.normal(0, 3, count) > rows[:, :6].sum(axis=1).mean()
    ) * 1


def xgboost(count=6, depth=4):
    return XGBClassifier(n_estimators=count, max_depth=depth, learning_rate=1, min_child_weight=0, n_jobs=1)


def check_sums(model, rows, monkeypatch):
    """The sums that the splits read are the library's, to the last bit, and so are the labels."""
    stored = pickle.dumps(df.from_sklearn(model))
    assert b"sklearn" not in stored and b"xgboost" not in stored
    seen = []
    with monkeypatch.context() as patch:

        def floats(self, columns, given, own=ReplayedSums.floats):
            seen.append((own(self, columns, given), self.places))
            return seen[-1][0]

        patch.setattr(ReplayedSums, "floats", floats)
        assert np.array_equal(pickle.loads(stored).predict(rows), model.predict(rows))
    expected = model[:-1].transform(rows)
    expected = expected.toarray() if hasattr(expected, "toarray") else np.asarray(expected)
    assert seen and all(np.array_equal(sums, expected[:, places]) for sums, places in seen)


STEPS = {
    "plain": lambda: [PCA(3)],
    "one component": lambda: [PCA(1, svd_solver="full")],
    "whitened": lambda: [StandardScaler(), PCA(4, whiten=True, svd_solver="full")],
    "scaled after": lambda: [MinMaxScaler(), PCA(3), RobustScaler()],
    "truncated": lambda: [TruncatedSVD(3, random_state=0)],
    "selected": lambda: [MaxAbsScaler(), SelectKBest(k=33), TruncatedSVD(3, random_state=0)],
    "twice": lambda: [SimpleImputer(), IncrementalPCA(5), GaussianRandomProjection(3, random_state=0)],
    "factors": lambda: [FactorAnalysis(3, max_iter=5)],
    "independent": lambda: [FastICA(3, max_iter=5, random_state=0)],
    "discriminant": lambda: [LinearDiscriminantAnalysis()],
    "sparse weights": lambda: [SparseRandomProjection(3, density=0.5, random_state=0)],
    "union": lambda: [FeatureUnion([("a", PCA(2)), ("b", StandardScaler())], transformer_weights={"a": 0.3})],
    "some columns": lambda: [
        ColumnTransformer([("a", PCA(2), slice(1, 35)), ("b", PCA(1), [0, *range(39, 4, -1)])])
    ],
}


@KINDS
@pytest.mark.parametrize("name", STEPS)
def test_a_projection_is_rounded_as_the_library_rounds_it(name, kind, monkeypatch):
    rows, labels = table(kind, 40)
    model = make_pipeline(*STEPS[name](), xgboost(2)).fit(rows, labels)
    other = np.float32 if kind is np.float64 else np.float64
    for given in (
        rows,
        np.asfortranarray(rows),
        pd.DataFrame(rows),
        rows[:1],
        rows[5:12],
        rows.astype(other),
    ):
        check_sums(model, given, monkeypatch)


@KINDS
def test_sparse_rows_and_gaps_before_a_projection(kind, monkeypatch):
    rows, labels = table(kind, 40)
    rows[rows < 4] = 0
    model = make_pipeline(StandardScaler(with_mean=False), TruncatedSVD(3), xgboost(2))
    check_sums(model.fit(csr_matrix(rows), labels), csr_matrix(rows), monkeypatch)
    model = make_pipeline(SimpleImputer(missing_values=0, add_indicator=True), PCA(3), xgboost(2))
    check_sums(model.fit(rows, labels), rows, monkeypatch)


@pytest.mark.parametrize("encoder", [one_hot, lambda: one_hot(sparse=True), ordinal])
def test_categories_before_a_projection(encoder, monkeypatch):
    rows, score = applicants(200, 0, gaps=False)
    model = make_pipeline(encoder(), TruncatedSVD(3, random_state=0), xgboost(2)).fit(rows, score > 0)
    check_sums(model, rows, monkeypatch)


MODELS = {
    "xgboost": (np.float32, lambda: make_pipeline(PCA(2), xgboost())),
    "one tree": (np.float32, lambda: make_pipeline(StandardScaler(), PCA(2, whiten=True), xgboost(1, 6))),
    "calibrated": (np.float32, lambda: CalibratedClassifierCV(make_pipeline(PCA(2), xgboost(3)), cv=2)),
    "histogram": (
        np.float64,
        lambda: make_pipeline(PCA(2), HistGradientBoostingClassifier(max_iter=4, max_bins=12, max_depth=4)),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_row_at_a_split_has_the_models_label_under_moves_too(name):
    kind, make = MODELS[name]
    rows, labels = table(kind, count=145)
    model = make().fit(rows, labels)
    for wanted in (0, 1):
        h, expected = df.from_sklearn(model, pos_label=wanted), model.predict(rows) == wanted
        assert np.array_equal(h.under(df.ball(0)).verdicts(rows, time=60), expected)
        assert np.array_equal(h.best_response(rows).status, np.where(expected, "accepted", "impossible"))
        response = h.under(df.ball(0.5) & df.immutable(1, 2, 3, 4, 5)).best_response(rows, time=60)
        assert np.array_equal(response.status == "accepted", expected)
        # In the one deep tree, a row's only winning moves end in a cell that is thinner than the rounding.
        assert response.counts["unknown"] <= (name == "one tree")
        moved = response.frame[response.status == "moved"]
        assert len(moved) and (model.predict(moved) == wanted).all()
        assert all(model.predict(row[None]) == wanted for row in moved)


def test_moves_on_a_wide_table_are_accepted_in_any_batch():
    rows, labels = table(np.float32, 60)
    model = make_pipeline(StandardScaler(with_mean=False), PCA(2, whiten=True), xgboost()).fit(
        rows + 30, labels
    )
    response = (
        df.from_sklearn(model).under(df.ball(1)).best_response((rows[:99] + rows[99:198]) / 2 + 30, time=60)
    )
    moved = response.frame[response.status == "moved"]
    assert len(moved) > 20 and not response.counts["unknown"]
    assert model.predict(moved).all() and model.predict(np.asfortranarray(moved)).all()
    assert all(model.predict(row[None]) for row in moved)


@pytest.mark.parametrize("name", STEPS)
def test_polars_frames_of_float32_before_a_projection(name, monkeypatch):
    rows, labels = table(np.float32, 40)
    frame = pytest.importorskip("polars").DataFrame(rows)
    check_sums(make_pipeline(*STEPS[name](), xgboost(2)).fit(frame, labels), frame, monkeypatch)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("has_flag", [False, True])
@pytest.mark.parametrize("first", [None, SimpleImputer(), SelectKBest(k="all")], ids=str)
def test_a_scaler_works_in_the_type_that_the_library_picks_for_a_frame(library, has_flag, first):
    rows, labels = table(np.float32)
    columns = dict(zip("abcdef", rows.T.copy())) | (
        {"flag": rows[:, 0] > rows[:, 0].mean()} if has_flag else {}
    )
    frame = pytest.importorskip(library).DataFrame(columns)
    model = make_pipeline(first, StandardScaler(), xgboost(20)).fit(frame, labels)
    h, mixed = df.from_sklearn(model), np.random.default_rng(0)
    frame = type(frame)({name: mixed.choice(cells, 3000) for name, cells in columns.items()})
    assert np.array_equal(h.predict(frame), model.predict(frame))
