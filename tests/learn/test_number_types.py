"""Pipelines whose steps work in float32, on sparse matrices or at extreme scales, against their `predict`.

XGBoost splits at training values, and a cheapest move ends at a split, so one wrong bit shows.
"""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_matrix, csr_matrix, issparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, FastICA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import definable as df

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

rng = np.random.default_rng(0)
DOUBLES = rng.normal(size=(240, 4)) * [1, 2, 3, 0.5] + [3, -2, 7, 1]
LABELS = ((DOUBLES - DOUBLES.mean(axis=0)) @ [1, 0.4, -0.3, 1] + rng.normal(0, 1.5, 240) > 0) * 1
SINGLES, WHOLE = DOUBLES.astype(np.float32), np.rint(7 * DOUBLES)
GAPS = np.where(rng.random((240, 4)) < 0.1, np.nan, SINGLES)
ZEROS = csr_matrix(DOUBLES * (DOUBLES > 1.2))
KINDS = rng.choice(list("abcdefghijklmnopqrstuvwx"), 240)


def frame(*types, **more):
    return pd.DataFrame({name: DOUBLES[:, j].astype(types[j]) for j, name in enumerate("abcd")} | more)


def beside(step, columns):
    return make_column_transformer((step, columns), remainder="passthrough")


def first_two():
    return SelectKBest(lambda X, y: -np.arange(4.0), k=2)


def xgboost():
    return XGBClassifier(n_estimators=4, max_depth=4, n_jobs=1)


def dense_codes(**options):
    return beside(OneHotEncoder(sparse_output=False, **options), ["kind"])


MIXED, CODED = frame(*"ffdd"), frame(*"ffff", kind=KINDS)
STEPS = {
    "sparse codes": ([beside(OneHotEncoder(), ["kind"]), MaxAbsScaler()], frame(*"dddd", kind=KINDS)),
    "codes in float32": ([dense_codes(dtype=np.float32), StandardScaler()], CODED),
    "codes in int8": ([dense_codes(dtype=np.int8), MinMaxScaler()], CODED),
    "flags": ([SimpleImputer(add_indicator=True), StandardScaler()], GAPS),
    "two types": ([beside(StandardScaler(), ["a", "b"]), MinMaxScaler()], MIXED),
    "selected": ([first_two(), StandardScaler()], MIXED),
    "selected frame": ([first_two().set_output(transform="pandas"), StandardScaler()], MIXED),
    "joined frames": (
        [dense_codes().set_output(transform="pandas"), beside(StandardScaler(), [-1, -2, -3, -4])],
        CODED,
    ),
    "booleans": ([beside(StandardScaler(), ["a"]), MinMaxScaler()], frame(*"ffff", e=DOUBLES[:, 0] > 3)),
    "short integers": ([StandardScaler()], frame(*"hfff")),
    "clipped": ([MinMaxScaler((0.1, 0.7), clip=True)], SINGLES),
    "beside a projection": ([make_union(PCA(1), "passthrough"), StandardScaler()], SINGLES),
    "weighted": ([make_union("passthrough").set_params(transformer_weights={"passthrough": 0.3})], MIXED),
    "sparse singles": ([StandardScaler(with_mean=False)], csr_matrix(SINGLES)),
    "sparse doubles": ([MaxAbsScaler()], csr_matrix(DOUBLES)),
    "sparse, imputed": ([SimpleImputer()], ZEROS),
    "sparse, selected": ([SelectKBest(k=3)], ZEROS),
    "sparse, made dense": ([beside(MaxAbsScaler(), [0, 1])], ZEROS),
    "a component of noise": ([PCA(whiten=True)], np.c_[DOUBLES[:, :3], DOUBLES[:, :2].sum(axis=1)]),
}


def check_moves(model, rows, radius):
    """The model accepts every move, from a sparse table also as a sparse one."""
    response = df.from_sklearn(model).under(df.ball(radius)).best_response(rows, time=60)
    is_moved, moved = response.status == "moved", response.frame
    assert np.array_equal(response.status == "accepted", model.predict(rows))
    assert is_moved.sum() >= 8 and model.predict(moved)[is_moved].all()
    if issparse(rows):
        assert model.predict(csr_matrix(np.nan_to_num(moved)))[is_moved].all()
    return response


@pytest.mark.parametrize("name", STEPS)
def test_splits_follow_the_type_in_which_each_step_works(name):
    steps, rows = STEPS[name]
    model = make_pipeline(*steps, xgboost()).fit(rows, LABELS)
    stored = pickle.dumps(df.from_sklearn(model))
    assert b"sklearn" not in stored and b"xgboost" not in stored
    assert np.array_equal(pickle.loads(stored).predict(rows), model.predict(rows))
    check_moves(model, rows[:60], 0.5)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (TruncatedSVD(3, random_state=0), np.int16),
        (LinearDiscriminantAnalysis(), np.int16),
        (FastICA(3, random_state=0), np.float16),
        (PCA(3), np.float16),
    ],
    ids=str,
)
def test_a_projection_of_short_numbers(step, kind):
    model, rows = make_pipeline(step, xgboost()).fit(WHOLE.astype(np.float32), LABELS), WHOLE.astype(kind)
    assert np.array_equal(df.from_sklearn(model).predict(rows), model.predict(rows))


@pytest.mark.parametrize("step", [PCA(3, whiten=True), LinearDiscriminantAnalysis()], ids=str)
def test_a_projection_of_huge_numbers_has_the_moves_of_small_ones(step):
    statuses = []
    for unit in (1, 2.0**200):
        model = make_pipeline(step, xgboost()).fit(unit * DOUBLES, LABELS)
        statuses.append(check_moves(model, unit * (DOUBLES[:60] + 0.01), unit / 2).status.tolist())
    assert statuses[0] == statuses[1]


def test_a_linear_move_clears_the_rounding_between_two_projections():
    rows = (DOUBLES * [1, 1e3, 1, 1e-2]).astype(np.float32)
    model = make_pipeline(PCA(), StandardScaler(), PCA(3), LogisticRegression()).fit(rows, LABELS)
    check_moves(model, rows, 0.5)


def test_a_linear_move_clears_the_rounding_of_a_long_sum_in_float32():
    """A sparse product adds the terms one by one."""
    rows = csr_matrix(np.random.default_rng(0).normal(5, 1, (1000, 100)).astype(np.float32))
    model = LogisticRegression().fit(rows, np.ravel(rows.sum(axis=1) > 500))
    check_moves(model, rows, 3)


def scaled_beside():
    return make_column_transformer((MaxAbsScaler(), [0, 1]), remainder="passthrough", sparse_threshold=1)


@pytest.mark.parametrize("step", [SimpleImputer(), SelectKBest(k=3), scaled_beside()], ids=str)
def test_a_stored_zero_is_not_taken_for_one_that_is_left_out(step):
    model, rows = make_pipeline(step, xgboost()).fit(ZEROS, LABELS), ZEROS.copy()
    rows.data[3::2] = 0
    stored = model.predict(rows)
    with pytest.raises(df.InputError, match=r"row \d+: .* stores a zero in column \d.*eliminate_zeros"):
        df.from_sklearn(model).predict(rows)
    rows.eliminate_zeros()
    assert np.array_equal(df.from_sklearn(model).predict(rows), model.predict(rows))
    assert not np.array_equal(stored, model.predict(rows))


def test_repeated_entries_of_a_sparse_table_add_up():
    model, cells = make_pipeline(MaxAbsScaler(), xgboost()).fit(ZEROS, LABELS), ZEROS.tocoo()
    rows = coo_matrix((np.tile(cells.data / 2, 2), np.tile(cells.coords, 2)), cells.shape)
    assert np.array_equal(df.from_sklearn(model).predict(rows), model.predict(rows))


def test_the_zeros_of_dense_flags_on_a_sparse_table_are_no_gaps():
    rows, labels = csr_matrix(GAPS), np.isnan(GAPS[:, :2]).any(axis=1)
    model = make_pipeline(MissingIndicator(sparse=False), xgboost()).fit(rows, labels)
    assert np.array_equal(df.from_sklearn(model).predict(rows), model.predict(rows))


def test_a_gap_beside_one_projection_and_filled_before_the_next_keeps_its_moves():
    rows = np.where([False, False, True, False], GAPS, SINGLES)
    steps = beside(PCA(2), [0, 1]), StandardScaler(), SimpleImputer(), PCA(3)
    model = make_pipeline(*steps, xgboost()).fit(rows, LABELS)
    response = df.from_sklearn(model).under(df.ball(2)).best_response(rows[np.isnan(rows[:, 2])], time=60)
    is_moved = response.status == "moved"
    assert is_moved.sum() >= 4 and model.predict(response.frame)[is_moved].all()
