"""The floats on each side of an exact value. An end is infinite where no float bounds it."""

from __future__ import annotations

import math
from fractions import Fraction

from flint import arb

from definable.algebra.reals import Value
from definable.logic.evaluate import ball_value
from definable.syntax.nodes import Op


def nearest(number: Fraction) -> float:
    try:
        return number.numerator / number.denominator
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def enclose(value: Value) -> tuple[float, float]:
    """For a rational number, the nearest float on each side."""
    if not isinstance(value, Fraction):
        return enclose(value.value) if value.op is Op.NUM else ball_ends(ball_value(value))
    near = nearest(value)
    if math.isinf(near):
        excess = near
    else:  # whole numbers compare much faster than a float with a fraction
        top, bottom = near.as_integer_ratio()
        excess = top * value.denominator - value.numerator * bottom
    return (
        math.nextafter(near, -math.inf) if excess > 0 else near,
        math.nextafter(near, math.inf) if excess < 0 else near,
    )


def ball_ends(ball: arb | None) -> tuple[float, float]:
    if ball is None or not ball.is_finite():
        return -math.inf, math.inf
    return math.nextafter(float(ball.lower()), -math.inf), math.nextafter(float(ball.upper()), math.inf)
