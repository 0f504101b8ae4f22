"""What the checker says about a certificate."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from definable.document.blocks import Block, Code, Paragraph
from definable.document.shown import Shown


class NotProved(Exception):
    """A step of a check that did not succeed: `valid` is False if it is wrong, and None if it is open."""

    def __init__(self, valid: bool | None, message: str, labeling: str | None = None) -> None:
        super().__init__(message)
        self.valid, self.labeling = valid, labeling


def require(verdict: bool | None, claim: str, labeling: str | None = None) -> None:
    if not verdict:
        raise NotProved(
            verdict, f"it is {'undecided whether' if verdict is None else 'false that'} {claim}", labeling
        )


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    """True in a test only if the certificate is proved valid."""

    valid: bool | None  # None: undecided
    size: int
    message: str
    formula: str = ""  # the class, if the certificate is valid
    labeling: str | None = None  # the one that fails, or is undecided

    @property
    def status(self) -> str:
        return "undecided" if self.valid is None else "valid" if self.valid else "invalid"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def blocks(self) -> list[Block]:
        summary = Paragraph(f"{self.status.capitalize()}: {self.message}.")
        return [summary, Code(self.formula.rstrip())] if self.formula else [summary]

    def __bool__(self) -> bool:
        return self.valid is True

    def __repr__(self) -> str:
        return f"<Verification: {self.status}, size {self.size}>"
