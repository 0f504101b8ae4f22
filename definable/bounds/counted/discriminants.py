"""The walls that a polynomial ∃ block leaves in parameter space, from the degrees of its literals."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from itertools import product

from flint import fmpz_poly

from definable.bounds.growth import regions

_BALL = (2, 0)
_MOST_WORK = 3000  # kinds of sets of literals, times the length of a series
_MOST_DEGREES = 12


def block_walls(variables: int, literals: Mapping[tuple[int, int], int]) -> Counter[int]:
    """The number of walls of each degree, for one point.

    `literals` takes (degree ≥ 1 in the bound variables, degree in the parameters) to a number of literals.
    """
    kinds = Counter(literals) + Counter([_BALL])
    ranges = [range(min(count, variables + 1) + 1) for count in kinds.values()]
    if math.prod(map(len, ranges)) * (variables + 1) > _MOST_WORK:
        return Counter({_total_degree(variables, kinds): 1})
    walls: Counter[int] = Counter()
    for taken in product(*ranges):
        if 1 <= sum(taken) <= variables + 1:
            degree = _wall_degree(variables, {kind: n for kind, n in zip(kinds, taken) if n})
            walls[degree] += math.prod(map(math.comb, kinds.values(), taken))
    del walls[0]
    if len(walls) > _MOST_DEGREES:  # their union is one wall, and counts about the same
        return Counter({sum(degree * count for degree, count in walls.items()): 1})
    return walls


def _wall_degree(variables: int, chosen: Mapping[tuple[int, int], int]) -> int:
    """Δ_J: the degree in the parameters of the discriminant of the literals J."""
    order = variables + 1 - sum(chosen.values())
    complete = fmpz_poly([1])  # the generating series of the complete homogeneous polynomials
    for (d, _), n in chosen.items():
        factor = fmpz_poly([math.comb(n + i - 1, i) * (d - 1) ** i for i in range(order + 1)])
        complete = complete.mul_low(factor, order + 1)
    degrees = math.prod(d**n for (d, _), n in chosen.items())
    return sum(
        n * e * (degrees // d) * sum(int(complete[order - i]) * (d - 1) ** i for i in range(order + 1))
        for (d, e), n in chosen.items()
    )


def _total_degree(variables: int, kinds: Mapping[tuple[int, int], int]) -> int:
    """At least the sum of all Δ_J: Σ_j e_j · R(n; the degrees of all literals, and d_j once more)."""
    degrees: Counter[int] = Counter()
    for (d, _), count in kinds.items():
        degrees[d] += count
    degrees[max((d for d, e in kinds if e), default=0)] += 1
    return sum(e * count for (_, e), count in kinds.items()) * regions(variables, degrees).ceiling(1)
