"""`explain`: a report with its whole derivation."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from definable.bounds.arguments import probability
from definable.bounds.real_values import read_range
from definable.bounds.report import Report
from definable.classes.hypothesis_class import HypothesisClass
from definable.classes.inspection import Inspection, inspect_class
from definable.document.blocks import Block, Paragraph, Picture
from definable.document.html import to_fragment, to_page
from definable.document.latex import to_latex
from definable.document.shown import Shown
from definable.errors import MissingExtra
from definable.runtime.budget import DEFAULT_SECONDS, searching
from definable.runtime.interrupts import interruptible
from definable.runtime.public_types import Number
from definable.teach.aids import NO_AIDS, Aids, find_aids
from definable.teach.arguments import as_report
from definable.teach.derivation import Derivation, title_of

_PICTURE_SHARE, _MOST_PICTURE_SECONDS = 0.3, 3.0
_AID_SHARE, _MOST_AID_SECONDS = 0.2, 2.0


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    """The derivation of a class's bounds, step by step. `explain` returns it, and `str` gives it as text.

    Attributes:
        report: The bounds that it derives.
        inspection: The structure and normal form of the formula.

    Example:
        >>> explanation = definable.halfspaces(1).explain(time=0)
        >>> explanation.report.vc.upper, "documentclass" in explanation.to_latex()
        (2, True)
    """

    report: Report
    inspection: Inspection
    picture_time: float  # seconds of search for what only the pictures show
    remark: str = ""  # a last paragraph
    aids: Aids = NO_AIDS
    full: bool = False  # nothing is shortened

    def blocks(self) -> list[Block]:
        return self._blocks({})

    def to_latex(self) -> str:
        """Write a LaTeX document with the result as one theorem, its proof, and a bibliography."""
        return to_latex(self._with_remark(self._derivation({}).paper()))

    def to_html(self) -> str:
        """Write a whole web page, with the pictures if matplotlib is installed."""
        return to_page(title_of(self.report), self._blocks(self._pictures))

    def to_json(self) -> dict[str, Any]:
        """Give the report's JSON data, with the text of the derivation under "explanation"."""
        return self.report.to_json() | {"explanation": str(self)}

    def _blocks(self, pictures: Mapping[str, Picture]) -> list[Block]:
        return self._with_remark(self._derivation(pictures).blocks())

    def _derivation(self, pictures: Mapping[str, Picture]) -> Derivation:
        return Derivation(self.report, self.inspection, pictures, self.aids, self.full)

    def _with_remark(self, blocks: list[Block]) -> list[Block]:
        return [*blocks, Paragraph(self.remark)] if self.remark else blocks

    @cached_property
    def _pictures(self) -> dict[str, Picture]:
        from definable.teach.illustrations import illustrations

        try:
            return illustrations(self.report, self.picture_time)
        except MissingExtra as error:
            warnings.warn(f"the page has no pictures. {error}", stacklevel=2)
            return {}

    def _repr_html_(self) -> str:
        return to_fragment(self._blocks(self._pictures))

    def __repr__(self) -> str:
        return f"<Explanation: {self.report.dimension_name} {self.report.vc}>"


@interruptible
def explain(
    subject: HypothesisClass | Report,
    eps: Number | None = None,
    delta: Number | None = None,
    *,
    range: tuple[Number, Number] | None = None,
    time: float = DEFAULT_SECONDS,
    full: bool = False,
) -> Explanation:
    """Derive the bounds of a class step by step.

    Args:
        subject: A class, or the report of its `bound`.
        eps: The error that the sample sizes aim for. By default it is the report's.
        delta: The probability with which they may fail. By default it is the report's.
        range: For a class with `value:`, the ends to which its sample sizes clip the values.
        time: The most seconds to search for.
        full: Whether to print long formulas, lists, tables and numbers whole.

    Returns:
        The derivation, which prints as text and has `to_html` and `to_latex`.

    Example:
        >>> definable.explain(definable.halfspaces(2).bound())
        <Explanation: VC dimension exactly 3>
    """
    given = {name: value for name, value in (("eps", eps), ("delta", delta)) if value is not None}
    accuracy: dict[str, Any] = {name: probability(name, value) for name, value in given.items()}
    with searching(time) as budget:
        picture_time = min(_PICTURE_SHARE * budget.left, _MOST_PICTURE_SECONDS)
        aid_time = min(_AID_SHARE * budget.left, _MOST_AID_SECONDS)
    report = as_report(subject, time)
    report = report.with_range(read_range(report.definition, range))
    report = replace(report, base=report.base and replace(report.base, **accuracy), **accuracy)
    with searching(aid_time) as budget:
        aids = find_aids(report, budget)
    return Explanation(report, inspect_class(report.definition), picture_time, aids=aids, full=full)
