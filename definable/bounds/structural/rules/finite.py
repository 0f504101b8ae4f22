"""Classes with finitely many hypotheses, or on finitely many inputs."""

from __future__ import annotations

import math

from definable import theorems
from definable.analysis.choices import listed_values
from definable.bounds.growth import Constant
from definable.bounds.outcome import Bound, Outcome
from definable.bounds.prepared import Prepared
from definable.bounds.rounding import show_upper
from definable.bounds.structural.normal_form.readings import domains
from definable.bounds.structural.normal_form.switches import least_bound
from definable.reason import Phrase, Reason, listing, phrase
from definable.runtime.methods import Declined
from definable.syntax.nodes import INPUT, PARAM, Node
from definable.syntax.walk import free_variables

_MOST_POINTS = 1 << 20


def finite(prepared: Prepared) -> Outcome:
    inputs, parameters = prepared.shared(domains)
    options = []
    if (count := _count(prepared.formula, PARAM, parameters)) is not None:
        vc = count.bit_length() - 1
        reason = Reason(
            f"VC ≤ {vc}",
            conditions=(
                f"the parameters that occur have n = {show_upper(count)} combinations of listed values",
            ),
            steps=prepared.steps,
            by=theorems.FINITE,
            objects=(_lists(prepared.formula, PARAM, parameters),),
        )
        options.append(Bound(reason, vc, Constant(count)))
    if (count := _count(prepared.formula, INPUT, inputs)) is not None and count <= _MOST_POINTS:
        options.append(
            Bound(
                Reason(
                    f"VC ≤ {count}",
                    conditions=(f"the inputs that occur have n = {count} combinations of values",),
                    steps=prepared.steps,
                    by=theorems.FINITE,
                    objects=(_lists(prepared.formula, INPUT, inputs),),
                ),
                count,
            )
        )
    return least_bound(options) or Declined(
        "neither the parameters nor the inputs are limited to listed values"
    )


def _count(formula: Node, role: int, domain: Node) -> int | None:
    values = listed_values(domain)
    if formula.flags & role and not values:
        return None
    counts = [len(values.get(variable, ())) for variable in free_variables(formula, role)]
    return math.prod(counts) if all(counts) else None


def _lists(formula: Node, role: int, domain: Node) -> Phrase:
    values = listed_values(domain)
    counts = [phrase(f"{len(values[v])} for {{}}", v) for v in free_variables(formula, role)]
    return (
        phrase("the numbers of values are {}", listing(counts)) if counts else Phrase("none of them occurs")
    )
