"""What users give as a sign matrix, as an int8 array of +1, −1 and 0 for undefined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from definable.errors import InputError, LimitError
from definable.tables.sign_cells import code_of, signs_from_codes, spelled_row

Signs = NDArray[np.int8]

MOST_ENTRIES = 30_000_000
LONGEST_SIDE = 300_000
_SYMBOLS = np.frombuffer(b"*+-", np.uint8)
_SHAPE = "a sign matrix is a list of rows, such as [[1, -1], [1, 1]] or ['+-', '++']"


def check_size(rows: int, columns: int) -> None:
    if max(rows, columns) > LONGEST_SIDE or rows * columns > MOST_ENTRIES:
        raise LimitError(
            f"the matrix is too large: the limits are {MOST_ENTRIES:,} entries, "
            f"and {LONGEST_SIDE:,} rows or columns"
        )


def as_entries(given: Any) -> Signs:
    if isinstance(given, str):
        given = given.split()
    elif np.ma.isMaskedArray(given):
        given = np.where(np.ma.getmaskarray(given), np.nan, given.data.astype(object))
    elif hasattr(given, "isna") and hasattr(given, "to_numpy"):
        given = np.where(given.isna().to_numpy(), np.nan, given.to_numpy(dtype=object))
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        codes, shown = _numeric_codes(np.asarray(given))
    else:
        codes, shown = _listed_codes(given)
    return signs_from_codes(codes, shown, lambda row, column: f"row {row + 1}, column {column + 1}")


def _numeric_codes(array: NDArray[Any]) -> tuple[Signs, Callable[[int, int], object]]:
    if array.ndim != 2:
        raise InputError(_SHAPE)
    check_size(*array.shape)
    codes = np.full(array.shape, code_of(2), np.int8)
    for value in (1, -1, 0):
        codes[array == value] = code_of(value)
    codes[array != array] = code_of(None)
    return codes, lambda row, column: array[row, column].item()


def _listed_codes(given: Any) -> tuple[Signs, Callable[[int, int], object]]:
    rows = [spelled_row(row) if isinstance(row, str) else _listed(row) for row in _listed(given)]
    width = len(rows[0]) if rows else 0
    check_size(len(rows), width)
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"row {number}, column {min(len(row), width) + 1}: the row has {len(row)} entries, "
                f"but row 1 has {width}; write * for an undefined entry"
            )
    codes = np.array([[code_of(cell) for cell in row] for row in rows], np.int8).reshape(len(rows), width)
    return codes, lambda row, column: rows[row][column]


def _listed(items: Any) -> list[Any]:
    if isinstance(items, np.ndarray):
        items = items.tolist()
    if not isinstance(items, Iterable) or isinstance(items, Mapping | Set | bytes):
        raise InputError(_SHAPE)
    return list(items)


def spell(row: Signs) -> str:
    return _SYMBOLS.take(row).tobytes().decode()
