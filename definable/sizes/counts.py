"""Counts as polynomials in the open sizes, which are whole numbers from 1, and in the indices of loops."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sympy

from definable.errors import TooLarge
from definable.syntax import build, indexed
from definable.syntax.nodes import OPEN, Node, Op
from definable.syntax.walk import fold

Count = Any  # a sympy expression
ZERO, ONE = sympy.Integer(0), sympy.Integer(1)
_LARGE, _HIGHEST_DEGREE = 100, 24


class Index(sympy.Dummy):
    """The index of a loop, or of one axis of an array. Its ends may hold earlier indices."""

    first: Count
    last: Count

    @staticmethod
    def over(first: Count, last: Count) -> Index:
        index: Index = Index("i")
        index.first, index.last = first, last
        return index

    @property
    def turns(self) -> Count:
        """How many values it takes, if that is not negative."""
        return self.last - self.first + 1

    @property
    def outer(self) -> frozenset[Index]:
        """The indices in its ends. They can cancel in `turns`, as for a window `j..j + 1`."""
        return indices_in(self.first) | indices_in(self.last)


@lru_cache(maxsize=4096)
def count_of(term: Node) -> Count:
    """A constant term as a polynomial. It raises `TooLarge` if it is none."""
    if not term.flags & indexed.ROLES and fold(term, _degree) > _HIGHEST_DEGREE:
        raise TooLarge(f"an exponent or a length has a degree above {_HIGHEST_DEGREE} in the sizes")
    match term.op:
        case Op.NUM:
            return sympy.Rational(*term.value.as_integer_ratio())
        case Op.VAR if term.flags == OPEN:
            return sympy.Symbol(term.name)
        case Op.INDEX:
            return Index.over(*map(count_of, term.args))
        case Op.ADD | Op.MUL:
            return (sympy.Add if term.op is Op.ADD else sympy.Mul)(*map(count_of, term.args))
        case Op.POW:
            return count_of(term.args[0]) ** term.value
        case Op.OVER if term.value is Op.ADD and is_nonnegative(count_of(term.args[0]).turns):
            return summed(*map(count_of, term.args))
    raise TooLarge("an exponent or a length is not a polynomial in the sizes")


def _degree(term: Node, below: list[int]) -> int:
    if term.op in (Op.VAR, Op.INDEX):
        return max([1, *below])
    if term.op is Op.POW:
        return int(below[0] * term.value)
    return sum(below) if term.op in (Op.MUL, Op.OVER) else max(below, default=0)


def copies(indices: Iterable[Node]) -> Count:
    """At least the number of joint values of these indices, and of those in their ranges."""
    return total(map(count_of, indices))


def turns_of(index: Node) -> Count:
    """At least the number of its values, for any values of the indices in its range."""
    return larger(highest(count_of(index).turns), ZERO)


def copies_of(node: Node) -> Count:
    """An index that only the range of another holds makes no copies, if that other takes its widest range."""
    indices = indexed.free_indices(node)
    if not any(count_of(index).outer for index in indices):
        return copies(indices)
    apart = {index: indexed.new_index(build.ONE, build.ONE) for index in indices}
    read = indexed.free_indices(indexed.at(node, apart))
    own = [count_of(index) for index in indices if apart[index] in read]
    widest = sympy.Mul(*[larger(highest(index.last) + highest(-index.first) + 1, ZERO) for index in own])
    return lesser(copies(indices), sympy.expand(widest))


def size_of(scalar: Node) -> Count:
    """At least the number of entries of its array, and not negative at sizes where that does not exist."""
    return sympy.expand(sympy.Mul(*map(turns_of, indexed.places_of(indexed.any_entry(scalar)))))


def has_turns(index: Node) -> bool:
    """Whether its range is proved never to be empty."""
    try:
        return is_nonnegative(count_of(index).turns - 1)
    except TooLarge:
        return False


def add_up(counts: Iterable[Count]) -> Count:
    return sympy.expand(sum(counts, ZERO))


def when_large(count: Count, size: int = _LARGE) -> Count:
    """Its value in floats, only to choose among bounds."""
    return count.subs(dict.fromkeys(count.free_symbols, sympy.Float(size))).evalf()


def lesser(*bounds: Count) -> Count:
    """The one that is least at large sizes. Each is a bound, so any is right."""
    return min(bounds, key=when_large)


def indices_in(expression: Count) -> frozenset[Index]:
    return frozenset(symbol for symbol in expression.free_symbols if isinstance(symbol, Index))


def is_count(expression: Count) -> bool:
    return not expression.atoms(sympy.Function) and bool(expression.is_polynomial())


def highest(count: Count) -> Count:
    """An upper bound that holds no index. It is not negative at sizes where a loop is empty."""
    return larger(_at_the_ends(count), ZERO) if indices_in(count) else count


def _at_the_ends(count: Count) -> Count:
    while indices := indices_in(count := sympy.expand(count)):
        index = max(indices, key=lambda each: each.dummy_index)
        if (slope := count.diff(index)).is_Rational:
            count = count.subs(index, index.last if slope > 0 else index.first)
        else:
            start = ZERO if index.first.is_nonnegative else index.first  # the index is at least this
            count = sum(
                (larger(factor, ZERO) if power else factor) * (index.last - start) ** power
                for (power,), factor in sympy.Poly(count.subs(index, index + start), index).terms()
            )
    return count


def is_nonnegative(count: Count) -> bool:
    """Whether that is proved for all sizes and indices."""
    return all(value <= 0 for value in _from_one(_at_the_ends(-count)).values())


def larger(*counts: Count) -> Count:
    """A polynomial that is at least each of them."""
    distinct = list(dict.fromkeys(counts))
    if len(distinct) == 1:
        return distinct[0]
    tables = [_from_one(highest(count)) for count in distinct]
    merged = sum(
        max(table.get(monomial, ZERO) for table in tables) * monomial for monomial in set().union(*tables)
    )
    return sympy.expand(_shifted(merged, -1))


def total(indices: Iterable[Index], each: Count = ONE) -> Count:
    """An upper bound on the sum of `each` ≥ 0 over these indices, and over those that their ends hold."""
    left = set(indices) | indices_in(each)
    while left:
        index = max(left, key=lambda one: one.dummy_index)
        each = summed(index, each)
        left = (left - {index}) | indices_in(each) | index.outer
    return each


def summed(index: Index, each: Count) -> Count:
    """An upper bound on the sum of `each` ≥ 0 over one index."""
    turns = index.turns
    if not is_nonnegative(turns):
        return sympy.expand(larger(turns, ZERO) * larger(each, ZERO))
    if index not in each.free_symbols:
        return sympy.expand(turns * each)
    # Faulhaber's formula, since `sympy.summation` takes seconds on loops that are nested deeply.
    terms = sympy.Poly(each, index).terms()
    before = add_up(factor * sympy.bernoulli(power + 1, index) / (power + 1) for (power,), factor in terms)
    return sympy.expand(before.xreplace({index: index.last + 1}) - before.xreplace({index: index.first}))


def _shifted(count: Count, step: int) -> Count:
    return count.xreplace({size: size + step for size in count.free_symbols})


@lru_cache(maxsize=1024)
def _from_one(count: Count) -> dict[Count, Count]:
    """The coefficients in the variables size − 1, none of which is negative."""
    return dict(sympy.expand(_shifted(count, 1)).as_coefficients_dict())
