"""Splits on a pipeline's features, as splits on the raw columns."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from definable.learn.imported.bisection import last_float_where, rounding_edges
from definable.learn.imported.replay import ReplayedSums
from definable.learn.imported.splits import Ends, Splits
from definable.learn.imported.tree_scores import LEAF, TreeScores
from definable.learn.readers.features import GapFlag, Lookup, Mixture, Quantity, RawColumns, gap_value, scaled
from definable.learn.readers.fitted import FittedTrees, Subset
from definable.learn.readers.folding import check_number, folded
from definable.make.declarations import check_size
from definable.predict.arrays.rounding import Array
from definable.runtime import limits
from definable.tables.raw_columns import GAP


class _Tests(NamedTuple):
    """What splits ask, by node or by distinct split."""

    features: Array
    thresholds: Array
    gaps_left: Array
    zero_is_gap: Array
    kinds: Array  # 0 for a threshold, and else the subset's number from 1

    def take(self, places: Array) -> _Tests:
        return _Tests(*[entries.take(places) for entries in self])


def tree_scores(fitted: FittedTrees, raw: RawColumns) -> TreeScores:
    """`raw` must be complete."""
    trees = fitted.trees
    sizes = [len(tree.lefts) for tree in trees]
    starts, owners = np.cumsum([0, *sizes]), np.arange(len(trees), dtype=np.min_scalar_type(len(trees)))

    def joined(name: str, kind: type) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees], dtype=kind, casting="unsafe")

    values = np.zeros((starts[-1], len(fitted.start)), fitted.start.dtype)
    zero_is_gap, kinds, subsets = np.zeros(starts[-1], bool), np.zeros(starts[-1], int), dict[Subset, int]()
    given = _Tests(
        joined("features", int), joined("thresholds", float), joined("gaps_left", bool), zero_is_gap, kinds
    )
    for tree, start, end in zip(trees, starts.tolist(), starts[1:].tolist()):
        values[start:end, slice(None) if tree.output is None else tree.output] = tree.values
        zero_is_gap[start:end] = tree.zero_is_gap
        for node, subset in (tree.subsets or {}).items():
            given.thresholds[start + node] = 0
            kinds[start + node] = subsets.setdefault(subset, len(subsets) + 1)
    lefts, shifts = joined("lefts", int), np.repeat(starts[:-1], sizes)
    is_inner, ways = lefts >= 0, (joined("rights", int) + shifts, lefts + shifts)
    order, depth = _from_the_roots(starts[:-1], is_inner, ways, np.repeat(owners, sizes))
    check_size("the depth of a tree", depth, limits.NESTING - 10)
    places, inner = np.empty(starts[-1], int), np.flatnonzero(is_inner[order])
    places[order], nodes = np.arange(len(order)), order[inner]
    values[is_inner] = 0
    tests, children = np.full(len(order), LEAF), np.full((len(order), 2), LEAF)
    children[inner, 0], children[inner, 1] = (places[way[nodes]] for way in ways)
    distinct, tests[inner] = _distinct(given.take(nodes))
    splits = _Restated(fitted, raw, distinct, list(subsets)).splits()
    return TreeScores(
        splits, tests, children, values.take(order, 0), places[starts[:-1]], fitted.start, depth
    )


def _from_the_roots(
    roots: Array, is_inner: Array, ways: tuple[Array, ...], owners: Array
) -> tuple[Array, int]:
    """The nodes that a row can reach, tree by tree and with parents first, and the greatest depth."""
    levels = [roots]
    while len(parents := levels[-1].compress(is_inner[levels[-1]])):
        levels.append(np.stack([way[parents] for way in ways], axis=1).ravel())
    nodes = np.concatenate(levels)
    return nodes[np.argsort(owners[nodes], kind="stable")], len(levels) - 1


def _distinct(tests: _Tests) -> tuple[_Tests, Array]:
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


class _Restated:
    def __init__(self, fitted: FittedTrees, raw: RawColumns, tests: _Tests, subsets: list[Subset]) -> None:
        """The tests are in the order of their features."""
        self._fitted, self._raw, self._subsets = fitted, raw, subsets
        self._features, self._thresholds, self._gaps_left, zero_is_gap, self._kinds = tests
        self._zero_is_gap = zero_is_gap | fitted.skips_zeros

    def splits(self) -> Splits:
        raw, count = self._raw, len(self._features)
        sources, tables, mixtures = np.zeros(count, int), dict[int, Array](), list[Mixture]()
        doubles, singles = (
            Ends(np.zeros(count), self._gaps_left.copy(), *np.zeros((2, count))) for _ in range(2)
        )
        by_scalers = defaultdict(list)
        starts = np.searchsorted(self._features, np.arange(len(self._fitted.features) + 1)).tolist()
        for feature, start, end in zip(self._fitted.features, starts, starts[1:]):
            if not len(own := np.arange(start, end)):
                continue
            if isinstance(feature, Mixture):
                sources[own] = len(raw.columns) + len(mixtures)
                mixtures.append(feature)
                by_scalers[()].append(own)
                continue
            sources[own], column = feature.column, raw.columns[feature.column]
            if isinstance(feature, GapFlag) and column.levels:
                codes = np.arange(len(column.levels) + 3) == len(column.levels) + GAP
                feature = Lookup(feature.column, np.where(codes, feature.present, feature.absent))
            if isinstance(feature, Lookup):
                tables |= {split: self._left_codes(split, feature.values) for split in own.tolist()}
                continue
            for ends, kind in ((doubles, np.float64), (singles, np.float32)):
                at_gap = feature.present if isinstance(feature, GapFlag) else gap_value(feature, kind)
                if not np.isnan(at_gap):
                    ends.gap_left[own] = self._goes_left(own, np.array([at_gap]))
                if isinstance(feature, GapFlag):
                    ends.end[own] = np.where(
                        self._goes_left(own, np.array([feature.absent])), np.inf, -np.inf
                    )
            if isinstance(feature, Quantity):
                check_number(feature, raw)
                by_scalers[tuple(scaler for scaler, _ in feature.scalings)].append(own)
        for scalers, parts in by_scalers.items():
            self._find_ends(scalers, np.concatenate(parts), doubles, np.float64)
            self._find_ends(scalers, np.concatenate(parts), singles, np.float32)
        sums = folded(mixtures, np.eye(len(mixtures)), [0] * len(mixtures), raw) if mixtures else None
        outputs = [mixture.output for mixture in mixtures if mixture.output]
        replayed = ReplayedSums(outputs[0][0], [place for _, place in outputs]) if outputs else None
        return Splits(sources, doubles, self._gaps_left, tables, sums, singles, replayed)

    def _as_compared(self, values: Array) -> Array:
        return values.astype(float) if self._fitted.skips_zeros else self._fitted.cast(values)

    def _goes_left(self, splits: Any, values: Array) -> Array:
        is_gap = np.isnan(values) | (self._zero_is_gap[splits] & (self._as_compared(values) == 0))
        return np.where(
            is_gap, self._gaps_left[splits], self._fitted.cast(values) <= self._thresholds[splits]
        )

    def _left_codes(self, split: int, values: Array) -> Array:
        if not self._kinds[split]:
            return self._goes_left(split, values)
        listed, listed_left = self._subsets[self._kinds[split] - 1]
        is_gap = np.isnan(values) | (self._fitted.skips_zeros & (values == 0))
        return np.where(
            is_gap, self._gaps_left[split], np.isin(np.trunc(values), list(listed)) == listed_left
        )

    def _find_ends(self, scalers: tuple[Any, ...], splits: Array, ends: Ends, kind: Any) -> None:
        """Scalers and casts are monotone, so each split has a last raw value that goes left."""
        used, owners = np.unique(self._features[splits], return_inverse=True) if scalers else ((), slice(0))
        scalings = [getattr(self._fitted.features[j], "scalings", ()) for j in used]
        places = np.array([[place for _, place in own] for own in scalings], int)[owners]

        def seen(values: Array) -> Array:
            for scaler, own in zip(scalers, places.T):
                values = scaled(scaler, own, values)
            return values

        thresholds, count = self._thresholds[splits], len(splits)
        guesses = (
            []
            if scalers
            else [thresholds]
            if kind is np.float32
            else [rounding_edges(thresholds), thresholds]
        )
        ends.end[splits] = last_float_where(
            lambda x: self._fitted.cast(seen(x)) <= thresholds, count, kind, guesses
        )
        if (has_zeros := self._zero_is_gap[splits]).any():
            below = last_float_where(lambda x: self._as_compared(seen(x)) < 0, count, kind)
            last = last_float_where(lambda x: self._as_compared(seen(x)) <= 0, count, kind)
            ends.below_zeros[splits], ends.last_zero[splits] = np.where(has_zeros, [below, last], 0)
