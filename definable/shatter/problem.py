"""A class, prepared once for every attempt to shatter points with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from definable.budget import Budget
from definable.certificates.format import Certificate, Row
from definable.certificates.labels import Claim
from definable.labelings.exact import without_quantifiers
from definable.labelings.proxy import Proxy
from definable.labelings.questions import Questions
from definable.logic.strategic import label_formula
from definable.shatter.corners import corners
from definable.shatter.region import Region
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER, Op, postorder
from definable.syntax.walk import free_variables


class Problem:
    """`empty` is the certificate of no points. Proofs are about its class; `proxy` only guides the search."""

    def __init__(self, empty: Certificate, region: Region, budget: Budget) -> None:
        self.formula, self.definition, self.region = empty.formula, empty.definition, region
        self.simplified = guide = self.definition
        self.proxy = Proxy(guide)
        if self.proxy.bound and (options := corners(Claim(guide, True))):
            guide = replace(guide.base, hypothesis=build.or_(*[condition for _, condition in options]))
        elif self.proxy.bound or not self.proxy.usable:
            self.simplified = guide = without_quantifiers(self.definition, budget)
        if guide is not self.definition:
            self.proxy = Proxy(guide)
        self.needs_solver = not self.proxy.usable or _has_thin_cells(guide, self.proxy)
        self.has_quantifiers = bool(label_formula(self.definition).flags & QUANTIFIER)

    def questions(self, points: Sequence[Row]) -> Questions:
        return Questions(self.simplified, points)

    def certificate(self, kind: str, *contents: Any) -> Certificate:
        return Certificate(kind, self.formula, self.definition, *contents)


def _has_thin_cells(definition: Definition, proxy: Proxy) -> bool:
    """Whether an equation holds a continuous parameter, so that floats may never satisfy it."""
    continuous = {proxy.space.parameters[place] for place in proxy.space.continuous}
    nodes = postorder(label_formula(definition), proxy.space.conditions)
    return any(node.op is Op.EQ and not continuous.isdisjoint(free_variables(node)) for node in nodes)
