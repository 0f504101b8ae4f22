"""The cost of a move: the limit whose left side `best_response` makes small and reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.norms import Norm, quotient, raised
from definable.analysis.neighborhood.parts import BudgetPart, ColumnBound, LinearRow, Part
from definable.logic.evaluate import ball_value
from definable.syntax import build
from definable.syntax.nodes import INPUT, Node, Op

SPENT = build.fresh("spent", INPUT)  # stands for the value of a cost's term
_SMALL_STEP, _MOST_TRIED = Fraction(1, 2**20), 16  # columns


@dataclass(frozen=True)
class Cost:
    """The limit `term <= budget`. On the moves that the other parts allow, it says what `parts` say.

    The term is in the unit in which it was written, up to a function around it: `log(1 + sum(v^2))` has
    the term `sum(v^2)`, and is `reported` as `log(1 + SPENT)`.
    """

    term: Node
    budget: Node  # a term of the row
    strict: bool
    columns: tuple[int, ...]  # those that the limit read as it was written
    parts: tuple[Part, ...]
    norm: Norm | None = None  # the term, if it is a power of a norm
    scale: Fraction | None = None  # else the term is this times the measure of its one part, or its root
    reported: Node = SPENT  # over SPENT and the row; it does not fall as SPENT rises

    @property
    def test(self) -> Node:
        return build.atom(Op.GT if self.strict else Op.GE, self.budget, self.term)

    @property
    def is_typed(self) -> bool:
        """Whether the term is of a known kind, all of which are least where nothing moves."""
        return self.norm is not None or self.scale is not None

    @property
    def part(self) -> BudgetPart | None:
        """The ball, prices, quadratic cost, divergence or transport that it is, if it is one."""
        return next((part for part in self.parts if isinstance(part, BudgetPart) and self.is_typed), None)


def main_cost(costs: Sequence[Cost], parts: Sequence[Part], at: Coordinates) -> Cost | None:
    """The widest limit. One that pays for some steps is a link between columns, unless all of them do."""
    charges = [cost for cost in costs if not _pays(cost, parts, at)] if len(costs) > 1 else costs
    cost = _widest(charges or costs, at)
    if cost and _is_bottomless(cost, parts):  # no move would be cheapest
        return replace(cost, term=build.max_(build.min_(build.ZERO, cost.budget), cost.term))
    return cost


def _pays(cost: Cost, parts: Sequence[Part], at: Coordinates) -> bool:
    """Whether a step in one column can cost less than nothing. No proof rests on the answer."""
    if cost.is_typed:
        return False
    if row := _linear_row(cost):
        return any(j not in (at.rising if w > 0 else at.falling) for j, w in zip(row.columns, row.weights))
    # A divergence falls along one column too, but a kept total bars that step.
    tied = {
        j for part in parts if isinstance(part, LinearRow) and part.relation is Op.EQ for j in part.columns
    }
    values = [Fraction(j + 2, 2 * j + 5) for j in range(len(at.inputs))]
    staying = dict(zip(at.inputs + at.moved, values + values))
    for j in [j for j in cost.columns if j not in tied][:_MOST_TRIED]:
        up, down = (
            ball_value(cost.term, staying | {at.moved[j]: values[j] + step})
            for step in (_SMALL_STEP, -_SMALL_STEP)
        )
        if up is None or down is None:
            continue
        if (down < 0 < up and j not in at.rising) or (up < 0 < down and j not in at.falling):
            return True
    return False


def _linear_row(cost: Cost) -> LinearRow | None:
    return cost.parts[0] if len(cost.parts) == 1 and isinstance(cost.parts[0], LinearRow) else None


def _is_bottomless(cost: Cost, parts: Sequence[Part]) -> bool:
    """Whether it is linear, and only links might stop a column from making it ever lower."""
    if (row := _linear_row(cost)) is None or (cost.strict and cost.budget.op is not Op.NUM):
        return False
    ends = {(part.column, part.is_lower) for part in parts if isinstance(part, ColumnBound)}
    held = {j for part in parts if not isinstance(part, ColumnBound | LinearRow) for j in part.columns}
    return any(j not in held and (j, w > 0) not in ends for j, w in zip(row.columns, row.weights))


def _widest(costs: Sequence[Cost], at: Coordinates) -> Cost | None:
    """The cost on the most columns. Costs on one column each count as one if they share a budget."""
    widest = max(costs, key=lambda cost: (len(cost.columns), cost.is_typed), default=None)
    if widest is None or len(costs) == 1 or len(widest.columns) > 1:
        return widest
    norms = {cost.norm.columns[0]: cost.norm for cost in costs if cost.norm and not cost.norm.downs}
    kinds = {(cost.budget, cost.reported, cost.norm and cost.norm.degree) for cost in costs}
    if widest.norm is None or len(norms) < len(costs) or len(kinds) > 1:
        return None
    columns = tuple(sorted(norms))
    scales = [raised(norms[j].weights[0], quotient(build.ONE, norms[j].p or build.ONE)) for j in columns]
    norm = Norm(columns, tuple(scales), None, widest.norm.degree)
    parts = tuple(part for cost in costs for part in cost.parts)
    return replace(widest, term=norm.term(at), strict=False, columns=columns, parts=parts, norm=norm)
