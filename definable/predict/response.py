"""The result of `best_response`."""

from __future__ import annotations

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from definable.algebra.reals import Value
from definable.document.blocks import Block, Paragraph, Table
from definable.document.shown import Shown
from definable.language.values import value_to_json
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.reason import Reason
from definable.runtime.methods import (
    Dropped,
    dropped_json,
)
from definable.runtime.public_types import FrameLike
from definable.tables.frames import GivenRows

STATUSES = ("accepted", "moved", "impossible", "unknown")
ACCEPTED, MOVED, IMPOSSIBLE, UNKNOWN = range(len(STATUSES))
# A move counts as cheapest if no winning move saves this share of its cost plus the absolute amount.
TOLERANCE, ABSOLUTE_TOLERANCE = 1e-3, 1e-9
MARGIN_SHARE = 0.5  # of the tolerance, which a linear model's moves may spend on a margin

_SHOWN_ROWS = 10


def tolerance(cost: Array) -> Array:
    return TOLERANCE * np.abs(cost) + ABSOLUTE_TOLERANCE


def leeway(cost: Array) -> Array:
    """How far one rounding, of a move or of its cost, may take the cost. A proof leaves room for eight."""
    return tolerance(cost) / 128


@dataclass(frozen=True, repr=False, eq=False)
class BestResponse(Shown):
    """Where each row moves. `Hypothesis.best_response` returns it.

    Attributes:
        columns: The names of the inputs.
        status: For each row "accepted" (where it is), "moved", "impossible" (proved) or "unknown".
        points: A row of floats for each row. A row that does not move keeps its own. A gap is nan,
            and a category of text is its code.
        cost: The cost of each move: 0 if accepted, and nan if there is no move or the neighborhood has no
            cost.
        cheapest: Whether each cost is proved to be the least, to within the share `tolerance`.
        exact: By row, the moves for which `points` holds only the nearest floats.
        reasons: How many rows each method decided.

    Example:
        >>> h = definable.halfspaces(1).under(definable.ball(1)).at(w=[1], b=-2)
        >>> response = h.best_response([[2], [1.5], [0]])
        >>> response, response.cost.round(3).tolist()
        (<best responses: 1 accepted, 1 moved, 1 impossible>, [0.0, 0.5, nan])
    """

    columns: Sequence[str]
    origins: ExactTable
    points: NDArray[np.float64]
    status: NDArray[np.str_]
    cost: NDArray[np.float64]
    cheapest: NDArray[np.bool_]
    exact: MutableMapping[int, tuple[Value, ...]]
    reasons: tuple[Reason, ...] = ()
    tolerance: float = TOLERANCE
    dropped: tuple[Dropped, ...] = ()  # the methods that crashed or failed a check
    given: GivenRows | None = None

    @property
    def changed(self) -> NDArray[np.bool_]:
        """For each row and input, whether the move changes it."""
        return (
            (self.points != self.origins.floats) & ~np.isnan(self.points) & (self.status == "moved")[:, None]
        )

    @property
    def frame(self) -> FrameLike:
        """The rows after their moves, as a new pandas frame, polars frame or array like the given one."""
        moved = self.points.copy() if self.given is None else self.given.moved(self.points, self.changed)
        return cast(FrameLike, moved)

    @property
    def rounded(self) -> NDArray[np.bool_]:
        """Whether a row's point is only near its move, which is then in `exact`."""
        mask = np.zeros(len(self), bool)
        mask[list(self.exact)] = True
        return mask

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows with each status."""
        return {status: int((self.status == status).sum()) for status in STATUSES}

    @property
    def unproved(self) -> int:
        """How many moves win, but are not proved to be the cheapest."""
        return int((~self.cheapest & ~np.isnan(self.cost)).sum())

    def point(self, row: int) -> tuple[Value, ...]:
        """Give the exact coordinates that one row goes to.

        Args:
            row: Its place, from 0.

        Returns:
            A fraction, or an exact irrational term, for each input. A gap is 0, or the code of a gap.
        """
        if self.status[row] != "moved":
            return self.origins.point(row)
        floats = np.where(np.isnan(self.points[row]), self.origins.floats[row], self.points[row])
        return self.exact.get(row % len(self)) or self.origins[[row]].moved_to(floats[None]).point(0)

    def __len__(self) -> int:
        return len(self.status)

    def notes(self) -> list[str]:
        """What a reader of `points` and `cost` must know."""
        notes = []
        if self.exact:
            notes.append(
                f"For {len(self.exact):,} of the moves no point made of floats was found: "
                "`points` holds the nearest floats, and `exact` the values that win."
            )
        if self.unproved:
            notes.append(f"{self.unproved:,} of the moves win, but are not proved to be the cheapest.")
        return notes + [str(item) for item in self.dropped]

    def blocks(self) -> list[Block]:
        rows = [
            [
                str(row),
                str(self.status[row]),
                _short(self.cost[row]),
                ", ".join(map(_short, self.points[row])),
            ]
            for row in range(min(len(self), _SHOWN_ROWS))
        ]
        rows += [["…", "", "", ""]] * (len(self) > _SHOWN_ROWS)
        table = Table(["row", "status", "cost", "point"], rows)
        return [Paragraph(f"{self._summary()}."), table, *map(Paragraph, self.notes())]

    def to_json(self) -> dict[str, Any]:
        """Give what `definable predict --json` prints, with exact points."""
        return {
            "columns": list(self.columns),
            "methods": [reason.claim for reason in self.reasons],
            "tolerance": self.tolerance,
            **dropped_json(self.dropped),
            "rows": [self._row_json(row) for row in range(len(self))],
        }

    def _row_json(self, row: int) -> dict[str, Any]:
        status, cost, gaps = str(self.status[row]), float(self.cost[row]), np.isnan(self.points[row]).tolist()
        return {
            "label": None if status == "unknown" else status != "impossible",
            "status": status,
            "point": [
                None if is_gap else value_to_json(value) for value, is_gap in zip(self.point(row), gaps)
            ],
            "cost": cost if np.isfinite(cost) else None,
            "cheapest": bool(self.cheapest[row]),
        }

    def _summary(self) -> str:
        return ", ".join(f"{count:,} {status}" for status, count in self.counts.items() if count) or "no rows"

    def __repr__(self) -> str:
        return f"<best responses: {self._summary()}>"


def _short(number: float) -> str:
    return "" if np.isnan(number) else f"{number:.6g}"


def adopt(found: BestResponse, rows: Array, other: BestResponse, places: Array) -> None:
    """Give these rows, which have no move yet, the responses at those places of `other`."""
    for name in ("status", "points", "cost", "cheapest"):
        getattr(found, name)[rows] = getattr(other, name)[places]
    pairs = zip(rows.tolist(), places.tolist())
    found.exact.update({row: other.exact[place] for row, place in pairs if place in other.exact})
