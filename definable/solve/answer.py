"""What a solver says about a formula."""

from __future__ import annotations

from dataclasses import dataclass, field

from definable.algebra.reals import Value
from definable.syntax.nodes import Node


@dataclass(frozen=True)
class Answer:
    satisfiable: bool | None  # None: unknown, which is neither answer
    model: dict[Node, Value] = field(default_factory=dict)  # a value for every free variable, if satisfiable


UNKNOWN, UNSATISFIABLE = Answer(None), Answer(False)
