"""Multiplying out at every depth, so that two spellings of a term become one node."""

from __future__ import annotations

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
    memo: dict[Node, Poly] = {}

    def change(node: Node) -> Node:
        if node.op in ATOMS:
            return sign_test(node.op, Poly.of(build.gap(node), memo=memo).primitive().to_node())
        if node.is_formula or not node.args or is_arithmetic(node):
            return node
        if node.op is Op.ABS and (inner := Poly.of(node.args[0], memo=memo)):
            unit = inner.normalized()
            scale = abs(inner.leading_coefficient / unit.leading_coefficient)
            return build.mul(build.num(scale), build.abs_(unit.to_node()))
        if node.op is Op.RPOW:
            return build.real_power(Poly.of(node.args[0], memo=memo).to_node(), node.args[1])
        return build.rebuild(
            node, [a if a.is_formula else Poly.of(a, memo=memo).to_node() for a in node.args]
        )

    return negation_normal_form(rewrite(guarded(formula), change))
