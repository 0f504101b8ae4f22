"""The structural rules as routes. Each is tried on every normal form of the class."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from definable.bounds.prepared import Prepared
from definable.bounds.route import Bound, NotApplicable, Outcome, Route
from definable.bounds.structure.chains import chains, equal_widths
from definable.bounds.structure.finite import finite
from definable.bounds.structure.line import line
from definable.bounds.structure.linear import linear
from definable.bounds.structure.polytopes import polytope
from definable.bounds.structure.product import product_of_parts, sum_of_regions
from definable.bounds.structure.readings import readings
from definable.bounds.structure.switches import Best, Union, sum_of_cases

Rule = Callable[[Union, Best], Bound | None]

_MOST_PARTS = 200  # that one route may bound on their own
_MOST_PART_TESTS = 1_000

# A name, the rule, and what to say when it does not apply.
_RULES: tuple[tuple[str, Rule, str], ...] = (
    ("linear", lambda union, _: linear(union), "the tests are not linear in terms of the parameters alone"),
    ("line", lambda union, _: line(union), "it is not a known function of one feature of the inputs"),
    ("chains", chains, "it is not built from nested families, such as thresholds"),
    ("equal widths", lambda union, _: equal_widths(union), "it is not a box with sides in fixed ratios"),
    ("polytope", lambda union, _: polytope(union), "it is not a polytope in three features or fewer"),
    ("switches", sum_of_cases, "it does not split into a few cases that the rules bound"),
    ("regions", sum_of_regions, "no test without parameters splits it into parts that the rules bound"),
    ("product", product_of_parts, "it is not made of a few parts that the rules bound"),
)


def _least(bounds: Iterable[Bound | None]) -> Bound | None:
    known = [bound for bound in bounds if bound is not None and bound.dimension is not None]
    return min(known, key=lambda bound: bound.dimension or 0, default=None)


class _Parts:
    """The best bound of any rule on a part of a class, for a limited number of parts."""

    def __init__(self) -> None:
        self._parts, self._tests = _MOST_PARTS, _MOST_PART_TESTS

    def __call__(self, union: Union) -> Bound | None:
        self._parts -= 1
        self._tests -= sum(len(case.tests) for case in union.cases)
        if self._parts < 0 or self._tests < 0:
            return None
        bounds: list[Bound | None] = []
        for _, rule, _ in _RULES:
            # Counting labelings seldom beats a direct bound on a part, and costs the most.
            if rule is not product_of_parts or not any(bound and bound.vc for bound in bounds):
                bounds.append(rule(union, self))
        return _least(bounds)


def _apply(rule: Rule, otherwise: str, prepared: Prepared) -> Outcome:
    bounds = []
    for reading in prepared.shared(readings):
        if (bound := rule(reading.union, _Parts())) is not None:
            reason = replace(bound.reason, steps=(*reading.steps, *bound.reason.steps))
            bounds.append(replace(bound, reason=reason))
    return _least(bounds) or NotApplicable(otherwise)


ROUTES: tuple[Route, ...] = (
    *[Route(name, partial(_apply, rule, otherwise)) for name, rule, otherwise in _RULES],
    Route("finite", finite),
)
