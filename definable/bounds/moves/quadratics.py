"""One quadratic test, under moves in an ellipsoid."""

from __future__ import annotations

from definable import theorems
from definable.algebra.spans import Span
from definable.analysis.form import class_form
from definable.analysis.halfspaces import one_test
from definable.analysis.neighborhood.parts import FixedColumn, NormBall, QuadraticCost
from definable.bounds.growth import Constant, regions, total
from definable.bounds.moves.wording import named
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, Op
from definable.syntax.walk import free_variables


def quadratic_in_a_ball(prepared: Prepared) -> Bound | None:
    definition = prepared.definition
    if definition is None or (moves := class_form(definition).moves) is None:
        return None
    at = moves.at
    match [part for part in moves.parts if part.columns and not isinstance(part, FixedColumn)]:
        case [NormBall() | QuadraticCost() as ball] if len(ball.columns) + len(at.fixed) == len(at.inputs):
            is_round = isinstance(ball, QuadraticCost) or ball.p is build.num(2)
        case _:
            return None
    if not is_round or (test := one_test(definition)) is None:
        return None
    moving = {at.inputs[j] for j in ball.columns}
    features = {feature for monomial in test.terms for feature, _ in monomial}
    if any(
        f.flags & PARAM or (f.op is not Op.VAR and moving & set(free_variables(f, INPUT))) for f in features
    ):
        return None
    if any(sum(power for f, power in monomial if f in moving) > 2 for monomial in test.terms):
        return None
    d, free = len(moving), Span().extend(test.terms.values()).dimension
    if features <= moving:
        walls = regions(free - 1, {d * (d + 1): 1}, {d + 1: 1})
    else:
        walls = regions(free - 1, {d * (d + 1): 1, d + 1: 1})
    growth = total([Constant(2), walls, walls])
    conditions = (
        f"{named(ball.columns, at)} move in an ellipsoid",
        f"d = {d}, and the coefficients have rank r = {free}",
        *["the test also reads a column that cannot move"] * (not features <= moving),
    )
    return Bound(Reason(f"Π(m) ≤ {growth}", conditions=conditions, by=theorems.TRUST_REGION), growth=growth)
