"""A first look at a row's box of cells, which settles most rows at a fraction of the cost of a search."""

from __future__ import annotations

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import subroutine
from definable.predict.trees.descent import Tables, descend, enqueue, look_below, step, surely_hold
from definable.predict.trees.records import FINISHED, TIRED, WON, BoxRoom

_CLIMBS = 3  # corners that are tried
_MEMORY = 0.5  # the share of a column's pull that is kept for the next corner


@subroutine
def take_box(fars: Array, row: int, mirror: int, room: BoxRoom) -> bool:
    """Put a row's box in `room`. Returns whether it has any cell."""
    has_cells = True
    for column in range(len(room.first)):
        room.first[column], room.last[column] = mirror - fars[2 * column + 1, row], fars[2 * column, row]
        has_cells &= room.first[column] <= room.last[column]
    return has_cells


@subroutine
def screen(
    tables: Tables, outlook: Array, room: BoxRoom, is_summed: bool, is_any_point: bool
) -> tuple[int, tuple[Array, Array]]:
    """FINISHED if the box in `room` is refuted, WON at `room.point` if any point will do, or else TIRED.

    It also returns splits, and a node for each tree, that agree with the trees on the box.
    """
    splits, entries = tables.splits, room.entries
    descend(splits, tables.roots, room.first, room.last, room.queue, entries)
    if not _may_hold(tables, outlook, entries):
        return FINISHED, (splits, entries)
    if is_any_point:  # the corner that suited the rows before is often enough, and spares the pruning
        _to_corner(room, room.trend)
        descend(splits, entries, room.point, room.point, room.queue, room.reached)
        if surely_hold(tables, room.reached):
            return WON, (splits, entries)
    # Under a budget for the sum of the steps, the bounds say little about the splits that a row reaches.
    pruned = -1 if is_summed else _prune(splits, entries, room)
    if pruned >= 0:
        splits, outlook, entries = room.pruned, room.outlook, room.slots[: len(entries)]
        look_below(splits, pruned, outlook, len(tables.values))
        if not _may_hold(tables, outlook, entries):
            return FINISHED, (splits, entries)
    wins = is_any_point and _climb(tables, splits, outlook, entries, pruned, room)
    return WON if wins else TIRED, (splits, entries)


@subroutine
def _may_hold(tables: Tables, outlook: Array, nodes: Array) -> bool:
    """Whether the highest leaves below a node of each tree would pass every test."""
    shift, start, passes = len(tables.values), 0, True
    for test in range(len(tables.ends)):
        total = 0
        for tree in range(np.uint32(start), np.uint32(tables.ends[test])):
            total += outlook[np.uint32(nodes[tree] + shift)]["top"]
        passes, start = passes & (total >= tables.needs[test]), tables.ends[test]
    return passes


@subroutine
def _prune(splits: Array, entries: Array, room: BoxRoom) -> int:
    """Write trees that agree with these on the box, and have only splits that cut it, to `room.pruned`.

    Their roots go to the start of `room.slots`. Returns the number of splits, or -1 if there is no room.
    """
    slots, queue, forks = room.slots, room.queue, room.forks
    trees, count, forked = len(entries), enqueue(entries, queue, slots), 0
    while count:
        waiting, count, known = count, 0, forked
        for place in range(waiting):
            slot = np.uint32(queue[place])
            node = slots[slot]
            child, is_whole = step(splits, node, room.first, room.last)
            slots[slot] = node + (child - node) * is_whole
            queue[np.uint32(count)] = forks[np.uint32(forked)] = slot
            count, forked = count + ((child >= 0) & is_whole), forked + 1 - is_whole
        if forked > len(room.pruned):
            return -1
        for fork in range(np.uint32(known), np.uint32(forked)):
            children = splits[np.uint32(slots[np.uint32(forks[fork])])]["children"]
            for way in range(2):
                slots[np.uint32(trees + 2 * fork + way)] = children[way]
                queue[np.uint32(count)] = trees + 2 * fork + way
                count += children[way] >= 0
    size = 0
    for fork in range(forked - 1, -1, -1):
        slot = np.uint32(forks[np.uint32(fork)])
        old, new = splits[np.uint32(slots[slot])], room.pruned[np.uint32(size)]
        below, above = slots[np.uint32(trees + 2 * fork)], slots[np.uint32(trees + 2 * fork + 1)]
        new["column"], new["cut"] = old["column"], old["cut"]
        new["children"][0], new["children"][1] = below, above
        slots[slot], size = below + (size - below) * (below != above), size + (below != above)
    return size


@subroutine
def _to_corner(room: BoxRoom, pulls: Array) -> None:
    for column in range(len(pulls)):
        room.point[column] = room.first[column] + (room.last[column] - room.first[column]) * (
            pulls[column] > 0
        )


@subroutine
def _pull(tables: Tables, splits: Array, outlook: Array, pulls: Array, node: int) -> None:
    split, shift = splits[np.uint32(node)], len(tables.values)
    below, above = np.uint32(split["children"][0] + shift), np.uint32(split["children"][1] + shift)
    pulls[split["column"]] += outlook[above]["mean"] - outlook[below]["mean"]


@subroutine
def _climb(tables: Tables, splits: Array, outlook: Array, entries: Array, pruned: int, room: BoxRoom) -> bool:
    """Whether one of a few corners of the box is proved to be accepted. It is left in `room.point`.

    Each split pulls its column towards its better side: at first all pruned ones, then those on the last way.
    """
    corner, pulls, nodes, queue = room.point, room.pulls, room.reached, room.queue
    for node in range(pruned):
        _pull(tables, splits, outlook, pulls, node)
    for _ in range(_CLIMBS):
        _to_corner(room, pulls)
        for column in range(len(pulls)):
            room.trend[column] += pulls[column]
            pulls[column] *= _MEMORY
        count = enqueue(entries, queue, nodes)
        while count:
            waiting, count = count, 0
            for place in range(waiting):
                owner = np.uint32(queue[place])
                _pull(tables, splits, outlook, pulls, nodes[owner])
                nodes[owner], queue[np.uint32(count)] = step(splits, nodes[owner], corner, corner)[0], owner
                count += nodes[owner] >= 0
        if surely_hold(tables, nodes):
            return True
    return False
