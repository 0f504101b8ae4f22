"""flint's balls: from fractions, to integers, and through the transcendental functions."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpq

from definable.syntax.nodes import Op


def ball(value: Fraction | int) -> arb:
    return arb(fmpq(value.numerator, value.denominator))


def round_up(value: arb) -> int:
    mantissa, exponent = map(int, value.upper().man_exp())
    return mantissa << exponent if exponent >= 0 else -(-mantissa >> -exponent)


def round_down(value: arb) -> int:
    return -round_up(-value)


def _sigmoid(t: arb) -> arb:
    return 1 / (1 + (-t).exp()) if t.mid() > 0 else t.exp() / (1 + t.exp())


def _softplus(t: arb) -> arb:
    return t + (-t).exp().log1p() if t.mid() > 0 else t.exp().log1p()


BALL_FUNCTIONS: dict[Op, Callable[[arb], arb]] = {
    Op.EXP: arb.exp,
    Op.LOG: arb.log,
    Op.SIGMOID: _sigmoid,
    Op.TANH: arb.tanh,
    Op.SOFTPLUS: _softplus,
    Op.ERF: arb.erf,
    Op.ATAN: arb.atan,
    Op.SIN: arb.sin,
    Op.COS: arb.cos,
}


def ball_power(base: arb, exponent: int) -> arb:
    """By squaring, because flint's own power of a ball around 0 is nan."""
    if exponent < 2:
        return base if exponent else arb(1)
    half = ball_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def ball_sign(value: arb) -> int | None:
    """The sign of every number in the ball, or None if they differ."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value.is_zero() else None
