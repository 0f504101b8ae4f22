"""Points for a union of lines, circles or other zero sets, which must pass through many of them exactly.

Floats never land on such coincidences, but a small lattice is full of them.
"""

from __future__ import annotations

import itertools

import numpy as np

from definable.algebra.expand import fits, poly_of
from definable.analysis.form import class_form
from definable.logic.normal import negation_normal_form
from definable.numeric.floats import FloatProgram
from definable.numeric.sampling import Floats, Mask
from definable.runtime.budget import Budget
from definable.shatter.layouts import Rng
from definable.shatter.region import InputDomain
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import PARAM, QUANTIFIER, Node, Op
from definable.syntax.walk import disjuncts, is_mixed

_MOST_INPUTS, _MOST_PARTS, _MOST_TERMS = 3, 4, 40
_REACH, _POOL, _SUBSETS, _STEPS = 2, 64, 3_000, 2_500
_TEMPERATURE, _TOLERANCE = 0.006, 1e-7  # the first is a share of all labelings


def equations_of(definition: Definition) -> tuple[Node, ...]:
    """The equations, if the class or its complement is a union of a few that multiply out."""
    label = class_form(definition).label
    if len(definition.inputs) > _MOST_INPUTS or label.flags & QUANTIFIER:  # floats cannot evaluate one
        return ()
    for formula in (label, build.not_(label)):
        parts = disjuncts(negation_normal_form(formula))
        if 1 < len(parts) <= _MOST_PARTS and all(map(_is_separated_equation, parts)):
            return parts
    return ()


def _is_separated_equation(part: Node) -> bool:
    if part.op is not Op.EQ or not is_mixed(part) or not fits(build.gap(part), _MOST_TERMS):
        return False
    return not any(map(is_mixed, poly_of(build.gap(part)).generators))


def incident_points(
    size: int, definition: Definition, region: InputDomain, rng: Rng, budget: Budget
) -> Floats | None:
    """Lattice points that would be shattered if each term of the parameters were free, found by annealing."""
    pool = np.array(list(itertools.product(range(-_REACH, _REACH + 1), repeat=region.dimension)), float)
    if rng.random() < 0.5:  # graphs of functions miss the lines of the lattice along the last axis
        pool[:, 0] = (2 * _REACH + 1) * pool[:, 0] + pool[:, -1]
    pool = rng.permutation(pool[region.inside(pool)])[:_POOL]
    if len(pool) <= size:
        return None
    traces = [_traces(equation, definition, pool, rng) for equation in equations_of(definition)]

    def count(chosen: list[int]) -> int:
        unions = np.zeros(1, int)
        for part in traces:
            unions = np.unique(unions[:, None] | np.unique(part[:, chosen] @ (1 << np.arange(size))))
        return len(unions)

    chosen = list(range(size))
    found = count(chosen)
    for _ in range(_STEPS):
        budget.check()
        if found == 2**size:
            return pool[chosen]
        other = list(chosen)
        other[rng.integers(size)] = int(rng.integers(len(pool)))
        if (more := count(other)) >= found + _TEMPERATURE * 2**size * np.log(1 - rng.random()):
            chosen, found = other, more
    return None


@np.errstate(all="ignore")  # a point at which a term overflows lies in no trace
def _traces(equation: Node, definition: Definition, pool: Floats, rng: Rng) -> Mask:
    """The sets of the pool on which the equation can hold, from solutions through a few of its points."""
    rows = poly_of(build.gap(equation)).collect(lambda generator: generator.flags & PARAM)
    terms = [rows.pop((), poly_of(build.ZERO)), *rows.values()]
    values = FloatProgram(*[term.to_node() for term in terms]).values(dict(zip(definition.inputs, pool.T)))
    table = np.nan_to_num(
        np.column_stack([np.broadcast_to(value, len(pool)) for value in values]), posinf=0, neginf=0
    )
    fixed, features = table[:, 0], table[:, 1:]
    found = []
    for through in range(int(np.linalg.matrix_rank(features)) + 1):
        subsets = rng.integers(len(pool), size=(min(_SUBSETS, 4 * len(pool) ** through), through))
        weights = rng.normal(size=(len(subsets), features.shape[1], 1))
        if through:
            weights -= np.linalg.pinv(features[subsets], 1e-10) @ (
                features[subsets] @ weights + fixed[subsets, None]
            )
        found.append(np.abs(weights[..., 0] @ features.T + fixed) < _TOLERANCE)
    traces = np.unique(np.concatenate(found), axis=0)
    return traces[~traces.all(axis=1)]
