"""Blocks as plain text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from itertools import zip_longest

from definable.document import blocks as kinds
from definable.document.blocks import Block, Bullets, Code, Heading, Paragraph, Picture, Step, Table, led_by

WIDTH = 100
_NARROWEST_LAST_COLUMN = 36


def to_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_block(block, WIDTH) for block in blocks if not isinstance(block, Picture))


def _wrap(text: str, width: int = WIDTH) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def _block(block: Block, width: int) -> str:
    match block:
        case Heading(text, level):
            return f"{text}\n{('=' if level == 1 else '-') * min(len(text), WIDTH)}"
        case kinds.Equation(text):
            return textwrap.indent("\n".join(_wrap(text, width - 4)), "    ")
        case Paragraph(text):
            return "\n".join(_wrap(text, width))
        case Bullets(items):
            return "\n".join("- " + "\n  ".join(_wrap(item, width - 2)) for item in items)
        case kinds.Math(text, tag) if tag:
            return f"    {tag}  " + textwrap.indent(text, " " * (len(tag) + 6)).lstrip()
        case Code(text):
            return textwrap.indent(text, "    ")
        case Table():
            return _table(block)
        case Step(label, claim, notes):
            details = (line for kind, text in notes for line in _wrap(f"{kind}: {text}", WIDTH - 4))
            return "\n".join([*_wrap(f"{label}. {claim}"), *(f"    {line}" for line in details)])
        case kinds.Assertion():
            lines = "\n".join(_block(part, width - 2) for part in led_by(block.heading, block.body))
            return textwrap.indent(lines, "| ")
        case kinds.Proof(body):
            return to_text(led_by(f"{block.heading}.", body)) + " ∎"
        case kinds.Bibliography():
            return _block(Bullets(block.items), width)
        case Picture():
            return ""


def _table(table: Table) -> str:
    """Only the last column wraps: that is where the prose goes."""
    rows = [table.header, *table.rows]
    widths = [max(len(row[column]) for row in rows) for column in range(len(table.header) - 1)]
    room = max(_NARROWEST_LAST_COLUMN, WIDTH - sum(widths) - 2 * len(widths) - 2)
    lines = []
    for *first, last in rows if any(table.header) else table.rows:
        lead = "".join(cell.ljust(width + 2) for cell, width in zip(first, widths))
        pieces = [last] if len(last) <= room else _wrap(last, room)
        for start, piece in zip_longest([lead], pieces, fillvalue=" " * len(lead)):
            lines.append(f"  {start}{piece}".rstrip())
    return "\n".join(lines)
