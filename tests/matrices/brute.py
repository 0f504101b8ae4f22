"""The invariants straight from their definitions, on rows of +1, −1 and 0."""

from functools import cache, reduce
from itertools import combinations, permutations, product

import numpy as np
from flint import nmod_mat


def random_entries(seed, most_rows=7, most_columns=5):
    random = np.random.default_rng(seed)
    shape = random.integers(1, most_rows + 1), random.integers(1, most_columns + 1)
    plus, star = random.choice([0.25, 0.5, 0.5]), random.choice([0, 0, 0.2, 0.5])
    signs = np.where(random.random(shape) < plus, 1, -1) * (random.random(shape) >= star)
    return signs.astype(np.int8)


def subsets(items):
    items = list(items)
    return [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]


def shatters(rows, columns):
    return {tuple(row[x] for x in columns) for row in rows} >= set(product((1, -1), repeat=len(columns)))


def shattered(rows):
    return {columns for columns in subsets(range(len(rows[0]))) if shatters(rows, columns)}


def strongly_shattered(rows):
    def equal_outside(base, columns):
        return [row for row in rows if all(row[x] == base[x] for x in range(len(base)) if x not in columns)]

    return {
        columns
        for columns in shattered(rows)
        if any(shatters(equal_outside(base, columns), columns) for base in rows)
    }


def vc(rows):
    return max(map(len, shattered(rows)))


@cache
def littlestone(rows):
    splits = [[tuple(row for row in rows if row[x] == sign) for sign in (1, -1)] for x in range(len(rows[0]))]
    return max((1 + min(map(littlestone, sides)) for sides in splits if all(sides)), default=0)


def orders(width):
    return [order for size in range(width + 1) for order in permutations(range(width), size)]


def threshold(rows):
    def holds(order):
        seen = {tuple(row[x] for x in order) for row in rows}
        return all((-1,) * i + (1,) * (len(order) - i) in seen for i in range(len(order)))

    return max(len(order) for order in orders(len(rows[0])) if holds(order))


def eluder(rows):
    def holds(base, order):
        return all(
            base[x] and any(row[x] != base[x] and all(row[y] == base[y] for y in order[:i]) for row in rows)
            for i, x in enumerate(order)
        )

    return max(len(order) for order in orders(len(rows[0])) for base in rows if holds(base, order))


def star(rows, centre):
    def holds(columns):
        misses = {tuple(x for x in columns if row[x] != centre[x]) for row in rows}
        return misses >= {(), *((x,) for x in columns)}

    return max(len(columns) for columns in subsets(range(len(centre))) if holds(columns))


def centres(rows):
    return list(product((1, -1), repeat=len(rows[0])))


def junction(one, other):
    return tuple(a if a == b else 0 for a, b in zip(one, other))


def closure(rows):
    return {reduce(junction, chosen) for chosen in subsets(set(rows)) if chosen}


def height(rows):
    members = closure(rows)

    @cache
    def chain(top):
        return 1 + max((chain(low) for low in members if low != top and junction(low, top) == low), default=0)

    return max(map(chain, members))


def closed_under_intersection(rows, centre):
    return all(
        tuple(h if a == b == h else -h for a, b, h in zip(one, other, centre)) in rows
        for one, other in combinations(rows, 2)
    )


def faces(rows):
    return {
        tuple((x, row[x]) for x in columns)
        for row in rows
        for columns in subsets(x for x in range(len(row)) if row[x])
        if columns
    }


def sw_height(rows):
    """The largest k for which the alternating cochain raises the rank of the coboundaries."""

    def cell(face):
        return tuple((x, sign * face[0][1]) for x, sign in face)

    cells, best = {cell(face) for face in faces(rows)}, -1
    for k in range(max(map(len, cells), default=0)):
        top = [face for face in cells if len(face) == k + 1]
        sides = [{cell(side) for side in combinations(face, k) if side} for face in top]
        span = [[int(low in side) for side in sides] for low in cells if len(low) == k] + [[0] * len(top)]
        power = [int(all(a[1] != b[1] for a, b in zip(face, face[1:]))) for face in top]  # noqa: RUF007
        if nmod_mat([*span, power], 2).rank() > nmod_mat(span, 2).rank():
            best = k
    return best


def invariants(entries):
    rows = tuple(map(tuple, entries.tolist()))
    stars = [star(rows, centre) for centre in centres(rows)]
    return {
        "vc": vc(rows),
        "dual_vc": vc(tuple(zip(*rows))),
        "littlestone": littlestone(rows),
        "threshold": threshold(rows),
        "s_min": min(stars),
        "s_max": max(stars),
        "eluder": eluder(rows),
        "height": height(rows),
        "junction_closure_size": len(closure(rows)),
        "sw_height": sw_height(rows),
    }
