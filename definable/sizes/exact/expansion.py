"""Terms multiplied out, with their sums. A generator may be a sum over indices that link all its factors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from definable.algebra.polynomials import Monomial, Poly, is_arithmetic
from definable.analysis.linear import factors_of
from definable.errors import TooLarge
from definable.sizes.exact.formulas import varies
from definable.syntax import build, indexed
from definable.syntax.indexed import free_indices
from definable.syntax.nodes import BOUND, PARAM, Node, Op, intern

_MOST_TERMS, _MOST_INDICES, _HIGHEST_POWER = 600, 5, 12


class Product(NamedTuple):
    """The weight times the sum, over the indices, of the product of the factors. The outermost is first."""

    weight: Fraction
    indices: tuple[Node, ...]
    factors: tuple[Node, ...]

    def reading(self, roles: int) -> list[Node]:
        return [factor for factor in self.factors if factor.flags & roles]

    def coefficient(self, roles: int) -> Node:
        """The weight times the factors that read none of these roles."""
        return build.mul(build.num(self.weight), *[f for f in self.factors if not f.flags & roles])


@lru_cache(maxsize=4096)
def expanded(term: Node) -> Poly:
    """Equal to the term where that is defined, if 0 times an undefined factor is taken as 0."""
    if term.op is Op.NUM:
        return Poly.number(term.value)
    if is_arithmetic(term):
        parts = list(map(expanded, term.args))
        if term.op is Op.POW:
            if term.value > _HIGHEST_POWER:
                return Poly.generator(term)
            parts *= term.value
        result = Poly.sum(parts) if term.op is Op.ADD else Poly.number(1)
        for part in parts if term.op is not Op.ADD else ():
            result = _checked(result * part)
        return _checked(result)
    if term.op is Op.OVER and term.value is Op.ADD:
        index, body = indexed.opened(term)
        return Poly.sum(gathered(Op.ADD, [index], factors_in(m)) * c for m, c in expanded(body).terms.items())
    if term.op is Op.IF and varies(term) and not term.args[0].flags & (PARAM | BOUND):
        condition, *options = term.args
        order = -1 if options[0] is build.ZERO else 1  # so that a term beside 0 stays one product
        chosen, other = map(expanded, options[::order])
        holds = Poly.generator(build.if_(condition, *[build.ONE, build.ZERO][::order]))
        return holds * chosen + (-holds + 1) * other
    return Poly.generator(term)


def _checked(p: Poly) -> Poly:
    if len(p.terms) > _MOST_TERMS:
        raise TooLarge("a test has too many terms to multiply out")
    return p


def factors_in(monomial: Monomial) -> list[Node]:
    return [generator for generator, power in monomial for _ in range(power)]


def _product(factors: Iterable[Node]) -> Poly:
    return math.prod(map(Poly.generator, factors), start=Poly.number(1))


def _opened(op: Op, factors: Iterable[Node], opens: Callable[[Node], bool]) -> tuple[list[Node], list[Node]]:
    """The indices of the binders that are opened, and then all the factors."""
    indices, flat = [], []
    for factor in factors:
        if not (factor.op is Op.OVER and factor.value is op and opens(factor)):
            flat.append(factor)
            continue
        while factor.op is Op.OVER and factor.value is op:
            index, factor = indexed.opened(factor)
            indices.append(index)
        flat += [part for part in factors_of(factor) if part is not build.ONE]
    return indices, flat


def gathered(op: Op, indices: Sequence[Node], factors: list[Node]) -> Poly:
    """A product under a binder for each index, as one monomial. Each takes only what reads its index."""
    for index in reversed(indices):
        inner, linked = _opened(op, [f for f in factors if index in free_indices(f)], lambda _: True)
        factors = [f for f in factors if index not in free_indices(f)]
        factors.append(_one_spelling(op, [index, *inner], linked))
    return _product(factors)


def _one_spelling(op: Op, indices: list[Node], factors: list[Node]) -> Node:
    """The same node for each order of the indices and of the factors."""
    if len(indices) > _MOST_INDICES:
        raise TooLarge("a product has too many indices")
    options = []
    for order in itertools.permutations(indices):
        names: dict[Node, Node] = {}
        for place, index in enumerate(order):
            if not free_indices(index).isdisjoint(order[place + 1 :]):
                break
            names[index] = intern(Op.INDEX, tuple(indexed.at(end, names) for end in index.args), -3 - place)
        else:
            renamed = sorted((indexed.at(factor, names) for factor in factors), key=_spelling)
            options.append((list(names.values()), renamed))
    named, renamed = min(options, key=lambda option: [_spelling(node) for nodes in option for node in nodes])
    return indexed.over_all(op, named, build.mul(*renamed))


@lru_cache(maxsize=1 << 14)
def _spelling(node: Node) -> int:
    return hash((node.op, node.value, *map(_spelling, node.args)))


def products(p: Poly, opens: Callable[[Node], bool] = varies) -> list[Product]:
    """Its monomials, with the chosen sums opened."""
    found = []
    for monomial, weight in p.terms.items():
        indices, factors = _opened(Op.ADD, factors_in(monomial), opens)
        found.append(Product(weight, tuple(indices), tuple(factors)))
    return found


def gap_products(test: Node) -> list[Product]:
    return products(expanded(build.gap(test)))
