"""Multiplying out at every depth, so that two spellings of a term become one node."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from definable.algebra.polynomials import Poly, is_arithmetic
from definable.logic.domains import guarded
from definable.logic.normal import negation_normal_form
from definable.logic.signs import sign_test
from definable.syntax import build
from definable.syntax.nodes import ATOMS, Node, Op
from definable.syntax.walk import rewrite


def expanded_formula(formula: Node) -> Node:
    """An equivalent, guarded formula in negation normal form whose atoms are `polynomial op 0`.

    The arguments of functions are multiplied out too. Raises `TooLarge` if that is too much to write.
    """
    expand = partial(Poly.of, memo={})

    def change(node: Node) -> Node:
        if node.op in ATOMS:
            return sign_test(node.op, expand(build.gap(node)).primitive().to_node())
        return with_expanded_arguments(node, expand)

    return negation_normal_form(rewrite(guarded(formula), change))


def with_expanded_arguments(node: Node, expand: Callable[[Node], Poly]) -> Node:
    """A function such as abs or exp with its arguments multiplied out. Other nodes stay as they are."""
    if node.is_formula or not node.args or is_arithmetic(node):
        return node
    if node.op is Op.ABS and (inner := expand(node.args[0])):
        unit = inner.normalized()
        scale = abs(inner.leading_coefficient / unit.leading_coefficient)
        return build.mul(build.num(scale), build.abs_(unit.to_node()))
    if node.op is Op.RPOW:
        return build.rebuild(node, [expand(node.args[0]).to_node(), node.args[1]])
    return build.rebuild(node, [arg if arg.is_formula else expand(arg).to_node() for arg in node.args])
