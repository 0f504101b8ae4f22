"""Imported trees as the tables that prediction searches, without the far slower way through a formula."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from definable.learn.imported.splits import Splits
from definable.learn.imported.tree_scores import LEAF, LeafSum, TreeScores
from definable.learn.imported.units import ColumnTerms
from definable.predict.arrays.rounding import Array
from definable.predict.branch_and_bound.thresholds import threshold
from definable.predict.trees.forest import Floors, Forest, SplitLists, SumTest
from definable.syntax.nodes import Op

# A row goes left or right by the first case of a split that it meets. Past the last, it goes the way `rest`.
_CASE = np.dtype(
    [("column", int), ("level", float), *[(name, bool) for name in ("strict", "upward", "left", "rest")]]
)


def forest_of(
    scores: TreeScores, at: ColumnTerms, tests: Sequence[tuple[LeafSum, Op]], floors: Sequence[LeafSum] = ()
) -> Forest:
    """Each test has a sum and its relation to 0. With floors, each has a lower sum too."""
    cases, starts, counts = _cases(scores.splits, at)
    is_leaf, sizes = scores.tests == LEAF, np.diff(scores.roots, append=len(scores.tests))
    cuts, children, sums, values, lows, written = [], [], [], list[Array](), [], 0
    for ((leaves, offset), relation), floor in zip_longest(tests, floors):
        is_needed = np.logical_or.reduceat(
            (leaves != 0) | (floor.leaves != 0 if floor else False), scores.roots
        )
        is_needed[0] = True
        is_kept = np.repeat(is_needed, sizes)
        inner, ends = np.flatnonzero(is_kept & ~is_leaf)[::-1], np.flatnonzero(is_kept & is_leaf)
        splits, places = scores.tests[inner], np.empty(len(leaves), np.int32)
        places[ends] = ~(sum(map(len, values)) + np.arange(len(ends)))
        places[inner] = written + np.cumsum(lengths := counts[splits]) - 1
        own, ways = starts[splits], places[scores.children.take(inner, axis=0)]
        is_plain = len(cases) == len(starts)  # each split is one test, which sends a row left or else right
        own, ways = (own, ways[:, ::-1]) if is_plain else _chained(cases, own, lengths, ways, written)
        cuts.append(own)
        children.append(ways)
        sums.append(SumTest(places[scores.roots[is_needed]].tolist(), offset, relation))
        values.append(leaves[ends])
        lows += [floor.leaves[ends]] if floor else []
        written += len(own)
    lists = SplitLists(
        cases["column"], cases["level"], cases["strict"], *map(np.concatenate, (cuts, children))
    )
    least = Floors(np.concatenate(lows), [floor.offset for floor in floors]) if floors else None
    return Forest(len(at.inputs), lists, np.concatenate(values), sums, least)


def _chained(cases: Array, starts: Array, lengths: Array, ways: Array, written: int) -> tuple[Array, Array]:
    """The case and the children of each split. `ways` has each node's right and left child.

    A node becomes one split for each case, with the last case first, as children come before parents.
    """
    nodes = np.repeat(np.arange(len(lengths)), lengths)
    own = np.arange(len(nodes))
    turn = (np.cumsum(lengths) - 1)[nodes] - own
    case, (right, left) = cases[chosen := starts[nodes] + turn], ways[nodes].T
    met = np.where(case["left"], left, right)
    unmet = np.where(turn + 1 < lengths[nodes], written + own - 1, np.where(case["rest"], left, right))
    return chosen, np.where(case["upward"], [unmet, met], [met, unmet]).T


def _cases(splits: Splits, at: ColumnTerms) -> tuple[Array, Array, Array]:
    """The cases of all splits, and for each split where its own start and how many they are."""
    plain = np.zeros(len(splits.sources), _CASE)
    plain["column"], plain["level"], plain["strict"], plain["left"] = (
        splits.sources,
        splits.ends.end,
        True,
        True,
    )
    starts, counts, others = np.arange(len(plain)), np.ones(len(plain), int), list[tuple[object, ...]]()
    chosen, columns = np.flatnonzero(~splits.are_plain(at)), {x: place for place, x in enumerate(at.inputs)}
    for split, cases in zip(chosen.tolist(), splits.cases(at, chosen)):
        own, rest = [], cases[-1][1]
        for atom, left in cases[:-1]:
            if test := threshold(atom):  # the others are false, as they compare with -inf
                own.append((columns[test[0]], float(test[1]), *test[2:], left, rest))
        starts[split], counts[split] = len(plain) + len(others), len(own) or 1
        others += own or [(0, 0.0, False, False, rest, rest)]
    return np.concatenate([plain, np.array(others, _CASE)]), starts, counts
