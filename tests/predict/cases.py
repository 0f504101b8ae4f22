"""Seeded random classifiers and neighborhoods as formula text, and z3's opinion of them."""

from fractions import Fraction

import numpy as np
import z3

from definable.language.statements import read_definition
from definable.logic.evaluate import bind, holds
from definable.logic.strategic import winning_move
from definable.predict.predictor import Predictor
from definable.runtime.budget import Budget
from definable.solve.smt import Translator, prepared
from definable.syntax import build
from definable.syntax.nodes import Op
from definable.syntax.walk import substitute

PATIENCE = 120  # seconds; every search here stops long before


def predictor(hypothesis, neighborhood=None, inputs="x[3]"):
    moves = f"neighborhood: {neighborhood}" if neighborhood else ""
    return Predictor(read_definition(f"input {inputs}\nhypothesis: {hypothesis}\n{moves}"), ())


def verdicts(model, X):
    return model.verdicts(X, Budget(PATIENCE)).tolist()


def respond(model, X):
    return model.best_response(X, Budget(PATIENCE))


def affine(rng):
    return f"(dot({rng.integers(-3, 4, 3).tolist()}, x) + {rng.integers(-6, 2)})"


def relation(rng):
    return rng.choice([">=", ">"])


def tree(rng, depth, leaves):
    if not depth:
        return str(rng.choice(leaves))
    test = f"x[{rng.integers(1, 4)}] {rng.choice(['<=', '<', '>=', '>'])} {rng.integers(-4, 7)}/2"
    return f"(if {test} then {tree(rng, depth - 1, leaves)} else {tree(rng, depth - 1, leaves)})"


def network(rng):
    units = " + ".join(f"{rng.choice([-1, 1, 2])}*relu({affine(rng)})" for _ in range(3))
    return f"{units} {relation(rng)} {rng.integers(1, 6)}"


HYPOTHESES = {
    "linear": lambda rng: f"{affine(rng)} {relation(rng)} 2",
    "tree": lambda rng: f"{tree(rng, 3, [0, 0, 1])} > 1/2",
    "logical tree": lambda rng: tree(rng, 3, ["false", "false", "true"]),
    "forest": lambda rng: f"({' + '.join(tree(rng, 2, [0, 1, 2]) for _ in range(3))})/3 {relation(rng)} 4/3",
    "network": network,
    "union": lambda rng: f"{affine(rng)} > 4 or ({affine(rng)} >= 1 and max(x[1], {affine(rng)}) >= 2)",
    "model tree": lambda rng: f"(if x[1] > 1 then {affine(rng)} else min({affine(rng)}, abs(x[2]))) >= 2",
}

WHOLE = "all(x'[i] in {-3..3} for i in 1..3)"
CHANGES = "sum(if x'[i] = x[i] then 0 else 1 for i in 1..3)"
LINEAR_NEIGHBORHOODS = {
    "cube": "norm(x' - x, inf) <= 1",
    "open cube": "norm(x' - x, inf) < 1",
    "decimal cube": "abs(x' - x) <= 1/10 + 1",
    "diamond": "norm([1, 2, 3]*(x' - x), 1) <= 3",
    "cut diamond": "norm(x' - x, 1) <= 2 and x'[1] >= x[1] and x'[2] = x[2] and -2 <= x'[3] <= 2",
    "free column": "abs(x'[1] - x[1]) + abs(x'[2] - x[2])/3 <= 1 and 0 <= x'[3] <= 1",
    "budget column": "norm([x'[1] - x[1], x'[2] - x[2]], 1) <= x[3] and x'[3] = x[3]",
    "endless": "x'[1] >= x[1] and x'[2] = x[2] and x'[3] <= x[3]",
    "whole": f"norm(x' - x, 1) <= 5/2 and {WHOLE}",
    "whole cube": "norm(x' - x, inf) <= 3/2 and floor(x'[1]) = x'[1] and x'[2] in {-2, 0, 3}",
    "changes": f"{CHANGES} <= 1 and -2 <= x' <= 3",
    "priced changes": f"{CHANGES} <= 2 and norm([1, 1, 2]*(x' - x), 1) <= 3 and abs(x' - x) <= 3/2",
    "one hot": "x'[1] in {0, 1} and x'[2] in {0, 1} and x'[1] + x'[2] = 1 and norm(x' - x, 1) <= 3",
    "one way cost": "sum(relu(x' - x)) + 2*sum(relu(x - x')) <= 2",
    "free way down": "relu(x'[1] - x[1]) + max(x'[2] - x[2], 3*(x[2] - x'[2])) <= 2"
    " and x'[3] = x[3] and x' >= -3",
    "linear cost": "dot([1, 2, -1], x' - x) <= 2 and x'[1] >= x[1] and x'[2] >= x[2]"
    " and x[3] - 1 <= x'[3] <= x[3]",
    "curved cost": "sum(max(abs(x' - x), 3*abs(x' - x) - 1)) <= 2",
    "linked": "norm(x' - x, inf) <= 1 and x'[1] + x'[2] <= 1",
    "two balls": "norm(x' - x, 1) <= 2 and abs(x'[1] - x[1]) + 2*abs(x'[2] - x[2]) <= 2",
}
ROUND_NEIGHBORHOODS = {
    "ball": "norm(x' - x, 2) <= 1",
    "squared ball": "dot(x' - x, x' - x) <= 2",
    "cut ball": "norm([1, 2, 1]*(x' - x), 2) <= 2 and x'[1] >= x[1] and x' <= 2",
    "ellipsoid": "(x'[1] - x[1] + x'[2] - x[2])^2 + 3*(x'[2] - x[2])^2 <= 2 and x'[3] = x[3]",
    "cylinder": "(x'[1] - x[1])^2 + (x'[2] - x[2])^2 <= 1 and abs(x'[3] - x[3]) <= 1/2",
}


CONSTRAINTS = [
    "norm([{a}, {b}, 1]*(x' - x), 1) {le} {r}",
    "norm([{a}, 1, {b}]*(x' - x), inf) {le} {r}",
    "{a}*abs(x'[{i}] - x[{i}]) + abs(x[{j}] - x'[{j}]) - {r} {le} 0",
    "abs(x'[{i}] - x[{i}]) {le} x[{j}]",
    "max(abs(x'[{i}] - x[{i}]), abs(x'[{j}] - x[{j}])) {le} x[1] + 1",
    "{a}*relu(x'[{i}] - x[{i}]) - min(x'[{j}] - x[{j}], 0) {le} {r}",
    "{a}*(x'[{i}] - x[{i}]) - {b}*(x'[{j}] - x[{j}]) {le} {r}",
    "abs(x'[{i}] - x[{i}]) >= 1/2",
    "x[{i}] {le} x'[{i}]",
    "x'[{i}] {le} x[{i}]",
    "x'[{i}] = x[{i}]",
    "x'[{i}] = x[{j}] + 1/3",
    "-{a} {le} x'[{i}] {le} {r}",
    "x'[{i}] in {{-1..2}}",
    "x'[{i}] in {{-1/2, 1, 3}}",
    "x'[{i}] in {{0, 1}} and x'[{j}] in {{0, 1}} and x'[{i}] + x'[{j}] = 1",
    "x'[{i}] + x'[{j}] = x[{i}] + x[{j}]",
    "sum(if x'[k] != x[k] then {a} else 0 for k in 1..3) {le} {r}",
    "sum(if x'[k] = x[k] then 1 else 0 for k in 1..3) >= {a}",
    "(x'[{i}] = x[{i}] or x'[{j}] = x[{j}])",
    "x[{i}] {le} 2",
]


def mixture(rng):
    """Any few constraints, within a box that keeps the search short."""
    parts = ["-5 <= x' <= 6"]
    for template in rng.choice(CONSTRAINTS, rng.integers(1, 5)):
        (i, j, _), (a, b) = rng.permutation(3) + 1, rng.integers(1, 4, 2)
        radius, le = rng.choice(["1", "2", "5/2", "7/3", "0"]), rng.choice(["<=", "<=", "<"])
        parts.append(f"({template.format(i=i, j=j, a=a, b=b, r=radius, le=le)})")
    return " and ".join(parts)


def rows(rng, count, exact=False):
    """Small whole numbers, which often tie; floats a last bit away from them; and arbitrary floats."""
    X = rng.integers(-2, 4, (count, 3)).astype(float)
    if exact:
        return [[Fraction(int(v)) + Fraction(int(rng.integers(-1, 2)), 10) for v in row] for row in X]
    X[::4] += rng.choice([-1, 0, 1], X[::4].shape) * 2.0**-51
    X[1::4] += rng.normal(size=X[1::4].shape)
    return X


class _WithFloor(Translator):
    def _visit(self, node, args):
        return z3.ToReal(z3.ToInt(args[0])) if node.op is Op.FLOOR else super()._visit(node, args)


def z3_can_win(definition, row, extra=build.TRUE):
    point = bind(definition.inputs, [Fraction(value) for value in row])
    solver = z3.Solver()
    solver.add(_WithFloor()(prepared(substitute(build.and_(winning_move(definition), extra), point))))
    verdict = solver.check()
    assert verdict != z3.unknown
    return verdict == z3.sat


def wins(definition, row, move):
    values = [value if hasattr(value, "op") else Fraction(value) for value in (*row, *move)]
    return holds(winning_move(definition), dict(zip((*definition.inputs, *definition.moved), values)))


def assert_agrees_with_z3(model, X, margin=False):
    definition, expected = model.definition, [int(z3_can_win(model.definition, row)) for row in X]
    assert verdicts(model, X) == expected
    response = model.best_response(X, Budget(PATIENCE), margin=margin)
    assert np.isin(response.status, ["accepted", "moved"]).tolist() == expected
    assert "unknown" not in response.status
    cost = model.model(Budget(0)).schedule.game.region.cost
    for row in np.flatnonzero(response.status == "moved").tolist():
        assert wins(definition, X[row], response.exact.get(row, response.points[row]))
        if cost:
            assert response.cheapest[row]
            cheaper = Fraction(
                response.cost[row] - 1.01 * response.tolerance * abs(response.cost[row]) - 2e-9
            )
            assert not z3_can_win(definition, X[row], build.le(cost.term, build.num(cheaper)))
    return response


def pinned(definition, move):
    return build.and_(
        *[build.eq(variable, build.num(value)) for variable, value in zip(definition.moved, move)]
    )
