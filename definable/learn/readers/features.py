"""What each column is, part of the way through a pipeline, in terms of the raw columns."""

from __future__ import annotations

import copy
import math
import numbers
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from definable.errors import InputError
from definable.learn.imported.replay import CellStep, GivenColumns, Precision, Replay
from definable.predict.arrays.rounding import Array
from definable.tables.frames import is_gap
from definable.tables.raw_columns import GAP, UNSEEN, RawColumn

_FILLERS = ("missing", "missing_value")

Steps = tuple[tuple[CellStep, int], ...]  # scalers and imputers, each with a feature's place in it


class Scaling(NamedTuple):
    """One column of a fitted scaler."""

    scaler: Any
    place: int


def plainly_transformed(step: Any, rows: Array, **fitted: Any) -> Any:
    """What a step makes of an array, as an array and without warnings. `fitted` replaces attributes of it."""
    from sklearn import config_context

    plain = copy.copy(step)
    vars(plain).update(fitted)
    for name in ("feature_names_in_", "_sklearn_output_config"):
        vars(plain).pop(name, None)
    with (
        config_context(assume_finite=True, transform_output="default"),
        warnings.catch_warnings(action="ignore"),
    ):
        return plain.transform(rows)


def in_doubles(steps: Steps, values: Array) -> Array:
    """The values after these steps, in a dense table of doubles."""
    for step, place in steps:
        values = step.on_cells(values, place, Precision(np.dtype(float), is_sparse=False))
    return values


@dataclass(frozen=True, eq=False)
class Quantity:
    """A raw column, after some scalers. Until an encoder reads it, it may hold text."""

    column: int
    scalings: tuple[Scaling, ...] = ()
    fill: Any = math.nan  # what stands in for a gap
    fills_none: bool = False
    knows_marker: bool = False
    steps: Steps = ()


@dataclass(frozen=True, eq=False)
class Lookup:
    """A value for each code of a category."""

    column: int
    encoded: Array
    steps: Steps = ()

    @cached_property
    def values(self) -> Array:
        return in_doubles(self.steps, self.encoded)


@dataclass(frozen=True, eq=False)
class GapFlag:
    column: int
    steps: Steps = ()


@dataclass(frozen=True, eq=False)
class Mixture:
    parts: tuple[Quantity | Lookup | GapFlag, ...]
    weights: Array
    offset: float
    output: tuple[Replay, int] | None = None  # the step that hands it to the model, and its place there


Feature = Quantity | Lookup | GapFlag | Mixture


class MoreLevels(Exception):
    """A later encoder, such as another fold's, knows more categories. Reading starts again with them all."""

    def __init__(self, column: int, levels: tuple[Any, ...]) -> None:
        self.column, self.levels = column, levels


class RawColumns:
    """What the steps so far have shown about the raw columns."""

    def __init__(self, count: int, example: Any = None) -> None:
        self.columns = [RawColumn(takes_unseen=True, takes_gaps=True, is_read=False)] * count
        self.example = example  # a frame with the training rows' types, if the user gave one
        self.steps: list[tuple[Replay, tuple[int, ...]]] = []  # as `ImportedModel` has them
        self.is_sparse = False  # of the last step's output
        self.replay: Replay = GivenColumns(range(count))  # of the steps so far
        self.imputes = self.learns_levels = self.skips_unstored = self.skips_zeros = False
        self._unmarked: set[int] = set()  # the columns in which some step takes no value for a gap

    def note(self, place: int, **facts: Any) -> None:
        self.columns[place] = replace(self.columns[place], **facts)

    def compute(self, step: Replay, features: Sequence[Feature]) -> None:
        """The next step works on all these features in one number type."""
        parts = [part for f in features for part in (f.parts if isinstance(f, Mixture) else (f,))]
        self.replay = step
        self.steps.append((step, tuple({part.column for part in parts if isinstance(part, Quantity)})))

    def read(self, features: Sequence[Feature]) -> None:
        for feature in features:
            if isinstance(feature, Quantity):
                self.note(feature.column, is_read=True)

    def need_values(self, features: Sequence[Feature]) -> None:
        """The next step refuses nan."""
        for feature in features:
            if isinstance(feature, Quantity):
                takes_gaps = self.columns[feature.column].takes_gaps and not is_gap(feature.fill)
                self.note(feature.column, is_read=True, takes_gaps=takes_gaps)
            elif isinstance(feature, Lookup):
                self._refuse(feature.column, np.isnan(feature.values))

    def _refuse(self, place: int, codes: Array) -> None:
        column, count = self.columns[place], len(self.columns[place].levels)
        if codes[:count].any():
            raise InputError(
                f"one step knows the category {column.levels[codes.argmax()]!r}, and another refuses it"
            )
        takes_unseen, takes_gaps = column.takes_unseen, column.takes_gaps
        self.note(
            place,
            takes_unseen=takes_unseen and not codes[count + UNSEEN],
            takes_gaps=takes_gaps and not codes[count + GAP :].all(),
        )

    def marked(self, feature: Feature, marker: Any, kind: str) -> Feature:
        """For a step that takes this value for a gap."""
        if isinstance(feature, Lookup):
            is_marker = feature.values == marker
            values = np.where(is_marker, np.nan, feature.values)
            return Lookup(feature.column, values) if is_marker.any() else feature
        if not isinstance(feature, Quantity) or feature.scalings or not is_gap(feature.fill):
            raise InputError(f"{kind} with {marker!r} for a missing value is supported only on raw columns")
        if self.columns[feature.column].marker not in (None, marker):
            raise InputError(f"{kind} and another step take different values for a gap in the same column")
        self.note(feature.column, marker=marker)
        self.check_marker(feature := replace(feature, knows_marker=True))
        return feature

    def check_marker(self, feature: Quantity) -> None:
        """All steps must agree on a column's marker, in whichever order they are read."""
        if not feature.knows_marker:
            self._unmarked.add(feature.column)
        if (marker := self.columns[feature.column].marker) is not None and feature.column in self._unmarked:
            raise InputError(f"one step takes {marker!r} for a gap, and another reads it as a value")

    def encoded(
        self, feature: Feature, known: Sequence[Any], encode: Callable[[Any], Array | None], kind: str
    ) -> list[Lookup]:
        """`encode` gives the outputs for one value, or None if the encoder refuses it."""
        if isinstance(feature, Lookup):
            cells = feature.values.tolist()
        elif isinstance(feature, Quantity) and not feature.scalings:
            cells = self._cells(feature, known, kind)
        else:
            raise InputError(f"{kind} is supported only on raw or imputed columns, and on encoded ones")
        rows = list(map(encode, cells))
        self._refuse(feature.column, np.array([row is None for row in rows]))
        usable = next(row for row in rows if row is not None)
        table = np.array([usable if row is None else row for row in rows], float)
        return [Lookup(feature.column, values) for values in table.T]

    def _cells(self, feature: Quantity, known: Sequence[Any], kind: str) -> list[Any]:
        """What the encoder gets for each code of the column."""
        self.check_marker(feature)
        column = self.columns[feature.column]
        listed = [level for level in np.array(known, object).tolist() if not is_gap(level)]
        listed = [level.item() if isinstance(level, np.generic) else level for level in listed]
        levels = tuple(level for level in listed if level != column.marker)  # a cell with that is a gap
        if not levels or not all(isinstance(level, str | numbers.Real) for level in listed):
            raise InputError(f"{kind} is supported only on categories that are text or numbers")
        if column.levels and (new := [level for level in levels if level not in column.levels]):
            raise MoreLevels(feature.column, (*column.levels, *new))
        self.note(feature.column, levels=(levels := column.levels or levels), is_read=True)
        if isinstance(feature.fill, str) and feature.fill.lower() in _FILLERS:
            self.note(feature.column, filler=feature.fill)
        is_text = self.columns[feature.column].is_text
        taken = [*levels, *listed]
        unseen = max(map(str, taken), key=len) + "?" if is_text else max(taken) + 1
        return [*levels, unseen, feature.fill, feature.fill if feature.fills_none or not is_text else None]


def mixed(features: Sequence[Feature], matrix: Array, offsets: Array) -> list[Feature]:
    """matrix·features + offsets."""
    terms = [f if isinstance(f, Mixture) else Mixture((f,), np.ones(1), 0.0) for f in features]
    places = {
        part: place for place, part in enumerate(dict.fromkeys(p for term in terms for p in term.parts))
    }
    inner = np.zeros((len(terms), len(places)))
    for row, term in zip(inner, terms):
        row[[places[part] for part in term.parts]] = term.weights
    shifts = matrix @ [term.offset for term in terms] + offsets
    return [Mixture(tuple(places), row, shift) for row, shift in zip(matrix @ inner, shifts.tolist())]
