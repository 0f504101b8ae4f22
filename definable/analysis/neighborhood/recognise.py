"""The one recogniser of neighborhoods: from a formula, however it is spelled, to typed parts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from definable.analysis.linear import summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.cost import Cost, main_cost
from definable.analysis.neighborhood.divergence import implies
from definable.analysis.neighborhood.merging import all_of
from definable.analysis.neighborhood.move_set import MoveSet, known_from
from definable.analysis.neighborhood.parts import (
    Alternatives,
    BudgetPart,
    ColumnBound,
    ColumnPart,
    FixedColumn,
    KLBall,
    LinearRow,
    LineTransport,
    OtherPart,
    Part,
)
from definable.analysis.neighborhood.reader import Reader
from definable.analysis.neighborhood.redundancy import has_same_measure, without_implied
from definable.analysis.neighborhood.rows import RowFacts
from definable.analysis.neighborhood.transport import read_plan
from definable.analysis.neighborhood.witnesses import without_witnesses
from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.normal import requirements
from definable.syntax import build
from definable.syntax.nodes import BOUND, Node, Op
from definable.syntax.walk import free_variables, substitute

_REMEMBERED = 32
_MOST_ROUNDS = 3


@lru_cache(maxsize=_REMEMBERED)
def recognise(neighborhood: Node, domain: Node, inputs: tuple[Node, ...], moved: tuple[Node, ...]) -> MoveSet:
    """The moves that satisfy `neighborhood` and stay in `domain`, from the rows that are in `domain`.

    What one column's parts say, such as that it is fixed or only rises, is used to read the joint tests.
    """
    at, row = Coordinates(inputs, moved), RowFacts(domain)
    allowed = build.and_(substitute(domain, dict(zip(inputs, moved))), neighborhood)
    tests = [test for part in requirements(guarded(allowed)) for test in _opened(part, at, row)]
    conditions = build.and_(*[test for test in tests if not test.flags & BOUND])
    demands = row.conditions(conditions)
    if demands:  # a row that fails them has no move, whatever the other tests say
        row = RowFacts(build.and_(domain, conditions))
    columns, reader = {test: at.columns_in(test) for test in tests}, Reader(at, row)
    lone, joint = [t for t in tests if len(columns[t]) < 2], [t for t in tests if len(columns[t]) > 1]
    single = reader.conjunction(lone)
    linear = reader.conjunction(filter(_is_linear_equation, joint)).parts
    if fixed := known_from(all_of(single.parts, at), at).fixed:
        fixing = {FixedColumn((j,)).formula(at) for j in fixed}
        lone = [test for test in lone if test not in fixing]
        lone = [test if fixed.isdisjoint(columns[test]) else at.staying(test, columns[test]) for test in lone]
        single = reader.conjunction(requirements(build.and_(*lone)))
        single = replace(single, parts=[*single.parts, *[FixedColumn((j,)) for j in sorted(fixed)]])
    settled = [*single.parts, *[part for part in linear if isinstance(part, ColumnPart)]]
    parts = all_of([*single.parts, *linear], at)
    for _ in range(_MOST_ROUNDS):
        at, totals = known_from(parts, at), _kept_totals(parts, at, row)
        found = Reader(at, row, [total.columns for total in totals]).conjunction(
            requirements(at.staying(build.and_(*joint), at.fixed))
        )
        own = [part for part in settled if part not in found.implied]
        if any(isinstance(part, LineTransport) for part in found.parts):
            own += totals  # it was read given them, and may be the very test that they came from
        parts = all_of([*own, *found.parts], at)
        if (known_from(parts, at), _kept_totals(parts, at, row)) == (at, totals):
            break
        # The next round reads the tests given these, and so may not find them again.
        settled += [part for part in parts if isinstance(part, ColumnPart)]
    at = known_from(parts, at)
    costs = [cost for cost in single.costs if at.fixed.isdisjoint(cost.columns)] + list(found.costs)
    parts = _without_guards(parts, at)
    parts = all_of([*demands, *_without_idle_bounds(_without_fixed(parts, at, row), row)], at)
    needed = set(without_implied(parts, at, row))
    implied = set(parts) - needed
    cost = main_cost([cost for cost in costs if not _is_outdone(cost, needed)], parts, at)
    # A ball that is the cost stays among the parts though others imply it, as `best_response` makes it small.
    spare = tuple(part for part in (cost.parts if cost else ()) if part in implied)
    parts = [part for part in parts if part in needed or part in spare]
    return MoveSet(at, tuple(parts), cost, _kept_totals(parts, at, row), spare)


def _is_outdone(cost: Cost, needed: set[Part]) -> bool:
    """Whether a smaller budget for the same measure implies it."""
    if (own := cost.part) is None or own in needed:
        return False
    return any(isinstance(part, BudgetPart) and has_same_measure(part, own) for part in needed)


def _opened(test: Node, at: Coordinates, row: RowFacts) -> Sequence[Node]:
    """The conjuncts of an ∃ without as much of it as can go, so that each is read given the others."""
    if test.op is not Op.EXISTS:
        return (test,)
    witnesses, inside, outside = set(test.variables), list[Node](), list[Node]()
    for part in requirements(test.body):
        (outside if witnesses.isdisjoint(free_variables(part, BOUND)) else inside).append(part)
    block = build.exists(test.variables, build.and_(*inside))
    if block.op is Op.EXISTS and read_plan(block, at) is None:
        with suppress(TooLarge):
            block = without_witnesses(block, row.facts) or block
    return [*outside, *requirements(block)]


def _is_linear_equation(test: Node) -> bool:
    return test.op is Op.EQ and all(t.op is Op.VAR for t in summands(build.gap(test)) if t.flags & BOUND)


def _kept_totals(parts: Sequence[Part], at: Coordinates, row: RowFacts) -> tuple[LinearRow, ...]:
    """The parts that make some moved values add up to what their inputs do."""
    totals = [part for part in parts if isinstance(part, LinearRow) and part.is_total]
    masses = [row.reduced(row.plain(build.add(*[at.inputs[j] for j in total.columns]))) for total in totals]
    return tuple(total for total, mass in zip(totals, masses) if total.level is mass)


def _without_guards(parts: Sequence[Part], at: Coordinates) -> list[Part]:
    """A union that only says where the terms of a divergence are defined goes."""
    balls = [part for part in parts if isinstance(part, KLBall)]
    return [p for p in parts if not (isinstance(p, Alternatives) and any(implies(b, p, at) for b in balls))]


def _without_idle_bounds(parts: Sequence[Part], row: RowFacts) -> list[Part]:
    """A strict constant bound goes if a closed one keeps clear of it, as x′ ≥ x/2 may of x′ > 0."""
    closed: dict[tuple[int, bool], list[Node]] = {}
    for part in parts:
        if isinstance(part, ColumnBound) and not part.strict:
            closed.setdefault((part.column, part.is_lower), []).append(part.end)

    def is_idle(bound: ColumnBound) -> bool:
        beyond = build.gt if bound.is_lower else build.lt
        ends = closed.get((bound.column, bound.is_lower), [])
        return (
            bound.strict and bound.end.is_closed and any(row.always(beyond(end, bound.end)) for end in ends)
        )

    return [part for part in parts if not (isinstance(part, ColumnBound) and is_idle(part))]


def _without_fixed(parts: Sequence[Part], at: Coordinates, row: RowFacts) -> list[Part]:
    """What is asked of a fixed column's moved value is a condition on the row."""
    result: list[Part] = []
    for part in parts:
        if isinstance(part, FixedColumn) or at.fixed.isdisjoint(part.columns):
            result.append(part)
        elif not (formula := at.staying(part.formula(at), at.fixed)).flags & BOUND:
            result += row.conditions(guarded(formula))
        else:
            result.append(OtherPart(at.columns_in(formula), formula))
    return result
