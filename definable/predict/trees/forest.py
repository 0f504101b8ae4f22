"""Tests on sums of decision trees, as tables of cuts and whole numbers."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from definable.errors import GaveUp
from definable.logic.enclosure import enclose
from definable.logic.evaluate import holds
from definable.predict.arrays.rounding import Array, Bounds
from definable.predict.arrays.rows import ExactTable, objects
from definable.predict.branch_and_bound.thresholds import Thresholds, ranked
from definable.predict.tidy import tidy
from definable.predict.trees.blend import Blend, blended
from definable.predict.trees.descent import SPLIT, Tables, add_leaves, bound_boxes, new_outlook, survey
from definable.predict.trees.link_steps import NO_LINKS
from definable.predict.trees.locate import find_cells
from definable.predict.trees.scaling import LARGEST_SUM, scale_for, whole_ends
from definable.syntax import build
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import substitute

_TREND_POINTS = 256
_LOWER, _UPPER = range(2)


class SumTest(NamedTuple):
    """The trees and the offset add up to more than 0, or with `Op.GE` to at least 0."""

    roots: Sequence[int]
    offset: Node  # a constant
    relation: Op


class SplitLists(NamedTuple):
    """A point is above a cut if its column is at least the level, or more than it if strict."""

    columns: Array  # by cut
    levels: Array  # finite floats, or fractions
    strict: Array
    cuts: Array  # by split
    # The one below the cut and the one above: the place of an earlier split, or ~k for the k-th value.
    children: Array


class Floors(NamedTuple):
    """Values and offsets that are at most the forest's own, and make its tests harder."""

    values: Array  # floats
    offsets: Sequence[Node]


class Forest:
    """It accepts the points that pass all its tests.

    With floors it stands for a model between the two: that accepts a point which passes with the floors,
    and rejects one that fails without them. All other points are left open.
    """

    is_projected = False

    def __init__(
        self,
        width: int,
        splits: SplitLists,
        values: Array,
        tests: Sequence[SumTest],
        floors: Floors | None = None,
        blend: Blend | None = None,
    ) -> None:
        """The values are floats or fractions. A blend reads the sums of the last tests, and must hold too."""
        self._tests, self.is_exact, self._blend = tests, floors is None, blend
        self._plain = len(tests) - (len(blend.variables) if blend else 0)
        # Each column is also cut at 1/2, so that the cells of a one-hot group show its category.
        halves = np.arange(width), np.full(width, 0.5), np.zeros(width, bool)
        self.cuts, numbers = Thresholds.numbered(width, *map(np.concatenate, zip(splits, halves)))
        self._values, places = _distinct(values)
        least, sizes = floors or Floors(self._values, ()), [len(test.roots) for test in tests]
        largest = Fraction(max(-(least.values.min() if floors else self._values[0]), self._values[-1]))
        offsets = [end for offset in (*[t.offset for t in tests], *least.offsets) for end in _around(offset)]
        self._scale = scale_for(self._values, max(sizes) * largest + max(map(abs, offsets)))
        lows, highs = whole_ends(self._values, self._scale)
        if floors:
            np.minimum.at(lows, places, whole_ends(floors.values, self._scale)[0])
        # A leaf's number is negative, and so counts from the end.
        renumbered = np.concatenate([np.arange(len(splits.cuts)), ~places[::-1]], dtype=np.int32)
        table = np.empty(len(splits.cuts), SPLIT)
        table["column"], table["cut"] = splits.columns[splits.cuts], numbers[splits.cuts]
        table["children"] = renumbered[splits.children]
        parents = np.bincount(splits.children.ravel() + len(values))[len(values) :]
        self.tables = Tables(
            table,
            renumbered[np.concatenate([test.roots for test in tests])],
            np.repeat(np.arange(len(tests), dtype=np.uint32), sizes),
            np.cumsum(sizes),
            bool(parents.max(initial=0) > 1),
            highs,
            lows,
            self._least_sums([test.offset for test in tests], _UPPER),
            self._least_sums(least.offsets or [test.offset for test in tests], _LOWER),
            blend.tables(self._scale) if blend else NO_LINKS,
        )
        self.steps = len(self) * math.log2(2 + len(table) / len(self))  # for a point

    def _least_sums(self, offsets: Sequence[Node], end: int) -> Array:
        """For each test, the least whole sum that passes with this end of an offset."""
        levels = [-_around(offset)[end] * self._scale for offset in offsets]
        strict = [test.relation is Op.GT for test in self._tests]
        return np.array([math.floor(v) + 1 if s else math.ceil(v) for v, s in zip(levels, strict)], np.int64)

    def without_floors(self) -> Forest:
        forest, offsets = copy.copy(self), [test.offset for test in self._tests]
        lows, ample = whole_ends(self._values, self._scale)[0], self._least_sums(offsets, _LOWER)
        forest.tables, forest.is_exact = self.tables._replace(lows=lows, ample=ample), True
        return forest

    @cached_property
    def outlook(self) -> Array:
        splits = self.tables.splits
        survey(5 * len(splits), splits, outlook := new_outlook(self.tables, len(splits)))
        return outlook

    def __len__(self) -> int:
        return len(self.tables.roots)

    def cells(self, rows: ExactTable) -> tuple[Array, Array]:
        """The cell of each coordinate, and the rows for which no irrational tie leaves one unknown."""
        (lower, upper), is_known = rows.enclosures(), np.ones(len(rows), bool)
        cells = self._cells(lower)
        if rows.slack is None:
            return cells, is_known
        last, found = self._cells(upper), {}
        for row, column in np.argwhere(cells != last).tolist():
            if (key := (column, rows.key(row, column))) not in found:
                value, cuts = rows.point(row)[column], range(cells[row, column], last[row, column])
                found[key] = [self.cuts.passes(cut, value) for cut in cuts]
            cells[row, column] += found[key].count(True)
            is_known[row] &= None not in found[key]
        return cells, is_known

    def _cells(self, points: Array) -> Array:
        cuts, cells = self.cuts, np.empty(points.shape, np.int32)
        with np.errstate(all="ignore"):
            find_cells(
                5 * points.size, cuts.cell_bottom, cuts.first.ravel(), cuts.last.ravel() + 1, points, cells
            )
        return cells

    def verdicts(self, rows: ExactTable) -> Bounds:
        """Whether each row is surely, and possibly, accepted."""
        cells, is_known = self.cells(rows)
        surely, possibly = self.in_cells(cells)
        return surely & is_known, possibly | ~is_known

    def in_cells(self, cells: Array) -> Bounds:
        """The same for points that are given by their cells."""
        lows, highs = self._sums(cells)
        surely, possibly = lows >= self.tables.ample, highs >= self.tables.needs
        for row, test in np.argwhere(possibly & ~surely).tolist() if self.is_exact else ():
            _, offset, relation = self._tests[test]
            total = build.num(self._exact_sum(cells[row].tolist(), test))
            verdict = holds(build.atom(relation, build.add(total, offset)), {})
            surely[row, test], possibly[row, test] = verdict is True, verdict is not False
        surely, possibly = np.asarray(surely.all(axis=1)), np.asarray(possibly.all(axis=1))
        if blend := self._blend:
            links, members = self.tables.links, range(self._plain, len(self._tests))
            possibly &= blended(links, links.highs, highs) >= 0
            surely &= possibly
            for row in np.flatnonzero(possibly & (blended(links, links.lows, lows) < 0)).tolist():
                totals = [self._exact_sum(cells[row].tolist(), test) for test in members]
                verdict = holds(blend.test, dict(zip(blend.variables, totals)))
                surely[row], possibly[row] = surely[row] and verdict is True, verdict is not False
        return surely, possibly

    def _sums(self, cells: Array) -> Array:
        sums = np.empty((2, len(cells), len(self._tests)), np.int64)
        room = np.empty((2, len(self)), np.int32)
        add_leaves(
            3 * self.steps * len(cells), self.tables, np.ascontiguousarray(cells, np.int32), *room, sums
        )
        return sums

    def _exact_sum(self, cells: list[int], test: int) -> Fraction:
        leaves: Counter[int] = Counter()
        for node in self.tables.roots[self.tables.owners == test].tolist():
            while node >= 0:
                column, cut, children = self.tables.splits.item(node)
                node = int(children[int(cells[column] > cut)])
            leaves[~node] += 1
        return sum((Fraction(self._values[leaf]) * count for leaf, count in leaves.items()), Fraction(0))

    def open_tests(self, first: Array, last: Array) -> tuple[Array, Array, Array]:
        """Whether each box of cells may be accepted, a cut to decide next, and whether there is one."""
        first, last = (np.ascontiguousarray(ends.T, np.int32) for ends in (first, last))
        sums, cuts = np.zeros((len(first), len(self._tests)), np.int64), np.full(len(first), -1)
        stack = np.empty(len(self.tables.splits) + 2, np.int64)
        bound_boxes(4 * self.steps * len(first), self.tables, first, last, stack, sums, cuts)
        possibly = np.asarray((sums >= self.tables.needs).all(axis=1))
        possibly &= blended(self.tables.links, self.tables.links.highs, sums) >= 0
        is_constant = possibly & (cuts < 0)
        possibly[is_constant] = self.in_cells(first[is_constant])[1]
        return possibly, np.maximum(cuts, 0), possibly & (cuts >= 0)

    def trend(self) -> Array:
        """For each column, roughly how much a step up raises the sums. It only guides proposals."""
        first, last = self.cuts.first.ravel(), self.cuts.last.ravel()
        is_last = np.random.default_rng(0).random((_TREND_POINTS, len(first))) < 0.5
        totals = self._sums(np.where(is_last, last, first))[_UPPER].mean(axis=1)
        return np.asarray((totals - totals.mean()) @ is_last / LARGEST_SUM)

    def formula(self, variables: Sequence[Node]) -> Node:
        """Its tests as a tidy formula."""
        if not self.is_exact:
            raise GaveUp("the sums of the trees are known only within bounds")
        leaves = [build.num(Fraction(value)) for value in self._values.tolist()]
        trees: list[Node] = []
        cuts = {cut: self.cuts.test(cut, variables) for cut in np.unique(self.tables.splits["cut"]).tolist()}

        def term(node: int) -> Node:
            return trees[node] if node >= 0 else leaves[~node]

        for cut, (below, above) in zip(*[self.tables.splits[name].tolist() for name in ("cut", "children")]):
            trees.append(build.if_(cuts[cut], term(above), term(below)))
        roots = iter(self.tables.roots.tolist())
        sums = [build.add(*[term(next(roots)) for _ in test.roots]) for test in self._tests]
        tests = [build.atom(t.relation, build.add(total, t.offset)) for t, total in zip(self._tests, sums)]
        if blend := self._blend:
            test = substitute(blend.test, dict(zip(blend.variables, sums[self._plain :])))
            tests[self._plain :] = [tidy(test)]
        return build.and_(*tests)


def _around(constant: Node) -> tuple[Fraction, Fraction]:
    low, high = (constant.value,) * 2 if constant.op is Op.NUM else map(Fraction, enclose(constant))
    return low, high


def _distinct(values: Array) -> tuple[Array, Array]:
    """In order, with the place of each value."""
    if values.dtype != object:
        return np.unique(values, return_inverse=True)
    distinct, places = ranked(values.tolist())
    return objects(distinct), places
