"""The table of prediction methods, and the rounds in which they get the rows that are still open."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import LinearRow
from definable.logic.strategic import staying_put
from definable.numeric.floats import batches
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.arrays.truth import NO, YES, BulkTruth
from definable.predict.branch_and_bound.search import BranchAndBound
from definable.predict.branch_and_bound.thresholds import threshold
from definable.predict.convex.method import ConvexDuality
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.linked.search import LinkedSearch
from definable.predict.listing.search import Listing
from definable.predict.methods.dual_norm import closed_form
from definable.predict.methods.earth_mover import EarthMover
from definable.predict.methods.ellipsoid import Ellipsoid
from definable.predict.methods.kl_ball import Tilting
from definable.predict.methods.solver import Solver
from definable.predict.methods.straight import BY_CLOSED_FORM
from definable.predict.methods.ties import Ties
from definable.predict.networks.search import NetworkSearch
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Dropped, Method
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER, Node
from definable.syntax.scope import check_variables
from definable.syntax.walk import atoms, disjuncts, free_variables

if TYPE_CHECKING:
    from definable.eliminate.result import ClassElimination
    from definable.predict.trees.projected_search import ProjectedSearch
    from definable.predict.trees.search import TreeSearch

_MOST_ALTERNATIVES = 16
_FIRST_EFFORT, _EFFORT_GROWTH = 64, 8  # boxes a row
_FIRST_SECONDS, _SECONDS_GROWTH = 0.25, 4  # of the solver, for one row
_ROUNDS = 10
_QUICK_SEARCH = 0.15  # seconds; a search that took less goes on without waking the solver
_GOOD_PROGRESS = 0.5  # as does one that left less than this share of its rows
_SOLVER_START = 1.0  # seconds; less than this would go on starting its process
_ROWS_FOR_ELIMINATION, _ROWS_FOR_BOXES = 32, 1_000
# A few hard rows must not use up the time in which the other rows' moves get cheap.
_DECIDING_SHARES, _IMPROVING_SHARE, _LAST_IMPROVING_SHARE = (0.7, 0.9), 0.6, 0.95

_DUALITY = Reason("by convex duality", "Any multiplier gives a bound on the cost of an accepted move.")
_SEARCH = Reason(
    "by bounds on boxes of moves", "A checked move proves yes; refuted boxes that cover all moves, no."
)
_LISTING = Reason("by listing the moves", "Every move that could be allowed and cheaper was evaluated.")
_UNITS = Reason(
    "by bounds on a network's units", "A checked move proves yes; refuted branches that cover all moves, no."
)
_LEAVES = Reason(
    "by bounds on the trees' leaves",
    "A checked move proves yes; refuted boxes of cells that cover all moves, no.",
)
_TIES = Reason("in rational arithmetic", "If the cheapest accepted point is not allowed, none is.")
_IRRATIONAL_ROW = Declined("a row is not rational")
_SEARCH_GOES_ON = Declined("branch and bound is still making progress")
_BOXES_GO_FIRST = Declined("on a tiny network and many rows, branch and bound goes first")


class Schedule:
    """The methods as they were set up for one game, kept from call to call."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.eliminated: BulkTruth | None = None
        self._solvers: dict[_Recogniser, _Exact | None] = {}

    def with_moves(self, moves: MoveSet) -> Schedule:
        return Schedule(self.game.with_moves(moves))

    @cached_property
    def closed_form(self) -> BulkTruth | None:
        formula = CLOSED_FORM.run(self.game)
        return None if isinstance(formula, Declined) else BulkTruth(formula, self.game.inputs)

    def recognised(self, recogniser: _Recogniser) -> _Exact | None:
        if recogniser not in self._solvers:
            self._solvers[recogniser] = recogniser(self.game)
        return self._solvers[recogniser]

    @property
    def may_stay(self) -> Node:
        formula = staying_put(self.game.beside_forest)
        if formula.flags & QUANTIFIER and isinstance(transport := self.recognised(EarthMover.of), EarthMover):
            return transport.may_stay
        return formula

    @cached_property
    def _for_labels(self) -> Schedule:
        """Labels need no cost, and so are spared one that would be the only general test of a move."""
        game = self.game
        if not (game.region.is_sorted and game.region.has_rest):
            return self
        return self.with_moves(replace(game.moves, cost=None))

    def settled(self, rows: ExactTable, margin: bool | None, budget: Budget, n_jobs: int | None) -> Findings:
        """The rows' best responses, or only their labels if `margin` is None."""
        if margin is not None:
            return self._responses(rows, budget, n_jobs, margin)
        findings = Findings(self._for_labels.game, rows, wants_points=False)
        _Rounds(self._for_labels, findings, n_jobs).run(budget)
        return findings

    def _responses(self, rows: ExactTable, budget: Budget, n_jobs: int | None, margin: bool) -> Findings:
        findings = Findings(self.game, rows, wants_points=True, margin=margin)
        if self.closed_form:
            with findings.credit(BY_CLOSED_FORM):
                findings.exclude(np.flatnonzero(self.closed_form.verdicts(rows) == NO))
        for share in _DECIDING_SHARES if self.game.region.cost else (1.0,):
            findings.improving = False
            _Rounds(self, findings, n_jobs).run(budget.part(share))
            undecided, findings.improving = findings.is_open().any(), True
            improving = budget.part(_IMPROVING_SHARE if undecided else _LAST_IMPROVING_SHARE)
            _Rounds(self, findings, n_jobs).run(improving)
            if not undecided:
                break
        if findings.exact and not self._has_own_moves:
            Solver(_FIRST_SECONDS, budget, n_jobs).find_floats(findings)
        return findings

    @property
    def _has_own_moves(self) -> bool:
        """Whether a method has already looked for floats, so that the solver would only spend time on it."""
        if self.trees or self.listing or self.linked or any(map(self.recognised, _RECOGNISERS)):
            return True
        return bool(self.convex or (self.game.moves.of(LinearRow) and self.network))

    @cached_property
    def linked(self) -> LinkedSearch | None:
        return LinkedSearch.of(self.game)

    @cached_property
    def convex(self) -> ConvexDuality | None:
        return ConvexDuality.of(self.game)

    @cached_property
    def listing(self) -> Listing | None:
        return Listing.of(self.game)

    @cached_property
    def network(self) -> NetworkSearch | None:
        return None if self.game.forest else NetworkSearch.of(self.game)

    @cached_property
    def trees(self) -> TreeSearch | ProjectedSearch | None:
        if self.game.forest is None:
            return None
        from definable.predict.trees.projected import ProjectedForest  # these are slow to load
        from definable.predict.trees.projected_search import ProjectedSearch
        from definable.predict.trees.search import TreeSearch

        if isinstance(self.game.forest, ProjectedForest):
            return ProjectedSearch(self.game, self.game.forest)
        return TreeSearch.of(self.game)

    @cached_property
    def searches(self) -> list[BranchAndBound]:
        """One search for each alternative, since a union of halfspaces is easier one by one."""
        accepting = self.game.accepting
        parts = disjuncts(accepting)
        apart = 1 < len(parts) <= _MOST_ALTERNATIVES and not all(map(threshold, atoms(accepting)))
        return [BranchAndBound(self.game, part) for part in (parts if apart else [accepting])]


class _Rounds:
    """The methods take turns on the open rows, with more effort in each round."""

    def __init__(self, schedule: Schedule, findings: Findings, n_jobs: int | None) -> None:
        self._schedule, self._findings, self._n_jobs = schedule, findings, n_jobs
        self._hopeful = np.ones(len(findings.rows), bool)  # more effort may settle these
        self._effort, self._solver_share = _FIRST_EFFORT, 1.0
        self._listing_effort, self._seconds = _FIRST_EFFORT, _FIRST_SECONDS
        self._is_over = False  # no other method would do better on the open rows
        self._searched = 0.0, 0  # the seconds of the last search, and the rows that it was given

    def run(self, budget: Budget) -> None:
        methods = dict(METHODS)
        for seconds in solver_seconds(budget):
            self._seconds = seconds
            for method, reason in list(methods.items()):
                if self._is_over or not self._findings.is_open().any():
                    return
                with self._findings.credit(reason):
                    outcome = method.run(self, budget)
                if isinstance(outcome, Dropped):
                    self._hopeful[:] = False  # so that the solver does not wait for the search
                has_had_its_turn = reason in (_DUALITY, _UNITS, _TIES) and outcome is not _BOXES_GO_FIRST
                if isinstance(outcome, Dropped) or has_had_its_turn:  # a second one adds nothing
                    del methods[method]

    def by_leaves(self, budget: Budget) -> bool | None:
        if (search := self._schedule.trees) is None:
            return None
        self._is_over = not search.run(self._findings, budget, self._n_jobs)
        return True

    def exactly(self, recogniser: _Recogniser) -> bool | None:
        if (solver := self._schedule.recognised(recogniser)) is None:
            return None
        solver.run(self._findings)
        return True

    def by_duality(self, recogniser: _Recogniser) -> bool | Declined | None:
        with suppress(NotRational):
            if self._findings.rows.is_rational:
                return self.exactly(recogniser)
        return _IRRATIONAL_ROW

    def by_linear_program(self, budget: Budget) -> bool | Declined | None:
        if not self._findings.rows.is_rational:
            return _IRRATIONAL_ROW
        if (search := self._schedule.linked) is None:
            return None
        search.run(self._findings, budget)
        return True

    def by_convex_program(self, budget: Budget) -> bool | None:
        if (method := self._schedule.convex) is None:
            return None
        method.run(self._findings, budget)
        return True

    def by_listing(self, budget: Budget) -> bool | Declined | None:
        effort, game = self._listing_effort, self._findings.game
        self._listing_effort *= _EFFORT_GROWTH
        if effort == _FIRST_EFFORT and game.forest and not game.region.has_rest:
            return Declined("without rules between columns, the search of the trees goes first")
        if (listing := self._schedule.listing) is None:
            return None
        if effort == _FIRST_EFFORT and listing.plan.followers and self._schedule.linked:
            return Declined("where columns follow from others, the linear program goes first")
        listing.run(self._findings, effort, budget)
        return True

    def by_units(self, budget: Budget) -> bool | Declined | None:
        if (search := self._schedule.network) is None:
            return None
        if self._findings.improving and self._findings.game.region.has_general_cost:
            return Declined("the cost is not a norm")
        is_early = not self._findings.wants_points and not self._searched[1]
        if is_early and search.is_tiny and len(self._findings.open_rows()) >= _ROWS_FOR_BOXES:
            return _BOXES_GO_FIRST
        search.run(self._findings, budget if search.is_complete else budget.part(0.5), self._n_jobs)
        return True

    def by_search(self, budget: Budget) -> bool | None:
        findings, started = self._findings, time.monotonic()
        before = np.count_nonzero(findings.is_open())
        if not len(index := np.flatnonzero(findings.is_open() & self._hopeful)):
            return None
        budget.note(f"searching {len(index):,} rows")
        blind = bool(findings.game.winning.flags & QUANTIFIER)  # no point can be checked, so one look will do
        stuck, tired = np.zeros((2, len(index)), bool)
        for search in self._schedule.searches:
            still = np.flatnonzero(findings.is_open(index))
            outcome = search.run(findings, index[still], 0 if blind else self._effort, budget)
            stuck[still] |= outcome.stuck
            tired[still] |= outcome.tired
        findings.exclude(index[~stuck & ~tired])
        self._hopeful[index] = tired & (not blind)
        self._effort *= 1 if budget.expired else _EFFORT_GROWTH
        self._searched = time.monotonic() - started, int(before)
        return True

    def _search_goes_on(self, index: Array) -> bool:
        took, before = self._searched
        is_promising = took < _QUICK_SEARCH or len(index) < _GOOD_PROGRESS * before
        return is_promising and bool(self._hopeful[index].any())

    def by_elimination(self, budget: Budget) -> bool | Declined:
        """The class is eliminated once, when enough rows are left to pay for it."""
        schedule, findings, index = self._schedule, self._findings, self._findings.open_rows()
        if self._search_goes_on(index):
            return _SEARCH_GOES_ON
        if findings.improving:
            return Declined("it finds no moves")
        if schedule.eliminated is None:
            if len(index) < _ROWS_FOR_ELIMINATION:
                return Declined("too few rows are left to pay for it")
            budget.check()
            if isinstance(result := _ELIMINATING.run(schedule.game.definition, budget), Declined):
                return Declined(result.reason)
            schedule.eliminated = BulkTruth(result.definition.hypothesis, schedule.game.inputs)
        for batch in batches(len(index), _ROWS_FOR_ELIMINATION * 32):
            budget.check()
            verdicts = schedule.eliminated.verdicts(findings.rows[index[batch]])
            findings.exclude(index[batch][verdicts == NO])
            if not findings.wants_points:
                findings.verdicts[index[batch][verdicts == YES]] = YES
        return True

    def by_solver(self, budget: Budget) -> bool | Declined:
        findings, index = self._findings, self._findings.open_rows()
        if self._search_goes_on(index):
            return _SEARCH_GOES_ON
        if self._hopeful[index].any():  # the search has more to do, so they share the time
            budget = budget.part(0.5, max(self._searched[0], _SOLVER_START) * self._solver_share)
        budget.note(f"solving {len(index):,} rows")
        in_order = index[np.argsort(self._hopeful[index], kind="stable")]
        Solver(self._seconds, budget, self._n_jobs).settle(findings, in_order)
        self._solver_share = 1.0 if len(findings.open_rows()) < 0.9 * len(index) else 0.25
        return True


_Exact = Tilting | EarthMover | Ellipsoid | Ties
_Recogniser = Callable[[Game], _Exact | None]
_RECOGNISERS: tuple[_Recogniser, ...] = (Tilting.of, EarthMover.of, Ellipsoid.of, Ties.of)


def _closed_form(game: Game, _: Budget) -> Node | None:
    if (formula := closed_form(game)) is not None:
        check_variables(free_variables(formula), game.inputs)
    return formula


def _eliminated(definition: Definition, budget: Budget) -> ClassElimination:
    from definable.crosscheck.elimination import checked_elimination  # a sixth of a small command's start

    return checked_elimination(definition, budget)


def _dual(name: str, recogniser: _Recogniser, moves: str) -> Method[_Rounds, bool]:
    otherwise = f"it is not a linear score under {moves}"
    return Method(name, lambda rounds, _: rounds.by_duality(recogniser), otherwise)


# It becomes a formula when the model is compiled, and so comes before the table.
CLOSED_FORM: Method[Game, Node] = Method(
    "dual norm", _closed_form, "it is not a linear score under balls and bounds on separate columns"
)
_ELIMINATING = Method("the formula", _eliminated, share=0.15, at_most=1.5)

# Each method, with the reason that it gives for the rows that it decides.
METHODS: dict[Method[_Rounds, bool], Reason] = {
    Method("listing", _Rounds.by_listing, "a column has endlessly many values", share=0.8): _LISTING,
    Method("trees", _Rounds.by_leaves, "it is not a sum of trees, or one large tree"): _LEAVES,
    _dual("KL dual", Tilting.of, "a KL ball"): _DUALITY,
    _dual("earth mover", EarthMover.of, "an earth mover ball"): _DUALITY,
    _dual("ellipsoid", Ellipsoid.of, "a positive definite quadratic cost"): _DUALITY,
    Method(
        "linear program",
        _Rounds.by_linear_program,
        "it is not a linear score under linked columns and prices",
        share=0.8,
    ): _DUALITY,
    Method(
        "convex program", _Rounds.by_convex_program, "it is not a linear score under convex limits", share=0.9
    ): _DUALITY,
    Method("networks", _Rounds.by_units, "it is not a network of ReLU units", share=0.95): _UNITS,
    Method("branch and bound", _Rounds.by_search, "more effort would settle no row", share=0.8): _SEARCH,
    Method(
        "ties", lambda rounds, _: rounds.exactly(Ties.of), "the cheapest move has no rational form"
    ): _TIES,
    Method("elimination", _Rounds.by_elimination): Reason("by quantifier elimination"),
    Method("solver", _Rounds.by_solver): Reason("by the solver"),
}


def solver_seconds(budget: Budget) -> Iterator[float]:
    """The solver's time for one row in each round, so that a hard row does not starve the others."""
    for turn in range(_ROUNDS):
        if turn and budget.expired:
            return
        yield _FIRST_SECONDS * _SECONDS_GROWTH**turn
