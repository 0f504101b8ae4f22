"""Powers and norms whose exponent or length is open. Each means at every size what the file does there."""

from __future__ import annotations

from collections.abc import Callable

from definable.algebra.expand import fits
from definable.algebra.polynomials import Poly
from definable.language.arrays import Unexpanded
from definable.language.source import UnplacedError
from definable.syntax import build, indexed
from definable.syntax.nodes import OPEN, VARIABLE, Node, Op, postorder
from definable.syntax.walk import fold

_MOST_TERMS = 200
_POLYNOMIAL = (Op.NUM, Op.VAR, Op.INDEX, Op.ADD, Op.MUL, Op.POW)


def is_open_constant(term: Node) -> bool:
    """Whether it reads open sizes or indices, and no variable."""
    return term.flags & VARIABLE == OPEN and not term.is_formula


def polynomial(term: Node) -> Node:
    """A size, or an end of a range, in its one spelling."""
    if not fits(term, _MOST_TERMS) or any(node.op not in _POLYNOMIAL for node in postorder(term)):
        raise UnplacedError("a size or a range must be a polynomial in the sizes")
    return Poly.of(term).to_node()


def is_surely_positive(term: Node) -> bool:
    """Whether a constant is a sum of products of positive numbers, sizes, and indices that start as one."""
    if term.op is Op.INDEX:
        return is_surely_positive(term.args[0])
    return (
        term.value > 0
        if term.op is Op.NUM
        else term.op in _POLYNOMIAL and all(map(is_surely_positive, term.args))
    )


def power(base: Node, exponent: Node, closed_power: Callable[[Node, Node], Node]) -> Node:
    """A negative base has a power just when the exponent is written out as a whole number."""
    if not is_open_constant(exponent):
        if _may_become_constant(exponent) and not (base.op is Op.NUM and base.value > 0):
            raise UnplacedError("this exponent could be a constant at some sizes: write `exp(t*log(base))`")
        return build.real_power(base, exponent)
    if exponent.op is Op.IF:
        return build.if_(exponent.args[0], *[closed_power(base, option) for option in exponent.args[1:]])
    rising, falling = (
        indexed.over(Op.MUL, indexed.new_index(build.ONE, times), base)
        for times in (exponent, build.neg(exponent))
    )
    whole = build.add(build.if_(build.ge(exponent), rising, build.inv(falling)), build.mul(build.ZERO, base))
    if _is_whole(exponent):
        return whole
    is_whole = build.eq(build.apply(Op.FLOOR, exponent), exponent)
    return build.if_(is_whole, whole, build.real_power(base, exponent))


def _is_whole(term: Node) -> bool:
    parts = _down_to(Op.INDEX, term)
    return all(part.value.denominator == 1 if part.op is Op.NUM else part.op in _POLYNOMIAL for part in parts)


def _may_become_constant(term: Node) -> bool:
    """As `(d - 1)*a` and a sum of no terms do."""
    parts = [part for part in _down_to(Op.ENTRY, term) if part.flags & OPEN]
    return any(is_open_constant(part) or part.op is Op.IF for part in parts)


def _down_to(leaf: Op, term: Node) -> list[Node]:
    """Its distinct parts, without those inside such a leaf."""
    parts: dict[Node, None] = {}
    fold(term, lambda *_: None, lambda part: part.op is not leaf, parts)
    return list(parts)


def norm(vector: Unexpanded, p: Node | None) -> Node:
    """As `build.norm`. The norm of no entries is 0."""
    if p is None:
        largest = indexed.over(Op.MAX, vector.index, build.abs_(vector.item))
        return largest if is_surely_positive(vector.index.args[1]) else build.relu(largest)
    is_even = p.op is Op.NUM and p.value % 2 == 0
    powers = build.real_power(vector.item if is_even else build.abs_(vector.item), p)
    return build.real_power(indexed.over(Op.ADD, vector.index, powers), build.inv(p))
