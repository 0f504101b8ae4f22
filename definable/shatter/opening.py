"""The methods that prove a large set shattered at once, without listing its labelings."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from definable.certificates.format import MOST_POINTS, Certificate
from definable.errors import GaveUp
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method
from definable.shatter.boundary import local_certificate
from definable.shatter.linear import (
    MANY_INPUTS,
    NONE_HELD,
    SOME_HELD,
    rank_certificate,
    translates_certificate,
)
from definable.shatter.pinned import pinned_certificate
from definable.shatter.product import switch_certificate
from definable.shatter.region import InputDomain
from definable.shatter.standing import standing_region
from definable.shatter.trees import tree_certificate
from definable.syntax.nodes import PARAM, Node, Op, postorder

LARGE = 7  # points; with fewer, the general search is as quick
USUALLY_LISTED = 12  # points, unless more are asked for

_FEW = 16  # points that a class of many inputs gets first, as its largest set may take too long
_QUICK_LOCAL = 400  # points; a larger local certificate takes seconds

Finder = Callable[[Certificate, InputDomain, range, Budget], Certificate | None]


@dataclass(frozen=True)
class Progress:
    best: Certificate
    region: InputDomain  # where a point can stay put
    domain: InputDomain  # the whole of it
    goal: int

    @property
    def size(self) -> int:
        return len(self.best.points)

    @property
    def parameter_count(self) -> int:
        return len(self.best.definition.parameters)

    def improved(
        self, find: Finder, budget: Budget, least: int = LARGE, most: int | None = None
    ) -> Certificate | None:
        """What `find` gives among the larger sizes. By default each point needs a parameter."""
        most = self.parameter_count if most is None else most
        sizes = range(max(least, self.size + 1), min(most, self.goal) + 1)
        empty = Certificate("labelings", self.best.formula, self.best.definition, ())
        return find(empty, self.region, sizes, budget) if sizes else None


def _by(find: Finder, most: int | None = None) -> Callable[[Progress, Budget], Certificate | None]:
    return lambda progress, budget: progress.improved(find, budget, most=most)


_whole_rank = partial(rank_certificate, choices=NONE_HELD)


def _rank_of_few(progress: Progress, budget: Budget) -> Certificate | Declined | None:
    if progress.size or progress.goal <= _FEW or progress.region.dimension <= MANY_INPUTS:
        return Declined("the class does not have many inputs")
    return progress.improved(_whole_rank, budget, most=_FEW)


def _rank(progress: Progress, budget: Budget) -> Certificate | None:
    """The whole domain has the plainest points, but the neighborhood may leave them without a move."""
    found = replace(progress, region=progress.domain).improved(_whole_rank, budget)
    return found if found or progress.region is progress.domain else progress.improved(_whole_rank, budget)


def _boundary(progress: Progress, budget: Budget) -> Certificate | None:
    return progress.improved(local_certificate, budget, most=min(progress.parameter_count, _QUICK_LOCAL))


def _long_boundary(progress: Progress, budget: Budget) -> Certificate | Declined | None:
    if progress.best.kind != "local" or not 2 * progress.size > _QUICK_LOCAL < progress.parameter_count:
        return Declined("the first boundary was not cut short")
    return progress.improved(local_certificate, budget)


def _rank_of_a_part(progress: Progress, budget: Budget) -> Certificate | Declined | None:
    if progress.best.kind == "local" and progress.parameter_count > 2 * MOST_POINTS:
        return Declined("the class is too large to try its parts in turn")
    return progress.improved(partial(rank_certificate, choices=SOME_HELD), budget)


def _switches(progress: Progress, budget: Budget) -> Certificate | Declined | None:
    if progress.best.kind == "blocks" or 4 * progress.size > 3 * min(progress.parameter_count, _QUICK_LOCAL):
        return Declined("most parameters are in use already")
    if progress.size and any(map(_multiplies_parameters, postorder(progress.best.definition.hypothesis))):
        return Declined("its parameters multiply each other")
    return progress.improved(switch_certificate, budget, least=USUALLY_LISTED + 1)


def _multiplies_parameters(node: Node) -> bool:
    return node.op is Op.MUL and sum(bool(arg.flags & PARAM) for arg in node.args) > 1


def with_a_rule(listed: Certificate, budget: Budget) -> Certificate | None:
    """As many points as a certificate lists the labelings of, with a rule in place of the list."""
    empty, size = replace(listed, points=(), labelings=()), len(listed.points)
    domain = InputDomain(listed.definition, budget)
    region = standing_region(listed.definition, domain, budget)
    finders: tuple[Finder, ...] = (_whole_rank, translates_certificate, tree_certificate, switch_certificate)
    for find in finders if len(region.samples) else ():
        with suppress(GaveUp):
            found = find(empty, region, range(size, size + 1), budget.part(0.5))
            if found is not None and len(found.points) == size:
                return found
    return None


NO_RANK = "no score is linear in enough parameters"
_NO_BOUNDARY = "no decision boundary holds more independent points"

# Each runs once, and only if it could beat the set so far. The quick and exact ones come first.
OPENING: tuple[Method[Progress, Certificate], ...] = (
    Method("rank of a few points", _rank_of_few, NO_RANK, share=0.9),
    Method("rank", _rank, NO_RANK, share=0.6),
    Method(
        "translates", _by(translates_certificate), "no halfspace has the same moves everywhere", share=0.5
    ),
    Method("trees", _by(tree_certificate, MOST_POINTS), "it is no tree or forest of thresholds", share=0.8),
    Method("pinned moves", _by(pinned_certificate), _NO_BOUNDARY, share=0.5),
    Method("boundary", _boundary, _NO_BOUNDARY, share=0.9),
    Method("long boundary", _long_boundary, _NO_BOUNDARY, share=0.9),
    Method("rank of a part", _rank_of_a_part, NO_RANK, share=0.4),
    Method("switches", _switches, "too few points have a parameter of their own", share=0.25),
)
