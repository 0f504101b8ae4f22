"""A table of labelings with parameters that are easy to check by hand."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from definable.certificates.format import Certificate, Labeling, Row
from definable.certificates.labels import PROVED, LabelCheck
from definable.errors import GaveUp
from definable.logic.evaluate import Evaluator, approximate
from definable.numeric.floats import FloatProgram
from definable.numeric.sampling import Floats
from definable.runtime.budget import Budget
from definable.syntax.nodes import QUANTIFIER, Node

_GRIDS = ((1, 1), (2, 1), (4, 1), (9, 1), (20, 1), (9, 2), (9, 4), (16, 8))  # largest numerator, denominator
_DRAWS, _MOST_TRIED, _MOST_LABELINGS = 2_000, 3, 256
_FINEST = 64  # every denominator above divides it
_SIZES = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 24, 32, 48, 64, 99])


def with_small_numbers(proof: Certificate, label: Node, budget: Budget) -> Certificate | None:
    """The same points, with shorter parameters for each labeling where some are found.

    Floats propose them, and each new row is then proved. If `label` has no quantifier, it needs no witness.
    """
    if not proof.definition.parameters or not proof.points or len(proof.labelings) > _MOST_LABELINGS:
        return None
    rows = list(proof.labelings)
    found = _by_rounding(proof, budget) if label.flags & QUANTIFIER else _by_drawing(proof, label, budget)
    with suppress(GaveUp), np.errstate(all="ignore"):
        for place, row in found:
            rows[place] = row
    return replace(proof, labelings=tuple(rows))


def small_rows(proof: Certificate) -> Floats:
    """Parameters to try, the shortest first: drawn ones, and roundings of the listed ones."""
    rng, shape = np.random.default_rng(0), (_DRAWS, len(proof.definition.parameters))
    drawn = [rng.integers(-top, top + 1, shape) / below for top, below in _GRIDS]
    with np.errstate(all="ignore"):
        rounded = [_roundings(item.parameters) for item in proof.labelings]
        return ordered(np.vstack([*drawn, *rounded]))


def _by_drawing(proof: Certificate, label: Node, budget: Budget) -> Iterator[tuple[int, Labeling]]:
    definition, exact, candidates = proof.definition, Evaluator(label), small_rows(proof)
    codes = _codes(proof, label, candidates)
    for place, item in enumerate(proof.labelings):
        budget.check()
        for values in _shorter(proof, item, candidates[codes == int(item.labels, 2)][:_MOST_TRIED]):
            chosen = dict(zip(definition.parameters, values))
            if all(
                exact.holds(chosen | dict(zip(definition.inputs, point))) is (digit == "1")
                for point, digit in zip(proof.points, item.labels)
            ):
                yield place, Labeling(item.labels, values)
                break


def _by_rounding(proof: Certificate, budget: Budget) -> Iterator[tuple[int, Labeling]]:
    """Under a quantifier floats give no label, so a row stays near the old one, and keeps its witnesses."""
    for place, item in enumerate(proof.labelings):
        budget.check()
        near = _shorter(proof, item, ordered(_roundings(item.parameters)))
        if not (rows := [Labeling(item.labels, values, item.witnesses) for values in near]):
            continue
        check = LabelCheck(proof.definition, proof.points, rows)
        check.try_witnesses(budget)
        check.try_covers(budget)
        if len(proved := np.flatnonzero((check.verdicts == PROVED).all(axis=1))):
            yield place, rows[proved[0]]


def _shorter(proof: Certificate, item: Labeling, candidates: Floats) -> Iterator[Row]:
    """Those that are allowed, and shorter than the item's parameters."""
    allowed = Evaluator(proof.definition.parameter_domain)
    for candidate in candidates:
        values = tuple(map(Fraction, candidate))
        if length(values) < length(item.parameters) and allowed.holds(
            dict(zip(proof.definition.parameters, values))
        ):
            yield values


def _roundings(row: Row) -> Floats:
    """Multiples of the row that are rounded to whole numbers, and the row itself on finer and finer grids."""
    values, steps = np.array([approximate(value) for value in row]), 2.0 ** np.arange(7)[:, None]
    return np.vstack(
        [np.round(_SIZES[:, None] * values / abs(values).max()), np.round(values * steps) / steps]
    )


def ordered(rows: Floats) -> Floats:
    """The small rows, once each, by about how many digits they have. A fraction is longer than an integer."""
    rows = np.unique(rows[(abs(rows) <= _SIZES[-1]).all(axis=1)], axis=0)
    tops = np.round(abs(rows) * _FINEST).astype(int)
    shared = np.gcd(tops, _FINEST)
    digits = (np.log1p(tops // shared) + 2 * np.log(_FINEST // shared)).sum(axis=1)
    return rows[np.argsort(digits, kind="stable")]


def _codes(proof: Certificate, label: Node, candidates: Floats) -> Floats:
    """The labeling that floats give each candidate, as a binary number, or −1 outside the domain."""
    definition, size = proof.definition, len(proof.points)
    points = np.array([[approximate(value) for value in point] for point in proof.points])
    values = dict(zip(definition.inputs, points.T)) | dict(
        zip(definition.parameters, candidates.T[..., None])
    )
    labels, allowed = (
        np.broadcast_to(each, (len(candidates), size))
        for each in FloatProgram(label, definition.parameter_domain).values(values)
    )
    return np.where(allowed[:, 0], labels @ 2 ** np.arange(size)[::-1], -1)


def length(row: Row) -> int:
    """In characters, without the signs."""
    return sum(len(str(value).lstrip("-")) for value in row)
