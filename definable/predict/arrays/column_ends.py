"""Terms of the row that bound single columns. Those of the usual shapes are evaluated all at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from definable.logic.enclosure import enclose
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import ROUNDING, TINY, Array, Bounds, is_exact_sum
from definable.predict.arrays.rows import ExactTable
from definable.syntax.nodes import Node, Op


class EndShape(Enum):
    """For a column's own input x and a number c."""

    CONSTANT = auto()
    INPUT = auto()  # x
    SHIFTED = auto()  # x + c
    LEAST = auto()  # min(x, c)
    MOST = auto()  # max(x, c)
    OTHER = auto()


_AROUND_INPUT = {Op.ADD: EndShape.SHIFTED, Op.MIN: EndShape.LEAST, Op.MAX: EndShape.MOST}

_enclosed = lru_cache(maxsize=1_024)(enclose)  # a search and several checks read the same bounds


class Ends(NamedTuple):
    """One end for each of some columns. The arrays have one row a column, and broadcast over the table."""

    shape: EndShape
    columns: Array | slice
    low: Array  # each end lies between these where it is defined; nan is no bound
    high: Array


class ColumnEnds:
    def __init__(self, ends: Iterable[tuple[int, Node]], inputs: Sequence[Node]) -> None:
        """A column may have several ends."""
        families: dict[EndShape, list[dict[int, Node]]] = {}
        for column, end in ends:
            shape, term = _shape(end, inputs[column])
            layers = families.get(shape) or families.setdefault(shape, [{}])
            if column in layers[-1]:
                layers.append({})
            layers[-1][column] = term
        self._layers = [
            (shape, _selection(list(layer), len(inputs)), _values(shape, list(layer.values()), inputs))
            for shape, layers in families.items()
            for layer in layers
        ]

    def at(self, rows: ExactTable, x: Bounds) -> Iterator[Ends]:
        """`x` is `rows.bounds()`."""
        for shape, columns, values in self._layers:
            if isinstance(values, Terms):
                yield Ends(shape, columns, *values.bounds(rows))
            elif shape is EndShape.CONSTANT:
                yield Ends(shape, columns, *values)
            else:
                low = x[0][columns]
                high = low if x[0] is x[1] else x[1][columns]
                yield Ends(shape, columns, *_around(shape, (low, high), values))


def _shape(end: Node, x: Node) -> tuple[EndShape, Node]:
    """The shape, and its constant or else the end itself."""
    if end is x or end.is_closed:
        return EndShape.INPUT if end is x else EndShape.CONSTANT, end
    if len(args := end.args) == 2 and args[0] is x and args[1].op is Op.NUM and end.op in _AROUND_INPUT:
        return _AROUND_INPUT[end.op], args[1]
    return EndShape.OTHER, end


def _selection(columns: list[int], width: int) -> Array | slice:
    return slice(None) if columns == list(range(width)) else np.array(columns)


def _values(shape: EndShape, terms: list[Node], inputs: Sequence[Node]) -> Terms | Bounds:
    if shape is EndShape.OTHER:
        return Terms(terms, inputs)
    if shape is EndShape.INPUT:
        return np.zeros(0), np.zeros(0)
    ends = list(map(_enclosed, terms))
    low, high = (np.array(side)[:, None] for side in zip(*ends))
    return (low, low) if (low == high).all() else (low, high)


def _around(shape: EndShape, x: Bounds, constant: Bounds) -> Bounds:
    if shape is EndShape.INPUT:
        return x
    is_point = x[0] is x[1] and constant[0] is constant[1]
    join = {EndShape.SHIFTED: np.add, EndShape.LEAST: np.minimum, EndShape.MOST: np.maximum}[shape]
    low = join(x[0], constant[0])
    high = low if is_point else join(x[1], constant[1])
    if shape is not EndShape.SHIFTED:
        return low, high
    below = _sum_error(x[0], constant[0], low)
    return low - below, high + (below if is_point else _sum_error(x[1], constant[1], high))


def _sum_error(a: Array, b: Array, total: Array) -> Array:
    """What `down` and `up` allow for, or 0 where the sum is exact."""
    return np.asarray((np.abs(total) * ROUNDING + TINY) * ~is_exact_sum(a, b, total))
