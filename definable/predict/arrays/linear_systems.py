"""Many small linear systems that are cut from one matrix, solved in floats with proved errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.linear_limits import LinearLimits
from definable.predict.arrays.rounding import ROUNDING, TINY, Array
from definable.predict.arrays.rows import rounding_slack

_PIVOT = 1e-9  # a share of the largest entry of its equation
_WORST_DEFECT = 2.0**-10
_NEAREST = 0.5 + 2.0**-20  # of the spacing of floats


class Pivots(NamedTuple):
    """The amounts that were solved for. The first four arrays have an entry for each."""

    cases: Array
    amounts: Array
    floats: Array
    slack: Array  # an exact solution for these amounts alone is so near
    unsolved: Array  # the cases for which nothing is proved


def newton_step(limits: LinearLimits, values: Array, is_tight: Array, is_free: Array) -> Pivots:
    """Change some free amounts so that the tight limits leave no room. The arrays have one column a case.

    The exact rooms give the nearest floats in one step, and the rooms that are then left bound their errors.
    """
    rooms = np.where(is_tight, limits.exact_rooms.of(values), 0.0)
    if not len(short := np.flatnonzero(rooms.any(axis=0))):
        return Pivots(short, short, np.zeros(0), np.zeros(0), short)
    values, is_tight = values[:, short], is_tight[:, short]
    systems = _inverses(limits, is_tight, is_free[:, short])
    has_pivot, changes = systems.pivots >= 0, systems.changes(rooms[:, short])
    lines, cases = np.nonzero(has_pivot & np.isfinite(changes))
    amounts = systems.pivots[lines, cases]
    values[amounts, cases] -= changes[lines, cases]  # the operands are minus the amounts
    rooms = np.where(is_tight, limits.exact_rooms.of(values), 0.0)
    floats, is_off = 0.0 - values[amounts, cases], rooms.any(axis=0)
    reach = systems.reach(np.where(has_pivot, rooms, 0.0))
    is_bounded = np.isfinite(reach + changes).all(axis=0)
    is_plain = systems.is_apart & (has_pivot | (rooms == 0)).all(axis=0)
    if len(chosen := np.flatnonzero(is_off & is_bounded & ~is_plain)):
        is_bounded[chosen] = _are_consistent(
            limits, values[:, chosen], is_tight[:, chosen], systems.pivots[:, chosen]
        )
    is_far = np.abs(systems.changes(rooms)[lines, cases]) > _NEAREST * np.spacing(np.abs(floats))
    is_bounded[cases[is_far]] = False  # as where terms cancel; fractions then find the nearest floats
    slack = np.where((is_off & is_bounded)[cases], reach[lines, cases] + rounding_slack(floats), 0.0)
    return Pivots(short[cases], amounts, floats, slack, short[is_off & ~is_bounded])


def _are_consistent(limits: LinearLimits, values: Array, is_tight: Array, pivots: Array) -> Array:
    """Whether the limits without a pivot hold with equality once the others do, in each case."""
    is_pivot = np.zeros((len(limits.amounts) + 1, values.shape[1]), bool)  # the last line is for no pivot
    is_pivot[pivots, np.arange(values.shape[1])] = True
    firsts, kinds = distinct(np.vstack([is_tight, is_pivot[:-1]]).T)
    result = np.empty(len(kinds), bool)
    for kind, case in enumerate(firsts.tolist()):
        rooms = limits.rooms_without(
            *[tuple(np.flatnonzero(mask[:, case]).tolist()) for mask in (is_tight, is_pivot[:-1])]
        )
        result[kinds == kind] = ~rooms.of(values[:, kinds == kind]).any(axis=0)
    return result


class _Inverses(NamedTuple):
    """The last axis runs over the systems. Each equation is solved for one unknown, or for none."""

    pivots: Array  # for each equation its unknown, or −1
    matrices: Array  # R, which nearly inverts the system M, where M has a row of I in place of no pivot
    defects: Array  # at least the largest row sum of |I − R·M|, and small; or nan
    is_apart: Array  # no equation without a pivot reads that of another

    def changes(self, shortfalls: Array) -> Array:
        """About the change of each pivot that makes up for the shortfalls."""
        return np.einsum("ijn,jn->in", self.matrices, shortfalls)

    def reach(self, shortfalls: Array) -> Array:
        """A bound on each exact change, with room for shortfalls that are off by a tenth. It may be nan.

        The change is δ = R·r + (I − R·M)·δ, so its largest entry is at most that of R·r over 1 − defect.
        """
        sizes = np.einsum("ijn,jn->in", np.abs(self.matrices), np.abs(shortfalls))
        return 2 * (sizes + self.defects * sizes.max(axis=0)) + TINY


def _inverses(limits: LinearLimits, is_tight: Array, is_free: Array) -> _Inverses:
    """For each system, its tight equations in its free unknowns. The two masks have one column a system."""
    firsts, places = distinct(np.concatenate([is_tight, is_free]).T)
    found = _inverted(limits.weights, is_tight.T[firsts], is_free.T[firsts])
    return _Inverses(*[array.take(places, axis=-1) for array in found])


def _inverted(matrix: Array, is_tight: Array, is_free: Array) -> _Inverses:
    """The masks have one row a system.

    The matrix may be rounded. An equation that seems to depend on the earlier ones gets no pivot.
    """
    (height, width), each = matrix.shape, np.arange(len(is_tight))
    own, identity = np.where(is_tight[:, :, None], matrix, 0.0), np.eye(height)
    table = np.empty((len(each), height, width + height))
    table[:, :, :width], table[:, :, width:] = own * is_free[:, None], identity
    pivots, floors = np.empty((len(each), height), int), _PIVOT * np.abs(table[:, :, :width]).max(axis=2)
    for line in range(height):
        column = np.abs(table[:, line, :width]).argmax(axis=1)
        entries = table[each, :, column]
        has_pivot = np.abs(entries[:, line]) > floors[:, line]
        row = table[:, line] / np.where(has_pivot, entries[:, line], 1.0)[:, None]
        table -= (entries * has_pivot[:, None])[:, :, None] * row[:, None]
        table[:, line], pivots[:, line] = row, np.where(has_pivot, column, -1)
    is_idle = (pivots < 0)[:, :, None]
    system = (own[each[:, None], :, pivots] * ~is_idle).transpose(0, 2, 1)
    is_apart = ~np.asarray(np.where(is_idle, system, 0.0).any(axis=(1, 2)))
    system, inverse = np.where(is_idle, identity, system), np.where(is_idle, identity, table[:, :, width:])
    errors = np.abs(identity - inverse @ system) + (height + 8) * ROUNDING * (
        np.abs(inverse) @ np.abs(system)
    )
    defects = errors.sum(axis=2).max(axis=1) + ROUNDING
    defects[~(defects < _WORST_DEFECT)] = np.nan
    return _Inverses(pivots.T, inverse.transpose(1, 2, 0), defects, is_apart)


def distinct(patterns: Array) -> tuple[Array, Array]:
    """For rows of booleans, the place of one of each kind, and the kind of each."""
    if patterns.shape[1] <= 52:
        keys = patterns @ 2.0 ** np.arange(patterns.shape[1])
    else:
        packed = np.ascontiguousarray(np.packbits(patterns, axis=1))
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    kinds = np.sort(keys)
    kinds = np.concatenate(
        [kinds[:1], kinds[1:][kinds[1:] != kinds[:-1]]]
    )  # in a third of the time of `unique`
    places, firsts = kinds.searchsorted(keys), np.empty(len(kinds), int)
    firsts[places] = np.arange(len(places))
    return firsts, places
