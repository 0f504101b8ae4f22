"""Halfplanes, under moves in one plane whose sets never cross."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from definable import theorems
from definable.analysis.form import class_form
from definable.analysis.halfspaces import linear_test
from definable.analysis.neighborhood.known_rows import KnownRows, StepBudget
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import (
    ColumnBound,
    FixedColumn,
    KLBall,
    LinearRow,
    NormBall,
    Part,
    TransportPlan,
)
from definable.bounds.growth import cover
from definable.bounds.moves.wording import named
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.reason import Reason, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, Op


def uncrossed_moves(prepared: Prepared) -> Bound | None:
    definition = prepared.definition
    if definition is None or (moves := class_form(definition).moves) is None:
        return None
    at, rows = moves.at, class_form(definition).rows
    columns = tuple(j for j in range(len(at.inputs)) if j not in at.fixed)
    if len(columns) not in (2, 3) or (test := linear_test(definition)) is None:
        return None
    if any(test.weights[j] is not build.ZERO for j in at.fixed):
        return None
    if len(columns) == 3 and not _in_one_plane(moves, rows):
        return None
    # What all rows have in common, such as the input domain, cannot make two sets cross.
    own = [
        p for p in moves.parts if p.columns and not isinstance(p, FixedColumn) and p.formula(at).flags & INPUT
    ]
    if (family := _family(own, moves, rows, columns)) is None:
        return None
    limits = phrase("the limits that read the point are {}", listing(part.formula(at) for part in own))
    kind = f"they give {family}, and all other limits are the same for every point"
    step = Reason("no two sets of moves cross", "", (kind,), by=theorems.NO_CROSSING, objects=(limits,))
    conditions = (f"the moves of {named(columns, at)} lie in one plane", "the test is a halfplane there")
    return Bound(Reason("VC ≤ 3", conditions=conditions, steps=(step,), by=theorems.UNCROSSED), 3, cover(3))


def _in_one_plane(moves: MoveSet, rows: KnownRows) -> bool:
    """Whether one equation holds for all rows and all their moves."""
    return any(
        row.relation is Op.EQ and row.level.is_closed and (row in moves.kept_totals or rows.may_stay([row]))
        for row in moves.of(LinearRow)
    )


def _family(parts: Sequence[Part], moves: MoveSet, rows: KnownRows, columns: tuple[int, ...]) -> str | None:
    if all(_is_convex(part, rows) and rows.reads_only_the_step(part) for part in parts):
        return "translates of one convex set"
    budget, *others = sorted(parts, key=rows.only_sets_a_direction)
    if isinstance(budget, StepBudget) and _is_convex(budget, rows):
        is_scaled = all(map(rows.only_sets_a_direction, others))
        return "scaled copies of one convex set" if is_scaled else None
    if others or budget.columns != columns or len(columns) < 3:
        return None
    if isinstance(budget, KLBall) and any(total.columns == columns for total in moves.kept_totals):
        return "balls of the Kullback-Leibler divergence"
    is_metric = isinstance(budget, TransportPlan) and _has_no_detours(budget, rows)
    return "balls of an earth mover's distance" if is_metric else None


def _is_convex(part: Part, rows: KnownRows) -> bool:
    if isinstance(part, NormBall):
        return rows.lowest(part.p) >= 1
    return isinstance(part, StepBudget | ColumnBound | LinearRow)


def _has_no_detours(plan: TransportPlan, rows: KnownRows) -> bool:
    """Whether every way is open, and none is dearer than one through the third bin."""
    for i, j, k in itertools.permutations(range(3)):
        first, second, direct = plan.distances[i][j], plan.distances[j][k], plan.distances[i][k]
        if first is None or second is None or direct is None:
            return False
        if rows.highest(build.sub(direct, build.add(first, second))) > 0:
            return False
    return True
