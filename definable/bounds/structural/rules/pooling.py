"""One test that is applied to several features, as in max-pooling."""

from __future__ import annotations

from definable import theorems
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import (
    NOTHING,
    cut_of,
    has_parameter,
    is_inequality,
    make_test,
)
from definable.bounds.structural.normal_form.peeling import as_product
from definable.bounds.structural.normal_form.switches import Best, Case, Union
from definable.bounds.structural.normal_form.terms import extreme
from definable.reason import Reason, clauses, listing, phrase
from definable.syntax.build import FALSE
from definable.syntax.nodes import Op


def pooled_cuts(union: Union, best: Best) -> Bound | None:
    """Of the cuts on p + α(a)·g_i(x), the one with the largest or the least g_i decides, by the sign of α."""
    if (case := union.only) is None or case.formula.op not in (Op.AND, Op.OR):
        return None
    first, *others = case.formula.args
    if not is_inequality(first) or any(test.op is not first.op for test in others):
        return None
    if not all(cut_of(test).separated for test in case.formula.args):
        return None
    p, slopes, features = cut_of(first).poly, set(), [NOTHING]
    for test in others:
        if (product := as_product(cut_of(test).poly - p)) is None:
            return None
        slopes.add(product[0])
        features.append(product[1])
    if len(slopes) > 1 or not has_parameter((slope := slopes.pop()).to_node()):
        return None
    extremes = (Op.MAX, Op.MIN) if case.formula.op is Op.OR else (Op.MIN, Op.MAX)
    cases = tuple(
        Case(make_test(first.op, p + slope * extreme(op, features)), case.facts.assuming([side]))
        for side, op in zip((make_test(Op.GE, slope), make_test(Op.GT, -slope)), extremes)
        if case.facts.simplified(side) is not FALSE
    )
    shown = (
        phrase("p is {}, α is {}, and the g_i are {}", p, slope, listing(features)),
        phrase("the cases are {}", clauses(each.described for each in cases)),
    )
    step = Reason("one cut decides in each case", by=theorems.POOLED_CUTS, objects=shown, leads=True)
    bound = best(Union(cases, union.trivial))
    return bound and bound.after(step)
