"""A first look at each row's box of cells, which settles most rows at a fraction of the cost of a search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import Kernel, subroutine
from definable.predict.trees.descent import Tables, descend, surely_hold
from definable.predict.trees.records import FINISHED, LOW_HALF, WON, Results, Starts

_CLIMBS = 3  # corners that are tried
_MEMORY = 0.5  # the share of a column's pull that is kept for the next corner
_SPLITS_A_TREE = 32  # a box that meets more is too wide for its best leaves to refute it


class Outlook(NamedTuple):
    """What lies below each node."""

    tops: Array  # the highest value, by node plus the number of values
    slopes: Array  # by split, the mean value above the cut less that below, with each way as likely


class ScreenRoom(NamedTuple):
    """Scratch space."""

    cells: Array  # by column: the box's first cell, its last, and a corner
    pulls: Array  # by column, how much better its last cell looks than its first
    nodes: Array  # by tree
    queue: Array

    @staticmethod
    def of(width: int, trees: int) -> ScreenRoom:
        queue = np.empty(_SPLITS_A_TREE * trees, np.int64)
        return ScreenRoom(np.empty((3, width), np.int32), np.zeros(width), np.empty(trees, np.int32), queue)


@Kernel
def survey(tables: Tables, outlook: Outlook, means: Array) -> None:
    """Fill in the splits, each after its children. `means` is laid out like the tops."""
    shift = len(tables.values)
    for place in range(len(tables.splits)):
        children = tables.splits[place]["children"]
        below, above = children[0] + shift, children[1] + shift
        outlook.tops[place + shift] = max(outlook.tops[below], outlook.tops[above])
        outlook.slopes[place] = means[above] - means[below]
        means[place + shift] = (means[above] + means[below]) / 2


@subroutine
def _may_hold(tables: Tables, tops: Array, nodes: Array) -> bool:
    """Whether the highest leaves below a node of each tree would pass every test."""
    shift, start, passes = len(tables.values), 0, True
    for test in range(len(tables.ends)):
        total = 0
        for tree in range(np.uint32(start), np.uint32(tables.ends[test])):
            total += tops[np.uint32(nodes[tree] + shift)]
        passes, start = passes & (total >= tables.needs[test]), tables.ends[test]
    return passes


@subroutine
def _best_leaves(tables: Tables, slopes: Array, room: ScreenRoom, entries: Array) -> bool:
    """Leave each tree's highest leaf within the box in `room.nodes`. Returns False if the box is too wide."""
    first, last, best, queue = room.cells[0], room.cells[1], room.nodes, room.queue
    start = end = 0
    for tree in range(len(entries)):
        best[tree], queue[np.uint32(end)] = entries[tree], np.int64(entries[tree]) << 32 | tree
        end += entries[tree] >= 0
    while start < end:
        if end + 2 * (end - start) > len(queue):
            return False
        waiting, start = start, end
        for place in range(np.uint32(waiting), np.uint32(start)):
            node, owner = np.uint32(queue[place] >> 32), queue[place] & LOW_HALF
            split = tables.splits[node]
            below, above = np.int64(split["children"][0]), np.int64(split["children"][1])
            goes_below = first[split["column"]] <= split["cut"]
            goes_above = last[split["column"]] > split["cut"]
            room.pulls[split["column"]] += slopes[node] * (goes_below & goes_above)
            # The highest leaf is the least node, and any leaf is below 0.
            best[owner] = min(best[owner], below * goes_below, above * goes_above)
            queue[np.uint32(end)] = below << 32 | owner
            end += goes_below & (below >= 0)
            queue[np.uint32(end)] = above << 32 | owner
            end += goes_above & (above >= 0)
    return True


@subroutine
def _climb(tables: Tables, slopes: Array, room: ScreenRoom, entries: Array) -> None:
    """Take the corner that the pulls point to down to its leaves, and add the slopes on its way to them."""
    first, last, corner = room.cells[0], room.cells[1], room.cells[2]
    nodes, queue, count = room.nodes, room.queue, 0
    for column in range(len(corner)):
        corner[column] = first[column] + (last[column] - first[column]) * (room.pulls[column] > 0)
        room.pulls[column] *= _MEMORY
    for tree in range(len(entries)):
        nodes[tree], queue[np.uint32(count)] = entries[tree], tree
        count += entries[tree] >= 0
    while count:
        waiting, count = count, 0
        for place in range(waiting):
            owner = np.uint32(queue[place])
            node = np.uint32(nodes[owner])
            split = tables.splits[node]
            own, cut = split["column"], split["cut"]
            room.pulls[own] += slopes[node] * ((first[own] <= cut) & (last[own] > cut))
            nodes[owner] = child = split["children"][np.uint32(corner[own] > cut)]
            queue[np.uint32(count)] = owner
            count += child >= 0


@Kernel
def screen_rows(
    tables: Tables,
    outlook: Outlook,
    starts: Starts,
    results: Results,
    room: ScreenRoom,
    mirror: int,
    is_any_point: bool,
) -> int:
    """Settle the easy rows, and list the others in `starts` with their entries. Returns how many those are.

    A corner is tried only if any point of the box will do.
    """
    first, last, left = room.cells[0], room.cells[1], 0
    for row in range(len(results.outcomes)):
        entries, is_empty = starts.entries[left], False
        for column in range(len(first)):
            first[column] = mirror - starts.fars[2 * column + 1, row]
            last[column], room.pulls[column] = starts.fars[2 * column, row], 0.0
            is_empty |= first[column] > last[column]
        descend(tables.splits, tables.roots, first, last, room.queue, entries)
        may_hold = not is_empty and _may_hold(tables, outlook.tops, entries)
        if may_hold and is_any_point and _best_leaves(tables, outlook.slopes, room, entries):
            may_hold = _may_hold(tables, outlook.tops, room.nodes)
        if not may_hold:
            results.outcomes[row] = FINISHED
            continue
        for _ in range(_CLIMBS if is_any_point else 0):
            _climb(tables, outlook.slopes, room, entries)
            if surely_hold(tables, room.nodes):
                results.outcomes[row] = WON
                for column in range(len(first)):
                    results.wins[row, column] = room.cells[2, column]
                break
        else:
            starts.rows[left] = row
            left += 1
    return left
