"""Logarithms in ball arithmetic, and long bounds as text, both rounded in the safe direction."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from decimal import Decimal

from flint import arb

from definable.algebra.balls import current_precision, round_up, working_precision

GUARD_BITS = 64
_DIGITS_SHOWN = 15


def log_binomial(n: int, k: int) -> arb:
    """ln C(n, k), for 0 ≤ k ≤ n. The three terms nearly cancel, so the precision grows with n."""
    with working_precision(max(current_precision(), n.bit_length() + GUARD_BITS)):
        return arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()


def upper_end(value: arb) -> arb:
    """An exact number that is at least `value`: infinity if the ball says nothing."""
    return value.upper() if value.is_finite() else arb.pos_inf()


def log_sum(logs: Iterable[arb]) -> arb:
    """An upper bound on ln Σ exp(t)."""
    ends = [upper_end(term) for term in logs]
    top = max(ends)
    if not top.is_finite():
        return top
    floor = arb(-GUARD_BITS)  # exp of a huge negative ball is not tight
    return top + sum((max(floor, (end - top).upper()).exp() for end in ends), arb(0)).log()


def decimal_above(value: arb, places: int) -> Decimal:
    return Decimal(f"{round_up(value * 10**places)}e-{places}")


def show_upper(number: int) -> str:
    """An upper bound as text: in full if it is short, otherwise rounded up to three digits."""
    return _show(number, lambda value, unit: -(-value // unit))


def show_count(number: int) -> str:
    """The same with seven digits, so that a proof's arithmetic can be redone from it."""
    return _show(number, lambda value, unit: -(-value // unit), 7)


def show_lower(number: int) -> str:
    return _show(number, operator.floordiv)


def _show(number: int, divide: Callable[[int, int], int], digits: int = 3) -> str:
    if number < 10**_DIGITS_SHOWN:
        return str(number)
    exponent = (number.bit_length() - 1) * 30102999 // 10**8 - digits
    leading = divide(number, 10**exponent)
    while leading >= 10**digits:
        leading, exponent = divide(leading, 10), exponent + 1
    return f"{str(leading)[0]}.{str(leading)[1:]}e{exponent + digits - 1}"
