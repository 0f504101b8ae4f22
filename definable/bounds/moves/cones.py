"""Covers of weight space by convex cones, on each of which one vertex of a polyhedron of moves is best."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpz_poly

from definable import theorems
from definable.analysis.neighborhood.known_rows import KnownRows
from definable.analysis.neighborhood.parts import (
    LinearRow,
)
from definable.bounds.moves.wording import named
from definable.bounds.rounding import show_count
from definable.reason import Reason
from definable.syntax.nodes import Node, Op


@dataclass(frozen=True)
class Cover:
    """Two covers with one key have the same cones, so they count once."""

    key: Hashable
    count: int
    reason: Reason = field(compare=False)


def by_sign(columns: Sequence[int], rows: KnownRows, equation: LinearRow | None = None) -> Cover:
    """The two halves in which a weight rises or falls along the one line that these columns move on."""
    reason = Reason(
        f"2 cones settle the best move of {named(columns, rows.at)}",
        conditions=("this is item 1",),
        by=theorems.SPENDING,
    )
    return Cover(("sign", equation, *columns), 2, reason)


class PricedColumn(NamedTuple):
    column: int
    prices: tuple[Node | None, Node | None]  # down and up; None if the column cannot go that way
    is_limited: bool  # by more than its budget and its direction


def by_order(columns: Sequence[PricedColumn], rows: KnownRows) -> Cover:
    """One budget with constant prices is spent greedily, so only the order of gain over price matters."""
    signs, optional, required, unlimited, may_end = 1, 0, 0, 0, True
    for _, prices, is_limited in columns:
        ways = [price for price in prices if price is not None]
        paid = [price for price in ways if rows.lowest(price) > 0]
        if len(paid) < len(ways):  # the sign settles a way that is free
            signs *= 2
            is_limited = True
            paid = [price for price in ways if rows.highest(price) > 0]
        if not is_limited:
            unlimited += len(paid)
            may_end &= len(paid) < 2
        elif len(paid) == 2:
            required += 1
        else:
            optional += len(paid)
    complete = _ordered_sets(fmpz_poly([0, 2]) ** required * fmpz_poly([1, 1]) ** optional) * may_end
    stopped = unlimited and unlimited * _ordered_sets(
        fmpz_poly([1, 2]) ** required * fmpz_poly([1, 1]) ** optional
    )
    count = signs * (complete + stopped)
    limited = [each.column for each in columns if each.is_limited]
    reason = Reason(
        f"{show_count(count)} cones, one for each order of spending, settle the best move of "
        f"{named([each.column for each in columns], rows.at)}",
        conditions=(
            f"an interval limits {named(limited, rows.at) or 'no column'}",
            f"this is item 2, with f = {signs.bit_length() - 1}, p = {required}, q = {optional}, u = "
            f"{unlimited} and e = {int(may_end)}",
        ),
        by=theorems.SPENDING,
    )
    return Cover(("order", *columns), count, reason)


def along_a_row(row: LinearRow, columns: Sequence[int], rows: KnownRows) -> Cover:
    """A box and one linear row: from the corner where the row is least, each column has one price."""
    count = _ordered_sets(fmpz_poly([0 if row.relation is Op.EQ else 1, 1]) ** len(columns))
    reason = Reason(
        f"{show_count(count)} orders settle the best move of {named(columns, rows.at)}",
        conditions=(
            f"this is item 3, with d = {len(columns)} and "
            f"{'an equation' if row.relation is Op.EQ else 'an inequality'}",
        ),
        by=theorems.SPENDING,
    )
    return Cover(("row", row.columns, row.weights, row.relation, *columns), count, reason)


def _ordered_sets(sets: fmpz_poly) -> int:
    """Σ k!·(the coefficient of z^k), where that counts the sets of k members."""
    total = 0
    for k, count in reversed(list(enumerate(sets.coeffs()))):
        total = total * (k + 1) + int(count)
    return total
