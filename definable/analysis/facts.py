"""The signs of terms under assumptions, such as the declared domains or the tests around a formula."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TypeVar

from definable.algebra.expand import (
    HIGHEST_EXPANDED_EVEN,
    REMEMBERED,
    factored,
    fits,
    lowered,
    poly_of,
    raised,
    times,
    with_generators,
)
from definable.algebra.forms import semidefinite_signs, shifted_multiple
from definable.algebra.polynomials import Monomial, Poly
from definable.algebra.reals import to_fraction
from definable.analysis import ranges
from definable.analysis.ranges import EVERYTHING, Range, point, with_signs
from definable.errors import TooLarge
from definable.logic.evaluate import ball_value, rational_value
from definable.logic.normal import requirements
from definable.logic.signs import (
    ANY,
    NEGATIVE,
    NON_NEGATIVE,
    NON_POSITIVE,
    NON_ZERO,
    POSITIVE,
    WHEN_TRUE,
    ZERO,
    Signs,
    possible_signs,
    power_signs,
    product_signs,
    sign_of,
    verdict,
)
from definable.syntax import build
from definable.syntax.increasing import INCREASING, KEEPING_SIGN
from definable.syntax.nodes import ATOMS, PARTIAL, VARIABLE, Node, Op
from definable.syntax.walk import conjuncts, map_atoms

_DEEPEST = 10  # arguments of deeper functions are not examined
_MOST_OPTIONS = 6  # of a max or min whose options are compared in pairs
_MOST_COMBINED, _LONGEST_COMBINED = 8, 40
_MOST_EXPANDED = 400  # terms, when a formula is simplified
_VALUES = {
    **{op: Range(*row.outer) for op, row in INCREASING.items()},
    **dict.fromkeys((Op.SIN, Op.COS), Range(-1, 1, False, False)),
    **dict.fromkeys((Op.ABS, Op.SQRT, Op.RPOW), ranges.NON_NEGATIVE),
}

_shape = lru_cache(maxsize=4 * REMEMBERED)(shifted_multiple)

AnyFacts = TypeVar("AnyFacts", bound="Facts")


@lru_cache(maxsize=REMEMBERED)
def _quadratic_signs(p: Poly) -> Signs:
    return semidefinite_signs(p, raised) or ANY


@lru_cache(maxsize=REMEMBERED)
def _constant_range(term: Node) -> Range:
    ball = ball_value(term)
    if ball is None or not abs(ball) < 2**1000 or 0 < abs(ball) < 2.0**-1000:
        return EVERYTHING
    if ball.contains(0):
        return point(0) if rational_value(term) == 0 else EVERYTHING
    return Range(to_fraction(ball.lower().fmpq()), to_fraction(ball.upper().fmpq()), False, False)


def _is_affine(p: Poly) -> bool:
    return bool(p.flags & VARIABLE) and p.degree() == 1


def _expands(power: int) -> bool:
    return power % 2 == 0 and power <= HIGHEST_EXPANDED_EVEN


class SignTest:
    """The statement that the sign of a polynomial is one of `signs`."""

    __slots__ = ()

    poly: Poly
    signs: Signs


class Facts:
    """Tests that are assumed to hold. Whatever is read from them is proved.

    An answer about a term holds wherever the term is defined. With `total`, it holds everywhere, for
    functions that are 0 outside their domains, as in elimination. An empty set of signs means that the facts
    never hold.
    """

    def __init__(self, total: bool = True) -> None:
        self._total = total
        self._ranges: dict[Poly, Range] = {}
        self._excluded: dict[Poly, tuple[Fraction, ...]] = {}
        self._single: dict[Node, Range] = {}
        self._holding: dict[Monomial, tuple[Poly, ...]] = {}
        self._memo: dict[Node, Range] = {}

    @staticmethod
    def of(*formulas: Node) -> Facts:
        """What follows from formulas that hold, such as the declared domains, for terms that are defined."""
        facts = Facts(total=False)
        for part in (part for formula in formulas for part in conjuncts(formula) if part.op is not Op.OR):
            for literal in requirements(part):
                atom = literal.body if literal.op is Op.NOT else literal
                # `not t >= 0` also holds where t is undefined.
                if atom.op in ATOMS and (part.op in ATOMS or not part.flags & PARTIAL):
                    with suppress(TooLarge):
                        facts.add(poly_of(build.gap(atom)), WHEN_TRUE[literal.op])
        return facts

    def copy(self: AnyFacts) -> AnyFacts:
        other = copy.copy(self)
        other._ranges, other._excluded = dict(self._ranges), dict(self._excluded)
        other._single, other._holding, other._memo = dict(self._single), dict(self._holding), {}
        return other

    def assuming(self, formulas: Iterable[object]) -> Facts:
        """These facts, and those of the formulas that are a `SignTest`."""
        extended = self.copy()
        for formula in formulas:
            if isinstance(formula, SignTest):
                extended.add(formula.poly, formula.signs)
        return extended

    def add(self, p: Poly, signs: Signs) -> None:
        """Assume that `p` has one of these signs."""
        if p.constant is not None:
            return
        self._memo.clear()
        self._record(p, signs)
        if 0 not in signs and len(factors := factored(p)[1]) > 1:
            for factor, _ in factors:
                self._record(factor, NON_ZERO)

    def _record(self, p: Poly, signs: Signs) -> None:
        unit, scale, shift = _shape(p)
        if 0 not in signs:
            self._excluded[unit] = (*self._excluded.get(unit, ()), -shift / scale)
        if (known := with_signs(signs)) is EVERYTHING and unit not in self._ranges:
            return
        # A test on an undefined term must say nothing about the terms beside it.
        combinable = self._total or not unit.flags & PARTIAL
        if combinable and unit not in self._ranges and 1 < len(unit.terms) <= _LONGEST_COMBINED:
            for monomial in unit.terms:
                self._holding[monomial] = (*self._holding.get(monomial, ())[-_MOST_COMBINED:], unit)
        known = known.plus(point(-shift)).scaled(1 / scale).meet(self._ranges.get(unit, EVERYTHING))
        low, high = (end in self._excluded.get(unit, ()) for end in (known.low, known.high))
        known = known._replace(low_open=known.low_open or low, high_open=known.high_open or high)
        self._ranges[unit] = known
        if len(unit.terms) == 1 and unit.degree() == 1:
            self._single[unit.generators[0]] = known

    @property
    def compared(self) -> list[Poly]:
        """The terms whose value some fact limits."""
        return list(self._ranges | self._excluded)

    def tests(self) -> Iterator[tuple[Poly, Signs]]:
        """The facts, as the signs of polynomials."""
        for unit, known in self._ranges.items():
            if not isinstance(known.low, float):
                yield unit - known.low, POSITIVE if known.low_open else NON_NEGATIVE
            if not isinstance(known.high, float):
                yield unit - known.high, NEGATIVE if known.high_open else NON_POSITIVE
        yield from ((unit - value, NON_ZERO) for unit, values in self._excluded.items() for value in values)

    def signs(self, p: Poly) -> Signs:
        """A superset of the signs that `p` can take."""
        signs = self._plain_signs(p)
        if len(signs) < 2 or (signs == ANY and not self._holding and _is_affine(p)):
            return signs
        scale, factors = factored(p)
        if len(factors) > 1 or factors[0][1] > 1:
            parts = [power_signs(self.signs(factor), count) for factor, count in factors]
            signs &= reduce(product_signs, parts, sign_of(scale))
        if not p.flags & VARIABLE:
            return signs & _constant_range(p.to_node()).signs
        if signs == NON_NEGATIVE and self._is_positive_mixture(p):
            return POSITIVE
        return signs & _quadratic_signs(p) & self._combined_signs(p)

    def quick_signs(self, p: Poly) -> Signs:
        """Like `signs`, for a long polynomial that no fact is about: term by term, or as a sum of squares."""
        signs = self._termwise(p).signs
        return signs & _quadratic_signs(p) if signs >= NON_ZERO and len(p.terms) > 2 else signs

    def term_signs(self, term: Node) -> Signs:
        """Like `signs`, but it also reads the form of the term, such as a sum of squares."""
        signs = self._term_range(term).signs
        if len(signs) > 1 and not self._total:
            signs &= possible_signs(term)
            if not fits(term, _MOST_EXPANDED, highest_power=HIGHEST_EXPANDED_EVEN):
                return signs
        return signs if len(signs) == 1 else signs & self.signs(poly_of(term))

    def signs_by_form(self, term: Node) -> Signs:
        """The signs that follow from the ranges of its parts, without multiplying out."""
        return self._term_range(term).signs

    def range_of(self, term: Node) -> Range:
        """A range that holds the values of the term."""
        known = self._term_range(term)
        return known if not term.args else known.meet(self._range(poly_of(term)))

    def side(self, p: Poly) -> int:
        """1 or −1 if `p` is proved to have that sign, and otherwise 0."""
        return {POSITIVE: 1, NEGATIVE: -1}.get(self.signs(p), 0)

    def direction(self, p: Poly) -> int:
        """1 if p ≥ 0 everywhere, −1 if p ≤ 0 everywhere, and 0 if neither is known."""
        signs = self.signs(p)
        return 1 if signs <= NON_NEGATIVE else -1 if signs <= NON_POSITIVE else 0

    def settled(self, atom: Node) -> Node:
        """An atom whose terms are defined, as `true` or `false` if the facts decide it."""
        known = verdict(atom.op, self.term_signs(build.gap(atom))) if atom.op in ATOMS else None
        return atom if known is None else build.truth(known)

    def simplified(self, formula: Node) -> Node:
        """A guarded formula without the atoms that the facts decide."""
        return map_atoms(formula, self.settled)

    def _plain_signs(self, p: Poly) -> Signs:
        if (constant := p.constant) is not None:
            return sign_of(constant)
        signs = self._range(p).signs
        if not self._total and len(p.terms) == 1:  # a range cannot leave out 0 alone, as 1/t does
            signs &= possible_signs(p.to_node())
        if self._excluded and 0 in signs:
            unit, scale, shift = _shape(p)
            return signs - ZERO if -shift / scale in self._excluded.get(unit, ()) else signs
        return signs

    def _combined_signs(self, p: Poly) -> Signs:
        """From writing p as a multiple of one fact, plus a rest whose range is known."""
        if not self._holding or len(p.terms) > _LONGEST_COMBINED:
            return ANY
        signs = ANY
        multiples = {
            (fact, coefficient / fact.terms[monomial]): None
            for monomial, coefficient in p.terms.items()
            for fact in self._holding.get(monomial, ())
        }
        for fact, multiple in list(multiples)[: 2 * _MOST_COMBINED]:
            if len((rest := p - fact * multiple).terms) <= len(p.terms) + 1:
                signs &= self._ranges[fact].scaled(multiple).plus(self._range(rest)).signs
        return signs

    def _is_positive_mixture(self, p: Poly) -> bool:
        """Whether p adds up positive terms, with weights of at least 0 whose sum a fact keeps above 0."""
        for fact in dict.fromkeys(f for g in p.generators for f in self._holding.get(((g, 1),), ())):
            if fact.degree() > 1 or 0 in self._ranges[fact].signs:
                continue
            weights = fact.generators
            shares = p.collect(weights.__contains__)
            if (
                all(self._term_range(weight).signs <= NON_NEGATIVE for weight in weights)
                and all(self._termwise(share).signs <= NON_NEGATIVE for share in shares.values())
                and all(self._termwise(shares.get(((w, 1),), Poly({}))).signs == POSITIVE for w in weights)
            ):
                return True
        return False

    def _range(self, p: Poly) -> Range:
        total = self._termwise(p)
        if not self._ranges or p.constant is not None:
            return total
        unit, scale, shift = _shape(p)
        if unit in self._ranges:
            return total.meet(self._ranges[unit].scaled(scale).plus(point(shift)))
        return total

    def _termwise(self, p: Poly) -> Range:
        total = point(0)
        for monomial, coefficient in p.terms.items():
            factors = [self._term_range(generator).power(exponent) for generator, exponent in monomial]
            total = total.plus(reduce(Range.times, factors or [point(1)]).scaled(coefficient))
            if type(total.low) is float and type(total.high) is float:
                return EVERYTHING
        return total

    def _term_range(self, term: Node) -> Range:
        if term.op is Op.VAR:
            return self._single.get(term, EVERYTHING)
        if term.op is Op.NUM:
            return point(term.value)
        if term not in self._memo:
            known = self._single.get(term, EVERYTHING).meet(_VALUES.get(term.op, EVERYTHING))
            if term.is_closed:
                known = known.meet(_constant_range(term))
            self._memo[term] = known  # a fact may lead from the arguments back to the term
            if term.depth <= _DEEPEST:
                with suppress(TooLarge):
                    self._memo[term] = known.meet(self._by_arguments(term))
            elif not self._total:
                self._memo[term] = known.meet(with_signs(possible_signs(term)))
        return self._memo[term]

    def _by_arguments(self, term: Node) -> Range:
        match term.op:
            case Op.ADD | Op.MUL:
                return reduce(
                    Range.plus if term.op is Op.ADD else Range.times, map(self._term_range, term.args)
                )
            case Op.POW:
                return self._term_range(term.args[0]).power(term.value)
            case Op.ABS:
                return self._range(poly_of(term.args[0])).absolute()
            case Op.MAX | Op.MIN:
                side = 1 if term.op is Op.MAX else -1
                options = [self._range(poly_of(arg)).scaled(side) for arg in term.args]
                return reduce(Range.maximum, options).scaled(side)
            case Op.IF:
                return with_signs(self._term_range(term.args[1]).signs | self._term_range(term.args[2]).signs)
            case Op.SQRT | Op.RPOW:
                base = self.term_signs(term.args[0])
                return with_signs(
                    POSITIVE if base == POSITIVE or (base == NON_ZERO and not self._total) else NON_NEGATIVE
                )
            case Op.INV:
                divisor = self.term_signs(term.args[0])
                return with_signs(divisor if self._total else divisor - ZERO or ANY)
            case op if op in KEEPING_SIGN:
                return with_signs(self.term_signs(term.args[0]))
        return EVERYTHING

    def reduced(self, p: Poly) -> Poly:
        """`p` with the generators replaced that these facts settle, such as abs(t) where t ≥ 0."""
        values = {g: value for g in p.generators if (value := self._value(g)) is not None}
        p = with_generators(p, values) if values else p
        squares = {
            g
            for g in dict.fromkeys(g for monomial in p.terms for g, power in monomial if _expands(power))
            if g.op is Op.ABS or (g.op is Op.SQRT and -1 not in self.term_signs(g.args[0]))
        }
        if not squares:
            return p
        parts = []
        for key, part in p.collect(squares.__contains__).items():
            for g, power in key:
                plain = lowered(g, power) if _expands(power) else build.power(g, power)
                part = times(part, poly_of(plain))
            parts.append(part)
        return Poly.sum(parts)

    def _value(self, generator: Node) -> Poly | None:
        known = self._single.get(generator)
        if known is not None and known.low == known.high:
            return Poly.number(Fraction(known.low))
        if generator.depth > _DEEPEST:
            return None
        if generator.op is Op.ABS:
            signs = self.term_signs(generator.args[0])
            if not signs >= NON_ZERO:
                return self.reduced(poly_of(generator.args[0])) * (-1 if -1 in signs else 1)
        if generator.op in (Op.SQRT, Op.RPOW) and self.term_signs(generator.args[0]) == NEGATIVE:
            return Poly.number(0)
        if generator.op in (Op.MAX, Op.MIN) and len(generator.args) <= _MOST_OPTIONS:
            return self._without_beaten_options(generator)
        return None

    def _without_beaten_options(self, extreme: Node) -> Poly | None:
        beaten = NON_POSITIVE if extreme.op is Op.MAX else NON_NEGATIVE
        kept = list(extreme.args)
        for option in extreme.args:
            gaps = (poly_of(option) - poly_of(other) for other in kept if other is not option)
            if any(self.signs(gap) <= beaten for gap in gaps):
                kept.remove(option)
        return None if len(kept) == len(extreme.args) else self.reduced(poly_of(build.rebuild(extreme, kept)))
