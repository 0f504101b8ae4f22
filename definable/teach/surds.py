"""Exact numbers p + q·√2, for the class with fractional parts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering

_FLOAT_BITS = 64


@total_ordering
@dataclass(frozen=True)
class Surd:
    """With q ≠ 0 it is irrational, so it equals no fraction, and no `Surd` that is written differently."""

    p: Fraction
    q: int

    def floor(self, scale: int = 1) -> int:
        """⌊scale · (p + q√2)⌋, for q > 0."""
        numerator, denominator = (self.p * scale).as_integer_ratio()
        return (numerator + math.isqrt(2 * (self.q * scale * denominator) ** 2)) // denominator

    def __sub__(self, other: Fraction) -> Surd:
        return Surd(self.p - other, self.q)

    def __lt__(self, other: Fraction) -> bool:
        return (self - other).floor() < 0

    def __float__(self) -> float:
        return self.floor(1 << _FLOAT_BITS) / (1 << _FLOAT_BITS)


def multiplier_near(target: Fraction, error: Fraction) -> int:
    """A positive integer m such that m·√2 is within `error` of `target`, modulo 1."""
    p, q = 1, 1
    while q * error < 2:
        p, q = p + 2 * q, p + q
    # |√2 − p/q| < 1/q², so for m ≤ q the multiple m√2 is within 1/q of mp/q, which can be any j/q.
    return round(target * q) * pow(p, -1, q) % q or q
