"""Completing squares."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from definable.algebra.polynomials import Poly
from definable.eliminate.formulas import ANY, EQ, sign_of
from definable.eliminate.terms import REMEMBERED, ZERO, raised
from definable.syntax.nodes import Node

_LONGEST = 400


def completed(
    p: Poly, generators: Sequence[Node], degree: int = 2
) -> tuple[list[tuple[Fraction, Poly]], Poly]:
    """Pairs (s, ℓ) and a rest with p = Σ s·ℓ^degree + rest. Each ℓ is one generator plus other terms.

    A generator is passed over unless its highest power is `degree`, with a number as its coefficient.
    """
    rest = dict(p.terms)
    holding: dict[Node, dict[tuple[tuple[Node, int], ...], None]] = {g: {} for g in generators}

    def index(part: Poly) -> None:
        for monomial in part.terms:
            for generator, _ in monomial:
                holding.get(generator, {})[monomial] = None

    index(p)
    powers = []
    for generator in generators:
        coefficients = Poly({m: rest[m] for m in holding[generator] if m in rest}).coefficients(generator)
        if len(coefficients) != degree + 1 or not (scale := coefficients[degree].constant):
            continue
        form = Poly.generator(generator) + coefficients[degree - 1] * (1 / (degree * scale))
        powers.append((scale, form))
        index(removed := raised(form, degree))
        for monomial, coefficient in removed.terms.items():
            if left := rest.pop(monomial, 0) - coefficient * scale:
                rest[monomial] = left
    return powers, Poly(rest) if rest else ZERO


@lru_cache(maxsize=REMEMBERED)
def quadratic_signs(p: Poly) -> int:
    """The signs that a quadratic can take if it is semidefinite, and all signs for any other polynomial."""
    if len(p.terms) > _LONGEST or p.degree() != 2:
        return ANY
    generators = p.generators
    if not all(((generator, 2),) in p.terms for generator in generators):
        return ANY
    squares, rest = completed(p, generators)
    signs = {sign_of(scale) for scale, _ in squares}
    if rest.constant is None or len(signs) != 1:
        return ANY
    side = signs.pop()
    return side | EQ if not rest else side if sign_of(rest.constant) == side else ANY
