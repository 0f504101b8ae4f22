"""The values that each group of columns can take, without those that break a rule or a budget."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from definable.analysis.neighborhood.parts import Part
from definable.numeric.floats import batches
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import NO, OPEN
from definable.predict.branch_and_bound.boxes import Boxes, Frame
from definable.predict.listing.choices import ListedChoices
from definable.predict.listing.menus import Group, Menu, MenuTable
from definable.predict.listing.meters import Meters
from definable.predict.move_check import MoveCheck

_FEW_CHOICES = 2**10  # over all rows; so many cost less to list at once than a menu at a time
_CELLS = 2**19  # in the moves that are evaluated together


class GroupLister:
    def __init__(
        self, table: MenuTable, rows: ExactTable, meters: Meters, frame: Frame, boxes: Boxes, most: int
    ) -> None:
        """A row with more than `most` moves at one time is given up."""
        self._table, self._rows, self._meters, self._most = table, rows, meters, most
        self.is_unsure = table.is_cut  # some move was left out, or could not be decided
        self.are_rules_met = True  # no rule was left in doubt
        values, columns = table.values, table.columns
        slack = 0.0 if values.slack is None else 2 * values.slack
        self._is_ruled_out = values.floats + slack < boxes.lower.T[:, columns]
        self._is_ruled_out |= (values.floats - slack > boxes.upper.T[:, columns]) | self.is_unsure[:, None]
        self._spent = meters.of_values(columns, values, frame, boxes)

    def lists(
        self, groups: Sequence[Group], limits: Array, check: Callable[[tuple[Part, ...]], MoveCheck]
    ) -> list[ListedChoices]:
        """One for each group, or for several small ones together."""
        lists = []
        for bundle in self._runs([group.menus for group in groups]):
            menus = [menu for group in groups[bundle] for menu in group.menus]
            rules = [due for group in groups[bundle] for due in group.rules]
            choices = None
            for run in self._runs([[menu] for menu in menus]):
                offered = self._offered(menus[run], limits)
                if choices is not None:
                    offered = choices.extended(offered, *self.paired(choices, offered))
                    offered = offered.take(
                        np.flatnonzero(~(offered.spent > limits[:, offered.owner]).any(axis=0))
                    )
                due = tuple(itertools.chain(*rules[run]))
                choices = self._within_rules(offered, check(due)) if due and len(offered) else offered
            assert choices is not None
            lists.append(choices)
        return lists

    def _runs(self, items: Sequence[Sequence[Menu]]) -> Iterator[slice]:
        """Neighbors that have few choices together, and the others alone."""
        start, count = 0, len(self._rows)
        for place, menus in enumerate(items):
            size = math.prod(self._table.cells[menu].shape[1] or 1 for menu in menus)
            if (count := count * size) > _FEW_CHOICES and place:
                yield slice(start, place)
                start, count = place, len(self._rows) * size
        yield slice(start, None)

    def _offered(self, menus: Sequence[Menu], limits: Array) -> ListedChoices:
        cells, *others = (self._table.cells[menu] for menu in menus)
        for other in others:
            places = np.divmod(np.arange(cells.shape[1] * other.shape[1]), other.shape[1] or 1)
            cells = np.concatenate([cells[:, places[0]], other[:, places[1]]])
        spent = self._meters.total(self._spent[:, :, cells])
        is_out = self._is_ruled_out[:, cells].any(axis=1) | (spent > limits[:, :, None]).any(axis=0)
        owner, entries = np.nonzero(~is_out)
        return ListedChoices(owner, cells[:, entries], spent[:, owner, entries])

    def _within_rules(self, choices: ListedChoices, rules: MoveCheck) -> ListedChoices:
        verdicts = np.concatenate(
            [rules.verdicts(*self.moves(choices.view(b))) for b in self.batches(choices)]
        )
        self.are_rules_met &= OPEN not in verdicts
        return choices.take(verdicts != NO)

    def paired(self, first: ListedChoices, second: ListedChoices) -> tuple[Array, Array, Array]:
        """The places of the pairs, and what they spend. A row with too many is given up."""
        rows = len(self._rows)
        self.is_unsure |= first.counts(rows) * second.counts(rows) > self._most
        if self.is_unsure.any():
            kept = np.flatnonzero(~self.is_unsure[first.owner])
            mine, theirs = first.take(kept).pairs(second, rows)
            mine = kept[mine]
        else:
            mine, theirs = first.pairs(second, rows)
        spent = self._meters.sum(first.spent.take(mine, axis=1), second.spent.take(theirs, axis=1))
        return mine, theirs, spent

    def batches(self, choices: ListedChoices) -> Iterator[slice]:
        return batches(len(choices), 1 + _CELLS // self._rows.floats.shape[1])

    def moves(self, choices: ListedChoices) -> tuple[ExactTable, ExactTable]:
        """The rows and their points, for at least one choice. The columns that it leaves out stay."""
        rows, cells = self._rows[choices.owner], self._table.values[choices.owner[:, None], choices.cells.T]
        return rows, rows.with_columns(self._table.columns[choices.cells[:, 0]], cells)
