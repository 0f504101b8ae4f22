"""Moves in the coordinates of their steps: a bound array y is read as an input x plus the step y."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from definable.algebra.polynomials import Poly, is_arithmetic
from definable.analysis.linear import summands
from definable.logic.signs import ZERO
from definable.sizes.exact.expansion import expanded
from definable.sizes.exact.knowledge import Knowledge
from definable.syntax import build, indexed
from definable.syntax.indexed import array_of, is_scalar
from definable.syntax.nodes import ATOMS, BOUND, INPUT, Node, Op, postorder
from definable.syntax.walk import fold

Origins = dict[Node, Node]  # an entry of a bound array, with new indices, and the input at those places


def guessed_origins(formulas: Sequence[Node]) -> Iterator[Origins]:
    """Any guess is a change of coordinates, so a wrong one only leaves inputs behind."""
    scalars = [scalar for formula in formulas for scalar in indexed.scalars(formula)]
    inputs = {array_of(s).value[:2]: array_of(s) for s in scalars if s.flags & INPUT}
    moved = {array_of(scalar): scalar for scalar in scalars if scalar.flags & BOUND}
    origins = {}
    for array in moved:
        name, place = array.value[:2]
        if (origin := inputs.get((name.removesuffix("'"), place))) and name.endswith("'"):
            origins[array] = origin
    pairs = list(_subtracted(formulas))
    for one, other in pairs * 2:  # a variable may follow one that follows an input
        if origin := other if other.flags & INPUT else origins.get(other):
            origins.setdefault(one, origin)
    for left_out in [(), *[(array,) for array in origins], tuple(origins)]:
        entries = [indexed.any_entry(moved[array]) for array in origins if array not in left_out]
        yield {
            e: indexed.entry(origins[array_of(e)], indexed.places_of(e), indexed.lengths_of(e))
            for e in entries
        }


def _subtracted(formulas: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """The arrays y and z of each difference of a bound entry y[i] and an entry z[i]."""
    for node in postorder(*formulas, within=BOUND):
        if node.op is Op.ADD or node.op in ATOMS:
            weights = summands(node if node.op is Op.ADD else build.gap(node))
            scalars = list(filter(is_scalar, weights))
            for one in (scalar for scalar in scalars if scalar.flags & BOUND):
                for other in scalars:
                    if weights[one] == -weights[other] and one.args[1:] == other.args[1:]:
                        yield array_of(one), array_of(other)


def in_steps(node: Node, origins: Origins) -> Node:
    for entry, origin in origins.items():
        node = indexed.with_entries(node, entry, build.add(origin, entry))
    return node


def multiplied_out(node: Node, known: Knowledge) -> Node:
    """At every depth, so that all that can cancel does."""

    def visit(part: Node, args: list[Node]) -> Node:
        part = indexed.rebuilt(part, args) if args else part
        if part.op in ATOMS:
            return build.atom(part.op, expanded(build.gap(part)).to_node())
        if part.op is Op.FLOOR:
            p = expanded(part.args[0])
            whole = Poly(
                {
                    m: c
                    for m, c in p.terms.items()
                    if c.denominator == 1 and _is_whole(Poly({m: c / c}), known)
                }
            )
            return build.add(whole.to_node(), build.apply(Op.FLOOR, (p - whole).to_node()))
        return expanded(part).to_node() if is_arithmetic(part) else part

    return fold(node, visit, lambda part: bool(part.flags & (INPUT | BOUND)) and part.op is not Op.ENTRY)


def _is_whole(monomial: Poly, known: Knowledge) -> bool:
    term = monomial.to_node()
    return not term.flags & BOUND and known.signs(build.sub(build.apply(Op.FLOOR, term), term)) == ZERO
