"""The numbers that a weighted sum reads from the raw columns: values, gaps and categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from definable.learn.imported.links import number
from definable.predict.arrays.rounding import Array
from definable.syntax import build
from definable.syntax.nodes import Node
from definable.tables.frames import RawRows
from definable.tables.raw_columns import GAP, UNSEEN, RawColumn

VALUE, IS_GAP = -1, -2


class ColumnUnit(NamedTuple):
    """A column's value, or 1 where it has a gap, or 1 where its category has this code."""

    column: int
    code: int


def is_set(flag: Node) -> Node:
    """The test of an input that is 0 or 1."""
    return build.ge(flag, build.num(Fraction(1, 2)))


def units_of(columns: Sequence[RawColumn], numeric: Sequence[bool]) -> tuple[ColumnUnit, ...]:
    """`numeric` says which columns are read as numbers. They may be read as categories too."""
    units = []
    for place, column in enumerate(columns):
        units += [ColumnUnit(place, VALUE)] * numeric[place]
        if column.levels:
            units += [ColumnUnit(place, code) for code in column.codes]
        elif column.takes_gaps and column.is_read:
            units.append(ColumnUnit(place, IS_GAP))
    return tuple(units)


def category_codes(column: RawColumn, values: Array, gaps: Array) -> Array:
    if column.is_text:
        return values.astype(int)
    count, order = len(column.levels), np.argsort(column.values)
    nearest = order[np.searchsorted(column.values, values, sorter=order).clip(max=count - 1)]
    return np.where(
        gaps, count + GAP, np.where(np.take(column.values, nearest) == values, nearest, count + UNSEEN)
    )


def unit_floats(units: Sequence[ColumnUnit], columns: Sequence[RawColumn], rows: RawRows) -> Array:
    if units == tuple(ColumnUnit(place, VALUE) for place in range(rows.floats.shape[1])):
        return rows.floats
    result = np.empty((len(units), len(rows.floats)))
    codes: dict[int, Array] = {}
    for line, (place, code) in zip(result, units):
        if code >= 0 and place not in codes:
            codes[place] = category_codes(columns[place], rows.floats[:, place], rows.gaps[:, place])
        line[:] = (
            codes[place] == code if code >= 0 else (rows.floats if code == VALUE else rows.gaps)[:, place]
        )
    return result.T


@dataclass(frozen=True)
class ColumnTerms:
    """How a formula reads the raw columns."""

    columns: Sequence[RawColumn]
    inputs: Sequence[Node]
    flags: Mapping[int, Node] = field(default_factory=dict)  # 1 at a gap; the other columns have no gaps
    indicators: Mapping[int, Mapping[int, Node]] = field(default_factory=dict)  # by column and code
    roundings: Mapping[Sums, Sequence[Node]] = field(default_factory=dict)  # one to add to each sum

    def term(self, unit: ColumnUnit) -> Node:
        place, code = unit
        column, x, flag = self.columns[place], self.inputs[place], self.flags.get(place, build.ZERO)
        if place in self.indicators:
            return self.indicators[place][code]
        if code < 0:
            return x if code == VALUE else flag
        if column.is_text:
            return build.if_(build.eq(x, build.num(code)), build.ONE, build.ZERO)
        if code == len(column.levels) + GAP:
            return flag
        tests = [build.eq(x, number(value)) for value in column.values]
        test = tests[code] if code < len(tests) else build.not_(build.or_(*tests))
        return build.if_(build.and_(test, build.eq(flag)), build.ONE, build.ZERO)


@dataclass(frozen=True, eq=False)
class Sums:
    """Weighted sums of the units. Offsets stay exact, or a scaler's large shift would swamp them."""

    units: tuple[ColumnUnit, ...]
    weights: Array  # a row for each sum
    offsets: tuple[Fraction, ...]

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> tuple[Array, Array]:
        """The sums, and the total size of what is added in each."""
        values, offsets = unit_floats(self.units, columns, rows), np.array(self.offsets, float)
        return values @ self.weights.T + offsets, np.abs(values) @ np.abs(self.weights.T) + np.abs(offsets)

    def terms(self, at: ColumnTerms) -> list[Node]:
        units = list(map(at.term, self.units))
        roundings = at.roundings.get(self, [build.ZERO] * len(self.offsets))
        return [
            build.add(build.dot(map(number, row), units), rounding, build.num(offset))
            for row, rounding, offset in zip(self.weights.tolist(), roundings, self.offsets)
        ]
