"""Bounds from the parts of a formula, and from the regions of the inputs."""

from __future__ import annotations

from definable import theorems
from definable.bounds.growth import Constant, product, total
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.connectives import branching
from definable.bounds.structural.normal_form.cuts import (
    cut_of,
    fresh_term,
    has_input,
    has_parameter,
    is_inequality,
    make_test,
    negated,
    opaque_test,
)
from definable.bounds.structural.normal_form.switches import (
    Best,
    Case,
    Union,
    counts_of,
    least_bound,
    settled,
    sides_of,
)
from definable.bounds.structural.rules.linear import joint_rank, linear
from definable.reason import Reason, listing, phrase
from definable.syntax.nodes import PARAM, Node, Op

_MOST_PARTS, _MOST_BORDERS = 40, 4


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
        conditions=("each constant labeling adds 1",) * bool(union.trivial),
        steps=tuple(dict.fromkeys(step for bound in bounds for step in bound.premises)),
        by=theorems.PRODUCT,
        objects=(counts_of(case.formula.args, bounds),),
    )
    return Bound(reason, growth=growth)


def sum_of_regions(union: Union, best: Best) -> Bound | None:
    """A test without parameters splits the inputs in two, and a shattered set with them."""
    case = union.only
    if case is None or not has_parameter(case.formula):
        return None
    if (border := _border(case)) is None:
        return None
    sides = sides_of(case, border)
    options = [_glued(union, border, sides[0].formula, sides[1].formula)]
    if not union.trivial:  # a constant labeling would not stay one
        other = negated(sides[1].formula)
        if other is sides[0].formula:
            return _flipped(best(settled(other, case.facts)), border, other)
        options.append(
            _flipped(
                _glued(union, border, sides[0].formula, other),
                border,
                branching(border, sides[0].formula, other),
            )
        )
    inside, outside = (best(settled(side.formula, side.facts, union.trivial)) for side in sides)
    if inside and outside and inside.dimension is not None and outside.dimension is not None:
        claim = f"VC ≤ {inside.dimension} + {outside.dimension} = {inside.dimension + outside.dimension}"
        shown = phrase(
            "the formula is {} where {} holds, and {} where it fails",
            sides[0].formula,
            border,
            sides[1].formula,
        )
        reason = Reason(
            claim, steps=(inside.derivation, outside.derivation), by=theorems.TWO_SIDES, objects=(shown,)
        )
        options.append(Bound(reason, inside.dimension + outside.dimension))
    if not union.trivial and sum(not has_parameter(test) for test in case.tests) <= _MOST_BORDERS:
        options.append(_with_shared_weights(sides))
    return least_bound(options)


def _border(case: Case) -> Node | None:
    return next((test for test in case.tests if not has_parameter(test)), None)


def _with_shared_weights(regions: list[Case]) -> Bound | None:
    """With one cut or a fixed label in each region, a term of the parameters counts once for all."""
    regions, cuts = list(regions), dict[Node, None]()
    for region in regions:
        if not has_parameter(region.formula):
            continue
        if (border := _border(region)) is not None:
            regions += sides_of(region, border)
        elif is_inequality(region.formula) and cut_of(region.formula).separated:
            cuts[region.formula] = None
        else:
            return None
    if not cuts:
        return None
    rank = joint_rank(list(cuts))
    words = "in each region of the tests without parameters, the label is fixed or is one of the cuts {}"
    size = f"the terms of the parameters in their coefficients span r = {rank} dimensions, and each f_v is 0"
    shown = (phrase(words, listing(cuts)),)
    return Bound(Reason(f"VC ≤ {rank}", conditions=(size,), by=theorems.SHARED_WEIGHTS, objects=shown), rank)


def _flipped(bound: Bound | None, border: Node, formula: Node) -> Bound | None:
    shown = (phrase("R is the set where {} holds", border),)
    claim = "exchanging the two labels outside R changes no count, and gives this formula"
    return bound and bound.after(
        Reason(claim, formula=formula, by=theorems.EXCHANGED_LABELS, objects=shown, leads=True)
    )


def _glued(union: Union, border: Node, inside: Node, outside: Node) -> Bound | None:
    """One cut in each region makes one cut, with the indicator of the region as a feature."""
    if not is_inequality(inside) or not is_inequality(outside):
        return None
    p, q = cut_of(inside).poly, cut_of(outside).poly
    # The two were scaled apart, so bring them back to agree on a term.
    shared = [m for m in p.terms if p.terms[m] * q.terms.get(m, 0) > 0 and any(has_input(g) for g, _ in m)]
    if shared:
        p *= q.terms[shared[0]] / p.terms[shared[0]]
    indicator = cut_of(opaque_test(border)).poly
    shown = [phrase("p is {}, q is {}, and z is {}", p, q, indicator)]
    if inside.op is not outside.op:
        margin = fresh_term(PARAM) ** 2
        p += margin if inside.op is Op.GE else -margin
        shown.append(phrase("the small constant is {}", margin))
    test = make_test(outside.op, q + indicator * (p - q))
    glued = Union((Case(test, union.cases[0].facts),), union.trivial)
    if (bound := linear(glued)) is None:
        return None
    claim = "the cuts on the two sides are one cut"
    step = Reason(claim, formula=test, by=theorems.GLUED_CUTS, objects=tuple(shown), leads=True)
    return bound.about(glued.described).after(step)
