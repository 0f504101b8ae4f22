"""How far a library's own floats take a weighted sum, or a network, if their roundings are independent.

An error is given as a size, and is then that size times one of the shares below. The estimate is derived in
docs/internals/prediction-methods.md.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from definable.predict.arrays.rounding import Array

SINGLE_ERROR = 1.5 * 2.0**-23  # five standard deviations of a rounding at its widest
DOUBLE_ERROR = 2.0**-46  # far more, as it costs nothing, and our own doubles round too

_CHECKPOINTS = 8  # at which a sum's partial sums are looked at
_UNSEEN, _OF_THE_TERMS = 1 / 64, 1 / 2  # squared shares of its size, for each addition and for all the terms
_LONG_SUM = 32  # terms, past which roundings that all go one way can pass the estimate
_KINK_WIDTH = 4  # in errors of a unit's input
_CANCELLED = 4.0  # the most that an activation loses to cancellation, as GELU does below 0

FloatLayer = tuple[Array, Array]  # a row of weights and a bias for each unit


def greatest_share(terms: int) -> float:
    """Of the error of a sum near 0, in the total size of its terms. A partial sum is at most half of that."""
    return float(np.sqrt(terms * (1 / 4 + _UNSEEN) + _OF_THE_TERMS))


def weighted_sums(values: Array, layer: FloatLayer, error: float) -> tuple[Array, Array]:
    """The sums, and the size of each one's error. A library starts with the bias, or ends with it."""
    (weights, biases), width = layer, values.shape[1]
    sizes = np.abs(values) @ np.abs(weights.T) + (np.abs(biases) + np.finfo(float).tiny)
    if error <= DOUBLE_ERROR:
        return values @ weights.T + biases, sizes * greatest_share(width)
    sums, squares, count = np.zeros(sizes.shape), np.zeros(sizes.shape), min(_CHECKPOINTS, width)
    for start, end in pairwise(np.linspace(0, width, count + 1).astype(int).tolist()):
        sums += values[:, start:end] @ weights[:, start:end].T
        squares += np.square((np.abs(sums + biases / 2) + np.abs(biases / 2)) / sizes)
    terms = np.minimum(np.count_nonzero(values, axis=1, keepdims=True), np.count_nonzero(weights, axis=1))
    return sums + biases, sizes * np.sqrt(terms * (squares / max(count, 1) + _UNSEEN) + _OF_THE_TERMS)


def _one_by_one(values: Array, layer: FloatLayer) -> Array:
    """The sums in float32, as a sparse product adds them. Equal or tiny terms then all round the same way."""
    singles, (weights, biases) = values.astype(np.float32), layer
    sums = [(singles * row).cumsum(axis=1)[:, -1] for row in weights.astype(np.float32)]
    return np.column_stack(sums) + biases


def _steeper(first: Array, second: Array) -> Array:
    return np.where(np.abs(first) > np.abs(second), first, second)


def network_scores(
    inputs: Array,
    spreads: Array | None,
    layers: Sequence[FloatLayer],
    activations: Sequence[Callable[[Array], Array]],
    error: float,
) -> tuple[Array, Array]:
    """The scores and their errors, for inputs that may be off by their spreads.

    Each rounding counts with the score's slope in it, since many units can pass the same one on.
    """
    scores, own = weighted_sums(inputs, layers[0], error)
    rough = own if spreads is None else own + spreads @ np.abs(layers[0][0].T) / error
    if not activations:
        if error > DOUBLE_ERROR and inputs.shape[1] > _LONG_SUM:
            rough = np.maximum(rough, 2 * np.abs(_one_by_one(inputs, layers[0]) - scores) / error)
        return scores, error * rough
    hidden = []
    for activation, (weights, biases) in zip(activations, layers[1:]):
        units, widest = activation(scores), _KINK_WIDTH * max(error, SINGLE_ERROR) * rough
        steps = widest, -widest, SINGLE_ERROR * own  # the short one is for a curve that levels off
        slopes = reduce(_steeper, [(activation(scores + step) - units) / step for step in steps])
        sizes = np.hypot(slopes * own, 2 * np.abs(units) + np.abs(scores).clip(max=_CANCELLED))
        hidden.append((weights, slopes, sizes))
        scores, own = weighted_sums(units, (weights, biases), error)
        rough = own + np.sqrt(np.square(slopes * rough) @ np.square(weights.T))
    errors = np.empty(scores.shape)
    for score, gradient in enumerate(np.eye(scores.shape[1])):
        squares = np.square(own[:, score])
        for weights, slopes, sizes in reversed(hidden):
            gradient = gradient @ weights
            squares += np.square(gradient * sizes).sum(axis=1)
            gradient = gradient * slopes
        gradient = np.abs(gradient @ layers[0][0])
        errors[:, score] = error * np.sqrt(squares + np.square(gradient * inputs).sum(axis=1))
        errors[:, score] += 0 if spreads is None else (gradient * spreads).sum(axis=1)
    return scores, errors
