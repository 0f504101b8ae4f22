"""Scaled and shifted copies of one convex set in the plane, also under fixed convex moves."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.algebra.spans import Span, dependencies
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.structural.manipulation.move_shapes import (
    SWITCHES_ASIDE,
    goal_under_convex_moves,
    is_fixed_form,
)
from definable.bounds.structural.normal_form.cuts import (
    NOTHING,
    cut_of,
    has_input,
    has_parameter,
    is_inequality,
)
from definable.bounds.structural.normal_form.switches import Union
from definable.bounds.structural.normal_form.terms import expanded, level_of
from definable.logic.evaluate import holds
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import PARAM, Node, Op
from definable.syntax.walk import conjuncts, free_variables, is_mixed

_MOST_TERMS, _MOST_SIDES = 200, 40


class _Body(NamedTuple):
    shape: Phrase
    features: list[Poly]  # the coordinates of the plane
    is_inside: bool  # whether the tests accept the convex set, and not its complement

    def bound(self, formula: Node, *moves: Phrase) -> Bound:
        verb = "accepts" if self.is_inside else "rejects"
        words = f"in the plane of {{}}, {{}} {verb} a copy c + λ·C, or no point. C is {{}}"
        shape = phrase(words, listing(self.features), formula, self.shape)
        return Bound(Reason("VC ≤ 3", by=theorems.CONVEX_COPIES, objects=(shape, *moves)), 3)


def homothets(union: Union) -> Bound | None:
    if (conjunction := union.as_conjunction) is None:
        return None
    formula = conjunction.cases[0].formula
    body = _body(conjuncts(formula)) if has_parameter(formula) else None
    return body and body.bound(formula, Phrase("K is the single point 0"), *union.complement_note)


def moved_homothets(prepared: Prepared) -> Bound | None:
    if (definition := prepared.definition) is None or (sides := goal_under_convex_moves(definition)) is None:
        return None
    formula = build.and_(*sides)
    # A fresh parameter would mean that the normal form has other sets than the hypothesis.
    if not set(free_variables(formula, PARAM)) <= set(definition.parameters):
        return None
    if (body := _body(sides)) is None or not body.is_inside or not all(map(is_fixed_form, body.features)):
        return None
    return body.bound(
        formula, Phrase("the moves from every x are x − K, for one convex set K"), SWITCHES_ASIDE
    )


def _body(sides: Sequence[Node]) -> _Body | None:
    if not 0 < len(sides) <= _MOST_SIDES or not all(map(is_inequality, sides)):
        return None
    polynomials = [cut_of(side).poly for side in sides]
    if any(len(p.terms) > _MOST_TERMS for p in polynomials):
        return None
    return _polygon(polynomials) if len(sides) > 1 else _ellipse(*polynomials) or _ball(*polynomials)


def _polygon(sides: list[Poly]) -> _Body | None:
    """A bounded polygon with fixed normals, whose levels have one degree of freedom beyond a shift."""
    levels = [level_of(p) for p in sides]
    forms = [p - level for p, level in zip(sides, levels)]
    if any(form.flags & PARAM for form in forms):
        return None
    weights = dependencies(forms)
    if len(axes := [j for j in range(len(sides)) if j not in weights]) != 2:
        return None
    sizes = (levels[j] - Poly.sum(levels[i] * w for i, w in row.items()) for j, row in weights.items())
    normals = [[weights.get(j, {j: 1}).get(axis, 0) for axis in axes] for j in range(len(sides))]
    edges = [(-side * v, side * u) for u, v in normals if u or v for side in (1, -1)]
    if Span().extend(sizes).dimension > 1 or any(
        all(s * u + t * v >= 0 for u, v in normals) for s, t in edges
    ):
        return None
    return _Body(
        Phrase(
            "a bounded polygon: the sides have fixed normals, and their levels have one "
            "degree of freedom beyond a shift"
        ),
        [forms[axis] for axis in axes],
        True,
    )


def _ellipse(p: Poly) -> _Body | None:
    """A quadratic in two features whose terms of degree 2 are fixed and definite."""
    features = [g for g in p.generators if has_input(g)]
    if len(features) != 2 or any(map(is_mixed, features)) or p.degree(has_input) != 2:
        return None
    (u, v), groups = features, p.collect(has_input)
    a, b, c = (groups.get(key, NOTHING).constant for key in (((u, 2),), ((u, 1), (v, 1)), ((v, 2),)))
    if a is None or b is None or c is None or b * b >= 4 * a * c:
        return None
    first, second = Poly.generator(u), Poly.generator(v)
    form = first * first * a + first * second * b + second * second * c
    return _Body(
        phrase("an ellipse: the terms of degree 2 are the fixed, definite form {}", form),
        [first, second],
        a < 0,
    )


def _ball(p: Poly) -> _Body | None:
    """One test k_1·|g_1(x) − c_1(a)|^p + k_2·|g_2(x) − c_2(a)|^p ≤ t(a), for a constant p ≥ 1."""
    summands: list[tuple[Node, bool]] = []
    features, bases = [], []
    while len(summands) < 2 and (found := _summand(p)) is not None:
        exponent, power, base = found
        key = max(power.terms, key=lambda m: sum(e * (1 + is_mixed(g)) for g, e in m if has_input(g)))
        factor = p.terms.get(key, Fraction(0)) / power.terms[key]
        summands.append((exponent, factor < 0))
        features.append(expanded(base) - level_of(expanded(base)))
        bases.append(base)
        p -= power * factor
    if len(summands) < 2 or summands[0] != summands[1] or any(map(has_input, p.generators)):
        return None
    return _Body(
        phrase(
            "an ℓ_p ball with p = {}: the test compares a level with a weighted sum of the p-th "
            "powers of the absolute values of {}",
            summands[0][0],
            listing(bases),
        ),
        features,
        summands[0][1],
    )


def _summand(p: Poly) -> tuple[Node, Poly, Node] | None:
    """A guess at one exponent, |g(x) − c(a)| to that power, and the base. The caller checks it."""
    moving = [generator for generator in p.generators if has_input(generator)]
    if not moving:
        return None
    term = next(filter(is_mixed, moving), moving[0])
    if term.op is Op.RPOW and term.args[0].op is Op.ABS and term.args[1].is_closed:
        convex = holds(build.ge(term.args[1], build.ONE)) and _is_shifted(term.args[0].args[0])
        return (term.args[1], Poly.generator(term), term.args[0].args[0]) if convex else None
    if is_mixed(term):
        if term.op is not Op.ABS or not _is_shifted(term.args[0]):
            return None
        degree = 1 + p.coefficients(term)[1].degree(has_input)
        return build.num(degree), expanded(build.power(term, degree)), term.args[0]
    *lower, top = p.coefficients(term)
    if len(lower) % 2 or not top.constant or any(map(has_input, lower[-1].generators)):
        return None
    centre = lower[-1] * (1 / (top.constant * len(lower)))
    base = (Poly.generator(term) + centre).to_node()
    return build.num(len(lower)), expanded(build.power(base, len(lower))), base


def _is_shifted(term: Node) -> bool:
    p = expanded(term)
    return not (p - level_of(p)).flags & PARAM
