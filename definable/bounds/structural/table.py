"""The structural rules as routes. Each is tried on every normal form of the class."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from definable import theorems
from definable.bounds.outcome import Bound, Route, route
from definable.bounds.prepared import Prepared
from definable.bounds.structural.normal_form.readings import readings
from definable.bounds.structural.normal_form.switches import (
    Best,
    Union,
    cases_step,
    least_bound,
    sum_of_cases,
)
from definable.bounds.structural.rules.chains import chains, equal_widths
from definable.bounds.structural.rules.differences import differences
from definable.bounds.structural.rules.few_points import few_points
from definable.bounds.structural.rules.finite import finite
from definable.bounds.structural.rules.foci import by_foci
from definable.bounds.structural.rules.homothets import homothets, moved_homothets
from definable.bounds.structural.rules.line import line
from definable.bounds.structural.rules.linear import linear
from definable.bounds.structural.rules.one_score import one_score
from definable.bounds.structural.rules.orthants import orthants
from definable.bounds.structural.rules.polytopes import polytope
from definable.bounds.structural.rules.pooling import pooled_cuts
from definable.bounds.structural.rules.product import product_of_parts, sum_of_regions
from definable.bounds.structural.rules.sweep import sweep
from definable.bounds.structural.rules.tangents import moved_tangents, tangents
from definable.bounds.structural.rules.wedges import moved_wedge
from definable.bounds.structural.rules.zero_sets import zero_sets
from definable.reason import Phrase, Reason

Rule = Callable[[Union, Best], Bound | None]

_MOST_PARTS = 200  # that one route may bound on their own
_MOST_PART_TESTS = 1_000

# A name, the rule, and what to say when it does not apply. The first wins a tie, so the plainest lead.
_RULES: tuple[tuple[str, Rule, str], ...] = (
    ("chains", chains, "it is not built from nested families, such as thresholds"),
    (
        "linear",
        lambda union, _: linear(union) or by_foci(union),
        "the tests are not linear in terms of the parameters alone",
    ),
    ("line", lambda union, _: line(union), "it is not a known function of one feature of the inputs"),
    ("equal widths", lambda union, _: equal_widths(union), "it is not a box with sides in fixed ratios"),
    ("polytope", lambda union, _: polytope(union), "it is not a polytope in three features or fewer"),
    (
        "homothets",
        lambda union, _: homothets(union),
        "its sets are not scaled copies of one convex set in the plane",
    ),
    ("differences", lambda union, _: differences(union), "it does not compare a curve with a level"),
    ("sweep", lambda union, _: sweep(union), "it is not one halfplane against several points"),
    ("zero sets", lambda union, _: zero_sets(union), "it is not a union of curves or surfaces"),
    ("tangents", lambda union, _: tangents(union), "its threshold is not a norm of its weights"),
    ("few points", lambda union, _: few_points(union), "its sets are not made of single points"),
    ("orthants", lambda union, _: orthants(union), "its tests are not thresholds on terms of the parameters"),
    (
        "switches",
        lambda union, best: sum_of_cases(union, best) or pooled_cuts(union, best),
        "it does not split into a few cases that the rules bound",
    ),
    ("regions", sum_of_regions, "no test without parameters splits it into parts that the rules bound"),
    ("product", product_of_parts, "it is not made of a few parts that the rules bound"),
)


def _run(rule: Rule, union: Union, best: Best) -> Bound | None:
    if (bound := rule(union, best)) is None:
        return None
    bound = bound.about(union.described)
    if not union.overreaches or bound.dimension is None:
        return bound
    vc, about = max(bound.dimension, 1), Phrase("that class with the points of fixed label put back")
    size, steps = (f"d = {bound.dimension}",), (bound.derivation,)
    return Bound(
        Reason(f"VC ≤ {vc}", "", size, steps=steps, by=theorems.FIXED_BESIDE_CONSTANT, about=about), vc
    )


class _Bounded(NamedTuple):
    bound: Bound | None
    parts: int  # how many it took
    tests: int


def _bounded_parts(_: Prepared) -> dict[Hashable, _Bounded]:
    return {}


class _Parts:
    """The best bound of any rule on a part of a class, for a limited number of parts."""

    def __init__(self, known: dict[Hashable, _Bounded]) -> None:
        self._parts, self._tests, self._known = _MOST_PARTS, _MOST_PART_TESTS, known

    def __call__(self, union: Union) -> Bound | None:
        bound = self._shared(union)
        return bound.after(cases_step(union)) if bound and union.origin is not None else bound

    def _shared(self, union: Union) -> Bound | None:
        """A part that another route has bounded costs the same share of the limit, and no time."""
        cases = tuple((case.formula, case.facts.contents) for case in union.cases)
        key, parts, tests = (cases, union.trivial, union.overreaches), self._parts, self._tests
        if (known := self._known.get(key)) and known.parts <= parts and known.tests <= tests:
            self._parts, self._tests = parts - known.parts, tests - known.tests
            return known.bound
        bound = self._best(union)
        if min(self._parts, self._tests) >= 0:
            self._known[key] = _Bounded(bound, parts - self._parts, tests - self._tests)
        return bound

    def _best(self, union: Union) -> Bound | None:
        self._parts -= 1
        self._tests -= sum(len(case.tests) for case in union.cases)
        if self._parts < 0 or self._tests < 0:
            return None
        bounds: list[Bound | None] = []
        for _, rule, _ in _RULES:
            # Counting labelings seldom beats a direct bound on a part, and costs the most.
            if rule is not product_of_parts or not any(bound and bound.vc for bound in bounds):
                bounds.append(_run(rule, union, self))
        return least_bound(bounds)


def _apply(rule: Rule, prepared: Prepared) -> Bound | None:
    bounds = []
    for reading in prepared.shared(readings):
        if (bound := _run(rule, reading.union, _Parts(prepared.shared(_bounded_parts)))) is not None:
            bounds.append(bound.after(*reading.steps))
    return least_bound(bounds)


def moved_cone(prepared: Prepared) -> Bound | None:
    """Try the rules that need the exact shape of the moves, which the normal form forgets."""
    prepared.shared(readings)  # a formula that is too large for a normal form is too large for these
    return moved_wedge(prepared) or moved_tangents(prepared)


ROUTES: tuple[Route, ...] = (
    *[route(name, partial(_apply, rule), otherwise) for name, rule, otherwise in _RULES],
    route(
        "moved cone", moved_cone, "it is not a quadrant, or an open halfspace through 0, under fixed moves"
    ),
    route(
        "moved homothets",
        moved_homothets,
        "it is not copies of a convex set in the plane, under convex moves",
    ),
    route(
        "one score",
        partial(one_score, partial(_apply, lambda union, best: best(union))),
        "the label is not a known function of one term that holds the parameters",
    ),
    route("finite", finite),
)
