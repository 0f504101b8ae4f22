"""One hypothesis, compiled for arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from definable.algebra.reals import Value
from definable.budget import Budget
from definable.errors import Undecided
from definable.logic.evaluate import approximate, bind
from definable.logic.strategic import label_formula, staying_put, winning_move
from definable.predict.check import OPEN, YES, Check
from definable.predict.response import BestResponse
from definable.predict.rounding import Array
from definable.predict.rows import Rows
from definable.solve.decide import satisfy, truth_at
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.walk import substitute
from definable.tables.points import check_domain, ordered_array


class Predictor:
    def __init__(self, definition: Definition, values: Sequence[Value]) -> None:
        self.definition, self.values = definition, tuple(values)

    def _filled(self, formula: Any) -> Any:
        return substitute(formula, bind(self.definition.parameters, self.values))

    def _rows(self, X: Any, budget: Budget) -> Rows:
        rows = Rows.of(ordered_array(self.definition, X))
        left = np.flatnonzero(
            Check(self.definition.input_domain, self.definition.inputs).verdicts(rows) != YES
        )
        check_domain(self.definition, [rows.point(row) for row in left], budget, left.tolist())
        return rows

    def verdicts(self, X: Any, budget: Budget, n_jobs: int | None = None) -> Array:
        rows, formula = self._rows(X, budget), self._filled(label_formula(self.definition))
        verdicts = Check(formula, self.definition.inputs).verdicts(rows)
        for row in np.flatnonzero(verdicts == OPEN):
            verdict = truth_at(formula, dict(zip(self.definition.inputs, rows.point(row))), budget)
            verdicts[row] = OPEN if verdict is None else verdict
        return verdicts

    def predict(self, X: Any, budget: Budget, n_jobs: int | None = None) -> Array:
        verdicts = self.verdicts(X, budget, n_jobs)
        if (verdicts == OPEN).any():
            raise Undecided("some rows are undecided", np.array([False, True, None])[verdicts])
        return verdicts == YES

    def best_response(self, X: Any, budget: Budget, n_jobs: int | None = None) -> BestResponse:
        d, rows = self.definition, self._rows(X, budget)
        stays = d.hypothesis if d.neighborhood is None else build.and_(d.hypothesis, staying_put(d))
        status = np.where(
            Check(self._filled(stays), d.inputs).verdicts(rows) == YES, "accepted", "impossible"
        )
        points, exact = rows.floats.copy(), {}
        for row in np.flatnonzero(status != "accepted").tolist() if d.neighborhood else ():
            answer = satisfy(
                substitute(self._filled(winning_move(d)), bind(d.inputs, rows.point(row))), budget
            )
            status[row] = {True: "moved", False: "impossible", None: "unknown"}[answer.satisfiable]
            if answer.satisfiable:
                exact[row] = tuple(answer.model.get(v, x) for v, x in zip(d.moved, rows.point(row)))
                points[row] = list(map(approximate, exact[row]))
        cost = np.where(status == "accepted", 0.0, np.nan)
        return BestResponse([v.name for v in d.inputs], points, status, cost, cost == 0, exact)
