"""Limits on weighted sums, and the room that each leaves. Arrays have one column a row of the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from definable.algebra.reals import to_fmpq, to_fraction
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.exact_sums import ExactSums
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import ROUNDING, TINY, Array, coefficient
from definable.predict.arrays.rows import ExactTable
from definable.syntax.nodes import Node, Op

_REMEMBERED = 256  # combinations of limits


class Operands(NamedTuple):
    values: Array
    slack: Array | None  # at least the distance from each float to its exact value

    @staticmethod
    def of(table: ExactTable, columns: Array | slice) -> Operands:
        return Operands(table.floats.T[columns], None if table.slack is None else table.slack.T[columns])


class LinearLimits:
    """A limit's room is a term of the row, its level, minus Σ weight·amount. The amounts are numbered."""

    def __init__(self, limits: Sequence[tuple[Mapping[int, Fraction], Node]], inputs: Sequence[Node]) -> None:
        self.amounts = np.array(sorted({amount for weights, _ in limits for amount in weights}), int)
        levels = [form_of(level) for _, level in limits]
        terms = dict.fromkeys(term for level in levels for term in level.weights)
        read, others = [t for t in terms if t.op is Op.VAR], [t for t in terms if t.op is not Op.VAR]
        column_of = dict(zip(inputs, range(len(inputs))))
        self._read = np.array([column_of[variable] for variable in read], int)
        self._others = Terms(others, inputs) if others else None
        # The operands are minus the amounts, the inputs that the levels read, their other terms, and 1.
        keys = [*self.amounts.tolist(), *read, *others, *[None] * any(level.offset for level in levels)]
        places = dict(zip(keys, range(len(keys))))
        self._sums = [
            {
                places[key]: w
                for key, w in (*weights.items(), *level.weights.items(), (None, level.offset))
                if w
            }
            for (weights, _), level in zip(limits, levels)
        ]
        self._matrix = np.zeros((len(limits), len(keys)))
        for line, own in zip(self._matrix, self._sums):
            line[list(own)] = list(map(coefficient, own.values()))
        self._sizes = 2 * np.abs(self._matrix)  # doubled, so that they overflow whenever a partial sum does
        self._underflow = TINY * (1 + self._sizes.sum(axis=1, keepdims=True))
        self.rooms_without = lru_cache(_REMEMBERED)(self._rooms_without)

    @property
    def is_affine(self) -> bool:
        """Whether every level is a rational combination of inputs, plus a rational number."""
        return self._others is None

    @property
    def weights(self) -> Array:
        """Those of the amounts, each within a relative 2^-53, or nan."""
        return self._matrix[:, : len(self.amounts)]

    def operands(self, amounts: Operands, rows: ExactTable) -> Operands:
        """All that the rooms are sums of. Other terms of a level count only where they are defined."""
        first, second = len(self.amounts), len(self.amounts) + len(self._read)
        values = np.empty((self._matrix.shape[1], len(rows)))
        values[second:] = 1.0
        np.negative(amounts.values, out=values[:first])
        values[first:second], read_slack = Operands.of(rows, self._read)
        if amounts.slack is None and read_slack is None and self._others is None:
            return Operands(values, None)
        slack = np.zeros(values.shape)
        slack[:first], slack[first:second] = (0.0 if s is None else s for s in (amounts.slack, read_slack))
        if self._others:
            low, high = self._others.bounds(rows)
            values[second : second + len(low)], slack[second : second + len(low)] = low, high - low
        return Operands(values, slack)

    def rooms(self, operands: Operands) -> tuple[Array, Array]:
        """Each room in floats, and a bound on its error. An amount may have been rounded a few times."""
        sizes = self._sizes
        error = (sizes @ np.abs(operands.values)) * ((sizes.shape[1] + 8) * ROUNDING / 2)
        error += self._underflow
        if operands.slack is not None:
            error += sizes @ operands.slack
        return self._matrix @ operands.values, error

    def _rooms_without(self, lines: Sequence[int], amounts: Sequence[int]) -> ExactSums:
        """A basis of the combinations of these limits' rooms that read none of these places in `amounts`."""
        sums = [self._sums[line] for line in lines]
        table = [
            [*[to_fmpq(own.get(place, 0)) for place in amounts], *[int(own is other) for other in sums]]
            for own in sums
        ]
        combined: list[dict[int, Fraction]] = []
        for line in fmpq_mat(table).rref()[0].tolist():
            if not any(line[: len(amounts)]):
                total: dict[int, Fraction] = {}
                for factor, own in zip(map(to_fraction, line[len(amounts) :]), sums):
                    total |= {place: total.get(place, 0) + factor * w for place, w in own.items() if factor}
                combined.append(total)
        return ExactSums(combined, self._matrix.shape[1])

    @cached_property
    def exact_rooms(self) -> ExactSums:
        """For operands without slack."""
        return ExactSums(self._sums, self._matrix.shape[1])
