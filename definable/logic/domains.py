"""Partial functions. An atom that holds an undefined term is false, and these passes say so explicitly."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from definable.logic.normal import negation_normal_form
from definable.logic.signs import sign_test
from definable.syntax import build, indexed
from definable.syntax.build import FALSE, ONE, TRUE, ZERO, and_, eq, not_, or_
from definable.syntax.nodes import (
    ATOMS,
    PARTIAL,
    PARTIALS,
    QUANTIFIER,
    QUANTIFIERS,
    Node,
    Op,
    intern,
    is_radical,
)
from definable.syntax.walk import conjuncts, fold, is_compound, substitute

_MOST_SPLIT = 3  # more `if` terms than this in one atom get a variable each, as cases would multiply


def own_domain(term: Node) -> Node:
    """When a partial function is defined, given that its arguments are."""
    base = term.args[0]
    if term.op is Op.INV:
        return not_(sign_test(Op.EQ, base))
    if term.op is Op.LOG:
        return sign_test(Op.GT, base)
    zero_allowed = TRUE if term.op is Op.SQRT else sign_test(Op.GE, term.args[1])
    if zero_allowed is TRUE:
        return sign_test(Op.GE, base)
    return or_(sign_test(Op.GT, base), and_(sign_test(Op.EQ, base), zero_allowed))


def _guard(root: Node) -> tuple[Node, Node]:
    """The node with its atoms guarded, and for a term the condition that it is defined."""

    def visit(node: Node, args: list[tuple[Node, Node]]) -> tuple[Node, Node]:
        if not args:
            return node, TRUE
        parts, conditions = zip(*args)
        rebuilt = build.rebuild(node, parts)
        if node.op is Op.IF:
            return rebuilt, build.if_(parts[0], conditions[1], conditions[2])
        if node.op is Op.OVER:
            return rebuilt, indexed.each_holds(parts[0], conjuncts(conditions[1]))
        if node.is_formula:
            return and_(*conditions, rebuilt) if node.op in ATOMS else rebuilt, TRUE
        own = own_domain(intern(node.op, parts)) if node.op in PARTIALS else TRUE
        return rebuilt, and_(*conditions, own)

    return fold(root, visit, lambda node: bool(node.flags & PARTIAL))


def guarded(formula: Node) -> Node:
    """An equivalent formula in which each atom is joined with the tests that its terms are defined.

    Its truth no longer depends on what an atom with an undefined term is taken to mean. So a partial
    term in it may be replaced by anything that agrees with it where it is defined.
    """
    return _guard(formula)[0]


def defined(term: Node) -> Node:
    """The formula that holds where `term` has a value."""
    return _guard(term)[1]


def explicit_domains(formula: Node, keep: Callable[[Node], bool] | None = None) -> Node:
    """An equivalent formula in negation normal form without division, roots, logs or real powers.

    Each gets a variable, bound by ∃ inside its literal. No quantifier is left inside a term either.
    A term that `keep` accepts stays whole, behind the tests of its domain.
    """

    def needs_work(node: Node) -> bool:
        return bool(node.flags & (PARTIAL | QUANTIFIER)) and (node.is_formula or not (keep and keep(node)))

    @cache
    def explicit(node: Node) -> Node:
        if not needs_work(node):
            return node
        if node.op in QUANTIFIERS:
            return build.quantify(node.op, node.variables, explicit(node.body))
        if node.op in (Op.AND, Op.OR):
            return build.rebuild(node, [explicit(arg) for arg in node.args])
        negated = node.op is Op.NOT
        terms = _innermost(node.body if negated else node, needs_work)
        if not terms:  # guarded only now, since splitting an `if` can leave a term that `keep` accepts
            return negation_normal_form(guarded(node))
        choices = [term for term in terms if term.op is Op.IF]
        if 0 < len(choices) <= _MOST_SPLIT:
            condition, *branches = choices[0].args
            return again(
                build.if_(condition, *[substitute(node, {choices[0]: branch}) for branch in branches])
            )
        variables, definitions, values, gaps = zip(*map(named_term, terms))
        rest = substitute(node, dict(zip(terms, values)))
        literal = build.exists([v for group in variables for v in group], and_(*definitions, rest))
        return again(or_(*gaps, literal) if negated else literal)

    def again(node: Node) -> Node:
        return explicit(negation_normal_form(node))

    return again(formula)


def _innermost(atom: Node, needs_work: Callable[[Node], bool]) -> list[Node]:
    """The partial terms that hold no other, and the outermost `if` terms that hold one or a quantifier."""
    found: list[Node] = []

    def visit(node: Node, below: list[bool]) -> bool:
        mine = needs_work(node) and (node.op in PARTIALS or node.op is Op.IF)
        if mine and node.op is Op.IF and not _holds_work(node, needs_work):
            return False
        if mine and not any(below):
            found.append(node)
        return mine or any(below)

    fold(atom, visit, lambda node: needs_work(node) and node.op is not Op.IF and not is_compound(node))
    return found


def _holds_work(root: Node, needs_work: Callable[[Node], bool]) -> bool:
    def visit(node: Node, below: list[bool]) -> bool:
        return any(below) or (needs_work(node) and (node.op in PARTIALS or node.op in QUANTIFIERS))

    return fold(root, visit, needs_work)


def named_term(term: Node) -> tuple[list[Node], Node, Node, Node]:
    """New variables, what defines them, the term's value in them, and when it has none."""
    u = build.fresh("u")
    base = term.args[0]
    if term.op is Op.IF:
        return [u], build.if_(base, eq(u, term.args[1]), eq(u, term.args[2])), u, not_(defined(term))
    undefined = not_(own_domain(term))
    if term.op is Op.INV:
        return [u], eq(build.mul(u, base), ONE), u, undefined
    if term.op is Op.LOG:
        return [u], eq(build.exp(u), base), u, undefined
    if term.op is Op.SQRT or is_radical(term):
        p, q = (1, 2) if term.op is Op.SQRT else term.args[1].value.as_integer_ratio()
        root = eq(build.power(u, q), base) if p > 0 else eq(build.mul(build.power(u, q), base), ONE)
        return [u], and_(root, build.ge(u)), build.power(u, abs(p)), undefined
    exponent = term.args[1]
    positive, value = eq(build.exp(u), base), build.exp(build.mul(exponent, u))
    cases = or_(sign_test(Op.GT, exponent), sign_test(Op.EQ, exponent))
    if and_(sign_test(Op.EQ, base), cases) is FALSE:
        return [u], positive, value, undefined
    v = build.fresh("v")
    at_zero = or_(and_(sign_test(Op.GT, exponent), eq(v, ZERO)), and_(sign_test(Op.EQ, exponent), eq(v, ONE)))
    return [u, v], or_(and_(positive, eq(v, value)), and_(eq(base, ZERO), at_zero)), v, undefined
