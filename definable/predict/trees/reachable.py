"""The leaves that a box reaches, each below the links that the box leaves open."""

from __future__ import annotations

from typing import Any

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import subroutine
from definable.predict.trees.descent import Tables
from definable.predict.trees.records import (
    BEST,
    DEAD,
    HERE,
    LEAST,
    LOW_HALF,
    ROOT,
    Grid,
    Room,
)
from definable.predict.trees.shrinking import price_at, snapped


@subroutine
def _fork(grid: Grid, room: Room, link: int, parent: Any, side: int, position: int, spare: float) -> bool:
    """Note what a new link adds to its path. Returns whether the path is still possible and affordable."""
    before, opposite, above = 0, 0, parent
    while above > ROOT:
        other = room.links[above]
        before = max(before, other["position"] * (other["side"] == side))
        opposite = max(opposite, other["position"] * (other["side"] == side ^ 1))
        above = other["parent"]
    room.links[link]["before"], amount = before, 0.0
    if grid.is_summed:
        room.prices[position] = price = price_at(grid, room.sides, side, position)
        extra = max(price - max(room.prices[before], room.sides[side]["paid"]), 0.0)
        room.paths[link]["amount"] = amount = room.paths[parent]["amount"] + extra
    return position + opposite < len(grid.edges) and amount <= spare


@subroutine
def list_leaves(tables: Tables, grid: Grid, room: Room, splits: Array, entries: Array, spare: float) -> int:
    """Fill the lists of depth 0, but for leaves of the least value. Returns the work, or -1 without room.

    All trees descend together, and tests only advance the ends of lists, so few jumps are mispredicted.
    """
    box, links, tree_of = room.boxes[0], room.links, room.renamed
    nodes, forks, ends, mirror = room.queues[0], room.queues[1], room.queues[2], len(grid.edges) - 1
    is_careful = grid.is_summed or grid.most_changes < len(box) or tables.has_shared_splits
    waiting = ended = work = 0
    link = ROOT + 1
    for tree in range(len(tables.roots)):
        links[link]["parent"], links[link]["side"], links[link]["position"] = ROOT, 0, 0
        links[link]["before"], tree_of[link], room.paths[link]["amount"] = 0, tree, 0.0
        nodes[waiting] = ends[ended] = np.int64(entries[tree]) << 32 | link
        waiting, ended = waiting + (entries[tree] >= 0), ended + (entries[tree] < 0)
        room.gaps[0, tree], room.bases[0, tree] = False, tables.values[0]
        link += 1
    while waiting:
        if max(ended, link) + 2 * waiting >= len(nodes):
            return -1
        work, count, waiting, forked = work + waiting, waiting, 0, 0
        for place in range(count):
            item = nodes[place]
            split = splits[np.uint32(item >> 32)]
            column, cut = split["column"], split["cut"]
            is_above = box[np.uint32(2 * column)] > cut
            is_fork = (box[np.uint32(2 * column + 1)] < mirror - cut) > is_above
            child = np.int64(split["children"][np.uint32(is_above)])
            nodes[np.uint32(waiting)] = ends[np.uint32(ended)] = child << 32 | item & LOW_HALF
            forks[np.uint32(forked)] = item
            forked += is_fork
            waiting += (child >= 0) > is_fork
            ended += (child < 0) > is_fork
        for place in range(forked):
            split, parent = splits[np.uint32(forks[place] >> 32)], np.uint32(forks[place] & LOW_HALF)
            for way in range(2):
                side, child = 2 * split["column"] + way, split["children"][1 - way]
                position = snapped(grid, room.sides, side, mirror - split["cut"] if way else split["cut"] + 1)
                links[link]["parent"], links[link]["side"], links[link]["position"] = parent, side, position
                tree_of[link] = tree_of[parent]
                if not is_careful or _fork(grid, room, link, parent, side, position, spare):
                    nodes[np.uint32(waiting)] = ends[np.uint32(ended)] = np.int64(child) << 32 | link
                    waiting, ended, link = waiting + (child >= 0), ended + (child < 0), link + 1
    count = 0
    for place in range(ended):
        above, rank, leaf = np.uint32(ends[place] & LOW_HALF), ~(ends[place] >> 32), room.leaves[count]
        leaf["value"], leaf["link"], leaf["tree"] = tables.values[rank], above, tree_of[above]
        room.gaps[0, tree_of[above]] |= rank == 0
        count += rank != 0
    room.spans[1, 0], room.spans[1, 1] = link, count
    return work


@subroutine
def filter_leaves(
    tables: Tables, grid: Grid, room: Room, source: int, depth: int, spare: float, changes: int
) -> bool:
    """Copy the links and leaves of `source` that meet the box of `depth`. Returns whether any is left.

    A leaf that fills the box leaves the list, and becomes its tree's base.
    """
    links, leaves, paths = room.links, room.leaves, room.paths
    renamed, sides, bases, gaps = room.renamed, room.sides, room.bases[depth], room.gaps[depth]
    best, least, here = room.trees[BEST], room.trees[LEAST], room.trees[HERE]
    is_limited, lowest = grid.is_summed or grid.most_changes < len(sides), tables.values[0]
    highest = tables.values[-1]
    renamed[DEAD], renamed[ROOT] = DEAD, ROOT
    paths[DEAD]["is_away"], paths[ROOT]["is_away"] = 1, 0
    for link in range(ROOT + 1):  # a dropped leaf's amount is read too, and becomes an index
        paths[link]["amount"], paths[link]["weight"], paths[link]["changes"] = 0.0, 0.0, 0
    end = room.spans[depth, 0]
    for place in range(np.uint32(room.spans[source, 0]), np.uint32(room.spans[source + 1, 0])):
        old, new, path = links[place], links[np.uint32(end)], paths[np.uint32(end)]
        parent, position = renamed[old["parent"]], old["position"]
        before, side = old["before"], sides[old["side"]]
        is_alive, is_open = (parent != DEAD) & (position <= side["far"]), position > side["low"]
        if is_limited:
            extra = max(room.prices[position] - max(room.prices[before], side["paid"]), 0.0)
            path["amount"] = amount = paths[parent]["amount"] + extra
            path["changes"] = count = paths[parent]["changes"] + (
                (position > side["unchanged"]) & (before <= side["unchanged"])
            )
            is_alive &= (amount <= spare) & (count <= changes)
        path["is_away"] = paths[parent]["is_away"] | (position > side["near"])
        new["parent"], new["side"], new["position"], new["before"] = parent, old["side"], position, before
        renamed[place] = (parent + (end - parent) * is_open) * is_alive
        end += is_alive & is_open
    room.spans[depth + 1, 0] = end
    end = room.spans[depth, 1]
    for place in range(np.uint32(room.spans[source, 1]), np.uint32(room.spans[source + 1, 1])):
        value, link, tree = leaves[place]["value"], renamed[leaves[place]["link"]], leaves[place]["tree"]
        new = leaves[np.uint32(end)]
        new["value"], new["link"], new["tree"] = value, link, tree
        bases[tree] += (value - lowest) * (link == ROOT)
        end += link > ROOT
    for tree in range(len(bases)):
        best[tree] = here[tree] = bases[tree]
        least[tree] = lowest if gaps[tree] else highest
    for place in range(np.uint32(room.spans[depth, 1]), np.uint32(end)):
        value, tree = leaves[place]["value"], leaves[place]["tree"]
        best[tree], least[tree] = max(best[tree], value), min(least[tree], value)
        here[tree] += (value - lowest) * (1 - paths[leaves[place]["link"]]["is_away"])
    room.spans[depth + 1, 1] = end
    start = 0
    for test in range(len(tables.ends)):
        most = nearest = 0
        for tree in range(np.uint32(start), np.uint32(tables.ends[test])):
            most, nearest = most + best[tree], nearest + here[tree]
        room.highest[test], room.nearest[test], start = most, nearest, tables.ends[test]
    return end > room.spans[depth, 1]
