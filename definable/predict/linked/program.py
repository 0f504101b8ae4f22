"""The cheapest move to a halfspace under prices, bounds and links between columns, as a linear program.

Its variables are each column's step up and step down, and one for an ℓ_∞ cost. Its lines are those that
define that cost, the other ℓ_1 balls, the links, and last the score. Whole numbers are relaxed.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np

from definable.analysis.neighborhood.parts import LinearRow, NormBall, Prices
from definable.logic.evaluate import rational_value
from definable.predict.arrays.affine import Form
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import LIBRARY, TINY, Array, Bounds, up
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.branch_and_bound.boxes import Geometry, blur, cost_radius
from definable.predict.game import Game
from definable.predict.linked.aims import Aims
from definable.predict.linked.floors import Floors
from definable.predict.linked.points import Instances
from definable.predict.linked.simplex import Line, Simplex, Vertices
from definable.predict.links import Links
from definable.predict.margin import FLOAT32_ERROR
from definable.predict.region import Region
from definable.predict.response import MARGIN_SHARE, TOLERANCE
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_CELLS, _TABLEAU_CELLS = 2**17, 2**22  # in the bounds of one batch, and in its tableaus if none is shared
_CLOSE = 1e-6  # a floor that misses the proposed cost by a larger share is computed exactly
_ONE = Fraction(1)


class LinearProgram:
    def __init__(self, game: Game) -> None:
        """Raises `NotRational`."""
        assert game.halfspace is not None
        moves, form, column_of = game.moves, game.halfspace.form, game.moves.at.column_of
        gains = dict(sorted((column_of[y], weight) for y, weight in form.weights.items() if y in column_of))
        losses = {column: -weight for column, weight in gains.items()}
        level = Form({term: w for term, w in form.weights.items() if term not in column_of}, form.offset)
        score = LinearRow(tuple(losses), tuple(losses.values()), level.to_node(), Op.GE)
        self.links, self._test = Links([*Links.parts_of(moves), score], game.inputs), game.halfspace
        self.geometry, self.whole = Geometry(game.region), np.array(game.region.integers, int)
        columns = [j for j in range(len(game.inputs)) if j not in moves.at.fixed]
        self._columns, self._places = np.array(columns, int), dict(zip(columns, range(len(columns))))
        norm = self.norm = self.geometry.cost_norm
        charged = set(moves.cost.parts if moves.cost and norm else ())
        # An ℓ_∞ cost says all that its box does. Only a move that may end on it exactly is worth that detail.
        self._without_box, self._reaches = None, np.full((len(game.inputs), 1), np.inf)
        if norm and norm.power is None and not len(self.whole):
            others = tuple(part for part in moves.parts if part not in charged)
            self._without_box = Geometry(Region(replace(moves, parts=others)))
            self._reaches[norm.columns] = up(1 / norm.float_scales, LIBRARY)  # for a radius of 1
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
        for link in self.links.parts[:-1]:
            ups = dict(zip(link.columns, link.weights))
            lines.append(self._line(ups, {j: -weight for j, weight in ups.items()}))
        lines.append(self._line(losses, gains))
        self._count = largest + (largest in costs or not columns)
        # Typically a move gains something, keeps the sums of the equations, and meets no other limit.
        tops = [0.0] * (len(lines) - len(self.links) - len(balls)) + [np.inf] * len(balls)
        upper = np.array([*tops, *np.where(self.links.is_equation[:-1], 0.0, np.inf), -1.0])
        lower = np.append([-np.inf] * len(tops), np.where(self.links.is_equation, 0.0, -np.inf))
        self._simplex, width = Simplex(lines, costs, self._count, (lower, upper)), self._count + len(lines)
        self._floors = Floors(self._simplex, lines, costs)
        self._aims = Aims(self.links, self._columns, self._simplex.units, self._count)
        self.batch = 1 + min(_CELLS // width, _TABLEAU_CELLS // (width * len(lines)))

    def _line(self, ups: dict[int, Fraction], downs: dict[int, Fraction]) -> Line:
        places, sides = self._places, ((ups, 0), (downs, len(self._places)))
        return {places[j] + start: w for side, start in sides for j, w in side.items() if j in places and w}

    def radius(self, costs: Array) -> Array:
        """At least the program's cost of a move that costs so much. It is infinite if no norm is the cost."""
        return cost_radius(self.norm, costs) if self.norm else np.full(len(costs), np.inf)

    def instances(self, rows: ExactTable, index: Array, ranges: Bounds, is_exact: bool) -> Instances:
        """The programs of these rows, with the whole columns within these ranges too.

        Unless `is_exact`, they aim at a vertex that clears the score's boundary.
        """
        geometry = self.geometry if is_exact else self._without_box or self.geometry
        frame, bottom, top = geometry.outline(rows, index)
        inner = [frame.inner_lower, frame.inner_upper]
        if len(whole := self.whole):
            bottom, top, *inner = (
                np.broadcast_to(end, frame.x.shape).copy() for end in (bottom, top, *inner)
            )
            bottom[whole] = inner[0][whole] = np.maximum(np.ceil(bottom[whole]), ranges[0])
            top[whole] = inner[1][whole] = np.minimum(np.floor(top[whole]), ranges[1])
        count, links = len(self._columns), len(self.links)
        moving = slice(None) if count == len(frame.x) else self._columns
        shape, (x_low, x_high) = (self._count + len(self._simplex.matrix), len(rows)), frame.ends
        lower, upper, ups, downs = np.zeros(shape), np.empty(shape), slice(count), slice(count, 2 * count)
        np.subtract(top[moving], x_low[moving], out=upper[ups])
        np.subtract(x_high[moving], bottom[moving], out=upper[downs])
        if not upper[: 2 * count].min(initial=0) >= 0:  # some row has to move to get within its bounds
            lower[ups], lower[downs] = (np.fmax(gap[moving], 0) for gap in (bottom - x_high, x_low - top))
            upper[: 2 * count] = np.fmin(np.maximum(upper[: 2 * count], 0), np.inf)
        rooms, errors = self.links.rooms(rows)
        lower[self._count :], upper[2 * count : self._count] = -np.inf, np.inf
        upper[self._count : -links] = np.fmin(self._budgets.bounds(rows)[1], np.inf)
        upper[-links:] = np.fmin(rooms + errors, np.inf)
        lower[-links:] = np.where(self.links.is_equation[:, None], np.fmax(rooms - errors, -np.inf), -np.inf)
        sizes = np.abs(self._test.weights) @ np.abs(frame.x) + (abs(self._test.offset[0]) + np.abs(rooms[-1]))
        budgets = frame.budgets[-1] if self.norm else np.full(len(rows), np.inf)
        aims, outer, ends, stops_short = np.array([lower, upper]), (bottom, top), (bottom, top), None
        slack = frame.slack[moving] if len(frame.slack) else frame.slack
        self._aims.meet_limits(aims, errors, sizes, 2 * blur(slack))
        if not is_exact:
            ends = inner[0], inner[1]
            stops_short = self._aims.clear_limits(aims, sizes, frame.x, (top != ends[1], bottom != ends[0]))
        if geometry is self._without_box:  # the floors need finite bounds on the steps that have no price
            longest = self._reaches[moving] * self.radius(budgets) + TINY
            for side in upper[ups], upper[downs]:
                np.fmin(side, longest, out=side)
        return Instances(
            rows, frame.x, self._columns, outer, ends, (lower, upper), aims, stops_short, budgets, sizes
        )

    def solve(self, instances: Instances, limits: Array, margin: bool) -> tuple[Vertices, Array]:
        """Proposed vertices, and proved floors.

        A program whose cost is above its limit gets only a floor that is too, if that can be proved.
        """
        lower, upper = instances.bounds
        vertices = self._simplex.solve(instances.aims[0], instances.aims[1], limits * (1 + _CLOSE))
        if margin:
            self._add_margins(vertices, instances, limits)
        floors, costs = self._floors.in_floats(vertices, lower, upper), vertices.costs
        floors[(lower > upper).any(axis=0)] = np.inf
        is_close = (floors >= costs * (1 - _CLOSE)) & (costs <= limits * (1 - _CLOSE)) if self.norm else True
        is_enough = (floors > limits) | (floors == np.inf) | (vertices.is_feasible & is_close)
        if len(loose := np.flatnonzero(~is_enough)):
            floors[loose] = np.fmax(floors[loose], self._floors.exactly(vertices, loose, lower, upper))
        return vertices, floors

    def _add_margins(self, vertices: Vertices, instances: Instances, limits: Array) -> None:
        """Go on along the last edge, as far as float32 needs and the bounds, budget and tolerance allow."""
        bases, places, values = vertices.bases, vertices.places, vertices.values
        ahead = (bases.variables + (bases.rates < 0) * instances.aims.shape[1]) * len(places)
        ends = instances.aims.take(ahead.T.take(places, axis=1) + np.arange(len(places)))
        rates = -bases.rates.T.take(places, axis=1)
        room = ((ends - values) / rates).min(axis=0, where=rates != 0, initial=np.inf)
        margin = np.minimum(2 * FLOAT32_ERROR * instances.sizes, 0.9 * room)
        if self.norm:
            spent = vertices.costs
            spare = np.minimum(
                0.8 * MARGIN_SHARE * TOLERANCE * spent / self.norm.float_degree, 0.5 * (limits - spent)
            )
            margin = np.fmin(margin, spare / np.abs(bases.multipliers[:, -1])[places])
        values += np.fmax(margin, 0) * rates


def _rational(constants: dict[int, Node]) -> dict[int, Fraction]:
    values = {column: rational_value(constant) for column, constant in constants.items()}
    rational = {column: value for column, value in values.items() if value is not None}
    if len(rational) < len(values):
        raise NotRational
    return rational
