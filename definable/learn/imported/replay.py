"""A pipeline's steps as the library carries them out: on the whole table, in its types and its order.

A matrix product rounds differently with the number of rows and with their layout in memory. So each step
here is the library's own call to numpy, on an array of the same shape, type and layout. Every other
operation gives a cell the same value in any batch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from definable.learn.imported.sum_errors import SINGLE_ERROR, weighted_sums
from definable.learn.imported.units import category_codes
from definable.predict.arrays.rounding import Array
from definable.tables.frames import RawRows, Storage
from definable.tables.raw_columns import RawColumn


class StepOutput(NamedTuple):
    cells: Array  # with nan at gaps; the next step may overwrite them
    is_sparse: bool  # in the library
    spreads: Array | None = None  # how far each cell can be from its value in another batch, if at all
    frame: str = ""  # "pandas" or "polars", if it is one of their frames
    kinds: Sequence[np.dtype[Any]] = ()  # of the columns, where a frame would keep them apart

    @property
    def column_kinds(self) -> Sequence[np.dtype[Any]]:
        return self.kinds or [self.cells.dtype] * self.cells.shape[1]

    @property
    def all_spreads(self) -> Array:
        return np.zeros(self.cells.shape) if self.spreads is None else self.spreads


class Batch(NamedTuple):
    columns: Sequence[RawColumn]
    rows: RawRows
    # How far a product of cells and a matrix, in a type, can be from another run. None asks for no spreads.
    product_spreads: Callable[[Array, Array, np.dtype[Any]], Array] | None = None


class Replay(Protocol):
    """A step, with all the steps before it."""

    def output(self, batch: Batch) -> StepOutput: ...


class Precision(NamedTuple):
    """All that a step's arithmetic on one cell depends on, besides the cell."""

    dtype: np.dtype[Any]
    is_sparse: bool

    @staticmethod
    def of(step: Replay, columns: Sequence[RawColumn], rows: RawRows) -> Precision:
        output = step.output(Batch(columns, rows[:0]))
        return Precision(output.cells.dtype, output.is_sparse)


def no_rows(columns: Sequence[RawColumn], storage: Storage = "rows") -> RawRows:
    """An empty table of doubles."""
    shape = 0, len(columns)
    return RawRows(np.empty(shape), np.empty(shape, bool), (np.dtype(float),) * len(columns), storage)


@dataclass(frozen=True, eq=False)
class GivenColumns:
    places: Sequence[int]
    is_gathered: bool = False  # numpy then lays them out column by column

    def output(self, batch: Batch) -> StepOutput:
        columns, rows, places = batch.columns, batch.rows, list(self.places)
        kinds = [rows.types[j] if rows.types[j].kind in "biuf" else np.dtype(float) for j in places]
        chosen = slice(len(places)) if places == list(range(len(places))) else places
        values, gaps, kind = rows.floats[:, chosen], rows.gaps[:, chosen], np.result_type(*set(kinds))
        if gaps.any():  # among whole numbers, only a marker stands for one
            markers = [np.nan if kind.kind == "f" else columns[j].marker for j in places]
            values = np.where(gaps, np.array(markers, float), values)
        order: Any = "F" if self.is_gathered or rows.storage in ("columns", "polars") else "C"
        frame = "polars" if rows.storage == "polars" else "pandas" if len(set(kinds)) > 1 else ""
        return StepOutput(values.astype(kind, order), rows.storage == "sparse", None, frame, kinds)


@dataclass(frozen=True, eq=False)
class ChosenColumns:
    before: Replay
    places: list[int] | slice
    keeps: tuple[str, ...] = ()  # the frames that it hands on as frames

    def output(self, batch: Batch) -> StepOutput:
        given = self.before.output(batch)
        spreads = None if given.spreads is None else given.spreads[:, self.places]
        chosen = StepOutput(given.cells[:, self.places], given.is_sparse, spreads)
        if given.frame not in self.keeps:
            return chosen
        kinds = np.array(given.column_kinds, object)[self.places].tolist()
        return _as_frame(chosen._replace(kinds=kinds), given.frame)


@dataclass(frozen=True, eq=False)
class FramedColumns:
    """The output of a step after `set_output`."""

    before: Replay
    frame: str

    def output(self, batch: Batch) -> StepOutput:
        return _as_frame(self.before.output(batch), self.frame)


def _as_frame(output: StepOutput, frame: str) -> StepOutput:
    """pandas wraps a single array as it is. Whatever else a frame holds comes out column by column."""
    kind = np.result_type(*output.column_kinds, np.bool_)
    kind = kind if kind.kind == "f" else output.cells.dtype
    order: Any = "F" if output.kinds or frame == "polars" else "K"
    return output._replace(cells=output.cells.astype(kind, order, copy=False), frame=frame)


@dataclass(frozen=True, eq=False)
class JoinedColumns:
    parts: tuple[Replay, ...]
    is_sparse: bool | None = None  # None if it is whenever a part is
    joins_frames: bool = False  # so that each column keeps its type

    def output(self, batch: Batch) -> StepOutput:
        parts = [part.output(batch) for part in self.parts]
        is_sparse = any(part.is_sparse for part in parts) if self.is_sparse is None else self.is_sparse
        cells = np.hstack([part.cells for part in parts])
        if not is_sparse and any(map(_is_read_as_objects, parts)):
            cells = cells.astype(float)
        is_spread = any(part.spreads is not None for part in parts)
        spreads = np.hstack([part.all_spreads for part in parts]) if is_spread else None
        kinds = [kind for part in parts for kind in part.column_kinds] if self.joins_frames else []
        return StepOutput(cells, is_sparse, spreads, kinds=kinds)


def _is_read_as_objects(part: StepOutput) -> bool:
    """numpy reads booleans beside numbers so, and the next step makes doubles of them."""
    return part.frame == "pandas" and len({kind.kind == "b" for kind in part.kinds}) > 1


@dataclass(frozen=True, eq=False)
class EncodedColumns:
    lookups: tuple[tuple[int, Array], ...]  # a raw column, and a value for each of its codes
    dtype: np.dtype[Any]
    is_sparse: bool

    def output(self, batch: Batch) -> StepOutput:
        columns, rows, _ = batch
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
    widens: bool = False  # it asks for floats
    changes_numbers = False

    def output(self, batch: Batch) -> StepOutput:
        given = self.before.output(batch)
        cells = _in_floats(given) if self.widens else given.cells
        gaps = np.isnan(cells) | (cells == self.marker)
        if self.fills is None:
            return StepOutput(gaps, given.is_sparse)
        with np.errstate(invalid="ignore"):
            np.copyto(cells, self.fills, "unsafe", gaps)
        return StepOutput(cells, given.is_sparse, given.spreads)

    def on_cells(self, values: Array, places: Any, precision: Precision) -> Array:
        assert self.fills is not None
        kind = precision.dtype if precision.dtype.kind == "f" else float
        return np.where(np.isnan(values), self.fills[places].astype(kind), values)


class Arithmetic(NamedTuple):
    function: str  # of numpy
    operand: Any  # an array, or a sparse matrix for "matmul"
    in_place: bool = True  # so the cells keep their type
    is_rounded: bool = False  # the operand first gets that type
    strides: tuple[int, ...] = ()  # of the library's matrix, which a copy or a pickle would lose

    def on_each(self, cells: Array, operand: Any, is_sparse: bool) -> Array:
        if self.function == "divide" and is_sparse:
            return np.asarray(np.multiply(cells, 1 / operand, out=cells))
        operand = operand.astype(cells.dtype) if self.is_rounded else operand
        return np.asarray(getattr(np, self.function)(cells, operand, out=cells if self.in_place else None))

    def after(self, given: StepOutput, batch: Batch) -> StepOutput:
        if self.function == "matmul":
            return self._product(given, batch)
        cells, spreads = self.on_each(given.cells, self.operand, given.is_sparse), given.spreads
        if spreads is not None:
            if self.function in ("multiply", "divide"):
                spreads = getattr(np, self.function)(spreads, np.abs(self.operand))
            spreads = np.where(spreads == 0, 0, spreads + _roundings(np.abs(cells) + spreads, 1, cells.dtype))
        return StepOutput(cells, given.is_sparse, spreads)

    def _product(self, given: StepOutput, batch: Batch) -> StepOutput:
        from scipy import sparse

        matrix: Any = _laid_out(self.operand, self.strides) if self.strides else self.operand
        product: Any = (sparse.csr_array(given.cells) if given.is_sparse else given.cells) @ matrix
        is_sparse, spreads = sparse.issparse(product), None
        if batch.product_spreads:
            weights = np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, float)
            widest = given.cells + np.copysign(given.all_spreads, given.cells)
            spreads = batch.product_spreads(widest, weights, product.dtype)
            spreads += 0 if given.spreads is None else given.spreads @ np.abs(weights)
        return StepOutput(product.toarray() if is_sparse else product, is_sparse, spreads)


def _roundings(sizes: Array, count: Any, kind: np.dtype[Any]) -> Array:
    """Two runs each round so often, at most at that size, or else underflow."""
    floats = np.finfo(kind)
    share = np.expm1((count + 1) * float(floats.eps))  # the one more covers this bound's own roundings
    return np.asarray(share * sizes + 2 * count * float(floats.smallest_subnormal) * (sizes > 0))


def _worst_spreads(cells: Array, matrix: Array, kind: np.dtype[Any]) -> Array:
    return _roundings(np.abs(cells) @ np.abs(matrix), np.count_nonzero(cells, axis=1, keepdims=True), kind)


def _estimated_spreads(cells: Array, matrix: Array, kind: np.dtype[Any]) -> Array:
    """The errors of two runs are independent, so they come to √2 times that of one."""
    error = SINGLE_ERROR * float(np.finfo(kind).eps / np.finfo(np.float32).eps)
    return np.asarray(np.sqrt(2) * error * weighted_sums(cells, (matrix.T, np.zeros(1)), SINGLE_ERROR)[1])


@dataclass(frozen=True, eq=False)
class ComputedColumns:
    before: Replay
    operations: tuple[Arithmetic, ...]
    widens: bool = True  # it asks for floats
    changes_numbers = True

    def output(self, batch: Batch) -> StepOutput:
        given = self.before.output(batch)
        cells = _in_floats(given) if self.widens else given.cells
        is_projection = any(operation.function == "matmul" for operation in self.operations)
        if self.widens and is_projection and cells.dtype == np.float16:
            cells = cells.astype(float)
        result = StepOutput(cells, given.is_sparse, given.spreads)
        for operation in self.operations:
            result = operation.after(result, batch)
        return result

    def on_cells(self, values: Array, places: Any, precision: Precision) -> Array:
        """What a scaler makes of each value at its place."""
        values = values.astype(precision.dtype)
        for operation in self.operations:
            values = operation.on_each(values, np.asarray(operation.operand[places]), precision.is_sparse)
        return values


@dataclass(frozen=True, eq=False)
class WeightedColumns:
    """The cells times a number. A frame multiplies each column in its own type."""

    before: Replay
    weight: float

    def output(self, batch: Batch) -> StepOutput:
        given, times = self.before.output(batch), Arithmetic("multiply", self.weight, in_place=False)
        if not given.frame:
            return times.after(given, batch)
        kinds = [np.result_type(kind, self.weight) for kind in given.column_kinds]
        cells, spreads = given.cells.astype(np.result_type(*kinds)), given.all_spreads.copy()
        for kind in set(kinds):
            own = [each == kind for each in kinds]
            part = times.after(StepOutput(cells[:, own].astype(kind), False, spreads[:, own]), batch)
            cells[:, own], spreads[:, own] = part.cells, part.all_spreads
        return given._replace(cells=cells, spreads=None if given.spreads is None else spreads, kinds=kinds)


CellStep = GapsRead | ComputedColumns  # an imputer or a scaler, which treats each cell by itself


def _laid_out(matrix: Array, strides: tuple[int, ...]) -> Array:
    spans = (np.array(matrix.shape) - 1) * strides
    memory = np.empty(np.abs(spans).sum() + matrix.itemsize, np.uint8)
    result: Array = np.ndarray(matrix.shape, matrix.dtype, memory, -spans[spans < 0].sum(), strides)
    result[:] = matrix
    return result


def _in_floats(given: StepOutput) -> Array:
    """scikit-learn does not read the types of a polars frame, so it takes doubles."""
    if given.frame == "polars" and given.cells.dtype != float:
        return given.cells.astype(float, "C")  # as polars lays out a converted frame
    return given.cells if given.cells.dtype.kind == "f" else given.cells.astype(float)


class ReplayedSums(NamedTuple):
    """Where the library has the weighted sums that a model's splits read, or its first layer."""

    replay: Replay
    places: list[int]

    def floats(self, columns: Sequence[RawColumn], rows: RawRows) -> Array:
        return self.replay.output(Batch(columns, rows)).cells[:, self.places]

    def estimated(self, columns: Sequence[RawColumn], rows: RawRows) -> tuple[Array, Array | None]:
        """All features as doubles, and their spreads if the roundings are independent."""
        output = self.replay.output(Batch(columns, rows, _estimated_spreads))
        return np.asarray(output.cells, float), output.spreads

    def ranges(self, columns: Sequence[RawColumn], rows: RawRows) -> tuple[Array, Array]:
        """Doubles below and above them, in whichever batch the library gets these rows."""
        with np.errstate(all="ignore"):
            output = self.replay.output(Batch(columns, rows, _worst_spreads))
            sums, spreads = output.cells[:, self.places].astype(float), output.all_spreads[:, self.places]
            return np.fmax(sums - spreads, -np.inf), np.fmin(sums + spreads, np.inf)
