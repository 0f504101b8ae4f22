"""Where to cut a box. Only the leaves that are dropped, and the boxes that shrink, bear on the proof."""

from __future__ import annotations

import numpy as np

from definable.predict.trees.compiled import subroutine
from definable.predict.trees.descent import Tables
from definable.predict.trees.records import (
    ALIVE,
    BEST,
    BINS,
    CHARGED,
    FLOOR,
    LEAST,
    LOW_HALF,
    ROOT,
    SCALE,
    TOTAL,
    UNIT,
    Grid,
    Room,
)
from definable.predict.trees.shrinking import price_at, snapped

# These were tuned on default forests and boosted trees.
_STRAIN_SHARE = 0.5  # how much the leaves count that a dear half could no longer afford
_BOLDNESS = 0.4  # how much sooner the dear half is tried
_LOPSIDED = 0.01  # what a cut is worth that loses on one side only


@subroutine
def weigh(tables: Tables, room: Room, depth: int, mirror: int, spare: float) -> bool:
    """Note what each cut would lose. Returns whether the box shrank, to a leaf that a tree cannot spare.

    A tree's spread is shared among its better leaves, so a leaf counts most where it has no equal.
    """
    links, leaves, paths = room.links, room.leaves, room.paths
    sides, box = room.sides, room.boxes[depth]
    best, least, floor, alive = room.trees[BEST], room.trees[LEAST], room.trees[FLOOR], room.trees[ALIVE]
    scale, total, unit = room.shares[SCALE], room.shares[TOTAL], room.shares[UNIT]
    first_link, last_link = np.uint32(room.spans[depth, 0]), np.uint32(room.spans[depth + 1, 0])
    first_leaf, last_leaf = np.uint32(room.spans[depth, 1]), np.uint32(room.spans[depth + 1, 1])
    start = 0
    for test in range(len(tables.ends)):
        slack = room.highest[test] - room.needs[test]
        for tree in range(np.uint32(start), np.uint32(tables.ends[test])):
            # The other trees lose what was charged, but for the charges that this one shares.
            floor[tree] = best[tree] - slack - room.trees[CHARGED, tree]
            least[tree] = max(min(least[tree], best[tree]), floor[tree] - 1) - 1
        start = tables.ends[test]
    for tree in range(len(best)):
        scale[tree], total[tree], alive[tree] = 1.0 / (best[tree] - least[tree]), 0.0, 0
    for place in range(first_leaf, last_leaf):
        value, owner = leaves[place]["value"], leaves[place]["tree"]
        share = max(value - least[owner], 0) * scale[owner]
        total[owner] += share * share
        alive[owner] += value >= floor[owner]
    for tree in range(len(best)):
        crowd = max(total[tree], 1.0)
        unit[tree] = scale[tree] / (crowd * np.sqrt(crowd) * (best[tree] - floor[tree] + 1.0))
    for place in range(first_link, last_link):
        paths[place]["weight"] = 0.0
    has_shrunk = False
    for place in range(len(room.strains)):
        room.strains[place] = 0.0
    for place in range(first_leaf, last_leaf):
        leaf = leaves[place]
        owner = leaf["tree"]
        is_kept, lead = leaf["value"] >= floor[owner], float(leaf["value"] - least[owner])
        leaf["link"] = link = leaf["link"] * is_kept
        room.gaps[depth, owner] |= not is_kept
        path, weight = paths[np.uint32(link)], lead * lead * unit[owner]
        path["weight"] += weight
        if spare > 0:
            room.strains[np.uint32(min(max(1 - path["amount"] / spare, 0.0) * BINS + 1, BINS + 1))] += (
                weight * (link > ROOT)
            )
        if (alive[owner] == 1) & (floor[owner] > tables.values[0]) & (link > ROOT):
            while link > ROOT:
                side, has_shrunk = links[link]["side"], True
                box[side], link = max(box[side], links[link]["position"]), links[link]["parent"]
    if has_shrunk:
        return True
    for place in range(1, len(room.strains)):
        room.strains[place] += room.strains[place - 1]
    for side in range(0, len(box), 2):
        shift = 0
        while sides[side]["far"] - box[side] > BINS << shift:
            shift += 1
        sides[side]["shift"] = shift
    for place in range(room.spans[depth + 1, 0] - 1, room.spans[depth, 0] - 1, -1):
        each, weight = links[np.uint32(place)], paths[np.uint32(place)]["weight"]
        paths[each["parent"]]["weight"] += weight
        each["parent"] *= weight > 0
        cut = min(each["position"] - 1, mirror - each["position"])
        up = sides[np.uint32(each["side"] & LOW_HALF - 1)]
        spot = np.uint32((cut - up["low"]) >> up["shift"])
        room.losses[each["side"], spot] += weight
        room.cuts[np.uint32(each["side"] >> 1), spot] = cut
    return False


@subroutine
def _strain(grid: Grid, room: Room, side: int, position: int, spare: float) -> float:
    """About what the leaves in other columns would lose, if this side paid for that position."""
    share = min((price_at(grid, room.sides, side, position) - room.sides[side]["paid"]) / spare, 1.0) * BINS
    whole = int(share)
    return _STRAIN_SHARE * (
        room.strains[whole] + (share - whole) * (room.strains[whole + 1] - room.strains[whole])
    )


@subroutine
def best_cut(grid: Grid, room: Room, spare: float, roams: bool) -> tuple[int, int]:
    """The cut whose two halves both lose most, as the side and position of the half that loses less.

    With `roams`, each column's `aim` becomes the cell that loses least. The losses are left at 0.
    """
    mirror, losses, sides = len(grid.edges) - 1, room.losses, room.sides
    most, chosen, position = -1.0, -1, 0
    for side in range(0, len(sides), 2):
        if sides[side]["far"] == sides[side]["low"]:
            continue
        down, up, whole = 0.0, 0.0, 0.0
        for place in range(BINS):
            down += losses[side, place]
            whole += losses[side + 1, place]
        if down + whole == 0:
            continue
        least, aim = down, sides[side]["low"]
        for place in range(min(BINS, sides[side]["far"] - sides[side]["low"])):
            rising, falling, cut = losses[side, place], losses[side + 1, place], room.cuts[side >> 1, place]
            losses[side, place] = losses[side + 1, place] = 0.0
            if rising + falling > 0:
                up += falling
                above, below = up, max(down, 0.0)
                if grid.is_summed and spare > 0:
                    above += _strain(grid, room, side, cut + 1, spare)
                    below += _strain(grid, room, side + 1, mirror - cut, spare)
                score = above * below + _LOPSIDED * (above + below) ** 2
                if score > most:
                    most = score
                    goes_up = up - _BOLDNESS * (above - up) < down - _BOLDNESS * (below - down)
                    chosen, position = (side, cut + 1) if goes_up else (side + 1, mirror - cut)
                down -= rising
                aim, least = cut + 1 if down + up < least else aim, min(least, down + up)
        if roams:
            sides[side]["aim"] = aim = snapped(grid, sides, side, aim)
            sides[side + 1]["aim"] = mirror - aim
    return chosen, position
