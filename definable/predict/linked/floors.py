"""Proved lower bounds on the least costs of linear programs, from the bases that the simplex method proposes.

For any multipliers y, the cost c·v is (c − yᵀA)·v + y·(A·v). Each variable may then be set to the better of
its bounds. If that puts the same sum without c above 0, there is no solution. Arrays have one column a
program. A floor is infinite if there is no solution, and nan if nothing is proved.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq_mat

from definable.algebra.reals import to_fmpq
from definable.predict.arrays.rounding import ROUNDING, TINY, Array
from definable.predict.linked.simplex import Line, Simplex, Vertices

# Smaller multipliers keep a basic variable's weight above its rounding error, so it needs no upper bound.
_SHRINK = 1 - 2.0**-30


class Floors:
    def __init__(self, simplex: Simplex, lines: Sequence[Line], costs: Line) -> None:
        self._simplex, self._lines, self._costs = simplex, lines, costs

    def in_floats(self, vertices: Vertices, lower: Array, upper: Array) -> Array:
        """The proposed multipliers serve as they are. No v is below 0, so its weight may be rounded down."""
        bases, matrix = vertices.bases, self._simplex.matrix
        is_stuck, is_open_below = bases.stuck >= 0, np.isinf(lower[-len(matrix) :, 0])
        y = np.where(is_open_below, np.minimum(bases.multipliers, 0), bases.multipliers) * _SHRINK
        costs = self._simplex.costs * ~is_stuck[:, None]
        error = (2 * costs + np.abs(y) @ (2 * np.abs(matrix))) * ((len(matrix) + 8) * ROUNDING)
        error += TINY * ((y != 0) @ (matrix != 0))
        least = _least(np.hstack([costs - y @ matrix - error, y]), vertices.places, lower, upper)
        return np.where(is_stuck[vertices.places], np.where(least > 0, np.inf, np.nan), least)

    def exactly(self, vertices: Vertices, chosen: Array, lower: Array, upper: Array) -> Array:
        """For some of the programs. The multipliers are computed in rationals, once for each basis."""
        bases, lower, upper = vertices.bases, lower[:, chosen], upper[:, chosen]
        keys = np.column_stack([np.sort(bases.variables, axis=1), bases.stuck])[vertices.places[chosen]]
        _, firsts, places = np.unique(keys.view(f"V{keys[0].nbytes}")[:, 0], True, True)
        weights = np.array([self._weights(basis, stuck) for *basis, stuck in keys[firsts].tolist()])
        least = _least(weights, places, lower, upper)
        is_empty = (least > 0) | (_least(-weights, places, lower, upper) > 0)
        return np.where(keys[:, -1] < 0, least, np.where(is_empty, np.inf, np.nan))

    @cached_property
    def _exact(self) -> tuple[fmpq_mat, fmpq_mat]:
        """The equations A·v − (the lines' own variables) = 0, and the costs of all variables."""
        height, count = self._simplex.matrix.shape
        equations, costs = fmpq_mat(height, count + height), fmpq_mat(1, count + height)
        for place, line in enumerate(self._lines):
            for variable, weight in (*line.items(), (count + place, Fraction(-1))):
                equations[place, variable] = to_fmpq(weight)
        for variable, cost in self._costs.items():
            costs[0, variable] = to_fmpq(cost)
        return equations, costs

    def _weights(self, basis: list[int], stuck: int) -> Array:
        """The reduced costs of a basis, or its equation for one variable, rounded with their exact signs."""
        equations, costs = self._exact
        wanted = [[costs[0, j] if stuck < 0 else int(j == stuck)] for j in basis]
        try:
            system = fmpq_mat([[equations[i, j] for i in range(len(basis))] for j in basis])
            combination = system.solve(fmpq_mat(wanted)).transpose() * equations
            numerators, denominator = (costs - combination if stuck < 0 else combination).numer_denom()
            exact, divisor = list(map(int, numerators.entries())), int(denominator)
            rounded = np.array([entry / divisor for entry in exact])
        except (ZeroDivisionError, OverflowError):
            return np.full(costs.ncols(), np.nan)
        return np.where((np.abs(rounded) > TINY) == list(map(bool, exact)), rounded, np.nan)


def _least(weights: Array, places: Array, lower: Array, upper: Array) -> Array:
    """A lower bound on weights·values within the bounds, where each program has the weights at its place."""
    counted = np.flatnonzero(~(weights >= 0).all(axis=0) | lower.any(axis=1))  # the others add 0
    own = weights.T[counted].take(places, axis=1)
    parts = np.where(own == 0, 0.0, own * np.where(own > 0, lower[counted], upper[counted]))
    return parts.sum(axis=0) - (np.abs(parts).sum(axis=0) * ((len(parts) + 8) * ROUNDING) + TINY)
