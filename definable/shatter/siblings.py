"""A second decision boundary through the points of a small local certificate, which adds one more point.

A boundary and its mirror give two further points the labels 00 and 11. Another boundary that separates the
two gives 01 and 10.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from definable.certificates.format import Certificate, Labeling
from definable.logic.derivatives import gradient
from definable.numeric.floats import FloatProgram
from definable.numeric.proxy import as_floats
from definable.numeric.sampling import Floats
from definable.runtime.budget import Budget
from definable.shatter.region import InputDomain
from definable.syntax.nodes import Node

_STEPS = 60
_SOLVED, _SINGULAR = 1e-13, 1e-7
_MOST_TRIED = 8


def with_sibling(
    found: Certificate, score: Node, pool: Floats, starts: Floats, region: InputDomain, budget: Budget
) -> Iterator[Certificate]:
    """Proposals with one point more. `found` has two centres, and the sign of `score` decides its labels."""
    definition, count = found.definition, len(found.free)
    parameters, program = definition.parameters, FloatProgram(score)
    points = as_floats(found.points, len(definition.inputs))
    first, mirror = as_floats([centre.parameters for centre in found.centres], len(parameters))
    at = dict(zip(definition.inputs, points[:count].T))
    rows = _through_points(score, at, parameters, list(found.free), starts, budget)
    given = dict(zip(definition.inputs, np.vstack([points[-1], pool]).T))
    scores = program.values(given | dict(zip(parameters, np.vstack([first, rows]).T[:, :, None])))[0]
    scores = scores * np.sign(scores[:, :1])
    clashes = np.minimum(scores[0], -scores[1:])  # large where only the sibling separates the two points
    flip = np.where(first == mirror, 1, -1)
    same, opposite = (centre.labels for centre in found.centres)
    for which in np.argsort(-clashes.max(axis=1, initial=0))[:_MOST_TRIED].tolist():
        place, row = int(clashes[which].argmax()), rows[which]
        if clashes[which, place] < _SINGULAR or not (extra := region.exact(pool[[place - 1]], budget)):
            return
        signs = program.values(
            dict(zip(definition.inputs, points[-1])) | dict(zip(parameters, np.array([first, row]).T))
        )[0]
        row = row if signs[0] * signs[1] > 0 else flip * row
        centres = [replace(centre, labels=2 * centre.labels) for centre in found.centres]
        for labels, values in ((same + opposite, row), (opposite + same, flip * row)):
            centres.append(Labeling(labels, tuple(map(Fraction, values.tolist())), centres[0].witnesses))
        yield replace(found, points=found.points + extra, centres=tuple(centres))


def _through_points(
    score: Node,
    at: dict[Node, Any],
    parameters: Sequence[Node],
    free: list[int],
    starts: Floats,
    budget: Budget,
) -> Floats:
    """Rows of parameters that are regular zeros of the score at all the points, by damped Newton steps."""
    program = FloatProgram(score, *gradient(score, [parameters[place] for place in free]))
    rows, shape = starts.copy(), (len(starts), len(free))
    with np.errstate(all="ignore"):
        for step in range(_STEPS):
            budget.check()
            values = program.values(at | dict(zip(parameters, rows.T[:, :, None])))
            table = np.stack([np.broadcast_to(value, shape) for value in values], axis=2)
            table = np.clip(np.nan_to_num(table), -1e100, 1e100)
            scales = np.abs(table[..., 1:]).max(axis=1) + 1e-300
            left, singular, right = np.linalg.svd(table[..., 1:] / scales[:, None])
            pull = (left * table[..., :1]).sum(axis=1) * singular / (singular**2 + 1e-2 * 0.5**step)
            rows[:, free] -= np.clip((right * pull[..., None]).sum(axis=1), -1, 1) / scales
    return rows[(np.abs(table[..., 0]).max(axis=1) < _SOLVED) & (singular[:, -1] > _SINGULAR)]
