"""Vectors and matrices of terms, as nested tuples. They exist only while a file is read."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from definable.language.source import PastLimit, UnplacedError
from definable.runtime import limits
from definable.syntax import build
from definable.syntax.nodes import Node

Array = Any  # a Node, or a non-empty tuple of arrays of one shape; () is the empty vector


def shape(array: Array) -> tuple[int, ...]:
    lengths = []
    while isinstance(array, tuple):
        lengths.append(len(array))
        array = array[0] if array else None
    return tuple(lengths)


def size(array: Array) -> int:
    return math.prod(shape(array))


def flat(array: Array) -> list[Node]:
    if not isinstance(array, tuple):
        return [array]
    items: list[Array] = [array]
    for _ in shape(array):
        items = [item for row in items for item in row]
    return items


def is_formula(array: Array) -> bool:
    while isinstance(array, tuple) and array:
        array = array[0]
    return isinstance(array, Node) and array.is_formula


def describe(array: Array) -> str:
    lengths = shape(array)
    if not lengths:
        return "a formula" if array.is_formula else "a number"
    return f"a vector of {lengths[0]}" if len(lengths) == 1 else f"a {'×'.join(map(str, lengths))} matrix"


def frozen(nested: Any) -> Array:
    return tuple(map(frozen, nested)) if isinstance(nested, list) else nested


def check_size(count: int) -> None:
    if count > limits.ARRAY_SIZE:
        raise PastLimit(f"this makes more than the limit of {limits.ARRAY_SIZE:,} numbers")


def stack(items: Sequence[Array]) -> Array:
    kinds = [(shape(item), is_formula(item)) for item in items]
    for item, kind in zip(items, kinds):
        if kind != kinds[0]:
            raise UnplacedError(
                f"the entries of an array must be alike, not {describe(items[0])} and {describe(item)}"
            )
    check_size(size(tuple(items)))
    return tuple(items)


def by_element(function: Callable[..., Node], *arrays: Array) -> Array:
    """Apply `function` across arrays of one shape. Scalars broadcast."""
    shaped = [array for array in arrays if isinstance(array, tuple)]
    if not shaped:
        return function(*arrays)
    for other in shaped[1:]:
        if shape(other) != shape(shaped[0]):
            raise UnplacedError(
                f"shapes differ: {describe(shaped[0])} and {describe(other)}; "
                "match their sizes, index one, or use `@` for a matrix product"
            )
    columns = [array if isinstance(array, tuple) else (array,) * len(shaped[0]) for array in arrays]
    if len(shape(shaped[0])) == 1:
        return tuple(map(function, *columns))
    return tuple([by_element(function, *entries) for entries in zip(*columns)])


def product_cost(left: Array, right: Array) -> int:
    return size(left) * math.prod(shape(right)[1:])


def matrix_product(left: Array, right: Array) -> Array:
    left_shape, right_shape = shape(left), shape(right)
    if not (0 < len(left_shape) < 3 and 0 < len(right_shape) < 3) or left_shape[-1] != right_shape[0]:
        raise UnplacedError(
            f"cannot multiply {describe(left)} by {describe(right)}: the inner sizes must match"
        )
    if len(left_shape) == 2:
        return tuple([matrix_product(row, right) for row in left])
    if len(right_shape) == 2:
        return tuple([build.dot(left, column) for column in zip(*right)])
    return build.dot(left, right)
