"""The linear programs of some rows, and the moves at their vertices."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import ROUNDING, Array, Bounds
from definable.predict.arrays.rows import ExactTable
from definable.predict.linked.simplex import Vertices

_NEARLY = 1 - 16 * ROUNDING  # of the way to a bound; a step that goes so far ends on it


class Instances(NamedTuple):
    """Arrays have one column a row of the table, or just one if all rows share it."""

    rows: ExactTable
    x: Array
    columns: Array  # those that have steps
    outer: Bounds  # on the moved values
    ends: Bounds  # where a move may end: those for an exact move, and else floats that are likely within them
    bounds: Bounds  # outer ones on the variables
    aims: Array  # the lower and upper bounds for the proposals, which prove nothing
    stops_short: Array | None  # the steps whose aim leaves some room to their bound
    budgets: Array  # at least that of the cost
    sizes: Array  # of the terms of each score


class VertexMoves(NamedTuple):
    """Arrays have one row a move."""

    points: Array
    is_tight: Array  # for each line of the program, whether it holds with equality
    is_free: Array  # for each column, whether it sees to that


def moves_at(vertices: Vertices, instances: Instances, chosen: Array, is_exact: bool) -> VertexMoves:
    """For some of the programs. An exact move may end on a bound that no float is known to meet."""
    bases, places, count = vertices.bases, vertices.places[chosen], len(instances.columns)
    is_basic = np.zeros(bases.is_high.shape, bool)
    is_basic[np.arange(len(is_basic))[:, None], bases.variables] = True
    is_free = np.zeros((len(is_basic), len(instances.x)), bool)
    is_free[:, instances.columns] = is_basic[:, :count] | is_basic[:, count : 2 * count]
    ends, width = instances.ends, bases.is_high.shape[1]
    # Most columns stay in every row.
    is_used = (is_basic | bases.is_high)[:, : 2 * count].reshape(len(is_basic), 2, count).any(axis=(0, 1))
    is_outside = np.asarray(((instances.x < ends[0]) | (instances.x > ends[1])).any(axis=1))
    used = np.flatnonzero(is_used | is_outside[instances.columns])
    sides = np.concatenate([used, used + count])
    ups, downs = _values(vertices, instances, chosen, sides).reshape(2, -1, len(chosen))
    steps, columns = ups - downs, instances.columns[used]
    x, bottom, top, *outer = (
        array[columns] if array.shape[1] == 1 else array[columns].take(chosen, axis=1)
        for array in (instances.x, *ends, *instances.outer)
    )
    moved = np.where((steps > 0) & (steps >= _NEARLY * (top - x)), top, np.minimum(x + steps, top))
    moved = np.where((steps < 0) & (steps <= _NEARLY * (bottom - x)), bottom, np.maximum(moved, bottom))
    is_staying = (steps == 0) & (outer[0] <= x) & (x <= outer[1]) & (is_exact | (bottom >= top))
    points = instances.rows.floats.take(chosen, axis=0)
    points[:, columns] = np.where(is_staying, x, moved).T
    height = bases.variables.shape[1]
    is_tight, is_free = ~is_basic[:, -height:].take(places, axis=0), is_free.take(places, axis=0)
    # At a degenerate vertex, what is on a bound must be put there exactly.
    if not is_exact and (is_pinned := vertices.is_pinned.take(chosen, axis=1)).any():
        lines, moves = np.nonzero(is_pinned)
        variables = bases.variables[places[moves], lines]
        is_step, is_line = variables < 2 * count, variables >= width - height
        is_free[moves[is_step], np.tile(instances.columns, 2)[variables[is_step]]] = False
        is_tight[moves[is_line], variables[is_line] - width] = True
    if instances.stops_short is not None:
        short_up, short_down = instances.stops_short[sides].take(chosen, axis=1).reshape(2, -1, len(chosen))
        is_free[:, columns] |= (((steps > 0) & short_up) | ((steps < 0) & short_down)).T
    return VertexMoves(points, is_tight, is_free)


def _values(vertices: Vertices, instances: Instances, chosen: Array, variables: Array) -> Array:
    bases, places = vertices.bases, vertices.places[chosen]
    low, high = (end[variables].take(chosen, axis=1) for end in instances.aims)
    values = np.empty((len(variables) + 1, len(chosen)))  # the last line takes the other basic variables
    values[:-1] = np.where(bases.is_high.T[variables].take(places, axis=1), high, low)
    lines = np.full(bases.is_high.shape[1], -1)
    lines[variables] = np.arange(len(variables))
    values[lines[bases.variables].T.take(places, axis=1), np.arange(len(chosen))] = vertices.values[:, chosen]
    return values[:-1]
