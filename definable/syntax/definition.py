"""A checked formula file: its declarations, and its formulas over scalar variables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from definable.syntax.build import TRUE, var
from definable.syntax.nodes import BOUND, INPUT, PARAM, Node

Statement = Literal["hypothesis", "loss", "value"]

_REMEMBERED = 8


@dataclass(frozen=True)
class Declaration:
    name: str
    shape: tuple[int, ...] = ()
    column: str | None = None  # what tables call a scalar input, if that is not its name

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def primed(self) -> Declaration:
        return Declaration(self.name + "'", self.shape)

    def variables(self, role: int, serial: int = 0) -> tuple[Node, ...]:
        """Its scalars, row by row."""
        indices = itertools.product(*[range(1, length + 1) for length in self.shape])
        return tuple([var(self.name, role, index, serial) for index in indices])

    def nest(self, flat: Sequence[Any]) -> Any:
        """One value for each scalar, as nested lists of the declared shape."""
        nested = list(flat)
        for length in reversed(self.shape):
            nested = [nested[start : start + length] for start in range(0, len(nested), length)]
        return nested[0]

    def __str__(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.shape))}]" if self.shape else self.name


@lru_cache(maxsize=_REMEMBERED)
def _scalars(declarations: tuple[Declaration, ...], role: int) -> tuple[Node, ...]:
    """An engine makes many variants of one definition, and most have its declarations."""
    return tuple(variable for declaration in declarations for variable in declaration.variables(role))


@dataclass(frozen=True)
class Definition:
    input_declarations: tuple[Declaration, ...]
    parameter_declarations: tuple[Declaration, ...]
    hypothesis: Node  # over inputs and parameters
    neighborhood: Node | None = None  # over inputs and moved inputs
    input_domain: Node = TRUE
    parameter_domain: Node = TRUE
    title: str = field(default="", compare=False)  # the comment on the file's first line
    statement: Statement = "hypothesis"  # what `hypothesis` came from; for a value, see `syntax.subgraph`

    @cached_property
    def inputs(self) -> tuple[Node, ...]:
        """The scalar inputs, in column order."""
        return _scalars(self.input_declarations, INPUT)

    @cached_property
    def moved(self) -> tuple[Node, ...]:
        """The primed copy of each input. Their role is BOUND."""
        return _scalars(tuple(declaration.primed for declaration in self.input_declarations), BOUND)

    @cached_property
    def parameters(self) -> tuple[Node, ...]:
        return _scalars(self.parameter_declarations, PARAM)

    @property
    def base(self) -> Definition:
        """The class without manipulation."""
        return self if self.neighborhood is None else replace(self, neighborhood=None)

    def named_parameters(self, flat: Sequence[Any]) -> dict[str, Any]:
        """One value for each scalar parameter, by name and shaped as declared."""
        values = iter(flat)
        return {
            declaration.name: declaration.nest(list(itertools.islice(values, declaration.size)))
            for declaration in self.parameter_declarations
        }

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        inputs, parameters = (
            ", ".join(map(str, d)) for d in (self.input_declarations, self.parameter_declarations)
        )
        return f"<Definition: input {inputs}; param {parameters or 'none'}>"
