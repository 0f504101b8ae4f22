"""What the surrounding formula says about the signs of polynomials."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache, reduce

from definable.algebra.forms import semidefinite_signs, shifted_multiple
from definable.algebra.polynomials import Monomial, Poly
from definable.algebra.reals import to_fraction
from definable.eliminate import ranges
from definable.eliminate.formulas import (
    ANY,
    EQ,
    GE,
    GT,
    LE,
    LT,
    Formula,
    Test,
    flipped,
    product_signs,
    sign_of,
)
from definable.eliminate.ranges import EVERYTHING, Range, point, with_signs
from definable.eliminate.terms import (
    HIGHEST_EXPANDED_EVEN,
    REMEMBERED,
    ZERO,
    factored,
    poly_of,
    raised,
    times,
    with_generators,
)
from definable.logic.evaluate import ball_value, rational_value
from definable.syntax import build
from definable.syntax.increasing import INCREASING, KEEPING_SIGN
from definable.syntax.nodes import VARIABLE, Node, Op

_DEEPEST = 10  # arguments of deeper functions are not examined
_MOST_OPTIONS = 6  # of a max or min whose options are compared in pairs
_MOST_COMBINED, _LONGEST_COMBINED = 8, 40
_VALUES = {
    **{op: Range(*row.outer) for op, row in INCREASING.items()},
    **dict.fromkeys((Op.SIN, Op.COS), Range(-1, 1, False, False)),
    **dict.fromkeys((Op.ABS, Op.SQRT, Op.RPOW), ranges.NON_NEGATIVE),
}


_shape = lru_cache(maxsize=4 * REMEMBERED)(shifted_multiple)


@lru_cache(maxsize=REMEMBERED)
def _quadratic_signs(p: Poly) -> int:
    signs = semidefinite_signs(p, raised)
    return ANY if signs is None else sum(map(sign_of, signs))


@lru_cache(maxsize=REMEMBERED)
def _constant_range(term: Node) -> Range:
    ball = ball_value(term)
    if ball is None or not abs(ball) < 2**1000 or 0 < abs(ball) < 2.0**-1000:
        return EVERYTHING
    if ball.contains(0):
        return point(0) if rational_value(term) == 0 else EVERYTHING
    return Range(to_fraction(ball.lower().fmpq()), to_fraction(ball.upper().fmpq()), False, False)


def _expands(power: int) -> bool:
    return power % 2 == 0 and power <= HIGHEST_EXPANDED_EVEN


class Facts:
    """Tests that are assumed to hold. Whatever is read from them is proved."""

    def __init__(self, parent: Facts | None = None) -> None:
        self._ranges: dict[Poly, Range] = dict(parent._ranges) if parent else {}
        self._excluded: dict[Poly, tuple[Fraction, ...]] = dict(parent._excluded) if parent else {}
        self._single: dict[Node, Range] = dict(parent._single) if parent else {}
        self._holding: dict[Monomial, tuple[Poly, ...]] = dict(parent._holding) if parent else {}
        self._memo: dict[Node, Range] = {}

    def assuming(self, formulas: Iterable[Formula]) -> Facts:
        """These facts, and those of the formulas that are tests."""
        extended = Facts(self)
        for formula in formulas:
            if isinstance(formula, Test):
                extended.add(formula)
        return extended

    def add(self, fact: Test) -> None:
        self._memo.clear()
        self._record(fact.poly, fact.signs)
        _, factors = factored(fact.poly)
        if fact.is_strict and len(factors) > 1:
            for factor, _ in factors:
                self._record(factor, LT | GT)

    def _record(self, p: Poly, signs: int) -> None:
        unit, scale, shift = _shape(p)
        if not signs & EQ:
            self._excluded[unit] = (*self._excluded.get(unit, ()), -shift / scale)
        if (known := with_signs(signs)) is EVERYTHING:
            return
        if unit not in self._ranges and 1 < len(unit.terms) <= _LONGEST_COMBINED:
            for monomial in unit.terms:
                self._holding[monomial] = (*self._holding.get(monomial, ())[-_MOST_COMBINED:], unit)
        known = known.plus(point(-shift)).scaled(1 / scale).meet(self._ranges.get(unit, EVERYTHING))
        self._ranges[unit] = known
        if len(unit.terms) == 1 and unit.degree() == 1:
            self._single[unit.generators[0]] = known

    def signs(self, p: Poly) -> int:
        """A superset of the signs that `p` can take."""
        signs = self._plain_signs(p)
        if signs in (0, LT, EQ, GT):
            return signs
        scale, factors = factored(p)
        if len(factors) > 1 or factors[0][1] > 1:
            parts = [self.power_signs(factor, count) for factor, count in factors]
            signs &= reduce(product_signs, parts, sign_of(scale))
        if not p.flags & VARIABLE:
            return signs & _constant_range(p.to_node()).signs
        return signs & _quadratic_signs(p) & self._combined_signs(p)

    def power_signs(self, factor: Poly, exponent: int) -> int:
        signs = self.signs(factor)
        return signs if exponent % 2 else signs & EQ | (GT if signs & ~EQ else 0)

    def _plain_signs(self, p: Poly) -> int:
        if (constant := p.constant) is not None:
            return sign_of(constant)
        unit, scale, shift = _shape(p)
        excluded = EQ if unit in self._excluded and -shift / scale in self._excluded[unit] else 0
        return self._range(p).signs & ~excluded

    def _combined_signs(self, p: Poly) -> int:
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

    def _range(self, p: Poly) -> Range:
        if (constant := p.constant) is not None:
            return point(constant)
        total = point(0)
        for monomial, coefficient in p.terms.items():
            factors = [self._term_range(generator).power(exponent) for generator, exponent in monomial]
            total = total.plus(reduce(Range.times, factors or [point(1)]).scaled(coefficient))
            if type(total.low) is float and type(total.high) is float:
                total = EVERYTHING
                break
        unit, scale, shift = _shape(p)
        if unit in self._ranges:
            return total.meet(self._ranges[unit].scaled(scale).plus(point(shift)))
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
                self._memo[term] = known.meet(self._by_arguments(term))
        return self._memo[term]

    def term_signs(self, term: Node) -> int:
        """Like `signs`, but it also reads the form of the term, such as a sum of squares."""
        signs = self._term_range(term).signs
        return signs if signs in (LT, EQ, GT) else signs & self.signs(poly_of(term))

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
            case Op.SQRT | Op.RPOW:
                return with_signs(GT if self.term_signs(term.args[0]) == GT else GE)
            case op if op is Op.INV or op in KEEPING_SIGN:
                return with_signs(self.term_signs(term.args[0]))
        return EVERYTHING

    def side(self, p: Poly) -> int:
        """1 or −1 if `p` is proved to have that sign, and otherwise 0."""
        return {GT: 1, LT: -1}.get(self.signs(p), 0)

    def reduced(self, p: Poly) -> Poly:
        """`p` with the generators replaced that these facts settle, such as abs(t) where t ≥ 0."""
        values = {g: value for g in p.generators if (value := self._settled(g)) is not None}
        p = with_generators(p, values) if values else p
        squares = {
            g: poly_of(g.args[0])
            for g in dict.fromkeys(g for monomial in p.terms for g, power in monomial if _expands(power))
            if g.op is Op.ABS or (g.op is Op.SQRT and not self.term_signs(g.args[0]) & LT)
        }
        if not squares:
            return p
        parts = []
        for key, part in p.collect(squares.__contains__).items():
            for g, power in key:
                if _expands(power):
                    part = times(part, raised(squares[g], power if g.op is Op.ABS else power // 2))
                else:
                    part *= Poly.generator(g) ** power
            parts.append(part)
        return Poly.sum(parts)

    def _settled(self, generator: Node) -> Poly | None:
        known = self._single.get(generator)
        if known is not None and known.low == known.high:
            return Poly.number(Fraction(known.low))
        if generator.depth > _DEEPEST:
            return None
        if generator.op is Op.ABS:
            signs = self.term_signs(generator.args[0])
            if not signs & LT or not signs & GT:
                return self.reduced(poly_of(generator.args[0])) * (-1 if signs & LT else 1)
        if generator.op in (Op.SQRT, Op.RPOW) and self.term_signs(generator.args[0]) == LT:
            return ZERO
        if generator.op in (Op.MAX, Op.MIN) and len(generator.args) <= _MOST_OPTIONS:
            return self._without_beaten_options(generator)
        return None

    def _without_beaten_options(self, extreme: Node) -> Poly | None:
        beaten = LE if extreme.op is Op.MAX else flipped(LE)
        kept = list(extreme.args)
        for option in extreme.args:
            gaps = (poly_of(option) - poly_of(other) for other in kept if other is not option)
            if any(not self.signs(gap) & ~beaten for gap in gaps):
                kept.remove(option)
        return None if len(kept) == len(extreme.args) else self.reduced(poly_of(build.rebuild(extreme, kept)))
