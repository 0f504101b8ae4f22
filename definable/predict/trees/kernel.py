"""Branch and bound over the leaves that one row reaches. See docs/internals/prediction-methods.md."""

from __future__ import annotations

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.branching import best_cut, weigh
from definable.predict.trees.compiled import Kernel, subroutine
from definable.predict.trees.conflicts import charge_opposites, charge_prices, list_claims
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
    BoxRoom,
    Grid,
    Results,
    Room,
    Starts,
)
from definable.predict.trees.screen import screen, take_box
from definable.predict.trees.shrinking import price_at, price_of_step, settle_groups, snapped, tighten

_CHEAPER = 1 - 2.0**-20  # after a win, only moves within this share of its price are looked for
_SCREEN_STEPS = 8  # for each tree
_RUNGS, _RUNG = 3, 0.5  # the smaller caps that are tried first, and the ratio of their radii


@subroutine
def _is_enough(tables: Tables, room: Room) -> bool:
    """Whether the highest sums may win. The needs are raised by what a blend asks."""
    is_enough = True
    for test in range(len(room.needs)):
        is_enough &= room.highest[test] >= room.needs[test]
    return is_enough and raise_needs(tables.links, room.highest, room.needs)


@subroutine
def _explore(
    tables: Tables,
    grid: Grid,
    starts: Starts,
    results: Results,
    whole: BoxRoom,
    room: Room,
    image: Image | None,
    trees: tuple[Array, Array],
    row: int,
    cap: float,
    goal: int,
    limit: int,
    allowed: Array,
) -> int:
    """Look at every box of a row's moves within the cap, depth first, until the work passes the limit."""
    splits, entries = trees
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
            is_listed, work = True, list_leaves(tables, grid, room, splits, entries, cap - spent)
            if work < 0:
                return CRAMPED
            results.counts[1] += work
        results.counts[1] += spans[origin + 1, 0] - spans[origin, 0] + spans[origin + 1, 1] - spans[origin, 1]
        is_constant = not filter_leaves(tables, grid, room, origin, depth, cap - spent, changes)
        may_win = spare_height(tables.links, room.nearest) >= 0
        for test in range(len(tables.needs)):
            room.needs[test] = tables.needs[test]
            may_win &= room.nearest[test] >= tables.needs[test]
        if not _is_enough(tables, room):
            depth -= 1
            continue
        wins = False
        if may_win:
            for column in range(len(whole.point)):
                whole.point[column] = sides[2 * column]["near"]
            descend(splits, entries, whole.point, whole.point, whole.queue, whole.reached)
            wins = access == REACHED and surely_hold(tables, whole.reached)
        if may_win and (wins or is_constant) and undecided < 0:
            is_sure = wins and spent <= starts.safe[row]
            if not is_sure and results.counts[0] == len(results.doubts):
                return CRAMPED
            cells = results.wins[row] if is_sure else results.doubts[results.counts[0], 1:]
            for column in range(len(cells)):
                cells[column] = whole.point[column]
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
        else:
            claims = list_claims(tables, room, depth)
            spare = cap - spent if grid.is_summed and cap < np.inf else 0.0
            charge_opposites(tables, room, claims, mirror)
            if spare > 0:
                charge_prices(tables, room, claims, spare)
            if not _is_enough(tables, room):
                depth -= 1
                continue
            if weigh(tables, room, depth, mirror, spare):
                source = depth
                continue
            side, position = best_cut(grid, room, cap - spent, goal == ANY_POINT)
            if side < 0:  # every open test was on the way to leaves that are too low
                source = depth
                continue
        needed = max(2 * spans[depth + 1, 0] - spans[depth, 0], 2 * spans[depth + 1, 1] - spans[depth, 1])
        if depth + 2 == len(spans) or needed >= len(room.links):
            return CRAMPED
        for each in range(len(box)):
            boxes[depth + 1, each] = box[each]
        for tree in range(len(entries)):
            room.gaps[depth + 1, tree] = room.gaps[depth, tree]
            room.bases[depth + 1, tree] = room.bases[depth, tree]
        boxes[depth + 1, side] = snapped(grid, sides, side, position)
        box[side ^ 1] = max(box[side ^ 1], snapped(grid, sides, side ^ 1, mirror - position + 1))
        source, depth = depth, depth + 1
    return FINISHED


@subroutine
def _place(grid: Grid, starts: Starts, sides: Array, row: int) -> float:
    """Note where a row starts on each side. Returns the price of going as far as its bounds allow."""
    mirror, dearest = len(grid.edges) - 1, 0.0
    for side in range(len(sides)):
        home = starts.homes[row, side >> 1]
        sides[side]["home"] = sides[side]["aim"] = mirror - home if side & 1 else home
        if grid.is_priced:
            sides[side]["origin"] = origin = starts.origins[row, side]
            sides[side]["least"] = price_of_step(grid, side, starts.forced[row, side] - origin)
            price = price_at(grid, sides, side, starts.fars[side, row])
            dearest = dearest + price if grid.is_summed else max(dearest, price)
    return dearest


def _search_rows(
    tables: Tables,
    outlook: Array,
    grid: Grid,
    starts: Starts,
    results: Results,
    whole: BoxRoom,
    room: Room,
    image: Image | None,
    goal: int,
    effort: int,
    rows: tuple[int, int],
    allowed: Array,
) -> None:
    """Give each open row in that range about `effort` steps, until all work passes `allowed[0]`.

    Another thread may lower that, or search other rows.
    """
    room.spans[0, 0] = ROOT + 1
    for row in range(rows[0], rows[1]):
        if results.outcomes[row] >= FINISHED:
            continue
        limit = results.counts[1] + effort
        results.counts[1] += _SCREEN_STEPS * len(tables.roots)
        outcome, trees = FINISHED, (tables.splits, tables.roots)
        if take_box(starts.fars, row, len(grid.edges) - 1, whole):
            outcome, trees = screen(tables, outlook, whole, grid.is_summed, goal == ANY_POINT)
        if outcome == WON:
            for column in range(len(whole.point)):
                results.wins[row, column] = whole.point[column]
        elif outcome == TIRED:
            dearest = _place(grid, starts, room.sides, row)
            # Small caps are quick to search, and a cheap win spares the search of the large ones.
            for rung in range(_RUNGS if grid.is_priced else 0, -1, -1):
                cap = starts.caps[row]
                if rung:
                    cap = min(cap, dearest) * _RUNG ** (rung * grid.power)
                outcome = _explore(
                    tables, grid, starts, results, whole, room, image, trees, row, cap, goal, limit, allowed
                )
                if outcome != FINISHED or starts.caps[row] <= cap:
                    break
        results.outcomes[row] = outcome
        if results.counts[1] > allowed[0]:
            return


# Each is compiled for its own arguments, so that a forest on plain columns pays nothing for the image.
search_rows, search_projected_rows = Kernel(_search_rows), Kernel(_search_rows)
