"""A guess, in floats, at how far each row can move along a gradient. Arrays have a line for each feature.

The move is clipped to the features' own ranges and stretched until the rest of the neighborhood stops it.
For a linear score that is the best move under a weighted ℓ_2 or ℓ_∞ ball and a box, and near it for others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from definable.algebra.polynomials import Poly
from definable.errors import TooLarge
from definable.labelings.space import Floats
from definable.logic.floats import FloatProgram
from definable.logic.moves import offset_set
from definable.logic.strategic import allowed_move
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import ATOMS, BOUND, QUANTIFIER, Node, Op
from definable.syntax.walk import conjuncts, disjuncts, free_variables

Shape = Callable[[Floats, Any], Floats]  # from the slopes and a choice of rows to their directions

_OCTAVES, _HALVINGS = 32, 16  # stretches between 2^-32 and 2^32, to a thousandth
_FAR = 2.0 ** (_OCTAVES - 1)
_SLACK = 1e-9  # lets an equation hold in floats
_SAMPLE, _CHUNK = 32, 8192
_ENDLESS = 100  # spreads of a feature: the move that stands for one without an end


class Gaming:
    def __init__(self, definition: Definition, columns: Floats) -> None:
        self._old, self._new, self._columns = definition.inputs, definition.moved, columns
        self._low, self._high = np.full(columns.shape, -np.inf), np.full(columns.shape, np.inf)
        joint = [part for part in _pieces(allowed_move(definition)) if not self._read_range(part)]
        self._joint = FloatProgram(build.and_(*joint)) if joint else None
        self._sample = np.unique(np.linspace(0, columns.shape[1] - 1, _SAMPLE).astype(int))
        self._is_uniform = (moves := offset_set(definition)) is not None and moves.scale is build.ONE
        up, down = self._axis_reach(1.0), self._axis_reach(-1.0)
        self.endless_up = (up > _FAR) & np.isinf(self._high).all(axis=1)
        self.endless_down = (down > _FAR) & np.isinf(self._low).all(axis=1)
        self._reach = np.maximum(up, down)[:, None] * (self._low < self._high).any(axis=1, keepdims=True)
        far = _ENDLESS * (np.ptp(columns, axis=1, keepdims=True) + 1)
        self._high = np.where(self.endless_up[:, None], columns + far, self._high)
        self._low = np.where(self.endless_down[:, None], columns - far, self._low)

    @staticmethod
    def fits(definition: Definition) -> bool:
        return definition.neighborhood is not None and not allowed_move(definition).flags & QUANTIFIER

    def _read_range(self, part: Node) -> bool:
        """Take in a test on one moved feature. A choice among values, such as whole ones, is relaxed."""
        moved = free_variables(part, BOUND)
        if len(moved) != 1:
            return not moved
        try:
            lines = Poly.of(build.gap(part)).coefficients(moved[0]) if part.op in ATOMS else []
        except TooLarge:
            return False
        if len(lines) != 2 or not (slope := lines[1].constant) or lines[0].flags & BOUND:
            return all(option.op is Op.EQ for option in disjuncts(part))
        place = self._new.index(moved[0])
        (end,) = FloatProgram((lines[0] * (-1 / slope)).to_node()).values(dict(zip(self._old, self._columns)))
        if slope > 0 or part.op is Op.EQ:
            self._low[place] = np.fmax(self._low[place], end)
        if slope < 0 or part.op is Op.EQ:
            self._high[place] = np.fmin(self._high[place], end)
        return True

    def _axis_reach(self, sign: float) -> Floats:
        """How far the joint limits let each feature of a typical row go alone."""
        width, count = len(self._old), len(self._sample)
        start = np.tile(self._columns[:, self._sample], width)
        axes = sign * np.repeat(np.eye(width), count, axis=1)
        reach = np.median(self._stretch(start, lambda t: start + t * axes).reshape(width, count), axis=1)
        return np.where(reach > 10 * _SLACK, reach, 0)

    def _stretch(self, start: Floats, path: Callable[[Floats], Floats]) -> Floats:
        """For each row, about the largest t at which its path is allowed."""
        count = start.shape[1]
        if self._joint is None:
            return np.full(count, 2.0**_OCTAVES)
        octave, point = np.full(count, -float(_OCTAVES)), dict(zip(self._old, start))
        for halving in range(_HALVINGS):
            trial = octave + _OCTAVES / 2**halving
            (margin,) = self._joint.margins(point | dict(zip(self._new, path(2**trial))))
            octave = np.where(margin >= -_SLACK, trial, octave)
        return np.where(octave > -_OCTAVES, 2**octave, 0)

    def moved(self, slopes: Floats) -> Floats:
        """Where the rows go. `slopes` has a column for each row, or one for all."""
        powers = [partial(self._powered, power) for power in (1, 0, 0.5, 2, 5)]
        sparse = [partial(self._sparse, count) for count in (1, 2, 3, 5) if count < len(self._old)]
        shapes: list[Shape] = [*powers, *sparse, self._mass_keeping]
        seen = _taken(slopes, self._sample)
        best = max(shapes, key=lambda shape: (seen * self._along(shape, slopes, self._sample)).sum())
        if self._is_uniform and slopes.shape[1] == 1:
            return self._columns + (self._along(best, slopes, slice(1)) - self._columns[:, :1])
        starts = range(0, self._columns.shape[1], _CHUNK)
        return np.hstack([self._along(best, slopes, slice(start, start + _CHUNK)) for start in starts])

    def _along(self, shape: Shape, slopes: Floats, rows: Any) -> Floats:
        start, low, high = self._columns[:, rows], self._low[:, rows], self._high[:, rows]
        direction, point = shape(_taken(slopes, rows), rows), np.empty_like(start)

        def path(t: Floats) -> Floats:
            np.add(start, np.multiply(direction, t, out=point), out=point)
            return np.minimum(np.maximum(point, low, out=point), high, out=point)

        return path(self._stretch(start, path))

    def _powered(self, power: float, slopes: Floats, rows: Any) -> Floats:
        """The best direction in an ℓ_p ball has the power 1/(p − 1)."""
        is_free = self._reach > _FAR
        gains = np.where(is_free, 0, np.abs(slopes) * self._reach)
        shares = gains / np.maximum(gains.max(axis=0), np.finfo(float).tiny)
        return np.sign(slopes) * self._reach * np.where(is_free, 1, shares**power)

    def _sparse(self, count: int, slopes: Floats, rows: Any) -> Floats:
        start = self._columns[:, rows]
        room = np.where(slopes > 0, self._high[:, rows] - start, start - self._low[:, rows])
        gains = np.abs(slopes) * np.minimum(room, self._reach)
        ranks = np.argsort(np.argsort(-gains, axis=0, kind="stable"), axis=0)
        return self._powered(1, slopes * (ranks < count), rows)

    def _mass_keeping(self, slopes: Floats, rows: Any) -> Floats:
        """The steepest way among distributions."""
        mass = np.abs(self._columns[:, rows]) * (self._low[:, rows] < self._high[:, rows])
        total = np.maximum(mass.sum(axis=0), np.finfo(float).tiny)
        return mass * (slopes - (mass * slopes).sum(axis=0) / total)


def _taken(slopes: Floats, rows: Any) -> Floats:
    return slopes if slopes.shape[1] == 1 else slopes[:, rows]


def _pieces(formula: Node) -> Iterator[Node]:
    """The conjuncts, with a limit on a maximum or an absolute value as a limit on each side."""
    for part in conjuncts(formula):
        limit, limited = part.args if part.op in (Op.GE, Op.GT) else (part, part)
        if limited.op in (Op.MAX, Op.ABS):
            sides = limited.args if limited.op is Op.MAX else (limited.args[0], build.neg(limited.args[0]))
            yield from _pieces(build.and_(*[build.atom(part.op, limit, side) for side in sides]))
        else:
            yield part
