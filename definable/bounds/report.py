"""The answer of `bound`: what the routes proved, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from definable.bounds import trained
from definable.bounds.arguments import probability, whole_number
from definable.bounds.counted.routes import why_no_number
from definable.bounds.growth import Growth, minimum, options_of, sauer
from definable.bounds.outcome import Bound, RouteResult, ends_search
from definable.bounds.prepared import Prepared, prepare
from definable.bounds.published import Theorem, goldberg_jerrum, paper_theorem
from definable.bounds.real_values import ValueRange, sizes_for_values
from definable.bounds.routes import run_routes
from definable.bounds.samples import SampleSizes, necessary_samples, sufficient_samples
from definable.bounds.summary import dimension_text, summary
from definable.document.blocks import Block
from definable.document.shown import Shown
from definable.errors import InputError, LimitError
from definable.interval import Interval
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import (
    DEBUG,
    NO_LIMIT,
    Declined,
    Dropped,
    Method,
    dropped_json,
    dropped_methods,
    untimed,
)
from definable.runtime.public_types import Number
from definable.syntax.definition import Definition

if TYPE_CHECKING:
    from definable.shatter.result import Shattering

_LONGEST_GROWTH_BITS = 1 << 30
_ALL_DROPPED = "Each route that gave a number was dropped."


@dataclass(frozen=True, repr=False)
class Report(Shown):
    """What is proved about the complexity of a class. `HypothesisClass.bound` returns it.

    Attributes:
        vc: The interval that holds the VC dimension. For a loss, it is that of the sets of mistakes.
        pseudo_dimension: The same interval, for a class with `value:`.
        samples: The sample sizes that suffice for `eps` and `delta`.
        samples_lower: The sample sizes that every learner needs.
        routes: The result of each route to an upper bound.
        winner: The route with the least bound, or None.
        obstacle: Why there is no upper bound, if there is none.
        certificate: The shattered set behind the lower bound, or None.
        base: With a neighborhood, the report of the class without manipulation. The rest is about the
            strategic class.

    Example:
        >>> report = definable.load("halfspace-l2").bound(time=0)
        >>> report.vc.upper, report.base.vc.upper, report.samples.realizable < report.samples.agnostic
        (3, 3, True)
    """

    definition: Definition
    routes: tuple[RouteResult, ...]
    eps: Fraction
    delta: Fraction
    published: int | None = None  # Goldberg and Jerrum's own bound, where it applies
    obstacle: str = ""  # what to say as long as no route gives a number
    lower: int = 0
    lower_reason: Reason | None = None
    certificate: Shattering | None = None
    base: Report | None = None
    notes: tuple[str, ...] = ()
    dropped: tuple[Dropped, ...] = ()  # the methods that crashed or failed a check
    value_range: ValueRange | None = None  # to which the values of a real-valued class are clipped

    def with_range(self, ends: ValueRange | None) -> Report:
        """Give the sample sizes of a real-valued class for values between these ends."""
        if ends is None:
            return self
        return replace(self, value_range=ends, base=self.base and self.base.with_range(ends))

    def with_routes(self, results: Iterable[RouteResult]) -> Report:
        return replace(self, routes=(*self.routes, *results))._without_refuted()

    def with_lower(self, size: int, reason: Reason, certificate: Shattering | None = None) -> Report:
        """Add a set of that size that is proved to be shattered, inside the declared domains."""
        if size < self.lower:
            return self
        return replace(self, lower=size, lower_reason=reason, certificate=certificate)._without_refuted()

    def with_dropped(self, dropped: Iterable[Dropped]) -> Report:
        merged = tuple(dict.fromkeys([*self.dropped, *dropped]))
        return self if merged == self.dropped else replace(self, dropped=merged)

    def _without_refuted(self) -> Report:
        """Drop each route whose bound, on the dimension or on Π, the shattered set contradicts."""
        with dropped_methods() as dropped:
            routes = tuple(route.held_against(self.lower) for route in self.routes)
        if not dropped:
            return self
        return replace(self, routes=routes, obstacle=self.obstacle or _ALL_DROPPED).with_dropped(dropped)

    def with_note(self, note: str) -> Report:
        return replace(self, notes=(*self.notes, note))

    @cached_property
    def winner(self) -> RouteResult | None:
        """The route with the least bound. A published theorem wins a tie with a derived one."""
        applied = [route for route in self.routes if route.vc is not None]
        return min(applied, key=lambda route: (route.vc, route.derived), default=None)

    @property
    def vc(self) -> Interval:
        return Interval(self.lower, self.winner.vc if self.winner else None)

    @property
    def pseudo_dimension(self) -> Interval:
        """For a real-valued class, `vc` is the VC dimension of its tests `value > level`, which is this."""
        if not self.is_real_valued:
            raise AttributeError("only a class with `value:` has a pseudo-dimension: read `vc`")
        return self.vc

    @property
    def is_real_valued(self) -> bool:
        """Whether the class was written with `value:`."""
        return self.definition.statement == "value"

    @property
    def dimension_name(self) -> str:
        """What `vc` measures, in words."""
        return "pseudo-dimension" if self.is_real_valued else "VC dimension"

    @cached_property
    def growth_bound(self) -> Growth | None:
        """The least of Sauer's bound and the routes' bounds on Π."""
        return minimum(provers) if (provers := _provers(self)) else None

    @cached_property
    def samples(self) -> SampleSizes:
        """The sample sizes that suffice for empirical risk minimisation."""
        if self.growth_bound is None:
            return SampleSizes(None, None)
        if self.is_real_valued:
            ends = self.value_range
            return (
                sizes_for_values(self.growth_bound, self.eps, self.delta, ends)
                if ends
                else SampleSizes(None, None)
            )
        return sufficient_samples(self.growth_bound, self.eps, self.delta)

    @cached_property
    def samples_lower(self) -> SampleSizes:
        """The sample sizes that every learner needs. They follow only from shattered labels."""
        if self.definition.statement != "hypothesis":
            return SampleSizes(None, None)
        return necessary_samples(self.lower, self.eps, self.delta)

    @cached_property
    def theorem(self) -> Theorem:
        return paper_theorem(self.definition)

    def growth(self, m: int) -> int:
        """Bound the growth function Π(m), the most labelings that the class gives to m points.

        Args:
            m: The number of points.

        Returns:
            A proved upper bound, which is 2^m if nothing better is known.
        """
        size, bound = whole_number("m", m), self.growth_bound
        if size > _LONGEST_GROWTH_BITS and not (bound and bound.log(size) < _LONGEST_GROWTH_BITS):
            raise LimitError("the bound on Π(m) has too many digits to write out: use a smaller m")
        return bound.at(size) if bound else 1 << size

    def error_bound(self, m: int, errors: int = 0, delta: Number | None = None, candidates: int = 1) -> float:
        """Bound the true error of a hypothesis from its errors on a sample.

        The class must be fixed before the data is seen, or be one of `candidates` classes that were.

        Args:
            m: The number of examples.
            errors: The number of training errors.
            delta: The probability with which the guarantee may fail. By default it is the report's.
            candidates: The number of classes, fixed in advance, among which the data chose this one.

        Returns:
            A rate that, with probability 1 − δ, no hypothesis with so few training errors exceeds.
        """
        return trained.error_bound(self._growth_of_errors, m, errors, self._risk(delta), candidates)

    def rows_needed(
        self, error_rate: Number, delta: Number | None = None, candidates: int = 1, below: Number = 0.5
    ) -> int | None:
        """Find how many rows bring `error_bound` down to a target.

        Args:
            error_rate: The share of training rows that are errors.
            delta: The probability with which the guarantee may fail. By default it is the report's.
            candidates: The number of classes, fixed in advance, among which the data chose this one.
            below: The bound to reach.

        Returns:
            A number of rows that is enough at that rate of training errors, or None if none is.
        """
        return trained.rows_needed(self._growth_of_errors, error_rate, self._risk(delta), candidates, below)

    @property
    def _growth_of_errors(self) -> Growth | None:
        if self.is_real_valued:
            raise InputError("a class with `value:` has no errors to count: use `bound(range=(low, high))`")
        return self.growth_bound

    def _risk(self, delta: Any) -> Any:
        return self.delta if delta is None else delta

    def to_json(self) -> dict[str, Any]:
        """Give what `definable bound --json` prints."""
        answer = self._numbers() | {"eps": float(self.eps), "delta": float(self.delta)}
        answer["theorem"] = self.theorem.to_json()
        return answer | {"base": self.base._numbers()} if self.base else answer

    def _numbers(self) -> dict[str, Any]:
        has_labels = self.definition.statement == "hypothesis"
        return {
            "pseudo_dimension" if self.is_real_valued else "vc": self.vc.to_json(),
            **({"winner": self.winner.name} if self.winner else {"winner": None, "reason": self.obstacle}),
            "samples": self.samples.to_json(),
            **({"samples_lower": self.samples_lower.to_json()} if has_labels else {}),
            **({"range": list(map(str, self.value_range))} if self.value_range else {}),
            "published": self.published,
            "routes": [route.to_json() for route in self.routes],
            "notes": list(self.notes),
            **dropped_json(self.dropped),
        }

    def blocks(self) -> list[Block]:
        return summary(self)

    def __repr__(self) -> str:
        return f"<Report: {self.dimension_name} {dimension_text(self.vc)}>"


def _provers(report: Report) -> dict[Growth, Bound]:
    """The bounds on Π that hold for the class, each with the first route that proves it."""
    if report.winner is None or not isinstance(best := report.winner.outcome, Bound):
        return {}
    provers = dict.fromkeys((sauer(best.dimension or 0), *options_of(best.growth)), best)
    for route in report.routes:
        if isinstance(bound := route.outcome, Bound):
            provers |= {option: bound for option in options_of(bound.growth) if option not in provers}
    return provers


def count_reason(report: Report, growth: Growth) -> Reason:
    """Why Π(m) is at most one of the options of the report's `growth_bound`."""
    return _provers(report)[growth].count_reason(growth)


def quick_report(
    definition: Definition, eps: Any = 0.05, delta: Any = 0.05, budget: Budget = NO_LIMIT
) -> Report:
    """The routes that need no search, on the class and, if it has a neighborhood, on its base."""
    report = report_on(prepare(definition), eps, delta, budget)
    if definition.neighborhood is None:
        return report
    return replace(report, base=report_on(prepare(definition.base), eps, delta, budget))


_PUBLISHED: Method[Prepared, int] = Method("published bound", untimed(goldberg_jerrum), level=DEBUG)
_OBSTACLE: Method[Prepared, str] = Method("obstacle", untimed(why_no_number), level=DEBUG)


def report_on(prepared: Prepared, eps: Any = 0.05, delta: Any = 0.05, budget: Budget = NO_LIMIT) -> Report:
    """The routes that need no search, on one class. The budget cuts them short only on a large formula."""
    assert prepared.definition is not None
    accuracy, risk = probability("eps", eps), probability("delta", delta)
    with dropped_methods() as dropped, budget.enforced():
        routes = tuple(run_routes(prepared))
        published = None if ends_search(routes) else _PUBLISHED.run(prepared)
        report = Report(
            prepared.definition,
            routes,
            accuracy,
            risk,
            None if isinstance(published, Declined) else published,
        )
        if report.winner is None:
            why = _OBSTACLE.run(prepared)
            report = replace(
                report,
                obstacle=f"No route gave a number: {why.reason}." if isinstance(why, Declined) else why,
            )
    return report.with_dropped(dropped)
