"""The values that each column can take, and the groups of columns that rules tie together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from definable.algebra.reals import to_fmpq
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import (
    Alternatives,
    ColumnBound,
    FixedColumn,
    LimitedChanges,
    LinearRow,
    ListedValues,
    NormBall,
    OneHot,
    Part,
    Prices,
    WholeNumber,
)
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rational import exact_values
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable, objects
from definable.predict.links import Links
from definable.predict.listing.choices import MOST_AT_ONCE, TooMany
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, Node, Op

MOST_VALUES = 4_096  # on one menu
_WIDEST_LINK = 6  # menus
_WHOLE_FLOATS = 2.0**52


@dataclass(frozen=True, eq=False)
class Menu:
    """Every allowed move gives these columns one of its entries. It may have entries that are not allowed."""

    columns: tuple[int, ...]
    entries: Sequence[tuple[Node, ...]]  # terms of the row, one for each column
    has_whole_numbers: bool = False  # its one column may also take any whole number within its bounds
    source: Part | None = None  # a part that all its entries satisfy


@dataclass(frozen=True)
class Group:
    """Menus that rules tie together. Each comes with the rules that can be tested once it is chosen from."""

    menus: Sequence[Menu]
    rules: Sequence[Sequence[Part]]


class MenuTable:
    """The values on all menus, with a row for each row. A place in a row is a cell."""

    def __init__(
        self, menus: Sequence[Menu], inputs: Sequence[Node], rows: ExactTable, lower: Array, upper: Array
    ) -> None:
        """Raises `NotRational`, and `TooMany` unless there is only one row."""
        terms = [term for menu in menus for entry in menu.entries for term in entry]
        columns = [column for menu in menus for _ in menu.entries for column in menu.columns]
        self.is_cut = np.zeros(len(rows), bool)  # it has more whole numbers than fit, and gets only some
        self.cells: dict[Menu, Array] = {}  # one row a column of the menu, and one column an entry
        start, runs = 0, []
        for menu in menus:
            size = len(menu.columns) * len(menu.entries)
            cells, start = np.arange(start, start + size, dtype=np.int32), start + size
            if menu.has_whole_numbers:
                first, last = np.ceil(lower[menu.columns[0]]), np.floor(upper[menu.columns[0]])
                counts = np.where(np.abs(first) + np.abs(last) < _WHOLE_FLOATS, last - first + 1, np.inf)
                self.is_cut |= counts > MOST_VALUES
                runs.append((first, length := int(counts.max(initial=0, where=counts <= MOST_VALUES))))
                cells = np.append(cells, np.arange(len(columns), len(columns) + length, dtype=np.int32))
                columns += menu.columns * length
            self.cells[menu] = cells.reshape(-1, len(menu.columns)).T
        if len(rows) > 1 and len(rows) * len(columns) > 2 * MOST_AT_ONCE:
            raise TooMany
        self.columns, self.values = np.array(columns, int), _table(terms, inputs, rows)
        if runs:
            whole = [ExactTable(first[:, None] + np.arange(length)) for first, length in runs]
            self.values = ExactTable.beside([self.values, *whole])


class ListingPlan:
    """How to list the moves. A column without a menu follows from the others by the `equations`."""

    @staticmethod
    def of(moves: MoveSet) -> ListingPlan | None:
        menus = _menus(moves)
        listed = {column for menu in menus for column in menu.columns}
        followers = [j for j in range(len(moves.at.inputs)) if j not in listed and j not in moves.at.fixed]
        equations = [part for part in moves.of(LinearRow) if part.relation is Op.EQ]
        if not menus or len(followers) > len(equations):
            return None
        weights = [dict(zip(part.columns, part.weights)) for part in equations]
        matrix = [[to_fmpq(row.get(j, Fraction(0))) for j in followers] for row in weights]
        if followers and fmpq_mat(matrix).rank() < len(followers):
            return None
        return ListingPlan(moves, menus, followers, Links(equations, moves.at.inputs))

    def __init__(self, moves: MoveSet, menus: list[Menu], followers: list[int], equations: Links) -> None:
        self.followers, self.equations = followers, equations
        self.menus, met = menus, {menu.source for menu in menus}
        others = [part for part in moves.parts if part not in met and not isinstance(part, FixedColumn)]
        places = {column: place for place, menu in enumerate(menus) for column in menu.columns}
        rules = {
            part: read
            for part in others
            if _is_rule(part, moves) and set(part.columns).isdisjoint(followers)
            if (read := {places[column] for column in part.columns if column in places})
        }
        # A wide link would tie many menus into one group, with a long list. A meter serves it better.
        self.metered = [
            p for p, read in rules.items() if len(read) > _WIDEST_LINK and isinstance(p, LinearRow)
        ]
        rules = {part: read for part, read in rules.items() if part not in self.metered}
        # What a listed move must still be checked for, besides any rule that was left in doubt.
        self.rules, self.unmet = tuple(rules), tuple(part for part in others if part not in rules)
        # The menus of small rules come first, so that those rules cut the list while it is short.
        order = list(
            dict.fromkeys(
                [*(p for read in sorted(rules.values(), key=len) for p in sorted(read)), *range(len(menus))]
            )
        )
        leaders = list(range(len(menus)))
        for read in rules.values():
            merged = {leaders[place] for place in read}
            leaders = [min(merged) if leader in merged else leader for leader in leaders]
        due: dict[int, list[Part]] = {}
        for part, read in rules.items():
            due.setdefault(max(read, key=order.index), []).append(part)
        members = [[place for place in order if leaders[place] == leader] for leader in sorted(set(leaders))]
        self.groups = [Group([menus[p] for p in own], [due.get(p, ()) for p in own]) for own in members]


def _is_rule(part: Part, moves: MoveSet) -> bool:
    """Menus, bounds and meters see to the other parts."""
    kinds = (
        FixedColumn | ColumnBound | ListedValues | WholeNumber | OneHot | NormBall | Prices | LimitedChanges
    )
    return not isinstance(part, kinds) and not part.formula(moves.at).flags & QUANTIFIER


def _menus(moves: MoveSet) -> list[Menu]:
    inputs, taken, menus = moves.at.inputs, set(moves.at.fixed), []
    for group in moves.of(OneHot):
        if taken.isdisjoint(group.columns):
            entries = [tuple(build.num(int(j == hot)) for j in group.columns) for hot in group.columns]
            menus.append(
                Menu(
                    group.columns,
                    entries + [tuple(inputs[j] for j in group.columns)] * group.or_stays,
                    source=group,
                )
            )
            taken.update(group.columns)
    whole = {part.column: part for part in moves.of(WholeNumber)}
    finite = [part for part in moves.parts if isinstance(part, (ListedValues, OneHot, Alternatives))]
    for column, x in enumerate(inputs):
        if column in taken:
            continue
        if (values := _finite_values(finite, column, x)) is not None:
            menus.append(
                Menu((column,), [(value,) for value in values], source=ListedValues((column,), tuple(values)))
            )
        elif column in whole:
            menus.append(
                Menu((column,), [(x,)] * whole[column].or_stays, has_whole_numbers=True, source=whole[column])
            )
    return menus


def _finite_values(parts: Sequence[Part], column: int, x: Node) -> Sequence[Node] | None:
    """The shortest list that one of these parts has for the column."""
    lists: list[Sequence[Node]] = []
    for part in [part for part in parts if column in part.columns]:
        match part:
            case FixedColumn():
                lists.append([x])
            case ListedValues(values=values):
                lists.append(values)
            case OneHot(or_stays=or_stays):
                lists.append([build.ZERO, build.ONE, *[x] * or_stays])
            case Alternatives(options=options):
                found = [_finite_values(option, column, x) for option in options]
                if None not in found:
                    lists.append(list(dict.fromkeys(value for own in found for value in own or ())))
    return min((values for values in lists if len(values) <= MOST_VALUES), key=len, default=None)


def _table(terms: Sequence[Node], inputs: Sequence[Node], rows: ExactTable) -> ExactTable:
    """With a column for each term. Most of them are the same few numbers."""
    numbers = [term for term in dict.fromkeys(terms) if term.op is Op.NUM]
    others = [term for term in dict.fromkeys(terms) if term.op is not Op.NUM]
    line = ExactTable.of(objects([term.value for term in numbers]))
    tables = [line[np.tile(np.arange(len(numbers)), (len(rows), 1))]]
    if others:
        lower, upper = Terms(others, inputs).bounds(rows)
        tables.append(ExactTable(lower.T.copy()))
        if len(inexact := np.flatnonzero((lower != upper).any(axis=1))):
            exact = np.concatenate([exact_values(others[place], inputs, rows) for place in inexact])
            cells = inexact[:, None] + np.arange(len(rows)) * len(others)
            tables[1] = tables[1].with_cells(cells.ravel(), exact)
    places = {term: place for place, term in enumerate(numbers + others)}
    return ExactTable.beside(tables)[:, [places[term] for term in terms]]
