"""Sample sizes for a real-valued class, from the growth of its tests `value > level`.

`docs/theory/samples.md` has the statement and its proof.
"""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import arb

from definable.algebra.balls import ball, working_precision
from definable.bounds.arguments import exact_value
from definable.bounds.growth import Growth
from definable.bounds.rounding import GUARD_BITS
from definable.bounds.samples import SampleSizes, Size, least_size
from definable.errors import InputError
from definable.syntax.definition import Definition

ValueRange = tuple[Fraction, Fraction]


def read_range(definition: Definition, given: Any) -> ValueRange | None:
    """The two ends to which values are clipped, if the user gave them."""
    if given is None:
        return None
    if definition.statement != "value":
        raise InputError(f"a range is for a file with `value:`, and this one has `{definition.statement}:`")
    try:
        low, high = [given] if isinstance(given, str) else given
    except (TypeError, ValueError):
        raise InputError("give the range as two numbers, such as (0, 1)") from None
    ends = exact_value("the low end of the range", low), exact_value("the high end of the range", high)
    if ends[0] >= ends[1]:
        raise InputError("the low end of the range must be below its high end")
    return ends


def sizes_for_values(growth: Growth, eps: Fraction, delta: Fraction, ends: ValueRange) -> SampleSizes:
    """A deviation of ε/2 for all hypotheses brings the best on the sample within ε of the best."""
    accuracy = eps / (ends[1] - ends[0])
    best_within, uniform = (size_for_deviation(growth, share, delta) for share in (accuracy / 2, accuracy))
    return SampleSizes(best_within and best_within.m, best_within and best_within.m, uniform and uniform.m)


def size_for_deviation(growth: Growth, share: Fraction, delta: Fraction) -> Size | None:
    """`share` is the deviation as a share of the range."""
    if share >= 1:
        return Size(1, growth, 0)

    def shortfall(bound: Growth, m: int, _: float) -> arb:
        deviation = (2 * (bound.log(m) + arb.const_log2())).sqrt() + (-ball(delta).log() / 2).sqrt()
        return deviation * deviation / ball(m * share**2)

    with working_precision(2 * GUARD_BITS):
        return least_size(growth, shortfall, share**2)
