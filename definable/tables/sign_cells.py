"""The ways to write one sign: +1/−1, 1/0, +/-, true/false, and `*` or nothing for undefined."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from definable.errors import InputError

# A cell's code. A zero is kept apart from a minus until the whole table is seen.
_UNDEFINED, _PLUS, _MINUS, _ZERO, _STRAY = 0, 1, -1, 2, 3
_WORDS = {
    **dict.fromkeys(["", "*", "⋆", "∗", "nan", "na", "n/a"], _UNDEFINED),
    **dict.fromkeys(["+", "true", "yes"], _PLUS),
    **dict.fromkeys(["-", "false", "no"], _MINUS),
}
_VALUES: dict[object, int] = {1: _PLUS, -1: _MINUS, 0: _ZERO}
_DASHES = str.maketrans("−–—", "---")
_NUMBER = re.compile(r"(?:(\+?1)|(-1)|[+-]?0)(?:[.,]0*)?(?:e[+-]?0+)?")


def code_of(cell: object) -> int:
    if isinstance(cell, str):
        return _code_of_text(cell)
    if cell is None:
        return _UNDEFINED
    if not isinstance(cell, numbers.Number | np.bool_):
        return _STRAY
    return _UNDEFINED if cell != cell else _VALUES.get(cell, _STRAY)


@lru_cache(maxsize=256)
def _code_of_text(cell: str) -> int:
    text = cell.strip().lower().translate(_DASHES)
    if number := _NUMBER.fullmatch(text):
        return _PLUS if number[1] else _MINUS if number[2] else _ZERO
    return _WORDS.get(text, _STRAY)


def is_sign(cell: str) -> bool:
    return _code_of_text(cell) != _STRAY


def spelled_row(text: str) -> list[str]:
    """The cells of a row that is written as one string: `++-*`, `1101` or `+1 -1 *`."""
    words = text.split()
    if any(len(word) > 1 and not is_sign(word) for word in words) or re.fullmatch("[01]+", text):
        return list("".join(words))
    return words


def signs_from_codes(
    codes: NDArray[np.int8], shown: Callable[[int, int], object], place: Callable[[int, int], str]
) -> NDArray[np.int8]:
    """+1, −1 and 0 for undefined. `shown` and `place` give a cell's content and position for errors."""

    def first(code: int) -> tuple[int, int]:
        return divmod(int(np.argmax(codes == code)), codes.shape[1])

    if not codes.size:
        raise InputError("the matrix is empty: row 1, column 1 is missing")
    if (codes == _STRAY).any():
        at = first(_STRAY)
        raise InputError(
            f"{place(*at)}: {shown(*at)!r:.40} is not a sign; "
            "write +1 and -1, or 1 and 0, and * for undefined"
        )
    zeros = codes == _ZERO
    if zeros.any() and (codes == _MINUS).any():
        raise InputError(
            f"{place(*first(_ZERO))} is 0, but {place(*first(_MINUS))} is {shown(*first(_MINUS))}: "
            "write every negative label the same way, and * for an undefined entry"
        )
    return np.where(zeros, np.int8(-1), codes)
