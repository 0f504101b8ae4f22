"""The method for forests on linear features: the search of their cells, within what the moves reach."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn, NormBall, Prices
from definable.numeric.floats import batches
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, coefficient, up
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry, cost_radius
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.trees import records
from definable.predict.trees.edges import Edges
from definable.predict.trees.image import Image
from definable.predict.trees.launch import run_kernel
from definable.predict.trees.projected import ProjectedForest
from definable.runtime.budget import Budget
from definable.runtime.parallel import job_count, map_jobs
from definable.syntax.nodes import Op
from definable.syntax.walk import free_variables

_STEPS_A_SECOND, _LEAST_EFFORT, _MOST_EFFORT = 3e8, 2**17, 2**60
_GROWTHS = (1, 8, 64)
_BATCH, _BATCHES_A_JOB = 256, 16
_IMPROVING_ROUNDS = 8  # among which the time is shared at first
_LAST_GAP = 1 / 256  # once a radius is known to this share, the search is for any cheaper move
_LONGEST, _LEAST_CAP = 2.0**200, 2.0**-700  # so that no product of the kernel leaves the floats
_MOST_STEPS = 4096
_INSIDE, _PRICE_ERROR = 1 - 2.0**-30, 2.0**-20
_SQUARINGS = 10


class _Moves(NamedTuple):
    """Moves that are convex: bounds on the steps, and one norm."""

    power: float
    is_open: Array  # by step, whether it may be taken
    grid: records.Grid


@dataclass(frozen=True)
class _Batch:
    forest: ProjectedForest
    grid: records.Grid
    starts: records.Starts
    image: tuple[Array, Array, float, Array]
    effort: int
    growth: int


class ProjectedSearch:
    """A step is the change of one term that the features add up: a column, or the indicator of a category.

    Refutations come from convex moves that hold the neighborhood. If the move that those give is not allowed,
    the row is searched again with moves that lie within it.
    """

    def __init__(self, game: Game, forest: ProjectedForest) -> None:
        region, moves, at = game.region, game.moves, game.moves.at
        self._game, self._forest, self._geometry = game, forest, Geometry(region)
        self._is_cost = bool(region.cost and region.cost.norm)
        limit = region.cost if self._is_cost else next(iter(region.balls), None)
        self._norm = limit.norm.convex() if limit and limit.norm else None
        places, forms = {x: j for j, x in enumerate(at.inputs)}, list(map(form_of, forest.features))
        read = dict.fromkeys(term for form in forms for term in form.weights)
        terms = [term for term in read if not at.fixed.issuperset(map(places.get, free_variables(term)))]
        terms.sort(key=lambda term: term.op is not Op.VAR)
        self._columns = [places[term] for term in terms if term.op is Op.VAR]
        indicators = terms[len(self._columns) :]
        self._indicators = Terms([*indicators, *[t.args[j] for j in (1, 2) for t in indicators]], at.inputs)
        weights = [
            [coefficient(form.weights[t]) if t in form.weights else 0.0 for t in terms] for form in forms
        ]
        self._matrix = np.array(weights, float).reshape(len(forms), len(terms))
        scales = np.zeros((len(places), 2))
        if norm := self._norm:
            scales[norm.columns] = np.hstack([norm.float_scales, norm.down_scales])
        self._scales = np.vstack([scales[self._columns], np.zeros((len(indicators), 2))])
        tied = {places[x] for term in indicators for x in free_variables(term)}
        for part in moves.parts:
            is_priced = isinstance(part, NormBall | Prices) and scales[list(part.columns)].any(axis=1).all()
            tied.update(() if is_priced or isinstance(part, ColumnBound | FixedColumn) else part.columns)
        is_plain = np.array([term.op is Op.VAR and places[term] not in tied for term in terms], bool)
        p = norm.p if norm else math.inf
        edges = Edges(forest.cuts, MoveSet(Coordinates((), ()), ()))
        self._fars = (edges.ends - 1).astype(np.int32)
        self._wider = self._moves(
            edges, p if p == 1 else 2.0 if p <= 2 else math.inf, np.ones(len(terms), bool)
        )
        self._narrower = self._moves(edges, p if p == math.inf else 2.0 if p >= 2 else 1.0, is_plain)
        self._has_narrower = is_plain.any() and (not is_plain.all() or p not in (1, 2, math.inf))

    def _moves(self, edges: Edges, power: float, is_open: Array) -> _Moves:
        prices = _prices(self._matrix[:, is_open], self._scales[is_open].min(axis=1), power)
        grid = edges.grid(None)._replace(weights=prices.repeat(2), power=2.0, is_summed=True, is_priced=True)
        return _Moves(power, is_open, grid)

    def run(self, findings: Findings, budget: Budget, n_jobs: int | None) -> bool:
        """Settle the open rows. Returns whether other methods should try the rest."""
        is_tame = self._matrix.shape[1] <= _MOST_STEPS and (np.abs(self._matrix) < _LONGEST).all()
        if not is_tame or (findings.improving and not self._is_cost):
            return True
        index, whole = findings.open_rows(), budget
        with np.errstate(all="ignore"):
            frame, boxes = self._geometry.start(findings.rows[index], index)
            frame = frame.take(boxes.owner)
            findings.exclude(np.setdiff1d(index, frame.index))
            rows = _Rows(findings, frame, self._bounds(findings, frame, boxes), self._radii(frame))
            ends = np.where(self._scales.ravel() > 0, rows.radii[:, None] / self._scales.ravel(), np.inf)
            rows.is_stuck |= ~(np.minimum(rows.bounds, ends) < _LONGEST).all(axis=1)
            rows.is_stuck |= ~(rows.radii < _LONGEST) | ~self._forest.cells(findings.rows[frame.index])[1]
        effort, growth, jobs = _LEAST_EFFORT, 0, job_count(n_jobs)
        while len(left := np.flatnonzero(findings.is_open(frame.index) & ~rows.is_stuck)):
            if budget is whole and rows.is_stuck.any():
                budget = whole.part(0.5)
            if budget.expired:
                break
            budget.note(f"searching {len(left):,} rows")
            share = budget.left * _STEPS_A_SECOND * min(jobs / len(left), 1)
            effort = int(
                min(max(effort, share / (_IMPROVING_ROUNDS if findings.improving else 1)), _MOST_EFFORT)
            )
            outcomes = self._round(rows, left, effort, _GROWTHS[growth], budget, n_jobs)
            if len(cramped := left[outcomes == records.CRAMPED]):
                rows.is_stuck[cramped], growth = (
                    growth + 1 == len(_GROWTHS),
                    min(growth + 1, len(_GROWTHS) - 1),
                )
            effort *= 2 if (outcomes == records.TIRED).all() else 1
        return bool(rows.is_stuck.any()) and not whole.expired

    def _radii(self, frame: Frame) -> Array:
        if self._norm is None:
            return np.zeros(len(frame.index))
        return cost_radius(self._norm, frame.budgets[-1 if self._is_cost else 0])

    def _bounds(self, findings: Findings, frame: Frame, boxes: Boxes) -> Array:
        """By row and side, at least the longest step, and at least 0."""
        (x_lower, x_upper), columns = frame.ends, self._columns
        self._geometry.tighten(boxes, frame, np.full(len(boxes), np.inf))
        (low, *lows), (high, *highs) = (
            np.split(end, 3) for end in self._indicators.bounds(findings.rows[frame.index])
        )
        rises = np.vstack([(boxes.upper - x_lower)[columns], np.maximum(*highs) - low])
        falls = np.vstack([(x_upper - boxes.lower)[columns], high - np.minimum(*lows)])
        steps = np.stack([rises.T, falls.T], axis=2).reshape(len(boxes), 2 * len(rises))
        return np.maximum(steps, 0.0) * (1 + 2.0**-50)

    def _round(
        self, rows: _Rows, left: Array, effort: int, growth: int, budget: Budget, n_jobs: int | None
    ) -> Array:
        """Search these rows once. To make a move cheaper, the radius is halfway to one that gave none."""
        findings, radii = rows.findings, rows.radii.copy()
        if findings.improving and self._norm:
            with np.errstate(all="ignore"):
                radii = np.fmin(radii, cost_radius(self._norm, findings.caps(rows.frame.index)))
        is_whole = (rows.refuted >= radii * (1 - _LAST_GAP)) | (not findings.improving)
        radii = np.where(is_whole, radii, (rows.refuted + radii) / 2)
        jobs = job_count(n_jobs)
        size = _BATCH if jobs == 1 else min(_BATCH, 1 + len(left) // (jobs * _BATCHES_A_JOB))
        groups = [left[rows.is_narrowed[left] == is_narrowed] for is_narrowed in (False, True)]
        parts = [group[batch] for group in groups for batch in batches(len(group), size)]
        tasks = [self._batch(rows, part, radii[part], effort, growth) for part in parts]
        outcomes = np.full(len(radii), records.TIRED)
        for part, report in zip(parts, map_jobs(_search, tasks, budget, n_jobs, isolate=False)):
            if report is not None:
                outcomes[part] = report[0].outcomes
                self._take(rows, part, radii[part], is_whole[part], *report)
        return outcomes[left]

    def _batch(self, rows: _Rows, part: Array, radii: Array, effort: int, growth: int) -> _Batch:
        moves, forest = self._narrower if rows.is_narrowed[part[0]] else self._wider, self._forest
        given, count = rows.findings.rows[rows.frame.index[part]], len(part)
        (lower, upper), caps = forest.enclosures(given), up(radii * radii) + _LEAST_CAP
        origins = np.stack([upper, -lower], axis=2).reshape(count, -1)
        homes, fars = forest.cells(given)[0], np.repeat(self._fars[:, None], count, axis=1)
        forced, safe = np.full(origins.shape, -np.inf), np.full(count, np.inf)
        starts = records.Starts(homes, fars, origins, forced, caps, safe)
        bounds = np.where(moves.is_open.repeat(2), rows.bounds[part], 0.0)
        image = self._matrix, self._scales.ravel(), moves.power, bounds
        return _Batch(forest, moves.grid, starts, image, effort, growth)

    def _take(
        self, rows: _Rows, part: Array, radii: Array, is_whole: Array, found: records.Results, steps: Array
    ) -> None:
        """Offer a batch's moves, and note what it has refuted."""
        findings, index = rows.findings, rows.frame.index[part]
        won = np.flatnonzero(found.outcomes == records.WON)
        doubts = np.flatnonzero(self._forest.in_cells(found.doubts[:, 1:])[1])
        owners = np.concatenate([won, found.doubts[doubts, 0]])
        has_gained = np.zeros(len(part), bool)
        if len(owners):
            before = findings.cost[index]
            points = self._points(
                rows.frame.take(part[owners]), steps[np.concatenate([won, len(part) + doubts])]
            )
            findings.offer(index[owners], points)
            has_gained = ~findings.is_open(index) | (findings.cost[index] < before * (1 - _PRICE_ERROR))
        is_over = np.isin(found.outcomes, (records.WON, records.FINISHED)) & ~has_gained
        has_failed, is_narrowed = is_over & np.isin(np.arange(len(part)), owners), rows.is_narrowed[part]
        findings.exclude(index[is_over & is_whole & ~has_failed & ~is_narrowed])
        rows.refuted[part[is_over]] = radii[is_over]
        narrows = has_failed & ~is_narrowed & self._has_narrower
        rows.is_narrowed[part[narrows]], rows.refuted[part[narrows]] = True, 0.0
        rows.is_stuck[part] |= is_over & is_whole & (has_failed | is_narrowed) & ~narrows

    def _points(self, frame: Frame, steps: Array) -> Array:
        points = frame.x.copy()
        points[self._columns] += _INSIDE * steps.T[: len(self._columns)]
        points[self._game.region.integers] = np.round(points[self._game.region.integers])
        return np.ascontiguousarray(np.minimum(np.maximum(points, frame.inner_lower), frame.inner_upper).T)


class _Rows:
    """The rows of one run, in the order of their frame."""

    def __init__(self, findings: Findings, frame: Frame, bounds: Array, radii: Array) -> None:
        self.findings, self.frame, self.bounds, self.radii = findings, frame, bounds, radii
        self.refuted = np.zeros(len(radii))  # a radius within which no move was found
        self.is_narrowed, self.is_stuck = np.zeros((2, len(radii)), bool)


def _search(batch: _Batch, budget: Budget) -> tuple[records.Results, Array]:
    forest, count = batch.forest, len(batch.starts.homes)
    image = Image.of(*batch.image, count + records.most_doubts(count, batch.growth))
    found = run_kernel(
        forest, batch.grid, batch.starts, records.ANY_MOVE, batch.effort, batch.growth, budget, image
    )
    return found, image.found[: count + len(found.doubts)]


def _prices(matrix: Array, scales: Array, power: float) -> Array:
    """Weights for which Σ weight·(change of a feature)² is at most the square of the move's norm."""
    prices, is_priced = np.zeros(len(matrix)), scales > 0
    slopes = matrix[:, is_priced] / scales[is_priced]
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(slopes, axis=1)
    chosen = (lengths > 1 / _LONGEST) & (lengths < _LONGEST) & ~matrix[:, ~is_priced].any(axis=1)
    if chosen.any():
        rows = slopes[chosen] / lengths[chosen, None]
        if power == 1:
            stretch = np.square(rows).sum(axis=0).max()
        else:
            stretch = _largest_eigenvalue(rows @ rows.T) * (rows.shape[1] if power > 2 else 1)
        prices[chosen] = (1 - _PRICE_ERROR) / (stretch * np.square(lengths[chosen]))
    return prices


def _largest_eigenvalue(gram: Array) -> float:
    """An upper bound, up to far less than `_PRICE_ERROR`: the root of the size of a high power."""
    bound = 1.0
    for turn in range(_SQUARINGS):
        size = float(np.linalg.norm(gram))
        bound, gram = bound * size ** (0.5**turn), (gram / size) @ (gram / size).T
    return bound
