"""scikit-learn's own linear models, networks, trees, forests and boosted trees."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from definable.errors import InputError
from definable.learn.imported.feature_splits import Subset, as_double
from definable.learn.imported.links import (
    BothClasses,
    Exponential,
    Link,
    Normalised,
    Scaled,
    Sigmoid,
    Softmax,
)
from definable.learn.readers.features import Feature, RawColumns
from definable.learn.readers.fitted import (
    SIGNED,
    Fitted,
    FittedLayers,
    FittedNodes,
    FittedTrees,
    TreeLimits,
)
from definable.learn.readers.steps import kind_of, takes_gaps, transformed
from definable.predict.arrays.rounding import Array

_LOGISTIC = ("LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis")
_KERNEL = ("SVC", "NuSVC", "SVR", "NuSVR")
_LINEAR = (
    *("LinearSVC", "SGDClassifier", "Perceptron", "PassiveAggressiveClassifier", "RidgeClassifier"),
    *("RidgeClassifierCV", "LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet"),
    *("ElasticNetCV", "Lars", "LassoLars", "BayesianRidge", "ARDRegression", "HuberRegressor", "LinearSVR"),
    *("QuantileRegressor", "TheilSenRegressor", "SGDRegressor", "PoissonRegressor", "GammaRegressor"),
    "TweedieRegressor",
)
_FORESTS = ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")

Features = Sequence[Feature]


def logistic_links(width: int, slope: float = 1.0) -> tuple[Link, ...]:
    """From scores to each class's probability."""
    return (Sigmoid(slope), BothClasses(1)) if width == 1 else (Softmax(),)


def _is_classifier(model: Any) -> bool:
    return hasattr(model, "classes_")


def _check_one_output(model: Any, outputs: int) -> None:
    multilabel = getattr(getattr(model, "_label_binarizer", None), "y_type_", "").startswith("multilabel")
    if outputs > 1 or multilabel:
        raise InputError(
            f"this {kind_of(model)} has several outputs: only models of one target are supported"
        )


def _regression_links(loss: Any) -> tuple[Link, ...]:
    return (Exponential(),) if type(getattr(loss, "link", None)).__name__ == "LogLink" else ()


def _linear(model: Any, features: Features, raw: RawColumns) -> Fitted:
    kind = kind_of(model)
    if kind in _KERNEL and model.kernel != "linear":
        raise InputError(f"{kind} with the kernel {model.kernel!r} is not supported: use kernel='linear'")
    if kind in _KERNEL and len(getattr(model, "classes_", ())) > 2:
        raise InputError(f"{kind} with {len(model.classes_)} classes is not supported: use LinearSVC")
    raw.need_values(features)
    weights = np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_)
    _check_one_output(model, 1 if _is_classifier(model) else len(weights))
    biases = np.broadcast_to(np.ravel(model.intercept_), len(weights)).tolist()
    scores = FittedLayers(features, [(weights, biases)], dtype=weights.dtype, replay=raw.replay)
    if not _is_classifier(model):
        return Fitted(scores, _regression_links(getattr(model, "_base_loss", None)))
    signed = SIGNED if len(weights) == 1 else ()
    responses: dict[str, tuple[Link, ...]] = {"decision_function": signed}
    is_sgd = kind == "SGDClassifier" and model.loss == "log_loss"
    if kind in _LOGISTIC or is_sgd:
        scheme = (
            "ovr"
            if is_sgd or getattr(model, "solver", "") == "liblinear"
            else getattr(model, "multi_class", "")
        )
        links = logistic_links(len(weights), 2.0 if scheme == "multinomial" else 1.0)
        responses["predict_proba"] = (Sigmoid(), Normalised()) if scheme == "ovr" and not signed else links
    # libsvm gives a score of exactly 0 to the second class, and the others give it to the first.
    return Fitted(scores, signed, responses, second_wins_ties=kind in _KERNEL)


def _network(model: Any, features: Features, raw: RawColumns) -> Fitted:
    raw.need_values(features)
    layers = [(weights.T, biases.tolist()) for weights, biases in zip(model.coefs_, model.intercepts_)]
    activation = "sigmoid" if model.activation == "logistic" else model.activation
    activations, kind = [activation] * (len(layers) - 1), model.coefs_[0].dtype
    scores = FittedLayers(features, layers, activations, kind, raw.replay, _is_classifier(model))
    width = len(layers[-1][1])
    _check_one_output(model, 1 if _is_classifier(model) else width)
    if not _is_classifier(model):
        return Fitted(scores, (Exponential(),) if model.out_activation_ == "exp" else ())
    return Fitted(scores, SIGNED if width == 1 else (), {"predict_proba": logistic_links(width)})


def _joined(records: Sequence[Array]) -> Array:
    """numpy would compare the fields of each pair of arrays, which takes far longer than the copy."""
    return np.frombuffer(b"".join([each.tobytes() for each in records]), records[0].dtype)


def _nodes(members: Sequence[Any]) -> FittedNodes:
    states = [member.tree_.__getstate__() for member in members]
    nodes, values = _joined([s["nodes"] for s in states]), np.concatenate([s["values"] for s in states])
    splits = nodes["feature"], nodes["threshold"], nodes["left_child"], nodes["right_child"]
    return FittedNodes([s["node_count"] for s in states], *splits, nodes["missing_go_to_left"], values[:, 0])


def _limits(model: Any, members: Sequence[Any], rounds: int | None) -> TreeLimits:
    """A member keeps the limits that it was grown with, even after a warm start with other ones."""
    depth, leaves = (
        _widest([getattr(m, limit) for m in members]) for limit in ("max_depth", "max_leaf_nodes")
    )
    deepest, largest = max(m.tree_.max_depth for m in members), max(m.tree_.node_count for m in members)
    if deepest > (depth or math.inf) or largest >= 2 * (leaves or math.inf):
        raise InputError(
            f"this {kind_of(model)} is larger than its limits, which were changed after the fit: fit it again"
        )
    return TreeLimits(rounds, depth, leaves)


def _widest(caps: Sequence[int | None]) -> int | None:
    return None if None in caps else max(filter(None, caps))


def _forest(model: Any, features: Features, raw: RawColumns) -> Fitted:
    _check_one_output(model, model.n_outputs_)
    (raw.read if takes_gaps(model) and not raw.is_sparse else raw.need_values)(features)
    members = list(getattr(model, "estimators_", [model]))
    nodes = _nodes(members)
    limits = _limits(model, members, len(members) if hasattr(model, "estimators_") else None)
    scores = FittedTrees(features, nodes, np.zeros(nodes.values.shape[1]), limits)
    mean = (Scaled(divisor=len(members)),)
    return Fitted(scores, mean, {"predict_proba": mean})


def _boosted(scores: FittedTrees, model: Any, second_wins_ties: bool = False) -> Fitted:
    if not _is_classifier(model):
        return Fitted(scores, _regression_links(model._loss))
    width = len(scores.start)
    signed, links = (
        SIGNED if width == 1 else (),
        logistic_links(width, 2.0 if model.loss == "exponential" else 1.0),
    )
    return Fitted(scores, signed, {"decision_function": signed, "predict_proba": links}, second_wins_ties)


def _gradient_boosting(model: Any, features: Features, raw: RawColumns) -> Fitted:
    if model.init not in (None, "zero"):
        raise InputError(f"{kind_of(model)} with init={type(model.init).__name__} is not supported")
    raw.need_values(features)
    members, width = model.estimators_.ravel().tolist(), model.estimators_.shape[1]
    nodes, outputs = _nodes(members), [place % width for place in range(len(members))]
    nodes = nodes._replace(values=model.learning_rate * nodes.values[:, 0], outputs=outputs)
    start = model._raw_predict_init(np.zeros((1, len(features)), np.float32))[0]
    limits = _limits(model, members, max(model.n_estimators, len(model.estimators_)))
    return _boosted(FittedTrees(features, nodes, start, limits), model, second_wins_ties=len(start) == 1)


def _histogram_boosting(model: Any, features: Features, raw: RawColumns) -> Fitted:
    raw.read(features)
    if model._preprocessor is not None:  # it encodes the categories, and puts them first
        kinds = list(zip(features, model.is_categorical_))
        encoder = model._preprocessor.named_transformers_["encoder"]
        categories = transformed([encoder], [feature for feature, is_category in kinds if is_category], raw)
        features = [*categories, *[feature for feature, is_category in kinds if not is_category]]
    outputs, trees = zip(*[pair for stage in model._predictors for pair in enumerate(stage)])
    sizes, table = [len(tree.nodes) for tree in trees], _joined([tree.nodes for tree in trees])
    owners, is_leaf = np.repeat(np.arange(len(trees)), sizes), table["is_leaf"] > 0
    subsets = {
        node: Subset(set_bits(trees[owners[node]].raw_left_cat_bitsets[table["bitset_idx"][node]]), True)
        for node in np.flatnonzero((table["is_categorical"] > 0) & ~is_leaf).tolist()
    }
    lefts = np.where(is_leaf, -1, table["left"].astype(int))
    splits = table["feature_idx"], table["num_threshold"], lefts, table["right"].astype(int)
    nodes = FittedNodes(sizes, *splits, table["missing_go_to_left"], table["value"], outputs, subsets)
    limits = TreeLimits(model.max_iter, model.max_depth, model.max_leaf_nodes)
    start = np.ravel(model._baseline_prediction).astype(float)
    return _boosted(FittedTrees(features, nodes, start, limits, as_double), model)


def set_bits(words: Array) -> frozenset[int]:
    """The members of a set that is held in words of 32 bits."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())


def _both(*stems: str) -> list[str]:
    return [stem + task for stem in stems for task in ("Classifier", "Regressor")]


READERS: dict[str, Callable[[Any, Features, RawColumns], Fitted]] = {
    **dict.fromkeys((*_LOGISTIC, *_KERNEL, *_LINEAR), _linear),
    **dict.fromkeys(_both("MLP"), _network),
    **dict.fromkeys(_both(*_FORESTS), _forest),
    **dict.fromkeys(_both("GradientBoosting"), _gradient_boosting),
    **dict.fromkeys(_both("HistGradientBoosting"), _histogram_boosting),
}
