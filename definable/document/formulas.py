"""Formulas and whole classes as blocks."""

from __future__ import annotations

from collections.abc import Sequence

from definable.document.blocks import Block, Code, Math, Paragraph
from definable.document.wording import joined
from definable.syntax import build
from definable.syntax.definition import Declaration, Definition
from definable.syntax.nodes import Node
from definable.syntax.printer import show, wrapped
from definable.syntax.subgraph import as_written

_LONGEST_SHOWN = 6_000  # characters
_LEADS = {
    "hypothesis": "The hypothesis accepts the point if",
    "loss": "The hypothesis makes a mistake at the point if",
    "value": "Its value at the point is",
}


def formula_block(formula: Node, definition: Definition | None = None, whole: bool = False) -> Code:
    text = show(formula, definition)
    if whole or len(text) <= _LONGEST_SHOWN:
        return Math("\n".join(map(wrapped, text.split("\n"))))
    start = "\n".join(map(wrapped, text[:_LONGEST_SHOWN].split("\n")))
    return Code(f"{start} …\n(cut short: the whole has {len(text):,} characters)")


def definition_blocks(definition: Definition, whole: bool = False) -> list[Block]:
    """The declarations in words, and each formula under what it means."""
    definition, statement, body = as_written(definition)
    inputs, parameters = _listed(definition.input_declarations), _listed(definition.parameter_declarations)
    chosen = f" A hypothesis is chosen by {parameters}." if parameters else ""
    blocks: list[Block] = [
        Paragraph(f"A point is given by {inputs}.{chosen} {_LEADS[statement]}"),
        formula_block(body, definition, whole),
    ]
    for lead, formula in (
        ("Every point must satisfy", definition.input_domain),
        ("The parameters must satisfy", definition.parameter_domain),
    ):
        if formula is not build.TRUE:
            blocks += [Paragraph(lead), formula_block(formula, definition, whole)]
    if definition.neighborhood is not None:
        lead = "The point may move, to the primed values, if"
        blocks += [Paragraph(lead), formula_block(definition.neighborhood, definition, whole)]
    return blocks


def _listed(declarations: Sequence[Declaration]) -> str:
    return joined([f"{d.name} ∈ ℝ^{_shape(d)}" if d.shape else d.name for d in declarations])


def _shape(declaration: Declaration) -> str:
    lengths = "×".join(map(str, declaration.shape))
    return lengths if len(declaration.shape) == 1 else f"({lengths})"
