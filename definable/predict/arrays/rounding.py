"""Floats that are proved to lie below or above a real number. nan stands for "no bound"."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from definable.logic.enclosure import nearest

Array = NDArray[Any]
Broadcast = Array | float  # one number may stand for a whole array
Selection = Array | list[int] | slice
Bounds = tuple[Array, Array]

ROUNDING = 2.0**-51  # four times the relative error of +, −, ×, / and sqrt
LIBRARY = (
    2.0**-44
)  # allowed to exp, log, pow and the like: 256 units in the last place, where they err by a few
TINY = 2.0**-1000  # covers underflow


def scalar_bounds(lower: np.generic, upper: np.generic) -> Bounds:
    """The same bounds for every row. numpy's scalars broadcast, and have the methods of arrays."""
    return cast(Bounds, (lower, upper))


def down(value: Array, error: float = ROUNDING) -> Array:
    """An overflow to +inf becomes nan, as it is no lower bound."""
    return value - (np.abs(value) * error + TINY)


def up(value: Array, error: float = ROUNDING) -> Array:
    return value + (np.abs(value) * error + TINY)


def is_exact_sum(a: Array, b: Array, total: Array) -> Array:
    """One of the two ways to undo an addition is exact, so it was exact if both succeed."""
    return np.asarray((total - a == b) & (total - b == a))


def coefficient(number: Fraction) -> float:
    """A float within a relative 2^-53, or nan if the number is too large or too small for that."""
    value = nearest(number)
    return value if not number or TINY < abs(value) < 1 / TINY else math.nan
