"""Trees of reasons as one numbered argument, premises first."""

from __future__ import annotations

from definable.document.blocks import Block, Paragraph, Step
from definable.document.formulas import formula_block
from definable.document.wording import plural
from definable.reason import Reason
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node

_MOST_STEPS = 60  # of one tree
_LONGEST_FORMULA = 1_500  # characters


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it starts with a symbol or a name."""
    first, _, rest = text.partition(" ")
    is_word = (
        first.isascii() and first.isalpha() and (len(first) > 1 or (first == "a" and rest[:2].isalpha()))
    )
    return (text[0].upper() + text[1:] if is_word else text).rstrip(".") + "."


class Argument:
    """Numbers the steps of a whole document, so that a step that is used twice is written once."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._numbers: dict[int, int] = {}  # by the identity of a reason
        self._written: list[Reason] = []
        self._last_formula: Node | None = None

    def steps(self, reason: Reason) -> list[Block]:
        new = self._unwritten(reason)
        skipped = new[_MOST_STEPS - 1 : -1]
        blocks = [block for step in new[:-1][: _MOST_STEPS - 1] for block in self._step(step)]
        if skipped:
            blocks.append(Paragraph(f"{len(skipped):,} more steps are left out. `report.routes` holds them."))
        return blocks + [block for step in new[-1:] for block in self._step(step)]

    def _unwritten(self, root: Reason) -> list[Reason]:
        ordered: list[Reason] = []
        seen, stack = set(self._numbers), [(root, False)]
        while stack:
            reason, ready = stack.pop()
            if ready:
                ordered.append(reason)
            elif id(reason) not in seen:
                seen.add(id(reason))
                stack += [(reason, True), *((step, False) for step in reversed(reason.steps))]
        return ordered

    def _step(self, reason: Reason) -> list[Block]:
        notes = []
        if premises := sorted({self._numbers[id(s)] for s in reason.steps if id(s) in self._numbers}):
            notes.append(("From", f"{plural('Step', len(premises))} {', '.join(map(str, premises))}."))
        if reason.theorem:
            notes.append((self._kind_of(reason), self._theorem(reason)))
        if reason.conditions:
            notes.append(("Conditions", " ".join(map(sentence, reason.conditions))))
        self._written.append(reason)
        number = self._numbers[id(reason)] = len(self._written)
        blocks: list[Block] = [Step(f"Step {number}", sentence(reason.claim), notes)]
        if reason.formula is not None and reason.formula is not self._last_formula:
            self._last_formula = reason.formula
            formula = formula_block(reason.formula, self._definition)
            is_short = len(formula.text) <= _LONGEST_FORMULA
            blocks.append(formula if is_short else Paragraph("The formula is too long to show here."))
        return blocks

    @staticmethod
    def _kind_of(reason: Reason) -> str:
        return "Why (derived by this project)" if reason.derived else "Why"

    def _theorem(self, reason: Reason) -> str:
        earlier = (n for n, step in enumerate(self._written, 1) if step.theorem == reason.theorem)
        return f"As in step {number}." if (number := next(earlier, None)) else sentence(reason.theorem)
