"""One hypothesis, compiled for arrays. As in `model.py`, the searches are imported late."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from definable.algebra.reals import Value
from definable.analysis.form import class_form
from definable.errors import Undecided
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import OPEN, YES, BulkTruth
from definable.predict.exact_moves import ExactMoves
from definable.predict.margin import add_margins
from definable.predict.methods.straight import BY_CLOSED_FORM
from definable.predict.model import Model
from definable.predict.response import ACCEPTED, IMPOSSIBLE, MOVED, STATUSES, UNKNOWN, BestResponse, leeway
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, dropped_methods
from definable.runtime.parallel import job_count
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.tables.blocks import read_decimals
from definable.tables.frames import GivenRows
from definable.tables.points import check_domain, ordered_array

if TYPE_CHECKING:
    from definable.predict.findings import Findings
    from definable.predict.trees.forest import Forest

_COMPILE_SHARE, _COMPILE_SECONDS = 0.25, 5.0
_FIRST_GROUP_SHARE = 0.8
_FEW_ROWS = 1_000  # without a margin, these are worth the search for moves in round numbers


class Predictor:
    """Compiled on first use. It pickles without what it has compiled."""

    def __init__(
        self,
        definition: Definition,
        values: Sequence[Value],
        forest: Forest | None = None,
    ) -> None:
        """With a forest, that must accept a point besides the definition's hypothesis."""
        self.forest = forest
        self.definition, self.values = definition, tuple(values)
        self._compiled: tuple[Model, float] | None = None  # with the seconds that it was allowed

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.definition, self.values, self.forest)

    def predict(self, X: Any, budget: Budget, n_jobs: int | None = None) -> Array:
        verdicts = self.verdicts(X, budget, n_jobs)
        if len(left := np.flatnonzero(verdicts == OPEN)):
            raise Undecided(
                f"{len(left):,} of {len(verdicts):,} rows are undecided, the first being row {left[0] + 1}: "
                "allow more `time`, or take the other labels from this error's `labels`",
                np.array([False, True, None])[verdicts],
            )
        return verdicts == YES

    def verdicts(self, X: Any, budget: Budget, n_jobs: int | None = None) -> Array:
        """1 for accepted, 0 for proved not to be, -1 for unknown."""
        job_count(n_jobs)  # a bad value is an error even if no row needs the solver
        model = self.model(budget)
        if (verdicts := self._at_a_glance(model, X)) is not None:
            return verdicts
        rows = self._rows(X, budget)
        if model.schedule is None:
            return self._stays(model, rows, budget, n_jobs)
        closed_form = model.schedule.closed_form
        if closed_form:
            verdicts = closed_form.verdicts(rows)
        elif model.schedule.game.is_box_game:  # its search finds the rows that stay as quickly
            verdicts = np.full(len(rows), OPEN, np.int8)
        else:
            verdicts = np.where(self._evaluated(model, rows, n_jobs) == YES, YES, OPEN).astype(np.int8)
        for left, found in _in_turn(model, rows, np.flatnonzero(verdicts == OPEN), None, budget, n_jobs):
            verdicts[left] = found.verdicts
        if model.schedule.game.is_box_game and len(left := np.flatnonzero(verdicts == OPEN)):
            verdicts[left[self._evaluated(model, rows[left], n_jobs) == YES]] = YES
        return verdicts

    def best_response(
        self, X: Any, budget: Budget, n_jobs: int | None = None, margin: float = 0
    ) -> BestResponse:
        """With a `margin` of 1, a linear model's moves still win once they are rounded to float32."""
        job_count(n_jobs)
        rows = self._rows(X, budget)
        response = self.respond(replace(rows, floats=rows.floats.copy()), budget, n_jobs, margin)
        _hold_inexact_moves(response)
        return replace(response, given=GivenRows.of(self.definition, X))

    def respond(
        self,
        rows: ExactTable,
        budget: Budget,
        n_jobs: int | None,
        margin: float = 0,
        settled: Counter[Reason] | None = None,
        total: int = 0,
    ) -> BestResponse:
        """For checked rows. Its `exact` omits the moves in which only the row's own values are no floats.

        For a table of `total` rows that comes in blocks, `settled` counts those that each method has decided.
        """
        settled = Counter() if settled is None else settled
        exact = ExactMoves()
        with dropped_methods() as dropped:
            model = self.model(budget)
            codes, points, cost = _straight_responses(model, rows, margin, settled, total or len(rows))
            if len(left := np.flatnonzero(codes == UNKNOWN)):
                stays = self._stays(
                    model, rows.only(left), budget.part(0.5) if model.game else budget, n_jobs
                )
                codes[left], cost[left[stays == YES]] = np.array([IMPOSSIBLE, ACCEPTED, UNKNOWN])[stays], 0.0
                left = left[stays != YES]
            cheapest = ~np.isnan(cost)
            for index, found in _in_turn(model, rows, left, bool(margin), budget, n_jobs):
                if margin:
                    add_margins(found, margin)
                codes[index] = np.array([IMPOSSIBLE, MOVED, UNKNOWN])[found.verdicts]
                cost[index], is_close = found.game.reported(found.rows, found.cost)
                points[index], cheapest[index] = found.points, found.cheapest & is_close
                exact.include(found.exact, index)
                settled.update(found.settled)
        names, status = [variable.name for variable in self.definition.inputs], np.array(STATUSES).take(codes)
        reasons = tuple(
            replace(method, claim=f"{n:,} decided {method.claim}") for method, n in settled.items() if n
        )
        return BestResponse(
            names, rows, points, status, cost, cheapest, exact, reasons, dropped=tuple(dropped)
        )

    def are_winning(self, rows: ExactTable, moves: ExactTable, costs: Array) -> Array:
        """Whether evaluation proves each move to be allowed and accepted, at about that cost or less."""
        if (game := self.model(Budget(0)).game) is None:
            return np.zeros(len(rows), bool)
        won = game.wins.verdicts(rows, moves) == YES
        spent, _ = game.reported(rows[won], game.costs(rows[won], moves[won]))
        won[won] = ~(spent > (costs + leeway(costs))[won])
        return won

    def model(self, budget: Budget) -> Model:
        """It is compiled again only if a quantifier stayed, and there is now much more time."""
        share = budget.part(_COMPILE_SHARE, _COMPILE_SECONDS)
        seconds = share.left
        if self._compiled is None or (not self._compiled[0].is_final and seconds > 2 * self._compiled[1]):
            hypothesis = class_form(self.definition).hypothesis_at(self.values)
            filled_in = replace(
                self.definition, parameter_declarations=(), parameter_domain=build.TRUE, hypothesis=hypothesis
            )
            self._compiled = Model(filled_in, share, self.forest), seconds
        return self._compiled[0]

    @cached_property
    def _domain(self) -> BulkTruth:
        return BulkTruth(self.definition.input_domain, self.definition.inputs)

    def _at_a_glance(self, model: Model, X: Any) -> Array | None:
        """Looking for nan first would take as long as a linear model's labels do."""
        is_plain = (
            type(X) is np.ndarray and X.dtype == float and X.shape[1:] == (len(self.definition.inputs),)
        )
        if not is_plain or self.definition.input_domain is not build.TRUE:
            return None
        check = model.schedule.closed_form if model.schedule else model.accepts
        return check.at_a_glance(X) if check else None

    def _rows(self, X: Any, budget: Budget) -> ExactTable:
        read = read_decimals if isinstance(X, str | os.PathLike) else ordered_array
        return self.checked(read(self.definition, X), budget)

    def checked(self, array: Array, budget: Budget, skipped: int = 0) -> ExactTable:
        """Rows in the order of the inputs, which must be in the input domain. `skipped` rows came before."""
        rows = ExactTable.of(array)
        if self.definition.input_domain is not build.TRUE:
            for row in np.flatnonzero(self._domain.verdicts(rows) != YES).tolist():
                check_domain(self.definition, [rows.point(row)], budget, [skipped + row])
        return rows

    def _evaluated(self, model: Model, rows: ExactTable, n_jobs: int | None) -> Array:
        from definable.predict.shares import in_parts

        jobs = 1 if model.accepts.halfspace else n_jobs
        return in_parts(model.stays, rows, jobs, in_threads=model.forest is not None)

    def _stays(self, model: Model, rows: ExactTable, budget: Budget, n_jobs: int | None) -> Array:
        from definable.predict.methods.solver import Solver
        from definable.predict.schedule import solver_seconds

        verdicts = self._evaluated(model, rows, n_jobs)
        for seconds in solver_seconds(budget):
            if not len(left := np.flatnonzero(verdicts == OPEN)):
                break
            verdicts[left] = Solver(seconds, budget, n_jobs).truths(
                model.staying, model.definition.inputs, rows[left]
            )
        return verdicts


def _in_turn(
    model: Model, rows: ExactTable, index: Array, margin: bool | None, budget: Budget, n_jobs: int | None
) -> Iterator[tuple[Array, Findings]]:
    """Each group of these rows, once its methods have had their time. The last gets all that is left."""
    groups = model.schedules(rows, index)
    for place, (schedule, chosen) in enumerate(groups, 1):
        from definable.predict.shares import in_shares

        share = budget if place == len(groups) else budget.part(_FIRST_GROUP_SHARE)
        yield chosen, in_shares(model, schedule, rows.only(chosen), margin, share, n_jobs)


def _straight(task: tuple[Model, ExactTable, float], _: Budget) -> tuple[Array, Array, Array] | None:
    model, rows, margin = task
    return model.straight.respond(rows, margin) if model.straight and rows.is_rational else None


_STRAIGHT = Method("dual norm of the moves", _straight, "it is not a linear score under one norm")


def _straight_responses(
    model: Model, rows: ExactTable, margin: float, settled: Counter[Reason], total: int
) -> tuple[Array, Array, Array]:
    """Each row's status, point and cost, as far as a closed form gives them."""
    if model.game and (margin or total > _FEW_ROWS):
        found = _STRAIGHT.run((model, rows, margin))
        if not isinstance(found, Declined):
            settled[BY_CLOSED_FORM] += int(np.count_nonzero((found[0] == MOVED) | (found[0] == IMPOSSIBLE)))
            return found
    return np.full(len(rows), UNKNOWN, np.int8), rows.floats.copy(), np.full(len(rows), np.nan)


def _hold_inexact_moves(response: BestResponse) -> None:
    """Add the moves that leave a coordinate at a value that is no float, such as the decimal 0.1."""
    moves, exact = response.origins.moved_to(response.points), response.exact
    if moves.slack is not None:
        assert isinstance(exact, ExactMoves)
        rows = np.flatnonzero((response.status == "moved") & moves.slack.any(axis=1) & ~response.rounded)
        exact.hold(rows, moves[rows])
