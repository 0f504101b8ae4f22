"""The tables of methods, and the checks. Each check gets a faulty method to catch."""

import logging
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import definable
from definable.bounds import routes
from definable.bounds.counted import tally
from definable.bounds.growth import Constant
from definable.bounds.outcome import Bound, route
from definable.bounds.report import quick_report
from definable.cli.main import main
from definable.crosscheck import elimination as crosscheck
from definable.crosscheck.points import telling_points
from definable.eliminate import engine, formulas
from definable.eliminate import schedule as elimination
from definable.eliminate.problem import Rewrite
from definable.eliminate.rules import linear_forms
from definable.errors import InputError, MethodDropped, OutOfTime
from definable.labelings import decide_one, enumeration
from definable.labelings.search import count_bound
from definable.logic.evaluate import holds
from definable.matrices import analysis, constructions
from definable.matrices.combinatorial.concepts import Concepts
from definable.matrices.combinatorial.search import Memo
from definable.matrices.combinatorial.sequences import eluder_search
from definable.predict import schedule as prediction
from definable.reason import Reason
from definable.runtime import isolation
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, Unfinished, dropped_methods, first_answer
from definable.shatter import search
from definable.syntax import build
from definable.syntax.nodes import BOUND

HALFPLANES = "input x[2] param w[2], b hypothesis: dot(w, x) + b >= 0"
MOVED = "input x param a hypothesis: x >= a neighborhood: abs(x' - x) <= 1"
TURNING = """input x[2] param a, b neighborhood: norm(x' - x, inf) <= 1
hypothesis: exists t: a <= t <= a + 1/10 and cos(t)*x[1] + sin(t)*x[2] >= b"""


@pytest.fixture(autouse=True)
def no_remembered_eliminations(monkeypatch):
    monkeypatch.setattr(engine, "_remembered", {})
    yield
    crosscheck._comparison.cache_clear()


def crash(*_):
    raise KeyError("bug")


def crashing_method():
    return isinstance(Method("faulty", crash).run(None), Declined)


def names(result):
    """The dropped methods, which the text and the JSON must name too."""
    found = [item.method for item in result.dropped]
    assert [item["method"] for item in result.to_json()["dropped"]] == found
    assert all(f"Dropped the method '{name}'" in " ".join(str(result).split()) for name in found)
    return found


def test_the_first_answer_wins_and_each_method_is_logged(caplog):
    def late(*_):
        raise OutOfTime("the time ran out")

    table = [
        Method("none", lambda *_: None, "it has no idea"),
        Method("late", late),
        Method("half", lambda _, budget: budget.left, share=0.5, at_most=300),
        Method("unused", crash),
    ]
    with caplog.at_level(logging.INFO, "definable"):
        assert 200 < first_answer(table, None, Budget(500)) <= 250
    assert [re.sub(r"[\d.,]+ ms", "T", line) for line in caplog.messages] == [
        "none: declined after T: it has no idea",
        "late: declined after T: the time ran out",
        "half: answered in T",
    ]
    assert table[1].run(None) == Unfinished("the time ran out", OutOfTime)


def test_bad_input_is_no_crash():
    def refuse(*_):
        raise InputError("bad")

    with pytest.raises(InputError):
        Method("refusing", refuse).run(None)


def test_a_dropped_method_fails_a_test_from_a_worker_or_a_command_too():
    with pytest.raises(MethodDropped):
        crashing_method()
    with pytest.warns(MethodDropped, match="KeyError"), dropped_methods() as dropped:
        assert isolation.call("tests.test_methods:crashing_method", budget=Budget(120))
    assert [item.method for item in dropped] == ["faulty"]
    program = "from definable.runtime.methods import Method; Method('faulty', lambda *_: 1 / 0).run(None)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 1


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bound f", "polytope: "),
        ("eliminate f", "comparison at points: "),
        ("labelings f p", "product: declined after"),
        ("check f p --labels 01", "arrangement: answered in"),
        ("shatter f", "layouts: answered in"),
        ("predict f p --params q", "dual norm: answered in"),
        ("matrix --make hadamard:4", "VC dimension: answered in"),
    ],
)
def test_verbose_adds_the_methods_to_stderr_and_nothing_else(line, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"f": MOVED, "p": "1\n5\n", "q": '{"a": 3}'}.items():
        Path(name).write_text(text)
    assert main([*line.split(), "--verbose", "--time", "60"]) == 0
    out, err = capsys.readouterr()
    assert expected in err and "method: " not in out
    assert main(line.split()) == 0 and "method: " not in capsys.readouterr().err


def test_the_manual_lists_the_prediction_methods_in_order():
    page = (Path(__file__).parents[1] / "docs" / "internals" / "prediction-methods.md").read_text(
        encoding="utf-8"
    )
    rows = page[page.index("| method |") :].split("\n\n")[0].splitlines()[2:]
    methods = [prediction.CLOSED_FORM, *prediction.METHODS]
    assert [row.split("|")[1].strip() for row in rows] == [method.name for method in methods]


def with_rule(monkeypatch, rule):
    monkeypatch.setattr(elimination, "METHODS", (elimination._rule("faulty", rule), *elimination.METHODS))


def eliminated(text):
    return crosscheck.checked_elimination(definable.parse(text).definition, Budget(120))


@pytest.mark.parametrize("fault", ["crash", "stray variable"])
def test_a_faulty_rule_is_dropped_and_the_others_eliminate(monkeypatch, fault):
    def stray(problem):
        return Rewrite("", "", formulas.test(formulas.Poly.generator(build.fresh("t")), formulas.GE))

    with_rule(monkeypatch, crash if fault == "crash" else stray)
    with pytest.warns(MethodDropped):
        result = eliminated(MOVED)
    assert names(result) == ["faulty"] and result.complete
    definable.parse(result.text)


def test_a_variable_that_leaves_its_quantifier_under_a_box_is_caught(monkeypatch):
    monkeypatch.setattr(linear_forms, "subformulas", lambda _: ())  # hides the inner quantifier
    with pytest.warns(MethodDropped, match="has t free"):
        report = definable.parse(TURNING).bound(time=1.5)
        result = eliminated(TURNING)
    assert report.vc.upper is None or report.vc.upper >= 3
    assert names(result) == ["linear form on a box"] and not result.complete


def test_a_stray_variable_from_another_pass_is_caught(monkeypatch):
    monkeypatch.setattr(engine, "to_node", lambda *_: build.ge(build.fresh("t")))
    with pytest.warns(MethodDropped, match="has t free"):
        assert not eliminated(MOVED).complete
    monkeypatch.setattr(tally, "readings", lambda _: [tally.WiderFormula(build.ge(build.fresh("t", BOUND)))])
    with pytest.warns(MethodDropped, match="has t free"):
        report = definable.parse(HALFPLANES).bound(time=0)
    assert "Goldberg–Jerrum" in names(report) and report.vc.upper == 3


def test_a_faulty_simplification_leaves_the_hypothesis_as_written(monkeypatch):
    monkeypatch.setattr("definable.analysis.hypothesis.simplest", lambda *_: build.ge(build.fresh("t")))
    with pytest.warns(MethodDropped, match="has t free"):
        report = definable.parse(HALFPLANES).bound(time=0)
    assert names(report) == ["simplification"] and report.vc.upper == 3


@pytest.mark.parametrize("wrong", ["x + 9/10 >= a", "x + 11/10 >= a", "x + 1 > a", "x >= a or x < a"])
def test_a_wrong_elimination_is_caught_at_points_and_not_used(monkeypatch, wrong):
    formula = definable.parse(f"input x param a hypothesis: {wrong}").definition.hypothesis
    monkeypatch.setattr(engine._Run, "rewritten", lambda *_: formula)
    monkeypatch.setattr(crosscheck, "_COMPARING", replace(crosscheck._COMPARING, at_most=60))
    with pytest.warns(MethodDropped, match="unlike the original"):
        result = eliminated(MOVED)
        checked = definable.parse(MOVED).check([[0], [Fraction(1, 100)]], [0, 1], time=60)
    assert names(result) == names(checked) == ["elimination"]
    assert not result.complete and checked.verdict


def test_points_lie_in_the_domain():
    definition = definable.parse(
        "input x[3] where sum(x) = 1 and x >= 0 param a where a^2 = 2 hypothesis: x[1] >= a/3"
    ).definition
    domain = build.and_(definition.input_domain, definition.parameter_domain)
    variables = definition.inputs + definition.parameters
    points = telling_points(definition.hypothesis, variables, domain, Budget(120))
    assert len(points) >= 3 and all(holds(domain, point) for point in points)


FALSE_ROUTES = {
    "dimension": lambda _: Bound(Reason("VC ≤ 2"), vc=2),
    "zero": lambda _: Bound(Reason("VC ≤ 0"), vc=0),
    "growth": lambda _: Bound(Reason("Π ≤ 7"), growth=Constant(7)),
    "crash": crash,
}


@pytest.mark.parametrize("fault", FALSE_ROUTES)
def test_a_false_upper_bound_does_not_print_as_exactly(monkeypatch, fault):
    monkeypatch.setattr(routes, "ROUTES", (route("faulty", FALSE_ROUTES[fault]), *routes.ROUTES))
    with pytest.warns(MethodDropped):
        report, found = (
            definable.parse(HALFPLANES).bound(time=60),
            definable.parse(HALFPLANES).shatter(time=60),
        )
    assert (report.vc.lower, report.vc.upper, report.growth(3)) == (3, 3, 8) and names(report) == ["faulty"]
    assert (found.size, found.is_largest, names(found)) == (3, True, ["faulty"])


@pytest.mark.parametrize("method", ["growth bound", "linear relaxation"])
def test_a_false_bound_does_not_end_a_list(monkeypatch, method):
    def too_few(*arguments):
        wider = count_bound.candidates(*arguments)
        return replace(wider, labelings=wider.labelings[:2]) if method == "linear relaxation" else None

    monkeypatch.setattr(enumeration, "candidates", too_few)
    definition = definable.parse("input x param a, b hypothesis: exp(a*x) + a >= b*x + b^3").definition
    rows = [(Fraction(value),) for value in (-1, 1, 1)]
    most = 2 if method == "growth bound" else 8
    with pytest.warns(MethodDropped):
        listed = enumeration.all_labelings(definition, rows, Budget(60), at_most=lambda *_: most)
    assert len(listed) == 4 and names(listed) == [method]


def test_each_engine_outlives_a_crash(monkeypatch):
    faulty, family = Method("faulty", crash), definable.parse(HALFPLANES)
    monkeypatch.setattr(enumeration, "METHODS", (faulty, *enumeration.METHODS))
    monkeypatch.setitem(decide_one._ENGINES, "auto", (faulty, *decide_one.METHODS))
    monkeypatch.setattr(search, "ROUND", (faulty, *search.ROUND))
    monkeypatch.setattr(prediction, "METHODS", {faulty: Reason("")} | prediction.METHODS)
    monkeypatch.setattr(
        analysis, "_STEPS", [analysis.MatrixMethod("faulty", crash, ("vc",), witness=True), *analysis._STEPS]
    )
    points = [[0, 0], [1, 0], [0, 1]]
    with pytest.warns(MethodDropped):
        listed, checked = family.labelings(points, time=60), family.check(points, [0, 1, 1], time=60)
        found, matrix = family.shatter(time=60), constructions.hadamard(4).analyse(time=60)
        response = definable.parse(MOVED).at(a=3).best_response([[2], [0]], time=60)  # a tie
    assert (len(listed), checked.verdict, found.size, matrix.vc.upper) == (8, True, 3, 2)
    assert response.status.tolist() == ["moved", "impossible"]
    assert all(names(result) == ["faulty"] for result in (listed, checked, found, matrix, response))


class Countdown(Budget):
    """It expires after some looks at the clock, however fast the machine is."""

    def __init__(self, looks):
        super().__init__()
        self.looks = looks

    @property
    def expired(self):
        self.looks -= 1
        return self.looks < 0


@pytest.mark.parametrize("seed", range(6))
def test_the_eluder_search_resumes_where_it_stopped(seed):
    concepts = Concepts(np.random.default_rng(seed).choice([-1, 1], (14, 12)).astype(np.int8))
    best, searched, turns = -1, Memo(concepts.count), 0
    while (turns := turns + 1) < 10_000:
        try:
            for found in eluder_search(concepts, best, Countdown(30), searched):
                best = found.size
            break
        except OutOfTime:
            pass
    assert 1 < turns < 10_000 and best == max(found.size for found in eluder_search(concepts, -1, Budget()))


@pytest.mark.parametrize("transposed", [False, True])
def test_a_lower_end_from_a_shattered_set_names_its_side_and_lines(transposed):
    half = np.array([[1, 1, a, b, c] for a in (1, -1) for b in (1, -1) for c in (1, -1)])
    entries = half.T if transposed else half
    reason = definable.SignMatrix(entries).analyse(time=60, only="coindex").lower_reasons["coindex"]
    assert reason.claim.endswith(f"shatter the {'rows' if transposed else 'columns'} [0, 2, 3, 4]")


def test_the_time_limit_holds_for_the_routes_on_a_large_formula():
    forests = definable.forests(10, 6, 6).under(definable.ball(1, p=1.5))
    report = quick_report(forests.definition, budget=Budget(0))
    assert report.vc.upper is None and "the time ran out" in report.obstacle
    assert report.error_bound(1000) == 1


def test_a_hopeless_count_is_not_carried_out(monkeypatch):
    monkeypatch.setattr(tally, "_HOPELESS", 1000)
    forests = definable.forests(3, 4, 3).under(definable.ball(1, p=1.5))
    assert "too many branches" in forests.bound(time=0).obstacle
    assert forests.error_bound(1000, time=0) == 1 and forests.rows_needed(0, time=0) is None
    assert forests.growth(9, time=0) == 512
    assert "too many branches" in forests._upper_report(60).routes[-1].reason  # elimination is not tried
