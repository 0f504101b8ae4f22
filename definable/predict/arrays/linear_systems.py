"""Many small linear systems that are cut from one matrix, with inverses in floats that are proved good."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import ROUNDING, TINY, Array

_PIVOT = 1e-9  # a share of the largest entry of its equation
_WORST_DEFECT = 2.0**-10


class Inverses(NamedTuple):
    """The last axis runs over the systems. Each equation is solved for one unknown, or for none."""

    pivots: Array  # for each equation its unknown, or −1
    matrices: Array  # R, which nearly inverts the system M, where M has a row of I in place of no pivot
    defects: Array  # at least the largest row sum of |I − R·M|, and small; or nan

    def changes(self, shortfalls: Array) -> Array:
        """About the change of each pivot that makes up for the shortfalls."""
        return np.einsum("ijn,jn->in", self.matrices, shortfalls)

    def reach(self, shortfalls: Array) -> Array:
        """A bound on each exact change, with room for shortfalls that are off by a tenth. It may be nan.

        The change is δ = R·r + (I − R·M)·δ, so its largest entry is at most that of R·r over 1 − defect.
        """
        sizes = np.einsum("ijn,jn->in", np.abs(self.matrices), np.abs(shortfalls))
        return 2 * (sizes + self.defects * sizes.max(axis=0)) + TINY


def inverses(matrix: Array, is_tight: Array, is_free: Array) -> Inverses:
    """For each system, its tight equations in its free unknowns. The two masks have one column a system.

    The matrix may be rounded. An equation gets no pivot if it reads none of the others' pivots, and a
    system in which it does read one, and depends on them, gets no defect.
    """
    firsts, places = distinct(np.vstack([is_tight, is_free]).T)
    (height, width), each = matrix.shape, np.arange(len(firsts))
    own, identity = np.where(is_tight.T[firsts, :, None], matrix, 0.0), np.eye(height)
    table = np.concatenate([own * is_free.T[firsts, None], np.tile(identity, (len(each), 1, 1))], axis=2)
    pivots, floors = np.empty((len(each), height), int), _PIVOT * np.abs(table[:, :, :width]).max(axis=2)
    for line in range(height):
        column = np.abs(table[:, line, :width]).argmax(axis=1)
        entries = table[each, :, column]
        has_pivot = np.abs(entries[:, line]) > floors[:, line]
        row = table[:, line] / np.where(has_pivot, entries[:, line], 1.0)[:, None]
        table -= (entries * has_pivot[:, None])[:, :, None] * row[:, None]
        table[:, line], pivots[:, line] = row, np.where(has_pivot, column, -1)
    is_idle, inverse = pivots < 0, table[:, :, width:]
    system = np.take_along_axis(own, pivots[:, None], axis=2) * ~is_idle[:, None]
    is_apart = ~(system.any(axis=2) & is_idle).any(axis=1)
    system += identity * is_idle[:, None]
    errors = np.abs(identity - inverse @ system) + (height + 8) * ROUNDING * (
        np.abs(inverse) @ np.abs(system)
    )
    defects = errors.sum(axis=2).max(axis=1) + ROUNDING
    defects[~(is_apart & (defects < _WORST_DEFECT))] = np.nan
    return Inverses(pivots.T[:, places], inverse.transpose(1, 2, 0)[:, :, places], defects[places])


def distinct(patterns: Array) -> tuple[Array, Array]:
    """For rows of booleans, the place of one of each kind, and the kind of each."""
    if patterns.shape[1] <= 52:
        keys = patterns @ 2.0 ** np.arange(patterns.shape[1])
    else:
        packed = np.ascontiguousarray(np.packbits(patterns, axis=1))
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    kinds, places = np.unique(keys, return_inverse=True)
    firsts = np.empty(len(kinds), int)
    firsts[places] = np.arange(len(places))
    return firsts, places
