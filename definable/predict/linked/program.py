"""The cheapest move to a halfspace under prices, bounds and links between columns, as a linear program.

Its variables are each column's step up and step down, and one for an ℓ_∞ cost. Its lines are those that
define that cost, the other ℓ_1 balls, the links, and last the score. Whole numbers are relaxed.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from definable.analysis.neighborhood.parts import LinearRow, NormBall, Prices
from definable.logic.evaluate import rational_value
from definable.predict.arrays.affine import Form
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, Bounds
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.branch_and_bound.boxes import Geometry, blur, cost_radius
from definable.predict.game import Game
from definable.predict.linked.floors import Floors
from definable.predict.linked.points import Instances
from definable.predict.linked.simplex import Line, Simplex, Vertices
from definable.predict.links import Links
from definable.predict.margin import FLOAT32_ERROR
from definable.predict.response import MARGIN_SHARE, TOLERANCE
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_CELLS, _TABLEAU_CELLS = 2**18, 2**22  # in the bounds of one batch, and in its tableaus if none is shared
_CLEARANCE = 2.0**-38  # of the sizes in the score, so that a rounded move is still accepted
_CLOSE = 1e-6  # a floor that misses the proposed cost by a larger share is computed exactly
_HEADROOM, _SHORTEST = 2.0**-36, 2.0**-20  # of the linked values: what a step leaves, if it is this long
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
        linked = {j for link in self.links.parts[:-1] for j in link.columns}
        self._linked = np.array([place for j, place in self._places.items() if j in linked], int)
        norm = self.norm = self.geometry.cost_norm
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
        for link in self.links.parts[:-1]:
            ups = dict(zip(link.columns, link.weights))
            lines.append(self._line(ups, {j: -weight for j, weight in ups.items()}))
        lines.append(self._line(losses, gains))
        self._count = largest + (largest in costs or not columns)
        # Typically a move gains something, keeps the sums of the equations, and meets no other limit.
        lower, upper, is_equation = (
            np.full(len(lines), -np.inf),
            np.full(len(lines), np.inf),
            self.links.is_equation,
        )
        lower[-len(is_equation) :][is_equation] = upper[-len(is_equation) :][is_equation] = 0.0
        upper[: len(lines) - len(is_equation) - len(balls)], upper[-1] = 0.0, -1.0
        self._simplex, width = Simplex(lines, costs, self._count, (lower, upper)), self._count + len(lines)
        self._floors = Floors(self._simplex, lines, costs)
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
        frame, bottom, top = self.geometry.outline(rows, index)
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
        aims, slack_steps = (lower.copy(), upper.copy()), None
        if top.shape[1] > 1 or bottom.shape[1] > 1 or len(frame.slack):
            for side in ups, downs:
                aims[1][side] *= upper[side] > 2 * blur(
                    frame.slack[moving] if len(frame.slack) else frame.slack
                )
        aims[1][-links:] -= errors
        np.copyto(aims[0][-links:], aims[1][-links:], where=self.links.is_equation[:, None])
        if len(strict := np.flatnonzero(self.links.is_strict) - links):
            scales = self._simplex.units[strict, None] / self._simplex.units[-1]
            aims[1][strict] -= (_HEADROOM * sizes + 2.0**-60) * scales + errors[strict] * 2**12
        if not is_exact:
            aims[1][-1] -= _CLEARANCE * sizes + 2.0**-60
            aims[1][self._count : -links] *= 1 - _CLEARANCE * 2**10
            slack_steps = self._stopped_short(aims, frame.x, (top != inner[1], bottom != inner[0]))
        outer = bottom, top
        ends = outer if is_exact else (inner[0], inner[1])
        return Instances(
            rows, frame.x, self._columns, outer, ends, (lower, upper), aims, slack_steps, budgets, sizes
        )

    def _stopped_short(self, aims: Bounds, x: Array, is_vague: Bounds) -> Array | None:
        """Lower the aims of linked steps whose bound may be no float, as x + ¼. Returns which those are.

        A link may hold with all its columns on such bounds, and one of them must then make up for rounding.
        A row's steps all lose the same share, which keeps the sums that were 0.
        """
        columns = self._columns[self._linked]
        if not (is_vague[0][columns].any() or is_vague[1][columns].any()):
            return None
        steps = np.append(self._linked, self._linked + len(self._columns))
        tops, sizes = aims[1][steps], np.abs(x[columns]).max(axis=0)
        is_short = np.vstack([np.broadcast_to(side, x.shape)[columns] for side in is_vague])
        is_short &= (tops > _SHORTEST * sizes) & (aims[0][steps] == 0)
        shares = _HEADROOM * (1 + sizes / np.where(is_short, tops, np.inf).min(axis=0))
        aims[1][steps] = np.where(is_short, tops * (1 - shares), tops)
        marks = np.zeros(aims[1].shape, bool)
        marks[steps] = is_short
        return marks

    def solve(self, instances: Instances, limits: Array, margin: bool) -> tuple[Vertices, Array]:
        """Proposed vertices, and proved floors.

        A program whose cost is above its limit gets only a floor that is too, if that can be proved.
        """
        lower, upper = instances.bounds
        vertices = self._simplex.solve(*instances.aims, limits * (1 + _CLOSE))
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
        basic = bases.variables.T.take(places, axis=1), np.arange(len(places))
        rates = -bases.rates.T.take(places, axis=1)
        ends = np.where(rates > 0, instances.aims[1][basic], instances.aims[0][basic])
        room = np.where(np.abs(rates) > 0, (ends - values) / rates, np.inf).min(axis=0)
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
