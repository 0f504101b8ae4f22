"""A shattered set, with its certificate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from definable import theorems
from definable.certificates.format import Certificate, Labeling, Row, to_text
from definable.document.blocks import Block, Heading, Paragraph, Table
from definable.document.shown import Shown, dropped_blocks
from definable.language.values import value_text
from definable.reason import Reason
from definable.runtime.files import PathLike, write_text
from definable.runtime.methods import (
    Dropped,
    dropped_json,
)

_MOST_ROWS, _MOST_VALUES = 32, 12
_THEOREMS = {
    "labelings": "A set is shattered if each of its labelings is given by some parameters.",
    "rank": "A score that is linear in the parameters takes any signs on points with independent features.",
    "translates": "The points have the same moves, so a halfspace's offset makes up for the best one.",
    "local": "Small changes of the parameters push each point that lies on the boundary to either side.",
    "blocks": "Each group of points gets every labeling from its own parameters, however the others are set.",
    "switches": "Each point's label follows a parameter of its own, however the others are set.",
}
_STATEMENTS = {
    "rank": theorems.RANK,
    "translates": theorems.TRANSLATES,
    "local": theorems.LOCAL,
    "blocks": theorems.OWNERS,
    "switches": theorems.OWNERS,
}


@dataclass(frozen=True, repr=False)
class Shattering(Shown):
    """A set that is proved to be shattered. `HypothesisClass.shatter` returns it.

    Attributes:
        status: "shattered" if it has the wanted size, "impossible" if no set of that size is shattered, and
            else "unknown".
        size: The number of points, which may be fewer than were wanted.
        points: Their exact coordinates.
        is_largest: Whether no larger set is shattered, by proof.

    Example:
        >>> found = definable.halfspaces(1).shatter()
        >>> found.size, found.is_largest, definable.verify(found).valid
        (2, True, True)
    """

    proof: Certificate
    wanted: int | None = None
    is_largest: bool = False
    rounds: int = 0  # of attempts that failed to shatter one more point; a later search goes on from there
    refutation: Reason | None = None  # why no set of the wanted size is shattered
    dropped: tuple[Dropped, ...] = ()  # the methods that crashed or failed a check

    @property
    def size(self) -> int:
        return len(self.proof.points)

    @property
    def points(self) -> tuple[Row, ...]:
        return self.proof.points

    @property
    def labelings(self) -> dict[str, dict[str, Any]]:
        """Exact parameters, by name, for each labeling that the certificate lists."""
        named = self.proof.definition.named_parameters
        return {item.labels: named(item.parameters) for item in self.proof.labelings}

    @property
    def certificate(self) -> dict[str, Any]:
        """What `definable.verify` takes."""
        return self.proof.to_json()

    @property
    def verdict(self) -> bool | None:
        if self.refutation is not None:
            return False
        return self.wanted is None or self.size >= self.wanted or None

    @property
    def status(self) -> str:
        return {True: "shattered", False: "impossible", None: "unknown"}[self.verdict]

    @property
    def reason(self) -> Reason:
        """Why the points are shattered."""
        return Reason(
            f"{_points(self.size)} shattered, so VC ≥ {self.size}.",
            _THEOREMS[self.proof.kind],
            ("The points lie in the input domain.", "The parameters lie in their domain."),
            by=_STATEMENTS.get(self.proof.kind),
        )

    def refuted(self, reason: Reason) -> Shattering:
        """The same, with a proof that no set of the wanted size is shattered."""
        return replace(self, refutation=reason)

    def save(self, path: PathLike) -> None:
        """Write the certificate as a JSON file, which `verify` checks on its own.

        Args:
            path: The file to write.
        """
        write_text(path, to_text(self.certificate))

    def to_json(self) -> dict[str, Any]:
        """The certificate, and what became of the request."""
        data = {"status": self.status, "wanted": self.wanted, "largest": self.is_largest, **self.certificate}
        data |= dropped_json(self.dropped)
        return data if self.refutation is None else {**data, "reason": self.refutation.claim}

    def blocks(self) -> list[Block]:
        return self._findings() + dropped_blocks(self.dropped)

    def _findings(self) -> list[Block]:
        blocks: list[Block] = []
        if self.refutation is not None:
            blocks += [
                Paragraph("Impossible: no set of that size is shattered."),
                Paragraph(self.refutation.claim),
            ]
        elif self.verdict is None:
            blocks.append(
                Paragraph(f"Unknown: no shattered set of size {self.wanted} was found in the time.")
            )
        if not self.size:
            none = (
                "No point is shattered."
                if self.is_largest
                else "Only the empty set is proved to be shattered."
            )
            return blocks or [Paragraph(none)]
        blocks.append(Paragraph(self.reason.claim + " No larger set is shattered." * self.is_largest))
        names = _cut([x.name for x in self.proof.definition.inputs])
        points = [
            [str(i), *_cut([*map(value_text, row)])] for i, row in enumerate(self.points[:_MOST_ROWS], 1)
        ]
        blocks += [Heading("Points", 2), *_table(["point", *names], points, self.size)]
        if self.proof.kind != "labelings":
            return [
                *blocks,
                Paragraph(f"The certificate is of the kind `{self.proof.kind}`. {self.reason.theorem}"),
            ]
        rows = [self._row(item) for item in self.proof.labelings[:_MOST_ROWS]]
        names = _cut([a.name for a in self.proof.definition.parameters])
        return [
            *blocks,
            Heading("Labelings", 2),
            *_table(["labels", *names], rows, len(self.proof.labelings)),
        ]

    @staticmethod
    def _row(item: Labeling) -> list[str]:
        return [item.labels, *_cut([value_text(value) for value in item.parameters])]

    def __repr__(self) -> str:
        return f"<Shattering: {self.status}, size {self.size}>"


def _points(size: int) -> str:
    return "1 point is" if size == 1 else f"{size} points are"


def _cut(cells: list[str]) -> list[str]:
    return cells if len(cells) <= _MOST_VALUES else [*cells[: _MOST_VALUES - 1], "…"]


def _table(header: list[str], rows: list[list[str]], total: int) -> list[Block]:
    rest = [Paragraph(f"The certificate holds {total - len(rows):,} more, and `--json` prints them.")] * (
        total > len(rows)
    )
    return [Table(header, rows), *rest]
