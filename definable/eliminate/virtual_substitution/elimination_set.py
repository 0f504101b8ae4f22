"""Test points, and the truth of a formula at one, with no division and no limit (Weispfenning)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from definable.algebra.expand import ONE, ZERO, poly_of, times, with_generators
from definable.algebra.polynomials import Poly
from definable.eliminate.formulas import (
    EQ,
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
    map_tests,
    negation,
    test,
)
from definable.eliminate.terms import functions_of, power, quotient, with_values
from definable.logic.signs import ANY, Signs, flipped
from definable.reason import Phrase, phrase
from definable.runtime.budget import Budget
from definable.syntax import build
from definable.syntax.increasing import INCREASING
from definable.syntax.nodes import BOUND, Node

_HALF = build.num(Fraction(1, 2))
SignFormula = Callable[[Poly, Signs], Formula]


@dataclass(frozen=True)
class Point:
    """(top + root·√radicand)/bottom, where the guard holds, moved by an infinitesimal if `nudge` is ±1.

    With no `top` it is the infinity from which `nudge` leads to the real numbers.
    """

    top: Poly | None
    bottom: Poly = ONE
    guard: Formula = TRUE  # implies that the radicand is at least 0
    bottom_signs: Signs = GT  # GT, LT or NE, where the guard holds
    nudge: int = 0
    root: int = 0
    radicand: Poly = ZERO

    def in_words(self) -> Phrase:
        if self.top is None:
            return Phrase("−∞" if self.nudge > 0 else "∞")
        root = build.mul(build.num(self.root), build.sqrt(self.radicand.to_node()))
        top = build.add(self.top.to_node(), root) if self.root else self.top.to_node()
        side = {1: "just above ", 0: "", -1: "just below "}[self.nudge]
        return phrase(side + "{}", build.div(top, self.bottom.to_node()))


def formula_at(formula: Formula, variable: Node, point: Point, budget: Budget) -> Formula:
    """The guard of the point, and the formula there.

    A function of the variable needs a plain point, unless its test is on `c·f(variable) + rest`
    for a number c and f = erf or atan.
    """

    def change(given: Test) -> Formula:
        budget.check()
        if functions := functions_of(given.poly, (variable,)):
            return _function_at(given, functions[0], variable, point)
        coefficients = given.poly.coefficients(variable)
        if point.top is None:
            leading = [c * (-point.nudge) ** place for place, c in enumerate(coefficients)][::-1]
            return _first_sign(leading, given.signs, test)
        derivatives = [given.poly]
        for _ in range(len(coefficients) - 1 if point.nudge else 0):
            derivatives.append(derivatives[-1].derivative(variable) * point.nudge)
        return _first_sign(
            derivatives, given.signs, lambda p, signs: _sign_at(p, signs, variable, point, budget)
        )

    return both(point.guard, map_tests(formula, (variable,), change))


def _first_sign(sequence: list[Poly], signs: Signs, sign_is: SignFormula) -> Formula:
    """The first member that is not 0 has one of the signs. If there is none, the sign is 0."""
    if signs in (EQ, NE):
        vanishes = both(*[sign_is(member, EQ) for member in sequence])
        return vanishes if signs == EQ else negation(vanishes)
    formula = sign_is(sequence[-1], signs)
    for member in reversed(sequence[:-1]):
        formula = either(sign_is(member, signs & NE), both(sign_is(member, EQ), formula))
    return formula


def _sign_at(p: Poly, signs: Signs, variable: Node, point: Point, budget: Budget) -> Formula:
    assert point.top is not None
    *lower, rational = p.coefficients(variable)
    radical, scale = ZERO, ONE
    for coefficient in reversed(lower):  # Horner's rule on bottom^degree·p
        budget.check()
        scale = times(scale, point.bottom)
        rational, radical = (
            times(rational, point.top)
            + times(radical, point.radicand) * point.root
            + times(coefficient, scale),
            times(radical, point.top) + rational * point.root,
        )
    if len(lower) % 2 and signs not in (EQ, NE):
        if point.bottom_signs == NE:
            rational, radical = times(rational, point.bottom), times(radical, point.bottom)
        elif point.bottom_signs == LT:
            signs = flipped(signs)
    if not radical:
        return test(rational, signs)
    if not (point.radicand.flags | rational.flags | radical.flags) & BOUND:
        return test(rational + times(radical, power(point.radicand, _HALF)), signs)
    return _radical_sign(rational, radical, point.radicand, signs)


def _radical_sign(a: Poly, b: Poly, radicand: Poly, signs: Signs) -> Formula:
    """The sign of a + b·√radicand, by polynomials alone."""
    if not signs & EQ:
        return negation(_radical_sign(a, b, radicand, ANY - signs))
    if signs == LE:
        return _radical_sign(-a, -b, radicand, GE)
    excess = times(a, a) - times(times(b, b), radicand)
    if signs == EQ:
        return both(test(times(a, b), LE), test(excess, EQ))
    return either(both(test(a, GE), test(excess, GE)), both(test(b, GE), test(excess, LE)))


def _function_at(given: Test, function: Node, variable: Node, point: Point) -> Formula:
    if point.top is None:
        limit = INCREASING[function.op].limits[point.nudge < 0]
        assert limit is not None
        value = with_generators(given.poly, {function: poly_of(limit)})
    else:
        place = quotient(point.top + power(point.radicand, _HALF) * point.root, point.bottom)
        value = with_values(given.poly, {variable: place})
    if not point.nudge:
        return test(value, given.signs)
    return _first_sign([value, given.poly.coefficients(function)[1] * point.nudge], given.signs, test)
