"""Consequences of atoms, in forms on which interval arithmetic loses less."""

from __future__ import annotations

from definable.algebra.polynomials import Poly
from definable.errors import TooLarge
from definable.logic.signs import NON_NEGATIVE, POSITIVE, possible_signs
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
            logs_split = rewrite(build.gap(atom), _split_log, lambda node: not node.is_formula)
            gap = _written_out(
                _cleared(Poly.of(logs_split, lambda node: node.op is not Op.POW or not node.args[0].args))
            )
        except TooLarge:
            return atom
        if any(entropy_factors(term) for term in (gap, *gap.args)):
            return build.atom(atom.op, gap)
    return atom


def _cleared(gap: Poly) -> Poly:
    """A positive multiple without division by a bound variable, where the divisor is a square."""
    for inverse in gap.generators:
        if inverse.op is Op.INV and inverse.flags & BOUND and possible_signs(inverse.args[0]) <= NON_NEGATIVE:
            return gap.cleared(inverse)
    return gap


def _written_out(gap: Poly) -> Node:
    """With one factor t set apart from each power of t, so that it can pair with log|t|."""
    terms = []
    for monomial, coefficient in gap.terms.items():
        factors = [build.num(coefficient)]
        for base, exponent in monomial:
            apart = exponent > 1 and any(other is _log_size(base) for other, _ in monomial)
            factors += [base, build.power(base, exponent - 1)] if apart else [build.power(base, exponent)]
        terms.append(build.mul(*factors))
    return build.add(*terms)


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
