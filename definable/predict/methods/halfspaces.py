"""Affine tests on a large table, at the speed of one matrix-vector product."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from definable.logic.enclosure import enclose
from definable.numeric.floats import batches
from definable.predict.arrays.affine import Form, form_of
from definable.predict.arrays.rounding import ROUNDING, Array, coefficient
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_CELLS = 2**16  # a block of the table that stays in the cache while it is read twice
_SMALL = 2.0**-400  # its square still covers underflow


@dataclass(frozen=True)
class Halfspace:
    """weights·x + offset ≥ 0, or > 0 if strict."""

    form: Form
    strict: bool
    weights: Array  # within a relative 2^-53
    offset: tuple[float, float]

    @staticmethod
    def of(formula: Node, variables: Sequence[Node]) -> Halfspace | None:
        if formula.op is not Op.GE and formula.op is not Op.GT:
            return None
        form, known = form_of(build.gap(formula)), set(variables)
        constants = {term: weight for term, weight in form.weights.items() if term not in known}
        if not all(term.is_closed for term in constants):
            return None
        weights = np.array([coefficient(form.weights[v]) if v in form.weights else 0.0 for v in variables])
        offset = enclose(Form(constants, form.offset).to_node())
        usable = np.isfinite(weights).all() and np.isfinite(offset).all()
        return Halfspace(form, formula.op is Op.GT, weights, offset) if usable else None

    def test(self, table: Array, slack: Array | None = None) -> tuple[Array, Array]:
        """Whether each row surely passes, and whether it possibly does. A value may be off by its slack."""
        surely, possibly = np.empty((2, len(table)), bool)
        error = (len(self.weights) + 8) * ROUNDING
        with np.errstate(all="ignore"):
            length = math.sqrt(self.weights @ self.weights + _SMALL**2)
            for batch in batches(len(table), max(1, _CELLS // len(self.weights))):
                block = table[batch]
                scores, flat = block @ self.weights, block.ravel("K")
                # By Cauchy-Schwarz this bounds Σ|weight·x| in every row of the block.
                size = 2 * length * math.sqrt(flat @ flat + _SMALL**2) + max(map(abs, self.offset))
                reach = size * error + (0.0 if slack is None else slack[batch] @ (2 * np.abs(self.weights)))
                np.greater(scores, reach - self.offset[0], out=surely[batch])
                np.less(scores, -reach - self.offset[1], out=possibly[batch])
        return surely, ~possibly
