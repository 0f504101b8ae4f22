"""Rows with categories and gaps as floats, and moved rows as a frame like the one that was given."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from definable.errors import InputError
from definable.logic.evaluate import approximate
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.tables.points import frame_column, frame_places, read_cell, read_with_text, shaped_array
from definable.tables.raw_columns import GAP, NONE, UNSEEN, RawColumn

Floats = NDArray[np.float64]
Storage = Literal["rows", "columns", "sparse", "polars"]
_LARGEST_WHOLE = 2.0**53


@dataclass(frozen=True)
class RawRows:
    """A column for each input. At a gap a number is 0, and a category of text has the code of a gap."""

    floats: Floats
    gaps: NDArray[np.bool_]
    types: tuple[np.dtype[Any], ...]  # as the model would get each column
    storage: Storage = "rows"  # of the given table, on which a pipeline's rounding depends

    def __getitem__(self, index: NDArray[Any] | slice) -> RawRows:
        return RawRows(self.floats[index], self.gaps[index], self.types, self.storage)


def storage_of(given: Any) -> Storage:
    if hasattr(given, "toarray"):
        return "sparse"
    if hasattr(given, "with_columns"):
        return "polars"
    array = np.asarray(given.iloc[:2]) if hasattr(given, "iloc") else given
    is_table = isinstance(array, np.ndarray) and array.ndim == 2
    return "columns" if is_table and abs(array.strides[0]) < abs(array.strides[1]) else "rows"


def read_raw(definition: Definition, columns: Sequence[RawColumn], given: Any) -> RawRows:
    """Inputs past the model's own columns, such as a budget, are plain numbers."""
    every = [*columns, *[RawColumn()] * (len(definition.inputs) - len(columns))]
    unread = [place for place, column in enumerate(every) if not column.is_read]
    if _is_plain(definition, columns, given) and np.isfinite((doubles := np.asarray(given, float)).sum()):
        return RawRows(doubles, np.zeros(given.shape, bool), (given.dtype,) * len(every))
    if hasattr(given, "columns"):
        places = frame_places(definition, given, optional=unread)
        parts = [np.full(len(given), np.nan) if p is None else _cells(frame_column(given, p)) for p in places]
    else:
        parts = list(_as_array(definition, columns, given).T)
    floats, gaps = np.empty((len(parts[0]), len(parts))), np.empty((len(parts[0]), len(parts)), bool)
    for place, (column, cells, variable) in enumerate(zip(every, parts, definition.inputs)):
        read = _coded if column.is_text else _numbers
        try:
            floats[:, place], gaps[:, place] = read(column, cells)
        except _BadCell as bad:
            raise InputError(f"row {bad.row + 1}, input `{variable.name}`: {bad}") from None
    return RawRows(floats, gaps, tuple(part.dtype for part in parts))


def _is_plain(definition: Definition, columns: Sequence[RawColumn], given: Any) -> bool:
    """Whether these are floats that stand for themselves."""
    is_table = type(given) is np.ndarray and given.shape[1:] == (len(definition.inputs),)
    is_floats = is_table and given.dtype in (float, np.float32)
    return is_floats and not any(column.levels or column.marker is not None for column in columns)


def _as_array(definition: Definition, columns: Sequence[RawColumn], given: Any) -> NDArray[Any]:
    if isinstance(given, str | os.PathLike):
        return read_with_text(
            definition, given, [j for j, column in enumerate(columns) if not column.is_quantity]
        )
    return shaped_array(definition, given)


class _BadCell(Exception):
    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def _refuse(rows: NDArray[np.bool_], cells: NDArray[Any], message: str) -> None:
    if rows.any():
        row = int(rows.argmax())
        raise _BadCell(row, message.format(f"{cells[row : row + 1].tolist()[0]!r:.40}"))


_NO_GAPS = "the value is missing, and this model takes no missing values there: fill it in, or remove the row"
_UNKNOWN = "the model does not know the category {}, and refuses it too"


def _cells(series: Any) -> NDArray[Any]:
    kind = getattr(series.dtype, "numpy_dtype", None)  # of pandas's nullable numbers
    if kind is not None and kind.kind in "biuf":
        return np.asarray(series.to_numpy(dtype=float, na_value=np.nan))
    return np.asarray(series.to_numpy())


def is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _numbers(column: RawColumn, cells: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
    if cells.dtype.kind in "biuf":
        values = cells.astype(float)
    elif not column.is_read:
        values = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells.tolist()], float)
    elif cells.dtype.kind in "mM":
        raise _BadCell(0, "it holds dates or durations: turn them into numbers, such as days")
    else:
        values = np.array([_number(row, cell) for row, cell in enumerate(cells.tolist())], float)
    gaps = np.isnan(values)
    if not column.is_read:
        gaps |= np.isinf(values)
    elif not column.takes_gaps:
        _refuse(gaps, cells, _NO_GAPS)
    if column.marker is not None:
        gaps |= values == column.marker
    values[gaps] = 0
    _refuse(np.isinf(values), cells, "{} is not a real number")
    if column.levels and not column.takes_unseen:
        _refuse(~gaps & ~np.isin(values, column.values), cells, _UNKNOWN)
    if column.is_truncated:
        _refuse(values % 1 != 0, cells, "the model reads it as a category, and {} is not a whole number")
    return values, gaps


def _number(row: int, cell: Any) -> float:
    if is_gap(cell) or cell == "":
        return np.nan
    try:
        value = cell if isinstance(cell, float | int | np.bool_) else read_cell(cell)
        return approximate(value) if isinstance(value, Node) else float(value)
    except (InputError, OverflowError) as error:
        raise _BadCell(row, str(error)) from None


def _coded(column: RawColumn, cells: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
    count, listed = len(column.levels), cells.tolist()
    known = {"": count + GAP, column.marker: count + GAP, None: count + NONE}
    known |= {level: code for code, level in enumerate(column.levels)}
    try:
        known |= {cell: count + (GAP if is_gap(cell) else UNSEEN) for cell in set(listed) - known.keys()}
    except TypeError:
        raise _BadCell(0, "a category must be text or a number") from None
    codes = np.fromiter(map(known.__getitem__, listed), float, len(listed))
    if not column.takes_unseen:
        _refuse(codes == count + UNSEEN, cells, _UNKNOWN)
    if not column.takes_gaps:
        _refuse(codes >= count + GAP, cells, _NO_GAPS)
    return codes, codes >= count + GAP


@dataclass(frozen=True, eq=False)
class GivenRows:
    """A copy of the rows as they were given, to write moves into."""

    table: Any  # a pandas or polars frame, or an array
    places: Sequence[int | None]  # the column of each input
    columns: Sequence[RawColumn] = ()
    singles: Sequence[int] = ()  # the inputs whose moves the model still accepts in float32

    @staticmethod
    def of(
        definition: Definition, given: Any, columns: Sequence[RawColumn] = (), singles: Sequence[int] = ()
    ) -> GivenRows | None:
        """None if the response's own points say as much, as they do for an array of numbers."""
        if hasattr(given, "columns") and (hasattr(given, "iloc") or hasattr(given, "with_columns")):
            unread = [place for place, column in enumerate(columns) if not column.is_read]
            table = given.copy() if hasattr(given, "iloc") else given.clone()
            return GivenRows(table, frame_places(definition, given, unread), columns, singles)
        if (
            not columns
            or hasattr(given, "columns")
            or (_is_plain(definition, columns, given) and not singles)
        ):
            return None
        table = _as_array(definition, columns, given).copy()
        return GivenRows(table, range(len(definition.inputs)), columns, singles)

    def moved(self, points: Floats, changed: NDArray[np.bool_]) -> Any:
        """The table with these cells changed. A column gets a wider type only if a new value needs one."""
        table = self.table.clone() if hasattr(self.table, "with_columns") else self.table.copy()
        for place in np.flatnonzero(changed.any(axis=0)).tolist():
            rows = np.flatnonzero(changed[:, place])
            values: NDArray[Any] = points[rows, place]
            column = self.columns[place] if place < len(self.columns) else RawColumn()
            if column.levels:
                level_of = dict(zip(column.values, column.levels))
                values = np.array([level_of[value] for value in values.tolist()], object)
                values = values if column.is_text else np.array(values.tolist())
            elif place in self.singles:
                values = values.astype(np.float32)
            is_array = isinstance(table, np.ndarray)
            write = _in_array if is_array else _in_pandas if hasattr(table, "iloc") else _in_polars
            table = write(table, self.places[place], rows, values)
        return table


def holding_type(kind: np.dtype[Any], values: NDArray[Any]) -> np.dtype[Any]:
    """This type if it holds the values exactly, and otherwise a wider one."""
    if kind.kind not in "biuf" or values.dtype == object:
        return np.dtype(object)
    with np.errstate(all="ignore"):
        fits = (values.astype(kind) == values).all()
    if fits and (kind.kind == "f" or np.abs(values.astype(float)).max() < _LARGEST_WHOLE):
        return kind
    return np.result_type(kind, values.dtype)


def _in_array(table: NDArray[Any], place: Any, rows: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    table = table.astype(holding_type(table.dtype, values), copy=False)
    table[rows, place] = values
    return table


def _in_pandas(table: Any, place: Any, rows: NDArray[Any], values: NDArray[Any]) -> Any:
    series = table.iloc[:, place]
    if hasattr(series, "cat"):
        series = series.cat.add_categories(
            [value for value in dict.fromkeys(values.tolist()) if value not in series.cat.categories]
        )
    elif (
        isinstance(kind := getattr(series.dtype, "numpy_dtype", series.dtype), np.dtype)
        and kind.kind in "biuf"
    ):
        wider = holding_type(kind, values)
        values = values.astype(wider)
        if wider != kind:
            is_nullable = kind is not series.dtype and wider.kind != "O"
            series = series.astype(sys.modules["pandas"].array(values).dtype if is_nullable else wider)
    elif values.dtype != object:  # numbers that were written as text
        series = series.astype(object)
    cells = series.array.copy()
    cells[rows] = values
    table.isetitem(place, type(series)(cells, index=series.index, dtype=series.dtype))
    return table


def _in_polars(table: Any, place: Any, rows: NDArray[Any], values: NDArray[Any]) -> Any:
    polars, series = sys.modules["polars"], table.to_series(place)
    kind = series.dtype
    if kind == polars.Enum:
        kind = polars.Enum(list(dict.fromkeys([*kind.categories, *values.tolist()])))
    elif kind.is_numeric() or kind == polars.Boolean:
        values = values.astype(holding_type(series.clear().to_numpy().dtype, values))
        kind = polars.Series(values).dtype
    cells = series.to_list()
    for row, value in zip(rows.tolist(), values.tolist()):
        cells[row] = value
    return table.with_columns(polars.Series(series.name, cells, kind, strict=False))
