"""Parts that others imply, such as the larger of two balls, and rows that together are an ℓ_1 ball."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from definable.analysis.linear import combination, summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.norms import product, quotient, raised
from definable.analysis.neighborhood.parts import (
    Alternatives,
    BudgetPart,
    ColumnBound,
    LinearRow,
    NormBall,
    Part,
    formula_of,
)
from definable.analysis.neighborhood.rows import RowFacts
from definable.analysis.two_tests import truth_table
from definable.logic.evaluate import holds
from definable.syntax import build
from definable.syntax.build import ONE, ZERO
from definable.syntax.nodes import BOUND, Node, Op

_MOST_COMPARED = 8  # budgets, or options of a union


def without_implied(parts: Sequence[Part], at: Coordinates, row: RowFacts) -> list[Part]:
    """The same moves, without the budgets, unions and limits on steps that the other parts imply."""
    joint = [part for part in parts if isinstance(part, BudgetPart | Alternatives)]
    if not 0 < len(joint) <= _MOST_COMPARED:
        return list(parts)
    kept = dict.fromkeys(parts)
    for part in joint:
        if _follows(part, [other for other in kept if other is not part], at, row):
            del kept[part]
    balls = [part for part in joint if part in kept and isinstance(part, NormBall)]
    limits = [p for p in kept if balls and isinstance(p, ColumnBound) and p.end.op is Op.ADD]  # on a step
    for limit in (limit for limit in limits if _follows(limit, balls, at, row)):
        del kept[limit]
    return list(kept)


def without_covered(options: list[list[Part]], at: Coordinates, row: RowFacts) -> list[list[Part]]:
    """The same union, without the options that lie inside another one with a budget or with bounds."""
    kept = list(options)
    for option in options if len(options) <= _MOST_COMPARED else ():
        wider = (
            o for o in kept if o is not option and any(isinstance(p, BudgetPart | ColumnBound) for p in o)
        )
        if any(all(_follows(part, option, at, row) for part in other) for other in wider):
            kept = [other for other in kept if other is not option]
    return kept


def shared_by_cases(options: Sequence[Sequence[Part]], at: Coordinates, row: RowFacts) -> list[Part] | None:
    """The parts of a union whose options differ only in the row, or in cases that leave nothing out."""
    if not 1 < len(options) <= _MOST_COMPARED:
        return None
    shared = set(options[0]).intersection(*options[1:])
    union = build.or_(
        *[formula_of([part for part in option if part not in shared], at) for option in options]
    )
    table = truth_table(union, row.facts) if shared and union.op is Op.OR else None
    if (rest := (table.as_one_test() if table else None) or union).flags & BOUND:
        return None
    return [*row.conditions(rest), *[part for part in options[0] if part in shared]]


def _follows(part: Part, given: Sequence[Part], at: Coordinates, row: RowFacts) -> bool:
    if part in given:
        return True
    if isinstance(part, Alternatives):
        is_short = sum(map(len, part.options)) <= _MOST_COMPARED**2
        return is_short and any(all(_follows(p, given, at, row) for p in option) for option in part.options)
    balls = [b for b in given if isinstance(b, NormBall) and set(part.columns) <= set(b.columns)]
    if isinstance(part, ColumnBound):
        if (room := _room(part, at)) is None:
            return False
        rivals = [
            b
            for b in given
            if isinstance(b, ColumnBound) and (b.column, b.is_lower) == (part.column, part.is_lower)
        ]
        reaches = [(_reaches(b)[part.column], b.strict) for b in balls] + [
            (_room(b, at), b.strict) for b in rivals
        ]
        return any(far and _is_within(far, room, part.strict and not strict) for far, strict in reaches)
    if not isinstance(part, BudgetPart):
        return False
    for other in (other for other in given if isinstance(other, BudgetPart)):
        relation = Op.GT if part.strict and not other.strict else Op.GE
        if has_same_measure(part, other) and row.always(build.atom(relation, part.budget, other.budget)):
            return True
    return isinstance(part, NormBall) and (
        any(_holds_ball(part, b) for b in balls) or _holds_box(part, given, at)
    )


def has_same_measure(part: BudgetPart, other: BudgetPart) -> bool:
    return replace(other, budget=part.budget, strict=part.strict) == part


def _holds_box(ball: NormBall, given: Sequence[Part], at: Coordinates) -> bool:
    bounds = [other for other in given if isinstance(other, ColumnBound)]
    rooms = {(bound.column, bound.is_lower): room for bound in bounds if (room := _room(bound, at))}
    if not all((j, side) in rooms for j in ball.columns for side in (True, False)):
        return False
    sizes = [build.max_(*[build.abs_(rooms[j, side]) for side in (True, False)]) for j in ball.columns]
    corner = build.dot(ball.weights, [raised(size, ball.p) for size in sizes])
    return _is_within(corner, ball.budget, ball.strict)


def _holds_ball(outer: NormBall, inner: NormBall) -> bool:
    """On n columns the ℓ_q norm is at most the ℓ_p norm for p ≤ q, and n^(1/q − 1/p) times it otherwise."""
    excess = build.max_(ZERO, build.sub(quotient(ONE, outer.p), quotient(ONE, inner.p)))
    factor, own, wider = raised(build.num(len(outer.columns)), excess), _reaches(inner), _reaches(outer)
    strict = outer.strict and not inner.strict
    return all(_is_within(product(factor, own[j]), wider[j], strict) for j in outer.columns)


@lru_cache(maxsize=2 * _MOST_COMPARED)
def _reaches(ball: NormBall) -> dict[int, Node]:
    """How far each column can go alone."""
    root = quotient(ONE, ball.p)
    by_weight = {weight: raised(quotient(ball.budget, weight), root) for weight in set(ball.weights)}
    return {j: by_weight[weight] for j, weight in zip(ball.columns, ball.weights)}


def _room(bound: ColumnBound, at: Coordinates) -> Node | None:
    """How far the bound lets its column go, if that is the same for all rows."""
    if bound.end.op is not Op.ADD:
        return None
    room = combination(summands(build.sub(bound.end, at.inputs[bound.column])))
    return (build.neg(room) if bound.is_lower else room) if room.is_closed else None


@lru_cache(maxsize=256)
def _is_within(size: Node, limit: Node, strict: bool) -> bool:
    test = build.atom(Op.GT if strict else Op.GE, limit, size)
    return test.is_closed and (holds(test) is True or (size is limit and not strict))


def diamonds(parts: Sequence[Part], at: Coordinates) -> dict[Node, list[LinearRow]]:
    """The tests Σ weight·|step| ≤ budget that some linear rows spell out, one for each choice of signs."""
    groups: dict[tuple[LinearRow, frozenset[tuple[Node, Fraction]]], list[LinearRow]] = {}
    rows = [part for part in parts if isinstance(part, LinearRow) and part.relation is not Op.EQ]
    for row in (row for row in rows if len(rows) >> len(row.columns)):
        start = build.dot(map(build.num, row.weights), [at.inputs[j] for j in row.columns])
        budget = frozenset(summands(build.sub(row.level, start)).items())
        shape = replace(row, weights=tuple(map(abs, row.weights)), level=ZERO)
        groups.setdefault((shape, budget), []).append(row)
    found = {}
    for (shape, budget), members in groups.items():
        if len({row.weights for row in members}) == 2 ** len(shape.columns):
            size = build.dot(map(build.num, shape.weights), [build.abs_(at.step(j)) for j in shape.columns])
            level = combination(dict(sorted(budget, key=lambda item: item[0].order)))
            found[build.atom(shape.relation, level, size)] = members
    return found
