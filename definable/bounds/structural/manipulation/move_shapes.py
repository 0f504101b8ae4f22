"""Properties of the set of allowed moves."""

from __future__ import annotations

from typing import NamedTuple

from definable.algebra.forms import varying
from definable.algebra.polynomials import Poly
from definable.analysis.homogeneity import homogeneous_degree
from definable.analysis.neighborhood.offsets import OffsetSet, offset_set
from definable.bounds.structural.manipulation.convexity import is_convex
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import Cut, cut_of, has_input, has_parameter, is_inequality
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.rules.alternations import INTERVAL
from definable.bounds.structural.rules.line import words_along
from definable.logic.cases import simpler_atoms
from definable.logic.evaluate import holds
from definable.logic.expansion import expanded_formula
from definable.logic.signs import NEGATIVE, POSITIVE
from definable.reason import Phrase
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import ATOMS, BOUND, INPUT, PARAM, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import atoms, conjuncts, free_variables, is_mixed, substitute

_MOST_NODES = 300

SWITCHES_ASIDE = Phrase(
    "the hypothesis is read in the normal form of Lemma S3 and Lemma S4, where a switch "
    "can only reject every point"
)


def goal_under_convex_moves(definition: Definition) -> list[Node] | None:
    """The cuts whose conjunction is a small hypothesis, switches aside, if the moves are x + a convex K."""
    if definition.neighborhood is None or len(postorder(definition.hypothesis)) > _MOST_NODES:
        return None
    goal = Normaliser(Style.CASES, CaseFacts()).formula(definition.hypothesis)
    sides = [part for part in conjuncts(goal) if has_input(part)]
    if not all(map(is_inequality, sides)) or (moves := offset_set(definition)) is None:
        return None
    return sides if moves.scale is build.ONE and is_convex(moves.formula, CaseFacts()) else None


def is_fixed_form(p: Poly) -> bool:
    """Whether it is linear in the inputs, with numbers as its weights."""
    return p.degree() == 1 and all(g.op is Op.VAR and has_input(g) for g in p.generators)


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


def surrounds_origin(moves: OffsetSet) -> bool:
    """Whether 0 is in the interior of K: each test is continuous, and holds there with room to spare."""
    if moves.formula.flags & QUANTIFIER or any(map(_can_jump, postorder(moves.formula))):
        return False
    origin = dict.fromkeys(moves.variables, build.ZERO)
    margins = [build.gt(build.gap(atom)) for atom in atoms(moves.formula)]
    return bool(moves.allows_staying and holds(substitute(build.and_(*margins), origin)))


def _can_jump(node: Node) -> bool:
    return node.op in (Op.IF, Op.FLOOR) or (node.op is Op.RPOW and not node.args[1].is_closed)


class FreeRadius(NamedTuple):
    move: Node
    radius: Node
    meaning: Node  # the term of the inputs that the radius stands for


def with_free_radius(move: Node, origins: dict[Node, Node], facts: CaseFacts) -> FreeRadius | None:
    """The move with a fresh input |t| in place of a radius that depends on the inputs.

    Its tests must read h(x)·A(y − x) ≤ k(x) with h > 0 and A ≥ 0, for one ratio k/h up to constant factors.
    The two moves agree at every input that can move at all.
    """
    if move.flags & QUANTIFIER:
        return None
    steps = dict(zip(origins, build.fresh_copies(origins, PARAM)))
    shifted = substitute(move, {y: build.add(origins[y], step) for y, step in steps.items()})
    radius, ratios, limits = build.abs_(build.fresh("t", INPUT)), set(), []
    for limit in conjuncts(expanded_formula(shifted)):
        if is_mixed(limit):
            if not is_inequality(limit):
                return None
            cut = Cut(Poly.of(build.gap(limit)))
            if cut.in_one_threshold is None or facts.signs(cut.in_one_threshold[1]) not in (
                POSITIVE,
                NEGATIVE,
            ):
                return None
            side = facts.direction(cut.in_one_threshold[1])
            cost, weight = cut.in_one_threshold[0] * -side, cut.in_one_threshold[1] * side
            budget = cut.poly + cost * weight
            if facts.direction(cost) <= 0 or not budget:
                return None
            ratios.add((weight.primitive(), budget.primitive()))
            factor = build.num(abs(budget.leading_coefficient / weight.leading_coefficient))
            limits.append(build.atom(limit.op, build.mul(factor, radius), cost.to_node()))
        elif has_parameter(limit):
            limits.append(limit)
    back = {step: build.sub(y, origins[y]) for y, step in steps.items()}
    if len(ratios) != 1:
        return None
    below, above = ((p * (1 / abs(p.leading_coefficient))).to_node() for p in ratios.pop())
    return FreeRadius(substitute(build.and_(*limits), back), radius, build.div(above, below))


def always_stays(move: Node, origins: dict[Node, Node], facts: CaseFacts) -> bool:
    """Whether the facts show that every input may stay where it is."""
    staying = substitute(move, origins)
    return not staying.flags & BOUND and Normaliser(Style.CASES, facts).formula(staying) is build.TRUE


def rises(move: Node, x: Node, y: Node) -> bool:
    """Whether each limit on y reads no x, or is an interval whose ends do not fall as x rises.

    Both have the role INPUT.
    """
    step = build.fresh("u", INPUT)

    def is_rising(limit: Node) -> bool:
        if free_variables(limit, INPUT) == (y,):
            return True
        shifted = expanded_formula(substitute(limit, {y: build.add(x, step)}))
        return _is_interval(shifted, step) or _is_rising_ray(limit, x, y)

    return all(
        is_rising(limit) or all(map(is_rising, conjuncts(_exact(simpler_atoms(limit)))))
        for limit in conjuncts(_exact(move))
    )


def _exact(formula: Node) -> Node:
    """Without parameters, the normal form is equivalent to the formula."""
    return Normaliser(Style.CASES, CaseFacts()).formula(formula)


def _is_interval(formula: Node, variable: Node) -> bool:
    if free_variables(formula, INPUT) != (variable,):
        return False
    # Among all its translates the terms hold a parameter, so that the normal form looks into them.
    translates = substitute(formula, {variable: build.add(variable, build.fresh("c", PARAM))})
    words = words_along(
        Normaliser(Style.CASES, CaseFacts()).formula(translates), Poly.generator(variable), CaseFacts()
    )
    return words is not None and words.within(INTERVAL)


def _is_rising_ray(limit: Node, x: Node, y: Node) -> bool:
    """Whether it has no y, or is α·y + β·x + γ op 0 with α·β < 0."""
    if y not in free_variables(limit, INPUT):
        return True
    terms = varying(cut_of(limit).poly).terms if limit.op in ATOMS else {}
    return terms.keys() == {((x, 1),), ((y, 1),)} and terms[((x, 1),)] * terms[((y, 1),)] < 0
