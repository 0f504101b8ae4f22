"""An imported model as a whole: its columns, its decision and its labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from definable.algebra.reals import Value
from definable.classes.hypothesis import Hypothesis, outlined
from definable.classes.hypothesis_class import HypothesisClass
from definable.errors import InputError
from definable.learn.imported.decision import Decision
from definable.learn.imported.dense_scores import DenseScores
from definable.learn.imported.replay import GapsRead, Precision, Replay
from definable.learn.imported.splits import Splits
from definable.learn.imported.sum_errors import DOUBLE_ERROR, SINGLE_ERROR, greatest_share
from definable.learn.imported.tree_scores import TreeScores
from definable.learn.imported.units import ColumnTerms, Sums
from definable.make.declarations import Draft
from definable.predict.arrays.rounding import Array
from definable.predict.margin import FLOAT32_ERROR
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.tables.frames import RawRows, holding_type, is_gap
from definable.tables.points import read_labels
from definable.tables.raw_columns import RawColumn

if TYPE_CHECKING:
    from definable.predict.predictor import Predictor

_NARROW = {np.dtype(np.float32), np.dtype(np.float16)}
_HALF_FLOATS = (
    "this model's scaler would round float16 rows across its splits: "
    "convert them with `astype(float)`, here and for the model itself"
)
_STORED_ZERO = (
    "row {}: this sparse table stores a zero in column {}. XGBoost takes it for a number, and other zeros "
    "for gaps, which cannot be followed through this pipeline: call the table's `eliminate_zeros`, "
    "here and for the model itself"
)


@dataclass(frozen=True, eq=False)
class ImportedModel:
    name: str
    columns: tuple[RawColumn, ...]
    decision: Decision
    classes: tuple[Any, ...] | None  # empty for a regressor, and None if the model has no labels of its own
    wanted_class: int
    skips_unstored: bool = False  # what a sparse matrix does not store is a gap
    steps: tuple[tuple[Replay, tuple[int, ...]], ...] = ()  # those that compute, with the numbers they read
    singles: tuple[int, ...] = ()  # the columns that it gets in float32
    skips_zeros: bool = False  # a sparse table's zeros are all read as gaps, so it may store none
    error: float = DOUBLE_ERROR  # of the narrowest type in which a table goes through it
    # In place of `steps`, an older pickle has the columns that are scaled together, and those of them that
    # are scaled in doubles if they come in a polars frame.
    blocks: tuple[tuple[int, ...], ...] = ()
    widened: frozenset[int] = frozenset()

    def hypothesis(self, inputs: Any, family: Callable[[Definition], HypothesisClass]) -> Hypothesis:
        draft = Draft(inputs)
        definition, values = self.written(draft, ColumnTerms(self.columns, draft.inputs))
        if self.decision.is_forest:
            return outlined(definition, self.formula, family, self)
        return Hypothesis(definition, values, family, self)

    def formula(self, outline: Definition) -> Node:
        return self.decision.write(Draft(outline), ColumnTerms(self.columns, outline.inputs))[0]

    def written(self, draft: Draft, at: ColumnTerms) -> tuple[Definition, tuple[Fraction, ...]]:
        """The definition and its values. That of a forest is an outline, whose hypothesis is left true."""
        formula, values = (build.TRUE, []) if self.decision.is_forest else self.decision.write(draft, at)
        codes = [
            f"{x.name}: {', '.join(f'{code} is {level!r}' for code, level in enumerate(column.levels))}"
            for x, column in zip(at.inputs, self.columns)
            if column.is_text
        ]
        return draft.finish(formula, "; ".join([f"A fitted {self.name}", *codes])), tuple(values)

    def predictor(self, definition: Definition, values: Sequence[Value]) -> Predictor:
        from definable.learn.imported.predictor import ImportedPredictor

        return ImportedPredictor(definition, values, self)

    @property
    def has_trees(self) -> bool:
        return isinstance(self.decision.members[0].scores, TreeScores)

    @property
    def projections(self) -> dict[Sums, Splits]:
        """The weighted sums that the trees of each member read, with their splits."""
        splits = [scores.splits for scores, _ in self.decision.members if isinstance(scores, TreeScores)]
        return {each.sums: each for each in splits if each.sums is not None}

    def roundings(self, rows: RawRows) -> Array:
        """For each row and each of those sums, what makes a formula follow the library at that row."""
        return np.hstack([splits.roundings(self.columns, rows) for splits in self.projections.values()])

    @property
    def labels_in_floats(self) -> bool:
        """Whether a row that stays gets its label from the library's arithmetic, and not from the formula."""
        return self.has_trees or self.decision.leads is None

    def as_given(self, X: Any) -> Any:
        if not ((self.skips_unstored or self.skips_zeros) and hasattr(X, "tocsr")):
            return X
        stored = X.tocsr().tocoo()  # as the library reads it, with repeated entries added up
        if self.skips_zeros:
            is_read = np.isin(stored.col, [j for j, column in enumerate(self.columns) if column.is_read])
            if len(zeros := np.flatnonzero((stored.data == 0) & is_read)):
                raise InputError(_STORED_ZERO.format(stored.row[zeros[0]] + 1, stored.col[zeros[0]] + 1))
        if not self.skips_unstored:
            return X
        rows = np.full(X.shape, np.nan, np.result_type(X.dtype, np.float32))
        rows[stored.row, stored.col] = stored.data
        return rows

    def for_table(self, rows: RawRows) -> ImportedModel:
        """The model as it works on a table with these types and this storage."""
        singles, scaled = {j for j in range(len(self.columns)) if rows.types[j] == np.float32}, set[int]()
        kinds = [Precision.of(step, self.columns, rows).dtype for step, _ in self.steps]
        if not self.has_trees:
            kinds += [*rows.types, *[scores.dtype for scores, _ in self.decision.members]]
            error = DOUBLE_ERROR if _NARROW.isdisjoint(kinds) else SINGLE_ERROR
            return replace(self, singles=tuple(sorted(singles)), error=error)
        for (step, places), kind in zip(self.steps, kinds):
            if kind == np.float16 and not isinstance(step, GapsRead):
                raise InputError(_HALF_FLOATS)
            singles.update(places if kind == np.float32 else ())
        for block in self.blocks:
            kinds = [rows.types[j] for j in block]
            common = np.result_type(*kinds) if all(kind.kind in "biuf" for kind in kinds) else None
            if common == np.float16:
                raise InputError(_HALF_FLOATS)
            if common == np.float32 and not (rows.storage == "polars" and self.widened.issuperset(block)):
                scaled.update(block)
        singles |= scaled
        members, is_same = list(self.decision.members), True
        for place, (scores, _) in enumerate(members):
            if isinstance(scores, TreeScores):
                splits = scores.splits.for_table(self.columns, rows)
                splits = splits.for_float32(singles, scaled) if singles else splits
                is_same &= splits is scores.splits
                members[place] = members[place]._replace(scores=replace(scores, splits=splits))
        decision = self.decision if is_same else replace(self.decision, members=tuple(members))
        error = SINGLE_ERROR if singles else DOUBLE_ERROR
        return replace(self, decision=decision, singles=tuple(sorted(singles)), error=error)

    @property
    def margin(self) -> float:
        """The errors of float32 by which a linear move goes on, so that it seldom needs stretching."""
        scores = self.decision.members[0].scores
        if self.error == DOUBLE_ERROR or not isinstance(scores, DenseScores):
            return 1.0
        return max(1.0, greatest_share(len(scores.first.units)) * self.error / FLOAT32_ERROR)

    def as_written(self, points: RawRows) -> RawRows:
        """Moved rows as the model gets them from the returned frame."""
        floats, types = points.floats, list(points.types)
        is_single = np.isin(np.arange(len(types)), self.singles)
        for place, kind in enumerate(types):
            if is_single[place]:
                types[place] = np.dtype(np.float32)
            elif kind != np.dtype(float) and kind.kind in "biuf" and len(floats):
                types[place] = holding_type(kind, floats[:, place])
        if self.singles:
            with np.errstate(over="ignore"):
                floats = np.where(is_single, floats.astype(np.float32), floats)
        return replace(points, floats=floats, types=tuple(types))

    def accepts(self, rows: RawRows) -> Array:
        """The original's own answer, by its own roundings where those can be known."""
        return self.decision.holds([scores.floats(self.columns, rows) for scores, _ in self.decision.members])

    def surely_accepts(self, rows: RawRows) -> Array:
        """Whether the original accepts, in whichever order it adds up its weighted sums."""
        members = [scores for scores, _ in self.decision.members]
        ranges = [scores.extremes(self.columns, rows, self.error) for scores in members]
        result = self.decision.holds_between(ranges)
        if self.error == SINGLE_ERROR and isinstance(members[0], DenseScores) and members[0].least_size:
            with np.errstate(over="ignore"):  # the links may work in float32 too
                result &= self.decision.holds_between([np.array(ends, np.float32) for ends in ranges])
        for j in self.marked:  # a move may not make a gap
            result &= (rows.floats[:, j] != self.columns[j].marker) | rows.gaps[:, j]
        return result

    @property
    def marked(self) -> list[int]:
        """The columns in which a number stands for a gap. No formula keeps a move off that number."""
        return [j for j, column in enumerate(self.columns) if column.marker is not None and not column.levels]

    @property
    def wanted_label(self) -> object:
        return self.classes[self.wanted_class] if self.classes else None

    def wanted(self, labels: list[Any]) -> list[bool]:
        if self.classes is None:
            return [label == bool(self.wanted_class) for label in read_labels(labels, len(labels))]
        for row, label in enumerate(labels):
            is_known = (
                label in self.classes
                if self.classes and not is_gap(label)
                else isinstance(label, int | float)
            )
            if is_gap(label) or not is_known:
                expected = (
                    f"one of the model's classes, {list(self.classes)!r:.80}" if self.classes else "a number"
                )
                raise InputError(f"row {row + 1}: the label {label!r:.40} is not {expected}")
        if self.classes:
            return [label == self.classes[self.wanted_class] for label in labels]
        threshold = self.decision.threshold
        return [
            label if isinstance(label, bool) else (label >= threshold) == bool(self.wanted_class)
            for label in labels
        ]
