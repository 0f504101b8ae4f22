"""The text that a class was read from, kept so that it can be read again at other sizes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from definable.algebra.reals import exact_number
from definable.language.statements import read_definition, read_with_open_sizes
from definable.syntax.definition import Definition


@dataclass(frozen=True)
class FormulaFile:
    text: str
    name: str
    constants: dict[str, str]  # the overrides, each as the text of a term
    has_moves: bool = True  # or else its neighborhood is ignored

    @staticmethod
    def of(text: str, name: str, constants: Mapping[str, Any]) -> FormulaFile:
        """The file must have been read with these constants."""
        return FormulaFile(re.sub(r"\r\n?", "\n", text), name, {n: _as_text(v) for n, v in constants.items()})

    def read(self, /, **sizes: int) -> Definition:
        definition = read_definition(self.text, self.name, self.constants | sizes)
        return definition if self.has_moves else definition.base

    def read_open(self, sizes: Iterable[str]) -> Definition:
        definition = read_with_open_sizes(self.text, self.name, self.constants, sizes)
        return definition if self.has_moves else definition.base


def _as_text(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_text, value))}]"
    return value if isinstance(value, str) else str(exact_number(value))
