"""The kernels that take points and boxes down the trees."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import Kernel, subroutine
from definable.predict.trees.link_steps import LinkTables, height

# The children are the one below the cut and the one above. An index picks one without a jump.
SPLIT = np.dtype([("column", np.uint32), ("cut", np.int32), ("children", np.int32, (2,))], align=True)
# What lies below a node: the highest value, and the mean if each way is as likely. A table of these starts
# with the leaves, backwards, so a node's place in it is its number plus that of the values.
OUTLOOK = np.dtype([("top", np.int64), ("mean", float)], align=True)


class Tables(NamedTuple):
    """A node is the place of a split, or ~k for a leaf with the k-th value."""

    splits: Array
    roots: Array
    owners: Array  # the test that each tree is summed in
    ends: Array  # of each test's trees
    has_shared_splits: bool  # so that a way down may contradict itself
    values: Array  # increasing; scaled and rounded up to whole numbers
    lows: Array  # the same, rounded down
    needs: Array  # a test fails if its sum of `values` is below this
    ample: Array  # and holds if its sum of `lows` is at least this
    links: LinkTables


@subroutine
def step(splits: Array, node: int, first: Array, last: Array) -> tuple[int, bool]:
    """The child that a box's first cells go to, and whether the whole box does."""
    split = splits[np.uint32(node)]
    is_above = first[split["column"]] > split["cut"]
    is_whole = is_above >= (last[split["column"]] > split["cut"])
    return split["children"][np.uint32(is_above)], is_whole


@subroutine
def enqueue(starts: Array, queue: Array, nodes: Array) -> int:
    """Copy a node of each tree to `nodes`, and list the trees at a split. Returns how many they are."""
    count = 0
    for tree in range(len(starts)):
        nodes[tree], queue[np.uint32(count)] = starts[tree], tree
        count += starts[tree] >= 0
    return count


@subroutine
def descend(splits: Array, starts: Array, first: Array, last: Array, queue: Array, nodes: Array) -> None:
    """Take a box of cells from a node of each tree to a leaf, or to a split that cuts it, in `nodes`.

    The trees descend together, so that none waits for another's memory, and no jump depends on a test.
    """
    count = enqueue(starts, queue, nodes)
    while count:
        waiting, count = count, 0
        for place in range(waiting):
            owner = np.uint32(queue[place])
            node = nodes[owner]
            child, is_whole = step(splits, node, first, last)
            nodes[owner], queue[np.uint32(count)] = node + (child - node) * is_whole, owner
            count += (child >= 0) & is_whole


@subroutine
def look_below(splits: Array, size: int, outlook: Array, shift: int) -> None:
    """Fill in the outlook of the first splits, from that of the leaves."""
    for place in range(size):
        children, own = splits[place]["children"], outlook[np.uint32(place + shift)]
        below, above = outlook[np.uint32(children[0] + shift)], outlook[np.uint32(children[1] + shift)]
        own["top"], own["mean"] = max(below["top"], above["top"]), (below["mean"] + above["mean"]) / 2


@Kernel
def survey(splits: Array, outlook: Array) -> None:
    look_below(splits, len(splits), outlook, len(outlook) - len(splits))


def new_outlook(tables: Tables, splits: int) -> Array:
    """With the leaves filled in, and room for so many splits."""
    outlook = np.empty(len(tables.values) + splits, OUTLOOK)
    outlook["top"][: len(tables.values)] = outlook["mean"][: len(tables.values)] = tables.values[::-1]
    return outlook


@subroutine
def _total(tables: Tables, values: Array, leaves: Array, test: int) -> int:
    total = 0
    for tree in range(np.uint32(tables.ends[test - 1] if test else 0), np.uint32(tables.ends[test])):
        total += values[np.uint32(~leaves[tree])]
    return total


@subroutine
def surely_hold(tables: Tables, leaves: Array) -> bool:
    """Whether a leaf of each tree is proved to pass every test."""
    passes, spare = True, 0
    for test in range(len(tables.ends)):
        total = _total(tables, tables.lows, leaves, test)
        passes &= total >= tables.ample[test]
        spare += height(tables.links, tables.links.lows, len(tables.ends), test, total)
    return passes and spare >= 0


@Kernel
def add_leaves(tables: Tables, cells: Array, queue: Array, leaves: Array, sums: Array) -> None:
    """The sums of `lows`, and those of `values`, by row and test. The other arrays are scratch space."""
    for row in range(len(cells)):
        point = cells[row]
        descend(tables.splits, tables.roots, point, point, queue, leaves)
        for test in range(len(tables.ends)):
            sums[0, row, test] = _total(tables, tables.lows, leaves, test)
            sums[1, row, test] = _total(tables, tables.values, leaves, test)


@Kernel
def bound_boxes(tables: Tables, first: Array, last: Array, stack: Array, sums: Array, cuts: Array) -> None:
    """Add up the best leaves in each box of cells, and find the top open cut of the tree that varies most."""
    for box in range(len(first)):
        widest = -1
        for tree in range(len(tables.roots)):
            least, most, cut, top = len(tables.values), 0, -1, 1
            stack[0] = tables.roots[tree]
            while top:
                top -= 1
                node = stack[top]
                if node < 0:
                    least, most = min(least, ~node), max(most, ~node)
                    continue
                split = tables.splits[node]
                may_go_below = first[box, split["column"]] <= split["cut"]
                may_go_above = last[box, split["column"]] > split["cut"] or not may_go_below
                if cut < 0 and may_go_below and may_go_above:
                    cut = split["cut"]
                if may_go_below:
                    stack[top] = split["children"][0]
                    top += 1
                if may_go_above:
                    stack[top] = split["children"][1]
                    top += 1
            sums[box, tables.owners[tree]] += tables.values[most]
            if least < most and tables.values[most] - tables.values[least] > widest:
                widest, cuts[box] = tables.values[most] - tables.values[least], cut
