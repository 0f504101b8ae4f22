"""A pipeline's steps as the library carries them out: on the whole table, in its types and its order.

A matrix product rounds differently with the number of rows and with their layout in memory. So each step
here is the library's own call to numpy, on an array of the same shape, type and layout.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from definable.learn.imported.units import category_codes
from definable.predict.arrays.rounding import Array
from definable.tables.frames import RawRows
from definable.tables.raw_columns import RawColumn


class StepOutput(NamedTuple):
    cells: Array  # with nan at gaps; the next step may overwrite them
    is_sparse: bool  # in the library


class Replay(Protocol):
    """A step, with all the steps before it."""

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput: ...


@dataclass(frozen=True, eq=False)
class GivenColumns:
    places: Sequence[int]
    is_gathered: bool = False  # numpy then lays them out column by column

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        places = list(self.places)
        kinds, gaps = [rows.types[j] for j in places], rows.gaps[:, places]
        kind = np.result_type(*kinds) if all(kind.kind in "biuf" for kind in kinds) else np.dtype(float)
        order: Any = "F" if self.is_gathered or rows.storage in ("columns", "polars") else "C"
        cells = rows.floats[:, places].astype(float if kind.kind != "f" and gaps.any() else kind, order)
        if gaps.any():
            cells[gaps] = np.nan
        return StepOutput(cells, rows.storage == "sparse")


@dataclass(frozen=True, eq=False)
class ChosenColumns:
    before: Replay
    places: list[int] | slice

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        cells, is_sparse = self.before.output(columns, rows)
        return StepOutput(cells[:, self.places], is_sparse)


@dataclass(frozen=True, eq=False)
class JoinedColumns:
    parts: tuple[Replay, ...]
    is_sparse: bool | None = None  # None if it is whenever a part is

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        cells, are_sparse = zip(*[part.output(columns, rows) for part in self.parts])
        return StepOutput(np.hstack(cells), any(are_sparse) if self.is_sparse is None else self.is_sparse)


@dataclass(frozen=True, eq=False)
class EncodedColumns:
    lookups: tuple[tuple[int, Array], ...]  # a raw column, and a value for each of its codes
    dtype: np.dtype[Any]
    is_sparse: bool

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        codes = {
            j: category_codes(columns[j], rows.floats[:, j], rows.gaps[:, j]) for j in dict(self.lookups)
        }
        cells = np.stack([values[codes[j]] for j, values in self.lookups], axis=1)
        return StepOutput(cells.astype(self.dtype), self.is_sparse)


@dataclass(frozen=True, eq=False)
class GapsRead:
    """The cells with their gaps filled, or without `fills` a flag for each gap."""

    before: Replay
    marker: float
    fills: Array | None = None
    widens: bool = False

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        cells, is_sparse = self.before.output(columns, rows)
        cells = _in_floats(cells, self, rows)
        gaps = np.isnan(cells) | (cells == self.marker)
        if self.fills is None:
            return StepOutput(gaps, is_sparse)
        np.copyto(cells, self.fills, where=gaps)
        return StepOutput(cells, is_sparse)


class Arithmetic(NamedTuple):
    function: str  # of numpy
    operand: Any  # an array, or a sparse matrix for "matmul"
    in_place: bool = True  # so the cells keep their type
    is_rounded: bool = False  # the operand first gets that type
    strides: tuple[int, ...] = ()  # of the library's matrix, which a copy or a pickle would lose


@dataclass(frozen=True, eq=False)
class ComputedColumns:
    before: Replay
    operations: tuple[Arithmetic, ...]
    widens: bool = True

    def output(self, columns: Sequence[RawColumn], rows: RawRows) -> StepOutput:
        from scipy import sparse

        cells, is_sparse = self.before.output(columns, rows)
        cells = _in_floats(cells, self, rows)
        for function, operand, in_place, is_rounded, strides in self.operations:
            if function == "matmul":
                matrix = _laid_out(operand, strides) if strides else operand
                product: Any = (sparse.csr_array(cells) if is_sparse else cells) @ matrix
                is_sparse = sparse.issparse(product)
                cells = product.toarray() if is_sparse else product
            elif function == "divide" and is_sparse:
                cells *= 1 / operand
            else:
                operand = operand.astype(cells.dtype) if is_rounded else operand
                cells = getattr(np, function)(cells, operand, out=cells if in_place else None)
        return StepOutput(cells, is_sparse)


def _laid_out(matrix: Array, strides: tuple[int, ...]) -> Array:
    spans = (np.array(matrix.shape) - 1) * strides
    memory = np.empty(np.abs(spans).sum() + matrix.itemsize, np.uint8)
    result: Array = np.ndarray(matrix.shape, matrix.dtype, memory, -spans[spans < 0].sum(), strides)
    result[:] = matrix
    return result


def _in_floats(cells: Array, step: Replay, rows: RawRows) -> Array:
    if rows.storage == "polars" and cells.dtype != float and widens_polars(step):
        return cells.astype(float, "C")  # as polars lays out a converted frame
    return cells if cells.dtype.kind == "f" else cells.astype(float)


def widens_polars(step: Replay) -> bool:
    """Whether its output for a polars frame is in doubles, whatever the frame's types.

    scikit-learn does not read those, so a step that asks for floats, and meets the frame, takes doubles.
    """
    match step:
        case GapsRead(before=GivenColumns()) | ComputedColumns(before=GivenColumns()):
            return step.widens
        case GapsRead() | ComputedColumns() | ChosenColumns():
            return widens_polars(step.before)
        case JoinedColumns():
            return any(map(widens_polars, step.parts))
    return False


class ReplayedSums(NamedTuple):
    """Where the library has the weighted sums that a model's splits read."""

    replay: Replay
    places: list[int]

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        return self.replay.output(columns, rows).cells[:, self.places]
