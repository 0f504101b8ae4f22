"""Labels and parameters as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from definable.algebra.reals import Value
from definable.language.values import value_text
from definable.syntax.definition import Definition


def spell(labels: Any) -> str:
    """Bools as "0110"."""
    return bytes(labels).translate(_DIGITS).decode()


_DIGITS = bytes.maketrans(b"\0\1", b"01")


def nested_text(value: Any) -> str:
    return f"[{', '.join(map(nested_text, value))}]" if isinstance(value, list | tuple) else value_text(value)


def parameters_text(definition: Definition, values: Sequence[Value]) -> str:
    named = definition.named_parameters(values)
    return ", ".join(f"{name} = {nested_text(value)}" for name, value in named.items())
