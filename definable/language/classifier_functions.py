"""The functions whose names are not reserved: `sign`, `softmax`, `argmax`, `argmin` and `transpose`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from definable.language import arrays, functions
from definable.language.arrays import Array, Unexpanded
from definable.language.source import UnplacedError
from definable.syntax import build, indexed
from definable.syntax.nodes import Node, Op


def call(name: str, args: list[Array], spend: Callable[[int], None]) -> Array:
    """`spend` is told the work before it is done."""
    functions.check_count(name, args, 1)
    (argument,) = args
    if arrays.is_formula(argument):
        raise UnplacedError(f"`{name}` takes numbers, not a formula: write `if F then 1 else 0`")
    axes, kind, function = UNRESERVED[name]
    if axes is not None and (len(arrays.shape(argument)) != axes or 0 in arrays.shape(argument)):
        raise UnplacedError(f"`{name}` takes {kind}, not {arrays.describe(argument)}")
    spend(arrays.size(argument) ** 2 if name in ("argmax", "argmin") else 4 * arrays.size(argument))
    return function(argument)


def _zero_where_defined(*terms: Node) -> Node:
    """A test of an undefined term is false, so an `if` alone would give a value where there is none."""
    return build.add(*[build.mul(build.ZERO, term) for term in terms])


def _sign(term: Node) -> Node:
    otherwise = build.if_(build.lt(term), build.num(-1), _zero_where_defined(term))
    return build.if_(build.gt(term), build.ONE, otherwise)


def _softmax(vector: Array) -> Array:
    powers = arrays.by_element(build.exp, vector)
    share = build.inv(functions.total(*arrays.operands(Op.ADD, powers, functions.total)))
    return arrays.by_element(build.mul, powers, share)


def _first_best(at_least_as_good: Callable[[Node, Node], Node], vector: Array) -> Node:
    """The first entry that no later one beats is the first best one."""
    if isinstance(vector, Unexpanded):
        index, last = vector.index, vector.index.args[1]
        later = indexed.new_index(build.add(index, build.ONE), last)
        unbeaten = indexed.over(Op.AND, later, at_least_as_good(vector.item, arrays.entry_at(vector, later)))
        first = indexed.over(Op.MIN, index, build.if_(unbeaten, index, last))
        return build.add(first, indexed.over(Op.ADD, index, _zero_where_defined(vector.item)))
    place = build.num(len(vector))
    for before in reversed(range(len(vector) - 1)):
        unbeaten = build.and_(*[at_least_as_good(vector[before], other) for other in vector[before + 1 :]])
        place = build.if_(unbeaten, build.num(before + 1), place)
    return build.add(place, _zero_where_defined(*vector))


# For each name, the number of axes that its argument must have, that kind in words, and its meaning.
UNRESERVED: dict[str, tuple[int | None, str, Callable[[Array], Array]]] = {
    "sign": (None, "numbers", partial(arrays.by_element, _sign)),
    "softmax": (1, "a vector", _softmax),
    "argmax": (1, "a vector", partial(_first_best, build.ge)),
    "argmin": (1, "a vector", partial(_first_best, build.le)),
    "transpose": (2, "a matrix", arrays.transposed),
}
