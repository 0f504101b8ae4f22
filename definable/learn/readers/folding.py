"""Weights on a pipeline's features, as weights on the raw columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq

from definable.algebra.reals import exact_number, to_fraction
from definable.errors import InputError
from definable.learn.imported.units import IS_GAP, VALUE, ColumnUnit, Sums, units_of
from definable.learn.readers.features import (
    Feature,
    GapFlag,
    Lookup,
    Mixture,
    Quantity,
    RawColumns,
    Scaling,
    in_doubles,
    mixed,
)
from definable.predict.arrays.rounding import Array
from definable.tables.raw_columns import GAP


def affine_parts(scaling: Scaling) -> tuple[float, float, float, float]:
    """The scaler as (x − shift) / divisor · factor + offset."""
    scaler, place = scaling
    if getattr(scaler, "clip", False):
        raise InputError(f"{type(scaler).__name__}(clip=True) is supported only before trees: set clip=False")
    scale = 1.0 if scaler.scale_ is None else float(scaler.scale_[place])
    match type(scaler).__name__:
        case "MinMaxScaler":
            return 0.0, 1.0, scale, float(scaler.min_[place])
        case "StandardScaler" if scaler.with_mean:
            return float(scaler.mean_[place]), scale, 1.0, 0.0
        case "RobustScaler" if scaler.with_centering:
            return float(scaler.center_[place]), scale, 1.0, 0.0
    return 0.0, scale, 1.0, 0.0


def folded(features: Sequence[Feature], weights: Array, biases: Sequence[Any], raw: RawColumns) -> Sums:
    """The sums weights·features + biases. `raw` must be complete."""
    weights, offsets = np.asarray(weights, float), list(map(_rational, biases))
    parts = [part for f in features for part in (f.parts if isinstance(f, Mixture) else (f,))]
    if any(isinstance(feature, Mixture) for feature in features):
        sums = [
            term for term in mixed(features, weights, np.zeros(len(weights))) if isinstance(term, Mixture)
        ]
        parts, weights = list(sums[0].parts), np.array([term.weights for term in sums])
        offsets = [offset + _rational(term.offset) for offset, term in zip(offsets, sums)]
    quantities = {part.column for part in parts if isinstance(part, Quantity)}
    numeric = [
        column.is_read and (not column.levels or j in quantities) for j, column in enumerate(raw.columns)
    ]
    places = {unit: place for place, unit in enumerate(units_of(raw.columns, numeric))}
    result = np.zeros((len(weights), len(places)))
    for part, own in zip(parts, weights.T):
        column = raw.columns[part.column]
        if isinstance(part, Lookup):
            for code in column.codes:
                result[:, places[ColumnUnit(part.column, code)]] += own * np.nan_to_num(part.values[code])
            continue
        if isinstance(part, GapFlag):
            absent, at_gap = in_doubles(part.steps, np.array([0.0, 1.0])).tolist()
            shifts = [_rational(w) * _rational(absent) for w in own.tolist()]
        else:
            slopes, shifts = _through_scalers(part, own, raw)
            result[:, places[ColumnUnit(part.column, VALUE)]] += slopes
            at_gap = in_doubles(part.steps, np.array([np.nan]))[0] if column.takes_gaps else 0.0
        offsets = [offset + shift if shift else offset for offset, shift in zip(offsets, shifts)]
        if column.takes_gaps:
            flag = ColumnUnit(part.column, len(column.levels) + GAP if column.levels else IS_GAP)
            result[:, places[flag]] += own * at_gap - np.array(
                [float(to_fraction(shift)) for shift in shifts]
            )
    if not np.isfinite(result).all():
        raise InputError("the model has weights that are not finite: fit it again")
    return Sums(tuple(places), result, tuple(map(to_fraction, offsets)))


def _rational(number: Any) -> fmpq:
    """A network has thousands of weights, and sums of these are ten times as quick as those of fractions."""
    is_plain = type(number) is float and math.isfinite(number)
    return fmpq(*(number if is_plain else exact_number(number)).as_integer_ratio())


def _through_scalers(feature: Quantity, weights: Array, raw: RawColumns) -> tuple[Array, list[fmpq]]:
    check_number(feature, raw)
    shifts = [fmpq(0)] * len(weights)
    for scaling in reversed(feature.scalings):
        shift, divisor, factor, offset = affine_parts(scaling)
        inner = weights * factor / divisor
        for amounts, constant in ((weights, offset), (inner, -shift)):
            if exact := _rational(constant):
                shifts = [total + _rational(w) * exact for total, w in zip(shifts, amounts.tolist())]
        weights = inner
    return weights, shifts


def check_number(feature: Quantity, raw: RawColumns) -> None:
    raw.check_marker(feature)
    if raw.columns[feature.column].is_text:
        raise InputError("a column that is read both as text and as a number is not supported")
