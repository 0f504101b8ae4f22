import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import sympy

import definable
from definable import theorems
from definable.bounds.growth import cover, options_of, sauer
from definable.bounds.outcome import Bound, RouteResult
from definable.bounds.report import count_reason, quick_report
from definable.bounds.schedule import upper_report
from definable.cli.main import main
from definable.errors import InputError, LimitError, MethodDropped
from definable.reason import Reason
from definable.runtime.budget import Budget

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "examples").glob("*.dfn"))


def report_of(name, **options):
    return quick_report(definable.load(name).definition, **options)


def theorem_of(statements):
    return quick_report(definable.parse(f"input x param a, b {statements}").definition).theorem


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_gets_a_number_or_a_reason(name):
    report = report_of(name)
    answer = json.loads(json.dumps(report.to_json()))
    if report.theorem.name in ("Main Theorem 3", "Main Theorem 4", "Theorem 13.1"):
        assert answer.get("pseudo_dimension", answer.get("vc"))["upper"] == min(
            r["vc"] for r in answer["routes"] if r["vc"] is not None
        )
        sizes = report.with_range((0, 1)).samples if report.is_real_valued else report.samples
        assert 0 < (sizes.uniform or sizes.realizable) < sizes.agnostic
    elif answer.get("pseudo_dimension", answer.get("vc"))["upper"] is None:
        assert answer["reason"] in " ".join(str(report).split())
        assert answer["samples"] == {"realizable": None, "agnostic": None}
    assert all(route["reason"] for route in answer["routes"])
    assert ("base" in answer) == (report.definition.neighborhood is not None)
    assert str(report).startswith(f"The {report.dimension_name}")
    assert pickle.loads(pickle.dumps(report)).to_json() == answer


def test_base_and_strategic_stand_side_by_side():
    report = report_of("sigmoid-network")
    assert (report.base.vc.upper, report.vc.upper) == (277, 519)
    assert report.to_json()["base"]["vc"] == {"lower": 0, "upper": 277}
    assert "VC dimension at most 277 at most 519" in " ".join(str(report).split())
    assert "Pfaffian (best, derived)" in str(report)
    assert repr(report) == "<Report: VC dimension at most 519>"


def test_searches_can_add_to_a_report():
    before = report_of("sigmoid-network")
    found = RouteResult("search", Bound(Reason("no 10 points are shattered"), vc=9))
    after = (
        before.with_routes([found]).with_lower(9, Reason("9 points are"), "certificate").with_note("a <note>")
    )
    assert after.vc.exact and after.winner is found and after.certificate == "certificate"
    assert after.samples_lower.realizable < after.samples.realizable < before.samples.realizable
    assert after.growth(10) == 1023 and before.growth(10) == 1024
    assert after.with_lower(3, Reason("fewer")).vc.lower == 9
    assert "exactly 9" in str(after) and "a &lt;note&gt;" in after._repr_html_()
    with pytest.warns(MethodDropped, match="fault in definable"):
        refuted = after.with_lower(10, Reason("a contradiction is never printed"))
    assert refuted.vc.lower == 10 <= refuted.vc.upper and [d.method for d in refuted.dropped] == [found.name]


def test_growth_and_error_bound():
    report = report_of("interval", delta=0.01)
    assert report.growth(0) == 1 and 5051 <= report.growth(100) <= 101**2
    assert report.growth(10**30) <= (10**30 + 1) ** 2
    assert (
        report.error_bound(5000, 120)
        == report.error_bound(5000, 120, 0.01)
        > report.error_bound(5000, 120, 0.05)
    )
    assert report.error_bound(report.rows_needed(0), 0) <= 0.5
    wild = report_of("sine")
    assert wild.growth(20) == 2**20 and wild.error_bound(10**6) == 1 and wild.rows_needed(0) is None
    with pytest.raises(LimitError):
        wild.growth(10**30)
    with pytest.raises(InputError):
        report.growth(-1)


@pytest.mark.parametrize(
    ("statements", "name"),
    [
        ("hypothesis: a*x^2 >= b neighborhood: abs(x' - x) <= 1", "Main Theorem 3"),
        ("hypothesis: a*x >= b neighborhood: exists u: x' = x + u^2", "Main Theorem 4"),
        ("hypothesis: a*x >= b neighborhood: log(x'/x) <= 1", "Main Theorem 4"),
        ("hypothesis: a*x >= b neighborhood: erf(x' - x) <= 1/2", "Theorem 13.1"),
        ("hypothesis: forall y: exp(a*y) >= b*x", "Main Theorem 2"),
        ("hypothesis: a*x >= b neighborhood: sin(x' - x) = 0", None),
    ],
)
def test_which_theorem_of_the_paper_applies(statements, name):
    theorem = theorem_of(statements)
    assert theorem.name == name and (theorem.expression is None) == (name is None)


def test_the_theorem_has_its_numbers_filled_in():
    theorem = theorem_of("hypothesis: a*x^2 >= b neighborhood: (x' - x)^2 <= 1")
    eps, delta = sympy.symbols("epsilon delta", positive=True)
    assert theorem.numbers == {"k": 2, "l": 1, "D": 6} and "k = 2, l = 1, D = 6" in str(theorem)
    assert theorem.expression == (2 * sympy.log(1 / eps) + 4 * sympy.log(6) + sympy.log(1 / delta)) / eps


def test_each_bound_on_the_growth_has_a_reason():
    """Cover's count makes Sauer's idle for its route, and the report still lists both."""
    report = quick_report(definable.load("halfspace", d=5).definition)
    report = replace(report, routes=(report.winner,))
    assert set(options_of(report.growth_bound)) == {sauer(6), cover(6)}
    assert count_reason(report, sauer(6)).by == theorems.SAUER != count_reason(report, cover(6)).by


def test_elimination_carries_the_bounds_on_the_growth_over():
    family = definable.parse(
        "input x[2], age, debt where age >= 18 and debt >= 0 param w[2], wa, wd, b "
        "hypothesis: dot(w, x) + wa*age - wd*debt + b >= 0 "
        "neighborhood: age' = age and debt' <= debt and norm(x' - x, 1) + 2*(debt - debt') <= 5"
    )
    report = upper_report(family.definition, Budget(600))
    assert next(route.vc for route in report.routes if route.name == "elimination") == 6


def test_the_command(capsys):
    assert main(["bound", "sigmoid-network", "--time", "0", "--base", "--eps", "1/10", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["vc"]["upper"] == 277 and answer["eps"] == 0.1 and "base" not in answer


@pytest.mark.parametrize("eps", ["0", "1", "nan", "inf", "1e-999999999"])
def test_the_command_refuses_a_bad_eps(eps, capsys):
    assert main(["bound", "interval", "--time", "0", "--eps", eps]) == 2
    assert "eps" in capsys.readouterr().err
