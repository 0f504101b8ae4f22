"""The typed parts of a neighborhood. A move is allowed just if it satisfies every part.

Columns count from 0, and are listed in increasing order. A "term of the row" reads the inputs and no moved
value. Each part writes itself as a plain formula, and that formula is its exact meaning. The recogniser
scales a part so that its first weight is 1, and so equal sets of moves tend to have equal parts.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.norms import Norm
from definable.syntax import build
from definable.syntax.build import ONE, ZERO
from definable.syntax.definition import Declaration
from definable.syntax.nodes import BOUND, Node, Op

Matrix = tuple[tuple[Fraction, ...], ...]


@dataclass(frozen=True)
class Part:
    """One condition on a move."""

    columns: tuple[int, ...]  # those whose moved values it reads

    def formula(self, at: Coordinates) -> Node:
        raise NotImplementedError


def formula_of(parts: Iterable[Part], at: Coordinates) -> Node:
    return build.and_(*[part.formula(at) for part in parts])


def _within(term: Node, budget: Node, strict: bool) -> Node:
    return build.atom(Op.GT if strict else Op.GE, budget, term)


def _stays(columns: Iterable[int], at: Coordinates) -> Node:
    return build.and_(*[build.eq(at.moved[j], at.inputs[j]) for j in columns])


@dataclass(frozen=True)
class RowCondition(Part):
    """A row that fails this test, such as `budget >= 0`, has no move at all. It has no columns."""

    test: Node

    def formula(self, at: Coordinates) -> Node:
        return self.test


IMPOSSIBLE = RowCondition((), build.FALSE)


@dataclass(frozen=True)
class ColumnPart(Part):
    """A condition on one column."""

    @property
    def column(self) -> int:
        return self.columns[0]


@dataclass(frozen=True)
class FixedColumn(ColumnPart):
    """The column keeps its value. No other part of the same neighborhood reads its moved value."""

    def formula(self, at: Coordinates) -> Node:
        return build.eq(at.moved[self.column], at.inputs[self.column])


@dataclass(frozen=True)
class ColumnBound(ColumnPart):
    """The moved value is at least `end`, or at most `end`. A box or an ℓ_∞ ball is two for each column.

    The end is a term of the row: a constant for an absolute bound, `x + 1` or `2*x` for a relative one, `x`
    for a column that moves one way, and `min(x, 0)` for a bound that a row outside it need not meet.
    """

    end: Node
    is_lower: bool
    strict: bool = False

    def formula(self, at: Coordinates) -> Node:
        value = at.moved[self.column]
        return _within(*((self.end, value) if self.is_lower else (value, self.end)), self.strict)


@dataclass(frozen=True)
class WholeNumber(ColumnPart):
    """The moved value is a whole number, or with `or_stays` it may also be the input."""

    or_stays: bool = False

    def formula(self, at: Coordinates) -> Node:
        value = at.moved[self.column]
        is_whole = build.eq(build.apply(Op.FLOOR, value), value)
        return build.or_(is_whole, _stays(self.columns, at)) if self.or_stays else is_whole


@dataclass(frozen=True)
class ListedValues(ColumnPart):
    """The moved value is one of these terms of the row. Numbers come first, in increasing order.

    A whole number between constant bounds is listed too, if there are not very many.
    """

    values: tuple[Node, ...]

    def formula(self, at: Coordinates) -> Node:
        return build.or_(*[build.eq(at.moved[self.column], value) for value in self.values])


@dataclass(frozen=True)
class OneHot(Part):
    """One of the moved values is 1 and the others are 0, or with `or_stays` they may also all stay."""

    or_stays: bool = False

    def formula(self, at: Coordinates) -> Node:
        bits = [ListedValues((j,), (ZERO, ONE)).formula(at) for j in self.columns]
        category = build.and_(*bits, build.eq(build.add(*[at.moved[j] for j in self.columns]), ONE))
        return build.or_(category, _stays(self.columns, at)) if self.or_stays else category


@dataclass(frozen=True)
class LimitedChanges(Part):
    """At most `most` of the columns change, where 0 < most < their number."""

    most: int

    def formula(self, at: Coordinates) -> Node:
        stays = [_stays((j,), at) for j in self.columns]
        if self.most == len(stays) - 1:
            return build.or_(*stays)
        return build.le(build.add(*[build.if_(same, ZERO, ONE) for same in stays]), build.num(self.most))


@dataclass(frozen=True)
class LinearRow(Part):
    """Σ weight·(moved value) ≤ level, or < or = by `relation`, for two or more columns."""

    weights: tuple[Fraction, ...] = field(hash=False)  # fractions are slow to hash
    level: Node  # a term of the row
    relation: Op  # GE, GT or EQ, with the level on its left

    @property
    def is_total(self) -> bool:
        """Whether it says that the moved values add up to the level."""
        return self.relation is Op.EQ and set(self.weights) == {1}

    def formula(self, at: Coordinates) -> Node:
        term = build.dot(map(build.num, self.weights), [at.moved[j] for j in self.columns])
        if self.relation is Op.EQ:
            return build.eq(term, self.level)
        return build.atom(self.relation, self.level, term)


@dataclass(frozen=True)
class BudgetPart(Part):
    """A measure of the move is at most `budget`, a term of the row, or less than it if `strict`."""

    budget: Node
    strict: bool

    def measure(self, at: Coordinates) -> Node:
        raise NotImplementedError

    def formula(self, at: Coordinates) -> Node:
        return _within(self.measure(at), self.budget, self.strict)


@dataclass(frozen=True)
class NormBall(BudgetPart):
    """Σ weight·|step|^p is within the budget, for two or more columns and constants above 0.

    So the budget is the radius to the power p. The ball is convex if p ≥ 1.
    """

    weights: tuple[Node, ...]
    p: Node

    @property
    def norm(self) -> Norm:
        return Norm(self.columns, self.weights, self.p, self.p)

    @property
    def radius(self) -> Node:
        return self.norm.radius(self.budget)

    def measure(self, at: Coordinates) -> Node:
        return self.norm.term(at)


@dataclass(frozen=True)
class Prices(BudgetPart):
    """Each of two or more columns has a constant price ≥ 0 for a unit up, and one for a unit down.

    The two differ for some column that can move both ways. Otherwise the part is a `NormBall` with p = 1.
    """

    ups: tuple[Node, ...]
    downs: tuple[Node, ...]

    @property
    def norm(self) -> Norm:
        return Norm(self.columns, self.ups, ONE, ONE, self.downs)

    def measure(self, at: Coordinates) -> Node:
        return self.norm.term(at)


@dataclass(frozen=True)
class QuadraticCost(BudgetPart):
    """stepᵀ·matrix·step is within the budget. The matrix is positive definite, and not diagonal."""

    matrix: Matrix

    def measure(self, at: Coordinates) -> Node:
        steps = [at.step(j) for j in self.columns]
        squares = [build.mul(build.num(self.matrix[i][i]), build.power(u, 2)) for i, u in enumerate(steps)]
        pairs = itertools.combinations(range(len(steps)), 2)
        mixed = [build.mul(build.num(2 * self.matrix[i][j]), steps[i], steps[j]) for i, j in pairs]
        return build.add(*squares, *mixed)


@dataclass(frozen=True)
class KLBall(BudgetPart):
    """Σ p·log(p/q) is within the budget, where p is the row and q the move, or the other way if `reverse`.

    With `allows_zeros` a term counts as 0 where p = 0. Other parts keep the moved values at 0 or above, and
    may fix their total.
    """

    reverse: bool
    allows_zeros: bool

    def measure(self, at: Coordinates) -> Node:
        pairs = [(at.inputs[j], at.moved[j]) for j in self.columns]
        return build.add(*[kl_term(*pair, self.reverse, self.allows_zeros) for pair in pairs])


def kl_term(old: Node, new: Node, reverse: bool, allows_zeros: bool) -> Node:
    p, q = (new, old) if reverse else (old, new)
    term = build.mul(p, build.log(build.div(p, q)))
    return build.if_(build.eq(p), ZERO, term) if allows_zeros else term


@dataclass(frozen=True)
class LineTransport(BudgetPart):
    """The earth mover's distance between bins at these `positions` on a line is within the budget.

    Other parts keep the moved values at 0 or above, and their total at that of the row. For a row with no
    negative value the moves are then those of a `TransportPlan` with the same `distances`.
    """

    positions: tuple[Fraction, ...]

    @property
    def distances(self) -> Matrix:
        return tuple(tuple(abs(a - b) for b in self.positions) for a in self.positions)

    def measure(self, at: Coordinates) -> Node:
        bins = sorted(zip(self.positions, self.columns))
        carried = itertools.accumulate([at.step(j) for _, j in bins], build.add)
        lengths = [build.num(b - a) for (a, _), (b, _) in itertools.pairwise(bins)]
        return build.dot(lengths, map(build.abs_, carried))


@dataclass(frozen=True)
class TransportPlan(BudgetPart):
    """Flows ≥ 0 carry the row's mass to the moved values, at a cost that is within the budget.

    A unit from the i-th column to the j-th costs `distances[i][j]`, and None bars that way. In a recognised
    plan no distance is negative, staying is free, and the bins are not on a line.
    """

    distances: tuple[tuple[Node | None, ...], ...]

    def formula(self, at: Coordinates) -> Node:
        places = range(len(self.columns))
        variables = Declaration("flow", (len(places), len(places))).variables(BOUND, build.new_serial())
        ways = zip(itertools.product(places, places), variables, itertools.chain(*self.distances))
        prices, sent, received = {}, [[ZERO] for _ in places], [[ZERO] for _ in places]
        for (i, j), flow, distance in ways:
            if distance is not None:
                prices[flow] = distance
                sent[i].append(flow)
                received[j].append(flow)
        plan = build.and_(
            *map(build.ge, prices),
            *[build.eq(build.add(*flows), at.inputs[j]) for flows, j in zip(sent, self.columns)],
            *[build.eq(build.add(*flows), at.moved[j]) for flows, j in zip(received, self.columns)],
            _within(build.dot(prices.values(), prices), self.budget, self.strict),
        )
        return build.exists(prices, plan)


@dataclass(frozen=True)
class Alternatives(Part):
    """The move satisfies all the parts of at least one option, as in a union of boxes."""

    options: tuple[tuple[Part, ...], ...]

    def formula(self, at: Coordinates) -> Node:
        return build.or_(*[formula_of(option, at) for option in self.options])


@dataclass(frozen=True)
class OtherPart(Part):
    """A formula of no known kind. It may hold quantifiers."""

    test: Node

    def formula(self, at: Coordinates) -> Node:
        return self.test
