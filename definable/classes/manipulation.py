"""Giving a class a neighborhood."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from definable.errors import InputError
from definable.language.statements import read_definition
from definable.syntax.definition import Definition


class Moves(ABC):
    """A neighborhood that can be written out for any inputs that it fits."""

    @abstractmethod
    def applied_to(self, definition: Definition) -> Definition: ...


def with_neighborhood(definition: Definition, neighborhood: Any) -> Definition:
    """`neighborhood` is `Moves`, the text of a formula, a sympy formula, or None for no manipulation."""
    if neighborhood is None:
        return definition.base
    if isinstance(neighborhood, Moves):
        return neighborhood.applied_to(definition)
    if not isinstance(neighborhood, str):
        raise InputError(
            "expected a neighborhood, such as `definable.ball(0.5)` or the text "
            f'"norm(x\' - x, 2) <= 0.5", not {type(neighborhood).__name__}'
        )
    inputs = ", ".join(map(str, definition.input_declarations))
    text = f"input {inputs} hypothesis: true neighborhood:\n{neighborhood}"
    return replace(definition, neighborhood=read_definition(text, "<neighborhood>").neighborhood)
