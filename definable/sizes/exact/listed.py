"""The arrays whose entries a conjunction limits to a few listed values."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from definable.analysis.choices import listed_values
from definable.sizes.counts import ONE, Count, larger, size_of, turns_of
from definable.sizes.exact.expansion import expanded
from definable.sizes.exact.formulas import conjuncts
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.sizes.outcome import binary_log
from definable.syntax import build, indexed
from definable.syntax.nodes import Node, Op


class Listed(NamedTuple):
    scalar: Node
    values: list[Node]  # empty if they are an open range
    each: Count  # how many values an entry has
    bits: Count  # at least the binary logarithm of the number of values of the whole array


@lru_cache(maxsize=64)
def listings(formula: Node) -> dict[Node, Listed]:
    """By the variable that names the array."""
    found, parts = {}, conjuncts(formula)
    totals = {
        expanded(build.gap(test)).normalized() for indices, test in parts if test.op is Op.EQ and not indices
    }
    for indices, test in parts:
        scalar, *others = indexed.scalars(test) or [build.ZERO]
        if others or not indexed.is_scalar(scalar) or not indexed.covers(indices, scalar):
            continue
        piece = Slice(Knowledge(), test)
        if values := listed_values(piece.plain).get(piece.variables.get(scalar, scalar), []):
            each = len(values) * ONE
        elif test.op is Op.ANY and test.body.op is Op.EQ and set(test.body.args) == {scalar, test.args[0]}:
            each = larger(turns_of(test.args[0]), ONE)
        else:
            continue
        bits = size_of(scalar) * binary_log(each)
        one_in_all = expanded(build.sub(indexed.over_all(Op.ADD, indices, scalar), build.ONE)).normalized()
        if set(values) == {build.ZERO, build.ONE} and one_in_all in totals:
            bits = binary_log(size_of(scalar))
        found[indexed.array_of(scalar)] = Listed(scalar, values, each, bits)
    return found
