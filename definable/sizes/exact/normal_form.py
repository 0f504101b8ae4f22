"""The steps on terms, tests and quantifiers, applied until none does."""

from __future__ import annotations

from contextlib import suppress

from definable.errors import TooLarge
from definable.sizes.exact import formulas, quantifiers, terms, tests
from definable.sizes.exact.formulas import LOOPS, conjuncts, negation, with_inner_negations
from definable.sizes.exact.knowledge import Knowledge, Slice, is_plain
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES
from definable.syntax.nodes import (
    ATOMS,
    BOUND,
    BRANCH,
    INPUT,
    PARAM,
    PARTIAL,
    QUANTIFIER,
    QUANTIFIERS,
    Node,
    Op,
    postorder,
)
from definable.syntax.walk import fold, is_compound

_MOST_STEPS, _NODES_A_STEP = 1_500, 200


def normal_form(formula: Node, known: Knowledge, distributes: bool = False) -> Node:
    """Equivalent wherever the knowledge holds. It is the given formula if that takes too many steps."""
    try:
        return _Normaliser(distributes).formula(formula, known)
    except (TooLarge, RecursionError):
        return with_inner_negations(formula)


def without_names(formula: Node, known: Knowledge) -> Node:
    """As it is written, but with its value in place of each moved array that an equation fixes."""
    with suppress(TooLarge):
        while formula.op is Op.EXISTS and (shorter := quantifiers.without_a_name(formula, known)):
            formula = with_inner_negations(shorter)
    return formula


def _limits_one_term(formula: Node) -> bool:
    """Such a conjunct is a fact for the others. They are none for it, or two could settle each other."""
    return all(
        is_plain(part)
        and not part.formula.flags & BRANCH
        and part.formula.flags & ROLES != INPUT | BOUND  # a sum of steps, which known totals may settle
        and len(Slice(Knowledge(), part.formula).variables) == 1
        for part in conjuncts(formula)
    )


class _Normaliser:
    def __init__(self, distributes: bool) -> None:
        self._distributes, self._steps = distributes, 0
        self._done: dict[Knowledge, dict[Node, Node]] = {}

    def formula(self, formula: Node, known: Knowledge) -> Node:
        done = self._done.setdefault(known, {})
        if formula not in done:
            self._steps += 1 + (len(postorder(formula)) // _NODES_A_STEP if formula.op in ATOMS else 0)
            if self._steps > _MOST_STEPS:
                raise TooLarge("it takes too many steps")
            done[formula] = formula  # which ends a circle of steps
            done[formula] = self.formula(with_inner_negations(self._step(formula, known)), known)
        return done[formula]

    def _step(self, node: Node, known: Knowledge) -> Node:
        if node.op in ATOMS:
            tidy = build.rebuild(node, [self._term(side, known) for side in node.args])
            return tests.simpler(node, known) if tidy is node else tidy
        if node.op is Op.NOT:
            return negation(self.formula(with_inner_negations(node.body), known))
        if node.op in LOOPS:
            index, body = indexed.opened(node)
            return formulas.looped(indexed.joining(node), index, self.formula(body, known))
        if node.op is Op.FORALL:
            return negation(self.formula(negation(with_inner_negations(node)), known))
        if node.op is Op.EXISTS:
            return quantifiers.without_a_name(node, known) or self._block(node, known)
        return self._junction(node, known) if node.args else node

    def _block(self, node: Node, known: Knowledge) -> Node:
        if (body := self.formula(node.body, known)) is not node.body:
            return build.exists(node.variables, body)
        return quantifiers.narrowed(node.variables, body, known, self._distributes)

    def _junction(self, node: Node, known: Knowledge) -> Node:
        limits = list(filter(_limits_one_term, node.args)) if node.op is Op.AND else []
        inner = known.assuming(*limits)
        single = [
            part for part in node.args if part.op in ATOMS and part.flags & (PARAM | QUANTIFIER) == PARAM
        ]
        beside = inner.assuming(*(single if node.op is Op.AND else map(negation, single)))
        parts = [
            self.formula(part, known if part in limits else beside if part.flags & QUANTIFIER else inner)
            for part in node.args
        ]
        if (joined := build.rebuild(node, parts)) is not node:
            return joined
        plain = [part for part in parts if part.flags & PARAM and part not in limits and _is_flat(part)]
        together = build.rebuild(node, plain)
        if len(plain) < 2 or (simpler := tests.by_the_analysis(together, inner)) is together:
            return node
        return build.rebuild(node, [simpler, *[part for part in parts if part not in plain]])

    def _term(self, term: Node, known: Knowledge) -> Node:
        def visit(node: Node, args: list[Node]) -> Node:
            if node.is_formula:
                return self.formula(node, known)
            return terms.tidied(indexed.rebuilt(node, args), known) if args else node

        return fold(term, visit, lambda node: not node.is_formula and node.op not in (Op.INDEX, Op.ENTRY))


def _is_flat(formula: Node) -> bool:
    """Whether its connectives hold no loop, no quantifier and no test that can be undefined."""
    return not formula.flags & PARTIAL and fold(
        formula, lambda node, below: node.op not in LOOPS | QUANTIFIERS and all(below), is_compound
    )
