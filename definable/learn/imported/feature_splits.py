"""Splits on a pipeline's features, and where they fall on the raw columns in the library's arithmetic."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from definable.learn.imported.bisection import last_float_where, rounding_edges
from definable.learn.imported.replay import CellStep, Precision
from definable.predict.arrays.rounding import Array

_SPECK = float(np.float32(1e-35))  # LightGBM takes it for 0

Precisions = Mapping[CellStep, Precision]


def as_float32(values: Array) -> Array:
    return values.astype(np.float32).astype(float)


def as_double(values: Array) -> Array:
    return values.astype(float)


def without_specks(values: Array) -> Array:
    return np.where(np.abs(values) <= _SPECK, 0.0, values.astype(float))


class Subset(NamedTuple):
    """A split that sends the listed categories one way, and all others the other."""

    listed: frozenset[int]
    listed_left: bool


class Ends(NamedTuple):
    """For each split of a number, where the library sends it. Values up to `end` go left."""

    end: Array
    gap_left: Array
    # A library may take 0 for a gap. Values above the first end, and up to the second, are then its zeros.
    below_zeros: Array
    last_zero: Array


class SplitTests(NamedTuple):
    """What splits ask, by node or by distinct split."""

    features: Array
    thresholds: Array
    gaps_left: Array
    zero_is_gap: Array
    kinds: Array  # 0 for a threshold, and else the subset's number from 1

    def take(self, places: Array) -> SplitTests:
        return SplitTests(*[entries.take(places) for entries in self])


class SplitFeature(NamedTuple):
    """A number, a flag for its gaps, or a value for each code of a category, and then some steps."""

    splits: Array  # those that read it
    steps: tuple[tuple[CellStep, int], ...] = ()  # each with the feature's place in it
    by_code: Array | None = None
    is_flag: bool = False

    def seen(self, values: Array, precisions: Precisions) -> tuple[Array, Array]:
        return _through(self.steps, values, precisions)


def _through(
    steps: Iterable[tuple[CellStep, Any]], values: Array, precisions: Precisions
) -> tuple[Array, Array]:
    """The values after the steps, and after the last dense one. Its zeros are what a sparse matrix lacks."""
    stored = values
    for step, places in steps:
        values = step.on_cells(values, places, precisions[step])
        stored = stored if precisions[step].is_sparse else values
    return values, stored


@dataclass(frozen=True, eq=False)
class FeatureSplits:
    features: Sequence[SplitFeature]
    tests: SplitTests
    subsets: Sequence[Subset]
    cast: Callable[[Array], Array]  # what the library does to a value before it compares
    skips_zeros: bool  # a zero that a sparse matrix does not store is a gap
    skips_given_zeros: bool  # the same holds if the table itself is sparse

    @property
    def steps(self) -> list[CellStep]:
        return list(dict.fromkeys(step for feature in self.features for step, _ in feature.steps))

    def on_columns(self, precisions: Precisions) -> tuple[Ends, dict[int, Array]]:
        """The ends, and for each split of a category whether each code goes left."""
        count, tables, numbers = len(self.tests.features), dict[int, Array](), defaultdict(list)
        ends = Ends(np.zeros(count), self.tests.gaps_left.copy(), *np.zeros((2, count)))
        for feature in self.features:
            own = feature.splits
            if feature.by_code is not None:
                values = feature.seen(feature.by_code, precisions)
                tables |= {split: self._left_codes(split, *values) for split in own.tolist()}
            elif feature.is_flag:
                absent, present = (feature.seen(np.array([flag]), precisions) for flag in (0.0, 1.0))
                ends.end[own] = np.where(self._goes_left(own, *absent), np.inf, -np.inf)
                ends.gap_left[own] = self._goes_left(own, *present)
            else:
                if feature.steps:
                    ends.gap_left[own] = self._goes_left(own, *feature.seen(np.array([np.nan]), precisions))
                numbers[tuple(step for step, _ in feature.steps if step.changes_numbers)].append(feature)
        for steps, features in numbers.items():
            self._find_ends(steps, features, precisions, ends)
        return ends, tables

    def _goes_left(self, splits: Any, values: Array, stored: Array) -> Array:
        tests, compared = self.tests, self.cast(values)
        is_zero = (tests.zero_is_gap[splits] & (compared == 0)) | (self.skips_zeros & (stored == 0))
        is_left = compared <= tests.thresholds[splits]
        return np.where(np.isnan(values) | is_zero, tests.gaps_left[splits], is_left)

    def _left_codes(self, split: int, values: Array, stored: Array) -> Array:
        if not self.tests.kinds[split]:
            return self._goes_left(split, values, stored)
        listed, listed_left = self.subsets[self.tests.kinds[split] - 1]
        is_gap = np.isnan(values) | (self.skips_zeros & (stored == 0))
        is_left = np.isin(np.trunc(values), list(listed)) == listed_left
        return np.where(is_gap, self.tests.gaps_left[split], is_left)

    def _find_ends(
        self, steps: Sequence[CellStep], features: Sequence[SplitFeature], precisions: Precisions, ends: Ends
    ) -> None:
        """Scalers and casts are monotone, so each split has a last raw value that goes left."""
        splits = np.concatenate([feature.splits for feature in features])
        places = np.array([[j for step, j in each.steps if step.changes_numbers] for each in features], int)
        places = np.repeat(places.T, [len(feature.splits) for feature in features], axis=1)

        thresholds, zero_is_gap = self.tests.thresholds[splits], self.tests.zero_is_gap[splits]

        def compared(values: Array) -> Array:
            return self.cast(_through(zip(steps, places), values, precisions)[0])

        def tested_for_zero(values: Array) -> Array:
            values, stored = _through(zip(steps, places), values, precisions)
            return np.where(zero_is_gap, self.cast(values), stored)

        guess = rounding_edges(thresholds) if self.cast is as_float32 else thresholds
        guesses, count = [] if steps else [guess], len(splits)
        ends.end[splits] = last_float_where(lambda x: compared(x) <= thresholds, count, guesses=guesses)
        if (has_zeros := zero_is_gap | self.skips_zeros).any():
            below = last_float_where(lambda x: tested_for_zero(x) < 0, count)
            last = last_float_where(lambda x: tested_for_zero(x) <= 0, count)
            ends.below_zeros[splits], ends.last_zero[splits] = np.where(has_zeros, [below, last], 0)
