"""The sample sizes as steps whose arithmetic can be redone.

Each step prints the choices under which the size was checked, and as many digits as its inequality needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial

from flint import arb

from definable import theorems
from definable.algebra.balls import ball, working_precision
from definable.bounds.growth import Growth
from definable.bounds.real_values import size_for_deviation
from definable.bounds.report import Report, count_reason
from definable.bounds.rounding import GUARD_BITS, decimal_above, show_lower, show_upper
from definable.bounds.samples import Size, checked_sizes, ghost_sample, necessary_by_item, risk_odds
from definable.reason import Reason
from definable.theorems import Numbered

_PLACES = range(3, 24)
_COMPUTED = ("the numbers are too long to print, and the inequality was checked in interval arithmetic",)


def sample_reasons(report: Report, shattering: Reason | None) -> list[Reason]:
    """`shattering` is the step that gives the lower bound."""
    with working_precision(2 * GUARD_BITS):
        return [*_sufficient(report), *(_necessary(report, shattering) if shattering else ())]


def _sufficient(report: Report) -> Iterator[Reason]:
    if (growth := report.growth_bound) is None:
        return
    eps, delta = report.eps, report.delta
    why: Callable[[Growth], Reason] = cache(partial(count_reason, report))

    def step(size: Size, what: str, by: Numbered, arithmetic: Callable[[Size], tuple[str, ...]]) -> Reason:
        shown = arithmetic(size) if show_upper(size.m).isdigit() else _COMPUTED
        return Reason(f"{show_upper(size.m)} examples {what}", "", shown, steps=(why(size.growth),), by=by)

    if not report.is_real_valued:
        realizable, agnostic = checked_sizes(growth, eps, delta)
        if realizable:
            arithmetic = partial(_realizable, eps, delta)
            yield step(realizable, "suffice in the realizable setting", theorems.REALIZABLE, arithmetic)
        if agnostic:
            arithmetic = partial(_agnostic, eps, delta)
            yield step(agnostic, "suffice in the agnostic setting", theorems.AGNOSTIC, arithmetic)
    elif report.value_range:
        width = report.value_range[1] - report.value_range[0]
        for gap, what in (
            (eps, "bring every mean within ε of its sample mean"),
            (
                eps / 2,
                "bring every mean within ε/2, and so the best hypothesis on the sample within ε of the best",
            ),
        ):
            if gap >= width:
                yield Reason(f"1 example is enough to {what}", "no two clipped values differ by more")
            elif size := size_for_deviation(growth, gap / width, delta):
                yield step(size, what, theorems.REAL_VALUES, partial(_deviation, width, gap, delta))


def _number(value: Fraction) -> str:
    return f"{Decimal(repr(float(value))).normalize():f}"


def _count(size: Size, name: str, points: int, log: Decimal) -> str:
    return f"the bound {size.growth}, taken at {points} points, gives ln Π({name}) ≤ {log}"


def _realizable(eps: Fraction, delta: Fraction, size: Size) -> tuple[str, ...]:
    m = size.m
    ghost, errors, gain = ghost_sample(m, size.ratio, eps)
    for places in _PLACES:
        log, risk = (decimal_above(x, places) for x in (size.growth.log(m + ghost), -ball(delta / 2).log()))
        if log + risk <= (least := -decimal_above(-gain, places)):
            return (
                f"m = {m}, the ghost sample has g = {ghost} examples, and r = {errors}",
                _count(size, "m + g", m + ghost, log),
                f"also ln(2/δ) ≤ {risk}, and ln(C(m + g, r)/C(g, r)) ≥ {least}",
                f"as {log} + {risk} ≤ {least}, the probability is at most δ",
            )
    return _COMPUTED


def _agnostic(eps: Fraction, delta: Fraction, size: Size) -> tuple[str, ...]:
    m, ghost = size.m, size.m * round(size.ratio)
    odds = risk_odds(exact_log := size.growth.log(m + ghost), delta)
    for places in _PLACES:
        log, first = decimal_above(exact_log, places), decimal_above(ball(delta) * odds / (1 + odds), places)
        if (second := delta - Fraction(first)) <= 0:
            continue
        uniform = ball(Fraction(log)) - ball(Fraction(first) / 2).log()
        terms = 1 / arb(ghost), (uniform / (2 * m)).sqrt() * (m + ghost) / ghost, _root(second, m)
        if (total := _sum_within(terms, places + 3, eps)) is not None:
            return (
                f"m = {m}, the ghost sample has g = {ghost} examples, δ_1 = {first:f} and δ_2 = δ − δ_1",
                _count(size, "m + g", m + ghost, log),
                f"the three terms are at most {total} ≤ ε",
            )
    return _COMPUTED


def _deviation(width: Fraction, gap: Fraction, delta: Fraction, size: Size) -> tuple[str, ...]:
    m = size.m
    for places in _PLACES:
        log = decimal_above(size.growth.log(m), places)
        roots = (2 * (ball(Fraction(log)) + arb.const_log2()) / m).sqrt(), _root(delta, m)
        if (total := _sum_within(tuple(ball(width) * root for root in roots), places + 3, gap)) is not None:
            return (
                f"m = {m}, and the values are clipped to an interval of length w = {_number(width)}",
                _count(size, "m", m, log),
                f"with the factor w, the two terms are at most {total} ≤ {_number(gap)}",
            )
    return _COMPUTED


def _root(risk: Fraction, m: int) -> arb:
    return (-ball(risk).log() / (2 * m)).sqrt()


def _sum_within(terms: tuple[arb, ...], places: int, limit: Fraction) -> str | None:
    """The terms, rounded up, and their sum, if that is within the limit."""
    rounded = [decimal_above(term, places) for term in terms]
    text = f"{' + '.join(f'{term:f}' for term in rounded)} = {sum(rounded):f}"
    return text if sum(map(Fraction, rounded)) <= limit else None


def _necessary(report: Report, shattering: Reason) -> Iterator[Reason]:
    if not report.samples_lower.agnostic:
        return
    sizes = necessary_by_item(report.lower, report.eps, report.delta)
    needs = [(report.samples_lower.realizable, "realizable"), (report.samples_lower.agnostic, "agnostic")]
    claim = " and ".join(f"{show_lower(size)} examples in the {name} setting" for size, name in needs if size)
    items = [f"item {item} gives {show_lower(size)}" for item, size in enumerate(sizes, 1) if size]
    conditions = (
        f"d = {report.lower}",
        f"rounded down, {', '.join(items)}",
        *["any other item does not apply, or gives 0"] * (not all(sizes)),
        *["realizable data are agnostic data too"] * (max(sizes[:2]) > max(sizes[2:])),
    )
    yield Reason(f"every learner needs {claim}", "", conditions, steps=(shattering,), by=theorems.NECESSARY)
