"""A sign matrix, and the ladder of its invariants."""

from __future__ import annotations

from typing import Any

import numpy as np

from definable.matrices.ledger import label
from definable.matrices.report import MatrixReport
from definable.matrices.sign_matrix import SignMatrix
from definable.teach.pictures.canvas import (
    ACCEPTED,
    BLUE,
    GAMED,
    GREEN,
    ORANGE,
    OUTSIDE,
    add_legend,
    add_swatch,
    new_axes,
)

_SIGNS = {-1: (GAMED, "−"), 0: (OUTSIDE, "*"), 1: (ACCEPTED, "+")}
_LARGEST_LETTERED = 20
_LADDER = (
    (
        BLUE,
        "combinatorial",
        ("vc", "dual_vc", "littlestone", "threshold", "s_min", "s_max", "eluder", "height"),
    ),
    (GREEN, "topological", ("coindex", "sw_height", "index")),
    (ORANGE, "learning and geometry", ("lr", "sign_rank")),
)


def draw_signs(matrix: SignMatrix) -> Any:
    rows, columns = matrix.shape
    axes = new_axes(1.2 + min(4.2, max(1.0, 4.8 * rows / columns)))
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour, _ in _SIGNS.values()], np.uint8)
    axes.imshow(palette[matrix.entries + 1], aspect="equal" if 1 / 5 <= rows / columns <= 5 else "auto")
    axes.set(xlabel="point", ylabel="concept")
    axes.spines[:].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    if max(rows, columns) <= _LARGEST_LETTERED:
        for (row, column), entry in np.ndenumerate(matrix.entries):
            axes.text(column, row, _SIGNS[int(entry)][1], ha="center", va="center", fontsize=12)
        axes.hlines(np.arange(rows - 1) + 0.5, -0.5, columns - 0.5, color="white")
        axes.vlines(np.arange(columns - 1) + 0.5, -0.5, rows - 0.5, color="white")
    for sign, name in ((1, "positive"), (-1, "negative"), (0, "undefined"))[: 3 - matrix.is_total]:
        add_swatch(axes, _SIGNS[sign][0], name)
    add_legend(axes.figure, columns=3)
    return axes.figure


def draw_ladder(report: MatrixReport) -> Any:
    axes = new_axes(4.6)
    rungs = [(name, colour, group) for colour, group, names in _LADDER for name in names]
    intervals = [getattr(report, name) for name, _, _ in rungs]
    right = max(end for each in intervals for end in (1, each.lower + 1, each.upper or 0))
    for height, ((_, colour, group), interval) in enumerate(zip(rungs, intervals)):
        ends = [interval.lower, right if interval.upper is None else interval.upper]
        axes.plot(ends, [height] * 2, "o-", color=colour, linewidth=3, label=group)
        text = f"≥ {ends[0]}" if interval.upper is None else " to ".join(map(str, dict.fromkeys(ends)))
        axes.annotate(text, (ends[1], height), (8, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rungs)), [label(name) for name, _, _ in rungs])
    axes.set(xlim=(min(0, *(each.lower for each in intervals)) - 0.3, 1.25 * right), xlabel="proved interval")
    axes.invert_yaxis()
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(axis="y", color="#eeeeee")
    add_legend(axes.figure, columns=3)
    return axes.figure
