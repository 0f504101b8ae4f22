"""The pictures of an explanation, with their captions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from definable.bounds.report import Report
from definable.budget import Budget
from definable.document.blocks import Picture
from definable.errors import GaveUp, InputError
from definable.teach.pictures import curves, labelings, moves
from definable.teach.pictures.regions import Regions
from definable.teach.probes import counts_found


def illustrations(report: Report, budget: Budget) -> dict[str, Picture]:
    """Those that can be drawn for this class, by the section that they belong to."""
    budget.note("drawing")
    drawings: dict[str, Callable[[Report, Budget], Picture]] = {
        "thickening": _thickening,
        "shattering": _shattering,
        "growth": _growth,
        "samples": _samples,
    }
    pictures = {}
    for place, (name, draw) in enumerate(drawings.items()):
        with contextlib.suppress(InputError, GaveUp):  # too many inputs, no bound, and so on
            pictures[name] = draw(report, budget.part(1 / max(1, 3 - place)))
    return pictures


def _thickening(report: Report, budget: Budget) -> Picture:
    if report.definition.neighborhood is None or report.certificate is None:
        raise InputError("there is no move to draw")
    figure = moves.draw_some_thickening(
        Regions(report.definition, budget.part(0.4)), report.certificate, budget
    )
    return Picture(figure.svg(), "One hypothesis, and the points that can move into it.")


def _shattering(report: Report, budget: Budget) -> Picture:
    figure = labelings.draw_shattered(report, budget)
    caption = "The same points in every panel. Filled points are labeled 1, and hollow ones 0."
    return Picture(figure.svg(), caption)


def _growth(report: Report, budget: Budget) -> Picture:
    caption = (
        "The true Π(m) lies on or above the counts found, and on or below every curve. "
        "Once a curve is below 2^m, no m points are shattered."
    )
    return Picture(curves.draw_growth(report, counts_found(report, budget)).svg(), caption)


def _samples(report: Report, _: Budget) -> Picture:
    caption = "Halving ε about doubles the realizable size, and about quadruples the agnostic one."
    return Picture(curves.draw_samples(report).svg(), caption)
