"""The typed parts of a neighborhood, laid out by column for the methods that work on arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import (
    BudgetPart,
    ColumnBound,
    FixedColumn,
    LimitedChanges,
    ListedValues,
    NormBall,
    OneHot,
    Part,
    Prices,
    RowCondition,
    WholeNumber,
)
from definable.logic.normal import requirements
from definable.predict.arrays.affine import Form
from definable.predict.arrays.column_ends import ColumnEnds
from definable.predict.float_norm import FloatNorm
from definable.predict.tidy import tidy
from definable.syntax import build
from definable.syntax.nodes import BOUND, Node, Op


@dataclass(frozen=True)
class Limit:
    """`term <= budget`, where the term depends on the move and the budget only on the row."""

    atom: Node
    term: Node
    budget: Node
    norm: FloatNorm | None


@dataclass(frozen=True)
class ChangeLimit:
    columns: list[int]
    most: int


class Region:
    """Its fields together say what the moves say, except that `is_closed` is false if a part was strict."""

    def __init__(self, moves: MoveSet) -> None:
        self.moves, self.inputs, self.moved = moves, moves.at.inputs, moves.at.moved
        self.columns = moves.at.column_of
        self.conditions: list[Node] = []  # on the row alone
        self.lower: list[list[Node]] = [[] for _ in self.moved]  # terms over the row
        self.upper: list[list[Node]] = [[] for _ in self.moved]
        self.integers: list[int] = []
        self.one_hots: list[list[int]] = []
        self.changes: ChangeLimit | None = None
        self.balls: list[Limit] = []  # with 1 ≤ p < ∞, on disjoint columns
        self._unsorted: list[Callable[[], Node]] = []  # each writes a formula, which few methods read
        self.is_closed = True
        self.cost: Limit | None = None
        charged: tuple[Part, ...] = ()
        if cost := moves.cost:
            self.cost = Limit(
                cost.test, cost.term, cost.budget, FloatNorm.of(cost.norm) if cost.norm else None
            )
            charged = cost.parts
        first = [part for part in charged[:1] if part in moves.parts]
        for part in first:
            self._add(part, self.cost)
        for part in moves.parts:
            if part not in first:
                self._add(part, None)
        self.is_sorted = not self._unsorted  # every part has a field of its own
        if cost and self.cost and self.cost.norm is None and self.is_sorted:
            self._unsorted.append(lambda: cost.test)  # the search must treat a lower cap on it as a test

    @cached_property
    def ends(self) -> list[ColumnEnds]:
        """The lower bounds and the upper ones, for arrays."""
        sides = self.lower, self.upper
        return [
            ColumnEnds([(j, e) for j, ends in enumerate(side) for e in ends], self.inputs) for side in sides
        ]

    @property
    def has_rest(self) -> bool:
        return bool(self._unsorted)

    @cached_property
    def rest(self) -> list[Node]:
        """The tests that have no field of their own."""
        return [test for write in self._unsorted for test in requirements(tidy(write()))]

    @property
    def is_convex(self) -> bool:
        """Whether it is just a closed box, cut by balls."""
        return self.is_closed and not (self.has_rest or self.integers or self.changes)

    @property
    def has_general_cost(self) -> bool:
        """Whether the balls and the bounds do not hold all that a cap on the cost says."""
        return self.cost is not None and (self.cost.norm is None or self.cost.norm.p < 1)

    def is_immutable(self, column: int) -> bool:
        return column in self.moves.at.fixed

    def _add(self, part: Part, cost: Limit | None) -> None:
        if isinstance(part, (ColumnBound, BudgetPart)) and part.strict:
            self.is_closed = False
        match part:
            case ColumnBound():
                (self.lower if part.is_lower else self.upper)[part.columns[0]].append(part.end)
            case RowCondition(test=test):
                self.conditions.append(test)
            case FixedColumn():
                self._add_range(part.column, self.inputs[part.column], self.inputs[part.column])
            case WholeNumber(or_stays=False):
                self.integers.append(part.column)
            case ListedValues():
                self._add_list(part)
            case OneHot(or_stays=False) if not any(set(part.columns) & set(g) for g in self.one_hots):
                self.one_hots.append(list(part.columns))
                for column in part.columns:
                    self._add_list(ListedValues((column,), (build.ZERO, build.ONE)))
            case LimitedChanges(columns=columns, most=most) if self.changes is None:
                self.changes = ChangeLimit(list(columns), most)
            case NormBall() | Prices():
                self._add_ball(part, cost)
            case _:
                self._add_rest(part)

    def _add_rest(self, part: Part) -> None:
        self._unsorted.append(partial(part.formula, self.moves.at))

    def _add_range(self, column: int, low: Node, high: Node) -> None:
        self.lower[column].append(low)
        self.upper[column].append(high)

    def _add_list(self, part: ListedValues) -> None:
        values = part.values
        if values[-1].op is Op.NUM:
            self._add_range(part.column, values[0], values[-1])
        else:
            self._add_range(part.column, build.min_(*values), build.max_(*values))
        is_whole = all(value.op is Op.NUM and value.value.denominator == 1 for value in values)
        if is_whole and part.column not in self.integers:
            self.integers.append(part.column)
        if len(values) > 1 and not (is_whole and values[-1].value - values[0].value < len(values)):
            self._add_rest(part)

    def _add_ball(self, part: NormBall | Prices, cost: Limit | None) -> None:
        """The cost's own ball is kept in the cost's unit."""
        if (limit := cost) is None or limit.norm is None:
            formula = part.formula(self.moves.at)
            limit = Limit(formula, formula.args[1], part.budget, FloatNorm.of(part.norm))
        if (norm := limit.norm) is None:
            self._add_rest(part)
            return
        overlaps = any(ball.norm and ball.norm.scales.keys() & norm.scales.keys() for ball in self.balls)
        if not overlaps:
            self.balls.append(Limit(limit.atom, limit.term, limit.budget, norm.convex()))
        if overlaps or norm.p < 1:
            self._add_rest(part)
            for column, scale in norm.scales.items() if norm.downs is None else ():
                reach, x = build.div(norm.radius(limit.budget), scale), self.inputs[column]
                self._add_range(column, build.sub(x, reach), build.add(x, reach))


def split_form(form: Form) -> tuple[Form, Form]:
    """The part that depends on the move, and the rest."""
    moving = {term: weight for term, weight in form.weights.items() if term.flags & BOUND}
    fixed = {term: weight for term, weight in form.weights.items() if term not in moving}
    return Form(moving, 0 * form.offset), Form(fixed, form.offset)
