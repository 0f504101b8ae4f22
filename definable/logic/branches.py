"""Removing abs, min, max and if by giving each a bound variable: linear in size, where cases are not."""

from __future__ import annotations

from collections.abc import Callable

from definable.logic.normal import negation_normal_form
from definable.syntax import build
from definable.syntax.nodes import BRANCH, BRANCHES, Node, Op
from definable.syntax.walk import rewrite


def branch_graph(term: Node, value: Node) -> Node:
    """The formula that holds exactly when `value` equals the abs, min, max or if `term`."""
    if term.op is Op.IF:
        cases = build.if_(term.args[0], build.eq(value, term.args[1]), build.eq(value, term.args[2]))
        return negation_normal_form(cases)
    options = (term.args[0], build.neg(term.args[0])) if term.op is Op.ABS else term.args
    beyond = build.le if term.op is Op.MIN else build.ge
    return build.and_(
        *[beyond(value, option) for option in options],
        build.or_(*[build.eq(value, option) for option in options]),
    )


def name_branches(
    matrix: Node, choose: Callable[[Node], object] | None = None
) -> tuple[list[Node], Node, Node]:
    """New variables v, their definitions D, and `matrix` over them, which is then ∃v (D ∧ ·) and ∀v (D → ·).

    `matrix` has no quantifier, and no partial term beneath a branch that `choose` accepts.
    """
    variables: list[Node] = []
    definitions: list[Node] = []

    def change(node: Node) -> Node:
        if node.op not in BRANCHES or (choose and not choose(node)):
            return node
        variables.append(build.fresh("v"))
        definitions.append(branch_graph(node, variables[-1]))
        return variables[-1]

    named = rewrite(matrix, change, lambda node: bool(node.flags & BRANCH))
    return variables, build.and_(*definitions), named
