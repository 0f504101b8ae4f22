"""Leaves as 64-bit whole numbers, whose sums have no rounding error."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from definable.predict.arrays.rounding import Array

LARGEST_SUM = 2**60


def scale_for(values: Array, size: Fraction) -> Fraction:
    """A factor that keeps `size` within the largest sum, and makes many values whole.

    Then most ties need no fractions. For floats it is a power of 2.
    """
    largest, common = LARGEST_SUM / (size or Fraction(1)), 1
    for denominator in sorted({value.denominator for value in values}) if values.dtype == object else ():
        if (multiple := math.lcm(common, denominator)) <= largest:
            common = multiple
    top, bottom = (largest / common).as_integer_ratio()
    bits = top.bit_length() - bottom.bit_length() - 1
    return common * Fraction(2) ** (max(bits, 0) if top >= bottom else bits)


def whole_ends(values: Array, scale: Fraction) -> tuple[Array, Array]:
    """Floats or fractions times their scale, rounded down and rounded up."""
    top, bottom = scale.as_integer_ratio()
    if values.dtype == object:
        parts = [divmod(value.numerator * top, value.denominator * bottom) for value in values]
        lows = np.array([quotient for quotient, _ in parts], np.int64)
        return lows, lows + np.array([remainder > 0 for _, remainder in parts])
    with np.errstate(under="ignore"):
        scaled = np.ldexp(values, top.bit_length() - bottom.bit_length())
    scaled = np.where(scaled == 0, np.sign(values) / 2, scaled)  # only underflow can round it
    return np.floor(scaled).astype(np.int64), np.ceil(scaled).astype(np.int64)
