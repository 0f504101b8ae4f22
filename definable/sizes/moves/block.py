"""One ∃ block as its moves and its one test of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps

from definable.runtime.methods import Declined
from definable.sizes.counts import Count, add_up, size_of, when_large
from definable.sizes.exact.expansion import Product
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, as_exists, conjunction, conjuncts
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.exact.quantifiers import scalars_of
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound
from definable.sizes.rules.spans import Ray, rank, rays
from definable.syntax import build, indexed
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIER, Node, Op


@dataclass(frozen=True)
class Block:
    """Its limits read no parameter and hold no quantifier."""

    variables: tuple[Node, ...]
    limits: list[Conjunct]
    test: Node
    family: OpenClass

    @staticmethod
    def of(family: OpenClass) -> Block | None:
        """A ∀ block is the complement of one. The test joins all the conjuncts that read a parameter."""
        label = as_exists(family.label)
        if label.op is not Op.EXISTS or label.body.flags & QUANTIFIER:
            return None
        parts = conjuncts(label.body)
        limits = [part for part in parts if not part.formula.flags & PARAM]
        return Block(label.variables, limits, conjunction([p for p in parts if p not in limits]), family)

    @property
    def known(self) -> Knowledge:
        """Of the row."""
        return self.family.known

    @property
    def whole(self) -> Node:
        return build.exists(self.variables, build.and_(conjunction(self.limits), self.test))

    @cached_property
    def known_inside(self) -> Knowledge:
        return self.known.assuming(conjunction(self.limits))

    @cached_property
    def entries(self) -> list[Node]:
        """One for each array, with new indices for its places."""
        read = [
            s
            for part in (*self.limits, Conjunct((), self.test))
            for s in scalars_of(part.formula, self.variables)
        ]
        return list({indexed.array_of(scalar): indexed.any_entry(scalar) for scalar in read}.values())

    @property
    def joint_limits(self) -> list[Conjunct]:
        return list(filter(links_variables, self.limits))

    @property
    def size(self) -> Count:
        return add_up(map(size_of, self.entries))

    def scores(self) -> Iterator[Ray]:
        return scores(self.test, self.known_inside)

    def linear_score(self) -> Ray | None:
        return next(filter(is_linear_in_moves, self.scores()), None)


def one_scalar(node: Node) -> Node | None:
    """The bound scalar that it reads, if there is just one for each value of its free indices."""
    read = indexed.scalars(node, BOUND)
    return read[0] if len(read) == 1 and indexed.free_indices(read[0]) <= indexed.free_indices(node) else None


def links_variables(limit: Conjunct) -> bool:
    return bool(limit.formula.flags & BOUND) and not one_scalar(limit.formula)


def scores(test: Node, known: Knowledge) -> Iterator[Ray]:
    """Those with one ray for all points, in which no input weighs a move. The smallest is first."""
    found = [ray for ray in rays(test, known) if ray.beside != INPUT] if test.op in INEQUALITIES else []
    found = [ray for ray in found if not any(p.reading(BOUND) and p.reading(INPUT) for p in ray.products)]
    return iter(sorted(found, key=lambda ray: when_large(ray.weights)))


def degree_in_moves(product: Product) -> float:
    factors = product.reading(BOUND)
    return len(factors) if all(map(indexed.is_scalar, factors)) else float("inf")


def is_linear_in_moves(score: Ray) -> bool:
    return all(degree_in_moves(product) <= 1 for product in score.products)


def fixed_features(score: Ray) -> Count:
    """How many terms of the inputs it reads, with those without a parameter as one."""
    own = [product for product in score.products if product.reading(INPUT)]
    weighted = [product for product in own if product.reading(PARAM)]
    return rank(weighted) + int(len(weighted) < len(own))


def on_block(
    rule: Callable[[Block], OpenBound | None], otherwise: str, any_test: bool = False
) -> Callable[[OpenClass], OpenBound | Declined]:
    """A route from a rule on blocks. Without `any_test`, their test must be one inequality."""

    @wraps(rule)
    def route(family: OpenClass) -> OpenBound | Declined:
        if (block := Block.of(family)) is None:
            return Declined("the formula is not one block of quantifiers")
        if not any_test and block.test.op not in INEQUALITIES:
            return Declined("the parameters are not in one inequality")
        return rule(block) or Declined(otherwise)

    return route
