"""The same class in other coordinates of its inputs, or of its parameters."""

from __future__ import annotations

from dataclasses import replace

from definable.algebra.expand import fits
from definable.algebra.polynomials import Poly
from definable.analysis.choices import listed_values
from definable.analysis.equations import solve_for
from definable.analysis.facts import Facts
from definable.analysis.logarithms import in_logarithms, under_logarithms
from definable.logic.signs import POSITIVE
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.increasing import INCREASING
from definable.syntax.nodes import BOUND, INPUT, PARAM, PARTIAL, Node, Op, postorder
from definable.syntax.walk import conjuncts, free_variables, substitute

_MOST_TERMS = 400


def with_renamed_inputs(definition: Definition) -> Definition:
    """Each input that allows it stands for an increasing function of the old one, at the moved point too."""
    return _renamed(definition)[0]


def renamed_inputs(definition: Definition) -> dict[Node, Node]:
    """For each input that `with_renamed_inputs` changes, the term of the old one that it stands for."""
    return _renamed(definition)[1]


def _renamed(definition: Definition) -> tuple[Definition, dict[Node, Node]]:
    if definition.neighborhood is None:  # the routes already take any term of the inputs as a feature
        return definition, {}
    definition, logarithms = _positive_in_logarithms(definition)
    definition, wrappers = _without_wrappers(definition)
    return definition, logarithms | {x: substitute(term, logarithms) for x, term in wrappers.items()}


def _positive_in_logarithms(definition: Definition) -> tuple[Definition, dict[Node, Node]]:
    if not (candidates := set(under_logarithms(definition.hypothesis)).intersection(definition.inputs)):
        return definition, {}
    facts = Facts.of(definition.input_domain)
    pairs = zip(definition.inputs, definition.moved)
    names = {
        v: v
        for pair in pairs
        if pair[0] in candidates and facts.term_signs(pair[0]) == POSITIVE
        for v in pair
    }
    if not names or definition.neighborhood is None:
        return definition, {}
    formulas = definition.hypothesis, definition.neighborhood, definition.input_domain
    hypothesis, moves, domain = (in_logarithms(formula, names) for formula in formulas)
    meanings = {x: build.log(x) for x in names if x.flags & INPUT}
    return replace(definition, hypothesis=hypothesis, neighborhood=moves, input_domain=domain), meanings


def _without_wrappers(definition: Definition) -> tuple[Definition, dict[Node, Node]]:
    """An input that is only ever read through one increasing function becomes that function's value."""
    assert definition.neighborhood is not None
    readers: dict[Node, set[tuple[Op, object]]] = {}
    for node in postorder(definition.hypothesis, definition.neighborhood, within=INPUT | BOUND):
        for arg in node.args:
            readers.setdefault(arg, set()).add((node.op, node.value))
    limits = {test: free_variables(test) for test in conjuncts(definition.input_domain)}
    names: dict[Node, Node] = {}
    for x, y in zip(definition.inputs, definition.moved):
        if len(kinds := readers.get(x, set()) | readers.get(y, set())) != 1:
            continue
        ((op, exponent),), own = kinds, [test for test, read in limits.items() if x in read]
        if op is Op.SQRT and own == [build.ge(x)]:
            names |= {build.sqrt(v): v for v in (x, y)}
        elif op is Op.POW and isinstance(exponent, int) and exponent % 2 and not own:
            names |= {build.power(v, exponent): v for v in (x, y)}
        elif op in INCREASING and not INCREASING[op].irrational and not own:
            names |= {build.apply(op, v): v for v in (x, y)}
            limits[INCREASING[op].within_outer(x)] = (x,)
    if not names:
        return definition, {}
    hypothesis, moves = (substitute(part, names) for part in (definition.hypothesis, definition.neighborhood))
    changed = replace(definition, hypothesis=hypothesis, neighborhood=moves, input_domain=build.and_(*limits))
    return changed, {x: term for term, x in names.items() if x.flags & INPUT}


def with_solved_parameters(definition: Definition) -> Definition:
    """Each equation of the parameter `where` that has a constant slope in some parameter replaces it."""
    hypothesis, pending = definition.hypothesis, list(conjuncts(definition.parameter_domain))
    if not any(part.op is Op.EQ for part in pending):
        return definition
    read = set(free_variables(hypothesis, PARAM)).difference(listed_values(definition.parameter_domain))
    for place in range(len(pending)):
        part = pending[place]
        if part.op is not Op.EQ or part.flags & PARTIAL or not fits(build.gap(part), _MOST_TERMS):
            continue
        p = Poly.of(build.gap(part))
        for a in filter(read.__contains__, p.generators):
            if (solution := solve_for(p, a)) is not None and (value := solution.polynomial) is not None:
                pending[place] = build.TRUE
                hypothesis, *pending = (substitute(f, {a: value.to_node()}) for f in (hypothesis, *pending))
                break
    if hypothesis is definition.hypothesis:
        return definition
    return replace(definition, hypothesis=hypothesis, parameter_domain=build.and_(*pending))
