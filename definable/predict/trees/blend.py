"""A test that adds a rising function of each of several sums of trees, as a mean of probabilities does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from definable.logic.enclosure import enclose
from definable.predict.arrays.program import Program
from definable.predict.arrays.rounding import Array, Bounds, down, up
from definable.predict.trees.link_steps import LinkTables
from definable.syntax.nodes import Node

_FIRST_STEPS, _MOST_PARTS, _REFINEMENTS, _MOST_STEPS = 256, 64, 4, 2**17  # of one link's staircase
_STEP_HEIGHT = 2.0**-14  # as a share of the most by which the test can hold
_HEIGHT_BITS, _LOWEST = 40, -(2.0**50)


class Link(NamedTuple):
    """A term in one variable, which stands for a sum of trees that lies between two floats."""

    term: Node
    variable: Node
    low: float
    high: float

    def between(self, knots: Array) -> Bounds:
        """Bounds on the term from each knot to the next."""
        values = Program(self.term).run({self.variable: (knots[:-1], knots[1:])}, len(knots) - 1)
        lower, upper, _ = np.broadcast_arrays(*values[self.term], knots[1:])
        return lower, upper

    @property
    def is_falling(self) -> bool:
        _, upper = self.between(np.array([self.low, self.low, self.high, self.high]))
        return bool(upper[-1] < upper[0])


class Staircase(NamedTuple):
    """From each knot to the next, a link is at least its low and at most its high. Neither ever falls."""

    knots: Array
    lows: Array
    highs: Array


@dataclass(frozen=True, eq=False)
class Blend:
    """`test` holds if the links add up to more than 0, and fails if they add up to less."""

    test: Node
    variables: tuple[Node, ...]
    staircases: tuple[Staircase, ...]

    @staticmethod
    def of(test: Node, links: Sequence[Link]) -> Blend | None:
        """None if a link is not finite or falls somewhere, or if the test never holds."""
        grids = [np.linspace(link.low, link.high, _FIRST_STEPS + 1) for link in links]
        tops = [link.between(knots)[1].max() for link, knots in zip(links, grids)]
        if not 0 < (spare := sum(tops)) < math.inf:
            return None
        # Far below its top a link loses whatever the others do, so there it needs no fine steps.
        found = [
            _staircase(link, knots, top - 2 * spare, spare * _STEP_HEIGHT)
            for link, knots, top in zip(links, grids, tops)
        ]
        if len(staircases := tuple(filter(None, found))) < len(links):
            return None
        return Blend(test, tuple(link.variable for link in links), staircases)

    def tables(self, scale: Fraction) -> LinkTables:
        """For sums times the scale. A step starts a little early, so it takes an earlier low."""
        size = sum(np.abs(staircase.highs).max() for staircase in self.staircases)
        shift, factors = _HEIGHT_BITS - math.frexp(size)[1], np.array(enclose(scale))[:, None]
        parts = []
        for knots, lows, highs in self.staircases:
            starts = np.floor(down(knots[:-1] * factors).min(axis=0))
            least = down((starts / factors).min(axis=0))
            lows = lows[np.maximum(np.searchsorted(knots[:-1], least, "right") - 1, 0)]
            lows = np.floor(np.maximum(np.ldexp(lows, shift), _LOWEST)) - 1
            parts.append((starts, lows, np.floor(np.ldexp(highs, shift)) + 1))
        ends = np.cumsum([0, *[len(starts) for starts, _, _ in parts]])
        return LinkTables(ends, *[np.concatenate(column).astype(np.int64) for column in zip(*parts)])


def _staircase(link: Link, knots: Array, floor: float, height: float) -> Staircase | None:
    lower, upper = link.between(knots)
    for _ in range(_REFINEMENTS):
        if not np.isfinite(upper - lower).all():
            return None
        parts = np.ceil((upper - np.maximum(lower, floor)) / height).clip(1, _MOST_PARTS).astype(int)
        if not len(parts) < parts.sum() <= _MOST_STEPS:
            break
        places = np.arange(parts.sum() + 1)
        knots = np.unique(np.interp(places, np.cumsum([0, *parts]), knots))
        lower, upper = link.between(knots)
    highs = np.maximum(upper, floor)
    if not np.isfinite(upper - lower).all() or (np.maximum.accumulate(lower) > highs).any():
        return None
    return Staircase(knots, np.minimum.accumulate(lower[::-1])[::-1], up(np.maximum.accumulate(highs)))


def blended(links: LinkTables, heights: Array, sums: Array) -> Array:
    """For each row of sums, the total of its links' lows or highs. The links read the last sums."""
    total, ends = np.zeros(len(sums), np.int64), links.ends.tolist()
    for start, end, own in zip(ends, ends[1:], sums.T[len(sums.T) + 1 - len(ends) :]):
        total += heights[start + np.searchsorted(links.knots[start + 1 : end], own, "right")]
    return total
