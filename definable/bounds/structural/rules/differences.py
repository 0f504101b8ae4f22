"""A curve against a level, as for a pseudo-dimension: two curves cross only so often."""

from __future__ import annotations

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import cut_of, is_inequality, make_test
from definable.bounds.structural.normal_form.switches import Case, Union
from definable.bounds.structural.normal_form.terms import extreme
from definable.bounds.structural.rules.line import Changes, feature_of
from definable.bounds.structural.rules.sign_changes import words_of_test
from definable.reason import Phrase, Reason, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, Node, Op
from definable.syntax.walk import fold, free_variables, is_compound, is_mixed, substitute

_MOST_TERMS = 200


def differences(union: Union) -> Bound | None:
    case = union.only
    if case is None or (found := _curve_and_level(case)) is None:
        return None
    curve, level = found
    parameters = free_variables(curve.to_node(), PARAM)
    other = substitute(curve.to_node(), dict(zip(parameters, build.fresh_copies(parameters, PARAM))))
    above = make_test(Op.GT, curve - Poly.of(other))
    if (along := feature_of([above])) is None or (counted := words_of_test(above, along, case.facts)) is None:
        return None
    vc = max(min(counted.words), 1)
    shown = (
        phrase("f_a is {}, which is defined wherever the given tests hold, and g is {}", curve, level),
        *[Phrase("the tests are joined by a minimum for each `and`, and a maximum for each `or`")]
        * (len(case.tests) > 1),
        phrase(f"f_b is {{}}. The cited step is about f_a − f_b > 0, and gives n = {vc}", other),
    )
    steps = Changes(above, along, counted.words, {above: counted}, {}).steps
    return Bound(Reason(f"VC ≤ {vc}", steps=steps, by=theorems.DIFFERENCES, objects=shown), vc)


def _curve_and_level(case: Case) -> tuple[Poly, Poly] | None:
    """f_a and g. Tests with one level may be joined: `and` takes the least curve, and `or` the largest."""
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
    return (curve, level) if any(map(is_mixed, case.tests)) and curve.flags & INPUT else None
