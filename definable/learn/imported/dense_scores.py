"""Scores of linear models and dense networks: in floats, and as terms whose weights are parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from definable.learn.imported.replay import ReplayedSums
from definable.learn.imported.units import ColumnTerms, Sums
from definable.make.declarations import Draft
from definable.make.scores import activated, hidden_units
from definable.numeric.floats import FloatProgram
from definable.predict.arrays.rounding import Array
from definable.syntax import build
from definable.syntax.nodes import INPUT, Node
from definable.tables.frames import RawRows
from definable.tables.raw_columns import RawColumn

Layer = tuple[Array, Sequence[Fraction]]  # a row of weights and a bias for each unit


def _root_of_terms(rows: RawRows) -> Array:
    """The independent roundings of n terms grow as √n, which is also how far they stay below their worst."""
    return np.asarray(np.sqrt(np.count_nonzero(rows.floats, axis=1, keepdims=True).clip(1)))


class ReplayedLayer(NamedTuple):
    """A first layer behind a projection, whose rounding the weights on the raw columns do not show."""

    features: ReplayedSums
    weights: Array
    biases: Array

    def distances(self, columns: Sequence[RawColumn], rows: RawRows, scores: Array) -> Array:
        """How far from these scores the rounding of the features can take the layer."""
        low, high = self.features.ranges(columns, rows)
        with np.errstate(all="ignore"):
            middles = (low + high) / 2 @ self.weights.T + self.biases
            spreads = (high - low) / 2 @ np.abs(self.weights.T) / _root_of_terms(rows)
            return np.asarray(np.abs(middles - scores) + spreads)


@dataclass(frozen=True, eq=False)
class DenseScores:
    first: Sums
    later: tuple[Layer, ...]
    activations: tuple[str, ...]  # before each later layer, as `networks` takes them
    dtype: np.dtype[Any]  # in which the library computes, at worst
    replayed: ReplayedLayer | None = None

    @property
    def layers(self) -> list[Layer]:
        return [(self.first.weights, self.first.offsets), *self.later]

    @property
    def width(self) -> int:
        return len(self.layers[-1][1])

    def combined(self, mix: Array, shifts: Sequence[Fraction]) -> DenseScores:
        """The scores mix·scores + shifts, for a matrix of 0 and ±1."""
        weights, biases = self.layers[-1]
        offsets = tuple(
            sum(map(Fraction.__mul__, biases, row), shift) for row, shift in zip(mix.tolist(), shifts)
        )
        if self.later:
            return replace(self, later=(*self.later[:-1], (mix @ weights, offsets)))
        return replace(self, first=Sums(self.first.units, mix @ weights, offsets), replayed=None)

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        return self._with_sizes(*self.first.floats(columns, rows))[0]

    def extremes(self, columns: Sequence[RawColumn], rows: RawRows, error: float) -> tuple[Array, Array]:
        """The lowest and the highest scores, if each sum may be off by that share of its size."""
        scores, sizes = self.first.floats(columns, rows)
        if self.replayed:
            sizes += self.replayed.distances(columns, rows, scores) / error
        elif self.dtype == np.float32 and not self.later:
            sizes *= _root_of_terms(rows)
        scores, sizes = self._with_sizes(scores, sizes)
        return scores - error * sizes, scores + error * sizes

    def _with_sizes(self, scores: Array, sizes: Array) -> tuple[Array, Array]:
        """From the first layer's, the scores and the size of which their rounding error is a small share."""
        argument = build.fresh("t", INPUT)
        for activation, (weights, biases) in zip(self.activations, self.later):
            (function,) = activated(activation, [argument])
            values = FloatProgram(function).values({argument: scores})
            units = np.broadcast_to(values[0], scores.shape)
            scores = units @ weights.T + np.array(biases, float)
            # The errors of different units are independent, and their worst case is far too large.
            sizes = 2 * np.sqrt(np.square(sizes + np.abs(units)) @ np.square(weights.T)) + np.abs(scores)
        return scores, sizes

    def declare(self, draft: Draft, at: ColumnTerms) -> tuple[list[Node], list[Fraction]]:
        """The scores over new parameters of the draft, and the fitted values of those."""
        terms = list(map(at.term, self.first.units))
        kept = [place for place, term in enumerate(terms) if term is not build.ZERO]
        layers = [(self.first.weights[:, kept], self.first.offsets), *self.later]
        widths = [len(biases) for _, biases in layers[:-1]]
        units = hidden_units(draft, [terms[place] for place in kept], widths, self.activations)
        if self.width == 1:
            weights, biases = [draft.declare("w", len(units))], [draft.declare("b")]
        else:
            weights, biases = draft.declare("w", self.width, len(units)), draft.declare("b", self.width)
        values = [
            Fraction(value) for matrix, offsets in layers for value in (*matrix.ravel().tolist(), *offsets)
        ]
        return [build.add(build.dot(row, units), bias) for row, bias in zip(weights, biases)], values
