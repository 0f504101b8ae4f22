"""A counterexample: one line for each hypothesis, magnified around each of the shattered points."""

from __future__ import annotations

from typing import Any

from definable.errors import InputError
from definable.teach.counterexamples import Counterexample
from definable.teach.pictures.canvas import BLUE, GAMED, INK, add_legend, add_swatch, new_figure
from definable.teach.probes import all_labels

_MOST_POINTS = 5


def draw_blowup(example: Counterexample) -> Any:
    if example.size > _MOST_POINTS:
        raise InputError(f"this picture has a line for each labeling: choose n up to {_MOST_POINTS}")
    names = all_labels(example.size)
    figure = new_figure(1.5 + 0.3 * len(names))
    figure.suptitle("No two hypotheses share a point, yet every labeling appears", fontsize=11)
    panels = figure.subplots(1, example.size, sharey=True, squeeze=False)[0]
    for axes, point, reach in zip(panels, example.points, example.reaches):
        width = reach.high - reach.low
        axes.axvspan(-0.5, 0.5, color=GAMED)
        add_swatch(axes, GAMED, "where the point can move")
        for line, labels in enumerate(names):
            axes.axhline(line, color="#cccccc", linewidth=0.7)
            members = example.sets[example.labelings[labels]]
            places = [float(member - point) / float(width) for member in members]
            axes.plot(places, [line] * len(places), "o", color=BLUE, label="a point of the hypothesis")
        axes.axvline(0, color=INK, linewidth=0.7, linestyle=":")
        axes.set_xticks([0], [f"x = {float(point):.10g}"], fontsize=9)
        axes.set(xlim=(-1.05, 1.05), ylim=(len(names) - 0.5, -0.5))
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylabel("labels after moving")
    add_legend(figure)
    return figure
