"""Moving parameters to where their labels hold with room to spare, which makes a ∀ easy to prove."""

from __future__ import annotations

import numpy as np

from definable.budget import Budget
from definable.labelings.descent import descend
from definable.labelings.proxy import Landscape
from definable.labelings.space import Floats

_SHARES = (0.6, 0.2)
_STEPS = 5
_ENTRIES = 400_000


class _Cautious(Landscape):
    """Each row twice, with its margin lowered and raised by a share of the mean size of all margins."""

    def __init__(self, plain: Landscape, share: float) -> None:
        self.space, self._plain, self._share = plain.space, plain, share

    def margins(self, points: Floats) -> Floats:
        margins = self._plain.margins(points)
        rows = margins[:, :-1]
        room = self._share * np.abs(np.nan_to_num(rows, posinf=0, neginf=0)).mean(axis=1, keepdims=True)
        return np.concatenate([rows - room, rows + room, margins[:, -1:]], axis=1)

    def labels(self, points: Floats) -> Floats:
        return self.margins(points) >= 0


def widened(landscape: Landscape, parameters: Floats, labels: Floats, budget: Budget) -> Floats:
    """Rows of parameters with the same labels."""
    wanted = np.concatenate([labels, labels, np.ones((len(labels), 1), bool)], axis=1)
    result, left = parameters.copy(), np.arange(len(parameters))
    step = max(1, _ENTRIES // (landscape.cost * (parameters.shape[1] + 4)))
    for share in _SHARES:
        done = np.zeros(len(parameters), bool)
        for start in range(0, len(left), step):
            budget.check()
            some = left[start : start + step]
            moved, done[some] = descend(
                _Cautious(landscape, share), result[some], wanted[some], some, _STEPS, budget
            )
            done[some] &= (landscape.labels(moved) == wanted[some, labels.shape[1] :]).all(axis=1)
            result[some[done[some]]] = moved[done[some]]
        left = left[~done[left]]
    return result
