"""Classes in which each point is accepted, or rejected, on an orthant of terms of the parameters."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.two_tests import ratio_of
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import (
    cut_of,
    has_input,
    has_parameter,
    is_inequality,
    make_test,
    negated,
)
from definable.bounds.structural.normal_form.switches import Case, Union, sides_of
from definable.logic.signs import NON_NEGATIVE, WHEN_TRUE
from definable.reason import Reason, clauses, listing, phrase
from definable.syntax.build import TRUE
from definable.syntax.nodes import INPUT, Node, Op
from definable.syntax.walk import conjuncts, is_mixed

_MOST_BORDERS, _MOST_REGIONS, _MOST_TESTS = 8, 16, 400


class _Orthant(NamedTuple):
    """A region's formula or its complement, as cuts that each rise with one term, and switches."""

    formula: Node
    facts: CaseFacts
    terms: list[Poly]
    switches: list[Node]


def orthants(union: Union) -> Bound | None:
    case = union.only
    if case is None or union.trivial or len(case.tests) > _MOST_TESTS:
        return None
    if not (borders := _borders(case)):
        return None
    choices = []
    for count, region in enumerate(_regions(case, len(borders))):
        options = [
            found for f in (region.formula, negated(region.formula)) if (found := _orthant(f, region.facts))
        ]
        if not options or count == _MOST_REGIONS:
            return None
        choices.append(options)
    chosen: list[_Orthant] = []
    terms: dict[Poly, None] = {}
    for options in sorted(choices, key=len):  # a single cut can face either way, so it comes last
        chosen.append(min(options, key=lambda orthant: len(set(orthant.terms).difference(terms))))
        terms.update(dict.fromkeys(chosen[-1].terms))
    switches = dict.fromkeys(switch for orthant in chosen for switch in orthant.switches)
    if not terms or not all(_implies(orthant, switch) for orthant in chosen for switch in switches):
        return None
    regions = (Case(orthant.formula, orthant.facts).described for orthant in chosen)
    shown = [
        phrase("region by region, the label or its opposite is {}", clauses(regions)),
        phrase(
            f"each cut that reads an input grows with one of the c = {len(terms)} terms {{}}", listing(terms)
        ),
    ]
    if switches:
        shown.append(phrase("each of these conjunctions implies {}", listing(switches)))
    return Bound(Reason(f"VC ≤ {len(terms)}", by=theorems.ORTHANTS, objects=tuple(shown)), len(terms))


def _borders(case: Case) -> list[Node] | None:
    """The tests without parameters, and one for the sign of a slope. None if it is hopeless."""
    slopes: dict[Poly, None] = {}
    for test in filter(is_mixed, case.tests):
        if not is_inequality(test) or (found := cut_of(test).in_one_threshold) is None:
            return None
        slopes[found[1].normalized()] = None
    borders = [test for test in case.tests if not has_parameter(test)]
    if len(borders) > _MOST_BORDERS:
        return None
    # Cuts whose slopes change their signs apart would face all ways.
    unsigned = list(itertools.islice((slope for slope in slopes if not case.facts.direction(slope)), 2))
    return None if len(unsigned) > 1 else borders + [make_test(Op.GT, slope) for slope in unsigned]


def _regions(case: Case, depth: int) -> Iterator[Case]:
    """The class on each outcome of up to `depth` borders, unless the label is fixed there."""
    if not has_parameter(case.formula):
        return
    if depth and (borders := _borders(case)):
        for side in sides_of(case, borders[0]):
            yield from _regions(side, depth - 1)
    else:
        yield case


def _orthant(formula: Node, facts: CaseFacts) -> _Orthant | None:
    terms, switches = [], []
    for part in conjuncts(formula):
        if not is_inequality(part):
            return None
        if not has_input(part):
            switches.append(part)
        elif (found := cut_of(part).in_one_threshold) and (side := facts.direction(found[1])):
            terms.append(found[0] * side)
        else:
            return None
    return _Orthant(formula, facts, terms, switches)


def _implies(orthant: _Orthant, switch: Node) -> bool:
    """Whether the switch is one of its parts, or follows from two opposite cuts, as a ≤ b from a ≤ x ≤ b."""
    if switch in orthant.switches:
        return True
    facts, cuts = orthant.facts.copy(), list(filter(has_input, conjuncts(orthant.formula)))
    read = set(cut_of(switch).poly.generators)
    cuts = [cut for cut in cuts if not read.isdisjoint(cut_of(cut).poly.generators)]
    for place, first in enumerate(cuts):
        for second in cuts[:place]:
            p, q = cut_of(first).poly, cut_of(second).poly
            if (ratio := ratio_of(p.split(INPUT)[0], q.split(INPUT)[0])) is not None and ratio < 0:
                is_strict = Op.GT in (first.op, second.op)
                facts.add(p - q * ratio, WHEN_TRUE[Op.GT] if is_strict else NON_NEGATIVE)
    return facts.simplified(switch) is TRUE
