"""Ways to write a polynomial that show its signs: as a shifted multiple, or as a sum of squares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

from definable.algebra.polynomials import Monomial, Poly
from definable.syntax.nodes import Node

Power = Callable[[Poly, int], Poly]  # a caller with a tighter limit on size brings its own

_LONGEST_QUADRATIC = 400


def varying(p: Poly) -> Poly:
    """`p` without its rational constant."""
    return Poly({monomial: c for monomial, c in p.terms.items() if monomial}) if () in p.terms else p


def shifted_multiple(p: Poly) -> tuple[Poly, Fraction, Fraction]:
    """For a p that is no number: a normalized q without a constant, and numbers with p = scale·q + shift."""
    core = varying(p).normalized()
    first = next(iter(core.terms))
    return core, p.terms[first] / core.terms[first], p.terms.get((), Fraction(0))


def completed(
    p: Poly, generators: Sequence[Node], degree: int = 2, power: Power = pow
) -> tuple[list[tuple[Fraction, Poly]], Poly]:
    """Pairs (s, ℓ) and a rest with p = Σ s·ℓ^degree + rest. Each ℓ is one generator plus other terms.

    A generator is passed over unless its highest power is `degree`, with a number as its coefficient.
    """
    rest = dict(p.terms)
    holding: dict[Node, dict[Monomial, None]] = {g: {} for g in generators}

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
        index(removed := power(form, degree))
        for monomial, coefficient in removed.terms.items():
            if left := rest.pop(monomial, 0) - coefficient * scale:
                rest[monomial] = left
    return powers, Poly(rest)


def semidefinite_signs(p: Poly, power: Power = pow) -> frozenset[int] | None:
    """The signs of a quadratic that never changes sign. None for any other polynomial, or a long one."""
    if len(p.terms) > _LONGEST_QUADRATIC or p.degree() != 2:
        return None
    generators = p.generators
    if not all(((generator, 2),) in p.terms for generator in generators):
        return None
    squares, rest = completed(p, generators, 2, power)
    signs = frozenset(1 if scale > 0 else -1 for scale, _ in squares)
    if rest.constant is None or len(signs) != 1 or rest.constant * min(signs) < 0:
        return None
    return signs if rest else signs | {0}
