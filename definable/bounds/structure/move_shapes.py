"""Properties of the set of allowed moves."""

from __future__ import annotations

from definable.algebra.polynomials import Poly
from definable.bounds.structure.cuts import cut_of, varying
from definable.bounds.structure.facts import Facts
from definable.bounds.structure.line import words_along
from definable.bounds.structure.substitution import Normaliser, Style
from definable.bounds.structure.words import INTERVAL
from definable.logic.cases import simpler_atoms
from definable.logic.evaluate import holds
from definable.logic.moves import OffsetSet, homogeneous_degree
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, INPUT, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import atoms, conjuncts, free_variables, substitute


def is_connected(moves: OffsetSet) -> bool:
    """Whether K is star-shaped about 0: each test holds at 0, and is a constant plus a homogeneous term."""
    if moves.formula.flags & QUANTIFIER or any(node.op is Op.NOT for node in postorder(moves.formula)):
        return False
    origin = dict.fromkeys(moves.variables, build.ZERO)
    for atom in atoms(moves.formula):
        p = Poly.of(build.gap(atom))
        moving = p - p.collect(lambda generator: generator.flags & BOUND).get((), Poly({}))
        if not (homogeneous_degree(moving.to_node()) or 0) > 0 or not holds(substitute(atom, origin)):
            return False
    return True


def rises(move: Node, x: Node, y: Node) -> bool:
    """Whether each limit on y is an interval whose ends do not fall as x rises. Both have the role INPUT."""
    step = build.fresh("u", INPUT)

    def is_rising(limit: Node) -> bool:
        shifted = _exact(substitute(limit, {y: build.add(x, step)}))
        return _is_interval(limit, y) or _is_interval(shifted, step) or _is_rising_ray(limit, x, y)

    return all(
        is_rising(limit) or all(map(is_rising, conjuncts(_exact(simpler_atoms(limit)))))
        for limit in conjuncts(_exact(move))
    )


def _exact(formula: Node) -> Node:
    """Without parameters, the normal form is equivalent to the formula."""
    return Normaliser(Style.CASES, Facts()).formula(formula)


def _is_interval(formula: Node, variable: Node) -> bool:
    if free_variables(formula, INPUT) != (variable,):
        return False
    words = words_along(formula, Poly.generator(variable), Facts())
    return words is not None and words.within(INTERVAL)


def _is_rising_ray(limit: Node, x: Node, y: Node) -> bool:
    """Whether it has no y, or is α·y + β·x + γ op 0 with α·β < 0."""
    if y not in free_variables(limit, INPUT):
        return True
    terms = varying(cut_of(limit).poly).terms if limit.op in ATOMS else {}
    return terms.keys() == {((x, 1),), ((y, 1),)} and terms[((x, 1),)] * terms[((y, 1),)] < 0
