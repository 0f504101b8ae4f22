"""The bounds that the simplex method aims at, so that a vertex survives rounding. They prove nothing."""

from __future__ import annotations

import numpy as np

from definable.predict.arrays.rounding import Array, Bounds, Broadcast
from definable.predict.links import Links

_CLEARANCE = 2.0**-38  # of the sizes in the score, so that a rounded move is still accepted
_HEADROOM, _SHORTEST = 2.0**-36, 2.0**-20  # of the linked values: what a step leaves, if it is this long
_LEAST = 2.0**-60


class Aims:
    """Its methods change `aims` in place, which holds the lower and upper bounds of the variables."""

    def __init__(self, links: Links, columns: Array, units: Array, first_line: int) -> None:
        """The last link is the score. `columns` have steps, and `units` are those of the variables."""
        self._links, self._steps, self._balls = links, 2 * len(columns), slice(first_line, -len(links))
        places = np.flatnonzero(links.matrix[:-1, columns].any(axis=0))
        self._linked, self._linked_steps = columns[places], np.append(places, places + len(columns))
        self._strict = np.flatnonzero(links.is_strict) - len(links)
        self._strict_units = units[self._strict, None] / units[-1]

    def meet_limits(self, aims: Array, errors: Array, sizes: Array, blur: Broadcast) -> None:
        """Undo the widening of the links by their errors, and of the steps by `blur`. Clear a strict link."""
        (lower, upper), links = aims, slice(-len(self._links), None)
        steps = upper[: self._steps].reshape(2, -1, len(sizes))
        steps *= steps > blur
        upper[links] -= errors
        np.copyto(lower[links], upper[links], where=self._links.is_equation[:, None])
        if len(strict := self._strict):
            upper[strict] -= (_HEADROOM * sizes + _LEAST) * self._strict_units + errors[strict] * 2**12

    def clear_limits(self, aims: Array, sizes: Array, x: Array, is_vague: Bounds) -> Array | None:
        """Clear the score and the balls. Returns the linked steps that now stop short of a vague bound.

        That is one that may be no float, as x + 0.3. A link may hold with all its columns on such bounds, and
        one must then make up for rounding. A row's steps all lose the same share, which keeps sums of 0.
        """
        (lower, upper), columns, steps = aims, self._linked, self._linked_steps
        upper[-1] -= _CLEARANCE * sizes + _LEAST
        upper[self._balls] *= 1 - _CLEARANCE * 2**10
        if not any(side[columns].any() for side in is_vague):
            return None
        tops, largest = upper[steps], np.abs(x[columns]).max(axis=0)
        is_short = np.vstack([np.broadcast_to(side, x.shape)[columns] for side in is_vague])
        is_short &= (tops > _SHORTEST * largest) & (lower[steps] == 0)
        shares = _HEADROOM * (1 + largest / np.where(is_short, tops, np.inf).min(axis=0))
        upper[steps], stops_short = np.where(is_short, tops * (1 - shares), tops), np.zeros(upper.shape, bool)
        stops_short[steps] = is_short
        return stops_short
