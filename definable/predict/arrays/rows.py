"""A table of exact points, held as floats wherever that loses nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from definable.algebra.reals import Value
from definable.logic.enclosure import enclose, nearest
from definable.predict.arrays.rounding import Array, Bounds, Selection
from definable.syntax.nodes import Node

_BINARY_PLACES = 30


class NotRational(Exception):
    """Rational arithmetic cannot do this step."""


@dataclass(frozen=True)
class ExactTable:
    floats: Array  # one row a point
    values: Array | None = (
        None  # the exact values, or their decimal text; they count only where `slack` is not 0
    )
    slack: Array | None = None  # at least the distance from each float to its exact value

    @staticmethod
    def of(array: Array) -> ExactTable:
        """From float64, or from objects that are all exact values or all short decimals as text."""
        if array.dtype != object:
            return ExactTable(array)
        if array.size and type(array.flat[0]) is str:
            floats, slack = _from_decimals(array)
        else:
            pairs = np.array([_float_and_slack(value) for value in array.flat], dtype=float)
            floats, slack = np.ascontiguousarray(pairs.reshape(-1, 2).T).reshape(2, *array.shape)
        return ExactTable(floats, array, slack) if slack.any() else ExactTable(floats)

    @staticmethod
    def beside(tables: Sequence[ExactTable]) -> ExactTable:
        """The columns of them all."""
        floats = np.concatenate([table.floats for table in tables], axis=1)
        if all(table.slack is None for table in tables):
            return ExactTable(floats)
        return ExactTable(floats, *map(np.hstack, zip(*[table._exact_parts() for table in tables])))

    def __len__(self) -> int:
        return len(self.floats)

    def __getitem__(self, chosen: Selection | tuple[Selection, Selection]) -> ExactTable:
        if self.values is None or self.slack is None:
            return ExactTable(self.floats[chosen])
        return ExactTable(self.floats[chosen], self.values[chosen], self.slack[chosen])

    def only(self, chosen: Array) -> ExactTable:
        """The rows at these places, or where this mask is true. If that is all of them, it is no copy."""
        if len(chosen) != len(self):
            return self[chosen]
        is_kept = chosen if chosen.dtype == bool else chosen == np.arange(len(self))
        return self if is_kept.all() else self[chosen]

    def is_same(self, other: ExactTable) -> Array:
        """The cells that are known to be equal. Between two floats, that is all that are."""
        is_same = np.asarray(self.floats == other.floats)
        if self.slack is not None or other.slack is not None:
            is_same &= self.inexact == other.inexact
            if (doubted := is_same & self.inexact).any():
                assert self.values is not None and other.values is not None
                is_same[doubted] = self.values[doubted] == other.values[doubted]
        return is_same

    @property
    def is_rational(self) -> bool:
        return self.values is None or Node not in set(map(type, self.values.ravel().tolist()))

    @property
    def inexact(self) -> Array:
        return np.zeros(self.floats.shape, bool) if self.slack is None else self.slack != 0

    def moved_to(self, points: Array) -> ExactTable:
        """These floats, except that a coordinate that has not changed keeps its exact value."""
        if self.slack is None:
            return ExactTable(points)
        return ExactTable(points, self.values, np.where(points == self.floats, self.slack, 0.0))

    def with_cells(self, places: Array, exact: Array) -> ExactTable:
        """A copy with these exact values in these places of the flattened table."""
        floats, new = self.floats.copy(), ExactTable.of(exact)
        values, slack = self._exact_parts()
        floats.flat[places], values.flat[places] = new.floats, exact
        slack.flat[places] = 0.0 if new.slack is None else new.slack
        return ExactTable(floats, values, slack) if slack.any() else ExactTable(floats)

    def with_columns(self, columns: Array, cells: ExactTable) -> ExactTable:
        """A copy with other values in these columns."""
        floats = self.floats.copy()
        floats[:, columns] = cells.floats
        if self.slack is None and cells.slack is None:
            return ExactTable(floats)
        values, slack = self._exact_parts()
        values[:, columns], slack[:, columns] = cells._exact_parts()
        return ExactTable(floats, values, slack)

    def _exact_parts(self) -> tuple[Array, Array]:
        """Copies of the values and the slack."""
        if self.values is None or self.slack is None:
            return np.empty(self.floats.shape, dtype=object), np.zeros(self.floats.shape)
        return self.values.copy(), self.slack.copy()

    def bounds(self) -> Bounds:
        """Lower and upper floats, one column a row."""
        columns = np.ascontiguousarray(self.floats.T)
        if self.slack is None:
            return columns, columns
        with np.errstate(all="ignore"):
            return columns - self.slack.T, columns + self.slack.T

    def enclosures(self) -> Bounds:
        """The same with one row a point, as arrays of one type for compiled code."""
        floats = np.require(self.floats, float, ["C", "A", "W"])
        if self.slack is None:
            return floats, floats
        with np.errstate(all="ignore"):
            lower, upper = np.fmax(floats - self.slack, -np.inf), np.fmin(floats + self.slack, np.inf)
        return np.ascontiguousarray(lower), np.ascontiguousarray(upper)

    def key(self, row: int, column: int) -> object:
        """Cells with equal keys have equal values."""
        if self.values is None or self.slack is None or not self.slack[row, column]:
            return float(self.floats[row, column])
        return self.values[row, column]

    def point(self, row: int) -> tuple[Value, ...]:
        if self.values is None or self.slack is None:
            return tuple(map(Fraction, self.floats[row].tolist()))
        cells = zip(self.floats[row].tolist(), self.values[row], self.slack[row].tolist())
        return tuple([exact_cell(value) if slack else Fraction(near) for near, value, slack in cells])

    def rationals(self, column: int, chosen: Array) -> Array:
        """Part of a column as flint's rationals. Raises `NotRational`."""
        floats = self.floats[chosen, column]
        inexact = np.zeros(len(floats), bool) if self.slack is None else self.slack[chosen, column] != 0
        distinct, places = np.unique(np.where(inexact, 0.0, floats), return_inverse=True)
        result = objects([fmpq(*near.as_integer_ratio()) for near in distinct.tolist()])[places]
        if self.values is not None:
            given = self.values[chosen[inexact], column].tolist()
            if Node in set(map(type, given)):
                raise NotRational
            result[inexact] = objects(
                [fmpq(*(Decimal(v) if type(v) is str else v).as_integer_ratio()) for v in given]
            )
        return result


class SolvedTable(ExactTable):
    """Moves that are proved to meet some limits with equality. Their exact values wait to be asked for."""

    _solve: Callable[[Array], Array]
    _tight: Mapping[object, Array]
    _places: Array

    def __init__(
        self,
        floats: Array,
        slack: Array | None,
        solve: Callable[[Array], Array],
        tight: Mapping[object, Array],
        places: Array,
    ) -> None:
        """It has the moves at these `places` of a whole table, in which `tight` marks some for each limit.

        `solve` gives the exact values of the moves at some places.
        """
        vars(self).update(floats=floats, slack=slack, _solve=solve, _tight=tight, _places=places)

    @cached_property
    def values(self) -> Array | None:
        return None if self.slack is None else self._solve(self._places)

    def is_tight(self, limit: object) -> Array:
        """The moves that are proved to meet this limit with equality."""
        return self._tight[limit][self._places] if limit in self._tight else np.zeros(len(self), bool)

    def __getitem__(self, chosen: Selection | tuple[Selection, Selection]) -> ExactTable:
        if isinstance(chosen, tuple):
            return super().__getitem__(chosen)
        slack = None if self.slack is None else self.slack[chosen]
        return SolvedTable(self.floats[chosen], slack, self._solve, self._tight, self._places[chosen])


def exact_cell(cell: Value | str) -> Value:
    return Fraction(Decimal(cell)) if isinstance(cell, str) else cell


def _from_decimals(texts: Array) -> tuple[Array, Array]:
    """A slack is never wrong, so only the floats with few binary places are tested for being exact."""
    floats = texts.astype(float) + 0.0  # correctly rounded, and without negative zeros
    slack, scaled = rounding_slack(floats), floats * 2.0**_BINARY_PLACES
    likely = scaled == np.rint(scaled)
    chosen = texts[likely].tolist()
    is_inexact = {text: Decimal(text) != Decimal.from_float(float(text)) for text in set(chosen)}
    slack[likely] *= np.fromiter(map(is_inexact.__getitem__, chosen), bool, len(chosen))
    return floats, slack


def rounding_slack(near: Any) -> Any:
    """It covers the rounding of a float, and that of adding the slack to it."""
    return abs(near) * 2.0**-51 + 2.0**-1070


def _float_and_slack(value: Value) -> tuple[float, float]:
    if not isinstance(value, Node):
        near = nearest(value)
        if abs(near) == np.inf:
            return near, np.inf
        exact = near.as_integer_ratio() == (value.numerator, value.denominator)
        return near, 0.0 if exact else rounding_slack(near)
    lower, upper = enclose(value)
    return lower / 2 + upper / 2, 2 * (upper - lower)


def finite_rows(floats: Array) -> Array:
    is_finite = np.isfinite(floats)
    return np.ones(len(floats), bool) if is_finite.all() else np.asarray(is_finite.all(axis=1))


def objects(items: list) -> Array:
    return np.fromiter(items, dtype=object, count=len(items))
