"""Moves that limit each variable by itself, or that make a polyhedron with constant coefficients."""

from __future__ import annotations

import math
from typing import NamedTuple

import sympy

from definable import theorems
from definable.analysis.monotone import options_of
from definable.logic.signs import NON_NEGATIVE, NON_POSITIVE
from definable.sizes.counts import ONE, ZERO, Count, add_up, copies, larger, size_of, turns_of
from definable.sizes.exact.expansion import Product, expanded, gap_products, products
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, conjuncts
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.moves.block import Block, degree_in_moves, links_variables, one_scalar
from definable.sizes.outcome import OpenBound, OpenGrowth, binary_log
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES, array_of, free_indices
from definable.syntax.nodes import ATOMS, BOUND, Node, Op

_MOST_ROWS_WRITTEN_OUT = 4
_E_SQUARED = sympy.Rational(37, 5)  # rounded up


def _of_any_entry(term: Node, scalar: Node) -> Node | None:
    """The term as a function of the scalar alone, if that is the same at all places."""
    function = indexed.with_entries(term, indexed.any_entry(scalar), array_of(scalar))
    return None if free_indices(function) else function


def separate_moves(block: Block) -> OpenBound | None:
    if (options := _separate_options(block.joint_limits)) is None:
        return None
    for score in block.scores():
        moved = [build.mul(*own) for product in score.products if (own := product.reading(BOUND))]
        features = {_of_any_entry(term, scalar) if (scalar := one_scalar(term)) else None for term in moved}
        arrays = {array_of(scalar) for term in moved for scalar in indexed.scalars(term, BOUND)}
        if None not in features and len(features) == len(arrays):
            gains = add_up(size_of(entry) for entry in block.entries if array_of(entry) in arrays)
            why = f"Each of {gains} variables moves by itself, and adds one weight to {score.weights + 1}."
            size = sympy.expand(score.weights + gains + 1)
            if not block.joint_limits:
                return OpenBound(size, why, theorems.SEPARATE_MOVES, allows_constants=True)
            why += f" The moves have {options} such options."
            return OpenBound.of_growth(OpenGrowth(size, 4 * options), why, theorems.SEPARATE_MOVES)
    return None


def _separate_options(joint: list[Conjunct]) -> Count | None:
    """How many ways there are to meet these limits, if each way limits every variable by itself."""
    count = ONE
    for indices, union in joint:
        if indices or union.op not in (Op.ANY, Op.OR):
            return None
        options = [indexed.opened(union)[1]] if union.op is Op.ANY else union.args
        if any(links_variables(part) for option in options for part in conjuncts(option)):
            return None
        count *= larger(turns_of(union.args[0]), ONE) if union.op is Op.ANY else len(options)
    return count


def is_interval(limit: Conjunct) -> bool:
    """Whether each copy is one linear limit on one variable."""
    test = limit.formula
    return (
        test.op in ATOMS
        and bool(one_scalar(test))
        and all(degree_in_moves(p) <= 1 for p in gap_products(test))
    )


def _is_linear(product: Product) -> bool:
    """With a constant coefficient."""
    return degree_in_moves(product) == 1 and product.reading(ROLES) == product.reading(BOUND)


def _kink(product: Product, known: Knowledge) -> Node | None:
    """The maximum or minimum, if the product is a concave multiple of one, of lines in one variable."""
    kink, *others = product.reading(ROLES)
    options, scalar = options_of(kink), one_scalar(kink)
    if others or not options or scalar is None or free_indices(kink) != free_indices(scalar):
        return None
    is_once = all(place.op is Op.INDEX or not free_indices(place) for place in indexed.places_of(scalar))
    is_once = is_once and free_indices(scalar) <= set(indexed.places_of(scalar))
    are_lines = all(
        _is_linear(p) for option in options for p in products(expanded(option)) if p.reading(BOUND)
    )
    is_concave = known.signs(product.coefficient(ROLES)) <= (
        NON_NEGATIVE if kink.op is Op.MIN else NON_POSITIVE
    )
    return kink if is_once and are_lines and is_concave else None


def _running_sums(product: Product) -> Node | None:
    """An entry of y, if the product is a negative number times Σ_i |y[1] + … + y[i] − a term of the row|."""
    if product.weight > 0 or len(product.indices) != 1 or [f.op for f in product.factors] != [Op.ABS]:
        return None
    match [p for p in products(expanded(product.factors[0].args[0])) if p.reading(BOUND)]:
        case [Product(_, (index,), (entry,))] if indexed.is_scalar(entry):
            is_running = index.args == (build.ONE, *product.indices) and indexed.places_of(entry) == (index,)
            return entry if is_running else None
    return None


def total_of(limit: Conjunct) -> tuple[Node, Count] | None:
    """An entry, and the size of a group, if the limit fixes the totals of groups that part its array."""
    own = [p for p in gap_products(limit.formula) if p.reading(BOUND)] if limit.formula.op is Op.EQ else []
    if len(own) != 1 or len(own[0].factors) != 1 or not indexed.is_scalar(entry := own[0].factors[0]):
        return None
    return (
        (entry, copies(own[0].indices)) if indexed.covers([*limit.indices, *own[0].indices], entry) else None
    )


class _Shape(NamedTuple):
    elementary: Count
    rows: Count


def _shape(block: Block) -> _Shape | None:
    kinks: dict[Node, set[Node]] = {array_of(entry): set() for entry in block.entries}
    rows = [limit for limit in block.limits if limit.formula.flags & BOUND and not is_interval(limit)]
    running: list[Node] = []
    for limit in rows:
        if limit.formula.op not in ATOMS:
            return None
        for product in gap_products(limit.formula):
            if product.reading(BOUND) and not _is_linear(product):
                if limit.formula.op not in INEQUALITIES:
                    return None
                if kink := _kink(product, block.known):
                    kinks[array_of(indexed.scalars(kink, BOUND)[0])].add(kink)
                elif not limit.indices and (summed := _running_sums(product)):
                    running.append(summed)
                else:
                    return None
    each = {array: ONE * math.prod(len(options_of(kink)) for kink in own) for array, own in kinks.items()}
    for term in running:
        if kinks[array_of(term)]:
            return None
        kinks[array_of(term)].add(term)
        each[array_of(term)] = (size_of(term) + 1) * (size_of(term) + 5) / 6
    grouped, count = set(), ZERO
    for limit in sorted(rows, key=lambda limit: not limit.indices):
        entry, group = total_of(limit) or (None, ZERO)
        if entry and limit.indices and not kinks[array_of(entry)] and array_of(entry) not in grouped:
            grouped.add(array_of(entry))
            each[array_of(entry)] = larger((group + 1) / 2, ONE)
        elif not (entry and not limit.indices and array_of(entry) in grouped):  # the groups fix the total
            count += copies(limit.indices)
    elementary = add_up(size_of(entry) * each[array_of(entry)] for entry in block.entries)
    return _Shape(larger(elementary, ONE), sympy.expand(count))


def is_polyhedron(block: Block) -> bool:
    return _shape(block) is not None


def polyhedral_moves(block: Block) -> OpenBound | None:
    if (score := block.linear_score()) is None or (shape := _shape(block)) is None:
        return None
    (elementary, rows), rank = shape, sympy.expand(score.weights + 1)
    why = (
        f"The moves are a polyhedron with D = {elementary} elementary moves and q = {rows} further rows, and "
        f"the test has {rank} weights."
    )
    if rows.is_Integer and rows <= _MOST_ROWS_WRITTEN_OUT:
        edges = (elementary + rows) ** (rows + 1) / sympy.factorial(rows + 1)
        growth = OpenGrowth(rank, _E_SQUARED * ONE, binary_log(edges / rank + 1))
    else:
        growth = OpenGrowth(rank, 8 * ONE, (rows + 1) * binary_log(elementary + rows + 1))
    return OpenBound.of_growth(growth, why, theorems.POLYHEDRAL_MOVES)
