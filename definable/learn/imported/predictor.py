"""Labels and best responses of an imported model, on raw rows and as the original would see them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from definable.algebra.reals import Value
from definable.learn.imported.clearance import Clearance, leave
from definable.learn.imported.decision import LOOSE, SURE, DecisionReading
from definable.learn.imported.lowering import ExtraInputs
from definable.learn.imported.model import ImportedModel
from definable.learn.imported.tree_scores import Leaves, TreeScores
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import NO, OPEN, YES
from definable.predict.model import Model
from definable.predict.predictor import Predictor
from definable.predict.response import BestResponse, adopt
from definable.predict.shares import in_parts
from definable.runtime.budget import Budget, off_the_clock
from definable.runtime.parallel import job_count
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER
from definable.tables.frames import GivenRows, RawRows, Storage, read_raw, storage_of

_FIRST_SHARE = 0.7  # of the time, where a second formula follows
_CLOSE_CALLS, _MOST_REFUSED = 8, 32  # rows that are searched again together, and leaves that they avoid

_BETWEEN_SHARE = 0.9  # the exact formulas get only the close calls of a forest

# None stands for the forest between the sure and the loose formula.
Engines = dict[DecisionReading | None, Predictor]


class ImportedPredictor(Predictor):
    """It hands the rows, as numbers, to predictors for the formulas that suit their types and gaps."""

    def __init__(self, definition: Definition, values: Sequence[Value], imported: ImportedModel) -> None:
        """A forest is read from the model, and not from the definition, which may be an outline."""
        is_forest = imported.decision.is_forest
        super().__init__(replace(definition, hypothesis=build.TRUE) if is_forest else definition, values)
        self._imported = imported
        self._engines: dict[tuple[ExtraInputs, tuple[Any, ...]], Engines] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ImportedPredictor, (self.definition, self.values, self._imported)

    def model(self, budget: Budget) -> Model:
        """That of rows of doubles with no gaps."""
        shape = 0, len(self.definition.inputs)
        return self._call(np.empty(shape), "rows", None, margin=True).engine(SURE, budget).model(budget)

    def verdicts(self, X: Any, budget: Budget, n_jobs: int | None = None) -> Array:
        call = self._call(self._imported.as_given(X), storage_of(X), n_jobs, margin=True)
        if self.definition.neighborhood is None and call.model.labels_in_floats:
            return call.model.accepts(call.rows).astype(np.int8)
        return call.verdicts(budget)

    def best_response(
        self, X: Any, budget: Budget, n_jobs: int | None = None, margin: float = 0
    ) -> BestResponse:
        X, storage = self._imported.as_given(X), storage_of(X)
        call, width = self._call(X, storage, n_jobs, margin), len(self.definition.inputs)
        found, gaps = call.responses(budget), call.rows.gaps
        points = call.layout.points(call.model, found.points, width)
        exact, spread = found.exact, call.layout.spread
        if points is not found.points:
            exact = {
                row: tuple(Fraction(points[row, j]) if j in spread else move[j] for j in range(width))
                for row, move in sorted(found.exact.items())
            }
        return replace(
            found,
            columns=found.columns[:width],
            origins=ExactTable(found.origins.floats[:, :width]),
            points=np.where(gaps, np.nan, points) if gaps.any() else points,
            exact=exact,
            given=GivenRows.of(self.definition, X, call.model.columns, call.model.singles),
        )

    def _call(self, X: Any, storage: Storage, n_jobs: int | None, margin: float) -> _Call:
        job_count(n_jobs)
        rows = read_raw(self.definition, self._imported.columns, X)
        rows = replace(rows, storage=storage) if self._imported.has_trees else rows
        model = self._imported.for_table(rows)
        gaps = np.flatnonzero(rows.gaps.any(axis=0)).tolist() if rows.gaps.any() else []
        layout = ExtraInputs.of(model, self.definition, gaps).reaching(model, rows)
        key = (
            layout,
            () if model.decision is self._imported.decision else (*rows.types, rows.storage),
        )
        if (engines := self._engines.get(key)) is None:  # read once, as another thread may replace them
            is_plain = key == (ExtraInputs((), ()), ()) and not model.decision.is_forest
            engines = {SURE: Predictor(self.definition, self.values)} if is_plain else {}
            self._engines = {key: engines}  # a large model's tables take much memory, so only the last stay
        return _Call(self.definition, model, layout, rows, engines, n_jobs, margin)


class _Call:
    """The rows of one call. Points are over the inputs of the layout."""

    def __init__(
        self,
        definition: Definition,
        model: ImportedModel,
        layout: ExtraInputs,
        rows: RawRows,
        engines: Engines,
        n_jobs: int | None,
        margin: float,
    ) -> None:
        self.model, self.layout, self.rows = model, layout, rows
        self._definition, self._engines, self._n_jobs, self._margin = definition, engines, n_jobs, margin
        self._wide, self._all = layout.rows(model, rows), np.arange(len(rows.floats))
        self._can_move = definition.neighborhood is not None
        self._between = None if model.decision.has_close_calls else SURE
        self._refused: dict[int, Leaves] = {}  # by row, where the original has just rejected its point

    def verdicts(self, budget: Budget) -> Array:
        decision = self.model.decision
        if self.model.marked and self._can_move:  # each move needs its check
            return _as_verdicts(self.responses(budget))
        if not decision.is_forest:
            return self._exact_verdicts(self._all, budget)
        share = budget.part(_BETWEEN_SHARE) if decision.has_close_calls else budget
        verdicts = self.engine(self._between, budget).verdicts(self._wide, share, self._n_jobs)
        if decision.has_close_calls and len(left := np.flatnonzero(verdicts == OPEN)):
            verdicts[left] = self._exact_verdicts(left, budget)
        return verdicts

    def _exact_verdicts(self, index: Array, budget: Budget) -> Array:
        if not self.model.decision.has_close_calls:
            return self._sure_verdicts(index, budget)
        engine = self.engine(LOOSE, budget)
        verdicts = engine.verdicts(self._wide[index], budget.part(_FIRST_SHARE), self._n_jobs)
        if self.model.projections:
            verdicts[self._staying(engine, index, verdicts == NO, budget)] = YES
        if len(left := np.flatnonzero(verdicts == YES)):
            left = left[self._sure_verdicts(index[left], budget.part(_FIRST_SHARE)) != YES]
        if len(left):
            verdicts[left] = _as_verdicts(self._with_close_calls(index[left], budget))
        return verdicts

    def _sure_verdicts(self, index: Array, budget: Budget) -> Array:
        engine = self.engine(SURE, budget)
        verdicts = engine.verdicts(
            self._wide if index is self._all else self._wide[index], budget, self._n_jobs
        )
        if self.model.labels_in_floats:
            verdicts[self._staying(engine, index, verdicts != YES, budget)] = YES
        return verdicts

    def responses(self, budget: Budget) -> BestResponse:
        if self.model.decision.has_close_calls and self._can_move:
            return self._with_close_calls(self._all, budget)
        return self._checked(SURE, self._all, budget)

    def _with_close_calls(self, index: Array, budget: Budget) -> BestResponse:
        """Only a formula that accepts all that the original does can show that a row has no move."""
        found = self._checked(LOOSE, index, budget.part(0.9))
        waiting, share = np.flatnonzero(np.isin(index, list(self._refused))), budget.part(_FIRST_SHARE)
        while len(waiting) and not share.expired:
            leaves = [self._refused[row] for row in index[waiting].tolist()]
            first = set(list(dict.fromkeys(leaves))[:_CLOSE_CALLS])
            is_next = np.array([each in first for each in leaves])
            self._avoid_refused(found, index, waiting[is_next], share)
            waiting = waiting[~is_next]
        self._try_again(found, index, SURE, budget)
        return found

    def _avoid_refused(self, found: BestResponse, index: Array, places: Array, budget: Budget) -> None:
        """Search these rows again, each time without the leaves whose sum the original has rejected."""
        refused: dict[Leaves, None] = {}
        while len(places) and not budget.expired:
            refused |= dict.fromkeys(self._refused.pop(row) for row in index[places].tolist())
            if len(refused) > _MOST_REFUSED:
                return
            reading = DecisionReading(is_loose=True, refused=tuple(refused))
            adopt(found, places, self._checked(reading, index[places], budget), np.arange(len(places)))
            places = places[np.isin(index[places], list(self._refused))]

    def _try_again(self, found: BestResponse, index: Array, reading: DecisionReading, budget: Budget) -> None:
        """The test is harder than the original's, so only its moves count, and a cheaper one may exist."""
        if len(left := np.flatnonzero(found.status == "unknown")):
            other = self._checked(reading, index[left], budget)
            places = np.flatnonzero(other.status == "moved")
            adopt(found, left[places], other, places)
            found.cheapest[left] = False

    def _checked(self, reading: DecisionReading, index: Array, budget: Budget) -> BestResponse:
        """The responses of these rows under one formula, less those that the original would not accept."""
        engine, width = self.engine(reading, budget), len(self._definition.inputs)
        rows = self.rows if index is self._all else self.rows[index]
        wide = self._wide if index is self._all else self._wide[index]
        found = engine.best_response(wide, budget, self._n_jobs, self._margin * self.model.margin)

        def at(chosen: Array, points: Array) -> RawRows:
            floats = self.layout.points(self.model, points, width)
            return self.model.as_written(replace(rows, floats=floats, gaps=rows.gaps[chosen]))

        def is_clear(chosen: Array, points: Array) -> Array:
            moved = at(chosen, points)
            result = in_parts(self.model.surely_accepts, moved, self._n_jobs, in_threads=True)
            if self._if_dense:
                result &= self._if_dense.surely_accepts(replace(moved, storage="rows"))
            return result

        if reading != SURE or self.model.projections:
            stay = np.flatnonzero(found.status == "accepted")
            stay = stay[self._at_home(index[stay], budget) != YES]
            self._note_refused(index[stay], rows[stay], reading)
            leave(found, stay[~self._accepts(index[stay])], "unknown")
        if self.model.labels_in_floats:
            stay = self._staying(engine, index, found.status != "accepted", budget)
            leave(found, stay, "accepted")
        # A close call of a forest is searched again, which finds a cheaper move than stretching would.
        may_stretch = not (reading.is_loose and self.model.decision.is_forest) or bool(self._if_dense)
        plain = np.zeros(wide.shape[1], bool)
        plain[: len(self.model.columns)] = [
            may_stretch and not column.levels for column in self.model.columns
        ]
        moved = np.flatnonzero(found.status == "moved")
        points = found.points[moved]
        found = Clearance(engine, found, is_clear, plain).response(budget)
        failed = found.status[moved] == "unknown"
        self._note_refused(index[moved[failed]], at(moved[failed], points[failed]), reading)
        return found

    @cached_property
    def _if_dense(self) -> ImportedModel | None:
        """The moves of a sparse table come back as an array, which the steps round in another way."""
        if self.rows.storage != "sparse":
            return None
        dense = self.model.for_table(replace(self.rows, storage="rows"))
        return dense if dense.projections or dense.decision is not self.model.decision else None

    def _note_refused(self, index: Array, points: RawRows, reading: DecisionReading) -> None:
        scores = self.model.decision.members[0].scores
        if len(index) and reading.is_loose and self.model.decision.is_forest:
            assert isinstance(scores, TreeScores)
            places = np.flatnonzero(~self.model.accepts(points))
            self._refused.update(
                zip(index[places].tolist(), scores.leaves(self.model.columns, points[places]))
            )

    def engine(self, reading: DecisionReading | None, budget: Budget) -> Predictor:
        """Writing a formula and its tables is no search, so it takes none of the time."""
        # Quantifiers are eliminated against the clock, so it has to run for them.
        is_search = (self._definition.neighborhood or build.TRUE).flags & QUANTIFIER
        is_kept = not (reading and reading.refused)  # the others serve once, as part of the search
        engines = self._engines if is_kept else {}
        with nullcontext() if is_search or not is_kept or reading in engines else off_the_clock(budget):
            if reading not in engines:
                engines[reading] = self._new_engine(reading)
            engines[reading].model(budget)
        return engines[reading]

    def _new_engine(self, reading: DecisionReading | None) -> Predictor:
        model = replace(self.model, decision=self.model.decision.read_as(reading or LOOSE))
        draft, at = self.layout.widened(model, self._definition)
        forest = None
        if model.decision.is_forest:
            between = self._engines.get(None) if reading == LOOSE else None
            forest = between.forest if between and between.forest else model.decision.forest(at)
        return Predictor(*model.written(draft, at), forest.without_floors() if forest and reading else forest)

    def _at_home(self, index: Array, budget: Budget) -> Array:
        """Whether the original accepts each row where it is, as far as a forest's whole numbers tell."""
        if not (len(index) and self.model.decision.is_forest):
            return np.full(len(index), OPEN)
        accepts = self.engine(self._between, budget).model(budget).accepts
        return in_parts(accepts.verdicts, ExactTable(self._wide[index]), self._n_jobs, in_threads=True)

    def _accepts(self, index: Array) -> Array:
        """The original's answers. It rounds a projection by the whole table, so that is not cut up."""
        return self._all_answers[index] if self.model.projections else self.model.accepts(self.rows[index])

    @cached_property
    def _all_answers(self) -> Array:
        return self.model.accepts(self.rows)

    def _staying(self, engine: Predictor, index: Array, is_open: Array, budget: Budget) -> Array:
        """The places in `index` of the open rows that may stay, and that the original does accept."""
        places = np.flatnonzero(is_open)
        places = places[self._at_home(index[places], budget) != NO]
        places = places[self._accepts(index[places])]
        if not len(places) or not self._can_move:
            return places
        anyone = Predictor(replace(engine.definition, hypothesis=build.TRUE), engine.values)
        return places[anyone.best_response(self._wide[index[places]], budget).status == "accepted"]


def _as_verdicts(found: BestResponse) -> Array:
    return np.select([found.status == "unknown", found.status == "impossible"], [OPEN, NO], YES).astype(
        np.int8
    )
