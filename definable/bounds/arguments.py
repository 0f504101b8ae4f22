"""Checks on the numbers that a user passes to the bounds."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from fractions import Fraction

from definable.errors import InputError

_DIGITS = 300  # no count is larger than 10^300, and no probability closer to 0


def exact_value(name: str, value: object) -> Fraction:
    """A float means its exact binary value."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and value.is_finite():
        if abs(value.adjusted()) > 2 * _DIGITS:
            raise InputError(f"{name} must be between 1e-{_DIGITS} and 1e{_DIGITS}, not {value:.3e}")
        return Fraction(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
        return Fraction(float(value))
    raise InputError(f"{name} must be a finite number, not {value!r}")


def probability(name: str, value: object) -> Fraction:
    exact = exact_value(name, value)
    if not 0 < exact < 1:
        raise InputError(f"{name} must be strictly between 0 and 1, such as 0.05, not {value}")
    if exact * 10 ** (_DIGITS + 1) < 1:
        raise InputError(f"{name} is too small: use at least 1e-{_DIGITS}")
    return exact


def whole_number(name: str, value: object, least: int = 0) -> int:
    """Floats such as 1e6 are welcome if they are whole."""
    exact = exact_value(name, value)
    if abs(exact) > 10 ** (_DIGITS + 1):
        raise InputError(f"{name} must be between {least} and 1e{_DIGITS}")
    if exact.denominator != 1 or exact < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value}")
    return int(exact)
