"""From what the readers found to a hypothesis, with its family."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from definable.algebra.reals import exact_number
from definable.classes.hypothesis import Hypothesis
from definable.classes.hypothesis_class import HypothesisClass
from definable.learn.imported.decision import Decision, Member
from definable.learn.imported.dense_scores import DenseScores, ReplayedLayer
from definable.learn.imported.families import DenseFamily, NoFamily, TreeFamily
from definable.learn.imported.model import ImportedModel
from definable.learn.imported.replay import GivenColumns, ReplayedSums
from definable.learn.imported.tree_scores import TreeScores
from definable.learn.readers.estimators import Estimator
from definable.learn.readers.features import Mixture, RawColumns
from definable.learn.readers.fitted import SIGNED, Fitted, FittedLayers, FittedTrees
from definable.learn.readers.folding import folded
from definable.learn.readers.routing import tree_scores
from definable.syntax.definition import Definition

_SQUASHED_SIZE = 2.0  # exp(score) is rounded as 1 is, and then added to 1


def assembled(
    estimator: Estimator,
    raw: RawColumns,
    inputs: Any,
    pos_label: Any,
    threshold: Any,
    has_labels: bool = True,
) -> Hypothesis:
    estimator, wanted = estimator.wanting(pos_label, threshold)
    members = tuple(Member(_scores(member, raw), member.predict) for member in estimator.members)
    is_negated = wanted != estimator.output if estimator.classes else not wanted
    decision = Decision(members, estimator.output, estimator.threshold, is_negated)
    classes = estimator.classes if has_labels else None
    model = ImportedModel(estimator.name, tuple(raw.columns), decision, classes, wanted)
    model = replace(
        model, steps=tuple(raw.steps), skips_unstored=raw.skips_unstored, skips_zeros=raw.skips_zeros
    )
    return model.hypothesis(inputs, _family(model, estimator.members[0].scores, raw))


def _scores(member: Fitted, raw: RawColumns) -> TreeScores | DenseScores:
    if isinstance(fitted := member.scores, FittedTrees):
        return tree_scores(fitted, raw)
    scores = replace(_dense_scores(fitted, raw), coarseness=fitted.coarseness)
    if fitted.replay and not isinstance(fitted.replay, GivenColumns):
        features = ReplayedSums(fitted.replay, list(range(len(fitted.features))))
        weights, biases = (np.array(part, float) for part in fitted.layers[0])
        is_projected = any(isinstance(feature, Mixture) for feature in fitted.features)
        scores = replace(scores, replayed=ReplayedLayer(features, weights, biases, is_projected))
    if fitted.is_squashed or member.predict not in ((), SIGNED):
        scores = replace(scores, least_size=_SQUASHED_SIZE)
    return replace(scores, unfolded=_dense_scores(fitted.unfolded, raw)) if fitted.unfolded else scores


def _dense_scores(fitted: FittedLayers, raw: RawColumns) -> DenseScores:
    first, *rest = fitted.layers
    later = tuple((np.array(weights, float), list(map(exact_number, biases))) for weights, biases in rest)
    sums = folded(fitted.features, *first, raw)
    return DenseScores(sums, later, tuple(fitted.activations), np.dtype(fitted.dtype))


def _family(
    model: ImportedModel, fitted: FittedTrees | FittedLayers, raw: RawColumns
) -> Callable[[Definition], HypothesisClass]:
    leads, scores = model.decision.leads, model.decision.members[0].scores
    if leads is None:
        return NoFamily(model.name, "its scores go through several fitted or chosen functions")
    if raw.learns_levels:
        return NoFamily(model.name, "it learned its categories from the data: give its encoders `categories`")
    if isinstance(fitted, FittedLayers):
        return DenseFamily(model)
    assert isinstance(scores, TreeScores)
    splits, limits = scores.splits, fitted.limits
    has_zero_gaps = (splits.ends.below_zeros < splits.ends.last_zero).any()
    obstacles = {
        "its splits read categories": any(column.levels for column in model.columns),
        "its splits read sums of columns": splits.sums is not None,
        "its splits take a number for a missing value": bool(model.marked) or has_zero_gaps,
        "it is larger than its limits, which were changed after the fit": _exceeds_limits(fitted, scores),
    }
    if reason := next((reason for reason, applies in obstacles.items() if applies), None):
        return NoFamily(model.name, reason)
    family = TreeFamily(
        model.name, len(model.columns), limits.rounds, limits.depth, limits.leaves, model=model
    )
    if limits.rounds is None:
        return family
    # A lead over another class adds the trees of both, unless each tree votes on all classes.
    count = limits.rounds * (2 if scores.width > 1 and fitted.nodes.outputs is not None else 1)
    return replace(family, count=count, rivals=len(leads))


def _exceeds_limits(fitted: FittedTrees, scores: TreeScores) -> bool:
    rounds, depth, leaves = fitted.limits
    grown = len(scores.roots) // (1 if fitted.nodes.outputs is None else scores.width)
    return (
        grown > (rounds or 1) or scores.depth > (depth or np.inf) or scores.most_leaves > (leaves or np.inf)
    )
