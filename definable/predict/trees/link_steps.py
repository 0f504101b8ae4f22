"""The links of a blend as steps over whole sums, and what those ask of each sum in a box."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import subroutine


class LinkTables(NamedTuple):
    """The links read the sums of the last tests."""

    ends: Array  # 0, and then that of each link's steps
    knots: Array  # the least sum of each step
    lows: Array  # at sums that were rounded down, the blend holds if these add up to 0 or more
    highs: Array  # at sums that were rounded up, it fails if these add up to less


NO_LINKS = LinkTables(np.zeros(1, np.int64), *np.zeros((3, 0), np.int64))


@subroutine
def _last_step(links: LinkTables, link: int, table: Array, value: int) -> int:
    """The link's last step whose entry in a rising table is at most the value, or else its first."""
    low, high = links.ends[link], links.ends[link + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if table[middle] <= value else (low, middle)
    return int(low)


@subroutine
def height(links: LinkTables, heights: Array, tests: int, test: int, total: int) -> int:
    """The low or high of a test's link at that sum, or 0 if it has no link."""
    link = test + len(links.ends) - 1 - tests
    return int(heights[_last_step(links, link, links.knots, total)]) if link >= 0 else 0


@subroutine
def spare_height(links: LinkTables, sums: Array) -> int:
    """The total of the highs. It is 0 without a blend."""
    spare = 0
    for test in range(len(sums)):
        spare += height(links, links.highs, len(sums), test, sums[test])
    return spare


@subroutine
def raise_needs(links: LinkTables, highest: Array, needs: Array) -> bool:
    """Ask of each sum enough for the blend, beside the others' highest. Returns whether those are enough."""
    spare, first = spare_height(links, highest), len(needs) + 1 - len(links.ends)
    for test in range(first, len(needs) if spare >= 0 else 0):
        wanted = height(links, links.highs, len(needs), test, highest[test]) - spare
        short = _last_step(links, test - first, links.highs, wanted - 1)
        if links.highs[short] < wanted:
            needs[test] = links.knots[short + 1]
    return spare >= 0
