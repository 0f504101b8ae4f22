"""Bounds from the parts of a formula, and from the regions of the inputs."""

from __future__ import annotations

from definable.bounds.growth import Constant, product, total
from definable.bounds.route import Bound
from definable.bounds.structure.cuts import has_parameter, merged, negated, with_tests
from definable.bounds.structure.switches import Best, Union, settled
from definable.reason import Reason
from definable.syntax.nodes import Op

_MOST_PARTS = 40


def product_of_parts(union: Union, best: Best) -> Bound | None:
    """The labeling of a conjunction or a disjunction follows from those of its parts."""
    case = union.only
    if case is None or case.formula.op not in (Op.AND, Op.OR) or len(case.formula.args) > _MOST_PARTS:
        return None
    bounds = []
    for part in case.formula.args:
        if (bound := best(settled(part, case.facts))) is None:
            return None
        bounds.append(bound)
    growth = total([product(bound.best_growth for bound in bounds)] + [Constant(1)] * len(union.trivial))
    reason = Reason(
        f"Π(m) ≤ {growth}",
        "A Boolean function of parts has at most the product of their numbers of labelings.",
        (f"none of the {len(bounds)} parts holds a variable that is bound outside it",),
        steps=tuple(dict.fromkeys(bound.reason for bound in bounds)),
    )
    return Bound(reason, growth=growth)


def sum_of_regions(union: Union, best: Best) -> Bound | None:
    """A test without parameters splits the inputs in two, and a shattered set with them."""
    case = union.only
    if case is None or not has_parameter(case.formula):
        return None
    border = next((test for test in case.tests if not has_parameter(test)), None)
    if border is None:
        return None
    sizes, reasons = [], []
    for holds, test in ((True, border), (False, negated(border))):
        facts = case.facts.assuming([test])
        formula = merged(facts.simplified(with_tests(case.formula, {border: holds}.get)))
        bound = best(settled(formula, facts, union.trivial))
        if bound is None or bound.dimension is None:
            return None
        sizes.append(bound.dimension)
        reasons.append(bound.reason)
    theorem = "The part of a shattered set that lies in a region is shattered."
    condition = "a test without parameters splits the inputs into two regions"
    claim = f"VC ≤ {sizes[0]} + {sizes[1]}"
    return Bound(Reason(claim, theorem, (condition,), border, tuple(reasons)), sum(sizes))
