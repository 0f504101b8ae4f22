"""A measure of the move under a budget, as typed parts and a cost."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.norms import Norm, quotient, raised
from definable.analysis.neighborhood.parts import (
    IMPOSSIBLE,
    ColumnBound,
    FixedColumn,
    LimitedChanges,
    NormBall,
    Part,
    Prices,
)
from definable.syntax import build
from definable.syntax.build import ONE, ZERO
from definable.syntax.nodes import Node


def parts_of_norm(norm: Norm, budget: Node, strict: bool, at: Coordinates) -> list[Part]:
    """The limit norm ≤ budget, for the rows whose budget is at least 0, or above 0 if strict."""
    if norm.p is None or len(norm.columns) == 1 or budget is ZERO:
        return list(_box(norm, budget, strict, at))
    first = next(weight for weight in (*norm.weights, *(norm.downs or ())) if weight is not ZERO)
    level = quotient(raised(budget, quotient(norm.p, norm.degree)), first)
    scaled = {weight: quotient(weight, first) for weight in dict.fromkeys(norm.weights)}
    ups = tuple(scaled[weight] for weight in norm.weights)
    if norm.downs is None:
        return [NormBall(norm.columns, level, strict, ups, norm.p)]
    return [Prices(norm.columns, level, strict, ups, tuple(quotient(down, first) for down in norm.downs))]


def _box(norm: Norm, budget: Node, strict: bool, at: Coordinates) -> Iterator[Part]:
    radius, root = norm.radius(budget), quotient(ONE, norm.p or ONE)
    for j, up, down in zip(norm.columns, norm.weights, norm.downs or norm.weights):
        reaches = {w: quotient(radius, raised(w, root)) for w in dict.fromkeys((down, up)) if w is not ZERO}
        for weight, way, join in ((down, at.rising, build.sub), (up, at.falling, build.add)):
            if weight is not ZERO and j not in way:
                yield ColumnBound((j,), join(at.inputs[j], reaches[weight]), join is build.sub, strict)


def limited_changes(columns: tuple[int, ...], count: Fraction, strict: bool) -> list[Part]:
    """At most `count` of the columns change, or fewer than that if strict."""
    most = math.ceil(count) - 1 if strict else math.floor(count)
    if most <= 0:
        return [IMPOSSIBLE] if most else [FixedColumn((j,)) for j in columns]
    return [LimitedChanges(columns, most)] if most < len(columns) else []
