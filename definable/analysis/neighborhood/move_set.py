"""The allowed moves of a class: its typed parts, and its cost."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from definable.analysis.linear import summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.cost import Cost
from definable.analysis.neighborhood.merging import all_of
from definable.analysis.neighborhood.parts import (
    Alternatives,
    ColumnBound,
    FixedColumn,
    LinearRow,
    ListedValues,
    NormBall,
    OneHot,
    Part,
    Prices,
    QuadraticCost,
    RowCondition,
    WholeNumber,
    formula_of,
)
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, VARIABLE, Node, Op, postorder
from definable.syntax.walk import free_variables

Kind = TypeVar("Kind", bound=Part)


@dataclass(frozen=True)
class MoveSet:
    """For a row in the input domain, a move is allowed, and in the domain, just if it satisfies all parts."""

    at: Coordinates
    parts: tuple[Part, ...]
    cost: Cost | None = None
    kept_totals: tuple[LinearRow, ...] = ()  # the parts that say that some columns keep their total
    spare: tuple[Part, ...] = ()  # the parts of the cost that the other parts imply

    def of(self, kind: type[Kind]) -> list[Kind]:
        """The parts of one kind, as in `moves.of(NormBall)`."""
        return [part for part in self.parts if isinstance(part, kind)]

    def has_only(self, *kinds: type[Part]) -> bool:
        return all(isinstance(part, kinds) for part in self.parts)

    @property
    def at_strictest(self) -> MoveSet:
        """The moves with each part in force that a test of the row waives, as in `x[2] > 0 or x'[1] <= 5`."""
        return replace(self, parts=tuple(inner for part in self.parts for inner in _unwaived(part)))

    @property
    def is_convex(self) -> bool:
        """Whether the kinds of the parts show that each row's moves form a convex set."""
        moves = self.at_strictest
        kinds = RowCondition, FixedColumn, ColumnBound, LinearRow, NormBall, Prices, QuadraticCost
        powers = [ball.p for ball in moves.of(NormBall)]
        return moves.has_only(*kinds) and all(p.op is Op.NUM and p.value >= 1 for p in powers)

    @property
    def is_bounded(self) -> bool:
        """Whether each row's moves are proved to form a bounded set."""
        above, below = (
            {b.column for b in self.of(ColumnBound) if b.is_lower is low} for low in (False, True)
        )
        for row in self.of(LinearRow):
            if min(row.weights) > 0 and below.issuperset(row.columns):
                above.update(row.columns)
        closed = [part for part in self.parts if isinstance(part, FixedColumn | ListedValues | NormBall)]
        return len((above & below).union(*[part.columns for part in closed])) == len(self.at.inputs)

    def is_round_in(self, columns: Collection[int]) -> bool:
        """Whether the steps of these columns range over a Euclidean ball around 0, whatever the others do."""
        own = [part for part in self.parts if not set(part.columns).isdisjoint(columns)]
        if len(columns) == 1 and len(own) == 2 and all(isinstance(part, ColumnBound) for part in own):
            low, high = (part for part in self.of(ColumnBound) if part in own)
            is_centred = summands(build.add(low.end, high.end)) == {self.at.inputs[low.column]: 2}
            return is_centred and low.is_lower != high.is_lower and low.strict == high.strict
        if len(own) != 1 or not isinstance(ball := own[0], NormBall) or not set(columns) <= set(ball.columns):
            return False
        is_alone = all(part is ball or set(part.columns).isdisjoint(ball.columns) for part in self.parts)
        return is_alone and ball.p is build.num(2) and len(set(ball.weights)) == 1

    @cached_property
    def formula(self) -> Node:
        """The one spelling of the allowed moves."""
        return formula_of(self.parts, self.at)

    @cached_property
    def variables(self) -> set[Node]:
        """Those that are free in the parts' own terms and tests."""
        plain = postorder(*[node for node in self._nodes if not node.flags & QUANTIFIER], within=VARIABLE)
        quantified = [free_variables(node) for node in self._nodes if node.flags & QUANTIFIER]
        return {node for node in plain if not node.args}.union(*quantified)

    @cached_property
    def has_quantifier(self) -> bool:
        """Whether `formula` has one, which is known without writing it."""
        return any(node.flags & QUANTIFIER for node in self._nodes)

    @cached_property
    def _nodes(self) -> list[Node]:
        nodes: list[Node] = []
        for part in self.parts:
            if isinstance(part, ColumnBound):
                nodes.append(part.end)
            elif isinstance(part, ListedValues):
                nodes += part.values
            elif isinstance(part, NormBall):
                nodes += (part.budget, part.p, *part.weights)
            elif not isinstance(part, FixedColumn):
                nodes.append(part.level if isinstance(part, LinearRow) else part.formula(self.at))
        return nodes

    @cached_property
    def shortest_formula(self) -> Node:
        """The same without the spare parts, for an engine that asks for no cost."""
        return formula_of([part for part in self.parts if part not in self.spare], self.at)

    def without_exceptions(self, *kinds: type[Part]) -> RegularRows | None:
        """The plainer moves of the rows that already meet each bound, list or group that lets them stay.

        With `kinds`, only those parts are made plain. None means that no part has such an exception.
        """
        at = self.at
        plain = [_plain(part, at) if isinstance(part, kinds or Part) else part for part in self.parts]
        if not (tightened := [new for old, new in zip(self.parts, plain) if new is not old]):
            return None
        parts = all_of(plain, at)
        return RegularRows(tightened, replace(self, at=known_from(parts, at), parts=tuple(parts)))


class RegularRows(NamedTuple):
    tightened: list[Part]  # a row is regular if staying put satisfies these
    moves: MoveSet  # the same moves, for those rows


def _plain(part: Part, at: Coordinates) -> Part:
    """The part without its exception, or the same object if it has none."""
    if isinstance(part, ColumnBound):
        end, x = part.end, at.inputs[part.columns[0]]
        if end.op is (Op.MIN if part.is_lower else Op.MAX) and len(end.args) == 2 and x in end.args:
            other = end.args[end.args[0] is x]
            if other.is_closed and not part.strict:
                return ColumnBound(part.columns, other, part.is_lower)
    elif isinstance(part, WholeNumber | OneHot) and part.or_stays:
        return replace(part, or_stays=False)
    elif isinstance(part, ListedValues) and part.values[-1] is at.inputs[part.column]:
        is_constant = all(value.op is Op.NUM for value in part.values[:-1])
        return ListedValues(part.columns, part.values[:-1]) if is_constant else part
    return part


def _unwaived(part: Part) -> tuple[Part, ...]:
    options = part.options if isinstance(part, Alternatives) else ()
    moving = [option for option in options if any(inner.columns for inner in option)]
    return moving[0] if len(moving) == 1 else (part,)


def known_from(parts: Iterable[Part], at: Coordinates) -> Coordinates:
    """The coordinates, with what these parts say of each column's direction and sign."""
    rising, falling, non_negative = set(), set(), set()
    for part in parts:
        if isinstance(part, FixedColumn):
            rising.add(part.column)
            falling.add(part.column)
        elif isinstance(part, ColumnBound) and part.end is at.inputs[part.column]:
            (rising if part.is_lower else falling).add(part.column)
        elif (
            isinstance(part, ColumnBound) and part.is_lower and part.end.op is Op.NUM and part.end.value >= 0
        ):
            non_negative.add(part.column)
    return Coordinates(at.inputs, at.moved, frozenset(rising), frozenset(falling), frozenset(non_negative))
