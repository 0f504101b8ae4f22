"""Moves to listed values: each point has few of them, whatever the hypothesis is."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import sympy

from definable import theorems
from definable.analysis.linear import summands
from definable.runtime.methods import Declined
from definable.sizes.counts import Count, lesser, size_of
from definable.sizes.exact.formulas import INEQUALITIES, as_exists
from definable.sizes.exact.listed import Listed, listings
from definable.sizes.moves.block import Block, one_scalar
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import Bounder, OpenBound, OpenGrowth, binary_log
from definable.syntax import build, indexed
from definable.syntax.nodes import BOUND, INPUT, Node, Op
from definable.syntax.walk import conjuncts, substitute


def discrete_moves(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    label = as_exists(family.label)
    found = listings(label.body) if label.op is Op.EXISTS else {}
    if not (listed := {y: each for y, each in found.items() if y in label.variables}):
        return Declined("no move is to listed values")
    parts = conjuncts(label.body)
    rows = {array: each for array, each in listings(family.domain).items() if array.flags & INPUT}
    bits = sympy.Add(*[lesser(each.bits, *_within_a_budget(parts, each, rows)) for each in listed.values()])
    body = substitute(label.body, {y: build.fresh(y.value[0], INPUT) for y in listed})
    pairs = build.exists([y for y in label.variables if y not in listed], body)
    if not (rest := bound_of(family.with_label(pairs))) or not (growth := rest.any_growth):
        return Declined("the hypothesis has no bound")
    why = f"Each point has at most 2^({bits}) choices. Take each as a point. {rest.why}"
    return OpenBound.of_growth(growth.times_two_to(bits), why, theorems.DISCRETE_MOVES)


def few_changes(block: Block) -> OpenBound | None:
    """Against a linear score, a variable that changes goes to its least or its greatest value."""
    joint = block.joint_limits
    if len(joint) != 1 or joint[0].indices or len(block.entries) != 1 or not (score := block.linear_score()):
        return None
    budget, total = _budget(joint[0].formula) or (0, None)
    if total is None or (cost := total.body).op is not Op.IF or not (entry := one_scalar(cost)):
        return None
    test, *prices = cost.args
    test, (changed, kept) = (test.body, prices) if test.op is Op.NOT else (test, prices[::-1])
    if not indexed.covers(total.args[:1], entry) or test.op is not Op.EQ or kept is not build.ZERO:
        return None
    if (
        changed.op is not Op.NUM
        or changed.value <= 0
        or [t for t in summands(build.gap(test)) if t.flags & BOUND] != [entry]
    ):
        return None
    changes = max(0, math.floor(budget / changed.value))
    why = f"At most {changes} variables change, each to an end. The test has {score.weights + 1} weights."
    growth = OpenGrowth(sympy.expand(score.weights + 1), bits=changes * binary_log(2 * block.size + 1))
    return OpenBound.of_growth(growth, why, theorems.JOINED_GROWTH)


def _budget(test: Node) -> tuple[Fraction, Node] | None:
    """The number B and the sum, if the test says that one sum over an index is at most, or below, B."""
    weights = summands(build.gap(test)) if test.op in INEQUALITIES else {}
    budget = weights.pop(build.ONE, Fraction(0))
    if len(weights) != 1:
        return None
    ((total, weight),) = weights.items()
    return (budget / -weight, total) if total.op is Op.OVER and total.value is Op.ADD and weight < 0 else None


def _within_a_budget(tests: tuple[Node, ...], moved: Listed, rows: dict[Node, Listed]) -> Iterator[Count]:
    """Bits for each test Σ cost(x[i], y[i]) ≤ B, where at most one value of y[i] is free and none gains."""
    for budget, total in filter(None, map(_budget, tests)):
        entries = {indexed.array_of(scalar): scalar for scalar in indexed.scalars(total.body)}
        new = entries.pop(indexed.array_of(moved.scalar), None)
        if new is None or not indexed.covers(total.args[:1], new) or len(entries) != 1:
            continue
        ((array, old),) = entries.items()
        table = [
            [substitute(total.body, {old: x, new: y}) for y in moved.values]
            for x in (rows[array].values if array in rows else [])
        ]
        if not table or any(cost.op is not Op.NUM for row in table for cost in row):
            continue
        costs = [sorted(cost.value for cost in row) for row in table]
        if len(moved.values) > 1 and all(row[0] >= 0 and row[1] > 0 for row in costs):
            changes = max(0, math.floor(budget / min(row[1] for row in costs)))
            yield changes * binary_log((moved.each - 1) * size_of(new) + 1)
