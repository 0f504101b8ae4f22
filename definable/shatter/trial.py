"""One set of points, with the labelings that floats have found on it so far."""

from __future__ import annotations

import itertools
from functools import cache

import numpy as np

from definable.budget import Budget
from definable.labelings.descent import descend
from definable.labelings.exact import Labels
from definable.labelings.explorer import Explorer
from definable.labelings.proxy import Landscape, Proxy
from definable.labelings.space import Floats

_FIRST_BATCH, _LARGEST_BATCH = 24, 512
_STEPS = 15


@cache
def every_labeling(size: int) -> tuple[Labels, ...]:
    return tuple(itertools.product((False, True), repeat=size))


class Trial(Explorer):
    def __init__(self, proxy: Proxy, points: Floats, rng: np.random.Generator, budget: Budget) -> None:
        super().__init__(proxy, points, budget, int(rng.integers(2**32)))
        self.proxy, self.points = proxy, points

    @property
    def missing(self) -> list[Labels]:
        return [labels for labels in every_labeling(len(self.points)) if labels not in self.seen]

    @property
    def lack(self) -> int:
        return 2 ** len(self.points) - len(self.seen)

    @property
    def known(self) -> Floats:
        return np.array(list(self.seen.values())).reshape(len(self.seen), len(self._space.parameters))

    def moved_to(self, points: Floats, budget: Budget, *hints: Floats) -> Trial:
        """A trial on other points, that starts from the parameters which are known here."""
        trial = Trial(self.proxy, points, self._rng, budget)
        trial._record(np.concatenate([*hints, self.known]))
        return trial

    def population(self, count: int) -> Floats:
        """The known parameters, and `count` more, mostly near them."""
        return np.concatenate([self.known, self._walk(count), self._draw(count // 4)])

    def landscape(self, points: Floats, budget: Budget) -> Landscape:
        return Landscape(self.proxy, points, self._rng, budget)

    def fill(self, budget: Budget, patience: int = 1) -> None:
        """Look for the missing labelings, until `patience` rounds have found few of those tried."""
        width = _FIRST_BATCH
        while self.lack and patience:
            budget.check()
            before = self.lack
            self.sample(min(max(512, 8 * before), 8_192))
            by_chance, batch = before - self.lack, self.some_missing(width)
            self.pursue(batch, max(2, 16 // max(1, len(batch))), budget)
            if 3 * sum(labels in self.seen for labels in batch) >= len(batch):
                width = min(4 * width, _LARGEST_BATCH)
            elif 4 * by_chance < before:
                patience -= 1

    def some_missing(self, count: int) -> list[Labels]:
        missing = self.missing
        return [missing[place] for place in self._rng.permutation(len(missing))[:count]]

    def near_misses(self, count: int, budget: Budget) -> tuple[Floats, Floats]:
        """Some missing labelings, with a last column for the `where`, and parameters that nearly give them."""
        wanted = np.array([(*labels, True) for labels in self.some_missing(count)])
        starts = self._starts(wanted, 1)
        return wanted, descend(self._landscape, starts, wanted, np.arange(len(wanted)), _STEPS // 3, budget)[
            0
        ]
