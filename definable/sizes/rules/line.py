"""Classes that read the inputs, or the parameters, through one term: how often a label changes along it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import cache

import sympy

from definable import theorems
from definable.logic.signs import NON_NEGATIVE, POSITIVE
from definable.runtime.methods import Declined
from definable.sizes import counts
from definable.sizes.counts import ONE, Count, add_up, copies, highest, larger, lesser, turns_of
from definable.sizes.exact.expansion import Product, expanded, products
from definable.sizes.exact.formulas import INEQUALITIES, LOOPS, as_exists
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound, OpenGrowth
from definable.sizes.rules.degrees import Measure, by_stage
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES, free_indices
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIER, QUANTIFIERS, Node, Op, postorder
from definable.syntax.walk import conjuncts, substitute

_MOST_TRIED = 6


def line(family: OpenClass) -> OpenBound | Declined:
    for along, label in _with_one_term(family.label, INPUT):
        if (changes := along.changes(label)) is not None:
            why = f"The label changes at most {changes} times along one feature."
            return OpenBound(
                changes + int(along.far_left(label) is None), why, theorems.CHANGES_FOR_ALL_SIZES
            )
    return Declined("the formula does not read one feature through pieces of polynomials, or exponentials")


def one_parameter(family: OpenClass) -> OpenBound | Declined:
    for along, label in _with_one_term(family.label, PARAM):
        if (changes := along.changes(label)) is not None and counts.is_count(changes):
            why = f"The label of each point changes at most {changes} times along one term of the parameters."
            growth = OpenGrowth(ONE, larger(changes + 1, 4 * ONE))
            if not changes.is_Integer:
                return OpenBound.of_growth(growth, why, theorems.ONE_SCORE)
            most = next(m for m in itertools.count() if 2 ** (m + 1) > changes * (m + 1) + 1)
            return OpenBound(most * ONE, why, theorems.ONE_SCORE, growth)
    return Declined("the formula does not read one term of the parameters through pieces or exponentials")


def _with_one_term(label: Node, role: int) -> Iterator[tuple[_Along, Node]]:
    """The label with a variable for a term through which it reads all variables of the role."""
    terms = [n for n in postorder(label, within=role) if n.flags & ROLES == role and not n.is_formula]
    arrays = {indexed.array_of(term) for term in terms if term.op is Op.ENTRY}
    terms = [term for term in terms if term not in arrays and free_indices(term) <= free_indices(label)]
    for term in sorted(terms, key=lambda term: -term.depth)[:_MOST_TRIED] + terms[:1]:
        along = _Along(role)
        if indexed.scalars(changed := substitute(label, {term: along.variable}), role) == [along.variable]:
            yield along, changed


class _Along:
    """All other variables are fixed while the one variable of this role runs along the line."""

    def __init__(self, role: int) -> None:
        self.variable, self._role = build.fresh("t", role), role
        self._measure = Measure(role, renames=False)
        self.changes, self.far_left = (
            cache(self._changes),
            cache(self._far_left),
        )  # formulas share their parts

    def _changes(self, formula: Node) -> Count | None:
        if not formula.flags & self._role:
            return counts.ZERO
        if formula.op in QUANTIFIERS:
            return self._under_moves(as_exists(formula))
        if formula.op in INEQUALITIES or formula.op is Op.EQ:
            cut = None if formula.flags & (BOUND | QUANTIFIER) else self._of_a_cut(build.gap(formula))
            return None if cut is None else cut * (2 if formula.op is Op.EQ else 1)
        parts = [self.changes(part) for part in formula.args if part.is_formula]
        if None in parts:
            return None
        each = parts[0] * turns_of(formula.args[0]) if formula.op in LOOPS else add_up(parts)
        # Rays meet in an interval.
        return lesser(each, 2 * ONE) if all(part in (0, 1) for part in parts) else sympy.expand(each)

    def _far_left(self, formula: Node) -> bool | None:
        """Its truth at all low enough values, if that is the same for all parameters."""
        if formula.op in INEQUALITIES:
            return None if not (slope := self._slope(build.gap(formula), self.variable)) else slope < 0
        if formula.op not in (Op.AND, Op.OR, *LOOPS):
            return None
        parts = [self.far_left(part) for part in formula.args if part.is_formula]
        neutral = formula.op in (Op.AND, Op.ALL)
        if all(part is neutral for part in parts):
            return neutral
        return not neutral if formula.op not in LOOPS and (not neutral) in parts else None

    def _slope(self, term: Node, variable: Node) -> int | None:
        """The sign of the number s, if the term is s·variable plus a term without it."""
        own = [p for p in products(expanded(term)) if variable in postorder(*p.factors)]
        if not own:
            return 0
        is_plain = len(own) == 1 and own[0].factors == (variable,) and not own[0].indices
        return (1 if own[0].weight > 0 else -1) if is_plain else None

    def _under_moves(self, block: Node) -> Count | None:
        """The moves must be an interval whose ends do not fall as the point rises."""
        moved, *others = block.variables
        limits = [part for part in conjuncts(block.body) if part.flags & self._role]
        if others or self._role != INPUT or moved not in indexed.scalars(block.body, BOUND):
            return None
        for limit in limits:
            if limit.op not in INEQUALITIES or limit.flags & PARAM:
                return None
            if {self._slope(build.gap(limit), variable) for variable in (moved, self.variable)} != {1, -1}:
                return None
        to_the_point = {moved: self.variable}
        rest = substitute(
            build.and_(*[part for part in conjuncts(block.body) if part not in limits]), to_the_point
        )
        may_stay = all(_always_holds(substitute(limit, to_the_point)) for limit in limits)
        return None if (changes := self.changes(rest)) is None else changes + 2 * (not may_stay)

    def _of_a_cut(self, term: Node) -> Count | None:
        degrees = self._measure.of(term).at_most
        if any(cost.cuts is None for cost in degrees.costs):
            return self._of_exponentials(products(expanded(term), lambda sum_: bool(sum_.flags & self._role)))
        pieces = sympy.Mul(*[tests.powers.piecewise * cuts + 1 for tests, cuts in by_stage(degrees)])
        jumps = pieces - 1 if any(cost.op is Op.IF for cost in degrees.costs) else 0
        return sympy.expand(pieces * degrees.powers.piecewise + jumps)

    def _is_of_a_line(self, factor: Node, *functions: Op) -> bool:
        inner = self._measure.of(factor.args[0]) if factor.op in functions else None
        return inner is not None and not inner.costs and inner.powers.piecewise == 1

    def _of_exponentials(self, summands: list[Product]) -> Count | None:
        varying = [product for product in summands if product.reading(self._role)]
        factors = [product.reading(self._role) for product in varying]
        sizes = [
            highest(copies([i for i in product.indices if i in free_indices(build.mul(*own))]))
            for product, own in zip(varying, factors)
        ]
        if all(len(own) == 1 and self._is_of_a_line(own[0], Op.SIGMOID, Op.TANH) for own in factors):
            return 2 ** add_up(sizes) - 1
        if not all(f is self.variable or self._is_of_a_line(f, Op.EXP) for own in factors for f in own):
            return None
        terms = add_up(size * (own.count(self.variable) + 1) for size, own in zip(sizes, factors))
        terms += int(len(varying) < len(summands))
        options = [larger(terms - 1, counts.ZERO)]
        if not any(self.variable in own for own in factors):
            options += [2 * (terms - size) for product, size in zip(varying, sizes) if _has_one_sign(product)]
        return lesser(*options)


def _has_one_sign(product: Product) -> bool:
    """Whether its summands differ only in their exponentials."""
    return all(f.op is Op.EXP or free_indices(f).isdisjoint(product.indices) for f in product.factors)


def _always_holds(test: Node) -> bool:
    if test.op not in INEQUALITIES:
        return test is build.TRUE
    signs = Knowledge().signs(expanded(build.gap(test)).to_node())
    return signs <= (NON_NEGATIVE if test.op is Op.GE else POSITIVE)
