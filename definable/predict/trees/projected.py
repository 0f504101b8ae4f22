"""Forests whose splits compare weighted sums of columns, as behind a projection such as PCA."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from definable.logic.evaluate import bind, holds
from definable.predict.arrays.program import Terms
from definable.predict.arrays.rounding import Array, Bounds
from definable.predict.arrays.rows import ExactTable
from definable.predict.trees.blend import Blend
from definable.predict.trees.forest import Forest, SplitLists, SumTest
from definable.syntax.nodes import Node
from definable.syntax.walk import substitute


class ProjectedForest(Forest):
    """The columns of its tables are the features, which are terms of the inputs."""

    is_projected = True

    def __init__(
        self,
        inputs: Sequence[Node],
        features: Sequence[Node],
        splits: SplitLists,
        values: Array,
        tests: Sequence[SumTest],
        blend: Blend | None,
    ) -> None:
        super().__init__(len(features), splits, values, tests, blend=blend)
        self.inputs, self.features = inputs, features

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_terms"}

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.features, self.inputs)

    def enclosures(self, rows: ExactTable) -> Bounds:
        """Bounds on each row's features."""
        lower, upper = self._terms.bounds(rows)
        return np.ascontiguousarray(np.fmax(lower, -np.inf).T), np.ascontiguousarray(np.fmin(upper, np.inf).T)

    def cells(self, rows: ExactTable) -> tuple[Array, Array]:
        (cells, last), is_known = map(self._cells, self.enclosures(rows)), np.ones(len(rows), bool)
        for row, feature in np.argwhere(cells != last).tolist():
            point, cuts = bind(self.inputs, rows.point(row)), range(cells[row, feature], last[row, feature])
            passed = [holds(self.cuts.test(cut, self.features), point) for cut in cuts]
            cells[row, feature] += passed.count(True)
            is_known[row] &= None not in passed
        return cells, is_known

    def formula(self, variables: Sequence[Node]) -> Node:
        names = dict(zip(self.inputs, variables))
        return super().formula([substitute(feature, names) for feature in self.features])
