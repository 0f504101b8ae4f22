"""The Goldberg–Jerrum, staged, elimination and Pfaffian routes, with their counts as polynomials.

The 3 in each base stands for e.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy

from definable import theorems
from definable.analysis.linear import summands
from definable.runtime.methods import Declined
from definable.sizes.counts import (
    ONE,
    ZERO,
    Count,
    add_up,
    copies_of,
    highest,
    larger,
    lesser,
    size_of,
    when_large,
)
from definable.sizes.exact.formulas import INEQUALITIES, conjuncts
from definable.sizes.exact.quantifiers import scalars_of
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound, OpenGrowth, binary_log
from definable.sizes.rules.degrees import Degrees, Measure, by_stage, cuts_in, largest, literals_in
from definable.syntax import build, indexed, walk
from definable.syntax.nodes import ATOMS, BOUND, PARAM, QUANTIFIER, QUANTIFIERS, WILDS, Node, Op, postorder
from definable.syntax.walk import is_compound

_LARGEST_RATIO = 16
_SAVED_BY_A_PAIR = sympy.Rational(2, 5)  # at most log₂(4/3)


class _Inventory(NamedTuple):
    tests: dict[Node, Degrees]  # the formula's own
    own: Degrees  # of those
    degrees: Degrees  # also of the tests that define branches and functions
    quantified: Count
    kinds: frozenset[Op]  # of the quantifiers

    @property
    def variables(self) -> Count:
        return self.quantified + add_up(cost.variables for cost in self.own.costs)

    @property
    def defining_literals(self) -> Count:
        return add_up(cost.literals for cost in self.own.costs)

    @property
    def members(self) -> Count:
        return add_up(cost.members for cost in self.own.costs)

    @property
    def not_branches(self) -> list[str]:
        return sorted({cost.name for cost in self.own.costs if cost.cuts is None})

    def obstacle(self) -> Declined | None:
        if wild := sorted({cost.name for cost in self.own.costs if cost.op in WILDS}):
            return Declined(f"`{wild[0]}` acts on a moved point, or on parameters and inputs together")
        return Declined("`exists` and `forall` are both needed") if len(self.kinds) > 1 else None


@lru_cache(maxsize=16)
def _inventory(label: Node) -> _Inventory:
    kinds, sizes, seen, measure = set(), [], set[Node](), Measure()

    def matrix(formula: Node) -> Iterator[Node]:
        """Its parts without quantifiers. A bound array gets an axis for each free index of its quantifier."""
        if formula in seen:  # two uses may share their variables, as both have one polarity
            return
        seen.add(formula)
        if formula.op in QUANTIFIERS:
            kinds.add(formula.op)
            body = formula.body
            for scalar in {indexed.array_of(s): s for s in scalars_of(body, formula.variables)}.values():
                any_entry = indexed.any_entry(scalar)
                places = (*indexed.places_of(any_entry), *sorted(indexed.free_indices(formula), key=_depth))
                own = indexed.entry(build.fresh("y", BOUND), places, [build.ONE] * len(places))
                body = indexed.with_entries(body, any_entry, own)
                sizes.append(copies_of(own))
            yield from matrix(body)
        elif is_compound(formula) and formula.flags & QUANTIFIER:
            for part in formula.args:
                yield from matrix(part) if part.is_formula else ()
        else:
            yield formula

    tests = {test: measure.of_tests([test]) for part in matrix(label) for test in measure.tests(part)}
    own = largest(tests.values())
    degrees = largest([own, *[cost.degrees for cost in own.costs]])
    return _Inventory(tests, own, degrees, add_up(sizes), frozenset(kinds))


def _depth(node: Node) -> int:
    return node.depth


def goldberg_jerrum(family: OpenClass) -> OpenBound | Declined:
    """One factor for the branches of each depth, and one for the formula's own tests."""
    found = _inventory(family.label)
    if found.kinds:
        return Declined("the formula has a quantifier")
    if others := found.not_branches:
        return Declined(f"`{others[0]}` is not piecewise polynomial")
    if not found.own.costs and all(_reads_one_parameter(*pair) for pair in found.tests.items()):
        k, changes = found.own.dimension, found.own.powers.piecewise * cuts_in(found.tests)
        why = f"Each test reads one of k = {k} parameters, with {changes} changes for each point."
        return OpenBound.of_growth(OpenGrowth(k, larger(changes + 1, 4 * ONE)), why, theorems.JOINED_GROWTH)
    stages = [*by_stage(found.own), (found.own, cuts_in(found.tests))]
    stages = [(degrees, cuts) for degrees, cuts in stages if degrees.powers.piecewise != 0] or stages[-1:]
    dimension = add_up(degrees.dimension for degrees, _ in stages)
    walls = larger(*[larger(d.powers.piecewise, ONE) * (larger(cuts, ONE) + 1) for d, cuts in stages])
    counts = "; ".join(f"k = {d.dimension}, D = {d.powers.piecewise}, s = {cuts}" for d, cuts in stages)
    why = f"The stages have these parameters, degrees and cuts for each point: {counts}."
    return OpenBound.of_growth(
        OpenGrowth(dimension, 3 * len(stages) * walls), why, theorems.STAGES_FOR_ALL_SIZES
    )


def _reads_one_parameter(test: Node, degrees: Degrees) -> bool:
    """For each value of its free indices. That may be a term which stands for a new parameter."""
    (term, _), *others = degrees.parameters
    read = indexed.scalars(test, PARAM) if term.op is Op.VAR else [term]
    return not others and len(read) == 1 and indexed.free_indices(read[0]) <= indexed.free_indices(test)


def elimination(family: OpenClass) -> OpenBound | Declined:
    found = _inventory(family.label)
    if obstacle := found.obstacle():
        return obstacle
    if found.members != 0:
        return Declined("the formula is not polynomial")
    if found.variables == 0:
        return Declined("there is no variable to eliminate")
    k, powers = found.degrees.dimension, found.degrees.powers
    spare, paired = _parallel_ends(family.label)
    own, defining = literals_in(found.tests) - spare, found.defining_literals
    curved = literals_in(test for test, degrees in found.tests.items() if degrees.powers.bound not in (0, 1))
    blocks = [
        _Block(found.variables, own + defining, curved + defining, paired, powers.bound, powers.parameter)
    ]
    if found.kinds and found.own.costs and not found.not_branches:
        cuts = add_up(cost.cuts for cost in found.own.costs)
        curved = literals_in(test for test, degrees in found.tests.items() if _is_curved(degrees))
        curved += add_up(cost.cuts for cost in found.own.costs if _is_curved(cost.asked))
        degrees = powers.piecewise_bound, powers.piecewise
        blocks.append(_Block(found.quantified, own + cuts, curved, paired, *degrees, cuts))
    bounds = [*[block.bound(k) for block in blocks], *_by_order(family.label, found)]
    return min(bounds, key=lambda bound: when_large(bound.expression))


def _by_order(label: Node, found: _Inventory) -> Iterator[OpenBound]:
    """If the bound variables are only compared with other terms, the order of those decides."""
    measure = Measure()

    def only_compares(test: Node) -> bool:
        own = [term for term in summands(build.gap(test)) if term.flags & BOUND]
        is_comparison = len(own) == 1 and indexed.is_scalar(own[0])
        return is_comparison or measure.of_tests([test]).powers.piecewise_bound == 0

    tests = [node for node in postorder(label, within=BOUND) if node.op in ATOMS]
    if found.kinds and not found.not_branches and all(map(only_compares, tests)):
        cuts = add_up(cost.cuts for cost in found.own.costs)
        s, degree = literals_in(found.tests) + cuts, larger(found.degrees.powers.piecewise, ONE)
        growth = OpenGrowth(found.degrees.dimension, 3 * degree * (larger(s, ONE) + 1) ** 2, cuts)
        why = f"The bound variables are only compared, in s = {s} tests, {cuts} of them branches."
        yield OpenBound.of_growth(growth, why, theorems.COMPARED_VARIABLES)


def _is_curved(degrees: Degrees) -> bool:
    return degrees.powers.piecewise_bound not in (0, 1)


def _parallel_ends(label: Node) -> tuple[Count, Count]:
    """How many limits of one ∃ block a tighter one makes spare, and how many variables keep two ends."""
    ends: dict[tuple[Node, bool], set[Node]] = {}
    is_block = label.op is Op.EXISTS and not label.body.flags & QUANTIFIER
    entries = {indexed.array_of(s): s for s in scalars_of(label.body, label.variables)} if is_block else {}
    for part in walk.conjuncts(label.body) if is_block else ():
        (limit, *others) = conjuncts(part)
        weights = (
            summands(build.gap(limit.formula)) if limit.formula.op in INEQUALITIES and not others else {}
        )
        own = [term for term in weights if term.flags & (BOUND | PARAM)]
        is_end = len(own) == 1 and own[0] in scalars_of(own[0], label.variables)
        if is_end and indexed.covers(limit.indices, own[0]) and not indexed.free_indices(part):
            ends.setdefault((indexed.array_of(own[0]), weights[own[0]] > 0), set()).add(part)
    spare = add_up((len(parts) - 1) * size_of(entries[array]) for (array, _), parts in ends.items())
    return spare, add_up(size_of(entries[array]) for array, side in ends if side and (array, False) in ends)


class _Block(NamedTuple):
    variables: Count
    literals: Count
    curved: Count  # the literals that are not linear in the variables
    paired: Count  # pairs of literals that are never tight together
    in_bound: Count
    in_parameters: Count
    cuts: Count = ZERO  # there is one such block for each of their outcomes

    def bound(self, k: Count) -> OpenBound:
        counts = self.variables, self.literals, self.in_bound, self.in_parameters
        n, s, in_bound, in_parameters = (larger(sympy.expand(count), ONE) for count in counts)
        degree = larger(in_bound, 2 * ONE)  # with the added ball
        by_curved = s + 1 - _SAVED_BY_A_PAIR * self.paired + n * binary_log(degree - 1)
        by_curved += (self.curved + 1) * binary_log(degree * (n + 1))
        bits = self.cuts + lesser(_region_bits(s + n + 3, n, in_bound), by_curved)
        why = (
            f"One block of n = {n} variables has s = {s} literals, of degree {in_bound} in them and "
            f"{in_parameters} in the k = {k} parameters"
        )
        why += f", for each outcome of {self.cuts} branch tests." if self.cuts else "."
        return OpenBound.of_growth(
            OpenGrowth(k, 6 * s * in_parameters, bits), why, theorems.COUNTED_ELIMINATION
        )


def _region_bits(top: Count, n: Count, degree: Count) -> Count:
    """At least log₂(degree^n·C(top, n))."""
    for times in range(2, _LARGEST_RATIO):
        if (excess := larger(sympy.expand(top - times * n), ZERO)).is_Rational:
            step = sympy.Rational(times, times - 1)
            return n * binary_log(degree * times * step ** (times - 1)) + excess * binary_log(step)
    return n * binary_log(3 * degree * top / n)


def pfaffian(family: OpenClass) -> OpenBound | Declined:
    found = _inventory(family.label)
    if obstacle := found.obstacle():
        return obstacle
    if found.members == 0:
        return Declined("the formula is polynomial")
    k, n = found.degrees.dimension, found.variables
    s = larger(literals_in(found.tests) + found.defining_literals, ONE)
    r, alpha = larger(found.members, ONE), larger(ONE, *[highest(cost.alpha) for cost in found.own.costs])
    beta = larger(found.degrees.powers.joint, ONE)
    text = f"k = {k} parameters, s = {s} tests of degree β = {beta}, "
    text += f"and a chain of order r = {r} and degree α = {alpha}"
    if n == 0:
        each, growth = ONE, OpenGrowth(k, 4 * s)
    else:
        each, beta, growth = 2 * n + 3, alpha + beta, OpenGrowth(k, 8 * k, s)
        text += f", in one block of n = {n} variables"
    g = alpha + 2 * beta - 1
    # log₂ B(k·each, k·r, α, β), divided by k.
    betti = k * r**2 / 2 + each * binary_log(g) + r * binary_log(k * each * (alpha + g + 1))
    by = theorems.PFAFFIAN_BLOCK if n else theorems.PFAFFIAN_CUTS
    return OpenBound.of_growth(growth.times_two_to(betti), f"There are {text}.", by)
