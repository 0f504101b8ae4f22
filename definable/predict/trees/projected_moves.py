"""A neighborhood as the features of a projected forest see it: bounds on some steps, and one norm of them.

A step is the change of one term that the features add up: a column, or the indicator of a category.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn, NormBall, Prices
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, coefficient, up
from definable.predict.arrays.rows import ExactTable
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry
from definable.predict.game import Game
from definable.predict.trees.edges import Edges
from definable.predict.trees.projected import ProjectedForest
from definable.predict.trees.records import Grid
from definable.syntax.nodes import Op
from definable.syntax.walk import free_variables

LONGEST = 2.0**200  # so that no product of the kernel leaves the floats
_MOST_STEPS = 4096
_INSIDE, _PRICE_ERROR = 1 - 2.0**-30, 2.0**-20
_SQUARINGS = 10


class ConvexSteps(NamedTuple):
    power: float  # of the norm: 1, 2 or inf
    is_open: Array  # by step, whether it may be taken
    grid: Grid


class ProjectedMoves:
    """`wider` holds all the allowed moves. Those of `narrower` are likely to be allowed."""

    def __init__(self, game: Game, forest: ProjectedForest) -> None:
        region, at = game.region, game.moves.at
        self._forest, self.geometry = forest, Geometry(region)
        self.is_cost = bool(region.cost and region.cost.norm)  # else the norm is that of the first ball
        limit = region.cost if self.is_cost else next(iter(region.balls), None)
        self.norm = norm = limit.norm.convex() if limit and limit.norm else None
        places, forms = {x: j for j, x in enumerate(at.inputs)}, list(map(form_of, forest.features))
        read = dict.fromkeys(term for form in forms for term in form.weights)
        terms = [term for term in read if not at.fixed.issuperset(map(places.get, free_variables(term)))]
        terms.sort(key=lambda term: term.op is not Op.VAR)
        self._columns = [places[term] for term in terms if term.op is Op.VAR]
        indicators = terms[len(self._columns) :]
        self._indicators = Terms([*indicators, *[t.args[j] for j in (1, 2) for t in indicators]], at.inputs)
        weights = [
            coefficient(form.weights[t]) if t in form.weights else 0.0 for form in forms for t in terms
        ]
        self.matrix = np.array(weights, float).reshape(len(forms), len(terms))
        self.suits_floats = len(terms) <= _MOST_STEPS and bool((np.abs(self.matrix) < LONGEST).all())
        scales = np.zeros((len(places), 2))
        if norm:
            scales[norm.columns] = np.hstack([norm.float_scales, norm.down_scales])
        self.scales = np.vstack([scales[self._columns], np.zeros((len(indicators), 2))]).ravel()  # by side

        tied = {places[x] for term in indicators for x in free_variables(term)}
        for part in game.moves.parts:
            is_priced = isinstance(part, NormBall | Prices) and scales[list(part.columns)].any(axis=1).all()
            tied.update(() if is_priced or isinstance(part, ColumnBound | FixedColumn) else part.columns)
        is_plain = np.array([term.op is Op.VAR and places[term] not in tied for term in terms], bool)
        self.edges, p = Edges(forest.cuts, MoveSet(Coordinates((), ()), ())), norm.p if norm else math.inf
        self.wider = self._convex(p if p == 1 else 2.0 if p <= 2 else math.inf, np.ones(len(terms), bool))
        self.narrower = self._convex(p if p == math.inf else 2.0 if p >= 2 else 1.0, is_plain)
        self.can_narrow = is_plain.any() and (not is_plain.all() or p not in (1, 2, math.inf))

    def _convex(self, power: float, is_open: Array) -> ConvexSteps:
        prices = _prices(self.matrix[:, is_open], self.scales.reshape(-1, 2)[is_open].min(axis=1), power)
        grid = self.edges.grid(None)._replace(
            weights=prices.repeat(2), power=2.0, is_summed=True, is_priced=True
        )
        return ConvexSteps(power, is_open, grid)

    def longest_steps(self, rows: ExactTable, frame: Frame, boxes: Boxes) -> Array:
        """By row and side, at least the longest step within the row's box, and at least 0."""
        x_lower, x_upper = frame.ends
        (low, *lows), (high, *highs) = (np.split(end, 3) for end in self._indicators.bounds(rows))
        rises = np.vstack([(boxes.upper - x_lower)[self._columns], np.maximum(*highs) - low])
        falls = np.vstack([(x_upper - boxes.lower)[self._columns], high - np.minimum(*lows)])
        steps = np.maximum(np.stack([rises.T, falls.T], axis=2).reshape(len(boxes), len(self.scales)), 0.0)
        return np.where(steps > 0, up(steps), steps)

    def crossing_steps(self, rows: ExactTable) -> Array:
        """By row and side, about the step that changes the features by their distance to the last cuts."""
        cuts, (values, _) = self._forest.cuts, self._forest.enclosures(rows)
        distances = np.maximum(
            values - cuts.outer_top[cuts.first.T], cuts.outer_top[cuts.last.T - 1] - values
        )
        return np.linalg.norm(distances, axis=1)[:, None] / np.linalg.norm(self.matrix, axis=0).repeat(2)

    def points(self, frame: Frame, steps: Array) -> Array:
        """Where these steps lead, a little inside the norm."""
        points, whole = frame.x.copy(), self.geometry.region.integers
        points[self._columns] += _INSIDE * steps.T[: len(self._columns)]
        points[whole] = np.round(points[whole])
        return np.ascontiguousarray(np.minimum(np.maximum(points, frame.inner_lower), frame.inner_upper).T)


def _prices(matrix: Array, scales: Array, power: float) -> Array:
    """Weights for which Σ weight·(change of a feature)² is at most the square of the move's norm."""
    prices, is_priced = np.zeros(len(matrix)), scales > 0
    slopes = matrix[:, is_priced] / scales[is_priced]
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(slopes, axis=1)
    chosen = (lengths > 1 / LONGEST) & (lengths < LONGEST) & ~matrix[:, ~is_priced].any(axis=1)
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
