"""The order in which the methods get the rows that are still open."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from definable.budget import Budget
from definable.predict.check import NO, OPEN, Check
from definable.predict.closed_form import closed_form
from definable.predict.cuts import threshold
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.rounding import Array
from definable.predict.rows import Rows
from definable.predict.search import Search
from definable.predict.solving import Solver
from definable.predict.ties import Ties
from definable.syntax.nodes import QUANTIFIER
from definable.syntax.walk import atoms, disjuncts

_MOST_ALTERNATIVES = 16
_FIRST_EFFORT, _EFFORT_GROWTH = 64, 8  # boxes a row
_FIRST_SECONDS, _SECONDS_GROWTH = 0.25, 4  # of the solver, for one row
_ROUNDS = 10
_SOLVER_START = 0.5  # seconds; a search that took less goes on without waking the solver


class Schedule:
    def __init__(self, game: Game) -> None:
        self.game = game
        formula = closed_form(game)
        self._closed_form = formula and Check(formula, game.inputs)

    def verdicts(self, rows: Rows, budget: Budget, n_jobs: int | None) -> Array:
        if self._closed_form is None:
            return self._decided(Findings(self.game, rows, wants_points=False), budget, n_jobs).verdicts
        verdicts = self._closed_form.verdicts(rows)
        if len(left := np.flatnonzero(verdicts == OPEN)):
            verdicts[left] = self._decided(Findings(self.game, rows[left], False), budget, n_jobs).verdicts
        return verdicts

    def responses(self, rows: Rows, budget: Budget, n_jobs: int | None) -> Findings:
        findings = Findings(self.game, rows, wants_points=True)
        if self._closed_form:
            findings.exclude(np.flatnonzero(self._closed_form.verdicts(rows) == NO))
        self._decided(findings, budget, n_jobs).improving = True
        self._decided(findings, budget.part(0.9), n_jobs)
        if findings.exact and not self._direct:
            Solver(_FIRST_SECONDS, budget, n_jobs).find_floats(findings)
        return findings

    @cached_property
    def _searches(self) -> list[Search]:
        """One for each alternative, since a union of halfspaces is easier one by one."""
        accepting = self.game.accepting
        parts = disjuncts(accepting)
        apart = 1 < len(parts) <= _MOST_ALTERNATIVES and not all(map(threshold, atoms(accepting)))
        return [Search(self.game, part) for part in (parts if apart else [accepting])]

    @cached_property
    def _direct(self) -> Ties | None:
        return Ties.of(self.game)

    def _decided(self, findings: Findings, budget: Budget, n_jobs: int | None) -> Findings:
        hopeful = np.ones(len(findings.rows), bool)  # more effort may settle these
        solver_share = 1.0
        for turn, seconds in enumerate(solver_seconds(budget)):
            started = time.monotonic()
            self._search(findings, hopeful, _FIRST_EFFORT * _EFFORT_GROWTH**turn, budget.part(0.8))
            if turn == 0 and self._direct:
                self._direct.run(findings)
            index, took = findings.open_rows(), time.monotonic() - started
            if not len(index):
                break
            going_on = hopeful[index].any()
            if going_on and took < _SOLVER_START:
                continue
            share = budget.part(0.5, took * solver_share) if going_on else budget
            budget.note(f"solving {len(index):,} rows")
            Solver(seconds, share, n_jobs).settle(findings, index[np.argsort(hopeful[index], kind="stable")])
            solver_share = 1.0 if len(findings.open_rows()) < 0.9 * len(index) else 0.25
        return findings

    def _search(self, findings: Findings, hopeful: Array, effort: int, budget: Budget) -> None:
        index = np.flatnonzero(findings.is_open() & hopeful)
        if not len(index):
            return
        budget.note(f"searching {len(index):,} rows")
        blind = bool(self.game.winning.flags & QUANTIFIER)  # no point can be checked, so one look is enough
        stuck, tired = np.zeros((2, len(index)), bool)
        for search in self._searches:
            still = np.flatnonzero(findings.is_open(index))
            outcome = search.run(findings, index[still], 1 if blind else effort, budget)
            stuck[still] |= outcome.stuck
            tired[still] |= outcome.tired
        findings.exclude(index[~stuck & ~tired])
        hopeful[index] = tired & (not blind)


def solver_seconds(budget: Budget) -> Iterator[float]:
    """The solver's time for one row in each round, so that a hard row does not starve the others."""
    for turn in range(_ROUNDS):
        if turn and budget.expired:
            return
        yield _FIRST_SECONDS * _SECONDS_GROWTH**turn
