"""Where a monotone test of a float changes its answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from definable.predict.arrays.rounding import Array

_WAYS = 100


def _top(count: int, kind: Any) -> Array:
    return np.full(count, np.finfo(kind).max, kind).view(f"i{np.dtype(kind).itemsize}")


def _at(ranks: Array, kind: Any) -> Array:
    """Integers number the floats in order."""
    return np.where(ranks < 0, -np.abs(ranks).view(kind), np.abs(ranks).view(kind))


def _ranks(floats: Array, top: Array) -> Array:
    """Those of the nearest finite floats."""
    sizes = np.minimum(np.abs(floats).view(top.dtype), top)
    return np.where(floats < 0, -sizes, sizes)


def last_float_where(
    holds: Callable[[Array], Array], count: int, kind: Any = np.float64, guesses: Sequence[Array] = ()
) -> Array:
    """For each of `count` tests, the largest float that passes, or ±inf where all or none do.

    It is quick if each answer is one of its guesses, or the float before.
    """
    top, at = _top(count, kind), partial(_at, kind=kind)
    low, high = -top, top
    with np.errstate(all="ignore"):
        near = [_ranks(guess.astype(kind), top) for guess in guesses]
        probes = iter([ranks + step for ranks in near for step in (0, -1, 1)])
        while (low + 1 < high).any():
            middle = next(probes, None)
            middle = (low >> 1) + (high >> 1) + (low & high & 1) if middle is None else middle.clip(low, high)
            passes = holds(at(middle))
            low, high = np.where(passes, middle, low), np.where(passes, high, middle)
        return np.where(holds(at(top)), np.inf, np.where(holds(at(-top)), at(low).astype(float), -np.inf))


def last_float_of_one(holds: Callable[[Array], Array], kind: Any) -> float:
    """The same for one test that takes many floats at once, in a sixth of the calls."""
    top = _top(1, kind)
    low, high = -int(top[0]), int(top[0])
    with np.errstate(all="ignore"):
        if (ends := holds(_at(np.append(top, -top), kind)))[0] or not ends[1]:
            return np.inf if ends[0] else -np.inf
        ranks = [low, -1, 0, 1, high]  # most tests change beside 0
        while high - low > 1:
            first = int(holds(_at(np.array(ranks, top.dtype), kind)).argmin())
            low, high = ranks[first - 1], ranks[first]
            ranks = [*range(low, high, (high - low) // _WAYS or 1), high]
    return float(_at(np.array([low], top.dtype), kind)[0])


def rounding_edges(values: Array) -> Array:
    """Halfway from the last float32 that is at most each value to the next one."""
    with np.errstate(all="ignore"):
        near = values.astype(np.float32)
        other = np.nextafter(near, np.where(near > values, np.float32(-np.inf), np.float32(np.inf)))
        return (near.astype(float) + other) / 2


def last_double_rounded_to(singles: Array) -> Array:
    """The largest doubles that are at most these values once they are rounded to float32."""
    return last_float_where(
        lambda values: values.astype(np.float32) <= singles, len(singles), guesses=[rounding_edges(singles)]
    )
