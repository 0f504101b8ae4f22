"""Cylindrical decomposition, short answers, and linear formulas with many cases."""

import random
from collections import Counter
from fractions import Fraction

import pytest

import definable
from benchmarks.classics import PROBLEMS, count_tests, definition_of
from definable.analysis.facts import Facts
from definable.bounds import schedule as bounds_schedule
from definable.eliminate import formulas, strategy
from definable.eliminate.conversion import from_node, to_node
from definable.eliminate.cylindrical import jobs, projection
from definable.eliminate.cylindrical.meter import LongStep, Meter
from definable.eliminate.cylindrical.method import solution_by_cells
from definable.eliminate.engine import eliminate_formula
from definable.eliminate.formulas import TRUE
from definable.eliminate.problem import FULL, QUICK
from definable.errors import OutOfTime
from definable.labelings.search.carried_witnesses import carried_cases
from definable.labelings.search.questions import Questions
from definable.language.statements import read_definition
from definable.logic.evaluate import Evaluator, bind
from definable.runtime.budget import Budget
from definable.solve.answer import UNKNOWN
from definable.solve.decide import satisfy
from definable.solve.rows import satisfy_rows
from definable.syntax import build
from definable.syntax.walk import substitute
from tests.eliminate import aimed_formulas, random_polynomials

SHARED = [name for name, problem in PROBLEMS.items() if problem.get("qepcad", "timeout") != "timeout"]
KNOWN = {
    "putnam-midpoints": "1 <= (x - 5)^2 + y^2 <= 4",
    "joukowsky-upper": "true",
    "period-9": "true",
    "period-9-abs": "true",
    "cubic-one": "true",
    "schur": "true",
    "robinson": "true",
    "continuity": "true",
    "cyclic-3": "false",
    "motzkin-form": "k <= 3",
    "folium": "x^3 + y^3 = 3*x*y",
}
AT_POINTS = [
    "quartic-root",
    "general-cubic-root",
    "parabola-offset",
    "lemniscate-range",
    "quintic-positive-ray",
]


def formula(text, free="a, b, c"):
    return read_definition(f"input u param {free} hypothesis: {text}", "<test>").hypothesis


def are_equivalent(first, second):
    return satisfy(build.not_(build.iff(first, second)), Budget(60)).satisfiable is False


def assert_same_at_points(original, result, variables, count=16):
    rng = random.Random(0)
    rows = [[Fraction(rng.randint(-4, 4), rng.randint(1, 2)) for _ in variables] for _ in range(count)]
    answers = satisfy_rows(original, variables, (), rows, 20, Budget(120), 1)
    ours = [Evaluator(result).holds(dict(zip(variables, row))) for row in rows]
    assert [answer.satisfiable for answer in answers] == ours


def test_the_answers_of_qepcad_come_out_with_no_more_tests():
    tests = Counter()
    for name in SHARED:
        definition, theirs = definition_of(name), definition_of(name, "qepcad").hypothesis
        result = eliminate_formula(definition.hypothesis, Budget(120))
        assert result.complete, name
        if len(definition.parameters) > 3:
            assert_same_at_points(theirs, result.formula, definition.parameters, 200)
        else:
            assert are_equivalent(result.formula, theirs), name
            tests.update(ours=count_tests(result.formula), theirs=count_tests(theirs))
    assert len(SHARED) == 17 and tests["ours"] <= tests["theirs"]


@pytest.mark.parametrize("name", KNOWN)
def test_known_answers(name):
    result = eliminate_formula(definition_of(name).hypothesis, Budget(120))
    assert result.complete and are_equivalent(result.formula, formula(KNOWN[name], "x, y, k"))


@pytest.mark.parametrize("name", AT_POINTS)
def test_higher_degrees_agree_with_z3(name):
    definition = definition_of(name)
    result = eliminate_formula(definition.hypothesis, Budget(120))
    assert result.complete
    assert_same_at_points(definition.hypothesis, result.formula, definition.parameters)


@pytest.mark.parametrize("kind", random_polynomials.KINDS)
def test_random_formulas_agree_with_z3(kind):
    counts = Counter()
    assert not [failure for seed in range(10) for failure in random_polynomials.compare(kind, seed, counts)]
    assert counts["formulas decided"] >= 9 and counts["points irrational"] >= 4
    assert counts["points true"] >= 10 and counts["points false"] >= 10


@pytest.mark.parametrize("kind", aimed_formulas.KINDS)
def test_formulas_aimed_at_the_shortcuts_agree_with_z3(kind):
    counts, seeds = Counter(), range(2 if kind == "linear" else 12)
    assert not [failure for seed in seeds for failure in aimed_formulas.compare(kind, seed, counts)]
    assert counts[kind] >= len(seeds) - 2 and counts[True] >= 5 and counts[True] + counts[False] >= 30


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (
            "exists x: x^2 = 2 and a > x and x > 0",
            "a > 0 and a^2 > 2",
        ),  # the two outer cells need a derivative
        ("exists x: a*x = b and x^3 > 1", "a = 0 and b = 0 or a*b > a^2"),  # the equation vanishes at a point
        ("exists x: a*x = b*c and x^3 > 1", "a = 0 and b*c = 0 or a*b*c > a^2"),  # and along lines
        ("forall x: (a^2 - 2)*x^3 + (b - a)*x + c >= 0", "a^2 = 2 and b = a and c >= 0"),
        ("exists x, y: x^2 = 2 and y^3 = x + a and y^2 = 3", "a^4 - 58*a^2 + 625 = 0"),
    ],
)
def test_decomposition_alone(text, answer):
    result = jobs.equivalent(from_node(formula(text), Budget()), TRUE, Meter(Budget(120)))
    assert are_equivalent(to_node(result, Facts(), Budget()), formula(answer))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("exists x: x^3 + x = a and abs(x) <= 1", "-2 <= a <= 2"),
        ("exists x: x^5 + x = sqrt(a) and x > 1", "a > 4"),
        ("exists x: x^3 + x = sqrt(2) and a > x^3 + x", "a > sqrt(2)"),
        ("exists x: x^3 + x = a*b + c*u + a*c and 1/x > 1", "0 < a*b + c*u + a*c < 2"),
    ],
)
def test_roots_branches_and_long_coefficients(text, answer):
    result = eliminate_formula(formula(text), Budget(120))
    assert result.complete and are_equivalent(result.formula, formula(answer))


def test_a_function_of_the_free_variables_is_a_coefficient():
    result = eliminate_formula(formula("exists x: x^5 + x = exp(a) and x > 1"), Budget(120))
    assert result.text == "exp(a) > 2"


def test_an_answer_is_minimised_and_may_lean_on_the_domain():
    result = eliminate_formula(definition_of("collision-ellipses").hypothesis, Budget(120))
    assert count_tests(result.formula) == 1 and "sqrt" not in result.text
    family = definable.parse("input x param a where a > 0 hypothesis: exists t: a*t^4 + x*t + 1 <= 0")
    assert count_tests(family.eliminate(time=120).definition.hypothesis) == 1


def test_a_long_step_moves_to_a_worker_that_keeps_the_deadline(monkeypatch):
    monkeypatch.setattr(projection, "_LONG_RESULTANT", 0)
    quartic = from_node(formula("forall x: x^4 + a*x + b > 0"), Budget())
    with pytest.raises(LongStep):
        jobs.equivalent(quartic, TRUE, Meter(Budget(120), most_work=10**6))
    result = to_node(jobs.equivalent(quartic, TRUE, Meter(Budget(120))), Facts(), Budget())
    assert are_equivalent(result, formula("256*b^3 > 27*a^4"))
    huge = formula("exists x: (x + a + b + c + 1)^17 + a*x^9 > 1 and (x - a*b - c)^16 + b < x")
    with pytest.raises(OutOfTime):
        jobs.equivalent(from_node(huge, Budget()), TRUE, Meter(Budget(0.5)))


def test_it_says_why_it_stopped():
    hard = formula("exists x, y: x^5*y + a*y^4 + b*x^3 > c and y^5*x + b*x^4 + c*y^3 = a and x^2 + y^2 < 1")
    assert eliminate_formula(hard, Budget(0.4)).obstacle == strategy.OUT_OF_TIME
    assert "at most 4 variables" in eliminate_formula(hard, Budget(120), effort=QUICK).obstacle
    assert "cannot be undone" in eliminate_formula(formula("exists x: x*sin(x) = a"), Budget(120)).obstacle


def test_a_solution_may_be_an_isolated_algebraic_point():
    text = "a^3 = 2 and (forall x: x^4 + b*x + a >= 0) and (exists x: x > 0 and x^4 + b*x + a = 0)"
    values = solution_by_cells(formula(text), Budget(120))
    assert Evaluator(formula("a^3 = 2 and 27*b^4 = 512 and b < 0")).holds(values)
    assert solution_by_cells(formula(f"{text} and b > -2"), Budget(120)) is None


@pytest.mark.parametrize("seed", range(8))
def test_linear_formulas_with_many_cases(seed):
    rng = random.Random(seed)

    def test():
        terms = [
            f"{rng.choice([-2, -1, 1, 2])}*{name}" for name in [*rng.sample("xyz", 2), rng.choice("ab0")]
        ]
        return f"{' + '.join(terms)} {rng.choice(['<', '<=', '=', '=', '>='])} {rng.randint(-2, 2)}"

    original = formula("exists x, y, z: " + " and ".join(f"({test()} or {test()})" for _ in range(8)))
    result = eliminate_formula(original, Budget(120), effort=QUICK)
    assert result.complete and "possible cases" in result.reason.steps[0].claim
    variables = read_definition("input u param a, b hypothesis: a > b", "<test>").parameters
    assert_same_at_points(original, result.formula, variables, 40)


def test_cases_are_not_listed_when_many_free_terms_make_most_of_them_possible():
    original = formula(
        "exists x, y, z: (y + z = b or x - 2*z <= sqrt(a)) and (y + z != a^2 or y + z = 1) and "
        "(x - y >= a*b or x - 2*z != a) and (z < b or z = 1) and "
        "(z <= a^2 or z = sqrt(a)) and (x - y >= 1 or y + z < abs(b)) and "
        "(z = a*b or x - y <= abs(b)) and (x - y != b or y + z = a*b)"
    )
    result = eliminate_formula(original, Budget(120), effort=QUICK)
    assert result.complete and "possible cases" not in result.reason.steps[0].claim
    variables = read_definition("input u param a, b hypothesis: a > b", "<test>").parameters
    assert_same_at_points(original, result.formula, variables)


ELLIPSES = """input u, v  param p, q, r where p > 0 and q > 0
hypothesis: exists s, t: s^2*p^2 + t^2*q^2 < p^2*q^2 and (s - u)^2 + (t - v)^2 < r^2"""


def test_labelings_finish_from_the_cells(monkeypatch):
    text = "input x param a, b hypothesis: exists t: t^3 + t = x - a and t^4 + t^2 < b"
    questions = Questions(read_definition(text, "<test>"), [[Fraction(x)] for x in range(3)])
    monkeypatch.setattr("definable.labelings.search.questions.satisfy", lambda *_: UNKNOWN)
    assert questions.decide({0: True, 1: False, 2: True}, Budget(240)).possible is False
    values = questions.decide({0: False, 1: True, 2: False}, Budget(240)).values
    assert definable.parse(text).at(a=values[0], b=values[1]).predict([[0], [1], [2]]).tolist() == [0, 1, 0]


def test_a_witness_is_carried_to_a_rejected_row():
    family = definable.parse(ELLIPSES)
    assert family.check([[7, 1], [9, 2]], [0, 1], time=120).status == "impossible"
    assert family.check([[7, 1], [9, 2]], [1, 0], time=120).status == "realized"


def test_carried_witnesses_never_refute_the_true_labels():
    decided = 0
    for seed in range(30):
        rng, sides = random.Random(seed), {True: [], False: [], None: []}
        body = aimed_formulas.random_body(
            rng, ["u", "u - 1", "sqrt(u)", "1/u"], ["1", "x", "sqrt(x)", "(1/y)"]
        )
        prefix = rng.choice(["exists", "not forall", "u > 1 or exists"])
        family = read_definition(f"input u param a hypothesis: {prefix} x, y: {body}", "<test>")
        for u in rng.sample(range(-2, 4), 4):
            row = substitute(family.hypothesis, bind([*family.inputs, *family.parameters], [Fraction(u)] * 2))
            sides[satisfy(row, Budget(20)).satisfiable].append(([Fraction(u)], row))
        if (cases := carried_cases(sides[True], sides[False])) is not None:
            decided += (verdict := satisfy(cases, Budget(5)).satisfiable) is True
            assert verdict is not False, body
    assert decided >= 8


def test_bound_counts_the_walls_that_are_left():
    family = definable.parse(
        "input x param a, b hypothesis: exists t: t^3 + t = x - a and t^5 + t > 2 and t^3 + t < b"
    )
    report = bounds_schedule.upper_report(family.definition, Budget(120))
    assert report.winner.name == "elimination" and report.vc.upper <= 3


def test_the_picture_of_the_cells():
    family = definable.parse("input x param a hypothesis: exists t: t^2 + x^2 + a^2 = 1")
    assert definable.plot.cells(family, time=120).axes[0].get_title().startswith("13 cells")
    assert "cells" in definable.explain(family, time=120).to_html()
    with pytest.raises(definable.InputError, match="two inputs or parameters"):
        definable.plot.cells(definable.halfspaces(2))


def test_an_answer_is_not_reused_under_other_facts():
    """Inside elimination a root is 0 outside its domain, which an answer for a^3 + a >= 0 need not know."""
    guarded = from_node(formula("exists x: x^3 + x = sqrt(a^3 + a) and x >= 0"), Budget())
    parts = [given for given in formulas.tests_in(guarded) if given.bound]
    total = formulas.quantified(True, formulas.quantified_variables(guarded), formulas.both(*parts))
    search = strategy.Strategy(total, Facts(), FULL)
    for facts in Facts().assuming([from_node(formula("a^3 + a >= 0"), Budget())]), Facts():
        result = search._decomposed(facts, total, Budget(120))
    assert result is TRUE
