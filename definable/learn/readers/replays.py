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
    chosen = slice(places[0], places[-1] + 1) if is_run else list(places)
    return ChosenColumns(before, chosen, ("pandas", "polars"))


def frame_of(step: Any) -> str:
    """The library whose frames the step puts out, or "" for arrays."""
    from sklearn import get_config

    frame = getattr(step, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
    return "" if frame == "default" else str(frame)


def scaled(before: Replay, scaler: Any) -> ComputedColumns:
    match type(scaler).__name__:
        case "MinMaxScaler":
            operations = [Arithmetic("multiply", scaler.scale_), Arithmetic("add", scaler.min_)]
        case "StandardScaler":
            steps = ("subtract", scaler.mean_ if scaler.with_mean else None), ("divide", scaler.scale_)
            operations = [Arithmetic(*step, is_rounded=_rounds_its_constants(scaler)) for step in steps]
        case _:
            shift = getattr(scaler, "center_", None)
            operations = [Arithmetic("subtract", shift), Arithmetic("divide", scaler.scale_)]
    if getattr(scaler, "clip", False):
        for function, end in zip(("maximum", "minimum"), getattr(scaler, "feature_range", (-1, 1))):
            operations.append(Arithmetic(function, np.full(len(scaler.scale_), float(end)), is_rounded=True))
    return _computed(before, operations)


def _rounds_its_constants(scaler: Any) -> bool:
    """Whether a StandardScaler first gives them the type of the rows, which differs by release."""
    fitted = {"mean_": np.array([1 + 2.0**-30]), "scale_": np.ones(1), "with_mean": True}
    return not plainly_transformed(scaler, np.ones((1, 1), np.float32), n_features_in_=1, **fitted).any()


def fills_of(imputer: Any) -> list[Any]:
    """Some releases round them to the floats of the training rows."""
    kind = getattr(imputer, "_fill_dtype", np.dtype(object))
    return list((imputer.statistics_.astype(kind) if kind.kind == "f" else imputer.statistics_).tolist())


def filled(before: Replay, imputer: Any) -> GapsRead:
    widens = imputer.strategy not in ("most_frequent", "constant")
    fills = np.array(list(map(_number, fills_of(imputer))))
    return GapsRead(before, _number(imputer.missing_values), fills, widens)


def imputed(step: GapsRead, imputer: Any) -> Replay:
    """The filled columns that it keeps, and its flags."""
    kept = [
        j for j, fill in enumerate(imputer.statistics_) if imputer.keep_empty_features or not is_gap(fill)
    ]
    result: Replay = step if len(kept) == len(imputer.statistics_) else ChosenColumns(step, kept)
    if not imputer.add_indicator:
        return result
    return JoinedColumns((result, flagged(step.before, imputer.indicator_)))


def flagged(before: Replay, indicator: Any) -> Replay:
    flags, places = GapsRead(before, _number(indicator.missing_values)), indicator.features_.tolist()
    chosen = flags if indicator.features == "all" else ChosenColumns(flags, places)
    return chosen if indicator.sparse == "auto" else JoinedColumns((chosen,), indicator.sparse)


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


def _computed(before: Replay, operations: Sequence[Arithmetic], widens: bool = True) -> ComputedColumns:
    """Those without an operand are left out. The others get their own, as the model may be fitted again."""
    used = [
        op._replace(strides=getattr(op.operand, "strides", ())) for op in operations if op.operand is not None
    ]
    return ComputedColumns(before, tuple(copy.deepcopy(used)), widens)
