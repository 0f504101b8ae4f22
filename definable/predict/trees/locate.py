"""The kernels that find the cells of points, and of the ends of their bounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import ROUNDING, TINY, Array
from definable.predict.trees.compiled import Kernel, subroutine

_BLOCK = 64  # rows that are bisected together, so that no step waits for the one before


class Limits(NamedTuple):
    """By side and row. The ends are times the side's sign."""

    inner: Array  # a move up to here is within the bounds
    outer: Array  # and none beyond here is
    fars: Array  # the last position within the bounds
    is_unsure: Array  # floats leave the next one in doubt
    # By row. If the moves have only bounds, then each choice of cells up to the fars holds an allowed point.
    is_proved: Array


class SideTables(NamedTuple):
    shifts: Array  # by side, floats below and above the most that may be added to the row's value
    strict: Array  # whether a bound of the side is strict
    starts: Array  # the side's first position
    ends: Array  # the one after its last
    inner_edges: Array
    outer_edges: Array


@subroutine
def _bisect(levels: Array, starts: Array, ends: Array, points: Array, places: Array) -> None:
    """The last place in each coordinate's column whose level it reaches, or else the first."""
    for block in range(0, len(points), _BLOCK):
        first, last = np.uint32(block), np.uint32(min(block + _BLOCK, len(points)))
        for column in range(len(starts)):
            size = ends[column] - starts[column]
            for row in range(first, last):
                places[row, column] = starts[column]
            while size > 1:
                half = size >> 1
                for row in range(first, last):
                    is_past = levels[np.uint32(places[row, column] + half)] <= points[row, column]
                    places[row, column] += half * is_past
                size -= half


@Kernel
def find_cells(bottoms: Array, starts: Array, ends: Array, points: Array, cells: Array) -> None:
    """`bottoms` has the first float of each cell."""
    _bisect(bottoms, starts, ends, points, cells)


@subroutine
def _sum(value: float, shift: float, direction: float) -> float:
    """Rounded in that direction, unless it is exact."""
    total = value + shift
    is_rounded = (total - value != shift) | (total - shift != value)
    result = total + direction * is_rounded * (abs(total) * ROUNDING + TINY)
    return result if result == result else direction * np.inf


@Kernel
def find_limits(sides: SideTables, lower: Array, upper: Array, homes: Array, limits: Limits) -> None:
    """Bring the shifts into the ends, and find their positions. The rows are between `lower` and `upper`.

    Those and `homes` are by column and row, so that the loops run on vectors.
    """
    mirror, count = len(sides.inner_edges) - 1, len(limits.is_proved)
    for side in range(len(sides.starts)):
        inner, outer, sign = limits.inner[side], limits.outer[side], -1.0 if side & 1 else 1.0
        least, most = (upper if side & 1 else lower)[side >> 1], (lower if side & 1 else upper)[side >> 1]
        low, high = sides.shifts[side, 0], sides.shifts[side, 1]
        for row in range(count if low < np.inf else 0):
            inner[row] = min(inner[row], _sum(sign * least[row], low, -1.0))
            outer[row] = min(outer[row], _sum(sign * most[row], high, 1.0))
        for row in range(count if sides.strict[side] else 0):
            inner[row] = np.nextafter(inner[row], -np.inf)
    _bisect(sides.inner_edges, sides.starts, sides.ends, limits.inner.T, limits.fars.T)
    for side in range(len(sides.starts)):
        inner, outer, opposite = limits.inner[side], limits.outer[side], limits.inner[side ^ 1]
        least, sign = (upper if side & 1 else lower)[side >> 1], -1 if side & 1 else 1
        fars, is_unsure, last = limits.fars[side], limits.is_unsure[side], sides.ends[side] - 1
        for row in range(count):
            found, home = fars[row], (side & 1) * mirror + sign * homes[side >> 1, row]
            far = found - (not sides.inner_edges[np.uint32(found)] <= inner[row])
            # The row's own value need not be among the listed ones.
            far += max(home - far, 0) * (sign * least[row] <= outer[row])
            may_go_on = (far < last) & (sides.outer_edges[np.uint32(min(far + 1, last))] <= outer[row])
            fars[row], is_unsure[row] = far, may_go_on & (inner[row] < outer[row])
            is_inhabited = (inner[row] > -np.inf) & (inner[row] >= -opposite[row])
            limits.is_proved[row] &= is_inhabited & (far == found) & (not is_unsure[row])
