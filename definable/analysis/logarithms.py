"""Formulas in logarithmic coordinates: a positive variable y is written as exp(u)."""

from __future__ import annotations

from collections.abc import Mapping

from definable.analysis.linear import factors_of
from definable.logic.signs import POSITIVE, possible_signs
from definable.syntax import build
from definable.syntax.nodes import ATOMS, PARTIAL, TRANSCENDENTAL, Node, Op, postorder
from definable.syntax.walk import rewrite, substitute


def under_logarithms(formula: Node) -> list[Node]:
    """The variables that are a factor, or the base of one, under a log or a transcendental power."""
    nodes = postorder(formula, within=PARTIAL)
    pending = [n.args[0] for n in nodes if n.op in (Op.LOG, Op.RPOW) and _is_transcendental(n)]
    found: dict[Node, None] = {}
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += node.args if node.op in (Op.MUL, Op.INV, Op.POW, Op.SQRT) else ()
    return [node for node in found if node.op is Op.VAR]


def _is_transcendental(node: Node) -> bool:
    return bool(node.flags & TRANSCENDENTAL)


def in_logarithms(formula: Node, names: Mapping[Node, Node]) -> Node:
    """The formula with exp(u) for each variable y that has a name u. Each term keeps its domain."""
    return rewrite(substitute(formula, {y: build.exp(u) for y, u in names.items()}), _merged)


def with_exponentials_joined(formula: Node) -> Node:
    """The formula with exp(u + v) for exp(u)·exp(v), and u − log(s) for log(exp(u)/s). No domain changes."""

    def change(node: Node) -> Node:
        if node.op is Op.MUL and sum(factor.op is Op.EXP for factor in node.args) > 1:
            c, t = _apart(node)
            return build.mul(c, build.exp(t))
        if node.op is Op.LOG and (parts := _apart(node.args[0]))[0].op is Op.INV:
            return build.sub(parts[1], build.log(parts[0].args[0]))
        return node

    return rewrite(formula, change)


def _apart(term: Node) -> tuple[Node, Node]:
    """c and t, for the term c·exp(t)."""
    factors = factors_of(term)
    rest = build.mul(*[factor for factor in factors if factor.op is not Op.EXP])
    return rest, build.add(*[factor.args[0] for factor in factors if factor.op is Op.EXP])


def _merged(node: Node) -> Node:
    if node.op in ATOMS:
        (c, s), (d, t) = map(_apart, node.args)
        if all(factor.op is Op.NUM and factor.value > 0 for factor in (c, d)):
            return build.atom(node.op, build.add(s, build.log(c)), build.add(t, build.log(d)))
        is_total = not node.flags & PARTIAL
        return build.atom(node.op, c, d) if is_total and build.ZERO in node.args else node
    if node.op not in (Op.LOG, Op.INV, Op.POW, Op.SQRT, Op.RPOW):
        return node
    c, t = _apart(node.args[0])
    if t is build.ZERO:
        return node
    if node.op is Op.LOG:
        return build.add(build.log(c), t)
    if node.op is Op.RPOW:
        if possible_signs(c) != POSITIVE:
            return node
        return build.exp(build.mul(node.args[1], build.add(build.log(c), t)))
    power = (
        build.num(node.value) if node.op is Op.POW else build.inv(build.num(-1 if node.op is Op.INV else 2))
    )
    return build.mul(build.rebuild(node, [c]), build.exp(build.mul(power, t)))
