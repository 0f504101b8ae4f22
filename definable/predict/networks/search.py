"""Branch and bound on the units of a network, for many rows at once."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from definable.analysis.neighborhood.parts import LinearRow
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, down, up
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry
from definable.predict.branch_and_bound.goal import score_of
from definable.predict.branch_and_bound.support_function import Slope, out_of_reach
from definable.predict.branch_and_bound.thresholds import threshold
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.links import Links
from definable.predict.networks.bounds import Origin, Plane, Prover, StepSet, chord_slopes, clipped
from definable.predict.networks.moves import Mover, steps_in
from definable.predict.networks.network import Network
from definable.predict.networks.relaxation import NetworkRelaxation
from definable.predict.teamwork import MoveBoard, hand_over
from definable.runtime.budget import Budget
from definable.runtime.forks import SpareCores, spare_cores
from definable.runtime.parallel import one_blas_thread
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, Op
from definable.syntax.walk import atoms

_CELLS = 2**15  # branches times units and columns, in one pass
# Rows times units and columns, in one search. At first most rows are easy, and a block should fit the cache.
_FIRST_BLOCK_CELLS, _BLOCK_CELLS = 2**17, 2**20
_MOST_CELLS = 2**22  # in the branches that wait
_FIRST_EFFORT, _IMPROVING_EFFORT, _EFFORT_GROWTH = 4, 16, 8  # passes a row, when the rows fill several blocks
_BATCHES_A_FORK = 2
_KEPT_BYTES = 60 * 2**20
_FEW_UNITS, _FEW_COLUMNS = 8, 2
_TURNS = 12  # of the relaxation in one pass, and more for branches that have not split for a while
_PATIENCE = 24  # passes without a split, after which a branch is stuck
_MOST_STUCK = 8  # branches a row
_COARSE = 0.02  # of a typical step: such a misfit gets every other split, and in a category each
_NEARLY_WHOLE = 1e-3
_PRETENCE = 0.3  # the weight in the blame of an output that is above relu of its input
_SHRINKING = 0.55  # chords that fell to this share of their height will fall further without a split
_WORTH_SPLITTING = 0.7  # the share of a bound for which chords must be to blame

Kind = TypeVar("Kind", bound=Boxes)


@dataclass
class Branches(Boxes):
    """Boxes with a range for each unit's input. A split puts an end of a range at 0."""

    low: Array
    high: Array
    state: Array  # of the relaxation
    pace: Array
    idle: Array  # the passes since the last split


class NetworkSearch:
    @staticmethod
    def of(game: Game) -> NetworkSearch | None:
        """The game has no forest. The inputs of its hypothesis stand for the moved values."""
        region, accepting = game.region, game.accepts.formula
        if game.moves.has_quantifier or accepting.flags & QUANTIFIER:
            return None
        if any(test.op is Op.EQ or threshold(test) for test in atoms(accepting)):
            return None
        if any(ball.norm and ball.norm.p not in (1, 2) for ball in region.balls):
            return None
        links = Links.of(game.moves)
        if game.halfspace and not links:
            return None
        network = Network.of(score_of(accepting), game.inputs, game.moves.at.fixed, links.forms(game.inputs))
        return NetworkSearch(game, network, links) if network else None

    def __init__(self, game: Game, network: Network, links: Links) -> None:
        # Once glibc has freed a block, it keeps twice that much for reuse. Until then it would give back the
        # arrays of every pass and map them again, which takes a quarter of the search's time.
        np.empty(_KEPT_BYTES // 2, np.uint8)
        region, self.links = game.region, links
        is_moving = np.array([not region.is_immutable(column) for column in range(len(game.inputs))])
        self.prover, self.geometry = Prover(network, is_moving), Geometry(region)
        self.constants = Terms([*network.constants, build.ONE], game.inputs)
        self.is_boxed = is_moving.copy()
        for norm in filter(None, (ball.norm for ball in region.balls)):
            bounded = [region.lower[j] or region.upper[j] or j in region.integers for j in norm.columns]
            self.is_boxed[norm.columns] = list(map(bool, bounded))
        self.width = len(network) + len(is_moving)
        self.is_tiny = len(network) <= _FEW_UNITS and is_moving.sum() <= _FEW_COLUMNS and not links
        # Otherwise some part of the neighborhood is left out of the bounds.
        self.is_complete = not region.changes and len(region.rest) <= len(game.moves.of(LinearRow))

    def run(self, findings: Findings, budget: Budget, n_jobs: int | None) -> None:
        """Easy rows are settled in every block before any block gets much time."""
        index, cells = findings.open_rows(), _FIRST_BLOCK_CELLS
        effort = _IMPROVING_EFFORT if findings.improving else _FIRST_EFFORT
        with np.errstate(all="ignore"), one_blas_thread(), spare_cores(n_jobs) as cores:
            while len(index) and not budget.expired:
                budget.note(f"searching {len(index):,} rows")
                blocks = np.array_split(index, min(len(index), 1 + len(index) * self.width // cells))
                limit = effort if len(blocks) > 1 else np.inf
                tired = [
                    _Search(self, findings, part, budget, cores).run(limit)
                    for part in blocks
                    if not budget.expired
                ]
                index = np.concatenate([index[:0], *tired]) if len(blocks) > 1 else index[:0]
                cells, effort = _BLOCK_CELLS, effort * _EFFORT_GROWTH


class _Search:
    """One block of rows. Each gets the same number of passes, which doubles until all are settled."""

    def __init__(
        self,
        method: NetworkSearch,
        findings: Findings,
        index: Array,
        budget: Budget,
        cores: SpareCores | None,
    ) -> None:
        self._method, self._findings, self._index = method, findings, index
        self._prover, self._geometry, self._budget, self._cores = (
            method.prover,
            method.geometry,
            budget,
            cores,
        )
        self._batch = max(16, _CELLS // method.width)
        self._seen, self._stuck = np.zeros((2, len(index)), int)
        self._frame, self._roots = self._geometry.start(findings.rows[index], index)
        self._board: MoveBoard | None = None

    def run(self, effort: float) -> Array:
        """Returns the open rows that more effort may settle."""
        findings, index = self._findings, self._index
        is_tired, stuck = self._explore(self._opening(), [], _FIRST_EFFORT, effort)
        findings.exclude(index[~is_tired & (stuck == 0) & findings.is_open(index)])
        return index[is_tired & findings.is_open(index)]

    def _explore(
        self, stack: list[Branches], parked: list[Branches], limit: int, effort: float
    ) -> tuple[Array, Array]:
        """Which rows still have some of these branches, and how many each has lost as stuck.

        A free core takes every other branch. The `parked` ones wait for a higher `limit` on a row's passes.
        """
        findings, index, cores, helpers = self._findings, self._index, self._cores, []
        since = time.monotonic() if effort < np.inf else 0.0  # one of many blocks must itself prove long
        while not self._budget.expired:
            if not stack and parked and limit < effort:
                stack, parked, limit = self._affordable(parked), [], 2 * limit
            if not stack:
                break
            if cores and _fill(stack + parked, _BATCHES_A_FORK * self._batch) and cores.is_free(since):
                self._board = self._board or MoveBoard(findings, index)
                (stack, others), (parked, later) = _dealt(stack), _dealt(parked)
                work = partial(self._explore, others, later, limit, effort)
                helpers.append(hand_over(cores, findings, index, work, self._budget))
            branches = Branches.popped(stack, self._batch)
            owners = branches.owner
            if self._board:
                self._board.read(owners)
            is_wanted = findings.is_open(index[owners]) & (self._stuck[owners] < _MOST_STUCK)
            is_due = is_wanted & (self._seen[owners] < limit)
            if (waits := is_wanted & ~is_due).any():
                parked.append(branches.take(waits))
            if is_due.any():
                stack += filter(len, self._pass(branches if is_due.all() else branches.take(is_due)))
            if self._board:
                self._board.post(owners)
        is_tired = np.zeros(len(index), bool)
        for branches in (*stack, *parked):
            is_tired[branches.owner] = True
        for finish in helpers:
            also_tired, also_stuck = finish()
            is_tired, self._stuck = is_tired | also_tired, np.maximum(self._stuck, also_stuck)
        return is_tired, self._stuck

    def _affordable(self, parked: list[Branches]) -> list[Branches]:
        """It gives up the rows with the most branches, if memory would not hold them all."""
        counts = sum((np.bincount(part.owner, minlength=len(self._index)) for part in parked), 0 * self._seen)
        order = np.argsort(counts)
        self._stuck[order[np.cumsum(counts[order]) * self._method.width > _MOST_CELLS]] = _MOST_STUCK
        return parked

    def _opening(self) -> list[Branches]:
        """Attack every row, and give a root to each that is still open."""
        findings, method, rows = self._findings, self._method, self._findings.rows[self._index]
        least, most = method.constants.bounds(rows)
        sources = np.vstack([self._frame.x, 0.5 * least + 0.5 * most])
        slack = np.vstack(
            [self._frame.slack if len(self._frame.slack) else 0 * self._frame.x, np.abs(most - least)]
        )
        self._mover = Mover(
            findings, self._geometry, self._prover, method.links, self._frame, self._roots, sources
        )
        self._mover.attack()
        boxes = self._roots.take(findings.is_open(self._index[self._roots.owner]))
        frame = self._frame.take(boxes.owner)
        boxes, frame, steps = self._tightened(boxes, frame)
        origin, (low, high), is_usable = self._prover.origin(
            sources[:, boxes.owner], slack[:, boxes.owner], steps
        )
        self._origin = Origin(*np.zeros((2, len(origin.base), len(self._index))))
        self._origin.base[:, boxes.owner], self._origin.noise[:, boxes.owner] = origin.base, origin.noise
        self._stuck[boxes.owner[~is_usable]] = _MOST_STUCK
        if not is_usable.any():
            return []
        gauges, (bottom, top) = self._prover.network.gauges, method.links.ends(rows[boxes.owner])
        low[gauges], high[gauges] = np.maximum(low[gauges], bottom), np.minimum(high[gauges], top)
        self._relaxation = NetworkRelaxation(self._prover, method.is_boxed, steps.take(is_usable))
        state, pace = self._relaxation.start(steps)
        roots = Branches(**vars(boxes), low=low, high=high, state=state, pace=pace, idle=0 * boxes.owner)
        return [roots.take(is_usable)]

    def _tightened(self, boxes: Kind, frame: Frame) -> tuple[Kind, Frame, StepSet]:
        """Without the boxes that hold no allowed move within the cap."""
        caps = self._findings.caps(frame.index)
        alive = self._geometry.tighten(boxes, frame, caps)
        steps = steps_in(boxes, frame, self._geometry.balls(frame, caps))
        if steps.balls:
            alive &= ~out_of_reach(Slope.of(0 * steps.lowest, steps.lowest, steps.highest), steps.balls)
        return (
            (boxes, frame, steps)
            if alive.all()
            else (boxes.take(alive), frame.take(alive), steps.take(alive))
        )

    def _pass(self, branches: Branches) -> list[Branches]:
        """Solve the relaxation a little further, prove what it shows, and return what is left to do."""
        self._seen += np.bincount(branches.owner, minlength=len(self._seen))
        branches, frame, steps = self._tightened(branches, self._frame.take(branches.owner))
        if not len(branches):
            return []
        prover, origin = self._prover, self._origin.take(branches.owner)
        if ((branches.depth == 0) & (branches.idle == 0)).any():
            prover.narrow(origin, branches.low, branches.high, steps)
        at_row = self._mover.at_row[:-1, branches.owner]
        turns = _TURNS * (1 + int(branches.idle.mean()) // 2)
        solution = self._relaxation.solve(
            branches.state, branches.pace, at_row, branches.low, branches.high, steps, turns
        )
        plane = prover.plane(origin, branches.low, branches.high, solution.slopes, solution.expected)
        bound = up(steps.support(plane.gradient) + plane.offset)
        left = np.flatnonzero(~(bound < 0) & ~(branches.low > branches.high).any(axis=0))
        wins = np.zeros(len(branches), bool)
        if len(left):
            wins[left] = self._mover.offer(branches.owner[left], steps.take(left), solution.step[:, left])
            left = left[self._findings.is_open(frame.index[left])]
        if not len(left):
            return []
        branches, frame, plane, steps = (
            branches.take(left),
            frame.take(left),
            plane.take(left),
            steps.take(left),
        )
        before = _heights(branches, plane).sum(axis=0)
        self._cut(branches, frame, origin.take(left), steps, plane)
        heights, inputs = _heights(branches, plane), solution.inputs[:, left]
        low, high = branches.low, branches.high
        # A chord is to blame for its height, and again for its gap where the relaxation has its best point.
        blame = heights * (
            1 + np.fmax(np.minimum((low - inputs) / low, (high - inputs) / high), 0).clip(0, 1)
        )
        # An output that only serves to meet a later split is worth nothing, and may still be to blame.
        inner = slice(len(solution.pretence))
        blame[inner] += _PRETENCE * np.fmax(solution.pretence[:, left], 0) * ((low < 0) & (high > 0))[inner]
        by_unit = blame.sum(axis=0) * (1 + branches.idle) ** 2 > _WORTH_SPLITTING * np.fmax(bound[left], 0)
        by_unit &= heights.sum(axis=0) >= _SHRINKING * before
        return self._split(branches, by_unit, blame, frame.x + solution.step[:, left], wins[left])

    def _cut(self, branches: Branches, frame: Frame, origin: Origin, steps: StepSet, plane: Plane) -> None:
        """A winning move keeps the plane at 0 or above. That narrows the box and the units' ranges."""
        lowest, highest = clipped(steps, plane)
        np.fmax(branches.lower, down(frame.ends[0] + lowest), out=branches.lower)
        np.fmin(branches.upper, up(frame.ends[1] + highest), out=branches.upper)
        steps = StepSet(np.fmax(steps.lowest, lowest), np.fmin(steps.highest, highest), steps.balls)
        self._prover.narrow(origin, branches.low, branches.high, steps, plane)

    def _split(
        self, branches: Branches, by_unit: Array, blame: Array, points: Array, wins: Array
    ) -> list[Branches]:
        """Split a unit at 0, or a whole column at the relaxation's point. Other branches get another pass."""
        by_column = np.zeros(len(branches), bool)
        if whole := self._geometry.region.integers:
            inside = (points > branches.lower) & (points < branches.upper) & (np.abs(points) < 2.0**52)
            misfit = np.where(inside, np.abs(points - np.round(points)), 0.0)[whole]
            misfit *= (misfit > _NEARLY_WHOLE) / self._relaxation.scales[whole, None]
            in_a_group = np.isin(whole, [j for group in self._geometry.region.one_hots for j in group])
            is_coarse = ((misfit > _COARSE) & (in_a_group[:, None] | (branches.depth % 2 == 1))).any(axis=0)
            by_column = (misfit.max(axis=0) > 0) & (wins | ~by_unit | is_coarse)
            by_unit &= ~by_column
        if not self._method.is_complete:  # no split would refute a point that wins where the bounds allow it
            self._stuck[branches.owner[wins & ~by_column]] = _MOST_STUCK
        splits = by_unit | by_column
        branches.idle, branches.depth = np.where(splits, 0, branches.idle + 1), branches.depth + splits
        is_stuck = branches.idle > _PATIENCE
        self._stuck += np.bincount(branches.owner[is_stuck], minlength=len(self._stuck))
        others, twins = branches.take(splits), np.cumsum(splits) - 1
        if len(chosen := np.flatnonzero(by_unit)):
            unit = blame[:, chosen].argmax(axis=0)
            branches.high[unit, chosen] = others.low[unit, twins[chosen]] = 0.0
        if len(chosen := np.flatnonzero(by_column)):
            column = np.array(whole)[misfit[:, chosen].argmax(axis=0)]
            top = np.floor(points[column, chosen])
            branches.upper[column, chosen], others.lower[column, twins[chosen]] = top, top + 1
        return [branches.take(~is_stuck) if is_stuck.any() else branches, others]


def _fill(parts: list[Branches], count: int) -> bool:
    return any(total >= count for total in itertools.accumulate(map(len, parts)))


def _dealt(parts: list[Branches]) -> tuple[list[Branches], list[Branches]]:
    """Every other branch, and the rest."""
    hands: tuple[list[Branches], list[Branches]] = [], []
    for part, before in zip(parts, itertools.accumulate(map(len, parts), initial=0)):
        for turn in range(min(2, len(part))):
            hands[(before + turn) % 2].append(part.view(slice(turn, None, 2)))
    return hands


def _heights(branches: Branches, plane: Plane) -> Array:
    """How much the chord of each unit can add to the bound."""
    slopes = chord_slopes(branches.low, branches.high)
    return np.maximum(plane.worth, 0) * slopes * np.maximum(-branches.low, 0)
