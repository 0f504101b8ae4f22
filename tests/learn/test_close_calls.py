"""Moves whose score is within the rounding of a sum of trees. The original's own arithmetic decides them."""

import itertools

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from xgboost import XGBRegressor

import definable as df
from definable.predict.trees import launch

GRID = np.array(list(itertools.product(range(5), repeat=3)), float)
STEPS = np.array([u for u in itertools.product(range(-2, 3), repeat=3) if np.abs(u).sum() <= 2])
MOVES = df.ball(2, 1) & df.integer(0, 1, 2)


def check_against_all_moves(h, wanted):
    wins = np.asarray(wanted((GRID[:, None] + STEPS).reshape(-1, 3))).reshape(len(GRID), -1)
    least = np.where(wins, np.abs(STEPS).sum(axis=1), np.inf).min(axis=1)
    assert 0 < np.isfinite(least).mean() < 1
    response = h.under(MOVES).best_response(GRID, time=120)
    assert not response.dropped
    assert "unknown" not in response.status and response.cheapest[np.isfinite(least)].all()
    assert np.nan_to_num(response.cost, nan=np.inf) == pytest.approx(least)
    assert np.array_equal(wanted(response.frame), np.isfinite(least))
    assert np.array_equal(h.under(MOVES).predict(GRID, time=120), np.isfinite(least))


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("floats_above", [0, 1])
def test_a_threshold_at_the_last_digit_of_the_best_cells(pos_label, floats_above):
    target = 100 + GRID @ [1, 2, 4] * (1 if pos_label else -1)
    model = XGBRegressor(n_estimators=20, max_depth=2, n_jobs=1).fit(GRID, target)
    level = np.unique(model.predict(GRID))[-3 if pos_label else 2]
    level = np.nextafter(level, np.float32(np.inf)) if floats_above else level
    h = df.from_sklearn(model, threshold=float(level), pos_label=pos_label)
    check_against_all_moves(h, lambda rows: (model.predict(rows) >= level) == pos_label)


@pytest.mark.parametrize("lead", [1e-14, -1e-14])
def test_the_best_cell_wins_or_loses_by_less_than_the_rounding(lead):
    model = GradientBoostingClassifier(n_estimators=9, max_depth=1, init="zero", learning_rate=1.5)
    best = model.fit(GRID, GRID.sum(axis=1) > 6).decision_function(GRID).max()
    model.estimators_[-1, 0].tree_.value[:] -= (best - lead) / 1.5
    assert model.predict(GRID).any() == (lead > 0)
    response = df.from_sklearn(model).under(df.free(0, 1, 2)).best_response(GRID[:9], time=120)
    assert set(response.status) == {"moved" if lead > 0 else "impossible"}


def test_the_search_reads_no_scratch_space_before_writing_it(monkeypatch):
    def stale_room(*given, make=launch._room):
        room = make(*given)
        for name in set(room._fields) - {"spans", "sides", "prices", "losses"}:  # those start at 0
            getattr(room, name).view(np.uint8)[:] = 255  # nan, and the largest index
        return room

    monkeypatch.setattr(launch, "_room", stale_room)
    model = XGBRegressor(n_estimators=20, max_depth=3, n_jobs=1).fit(GRID, GRID.prod(axis=1))
    h = df.from_sklearn(model, threshold=30)
    check_against_all_moves(h, lambda rows: model.predict(rows) >= 30)


def test_a_vote_of_impure_leaves_at_its_threshold():
    labels = GRID.sum(axis=1) + np.random.default_rng(0).normal(0, 3, len(GRID)) > 7
    model = RandomForestClassifier(5, max_depth=3, random_state=0).fit(GRID, labels)
    level = model.predict_proba(GRID)[:, 1].max()
    h = df.from_sklearn(model, threshold=level)
    check_against_all_moves(h, lambda rows: model.predict_proba(rows)[:, 1] >= level)
