"""Exact evaluation of quantifier-free formulas at a point: true, false, or None for unknown.

Rational arithmetic is exact. Irrational values become balls; an atom that they leave open is tried
again with exact algebraic numbers, finer balls and symbolic cancellation.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb, fmpq, fmpz

from definable.algebra import algebraic
from definable.algebra.algebraic import Algebraic, to_ball
from definable.algebra.balls import (
    BALL_FUNCTIONS,
    ball_power,
    ball_sign,
    working_precision,
)
from definable.algebra.polynomials import Poly
from definable.algebra.reals import Value, to_fmpq, to_fraction, to_node, to_value
from definable.errors import TooLarge
from definable.syntax import build
from definable.syntax.nodes import ATOMS, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold, rewrite, substitute

Point = Mapping[Node, Value | int]

_ROUGH, _FINE = 128, 2048  # bits
_MOST_BITS = 2_000_000  # a longer rational becomes a ball
_ZERO, _ONE, _MINUS_ONE = fmpq(0), fmpq(1), fmpq(-1)


class Missing(Enum):
    UNDEFINED = "undefined"  # proved to have no value
    UNKNOWN = "unknown"  # may have any value, or none


class Evaluator:
    """A term or formula, prepared for evaluation at many points. A quantifier counts as unknown."""

    def __init__(self, root: Node) -> None:
        self.root = root
        order: dict[Node, None] = {}
        fold(root, lambda node, args: None, lambda node: node.op not in QUANTIFIERS, order)
        self._numbers = {node: to_fmpq(node.value) for node in order if node.op is Op.NUM}
        self._variables = [node for node in order if node.op is Op.VAR]
        self._steps = [node for node in order if node.op not in (Op.NUM, Op.VAR)]

    def holds(self, point: Point) -> bool | None:
        verdict = self.run(point, _ROUGH, exact=False)
        if verdict is None:
            closed = substitute(
                self.root, {variable: to_node(point[variable]) for variable in self._variables}
            )
            verdict = Evaluator(closed).run({}, _FINE, exact=True)
        return verdict

    def run(self, point: Point, precision: int, exact: bool) -> Any:
        """A formula's verdict, or a term's `fmpq`, `Algebraic` (only if `exact`), `arb` or `Missing`."""
        values: dict[Node, Any] = dict(self._numbers)
        for variable in self._variables:
            given = point[variable]
            values[variable] = (
                Evaluator(given).run({}, precision, exact) if isinstance(given, Node) else to_fmpq(given)
            )
        with working_precision(precision):
            for node in self._steps:
                args = [] if node.op in QUANTIFIERS else [values[arg] for arg in node.args]
                values[node] = _verdict(node, args, exact) if node.is_formula else _term(node, args, exact)
        return values[self.root]


def holds(formula: Node, point: Point | None = None) -> bool | None:
    if formula is build.TRUE or formula is build.FALSE:
        return formula is build.TRUE
    return Evaluator(formula).holds(point or {})


def rational_value(term: Node, point: Point | None = None) -> Fraction | None:
    """The value of a term if it is proved to be this rational number."""
    if term.op is Op.NUM:
        return term.value
    value = Evaluator(term).run(point or {}, _FINE, exact=True)
    return to_fraction(value) if isinstance(value, fmpq) else None


def exact_value(term: Node, point: Point | None = None) -> Value | None:
    """The value of a term in its simplest exact form, or None unless it is proved to be defined."""
    value = Evaluator(term).run(point or {}, _FINE, exact=True)
    if isinstance(value, Missing):
        return None
    if isinstance(value, arb):
        return to_value(substitute(term, {key: to_node(given) for key, given in (point or {}).items()}))
    return to_value(value)


def ball_value(term: Node, point: Point | None = None, precision: int = _ROUGH) -> arb | None:
    """A ball that holds the value of a term, or None unless it is proved to be defined."""
    evaluator = Evaluator(term)
    value = evaluator.run(point or {}, precision, exact=False)
    if value is Missing.UNKNOWN:
        value = evaluator.run(point or {}, _FINE, exact=True)
    with working_precision(precision):
        return None if isinstance(value, Missing) else to_ball(value)


def approximate(value: Value) -> float:
    """A nearby float, for display and for proposals."""
    if (node := to_node(value)).op is Op.NUM and build.bits(node.value) < 1_000:
        return float(node.value)
    ball = ball_value(node)
    return math.nan if ball is None else float(ball.mid())


def _verdict(node: Node, args: list[Any], exact: bool) -> bool | None:
    op = node.op
    if op in ATOMS:
        if type(args[0]) is Missing or type(args[1]) is Missing:
            return False if any(arg is Missing.UNDEFINED for arg in args) else None
        sign = _compare(*args)
        if sign is None and exact and node.is_closed and _cancels(build.gap(node)):
            sign = 0
        return None if sign is None else build.sign_satisfies(op, sign)
    if op is Op.AND or op is Op.OR:
        deciding = op is Op.OR
        return deciding if deciding in args else None if None in args else not deciding
    if op is Op.NOT:
        return None if args[0] is None else not args[0]
    return None if op in QUANTIFIERS else op is Op.TRUE


def _compare(left: Any, right: Any = _ZERO) -> int | None:
    if type(left) is fmpq and type(right) is fmpq:
        return (left > right) - (left < right)
    if type(left) is not arb and type(right) is not arb:
        try:
            return algebraic.compare(left, right)
        except TooLarge:
            return None
    return ball_sign(to_ball(left) - to_ball(right))


def _cancels(term: Node) -> bool:
    """Whether a defined constant is 0 by algebra alone, as `log(6) - log(2) - log(3)` is."""

    def simplified(node: Node) -> Node:
        inner = node.args[0] if node.args else node
        if {node.op, inner.op} == {Op.EXP, Op.LOG} and (
            node.op is Op.LOG or (inner.args[0].op is Op.NUM and inner.args[0].value > 0)
        ):
            return inner.args[0]
        if node.op is Op.LOG and inner.op is Op.NUM and inner.value > 0 and build.bits(inner.value) <= 100:
            top, bottom = (fmpz(part).factor() for part in inner.value.as_integer_ratio())
            powers = top + [(prime, -times) for prime, times in bottom]
            return build.add(*[build.mul(build.num(int(n)), build.log(build.num(int(p)))) for p, n in powers])
        return node

    try:
        gap = Poly.of(rewrite(term, simplified))
        while inverses := [generator for generator in gap.generators if generator.op is Op.INV]:
            gap = gap.cleared(max(inverses, key=lambda inverse: inverse.depth))
        return not gap
    except TooLarge:
        return False


def _term(node: Node, args: list[Any], exact: bool) -> Any:
    if node.op is Op.IF:
        return Missing.UNKNOWN if args[0] is None else args[1] if args[0] else args[2]
    kinds = set(map(type, args))
    if Missing in kinds:
        return Missing.UNDEFINED if any(arg is Missing.UNDEFINED for arg in args) else Missing.UNKNOWN
    if node.op is Op.MUL and arb in kinds and any(type(arg) is fmpq and not arg for arg in args):
        return _ZERO
    try:
        value = _compute(node, args, kinds, exact)
    except TooLarge:
        value = _compute(node, [to_ball(arg) for arg in args], {arb}, False)
    return to_ball(value) if type(value) is fmpq and value.height_bits() > _MOST_BITS else value


def _compute(node: Node, args: list[Any], kinds: set[type], exact: bool) -> Any:
    op = node.op
    if op is Op.ADD or op is Op.MUL:
        if arb in kinds:
            args = [to_ball(arg) for arg in args]
        elif Algebraic in kinds:
            ordered = sorted(args, key=lambda arg: type(arg) is Algebraic)
            return reduce(algebraic.add if op is Op.ADD else algebraic.multiply, ordered)
        return sum(args[1:], args[0]) if op is Op.ADD else math.prod(args[1:], start=args[0])
    if op is Op.ROOT:
        return Algebraic(*node.value) if exact else Algebraic(*node.value).ball()
    if op is Op.POW:
        return _integer_power(args[0], node.value)
    if op is Op.MAX or op is Op.MIN:
        return reduce(lambda left, right: _extreme(left, right, op is Op.MAX), args)
    if op is Op.SQRT or op is Op.RPOW:
        return _real_power(args[0], args[1] if op is Op.RPOW else fmpq(1, 2), exact)
    return _UNARY.get(op, _transcendental)(op, args[0])


def _integer_power(base: Any, exponent: int) -> Any:
    if exponent < 0:
        inverse = _inverse(Op.INV, base)
        return inverse if isinstance(inverse, Missing) else _integer_power(inverse, -exponent)
    if type(base) is fmpq and (base.height_bits() - 1) * exponent <= _MOST_BITS:
        return base**exponent
    if type(base) is Algebraic and exponent <= 256:
        return algebraic.power(base, exponent)
    return ball_power(to_ball(base), exponent) if exponent < 2**64 else to_ball(base) ** exponent


def _extreme(left: Any, right: Any, largest: bool) -> Any:
    sign = _compare(left, right)
    if sign is None:
        return (arb.max if largest else arb.min)(to_ball(left), to_ball(right))
    return left if (sign > 0) == largest else right


def _real_power(base: Any, exponent: Any, exact: bool) -> Any:
    sign = _compare(base)
    if sign is None or sign < 0:
        return Missing.UNKNOWN if sign is None else Missing.UNDEFINED
    if sign == 0:
        return {1: _ZERO, 0: _ONE, -1: Missing.UNDEFINED, None: Missing.UNKNOWN}[_compare(exponent)]
    if _compare(base, _ONE) == 0:
        return _ONE
    if type(exponent) is fmpq and exponent.q <= 64:
        order = int(exponent.q)
        if type(base) is fmpq and (root := fmpq(base.p.root(order), base.q.root(order))) ** order == base:
            return _integer_power(root, int(exponent.p))
        if exact and type(base) is not arb:
            return _integer_power(algebraic.root(base, order), int(exponent.p))
    return (to_ball(base).log() * to_ball(exponent)).exp()


def _inverse(_: Op, number: Any) -> Any:
    sign = _compare(number)
    if not sign:
        return Missing.UNKNOWN if sign is None else Missing.UNDEFINED
    return algebraic.inverse(number) if type(number) is Algebraic else 1 / number


def _absolute(_: Op, number: Any) -> Any:
    if type(number) is not Algebraic:
        return abs(number)
    return number if algebraic.compare(number, _ZERO) > 0 else algebraic.multiply(number, _MINUS_ONE)


def _floor(_: Op, number: Any) -> Any:
    if type(number) is fmpq:
        return fmpq(number.floor())
    ball = to_ball(number).floor()
    whole = ball.unique_fmpz() if abs(ball) < arb(2) ** _FINE else None
    return ball if whole is None else fmpq(whole)


def _transcendental(op: Op, number: Any) -> Any:
    if op is Op.LOG and (sign := _compare(number)) != 1:
        return Missing.UNKNOWN if sign is None else Missing.UNDEFINED
    if op in build.RATIONAL_POINTS and type(number) is fmpq and number == build.RATIONAL_POINTS[op][0]:
        return to_fmpq(build.RATIONAL_POINTS[op][1])
    return BALL_FUNCTIONS[op](to_ball(number))


_UNARY: dict[Op, Callable[[Op, Any], Any]] = {Op.INV: _inverse, Op.ABS: _absolute, Op.FLOOR: _floor}


def bind(variables: Sequence[Node], values: Sequence[Value | int]) -> dict[Node, Node]:
    """Values as replacements for `substitute`."""
    return {variable: to_node(value) for variable, value in zip(variables, values, strict=True)}
