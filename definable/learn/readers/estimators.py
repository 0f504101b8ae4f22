"""An estimator with its pipeline and its wrappers, and the decision that a user wants from it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from definable.errors import InputError
from definable.learn.imported import links
from definable.learn.readers.features import Feature, RawColumns
from definable.learn.readers.fitted import Fitted
from definable.learn.readers.lightgbm_models import read_lightgbm
from definable.learn.readers.sklearn_models import READERS
from definable.learn.readers.steps import check_fitted, flattened, kind_of, transformed
from definable.learn.readers.xgboost_models import read_xgboost

_THRESHOLDED = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
_XGBOOST = ("XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor")
_LIGHTGBM = ("LGBMClassifier", "LGBMRegressor")
_BY_PROBABILITY = ("predict_proba", "decision_function")
_TEMPERATURE_OFFSET = 1e-12

Reader = Callable[[Any, Sequence[Feature], RawColumns], Fitted]


@dataclass(frozen=True)
class Estimator:
    """Its members' outputs are averaged. With a threshold, `output` is the class that has to reach it."""

    name: str
    members: tuple[Fitted, ...]
    classes: tuple[Any, ...]  # empty for a regressor
    methods: tuple[str, ...]  # those of `_BY_PROBABILITY` that it has
    threshold: float | None = None
    output: int = 1

    def by_response(self, methods: Sequence[str], output: int, threshold: Any) -> Estimator:
        """The same scores, with a threshold on the first of these methods that it has."""
        method = next((method for method in methods if method in self.methods), methods[0])
        if any(method not in member.responses for member in self.members):
            raise InputError(f"a threshold on the `{method}` of this {self.name} is not supported")
        if isinstance(threshold, str):  # scikit-learn's "auto"
            threshold = 0.5 if method == "predict_proba" else 0.0
        members = tuple(replace(member, predict=member.responses[method]) for member in self.members)
        return replace(self, members=members, threshold=threshold, output=output)

    def place_of(self, label: Any) -> int:
        if not isinstance(label, str | numbers.Real | np.bool_) or label not in self.classes:
            raise InputError(
                f"pos_label={label!r:.40} is not among the model's classes, {list(self.classes)!r:.80}"
            )
        return self.classes.index(label)

    def wanting(self, pos_label: Any, threshold: Any) -> tuple[Estimator, int]:
        """The estimator with the user's threshold, and the place of the wanted class."""
        if threshold is not None and (
            not isinstance(threshold, numbers.Real) or not math.isfinite(threshold)
        ):
            raise InputError(f"`threshold` must be a number, not {threshold!r:.40}")
        if threshold is not None and not isinstance(threshold, np.floating):
            threshold = float(threshold)  # numpy's own types decide in which precision it compares
        if not self.classes:
            if threshold is None:
                raise InputError(f"{self.name} is a regressor: give a `threshold` that its value must reach")
            if pos_label not in (None, 0, 1):
                raise InputError(
                    "for a regressor, pos_label is 1 to reach the threshold, or 0 to stay below it"
                )
            return replace(self, threshold=threshold, output=0), int(pos_label != 0)
        if len(self.classes) < 2 or (pos_label is None and len(self.classes) > 2):
            advice = "name the wanted one with `pos_label`" if len(self.classes) > 2 else "fit it on two"
            raise InputError(f"this {self.name} has {len(self.classes)} classes: {advice}")
        wanted = 1 if pos_label is None else self.place_of(pos_label)
        if threshold is not None:
            if "predict_proba" in self.methods and not 0 <= threshold <= 1:
                raise InputError(f"`threshold` is a probability for this {self.name}: give one from 0 to 1")
            return self.by_response(_BY_PROBABILITY, wanted, threshold), wanted
        if self.threshold is None and self.members[0].second_wins_ties:
            return replace(self, threshold=0.0, output=1), wanted
        return replace(self, output=wanted) if self.threshold is None else self, wanted


def reader_of(model: Any) -> Reader | None:
    """None for a wrapper."""
    name = type(model).__name__
    if kind_of(model) in (*_THRESHOLDED, "CalibratedClassifierCV"):
        return None
    if kind_of(model, "xgboost") in _XGBOOST or kind_of(model, "lightgbm") in _LIGHTGBM:
        return read_xgboost if name in _XGBOOST else read_lightgbm
    if kind_of(model) in READERS:
        return READERS[name]
    if hasattr(model, "best_estimator_"):
        raise InputError(
            f"{name} is not supported, as the data chose among its candidates: pass its "
            "`best_estimator_`, and give their number to `error_bound` as `candidates`"
        )
    raise InputError(
        f"{name} is not supported: give a fitted linear model, network, tree, forest or boosted trees of "
        "scikit-learn, or an estimator of XGBoost or LightGBM, alone or in a Pipeline"
    )


def first_step(model: Any) -> Any:
    """The step that meets the raw columns."""
    steps = flattened(model) or [model]
    reader_of(steps[-1])
    while kind_of(steps[0]) == "FunctionTransformer" and not hasattr(steps[0], "n_features_in_"):
        steps = steps[1:]
    if kind_of(steps[0]) in _THRESHOLDED:
        return first_step(getattr(steps[0], "estimator_", steps[0].estimator))
    return steps[0]


def read_estimator(model: Any, features: Sequence[Feature], raw: RawColumns) -> Estimator:
    *steps, last = flattened(model) or [model]
    read = reader_of(last)
    features = transformed(steps, features, raw)
    if kind_of(last) in _THRESHOLDED:
        return _thresholded(last, features, raw)
    check_fitted(last)
    if last.n_features_in_ != len(features):
        raise InputError(
            f"this {type(last).__name__} takes {last.n_features_in_} features, not {len(features)}"
        )
    if read is None:
        return _calibrated(last, features, raw)
    fitted = read(last, features, raw)
    classes = tuple(np.asarray(getattr(last, "classes_", ())).tolist())
    methods = tuple(method for method in _BY_PROBABILITY if hasattr(last, method))
    return Estimator(type(last).__name__, (fitted,), classes, methods)


def _thresholded(wrapper: Any, features: Sequence[Feature], raw: RawColumns) -> Estimator:
    if is_tuned := kind_of(wrapper) == "TunedThresholdClassifierCV":
        check_fitted(wrapper)
    inner = read_estimator(getattr(wrapper, "estimator_", wrapper.estimator), features, raw)
    if len(inner.classes) != 2:
        raise InputError(f"{kind_of(wrapper)} is supported only around a classifier of two classes")
    label = wrapper._curve_scorer._get_pos_label() if is_tuned else wrapper.pos_label
    methods = _BY_PROBABILITY if wrapper.response_method == "auto" else [wrapper.response_method]
    threshold = wrapper.best_threshold_ if is_tuned else wrapper.threshold
    return inner.by_response(methods, 1 if label is None else inner.place_of(label), threshold)


def _calibrated(wrapper: Any, features: Sequence[Feature], raw: RawColumns) -> Estimator:
    classes, was_sparse, members = tuple(wrapper.classes_.tolist()), raw.is_sparse, []
    before = raw.replay
    for fold in wrapper.calibrated_classifiers_:
        raw.is_sparse, raw.replay = was_sparse, before
        inner = read_estimator(fold.estimator, features, raw)
        if len(inner.members) > 1 or inner.classes != classes:
            raise InputError(
                "CalibratedClassifierCV is supported only around one model that knows every class"
            )
        method = "decision_function" if "decision_function" in inner.methods else "predict_proba"
        (member,) = inner.by_response([method], 1, 0.0).members
        chain = member.predict + _calibration(fold, len(classes) == 2, method == "predict_proba")
        members.append(Fitted(member.scores, chain, {"predict_proba": chain}))
    return Estimator(inner.name, tuple(members), classes, ("predict_proba",))


def _calibration(fold: Any, is_binary: bool, gets_probabilities: bool) -> tuple[links.Link, ...]:
    if fold.method == "temperature":
        both = (links.Pick(1), links.BothClasses(int(gets_probabilities))) * is_binary
        logits = (links.Logarithm(_TEMPERATURE_OFFSET),) * gets_probabilities
        return (*both, *logits, links.Scaled(float(fold.calibrators[0].beta_)), links.CalibratedSoftmax())
    each = links.EachColumn(
        tuple(
            links.Sigmoid(-calibrator.a_, -calibrator.b_)
            if fold.method == "sigmoid"
            else links.Isotonic(calibrator.X_thresholds_.copy(), calibrator.y_thresholds_.copy())
            for calibrator in fold.calibrators
        )
    )
    return (links.Pick(1), each, links.BothClasses(1)) if is_binary else (each, links.Normalised())
