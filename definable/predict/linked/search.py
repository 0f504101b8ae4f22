"""Each row's linear program, and where some columns are whole numbers, those of its branches.

A row's branches cover all its moves. One is closed once its floor is above the budget, or above what would be
worth spending beside the row's best move so far.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from definable.analysis.neighborhood.parts import (
    ColumnBound,
    FixedColumn,
    LinearRow,
    ListedValues,
    NormBall,
    OneHot,
    Part,
    Prices,
    RowCondition,
    WholeNumber,
)
from definable.numeric.floats import batches
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import NotRational
from definable.predict.arrays.truth import YES
from definable.predict.branch_and_bound.boxes import Columnar
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.linked.points import Instances, moves_at
from definable.predict.linked.program import LinearProgram
from definable.predict.linked.simplex import Vertices
from definable.predict.links import Links
from definable.runtime.budget import Budget
from definable.runtime.methods import NO_LIMIT
from definable.syntax import build

_LARGEST_MATRIX, _SMALL_MATRIX = 65_536, 4_096  # lines times columns
_WHOLE = 1e-6  # a value that is nearer to a whole number is rounded, and not branched on
_BRANCHES_A_ROUND = 1_024  # at least, where the rows have so many
_MOST_CELLS = 2**23  # in the ranges of the branches that wait


class LinkedSearch:
    @staticmethod
    def of(game: Game) -> LinkedSearch | None:
        moves, test = game.moves, game.halfspace
        if test is None or not test.weights.any():
            return None
        if not (links := Links.parts_of(moves)) and len(moves.of(NormBall) + moves.of(Prices)) < 2:
            return None
        whole = set(game.region.integers)
        if not all(_is_linear(part, whole) for part in moves.parts):
            return None
        norm = moves.cost.norm if moves.cost else None
        height = 1 + len(links) + (len(norm.columns) if norm and norm.p is None else 0)
        if (size := height * len(game.inputs)) > _LARGEST_MATRIX:
            return None
        try:
            with np.errstate(all="ignore"):
                return LinkedSearch(LinearProgram(game), size <= _SMALL_MATRIX)
        except NotRational:
            return None

    def __init__(self, program: LinearProgram, is_small: bool) -> None:
        self._program, self._is_small = program, is_small

    def run(self, findings: Findings, budget: Budget) -> None:
        """Only the branches need time, unless the program is large."""
        if findings.improving and self._program.norm is None:  # the program does not know the cost
            return
        index = findings.open_rows()
        may_move = self._program.geometry.may_move(findings.rows.only(index))
        findings.exclude(index[~may_move])
        if may_move.any():
            with np.errstate(all="ignore"):
                _Tree(self._program, findings, index[may_move]).run(budget, self._is_small)


def _is_linear(part: Part, whole: set[int]) -> bool:
    """Whether it is, but for columns that must be whole numbers."""
    if isinstance(part, (ColumnBound, FixedColumn, LinearRow, Prices, RowCondition)):
        return True
    if isinstance(part, NormBall):
        return part.p is build.ONE
    is_discrete = isinstance(part, ListedValues) or (
        isinstance(part, (WholeNumber, OneHot)) and not part.or_stays
    )
    return is_discrete and whole.issuperset(part.columns)


@dataclass
class _Branches(Columnar):
    index: Array  # of its row in the findings
    floor: Array  # of its cost, or nan
    low: Array  # the range of each whole column
    high: Array

    def __len__(self) -> int:
        return len(self.index)


class _Tree:
    def __init__(self, program: LinearProgram, findings: Findings, index: Array) -> None:
        self._program, self._findings, self._index = program, findings, index
        self._is_unsure = np.zeros(len(findings.rows), bool)  # a branch was neither closed nor split
        self._children: list[_Branches] = []
        is_strict = bool(findings.game.halfspace and findings.game.halfspace.strict)
        # A move that clears the boundary is quicker to check. Only the exact vertex can win a tie.
        self._is_exact_first = findings.wants_points and not (findings.wants_margin or is_strict)

    def run(self, budget: Budget, is_small: bool) -> None:
        findings, index = self._findings, self._index
        ends = np.full((len(self._program.whole), len(index)), np.inf)
        limit = NO_LIMIT if is_small else budget
        self._explore(_Branches(index, np.zeros(len(index)), -ends, ends), limit)
        while self._children:
            waiting, self._children = _Branches.joined(self._children), []
            if budget.expired or waiting.low.size > _MOST_CELLS:
                self._is_unsure[waiting.index] = True
            elif len(waiting := waiting.take(~self._is_closed(waiting))):
                is_due = self._cheapest(waiting)
                self._children.append(waiting.take(~is_due))
                self._explore(waiting.take(is_due), limit)
        findings.exclude(settled := index[~self._is_unsure[index]])
        if self._program.norm:
            findings.cheapest[settled] |= np.isfinite(findings.cost[settled])

    def _cheapest(self, waiting: _Branches) -> Array:
        """Each row's branches with the lowest floors, and of those the newest. All rows get as many."""
        order = np.lexsort((-np.arange(len(waiting)), waiting.floor, waiting.index))
        ranks = np.empty(len(waiting), int)
        ranks[order] = np.arange(len(order)) - np.searchsorted(waiting.index[order], waiting.index[order])
        is_due: Array = ranks <= max(_BRANCHES_A_ROUND, len(ranks) // 8) // np.count_nonzero(ranks == 0)
        return is_due

    def _ceilings(self, index: Array) -> Array:
        """A floor above this shows that no move of a branch is wanted. It is −∞ if none is in any case."""
        findings, program = self._findings, self._program
        has_move = findings.verdicts[index] == YES
        if not (findings.wants_points and program.norm and has_move.any()):
            return np.where(has_move, -np.inf, np.inf)
        caps = findings.worthwhile(index)
        return np.where(caps < 0, -np.inf, program.radius(caps))

    def _is_closed(self, branches: _Branches) -> Array:
        ceilings = self._ceilings(branches.index)
        return np.asarray((branches.floor > ceilings) | (branches.floor == np.inf) | (ceilings == -np.inf))

    def _explore(self, branches: _Branches, budget: Budget) -> None:
        for batch in batches(len(branches), self._program.batch):
            if budget.expired:
                self._is_unsure[branches.index[batch]] = True
                continue
            left = self._solved(branches.view(batch), self._is_exact_first)
            if len(left):
                self._is_unsure[self._solved(left, not self._is_exact_first).index] = True

    def _solved(self, branches: _Branches, is_exact: bool) -> _Branches:
        """Solve their programs, and offer the moves. Returns those that are neither closed nor split."""
        program, findings, index = self._program, self._findings, branches.index
        instances = program.instances(
            findings.rows.only(index), index, (branches.low, branches.high), is_exact
        )
        limits = np.minimum(program.radius(instances.budgets), self._ceilings(index))
        vertices, floors = program.solve(instances, limits, findings.wants_margin and not is_exact)
        branches.floor = np.where(floors > limits, np.inf, np.fmax(floors, branches.floor))
        is_left = branches.floor < np.inf
        if len(chosen := np.flatnonzero(vertices.is_feasible & is_left)):
            is_left[self._offered_or_split(branches, vertices, instances, chosen, is_exact)] = False
        return branches.take(is_left & ~self._is_closed(branches))

    def _offered_or_split(
        self, branches: _Branches, vertices: Vertices, instances: Instances, chosen: Array, is_exact: bool
    ) -> Array:
        """Returns the places of the branches that were split."""
        links, whole, split = self._program.links, self._program.whole, chosen[:0]
        points, is_tight, is_free = moves_at(vertices, instances, chosen, is_exact)
        is_tight = is_tight[:, -len(links) :] | links.is_equation
        is_tight[:, :-1] &= ~links.is_strict[:-1]
        is_tight[:, -1] &= is_exact
        if len(whole):
            values = points[:, whole]
            points[:, whole], is_free[:, whole] = np.rint(values) + 0.0, False
            offsets = np.abs(values - points[:, whole])
            is_split = offsets.max(axis=1) > _WHOLE
            lines, split = offsets[is_split].argmax(axis=1), chosen[is_split]
            self._split(branches.take(split), lines, np.floor(values[is_split, lines]))
            chosen, points, is_tight, is_free = (a[~is_split] for a in (chosen, points, is_tight, is_free))
        if len(chosen):
            moves = links.met(instances.rows.only(chosen), points, is_tight, is_free)
            self._findings.offer_table(branches.index[chosen], moves)
        return split

    def _split(self, parents: _Branches, lines: Array, last: Array) -> None:
        """The whole column on each line goes up to `last`, or beyond it."""
        if len(each := np.arange(len(parents))):
            below, above = parents, parents.take(each)
            below.high[lines, each], above.low[lines, each] = last, last + 1
            self._children += [below, above]
