"""Proved bounds for hypothesis classes written as first-order formulas."""

from __future__ import annotations

import importlib
from typing import Any

# Imported on first use, so that a command pays only for the engines that it runs.
_HOMES = {
    "load": "classes.loading",
    "parse": "classes.loading",
    "HypothesisClass": "classes.hypothesis_class",
    "Hypothesis": "classes.hypothesis",
    "SignMatrix": "matrices.sign_matrix",
    "DefinableError": "errors",
    "InputError": "errors",
    "LimitError": "errors",
    "Undecided": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'definable' has no attribute {name!r}")
    return getattr(importlib.import_module(f"definable.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
