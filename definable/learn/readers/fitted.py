"""What a reader finds in an estimator, before it is restated on the raw columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from definable.learn.imported.feature_splits import Subset, as_float32
from definable.learn.imported.links import BothClasses, Link
from definable.learn.imported.replay import Replay
from definable.learn.readers.features import Feature
from definable.predict.arrays.rounding import Array

SIGNED: tuple[Link, ...] = (BothClasses(0),)  # one score, whose sign chooses the class


class FittedNodes(NamedTuple):
    """The nodes of all trees, one tree after another, and each from its root.

    A row goes left if it is at most the threshold. Children are numbered within their tree.
    """

    sizes: Sequence[int]  # by tree
    features: Array
    thresholds: Array
    lefts: Array  # below 0 at a leaf
    rights: Array
    gaps_left: Array
    values: Array  # a column for each score, or one number a node if `outputs` names the score
    outputs: Sequence[int] | None = None  # by tree
    subsets: dict[int, Subset] | None = None  # by node
    zero_is_gap: Array | bool = False


class TreeLimits(NamedTuple):
    """What was set before the fit."""

    rounds: int | None  # the trees for each score, or None for a single tree
    depth: int | None
    leaves: int | None


@dataclass(frozen=True)
class FittedTrees:
    features: Sequence[Feature]
    nodes: FittedNodes
    start: Array  # in the type in which the library adds
    limits: TreeLimits
    cast: Callable[[Array], Array] = as_float32  # what the library does to a value before it compares
    skips_zeros: bool = False  # a zero that a sparse matrix does not store is a gap
    skips_given_zeros: bool = False  # the same holds if the table itself is sparse


@dataclass(frozen=True)
class FittedLayers:
    features: Sequence[Feature]
    layers: Sequence[tuple[Array, Sequence[Any]]]  # a row of weights and a bias for each unit
    activations: Sequence[str] = ()
    dtype: Any = float
    replay: Replay | None = None  # of the steps that give the features
    is_squashed: bool = False  # the class is read from a sigmoid or a softmax of the scores
    coarseness: float = 1.0  # how many times the library's roundings exceed those of the type
    unfolded: FittedLayers | None = None  # the library's own layers, if some of these stand for several


@dataclass(frozen=True)
class Fitted:
    """The scores, and the links that give the outputs of each of the estimator's methods."""

    scores: FittedTrees | FittedLayers
    predict: tuple[Link, ...]  # the first largest output is the class, or the one output is the value
    responses: dict[str, tuple[Link, ...]] = field(default_factory=dict)
    second_wins_ties: bool = False
