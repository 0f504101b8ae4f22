"""Other formulas, easier to count, whose classes contain the given one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from definable.analysis.monotone import direction
from definable.logic.cases import simpler_atoms
from definable.logic.domains import defined, guarded
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.nodes import (
    ATOMS,
    BOUND,
    BRANCH,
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
from definable.syntax.walk import fold, map_atoms, opened, rewrite

VARYING = PARAM | BOUND  # anything else is a constant once the point is fixed
NOT_POLYNOMIAL = PARTIAL | BRANCH | TRANSCENDENTAL
_MOST_CASES = 30


class Reduction(NamedTuple):
    """Π of a formula is at most `cases` times Π of this one."""

    formula: Node
    cases: int
    reason: Reason


@dataclass(frozen=True)
class WiderFormula:
    """Π of the class is at most 2^switches times Π of `formula`."""

    formula: Node
    names: tuple[
        tuple[Node, Node], ...
    ] = ()  # each new name, and the part of parameters alone that it replaces
    reductions: tuple[Reduction, ...] = ()  # each multiplies Π by its cases too
    levels: tuple[
        tuple[Node, Node, Node], ...
    ] = ()  # each test that `_Widening` changed, with its two new inputs

    @property
    def replaced(self) -> tuple[Node, ...]:
        return tuple(part for _, part in self.names)

    @property
    def switches(self) -> int:
        """How many of the replaced parts are formulas."""
        return sum(part.is_formula for part in self.replaced)


def readings(formula: Node) -> list[WiderFormula]:
    """The formula as written comes first."""
    formula = _with_distinct_binders(formula)
    variants = [WiderFormula(formula)]
    if (everything := _Substitution(0).reading(formula)).formula is not formula:
        variants += [_Substitution(NOT_POLYNOMIAL).reading(formula), everything]
    found: dict[object, WiderFormula] = {}
    for variant in {v.replaced: v for v in reversed(variants)}.values():
        peeled = (widening := _Widening()).formula(variant.formula)
        for form in (peeled, map_atoms(peeled, _cleared)):
            found.setdefault(form, WiderFormula(form, variant.names, levels=tuple(widening.levels)))
    return sorted(found.values(), key=lambda reading: len(reading.names))


def _with_distinct_binders(formula: Node) -> Node:
    """Counting tells literals apart by their nodes, so no variable may have two binders."""
    binders = [node for node in postorder(formula, within=QUANTIFIER) if node.op in QUANTIFIERS]
    bound = [variable for binder in binders for variable in binder.variables]
    if len(set(bound)) == len(bound):
        return formula
    done: dict[Node, Node] = {}

    def visit(node: Node, args: list[Node]) -> Node:
        if node.op not in QUANTIFIERS:
            return build.rebuild(node, args) if args else node
        variables, body = opened(node)
        return build.quantify(node.op, variables, renamed(body))

    def renamed(root: Node) -> Node:
        return fold(
            root, visit, lambda node: bool(node.flags & QUANTIFIER) and node.op not in QUANTIFIERS, done
        )

    return renamed(formula)


def _of_parameters(node: Node) -> bool:
    return node.flags & VARIABLE == PARAM


class _Substitution:
    """Replaces the largest parts of parameters alone: those with one of `flags`, or for 0 all of them."""

    def __init__(self, flags: int) -> None:
        self._flags = flags
        self._fresh: dict[Node, Node] = {}

    def reading(self, formula: Node) -> WiderFormula:
        replaced = self._replace(formula)
        if any(node.flags & PARTIAL for node in self._fresh):
            self._fresh.clear()  # a fresh parameter is always defined, so domains must become tests first
            replaced = self._replace(guarded(formula))
        return WiderFormula(replaced, tuple((name, part) for part, name in self._fresh.items()))

    def _replace(self, formula: Node) -> Node:
        def enter(node: Node) -> bool:
            return bool(node.flags & PARAM) and not _of_parameters(node) and not _is_plain_product(node)

        return self._name(fold(formula, self._visit, enter), whole=formula)

    def _visit(self, node: Node, args: list[Node]) -> Node:
        if not args:
            return node
        own = [arg for arg in node.args if _of_parameters(arg)]
        if len(own) > 1 and node.op in (Op.ADD, Op.MUL, Op.MAX, Op.MIN, Op.AND, Op.OR):
            others = [new for old, new in zip(node.args, args) if not _of_parameters(old)]
            group = build.rebuild(node, own)
            name = self._name(group, group)
            return build.rebuild(node, args if name is group else [name, *others])
        return build.rebuild(
            node, [self._name(new, old) for old, new in zip(node.args, args)] if own else args
        )

    def _name(self, node: Node, whole: Node) -> Node:
        """`node` is `whole` after the substitutions beneath it."""
        if not _of_parameters(whole) or not node.args or (self._flags and not node.flags & self._flags):
            return node
        if node.op is Op.NOT:
            return build.not_(self._name(node.body, node.body))
        if node.op is Op.MUL and node.args[0].op is Op.NUM:
            rest = build.mul(*node.args[1:])
            return build.mul(node.args[0], self._name(rest, rest))
        if node not in self._fresh:
            self._fresh[node] = (
                build.ge(build.fresh("s", INPUT)) if node.is_formula else build.fresh("p", PARAM)
            )
        return self._fresh[node]


def _is_plain_product(node: Node) -> bool:
    """A weight times an input: most of a large formula, and nothing to replace."""
    return node.depth == 1 and len(node.args) == 2


class _Widening:
    """Turns f(t) ≥ c into t ≥ c′, for an increasing f and a constant c of the point. The c′ is fresh."""

    def __init__(self) -> None:
        self._fresh: dict[tuple[object, ...], tuple[Node, Node]] = {}
        self.levels: list[tuple[Node, Node, Node]] = []

    def formula(self, formula: Node) -> Node:
        return rewrite(formula, self._atom, lambda node: bool(node.flags & (PARTIAL | TRANSCENDENTAL)))

    def _atom(self, atom: Node) -> Node:
        if atom.op not in ATOMS or not atom.flags & (PARTIAL | TRANSCENDENTAL):
            return atom
        summands = [(1, term) for term in _operands(Op.ADD, atom.args[0])]
        summands += [(-1, term) for term in _operands(Op.ADD, atom.args[1])]
        varying = [summand for summand in summands if summand[1].flags & VARYING]
        if len(varying) != 1:
            return atom
        side, summand = varying[0]
        *scale, term = _operands(Op.MUL, summand)
        if (
            len(scale) > 1
            or not all(f.op is Op.NUM and f.value for f in scale)
            or direction(term, roles=VARYING) <= 0
        ):
            return atom
        function = term.op, term.value, *term.args[1:]  # c′ is f⁻¹(c), so t³ and t⁵ may not share it
        key = (atom.op, side, *scale, function, *[s for s in summands if s != varying[0]])
        level, reach = self._fresh.setdefault(key, (build.fresh("c", INPUT), build.fresh("s", INPUT)))
        self.levels.append((atom, reach, level))
        rising = (side > 0) == all(factor.value > 0 for factor in scale)
        inner = self._atom(build.atom(atom.op, *(term.args[0], level)[:: 1 if rising else -1]))
        # The sign of `reach` says whether c is in the range of f, or the test always or never holds.
        return build.and_(defined(term), build.or_(build.gt(reach), build.and_(build.ge(reach), inner)))


def _operands(op: Op, node: Node) -> tuple[Node, ...]:
    return node.args if node.op is op else (node,)


def _cleared(atom: Node) -> Node:
    """Without its denominators and square roots, if a few cases are enough."""
    partial = postorder(atom, within=PARTIAL)
    if (
        not 0
        < sum(node.op in (Op.INV, Op.SQRT, Op.RPOW) and bool(node.flags & VARYING) for node in partial)
        <= 6
    ):
        return atom
    return simpler_atoms(atom, lambda term: term.flags & PARTIAL and term.flags & VARYING, _MOST_CASES)
