"""Exact values as users and engines pass them: a `Fraction`, or a node without variables if irrational."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz

from definable.algebra.algebraic import Algebraic
from definable.errors import InputError, LimitError
from definable.runtime import limits
from definable.syntax import build
from definable.syntax.nodes import Node, Op, intern

Value = Fraction | Node
Values = tuple[Value, ...]  # one for each scalar parameter
Rows = Sequence[Sequence[Value]]

_RATIONAL = re.compile(
    r"[-+]?(?:[0-9]+/[0-9]+|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE](?P<exponent>[-+]?[0-9]+))?)"
)


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def to_node(value: Value | int | fmpq | Algebraic) -> Node:
    if isinstance(value, Node):
        return value
    if not isinstance(value, Algebraic):
        return build.num(to_fraction(value) if isinstance(value, fmpq) else value)
    if len(value.coefficients) > 3:
        return intern(Op.ROOT, (), (value.coefficients, value.index))
    c, b, a = value.coefficients
    radical = build.sqrt(build.num(Fraction(b * b - 4 * a * c, 4 * a * a)))
    return build.add(radical if value.index else build.neg(radical), build.num(Fraction(-b, 2 * a)))


def to_value(number: Node | fmpq | Algebraic) -> Value:
    node = to_node(number)
    return node.value if node.op is Op.NUM else node


def is_rational_text(text: str) -> bool:
    return _RATIONAL.fullmatch(text.strip().replace("−", "-")) is not None


def parse_rational(text: str) -> Fraction:
    """An exact decimal or fraction, such as `-0.1`, `1e-3` or `3/7`."""
    if len(text) < 20 and text.isascii() and text.isdigit():
        return Fraction(int(text))
    text = text.strip().replace("−", "-")
    if not (match := _RATIONAL.fullmatch(text)):
        raise InputError(
            f"{text[:40]!r} is not a number: write a decimal such as -0.25, or a fraction such as 1/3"
        )
    if max(map(len, text.split("/"))) > limits.DIGITS + 1 or abs(int(match["exponent"] or 0)) > limits.DIGITS:
        raise LimitError(f"a number has more than the limit of {limits.DIGITS:,} digits")
    try:
        return Fraction(text)
    except ZeroDivisionError:
        raise InputError(f"{text[:40]!r} divides by zero") from None


def exact_number(value: Any) -> Fraction:
    """A user's number. A float means its exact binary value."""
    if type(value) is Fraction:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, str | Decimal):
        return parse_rational(str(value))
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "as_integer_ratio"):
        if not math.isfinite(value):
            raise InputError(f"{value} is not a real number: remove or replace missing and infinite values")
        return Fraction(*value.as_integer_ratio())
    if getattr(value, "shape", None) == () and type(item := value.item()) is not type(value):
        return exact_number(item)
    raise InputError(f"expected a number, not {type(value).__name__}")


def rational_root(value: Fraction, order: int) -> Fraction | None:
    """The root of a number that is not negative, if that root is rational."""
    if value < 0 or order > value.numerator.bit_length() + value.denominator.bit_length():
        return value if value in (0, 1) else None
    root = Fraction(*[int(fmpz(part).root(order)) for part in value.as_integer_ratio()])
    return root if root**order == value else None
