"""Sufficient and necessary sample sizes. `docs/theory/samples.md` has the statements and their proofs."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from definable.algebra.balls import ball, current_precision, round_down, round_up, working_precision
from definable.bounds.arguments import probability
from definable.bounds.growth import LARGEST_VC_BITS, Growth, Minimum
from definable.bounds.rounding import GUARD_BITS, log_binomial, upper_end

_GOLDEN = (math.sqrt(5) - 1) / 2
_GHOST_STEPS = 11
_LARGEST_GHOST_BITS = 14  # the ghost sample is at most 2^14 times the sample
_SETTLING_STEPS = 60

# For a growth bound, m and the ghost sample's size over m: about how many times m examples are
# needed. The guarantee is proved at m if this is at most 1.
Shortfall = Callable[[Growth, int, float], arb]


@dataclass(frozen=True)
class SampleSizes:
    """Numbers of examples for learning to within ε with probability 1 − δ.

    Attributes:
        realizable: For labels that some hypothesis gives. It is None if no size is proved.
        agnostic: For any labels. It is None if no size is proved.
        uniform: For a real-valued class with a range, a size that brings every mean within ε of its sample
            mean. The other two then bring the best hypothesis on the sample within ε of the best.

    Example:
        >>> definable.parse("input x param a hypothesis: sin(a*x) >= 0").bound(time=0).samples
        SampleSizes(realizable=None, agnostic=None)
    """

    realizable: int | None
    agnostic: int | None
    uniform: int | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, int | None]:
        sizes = {"realizable": self.realizable, "agnostic": self.agnostic}
        return sizes if self.uniform is None else sizes | {"uniform": self.uniform}


class Size(NamedTuple):
    """A number of examples, with the choices under which its inequality was checked."""

    m: int
    growth: Growth
    ratio: float  # about the ghost sample's size over m


def sufficient_samples(growth: Growth, eps: object, delta: object) -> SampleSizes:
    """Sizes from which on, with probability 1 − δ, ERM is within ε of the best hypothesis."""
    realizable, agnostic = checked_sizes(growth, probability("eps", eps), probability("delta", delta))
    return SampleSizes(realizable and realizable.m, agnostic and agnostic.m)


def checked_sizes(growth: Growth, eps: Fraction, delta: Fraction) -> tuple[Size | None, Size | None]:
    """For the realizable and the agnostic setting."""
    with working_precision(2 * GUARD_BITS):
        return (
            least_size(growth, lambda bound, m, ratio: _realizable(bound, m, ratio, eps, delta), eps),
            least_size(growth, lambda bound, m, ratio: _agnostic(bound, m, ratio, eps, delta), eps**2),
        )


def necessary_samples(shattered: int, eps: object, delta: object) -> SampleSizes:
    """Sizes under which every learner fails, given a shattered set of that size. 0 if nothing follows."""
    sizes = necessary_by_item(shattered, probability("eps", eps), probability("delta", delta))
    return SampleSizes(max(sizes[:2]), max(sizes))  # realizable data are a special case


def necessary_by_item(d: int, e: Fraction, risk: Fraction) -> list[int]:
    """What each item of Theorem P7 gives, or 0 if it does not apply."""
    sizes = [0] * 4
    with working_precision(2 * GUARD_BITS):
        if d >= 2 and 4 * e <= 1 and 4 * risk < 1:
            sizes[0] = math.floor((d - 1) / (16 * e))
        if d >= 2 and 2 * e < 1 and 2 * risk < 1:
            sizes[1] = round_down(ball((1 - e) / e) * -ball(2 * risk).log())
        if 64 * e < 1 and 64 * risk < 1:
            sizes[2] = math.floor(d / (320 * e**2))
        if d >= 1 and 4 * risk < 1:
            sizes[3] = 2 * round_down(ball((1 - e**2) / (2 * e**2)) * -ball(8 * risk * (1 - 2 * risk)).log())
    return [max(size, 0) for size in sizes]


def ghost_sample(m: int, ratio: float, eps: Fraction) -> tuple[int, int, arb]:
    """The g and r of Theorem P3, and ln(C(m + g, r)/C(g, r))."""
    errors = math.ceil(eps * m * Fraction(ratio))
    ghost = math.ceil(errors / eps)  # the least g with ⌊εg⌋ = errors
    with working_precision(current_precision() + ghost.bit_length()):
        return ghost, errors, log_binomial(m + ghost, errors) - log_binomial(ghost, errors)


def _realizable(growth: Growth, m: int, ratio: float, eps: Fraction, delta: Fraction) -> arb:
    ghost, _, gain = ghost_sample(m, ratio, eps)
    return (growth.log(m + ghost) - ball(delta / 2).log()) / gain


def risk_odds(log_growth: arb, delta: Fraction) -> arb:
    """δ₁ : δ₂ for Theorem P4, near the best split."""
    confidence = -ball(delta).log()
    return ((confidence + 0.5) / (log_growth + arb.const_log2() + confidence)).sqrt().mid()


def _agnostic(growth: Growth, m: int, ratio: float, eps: Fraction, delta: Fraction) -> arb:
    multiple = round(ratio)  # a whole number, so that the guarantee carries over to every larger m
    confidence, log_growth = -ball(delta).log(), growth.log(m * (1 + multiple))
    uniform, odds = log_growth + arb.const_log2() + confidence, risk_odds(log_growth, delta)
    deviation = (uniform + (1 / odds).log1p()).sqrt() * (multiple + 1) / multiple
    deviation += (confidence + odds.log1p()).sqrt()
    excess = (1 / arb(m * multiple) + deviation / arb(2 * m).sqrt()) / ball(eps)
    return excess * excess


def least_size(growth: Growth, shortfall: Shortfall, scale: Fraction) -> Size | None:
    """Improve m and the ghost sample in turn. Whatever the search does, the m returned is checked."""
    m, ratio = math.ceil(64 / scale), 16.0
    while not growth.rules_out(m) and m.bit_length() < LARGEST_VC_BITS:
        m *= m  # under the VC dimension the steps below would be short
    for tolerance in (4, 10):
        m = _settle(growth, shortfall, m, ratio, tolerance)
        bound = growth.best(round(ratio + 1) * m) if isinstance(growth, Minimum) else growth
        ratio = _best_ratio(bound, shortfall, m)
    m = _settle(bound, shortfall, m, ratio, 24)
    for step in range(_SETTLING_STEPS):
        if shortfall(bound, m, ratio) <= 1:
            return Size(m - 1 if m > 1 and shortfall(bound, m - 1, ratio) <= 1 else m, bound, ratio)
        m += (1 + (m >> 24)) << step
    return None


def _settle(growth: Growth, shortfall: Shortfall, m: int, ratio: float, tolerance: int) -> int:
    """The need grows like log m, so repeating m ← need(m) converges in a few steps."""
    for _ in range(_SETTLING_STEPS):
        need = upper_end(m * shortfall(growth, m, ratio))
        if not need.is_finite():
            break
        m, before = max(1, round_up(need)), m
        if abs(m - before) <= max(1, m >> tolerance):
            break
    return m


def _best_ratio(growth: Growth, shortfall: Shortfall, m: int) -> float:
    """Golden-section search over log2(g/m)."""
    low, high = 0.0, float(_LARGEST_GHOST_BITS)
    inner = low + _GOLDEN * (high - low)
    least = shortfall(growth, m, 2**inner)
    for _ in range(_GHOST_STEPS):
        trial = low + high - inner
        value = shortfall(growth, m, 2**trial)
        if value < least:
            inner, trial, least = trial, inner, value
        low, high = (trial, high) if trial < inner else (low, trial)
    return 2**inner
