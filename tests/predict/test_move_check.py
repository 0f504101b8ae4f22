"""The quick tests of typed parts, and the exact sums beneath them, against fractions."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import definable as df
from definable.analysis.form import class_form
from definable.logic.evaluate import Evaluator
from definable.predict.arrays.exact_sums import SUM_ERROR, ExactSums
from definable.predict.arrays.rows import ExactTable, objects
from definable.predict.arrays.truth import OPEN, YES
from definable.predict.links import Links
from definable.predict.move_check import MoveCheck
from tests.predict import cases

SCALES = [1.0, 1.0, 2.0**-30, 1e-80, 1e80, 1e-310, 1e305]


@pytest.mark.parametrize("seed", range(8))
def test_sums_have_their_exact_signs(seed):
    rng, width = np.random.default_rng(seed), [2, 5, 40, 300][seed % 4]
    kinds = rng.integers(-3, 4, width), rng.normal(size=width) * 10.0 ** rng.integers(-6, 6, width)
    sums = [[Fraction(w) / 3 for w in own.tolist()] for own in kinds[: 1 + seed // 4]]
    values = rng.normal(size=(width, 40)) * 2.0 ** rng.integers(-20, 20, (width, 40))
    values[:, :10] = values[:, :10].round()
    values[:, -len(SCALES) :] = rng.normal(size=(width, len(SCALES))) * SCALES
    # Each value comes again with the opposite weight, as it is or a last bit away.
    twins = np.where(rng.random(values.shape) < 1 / width, values * (1 + 2.0**-52), values)
    twins[:, 20:25] = 0
    sums, values = [[*own, *[-w for w in own]] for own in sums], np.vstack([values, twins])
    found = ExactSums([dict(enumerate(own)) for own in sums], len(values)).of(values)
    assert np.isfinite(found[:, :-2]).all() and np.isnan(found[:, -2:]).all() and (found == 0).any()
    for own, line in zip(sums, found):
        for case, near in zip(values.T.tolist(), line[:-2]):
            exact = sum(w * Fraction(value) for w, value in zip(own, case))
            assert abs(Fraction(near) - exact) <= abs(exact) * Fraction(SUM_ERROR)


def test_values_that_span_too_many_bits_get_no_sum():
    sums = ExactSums([{0: Fraction(1), 1: Fraction(1), 2: Fraction(-1)}], 3)
    assert np.isnan(sums.of(np.array([[1, 1e-200, 1], [1, np.inf, 1], [1, np.nan, 1]]).T)).all()


NEIGHBORHOODS = [
    *cases.LINEAR_NEIGHBORHOODS.values(),
    *cases.ROUND_NEIGHBORHOODS.values(),
    "min(x, -1) <= x' <= max(x, 1/10) and x'[1] <= x[1] + 1 and x'[1] <= 2*x[2] + 3",
    "x'[1] in {0, 1, x[1]} and (floor(x'[2]) = x'[2] or x'[2] = x[2]) and x'[3] in {1/10, 1}",
    "x'[1] + 3*x'[2] < x[3] + 1 and x'[2]/10 - x'[3] <= x[1]*x[2] and sum((x' - x)^2) < 3",
    "(x'[1] = x[1] or (x'[2] >= 1 and x'[1] + x'[3] <= 1) or x'[3]^2 > x[2]) and x' <= 9",
    "x'[1] + x'[2] <= 1/x[3] and x'[3] >= sqrt(x[1]) and norm(x' - x, 1) <= abs(x[2]) + 2",
]


@pytest.mark.parametrize("seed", range(len(NEIGHBORHOODS) + 12))
def test_verdicts_are_those_of_the_formula(seed):
    rng = np.random.default_rng(seed)
    text = NEIGHBORHOODS[seed] if seed < len(NEIGHBORHOODS) else cases.mixture(rng)
    moves = class_form(cases.predictor("true", text).definition).moves
    check, formula = MoveCheck(moves.parts, moves.at), Evaluator(moves.formula)
    X = cases.rows(rng, 40) * rng.choice(SCALES, (40, 1))
    steps = rng.choice([0, 0, 0, 1, -1, 2, 0.1, 2.0**-52], X.shape)
    tenths = objects([Fraction(int(v), 10) for v in rng.choice([0, 1, 10, 11, -10], X.size)]).reshape(X.shape)
    decimals = ExactTable.of(tenths)
    for rows, points in (
        (ExactTable(X), ExactTable(X + steps)),
        (decimals, decimals.moved_to(decimals.floats + steps)),
        (decimals, ExactTable.of(tenths + rng.choice([0, 0, 1, Fraction(1, 10**30)], X.shape))),
    ):
        verdicts, variables = check.verdicts(rows, points), moves.at.inputs + moves.at.moved
        expected = [formula.holds(dict(zip(variables, rows.point(k) + points.point(k)))) for k in range(40)]
        assert OPEN not in verdicts and (verdicts == YES).tolist() == expected


@pytest.mark.parametrize("seed", range(12))
def test_solved_moves_meet_the_links_that_they_claim(seed):
    """Some links depend on others, and some moves have too few free columns."""
    rng = np.random.default_rng(seed)
    A = rng.integers(-2, 4, (3, 5)) if seed % 3 else rng.normal(size=(3, 5)).round(1 + seed)
    sums = [f"dot({row}, x' - x) = {seed % 2}/3" for row in (*A.tolist(), (A[0] + A[1]).round(14).tolist())]
    text = " and ".join([*sums, "norm(x' - x, 1) <= 9"])
    moves = class_form(cases.predictor("true", text, "x[5]").definition).moves
    links, units = Links.of(moves), 10.0 ** rng.integers(-3, 4, 5) * SCALES[seed % 6]
    X, is_free = rng.normal(size=(30, 5)) * units, rng.random((30, 5)) < 0.6
    X[:10] = (X[:10] / units).round()
    rows, is_tight = ExactTable(X), rng.random((30, len(links))) < 0.6
    table, claims = links.met(rows, X + is_free * rng.normal(size=X.shape) * units, is_tight, is_free), 0
    for k in range(len(X)):
        point = table[[k]].point(0)
        assert point == table.point(k)
        slack = np.zeros(5) if table.slack is None else table.slack[k]
        assert all(abs(Fraction(near) - v) <= room for near, v, room in zip(table.floats[k], point, slack))
        assert table.floats[k] == pytest.approx(list(map(float, point)), rel=2.0**-52, abs=0)
        for part in (part for part in links.parts if table.is_tight(part)[k]):
            values = dict(zip(moves.at.inputs + moves.at.moved, rows.point(k) + point))
            assert Evaluator(part.formula(moves.at)).holds(values)
            claims += 1
    assert claims > 20


def test_exact_moves_read_like_a_dictionary_and_are_stored_as_one():
    X = np.random.default_rng(0).normal(size=(20, 2))
    moves = df.ball(9, 1) & "3*(x'[1] - x[1]) = x'[2] - x[2]"
    response = df.halfspaces(2).at(w=[1, 1], b=-1).under(moves).best_response(X)
    stored = pickle.loads(pickle.dumps(response))
    assert type(stored.exact) is dict and stored.exact == response.exact and len(stored.exact) > 5
    assert list(response.exact) == np.flatnonzero(response.rounded).tolist()
    assert repr(response.exact) == repr(stored.exact)
    for row, (first, second) in response.exact.items():
        assert 3 * (first - Fraction(X[row, 0])) == second - Fraction(X[row, 1]) and first + second >= 1
        assert [float(first), float(second)] == response.points[row].tolist()
