"""Ellipsoids that are given by their foci."""

from __future__ import annotations

from fractions import Fraction

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import cut_of, has_input, is_inequality, negated
from definable.bounds.structural.normal_form.switches import Case, Union
from definable.bounds.structural.normal_form.terms import expanded
from definable.bounds.structural.rules.hulls import quadratic_cut
from definable.bounds.structural.rules.linear import linear
from definable.reason import Reason, listing, phrase
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import is_mixed

_MOST_FEATURES = 40


def by_foci(union: Union) -> Bound | None:
    """A limit on the sum of the distances to two points is a quadratic cut."""
    if (case := union.only) is None or not is_inequality(case.formula):
        return None
    p = cut_of(case.formula).poly
    roots = [generator for generator in p.generators if has_input(generator)]
    if len(roots) != 2 or any(root.op is not Op.SQRT for root in roots):
        return None
    parts = p.collect(has_input)
    parts.pop((), None)
    factors = {part.constant for part in parts.values()}
    if parts.keys() != {((root, 1),) for root in roots} or len(factors) > 1 or not (factor := factors.pop()):
        return None
    weights, others = (_weights_of_distance(expanded(root.args[0])) for root in roots)
    if not weights or weights != others:
        return None
    inside = quadratic_cut([Poly.generator(feature) for feature in weights])
    test = inside if factor < 0 else negated(inside)
    cut = Union((Case(test, case.facts),), union.trivial)
    shown = phrase("g is {}, and the two distances are {}", listing(weights), listing(roots))
    claim = "each hypothesis agrees with a quadratic cut"
    step = Reason(claim, formula=test, by=theorems.FOCI, objects=(shown,), leads=True)
    bound = linear(cut)
    return bound and bound.about(cut.described).after(step)


def _weights_of_distance(square: Poly) -> dict[Node, Fraction] | None:
    """Each feature g with its number c > 0, if the term is Σ c·(g − f)² for terms f without inputs."""
    features = [generator for generator in square.generators if has_input(generator)]
    if len(features) > _MOST_FEATURES or any(map(is_mixed, features)):
        return None
    parts, weights = square.collect(has_input), {}
    for feature in features:
        weight = parts.get(((feature, 2),), Poly({})).constant
        if not weight or weight < 0:
            return None
        offset = parts.get(((feature, 1),), Poly({})) * (1 / (2 * weight))
        square -= (Poly.generator(feature) + offset) ** 2 * weight
        weights[feature] = weight
    return None if square else weights
