"""Halfspaces that touch a fixed convex body, such as cones of a fixed angle."""

from __future__ import annotations

from fractions import Fraction

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.halfspaces import linear_test
from definable.analysis.neighborhood.offsets import offset_set
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.structural.manipulation.move_shapes import surrounds_origin
from definable.bounds.structural.normal_form.cuts import cut_of, is_inequality
from definable.bounds.structural.normal_form.switches import Union
from definable.bounds.structural.normal_form.terms import expanded
from definable.logic.signs import POSITIVE, possible_signs
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax.build import ZERO
from definable.syntax.nodes import Op


def tangents(union: Union) -> Bound | None:
    """One cut φ(a)·g(x) ≥ N(φ(a))·P(x), or its complement, for a Euclidean norm N."""
    case = union.only
    if case is None or not is_inequality(case.formula) or not cut_of(case.formula).separated:
        return None
    flipped, columns = case.formula.op is Op.GT, cut_of(case.formula).columns
    roots = [key for key, column in columns.items() if _radicand(column) is not None]
    if len(roots) != 1 or len(columns) < 2 or flipped in union.trivial:
        return None
    norm, others = columns[roots[0]], [key for key in columns if key != roots[0]]
    if case.facts.direction(norm if flipped else -norm) <= 0:
        return None
    if not _is_norm(norm, [columns[key] for key in others]):
        return None
    unit, *features = (Poly({key: Fraction(1)}) for key in [roots[0], *others])
    if case.facts.signs(unit) != POSITIVE and not _is_norm(unit, features):
        return None
    shown = (
        *[Phrase("the cut is strict, so we bound its complement")] * flipped,
        phrase(f"g has the d = {len(others)} features {{}}, and P is {{}}", listing(features), unit),
        phrase(
            "φ is {}, and N(φ) is {}",
            listing(columns[key] * (-1 if flipped else 1) for key in others),
            norm if flipped else -norm,
        ),
        *[Phrase("P is a norm of g, so it is 0 only where g is")] * (case.facts.signs(unit) != POSITIVE),
    )
    return Bound(Reason(f"VC ≤ {len(others)}", by=theorems.TANGENTS, objects=shown), len(others))


def _radicand(p: Poly) -> Poly | None:
    """q, if p is a constant multiple of √q."""
    factors = [factor for monomial in p.terms for factor in monomial if not factor[0].is_closed]
    if len(p.terms) != 1 or [(g.op, exponent) for g, exponent in factors] != [(Op.SQRT, 1)]:
        return None
    return expanded(factors[0][0].args[0])


def _is_norm(p: Poly, entries: list[Poly]) -> bool:
    """Whether p is a multiple of √(Σ k_i·entry_i²), with each k_i > 0 and each entry a different monomial."""
    radicand = _radicand(p)
    if radicand is None or any(len(entry.terms) != 1 for entry in entries):
        return False
    squares = {key for entry in entries for key in (entry * entry).terms}
    return (
        len(squares) == len(entries) and radicand.terms.keys() == squares and min(radicand.terms.values()) > 0
    )


def moved_tangents(prepared: Prepared) -> Bound | None:
    """The points that cannot reach w·y > 0 form such a halfspace."""
    definition = prepared.definition
    if definition is None or definition.neighborhood is None:
        return None
    test = linear_test(definition)
    if test is None or not test.strict or test.offset is not ZERO:
        return None
    moves = offset_set(definition)
    if moves is None or possible_signs(moves.scale) != POSITIVE or not surrounds_origin(moves):
        return None
    weights = [weight for weight in test.weights if weight is not ZERO]
    shown = (
        phrase(f"φ has the d = {len(weights)} entries {{}}, and ρ is {{}}", listing(weights), moves.scale),
        phrase("K is the set of steps with {}, and 0 is in its interior", moves.formula),
    )
    vc = max(1, len(weights))
    return Bound(Reason(f"VC ≤ {vc}", by=theorems.OPEN_HALFSPACES, objects=shown), vc)
