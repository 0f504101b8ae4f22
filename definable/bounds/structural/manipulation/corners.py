"""Linear tests under moves that limit each variable on its own, by ends that depend on the row."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from definable.algebra.polynomials import Poly
from definable.analysis.equations import solve_for
from definable.analysis.linear import affine_in
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.terms import expanded, shared_terms
from definable.logic.cases import simpler_atoms
from definable.syntax import build
from definable.syntax.nodes import BOUND, INPUT, PARTIAL, Node, Op
from definable.syntax.walk import conjuncts, disjuncts, free_variables, opened, substitute

_MOST_LISTED = 3  # variables whose two ends are both tried
_MOST_VALUES = 12  # that one variable chooses from

Ends = dict[tuple[Node, int], list[Node]]  # the lower (1) and the upper (−1) ends of each variable


def best_corners(variables: tuple[Node, ...], move: Node, test: Node, facts: CaseFacts) -> Node | None:
    """A formula without the variables that says, where a move exists, that one passes the inequality."""
    if move.flags & PARTIAL:
        return None
    limits, score = _solved(list(variables), move, build.gap(test))
    parts, ends = affine_in(expanded(score), _is_bound), _extremes(limits, facts)
    if parts is None or ends is None or not all((y, 1) in ends and (y, -1) in ends for y in parts.slopes):
        return None
    options = []
    for y, slope in parts.slopes.items():
        low, high, weight = build.max_(*ends[y, 1]), build.min_(*ends[y, -1]), slope.to_node()
        if slope.flags & INPUT:
            options.append([build.mul(weight, low), build.mul(weight, high)])
        else:
            options.append([_best_term(slope, expanded(low), expanded(high))])
    if sum(len(option) > 1 for option in options) > _MOST_LISTED:
        return None
    scores = (build.add(parts.rest.to_node(), *corner) for corner in itertools.product(*options))
    return build.or_(*[build.atom(test.op, score) for score in scores])


def _best_term(slope: Poly, low: Poly, high: Poly) -> Node:
    """The largest slope·t between the ends. What they share keeps the plain slope, as other tests have it."""
    shared = shared_terms([low, high])
    rising, falling = (Poly.of(build.relu(side.to_node())) for side in (slope, -slope))
    return (slope * shared + rising * (high - shared) - falling * (low - shared)).to_node()


def box_meets_box(variables: tuple[Node, ...], move: Node, goal: Node) -> Node | None:
    """A formula without bound variables that says, where a move exists, that one lies in the goal."""
    if (move.flags | goal.flags) & PARTIAL:
        return None
    limits, goal = _solved(list(variables), move, goal)
    wanted: dict[tuple[Node, int], list[tuple[Node, Op]]] = {}
    for test in conjuncts(goal):
        if (found := _end(test)) is None or not found[1]:
            return None
        wanted.setdefault(found[:2], []).append((found[2], test.op))
    if (ends := _ends(limits)) is None:
        return None
    tests = []
    for (y, side), given in wanted.items():
        for end, op in given:
            if opposite := ends.get((y, -side)):
                pair = (build.min_(*opposite), end) if side > 0 else (end, build.max_(*opposite))
                tests.append(build.atom(op, *pair))
            for high, other in wanted.get((y, -1), ()) if side > 0 else ():
                tests.append(build.atom(Op.GT if Op.GT in (op, other) else Op.GE, high, end))
    return build.and_(*tests)


def _is_bound(node: Node) -> bool:
    return bool(node.flags & BOUND)


def _solved(variables: list[Node], move: Node, score: Node) -> tuple[list[Node], Node]:
    """The limits and the score, with inner ∃ opened, and each equation that fixes a variable substituted."""
    pending, limits = list(conjuncts(simpler_atoms(move, _is_bound))), list[Node]()
    while pending:
        if (part := pending.pop()).op is Op.EXISTS:
            inner, body = opened(part)
            variables += inner
            pending += conjuncts(body)
        else:
            limits.append(part)
    for place in range(len(limits)):
        if limits[place].op is Op.EQ:
            p = expanded(build.gap(limits[place]))
            for y in variables:
                if (solution := solve_for(p, y)) is not None and (value := solution.polynomial) is not None:
                    limits[place] = build.TRUE
                    score, *limits = (substitute(node, {y: value.to_node()}) for node in (score, *limits))
                    break
    return limits, score


def _end(test: Node) -> tuple[Node, int, Node] | None:
    """The variable, the side (0 for an equation) and the end, if a test compares one variable with a term."""
    if test.op not in (Op.GE, Op.GT, Op.EQ):
        return None
    parts = affine_in(expanded(build.gap(test)), _is_bound)
    if parts is None or len(parts.slopes) != 1:
        return None
    ((y, slope),) = parts.slopes.items()
    if not (number := slope.constant):
        return None
    return y, 0 if test.op is Op.EQ else 1 if number > 0 else -1, (parts.rest * (-1 / number)).to_node()


def _ends(limits: Iterable[Node]) -> Ends | None:
    """The ends, if every limit is one, and closed."""
    ends: Ends = {}
    for limit in filter(_is_bound, limits):
        if limit.op is not Op.GE or (found := _end(limit)) is None:
            return None
        ends.setdefault(found[:2], []).append(found[2])
    return ends


def _extremes(limits: list[Node], facts: CaseFacts) -> Ends | None:
    """Like `_ends`, but a variable may also choose from a list, as a hidden feature does from x and 0."""
    extremes: Ends = {}
    for choice in [limit for limit in limits if limit.op is Op.OR and _is_bound(limit)]:
        if choice not in limits:
            continue
        options = [found for option in disjuncts(choice) if (found := _end(option)) and not found[1]]
        read = free_variables(choice, BOUND)
        if len(read) != 1 or not len(options) == len(choice.args) <= _MOST_VALUES:
            return None
        own = [limit for limit in limits if read[0] in free_variables(limit, BOUND)]
        limits, others = [limit for limit in limits if limit not in own], [o for o in own if o is not choice]
        allowed = {value: substitute(build.and_(*others), {read[0]: value}) for _, _, value in options}
        if any(map(_is_bound, allowed.values())) or (pair := _least_and_largest(allowed, facts)) is None:
            return None
        extremes |= {(read[0], 1): [pair[0]], (read[0], -1): [pair[1]]}
    return None if (ends := _ends(limits)) is None else ends | extremes


def _least_and_largest(allowed: dict[Node, Node], facts: CaseFacts) -> tuple[Node, Node] | None:
    """Of the values whose conditions hold, given that one does."""
    allowed = {value: build.TRUE if facts.always(test) else test for value, test in allowed.items()}
    values = sorted(allowed, key=lambda v: sum(facts.always(build.le(u, v)) for u in allowed))
    if not all(facts.always(build.le(*pair)) for pair in itertools.pairwise(values)):
        is_free = all(test is build.TRUE for test in allowed.values())
        return (build.min_(*values), build.max_(*values)) if is_free else None

    def first(ordered: list[Node]) -> Node:
        return build.if_(allowed[ordered[0]], ordered[0], first(ordered[1:])) if ordered[1:] else ordered[0]

    return first(values), first(values[::-1])
