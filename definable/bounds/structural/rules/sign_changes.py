"""How often one test can change its outcome along a line."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from definable import theorems
from definable.algebra.expand import factored
from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import cut_of, has_input, negated
from definable.bounds.structural.normal_form.peeling import exponent_of
from definable.bounds.structural.normal_form.terms import expanded, level_of
from definable.bounds.structural.rules.alternations import Words, least
from definable.bounds.structural.rules.pieces import Pieces
from definable.bounds.structural.rules.slopes import facts_on_line, slope, trend
from definable.errors import TooLarge
from definable.logic.signs import POSITIVE
from definable.reason import Phrase, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, QUANTIFIER, Node, Op
from definable.syntax.walk import fold, free_variables
from definable.theorems import Numbered

_MOST_EXPONENTIALS = 256  # that sigmoids may be cleared to
_MOST_FACTORED = 40  # terms
_MOST_RELUS = 2  # with three, the slopes of a sum can alternate in sign


class Counted(NamedTuple):
    """The words of a test, with the statement that gives them and what its letters are."""

    words: Words
    by: Numbered
    why: Phrase


class _Zeros(NamedTuple):
    most: int
    by: Numbered
    why: Phrase

    def of(self, op: Op) -> Counted:
        why = (
            phrase("{}. Each solution of an equation makes two changes", self.why)
            if op is Op.EQ
            else self.why
        )
        return Counted(_with_zeros(op, self.most), self.by, why)


def words_of_test(atom: Node, along: Poly, facts: CaseFacts) -> Counted | None:
    """The words of an atom as `along` increases, or None if it is no function of that which we know."""
    cut = cut_of(atom)
    if cut.in_one_feature is not None and cut.in_one_feature[0] == along:
        return _polynomial(atom.op, 1, facts.direction(cut.in_one_feature[1]))
    if len(along.terms) != 1 or along.degree() != 1:
        return None
    t = along.generators[0]
    if facts.words and free_variables(atom, INPUT) == (t,) and (moved := _of_block(atom, facts)) is not None:
        return moved
    known = _by_kind(atom, t, facts)
    if known is not None and known.words.changes < 2:
        return known
    sloped = _by_slope(atom, t, facts, may_turn=known is None or known.words.changes > 2)
    return sloped if known is None or (sloped and sloped.words.changes < known.words.changes) else known


def _of_block(atom: Node, facts: CaseFacts) -> Counted | None:
    why = Phrase("among the points that can move, the block gives no alternation that its goal does not")
    if atom in facts.words:
        return Counted(facts.words[atom], theorems.MOVES_ON_A_LINE, why)
    words = facts.words.get(negated(atom))
    return words and Counted(words.complement, theorems.MOVES_ON_A_LINE, why)


def _by_kind(atom: Node, t: Node, facts: CaseFacts) -> Counted | None:
    """For a polynomial, a sum of exponentials, or a piecewise polynomial."""
    p = cut_of(atom).poly
    if all(generator is t for generator in p.generators if has_input(generator)):
        powers = p.collect(has_input)
        degree = p.degree(has_input)
        plain = _polynomial(atom.op, degree, facts.direction(powers[((t, degree),)]))
        if facts.signs(Poly.generator(t)) != POSITIVE:
            return plain
        sparse = _sign_changes(powers.values(), facts, "powers of t > 0").of(atom.op)
        if (words := least(plain.words, sparse.words)) in (plain.words, sparse.words):
            return plain if words == plain.words else sparse
        return Counted(words, sparse.by, phrase("{}. Also, for Lemma S18, {}", sparse.why, plain.why))
    zeros = _exponential_zeros(p, t, facts) or _monotone_pieces(p, t)
    return zeros.of(atom.op) if zeros else _between_conditions(atom, t, facts)


def _between_conditions(atom: Node, t: Node, facts: CaseFacts) -> Counted | None:
    """For a term that is a polynomial in t wherever the conditions of its `if`s keep their outcomes."""
    pieces, changes = Pieces(t, facts), 0
    if atom.flags & QUANTIFIER or (degree := pieces.degree_of(atom)) is None:
        return None
    for test, inner in pieces.tests.items():
        if inner is not None:
            changes += (changes + 1) * _with_zeros(test.op, inner).changes
        elif (found := words_of_test(test, Poly.generator(t), facts)) is not None:
            changes += found.words.changes
        else:
            return None
    most = changes + (changes + 1) * _with_zeros(atom.op, degree).changes
    words = f"D = {degree}, and the conditions are made of {{}}, which change in at most B = {changes} places"
    shown = listing(pieces.tests) if pieces.tests else Phrase("tests without t")
    return Counted(Words.of(most), theorems.CONDITIONS, phrase(words, shown))


def _by_slope(atom: Node, t: Node, facts: CaseFacts, may_turn: bool) -> Counted | None:
    """For a term that is monotone, or whose derivative changes its sign seldom."""
    term = cut_of(atom).poly.to_node()
    if (known := facts_on_line(term, t, facts)) is None:
        return None
    with suppress(TooLarge):
        if direction := trend(term, t, known):
            why = phrase(
                f"{{}} never {'falls' if direction > 0 else 'rises'}, {{}}",
                term,
                _why_monotone(term, t, known),
            )
            return Counted(_polynomial(atom.op, 1, direction).words, theorems.SLOPES, why)
        if may_turn and (p := slope(term, t, known)) is not None and (turns := _turns(p, t, known)):
            return turns.of(atom.op)
    return None


def _why_monotone(term: Node, t: Node, facts: Facts) -> Phrase:
    if (p := slope(term, t, facts)) is None:
        return Phrase("by 2 for its parts, and by 1 with a set for each outcome of their branches")
    return phrase("by 1, as its derivative has the sign of {}", p)


def _turns(derivative: Poly, t: Node, facts: Facts) -> _Zeros | None:
    """The monotone stretches, which end at the zeros of the derivative's factors that change sign."""
    if len(derivative.terms) > _MOST_FACTORED:
        return None
    most, shown = 0, []
    for factor, count in factored(derivative)[1]:
        if count % 2 and factor.flags & INPUT and not facts.direction(factor):
            if (zeros := _exponential_zeros(factor, t, facts) or _by_rolle(factor, t, facts)) is None:
                return None
            most += zeros.most
            words = f"{{}}, with at most {zeros.most} by {zeros.by.number}, as {{}}"
            shown.append(phrase(words, factor, zeros.why))
    words = f"in 4, a positive multiple of the derivative is {{}}, and n = {most} counts the zeros of {{}}"
    return _Zeros(most + 1, theorems.SLOPES, phrase(words, derivative, clauses(shown)))


def _by_rolle(p: Poly, t: Node, facts: Facts) -> _Zeros | None:
    derivative = slope(p.to_node(), t, facts)
    if derivative is None or (zeros := _exponential_zeros(derivative, t, facts)) is None:
        return None
    why = phrase(
        "3 applies to {}, a positive multiple of its derivative, for which {}", derivative, zeros.why
    )
    return _Zeros(zeros.most + 1, theorems.SLOPES, why)


def _with_zeros(op: Op, zeros: int) -> Words:
    if op is Op.EQ and zeros:
        return Words.of(2 * zeros, False)
    return Words.of(zeros)


def _polynomial(op: Op, degree: int, leading_sign: int) -> Counted:
    why = f"the term is a polynomial of degree at most {degree} in t, so n = {degree + 1}"
    if op is Op.EQ or not leading_sign:
        return _Zeros(degree, theorems.ZEROS, Phrase(why)).of(op)
    sign = (
        f"{why}, and its coefficient of that degree is never {'negative' if leading_sign > 0 else 'positive'}"
    )
    return Counted(Words.of(degree, (leading_sign > 0) == (degree % 2 == 0)), theorems.ZEROS, Phrase(sign))


def _is_affine(term: Node, t: Node) -> bool:
    p = expanded(term)
    return p.degree(has_input) <= 1 and all(g is t for g in p.generators if has_input(g))


def _exponential_zeros(term: Poly, t: Node, facts: Facts) -> _Zeros | None:
    if (many := _many_sigmoids(term, t)) is not None:
        return many
    p = _without_sigmoids(term)
    if (zeros := _zeros_of_sum(p, t, facts)) is None or p is term:
        return zeros
    why = phrase(
        "multiplying by the positive denominators of sigmoid and tanh gives {}. Now {}", p, zeros.why
    )
    return _Zeros(zeros.most, theorems.EXPONENTIAL_SUMS, why)


def _many_sigmoids(p: Poly, t: Node) -> _Zeros | None:
    """For more sigmoids than are worth clearing, the count that clearing them would give."""
    curves = [generator for generator in p.generators if has_input(generator)]
    if 2 ** len(curves) <= _MOST_EXPONENTIALS or not all(
        g.op in (Op.SIGMOID, Op.TANH) and _is_affine(g.args[0], t) and len(p.coefficients(g)) == 2
        for g in curves
    ):
        return None
    why = f"the term has degree 1 in each of h = {len(curves)} terms sigmoid or tanh of affine functions of t"
    return _Zeros(2 ** len(curves) - 1, theorems.EXPONENTIAL_SUMS, Phrase(why))


def _zeros_of_sum(p: Poly, t: Node, facts: Facts) -> _Zeros | None:
    """Σ p_i(t)·exp(b_i·t) has fewer zeros than coefficients, and so has Σ a_i·t^b_i for t > 0."""
    if not p:
        return _Zeros(0, theorems.ZEROS, Phrase("the term is 0"))
    others = [generator for generator in p.generators if has_input(generator) and generator is not t]
    exponents = {g: expanded(exponent) for g in others if (exponent := exponent_of(g, facts)) is not None}
    if len(exponents) == len(others):
        parts = p.collect(exponents.__contains__)
        rates = [Poly.sum(exponents[g] * times for g, times in key).split(INPUT)[0] for key in parts]
        if all(_is_affine((rate - rates[0]).to_node(), t) for rate in rates):  # the rest is a positive factor
            sizes: dict[Poly, int] = {}
            for rate, part in zip(rates, parts.values()):
                sizes[rate] = max(sizes.get(rate, 0), part.degree(has_input) + 1)
            by = theorems.ZEROS if _is_affine(rates[0].to_node(), t) else theorems.EXPONENTIAL_SUMS
            words = (
                f"the exponents are {{}}, up to constants, and their factors have n = "
                f"{sum(sizes.values())} coefficients"
            )
            zeros = _Zeros(sum(sizes.values()) - 1, by, phrase(words, listing(sizes)))
            if max(sizes.values()) == 1:
                signed = _sign_changes(parts.values(), facts, "exponentials")
                zeros = min(zeros, signed, key=lambda each: each.most)
            is_plain = by is theorems.ZEROS and not any(map(level_of, exponents.values()))
            vanishes = is_plain and not Poly.sum(map(level_of, parts.values()))
            if vanishes and zeros.most and facts.side(Poly.generator(t)):
                words = f"the term is 0 at t = 0, and j = {zeros.most} by {zeros.by.number}, as {{}}"
                return _Zeros(zeros.most - 1, theorems.ZERO_OUTSIDE, phrase(words, zeros.why))
            return zeros
    if facts.signs(Poly.generator(t)) == POSITIVE and all(_is_power(generator, t) for generator in others):
        return _sign_changes(p.collect(has_input).values(), facts, "real powers of t > 0")
    return None


def _sign_changes(coefficients: Collection[Poly], facts: Facts, kind: str) -> _Zeros:
    """How often they can change sign in any order, which bounds the zeros by Descartes' rule."""
    count = len(coefficients)
    unlike = count - max(Counter(facts.direction(c) or c.primitive() for c in coefficients).values())
    why = phrase(
        f"the term is a sum of n = {count} {kind}, with the coefficients {{}}", listing(coefficients)
    )
    if count - 1 <= 2 * unlike:
        return _Zeros(count - 1, theorems.ZEROS, why)
    return _Zeros(
        2 * unlike, theorems.EXPONENTIAL_SUMS, phrase(f"{{}}. All but k = {unlike} have one sign", why)
    )


def _without_sigmoids(p: Poly) -> Poly:
    """A positive multiple of p, with exponentials in place of sigmoid and tanh."""
    curves = [g for g in p.generators if g.op in (Op.SIGMOID, Op.TANH) and has_input(g)]
    if math.prod(len(p.coefficients(curve)) for curve in curves) > _MOST_EXPONENTIALS:
        return p
    for curve in curves:
        is_tanh = curve.op is Op.TANH
        rising = Poly.generator(build.exp(build.mul(build.num(1 + is_tanh), curve.args[0])))
        above, below, coefficients = rising - int(is_tanh), rising + 1, p.coefficients(curve)
        p = Poly.sum(c * above**k * below ** (len(coefficients) - 1 - k) for k, c in enumerate(coefficients))
    return p


def _is_power(term: Node, t: Node) -> bool:
    if term.op is Op.EXP:
        return _is_affine(term.args[0], build.log(t))
    return (
        term.op in (Op.RPOW, Op.SQRT, Op.INV) and term.args[0] is t and not any(map(has_input, term.args[1:]))
    )


def _monotone_pieces(p: Poly, t: Node) -> _Zeros | None:
    """Into how many stretches the line falls, on each of which p is continuous and weakly monotone."""
    terms = [key for key in p.collect(has_input) if key]
    units = [key[0][0] for key in terms if len(key) == 1 == key[0][1]]
    for is_unit, name in ((_is_relu, "ReLUs"), (_is_size, "absolute values")):
        if len(units) == len(terms) <= _MOST_RELUS and all(is_unit(unit, t) for unit in units):
            why = f"the term is a constant plus multiples of j = {len(terms)} {name} of affine terms"
            return _Zeros(len(terms) if is_unit is _is_relu else 2, theorems.PIECES, Phrase(why))
    breaks = 0  # of all the branches met so far, which include those beneath the next one

    def visit(node: Node, args: list[tuple[int, bool] | None]) -> tuple[int, bool] | None:
        """The degree on each piece, and whether there is a break beneath."""
        nonlocal breaks
        if not args:
            return (1, False) if node is t else None if has_input(node) else (0, False)
        known = [arg for arg in args if arg is not None]
        if len(known) < len(args):
            return None
        degrees, broken = [degree for degree, _ in known], any(broken for _, broken in known)
        if node.op in (Op.MUL, Op.POW):
            return sum(degrees) * (node.value or 1), broken
        if node.op is not Op.ADD:
            pairs = max(1, math.comb(len(args), 2) if max(degrees) > 1 else len(args) - 1)
            breaks += pairs * max(degrees) * (breaks * broken + 1)
        return max(degrees), broken or node.op is not Op.ADD

    def enter(node: Node) -> bool:
        return node is not t and bool(node.flags & INPUT) and node.op in _PIECEWISE

    if (shape := fold(p.to_node(), visit, enter)) is None:
        return None
    why = (
        f"the term is continuous in t, with at most k = {breaks + 1} polynomial "
        f"pieces of degree d = {shape[0]}"
    )
    return _Zeros(shape[0] * (breaks + 1), theorems.PIECES, Phrase(why))


_PIECEWISE = (Op.ADD, Op.MUL, Op.POW, Op.ABS, Op.MAX, Op.MIN)


def _is_size(term: Node, t: Node) -> bool:
    return term is not t and term.op is Op.ABS and _is_affine(term.args[0], t)


def _is_relu(term: Node, t: Node) -> bool:
    moving = [option for option in term.args if has_input(option)]
    return term is not t and term.op in (Op.MAX, Op.MIN) and len(moving) == 1 and _is_affine(moving[0], t)
