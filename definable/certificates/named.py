"""An ∃ that only names terms, as in `exists z: z*(1 + exp(-t)) = 1 and z >= c`, needs no witness."""

from __future__ import annotations

from definable.algebra.polynomials import Poly
from definable.errors import TooLarge
from definable.logic.domains import defined
from definable.logic.normal import open_existentials
from definable.logic.signs import NON_ZERO, possible_signs
from definable.syntax import build
from definable.syntax.nodes import BOUND, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import conjuncts, free_variables, substitute

_MOST_VARIABLES = 200


def without_names(formula: Node) -> Node:
    """An equivalent formula without quantifiers if equations fix each variable in turn, or else the same."""
    variables, matrix = open_existentials(formula)
    if not 0 < len(variables) <= _MOST_VARIABLES or matrix.flags & QUANTIFIER:
        return formula
    while matrix.flags & BOUND:
        parts = conjuncts(matrix)
        found = next(((part, named) for part in parts if (named := _named(part))), None)
        if found is None:
            return formula
        equation, (variable, term) = found
        domains = [defined(substitute(side, {variable: build.ZERO})) for side in equation.args]
        rest = build.and_(*[part for part in parts if part is not equation])
        matrix = build.and_(*domains, substitute(rest, {variable: term}))
    return matrix


def _named(atom: Node) -> tuple[Node, Node] | None:
    """y and −d/c, if the atom is c·y + d = 0 in its only bound variable, and c is never 0."""
    if atom.op is not Op.EQ or len(used := free_variables(atom, BOUND)) != 1:
        return None
    # Where y is inside a function, even one that cancels, it may decide whether the atom is defined.
    if any(node.flags & BOUND and node.op not in (Op.VAR, Op.ADD, Op.MUL) for node in postorder(*atom.args)):
        return None
    try:
        coefficients = Poly.of(build.gap(atom), lambda node: bool(node.flags & BOUND)).coefficients(used[0])
    except TooLarge:
        return None
    if len(coefficients) != 2 or not possible_signs(slope := coefficients[1].to_node()) <= NON_ZERO:
        return None
    return used[0], build.div((-coefficients[0]).to_node(), slope)
