"""What a rule is given, and what it gives back."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from definable.analysis.facts import Facts
from definable.eliminate.formulas import Formula, Test, both
from definable.reason import Phrase
from definable.runtime.budget import Budget
from definable.syntax.nodes import Node


@dataclass(frozen=True)
class Effort:
    """The limits on decompositions into cells. A unit of work takes about 50 microseconds."""

    most_variables: int
    most_work: float
    shortening_work: float


QUICK = Effort(4, 400, 0)  # for an engine that has other methods
MODERATE = Effort(5, 5_000, 2_000)  # for `bound`, which gains from each wall that goes
FULL = Effort(8, math.inf, 6_000)  # for a user who asks for the elimination itself


@dataclass(frozen=True)
class Problem:
    """∃ variables: all the parts. Each part holds one of the variables, and the facts hold none."""

    variables: tuple[Node, ...]
    parts: tuple[Formula, ...]
    facts: Facts
    budget: Budget

    @cached_property
    def unknowns(self) -> frozenset[Node]:
        return frozenset(self.variables)

    @cached_property
    def body(self) -> Formula:
        return both(*self.parts)

    @cached_property
    def tests(self) -> list[Test]:
        return [part for part in self.parts if isinstance(part, Test)]

    @cached_property
    def holding(self) -> dict[Node, list[Formula]]:
        """The parts that each variable occurs in."""
        found: dict[Node, list[Formula]] = {variable: [] for variable in self.variables}
        for part in self.parts:
            for variable in part.bound & self.unknowns:
                found[variable].append(part)
        return found

    def without(self, parts: Iterable[Formula]) -> list[Formula]:
        dropped = set(parts)
        return [part for part in self.parts if part not in dropped]


@dataclass(frozen=True)
class Rewrite:
    """The problem is equivalent to ∃ outer ∃ (its variables and `inner`): formula."""

    method: str
    theorem: str
    formula: Formula
    inner: tuple[Node, ...] = ()
    outer: tuple[Node, ...] = ()  # new variables that must wait until the others are gone
    shown: tuple[Phrase, ...] = ()  # what the letters of `theorem` stand for


Rule = Callable[[Problem], Rewrite | None]
