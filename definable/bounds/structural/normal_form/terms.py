"""Multiplying out, with the identities that part inputs from parameters."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import reduce

from definable.algebra.expand import fits, lowered, times
from definable.algebra.polynomials import Poly, degree_at_most, is_arithmetic
from definable.analysis.facts import Facts
from definable.bounds.structural.normal_form.cuts import fresh_term, has_input
from definable.errors import TooLarge
from definable.logic.signs import NON_NEGATIVE, POSITIVE
from definable.runtime import limits
from definable.syntax import build
from definable.syntax.nodes import BOUND, INPUT, PARAM, Node, Op, postorder
from definable.syntax.walk import fold, is_mixed, substitute

_SPARE_TERMS = 5_000  # an expansion may have this many terms more than a few for each node
_MOST_NAMED = 20_000  # terms on the way to a polynomial with named coefficients
_TOO_LARGE = "the formula is too large to multiply out"
_EXPONENTS = {Op.INV: Fraction(-1), Op.SQRT: Fraction(1, 2), Op.ABS: Fraction(1)}


def expanded(term: Node) -> Poly:
    """`term` multiplied out, with √t·√t read as t and |t|·|t| as t·t. It must be defined."""
    if not fits(term, _SPARE_TERMS, terms_a_node=4):
        raise TooLarge(_TOO_LARGE)
    p = Poly.of(term)
    roots = {g: None for m in p.terms for g, exponent in m if exponent > 1 and g.op in (Op.SQRT, Op.ABS)}
    if not roots:
        return p
    if max(exponent for m in p.terms for g, exponent in m if g in roots) > limits.EXPONENT:
        raise TooLarge("a power is too high to multiply out")
    return Poly.sum(
        expanded(build.mul(*[lowered(g, exponent) for g, exponent in key])) * factor if key else factor
        for key, factor in p.collect(roots.__contains__).items()
    )


def level_of(p: Poly) -> Poly:
    """The terms without inputs."""
    return p.split(INPUT)[1]


def shared_terms(options: list[Poly]) -> Poly:
    return Poly({m: c for m, c in options[0].terms.items() if all(o.terms.get(m) == c for o in options)})


def extreme(op: Op, options: list[Poly]) -> Poly:
    """Their max or min, with the terms that they all share outside it."""
    shared = shared_terms(options)
    choose = build.min_ if op is Op.MIN else build.max_
    return shared + Poly.of(choose(*[(option - shared).to_node() for option in options]))


def log_of_size(term: Node, facts: Facts) -> Node:
    """log |term| as a sum over its factors. The term must be defined, and not 0."""
    if term.op is Op.MUL:
        return build.add(*[log_of_size(factor, facts) for factor in term.args])
    if term.op in (Op.POW, Op.INV, Op.SQRT, Op.ABS):
        exponent = _EXPONENTS.get(term.op, term.value)
        return build.mul(build.num(exponent), log_of_size(term.args[0], facts))
    if term.op is Op.EXP:
        return term.args[0]
    if term.op is Op.RPOW and facts.term_signs(term.args[0]) == POSITIVE:
        return build.mul(term.args[1], log_of_size(term.args[0], facts))
    return build.log(term if facts.term_signs(term) <= NON_NEGATIVE else build.abs_(term))


def with_logarithms_opened(p: Poly, facts: Facts) -> Node | None:
    """The term with sums for the logarithms of products, if that parts their inputs from their parameters."""
    sums = {g: log_of_size(g.args[0], facts) for g in p.generators if g.op is Op.LOG and is_mixed(g)}
    if not sums or any(node.op is Op.LOG and is_mixed(node) for node in postorder(*sums.values())):
        return None
    return substitute(p.to_node(), sums)


def with_sums_opened(p: Poly) -> Poly:
    """exp, sin and cos of u(x) + v(a), as products of terms in x and terms in a."""
    mixed = [generator for generator in p.generators if is_mixed(generator)]
    if not mixed or any(generator.op not in (Op.EXP, Op.SIN, Op.COS) for generator in mixed):
        return p
    replacements = {}
    for generator in mixed:
        inner = expanded(generator.args[0])
        shift = level_of(inner)
        if (inner - shift).flags & PARAM:
            return p
        replacements[generator] = _of_sum(generator.op, (inner - shift).to_node(), shift.to_node())
    return expanded(substitute(p.to_node(), replacements))


def with_floors_opened(p: Poly) -> Node | None:
    """The term with ⌊u(x)⌋ + ⌊v(a)⌋ and a carry for each ⌊u(x) + v(a)⌋, if it has no other mixed function."""
    sums = {}
    for generator in filter(is_mixed, p.generators):
        if generator.op is not Op.FLOOR:
            return None
        u, v = (part.to_node() for part in expanded(generator.args[0]).split(INPUT))
        if u.flags & PARAM:
            return None
        whole = build.add(build.apply(Op.FLOOR, u), build.apply(Op.FLOOR, v))
        carries = build.ge(build.add(u, v), build.add(whole, build.ONE))
        sums[generator] = build.add(whole, build.if_(carries, build.ONE, build.ZERO))
    return substitute(p.to_node(), sums)


def with_named_coefficients(term: Node) -> Poly:
    """A defined polynomial in features, with a new parameter for each coefficient that is a long sum.

    They are named from the inside out, so the work grows with the products of features alone.
    """
    mixed = [node for node in postorder(term, within=PARAM) if is_mixed(node)]
    if term.flags & BOUND or not mixed or not all(map(is_arithmetic, mixed)):
        raise TooLarge(_TOO_LARGE)
    features = {node for node in postorder(term, within=INPUT) if has_input(node) and not is_arithmetic(node)}
    degree, left = degree_at_most(term, has_input), _MOST_NAMED
    if degree > limits.EXPONENT or math.comb(len(features) + degree, degree) > _SPARE_TERMS:
        raise TooLarge(_TOO_LARGE)

    def named(p: Poly) -> Poly:
        nonlocal left
        if (left := left - len(p.terms)) < 0:
            raise TooLarge(_TOO_LARGE)
        return Poly.sum(
            Poly({key: Fraction(1)}) * (fresh_term(PARAM) if len(c.terms) > 1 and c.flags & PARAM else c)
            for key, c in p.collect(has_input).items()
        )

    def visit(node: Node, args: list[Poly]) -> Poly:
        if not args:
            return fresh_term(PARAM) if node.flags & PARAM and node.args else expanded(node)
        if node.op is Op.ADD:
            return named(Poly.sum(args))
        return reduce(lambda p, q: named(times(p, q)), args * node.value if node.op is Op.POW else args)

    return fold(term, visit, is_mixed)


def _of_sum(op: Op, u: Node, v: Node) -> Node:
    if op is Op.EXP:
        return build.mul(build.exp(u), build.exp(v))
    sin_u, cos_u, sin_v, cos_v = (build.apply(f, term) for term in (u, v) for f in (Op.SIN, Op.COS))
    if op is Op.SIN:
        return build.dot((sin_u, cos_u), (cos_v, sin_v))
    return build.dot((cos_u, build.neg(sin_u)), (cos_v, sin_v))
