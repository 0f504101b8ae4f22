"""Moves as text that still wins when it is read back as exact decimals."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from definable.algebra.reals import Value
from definable.language.values import value_text
from definable.predict.predictor import Predictor
from definable.predict.response import BestResponse
from definable.predict.rows import Rows, objects

_DIGITS = (11, 17)  # tried in turn for the coordinates that change
_LONGEST = 60  # a longer decimal is written as a fraction


def as_text(response: BestResponse, predictor: Predictor) -> list[list[str]]:
    points = [list(response.point(row)) for row in range(len(response))]
    changed = response.points != response.origins.floats
    left = np.flatnonzero((response.status == "moved") & changed.any(axis=1))
    for digits in _DIGITS:
        if not len(left):
            break
        shorter = objects([value for row in left for value in points[row]]).reshape(len(left), -1)
        nearby = response.points[left][changed[left]].tolist()
        shorter[changed[left]] = [
            Fraction(f"{value:.{digits}g}") if np.isfinite(value) else 0 for value in nearby
        ]
        won = predictor.are_winning(response.origins[left], Rows.of(shorter))
        for row, point in zip(left[won], shorter[won]):
            points[row] = list(point)
        left = left[~won]
    return [list(map(decimal_text, point)) for point in points]


def decimal_text(value: Value) -> str:
    """Exactly this value: as a decimal if it has a short one."""
    if not isinstance(value, Fraction) or 10**_LONGEST % value.denominator:
        return value_text(value)
    whole, part = divmod(abs(value.numerator) * (10**_LONGEST // value.denominator), 10**_LONGEST)
    return f"{'-' * (value.numerator < 0)}{whole}.{part:0{_LONGEST}d}".rstrip("0").rstrip(".")
