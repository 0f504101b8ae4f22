"""What the built-in functions and the power sign mean."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial

from flint import fmpq_poly

from definable.algebra.algebraic import real_roots
from definable.algebra.reals import to_node
from definable.document.wording import counted
from definable.errors import TooLarge
from definable.language import arrays, open_terms
from definable.language.arrays import Array, Unexpanded
from definable.language.source import PastLimit, UnplacedError
from definable.language.work import check_joining
from definable.logic.evaluate import ball_value, holds, rational_value
from definable.runtime import limits
from definable.syntax import build
from definable.syntax.keywords import UNARY_FUNCTIONS
from definable.syntax.nodes import OPEN, Node, Op

_BITS = int(limits.DIGITS * 3.3219) + 1
_LARGEST_ROOT_DEGREE = 128

BY_ELEMENT: dict[str, Callable[[Node], Node]] = {
    **{name: partial(build.apply, op) for name, op in UNARY_FUNCTIONS.items()},
    "abs": build.abs_,
    "sqrt": build.sqrt,
    "relu": build.relu,
    "frac": lambda term: build.sub(term, build.apply(Op.FLOOR, term)),
}


def check_digits(term: Node) -> Node:
    for part in (term.args[0], term.args[-1]) if term.args else (term,):
        if part.op is Op.NUM and build.bits(part.value) > _BITS:
            raise too_many_digits()
    return term


def too_many_digits() -> PastLimit:
    return PastLimit(f"this number has more than the limit of {limits.DIGITS:,} digits")


def product(*factors: Node) -> Node:
    # Checked first: multiplying a million large numbers would take minutes.
    if sum(build.bits(factor.value) - 1 for factor in factors if factor.op is Op.NUM) > 20 * _BITS:
        raise too_many_digits()
    return build.mul(*factors)


def total(*terms: Node) -> Node:
    for constant in itertools.accumulate(t.value for t in terms if t.op is Op.NUM and t is not build.ZERO):
        if build.bits(constant) > _BITS:
            raise too_many_digits()
    return build.add(*[term for term in terms if term is not build.ZERO])


REDUCTIONS: dict[str, tuple[Op, Callable[..., Node]]] = {
    "sum": (Op.ADD, total),
    "prod": (Op.MUL, product),
    "max": (Op.MAX, build.max_),
    "min": (Op.MIN, build.min_),
    "all": (Op.AND, build.and_),
    "any": (Op.OR, build.or_),
}


def folded(term: Node) -> Node:
    """A constant as a plain number if it is one, such as `sqrt(2)^2`."""
    if term.op is Op.NUM or not term.is_closed or (value := rational_value(term)) is None:
        return term
    return build.num(value)


def whole_number(value: Array, what: str) -> int:
    if isinstance(value, Node) and not value.is_formula:
        number = folded(value)
        if number.op is Op.NUM and number.value.denominator == 1:
            return int(check_digits(number).value)
    raise UnplacedError(f"{what} must be a constant whole number")


def _settled(exponent: Node) -> Node:
    """A constant exponent as a number if it is whole, since only then may the base be negative."""
    exponent = folded(exponent)
    ball = ball_value(exponent) if exponent.is_closed and exponent.op is not Op.NUM else None
    if ball is None or not abs(ball) < limits.EXPONENT + 1 or (nearest := ball.unique_fmpz()) is None:
        return exponent
    whole = build.num(int(nearest))
    if (is_whole := holds(build.eq(exponent, whole))) is None:
        raise UnplacedError(
            f"cannot tell whether this exponent is exactly {nearest}: if it is, write {nearest}"
        )
    return whole if is_whole else exponent


def power(base: Node, exponent: Node) -> Node:
    if exponent.flags & OPEN:
        return open_terms.power(base, exponent, power)
    exponent = _settled(exponent)
    if exponent.op is Op.NUM:
        if abs(exponent.value) > limits.EXPONENT:
            raise PastLimit(f"this exponent is larger than the limit of {limits.EXPONENT:,}")
        if base.op is Op.NUM and (build.bits(base.value) - 1) * abs(exponent.value) > _BITS:
            raise too_many_digits()
    return build.real_power(base, exponent)


def reduce(name: str, items: list[Array]) -> Array:
    """A reduction across items, by element if they are arrays."""
    for item in items:
        if arrays.size(item) and arrays.is_formula(item) != (name in ("all", "any")):
            cure = "compare it, as in `t >= 0`" if name in ("all", "any") else "write `if F then 1 else 0`"
            raise UnplacedError(f"`{name}` cannot take {arrays.describe(item)}: {cure}")
    if not items and name in ("max", "min"):
        raise UnplacedError(f"`{name}` of nothing has no value: the range or vector is empty")
    op, join = REDUCTIONS[name]
    check_joining(op, items)
    return arrays.by_element(join, *items)


def call(name: str, args: list[Array]) -> Array:
    """A built-in function other than `norm`."""
    if name in REDUCTIONS:
        return reduce(name, _operands(name, args[0]) if len(args) == 1 else args)
    check_count(name, args, 1 if name in BY_ELEMENT else 2)
    if any(map(arrays.is_formula, args)):
        raise UnplacedError(f"`{name}` takes numbers, not a formula: write `if F then 1 else 0`")
    if name in BY_ELEMENT:
        return arrays.by_element(BY_ELEMENT[name], args[0])
    if name == "root":
        if Unexpanded in map(type, args):
            raise UnplacedError("the coefficients of a `root` must be a list of numbers")
        return _root(arrays.flat(args[0]), whole_number(args[1], "the place of a root"))
    if not arrays.fit(*map(arrays.shape, args)):
        raise UnplacedError(
            f"`dot` needs two vectors of one length, not {' and '.join(map(arrays.describe, args))}"
        )
    check_joining(Op.MUL, args)
    return reduce("sum", _operands("sum", arrays.by_element(build.mul, *args)))


def _operands(name: str, array: Array) -> list[Node]:
    return arrays.operands(REDUCTIONS[name][0], array, lambda *items: reduce(name, list(items)))


def check_count(name: str, args: list[Array], wanted: int) -> None:
    if len(args) != wanted:
        example = ", as in `norm(v, 2)`" * (name == "norm")
        raise UnplacedError(f"`{name}` takes {counted(wanted, 'argument')}{example}, not {len(args)}")


def norm(vector: Array, p: Array | None) -> Node:
    if len(arrays.shape(vector)) > 1:
        raise UnplacedError(
            "`norm` takes a vector, not a matrix: take the norm of a row, or write `sum(W^2)`"
        )
    if p is not None and not (isinstance(p, Node) and open_terms.is_open_constant(p)):
        p = exponent_of_norm(p)
    if isinstance(vector, Unexpanded):
        return open_terms.norm(vector, p)
    return build.norm(arrays.flat(vector) or [build.ZERO], p)


def exponent_of_norm(p: Array) -> Node:
    """The p of a norm in its simplest form, once it is known to be a constant within the limits."""
    if not (isinstance(p, Node) and p.is_closed and holds(build.gt(p))):
        raise UnplacedError("the p of `norm` must be a positive constant or `inf`")
    p = folded(p)
    if p.op is Op.NUM and max(p.value, 1 / p.value) > limits.EXPONENT:
        raise PastLimit(f"p and 1/p must be within the limit of {limits.EXPONENT:,} on exponents")
    return p


def _root(coefficients: list[Node], place: int) -> Node:
    if len(coefficients) > _LARGEST_ROOT_DEGREE + 1:
        raise PastLimit(f"the degree of a `root` is limited to {_LARGEST_ROOT_DEGREE}")
    try:
        roots = real_roots(fmpq_poly([whole_number(c, "each coefficient of a `root`") for c in coefficients]))
    except TooLarge as error:
        raise PastLimit(f"this `root` is past the limit of exact arithmetic: {error}") from None
    if not 1 <= place <= len(roots):
        raise UnplacedError(f"there is no such root: this polynomial has {len(roots)} real ones")
    return to_node(roots[place - 1])
