"""XGBoost's estimators, read from the JSON that their booster writes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from definable.errors import InputError
from definable.learn.imported.feature_splits import Subset
from definable.learn.imported.links import Exponential, Link, Sigmoid
from definable.learn.imported.replay import Precision, no_rows
from definable.learn.readers.features import Feature, RawColumns
from definable.learn.readers.fitted import Fitted, FittedNodes, FittedTrees, TreeLimits
from definable.learn.readers.native_categories import by_code, by_number, example_levels
from definable.learn.readers.sklearn_models import logistic_links
from definable.predict.arrays.rounding import Array
from definable.tables.frames import is_gap

_LOGISTIC = ("binary:logistic", "reg:logistic")
_SOFTMAX = ("multi:softprob", "multi:softmax")
_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie")
_PLAIN = (
    "reg:squarederror",
    "reg:squaredlogerror",
    "reg:pseudohubererror",
    "reg:absoluteerror",
    "reg:quantileerror",
)
_DEFAULT_DEPTH = 6


def read_xgboost(model: Any, features: Sequence[Feature], raw: RawColumns) -> Fitted:
    kind, booster = type(model).__name__, model.get_booster()
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    is_classifier = kind.endswith("Classifier")
    if (name := learner["gradient_booster"]["name"]) != "gbtree":
        raise InputError(f"{kind} with booster={name!r} is not supported: use booster='gbtree'")
    if objective not in ((*_LOGISTIC, *_SOFTMAX) if is_classifier else (*_LOGISTIC, *_LOGARITHMIC, *_PLAIN)):
        raise InputError(f"{kind} with the objective {objective!r} is not supported")
    if int(settings.get("num_target", 1)) > 1:
        raise InputError(f"this {kind} has several outputs: only models of one target are supported")
    forest, width = learner["gradient_booster"]["model"], max(1, int(settings["num_class"]))
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in forest["trees"]):
        raise InputError(f"{kind} with multi_strategy='multi_output_tree' is not supported")
    ends = forest["iteration_indptr"]
    rounds = int(learner["attributes"].get("best_iteration", len(ends) - 2)) + 1
    count = ends[rounds]
    nodes = _nodes(forest["trees"][:count], forest["tree_info"][:count], model.missing == 0)
    stays_sparse = Precision.of(raw.replay, raw.columns, no_rows(raw.columns, "sparse")).is_sparse
    # What a sparse table leaves out is read as gaps if the steps take those, and otherwise as zeros.
    raw.skips_unstored = stays_sparse and not raw.imputes and all(column.takes_gaps for column in raw.columns)
    raw.skips_zeros |= stays_sparse and model.missing != 0 and (raw.is_sparse or not raw.skips_unstored)
    features = _features(model, learner, features, raw)
    start = _start(np.array(json.loads(settings["base_score"]), np.float32), objective, width)
    scores = FittedTrees(
        features,
        nodes,
        start,
        _limits(model, count, rounds, width),
        skips_zeros=raw.is_sparse,
        skips_given_zeros=stays_sparse and not raw.skips_unstored,
    )
    if not is_classifier:
        link: list[Link] = (
            [Sigmoid()] if objective in _LOGISTIC else [Exponential()] * (objective in _LOGARITHMIC)
        )
        return Fitted(scores, tuple(link))
    links = logistic_links(width)
    return Fitted(scores, () if objective == "multi:softmax" else links, {"predict_proba": links})


def _start(base: Any, objective: str, width: int) -> Any:
    if objective in _LOGISTIC:
        base = -np.log((1 / base - 1).astype(float))
    elif objective in _LOGARITHMIC:
        base = np.log(base.astype(float))
    return np.broadcast_to(base, width).astype(np.float32)


def _nodes(trees: list[dict[str, Any]], outputs: list[int], zero_is_gap: bool) -> FittedNodes:
    sizes = [len(tree["left_children"]) for tree in trees]

    def joined(name: str, kind: type = int) -> Array:
        return np.fromiter(chain.from_iterable(tree[name] for tree in trees), kind, sum(sizes))

    subsets = {
        root + node: Subset(frozenset(tree["categories"][start : start + size]), False)
        for root, tree in zip(accumulate(sizes, initial=0), trees)
        for node, start, size in zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"]
        )
    }
    numbers = joined("split_conditions", float).astype(np.float32)  # at a leaf, its value
    last_below = np.nextafter(numbers, -np.inf)  # XGBoost goes left only below its threshold
    splits = joined("split_indices"), last_below, joined("left_children"), joined("right_children")
    return FittedNodes(sizes, *splits, joined("default_left"), numbers, outputs, subsets, zero_is_gap)


def _features(
    model: Any, learner: dict[str, Any], given: Sequence[Feature], raw: RawColumns
) -> list[Feature]:
    kind, features = type(model).__name__, list(given)
    raw.read(features)
    if not is_gap(model.missing) and model.missing != 0:
        features = [raw.marked(feature, model.missing, kind) for feature in features]
    stored = learner["gradient_booster"]["model"].get("cats", {}).get("enc") or [None] * len(features)
    for place, (feature, feature_type, names) in enumerate(zip(features, learner["feature_types"], stored)):
        if feature_type != "c":
            continue
        if names is None and model.feature_types is not None:
            trees = learner["gradient_booster"]["model"]["trees"]
            codes = range(max(code for tree in trees for code in [0, *tree["categories"]]) + 1)
            features[place] = by_number(feature, list(codes), raw, kind)
        else:
            levels = _levels(names) or example_levels(feature, raw, kind)
            features[place] = by_code(feature, levels, raw, kind, takes_unseen=False)
    return features


def _levels(stored: dict[str, Any] | None) -> list[Any] | None:
    """None where XGBoost has not kept them whole, as with text that is not ASCII."""
    if stored is None or "offsets" not in stored:
        return list(stored["values"]) if stored else None
    if min(stored["values"], default=0) < 0:
        return None
    text = bytes(stored["values"]).decode()
    return [text[start:end] for start, end in pairwise(stored["offsets"])]


def _limits(model: Any, trees: int, rounds: int, width: int) -> TreeLimits:
    depth = _DEFAULT_DEPTH if model.max_depth is None else model.max_depth
    count = model.get_num_boosting_rounds() * (trees // (rounds * width))
    return TreeLimits(count, depth or None, model.max_leaves or None)
