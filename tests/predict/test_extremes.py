"""Rows and costs at which floats run out of digits or of range. The right values are worked out by hand."""

from fractions import Fraction

import numpy as np
import pytest

import definable
from definable.cli.main import main

FAR = 2**52  # from here on, floats are whole numbers


def hypothesis(accepts, moves, inputs="x, y"):
    return definable.parse(f"input {inputs} hypothesis: {accepts} neighborhood: {moves}").at()


@pytest.mark.parametrize(
    ("accepts", "moves", "row"),
    [
        ("x >= 10^200", "(x' - x)^2 + (x' - x)*(y' - y) + (y' - y)^2 <= 10^401", [0, 0]),
        (
            "x >= y",
            "x' >= 0 and y' >= 0 and x' + y' = x + y and 10^305*(x*log(x/x') + y*log(y/y')) <= 10^305",
            [0.25, 0.75],
        ),
    ],
    ids=["quadratic", "divergence"],
)
def test_a_cost_above_every_float_can_be_within_the_budget(accepts, moves, row):
    assert hypothesis(accepts, moves).predict([row], time=120).tolist() == [True]


@pytest.mark.parametrize(
    ("moves", "least"),
    [
        ("abs(x' - x) + abs(y' - y) <= 5", Fraction(1, 8)),
        ("(x' - x)^2 + (y' - y)^2 <= 5", Fraction(1, 100)),
        ("x'^2 - 2*x*x' + x^2 + y'^2 - 2*y*y' + y^2 <= 5", Fraction(1, 100)),
    ],
)
def test_a_move_between_two_floats_keeps_its_cost(moves, least):
    response = hypothesis(f"3*x + 4*y >= 7*{FAR} + 1/2", moves).best_response([[FAR, FAR]], time=120)
    u, v = (value - FAR for value in response.point(0))
    cost = abs(u) + abs(v) if "abs" in moves else u**2 + v**2
    assert 3 * u + 4 * v >= Fraction(1, 2) and cost <= least * Fraction(1000, 999)
    assert response.cheapest[0] and response.cost[0] == pytest.approx(float(cost), rel=1e-4)


def test_a_move_to_the_float_nearest_the_row_is_a_move():
    row = [1 - Fraction(1, 10**25)]
    response = hypothesis("x = 1", "abs(x' - x) <= 1", "x").best_response([row], time=120)
    assert response.status[0] == "moved" and response.point(0) == (1,)


def test_dear_transport_is_not_rounded_to_a_dearer_one():
    moves = definable.earth_mover(10**13, [[0, 10**12], [10**12, 0]])
    h = definable.halfspaces(2).under(moves).at(w=[0, 3], b=Fraction(-1, 10**12))
    response = h.best_response(np.array([[1.0, 0.0]]), time=120)
    assert response.cheapest[0] and float(response.point(0)[1] * 10**12) == pytest.approx(1 / 3, rel=1e-3)


def test_a_plan_with_one_priced_route_keeps_the_unit_of_its_cost():
    h = definable.halfspaces(2).under(definable.earth_mover(2, [[0, 0], [3, 0]])).at(w=[3, 2], b=-2)
    assert h.best_response([[0.25, 0.5]], time=120).cost.tolist() == [0.75]


def test_a_printed_move_costs_what_is_printed(tmp_path, capsys):
    (tmp_path / "h.dfn").write_text("input x hypothesis: x >= 10^12 + 20 neighborhood: abs(x' - x) <= 5000")
    (tmp_path / "rows.csv").write_text("x\n1000000000001\n")
    assert main(["predict", str(tmp_path / "h.dfn"), str(tmp_path / "rows.csv"), "--time", "120"]) == 0
    assert 10**12 + 20 <= Fraction(capsys.readouterr().out.split(",")[-1]) <= 10**12 + Fraction("20.02")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_branch_that_is_unbounded_on_a_box_makes_no_noise():
    steps = "if x > 0 then (if y > 1 then 1 else 0) else 1/(if y > 3 then 0 else 1)"
    h = hypothesis(f"({steps}) > 1/2", "(x' - x)^2 + (y' - y)^2 <= 1")
    assert h.best_response([[2, 0.5], [2, -1]], time=120).status.tolist() == ["moved", "impossible"]
