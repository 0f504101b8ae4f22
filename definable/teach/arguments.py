"""Reading what users pass to the teaching functions."""

from __future__ import annotations

from typing import Any, TypeVar

from definable.bounds.report import Report
from definable.classes.hypothesis_class import HypothesisClass
from definable.errors import InputError

Kind = TypeVar("Kind")


def required(given: Any, kind: type[Kind], example: str) -> Kind:
    if not isinstance(given, kind):
        raise InputError(f"expected a {kind.__name__}, such as `{example}`, not {type(given).__name__}")
    return given


def as_class(given: Any) -> HypothesisClass:
    return required(given, HypothesisClass, 'definable.load("halfspace")')


def as_report(given: Any, time: float) -> Report:
    """A report as it is, or that of a class."""
    return given if isinstance(given, Report) else as_class(given).bound(time=time)
