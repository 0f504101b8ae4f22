"""Unions of lines, circles and other zero sets: a union is the zero set of the product."""

from __future__ import annotations

import math

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.algebra.spans import Span
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import UNIT, cut_of, has_input, has_parameter, negated
from definable.bounds.structural.normal_form.switches import Union
from definable.reason import Reason, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import Op
from definable.syntax.walk import disjuncts, substitute

_MOST_TERMS = 2_500


def zero_sets(union: Union) -> Bound | None:
    if (case := union.only) is None or not all(
        test.op is Op.EQ and cut_of(test).separated for test in case.tests
    ):
        return None
    label = disjuncts(case.formula)[0].op is Op.EQ
    equations = disjuncts(case.formula if label else negated(case.formula))
    if not all(test.op is Op.EQ for test in equations):
        return None
    factors = [cut_of(test).poly for test in equations]
    if math.prod(len(p.terms) for p in factors) > _MOST_TERMS:
        return None
    product = math.prod(factors, start=UNIT)
    rows = dict.fromkeys(row.normalized() for row in product.collect(lambda g: not has_input(g)).values())
    size = Span().extend(rows).dimension
    shown = (
        phrase(f"the {'formula' if label else 'complement'} says that one of {{}} is 0", listing(factors)),
        phrase(f"their product lies in the span of {{}}, which has dimension D = {size}", listing(rows)),
    )
    conditions = []
    if label not in union.trivial and all(_never_vanishes(p, case.facts) for p in factors):
        size -= 1
        conditions.append("no allowed parameters make all the coefficients of a factor 0")
    vc = max(size, int(bool(union.trivial)))
    return Bound(Reason(f"VC ≤ {vc}", conditions=tuple(conditions), by=theorems.ZERO_SETS, objects=shown), vc)


def _never_vanishes(p: Poly, facts: CaseFacts) -> bool:
    """Whether some coefficient is never 0, or some fact fails when those that are one parameter are all 0."""
    coefficients = p.collect(has_input).values()
    if any(0 not in facts.signs(c) for c in coefficients):
        return True
    zeros = {c.generators[0]: build.ZERO for c in coefficients if len(c.terms) == 1 == c.degree()}
    values = ((q, substitute(q.to_node(), zeros)) for q in facts.compared if has_parameter(q.to_node()))
    return any(value.op is Op.NUM and 0 not in facts.signs(q - value.value) for q, value in values)
