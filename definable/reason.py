"""Why a result holds. Engines record reasons as they work; reports and `explain` only display them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from definable.syntax.nodes import Node


@dataclass(frozen=True)
class Reason:
    """One step of a proof, in plain text with Unicode mathematics and no markup."""

    claim: str  # what was shown, with its numbers filled in
    theorem: str = ""  # the general statement that was used, and its source
    conditions: tuple[str, ...] = ()  # the side conditions that were checked
    formula: Node | None = None  # the formula that this step arrived at
    steps: tuple[Reason, ...] = ()  # the earlier steps that it rests on
    derived: bool = False  # the theorem is this project's own argument, not a published one

    @property
    def rests_on_derived(self) -> bool:
        return self.derived or any(step.rests_on_derived for step in self.steps)
