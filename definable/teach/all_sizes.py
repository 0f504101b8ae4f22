"""A bound for all sizes with the statements that it rests on, and their proofs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from definable.document.blocks import Block, Bullets, Code, Heading, Paragraph
from definable.document.html import to_page
from definable.document.latex import to_latex
from definable.document.shown import Shown
from definable.document.text import to_text
from definable.language.formula_file import FormulaFile
from definable.sizes.outcome import with_hats_on_counts
from definable.sizes.result import BoundForSizes
from definable.teach.steps import Argument
from definable.teach.theory import bibliography_for, definitions_for, with_proofs

_TITLE = "A bound for all sizes"
_READ = (
    "A program simplified the formula, in ways that hold at all sizes, and read the counts from its arrays "
    "and loops. The page does not repeat that."
)
_REFERENCES = Heading("References", 2)  # LaTeX writes its own


@dataclass(frozen=True, repr=False)
class ProofForSizes(Shown):
    file: FormulaFile
    result: BoundForSizes
    remark: str = ""  # a last paragraph

    def blocks(self) -> list[Block]:
        argument = Argument(self.file.read(), sizes=self.result.sizes)
        grounds = [with_hats_on_counts(ground, argument.letters) for ground in self.result.grounds]
        numbers = with_proofs(re.findall(r"[Ss]tatement ([A-Z][0-9]+)", " ".join(grounds)))
        tools = argument.stated_and_proved(numbers)
        text = to_text([Bullets(grounds), *tools])
        notes = [
            f"Any value that the file gives to {' or '.join(self.result.sizes)} is ignored.",
            *[
                f"`{name}` is {value}."
                for name, value in self.file.constants.items()
                if name not in self.result.sizes
            ],
            *["Its neighborhood is ignored."] * (not self.file.has_moves),
        ]
        return [
            Heading(_TITLE),
            Paragraph(self.result.claim),
            Heading("The class", 2),
            Code(self.file.text.strip()),
            Paragraph(" ".join(notes)),
            Heading("The argument", 2),
            Paragraph(_READ),
            Bullets(grounds),
            Heading("Words", 2),
            Bullets(argument.with_hat_explained([*map(argument.prose, definitions_for(text))], text)),
            Heading("Statements that it uses", 2),
            *tools,
            *[_REFERENCES] * bool(references := bibliography_for(text)),
            *references,
            *[Paragraph(self.remark)] * bool(self.remark),
        ]

    def to_latex(self) -> str:
        return to_latex(block for block in self.blocks() if block is not _REFERENCES)

    def to_html(self) -> str:
        return to_page(_TITLE, self.blocks())

    def to_json(self) -> dict[str, Any]:
        return self.result.to_json() | {"explanation": str(self)}
