"""How a search divides the rows of one call between jobs, and pools what they find."""

from __future__ import annotations

import mmap
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.arrays.truth import OPEN, YES
from definable.predict.exact_moves import Move
from definable.predict.findings import Findings
from definable.runtime.budget import Budget
from definable.runtime.forks import SpareCores

Result = TypeVar("Result")


class Excerpt(NamedTuple):
    """The findings on some rows. Its `exact` goes by their places."""

    verdicts: Array
    cost: Array
    cheapest: Array
    points: Array | None
    exact: dict[int, Move]

    @staticmethod
    def of(findings: Findings, index: Array) -> Excerpt:
        places = np.flatnonzero(np.isin(index, list(findings.exact))).tolist()
        return Excerpt(
            findings.verdicts[index],
            findings.cost[index],
            findings.cheapest[index],
            findings.points[index] if findings.wants_points else None,
            {place: findings.exact[int(index[place])] for place in places},
        )

    def add_to(self, findings: Findings, index: Array) -> None:
        """Each row keeps the cheaper move. What is proved of a move's cost holds for a cheaper one too."""
        known = findings.verdicts[index]
        is_better = (self.verdicts == YES) & ((known != YES) | (self.cost < findings.cost[index]))
        findings.verdicts[index] = np.where(known == OPEN, self.verdicts, known)
        findings.cheapest[index] |= self.cheapest
        if self.points is not None:
            rows = index[is_better]
            findings.points[rows], findings.cost[rows] = self.points[is_better], self.cost[is_better]
            findings.exact.discard(rows)
            findings.exact.update((int(index[p]), move) for p, move in self.exact.items() if is_better[p])


def hand_over(
    cores: SpareCores, findings: Findings, index: Array, work: Callable[[], Result], budget: Budget
) -> Callable[[], Result]:
    """Start work on these rows in a copy of this process. Waiting for its result brings in its findings."""
    wait = cores.start(lambda: (work(), Excerpt.of(findings, index)), budget)

    def finish() -> Result:
        result, excerpt = wait()
        excerpt.add_to(findings, index)
        return result

    return finish


class MoveBoard:
    """Each row's best move so far, in memory that copies of this process share.

    It has no lock, and so may hold a mixture of two moves. Whoever takes a move checks it first.
    """

    def __init__(self, findings: Findings, index: Array) -> None:
        self._findings, self._index = findings, index
        memory = mmap.mmap(-1, 8 * len(index) * (1 + findings.points.shape[1]))
        table = np.frombuffer(memory).reshape(len(index), -1)
        self._costs, self._points = table[:, 0], table[:, 1:]
        self._costs[:] = np.inf
        self._tried = self._costs.copy()

    def _own_costs(self, places: Array) -> Array:
        rows = self._index[places]
        return np.where(self._findings.verdicts[rows] == YES, np.fmax(self._findings.cost[rows], 0), np.inf)

    def post(self, places: Array) -> None:
        places = places[self._own_costs(places) < self._costs[places]]
        self._points[places] = self._findings.points[self._index[places]]
        self._costs[places] = self._own_costs(places)

    def read(self, places: Array) -> None:
        is_news = self._costs[places] < np.minimum(self._own_costs(places), self._tried[places])
        if len(places := np.unique(places[is_news])):
            self._tried[places] = self._costs[places]
            if self._findings.wants_points:
                self._findings.offer(self._index[places], self._points[places])
            else:  # a cost is posted only for a row whose move was checked
                self._findings.verdicts[self._index[places]] = YES
