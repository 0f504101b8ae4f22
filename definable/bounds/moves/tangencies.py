"""Curved sets of moves. A labeling is named by a hyperplane that touches the moves of t ≤ n points.

Each kind of set bounds the number of such hyperplanes for one choice of the points.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from definable import theorems
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.bounds.moves.wording import named
from definable.bounds.rounding import show_count
from definable.reason import Reason


@dataclass(frozen=True)
class BoxedBall:
    """A weighted Euclidean ball, cut by an interval in some of its columns."""

    columns: Sequence[int]
    limited: Sequence[int]
    ends: int  # how many ends of an interval a column can meet as it moves one way: 1 if it may stay, or 2

    def touching(self, n: int) -> int:
        """A bound for each t ≤ n, summed over the orthants of the weights."""
        d, boxed = len(self.columns), len(self.limited)
        most, ways = 0, 1  # ways is C(n + d − 1, n − t)
        for t in range(n, -1, -1):
            tables = (self.ends * boxed + 1) ** t * (self.ends * t + 1) ** (boxed - 1)
            most = max(most, tables * ways << t)
            ways = ways * (d - 1 + t) // (n - t + 1)
        return most << d

    def reason(self, at: Coordinates, n: int) -> Reason:
        return Reason(
            f"{named(self.columns, at)} move in a Euclidean ball with intervals, so T = "
            f"{show_count(self.touching(n))}",
            conditions=(
                f"with intervals: {named(self.limited, at)}",
                f"d = {len(self.columns)}, k = {len(self.limited)}, e = {self.ends} and n = {n}",
            ),
            by=theorems.BOXED_BALL,
        )


@dataclass(frozen=True)
class DivergenceBall:
    """The distributions within a Kullback-Leibler divergence from the row."""

    columns: Sequence[int]

    def touching(self, n: int) -> int:
        """A bound for each t ≤ n, summed over the two signs of a difference of weights."""
        d = len(self.columns)
        return 2 * max(self._solutions(n, n * d), self._solutions(n - 1, (n - 1) * d + min(n, d - 1)))

    def _solutions(self, t: int, quadrics: int) -> int:
        """Khovanskii's count for t boundaries of balls, these quadratic equations, and linear ones."""
        return (quadrics + t * (len(self.columns) - 1) + 1) ** t << (quadrics + math.comb(t, 2))

    def reason(self, at: Coordinates, n: int) -> Reason:
        return Reason(
            f"{named(self.columns, at)} move in a ball of the Kullback-Leibler divergence, so T = "
            f"{show_count(self.touching(n))}",
            conditions=(f"d = {len(self.columns)} and n = {n}",),
            by=theorems.DIVERGENCE_BALL,
        )


Curved = BoxedBall | DivergenceBall
