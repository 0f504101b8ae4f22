"""Halfspaces under a ball with intervals or a Kullback–Leibler ball, and quadratics under an ellipsoid."""

from __future__ import annotations

import itertools

import sympy

from definable import theorems
from definable.logic.signs import NEGATIVE, NON_NEGATIVE, NON_POSITIVE
from definable.sizes.counts import ONE, Count, larger
from definable.sizes.exact.expansion import Product, gap_products
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.sizes.moves.block import Block, degree_in_moves, fixed_features
from definable.sizes.moves.polyhedra import is_interval, total_of
from definable.sizes.outcome import OpenBound, OpenGrowth
from definable.sizes.rules.spans import Ray
from definable.syntax import build, indexed
from definable.syntax.indexed import array_of
from definable.syntax.nodes import ATOMS, BOUND, INPUT, Node, Op
from definable.syntax.walk import rewrite

_MOST_SIGNS = 3


def squares_of(limit: Conjunct, block: Block) -> list[Product] | None:
    """Its squares, if it says that Σ q·y² plus a linear term is at most B(x), with constants q ≥ 0."""
    if limit.indices or limit.formula.op not in INEQUALITIES:
        return None
    squares = [product for product in gap_products(limit.formula) if degree_in_moves(product) > 1]
    for product in squares:
        entry, *others = product.reading(indexed.ROLES)
        if degree_in_moves(product) > 2 or others != [entry]:
            return None
        if not block.known.signs(product.coefficient(BOUND)) <= NON_POSITIVE:
            return None
    return squares


def _is_ellipsoid(limit: Conjunct, block: Block) -> bool:
    """Whether, moreover, each variable has a q > 0."""
    squared = {
        array_of(entry)
        for product in squares_of(limit, block) or ()
        if indexed.covers(product.indices, entry := product.reading(BOUND)[0])
        and block.known.signs(product.coefficient(BOUND)) == NEGATIVE
    }
    return bool(squared) and squared == set(map(array_of, block.entries))


def _columns(block: Block, score: Ray) -> Count:
    return larger(sympy.expand(block.size + fixed_features(score)), ONE)


def boxed_ball(block: Block) -> OpenBound | None:
    curved = [limit for limit in block.limits if limit.formula.flags & BOUND and not is_interval(limit)]
    if len(curved) != 1 or squares_of(curved[0], block) is None or (score := block.linear_score()) is None:
        return None
    n = _columns(block, score)
    why = f"The moves are a Euclidean ball with intervals, and the test reads n = {n} columns."
    return OpenBound.of_growth(OpenGrowth(n, 44 * (2 * n + 1) ** 2), why, theorems.CURVED_MOVES)


def trust_region(block: Block) -> OpenBound | None:
    if len(block.limits) != 1 or not _is_ellipsoid(block.limits[0], block):
        return None
    for score in block.scores():
        if all(degree_in_moves(product) <= 2 for product in score.products):
            terms, d = sympy.expand(score.weights + 2), larger(block.size, ONE)
            why = (
                f"The test is quadratic in {d} columns that move in an ellipsoid, and has r = {terms} terms."
            )
            return OpenBound.of_growth(OpenGrowth(terms, 36 * d * (d + 1)), why, theorems.CURVED_MOVES)
    return None


def divergence_ball(block: Block) -> OpenBound | None:
    joint = block.joint_limits
    balls = [limit.formula for limit in joint if not total_of(limit)]
    if len(block.entries) != 1 or len(joint) != 2 or len(balls) != 1 or any(limit.indices for limit in joint):
        return None
    (entry,) = block.entries
    weight = _weight_of_logarithm(balls[0], entry)
    if weight is None or not block.known.signs(weight) <= NON_NEGATIVE:
        return None
    if not block.known_inside.signs(entry) <= NON_NEGATIVE or (score := block.linear_score()) is None:
        return None
    own = [limit for limit in block.limits if limit not in joint and limit.formula.flags & BOUND]
    if not all(_allows_each_bin(limit, entry, weight, block.known) for limit in own):
        return None
    n, d = _columns(block, score), larger(block.size, ONE)
    why = f"The moves are a Kullback–Leibler ball in {d} bins, and the test reads n = {n} columns."
    return OpenBound.of_growth(OpenGrowth(n, 6 * n * d, d + (n + 1) / 2), why, theorems.CURVED_MOVES)


def _weight_of_logarithm(test: Node, entry: Node) -> Node | None:
    """The c at the places of the entry, if the test says Σ c·log(entry) ≥ a term of the row."""
    own = (
        [product for product in gap_products(test) if product.reading(BOUND)]
        if test.op in INEQUALITIES
        else []
    )
    if len(own) != 1 or len(factors := own[0].reading(BOUND)) != 1 or factors[0].op is not Op.LOG:
        return None
    if not indexed.is_scalar(bin_ := factors[0].args[0]) or not indexed.covers(own[0].indices, bin_):
        return None
    return indexed.at(own[0].coefficient(BOUND), dict(zip(indexed.places_of(bin_), indexed.places_of(entry))))


def _allows_each_bin(limit: Conjunct, entry: Node, weight: Node, known: Knowledge) -> bool:
    """Whether a limit on one bin holds when that is positive, and also at 0 unless its weight is positive."""
    bin_ = indexed.scalars(limit.formula, BOUND)[0]
    if not indexed.covers(limit.indices, bin_):
        return False
    test = indexed.at(limit.formula, dict(zip(indexed.places_of(bin_), indexed.places_of(entry))))
    inputs = indexed.scalars(build.and_(test, build.gt(weight)), INPUT)
    if len(inputs) > _MOST_SIGNS or not all(
        indexed.free_indices(x) <= indexed.free_indices(entry) for x in inputs
    ):
        return False
    for signs in itertools.product(*map(known.signs, inputs), (0, 1)):
        case = known.assuming(*[_HAS_SIGN[sign](scalar) for scalar, sign in zip([*inputs, entry], signs)])
        is_needed = signs[-1] or _settled(build.gt(weight), case) is not build.TRUE
        if is_needed and _settled(test, case) is not build.TRUE:
            return False
    return True


_HAS_SIGN = {-1: build.lt, 0: build.eq, 1: build.gt}


def _settled(formula: Node, known: Knowledge) -> Node:
    piece = Slice(known, formula)
    return rewrite(piece.plain, lambda node: piece.facts.settled(node) if node.op in ATOMS else node)
