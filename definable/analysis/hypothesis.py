"""One spelling for a hypothesis, so that no engine depends on how its tests were written.

The result labels every declared input as the written formula does, for every declared value of the
parameters. A test that mixes inputs with parameters loses its monotone wrappers and its factors of fixed
sign, and is split where it is a product, a max, a min or an absolute value. The rest stays as written.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from definable.algebra.expand import fits, poly_of
from definable.algebra.polynomials import degree_at_most
from definable.analysis.cores import through_core, with_one_exponential
from definable.analysis.definitions import without_definitions
from definable.analysis.facts import Facts
from definable.analysis.linear import combination, factors_of, summands
from definable.analysis.monotone import Comparison, by_arguments, by_options, direction, invert, isolate
from definable.analysis.sign_terms import has_cancelled, sign_factors
from definable.analysis.support import by_support
from definable.analysis.two_tests import (
    MOST_TERMS,
    as_parallel,
    has_sign,
    joined_as_products,
    truth_table,
    without_third_test,
)
from definable.errors import TooLarge
from definable.logic.cases import polynomial_form
from definable.logic.domains import guarded
from definable.logic.normal import guarded_normal_form, negation_normal_form
from definable.logic.signs import (
    NEGATIVE,
    NON_NEGATIVE,
    NON_POSITIVE,
    NON_ZERO,
    POSITIVE,
    WHEN_TRUE,
    ZERO,
    Signs,
    flipped,
    possible_signs,
    power_signs,
    verdict,
)
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import (
    ATOMS,
    BRANCH,
    BRANCHES,
    INPUT,
    PARAM,
    PARTIAL,
    QUANTIFIER,
    QUANTIFIERS,
    TRANSCENDENTAL,
    VARIABLE,
    Node,
    Op,
    postorder,
)
from definable.syntax.scope import rewritten
from definable.syntax.walk import atoms, fold, free_variables, is_compound, is_mixed

_MOST_NODES, _DEEPEST, _REMEMBERED = 2_000, 60, 32
_SPARE_STEPS, _STEPS_A_NODE, _MOST_NESTED = 200, 2, 24
_MOST_BRANCHES, _MOST_CASES = 3, 24


def simplified(definition: Definition) -> Definition:
    """The class with its hypothesis in the simplest spelling, or the given object if no step applies."""
    return _after("simplification", simplest, definition)


def with_products(definition: Definition) -> Definition:
    """A simplified class with one test of p·q wherever that says the same as its tests of p and of q."""
    return _after("products of tests", _multiplied, definition)


def _after(name: str, rewrite: Callable[..., Node], definition: Definition) -> Definition:
    domains = definition.input_domain, definition.parameter_domain
    hypothesis = rewritten(name, rewrite, definition.hypothesis, *domains)
    return definition if hypothesis is definition.hypothesis else replace(definition, hypothesis=hypothesis)


def _is_large(*formulas: Node) -> bool:
    return formulas[0].depth > _DEEPEST or len(postorder(*formulas)) > _MOST_NODES


def _reads_once(formula: Node) -> bool:
    """Whether it tests a sum of two or more products of variables, in which no variable occurs twice.

    Such a polynomial, as that of a halfspace, takes every sign and has no factors, so no step applies.
    """
    if formula.op not in (Op.GE, Op.GT) or (gap := build.gap(formula)).op is not Op.ADD:
        return False
    products = [[f for f in factors_of(term) if f.op is not Op.NUM] for term in gap.args]
    factors = [factor for product in products for factor in product]
    if len(set(factors)) < len(factors) or any(factor.args for factor in factors):
        return False
    roles = [sorted(factor.flags for factor in product) for product in products if product]
    return len(roles) > 1 and all(own in ([INPUT], [PARAM], [INPUT, PARAM]) for own in roles)


@lru_cache(maxsize=_REMEMBERED)
def simplest(written: Node, *domains: Node) -> Node:
    """A formula that is equivalent where the domains hold. It is the written one if no step applies."""
    if _is_large(written, *domains) or (_reads_once(written) and set(domains) <= {build.TRUE}):
        return written
    start = guarded_normal_form(guarded(written))
    try:
        result = _Simplifier(
            Facts.of(*domains), _SPARE_STEPS + _STEPS_A_NODE * len(postorder(start))
        ).formula(start)
    except TooLarge:
        return written
    return written if result is start else result


@lru_cache(maxsize=_REMEMBERED)
def _multiplied(hypothesis: Node, *domains: Node) -> Node:
    if not is_compound(hypothesis) or _is_large(hypothesis, *domains):
        return hypothesis
    start = negation_normal_form(hypothesis)
    try:
        result = joined_as_products(start, Facts.of(*domains))
    except TooLarge:
        return hypothesis
    return hypothesis if result is start else result


class _Simplifier:
    """It rewrites guarded formulas in negation normal form."""

    def __init__(self, facts: Facts, steps: int) -> None:
        self._facts, self._steps_left, self._depth = facts, steps, 0
        self._done: dict[Node, Node] = {}

    def formula(self, formula: Node) -> Node:
        return fold(formula, self._visit, lambda node: node.op in (Op.AND, Op.OR, Op.NOT), self._done)

    def _again(self, formula: Node) -> Node:
        self._steps_left -= 1
        self._depth += 1
        if self._steps_left < 0 or self._depth > _MOST_NESTED:
            raise TooLarge("there are too many cases to write out")
        result = self.formula(guarded_normal_form(formula))
        self._depth -= 1
        return result

    def _visit(self, node: Node, args: list[Node]) -> Node:
        if node.op in ATOMS:
            return self._atom(node)
        if node.op in QUANTIFIERS:
            return self._quantifier(node)
        if node.op is Op.NOT:
            return guarded_normal_form(build.not_(args[0]))
        return self._junction(build.rebuild(node, args)) if args else node

    def _quantifier(self, node: Node) -> Node:
        """It is removed whole or not at all, since the rules for quantifiers read them as written."""

        def visit(part: Node, args: list[Node]) -> Node:
            part = build.rebuild(part, args) if args else part
            if part.op not in QUANTIFIERS:
                return part
            return without_definitions(part, self._facts) or by_support(part, self._facts) or part

        free = fold(node, visit, lambda part: is_compound(part) and bool(part.flags & QUANTIFIER))
        return node if free.flags & QUANTIFIER else self._again(free)

    def _junction(self, node: Node) -> Node:
        """The shortest spelling of each part that reads one or two polynomials."""
        if node.op not in (Op.AND, Op.OR) or not is_mixed(node):
            return node
        if (table := truth_table(node, self._facts)) is None:
            return without_third_test(node) or node
        if (single := table.as_one_test()) is not None:
            return single
        return (table.as_two_tests() if len(atoms(node)) > 2 else None) or node

    def _atom(self, atom: Node) -> Node:
        if atom.flags & QUANTIFIER:
            return atom
        if not is_mixed(atom):
            return self._facts.settled(atom)
        if (known := verdict(atom.op, self._facts.signs_by_form(build.gap(atom)))) is not None:
            return build.truth(known)  # multiplying out could hide that, as in a posterior's divisor
        for step in (
            self._cancelled,
            self._unwrapped,
            self._by_summands,
            self._by_factors,
            self._by_cases,
            self._by_core,
        ):
            if (simpler := step(atom)) is not None:
                return simpler
        return self._facts.settled(atom)

    def _cancelled(self, atom: Node) -> Node | None:
        """With like summands added up, if that removes a variable, as in p + q + (p − q) ≥ 0."""
        gap = build.gap(atom)
        collected = combination(summands(gap))
        if len(free_variables(collected, VARIABLE)) == len(free_variables(gap, VARIABLE)):
            return None
        return self._again(build.atom(atom.op, collected))

    def _unwrapped(self, atom: Node) -> Node | None:
        """Without a monotone function, max, min, abs or if, where it is the only mixed term."""
        if (test := isolate(atom, is_mixed, self._facts)) is None:
            apart = isolate(atom, lambda term: term.flags & INPUT, self._facts)  # as in exp(x) ≥ exp(a)
            return None if apart is None or (inner := by_arguments(apart)) is None else self._again(inner)
        if any(f.op is Op.INV and not f.is_closed for f in factors_of(test.level)):
            return None
        function = test.function
        if function.op is Op.IF and all(branch.is_closed for branch in (*function.args[1:], test.level)):
            return self._again(
                build.if_(function.args[0], *[test.of(b, test.level) for b in function.args[1:]])
            )
        if function.op in BRANCHES and function.op is not Op.IF and test.op is Op.EQ:
            sides = [Comparison(Op.GE, function, test.level, above) for above in (True, False)]
            both = self._again(build.and_(*[by_options(side) or atom for side in sides]))
            return both if len(atoms(both)) <= 2 else None
        if (options := by_options(test)) is not None:
            return self._again(options)
        if function.op is Op.POW and test.level.is_closed and not direction(function, self._facts):
            test = test._replace(function=build.power(build.abs_(function.args[0]), function.value))
        inner = invert(test, self._facts)
        # Cases on the level, and new roots of it, would only make work for the engines.
        if inner is None or is_compound(inner):
            return None
        if function.op is Op.POW and not test.level.is_closed and inner.flags & ~atom.flags:
            return None
        return self._again(inner)

    def _by_core(self, atom: Node) -> Node | None:
        """A product of exponentials as one, or a test of one mixed term if that is all it reads."""
        if (joined := with_one_exponential(atom, INPUT)) is not None and is_mixed(joined):
            return self._unwrapped(joined)
        if not atom.flags & ~VARIABLE and degree_at_most(build.gap(atom), lambda v: v.flags & INPUT) <= 2:
            return None  # factoring has done all that a core could
        found = through_core(atom, INPUT, self._facts, also=PARAM)
        return None if found is None else self._again(found.formula)

    def _by_summands(self, atom: Node) -> Node | None:
        """A sum of terms of one weak sign is 0 only if each is: p² + q² = 0 is p = 0 and q = 0."""
        weights = summands(build.gap(atom))
        if len(weights) < 2 or not all(possible_signs(term) <= NON_NEGATIVE for term in weights):
            return None
        if len(sides := {weight > 0 for weight in weights.values()}) > 1:
            return None
        vanishes = build.and_(*map(build.eq, weights))
        signs = WHEN_TRUE[atom.op]
        away = (1 if sides.pop() else -1) in signs
        if away == (0 in signs):
            return build.truth(away)
        return self._again(build.not_(vanishes) if away else vanishes)

    def _by_factors(self, atom: Node) -> Node | None:
        """Without its factors of fixed sign, and with a test for each mixed factor."""
        factors = sign_factors(gap := build.gap(atom))
        if list(factors.items()) == [(gap, 1)]:
            return None
        signs = WHEN_TRUE[atom.op]
        changing: Counter[Node] = Counter()
        vanishing = []
        for factor, count in factors.items():
            possible = power_signs(self._facts.term_signs(factor), count)
            if possible in (POSITIVE, NEGATIVE):
                signs = signs if possible == POSITIVE else flipped(signs)
            elif is_mixed(factor) and (atom.op is Op.EQ or not possible >= NON_ZERO):
                signs = flipped(signs) if possible <= NON_POSITIVE else signs
                vanishing.append(build.eq(factor))
            else:
                changing[factor] = 1 if is_mixed(factor) else count
        if len(changing) + len(vanishing) > 1 and self._has_pole(gap):
            return None
        rest = self._product_test(changing, signs)
        zero = build.or_(*vanishing)
        result = build.or_(zero, rest) if 0 in signs else build.and_(build.not_(zero), rest)
        if result.op in ATOMS and _is_no_simpler(build.gap(result), gap):
            return None
        result = self._again(result)
        # Multiplying out a network of exponentials makes it longer, and no easier.
        is_longer = result.flags & TRANSCENDENTAL and len(postorder(result)) > len(postorder(atom))
        return None if is_longer and result.op in ATOMS else result

    def _has_pole(self, term: Node) -> bool:
        """Whether a divisor may be 0. The rules read such a quotient better whole than as a product."""
        divisors = [node.args[0] for node in postorder(term, within=PARTIAL) if node.op is Op.INV]
        return any(0 in self._facts.term_signs(divisor) for divisor in divisors)

    def _product_test(self, factors: Counter[Node], signs: Signs) -> Node:
        """Two mixed factors get a test each. Any other product stays one test."""
        if len(factors) != 2 or not all(map(is_mixed, factors)):
            return has_sign(build.mul(*[build.power(f, count) for f, count in factors.items()]), signs)
        p, q = factors
        parallel = as_parallel(poly_of(p), poly_of(q)) if fits(build.add(p, q), MOST_TERMS) else None
        if (
            parallel is not None
            and not parallel.gap.flags & INPUT
            and not self._facts.direction(parallel.gap)
        ):
            # k·p·q is m² − h², where m and h are half the sum and half the difference of p and k·q.
            half = build.abs_(parallel.gap.to_node())
            middle = (poly_of(p) * 2 - parallel.gap).to_node()
            signs = signs if parallel.scale > 0 else flipped(signs)
            return has_sign(build.sub(build.abs_(middle), half), signs)
        weak = signs & ZERO
        return build.or_(
            build.and_(has_sign(p, POSITIVE | weak), has_sign(q, signs)),
            build.and_(has_sign(p, NEGATIVE | weak), has_sign(q, flipped(signs))),
        )

    def _by_cases(self, atom: Node) -> Node | None:
        """The cases of a few branches, if they come to two tests or fewer, as for max(s, s/10) ≥ 0."""
        branches = [node for node in postorder(atom, within=BRANCH) if node.op in BRANCHES and is_mixed(node)]
        if not 0 < len(branches) <= _MOST_BRANCHES:
            return None
        try:
            cases = polynomial_form(atom, branches.__contains__, _MOST_CASES)
        except TooLarge:
            return None
        if any(node in branches for node in postorder(cases, within=BRANCH)):
            return None
        result = self._again(cases)
        return result if len(atoms(result)) <= 2 and _is_flat(result) else None


def _is_flat(formula: Node) -> bool:
    return not any(part.op in (Op.AND, Op.OR) for part in formula.args)


def _is_no_simpler(left: Node, right: Node) -> bool:
    """Whether `left` is no simpler than `right`, of which it has the sign or the opposite one."""
    if fits(build.add(left, right), 4 * MOST_TERMS):
        p = poly_of(right)
        return p.normalized() == poly_of(left).normalized() and not has_cancelled(p, right)
    return len(postorder(left)) >= len(postorder(right)) - 2
