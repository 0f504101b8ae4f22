"""What can still come of a partial move, against a linear score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from definable.predict.arrays.rounding import TINY, Array
from definable.predict.branch_and_bound.support_function import POWER_ERROR
from definable.predict.listing.choices import ListedChoices
from definable.predict.listing.meters import COST, SCORE


class Prospects:
    """The groups in the order in which they are chosen from, and the best that the later ones can do."""

    def __init__(self, lists: Sequence[ListedChoices], rows: int, cost_adds_up: bool) -> None:
        best, free, rates = np.empty((3, len(lists), rows))
        for place, choices in enumerate(lists):
            cost, gain = choices.spent[COST], -choices.spent[SCORE]
            best[place], free[place] = (
                choices.largest(g, rows) for g in (gain, np.where(cost > 0, -np.inf, gain))
            )
            free[place] = np.where(free[place] == -np.inf, best[place], free[place])
            rates[place] = choices.largest(
                np.where(cost > 0, (gain - free[place, choices.owner]) / cost, 0.0), rows
            )
        order = np.argsort(-np.minimum(np.fmax(rates, 0), 1e100).sum(axis=1), kind="stable").tolist()
        self.lists = [lists[place] for place in order]

        def later(values: Array, combine: np.ufunc) -> Array:
            return combine.accumulate(np.concatenate([np.zeros((1, rows)), values[order[:0:-1]]]))[::-1]

        self._best, self._free = later(best, np.add), later(free, np.add)
        self._rate = (
            later(rates, np.maximum) * (1 + POWER_ERROR) + TINY
            if cost_adds_up
            else np.full(best.shape, np.inf)
        )

    def floor(self, stage: int, owner: Array, spent: Array, limits: Array) -> Array:
        """A lower bound on the cost of a winning move that starts so. It is infinite if there is none.

        The later groups give some score at no cost, and more at no better a rate than their best.
        """
        missing = spent[SCORE] - limits[SCORE, owner]
        floor = spent[COST] + np.fmax((missing - self._free[stage, owner]) / self._rate[stage, owner], 0)
        is_lost = missing > self._best[stage, owner]
        for meter in range(SCORE + 1, len(spent)):
            is_lost |= spent[meter] > limits[meter, owner]
        return np.where(is_lost, np.inf, np.minimum(floor * (1 - POWER_ERROR), np.finfo(float).max))

    def may_be_done(self, stage: int, owner: Array, spent: Array, limits: Array) -> Array:
        """Whether the later groups seem to give the rest of the score at no cost."""
        return np.asarray(spent[SCORE] - limits[SCORE, owner] <= self._free[stage, owner])


def undominated(owner: Array, spent: Array) -> Array:
    """The places of some partial moves, by row, such that each other one spends no less than one of them.

    That is, of its row, and both of the cost and of minus the score.
    """
    ranks = np.empty(len(owner), int)
    ranks[np.fmax(spent[SCORE], -np.inf).argsort()] = np.arange(len(owner))
    order = np.lexsort((spent[COST], owner))
    keys = (ranks - owner * len(owner))[order]  # those of a later row are all lower
    return order[keys == np.minimum.accumulate(keys)]
