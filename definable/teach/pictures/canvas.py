"""New figures, and the colours that all pictures share. They suit colour-blind readers."""

from __future__ import annotations

from typing import Any

from definable.errors import MissingExtra

BLUE, ORANGE, GREEN, PURPLE, RED, INK, GREY = (
    "#0072b2", "#d98200", "#009e73", "#b5599a", "#c43c00", "#222222", "#777777",
)  # fmt: skip
ACCEPTED, GAMED, OUTSIDE, UNDECIDED = "#9ccbe9", "#fbdcae", "#e4e4e4", "#b9b0c9"
WIDTH = 5.6  # inches: the text is still legible when a phone shrinks the picture


def new_figure(height: float, width: float = WIDTH) -> Any:
    try:
        from definable.teach.pictures.figure import ShownFigure
    except ImportError as error:
        if not (error.name or "matplotlib").startswith("matplotlib"):
            raise
        raise MissingExtra(
            "Pictures need matplotlib: in the folder that you installed this project from, "
            'run `pip install ".[plot]"`'
        ) from None
    return ShownFigure(figsize=(width, height), layout="constrained", dpi=150)


def new_axes(height: float) -> Any:
    axes = new_figure(height).add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def add_legend(figure: Any, columns: int = 2) -> None:
    """Under the picture, with each label once."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels())
    }
    labels = sorted(entries, key=lambda label: entries[label].get_marker() != "s")  # regions first
    if labels:
        figure.legend(
            list(map(entries.get, labels)), labels, loc="outside lower center", ncols=columns, frameon=False
        )


def add_swatch(axes: Any, colour: str, label: str) -> None:
    """An entry of the legend for a filled region."""
    axes.plot([], [], "s", color=colour, markersize=11, label=label)
