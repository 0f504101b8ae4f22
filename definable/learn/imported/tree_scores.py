"""Scores that are sums of trees: as the library adds them up, and as nested `if` terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from definable.learn.imported.links import number
from definable.learn.imported.splits import Cases, Router, Splits
from definable.learn.imported.units import ColumnTerms
from definable.numeric.floats import batches
from definable.predict.arrays.rounding import Array
from definable.syntax import build
from definable.syntax.nodes import Node
from definable.tables.frames import RawRows
from definable.tables.raw_columns import RawColumn

LEAF = -1
_EXACT_SHARES = 2.0**20  # multiples of its inverse add up without rounding
_CELLS = 2**16  # rows times trees in one pass
_MOST_FORKS = 4  # splits within rounding on one way down, after which any leaf of the tree counts

Leaves = tuple[int, ...]  # one of each tree


class LeafSum(NamedTuple):
    leaves: Array  # a value for each node, which is 0 at a split
    offset: Node


@dataclass(frozen=True, eq=False)
class TreeScores:
    """The nodes of all trees, one after another. In each tree, children follow their parents."""

    splits: Splits
    tests: Array  # each node's split, or LEAF
    children: Array  # the right one and the left one
    values: Array  # what a leaf adds to each score, in the type in which the library adds
    roots: Array
    start: Array  # the scores before the first tree
    depth: int

    @property
    def width(self) -> int:
        return len(self.start)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def most_leaves(self) -> int:
        return int(np.add.reduceat(self.tests == LEAF, self.roots, dtype=int).max())

    def extremes(self, columns: Sequence[RawColumn], rows: RawRows, error: float) -> tuple[Array, Array]:
        """Scores below and above the library's, however it rounds each weighted sum that splits read."""
        if self.splits.sums is None:
            return (scores := self.floats(columns, rows)), scores
        low, high = self.splits.sum_ranges(columns, rows, error)
        tried = low, high, np.clip(0, low, high)  # a zero may go the way of a gap
        routers = [
            Router(self.splits, self.splits.table(columns, rows, sums), len(columns)) for sums in tried
        ]
        count, extremes = len(low), np.empty((2, len(low), self.width), self.dtype)
        for batch in batches(count, max(1, _CELLS // len(self.roots))):
            extremes[:, batch] = list(map(self._added, self._leaf_ranges(routers, np.arange(count)[batch])))
        return extremes[0], extremes[1]

    def _leaf_ranges(self, routers: Sequence[Router], rows: Array) -> Array:
        """The least and the greatest leaf, by tree and row, where any router may decide each split."""
        nodes, starts = np.repeat(self.roots, len(rows)), np.tile(rows * routers[0].width, len(self.roots))
        places, forks = np.arange(len(nodes)), np.zeros(len(nodes), int)
        least, most = ranges = np.full((2, len(nodes), self.width), np.inf, self.dtype)
        most *= -1
        while len(nodes):
            is_leaf, is_lost = self.tests[nodes] == LEAF, forks > _MOST_FORKS
            for ends, pick, widest in zip((least, most), (np.minimum, np.maximum), self._tree_ranges):
                pick.at(ends, places[is_leaf], self.values[nodes[is_leaf]])
                ends[places[is_lost]] = widest[places[is_lost] // len(rows)]
            places, nodes, forks = (each[~is_leaf & ~is_lost] for each in (places, nodes, forks))
            lefts = np.array([router.goes_left(self.tests[nodes], starts[places]) for router in routers])
            is_taken = np.column_stack([~lefts.all(axis=0), lefts.any(axis=0)])
            owners, ways = np.nonzero(is_taken)
            forks = (forks + is_taken.all(axis=1))[owners]
            places, nodes = places[owners], self.children[nodes[owners], ways]
        return ranges.reshape(2, len(self.roots), len(rows), self.width)

    @cached_property
    def _tree_ranges(self) -> list[Array]:
        return [pick.reduceat(self.values, self.roots) for pick in (np.minimum, np.maximum)]

    def _added(self, leaves: Array) -> Array:
        """In order, as the library does. That is monotone in each leaf."""
        leaves[0] += self.start
        return np.asarray(np.cumsum(leaves, axis=0)[-1])

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        scores = np.empty((len(rows.floats), self.width), self.dtype)
        for batch, leaves in self._reached(columns, rows):
            scores[batch] = self._added(self.values[leaves])
        return scores

    def leaves(self, columns: Sequence[RawColumn], rows: RawRows) -> list[Leaves]:
        return [tuple(row) for _, leaves in self._reached(columns, rows) for row in leaves.T.tolist()]

    def _reached(self, columns: Sequence[RawColumn], rows: RawRows) -> Iterator[tuple[slice, Array]]:
        """Batches of rows, with the leaf for each tree and row."""
        router = Router(self.splits, self.splits.table(columns, rows), len(columns))
        count, children = len(rows.floats), self.children.ravel()
        for batch in batches(count, max(1, _CELLS // len(self.roots))):
            offsets = np.arange(count)[batch] * router.width
            leaves = np.repeat(self.roots, len(offsets))
            places, nodes, starts = np.arange(len(leaves)), leaves, np.tile(offsets, len(self.roots))
            while len(nodes):
                if not (inner := (tests := self.tests[nodes]) != LEAF).all():
                    leaves[places] = nodes
                    places, nodes, starts, tests = places[inner], nodes[inner], starts[inner], tests[inner]
                nodes = children[2 * nodes + router.goes_left(tests, starts)]
            yield batch, leaves.reshape(len(self.roots), -1)

    @cached_property
    def errors(self) -> Array:
        """For each score, the most that the roundings of its sum can come to."""
        lowest, highest = (np.cumsum(ends, axis=0, dtype=float) + self.start for ends in self._tree_ranges)
        sizes = np.maximum(np.abs(highest), np.abs(lowest)) * 1.001
        is_added = np.maximum.reduceat(np.abs(self.values), self.roots) > 0
        return np.asarray((np.spacing(sizes.astype(self.dtype)).astype(float) * is_added).sum(axis=0) / 2)

    def error(self, mix: Array) -> float:
        """The most that the library's roundings can change mix·scores."""
        # Doubles leave room for the roundings of a mix's leaves, and both types for those of a link.
        error = float(self.errors @ np.abs(mix))
        return error * (4 if self.dtype == float else 1) + 4 * float(np.finfo(self.dtype).eps)

    @cached_property
    def _is_vote(self) -> bool:
        return bool(self.dtype == float and not self.start.any() and np.abs(self.values).max() <= 1)

    def _is_impure(self, mix: Array) -> Array:
        shares = [self.values[:, score] * _EXACT_SHARES for score in np.flatnonzero(mix)]
        return reduce(
            np.logical_or, [share != np.rint(share) for share in shares], np.zeros(len(self.tests), bool)
        )

    def is_rounded(self, mix: Array) -> bool:
        """Whether the library's sum can differ from the exact one."""
        return not self._is_vote or bool(self._is_impure(mix).any())

    def avoiding(self, leaves: Leaves) -> LeafSum:
        """The leaves and the offset of a sum that is above 0 unless a point reaches all of these."""
        values = np.zeros(len(self.tests))
        values[list(leaves)] = -1
        return LeafSum(values, build.num(len(leaves)))

    def lead(self, mix: Array, level: float, is_loose: bool = False) -> LeafSum:
        """The leaves and the offset of mix·scores − level, less the worst rounding, or plus it."""
        leaves, error = self.values.astype(float) @ mix, self.error(mix) * (-1 if is_loose else 1)
        if self._is_vote:
            # A vote of pure leaves is exact, and may be tied. Each other leaf pays for the whole error.
            leaves -= error * self._is_impure(mix)
            error = 0.0
        shifts = [*(self.start * mix).tolist(), -level, -error]
        return LeafSum(leaves, build.add(*map(number, shifts)))

    def ranges(self, at: ColumnTerms) -> tuple[list[Node], list[Node]]:
        """Terms below and above each of the library's scores."""
        cases, errors = self.splits.cases(at), [number(self.error(axis)) for axis in np.eye(self.width)]
        sums = [
            build.add(self.term(cases, leaves), number(start))
            for leaves, start in zip(self.values.T, self.start.tolist())
        ]
        return list(map(build.sub, sums, errors)), list(map(build.add, sums, errors))

    def term(self, cases: Sequence[Cases], leaves: Array) -> Node:
        """The sum of the trees, with these values at their leaves."""
        distinct, places = np.unique(np.where(self.tests == LEAF, leaves, 0), return_inverse=True)
        terms: list[Node] = np.array(list(map(number, distinct.tolist())), object)[places].tolist()
        sizes = np.diff([*self.roots, len(self.tests)])
        is_needed = np.repeat(np.maximum.reduceat(distinct[places] != 0, self.roots), sizes)
        inner = np.flatnonzero((self.tests != LEAF) & is_needed)[::-1]
        backward = [(tests[-1][1], tests[-2::-1]) for tests in cases]
        for node, test, (right, left) in zip(
            inner.tolist(), self.tests[inner].tolist(), self.children[inner].tolist()
        ):
            side, earlier = backward[test]
            term = terms[left if side else right]
            for atom, side in earlier:
                term = build.if_(atom, terms[left if side else right], term)
            terms[node] = term
        return build.add(*[terms[root] for root in self.roots.tolist()])
