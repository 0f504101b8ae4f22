"""Reading a test as a function of one score that is linear in the parameters."""

from __future__ import annotations

from dataclasses import dataclass

from definable.algebra.polynomials import Poly
from definable.logic.signs import NON_NEGATIVE, possible_signs
from definable.syntax import build
from definable.syntax.nodes import ATOMS, PARAM, Node, Op
from definable.syntax.walk import free_variables, substitute


@dataclass(frozen=True)
class Score:
    term: Node
    value: Node  # a variable that stands for the term
    test: Node  # C, over `value`
    offset: Node  # g₀
    features: dict[Node, Node]  # gⱼ for each parameter
    is_curved: bool  # it also has a part such as ‖c‖², which a bias must cancel


def linear_score(formula: Node) -> Score | None:
    """The smallest term that holds every use of a parameter, if it is linear in them."""
    formula = _without_radius(formula)
    node, value = formula, build.fresh("t")
    while len(inner := [arg for arg in dict.fromkeys(node.args) if arg.flags & PARAM]) == 1:
        node = inner[0]
    if node.is_formula and node.op not in ATOMS:
        return None
    term, stand_in = (build.gap(node), build.atom(node.op, value)) if node.is_formula else (node, value)
    parts = Poly.of(term, lambda part: bool(part.flags & PARAM)).collect(lambda part: part.flags & PARAM)
    offset = parts.pop((), Poly({}))
    if any(generator.op is not Op.VAR for monomial in parts for generator, _ in monomial):
        return None
    linear = {m[0][0]: parts.pop(m) for m in list(parts) if len(m) == 1 and m[0][1] == 1}
    # What is left must be free of the inputs, like ‖c‖² in a ball, so that a bias can cancel it.
    curved = {generator for monomial in parts for generator, _ in monomial}
    has_bias = any(feature.constant and a not in curved for a, feature in linear.items())
    if parts and not (has_bias and all(part.constant for part in parts.values())):
        return None
    features = {a: feature.to_node() for a, feature in linear.items()}
    return Score(term, value, substitute(formula, {node: stand_in}), offset.to_node(), features, bool(parts))


def _without_radius(formula: Node) -> Node:
    """r ≥ √S as r ≥ S. The classes are the same if S ≥ 0 and the parameter r is not in S."""
    if formula.op in (Op.GE, Op.GT):
        radius, root = formula.args
        if radius.op is Op.VAR and radius.flags & PARAM and root.op is Op.SQRT:
            square = root.args[0]
            if radius not in free_variables(square) and possible_signs(square) <= NON_NEGATIVE:
                return build.atom(formula.op, radius, square)
    return formula
