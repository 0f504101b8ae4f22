"""The methods of `bound` that search, in the order in which they spend one time limit."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

from definable import theorems
from definable.bounds.all_points import all_points, by_all_points
from definable.bounds.counted.tally import has_too_many_branches
from definable.bounds.growth import options_of
from definable.bounds.outcome import Bound, RouteResult, ends_search
from definable.bounds.prepared import prepare
from definable.bounds.reflexivity import staying_note
from definable.bounds.report import Report, count_reason, quick_report, report_on
from definable.logic.strategic import label_formula
from definable.reason import Reason
from definable.runtime import isolation
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, dropped_methods
from definable.syntax.definition import Definition
from definable.syntax.nodes import INPUT, QUANTIFIER, postorder

if TYPE_CHECKING:
    from definable.eliminate.result import ClassElimination
    from definable.shatter.result import Shattering
    from definable.shatter.search import Phase

_MOST_INPUTS_IN_TURNS = 500
_MOST_DECOMPOSED = 4  # inputs and parameters
_LARGEST_IN_PROCESS = 4_000  # nodes
_LEAST_FOR_ROUTES = 1.0  # seconds
# Unless floats suggest a larger set, the search for one gets this share of the time that the call has taken.
_DOUBT_SHARE, _LEAST_DOUBT = 0.05, 0.01  # a shorter search would be all set-up
# Where the ends cannot meet, the search for one point more stops after so many failed rounds.
_LEAST_ROUNDS, _SECONDS_A_ROUND = 2, 2.5
_SELDOM_REFUTED = 6  # points; z3 hardly ever proves that more cannot be shattered


class _Needless(Declined):
    """The method was not tried, so a report does not list it."""


_ENDS_MEET, _NO_TIME = _Needless("the two ends meet"), _Needless("no time is left")


def _needless(report: Report, budget: Budget) -> _Needless | None:
    return _ENDS_MEET if report.vc.exact else _NO_TIME if budget.expired else None


def _routes_in_time(definition: Definition, budget: Budget) -> Report:
    """The routes seldom look at the clock, so on a huge formula they run where they can be stopped."""
    if len(postorder(label_formula(definition))) <= _LARGEST_IN_PROCESS:
        return _routes_on(definition)
    return isolation.call(_routes_on, definition, budget=budget)


def _routes_on(definition: Definition) -> Report:
    return report_on(prepare(definition))


def _without_quantifiers(definition: Definition, budget: Budget, by_cells: bool = False) -> ClassElimination:
    from definable.crosscheck.elimination import checked_elimination
    from definable.eliminate.problem import MODERATE, QUICK

    budget.note("eliminating quantifiers")
    return checked_elimination(definition, budget, MODERATE if by_cells else QUICK)


def _eliminated(report: Report, budget: Budget) -> Bound | Declined:
    """Eliminate the quantifiers, and run the routes on the result."""
    if needless := _needless(report, budget):
        return needless
    if ends_search(report.routes):
        return _Needless("it would take long, and gain nothing")
    definition = report.definition
    if definition.neighborhood is None and not definition.hypothesis.flags & QUANTIFIER:
        return _Needless("there is no quantifier")
    if report.winner is None and has_too_many_branches(
        definition.hypothesis, INPUT, len(definition.parameters)
    ):
        return Declined("there are too many branches under a quantifier")
    if isinstance(elimination := _REWRITING.run(report.definition, budget), Declined):
        return elimination
    first = _routes_after(elimination, report, budget)
    is_exact = isinstance(first, Bound) and first.vc == report.lower
    if is_exact or len(definition.inputs + definition.parameters) > _MOST_DECOMPOSED:
        return first
    # Fewer walls can have higher degrees, so the routes see both forms.
    shortest = _DECOMPOSING.run(definition, budget)
    if isinstance(shortest, Declined) or shortest.formula is elimination.formula:
        return first
    bounds = [found for found in (first, _routes_after(shortest, report, budget)) if isinstance(found, Bound)]
    return min(bounds, key=lambda found: math.inf if found.vc is None else found.vc, default=first)


def _routes_after(elimination: ClassElimination, report: Report, budget: Budget) -> Bound | Declined:
    is_same = elimination.formula is label_formula(report.definition)
    after = report if is_same else _ROUTES_AGAIN.run(elimination.definition, budget)
    if isinstance(after, Declined):
        return Declined(f"{after.reason} on what is left after it")
    if after.winner is None or not isinstance(after.winner.outcome, Bound):
        return Declined("no route applies to what is left after it")
    if not elimination.complete and report.winner and (report.winner.vc or 0) <= (after.winner.vc or 0):
        return Declined("some variables could not be eliminated, and the rest gave no better bound")

    def carried_over(inner: Reason, source: str = "") -> Reason:
        claim = f"{inner.claim}, for the original class too{source}"
        return Reason(claim, steps=(elimination.reason, inner), by=theorems.EQUIVALENT)

    reason = carried_over(after.winner.outcome.reason, f", by the route ‘{after.winner.name}’")
    counts = [(each, carried_over(count_reason(after, each))) for each in options_of(after.growth_bound)]
    return Bound(reason, after.winner.vc, after.growth_bound, counts=tuple(counts))


def _decided(report: Report, budget: Budget, size: int | None = None) -> Bound | Declined:
    """Ask z3 to prove that no `size` points are shattered: by default, one more than were found."""
    size = report.lower + 1 if size is None else size
    if budget.expired:
        return _NO_TIME
    if report.vc.upper is not None and report.vc.upper < size:
        return _ENDS_MEET
    from definable.bounds.decision import refute_shattering

    budget.note(f"refuting {size} points")
    is_long_shot = size > _SELDOM_REFUTED and size == report.lower + 1 and _is_wide(report)
    return refute_shattering(report.definition, size, budget.part(0.2) if is_long_shot else budget)


def _on_all_points(report: Report, budget: Budget) -> Bound | Declined:
    if needless := _needless(report, budget):
        return needless
    if (rows := all_points(report.definition)) is None:
        return _Needless("the inputs do not have few values")
    return by_all_points(report.definition, rows, report.lower, budget)


def _large_set(report: Report, budget: Budget) -> Shattering | Declined | None:
    from definable.shatter.search import Phase

    return _needless(report, budget) or _larger_set(report, report.vc.upper, budget, Phase.OPENING)


def _shattered(report: Report, budget: Budget) -> Shattering | Declined | None:
    from definable.shatter.search import Phase

    patience = max(_LEAST_ROUNDS, budget.left / _SECONDS_A_ROUND) if _is_wide(report) else math.inf
    return _needless(report, budget) or _larger_set(report, report.vc.upper, budget, Phase.GROWING, patience)


def _last_resort(report: Report, budget: Budget) -> Shattering | Declined | None:
    from definable.shatter.search import Phase

    if report.lower > 1:
        return _Needless("no cheap attempt is left")
    return _needless(report, budget) or _larger_set(report, report.vc.upper, budget, Phase.GROWING)


def _is_wide(report: Report) -> bool:
    """Whether no list of labelings could reach the upper end."""
    from definable.shatter.opening import USUALLY_LISTED

    return report.vc.upper is None or report.vc.upper > USUALLY_LISTED


def _looks_larger(report: Report, budget: Budget) -> bool | None:
    from definable.shatter.glance import looks_shattered

    return looks_shattered(report.definition, (report.vc.upper or 0) + 1, budget) or None


def _one_point_more(report: Report, budget: Budget) -> Shattering | Declined:
    from definable.shatter.search import Phase

    found = _larger_set(report, (report.vc.upper or 0) + 1, budget, Phase.BOTH)
    return found if found and found.size > report.lower else Declined("no larger set was found")


def _larger_set(
    report: Report, at_most: int | None, budget: Budget, phases: Phase, patience: float = math.inf
) -> Shattering | None:
    from definable.shatter.search import find_shattered

    with budget.enforced():
        found = find_shattered(
            report.definition,
            budget,
            at_most=at_most,
            base_at_most=report.base.vc.upper if report.base else None,
            start=report.certificate,
            phases=phases,
            patience=patience,
        )
    return found if found.size else None


# A step answers with a `Bound` or a `Shattering`. Each share is of the time that is left when it starts.
SearchMethod = Method[Report, Any]

_STAYING = Method("staying put", staying_note, "no point was found that cannot stay", share=0.05)
_REWRITING = Method("quantifiers", _without_quantifiers, share=0.3)
_DECOMPOSING = Method("cells", partial(_without_quantifiers, by_cells=True), share=0.2)
_ROUTES_FIRST = Method("routes", _routes_in_time, share=0.5)
_ROUTES_AGAIN = Method("routes", _routes_in_time, share=0.8)

ELIMINATION: SearchMethod = Method("elimination", _eliminated)
_ALL_POINTS: SearchMethod = Method("all points", _on_all_points, share=0.4)
_DECISION: SearchMethod = Method("decision", _decided, share=0.4)
LARGE_SET: SearchMethod = Method("large set", _large_set, "no large set was shattered", share=0.9)
_SHATTERING: SearchMethod = Method("shattering", _shattered, "no point was shattered")
_GLANCE = Method("glance at one point more", _looks_larger, "floats see no such set", share=0.2, at_most=1.0)
_ONE_POINT_MORE: SearchMethod = Method("one point more", _one_point_more, share=0.2, at_most=1.0)

BOTH_ENDS = (replace(_SHATTERING, share=0.35), _ALL_POINTS, _DECISION, _SHATTERING)
# Where the ends cannot meet, one point more is not worth all the time.
_WIDE_ENDS = (
    replace(_SHATTERING, share=0.5),
    _ALL_POINTS,
    _DECISION,
    replace(_SHATTERING, function=_last_resort),
)
# With many inputs a search takes seconds to set up, so two short ones find less than one long one.
_BOTH_ENDS_OF_MANY_INPUTS = (_SHATTERING, _DECISION)
# The base class gets a short turn before the strategic class, and what that leaves after it.
_BASE_FIRST = (
    replace(LARGE_SET, share=0.5),
    replace(ELIMINATION, share=0.5),
    replace(_SHATTERING, share=0.15),
)
_BASE: Method[Report, Report] = Method("base class", lambda base, budget: _after(_BASE_FIRST, base, budget))


def _after(steps: Iterable[SearchMethod], report: Report, budget: Budget) -> Report:
    """The report with what the steps add to it."""
    for step in steps:
        with dropped_methods() as dropped:
            outcome = step.run(report, budget)
        report = report.with_dropped(dropped)
        if not isinstance(outcome, Bound | Declined):
            report = report.with_lower(outcome.size, outcome.reason, outcome)
        elif step.name in (ELIMINATION.name, _ALL_POINTS.name, _DECISION.name) and not isinstance(
            outcome, _Needless
        ):
            report = report.with_routes([RouteResult(step.name, outcome)])
    return report


def _has_many_inputs(definition: Definition) -> bool:
    return len(definition.inputs) > _MOST_INPUTS_IN_TURNS


def _both_ends(report: Report, budget: Budget) -> Report:
    if _has_many_inputs(report.definition):
        return _after(_BOTH_ENDS_OF_MANY_INPUTS, report, budget)
    return _after(_WIDE_ENDS if _is_wide(report) else BOTH_ENDS, report, budget)


def _with_one_point_more(report: Report, budget: Budget, taken: float) -> Report:
    """Try briefly to shatter more points than the upper bound allows. If that works, its routes are dropped.

    A search stops at the upper bound, so without this a false one would print as "exactly".
    """
    with dropped_methods() as dropped:
        is_likely = _GLANCE.run(report, budget) is True
    step = _ONE_POINT_MORE if is_likely else replace(_ONE_POINT_MORE, at_most=_DOUBT_SHARE * taken)
    return _after(
        [step] if step.seconds(budget) >= _LEAST_DOUBT else [], report.with_dropped(dropped), budget
    )


def _doubted(report: Report, budget: Budget, taken: float) -> Report:
    while report.vc.exact and not budget.expired:
        lower, report = report.lower, _with_one_point_more(report, budget, taken)
        if report.lower == lower:
            break
        report = _both_ends(report, budget)
    return report


def _for_routes(budget: Budget) -> Budget:
    """The limit on the routes that need no search. With no time for search, they are all that was asked."""
    if budget.left >= _LEAST_FOR_ROUTES:
        return budget
    return Budget(math.inf if budget.expired else _LEAST_FOR_ROUTES)


def bound_report(definition: Definition, eps: Any, delta: Any, budget: Budget) -> Report:
    """All that the routes and the searches prove in the time. The strategic class comes before its base."""
    started = time.monotonic()
    report = quick_report(definition, eps, delta, _for_routes(budget))
    with dropped_methods() as dropped:
        if isinstance(note := _STAYING.run(definition, budget), str):
            report = report.with_note(note)
    report = report.with_dropped(dropped)
    if budget.expired:
        return report
    report = _after([LARGE_SET], report, budget)
    base = report.base and _BASE.run(report.base, budget)
    report = _both_ends(_after([ELIMINATION], report, budget), budget)
    if isinstance(base, Report):
        report = replace(report, base=_both_ends(base, budget))
    taken = time.monotonic() - started
    return replace(_doubted(report, budget, taken), base=report.base and _doubted(report.base, budget, 0))


def upper_report(definition: Definition, budget: Budget) -> Report:
    """Upper bounds alone: the routes that need no search, and elimination."""
    return _after([ELIMINATION], report_on(prepare(definition), budget=_for_routes(budget)), budget)


def _upper_report_in_time(definition: Definition, budget: Budget) -> Report | None:
    report = _ROUTES_FIRST.run(definition, budget)
    return None if isinstance(report, Declined) else _after([ELIMINATION], report, budget)


def most_labelings(definition: Definition, count: int, budget: Budget) -> int:
    """A proved bound on the number of labelings of `count` points."""
    report = _upper_report_in_time(definition, budget)
    return report.growth_bound.at(count) if report and report.growth_bound else 1 << count


def shatter_within_bounds(
    definition: Definition, size: int | None, budget: Budget, n_jobs: int | None = None
) -> Shattering:
    """A search that stops at the proved upper bound, and answers no for a size beyond it."""
    with dropped_methods() as dropped:
        found = _shatter_within_bounds(definition, size, budget, n_jobs)
    return replace(found, dropped=tuple(dropped))


def _shatter_within_bounds(
    definition: Definition, size: int | None, budget: Budget, n_jobs: int | None
) -> Shattering:
    from definable.shatter.search import find_shattered

    started = time.monotonic()
    if (report := _upper_report_in_time(definition, budget)) is None:
        return find_shattered(definition, budget, size=size, n_jobs=n_jobs)

    def search(report: Report, share: float, start: Shattering | None = None) -> Shattering:
        part = budget.part(0 if _refutation(report, size) else share)
        return find_shattered(
            definition, part, size=size, at_most=report.vc.upper, start=start, n_jobs=n_jobs
        )

    found = search(report, 1 if _has_many_inputs(definition) else 0.7)
    report = report.with_lower(found.size, found.reason, found)
    if not (budget.expired or found.is_largest or (size is not None and found.verdict)):
        deciding = replace(_DECISION, function=lambda report, budget: _decided(report, budget, size))
        report = _after([deciding], report, budget)
        found = search(report, 1, found)
        report = report.with_lower(found.size, found.reason, found)
    while not budget.expired and (found.is_largest or _refutation(report, size)):
        upper = report.vc.upper
        report = _with_one_point_more(report, budget, time.monotonic() - started)
        if report.vc.upper == upper:
            break
        found = search(report, 1, report.certificate)
        report = report.with_lower(found.size, found.reason, found)
    reason = _refutation(report, size)
    return found.refuted(reason) if reason else found


def _refutation(report: Report, size: int | None) -> Reason | None:
    """Why no set of that size is shattered, if a route proves it."""
    winner = report.winner
    beyond = winner and isinstance(size, Integral) and size > (winner.vc or 0)
    return winner.outcome.reason if winner and beyond and isinstance(winner.outcome, Bound) else None
