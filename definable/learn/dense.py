"""Fitted dense layers as one hypothesis of the class of all such networks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from definable.classes.hypothesis import Hypothesis
from definable.learn.scaling import Layer
from definable.make.scores import halfspaces, networks


def dense_hypothesis(
    inputs: Any, layers: Sequence[Layer], activations: Sequence[str], strict: bool = True
) -> Hypothesis:
    """The last layer has one unit, and its sign is the label."""
    *hidden, ((weights,), (bias,)) = layers
    widths = [len(biases) for _, biases in hidden]
    family = (
        networks(inputs, widths, list(activations), strict=strict)
        if hidden
        else halfspaces(inputs, strict=strict)
    )
    names = [declaration.name for declaration in family.definition.parameter_declarations]
    return family.at(**dict(zip(names, [*[part for layer in hidden for part in layer], weights, bias])))
