"""Partial moves of many rows, and their products."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.branch_and_bound.boxes import Columnar

MOST_AT_ONCE = 2**19  # partial moves in memory


class TooMany(Exception):
    """The moves of these rows do not fit in memory together."""


@dataclass
class ListedChoices(Columnar):
    """Values for some of the columns. The last axis runs over the choices, which are sorted by their rows."""

    owner: Array  # the place of the row
    cells: Array  # for each column so far, the place of its value in the table of all menus
    spent: Array  # for each meter, a lower bound on what these columns use of it

    def __len__(self) -> int:
        return len(self.owner)

    def counts(self, rows: int) -> Array:
        return np.bincount(self.owner, minlength=rows)

    def pairs(self, other: ListedChoices, rows: int) -> tuple[Array, Array]:
        """The places of each choice here with each of the other's for the same row."""
        counts = other.counts(rows)
        repeats = counts[self.owner]
        ends = np.cumsum(repeats)
        if len(ends) and ends[-1] > MOST_AT_ONCE:
            raise TooMany
        mine = np.repeat(np.arange(len(self)), repeats)
        return mine, np.arange(len(mine)) + (np.cumsum(counts)[self.owner] - ends)[mine]

    def extended(self, other: ListedChoices, mine: Array, theirs: Array, spent: Array) -> ListedChoices:
        cells = np.concatenate([self.cells.take(mine, axis=1), other.cells.take(theirs, axis=1)])
        return ListedChoices(self.owner[mine], cells, spent)

    def largest(self, values: Array, rows: int) -> Array:
        """The largest value of each row, or −∞. A nan spreads."""
        result = np.full(rows, -np.inf)
        np.maximum.at(result, self.owner, values)
        return result
