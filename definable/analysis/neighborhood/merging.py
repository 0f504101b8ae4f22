"""Parts that together are one plainer part, under `and` and under `or`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from definable.analysis.linear import summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.parts import (
    IMPOSSIBLE,
    Alternatives,
    ColumnBound,
    ColumnPart,
    FixedColumn,
    LimitedChanges,
    LinearRow,
    ListedValues,
    OneHot,
    Part,
    RowCondition,
    WholeNumber,
)
from definable.syntax import build
from definable.syntax.build import ONE, ZERO
from definable.syntax.nodes import Node, Op

MOST_LISTED = 1_000  # a whole number with more values than this between its bounds is not listed
_MOST_COMPARED = 8  # bounds on one column
_REMEMBERED = 512  # columns
_AFFINE = frozenset({Op.ADD, Op.MUL})


def all_of(parts: Iterable[Part], at: Coordinates) -> list[Part]:
    """Equivalent parts: conditions on the row, then joint parts, then those of each column in turn."""
    by_column: dict[int, list[Part]] = {}
    joint: list[Part] = []
    for part in dict.fromkeys(parts):
        (by_column.setdefault(part.columns[0], []) if isinstance(part, ColumnPart) else joint).append(part)
    if not joint and len(by_column) == 1 and len(own := next(iter(by_column.values()))) == 1:
        return own
    by_column = {
        j: own if _is_merged(own) else _of_column(tuple(own), at.inputs[j])
        for j, own in sorted(by_column.items())
    }
    joint = _with_changes_joined([_as_one_hot(part, by_column) for part in _with_equations(joint)])
    plain = {part.columns for part in joint if isinstance(part, OneHot) and not part.or_stays}
    joint = [p for p in joint if not (isinstance(p, OneHot) and p.or_stays and p.columns in plain)]
    for j in (j for columns in plain for j in columns if j in by_column):
        by_column[j] = [part for part in by_column[j] if not (_admits(part, ZERO) and _admits(part, ONE))]
    merged = [*joint, *[part for own in by_column.values() for part in own]]
    merged.sort(key=lambda part: not isinstance(part, RowCondition))
    return [IMPOSSIBLE] if IMPOSSIBLE in merged else list(dict.fromkeys(merged))


def _is_merged(parts: list[Part]) -> bool:
    """Whether one column has one part, or a lower bound and then an upper one that is not the same term."""
    if len(parts) != 2:
        return len(parts) == 1
    low, high = parts
    if not (isinstance(low, ColumnBound) and isinstance(high, ColumnBound)):
        return False
    return low.is_lower and not high.is_lower and low.end is not high.end


@lru_cache(maxsize=_REMEMBERED)
def _of_column(parts: tuple[Part, ...], x: Node) -> list[Part]:
    """The recogniser merges a column again in each round. Callers must not change the list."""
    columns = parts[0].columns
    bounds = _tightest([part for part in parts if isinstance(part, ColumnBound)])
    others = [part for part in parts if not isinstance(part, ColumnBound)]
    closed = [bound for bound in bounds if not bound.strict]
    lows = {bound.end for bound in closed if bound.is_lower}
    others += [listed(columns[0], [b.end], x) for b in closed if not b.is_lower and b.end in lows]
    if WholeNumber(columns) in others and (whole := _whole_numbers(bounds)) is not None:
        others.append(listed(columns[0], whole, x))
    lists = [part.values for part in others if isinstance(part, ListedValues)]
    if IMPOSSIBLE in others or not (lists or FixedColumn(columns) in others):
        is_whole = WholeNumber(columns) in others
        return [*bounds, *[part for part in others if not (is_whole and part == WholeNumber(columns, True))]]
    offered = (x,) if FixedColumn(columns) in others else min(lists, key=_row_terms_then_length)
    verdicts = {value: [_admits(part, value) for part in (*bounds, *others)] for value in offered}
    values = [value for value in offered if False not in verdicts[value]]
    doubted = {k for value in values if None in (own := verdicts[value]) for k, v in enumerate(own) if not v}
    needed = [part for k, part in enumerate((*bounds, *others)) if k in doubted]
    return [*needed, listed(columns[0], values, x)]


def _row_terms_then_length(values: Sequence[Node]) -> tuple[int, int]:
    return sum(value.op is not Op.NUM for value in values), len(values)


def listed(column: int, values: Iterable[Node], x: Node) -> Part:
    """The part that gives a column these values. Its input is x."""
    if len(ordered := list(dict.fromkeys(values))) > 1:
        ordered.sort(key=lambda v: (0, v.value) if v.op is Op.NUM else (1 + (v is x), 0))
    if ordered in ([], [x]):
        return FixedColumn((column,)) if ordered else IMPOSSIBLE
    return ListedValues((column,), tuple(ordered))


def _difference(left: Node, right: Node) -> Fraction | None:
    if left.op is Op.NUM or right.op is Op.NUM:
        return left.value - right.value if left.op is right.op else None
    if left.op not in _AFFINE and right.op not in _AFFINE:
        return ZERO.value if left is right else None
    weights = summands(build.sub(left, right))
    return weights.get(ONE, Fraction(0)) if weights.keys() <= {ONE} else None


def _admits(part: Part, value: Node) -> bool | None:
    """Whether a column's part allows this moved value in every row, or in none."""
    if isinstance(part, ColumnBound):
        is_loose = part.end.op is (Op.MIN if part.is_lower else Op.MAX)
        verdicts = [_passes(part, value, end) for end in (part.end.args if is_loose else (part.end,))]
        return True in verdicts or (None if None in verdicts else False)
    if isinstance(part, ListedValues):
        is_plain = value.op is Op.NUM and part.values[-1].op is Op.NUM
        return value in part.values or (False if is_plain else None)
    if isinstance(part, WholeNumber) and value.op is Op.NUM:
        return value.value.denominator == 1 or (None if part.or_stays else False)
    return None


def _passes(bound: ColumnBound, value: Node, end: Node) -> bool | None:
    if value is end:
        return not bound.strict
    if value.op is end.op is Op.NUM:
        return (value.value > end.value) == bound.is_lower
    if (gap := _difference(value, end)) is None:
        return None
    return (gap > 0) == bound.is_lower if gap else not bound.strict


def _tightest(bounds: list[ColumnBound]) -> list[ColumnBound]:
    kept = sorted(bounds, key=lambda bound: (not bound.is_lower, bound.end.is_closed))
    has_rivals = len({bound.is_lower for bound in bounds}) < len(bounds)
    for bound in kept[:] if has_rivals and len(bounds) <= _MOST_COMPARED else ():
        rivals = (other for other in kept if other is not bound and other.is_lower == bound.is_lower)
        if any(_admits(replace(bound, strict=bound.strict and not b.strict), b.end) for b in rivals):
            kept.remove(bound)
    return kept


def _whole_numbers(bounds: list[ColumnBound]) -> list[Node] | None:
    lows, highs = (
        [b.end.value for b in bounds if b.end.op is Op.NUM and b.is_lower == side] for side in (True, False)
    )
    if not lows or not highs or min(highs) - max(lows) > MOST_LISTED:
        return None
    return list(map(build.num, range(math.ceil(max(lows)), math.floor(min(highs)) + 1)))


def _with_equations(parts: list[Part]) -> list[Part]:
    """A linear row and its opposite are an equation."""
    rows = [part for part in parts if isinstance(part, LinearRow) and part.relation is Op.GE]
    falling = {(row.columns, tuple(-w for w in row.weights)): row for row in rows if row.weights[0] < 0}
    changes: dict[Part, Part] = {}
    for row in rows:
        opposite = falling.get((row.columns, row.weights))
        if opposite and _difference(row.level, build.neg(opposite.level)) == 0:
            changes[row] = changes[opposite] = replace(row, relation=Op.EQ)
    return list(dict.fromkeys(changes.get(part, part) for part in parts)) if changes else parts


def _as_one_hot(part: Part, by_column: dict[int, list[Part]]) -> Part:
    """Whole numbers that are at least 0 and add up to 1."""

    def is_count(own: Part, others: list[Part]) -> bool:
        if isinstance(own, ListedValues):
            return all(v.op is Op.NUM and v.value.denominator == 1 and v.value >= 0 for v in own.values)
        ends = [bound.end for bound in others if isinstance(bound, ColumnBound) and bound.is_lower]
        return own == WholeNumber(own.columns) and any(end.op is Op.NUM and end.value > -1 for end in ends)

    if not isinstance(part, LinearRow) or not part.is_total or part.level is not ONE:
        return part
    groups = [by_column.get(j, []) for j in part.columns]
    return OneHot(part.columns) if all(any(is_count(p, own) for p in own) for own in groups) else part


def _with_changes_joined(parts: list[Part]) -> list[Part]:
    """If one column stays in each set of k + 1, then at most k change."""
    clauses = {p: None for p in parts if isinstance(p, LimitedChanges) and p.most == len(p.columns) - 1}
    sizes, columns = {len(clause.columns) for clause in clauses}, _columns(clauses)
    if len(clauses) < 2 or len(sizes) > 1 or len(clauses) != math.comb(len(columns), size := sizes.pop()):
        return parts
    return [LimitedChanges(columns, size - 1), *[part for part in parts if part not in clauses]]


def _columns(parts: Iterable[Part]) -> tuple[int, ...]:
    return tuple(sorted({column for part in parts for column in part.columns}))


def any_of(options: Sequence[Sequence[Part]], at: Coordinates) -> list[Part]:
    """The parts of a union. Each option has been through `all_of`."""
    kept = list(dict.fromkeys(tuple(option) for option in options if IMPOSSIBLE not in option))
    if len(kept) < 2 or () in kept:
        return [IMPOSSIBLE] if not kept else [] if () in kept else list(kept[0])
    columns = _columns(part for option in kept for part in option)
    singles = [option[0] for option in kept if len(option) == 1]
    if len(columns) == 1 and len(singles) == len(kept) and (part := _one_column(singles, at)) is not None:
        return [part]
    stays = [option for option in kept if is_staying(option)]
    size = len(kept[0])
    if len(stays) == len(kept) == math.comb(len(columns), size) and all(len(stay) == size for stay in stays):
        return [LimitedChanges(columns, len(columns) - size)]
    if 1 < size == len(kept) == len(columns) and set(kept) == {_category(columns, j) for j in columns}:
        return [OneHot(columns)]
    if len(kept) == 2 and len(stays) == 1 and len(stays[0]) == len(columns):
        only, *more = kept[kept[0] is stays[0]]
        if not more and isinstance(only, WholeNumber | OneHot) and only.columns == columns:
            return [replace(only, or_stays=True)]
    return [Alternatives(columns, tuple(kept))]


def _category(columns: tuple[int, ...], chosen: int) -> tuple[Part, ...]:
    return tuple(ListedValues((j,), (ONE if j == chosen else ZERO,)) for j in columns)


def is_staying(option: Sequence[Part]) -> bool:
    return all(isinstance(part, FixedColumn) for part in option)


def _one_column(options: list[Part], at: Coordinates) -> Part | None:
    """A union of lists is a list, and one of rays in the same direction is a ray."""
    rays = [part for part in options if isinstance(part, ColumnBound)]
    if len(rays) == len(options) and len({(ray.is_lower, ray.strict) for ray in rays}) == 1:
        return replace(rays[0], end=(build.min_ if rays[0].is_lower else build.max_)(*[r.end for r in rays]))
    if not all(isinstance(part, ListedValues | FixedColumn) for part in options):
        return None
    x = at.inputs[column := options[0].columns[0]]
    return listed(
        column, [v for p in options for v in (p.values if isinstance(p, ListedValues) else (x,))], x
    )
