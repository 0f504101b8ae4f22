"""Splits on a pipeline's features, as splits on the raw columns."""

from __future__ import annotations

import numpy as np

from definable.learn.imported.feature_splits import FeatureSplits, SplitFeature, SplitTests, Subset
from definable.learn.imported.replay import ReplayedSums
from definable.learn.imported.splits import Splits
from definable.learn.imported.tree_scores import LEAF, TreeScores
from definable.learn.readers.features import GapFlag, Lookup, Mixture, RawColumns
from definable.learn.readers.fitted import FittedTrees
from definable.learn.readers.folding import check_number, folded
from definable.make.declarations import check_size
from definable.predict.arrays.rounding import Array
from definable.runtime import limits
from definable.tables.raw_columns import GAP


def tree_scores(fitted: FittedTrees, raw: RawColumns) -> TreeScores:
    """`raw` must be complete."""
    found, sizes = fitted.nodes, np.array(fitted.nodes.sizes)
    starts, owners = np.append(0, sizes.cumsum()), np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes)))
    values = np.zeros((starts[-1], len(fitted.start)), fitted.start.dtype)
    if found.outputs is None:
        values[:] = found.values
    else:
        values[np.arange(len(values)), np.repeat(found.outputs, sizes)] = found.values
    zero_is_gap, kinds, subsets = np.zeros(starts[-1], bool), np.zeros(starts[-1], int), dict[Subset, int]()
    asked = found.features.astype(int), found.thresholds.astype(float), found.gaps_left.astype(bool)
    given = SplitTests(*asked, zero_is_gap | found.zero_is_gap, kinds)
    for node, subset in (found.subsets or {}).items():
        given.thresholds[node], kinds[node] = 0, subsets.setdefault(subset, len(subsets) + 1)
    shifts = np.repeat(starts[:-1], sizes)
    is_inner, ways = found.lefts >= 0, np.empty((starts[-1], 2), int)
    ways[:, 0], ways[:, 1] = found.rights + shifts, found.lefts + shifts
    order, depth = _from_the_roots(starts[:-1], is_inner, ways, np.repeat(owners, sizes))
    check_size("the depth of a tree", depth, limits.NESTING - 10)
    places, inner = np.empty(starts[-1], int), np.flatnonzero(is_inner[order])
    places[order], nodes = np.arange(len(order)), order[inner]
    values[nodes] = 0
    tests, children = np.full(len(order), LEAF), np.full((len(order), 2), LEAF)
    children[inner, 0], children[inner, 1] = places[ways.take(nodes, 0)].T
    distinct, tests[inner] = _distinct(given.take(nodes))
    splits = _restated(fitted, raw, distinct, list(subsets))
    return TreeScores(
        splits, tests, children, values.take(order, 0), places[starts[:-1]], fitted.start, depth
    )


def _from_the_roots(roots: Array, is_inner: Array, ways: Array, owners: Array) -> tuple[Array, int]:
    """The nodes that a row can reach, tree by tree and with parents first, and the greatest depth."""
    levels = [roots]
    while len(parents := levels[-1].compress(is_inner[levels[-1]])):
        levels.append(ways.take(parents, 0).ravel())
    nodes = np.concatenate(levels)
    return nodes[np.argsort(owners[nodes], kind="stable")], len(levels) - 1


def _distinct(tests: SplitTests) -> tuple[SplitTests, Array]:
    """The distinct tests, and the place of each. Small whole numbers are the quickest to sort stably."""
    groups = 4 * (tests.features * (tests.kinds.max(initial=0) + 1) + tests.kinds)
    groups += 2 * tests.gaps_left + tests.zero_is_gap
    groups, order = groups.astype(np.min_scalar_type(groups.max(initial=0))), np.argsort(tests.thresholds)
    order = order[np.argsort(groups[order], kind="stable")]
    groups, thresholds, is_new = groups[order], tests.thresholds[order], np.ones(len(order), bool)
    is_new[1:] = (groups[1:] != groups[:-1]) | (thresholds[1:] != thresholds[:-1])
    places = np.empty(len(order), int)
    places[order] = np.cumsum(is_new) - 1
    return tests.take(order.compress(is_new)), places


def _restated(fitted: FittedTrees, raw: RawColumns, tests: SplitTests, subsets: list[Subset]) -> Splits:
    """The tests are in the order of their features."""
    sources, features, mixtures = np.zeros(len(tests.features), int), [], list[Mixture]()
    starts = np.searchsorted(tests.features, np.arange(len(fitted.features) + 1)).tolist()
    for feature, start, end in zip(fitted.features, starts, starts[1:]):
        if not len(own := np.arange(start, end)):
            continue
        if isinstance(feature, Mixture):
            sources[own] = len(raw.columns) + len(mixtures)
            mixtures.append(feature)
            features.append(SplitFeature(own))
            continue
        sources[own], levels, by_code = feature.column, len(raw.columns[feature.column].levels), None
        if isinstance(feature, Lookup):
            by_code = feature.encoded
        elif not isinstance(feature, GapFlag):
            check_number(feature, raw)
        elif levels:
            by_code = (np.arange(levels + 3) == levels + GAP).astype(float)
        features.append(SplitFeature(own, feature.steps, by_code, isinstance(feature, GapFlag)))
    sums = folded(mixtures, np.eye(len(mixtures)), [0] * len(mixtures), raw) if mixtures else None
    outputs = [mixture.output for mixture in mixtures if mixture.output]
    replayed = ReplayedSums(outputs[0][0], [place for _, place in outputs]) if outputs else None
    given = FeatureSplits(features, tests, subsets, fitted.cast, fitted.skips_zeros, fitted.skips_given_zeros)
    return Splits.of(given, raw.columns, sources, sums, replayed)
