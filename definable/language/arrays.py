"""Vectors and matrices of terms. They exist only while a file is read.

An axis is a tuple of its entries. If its length is open, or too large to write out, it is `Unexpanded`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from definable.language.source import PastLimit, UnplacedError
from definable.runtime import limits
from definable.syntax import build, indexed
from definable.syntax.nodes import Node, Op, postorder

Array = Any  # a Node, an Unexpanded, or a non-empty tuple of arrays of one shape; () is the empty vector
Length = int | Node  # a node is a polynomial in the open sizes and in the indices of unexpanded loops

_LONGEST_LOOKED_UP = 1_000


@dataclass(frozen=True)
class Unexpanded:
    """One item stands for the entries at all values of an index, which runs from 1."""

    index: Node
    item: Array

    @staticmethod
    def of(length: Length, item_at: Callable[[Node], Array]) -> Unexpanded:
        index = indexed.new_index(build.ONE, as_term(length))
        return Unexpanded(index, item_at(index))

    @property
    def length(self) -> Length:
        return as_length(self.index.args[1])

    def __iter__(self) -> Iterator[Array]:
        """Only the one item, for checks that need not see each entry."""
        yield self.item


def as_term(length: Length) -> Node:
    return length if isinstance(length, Node) else build.num(length)


def as_length(term: Node) -> Length:
    return max(0, int(term.value)) if term.op is Op.NUM else term


def shape(array: Array) -> tuple[Length, ...]:
    lengths: list[Length] = []
    while not isinstance(array, Node) and array is not None:
        lengths.append(len(array) if isinstance(array, tuple) else array.length)
        array = next(iter(array), None)
    return tuple(lengths)


def size(array: Array) -> int:
    """At most the number of its scalars, and exactly that if no length is open."""
    return 1 if isinstance(array, Node) else count(shape(array))


def count(lengths: Sequence[Length]) -> int:
    return math.prod([length if isinstance(length, int) else 0 for length in lengths])


def flat(array: Array) -> list[Node]:
    """Its scalars, with one for all the entries of an unexpanded axis."""
    if isinstance(array, Node):
        return [array]
    items: list[Array] = [array]
    for _ in shape(array):
        items = [item for row in items for item in row]
    return items


def written_size(array: Array) -> int:
    """The length of `flat`, found without going through it."""
    if isinstance(array, Node):
        return 1
    if isinstance(array, Unexpanded):
        return written_size(array.item)
    return len(array) and len(array) * written_size(array[0])


def is_formula(array: Array) -> bool:
    while not isinstance(array, Node) and array:
        array = next(iter(array))
    return isinstance(array, Node) and array.is_formula


def describe(array: Array) -> str:
    lengths = [str(n) if isinstance(n, int) or n.op is Op.VAR else "open length" for n in shape(array)]
    if not lengths:
        return "a formula" if array.is_formula else "a number"
    return f"a vector of {lengths[0]}" if len(lengths) == 1 else f"a {'×'.join(lengths)} matrix"


def fit(first: Sequence[Length], second: Sequence[Length]) -> bool:
    """Whether two shapes agree. A length that is the sum of a loop is trusted to."""
    return first == second or (
        len(first) == len(second)
        and all(
            a == b or any(node.op is Op.OVER for node in postorder(as_term(a), as_term(b)))
            for a, b in zip(first, second)
        )
    )


def declared(variables: Iterator[Node], lengths: Sequence[Length], places: tuple[Node, ...] = ()) -> Array:
    """An array of variables. Axes whose length is a node stay unexpanded, and share one variable."""
    if not lengths:
        return indexed.entry(next(variables), places, [place.args[1] for place in places])
    first, *rest = lengths
    if isinstance(first, Node):
        return Unexpanded.of(first, lambda index: declared(variables, rest, (*places, index)))
    if rest or places:
        return tuple([declared(variables, rest, places) for _ in range(first)])
    return tuple([next(variables) for _ in range(first)])


def with_places(array: Array, places: Mapping[Node, Node]) -> Array:
    """With terms in place of some indices."""
    if isinstance(array, Node):
        return indexed.at(array, places)
    if isinstance(array, tuple):
        return tuple([with_places(item, places) for item in array])
    return Unexpanded(indexed.at(array.index, places), with_places(array.item, places))


def entry_at(array: Array, place: Node) -> Array:
    """The entry at a place that is in range, and may be open."""
    if isinstance(array, Unexpanded):
        return with_places(array.item, {array.index: place})
    if place.op is Op.NUM:
        return written_entry(array, int(place.value))
    if not 0 < len(flat(array)) <= _LONGEST_LOOKED_UP:
        raise UnplacedError(f"an open index needs a list of 1 to {_LONGEST_LOOKED_UP:,} entries")
    return _looked_up(array, place, 0)


def written_entry(items: tuple[Array, ...], position: int) -> Array:
    if not 1 <= position <= len(items):
        raise UnplacedError(f"index {position} is out of range: count from 1 to {len(items)}")
    return items[position - 1]


def _looked_up(items: tuple[Array, ...], place: Node, before: int) -> Array:
    if not (half := len(items) // 2):
        return items[0]
    options = _looked_up(items[:half], place, before), _looked_up(items[half:], place, before + half)
    return by_element(build.if_, build.le(place, build.num(before + half)), *options)


def along(vectors: Sequence[Array], item_at: Callable[[Node], Array]) -> Array:
    """A vector of their one length, which is written out if any of them is."""
    written = next((vector for vector in vectors if isinstance(vector, tuple)), None)
    if written is None:
        return Unexpanded.of(min((vector.index.args[1] for vector in vectors), key=_depth), item_at)
    return tuple([item_at(build.num(place + 1)) for place in range(len(written))])


def _depth(node: Node) -> int:
    return node.depth


def operands(op: Op, array: Array, join: Callable[..., Node]) -> list[Node]:
    """What `join` must join to apply `op` to all the scalars of an array."""
    if isinstance(array, Unexpanded):
        return [indexed.over(op, array.index, join(*operands(op, array.item, join)))]
    if isinstance(array, Node):
        return [array]
    if all(isinstance(item, Node) for item in array):
        return list(array)
    return [operand for item in array for operand in operands(op, item, join)]


def all_hold(formulas: Array) -> Node:
    return build.and_(*operands(Op.AND, formulas, build.and_))


def frozen(nested: Any) -> Array:
    return tuple(map(frozen, nested)) if isinstance(nested, list) else nested


def check_size(count: int) -> None:
    if count > limits.ARRAY_SIZE:
        raise PastLimit(f"this makes more than the limit of {limits.ARRAY_SIZE:,} numbers")


def stack(items: Sequence[Array]) -> Array:
    kinds = [(shape(item), is_formula(item)) for item in items]
    for item, kind in zip(items, kinds):
        if kind[1] != kinds[0][1] or not fit(kind[0], kinds[0][0]):
            raise UnplacedError(
                f"the entries of an array must be alike, not {describe(items[0])} and {describe(item)}"
            )
    check_size(size(tuple(items)))
    return tuple(items)


def by_element(function: Callable[..., Node], *arrays: Array) -> Array:
    """Apply `function` across arrays of one shape. Scalars broadcast."""
    shaped = [array for array in arrays if not isinstance(array, Node)]
    if not shaped:
        return function(*arrays)
    for other in shaped[1:]:
        if not fit(shape(other), shape(shaped[0])):
            raise UnplacedError(
                f"shapes differ: {describe(shaped[0])} and {describe(other)}; "
                "match their sizes, index one, or use `@` for a matrix product"
            )
    if Unexpanded in map(type, shaped):
        return along(
            shaped,
            lambda place: by_element(
                function, *[a if isinstance(a, Node) else entry_at(a, place) for a in arrays]
            ),
        )
    columns = [array if isinstance(array, tuple) else (array,) * len(shaped[0]) for array in arrays]
    if len(shape(shaped[0])) == 1:
        return tuple(map(function, *columns))
    return tuple([by_element(function, *entries) for entries in zip(*columns)])


def product_cost(left: Array, right: Array) -> int:
    return size(left) * count(shape(right)[1:])


def matrix_product(left: Array, right: Array) -> Array:
    left_shape, right_shape = shape(left), shape(right)
    if not (0 < len(left_shape) < 3 and 0 < len(right_shape) < 3 and fit(left_shape[-1:], right_shape[:1])):
        raise UnplacedError(
            f"cannot multiply {describe(left)} by {describe(right)}: the inner sizes must match"
        )
    if len(left_shape) == 2:
        return _by_row(lambda row: matrix_product(row, right), left)
    if len(right_shape) == 2:
        return _by_row(partial(_dot, left), transposed(right))
    return _dot(left, right)


def _by_row(function: Callable[[Array], Array], matrix: Array) -> Array:
    if isinstance(matrix, tuple):
        return tuple(map(function, matrix))
    return along([matrix], lambda place: function(entry_at(matrix, place)))


def _dot(left: Array, right: Array) -> Node:
    if isinstance(left, tuple) and isinstance(right, tuple):
        return build.dot(left, right)
    return build.add(*operands(Op.ADD, by_element(build.mul, left, right), build.add))


def transposed(matrix: Array) -> Array:
    if isinstance(matrix, tuple) and Unexpanded not in map(type, matrix):
        return tuple(zip(*matrix))
    return along(
        list(matrix), lambda column: along([matrix], lambda row: entry_at(entry_at(matrix, row), column))
    )
