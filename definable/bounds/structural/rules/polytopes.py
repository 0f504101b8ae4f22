"""Intersections of halfspaces in at most three features."""

from __future__ import annotations

from definable import theorems
from definable.algebra.forms import varying
from definable.algebra.spans import Span
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import UNIT, cut_of, has_input, is_inequality
from definable.bounds.structural.normal_form.switches import Union
from definable.bounds.structural.rules.chains import chain_phrases, sorted_parts
from definable.reason import Reason, listing, phrase
from definable.syntax.nodes import ATOMS, Node, Op
from definable.syntax.walk import atoms, conjuncts

_MOST_FEATURES = 3


def polytope(union: Union) -> Bound | None:
    conjunction = union.as_conjunction
    if conjunction is None:
        return None
    case = conjunction.cases[0]
    switched = [test for part in conjuncts(case.formula) if (test := _behind_switches(part)) is not None]
    parts = [part for part in conjuncts(case.formula) if _behind_switches(part) is None]
    span = Span(case.facts.relations)
    for part in [*parts, *switched]:
        if part.op not in ATOMS or not cut_of(part).separated:
            return None
        if span.extend(cut_of(part).rows.values()).dimension > _MOST_FEATURES + 1:
            return None
    rows = dict.fromkeys(
        varying(row).normalized()
        for part in [*parts, *switched]
        for row in cut_of(part).rows.values()
        if varying(row)
    )
    shown = [*union.complement_note, phrase("the tests are affine in the features {}", listing(rows))]
    if case.facts.relations:
        shown.append(phrase("the allowed inputs make {} equal to 0", listing(case.facts.relations)))
    savings = []
    features = span.dimension - 1
    if UNIT not in span:
        if True not in conjunction.trivial and any(part.op is Op.GT for part in parts):
            savings.append("the cuts have no constant term, and one is strict")
        elif span.dimension == 2:
            return Bound(
                Reason(
                    "VC ≤ 4",
                    "",
                    ("no test has a constant term",),
                    by=theorems.PLANE_CONES,
                    objects=tuple(shown),
                ),
                4,
            )
        else:
            features += 1
    if UNIT in span and True not in conjunction.trivial and any(_is_flat(part, case.facts) for part in parts):
        features -= 1
        savings.append("in one of the equations, the coefficient of some feature is never 0")
    if features > _MOST_FEATURES:
        return None
    cover, free = sorted_parts([part for part in parts if is_inequality(part)], case.facts)
    nested = len(cover)
    cuts = len(free) + len(switched) + 2 * sum(part.op is Op.EQ for part in parts)
    vc = [1, 2, 2 * cuts + max(nested, 1), 4 * cuts + nested][max(features, 0)]
    if features > 1:
        vc = max(vc, 2)
    counted = [*free, *switched, *[part for part in parts if part.op is Op.EQ]]
    shown += [
        *chain_phrases(cover),
        *[phrase("the tests in no chain are {}", listing(counted))] * bool(counted),
    ]
    conditions = [f"r = {max(features, 0)}, c = {cuts} and k = {nested}"]
    if switched:
        conditions.append("a cut behind switches is that cut, or is constant")
    if features == 2:
        conditions.append(f"2c + max(k, 1) = {2 * cuts + max(nested, 1)}")
    if features == _MOST_FEATURES:
        conditions.append(f"the four color theorem gives VC ≤ 4c + k = {4 * cuts + nested}")
    conditions += [f"Lemma S26 saves one feature, as {why}" for why in savings]
    return Bound(
        Reason(f"VC ≤ {vc}", "", tuple(conditions), by=theorems.POLYTOPES, objects=tuple(shown)),
        vc,
    )


def _behind_switches(part: Node) -> Node | None:
    """Its one inequality with an input, if the other tests are switches. It is that cut, or constant."""
    moving = list(filter(has_input, atoms(part))) if part.op in (Op.AND, Op.OR) else []
    return moving[0] if len(moving) == 1 and is_inequality(moving[0]) else None


def _is_flat(part: Node, facts: CaseFacts) -> bool:
    """Whether it is an equation that never loses all its features."""
    if part.op is not Op.EQ or facts.relations:
        return False
    return any(key and 0 not in facts.signs(column) for key, column in cut_of(part).columns.items())
