"""Virtual substitution: ∃y F is F at finitely many test points, if y has degree at most 2."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from definable.algebra.expand import ONE, factored, raised, times
from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.eliminate.formulas import (
    EQ,
    FALSE,
    GE,
    GT,
    LE,
    LT,
    NE,
    TRUE,
    Formula,
    Test,
    both,
    either,
    has_quantifier,
    join,
    map_tests,
    operands,
    test,
    tests_in,
)
from definable.eliminate.problem import Problem, Rewrite
from definable.eliminate.rules.unfolding import unfolded
from definable.eliminate.simplify import simplified
from definable.eliminate.terms import bound_variables, functions_of
from definable.eliminate.virtual_substitution.elimination_set import Point, formula_at
from definable.errors import TooLarge
from definable.logic.signs import Signs, flipped
from definable.reason import Phrase, later, listing, phrase
from definable.syntax import build
from definable.syntax.increasing import INCREASING, WITHOUT_INVERSE
from definable.syntax.nodes import Node

_MOST_TRIED = 6
_METHOD = "virtual substitution"
_THEOREM = (
    "If a solution exists, one of finitely many test points is one: an infinity, a peak, or a place where a "
    "test turns true (Loos and Weispfenning). The roots of an equation are enough, unless it vanishes."
)


class _Substituted(NamedTuple):
    formula: Formula
    points: tuple[Point, ...]
    power: int = 1  # the points are values of this power of the variable


def virtual_steps(problem: Problem) -> Iterator[Rewrite]:
    """A step for each of a few variables that can go, the cheapest first."""
    ranked = sorted(problem.variables, key=lambda variable: _cost(problem, variable))
    for variable in ranked[:_MOST_TRIED]:
        holding = problem.holding[variable]
        try:
            found = _without(variable, both(*holding), problem)
        except TooLarge:
            continue
        if found is not None:
            formula = both(*problem.without(holding), found.formula)
            yield Rewrite(_METHOD, _THEOREM, formula, shown=(later(_in_words, variable, *found[1:]),))


def _in_words(variable: Node, points: tuple[Point, ...], power: int) -> Phrase:
    if not points:
        return phrase("the equation for {} has no root, or vanishes", build.power(variable, power))
    return phrase(
        "the test points for {} are {}, each where it is defined",
        build.power(variable, power),
        listing(point.in_words() for point in points),
    )


def _cost(problem: Problem, variable: Node) -> tuple[int, int, int, int]:
    problem.budget.check()
    tests = [t for t in tests_in(both(*problem.holding[variable])) if variable in t.bound]
    functions = sum(len(functions_of(t.poly, (variable,))) for t in tests)
    degrees = [t.poly.degree(lambda generator: generator is variable) for t in tests]
    solved = [d for t, d in zip(tests, degrees) if d and t.signs == EQ and t in problem.parts]
    return min(solved, default=3), functions, sum(degree**2 for degree in degrees), -variable.order


def _without(variable: Node, formula: Formula, problem: Problem) -> _Substituted | None:
    """The formula after one step. The variable stays only in the case where an equation for it vanishes."""
    if has_quantifier(formula):
        return None
    if (solved := _by_equation(variable, formula, problem)) is not None:
        return solved
    formula = unfolded(formula, (variable,), problem.facts, problem.budget)
    formula = _split_products(simplified(formula, problem.facts, problem.budget), variable)
    formula, power = _lower_powers(formula, variable)
    if (solved := _by_equation(variable, formula, problem)) is not None:
        return solved._replace(power=power)
    tests = [given for given in tests_in(formula) if variable in given.bound]
    choices = [_one_side(tests, variable, side, problem.facts) for side in (1, -1)]
    points = _extremes(tests, variable, problem.facts) or min(filter(None, choices), key=len, default=None)
    if points is None:
        return None
    return _Substituted(_at_any(formula, variable, points, problem), tuple(points), power)


def _at_any(formula: Formula, variable: Node, points: list[Point], problem: Problem) -> Formula:
    cases = (formula_at(formula, variable, point, problem.budget) for point in points)
    return join(False, (simplified(case, problem.facts, problem.budget) for case in cases))


def _by_equation(variable: Node, formula: Formula, problem: Problem) -> _Substituted | None:
    equations = [
        (len(coefficients), len(coefficients[-1].terms), part, coefficients)
        for part in operands(formula)
        if isinstance(part, Test) and part.signs == EQ and not functions_of(part.poly, (variable,))
        if len(coefficients := part.poly.coefficients(variable)) in (2, 3)
    ]
    if not equations:
        return None
    *_, equation, coefficients = min(equations, key=lambda entry: entry[:2])
    rest = both(*[part for part in operands(formula) if part is not equation])
    vanishing = both(*[test(coefficient, EQ) for coefficient in coefficients], rest)
    roots = _roots(coefficients, EQ, 1, problem.facts)
    return _Substituted(either(_at_any(rest, variable, roots, problem), vanishing), tuple(roots))


def _split_products(formula: Formula, variable: Node) -> Formula:
    """A test on each factor, where that lowers the degree in the variable."""

    def by_factors(factors: list[Poly], signs: Signs) -> Formula:
        first, *rest = factors
        if not rest:
            return test(first, signs)
        return either(
            both(test(first, GT), by_factors(rest, signs)),
            both(test(first, LT), by_factors(rest, flipped(signs))),
            test(first, EQ) if signs & EQ else FALSE,
        )

    def change(given: Test) -> Formula:
        scale, factors = factored(given.poly)
        holding = [factor for factor, _ in factors if variable in bound_variables(factor)]
        if len(holding) < 2 or any(count > 1 for _, count in factors):
            return given
        if len(holding) > 8:
            raise TooLarge("there are too many cases to write out")
        holding[0] = math.prod((f for f, _ in factors if f not in holding), start=holding[0])
        return by_factors(holding, given.signs if scale > 0 else flipped(given.signs))

    return map_tests(formula, (variable,), change)


def _lower_powers(formula: Formula, variable: Node) -> tuple[Formula, int]:
    """If only powers of y^n occur, y stands for y^n from here on. It gives n too."""
    tests = tests_in(formula)
    step = math.gcd(*[e for t in tests for monomial in t.poly.terms for g, e in monomial if g is variable])
    if step < 2 or any(functions_of(given.poly, (variable,)) for given in tests):
        return formula, 1
    y = Poly.generator(variable)

    def change(given: Test) -> Formula:
        coefficients = given.poly.coefficients(variable)[::step]
        return test(Poly.sum(c * raised(y, place) for place, c in enumerate(coefficients)), given.signs)

    return both(map_tests(formula, (variable,), change), TRUE if step % 2 else test(y, GE)), step


def _roots(coefficients: list[Poly], signs: Signs, side: int, facts: Facts) -> list[Point]:
    """The points where a test of degree 1 or 2 can turn true, on the way right (side 1) or left (−1)."""
    rising, falling = (LT, GT)[::side], (GT, LT)[::side]  # the signs before and after a root
    wanted = [
        slope
        for slope, (before, after) in ((1, rising), (-1, falling))
        if (not signs & before if signs & EQ else signs & after)
    ]
    nudge = 0 if signs & EQ else side
    c, b, *square = coefficients
    flat = test(square[0], EQ) if square else TRUE
    points = []
    if b_signs := facts.signs(b) & frozenset(wanted):
        points.append(Point(-c, b, both(flat, test(b, b_signs)), b_signs, nudge))
    if square and (a_signs := facts.signs(square[0]) & NE):
        radicand = times(b, b) - times(square[0], c) * 4
        guard = both(test(square[0], a_signs), test(radicand, GE))
        points += [Point(-b, square[0] * 2, guard, a_signs, nudge, slope, radicand) for slope in wanted]
    return [point for point in points if point.guard is not FALSE]


def _one_side(tests: list[Test], variable: Node, side: int, facts: Facts) -> list[Point] | None:
    """An infinity, and every point where an interval of solutions can start, seen from there."""
    points = [Point(None, nudge=side)]
    for given in tests:
        if functions_of(given.poly, (variable,)):
            if _turns_true(given, variable) != -side:
                return None
        elif len(coefficients := given.poly.coefficients(variable)) > 3:
            return None
        else:
            points += _roots(coefficients, given.signs, side, facts)
    return list(dict.fromkeys(map(_plainest, points)))


def _plainest(point: Point) -> Point:
    if point.top is None or point.root or not (bottom := point.bottom.constant):
        return point
    return replace(point, top=point.top * (1 / bottom), bottom=ONE, bottom_signs=GT)


def _turns_true(given: Test, variable: Node) -> int:
    """For an inequality on c·erf(y) + rest or c·atan(y) + rest, the way in which y helps it. Otherwise 0."""
    function, *others = functions_of(given.poly, (variable,))
    if others or function.op not in WITHOUT_INVERSE or function.args[0] is not variable:
        return 0
    if None in INCREASING[function.op].limits:
        return 0
    rest, slope, *higher = given.slack.coefficients(function)
    if higher or not given.is_inequality or not slope.constant or variable in bound_variables(rest):
        return 0
    return 1 if slope.constant > 0 else -1


def _extremes(tests: list[Test], variable: Node, facts: Facts) -> list[Point] | None:
    """With one inequality of degree 2 or 3 among linear tests, its peak and their ends will do."""
    if any(functions_of(given.poly, (variable,)) for given in tests):
        return None
    curved = [given for given in tests if len(given.poly.coefficients(variable)) > 2]
    if len(curved) != 1 or not curved[0].is_inequality:
        return None
    slope = curved[0].slack.derivative(variable).coefficients(variable)
    if len(slope) > 3:
        return None
    linear = [given for given in tests if given is not curved[0]]
    ends = [point for side in (1, -1) for point in _one_side(linear, variable, side, facts) or ()]
    return list(dict.fromkeys([*ends, *_roots(slope, LE, 1, facts)]))
