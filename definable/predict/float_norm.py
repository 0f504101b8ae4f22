"""A norm of the step, with its numbers as floats."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from definable.analysis.neighborhood.norms import Norm, quotient, raised
from definable.logic.enclosure import enclose
from definable.logic.evaluate import approximate
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.syntax import build
from definable.syntax.nodes import Node

_LARGEST_POWER = 1000
_ACCURACY = 2.0**-49  # of the floats that stand for a norm's numbers
_WIDEST_RANGE = 2.0**200  # of a weight, or its inverse


@dataclass(frozen=True)
class FloatNorm:
    """The term ‖scales·(x′ − x)‖_power ^ degree. Its arrays have one row for each of its columns."""

    scales: dict[int, Node]  # by column
    power: Node | None  # None for ∞, and for a single column
    degree: Node
    downs: dict[int, Node] | None = None  # for p = 1, other scales for steps down; then either may be 0

    @staticmethod
    def of(exact: Norm) -> FloatNorm | None:
        """None if its numbers are too extreme for floats, or if it is a lopsided cost of a single column."""
        is_single = len(exact.columns) == 1
        if exact.downs and is_single:
            return None
        downs = exact.downs and dict(zip(exact.columns, exact.downs))
        norm = FloatNorm(
            dict(zip(exact.columns, exact.scales)),
            None if is_single else exact.p,
            exact.degree,
            downs or None,
        )
        return norm if norm._suits_floats() else None

    def _suits_floats(self) -> bool:
        exponents = [self.float_degree, 1.0 if self.power is None else self.p]
        if not all(1 / _LARGEST_POWER <= exponent <= _LARGEST_POWER for exponent in exponents):
            return False
        constants = {
            *self.scales.values(),
            *(self.downs or {}).values(),
            self.degree,
            self.power or build.ONE,
        }
        ends = [enclose(constant) for constant in constants if constant is not build.ZERO]
        if not all(lower > 1 / _WIDEST_RANGE and upper - lower <= _ACCURACY * lower for lower, upper in ends):
            return False
        weights = self.weights if self.downs is None else np.maximum(self.weights, self.down_weights)
        numbers = np.concatenate([weights, np.maximum(self.float_scales, self.down_scales)])
        return bool(((numbers > 1 / _WIDEST_RANGE) & (numbers < _WIDEST_RANGE)).all())

    @cached_property
    def columns(self) -> Array:
        return np.array(list(self.scales))

    @cached_property
    def p(self) -> float:
        return math.inf if self.power is None else approximate(self.power)

    @cached_property
    def float_degree(self) -> float:
        return approximate(self.degree)

    @cached_property
    def float_scales(self) -> Array:
        return _floats(self.scales)

    @cached_property
    def weights(self) -> Array:
        """The c with norm^p = Σ c·|step|^p, or for p = ∞ with norm = max c·|step|."""
        with np.errstate(all="ignore"):
            return self.float_scales if self.power is None else self.float_scales**self.p

    @cached_property
    def down_scales(self) -> Array:
        return self.float_scales if self.downs is None else _floats(self.downs)

    @property
    def down_weights(self) -> Array:
        return self.weights if self.downs is None else self.down_scales

    def of_steps(self, rows: ExactTable, points: ExactTable) -> Array:
        """The term for each move: with its steps as short as they may be, as they seem, and as long.

        Each is right to some twelve digits, or infinite.
        """
        if (
            self.power is build.ONE
            and self.downs is None
            and (found := self._of_sums(rows, points)) is not None
        ):
            return found
        steps = (points.floats - rows.floats).T[self.columns]
        slacks = [table.slack.T[self.columns] for table in (rows, points) if table.slack is not None]
        sizes, slack = np.abs(steps)[None], np.sum(slacks, axis=0)
        if slacks:
            sizes = np.maximum(sizes + np.array([-1, 0, 1])[:, None, None] * slack, 0)
        ups, downs = self.float_scales, self.down_scales
        sizes = sizes * (
            ups if self.downs is None else np.maximum(ups * (steps >= -slack), downs * (steps <= slack))
        )
        longest = sizes.max(axis=1)
        if self.power is not None:
            shares = sizes / np.where(longest > 0, longest, 1.0)[:, None]
            longest = (
                sizes.sum(axis=1) if self.p == 1 else longest * (shares**self.p).sum(axis=1) ** (1 / self.p)
            )
        return np.broadcast_to(longest**self.float_degree, (3, len(rows))).copy()

    def _of_sums(self, rows: ExactTable, points: ExactTable) -> Array | None:
        """The same for ℓ_1 by matrix products, unless a number is infinite."""
        prices, sizes = np.zeros(rows.floats.shape[1]), points.floats - rows.floats
        prices[self.columns] = self.float_scales[:, 0]
        blur = sum(table.slack @ prices for table in (rows, points) if table.slack is not None)
        sums = np.maximum(np.abs(sizes, out=sizes) @ prices + np.array([[-1], [0], [1]]) * blur, 0)
        return np.asarray(sums**self.float_degree) if np.isfinite(sums).all() else None

    def radius(self, budget: Node) -> Node:
        return raised(budget, quotient(build.ONE, self.degree))

    def convex(self) -> FloatNorm:
        """The norm itself, or for p < 1 the ℓ_1 norm, which is never larger."""
        return replace(self, power=build.ONE) if self.p < 1 else self


def _floats(constants: dict[int, Node]) -> Array:
    values = {constant: approximate(constant) for constant in set(constants.values())}
    return np.array([[values[constant]] for constant in constants.values()])
