"""Consequences of atoms, in forms on which interval arithmetic loses less."""

from __future__ import annotations

from definable.algebra.polynomials import Poly
from definable.errors import TooLarge
from definable.logic.signs import POSITIVE, possible_signs
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, TRANSCENDENTAL, Node, Op
from definable.syntax.walk import conjuncts, rewrite


def implied(atom: Node) -> Node:
    """An atom that holds wherever this one does: a norm without its root, or entropies as t·log|t|."""
    level, root = atom.args
    if atom.op is not Op.EQ and root.op is Op.SQRT:
        return build.ge(build.power(level, 2), root.args[0])
    if atom.op is not Op.EQ and root.op is Op.RPOW and possible_signs(root.args[1]) == POSITIVE:
        return build.ge(build.real_power(level, build.inv(root.args[1])), root.args[0])
    if atom.flags & TRANSCENDENTAL:
        try:
            gap = Poly.of(rewrite(build.gap(atom), _split_log, lambda node: not node.is_formula)).to_node()
        except TooLarge:
            return atom
        if any(entropy_factors(term) for term in (gap, *gap.args)):
            return build.atom(atom.op, gap)
    return atom


def _split_log(node: Node) -> Node:
    if node.op is not Op.LOG or not node.flags & BOUND:
        return node
    factors = node.args[0].args if node.args[0].op is Op.MUL else node.args
    return build.add(*[build.neg(_log_size(f.args[0])) if f.op is Op.INV else _log_size(f) for f in factors])


def _log_size(term: Node) -> Node:
    return build.log(build.abs_(term))


def entropy_factors(product: Node) -> tuple[int, int] | None:
    """The places of a variable t and of log|t| among the factors."""
    for place, factor in enumerate(product.args if product.op is Op.MUL else ()):
        if factor.op is Op.LOG and (size := factor.args[0]).op is Op.ABS and size.args[0] in product.args:
            return product.args.index(size.args[0]), place
    return None


def with_implied(formula: Node) -> Node:
    """An equivalent formula, with the entropies of its conjuncts also in their sharper form."""
    atoms = [part for part in conjuncts(formula) if part.op in ATOMS and part.flags & TRANSCENDENTAL]
    return build.and_(formula, *map(implied, atoms))
