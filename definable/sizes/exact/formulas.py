"""The connectives of formulas with open loops. All formulas here are guarded, as `logic.domains` says."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.normal import DUAL, total_negation
from definable.sizes.counts import has_turns
from definable.syntax import build, indexed
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold, is_compound

LOOPS = frozenset({Op.ALL, Op.ANY})
INEQUALITIES = frozenset({Op.GE, Op.GT})
_MOST_IN_A_LOOP = 500


class Conjunct(NamedTuple):
    """The formula holds at all values of the indices, of which the outermost is first."""

    indices: tuple[Node, ...]
    formula: Node

    @property
    def whole(self) -> Node:
        return indexed.over_all(Op.AND, self.indices, self.formula)


def conjuncts(formula: Node) -> list[Conjunct]:
    if formula.op is Op.ALL:
        index, body = indexed.opened(formula)
        if len(parts := conjuncts(body)) > _MOST_IN_A_LOOP:  # a chain of `def`s can double them at each link
            raise TooLarge("a loop joins too many tests")
        return [Conjunct((index, *part.indices), part.formula) for part in parts]
    if formula.op in (Op.AND, Op.TRUE):
        return [part for arg in formula.args for part in conjuncts(arg)]
    return [Conjunct((), formula)]


def conjunction(parts: list[Conjunct]) -> Node:
    return build.and_(*[part.whole for part in parts])


def varies(node: Node) -> bool:
    """Whether it reads a bound variable, or both a parameter and an input."""
    return bool(node.flags & BOUND or (node.flags & PARAM and node.flags & INPUT))


@lru_cache(maxsize=4096)
def negation(formula: Node) -> Node:
    """Of a formula in which `not` stands only on equations."""
    if formula.op in QUANTIFIERS:
        return build.quantify(DUAL[formula.op], formula.variables, negation(formula.body))
    if formula.op in LOOPS:
        return indexed.over(DUAL[indexed.joining(formula)], formula.args[0], negation(formula.body))
    if formula.op in DUAL:
        return (build.or_ if formula.op is Op.AND else build.and_)(*map(negation, formula.args))
    return total_negation(formula)


def as_exists(formula: Node) -> Node:
    """A ∀ block as its complement, which has as many labelings and changes. Any other formula stays."""
    return negation(formula) if formula.op is Op.FORALL else formula


def with_inner_negations(formula: Node) -> Node:
    """The same formula, with `not` only on equations."""

    def visit(node: Node, args: list[Node]) -> Node:
        if not args:
            return node
        return negation(args[0]) if node.op is Op.NOT else indexed.rebuilt(node, args)

    return fold(formula, visit, is_compound)


def with_domains(written: Node) -> Node:
    return with_inner_negations(guarded(written))


def looped(op: Op, index: Node, body: Node) -> Node:
    """The conjunction or disjunction of the body over an index, with the loop as far inside as it can be."""
    join, dual = (build.and_, build.or_) if op is Op.AND else (build.or_, build.and_)
    if body.op is op:
        return join(*[looped(op, index, part) for part in body.args])
    if index not in indexed.free_indices(body):
        turns = build.TRUE if has_turns(index) else build.le(*index.args)
        return dual(body, negation(turns) if op is Op.AND else turns)
    parts = body.args if body.op is DUAL[op] else (body,)
    inside = [part for part in parts if index in indexed.free_indices(part)]
    return dual(*[part for part in parts if part not in inside], indexed.over(op, index, dual(*inside)))
