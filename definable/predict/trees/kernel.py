"""Branch and bound over the leaves that one row reaches. See docs/internals/prediction-methods.md."""

from __future__ import annotations

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.branching import best_cut, weigh
from definable.predict.trees.compiled import Kernel, subroutine
from definable.predict.trees.descent import Tables, descend, surely_hold
from definable.predict.trees.image import (
    OUT_OF_REACH,
    REACHED,
    Image,
    find_point,
    keep_point,
    narrow_to_reach,
)
from definable.predict.trees.link_steps import raise_needs, spare_height
from definable.predict.trees.reachable import filter_leaves, list_leaves
from definable.predict.trees.records import (
    ANY_POINT,
    CHEAPEST,
    CRAMPED,
    FINISHED,
    ROOT,
    TIRED,
    WON,
    Grid,
    Results,
    Room,
    Starts,
)
from definable.predict.trees.shrinking import price_at, price_of_step, settle_groups, snapped, tighten

_CHEAPER = 1 - 2.0**-20  # after a win, only moves within this share of its price are looked for
_RUNGS, _RUNG = 3, 0.5  # the smaller caps that are tried first, and the ratio of their radii


@subroutine
def _explore(
    tables: Tables,
    grid: Grid,
    starts: Starts,
    results: Results,
    room: Room,
    image: Image | None,
    place: int,
    cap: float,
    goal: int,
    limit: int,
    allowed: Array,
) -> int:
    """Look at every box of a row's moves within the cap, depth first, until the work passes the limit."""
    row, entries = starts.rows[place], starts.entries[place]
    sides, boxes, spans, mirror = room.sides, room.boxes, room.spans, len(grid.edges) - 1
    for side in range(len(sides)):
        boxes[0, side] = mirror - starts.fars[side ^ 1, row]
    if image is not None:
        narrow_to_reach(image, grid, sides, boxes[0], row, cap)
    depth, source, is_listed = 0, 0, False
    while depth >= 0:
        if results.counts[1] > min(limit, allowed[0]):
            return TIRED
        box, origin, source = boxes[depth], source, depth - 1
        undecided = settle_groups(grid, sides, box)
        spent, changes = tighten(grid, sides, box, cap)
        results.counts[1] += 4 * len(box)
        access = OUT_OF_REACH if undecided == -2 or changes < 0 else REACHED
        if image is not None:  # numba drops this branch only if the test stands alone
            access = find_point(image, grid, sides, box, cap, results.counts) if access == REACHED else access
        if access == OUT_OF_REACH:
            depth -= 1
            continue
        if not is_listed:
            is_listed, work = True, list_leaves(tables, grid, room, entries, cap - spent)
            if work < 0:
                return CRAMPED
            results.counts[1] += work
        results.counts[1] += spans[origin + 1, 0] - spans[origin, 0] + spans[origin + 1, 1] - spans[origin, 1]
        is_constant = not filter_leaves(tables, grid, room, origin, depth, cap - spent, changes)
        may_hold, may_win = True, spare_height(tables.links, room.nearest) >= 0
        for test in range(len(tables.needs)):
            room.needs[test] = tables.needs[test]
            may_hold &= room.highest[test] >= tables.needs[test]
            may_win &= room.nearest[test] >= tables.needs[test]
        if not (may_hold and raise_needs(tables.links, room.highest, room.needs)):
            depth -= 1
            continue
        wins = False
        if may_win:
            for column in range(len(room.point)):
                room.point[column] = sides[2 * column]["near"]
            descend(tables.splits, entries, room.point, room.point, room.queues[0], room.reached)
            wins = access == REACHED and surely_hold(tables, room.reached)
        if may_win and (wins or is_constant) and undecided < 0:
            is_sure = wins and spent <= starts.safe[row]
            if not is_sure and results.counts[0] == len(results.doubts):
                return CRAMPED
            cells = results.wins[row] if is_sure else results.doubts[results.counts[0], 1:]
            for column in range(len(cells)):
                cells[column] = room.point[column]
            if image is not None:
                keep_point(image, row if is_sure else len(starts.homes) + results.counts[0])
            if not is_sure:
                results.doubts[results.counts[0], 0] = row
                results.counts[0] += 1
            elif goal != CHEAPEST:
                return WON
            else:
                starts.caps[row] = cap = spent * _CHEAPER if spent else -1.0
            depth -= 1
            continue
        if undecided >= 0 and (wins or is_constant):
            side, position = grid.members[undecided, 0], grid.members[undecided, 2]
        elif weigh(tables, room, depth, mirror, cap - spent if grid.is_summed and cap < np.inf else 0.0):
            source = depth
            continue
        else:
            side, position = best_cut(grid, room, cap - spent, goal == ANY_POINT)
            if side < 0:  # every open test was on the way to leaves that are too low
                source = depth
                continue
        needed = max(2 * spans[depth + 1, 0] - spans[depth, 0], 2 * spans[depth + 1, 1] - spans[depth, 1])
        if depth + 2 == len(spans) or needed >= len(room.links):
            return CRAMPED
        for each in range(len(box)):
            boxes[depth + 1, each] = box[each]
        for tree in range(len(room.trees)):
            room.gaps[depth + 1, tree] = room.gaps[depth, tree]
        boxes[depth + 1, side] = snapped(grid, sides, side, position)
        box[side ^ 1] = max(box[side ^ 1], snapped(grid, sides, side ^ 1, mirror - position + 1))
        source, depth = depth, depth + 1
    return FINISHED


def _search_rows(
    tables: Tables,
    grid: Grid,
    starts: Starts,
    results: Results,
    room: Room,
    image: Image | None,
    goal: int,
    effort: int,
    allowed: Array,
) -> None:
    """Search each row with about `effort` steps, until all the work passes `allowed[0]`.

    Another thread may lower that. A later call starts again at the row that was cut short.
    """
    sides, mirror = room.sides, len(grid.edges) - 1
    room.spans[0, 0] = ROOT + 1
    for place in range(results.counts[2], len(starts.rows)):
        row, limit = starts.rows[place], results.counts[1] + effort
        dearest = 0.0
        for side in range(len(sides)):
            home = starts.homes[row, side >> 1]
            sides[side]["home"] = sides[side]["aim"] = mirror - home if side & 1 else home
            if grid.is_priced:
                sides[side]["origin"] = origin = starts.origins[row, side]
                sides[side]["least"] = price_of_step(grid, side, starts.forced[row, side] - origin)
                price = price_at(grid, sides, side, starts.fars[side, row])
                dearest = dearest + price if grid.is_summed else max(dearest, price)
        # Small caps are quick to search, and a cheap win spares the search of the large ones.
        for rung in range(_RUNGS if grid.is_priced else 0, -1, -1):
            cap = starts.caps[row]
            if rung:
                cap = min(cap, dearest) * _RUNG ** (rung * grid.power)
            outcome = _explore(tables, grid, starts, results, room, image, place, cap, goal, limit, allowed)
            if outcome != FINISHED or starts.caps[row] <= cap:
                break
        if outcome == TIRED and results.counts[1] <= limit:
            return
        results.outcomes[row], results.counts[2] = outcome, place + 1


# Each is compiled for its own arguments, so that a forest on plain columns pays nothing for the image.
search_rows, search_projected_rows = Kernel(_search_rows), Kernel(_search_rows)
