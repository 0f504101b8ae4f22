"""The moves that are not made of floats, by row."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from definable.algebra.reals import Value
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable

Move = tuple[Value, ...]


@dataclass(eq=False)
class _Batch:
    rows: Array
    moves: ExactTable

    @cached_property
    def places(self) -> dict[int, int]:
        return dict(zip(self.rows.tolist(), range(len(self.rows))))


class ExactMoves(UserDict[int, Move]):
    """A dictionary in the order of the rows. A move's fractions are slow to make, so they wait to be read.

    It pickles as a plain dictionary.
    """

    data: dict[int, Any]  # a move, or the batch that holds it

    def hold(self, rows: Array, moves: ExactTable) -> None:
        self.data.update(dict.fromkeys(rows.tolist(), _Batch(rows, moves)))

    def include(self, other: ExactMoves, rows: Array) -> None:
        """Take over the moves of a part of the table, which has these rows."""
        held = {id(item): item for item in other.data.values()}
        held |= {key: _Batch(rows[b.rows], b.moves) for key, b in held.items() if isinstance(b, _Batch)}
        self.data.update(
            zip(rows[list(other.data)].tolist(), [held[id(item)] for item in other.data.values()])
        )

    def discard(self, rows: Array) -> None:
        for row in self.data.keys() & rows.tolist() if self.data else ():
            del self.data[row]

    def __getitem__(self, row: int) -> Move:
        if isinstance(batch := self.data[row], _Batch):
            self.data[row] = batch.moves.point(batch.places[row])
        move: Move = self.data[row]
        return move

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self.data))

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[type, tuple[Iterable[tuple[int, Move]]]]:
        return dict, (list(self.items()),)
