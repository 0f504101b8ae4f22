"""Points for a union of lines, circles or other zero sets, which must pass through many of them exactly.

Floats never land on such coincidences, but a small lattice is full of them.
"""

from __future__ import annotations

import itertools
from functools import cache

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
    traces = [_traces(equation, definition, pool, size, rng, budget) for equation in equations_of(definition)]
    chosen = list(range(size))
    found = count_unions(traces, chosen)
    for _ in range(_STEPS):
        budget.check()
        if found == 2**size:
            return pool[chosen]
        other = list(chosen)
        other[rng.integers(size)] = int(rng.integers(len(pool)))
        more = count_unions(traces, other)
        if more >= found + _TEMPERATURE * 2**size * np.log(1 - rng.random()):
            chosen, found = other, more
    return None


def count_unions(families: list[Mask], chosen: list[int]) -> int:
    """How many sets of the chosen columns are the union of one row from each family.

    The ways to stay within a set multiply, and inclusion and exclusion gives the ways to fill it.
    """
    size = len(chosen)
    members, bits = np.zeros((len(families), 2**size)), 2.0 ** np.arange(size)
    for row, family in zip(members, families):
        row[(family[:, chosen] @ bits).astype(int)] = 1
    high, low = size - size // 2, size // 2  # each half of the points has an axis
    within = _subsets(high, 1) @ members.reshape(-1, 2**high, 2**low) @ _subsets(low, 1).T
    return int(np.count_nonzero(_subsets(high, -1) @ within.prod(axis=0) @ _subsets(low, -1).T))


@cache
def _subsets(size: int, sign: int) -> Floats:
    """The matrix that adds up over the subsets of each set, or for the sign −1 its inverse."""
    return np.kron(np.array([[1.0, 0], [sign, 1]]), _subsets(size - 1, sign)) if size else np.ones((1, 1))


@np.errstate(all="ignore")  # a point at which a term overflows lies in no trace
def _traces(
    equation: Node, definition: Definition, pool: Floats, most: int, rng: Rng, budget: Budget
) -> Mask:
    """The sets of the pool on which the equation can hold, from solutions through up to `most` points."""
    rows = poly_of(build.gap(equation)).collect(lambda generator: generator.flags & PARAM)
    terms = [rows.pop((), poly_of(build.ZERO)), *rows.values()]
    values = FloatProgram(*[term.to_node() for term in terms]).values(dict(zip(definition.inputs, pool.T)))
    table = np.nan_to_num(
        np.column_stack([np.broadcast_to(value, len(pool)) for value in values]), posinf=0, neginf=0
    )
    fixed, features = table[:, 0], table[:, 1:]
    found = []
    for through in range(min(most, int(np.linalg.matrix_rank(features))) + 1):
        budget.check()
        subsets = rng.integers(len(pool), size=(min(_SUBSETS, 4 * len(pool) ** through), through))
        weights = rng.normal(size=(len(subsets), features.shape[1], 1))
        if through:
            weights -= np.linalg.pinv(features[subsets], 1e-10) @ (
                features[subsets] @ weights + fixed[subsets, None]
            )
        found.append(np.abs(weights[..., 0] @ features.T + fixed) < _TOLERANCE)
    packed = np.unique(np.packbits(np.concatenate(found), axis=1), axis=0)
    traces = np.unpackbits(packed, axis=1, count=len(pool)).astype(bool)
    return traces[~traces.all(axis=1)]
