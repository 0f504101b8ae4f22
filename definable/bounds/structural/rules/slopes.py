"""What the derivative says about a term along a line: whether it is monotone, and where it can turn."""

from __future__ import annotations

from collections.abc import Iterator

from definable.algebra.expand import fits
from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.analysis.linear import affine_in
from definable.analysis.monotone import options_of
from definable.bounds.structural.normal_form.cuts import has_input
from definable.logic.derivatives import gradient
from definable.logic.signs import NEGATIVE, NON_NEGATIVE, NON_POSITIVE, NON_ZERO, POSITIVE, ZERO, Signs
from definable.syntax import build
from definable.syntax.nodes import BRANCHES, INPUT, PARTIAL, PARTIALS, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import free_variables, substitute

_MOST_NODES, _MOST_TERMS, _MOST_BRANCHES, _MOST_DIVISORS = 400, 200, 3, 4
_NOT_SMOOTH = (*BRANCHES, Op.FLOOR)


def facts_on_line(term: Node, t: Node, facts: Facts) -> Facts | None:
    """The facts that leave t an interval, if the term is small and t is the only input that it reads."""
    if term.flags & QUANTIFIER or len(postorder(term)) > _MOST_NODES or free_variables(term, INPUT) != (t,):
        return None
    kept = Facts(total=False)
    for p, signs in facts.tests():
        if not p.flags & INPUT or (p.generators == [t] and p.degree() == 1 and signs != NON_ZERO):
            kept.add(p, signs)
    return kept


def slope(term: Node, t: Node, facts: Facts) -> Poly | None:
    """A positive multiple of the derivative, if the term is smooth wherever the facts hold."""
    for node in filter(has_input, postorder(term, within=INPUT)):
        if node.op in _NOT_SMOOTH or (node.op in PARTIALS and not _is_inside_domain(node, facts)):
            return None
    (derivative,) = gradient(term, [t], INPUT)
    if not fits(derivative, _MOST_TERMS):
        return None
    p = Poly.of(derivative)
    for _ in range(_MOST_DIVISORS):
        if (inverse := next((g for g in p.generators if g.op is Op.INV and has_input(g)), None)) is None:
            break
        is_flipped = facts.term_signs(inverse.args[0]) == NEGATIVE and len(p.coefficients(inverse)) % 2 == 0
        if not _is_inside_domain(inverse, facts) or not fits(inverse.args[0], _MOST_TERMS):
            return None
        p = -p.cleared(inverse) if is_flipped else p.cleared(inverse)
    return p


def _is_inside_domain(function: Node, facts: Facts) -> bool:
    signs = facts.term_signs(function.args[0])
    return signs == POSITIVE or (signs == NEGATIVE and function.op is Op.INV)


def trend(term: Node, t: Node, facts: Facts) -> int:
    """1 if the term never falls as t rises, −1 if it never rises, and 0 if neither is proved."""
    signs = _changes(term, t, facts)
    return 0 if signs is None or signs >= NON_ZERO else -1 if -1 in signs else 1


def _changes(term: Node, t: Node, facts: Facts) -> Signs | None:
    """The signs that its change can have as t rises, or None if it may have both."""
    if not has_input(term):
        return ZERO
    moving = [arg for arg in term.args if has_input(arg)]
    found = None
    if term.op in (Op.ADD, Op.MAX, Op.MIN):
        found = _joined(_changes(arg, t, facts) for arg in moving)
    elif term.op is Op.MUL and len(moving) == 1:
        factor = build.mul(*[arg for arg in term.args if not has_input(arg)])
        found = _scaled(moving[0], factor, t, facts)
    elif term.op is Op.IF and moving == [term.args[0]] and moving[0].op in (Op.GE, Op.GT):
        jump = build.sub(*term.args[1:])
        found = None if term.flags & PARTIAL else _scaled(build.gap(moving[0]), jump, t, facts)
    if found is not None or sum(map(_is_branch, postorder(term, within=INPUT))) > _MOST_BRANCHES:
        return found
    return _joined(_on_pieces(term, t, facts))


def _scaled(term: Node, factor: Node, t: Node, facts: Facts) -> Signs | None:
    if (sides := facts.term_signs(factor)) >= NON_ZERO or (signs := _changes(term, t, facts)) is None:
        return None
    return frozenset(side * sign for side in sides for sign in signs)


def _joined(parts: Iterator[Signs | None]) -> Signs | None:
    signs = ZERO
    for part in parts:
        if part is None or (signs := signs | part) >= NON_ZERO:
            return None
    return signs


def _is_branch(node: Node) -> bool:
    return node.op in BRANCHES and has_input(node)


def _on_pieces(term: Node, t: Node, facts: Facts) -> Iterator[Signs | None]:
    """The signs of the derivative on each smooth piece, and None unless the term is continuous."""
    branch = next(filter(_is_branch, postorder(term, within=INPUT)), None)  # an innermost one
    if branch is None:
        yield None if (p := slope(term, t, facts)) is None else facts.signs(p)
    elif (pieces := _pieces(branch, t)) is None:
        yield None
    else:
        for value, tests in pieces:
            known = facts.copy()
            for p, signs in tests:
                known.add(p, signs)
            yield from _on_pieces(substitute(term, {branch: value}), t, known)


def _pieces(branch: Node, t: Node) -> list[tuple[Node, list[tuple[Poly, Signs]]]] | None:
    """Each value of a branch that cannot jump, with closed conditions under which it is taken."""
    values = options_of(branch) or branch.args[1:]
    if branch.flags & PARTIAL or not all(fits(value, _MOST_TERMS) for value in values):
        return None
    if branch.op is not Op.IF:
        signs = NON_POSITIVE if branch.op is Op.MIN else NON_NEGATIVE
        return [(value, [(Poly.of(build.sub(value, other)), signs) for other in values]) for value in values]
    test = branch.args[0]
    if test.op not in (Op.GE, Op.GT) or not fits(build.gap(test), _MOST_TERMS):
        return None
    gap = Poly.of(build.gap(test))
    if (parts := affine_in(gap, has_input)) is None or t not in parts.slopes:
        return None
    if not (rate := parts.slopes[t].constant):
        return None
    if Poly.of(substitute(build.sub(*values), {t: (parts.rest * (-1 / rate)).to_node()})):
        return None
    return [(values[0], [(gap, NON_NEGATIVE)]), (values[1], [(gap, NON_POSITIVE)])]
