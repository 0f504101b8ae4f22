"""Rules that bound a block by simpler ones: with fewer variables, or with one side of its test."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from definable import theorems
from definable.logic.signs import NON_POSITIVE
from definable.sizes.exact.expansion import expanded, products
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct
from definable.sizes.exact.quantifiers import scalars_of
from definable.sizes.moves.block import Block, degree_in_moves, scores
from definable.sizes.moves.curved import squares_of
from definable.sizes.moves.offsets import degree_in_steps
from definable.sizes.moves.polyhedra import is_polyhedron
from definable.sizes.moves.steps import guessed_origins, in_steps, multiplied_out
from definable.sizes.outcome import Bounder, OpenBound
from definable.sizes.rules.spans import Ray
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES, array_of
from definable.syntax.nodes import BOUND, PARAM, Node, Op
from definable.syntax.walk import conjuncts


def shared_steps(bound_of: Bounder, block: Block) -> OpenBound | None:
    """One step of an array is best for all points, up to its length, so it is a further parameter."""
    origins = next(guessed_origins([block.whole]))
    for entry in [entry for entry in block.entries if indexed.places_of(entry) and len(block.entries) > 1]:
        array = array_of(entry)
        origin = {moved: start for moved, start in origins.items() if array_of(moved) is array}
        own = [limit for limit in block.limits if scalars_of(limit.formula, [array])]
        steps = [
            Conjunct(indices, multiplied_out(in_steps(test, origin), block.known)) for indices, test in own
        ]
        linked = [limit for limit in steps if not _reads_only(limit.formula, array)]
        test = in_steps(block.test, origin)
        length = _length(block, array, steps, linked) if linked else build.ONE
        if length is None or not _is_added(scores(test, block.known), array, linearly=bool(linked)):
            continue
        best = indexed.entry(build.fresh("u", PARAM), indexed.places_of(entry), indexed.lengths_of(entry))
        rest = Block(
            tuple(variable for variable in block.variables if variable is not array),
            [*[limit for limit in block.limits if limit not in own], Conjunct((), build.ge(length))],
            indexed.with_entries(test, entry, build.mul(length, best)),
            block.family,
        )
        if bound := bound_of(block.family.with_label(rest.whole)):
            why = f"All points share one step of `{array.value[0]}`, read as parameters. "
            why += f"{bound.argument} A free step adds 1." if linked else bound.cited_why
            return bound.with_more(len(linked), are_constant=False).carried_over(why, theorems.SHARED_STEPS)
    return None


def _reads_only(node: Node, array: Node) -> bool:
    return all(array_of(scalar) is array for scalar in indexed.scalars(node))


def _is_added(found: Iterable[Ray], array: Node, linearly: bool) -> bool:
    """Whether the products of some score that read the array read nothing else of the point."""
    for score in found:
        moved = [p for p in score.products if scalars_of(build.mul(*p.factors), [array])]
        is_apart = all(_reads_only(f, array) for p in moved for f in p.reading(ROLES & ~PARAM))
        if is_apart and not (linearly and any(degree_in_moves(product) > 1 for product in moved)):
            return True
    return False


def _length(block: Block, array: Node, limits: list[Conjunct], linked: list[Conjunct]) -> Node | None:
    """The R, if the limits are cones that hold 0, and one test A(step) ≤ R with A ≥ 0 of degree 1."""
    (indices, budget), *others = linked
    if others or indices or budget.op is not Op.GE:
        return None
    for cone in (limit.formula for limit in limits if limit not in linked):
        if cone.op not in (Op.GE, Op.EQ) or (degree_in_steps(build.gap(cone)) or 0) <= 0:
            return None
    gap = expanded(build.gap(budget))
    length = gap.collect(lambda generator: scalars_of(generator, [array])).get((), gap * 0)
    spent = (gap - length).to_node()
    is_cost = _reads_only(spent, array) and degree_in_steps(spent) == 1
    return length.to_node() if is_cost and block.known.signs(spent) <= NON_POSITIVE else None


def two_sides(bound_of: Bounder, block: Block) -> OpenBound | None:
    """Convex moves reach a slab just if they reach each of its two halfspaces."""
    test = block.test
    sides = (build.ge(*test.args), build.le(*test.args)) if test.op is Op.EQ else conjuncts(test)
    if len(sides) != 2 or any(side.op not in INEQUALITIES for side in sides):
        return None
    lower, upper = (expanded(build.gap(side)) for side in sides)
    if (width := lower + upper).flags & BOUND or any(degree_in_moves(p) > 1 for p in products(lower)):
        return None
    if not is_polyhedron(replace(block, limits=[m for m in block.limits if squares_of(m, block) is None])):
        return None
    is_open = any(side.op is Op.GT for side in sides)
    parts = [replace(block, test=side).whole for side in sides]
    label = build.and_(*parts, build.atom(Op.GT if is_open else Op.GE, width.to_node()))
    if not (rest := bound_of(block.family.with_label(label))):
        return None
    why = f"The moves are convex, so each side of the slab has its own move. {rest.cited_why}"
    return rest.carried_over(why, theorems.SLABS)
