"""Reading one test as a known kind of part. A new kind is added to `by_kind` or `_within`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from fractions import Fraction

from definable.algebra import expand
from definable.algebra.polynomials import Poly
from definable.analysis.linear import combination, summands
from definable.analysis.neighborhood.budgets import limited_changes, parts_of_norm
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.cost import SPENT, Cost
from definable.analysis.neighborhood.divergence import read_divergence
from definable.analysis.neighborhood.merging import listed
from definable.analysis.neighborhood.norms import Norm, quotient, written_norm
from definable.analysis.neighborhood.parts import (
    ColumnBound,
    LinearRow,
    OtherPart,
    Part,
    QuadraticCost,
    WholeNumber,
)
from definable.analysis.neighborhood.parts_read import PartsRead, as_cost, measured
from definable.analysis.neighborhood.rows import RowFacts
from definable.analysis.neighborhood.steps import Steps
from definable.analysis.neighborhood.transport import read_running_sums
from definable.syntax import build
from definable.syntax.build import ZERO
from definable.syntax.nodes import BOUND, INPUT, TRANSCENDENTAL, Node, Op
from definable.syntax.walk import free_variables, substitute


class KindReader:
    """It reads a test as it stands. `read` reads any formula, such as a condition that a kind needs."""

    def __init__(
        self,
        at: Coordinates,
        row: RowFacts,
        kept_totals: Collection[tuple[int, ...]],
        read: Callable[[Node], PartsRead],
    ) -> None:
        self._at, self._row, self._kept_totals, self._read = at, row, kept_totals, read
        self.steps = Steps(at, row.facts)

    def guards(self, is_defined: Node) -> list[Part]:
        """The parts of a domain that a test implies. Bounds stay, as other tests were read given them."""
        found = self._read(is_defined)
        return [part for part in (*found.parts, *found.implied) if isinstance(part, OtherPart)]

    def linear(self, atom: Node, weights: dict[Node, Fraction]) -> PartsRead:
        at = self._at
        slopes = dict(sorted((at.column_of[y], w) for y, w in weights.items() if y in at.column_of))
        if not slopes:
            return PartsRead(self._row.conditions(build.atom(atom.op, combination(weights))))
        is_one_way = len(slopes) > 1 and all(j in at.rising or j in at.falling for j in slopes)
        if is_one_way and (found := self.in_steps(atom, is_linear=True)) is not None:
            # A cap on where the columns end, such as x′ + y′ ≤ 5, leaves a budget that reads them.
            read = {x for cost in found.costs for x in free_variables(cost.budget)}
            is_cap = not read.isdisjoint(at.inputs[j] for j in slopes) and not as_cost(at, atom, ()).costs
            return PartsRead(found.parts) if is_cap else found
        first = next(iter(slopes.values()))
        unit = first if atom.op is Op.EQ or len(slopes) == 1 else -abs(first)
        level = self._row.plain(
            combination({t: -w / unit for t, w in weights.items() if not t.flags & BOUND})
        )
        if len(slopes) > 1:
            row = LinearRow(
                tuple(slopes), tuple(w / unit for w in slopes.values()), self._row.reduced(level), atom.op
            )
            return as_cost(self._at, atom, [row])
        (column,) = slopes
        if atom.op is Op.EQ:
            return PartsRead([listed(column, [level], at.inputs[column])])
        return PartsRead([ColumnBound((column,), level, first > 0, atom.op is Op.GT)])

    def by_kind(self, atom: Node, excess: dict[Node, Fraction]) -> PartsRead | None:
        """The kinds that show in the summands of the right side minus the left, before multiplying out."""
        at, strict = self._at, atom.op is Op.GT
        if (column := _whole_column(atom.op, excess, at)) is not None:
            return PartsRead([WholeNumber((column,))])
        if atom.op is Op.EQ:
            return None
        if atom.flags & TRANSCENDENTAL and (kl := read_divergence(excess, strict, at, self._row.facts)):
            found = measured(self._at, replace(kl.ball, budget=self._row.plain(kl.ball.budget)), kl.scale)
            signs = [build.gt(row[j]) for row in (at.inputs, at.moved) for j in kl.ball.columns]
            positive = [] if kl.ball.allows_zeros else self._read(build.and_(*signs)).parts
            return replace(found, parts=[*found.parts, *positive], implied=self.guards(kl.is_defined))
        if sums := read_running_sums(excess, strict, at, self._kept_totals):
            return measured(
                self._at, replace(sums.ball, budget=self._row.plain(sums.ball.budget)), sums.scale
            )
        return None

    def in_steps(self, atom: Node, is_linear: bool = False) -> PartsRead | None:
        """The kinds that show once x + u stands for x′ and the test is multiplied out."""
        limit, term = atom.args
        is_limit = atom.op is not Op.EQ and not limit.args and not limit.flags & BOUND
        if is_limit and (norm := written_norm(term, self._at)) is not None:
            return self._within_norm(norm, limit, atom.op is Op.GT)
        groups = (-self.steps.poly(build.gap(atom))).collect(lambda generator: generator.flags & BOUND)
        level = -groups.pop((), expand.ZERO)
        factor = self._row.common_factor(list(groups.values()))
        if factor is None:
            return None
        if factor is not expand.ONE:
            groups = {key: part.divide(factor) or expand.ZERO for key, part in groups.items()}
        moving = Poly.sum(Poly({key: Fraction(1)}) * part for key, part in groups.items())
        budget = self._row.ratio(level, factor)
        if atom.op is Op.EQ:
            found = (
                self._within(moving, ZERO, False) or self._within(-moving, ZERO, False) if not level else None
            )
            if found and found.costs:  # a norm is never below 0, but a count that starts below 0 can be
                return PartsRead(found.parts)
            return self._in_moved(atom, moving, budget, is_linear) or self._as_least_count(moving, budget)
        if (found := self._within(moving, budget, atom.op is Op.GT)) is not None:
            return replace(found, excess=build.mul(factor.to_node(), found.excess or ZERO))
        return None if is_linear else self._in_moved(atom, moving, budget, is_linear)

    def _as_least_count(self, moving: Poly, level: Node) -> PartsRead | None:
        """A count of changes that equals the value at which it starts."""
        for side in (1, -1) if moving and not moving.flags & INPUT else ():
            count = self.steps.count_of_changes(moving * side)
            if count and build.num(count.start * side) is level:
                return PartsRead(limited_changes(count.columns, Fraction(0), strict=False))
        return None

    def _in_moved(self, atom: Node, moving: Poly, budget: Node, is_linear: bool) -> PartsRead | None:
        """A test that is linear, settled, or an interval of one column, once it is multiplied out."""
        steps, at = self.steps, self._at
        if is_linear:
            return None
        back = {u: at.step(steps.column_of[u]) for u in moving.generators if u in steps.column_of}
        if all(u in back for u in moving.generators) and moving.degree() <= 1:
            return PartsRead(
                self._read(build.atom(atom.op, budget, substitute(moving.to_node(), back))).parts
            )
        if (known := self._row.facts.settled(build.atom(atom.op, budget, moving.to_node()))).is_closed:
            return PartsRead(self._row.conditions(known))
        return None

    def _within(self, moving: Poly, budget: Node, strict: bool) -> PartsRead | None:
        """A polynomial in the steps that is within a budget."""
        steps = self.steps
        if not moving or moving.flags & INPUT:
            return None
        if (moving.degree() > 1 or len(moving.terms) > 1 or moving.generators[0].op is not Op.VAR) and (
            norm := steps.norm(moving)
        ):
            return self._within_norm(norm, budget, strict)
        if form := steps.quadratic_form(moving):
            columns, matrix = form
            unit = tuple(tuple(entry / matrix[0][0] for entry in row) for row in matrix)
            level = self._row.plain(quotient(budget, build.num(matrix[0][0])))
            found = measured(self._at, QuadraticCost(columns, level, strict, unit), matrix[0][0])
            return replace(found, parts=[*self._affordable(budget, strict), *found.parts])
        if budget.op is Op.NUM and (count := steps.count_of_changes(moving)):
            return PartsRead(
                limited_changes(count.columns, (budget.value - count.start) / count.price, strict)
            )
        return None

    def _within_norm(self, norm: Norm, budget: Node, strict: bool) -> PartsRead:
        parts = [self._row.with_plain_terms(part) for part in parts_of_norm(norm, budget, strict, self._at)]
        cost = Cost(norm.term(self._at), budget, strict, norm.columns, tuple(parts), norm)
        return PartsRead([*self._affordable(budget, strict), *parts], [cost], excess=build.sub(SPENT, budget))

    def _affordable(self, budget: Node, strict: bool) -> list[Part]:
        return self._row.conditions(build.atom(Op.GT if strict else Op.GE, budget))


def _whole_column(relation: Op, excess: dict[Node, Fraction], at: Coordinates) -> int | None:
    """The column, if the test is y − floor(y) ≤ 0 or = 0, for its moved value or minus that."""
    floor = next((term for term in excess if term.op is Op.FLOOR), None)
    if floor is None or len(excess) != 2 or relation is Op.GT or (relation is Op.GE and excess[floor] > 0):
        return None
    inside = summands(floor.args[0])
    if len(inside) != 1 or (y := next(iter(inside))) not in at.column_of or abs(inside[y]) != 1:
        return None
    return at.column_of[y] if excess.get(y) == -excess[floor] * inside[y] else None
