"""A curve against a level, as for a pseudo-dimension: two curves cross only so often."""

from __future__ import annotations

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import UNIT, cut_of, is_inequality, make_test
from definable.bounds.structural.normal_form.switches import Case, Union
from definable.bounds.structural.normal_form.terms import extreme
from definable.bounds.structural.rules.line import Changes, feature_of
from definable.bounds.structural.rules.sign_changes import words_of_test
from definable.reason import Phrase, Reason, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, Node, Op
from definable.syntax.walk import fold, free_variables, is_compound, is_mixed, substitute

_MOST_TERMS, _MOST_MULTIPLIED = 200, 16


def differences(union: Union) -> Bound | None:
    if (case := union.only) is None:
        return None
    readings = (read(case) for read in (_curve_and_level, _quotient_and_level))
    return next(filter(None, (_by_crossings(case, *found) for found in readings if found)), None)


def _by_crossings(case: Case, top: Poly, bottom: Poly, level: Poly) -> Bound | None:
    parameters = free_variables(case.formula, PARAM)
    copies = dict(zip(parameters, build.fresh_copies(parameters, PARAM)))
    other_top, other_bottom = (Poly.of(substitute(p.to_node(), copies)) for p in (top, bottom))
    above = make_test(Op.GT, top * other_bottom - other_top * bottom)
    curve = build.div(top.to_node(), bottom.to_node())
    if (along := feature_of([above])) is None or (counted := words_of_test(above, along, case.facts)) is None:
        return None
    vc = max(min(counted.words), 1)
    shown = (
        phrase("f_a is {}, which is defined wherever the given tests hold, and g is {}", curve, level),
        *[Phrase("the tests are joined by a minimum for each `and`, and a maximum for each `or`")]
        * (len(case.tests) > 1),
        phrase(
            f"f_b is {{}}. The cited step is about f_a − f_b > 0, and gives n = {vc}",
            substitute(curve, copies),
        ),
        *[Phrase("the divisors are positive, and are multiplied out")] * (bottom != UNIT),
    )
    steps = Changes(above, along, counted.words, {above: counted}, {}).steps
    return Bound(Reason(f"VC ≤ {vc}", steps=steps, by=theorems.DIFFERENCES, objects=shown), vc)


def _quotient_and_level(case: Case) -> tuple[Poly, Poly, Poly] | None:
    """The dividend and the positive divisor of f_a, and g, for a test that was multiplied by that divisor."""
    if not is_inequality(case.formula) or len((p := cut_of(case.formula).poly).terms) > _MOST_MULTIPLIED:
        return None
    if len(inputs := free_variables(case.formula, INPUT)) != 2:
        return None
    for level in inputs:
        top, *rest = p.coefficients(level)
        if len(rest) != 1 or any(level in free_variables(part.to_node()) for part in (top, *rest)):
            continue
        if side := case.facts.side(rest[0]):
            return top, rest[0] * side, Poly.generator(level) * side
    return None


def _curve_and_level(case: Case) -> tuple[Poly, Poly, Poly] | None:
    """f_a, the divisor 1, and g. Tests with one level are joined: `and` by min, and `or` by max."""
    if not all(is_inequality(test) and test.op is case.tests[0].op for test in case.tests):
        return None
    polynomials = {test: cut_of(test).poly for test in case.tests}
    if sum(len(p.terms) for p in polynomials.values()) > _MOST_TERMS:
        return None
    levels = {test: p.split(PARAM)[1].split(INPUT)[0] for test, p in polynomials.items()}
    if not all(levels.values()) or len(shared := {level.primitive() for level in levels.values()}) != 1:
        return None
    (level,) = shared

    def visit(node: Node, args: list[Poly]) -> Poly:
        if args:
            return extreme(Op.MIN if node.op is Op.AND else Op.MAX, args)
        return polynomials[node] * (level.leading_coefficient / levels[node].leading_coefficient) - level

    curve = fold(case.formula, visit, is_compound)
    return (curve, UNIT, level) if any(map(is_mixed, case.tests)) and curve.flags & INPUT else None
