"""The normal forms of a class that the rules are tried on."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

from definable import theorems
from definable.analysis.choices import listed_values
from definable.bounds.prepared import Prepared
from definable.bounds.structural.manipulation.blocks import moved_form
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import cut_of
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.normal_form.supports import sparse_parameters
from definable.bounds.structural.normal_form.switches import Union, cases_step, settled, split
from definable.errors import TooLarge
from definable.reason import Reason, listing, phrase
from definable.syntax.build import TRUE, and_
from definable.syntax.nodes import BOUND, BRANCH, Node, Op
from definable.syntax.scope import check_rewriting
from definable.syntax.walk import conjuncts

_MOST_NODES = 150_000
_MOST_SELECTIONS = 500  # of listed values, together, in a formula with branches, as in a class of trees


@dataclass(frozen=True)
class Reading:
    union: Union  # has at least the labelings of the class
    steps: tuple[Reason, ...]  # why


def domains(prepared: Prepared) -> tuple[Node, Node]:
    """The declared inputs and parameters, in normal form but for lists. Ignoring them is always safe."""
    if prepared.definition is None:
        return TRUE, TRUE
    normaliser = Normaliser(Style.CASES, CaseFacts())
    try:
        inputs = _domain(prepared.definition.input_domain, normaliser)
        return inputs, _domain(prepared.definition.parameter_domain, normaliser)
    except TooLarge:
        return TRUE, TRUE


def _domain(domain: Node, normaliser: Normaliser) -> Node:
    """Lists of values stay as written: a forest has tens of thousands, and they are only read off."""
    lists = dict.fromkeys(part for part in conjuncts(domain) if part.op is Op.OR and listed_values(part))
    return and_(*lists, normaliser.formula(and_(*[part for part in conjuncts(domain) if part not in lists])))


def readings(prepared: Prepared) -> list[Reading]:
    if prepared.size > _MOST_NODES:
        raise TooLarge("the formula is too large to multiply out")
    inputs, parameters = prepared.shared(domains)
    counts = [len(values) for values in listed_values(parameters).values()]
    if len(counts) > 2 and math.prod(counts) > _MOST_SELECTIONS and prepared.formula.flags & BRANCH:
        raise TooLarge("there are too many cases to write out")
    facts = CaseFacts(listed_values(inputs)).assuming([*conjuncts(inputs), *conjuncts(parameters)])
    facts.assumed = ()  # a proof shows the domains with the class
    found: list[Reading] = []
    wanted, failure = {Style.CASES}, TooLarge()
    for style in Style:
        if style in wanted:
            normaliser = Normaliser(style, facts, partial(moved_form, prepared.definition))
            try:
                found += _read(prepared, parameters, normaliser)
            except TooLarge as error:
                failure = error
            wanted |= normaliser.other_styles
            if found and _has_only_linear_cases(found[-1].union):
                wanted.discard(Style.FACTORED)
    if not found:
        raise failure
    return found


def _has_only_linear_cases(union: Union) -> bool:
    """Then the split has already done what factoring would."""
    return all(cut_of(test).poly.degree() < 2 for case in union.cases for test in case.tests)


def _read(prepared: Prepared, parameters: Node, normaliser: Normaliser) -> list[Reading]:
    # A normal form has fresh inputs and parameters by design.
    normal = check_rewriting(normaliser.formula(prepared.formula), prepared.formula, roles=BOUND)
    whole = settled(normal, normaliser.facts)
    step = Reason(
        "no labeling is lost in passing to this formula",
        formula=normal,
        steps=(*prepared.steps, *normaliser.take_steps()),
        by=theorems.NORMAL_FORM,
        leads=True,
        aliases=tuple(normaliser.aliases.items()),
    )
    is_whole = whole.only is not None and whole.only.formula is normal
    is_idle = is_whole and normal is prepared.formula and not step.steps
    found = [Reading(whole, () if is_idle else (step if is_whole else cases_step(whole, step),))]
    if (cases := split(whole, parameters, normaliser)) is not None:
        found.append(Reading(cases, (cases_step(cases, step, *normaliser.take_steps()),)))
    sparse = sparse_parameters(parameters)
    if sparse and (cases := split(whole, parameters, normaliser, sparse)) is not None:
        shown = phrase("the allowed parameters limit which of {} are not 0", listing(sparse))
        reason = cases_step(cases, step, *normaliser.take_steps())
        reason = replace(reason, by=theorems.PARAMETER_WHERE, objects=(shown, *reason.objects))
        found.append(Reading(cases, (reason,)))
    return found
