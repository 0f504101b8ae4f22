"""Links between columns, solved as equations in rational arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from definable.algebra.reals import to_fmpq, to_fraction
from definable.analysis.neighborhood.parts import LinearRow
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.linear_systems import distinct
from definable.predict.arrays.rational import rational_values
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable, objects
from definable.syntax import build
from definable.syntax.nodes import Node


class RationalLinks:
    def __init__(self, parts: Sequence[LinearRow], inputs: Sequence[Node]) -> None:
        self._parts, self._inputs = parts, inputs
        self._weights = [dict(zip(part.columns, map(to_fmpq, part.weights))) for part in parts]

    def solve(
        self, rows: ExactTable, moves: ExactTable, is_tight: Array, is_free: Array
    ) -> tuple[Array, Array, Array]:
        """Solve each move's tight links for independent ones of its free columns. Raises `NotRational`.

        Returns those places in the flattened table, their values, and which moves then meet all these links.
        """
        is_read = np.zeros(len(self._inputs), bool)
        for link in np.flatnonzero(is_tight.any(axis=0)).tolist():
            is_read[list(self._parts[link].columns)] = True
        shortfalls, is_free = self._shortfalls(rows, moves, is_tight, is_read), is_free & is_read
        places, exact, is_met = [np.zeros(0, int)], list[Fraction](), np.ones(len(rows), bool)
        kinds = distinct(np.hstack([is_tight, is_free]))[1]
        for chosen in np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds)))[:-1]:
            links, columns = (np.flatnonzero(mask[chosen[0]]).tolist() for mask in (is_tight, is_free))
            table = [
                [*[self._weights[link].get(j, 0) for j in columns], *[int(link == other) for other in links]]
                for link in links
            ]
            for line in fmpq_mat(table).rref()[0].tolist() if links else ():
                rates = zip(links, line[len(columns) :])
                change = sum(shortfalls[chosen, link] * rate for link, rate in rates if rate)
                if (column := next((j for j, entry in zip(columns, line) if entry), None)) is None:
                    is_met[chosen] &= change == 0  # no free column changes this combination of the links
                else:
                    places.append(chosen * len(self._inputs) + column)
                    exact += map(to_fraction, moves.rationals(column, chosen) + change)
        return np.concatenate(places), objects(exact), is_met

    def _shortfalls(self, rows: ExactTable, moves: ExactTable, is_tight: Array, is_read: Array) -> Array:
        """Each tight link's level minus its sum. Most columns stay, and most levels are sums at the row."""
        shortfalls = np.full(is_tight.shape, fmpq(0), object)
        for link in np.flatnonzero(is_tight.any(axis=0)).tolist():
            part, chosen = self._parts[link], np.flatnonzero(is_tight[:, link])
            start = build.dot(map(build.num, part.weights), [self._inputs[j] for j in part.columns])
            room = form_of(build.sub(part.level, start)).to_node()
            shortfalls[chosen, link] = rational_values(room, self._inputs, rows.only(chosen))
        has_moved = ~rows.is_same(moves) & is_read
        for column in np.flatnonzero(has_moved.any(axis=0)).tolist():
            chosen = np.flatnonzero(has_moved[:, column])
            steps = moves.rationals(column, chosen) - rows.rationals(column, chosen)
            for link, weights in enumerate(self._weights):
                if column in weights and (is_due := is_tight[chosen, link]).any():
                    shortfalls[chosen[is_due], link] -= steps[is_due] * weights[column]
        return shortfalls
