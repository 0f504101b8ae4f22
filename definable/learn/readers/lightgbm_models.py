"""LightGBM's estimators, read from the text that their booster writes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from definable.errors import InputError
from definable.learn.imported.feature_splits import Subset, without_specks
from definable.learn.imported.links import Exponential, Link, Scaled, Sigmoid
from definable.learn.readers.features import Feature, Quantity, RawColumns
from definable.learn.readers.fitted import SIGNED, Fitted, FittedNodes, FittedTrees, TreeLimits
from definable.learn.readers.native_categories import NEEDS_EXAMPLE, by_code, by_number
from definable.learn.readers.sklearn_models import logistic_links, set_bits
from definable.predict.arrays.rounding import Array

_IS_CATEGORICAL, _GAPS_LEFT = 1, 2  # bits of a split's type
_NO_GAPS, _ZERO_IS_GAP, _NAN_IS_GAP = range(3)  # its next two bits
_PLAIN = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_LOGARITHMIC = ("poisson", "gamma", "tweedie")


def read_lightgbm(model: Any, features: Sequence[Feature], raw: RawColumns) -> Fitted:
    kind = type(model).__name__
    body, _, rest = model.booster_.model_to_string().partition("\nend of trees")
    lines, _, trees = body.partition("\nTree=")
    head = {name: value for name, _, value in (line.partition("=") for line in lines.splitlines())}
    settings = dict(re.findall(r"^\[(\w+): (.*)\]$", rest, re.MULTILINE))
    if settings["linear_tree"] == "1":
        raise InputError(f"{kind} with linear_tree=True is not supported")
    width = int(head["num_tree_per_iteration"])
    nodes = _nodes(trees, width)
    raw.read(features)
    features = _features(model, head["feature_infos"].split(), settings, list(features), raw)
    depth = int(settings["max_depth"])
    limits = TreeLimits(model.n_estimators, depth if depth > 0 else None, int(settings["num_leaves"]))
    scores = FittedTrees(features, nodes, np.zeros(width), limits, without_specks)
    mean: tuple[Link, ...] = (Scaled(divisor=len(nodes.sizes) // width),) if "average_output" in head else ()
    links = mean + _links(kind, head.get("objective", "custom"), width)
    signed = SIGNED if width == 1 else ()
    return Fitted(scores, links, {"predict_proba": links, "decision_function": signed})


def _links(kind: str, objective: str, width: int) -> tuple[Link, ...]:
    name, *options = objective.split()
    slope = float(dict(option.split(":") for option in options if ":" in option).get("sigmoid", 1))
    if kind.endswith("Classifier") and name in ("binary", "cross_entropy", "multiclass"):
        return logistic_links(width, slope)
    if kind.endswith("Classifier") and name == "multiclassova":
        return (Sigmoid(slope),)
    if kind.endswith("Regressor") and not options and name in (*_PLAIN, *_LOGARITHMIC, "cross_entropy"):
        return () if name in _PLAIN else (Exponential(),) if name in _LOGARITHMIC else (Sigmoid(),)
    raise InputError(f"{kind} with the objective {objective!r} is not supported")


def _nodes(trees: str, width: int) -> FittedNodes:
    """In each tree, the leaves are numbered after the splits."""

    def entries(name: str, kind: type = int) -> Array:
        text = " ".join(filter(None, re.findall(f"\n{name}=(.*)", trees)))
        return np.fromstring(text, kind, sep=" ")

    counts = entries("num_leaves") - 1  # of splits
    sizes, owners = 2 * counts + 1, np.repeat(np.arange(len(counts)), counts)
    is_split = np.repeat(np.tile([True, False], len(counts)), np.column_stack([counts, counts + 1]).ravel())

    def by_node(given: Array, chosen: Array = is_split, otherwise: int = 0) -> Array:
        result = np.full(len(chosen), otherwise, given.dtype)
        result[chosen] = given
        return result

    def children(name: str) -> Array:
        nodes = entries(name)
        return by_node(np.where(nodes >= 0, nodes, counts[owners] + ~nodes), otherwise=-1)

    types, thresholds = by_node(entries("decision_type")), by_node(entries("threshold", float))
    is_categorical, subsets = types & _IS_CATEGORICAL > 0, {}
    gaps_left = np.where(types >> 2 == _NO_GAPS, thresholds >= 0, types & _GAPS_LEFT > 0) & ~is_categorical
    if len(chosen := np.flatnonzero(is_categorical)):
        # Only the trees that split on categories have these lines. A threshold is the number of a set.
        lists = re.findall("\ncat_boundaries=(.*)\ncat_threshold=(.*)", trees)
        sets = [[np.array(line.split(), np.int64) for line in lines] for lines in lists]
        places = np.unique(owners[is_categorical[is_split]], return_inverse=True)[1]
        for node, (ends, words) in zip(chosen.tolist(), [sets[place] for place in places]):
            subsets[node] = Subset(set_bits(words[slice(*ends[int(thresholds[node]) :][:2])]), True)
    splits = by_node(entries("split_feature")), thresholds, children("left_child"), children("right_child")
    values, outputs = by_node(entries("leaf_value", float), ~is_split), np.arange(len(counts)) % width
    return FittedNodes(
        sizes.tolist(), *splits, gaps_left, values, outputs.tolist(), subsets, types >> 2 == _ZERO_IS_GAP
    )


def _features(
    model: Any, ranges: Sequence[str], settings: dict[str, str], features: list[Feature], raw: RawColumns
) -> list[Feature]:
    kind = type(model).__name__
    declared = {int(place) for place in re.findall(r"\d+", settings.get("categorical_feature", ""))}
    declared |= {place for place, text in enumerate(ranges) if text != "none" and not text.startswith("[")}
    lists = model.booster_.pandas_categorical or []
    coded = dict(zip(_category_columns(kind, lists, declared, ranges, features, raw), lists))
    for place, feature in enumerate(features):
        if place in coded:
            features[place] = by_code(feature, coded[place], raw, kind, takes_unseen=True)
        elif place in declared and ranges[place] != "none":
            codes = sorted(code for code in map(int, ranges[place].split(":")) if code >= 0)
            features[place] = by_number(feature, codes, raw, kind)
    return features


def _category_columns(
    kind: str,
    lists: Sequence[Sequence[Any]],
    declared: set[int],
    ranges: Sequence[str],
    features: Sequence[Feature],
    raw: RawColumns,
) -> Sequence[int]:
    """LightGBM keeps the categories of pandas's columns in order, but not which columns they were."""
    if not lists:
        return []
    if raw.example is not None:
        types = list(map(str, raw.example.dtypes))
        found = [
            j for j, f in enumerate(features) if isinstance(f, Quantity) and types[f.column] == "category"
        ]
        if len(found) == len(lists):
            return found
    if len(declared) == len(lists):
        return sorted(declared)

    def fits(place: int, levels: Sequence[Any]) -> bool:
        """An ordered category is a number to LightGBM, which runs over its codes."""
        return place in declared or ranges[place] == f"[0:{len(levels) - 1}]"

    def placings(start: int, left: Sequence[Sequence[Any]]) -> Iterator[list[int]]:
        if not left and all(place < start for place in declared):
            yield []
        for place in range(start, len(ranges) - len(left) + 1) if left else ():
            if fits(place, left[0]):
                yield from ([place, *rest] for rest in placings(place + 1, left[1:]))
            if place in declared:
                return

    if len(options := list(islice(placings(0, lists), 2))) != 1:
        raise InputError(NEEDS_EXAMPLE.format(kind))
    return options[0]
