"""Choosing where to split boxes, and splitting them. The two halves always cover the box."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from definable.predict.boxes import Boxes, Frame
from definable.predict.cuts import Cuts
from definable.predict.goal import Goal, Outlook
from definable.predict.rounding import Array

_THINNEST = 2.0**-36  # of the size of its ends
_NEARLY_WHOLE = 1e-6


def split(
    goal: Goal, boxes: Boxes, frame: Frame, outlook: Outlook, misfit: Array, unrounded: Array
) -> tuple[Boxes, Array]:
    """The halves, and which boxes are not worth splitting."""
    region = goal.game.region
    widths = boxes.upper - boxes.lower
    size = np.fmin(np.abs(boxes.lower) + np.abs(boxes.upper), 1e300)
    wide = widths > _THINNEST * size + 2.0**-80
    blame = np.where(wide, np.fmax(outlook.blame, 0.0), 0.0)
    column, most = blame.argmax(axis=0), blame.max(axis=0)
    by_cut = (outlook.cut_blame > 0) & (outlook.cut_blame >= most)
    # The discrete parts of the region get every other turn while the score's bound is still loose.
    idle = most <= 0
    turn = ~by_cut & (idle | (boxes.depth % 2 == 1))
    place = np.full(len(boxes), np.nan)
    by_change = np.zeros(len(boxes), bool)
    if region.changes:
        contested, candidate = _contested(goal, boxes, frame, outlook)
        by_change = turn & contested
        column, idle, turn = np.where(by_change, candidate, column), idle & ~by_change, turn & ~by_change
    if whole := region.integers:
        misfit = np.where(wide[whole] & (misfit > _NEARLY_WHOLE), misfit, 0.0)
        chosen, worst = turn & misfit.any(axis=0), misfit.argmax(axis=0)
        column = np.where(chosen, np.array(whole)[worst], column)
        place, idle = np.where(chosen, unrounded[worst, np.arange(len(boxes))], place), idle & ~chosen
    if region.rest or whole:
        eligible = goal.relevant & bool(region.rest)
        eligible[whole] = True
        scaled = np.where(wide & eligible, widths, 0.0)
        chosen = (idle | (turn & np.isnan(place) & bool(region.rest))) & ~by_cut & scaled.any(axis=0)
        column, idle = np.where(chosen, scaled.argmax(axis=0), column), idle & ~chosen
    stuck = idle & ~by_cut
    parts = [halves_at_cuts(goal.cuts, boxes.take(by_cut), outlook.cut[by_cut])] if by_cut.any() else []
    others = np.flatnonzero(~by_cut & ~stuck)
    chosen = by_change[others], column[others], place[others]
    return Boxes.joined([*parts, *_halves(goal, boxes.take(others), frame.take(others), *chosen)]), stuck


def halves_at_cuts(cuts: Cuts, boxes: Boxes, cut: Array) -> Boxes:
    at = cuts.columns[cut], np.arange(len(boxes))
    left, right = _twins(boxes)
    left.last[at], left.upper[at] = cut, np.minimum(left.upper[at], cuts.outer_top[cut])
    right.first[at], right.lower[at] = cut + 1, np.maximum(right.lower[at], cuts.outer_bottom[cut])
    return Boxes.joined([left, right])


def _twins(boxes: Boxes) -> tuple[Boxes, Boxes]:
    """The first shares its arrays with `boxes`."""
    deeper = replace(boxes, depth=boxes.depth + 1)
    return deeper, deeper.take(np.arange(len(boxes)))


def _contested(goal: Goal, boxes: Boxes, frame: Frame, outlook: Outlook) -> tuple[Array, Array]:
    """Whether more columns could change than may, and the one that promises most."""
    changes = goal.game.region.changes
    assert changes is not None
    columns, gradient = changes.columns, outlook.gradients[0]
    x_lower, x_upper = frame.ends
    movable = ((boxes.lower < x_lower) | (boxes.upper > x_upper))[columns] & ~boxes.forced[columns]
    uphill = np.fmax(np.fmax(gradient * (boxes.upper - frame.x), gradient * (boxes.lower - frame.x)), 0.0)
    promise = np.where(movable, np.fmax((uphill + outlook.blame)[columns], 0.0), 0.0)
    spare = changes.most - boxes.forced[columns].sum(axis=0)
    return (promise > 0).sum(axis=0) > spare, np.array(columns)[promise.argmax(axis=0)]


def _halves(
    goal: Goal, boxes: Boxes, frame: Frame, by_change: Array, column: Array, place: Array
) -> tuple[Boxes, Boxes]:
    at = column, np.arange(len(boxes))
    lower, upper = boxes.lower[at], boxes.upper[at]
    top: Array = np.where(np.isnan(place), _middle(lower, upper, frame.x[at]), place)
    whole = np.isin(column, goal.game.region.integers) & (np.abs(top) < 2.0**52)
    top = np.where(whole, np.minimum(np.floor(top), upper - 1), top)
    bottom = np.where(whole, top + 1, top)
    left, right = _twins(boxes)
    if by_change.any():  # on the left the column stays, and on the right it counts as changed
        x_lower, x_upper = frame.ends
        left.lower[at] = np.where(by_change, np.maximum(lower, x_lower[at]), lower)
        top, bottom = np.where(by_change, x_upper[at], top), np.where(by_change, lower, bottom)
        right.forced[at] |= by_change
    left.upper[at], right.lower[at] = np.minimum(upper, top), np.maximum(lower, bottom)
    return left, right


def _middle(lower: Array, upper: Array, x: Array) -> Array:
    """An endless side is cut at a distance from the row that grows with each split."""
    outward = np.where(np.isinf(upper), lower + 1 + 3 * np.abs(lower - x), upper - 1 - 3 * np.abs(upper - x))
    middle = np.where(np.isinf(lower) | np.isinf(upper), outward, 0.5 * lower + 0.5 * upper)
    return np.where(np.isfinite(middle), middle, np.nan_to_num(x))
