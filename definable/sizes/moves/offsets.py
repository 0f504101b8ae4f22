"""Moves that are the same at every point, or one set that is scaled for each point."""

from __future__ import annotations

from fractions import Fraction

import sympy

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.homogeneity import homogeneous_degree
from definable.logic.signs import NON_NEGATIVE, NON_ZERO
from definable.runtime.methods import Declined
from definable.sizes.counts import ONE, Count, when_large
from definable.sizes.exact.expansion import expanded, products
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, as_exists
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.moves.block import Block, degree_in_moves, is_linear_in_moves, scores
from definable.sizes.moves.steps import guessed_origins, in_steps, multiplied_out
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound, Weights
from definable.sizes.rules.spans import Ray, family_of, rank, rays
from definable.syntax import build, indexed
from definable.syntax.indexed import free_indices
from definable.syntax.nodes import BOUND, INPUT, OPEN, PARAM, QUANTIFIER, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold


def _at_the_row(score: Ray) -> tuple[Count, frozenset[Node] | None]:
    """How many weights the inputs have in a score of the steps, and their families if those are fixed."""
    weighted = [product for product in score.weighted if product.reading(INPUT)]
    families = None if score.may_turn else frozenset(family_of(product, PARAM) for product in weighted)
    return rank(weighted) + score.turned_parts, families


def fixed_moves(family: OpenClass) -> OpenBound | Declined:
    test = family.label
    if not test.flags & QUANTIFIER:
        return Declined("nothing moves")
    while test.op in (Op.AND, Op.OR, *QUANTIFIERS):
        test, *more = [part for part in test.args if part.flags & PARAM]
        if more:
            return Declined("the parameters are not in one inequality")
    moves = fold(
        family.label, lambda n, args: _HOLE if n is test else build.rebuild(n, args), lambda n: n is not test
    )
    for origins in guessed_origins([family.label]):
        steps = as_exists(multiplied_out(in_steps(moves, origins), family.known))
        if not steps.flags & INPUT and test.op in INEQUALITIES:
            known = family.known.assuming(steps.body) if steps.op is Op.EXISTS else family.known
            found = [_at_one_gain(ray, known) for ray in rays(in_steps(test, origins), family.known)]
            for score in sorted(filter(None, found), key=lambda ray: when_large(ray.weights)):
                size, families = _at_the_row(score)
                why = f"The moves are the same at every point, so they add one offset to {size} weights."
                weights = None if families is None else Weights(families, ONE)
                return OpenBound(size + 1, why, theorems.FIXED_MOVES, allows_constants=True, weights=weights)
    return Declined("the moves depend on where the point is, or the test is not affine in the point")


def _at_one_gain(score: Ray, known: Knowledge) -> Ray | None:
    """The part that reads the inputs, without its one factor of the moves, which must keep one weak sign."""
    own = [product for product in score.products if product.reading(INPUT)]
    gain, *others = {build.mul(*product.reading(BOUND)) for product in own} or {build.ONE}
    if others or score.beside == INPUT or gain.flags & (INPUT | OPEN) or known.signs(gain) >= NON_ZERO:
        return None
    return score._replace(
        products=[p._replace(factors=tuple(f for f in p.factors if not f.flags & BOUND)) for p in own]
    )


_HOLE = build.gt(build.fresh("test", PARAM))


def scaled_moves(block: Block) -> OpenBound | None:
    for origins in guessed_origins([block.test, *[limit.formula for limit in block.limits]]):
        limits = [multiplied_out(in_steps(limit.formula, origins), block.known) for limit in block.limits]
        if (radius := _radius(limits)) is None or not free_indices(radius).isdisjoint(_indices(block.limits)):
            continue
        for score in filter(is_linear_in_moves, scores(in_steps(block.test, origins), block.known)):
            size, families = _at_the_row(score)
            further = ONE * (2 if block.known.signs(radius) <= NON_NEGATIVE else 4)
            why = f"The moves are one set, which each point scales. That adds {further} weights to {size}."
            weights = None if families is None else Weights(families, further)
            return OpenBound(
                size + further, why, theorems.SCALED_MOVES, allows_constants=True, weights=weights
            )
    return None


def _indices(limits: list[Conjunct]) -> list[Node]:
    return [index for limit in limits for index in limit.indices]


def _radius(limits: list[Node]) -> Node | None:
    """The ρ, if each limit is a cone, or says A(step) ≤ c·ρ, with c > 0 and one degree of homogeneity."""
    found = set()
    for limit in limits:
        if not limit.flags & INPUT and degree_in_steps(limit) == 0:
            continue
        if limit.op not in INEQUALITIES:
            return None
        cost, radius = expanded(build.gap(limit)).split(BOUND)
        if cost.flags & INPUT or not radius or (degree := degree_in_steps(cost.to_node()) or 0) <= 0:
            return None
        found.add((radius.primitive(), degree))
    return found.pop()[0].to_node() if len(found) == 1 else None


def degree_in_steps(node: Node) -> Fraction | None:
    """Of positive homogeneity in the steps. A sum or a maximum has that of its terms."""

    def visit(part: Node, args: list[Node]) -> Node:
        if part.op is Op.ENTRY:
            return build.fresh("u", part.flags & indexed.ROLES)
        if part.op in indexed.BINDERS and args:
            if part.value is Op.MUL:
                return build.exp(args[1])
            # The factor keeps two loops over one term apart, or an `if` between them would lose its test.
            return args[1] if part.is_formula else build.mul(build.fresh("c", OPEN), args[1])
        return build.rebuild(part, args) if args else part

    return homogeneous_degree(
        fold(node, visit, lambda part: bool(part.flags & BOUND) and part.op is not Op.ENTRY)
    )


def balls_under_a_ball(block: Block) -> OpenBound | None:
    squares = [indexed.over_all(Op.ADD, indexed.places_of(e), build.power(e, 2)) for e in block.entries]
    length = expanded(build.add(*squares))
    if len(block.limits) != 1 or block.limits[0].indices or block.test.flags & INPUT:
        return None
    origins = next(guessed_origins([block.test, block.limits[0].formula]))
    limit = multiplied_out(in_steps(block.limits[0].formula, origins), block.known)
    if limit.flags & INPUT or limit.op not in INEQUALITIES:
        return None
    if expanded(build.gap(limit)).split(BOUND)[0].primitive() != -length:
        return None
    for score in block.scores():
        polynomial = expanded(score.score)
        curvature = polynomial.collect(lambda node: node.flags & BOUND).get(
            next(iter(length.terms)), Poly({})
        )
        if all(degree_in_moves(product) <= 1 for product in products(polynomial - curvature * length)):
            size = sympy.expand(block.size + (2 if score.may_turn or curvature.flags else 1))
            why = "Euclidean moves of one length leave a Euclidean ball a ball."
            return OpenBound(size, why, theorems.BALL_UNDER_A_BALL, allows_constants=True)
    return None
