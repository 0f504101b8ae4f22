"""Removing parameters and bound variables before anything is counted. See `docs/theory/reductions.md`."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from definable import theorems
from definable.algebra.expand import fits
from definable.algebra.polynomials import Poly, is_arithmetic
from definable.analysis.choices import listed_choices
from definable.analysis.equations import solve_for
from definable.analysis.facts import Facts
from definable.analysis.logarithms import in_logarithms, under_logarithms, with_exponentials_joined
from definable.analysis.scalings import Weight, free_scales, scale_exponents
from definable.bounds.counted.groups import count_parameters
from definable.bounds.counted.readings import Reduction
from definable.bounds.prepared import Prepared
from definable.bounds.rounding import show_count
from definable.errors import TooLarge
from definable.logic.signs import POSITIVE
from definable.reason import Phrase, Reason, later, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, INPUT, PARAM, PARTIAL, TRANSCENDENTAL, Node, Op, postorder
from definable.syntax.walk import conjuncts, fold, free_variables, substitute

_LARGEST, _MOST_TERMS = 5_000, 400


def reductions_of(prepared: Prepared) -> tuple[Reduction, ...]:
    """Each starts from the formula of the one before."""
    found: list[Reduction] = []
    definition = prepared.definition
    for reduce, domain in (
        (_modulo_equations, definition.input_domain if definition else build.TRUE),
        (_in_logarithms, build.TRUE),
        (_with_exponentials_joined, build.TRUE),
        (_by_cases, definition.parameter_domain if definition else build.TRUE),
    ):
        with suppress(TooLarge):
            if prepared.size <= _LARGEST or reduce is _by_cases:
                found += filter(None, [reduce(found[-1].formula if found else prepared.formula, domain)])
    return tuple(found)


def without_scales(formula: Node) -> Reduction | None:
    scales = free_scales(formula)
    cases = 3 ** len(scales)
    shown = later(_scales_in_words, formula, tuple(scales))
    count = f"g = {len(scales)}, so there are 3^{len(scales)} = {show_count(cases)} cases"
    claim = "scaling changes no test, and brings some parameters to −1, 0 or 1"
    return _as_constants(
        formula, scales, cases, Reason(claim, "", (count,), by=theorems.SCALES, objects=(shown,))
    )


def _scales_in_words(formula: Node, chosen: tuple[Node, ...]) -> Phrase:
    def in_words(exponents: Weight) -> Phrase:
        alike: dict[Fraction | int, list[Node]] = {}
        for parameter, exponent in exponents.items():
            alike.setdefault(exponent, []).append(parameter)
        each = (
            phrase(f"{e} on {{}}".replace("-", "−"), listing(alike[e], last=", "))
            for e in sorted(alike)[::-1]
        )
        return phrase("({})", listing(each, "; ", "; "))

    scales = listing(map(in_words, scale_exponents(formula, chosen).values()))
    return phrase("a basis of the scales has these exponents ω, with 0 on all other parameters: {}", scales)


def _by_cases(formula: Node, domain: Node) -> Reduction | None:
    choices = listed_choices(domain)
    listed = [a for a in free_variables(formula, PARAM) if a in choices] if choices else []
    sizes = Counter(len(choice.rows) for choice in dict.fromkeys(choices[a] for a in listed))
    cases = math.prod(size**times for size, times in sizes.items())
    factors = " · ".join(f"{size}^{times}" if times > 1 else str(size) for size, times in sizes.items())
    count = f"the lengths of their lists multiply to T = {factors}" + f" = {show_count(cases)}" * (
        sizes.total() > 1
    )
    reason = Reason("some parameters take listed values", "", (count,), by=theorems.LISTED_PARAMETERS)
    return _as_constants(formula, listed, cases, reason)


def _as_constants(formula: Node, parameters: list[Node], cases: int, reason: Reason) -> Reduction | None:
    """An input is a constant once the points are fixed."""
    constants = dict(zip(parameters, build.fresh_copies(parameters, INPUT)))
    if not parameters:
        return None
    shown = phrase("from here on, these count as inputs and not as parameters: {}", listing(parameters))
    aliases = tuple(zip(constants.values(), constants))
    reason = replace(reason, objects=(*reason.objects, shown), leads=True, aliases=aliases)
    return Reduction(substitute(formula, constants), cases, reason)


def _modulo_equations(formula: Node, domain: Node) -> Reduction | None:
    """Solve the linear equations of the outer block for its variables, or else those of the inputs."""
    is_block = formula.op is Op.EXISTS
    variables = list(formula.variables if is_block else free_variables(formula, INPUT))
    parts = list(conjuncts(formula.body) if is_block else (formula, *conjuncts(domain)))
    used = []
    for place in range(0 if is_block else 1, len(parts)):
        if (solution := _solution(parts[place], variables)) is not None:
            used.append(parts[place])
            # Under a function, the solved variable is cheaper than its value.
            stays = [p.flags & (PARTIAL | TRANSCENDENTAL) and not p.flags & PARAM for p in parts]
            keep = is_block and any(s and solution[0] in free_variables(p) for s, p in zip(stays, parts))
            variables.remove(solution[0])
            change = dict([solution])
            parts = [p if keep and not p.flags & PARAM else substitute(p, change) for p in parts]
            parts[place] = parts[place] if keep else build.TRUE
    if not used:
        return None
    body, coefficients = _with_fewer_parameters(build.and_(*parts) if is_block else parts[0])
    read = set(free_variables(body, BOUND))
    result = build.exists([y for y in formula.variables if y in read], body) if is_block else body
    claim = f"with equations substituted, {count_parameters(result)} parameters are left"
    meanings = listing(phrase("{} stands for {}", name, term) for term, name in coefficients.items())
    shown = phrase("the equations are {}", listing(used)), *[meanings] * bool(coefficients)
    return Reduction(
        result, 1, Reason(claim, formula=result, by=theorems.EQUATIONS, objects=shown, leads=True)
    )


def _solution(test: Node, variables: list[Node]) -> tuple[Node, Node] | None:
    if test.op is not Op.EQ or test.flags & (PARAM | PARTIAL) or not fits(build.gap(test), _MOST_TERMS):
        return None
    p = Poly.of(build.gap(test))
    for variable in reversed(variables if p.degree() == 1 else []):
        if (solution := solve_for(p, variable)) and (value := solution.polynomial) is not None:
            return variable, value.to_node()
    return None


def _with_fewer_parameters(formula: Node) -> tuple[Node, dict[Poly, Node]]:
    """A fresh parameter for each coefficient of the mixed sums, if that makes fewer parameters."""
    fresh: dict[Poly, Node] = {}

    def is_sum(node: Node) -> bool:
        mixed = [n for n in postorder(node, within=PARAM) if n.flags & (INPUT | BOUND)]
        return not node.flags & PARTIAL and bool(mixed) and all(n is node or is_arithmetic(n) for n in mixed)

    def is_leaf(node: Node) -> bool:
        return not node.flags & PARAM or ((is_arithmetic(node) or node.op in ATOMS) and is_sum(node))

    def visit(node: Node, args: list[Node]) -> Node:
        term = build.gap(node) if node.op in ATOMS else node
        if args or not node.args or not node.flags & PARAM or not fits(term, _MOST_TERMS):
            return build.rebuild(node, args) if args else node
        terms = []
        for monomial, coefficient in Poly.of(term).collect(lambda g: not g.flags & PARAM).items():
            own, rest = coefficient.split(PARAM)
            if own:
                name = fresh.setdefault(unit := own.normalized(), build.fresh("p", PARAM))
                rest += Poly.generator(name) * (own.leading_coefficient / unit.leading_coefficient)
            terms.append(rest * Poly({monomial: Fraction(1)}))
        term = Poly.sum(terms).to_node()
        return build.atom(node.op, term) if node.op in ATOMS else term

    result = fold(formula, visit, lambda node: not is_leaf(node))
    return (result, fresh) if count_parameters(result) < count_parameters(formula) else (formula, {})


def _in_logarithms(formula: Node, _: Node) -> Reduction | None:
    if formula.op is not Op.EXISTS or not (candidates := under_logarithms(formula)):
        return None
    facts = Facts.of(formula.body)
    positive = [y for y in formula.variables if y in candidates and facts.term_signs(y) == POSITIVE]
    if not positive:
        return None
    names = dict(zip(positive, build.fresh_copies(positive)))
    result = build.exists([names.get(y, y) for y in formula.variables], in_logarithms(formula.body, names))
    shown = phrase(
        "the positive variables are {}, and each name now stands for the logarithm", listing(positive)
    )
    claim = "each positive bound variable is written as the exponential of another"
    reason = Reason(claim, formula=result, by=theorems.MOVE_COORDINATES, objects=(shown,), leads=True)
    return Reduction(result, 1, reason)


def _with_exponentials_joined(formula: Node, _: Node) -> Reduction | None:
    if not formula.flags & TRANSCENDENTAL or (result := with_exponentials_joined(formula)) is formula:
        return None
    claim = "products of exponentials are joined, and exponentials leave their logarithms"
    return Reduction(result, 1, Reason(claim, formula=result, by=theorems.JOINED_EXPONENTIALS, leads=True))
