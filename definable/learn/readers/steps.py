"""The steps of a pipeline. Each is known by its own type, never a subclass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from definable.errors import InputError
from definable.learn.imported.replay import ChosenColumns, FramedColumns, JoinedColumns, WeightedColumns
from definable.learn.readers import replays
from definable.learn.readers.features import (
    Feature,
    GapFlag,
    Lookup,
    Mixture,
    Quantity,
    RawColumns,
    Scaling,
    mixed,
    plainly_transformed,
)
from definable.learn.readers.folding import affine_parts
from definable.predict.arrays.rounding import Array
from definable.tables.frames import is_gap

_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
    *("GenericUnivariateSelect", "SelectFromModel", "RFE", "RFECV", "SequentialFeatureSelector"),
)
_PROJECTIONS = (
    *("PCA", "IncrementalPCA", "TruncatedSVD", "FactorAnalysis", "FastICA", "LinearDiscriminantAnalysis"),
    *("GaussianRandomProjection", "SparseRandomProjection"),
)

Features = Sequence[Feature]


def kind_of(step: Any, library: str = "sklearn") -> str:
    """The name of its type, if that is the library's own."""
    return type(step).__name__ if type(step).__module__.startswith(f"{library}.") else ""


def check_fitted(step: Any) -> None:
    if not hasattr(step, "n_features_in_"):
        raise InputError(f"this {type(step).__name__} is not fitted: call `fit` first")


def flattened(model: Any) -> list[Any]:
    """The steps of a pipeline that do something, or else the model alone."""
    if kind_of(model) == "FrozenEstimator":
        return flattened(model.estimator)
    if kind_of(model) != "Pipeline":
        return [model]
    used = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
    return [inner for step in used for inner in flattened(step)]


def transformed(steps: Sequence[Any], features: Features, raw: RawColumns) -> Features:
    for step in steps:
        if (read := _STEPS.get(kind_of(step))) is None:
            raise InputError(
                f"the pipeline's {type(step).__name__} is not supported: use scalers, SimpleImputer, "
                f"{', '.join(_ENCODERS)}, selectors, projections such as PCA, and ColumnTransformer"
            )
        if read is not _unchanged:
            check_fitted(step)
            if step.n_features_in_ != len(features):
                raise InputError(
                    f"this {kind_of(step)} takes {step.n_features_in_} features, not {len(features)}"
                )
        features = read(step, features, raw)
        if frame := replays.frame_of(step):
            raw.replay = FramedColumns(raw.replay, frame)
    return [
        replace(f, output=(raw.replay, j)) if isinstance(f, Mixture) else f for j, f in enumerate(features)
    ]


def _unchanged(step: Any, features: Features, raw: RawColumns) -> Features:
    if step.func is not None:
        name = getattr(step.func, "__name__", "a function")
        raise InputError(f"FunctionTransformer with `{name}` is not supported, as its code cannot be read")
    return features


def _side_by_side(step: Any, features: Features, raw: RawColumns) -> Features:
    is_union, was_sparse = kind_of(step) == "FeatureUnion", raw.is_sparse
    result, any_sparse = list[Feature](), False
    before, parts = raw.replay, []
    for name, transformer, *named in step.transformer_list if is_union else step.transformers_:
        places = range(len(features)) if is_union else step._transformer_to_input_indices[name]
        if transformer == "drop" or not len(places):
            continue
        raw.is_sparse = was_sparse
        raw.replay = before if is_union else replays.handed_on(before, places, isinstance(named[0], slice))
        steps = [] if transformer == "passthrough" else flattened(transformer)
        own = transformed(steps, [features[place] for place in places], raw)
        if (weight := (step.transformer_weights or {}).get(name)) is not None:
            raw.need_values(own)
            own = mixed(own, weight * np.eye(len(own)), np.zeros(len(own)))
            raw.compute(WeightedColumns(raw.replay, weight), own)
        result += own
        parts.append(raw.replay)
        any_sparse |= raw.is_sparse
    raw.is_sparse = any_sparse if is_union else bool(step.sparse_output_)
    raw.replay = JoinedColumns(
        tuple(parts), None if is_union else raw.is_sparse, bool(replays.frame_of(step))
    )
    return result


def _scale(scaler: Any, features: Features, raw: RawColumns) -> Features:
    raw.read(features)
    raw.compute(step := replays.scaled(raw.replay, scaler), features)

    def one(place: int, feature: Feature) -> Feature:
        if isinstance(feature, Quantity):
            feature = replace(feature, scalings=(*feature.scalings, Scaling(scaler, place)))
        if not isinstance(feature, Mixture):
            return replace(feature, steps=(*feature.steps, (step, place)))
        shift, divisor, factor, offset = affine_parts(Scaling(scaler, place))
        slope = factor / divisor
        return Mixture(feature.parts, feature.weights * slope, (feature.offset - shift) * slope + offset)

    return [one(place, feature) for place, feature in enumerate(features)]


def _marked(step: Any, features: Features, raw: RawColumns) -> Features:
    raw.read(features)
    raw.imputes = True
    marker = step.missing_values
    return (
        features if is_gap(marker) else [raw.marked(feature, marker, kind_of(step)) for feature in features]
    )


def _impute(imputer: Any, features: Features, raw: RawColumns) -> Features:
    features, result = _marked(imputer, features, raw), list[Feature]()
    raw.compute(step := replays.filled(raw.replay, imputer), features)
    raw.replay = replays.imputed(step, imputer)
    fills_none = imputer.missing_values is None or type(imputer.missing_values).__name__ == "NAType"
    for place, (feature, fill) in enumerate(zip(features, replays.fills_of(imputer))):
        if is_gap(fill) and not imputer.keep_empty_features:
            continue
        if isinstance(feature, Quantity) and is_gap(feature.fill):
            feature = replace(feature, fill=fill, fills_none=fills_none)
        if not isinstance(feature, Mixture):
            feature = replace(feature, steps=(*feature.steps, (step, place)))
        result.append(feature)
    return result + (_flags(imputer.indicator_, features, raw) if imputer.add_indicator else [])


def _flags(indicator: Any, features: Features, raw: RawColumns) -> list[Feature]:
    def one(feature: Feature) -> Feature:
        if isinstance(feature, Lookup):
            return Lookup(feature.column, np.isnan(feature.values).astype(float))
        if isinstance(feature, Quantity) and is_gap(feature.fill):
            return GapFlag(feature.column)
        return Mixture((), np.zeros(0), 0.0)

    return [one(features[place]) for place in indicator.features_]


def _flag_gaps(indicator: Any, features: Features, raw: RawColumns) -> Features:
    raw.is_sparse = raw.is_sparse if indicator.sparse == "auto" else indicator.sparse
    raw.replay = replays.flagged(raw.replay, indicator)
    return _flags(indicator, _marked(indicator, features, raw), raw)


def _encode(encoder: Any, features: Features, raw: RawColumns) -> Features:
    """The encoder itself says what each category becomes, so that all its options are followed."""
    known, ends = encoder.categories_, np.cumsum([0, *_widths(encoder)])
    raw.learns_levels |= isinstance(encoder.categories, str)
    raw.is_sparse = getattr(encoder, "sparse_output", False)

    def outputs(place: int, cells: Sequence[Any]) -> Array | None:
        rows = np.array([[levels[0] for levels in known]] * len(cells), object)
        rows[:, place] = cells
        try:
            found = plainly_transformed(encoder, rows)
        except (ValueError, TypeError):
            return None
        found = found[:, ends[place] : ends[place + 1]]
        return np.asarray(found.toarray() if hasattr(found, "toarray") else found, float)

    def encoded(place: int, feature: Feature) -> list[Lookup]:
        levels = [level for level in known[place].tolist() if not is_gap(level)]
        table = outputs(place, levels) if levels else None
        rows = {} if table is None else dict(zip(levels, table))

        def encode(cell: Any) -> Array | None:
            found = rows[cell][None] if cell in rows else outputs(place, [cell])
            return None if found is None else found[0]

        return raw.encoded(feature, known[place], encode, kind_of(encoder))

    result = [lookup for place, feature in enumerate(features) for lookup in encoded(place, feature)]
    raw.replay = replays.encoded(encoder, result, raw.is_sparse)
    return result


def _widths(encoder: Any) -> list[int]:
    if kind_of(encoder) == "OneHotEncoder":
        return list(encoder._n_features_outs)
    is_multiclass = getattr(encoder, "target_type_", "") == "multiclass"
    return [len(encoder.classes_) if is_multiclass else 1] * len(encoder.categories_)


def _select(selector: Any, features: Features, raw: RawColumns) -> Features:
    (raw.read if takes_gaps(selector) else raw.need_values)(features)
    places = selector.get_support(indices=True).tolist()
    raw.replay = ChosenColumns(raw.replay, places, ("pandas",) if replays.frame_of(selector) else ())
    return [features[place] for place in places]


def takes_gaps(estimator: Any) -> bool:
    return bool(estimator.__sklearn_tags__().input_tags.allow_nan)


def _project(step: Any, features: Features, raw: RawColumns) -> Features:
    """Its outputs along each axis give its matrix, once its centre is at 0 and cannot blur them."""
    raw.need_values(features)
    centres = {name: np.zeros(len(features)) for name in ("mean_", "xbar_") if hasattr(step, name)}
    matrix = np.asarray(plainly_transformed(step, np.eye(len(features)), **centres), float).T
    (offsets,) = plainly_transformed(step, np.zeros((1, len(features))))
    raw.is_sparse &= kind_of(step) == "SparseRandomProjection" and not step.dense_output
    raw.compute(replays.projected(raw.replay, step), features)
    return mixed(features, matrix, offsets.astype(float))


_STEPS: dict[str, Callable[[Any, Features, RawColumns], Features]] = {
    "FunctionTransformer": _unchanged,
    "ColumnTransformer": _side_by_side,
    "FeatureUnion": _side_by_side,
    "SimpleImputer": _impute,
    "MissingIndicator": _flag_gaps,
    **dict.fromkeys(_SCALERS, _scale),
    **dict.fromkeys(_ENCODERS, _encode),
    **dict.fromkeys(_SELECTORS, _select),
    **dict.fromkeys(_PROJECTIONS, _project),
}
