"""Tests that read their variables through one term, the core, as `D^2 + D <= 2` does through D.

Every result is equivalent to the given test wherever that test's terms are defined.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

from definable.algebra.expand import REMEMBERED, factored, fits, poly_of
from definable.algebra.polynomials import Poly
from definable.analysis.equations import solve_for
from definable.analysis.facts import Facts
from definable.analysis.linear import combination, factors_of, summands
from definable.analysis.monotone import direction
from definable.analysis.two_tests import MOST_TERMS, has_sign, ratio_of
from definable.errors import TooLarge
from definable.logic.cases import polynomial_form
from definable.logic.domains import defined
from definable.logic.evaluate import approximate, holds
from definable.logic.signs import NEGATIVE, NON_NEGATIVE, POSITIVE, WHEN_TRUE, flipped
from definable.syntax import build
from definable.syntax.build import ONE, TRUE, ZERO
from definable.syntax.nodes import ATOMS, INPUT, PARAM, PARTIAL, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import atoms, fold, free_variables, is_mixed, map_atoms, rewrite, substitute

CORE = build.fresh("core", INPUT)  # stands for the value of the core

_MOST_NODES, _MOST_CORES, _MOST_CASES, _MOST_DIVISORS = 600, 4, 40, 3


class CoreTest(NamedTuple):
    formula: Node  # it compares the core with terms that do not vary
    core: Node
    gap: Node  # the left side of the given test minus its right side, over CORE


def through_core(atom: Node, roles: int, facts: Facts, also: int = 0) -> CoreTest | None:
    """The test as comparisons of one term that holds all variables of these roles, and one of `also`."""
    gap = build.gap(atom)
    if atom.flags & QUANTIFIER or len(nodes := postorder(gap, within=roles)) > _MOST_NODES:
        return None
    if atom.flags & PARTIAL and any(node.op is Op.IF for node in nodes):
        return None  # a term in a branch that is not taken need not be defined
    cores = (core for core in _candidates(nodes, roles) if core.flags & also == also)
    for core in itertools.islice(cores, _MOST_CORES):
        with suppress(TooLarge):
            outer = _over(gap, core, roles)
            if outer is None or _is_affine(outer):
                continue
            if found := _solved(atom.op, *_with_plain_core(core, outer), facts):
                return found
    return None


def over_scores(formula: Node, facts: Facts) -> Iterator[tuple[Node, Node]]:
    """Each defined, mixed term through which a guarded formula reads all parameters, the innermost first.

    It comes with the formula over CORE. A single test of the term itself is left out.
    """
    tests = [test for test in atoms(formula) if test.flags & PARAM]
    count = len(free_variables(formula, PARAM))
    if not any(len(free_variables(test, PARAM)) == count for test in tests):
        return
    if len(nodes := postorder(*tests, within=PARAM)) > _MOST_NODES:
        return
    formula = facts.simplified(formula)
    for score in itertools.islice(_scores(nodes, count), 2 * _MOST_CORES):
        if facts.simplified(defined(score)) is not TRUE:
            continue
        with suppress(TooLarge):
            gaps = {
                test: _over(build.gap(test), score, PARAM) for test in atoms(formula) if test.flags & PARAM
            }
            known = {test: gap for test, gap in gaps.items() if gap is not None}
            if len(known) == len(gaps) and (len(known) > 1 or not all(map(_is_affine, known.values()))):
                yield score, map_atoms(formula, partial(_with_gap, known))


def _with_gap(gaps: dict[Node, Node], test: Node) -> Node:
    return build.atom(test.op, gaps[test]) if test in gaps else test


def _scores(nodes: list[Node], count: int) -> Iterator[Node]:
    """The functions, and the parts of their arguments with parameters, that hold all `count` of them."""
    seen = set()
    for node in nodes:
        if node.op in (Op.ADD, Op.VAR) or not is_mixed(node) or len(free_variables(node, PARAM)) < count:
            continue
        if node.op in ATOMS:
            terms = [build.gap(node)]
        else:
            terms = [] if node.is_formula or node.op is Op.MUL else [*node.args, node]
        for term in (term for term in terms if not term.is_formula):
            score = combination({part: w for part, w in summands(term).items() if part.flags & PARAM})
            is_whole = is_mixed(score) and len(free_variables(score, PARAM)) == count
            if is_whole and score not in seen and fits(score, MOST_TERMS):
                seen.add(score)
                yield score


def _solved(op: Op, core: Node, outer: Node, facts: Facts) -> CoreTest | None:
    if _is_affine(outer):  # the test is one of the core already
        return None
    known, signs = facts.copy(), facts.term_signs(core) | POSITIVE
    if is_non_negative := signs <= NON_NEGATIVE:
        known.add(Poly.generator(CORE), signs)
    found = _by_root(op, outer, known) or _by_intervals(op, outer, is_non_negative)
    return None if found is None else CoreTest(substitute(found, {CORE: core}), core, outer)


def _candidates(nodes: list[Node], roles: int) -> Iterator[Node]:
    """The arguments of functions and of products, if they hold all the variables, outermost first."""
    seen, count = set(), sum(node.op is Op.VAR for node in nodes)
    for node in reversed(nodes):
        varying = [arg for arg in node.args if arg.flags & roles and not arg.is_formula]
        if node.op is Op.ADD or (node.op is Op.MUL and len(varying) < 2):
            continue
        for argument in (arg for arg in varying if arg.op is not Op.INV):
            if len(free_variables(argument, roles)) < count:
                continue
            weights = summands(argument)
            for core in (
                combination({term: w for term, w in weights.items() if not term.is_closed}),
                combination({term: w for term, w in weights.items() if term.flags & roles}),
            ):
                if core.flags & roles and core not in seen and fits(core, MOST_TERMS):
                    seen.add(core)
                    yield core


def _over(gap: Node, core: Node, roles: int) -> Node | None:
    """The term with CORE for the core, if no variable of these roles is left."""
    whole = poly_of(core)
    moving = whole.split(roles)[0]

    def multiple(term: Node) -> Node | None:
        if not fits(term, MOST_TERMS) or (scale := ratio_of(poly_of(term).split(roles)[0], moving)) is None:
            return None
        return (poly_of(term) + (Poly.generator(CORE) - whole) * scale).to_node()

    def visit(node: Node, args: list[Node | None]) -> Node | None:
        if not node.flags & roles:
            return node
        if not node.is_formula and (found := multiple(node)) is not None:
            return found
        known = [arg for arg in args if arg is not None]
        if args and len(known) == len(args):
            return build.rebuild(node, known)
        if node.op is not Op.ADD:
            return None
        # A core that is only added has been flattened into the sum.
        pairs = list(zip(node.args, args))
        rest = multiple(build.add(*[old for old, new in pairs if new is None or not old.flags & roles]))
        return rest and build.add(rest, *[new for old, new in pairs if new and old.flags & roles])

    return fold(gap, visit, lambda node: bool(node.flags & roles))


@lru_cache(maxsize=REMEMBERED)
def _holds_core(node: Node) -> bool:
    return bool(node.flags & INPUT) and CORE in free_variables(node, INPUT)


def _has_log_or_wave(outer: Node) -> bool:
    return any(node.op in (Op.LOG, Op.SIN, Op.COS) and _holds_core(node) for node in postorder(outer))


def _is_affine(outer: Node) -> bool:
    return all(term is CORE or not _holds_core(term) for term in summands(outer))


def _with_plain_core(core: Node, outer: Node) -> tuple[Node, Node]:
    """The root of the core in its place if the test takes that root, and its size if the sign is idle."""
    outer = rewrite(outer, _without_root_of_square)
    root, size = build.sqrt(CORE), build.abs_(CORE)
    if root in postorder(outer):
        return build.sqrt(core), substitute(outer, {root: CORE, CORE: build.power(CORE, 2)})
    mirrored = substitute(outer, {size: size, CORE: build.neg(CORE)})
    if fits(outer, MOST_TERMS) and poly_of(outer) == poly_of(mirrored):
        return build.abs_(core), substitute(outer, {size: CORE})
    return core, outer


def _by_root(op: Op, outer: Node, facts: Facts) -> Node | None:
    """The test as one of CORE against a zero of `outer`, if `outer` has one sign on each side of that."""
    trend = _trend(outer, facts)
    if not fits(outer, MOST_TERMS) or (not trend and _has_log_or_wave(outer)):
        return None
    p, side = poly_of(outer), 1
    for inverse in [g for g in p.generators if g.op is Op.INV and _holds_core(g)][:_MOST_DIVISORS]:
        side *= facts.side(poly_of(inverse.args[0])) ** (len(p.coefficients(inverse)) - 1)
        p = p.cleared(inverse)
    if not side or not p:
        return None
    number, factors = factored(p * side)
    changing = [(factor, count) for factor, count in factors if not facts.side(factor)]
    linear = {f: solution for f, _ in factors if (solution := solve_for(f, CORE)) is not None}
    if len(changing) == 1 and changing[0][1] % 2 and changing[0][0] in linear:
        sign = number * math.prod(facts.side(f) ** count for f, count in factors if facts.side(f))
        return has_sign(changing[0][0].to_node(), WHEN_TRUE[op] if sign > 0 else flipped(WHEN_TRUE[op]))
    zeros = [solution.term for solution in linear.values() if solution.slope.constant]
    if not trend:
        return None
    levels = [g.args[-1] for g in p.generators if g.args and not _holds_core(g)]
    least = ZERO if facts.direction(Poly.generator(CORE)) > 0 else None
    for zero in (ZERO, ONE, *zeros, *levels):
        is_inside = not zero.is_formula and not _holds_core(zero) and defined(zero) is TRUE
        if is_inside and (least is None or facts.term_signs(zero) <= NON_NEGATIVE):
            value = substitute(outer, {CORE: zero})
            if defined(value) is TRUE and not poly_of(value):
                return build.atom(op, *((CORE, zero) if trend > 0 else (zero, CORE)))
    return None


def _trend(term: Node, facts: Facts) -> int | None:
    """1 if the term rises strictly with CORE wherever it is defined, −1 if it falls, and 0 without CORE."""
    if term is CORE or not _holds_core(term):
        return int(term is CORE)
    varying = [arg for arg in term.args if _holds_core(arg)]
    trends = {None if arg.is_formula else _trend(arg, facts) for arg in varying}
    if len(trends) > 1 or not (trend := trends.pop()):
        return None
    if term.op is Op.ADD:
        return trend
    if term.op is Op.MUL:
        signs = facts.term_signs(build.mul(*[arg for arg in term.args if arg not in varying]))
        if len(varying) > 1 and not all(facts.term_signs(arg) <= NON_NEGATIVE for arg in varying):
            return None
        return trend * min(signs) if signs in (POSITIVE, NEGATIVE) else None
    if term.op is Op.RPOW and term.args[0].is_closed:
        signs = facts.term_signs(build.sub(term.args[0], ONE))
        is_strict = signs in (POSITIVE, NEGATIVE) and facts.term_signs(term.args[0]) == POSITIVE
        return trend * min(signs) if is_strict else None
    return trend * direction(term, facts) or None


def _by_intervals(op: Op, outer: Node, is_non_negative: bool) -> Node | None:
    """A piecewise polynomial test with rational numbers, as the one interval of CORE in which it holds."""
    if free_variables(outer) != (CORE,) or outer.flags & PARTIAL:
        return None
    test = build.atom(op, outer)
    if (cuts := _zeros(polynomial_form(test, most_atoms=_MOST_CASES), is_non_negative)) is None or not cuts:
        return None
    half = build.num(Fraction(1, 2))
    between = [build.mul(half, build.add(*pair)) for pair in itertools.pairwise(cuts)]
    samples = [build.sub(cuts[0], ONE), *between, build.add(cuts[-1], ONE)]
    points = [point for pair in zip(samples, cuts) for point in pair] + samples[-1:]
    first = int(is_non_negative)  # then the first cut is 0, and nothing lies below it
    truths = [holds(substitute(test, {CORE: point})) for point in points[first:]]
    inside = [place for place, truth in enumerate(truths, first) if truth]
    if None in truths or not inside or len(inside) <= inside[-1] - inside[0]:
        return None
    low, high = inside[0], inside[-1]  # an odd place is a cut, and an even one the stretch before it
    return build.and_(
        TRUE if low == first else (build.ge if low % 2 else build.gt)(CORE, cuts[(low - 1) // 2]),
        TRUE if high == len(points) - 1 else (build.le if high % 2 else build.lt)(CORE, cuts[high // 2]),
    )


def _zeros(formula: Node, is_non_negative: bool) -> list[Node] | None:
    """Where the tests of a formula in CORE change, in increasing order, if square roots can say that."""
    zeros = [ZERO] * is_non_negative
    polys = [poly_of(build.gap(atom)) for atom in atoms(formula)]
    for factor in dict.fromkeys(factor for p in polys for factor, _ in factored(p)[1]):
        numbers = [part.constant for part in factor.coefficients(CORE)]
        match [number for number in numbers if number is not None] if None not in numbers else []:
            case [c, b]:
                zeros.append(build.num(-c / b))
            case [c, b, a] if (square := (b * b - 4 * a * c) / (4 * a * a)) >= 0:
                root, middle = build.sqrt(build.num(square)), build.num(-b / (2 * a))
                zeros += [build.sub(middle, root), build.add(middle, root)]
            case [_, _, _]:
                pass
            case signs if not is_non_negative or not signs or min(signs) < 0:
                return None
    kept = [z for z in dict.fromkeys(zeros) if not is_non_negative or holds(build.ge(z)) is not False]
    kept.sort(key=approximate)
    return kept if all(holds(build.lt(*pair)) for pair in itertools.pairwise(kept)) else None


def _without_root_of_square(node: Node) -> Node:
    """√(t²) as |t|."""
    is_square = node.op is Op.SQRT and node.args[0].op is Op.POW and node.args[0].value == 2
    return build.abs_(node.args[0].args[0]) if is_square else node


def with_one_exponential(atom: Node, roles: int) -> Node | None:
    """The test with exp(u + v) for exp(u)·exp(v), if all the variables of these roles are in that product."""
    weights = summands(build.gap(atom))
    varying = [term for term in weights if term.flags & roles]
    if len(varying) != 1 or len(factors := factors_of(varying[0])) < 2:
        return None
    exponents = [exponent for factor in factors if (exponent := _exponent(factor)) is not None]
    others = [factor for factor in factors if _exponent(factor) is None]
    if len(exponents) < 2 or any(factor.flags & roles for factor in others):
        return None
    joined = build.mul(build.num(weights.pop(varying[0])), *others, build.exp(build.add(*exponents)))
    level = build.neg(combination(weights))
    is_left = bool(atom.args[0].flags & roles)
    return build.atom(atom.op, *((joined, level) if is_left else (combination(weights), build.neg(joined))))


def _exponent(factor: Node) -> Node | None:
    if factor.op in (Op.INV, Op.POW) and (inner := _exponent(factor.args[0])) is not None:
        return build.mul(build.num(-1 if factor.op is Op.INV else factor.value), inner)
    return factor.args[0] if factor.op is Op.EXP else None
