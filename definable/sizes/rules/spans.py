"""The dimension of the space of functions of the point in which a term lies, whatever the parameters are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import sympy

from definable.analysis.linear import factors_of
from definable.analysis.monotone import direction
from definable.logic.signs import NON_ZERO
from definable.sizes.counts import ONE, Count, add_up, count_of, highest, lesser, summed, when_large
from definable.sizes.exact.expansion import Product, expanded, factors_in, gathered, products
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES, free_indices
from definable.syntax.nodes import BOUND, INPUT, PARAM, Node, Op

POINT = INPUT | BOUND
_LIST = Op.ENTRY  # what the binders of a family apply: nothing, so they only list its members


def is_mixed(node: Node) -> bool:
    return bool(node.flags & PARAM and node.flags & POINT)


def family_of(product: Product, roles: int) -> Node:
    """A name for the terms of these roles of which the product is a combination, by terms of other roles."""
    own = product.reading(roles)
    read = frozenset[Node]().union(*map(free_indices, own))
    others = [f for f in product.factors if not f.flags & roles] + [
        i for i in product.indices if i not in read
    ]
    shared = read & frozenset[Node]().union(*map(free_indices, others))
    (summed_up,) = gathered(Op.ADD, [i for i in product.indices if i in read - shared], own).terms
    (family,) = gathered(_LIST, [i for i in product.indices if i in shared], factors_in(summed_up)).terms
    return build.mul(*factors_in(family))


def size_of_family(family: Node) -> Count:
    """A list that is multiplied by itself has one member for each multiset of its own."""
    powers = Counter(factors_of(family))
    sizes = [
        sympy.rf(highest(_length(factor)), power) / sympy.factorial(power) for factor, power in powers.items()
    ]
    return sympy.expand(sympy.Mul(*sizes))


def _length(factor: Node) -> Count:
    is_list = factor.op is Op.OVER and factor.value is _LIST
    return summed(count_of(factor.args[0]), _length(factor.body)) if is_list else ONE


def size_of_families(families: Iterable[Node]) -> Count:
    return add_up(map(size_of_family, set(families)))


def rank(summands: Sequence[Product]) -> Count:
    """Each product reads a parameter. It is counted by its terms of the point, or of the parameters."""
    pairs = [(family_of(product, POINT), family_of(product, PARAM)) for product in summands]
    by_lesser = [min(pair, key=lambda family: when_large(size_of_family(family))) for pair in pairs]
    return lesser(*map(size_of_families, (*zip(*pairs), by_lesser)))


def separated(term: Node) -> list[Product] | None:
    """Its products, if no factor reads both a parameter and the point."""
    found = products(expanded(term))
    return None if any(is_mixed(factor) for product in found for factor in product.factors) else found


class Ray(NamedTuple):
    """A test holds just for the values of a score that lie in some ray, which may be empty or the line."""

    score: Node
    products: list[Product]
    beside: int  # the roles on which the ray depends: PARAM, INPUT, or none
    may_turn: bool  # whether the parameters choose its direction

    @property
    def weighted(self) -> list[Product]:
        """The products that read both a parameter and the point."""
        return [p for p in self.products if p.reading(PARAM) and p.reading(POINT)]

    @property
    def turned_parts(self) -> int:
        """1 if the terms without parameters need a weight, for their sign."""
        return int(self.may_turn and any(p.reading(POINT) and not p.reading(PARAM) for p in self.products))

    @property
    def weights(self) -> Count:
        """How many the equivalent cut has, besides its constant term."""
        return rank(self.weighted) + self.turned_parts


def rays(test: Node, known: Knowledge) -> Iterator[Ray]:
    """For an inequality, each score that splits, beneath monotone functions and terms of one role."""
    score, beside, may_turn = build.gap(test), 0, False
    while True:
        if (found := separated(score)) is not None:
            yield Ray(score, found, beside, may_turn and beside == PARAM)
        inner = [arg for arg in score.args if is_mixed(arg)]
        others = [arg for arg in score.args if not is_mixed(arg)]
        if len(inner) != 1 or not _is_monotone(score, inner[0], known):
            return
        for other in others:
            beside |= other.flags & ROLES
        if beside not in (0, INPUT, PARAM):
            return
        may_turn = may_turn or (score.op is Op.MUL and known.signs(build.mul(*others)) >= NON_ZERO)
        score = inner[0]


def _is_monotone(term: Node, argument: Node, known: Knowledge) -> bool:
    if term.op in (Op.ADD, Op.MUL, Op.MAX, Op.MIN, Op.FLOOR):
        return True
    piece = Slice(known, term)
    return (
        term.args[0] is argument
        and term.op not in indexed.BINDERS
        and bool(direction(piece.plain, piece.facts))
    )
