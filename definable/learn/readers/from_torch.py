"""A torch network as a hypothesis. Its layers are read by their attributes, so torch is not imported."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from definable.algebra.reals import exact_number
from definable.classes.hypothesis import Hypothesis
from definable.errors import InputError
from definable.learn.readers.assembly import assembled
from definable.learn.readers.estimators import Estimator
from definable.learn.readers.features import Quantity, RawColumns
from definable.learn.readers.fitted import SIGNED, Fitted, FittedLayers
from definable.learn.readers.sklearn_models import logistic_links
from definable.make.declarations import input_declarations
from definable.runtime.public_types import Columns

TORCH_MODELS = ("Sequential", "Linear")

Layer = tuple[Any, Any]  # a row of weights and a bias for each unit

_LIBRARY = "torch.nn.modules."
_SOFTPLUS_THRESHOLD = 20  # past it torch returns its argument, which is the same in float32
# How many times these types round more than float32 does, and that shortcut of torch more than doubles do.
_COARSER = {"torch.float16": 2.0**13, "torch.bfloat16": 2.0**16, "Softplus": 2.0**14}


def _number(value: float) -> str:
    return f"({exact_number(value)})"


def _clamp(layer: Any, t: str) -> str:
    return f"min(max({t}, {_number(layer.min_val)}), {_number(layer.max_val)})"


def _softplus(layer: Any, t: str) -> str:
    if getattr(layer, "threshold", _SOFTPLUS_THRESHOLD) < _SOFTPLUS_THRESHOLD:
        raise InputError(f"Softplus with a threshold below {_SOFTPLUS_THRESHOLD} is not supported")
    beta = _number(getattr(layer, "beta", 1))
    return f"softplus({beta}*{t})/{beta}"


def _gelu(layer: Any, t: str) -> str:
    if getattr(layer, "approximate", "none") != "none":
        return f"{t}*(1 + tanh(({t} + 0.044715*{t}^3)/sqrt(2*atan(1))))/2"
    return f"{t}*(1 + erf({t}/sqrt(2)))/2"


_ACTIVATIONS: dict[str, Callable[[Any, str], str]] = {
    "ReLU": lambda layer, t: f"relu({t})",
    "Tanh": lambda layer, t: f"tanh({t})",
    "Sigmoid": lambda layer, t: f"sigmoid({t})",
    "SiLU": lambda layer, t: f"{t}*sigmoid({t})",
    "ELU": lambda layer, t: f"if {t} > 0 then {t} else {_number(layer.alpha)}*(exp({t}) - 1)",
    "LeakyReLU": lambda layer, t: (
        f"{'max' if layer.negative_slope <= 1 else 'min'}({t}, {_number(layer.negative_slope)}*{t})"
    ),
    "Hardtanh": _clamp,
    "ReLU6": _clamp,
    "Softplus": _softplus,
    "GELU": _gelu,
}
_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
_INERT = ("Identity", "Flatten", "Dropout")
_ORDER_KEEPING = ("Sigmoid", "Tanh", "Softmax", "LogSoftmax")


def from_torch(
    model: Any,
    features: Columns | None = None,
    *,
    pos_label: int | None = None,
    threshold: float | None = None,
) -> Hypothesis:
    """Read a torch network, as it computes in `eval` mode, as a hypothesis.

    Args:
        model: A `Linear` layer, or a `Sequential` of those, `BatchNorm1d` and activations.
        features: Names for the inputs. By default they are `x[d]`.
        pos_label: The class that people want, from 0. By default it is 1.
        threshold: What that class's probability must reach. The outputs of the last `Linear` are logits.

    Returns:
        A hypothesis. With one output, class 1 means a logit above 0, which is above 1/2 after a last
        `Sigmoid`. With more, the class is the place of the largest.

    Raises:
        InputError: A layer is not supported, is a subclass, or has a hook.

    Example:
        >>> from torch import nn
        >>> definable.from_torch(nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1)))
        <hypothesis: inputs 2, parameters 13>
    """
    if type(model).__name__ not in TORCH_MODELS:
        raise InputError(f"{type(model).__name__} is not supported: give a torch Sequential or Linear")
    _check_no_global_hooks()
    modules = _modules(model)
    ending = modules.pop() if modules and type(modules[-1]).__name__ in _ORDER_KEEPING else None
    layers, activations = _dense_layers(modules, folds=True)
    _check_ending(width := len(layers[-1][1]), ending)
    inputs = layers[0][0].shape[1] if features is None else features
    widths = [sum(declaration.size for declaration in input_declarations(inputs))]
    for weights, _ in layers:
        if weights.shape[1] != widths[-1]:
            raise InputError(f"a Linear layer takes {weights.shape[1]} features, but is given {widths[-1]}")
        widths.append(len(weights))
    raw, columns = RawColumns(widths[0]), [Quantity(place) for place in range(widths[0])]
    raw.need_values(columns)
    kinds = {str(each.weight.dtype) for each in modules if getattr(each, "weight", None) is not None}
    is_double, names = all(kind.endswith("64") for kind in kinds), {type(each).__name__ for each in modules}
    scores = FittedLayers(
        columns,
        layers,
        activations,
        float if is_double else np.float32,
        is_squashed=ending is not None and type(ending).__name__ != "Tanh",
        coarseness=max(_COARSER.get(each, 1.0) for each in (names if is_double else kinds)),
        unfolded=FittedLayers(columns, *_dense_layers(modules, False)) if "BatchNorm1d" in names else None,
    )
    responses = {} if type(ending).__name__ == "Tanh" else {"predict_proba": logistic_links(width)}
    fitted = Fitted(scores, SIGNED if width == 1 else (), responses)
    estimator = Estimator("network", (fitted,), tuple(range(max(2, width))), ("predict_proba",))
    return assembled(estimator, raw, inputs, pos_label, threshold, has_labels=width > 2)


def _modules(module: Any) -> list[Any]:
    kind = type(module).__name__
    _check_unaltered(module)
    if kind == "Sequential":
        return [inner for child in module for inner in _modules(child)]
    return [] if kind in _INERT else [module]


def _check_no_global_hooks() -> None:
    registry = sys.modules.get(f"{_LIBRARY}module")
    if any(getattr(registry, f"_global{hooks}", None) for hooks in _HOOKS):
        raise InputError("a global forward hook can change what any layer computes: remove it first")


def _check_unaltered(module: Any) -> None:
    """A subclass or a hook can compute anything under a known name."""
    own, *parents = (kind.__module__ for kind in type(module).__mro__)
    is_subclass = not own.startswith(_LIBRARY) and any(parent.startswith(_LIBRARY) for parent in parents)
    if is_subclass or "forward" in vars(module) or any(getattr(module, hooks, None) for hooks in _HOOKS):
        raise InputError(
            f"the layer {type(module).__name__} is not supported, as it is a subclass or has a hook: "
            "copy its weights into torch's own layers"
        )


def _dense_layers(modules: list[Any], folds: bool) -> tuple[list[Layer], list[str]]:
    """The linear layers, and between each two their activation as a term in `t`.

    With `folds`, a batch norm is part of the layer beside it.
    """
    layers: list[Layer] = []
    activations: list[str] = []
    waiting: Layer | None = None  # the batch norms that the next Linear takes in
    for module in modules:
        kind = type(module).__name__
        if kind == "Linear":
            weights = np.array(module.weight.tolist(), dtype=float)
            layer = weights, np.array([0.0] * len(weights) if module.bias is None else module.bias.tolist())
            layers.append(_after(waiting, layer))
            activations.append("t")
            waiting = None
        elif kind == "BatchNorm1d" and not folds:
            layers.append(_batch_norm(module))
            activations.append("t")
        elif kind == "BatchNorm1d" and activations[-1:] == ["t"]:
            layers[-1] = _after(layers[-1], _batch_norm(module))
        elif kind == "BatchNorm1d":
            waiting = _after(waiting, _batch_norm(module))
        elif kind in _ACTIVATIONS and (layers or waiting):
            if waiting is not None:
                layers.append(waiting)
                activations.append("t")
                waiting = None
            activations[-1] = _ACTIVATIONS[kind](module, f"({activations[-1]})")
        else:
            raise InputError(
                f"the layer {kind} is not supported here: start with Linear, and use Linear, BatchNorm1d, "
                f"{', '.join([*_ACTIVATIONS, *_INERT])}"
            )
    if not layers or waiting is not None or activations.pop() != "t":
        last = type(modules[-1]).__name__ if modules else "no Linear layer"
        raise InputError(
            f"a network that ends with {last} is not supported: end it with Linear, "
            f"or with Linear and one of {', '.join(_ORDER_KEEPING)}"
        )
    return layers, activations


def _batch_norm(module: Any) -> Layer:
    if module.running_mean is None:
        raise InputError(
            "BatchNorm1d without running statistics is not supported, as it depends on the batch"
        )
    mean, variance = np.array(module.running_mean.tolist()), np.array(module.running_var.tolist())
    weight, bias = (
        np.array(unset if part is None else part.tolist())
        for part, unset in ((module.weight, 1), (module.bias, 0))
    )
    scale = weight / np.sqrt(variance + module.eps)
    return np.diag(scale), bias - mean * scale


def _after(first: Layer | None, second: Layer) -> Layer:
    if first is None:
        return second
    if second[0].shape[1] != len(first[0]):
        raise InputError(f"a layer takes {second[0].shape[1]} features, but is given {len(first[0])}")
    return second[0] @ first[0], second[0] @ first[1] + second[1]


def _check_ending(width: int, ending: Any) -> None:
    if "Softmax" in type(ending).__name__ and (
        width == 1 or getattr(ending, "dim", None) not in (None, 1, -1)
    ):
        raise InputError(f"this {type(ending).__name__} is not supported: take it across a row's outputs")
    if width > 1 and type(ending).__name__ in ("Sigmoid", "Tanh"):
        raise InputError(
            f"a last {type(ending).__name__} on several outputs is not supported, as torch rounds large ones "
            "to a tie: pass `model[:-1]`, which compares them before it"
        )
