"""The distinct tests of a model's trees, on the raw columns."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from definable.learn.imported.bisection import last_double_rounded_to
from definable.learn.imported.feature_splits import Ends, FeatureSplits
from definable.learn.imported.links import number
from definable.learn.imported.replay import Precision, ReplayedSums, no_rows
from definable.learn.imported.sum_errors import DOUBLE_ERROR
from definable.learn.imported.units import ColumnTerms, Sums, category_codes, is_set
from definable.predict.arrays.rounding import Array, Selection
from definable.syntax import build
from definable.syntax.nodes import Node
from definable.tables.frames import RawRows
from definable.tables.raw_columns import GAP, UNSEEN, RawColumn

_STEP_ROUNDINGS = 8  # of a cast, the scalers and the centring, besides one for each summand

_TableKind = tuple[bool, tuple[Precision, ...]]  # whether its own zeros are gaps, and how each step computes
Cases = list[tuple[Node, bool]]  # a row goes left or right by the first test that it passes


@dataclass(frozen=True, eq=False)
class Splits:
    sources: Array  # a raw column, or past those one of `sums`
    ends: Ends
    zeros_left: Array
    subsets: dict[int, Array]  # for each split of a category, whether each code goes left
    sums: Sums | None
    replayed: ReplayedSums | None = None  # `sums` as the library rounds them; an older pickle has none
    given: FeatureSplits | None = None  # the library's own splits, if the kind of table matters to them
    table_kind: _TableKind = (False, ())  # for which the ends and the subsets hold
    in_float32: Ends | None = None  # an older pickle has these ends, for scalers in float32, and no `given`
    _latest: dict[_TableKind, Splits] = field(default_factory=dict)  # for another kind

    @staticmethod
    def of(
        given: FeatureSplits,
        columns: Sequence[RawColumn],
        sources: Array,
        sums: Sums | None,
        replayed: ReplayedSums | None,
    ) -> Splits:
        """For a dense table of doubles."""
        precisions = {step: Precision.of(step, columns, no_rows(columns)) for step in given.steps}
        ends, subsets = given.on_columns(precisions)
        kept, kind = given if precisions or given.skips_given_zeros else None, tuple(precisions.values())
        return Splits(sources, ends, given.tests.gaps_left, subsets, sums, replayed, kept, (False, kind))

    def for_table(self, columns: Sequence[RawColumn], rows: RawRows) -> Splits:
        """The splits as the steps round a table of these types, which may be sparse."""
        if self.given is None:
            return self
        precisions = {step: Precision.of(step, columns, rows) for step in self.given.steps}
        skips = self.given.skips_given_zeros and rows.storage == "sparse"
        if (key := (skips, tuple(precisions.values()))) == self.table_kind:
            return self
        if (splits := self._latest.get(key)) is None:
            ends, subsets = (replace(self.given, skips_zeros=True) if skips else self.given).on_columns(
                precisions
            )
            splits = replace(self, ends=ends, subsets=subsets, table_kind=key, _latest={})
            self._latest.clear()
            self._latest[key] = splits
        return splits

    def for_float32(self, rounded: Collection[int], scaled: Collection[int]) -> Splits:
        """The splits for rows that hold these columns in float32. `in_float32` holds for the second ones."""
        if not (chosen := np.isin(self.sources, list(rounded))).any():
            return self
        is_scaled = np.isin(self.sources, list(scaled))
        ends = [np.where(is_scaled, *pair) for pair in zip(self.in_float32 or self.ends, self.ends)]
        for values in (values for values in ends if values.dtype != bool):
            values[chosen] = last_double_rounded_to(values[chosen])
        is_same = all(map(np.array_equal, ends, self.ends))
        return self if is_same else replace(self, ends=Ends(*ends), _latest={})

    def table(self, columns: Sequence[RawColumn], rows: RawRows, sums: Array | None = None) -> Array:
        """A column for each source, with nan at gaps, and then one with each raw column's codes.

        Weighted sums that are not given are the library's own for this table.
        """
        count = len(columns)
        values, codes = (
            np.where(rows.gaps, np.nan, rows.floats)[:, :count],
            np.zeros((len(rows.floats), count)),
        )
        for place in set(self.sources[list(self.subsets)].tolist()):
            codes[:, place] = category_codes(columns[place], rows.floats[:, place], rows.gaps[:, place])
        if self.sums is None:
            return np.hstack([values, codes])
        if sums is None:
            sums = (
                self.replayed.floats(columns, rows) if self.replayed else self.sums.floats(columns, rows)[0]
            )
        return np.hstack([values, sums, codes])

    def sum_ranges(self, columns: Sequence[RawColumn], rows: RawRows, error: float) -> tuple[Array, Array]:
        """Values below and above the library's sums. Without its steps, a short sum is off by `error`."""
        assert self.sums is not None
        if self.replayed:
            return self.replayed.ranges(columns, rows)
        sums, sizes = self.sums.floats(columns, rows)
        spreads = sizes * error * (len(self.sums.units) + _STEP_ROUNDINGS) / 2
        return sums - spreads, sums + spreads

    def roundings(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        """What to add to each exact sum, so that it is clearly on the library's side of every split.

        It is 0 unless the sum is within rounding of a split.
        """
        assert self.sums is not None
        sums, sizes = self.sums.floats(columns, rows)
        seen, result = self.replayed.floats(columns, rows) if self.replayed else sums, np.zeros(sums.shape)
        for j, (exact, own, slack) in enumerate(zip(sums.T, seen.T.astype(float), DOUBLE_ERROR * sizes.T)):
            ends = np.sort([-np.inf, *self.ends.end[self.sources == len(columns) + j], np.inf])
            above = np.searchsorted(ends, own).clip(1, len(ends) - 1)
            low, high = ends[above - 1] + slack, ends[above] - slack
            result[:, j] = np.where((low <= exact) & (exact <= high), 0, own.clip(low, high) - exact)
        return result

    def are_plain(self, at: ColumnTerms) -> Array:
        """Which splits are the one test that their source is at most their end."""
        ends = self.ends
        plain = np.isfinite(ends.end) & ~(ends.below_zeros < ends.last_zero)
        plain &= ~np.isin(self.sources, list(at.flags)) | (ends.gap_left == (ends.end >= 0))
        plain[list(self.subsets)] = False
        return np.asarray(plain)

    def cases(self, at: ColumnTerms, chosen: Selection = slice(None)) -> list[Cases]:
        """Each split as tests of one source against a number. The last test of each is true."""
        terms = [*at.inputs[: len(at.columns)], *(self.sums.terms(at) if self.sums else ())]
        result = []
        arrays = (np.arange(len(self.sources)), self.sources, *self.ends, self.zeros_left)
        for split, source, end, gap_left, below, last, zeros_left in zip(
            *[a[chosen].tolist() for a in arrays]
        ):
            if split in self.subsets:
                result.append(_subset_cases(at, source, self.subsets[split].tolist()))
                continue
            cuts = sorted({end, math.inf, *((below, last) if below < last else ())})
            cases = _merged(
                [
                    (_at_most(terms[source], cut), zeros_left if below < cut <= last else cut <= end)
                    for cut in cuts
                ]
            )
            # A gap is held as 0, which may go the right way by itself.
            if source in at.flags and gap_left != (zeros_left if below < 0 <= last else end >= 0):
                cases.insert(0, (is_set(at.flags[source]), gap_left))
            result.append(cases)
        return result


class Router:
    """Sends many rows through many splits at once."""

    def __init__(self, splits: Splits, table: Array, count: int) -> None:
        self._splits, self._cells, self.width = splits, table.ravel(), table.shape[1]
        self._has_gaps = bool(np.isnan(table).any())
        self._has_zeros = bool((splits.ends.below_zeros < splits.ends.last_zero).any())
        self._starts, self._sources = np.full(len(splits.sources), -1), splits.sources.copy()
        if subsets := splits.subsets:
            self._starts[list(subsets)] = np.cumsum([0, *map(len, subsets.values())])[:-1]
            self._sources[list(subsets)] += self.width - count
            self._sides = np.concatenate(list(subsets.values()))

    def goes_left(self, split: Array, starts: Array) -> Array:
        """`starts` holds the place of each row's first cell."""
        ends, values = self._splits.ends, self._cells[starts + self._sources[split]]
        left = values <= ends.end[split]
        if self._has_zeros:
            is_zero = (ends.below_zeros[split] < values) & (values <= ends.last_zero[split])
            left = np.where(is_zero, self._splits.zeros_left[split], left)
        if self._has_gaps:
            left = np.where(np.isnan(values), ends.gap_left[split], left)
        if self._splits.subsets:
            chosen = np.flatnonzero((first := self._starts[split]) >= 0)
            left[chosen] = self._sides[first[chosen] + values[chosen].astype(int)]
        return left


def _at_most(term: Node, end: float) -> Node:
    return build.truth(end > 0) if math.isinf(end) else build.le(term, number(end))


def _merged(cases: Cases) -> Cases:
    """Neighbouring ranges that go the same way are one."""
    return [case for case, following in pairwise(cases) if case[1] != following[1]] + cases[-1:]


def _subset_cases(at: ColumnTerms, place: int, left: list[bool]) -> Cases:
    column, x = at.columns[place], at.inputs[place]
    if place in at.indicators:
        rarer = 2 * sum(left[code] for code in column.codes) <= len(column.codes)
        tests = [is_set(at.indicators[place][code]) for code in column.codes if left[code] == rarer]
        return [*[(test, rarer) for test in tests], (build.TRUE, not rarer)]
    count = len(column.levels)
    points = [(float(code), left[code]) for code in column.codes]
    if not column.is_text:
        points = sorted(zip(column.values, left))
    if column.is_text or not column.takes_unseen:
        ends = [low / 2 + high / 2 for (low, _), (high, _) in pairwise(points)]
        cases = [(_at_most(x, end), side) for end, (_, side) in zip([*ends, math.inf], points)]
    else:
        cases, other = [], left[count + UNSEEN]
        for value, side in points:
            cases += [(build.lt(x, number(value)), other), (build.le(x, number(value)), side)]
        cases.append((build.TRUE, other))
    flag = None if column.is_text else at.flags.get(place)
    return [*([(is_set(flag), left[count + GAP])] if flag else []), *_merged(cases)]
