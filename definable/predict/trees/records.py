"""What the kernel is given, what it gives back, and its scratch space.

Each column has two sides, 2·column for up and the next for down. A position is a cell as one side counts
it: cell c is position c going up, and `mirror - c` going down. So a box is one least position for each side,
and every test on the way to a leaf reads "this side is at that position or further".
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array

# A search runs out of steps or of memory, looks at every box, or ends at a win if any move will do.
TIRED, CRAMPED, FINISHED, WON = range(4)
# What is wanted: any point of the box, any move without needless steps, or the cheapest move.
ANY_POINT, ANY_MOVE, CHEAPEST = range(3)
BINS = 16  # of a column's range, among which a cut is chosen
COINS = 64  # into which the price that a box leaves is cut

DEAD, ROOT = 0, 1  # the links above the leaves that miss the box, and above those that fill it
LOW_HALF = 2**32 - 1

# The rows of the tables by tree, which are no records so that their loops run on vectors.
BEST, LEAST, HERE, FLOOR, CHARGED, CHOSEN, ALIVE = range(7)
WORTH, SCALE, TOTAL, UNIT = range(4)

# A link is a test that the box leaves open, below its parent. `before` is the same side's position above it.
LINK = np.dtype([(name, np.uint32) for name in ("parent", "side", "position", "before")], align=True)
LEAF = np.dtype([("value", np.int64), ("link", np.uint32), ("tree", np.uint32)], align=True)
PATH = np.dtype(
    [("amount", float), ("weight", float), ("changes", np.int32), ("is_away", np.int32)], align=True
)
# The best value below a link or in a whole tree, and the best below any other of its children.
BRANCH = np.dtype([("top", np.int64), ("second", np.int64), ("tree", np.uint32), ("parent", np.uint32)])
CLAIM = np.dtype(
    [
        ("loss", np.int64),
        *[(name, np.uint32) for name in ("tree", "side")],
        *[(name, np.int32) for name in ("position", "coins", "next")],  # the last chains those of a side
    ],
    align=True,
)
SIDE = np.dtype(
    [
        *[(name, np.int64) for name in ("home", "aim", "low", "far", "near", "unchanged", "shift")],
        *[(name, np.int64) for name in ("claim", "claimed")],  # the latest claim, and the farthest position
        *[(name, float) for name in ("origin", "least", "paid")],
    ],
    align=True,
)


class Grid(NamedTuple):
    """The moves as the search sees them. It may allow more moves, and charge less, than the neighborhood."""

    edges: Array  # by position, a lower bound on the allowed values there and beyond, times the side's sign
    snaps: Array  # by position, the first one from there on that holds an allowed value
    weights: Array  # by side: a step costs weight·length^power
    power: float
    is_summed: bool  # else a move costs as much as its dearest step
    is_priced: bool
    counted: Array  # by side, whether a change counts towards `most_changes`
    most_changes: int
    group_ends: Array  # of the one-hot groups in `members`
    members: Array  # a row for each: its side up, and the cells of 0 and 1


class Starts(NamedTuple):
    """The arrays of floats by side have no rows if moves have no price."""

    homes: Array  # by row and column, the cell of the row itself
    fars: Array  # by side and row, the farthest position
    origins: Array  # by row and side, an upper bound on the row's value times the side's sign
    forced: Array  # by row and side, a lower bound on the moved value times that sign
    caps: Array  # dearer moves do not count; a win lowers it, if the cheapest is wanted
    safe: Array  # a move up to this price is very likely within the budget


class Results(NamedTuple):
    outcomes: Array
    wins: Array  # by row and column, the cells of the last win, or -1
    doubts: Array  # a row each: the person and then the cells, of a point that only exact arithmetic decides
    counts: Array  # the doubts so far, and the work done


class BoxRoom(NamedTuple):
    """Scratch space for the trees on a row's whole box."""

    first: Array  # by column, the first cell of the box
    last: Array
    point: Array  # by column, the cells that are tried
    pulls: Array  # by column, how much better its last cell looks than its first
    trend: Array  # the sum of the pulls so far
    entries: Array  # by tree, a node that the whole box reaches
    reached: Array  # by tree, the leaf of the point
    pruned: Array  # the splits that cut the box
    outlook: Array  # of those
    slots: Array  # the root of each pruned tree, and then two children for each split that cuts the box
    forks: Array  # the slots of those splits
    queue: Array


class Room(NamedTuple):
    """Scratch space for the search. The links and leaves of each depth follow those of the depth before."""

    links: Array
    leaves: Array
    spans: Array  # by depth, where its links and its leaves start
    boxes: Array  # by depth and side
    gaps: Array  # by depth and tree, whether leaves were left out for their low value
    bases: Array  # by depth and tree, the value of the leaf that fills the box, or else the least of all
    paths: Array  # by link, what all its tests come to
    renamed: Array  # by link, its place in the next lists; between those, scratch space
    queues: Array  # three lists of a node in the high half, and a link in the low half
    trees: Array  # whole numbers
    shares: Array  # and floats
    branches: Array
    claims: Array
    savings: Array  # two lists by coins
    highest: Array  # by test, at least the sum at each point of the box that wins
    needs: Array  # by test, the least sum that can win in the box
    nearest: Array  # by test, the sum at the box's point `near`, or less if that point loses
    sides: Array
    prices: Array  # by position
    losses: Array  # by side and bin
    cuts: Array  # by column and bin
    strains: Array  # the weight of the leaves that spending each share of the spare price would lose
