"""The functions from a model's scores to its outputs, in the library's floats and as terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from definable.predict.arrays.rounding import LIBRARY, Array
from definable.syntax import build
from definable.syntax.nodes import Node, Op


class Link(Protocol):
    def floats(self, scores: Array) -> Array:
        """From a column for each score to a column for each output, for any number of rows."""

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        """Each output reads `scores` where it rises with them, and `opposite` where it falls."""


def number(value: float) -> Node:
    return build.num(Fraction(float(value)))


def _exp(values: Array) -> Array:
    """numpy's own exp of a float32 is less exact than the C library's, which the boosters use."""
    return np.exp(values.astype(float)).astype(values.dtype)


@dataclass(frozen=True)
class Scaled:
    """Each score times a factor, and over a divisor."""

    factor: float = 1.0
    divisor: float = 1.0

    def floats(self, scores: Array) -> Array:
        return scores * self.factor / self.divisor

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        ratio = build.div(number(self.factor), number(self.divisor))
        return [build.mul(ratio, score) for score in (scores if self.factor > 0 else opposite)]


@dataclass(frozen=True)
class Pick:
    column: int

    def floats(self, scores: Array) -> Array:
        return scores[:, [self.column]]

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return [scores[self.column]]


@dataclass(frozen=True)
class BothClasses:
    """The second class's output, after the first's. They add up to `total`."""

    total: int

    def floats(self, scores: Array) -> Array:
        return np.hstack([self.total - scores, scores])

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return [build.sub(build.num(self.total), opposite[0]), scores[0]]


@dataclass(frozen=True)
class Exponential:
    def floats(self, scores: Array) -> Array:
        return _exp(scores)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return list(map(build.exp, scores))


@dataclass(frozen=True)
class Sigmoid:
    slope: float = 1.0
    offset: float = 0.0

    def floats(self, scores: Array) -> Array:
        return 1 / (1 + _exp(-(self.slope * scores + self.offset)))

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        slope, offset, read = number(self.slope), number(self.offset), scores if self.slope > 0 else opposite
        return [build.apply(Op.SIGMOID, build.add(build.mul(slope, score), offset)) for score in read]


@dataclass(frozen=True)
class Softmax:
    def floats(self, scores: Array) -> Array:
        powers = _exp(scores - scores.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True, dtype=float).astype(scores.dtype)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return [
            build.inv(build.add(*[build.ONE if j == k else build.exp(build.sub(other, score))
                                  for j, other in enumerate(opposite)]))
            for k, score in enumerate(scores)
        ]  # fmt: skip


@dataclass(frozen=True)
class CalibratedSoftmax(Softmax):
    """scikit-learn's, which works in the type of the scores. Its mean over the folds is in doubles."""

    def floats(self, scores: Array) -> Array:
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True), float)


@dataclass(frozen=True)
class Logarithm:
    offset: float

    def floats(self, scores: Array) -> Array:
        return np.log(np.maximum(scores, 0) + self.offset)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return [build.log(build.add(score, number(self.offset))) for score in scores]


@dataclass(frozen=True)
class Normalised:
    """Outputs of at least 0 as shares of their sum, or as equal shares if that is 0."""

    def floats(self, scores: Array) -> Array:
        total = scores.sum(axis=1, keepdims=True)
        return np.where(total == 0, 1 / scores.shape[1], scores / total)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        totals = [build.add(*opposite[:k], score, *opposite[k + 1 :]) for k, score in enumerate(scores)]
        equal = build.num(Fraction(1, len(scores)))
        return [
            build.if_(build.gt(total), build.div(own, total), equal) for own, total in zip(scores, totals)
        ]


@dataclass(frozen=True, eq=False)
class Isotonic:
    """Straight lines between points, and level beyond them."""

    knots: Array
    heights: Array

    def floats(self, scores: Array) -> Array:
        from scipy.interpolate import interp1d

        if len(self.knots) == 1:
            return np.full(scores.shape, self.heights[0])
        inside = np.clip(scores.astype(self.knots.dtype), self.knots[0], self.knots[-1])
        return np.asarray(interp1d(self.knots, self.heights)(inside), self.knots.dtype)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        points = [(Fraction(x), Fraction(y)) for x, y in zip(self.knots.tolist(), self.heights.tolist())]
        ramps = [
            build.mul(
                build.num((top - bottom) / (end - start)),
                build.sub(
                    build.min_(build.max_(scores[0], build.num(start)), build.num(end)), build.num(start)
                ),
            )
            for (start, bottom), (end, top) in pairwise(points)
        ]
        return [build.add(*ramps, build.num(points[0][1]))]


@dataclass(frozen=True)
class EachColumn:
    """A link of its own for each score. The outputs are doubles."""

    links: tuple[Link, ...]

    def floats(self, scores: Array) -> Array:
        return np.hstack([link.floats(scores[:, [k]]) for k, link in enumerate(self.links)], dtype=float)

    def terms(self, scores: Sequence[Node], opposite: Sequence[Node]) -> list[Node]:
        return [link.terms([own], [other])[0] for link, own, other in zip(self.links, scores, opposite)]


def exact_outputs(links: Sequence[Link], scores: list[Node]) -> list[Node]:
    for link in links:
        scores = link.terms(scores, scores)
    return scores


def output_ranges(
    links: Sequence[Link], lows: list[Node], highs: list[Node], kind: np.dtype[Any]
) -> tuple[list[Node], list[Node]]:
    """Terms below and above the library's outputs, for scores of this type between these ends.

    A calibration may be very steep, so each link's rounding is counted before the next link reads it.
    """
    for link in links:
        if isinstance(link, Logarithm | Normalised):
            lows, highs = ([build.max_(end, build.ZERO) for end in ends] for ends in (lows, highs))
        error = number(_rounding(link, kind))
        lows, highs = (
            [build.sub(end, error) for end in link.terms(lows, highs)],
            [build.add(end, error) for end in link.terms(highs, lows)],
        )
    return lows, highs


def _rounding(link: Link, kind: np.dtype[Any]) -> float:
    """The most by which a link's floats differ from its terms, on the way to a probability."""
    unit = max(float(np.finfo(kind).eps), LIBRARY)
    match link:
        case EachColumn():
            return max(_rounding(each, kind) for each in link.links)
        case Sigmoid():  # its argument may be the difference of two large numbers
            return 4 * unit + abs(link.offset) * float(np.finfo(link.floats(np.zeros(1, kind)).dtype).eps)
        case Logarithm():  # its size is under 28, and this also covers the links on either side
            return 64 * unit
        case Softmax() | Normalised() | Isotonic():
            return 4 * unit
    return 0.0  # the others are exact, or within the room that the error of a sum of trees leaves
