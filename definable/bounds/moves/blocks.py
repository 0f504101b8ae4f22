"""The best moves against a halfspace, worked out for each block of linked columns."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from definable import theorems
from definable.analysis.neighborhood.choices import Choices
from definable.analysis.neighborhood.known_rows import KnownRows
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import (
    Alternatives,
    ColumnBound,
    FixedColumn,
    LimitedChanges,
    NormBall,
    Part,
    Prices,
    QuadraticCost,
)
from definable.bounds.moves.response import Response, columns_of, either, is_priced, together
from definable.bounds.moves.slices import Slice, on_a_line
from definable.bounds.moves.wording import choice_counts, named
from definable.bounds.rounding import show_count
from definable.reason import Reason
from definable.syntax.linking import linked_groups

_MOST_OPTIONS = 200  # of unions, over one class


class Responder:
    """Describes the best moves against a halfspace that reads some columns."""

    def __init__(self, moves: MoveSet, rows: KnownRows, read: Collection[int]) -> None:
        self._moves, self._rows, self._read = moves, rows, read
        self._by_gains, self._options_left = False, 0
        self._by_choices: dict[tuple[Part, ...], Response | None] = {}

    def response(self, by_gains: bool) -> Response | None:
        """With `by_gains` it spends coordinates where it has the choice, and otherwise cones.

        None means that some block has no known shape.
        """
        self._by_gains, self._options_left = by_gains, _MOST_OPTIONS
        return self._of_parts(self._moves.parts, self._read, in_union=False)

    def _of_parts(self, parts: Sequence[Part], columns: Collection[int], in_union: bool) -> Response | None:
        """Each of `columns` that no part reads may go anywhere, and is a block of its own.

        Inside a union, no gain is common to all candidates.
        """
        moving = [part for part in parts if part.columns]
        links = linked_groups([[self._rows.at.moved[j] for j in part.columns] for part in moving])
        blocks: dict[int, list[Part]] = {}
        for link, part in zip(links, moving):
            blocks.setdefault(link, []).append(part)
        limited = [(block, columns_of(block)) for block in blocks.values()]
        unlimited = sorted(set(columns).difference(columns_of(moving)))
        responses = []
        for block, own in (*limited, *[([], [j]) for j in unlimited]):
            if (found := self._of_block(block, own, in_union)) is None:
                return None
            responses.append(found)
        return together(responses)

    def _of_block(self, parts: list[Part], columns: list[int], in_union: bool) -> Response | None:
        fixed = {part.column for part in parts if isinstance(part, FixedColumn)}
        if not any(j in self._read for j in columns) or fixed.issuperset(columns):
            return Response()
        is_shift = all(map(self._rows.reads_only_the_step, parts))
        if is_shift and not in_union:
            return Response(shifts=True, steps=(self._gain(columns, "is the same for all rows", 1),))
        if len(columns) == 1:
            one_gain = Response(gains=1, steps=(self._gain(columns, "is a multiple of its range", 2),))
            return one_gain if self._by_gains else on_a_line(columns, self._read, self._rows)
        if union := next((part for part in parts if isinstance(part, Alternatives)), None):
            return self._of_union(union, [part for part in parts if part is not union])
        shift = self._gain(columns, "is the same for all rows, and counts as a gain within a union", 1)
        by_gains = Response(gains=1, steps=(shift,)) if is_shift else self._as_gains(parts, in_union)
        if by_gains is not None and self._by_gains:
            return by_gains
        if (key := tuple(parts)) not in self._by_choices:
            choices = Choices(parts, self._rows)
            options = (self._of_choices(parts, choices, relaxed) for relaxed in (None, *_widest(choices)))
            self._by_choices[key] = min(
                filter(None, options), key=lambda each: (each.candidates, each.cones), default=None
            )
        found = self._by_choices[key]
        return found if found and found.candidates == 1 else by_gains or found

    def _gain(self, columns: Sequence[int], what: str, line: int) -> Reason:
        claim = f"the gain from moving {named(columns, self._rows.at)} {what}"
        return Reason(claim, conditions=(f"this is line {line} of its table",), by=theorems.GAINS)

    def _of_union(self, union: Alternatives, others: list[Part]) -> Response | None:
        self._options_left -= len(union.options)
        responses = []
        for option in union.options:
            if self._options_left < 0:
                return None
            found = self._of_parts([*others, *option], union.columns, in_union=True)
            if found is None or found.curved:
                return None
            responses.append(found)
        found, counts = either(responses), " + ".join(show_count(each.candidates) for each in responses)
        claim = f"the options for {named(union.columns, self._rows.at)} have {counts} candidates"
        return replace(found, steps=(*found.steps, Reason(claim, by=theorems.SLICES)))

    def _as_gains(self, parts: list[Part], in_union: bool) -> Response | None:
        """One budget that scales the moves, or one with prices and a single column that has other limits."""
        rows = self._rows
        budgets = [part for part in parts if isinstance(part, NormBall | Prices | QuadraticCost)]
        if len(budgets) != 1 or len((budget := budgets[0]).columns) < len(columns_of(parts)):
            return None
        if isinstance(budget, Prices) and not all(rows.lowest(p) > 0 for p in (*budget.ups, *budget.downs)):
            return None
        limits = [part for part in parts if part is not budget and not rows.only_sets_a_direction(part)]
        if all(isinstance(part, LimitedChanges) for part in limits):
            return Response(gains=1, steps=(self._gain(budget.columns, "is a multiple of the radius", 3),))
        if not is_priced(budget) or len(limited := columns_of(limits)) > 1 or not rows.may_stay(limits):
            return None
        step = self._gain(limited, "is a multiple of its longest step up or down", 4)
        shifts = budget.budget.is_closed and not in_union
        return Response(gains=2 if shifts else 3, shifts=shifts, steps=(step,))

    def _of_choices(self, parts: list[Part], choices: Choices, relaxed: int | None) -> Response | None:
        """Count the values of the discrete columns but `relaxed`, and describe what they leave."""
        groups = [group for group in choices.groups if group != (relaxed,)]
        if any(choices.size(group) == math.inf for group in groups):
            return None
        settled = {j for group in groups for j in group}
        inner = Slice(parts, settled, self._moves, self._rows, self._read).response(relaxed)
        if inner is None:
            return None
        one_way = [j for j, *others in groups if not others and self._goes_one_way(j, parts, choices)]
        count = choices.count(groups, one_way) * choices.subsets(settled)
        kinds = (("discrete", settled), ("by item 1 of Lemma M12, only the way of their weights", one_way))
        step = Reason(
            f"a row has at most {show_count(count)} choices of discrete values and of columns to change",
            conditions=(
                *(f"{kind}: {named(columns, self._rows.at)}" for kind, columns in kinds if columns),
                *choice_counts(choices, groups, self._rows.at, one_way),
                "by Lemma M12, each choice is a candidate of its own",
            ),
            by=theorems.CHOICES,
        )
        signs = [on_a_line([j], self._read, self._rows) for j in one_way]
        return together([Response(count, steps=(step,) * (count > 1)), *signs, inner])

    def _goes_one_way(self, j: int, parts: list[Part], choices: Choices) -> bool:
        """Whether staying beats a step against the weight, and leaving those steps out saves something."""
        joint = (part for part in parts if len(part.columns) > 1 and j in part.columns)
        return (
            choices.size((j,), one_way=True) < choices.size((j,))
            and all(isinstance(part, NormBall | Prices | LimitedChanges) for part in joint)
            and self._rows.may_stay(choices.own[j])
        )


def _widest(choices: Choices) -> list[int]:
    """The column with the most values, if there is one whose values are not an interval."""
    sizes = {j: choices.size((j,)) for j, *others in choices.groups if not others}
    grouped = {j for group in choices.groups for j in group}
    for j, own in choices.own.items():
        if j not in grouped and not all(isinstance(part, ColumnBound | FixedColumn) for part in own):
            sizes[j] = math.inf
    return [max(sizes, key=sizes.__getitem__)] if sizes else []
