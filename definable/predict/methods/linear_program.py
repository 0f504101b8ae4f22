"""The cheapest move to a halfspace under prices, bounds and links between columns, as a linear program.

Its variables are each column's step up and step down, and one for an ℓ_∞ cost. Its lines are those that
define that cost, the other ℓ_1 balls, the links, and last the score.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from definable.analysis.neighborhood.parts import (
    ColumnBound,
    FixedColumn,
    LinearRow,
    NormBall,
    Prices,
    RowCondition,
)
from definable.logic.evaluate import rational_value
from definable.numeric.floats import batches
from definable.predict.arrays.affine import Form
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import ROUNDING, Array
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.arrays.truth import YES
from definable.predict.branch_and_bound.boxes import Frame, Geometry, cost_radius
from definable.predict.findings import Findings
from definable.predict.game import Game
from definable.predict.links import Links
from definable.predict.margin import FLOAT32_ERROR
from definable.predict.methods.floors import Floors
from definable.predict.methods.simplex import Line, Simplex, Vertices
from definable.predict.response import MARGIN_SHARE, TOLERANCE
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_CELLS, _TABLEAU_CELLS = 2**18, 2**22  # in the bounds of one batch, and in its tableaus if none is shared
_LARGEST_MATRIX = 4_096  # lines times columns; no time limit stops this method
_CLEARANCE = 2.0**-38  # of the sizes in the score, so that a rounded move is still accepted
_CLOSE = 1e-6  # a floor that misses the proposed cost by a larger share is computed exactly
_ONE = Fraction(1)


class _Programs(NamedTuple):
    """Arrays have one column a row of the table."""

    rows: ExactTable
    frame: Frame
    box: tuple[Array, Array]  # outer bounds on the moved values
    lower: Array  # outer bounds on the variables
    upper: Array
    errors: Array  # by which those of the links were widened
    sizes: Array  # of the terms of each score


class LinearProgram:
    @staticmethod
    def of(game: Game) -> LinearProgram | None:
        moves, test = game.moves, game.halfspace
        kinds = RowCondition, FixedColumn, ColumnBound, LinearRow, NormBall, Prices
        if test is None or not test.weights.any() or not moves.of(LinearRow) or not moves.has_only(*kinds):
            return None
        if any(ball.p is not build.ONE for ball in moves.of(NormBall)):
            return None
        norm = moves.cost.norm if moves.cost else None
        height = 1 + len(moves.of(LinearRow)) + (len(norm.columns) if norm and norm.p is None else 0)
        if height * len(game.inputs) > _LARGEST_MATRIX:
            return None
        try:
            with np.errstate(all="ignore"):
                return LinearProgram(game)
        except NotRational:
            return None

    def __init__(self, game: Game) -> None:
        assert game.halfspace is not None
        moves, form, column_of = game.moves, game.halfspace.form, game.moves.at.column_of
        weights = dict(
            sorted((column_of[y], -weight) for y, weight in form.weights.items() if y in column_of)
        )
        level = Form({term: w for term, w in form.weights.items() if term not in column_of}, form.offset)
        score = LinearRow(tuple(weights), tuple(weights.values()), level.to_node(), Op.GE)
        self._links, self._test = Links([*moves.of(LinearRow), score], game.inputs), game.halfspace
        self._geometry = Geometry(game.region)
        columns = [j for j in range(len(game.inputs)) if j not in moves.at.fixed]
        self._columns, self._places = np.array(columns, int), dict(zip(columns, range(len(columns))))
        self._moving = self._columns if moves.at.fixed else slice(None)
        norm = self._norm = self._geometry.cost_norm
        charged = moves.cost.parts if moves.cost and norm else ()
        balls = [p for p in moves.parts if isinstance(p, (NormBall, Prices)) and p not in charged]
        largest, lines = 2 * len(columns), list[Line]()  # the variable for an ℓ_∞ cost
        if norm is None:  # any cost will lead to a move
            costs: Line = dict.fromkeys(range(largest), _ONE)
        elif norm.power is None:
            costs = {largest: _ONE}
            for column, price in _rational(norm.scales).items():
                lines.append({**self._line({column: price}, {column: price}), largest: -_ONE})
        else:
            ups = _rational(norm.scales)
            costs = self._line(ups, _rational(norm.downs) if norm.downs else ups)
        self._budgets = Terms([*[build.ZERO] * len(lines), *[ball.budget for ball in balls]], game.inputs)
        for ball in balls:
            sides = ball.norm.weights, ball.norm.downs or ball.norm.weights
            lines.append(self._line(*[_rational(dict(zip(ball.columns, side))) for side in sides]))
        for link in self._links.parts[:-1]:
            ups = dict(zip(link.columns, link.weights))
            lines.append(self._line(ups, {j: -weight for j, weight in ups.items()}))
        lines.append(self._line(weights, {j: form.weights[game.moved[j]] for j in weights}))
        self._count = largest + (largest in costs or not columns)
        self._simplex, width = Simplex(lines, costs, self._count), self._count + len(lines)
        self._floors = Floors(self._simplex, lines, costs)
        self._batch = 1 + min(_CELLS // width, _TABLEAU_CELLS // (width * len(lines)))

    def _line(self, ups: dict[int, Fraction], downs: dict[int, Fraction]) -> Line:
        places, sides = self._places, ((ups, 0), (downs, len(self._places)))
        return {places[j] + start: w for side, start in sides for j, w in side.items() if j in places and w}

    def run(self, findings: Findings) -> None:
        """A move that clears the boundary is quicker to check. Only the exact vertex can win a tie."""
        if findings.improving and self._norm is None:  # the program does not know the cost
            return
        is_exact_first = findings.wants_points and not (findings.wants_margin or self._test.strict)
        index = findings.open_rows()
        with np.errstate(all="ignore"):
            for is_exact in (is_exact_first, not is_exact_first):
                for batch in batches(len(index), self._batch):
                    self._settle(findings, index[batch], is_exact)
                may_be_dear = np.isfinite(findings.cost[index]) & ~findings.cheapest[index] & bool(self._norm)
                index = index[findings.is_open(index) | may_be_dear]

    def _settle(self, findings: Findings, index: Array, is_exact: bool) -> None:
        may_move = self._geometry.may_move(findings.rows.only(index))
        findings.exclude(index[~may_move])
        if not len(index := index[may_move]):
            return
        programs = self._programs(findings.rows.only(index), index)
        rows, frame, _, lower, upper, _, _ = programs
        limits = (
            np.fmin(frame.budgets[-1], findings.caps(index)) if self._norm else np.full(len(index), np.inf)
        )
        limits = self._radius(limits) if self._norm else limits
        with self._aiming(programs, is_exact):
            vertices = self._simplex.solve(lower, upper, limits * (1 + _CLOSE))
            if findings.wants_margin and not is_exact:
                self._add_margins(vertices, programs, limits)
        floors = self._proved_floors(vertices, programs, limits)
        is_refuted = (floors > limits) | (floors == np.inf)
        findings.exclude(index[is_refuted])
        if len(chosen := np.flatnonzero(vertices.is_feasible & ~is_refuted)):
            moves = self._links.met(rows.only(chosen), *self._points(vertices, programs, chosen, is_exact))
            findings.offer_table(index[chosen], moves)
        if self._norm and findings.wants_points:
            caps = findings.worthwhile(index)
            findings.cheapest[index] |= (findings.verdicts[index] == YES) & (
                (caps < 0) | (floors > self._radius(caps))
            )

    def _radius(self, costs: Array) -> Array:
        assert self._norm is not None
        return cost_radius(self._norm, costs)

    def _programs(self, rows: ExactTable, index: Array) -> _Programs:
        frame, bottom, top = self._geometry.outline(rows, index)
        moving, count, links = self._moving, len(self._columns), len(self._links)
        shape = self._count + len(self._simplex.matrix), len(rows)
        lower, upper, (x_low, x_high) = np.zeros(shape), np.empty(shape), (end[moving] for end in frame.ends)
        ups, downs, steps = slice(count), slice(count, 2 * count), slice(2 * count)
        np.subtract(top[moving], x_low, out=upper[ups])
        np.subtract(x_high, bottom[moving], out=upper[downs])
        if upper[steps].min(initial=0) < 0:  # some row has to move to get within its bounds
            lower[ups], lower[downs] = (bottom[moving] - x_high).clip(0), (x_low - top[moving]).clip(0)
            upper[steps] = upper[steps].clip(0)
        rooms, errors = self._links.rooms(rows)
        lower[self._count :], upper[2 * count : self._count] = -np.inf, np.inf
        upper[self._count : -links] = np.fmin(self._budgets.bounds(rows)[1], np.inf)
        upper[-links:] = np.fmin(rooms + errors, np.inf)
        lower[-links:] = np.where(self._links.is_equation[:, None], np.fmax(rooms - errors, -np.inf), -np.inf)
        sizes = np.abs(self._test.weights) @ np.abs(frame.x) + (abs(self._test.offset[0]) + np.abs(rooms[-1]))
        return _Programs(rows, frame, (bottom, top), lower, upper, errors, sizes)

    @contextmanager
    def _aiming(self, programs: _Programs, is_exact: bool) -> Iterator[None]:
        """Inside, the bounds are those that a move aims at, which prove nothing."""
        lower, upper, count, links = programs.lower, programs.upper, self._count, len(self._links)
        outer = lower[count:].copy(), upper[count:].copy()
        upper[-links:] -= programs.errors
        np.copyto(lower[-links:], upper[-links:], where=self._links.is_equation[:, None])
        if not is_exact:
            upper[-1] -= _CLEARANCE * programs.sizes + 2.0**-60
            upper[count:-links] *= 1 - _CLEARANCE * 2**10
        yield
        lower[count:], upper[count:] = outer

    def _proved_floors(self, vertices: Vertices, programs: _Programs, limits: Array) -> Array:
        lower, upper, costs = programs.lower, programs.upper, vertices.costs
        floors = self._floors.in_floats(vertices, lower, upper)
        floors[(lower > upper).any(axis=0)] = np.inf
        is_close = (floors >= costs * (1 - _CLOSE)) & (costs <= limits * (1 - _CLOSE)) if self._norm else True
        is_enough = (floors > limits) | (floors == np.inf) | (vertices.is_feasible & is_close)
        if len(loose := np.flatnonzero(~is_enough)):
            floors[loose] = np.fmax(floors[loose], self._floors.exactly(vertices, loose, lower, upper))
        return floors

    def _add_margins(self, vertices: Vertices, programs: _Programs, limits: Array) -> None:
        """Go on along the last edge, as far as float32 needs and the bounds, budget and tolerance allow."""
        bases, places, values = vertices.bases, vertices.places, vertices.values
        basic, rates = (
            (bases.variables.T.take(places, axis=1), np.arange(len(places))),
            -bases.rates.T.take(places, axis=1),
        )
        ends = np.where(rates > 0, programs.upper[basic], programs.lower[basic])
        room = np.where(np.abs(rates) > 0, (ends - values) / rates, np.inf).min(axis=0)
        margin = np.minimum(2 * FLOAT32_ERROR * programs.sizes, 0.9 * room)
        if self._norm:
            spent = vertices.costs
            spare = np.minimum(
                0.8 * MARGIN_SHARE * TOLERANCE * spent / self._norm.float_degree, 0.5 * (limits - spent)
            )
            margin = np.fmin(margin, spare / np.abs(bases.multipliers[:, -1])[places])
        values += np.fmax(margin, 0) * rates

    def _points(
        self, vertices: Vertices, programs: _Programs, chosen: Array, is_exact: bool
    ) -> tuple[Array, Array, Array]:
        """The moves in floats, the links that they meet with equality, and the columns that see to that."""
        bases, places, frame, count = (
            vertices.bases,
            vertices.places[chosen],
            programs.frame,
            len(self._columns),
        )
        is_basic = np.zeros(bases.is_high.shape, bool)
        is_basic[np.arange(len(is_basic))[:, None], bases.variables] = True
        is_tight = (~is_basic[:, -len(self._links) :] | self._links.is_equation)[places]
        is_tight[:, -1] &= is_exact
        ends = programs.box if is_exact else (frame.inner_lower, frame.inner_upper)
        # Most columns stay in every row.
        is_used = (is_basic | bases.is_high)[:, : 2 * count].reshape(len(is_basic), 2, count).any(axis=(0, 1))
        is_outside = np.asarray(((frame.x < ends[0]) | (frame.x > ends[1])).any(axis=1))
        used = np.flatnonzero(is_used | is_outside[self._moving])
        variables, columns = np.append(used, used + count), self._columns[used]
        low, high = (end[variables].take(chosen, axis=1) for end in (programs.lower, programs.upper))
        values = np.vstack([np.where(bases.is_high.T[variables].take(places, axis=1), high, low), places])
        lines = np.full(
            bases.is_high.shape[1], -1
        )  # the last line takes the basic variables that are no steps
        lines[variables] = np.arange(len(variables))
        values[lines[bases.variables].T.take(places, axis=1), np.arange(len(chosen))] = vertices.values[
            :, chosen
        ]
        steps = values[: len(used)] - values[len(used) : -1]
        x, bottom, top, *box = (
            array[columns] if array.shape[1] == 1 else array[columns].take(chosen, axis=1)
            for array in (frame.x, *ends, *programs.box)
        )
        moved, nearly = x + steps, 1 - 16 * ROUNDING
        moved = np.where((steps > 0) & (steps >= nearly * (top - x)), top, np.minimum(moved, top))
        moved = np.where((steps < 0) & (steps <= nearly * (bottom - x)), bottom, np.maximum(moved, bottom))
        is_staying = (steps == 0) & (box[0] <= x) & (x <= box[1]) & (is_exact | (bottom >= top))
        points, is_free = (
            programs.rows.floats.take(chosen, axis=0),
            np.zeros((len(is_basic), len(frame.x)), bool),
        )
        points[:, columns] = np.where(is_staying, x, moved).T
        is_free[:, self._moving] = is_basic[:, :count] | is_basic[:, count : 2 * count]
        return points, is_tight, is_free.take(places, axis=0)


def _rational(constants: dict[int, Node]) -> dict[int, Fraction]:
    values = {column: rational_value(constant) for column, constant in constants.items()}
    if None in values.values():
        raise NotRational
    return {column: value for column, value in values.items() if value is not None}
