"""The order in which to try layouts, scales and local search."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from definable.shatter.attempt import GROW
from definable.shatter.layouts import LAYOUTS, RANDOM_LAYOUTS
from definable.shatter.problem import ShatterProblem

_FAR = 16.0  # a scale at which moves of about 1 matter little
_SCALES = (1.0, 4.0, 0.5, 32.0, 0.125, 512.0, 2.0**-6)


class Plan(NamedTuple):
    guide: int  # its place in `Problem.guides`
    layout: str
    scale: float
    patience: int = 0


def first_plan(problem: ShatterProblem) -> Plan:
    return Plan(0, LAYOUTS[0], _FAR if problem.guides[0].ignores_moves else 1.0)


def closer_plans(worked: Plan) -> list[Plan]:
    """The same layout at the smaller scales on which the moves can still be seen in a picture."""
    return [worked._replace(scale=scale) for scale in (2.0, 4.0, 8.0) if scale < worked.scale]


def plans(problem: ShatterProblem, size: int, last: Plan, needs_moves: bool = False) -> Iterator[Plan]:
    """What worked `last`, then each layout as it is, other scales, and ever more patient local search.

    With `needs_moves`, the class without moves is known to shatter no set of that size, so it does not guide.
    """
    rng, guides = np.random.default_rng(size), range(len(problem.guides))
    if needs_moves:
        guides = guides[-1:]
        last = last if last.guide in guides else Plan(guides[0], last.layout, 1.0)
    yield last
    for layout in LAYOUTS:
        if layout == LAYOUTS[4] and size > 1:
            yield last._replace(layout=GROW, patience=3)
        if layout != last.layout:
            yield last._replace(layout=layout)
        if layout == LAYOUTS[1] and len(guides) > 1:
            yield Plan(0, last.layout, _FAR * last.scale if last.scale <= _FAR else _FAR)
            yield last._replace(guide=1 - last.guide)
    constants = np.abs(problem.region.constants)
    scales = [*_SCALES, *(2.0 ** np.round(np.log2(constants[constants > 0])))[:6].tolist()]
    for scale in dict.fromkeys(scales) if not problem.region.is_bounded else ():
        yield Plan(guides[-1], last.layout, scale)

    def drawn(layouts: Sequence[str], patience: int) -> Plan:
        guide = int(rng.choice([last.guide, *guides]))
        options = (_FAR, _FAR**2, _FAR**3) if problem.guides[guide].ignores_moves else scales
        scale = last.scale if patience and rng.random() < 0.5 else float(rng.choice(options))
        return Plan(guide, str(rng.choice(layouts)), scale, patience)

    for turn in itertools.count():
        some = [last.layout, rng.choice(LAYOUTS), *rng.choice(RANDOM_LAYOUTS, 2)] + [GROW] * (size > 1)
        yield drawn(some, min(4 + turn // 4, 16))
        yield drawn(LAYOUTS, 0)
