"""Moves to listed values: each point has few of them, whatever the hypothesis is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import sympy

from definable import theorems
from definable.analysis.homogeneity import two_sided
from definable.analysis.linear import combination, summands
from definable.errors import TooLarge
from definable.runtime.methods import Declined
from definable.sizes.counts import ZERO, Count, count_of, larger, lesser, size_of
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, as_exists
from definable.sizes.exact.knowledge import Slice
from definable.sizes.exact.listed import Listed, listings
from definable.sizes.moves.block import Block, one_scalar
from definable.sizes.moves.polyhedra import is_interval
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
    why = f"Each point has at most 2^({bits}) choices. Take each as a point. {rest.cited_why}"
    return OpenBound.of_growth(growth.times_two_to(bits), why, theorems.DISCRETE_MOVES)


def few_changes(bound_of: Bounder, block: Block) -> OpenBound | None:
    if (changes := _most_changes(block)) is None:
        return None
    return _to_the_ends(block, changes) or _within_intervals(bound_of, block, changes)


def _within_intervals(bound_of: Bounder, block: Block, changes: Count) -> OpenBound | None:
    """Once it is chosen which variables change, each has an interval whose ends are new inputs."""
    (entry,) = block.entries
    places = indexed.places_of(entry)
    low, high = (indexed.entry(build.fresh(end, INPUT), places, indexed.lengths_of(entry)) for end in "lh")
    limits = [limit for limit in block.limits if limit not in block.joint_limits and not is_interval(limit)]
    limits += [Conjunct(places, build.le(low, entry)), Conjunct(places, build.le(entry, high))]
    pairs = block.family.with_label(replace(block, limits=limits).whole)
    if not (rest := bound_of(pairs)) or not (growth := rest.any_growth):
        return None
    why = f"At most {changes} variables change. Take each choice of them as a point. {rest.cited_why}"
    return OpenBound.of_growth(
        growth.times_two_to(changes * binary_log(block.size + 1)), why, theorems.DISCRETE_MOVES
    )


def _to_the_ends(block: Block, changes: Count) -> OpenBound | None:
    """Against a linear score, a variable that changes goes to its least or its greatest value."""
    if not (score := block.linear_score()):
        return None
    why = f"At most {changes} variables change, each to an end. The test has {score.weights + 1} weights."
    growth = OpenGrowth(sympy.expand(score.weights + 1), bits=changes * binary_log(2 * block.size + 1))
    return OpenBound.of_growth(growth, why, theorems.JOINED_GROWTH)


def _most_changes(block: Block) -> Count | None:
    """The c, if the one joint limit says that at most c variables differ from given terms of the point."""
    joint = block.joint_limits
    if len(joint) != 1 or joint[0].indices or len(block.entries) != 1:
        return None
    if not (budget := _Budget.of(joint[0].formula)) or not (entry := one_scalar(budget.cost)):
        return None
    piece = Slice(block.known_inside, budget.cost)
    sides = two_sided(piece.plain, lambda term: term.flags & BOUND)
    if sides is None or sides.degree or not indexed.covers([budget.place], entry):
        return None
    if [term for term in summands(piece.back(sides.core)) if term.flags & BOUND] != [entry]:
        return None
    prices = {sides.values[sign] - sides.values[0] for sign in piece.facts.term_signs(sides.core) - {0}}
    return budget.buys(min(prices), sides.values[0]) if len(prices) == 1 and min(prices) > 0 else None


class _Budget(NamedTuple):
    """The test that the costs, summed over the places, are at most a count, or below it."""

    place: Node
    cost: Node
    limit: Count
    strict: bool

    @staticmethod
    def of(test: Node) -> _Budget | None:
        weights = summands(build.gap(test)) if test.op in INEQUALITIES else {}
        totals = {term: weights.pop(term) for term in list(weights) if term.flags & indexed.ROLES}
        ranges = {t.args[0].args if t.op is Op.OVER and t.value is Op.ADD else None for t in totals}
        if len(ranges) != 1 or (ends := ranges.pop()) is None:
            return None
        index = indexed.new_index(*ends)
        costs = [build.mul(build.num(-w), indexed.at(t.body, {t.args[0]: index})) for t, w in totals.items()]
        try:
            return _Budget(index, build.add(*costs), count_of(combination(weights)), test.op is Op.GT)
        except TooLarge:
            return None

    def buys(self, price: Fraction, least: Fraction) -> Count:
        """At least the number of costs that can be `price` above `least`, if none is below that."""
        times = sympy.expand((self.limit - least * count_of(self.place).turns) / price)
        if times.is_Rational:
            times = sympy.ceiling(times) - 1 if self.strict else sympy.floor(times)
        return larger(times, ZERO)


def _within_a_budget(tests: tuple[Node, ...], moved: Listed, rows: dict[Node, Listed]) -> Iterator[Count]:
    """Bits for each test Σ cost(x[i], y[i]) ≤ B, where at most one value of y[i] has the least cost."""
    for budget in filter(None, map(_Budget.of, tests)):
        entries = {indexed.array_of(scalar): scalar for scalar in indexed.scalars(budget.cost)}
        new = entries.pop(indexed.array_of(moved.scalar), None)
        if new is None or not indexed.covers([budget.place], new) or len(entries) > 1:
            continue
        costs = [budget.cost]
        for array, old in entries.items():
            costs = [substitute(budget.cost, {old: x}) for x in (rows[array].values if array in rows else [])]
        table = [[substitute(cost, {new: y}) for y in moved.values] for cost in costs]
        if not table or len(moved.values) < 2 or any(cost.op is not Op.NUM for row in table for cost in row):
            continue
        least, second = map(min, zip(*[sorted(cost.value for cost in row)[:2] for row in table]))
        if second > least:
            yield budget.buys(second - least, least) * binary_log((moved.each - 1) * size_of(new) + 1)
