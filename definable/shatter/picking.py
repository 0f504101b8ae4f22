"""Points picked from a large pool, for classes where few points are of use, as for a value and its level."""

from __future__ import annotations

import numpy as np

from definable.numeric.proxy import Proxy
from definable.numeric.sampling import Mask
from definable.runtime.budget import Budget
from definable.shatter.layouts import Rng, nearby_points
from definable.shatter.region import InputDomain
from definable.shatter.trial import Trial

_HYPOTHESES, _OFFSPRING, _GENERATIONS, _STARTS = 256, 512, 4, 24
_MODERATE = 16
_ORBITS, _ORBIT_HYPOTHESES = 96, 2_048


def picked(size: int, proxy: Proxy, region: InputDomain, rng: Rng, budget: Budget) -> Trial | None:
    """A trial on those points of the pool to which a sample of hypotheses gives the most labelings."""
    pool = region.samples
    trial = Trial(proxy, pool[:size], rng, budget)
    # Extreme values overflow in exp, and then show labelings that do not exist.
    largest, drawn = _MODERATE * np.abs(region.constants).max(), trial.draw(4 * _HYPOTHESES)
    is_moderate = (drawn == 0) | ((np.abs(drawn) <= largest) & (np.abs(drawn) * largest >= 1))
    parameters = drawn[np.argsort(-is_moderate.sum(axis=1), kind="stable")[:_HYPOTHESES]]
    for generation in range(_GENERATIONS):
        budget.check()
        if generation:
            pool = np.concatenate([pool[-_OFFSPRING:], nearby_points(pool, _OFFSPRING, region, rng)])
        if not len(pool := pool[(np.abs(pool) <= largest).all(axis=1)]):
            return None
        table = trial.landscape_on(pool, budget).labels(parameters)
        labels = table[table[:, -1], :-1]  # the last column is the `where`
        # One point stays for each pattern of labels that is not constant.
        kept = np.sort(np.unique(labels, axis=1, return_index=True)[1]) if len(labels) else np.arange(0)
        kept = kept[labels[:, kept].any(axis=0) & ~labels[:, kept].all(axis=0)]
        if not len(kept):
            return None
        pool, labels = pool[kept], labels[:, kept]
    if len(pool) < size:
        return None
    _, chosen = max(_exchanged(labels, size, rng) for _ in range(_STARTS))
    return trial.moved_to(pool[chosen], budget, parameters)


def best_orbit(size: int, proxy: Proxy, region: InputDomain, rng: Rng, budget: Budget) -> Trial | None:
    """A trial on the copies of one object under the rotations of a regular polygon.

    The coordinates are read in pairs, as points of the plane. Of some random objects, the one is taken to
    whose copies a sample of hypotheses gives the most labelings.
    """
    pairs = region.dimension // 2
    orbits = rng.normal(size=(_ORBITS, 1, region.dimension)).repeat(size, axis=1)
    across, up = orbits[..., 0 : 2 * pairs : 2], orbits[..., 1 : 2 * pairs : 2]
    turned = (across + 1j * up) * np.exp(2j * np.pi * np.arange(size) / size)[:, None]
    across[:], up[:] = turned.real, turned.imag
    pool = region.pulled_in(np.concatenate([region.placed(orbit) for orbit in orbits]))
    trial = Trial(proxy, pool[:size], rng, budget)
    landscape = trial.landscape_on(pool, budget)
    parameters = rng.normal(size=(_ORBIT_HYPOTHESES, len(proxy.space.parameters)))
    table = landscape.labels(parameters)
    codes = table[:, :-1].reshape(len(table), _ORBITS, size) @ (1 << np.arange(size))
    best = max(range(_ORBITS), key=lambda place: len(np.unique(codes[:, place])))
    points = pool[best * size : (best + 1) * size]
    return Trial(proxy, points, rng, budget) if len(np.unique(points, axis=0)) == size else None


def _exchanged(labels: Mask, size: int, rng: Rng) -> tuple[int, list[int]]:
    """A number of labelings and its columns, from random ones that are each twice replaced by the best."""
    chosen, weights = rng.choice(labels.shape[1], size, replace=False).tolist(), labels.astype(np.float32)
    for _ in range(2 * size):
        chosen.pop(0)
        groups = np.unique(labels[:, chosen] @ (1 << np.arange(size - 1)), return_inverse=True)[1]
        members = np.eye(groups.max() + 1, dtype=np.float32)[:, groups]
        positive = members @ weights
        counts = (positive > 0).sum(axis=0) + (positive < members.sum(axis=1, keepdims=True)).sum(axis=0)
        counts[chosen] = 0
        chosen.append(int(np.argmax(counts + rng.random(len(counts)))))
    return int(counts[chosen[-1]]), chosen
