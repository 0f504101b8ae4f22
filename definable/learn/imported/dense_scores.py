"""Scores of linear models and dense networks: in floats, and as terms whose weights are parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from definable.learn.imported.replay import ReplayedSums
from definable.learn.imported.sum_errors import DOUBLE_ERROR, network_scores
from definable.learn.imported.units import ColumnTerms, Sums, unit_floats
from definable.make.declarations import Draft
from definable.make.scores import activated, hidden_units
from definable.numeric.floats import FloatProgram, batches
from definable.predict.arrays.rounding import Array
from definable.syntax import build
from definable.syntax.nodes import INPUT, Node
from definable.tables.frames import RawRows
from definable.tables.raw_columns import RawColumn

Layer = tuple[Array, Sequence[Fraction]]  # a row of weights and a bias for each unit

_CELLS, _FEWEST_ROWS = 2**16, 256  # of the widest layer in one pass


class ReplayedLayer(NamedTuple):
    """The first layer on a pipeline's features, whose rounding the weights on the raw columns do not show."""

    features: ReplayedSums
    weights: Array
    biases: Array
    is_projected: bool = True  # otherwise that rounding matters only in types narrower than doubles


@dataclass(frozen=True, eq=False)
class DenseScores:
    first: Sums
    later: tuple[Layer, ...]
    activations: tuple[str, ...]  # before each later layer, as `networks` takes them
    dtype: np.dtype[Any]  # in which the library computes, at worst
    replayed: ReplayedLayer | None = None
    coarseness: float = 1.0  # how many times its roundings exceed those of that type
    least_size: float = 0.0  # of a score's error, as a sigmoid or softmax rounds all small scores alike
    unfolded: DenseScores | None = None  # the same scores, if the library takes more layers to get them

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
        return replace(self, first=Sums(self.first.units, mix @ weights, offsets))

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        scores = self.first.floats(columns, rows)[0]
        for activation, (weights, biases) in zip(map(_in_floats, self.activations), self.later):
            scores = activation(scores) @ weights.T + np.array(biases, float)
        return scores

    def extremes(self, columns: Sequence[RawColumn], rows: RawRows, error: float) -> tuple[Array, Array]:
        """The lowest and the highest scores that the library may get, in the type that has this error."""
        own, replayed = self.unfolded or self, self.replayed
        replayed = replayed if replayed and (replayed.is_projected or error > DOUBLE_ERROR) else None
        layers = [(weights, np.array(biases, float)) for weights, biases in own.layers]
        layers[0] = (replayed.weights, replayed.biases) if replayed else layers[0]
        activations, error = list(map(_in_floats, own.activations)), error * self.coarseness
        scores, errors = np.empty((2, len(rows.floats), self.width))
        widest = max(max(weights.shape) for weights, _ in layers)
        with np.errstate(all="ignore"):
            for batch in batches(len(scores), max(_FEWEST_ROWS, _CELLS // widest)):
                if replayed:
                    inputs, spreads = replayed.features.estimated(columns, rows[batch])
                else:
                    inputs, spreads = unit_floats(own.first.units, columns, rows[batch]), None
                scores[batch], errors[batch] = network_scores(inputs, spreads, layers, activations, error)
            errors += error * self.least_size
            return scores - errors, scores + errors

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


def _in_floats(activation: str) -> Callable[[Array], Array]:
    argument = build.fresh("t", INPUT)
    program = FloatProgram(*activated(activation, [argument]))
    return lambda values: np.broadcast_to(program.values({argument: values})[0], values.shape)
