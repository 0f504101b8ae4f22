"""The blocks that a result describes itself with. Their text is never markup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


class Verbatim(str):
    """A user's own text, in which `x_1` is no subscript and backticks are no code."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Math(Code):
    """A term or formula as the printer writes it. A terminal shows the text, and pages typeset it."""

    tag: str = ""  # by which sentences refer to it, such as "(F1)"


class SignGrid(Code):
    """Lines of `+`, `-` and `*`. HTML colours them."""


@dataclass(frozen=True)
class Step:
    """One step of an argument."""

    label: str
    claim: str
    notes: Sequence[tuple[str, str]] = ()  # each with what it is, such as "Theorem"


@dataclass(frozen=True)
class Picture:
    """Only HTML shows it."""

    svg: bytes
    caption: str


class Equation(Paragraph):
    """Unicode mathematics on a line of its own."""


@dataclass(frozen=True)
class Assertion:
    """A theorem, a lemma or a list of definitions."""

    kind: str
    number: str  # empty if it has none
    remark: str
    body: Sequence[Block]

    @property
    def heading(self) -> str:
        return f"{self.kind} {self.number}".strip() + f" ({self.remark})" * bool(self.remark) + "."


@dataclass(frozen=True)
class Proof:
    body: Sequence[Block]
    of: str = ""  # what it proves, unless that stands right before it

    @property
    def heading(self) -> str:
        return f"Proof of {self.of}" if self.of else "Proof"


@dataclass(frozen=True)
class Reference:
    key: str  # a sentence cites it as [key]
    entry: str
    opened: str  # how much of the source was seen


@dataclass(frozen=True)
class Bibliography:
    references: Sequence[Reference]

    @property
    def items(self) -> list[str]:
        return [f"[{each.key}] {each.entry} (Source: {each.opened}.)" for each in self.references]


Block = Heading | Paragraph | Bullets | Code | Table | Step | Picture | Assertion | Proof | Bibliography


def led_by(lead: str, body: Sequence[Block]) -> list[Block]:
    """The blocks, with a few words before the first."""
    if body and type(first := body[0]) is Paragraph:
        return [Paragraph(f"{lead} {first.text}"), *body[1:]]
    return [Paragraph(lead), *body]


def first_rows(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> list[Block]:
    """A table of the first of `total` rows, which says how many it leaves out."""
    rest = [Paragraph(f"… and {total - len(rows):,} more.")] if total > len(rows) else []
    return [Table(header, rows), *rest]
