"""The float arithmetic of each step, copied out of the library's objects."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from definable.learn.imported.replay import (
    Arithmetic,
    ChosenColumns,
    ComputedColumns,
    EncodedColumns,
    GapsRead,
    GivenColumns,
    JoinedColumns,
    Replay,
)
from definable.learn.readers.features import Feature, Lookup, plainly_transformed
from definable.tables.frames import is_gap


def handed_on(before: Replay, places: Sequence[int], is_slice: bool) -> Replay:
    """What a ColumnTransformer gives to one of its parts."""
    if isinstance(before, GivenColumns):  # the columns of a frame still have their own types
        return GivenColumns([before.places[j] for j in places], before.is_gathered or not is_slice)
    is_run = is_slice and list(places) == list(range(places[0], places[-1] + 1))
    return ChosenColumns(before, slice(places[0], places[-1] + 1) if is_run else list(places))


def weighted(before: Replay, weight: float) -> Replay:
    return _computed(before, [Arithmetic("multiply", weight, in_place=False)], widens=False)


def scaled(before: Replay, scaler: Any) -> Replay:
    """A scaler that clips is refused before a weighted sum, and after one."""
    match type(scaler).__name__:
        case "MinMaxScaler":
            return _computed(before, [Arithmetic("multiply", scaler.scale_), Arithmetic("add", scaler.min_)])
        case "StandardScaler":
            shift, is_rounded = scaler.mean_ if scaler.with_mean else None, _rounds_its_constants(scaler)
        case _:
            shift, is_rounded = getattr(scaler, "center_", None), False
    steps = ("subtract", shift), ("divide", scaler.scale_)
    return _computed(before, [Arithmetic(*step, is_rounded=is_rounded) for step in steps])


def _rounds_its_constants(scaler: Any) -> bool:
    """Whether a StandardScaler first gives them the type of the rows, which differs by release."""
    fitted = {"mean_": np.array([1 + 2.0**-30]), "scale_": np.ones(1), "with_mean": True}
    return not plainly_transformed(scaler, np.ones((1, 1), np.float32), n_features_in_=1, **fitted).any()


def imputed(before: Replay, imputer: Any) -> Replay:
    fills = np.array(list(map(_number, imputer.statistics_.tolist())))
    widens = imputer.strategy not in ("most_frequent", "constant")
    result: Replay = GapsRead(before, _number(imputer.missing_values), fills, widens)
    kept = [
        j for j, fill in enumerate(imputer.statistics_) if imputer.keep_empty_features or not is_gap(fill)
    ]
    result = result if len(kept) == len(fills) else ChosenColumns(result, kept)
    return JoinedColumns((result, flagged(before, imputer.indicator_))) if imputer.add_indicator else result


def flagged(before: Replay, indicator: Any) -> Replay:
    flags, places = GapsRead(before, _number(indicator.missing_values)), indicator.features_.tolist()
    return flags if indicator.features == "all" else ChosenColumns(flags, places)


def _number(cell: Any) -> float:
    """Text never reaches a sum except through an encoder, which reads the raw columns itself."""
    return float(cell) if isinstance(cell, numbers.Real) else np.nan


def encoded(encoder: Any, outputs: Sequence[Feature], is_sparse: bool) -> Replay:
    lookups = tuple((each.column, each.values) for each in outputs if isinstance(each, Lookup))
    return EncodedColumns(lookups, np.dtype(getattr(encoder, "dtype", float)), is_sparse)


def projected(before: Replay, step: Any) -> Replay:
    operations: list[Arithmetic]
    match type(step).__name__:
        case "PCA" | "IncrementalPCA":
            matrix, scale = step.components_.T, np.sqrt(step.explained_variance_)
            operations = [
                Arithmetic("matmul", matrix),
                Arithmetic("subtract", step.mean_[None] @ matrix),
                Arithmetic("divide", np.maximum(scale, np.finfo(scale.dtype).eps) if step.whiten else None),
            ]
        case "FactorAnalysis":
            from scipy.linalg import inv

            matrix = step.components_ / step.noise_variance_
            operations = [
                Arithmetic("subtract", step.mean_, in_place=False),
                Arithmetic("matmul", matrix.T),
                Arithmetic("matmul", inv(np.eye(len(matrix)) + np.dot(matrix, step.components_.T))),
            ]
        case "LinearDiscriminantAnalysis":
            centre = Arithmetic("subtract", step.xbar_ if step.solver == "svd" else None, in_place=False)
            whole = _computed(before, [centre, Arithmetic("matmul", step.scalings_)], widens=False)
            return ChosenColumns(whole, slice(step._max_components))
        case kind:
            mean = step.mean_ if kind == "FastICA" and step.whiten else None
            operations = [Arithmetic("subtract", mean), Arithmetic("matmul", step.components_.T)]
    return _computed(before, operations, type(step).__name__ not in ("TruncatedSVD", "FactorAnalysis"))


def _computed(before: Replay, operations: Sequence[Arithmetic], widens: bool = True) -> Replay:
    """Those without an operand are left out. The others get their own, as the model may be fitted again."""
    used = [
        op._replace(strides=getattr(op.operand, "strides", ())) for op in operations if op.operand is not None
    ]
    return ComputedColumns(before, tuple(copy.deepcopy(used)), widens)
