"""What a route is, and what it answers.

A route is a function from a prepared class to a `Bound`, or to the reason why it does not apply.
docs/architecture.md says how to add one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flint import arb

from definable import theorems
from definable.bounds.growth import Growth, Product, cover, minimum, options_of, sauer, vc_from_growth
from definable.bounds.rounding import decimal_above, show_upper
from definable.errors import TooLarge
from definable.reason import Phrase, Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, drop

if TYPE_CHECKING:
    from definable.bounds.prepared import Prepared

_LARGEST_SPELLED = 40  # up to this m, 2^m is also written out
_LARGEST_IN_BITS, _MOST_PLACES, _MOST_FACTORS = 10**9, 9, 8


@dataclass(frozen=True)
class Bound:
    """A proved bound on the VC dimension, on the growth function, or on both."""

    reason: Reason
    vc: int | None = None
    growth: Growth | None = None
    ends_search: bool = False  # other upper bounds would take long, and come nowhere near this one
    counts: tuple[tuple[Growth, Reason], ...] = ()  # why the parts of `growth` hold that `reason` leaves out

    @cached_property
    def dimension(self) -> int | None:
        """The best VC bound that follows. None only if it is too large to write down."""
        inverted = None if self.growth is None else vc_from_growth(self.growth)
        return min((value for value in (self.vc, inverted) if value is not None), default=None)

    @cached_property
    def derivation(self) -> Reason:
        """The reason for `dimension`. If that follows from a bound on Π, a last step says how."""
        claim, vc = self.reason.claim, self.dimension
        if vc is None or "Π(m)" not in claim:
            return self.reason
        enough = [each for each in options_of(self.growth) if each.rules_out(vc + 1)]
        if not enough:
            return self.reason
        growth = next((each for each in enough if _states(claim, each)), enough[0])
        count = self.reason if _states(claim, growth) else self.count_reason(growth)
        conditions = [f"of those bounds, take {growth}"] * (f"Π(m) ≤ {growth}" not in count.claim)
        conditions.append(f"at m = {show_upper(vc + 1)} the bound on Π(m) {_below_all(growth, vc + 1)}")
        last = Reason(f"VC ≤ {show_upper(vc)}", "", tuple(conditions), steps=(count,), by=theorems.SAUER)
        return replace(last, about=count.about and Phrase("the same class"))

    def count_reason(self, growth: Growth) -> Reason:
        """Why Π(m) is at most one of the options of `best_growth`."""
        claim = f"Π(m) ≤ {growth}"
        for proved, reason in (*self.counts, (self.growth, self.reason)):
            if growth in options_of(proved):
                return reason if "Π(m)" in reason.claim else replace(reason, claim=claim)
        size = f"d = {show_upper(self.dimension or 0)}"
        return Reason(claim, conditions=(size,), steps=(self.derivation,), by=theorems.SAUER)

    @property
    def premises(self) -> tuple[Reason, ...]:
        """The steps from which `best_growth` follows, with Sauer's lemma if it `uses_sauer`."""
        if not self.uses_sauer:
            return tuple(map(self.count_reason, options_of(self.growth)))
        return (self.derivation, *(reason for _, reason in self.counts))

    @property
    def uses_sauer(self) -> bool:
        """Cover's count is never above Sauer's for the same dimension, and so makes that one idle."""
        return self.dimension == 0 or (
            self.dimension is not None and cover(self.dimension) not in options_of(self.growth)
        )

    def with_reasons(self, change: Callable[[Reason], Reason]) -> Bound:
        reason = change(self.reason)
        counts = tuple((growth, reason if why is self.reason else change(why)) for growth, why in self.counts)
        return replace(self, reason=reason, counts=counts)

    def after(self, *steps: Reason) -> Bound:
        """The same bound, for a class from which these steps lead to this one."""
        return self.with_reasons(lambda why: replace(why, steps=(*steps, *why.steps))) if steps else self

    def about(self, subject: Phrase) -> Bound:
        """The same bound, whose reasons name their class unless they already do."""
        return self.with_reasons(lambda why: why if why.about else replace(why, about=subject))

    @cached_property
    def best_growth(self) -> Growth:
        """The best growth bound that follows, Sauer's included."""
        options = [] if self.growth is None else [self.growth]
        return minimum([sauer(self.dimension or 0), *options] if self.uses_sauer else options)


def _states(claim: str, growth: Growth) -> bool:
    """Whether the claim holds this bound whole, and not as a piece of a longer term."""
    return bool(re.search(rf"(?:≤ |min\(|, ){re.escape(str(growth))}(?:$|[,)])", claim))


def _below_all(growth: Growth, m: int) -> str:
    """The arithmetic by which a bound is below 2^m."""
    if m <= _LARGEST_SPELLED and (count := growth.ceiling(m)) < 2**m:
        return f"is {count:,}, which is below 2^{m} = {2**m:,}"
    factors = growth.factors if isinstance(growth, Product) else ((growth, 1),)
    logs = [times * factor.log(m) / arb.const_log2() for factor, times in factors]
    for places in range(2, _MOST_PLACES if m < _LARGEST_IN_BITS else 0):
        if sum(bits := [decimal_above(log, places) for log in logs]) < m:
            each = " · ".join(f"2^{bit}" for bit in bits) + " = " if 1 < len(bits) <= _MOST_FACTORS else ""
            return f"is at most {each}2^{sum(bits)}, which is below 2^{m}"
    return "is below 2^m, by a computation in interval arithmetic"


Outcome = Bound | Declined


def pooled(bounds: Sequence[Bound]) -> Bound | None:
    """The bound with the least dimension, if there is one, with the least of all the bounds on Π."""
    best = min(bounds, key=lambda bound: (bound.dimension is None, bound.dimension), default=None)
    if best is None:
        return None
    counts: dict[Growth, Reason] = {}
    for bound in (best, *bounds):
        for growth, reason in (*bound.counts, (bound.growth, bound.reason)):
            counts |= {option: counts.get(option, reason) for option in options_of(growth)}
    growth = minimum(counts) if counts else None
    return replace(best, vc=best.dimension, growth=growth, counts=tuple(counts.items()))


@dataclass(frozen=True)
class RouteResult:
    name: str
    outcome: Outcome

    @property
    def vc(self) -> int | None:
        return self.outcome.dimension if isinstance(self.outcome, Bound) else None

    @property
    def reason(self) -> str:
        """What the route showed, or why it does not apply."""
        return self.outcome.reason.claim if isinstance(self.outcome, Bound) else self.outcome.reason

    @property
    def derived(self) -> bool:
        return isinstance(self.outcome, Bound) and self.outcome.reason.rests_on_derived

    def held_against(self, shattered: int) -> RouteResult:
        """The same result, or a dropped one if its bound does not allow that many shattered points."""
        if not isinstance(bound := self.outcome, Bound) or not shattered:
            return self
        if self.vc is not None and self.vc < shattered:
            claim = f"VC ≤ {self.vc}"
        elif bound.growth is not None and bound.growth.rules_out(shattered):
            claim = f"Π({shattered}) < 2^{shattered}"
        else:
            return self
        why = f"it gives {claim}, yet a set of size {shattered} is shattered"
        return RouteResult(self.name, drop(self.name, why))

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "vc": self.vc, "reason": self.reason, "derived": self.derived}

    def __repr__(self) -> str:
        return f"<{self.name}: {self.reason if self.vc is None else f'VC ≤ {show_upper(self.vc)}'}>"


def ends_search(results: Iterable[RouteResult]) -> bool:
    return any(isinstance(result.outcome, Bound) and result.outcome.ends_search for result in results)


Route = Method["Prepared", Bound]


def route(name: str, function: Callable[[Prepared], Outcome | None], otherwise: str = "") -> Route:
    """A row of the table of routes. `otherwise` is the reason when the function returns None."""

    def printable(prepared: Prepared, _: Budget) -> Outcome | None:
        outcome = _best_on_spellings(function, prepared)
        if isinstance(outcome, Bound) and outcome.dimension is None:
            return Declined("its bound is finite, but has thousands of digits")
        return outcome

    return Method(name, printable, otherwise)


def _best_on_spellings(function: Callable[[Prepared], Outcome | None], prepared: Prepared) -> Outcome | None:
    """The least bound on any spelling of the class, or else the route's answer on the simplest."""
    if prepared.spellings == [prepared]:
        return function(prepared)
    outcomes: dict[Prepared, Outcome | None] = {}
    for spelling in prepared.spellings:
        try:
            outcomes[spelling] = function(spelling)
        except TooLarge as error:
            outcomes[spelling] = Declined(str(error) or "the formula is too large")
    bounds = [(found, spelling) for spelling, found in outcomes.items() if isinstance(found, Bound)]
    if not bounds:
        return outcomes[prepared.spellings[0]]
    best, spelling = min(bounds, key=lambda pair: (pair[0].dimension is None, pair[0].dimension))
    if spelling is prepared or spelling.definition is None:
        return best
    step = spelling.step or Reason(
        "for all allowed inputs and parameters, the hypothesis is equivalent to this formula",
        formula=spelling.definition.hypothesis,
        by=theorems.EQUIVALENT,
        leads=True,
    )
    return best.after(step)


def run_route(method: Route, prepared: Prepared) -> RouteResult:
    return RouteResult(method.name, method.run(prepared))
