"""Affine images of a fixed set: convex hulls in the line or the plane, segments, flats and ellipsoids."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from flint import fmpz_mat

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.structural.normal_form.cuts import (
    UNIT,
    cut_of,
    fresh_term,
    has_input,
    is_inequality,
    make_test,
)
from definable.reason import Reason, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import ATOMS, INPUT, PARAM, Node, Op
from definable.syntax.walk import conjuncts

_MOST_SYSTEMS = 2_000
_MOST_WEIGHTS = _MOST_FEATURES = 40

_SEGMENT = Reason(
    "each hypothesis is an interval on a line",
    conditions=(
        "the new features are linear coordinates, and no two of the points share the one that the ends read",
    ),
    by=theorems.HULLS,
)


def convex_hull(
    weights: tuple[Node, ...], limits: Node, goal: Node, moves: Callable[[Node], bool]
) -> tuple[Node, Reason] | None:
    """Free tests in place of ∃ weights (limits ∧ goal), if the goal is g(x) = P(a)·weights + p(a)."""
    equations = conjuncts(goal)
    if not 1 <= len(equations) <= _MOST_FEATURES or len(weights) > _MOST_WEIGHTS:
        return None
    known = [feature for equation in equations if (feature := _feature(equation, weights))]
    if len(known) < len(equations) or any(moves(feature.to_node()) for feature in known):
        return None
    if limits is build.TRUE and len(weights) < len(known):
        return _flat(len(weights), any(() in cut_of(test).poly.collect(has_input) for test in equations))
    if _is_ellipsoid(weights, limits):
        return _ellipsoid(known)
    if (corners := _count_corners(weights, limits)) is None:
        return None
    if len(known) >= 2 and corners <= 2:
        return _segment(), _SEGMENT
    if len(known) > 2:
        return None
    sides = 2 if len(known) == 1 else corners
    tests = [
        make_test(Op.GE, Poly.sum(fresh_term(PARAM) * term for term in [*known, UNIT])) for _ in range(sides)
    ]
    reason = Reason(
        f"each hypothesis is an intersection of {sides} cuts",
        conditions=(f"those moves are the polyhedron Q, which has v = {corners}",),
        objects=(phrase("g is {}", listing(known)),),
        by=theorems.HULLS,
    )
    return build.and_(*tests), reason


def _segment() -> Node:
    across, along = fresh_term(INPUT), fresh_term(INPUT)
    on_line = make_test(Op.EQ, across + fresh_term(PARAM) * along + fresh_term(PARAM))
    return build.and_(on_line, *[make_test(Op.GE, along * side + fresh_term(PARAM)) for side in (1, -1)])


def _flat(dimension: int, has_offset: bool) -> tuple[Node, Reason]:
    terms = [fresh_term(INPUT) for _ in range(dimension)] + [UNIT] * has_offset
    test = make_test(Op.EQ, fresh_term(INPUT) + Poly.sum(fresh_term(PARAM) * term for term in terms))
    through = "" if has_offset else " through 0"
    claim = f"each hypothesis is a hyperplane{through} in {dimension + 1} new features"
    return test, Reason(
        claim, conditions=(f"the k = {dimension} bound variables are free",), by=theorems.IMAGES
    )


def _is_ellipsoid(weights: tuple[Node, ...], limits: Node) -> bool:
    """Whether the limits are one quadratic cut whose terms of degree 2 are negative definite."""
    if (
        not is_inequality(limits)
        or (p := cut_of(limits).poly).degree() != 2
        or set(p.generators) != set(weights)
    ):
        return False
    slopes = [[p.derivative(u).derivative(v).constant or 0 for v in weights] for u in weights]
    matrix = [[-int(entry) for entry in row] for row in slopes]
    return all(fmpz_mat([row[:n] for row in matrix[:n]]).det() > 0 for n in range(1, len(weights) + 1))


def quadratic_cut(features: list[Poly]) -> Node:
    """The cut with a new parameter for each coefficient, but −1 for the square of the first feature."""
    square, *others = (u * v for u, v in itertools.combinations_with_replacement([*features, UNIT], 2))
    return make_test(Op.GE, Poly.sum(fresh_term(PARAM) * term for term in others) - square)


def _ellipsoid(features: list[Poly]) -> tuple[Node, Reason]:
    shown = phrase("those moves are the ellipsoid Q, and g is {}", listing(features))
    reason = Reason("each hypothesis is a quadratic cut", objects=(shown,), by=theorems.IMAGES)
    return quadratic_cut(features), reason


def _feature(equation: Node, weights: tuple[Node, ...]) -> Poly | None:
    if equation.op is not Op.EQ or not cut_of(equation).separated:
        return None
    groups = cut_of(equation).poly.collect(has_input)
    for key in [(), *[((weight, 1),) for weight in weights]]:
        groups.pop(key, None)
    terms = {key: constant for key, factor in groups.items() if (constant := factor.constant)}
    return Poly(terms) if len(terms) == len(groups) else None


def _count_corners(weights: tuple[Node, ...], limits: Node) -> int | None:
    """The extreme rays of the cone over the polyhedron, if it holds no line."""
    keys = [*[((weight, 1),) for weight in weights], ()]
    equations: list[list[int]] = []
    inequalities = [[0] * len(weights) + [1]]
    parts = conjuncts(limits)
    if {Op.GE, Op.GT} <= {part.op for part in parts}:
        return None  # the image of a partly open polytope can have partly open sides
    for part in parts:
        if part.op not in ATOMS or not (terms := cut_of(part).poly.terms).keys() <= set(keys):
            return None
        (equations if part.op is Op.EQ else inequalities).append([int(terms.get(key, 0)) for key in keys])
    tight = len(weights) - (fmpz_mat(equations).rank() if equations else 0)
    if tight < 1 or fmpz_mat(equations + inequalities).rank() < len(keys):
        return None
    if math.comb(len(inequalities), tight) > _MOST_SYSTEMS:
        return None
    rays = set()
    for chosen in itertools.combinations(inequalities, tight):
        basis, nullity = fmpz_mat([*equations, *chosen]).nullspace()
        if nullity == 1:
            values = (fmpz_mat(inequalities) * basis).transpose().tolist()[0]
            if min(values) >= 0 or max(values) <= 0:
                rays.add(tuple(value == 0 for value in values))
    return len(rays)
