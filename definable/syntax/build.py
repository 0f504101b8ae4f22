"""Constructors of nodes. They flatten and fold numbers, and never change where a term is defined."""

from __future__ import annotations

import itertools
import math
import operator
import os
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce

from definable.syntax.nodes import BOUND, INDEXED, PARTIAL, Node, Op, intern

_LARGEST_FOLDED_BITS = 1_000_000
_REMEMBERED_GAPS = 1024
_NUM, _ADD, _MUL = Op.NUM, Op.ADD, Op.MUL  # an enum's attributes are slow to read


def num(value: int | Fraction) -> Node:
    return intern(_NUM, (), value if type(value) is Fraction else Fraction(value))


ZERO, ONE, MINUS_ONE = num(0), num(1), num(-1)
TRUE, FALSE = intern(Op.TRUE), intern(Op.FALSE)


def var(name: str, role: int, index: tuple[int, ...] = (), serial: int = 0) -> Node:
    return intern(Op.VAR, (), (name, index, role, serial))


_serials = itertools.count()


def _reseed_serials() -> None:
    # Formulas travel between processes, so each process draws from its own range.
    global _serials
    _serials = itertools.count(int.from_bytes(os.urandom(8), "big") << 40 | 1)


_reseed_serials()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed_serials)


def new_serial() -> int:
    return next(_serials)


def fresh(name: str = "u", role: int = BOUND) -> Node:
    """A variable that differs from every other one, whatever its name."""
    return var(name, role, (), new_serial())


def fresh_copies(variables: Iterable[Node], role: int = BOUND) -> tuple[Node, ...]:
    """A fresh variable for each one given. The elements of an array stay one array."""
    serials: dict[tuple[str, int, int], int] = {}
    copies = []
    for name, index, old_role, serial in (variable.value for variable in variables):
        copies.append(var(name, role, index, serials.setdefault((name, old_role, serial), new_serial())))
    return tuple(copies)


def _split(op: Op, operands: Iterable[Node]) -> tuple[list[Node], list[Node]]:
    """The numbers and the other operands, with nested uses of `op` flattened."""
    numbers, others = [], []
    for operand in operands:
        for part in operand.args if operand.op is op else (operand,):
            if part.op is _NUM:
                numbers.append(part)
            else:
                others.append(part)
    return numbers, others


def _folded(numbers: list[Node], join: Callable[[Fraction, Fraction], Fraction]) -> Node:
    return numbers[0] if len(numbers) == 1 else num(reduce(join, [number.value for number in numbers]))


def _nary(op: Op, operands: Sequence[Node], empty: Node) -> Node:
    return intern(op, tuple(operands)) if len(operands) > 1 else operands[0] if operands else empty


def add(*terms: Node) -> Node:
    """A sum. Its one number, if any, comes last."""
    numbers, others = _split(_ADD, terms)
    if numbers and (constant := _folded(numbers, operator.add)) is not ZERO:
        others.append(constant)
    return _nary(_ADD, others, ZERO)


def mul(*factors: Node) -> Node:
    """A product. Its one number, if any, comes first."""
    numbers, others = _split(_MUL, factors)
    if numbers and (constant := _folded(numbers, operator.mul)) is not ONE:
        if constant is ZERO:
            others = [other for other in others if other.flags & PARTIAL]
        others.insert(0, constant)
    return _nary(_MUL, others, ONE)


def neg(term: Node) -> Node:
    return num(-term.value) if term.op is _NUM else mul(MINUS_ONE, term)


def sub(left: Node, right: Node) -> Node:
    return add(left, neg(right))


def inv(term: Node) -> Node:
    return num(1 / term.value) if term.op is Op.NUM and term.value else intern(Op.INV, (term,))


def div(left: Node, right: Node) -> Node:
    return mul(left, inv(right))


def dot(left: Iterable[Node], right: Iterable[Node]) -> Node:
    return add(*map(mul, left, right))


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def power(base: Node, exponent: int) -> Node:
    if exponent < 0:
        return inv(power(base, -exponent))
    if exponent < 2:
        return base if exponent else add(mul(ZERO, base), ONE)
    if base.op is Op.NUM and (bits(base.value) - 1) * exponent <= _LARGEST_FOLDED_BITS:
        return num(base.value**exponent)
    return intern(Op.POW, (base,), exponent)


def real_power(base: Node, exponent: Node) -> Node:
    """`base^exponent` as a file means it: a power of any base if the exponent is a whole number."""
    if exponent is ONE:
        return base
    if exponent.op is Op.NUM and exponent.value.denominator == 1:
        return power(base, int(exponent.value))
    if exponent.op is Op.NUM and exponent.value == Fraction(1, 2):
        return sqrt(base)
    return intern(Op.RPOW, (base, exponent))


def _varying_power(base: Node, exponent: Node) -> Node:
    """A real power after substitution: a negative base stays undefined though the exponent is now whole."""
    result = real_power(base, exponent)
    if exponent.op is Op.NUM and exponent.value.denominator == 1:
        return if_(ge(base, ZERO), result, inv(ZERO))
    return result


def sqrt(term: Node) -> Node:
    if term.op is Op.NUM and term.value >= 0:
        root = Fraction(*map(math.isqrt, term.value.as_integer_ratio()))
        if root * root == term.value:
            return num(root)
    return intern(Op.SQRT, (term,))


def abs_(term: Node) -> Node:
    if term.op is _NUM:
        return neg(term) if term.value.numerator < 0 else term
    return intern(Op.ABS, (term,))


def _extreme(op: Op, choose: Callable[[Fraction, Fraction], Fraction], terms: Iterable[Node]) -> Node:
    numbers, others = _split(op, terms)
    operands = list(dict.fromkeys(others)) + ([_folded(numbers, choose)] if numbers else [])
    return _nary(op, operands, operands[0])


def max_(*terms: Node) -> Node:
    return _extreme(Op.MAX, max, terms)


def min_(*terms: Node) -> Node:
    return _extreme(Op.MIN, min, terms)


def relu(term: Node) -> Node:
    return max_(term, ZERO)


RATIONAL_POINTS = {
    Op.EXP: (0, Fraction(1)),
    Op.LOG: (1, Fraction(0)),
    Op.SIGMOID: (0, Fraction(1, 2)),
    Op.COS: (0, Fraction(1)),
    **dict.fromkeys((Op.TANH, Op.ERF, Op.ATAN, Op.SIN), (0, Fraction(0))),
}


def apply(op: Op, term: Node) -> Node:
    """One of exp, log, sigmoid, tanh, softplus, erf, atan, sin, cos and floor."""
    if term.op is Op.NUM:
        if op is Op.FLOOR:
            return num(math.floor(term.value))
        if op in RATIONAL_POINTS and term.value == RATIONAL_POINTS[op][0]:
            return num(RATIONAL_POINTS[op][1])
    return intern(op, (term,))


def exp(term: Node) -> Node:
    return apply(Op.EXP, term)


def log(term: Node) -> Node:
    return apply(Op.LOG, term)


def norm(terms: Sequence[Node], p: Node | None) -> Node:
    """The ℓ_p norm for a constant p > 0, or the ℓ_∞ norm for None."""
    if p is None:
        return max_(*map(abs_, terms))
    even = p.op is Op.NUM and p.value % 2 == 0
    return real_power(add(*[real_power(term if even else abs_(term), p) for term in terms]), inv(p))


def if_(condition: Node, then: Node, otherwise: Node) -> Node:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then.is_formula:
        return or_(and_(condition, then), and_(not_(condition), otherwise))
    return intern(Op.IF, (condition, then, otherwise))


def truth(value: bool) -> Node:
    return TRUE if value else FALSE


def sign_satisfies(op: Op, sign: int) -> bool:
    """Whether an atom holds when its left side minus its right side has this sign."""
    return sign == 0 if op is Op.EQ else sign > 0 or (sign == 0 and op is Op.GE)


def atom(op: Op, left: Node, right: Node = ZERO) -> Node:
    if left.op is _NUM and right.op is _NUM:
        return truth(sign_satisfies(op, (left.value > right.value) - (left.value < right.value)))
    return intern(op, (left, right))


def ge(left: Node, right: Node = ZERO) -> Node:
    return atom(Op.GE, left, right)


def gt(left: Node, right: Node = ZERO) -> Node:
    return atom(Op.GT, left, right)


def le(left: Node, right: Node = ZERO) -> Node:
    return atom(Op.GE, right, left)


def lt(left: Node, right: Node = ZERO) -> Node:
    return atom(Op.GT, right, left)


def eq(left: Node, right: Node = ZERO) -> Node:
    return atom(Op.EQ, left, right)


def ne(left: Node, right: Node = ZERO) -> Node:
    return not_(eq(left, right))


@lru_cache(maxsize=_REMEMBERED_GAPS)
def gap(comparison: Node) -> Node:
    """The left side of an atom minus its right side."""
    return sub(*comparison.args)


def not_(formula: Node) -> Node:
    if formula is TRUE or formula is FALSE:
        return truth(formula is FALSE)
    return formula.body if formula.op is Op.NOT else intern(Op.NOT, (formula,))


def _connect(op: Op, formulas: Iterable[Node], neutral: Node, deciding: Node) -> Node:
    operands = dict.fromkeys(_split(op, formulas)[1])
    operands.pop(neutral, None)
    return deciding if deciding in operands else _nary(op, list(operands), neutral)


def and_(*formulas: Node) -> Node:
    return _connect(Op.AND, formulas, TRUE, FALSE)


def or_(*formulas: Node) -> Node:
    return _connect(Op.OR, formulas, FALSE, TRUE)


def implies(premise: Node, conclusion: Node) -> Node:
    return or_(not_(premise), conclusion)


def iff(left: Node, right: Node) -> Node:
    return if_(left, right, not_(right))


def quantify(op: Op, variables: Iterable[Node], body: Node) -> Node:
    """A quantifier over variables of role BOUND. Adjacent blocks of one kind merge."""
    bound = tuple(variables)
    if not bound or not body.flags & BOUND:
        return body
    if body.op is op:
        bound, body = bound + body.variables, body.body
    return intern(op, (*dict.fromkeys(bound), body))


def exists(variables: Iterable[Node], body: Node) -> Node:
    return quantify(Op.EXISTS, variables, body)


def forall(variables: Iterable[Node], body: Node) -> Node:
    return quantify(Op.FORALL, variables, body)


_BUILDERS: dict[Op, Callable[..., Node]] = {
    Op.ADD: add,
    Op.MUL: mul,
    Op.INV: inv,
    Op.SQRT: sqrt,
    Op.RPOW: _varying_power,
    Op.ABS: abs_,
    Op.MIN: min_,
    Op.MAX: max_,
    Op.IF: if_,
    Op.GE: ge,
    Op.GT: gt,
    Op.EQ: eq,
    Op.NOT: not_,
    Op.AND: and_,
    Op.OR: or_,
    Op.EXISTS: lambda *args: exists(args[:-1], args[-1]),
    Op.FORALL: lambda *args: forall(args[:-1], args[-1]),
}


def rebuild(node: Node, args: Sequence[Node]) -> Node:
    """`node` with other arguments."""
    if tuple(args) == node.args:
        return node
    if node.op is Op.POW:
        return power(args[0], node.value)
    if node.op in INDEXED:
        return intern(node.op, tuple(args), node.value)
    return _BUILDERS[node.op](*args) if node.op in _BUILDERS else apply(node.op, args[0])
