"""Negation normal form and prenex form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, PARTIAL, QUANTIFIER, QUANTIFIERS, Node, Op
from definable.syntax.walk import conjuncts, fold, free_variables, is_compound, opened

DUAL = {Op.AND: Op.OR, Op.OR: Op.AND, Op.EXISTS: Op.FORALL, Op.FORALL: Op.EXISTS}
_CONNECTIVES = frozenset({Op.NOT, *DUAL})


def negation_normal_form(formula: Node) -> Node:
    """`not` remains only on equations, and on atoms that hold a partial term."""

    def visit(node: Node, args: list[tuple[Node, Node]]) -> tuple[Node, Node]:
        """The node and its negation."""
        if node.op is Op.NOT:
            return args[0][1], args[0][0]
        if node.op in QUANTIFIERS:
            plain, negated = args[-1]
            return build.quantify(node.op, node.variables, plain), build.quantify(
                DUAL[node.op], node.variables, negated
            )
        if args:
            same, dual = (build.and_, build.or_) if node.op is Op.AND else (build.or_, build.and_)
            return same(*[arg[0] for arg in args]), dual(*[arg[1] for arg in args])
        if node.op is Op.VAR:
            return node, node
        return node, build.not_(node) if node.flags & PARTIAL else total_negation(node)

    if not _has_negation(formula):
        return formula
    return fold(formula, visit, is_compound)[0]


def _has_negation(formula: Node) -> bool:
    """Whether `not` stands on anything but an equation. Most formulas have none, and need no rewriting."""
    pending, seen = [formula], set()
    while pending:
        if not is_compound(node := pending.pop()) or node in seen:
            continue
        if node.op is Op.NOT and node.body.op is not Op.EQ:
            return True
        seen.add(node)
        pending += [arg for arg in node.args if arg.op in _CONNECTIVES]
    return False


def guarded_normal_form(formula: Node) -> Node:
    """The negation normal form of a guarded formula, in which `not` remains only on equations."""

    def visit(node: Node, args: list[Node]) -> Node:
        return total_negation(args[0]) if node.op is Op.NOT else build.rebuild(node, args) if args else node

    return fold(negation_normal_form(formula), visit, is_compound)


def requirements(formula: Node) -> list[Node]:
    """The conjuncts of a guarded formula, with no `not` on an inequality."""
    if formula.op in ATOMS:
        return [formula]
    parts = conjuncts(negation_normal_form(formula))
    return [total_negation(part.body) if part.op is Op.NOT else part for part in parts]


def total_negation(atom: Node) -> Node:
    """The negation of an atom whose terms are defined."""
    if atom.op in ATOMS and atom.op is not Op.EQ:
        return build.atom(Op.GT if atom.op is Op.GE else Op.GE, *reversed(atom.args))
    return build.not_(atom)


@dataclass(frozen=True)
class Prenex:
    blocks: tuple[tuple[Op, tuple[Node, ...]], ...]  # outermost first; kinds alternate; none is empty
    matrix: Node  # in negation normal form

    @property
    def formula(self) -> Node:
        formula = self.matrix
        for op, variables in reversed(self.blocks):
            formula = build.quantify(op, variables, formula)
        return formula

    @property
    def shape(self) -> str:
        """Such as "∃∀". Empty if there is no quantifier."""
        return "".join("∃" if op is Op.EXISTS else "∀" for op, _ in self.blocks)


def prenex(formula: Node) -> Prenex:
    """All quantifiers in front, renamed apart and in as few blocks as their nesting allows.

    A quantifier in the condition of an `if` term must be lifted first, by `explicit_domains`.
    """
    normal = negation_normal_form(formula)
    first = _pulled(normal, Op.EXISTS)
    return (
        first
        if len(first.blocks) < 2
        else min(first, _pulled(normal, Op.FORALL), key=lambda p: len(p.blocks))
    )


def _pulled(formula: Node, outermost: Op) -> Prenex:
    levels: dict[int, list[Node]] = {}

    def kind(level: int) -> Op:
        return DUAL[outermost] if level % 2 else outermost

    # Two uses of one quantified part may share their variables, because the context is monotone.
    @cache
    def strip(node: Node, level: int) -> Node:
        if not node.flags & QUANTIFIER:
            return node
        if node.op in QUANTIFIERS:
            variables, body = opened(node)
            if used := set(free_variables(body, BOUND)).intersection(variables):
                level += node.op is not kind(level)
                levels.setdefault(level, []).extend(variable for variable in variables if variable in used)
            return strip(body, level)
        assert node.op in (Op.AND, Op.OR), "a quantifier inside a term"
        return build.rebuild(node, [strip(arg, level) for arg in node.args])

    matrix = strip(formula, 0)
    return Prenex(tuple((kind(level), tuple(levels[level])) for level in sorted(levels)), matrix)


def open_existentials(formula: Node) -> tuple[tuple[Node, ...], Node]:
    """Fresh variables for the ∃ that no ∀ encloses, and the formula over them, in negation normal form."""
    witnesses: list[Node] = []

    @cache
    def strip(node: Node) -> Node:
        if node.op is Op.EXISTS:
            variables, body = opened(node)
            witnesses.extend(variables)
            return strip(body)
        if node.flags & QUANTIFIER and node.op in (Op.AND, Op.OR):
            return build.rebuild(node, [strip(arg) for arg in node.args])
        return node

    matrix = strip(negation_normal_form(formula))
    return tuple(witnesses), matrix
