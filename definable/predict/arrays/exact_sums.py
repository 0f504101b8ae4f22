"""Rational combinations of floats with their exact signs, at the speed of a few matrix products.

The weights, over a common denominator, and the floats are both cut into digits that are so short that a
matrix product of digits has no rounding error. docs/internals/prediction-methods.md has the argument.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from definable.predict.arrays.rounding import Array

SUM_ERROR = 2.0**-44  # of a sum's own size

_MOST_DIGITS = 16  # of a weight
# In bits. They keep every number here far from underflow and overflow.
_WIDEST_VALUES, _LARGEST_EXPONENT, _LONGEST_DENOMINATOR = 240, 300, 400


class ExactSums:
    def __init__(self, sums: Sequence[Mapping[int, Fraction]], width: int) -> None:
        """Each sum has a weight for some of the `width` values."""
        denominators = [math.lcm(*[weight.denominator for weight in own.values()]) for own in sums]
        wholes = [
            {place: weight.numerator * (common // weight.denominator) for place, weight in own.items()}
            for own, common in zip(sums, denominators)
        ]
        length = max([1, *[whole.bit_length() for own in wholes for whole in own.values()]])
        room = 52 - (_MOST_DIGITS * width).bit_length()  # for the product of two digits
        bits = min(length, room // 2)
        count = -(-length // bits)
        self._bits = room - bits if count == 1 else bits  # of a value's digit
        self._digits: Array | None = None
        if count <= _MOST_DIGITS and max(denominators).bit_length() <= _LONGEST_DENOMINATOR:
            self._digits = np.zeros((count, len(sums), width))
            for line, own in enumerate(wholes):
                for digit, shift in enumerate(range(bits * (count - 1), -1, -bits)):
                    self._digits[digit, line, list(own)] = [
                        math.copysign((abs(whole) >> shift) % 2**bits, whole) for whole in own.values()
                    ]
            self._denominators = np.array(denominators, float)[:, None]
        self._height = len(sums)

    def of(self, values: Array) -> Array:
        """The sums, to within `SUM_ERROR`, and so 0 only where they are 0. The arrays have a column a case.

        A case whose numbers span too many bits gets nan.
        """
        if self._digits is None:
            return np.full((self._height, values.shape[1]), np.nan)
        largest = np.abs(values).max(axis=0)
        if len(self._digits) == 1 and largest.max() <= 2**self._bits and (np.rint(values) == values).all():
            return np.asarray(self._digits[0] @ values / self._denominators)  # each is one digit already
        exponent = np.frexp(largest)[1]
        is_usable = np.isfinite(largest) & (np.abs(exponent) <= _LARGEST_EXPONENT)
        if not is_usable.all():
            values, exponent = np.where(is_usable, values, 0.0), exponent * is_usable
        base, unit, rest = 2.0**self._bits, np.ldexp(1.0, exponent), values
        products = []
        for _ in range(_WIDEST_VALUES // self._bits):
            unit = unit / base
            shift = unit * (1.5 * 2.0**52)  # adding it rounds to a multiple of the unit
            digit = (rest + shift) - shift
            products.append((self._digits @ digit) / unit)
            if not (rest := rest - digit).any():
                break
        else:
            is_usable &= ~rest.any(axis=0)
        places = np.zeros((len(self._digits) + len(products) - 1, *products[0].shape[1:]))
        for start, product in enumerate(products):
            places[start : start + len(product)] += product
        total = places[0]
        for place in places[1:]:  # exact below 2^53, and past that no later place can cancel it
            total = total * base + place
        return np.where(is_usable, total * unit / self._denominators, np.nan)
