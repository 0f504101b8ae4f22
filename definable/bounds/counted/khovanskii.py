"""Growth bounds for Pfaffian formulas, from Khovanskii's bound on Betti numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass

from flint import arb

from definable.bounds.growth import BinomialSum, Growth, PowerOfTwo, power, product


@dataclass(frozen=True)
class Chain:
    order: int  # r
    degree: int  # α


def betti_bound(variables: int, order: int, alpha: int, beta: int) -> Growth:
    """B(N, r, α, β): at least the sum of the Betti numbers of a common zero set in R^N."""
    g = alpha + 2 * beta - 1
    base = min(variables, order) * alpha + 2 * beta + (variables - 1) * (g - 1)
    log = arb(beta).log() + (variables - 1) * arb(g).log() + order * arb(base).log()
    return PowerOfTwo.above(log + order * (order - 1) // 2 * arb.const_log2())


def growth_of_cuts(parameters: int, cuts: int, chain: Chain, beta: int) -> Growth:
    """Σ_{t≤k} C(ms, t) · B(k, kr, α, β). B grows with the order, so its last value serves for every t."""
    k = parameters
    return product([BinomialSum(k, cuts), betti_bound(k, k * chain.order, chain.degree, beta)])


def growth_of_block(
    parameters: int, variables: int, literals: tuple[int, int], chain: Chain, beta: int
) -> Growth:
    """(mW + 2)^k · B(k + k(n + q + 1), kr, α, α + β), since Σ_{t≤k} x^t ≤ (x + 1)^k.

    `literals` counts them all, with the added ball if there is one, and then those without parameters.
    """
    k, alpha, (q, walls) = parameters, chain.degree, literal_sets(variables, literals)
    betti = betti_bound(k + k * (variables + q + 1), k * chain.order, alpha, alpha + beta)
    return product([power(BinomialSum(1, walls, 1), k), betti])


def literal_sets(variables: int, literals: tuple[int, int]) -> tuple[int, int]:
    """q, and the number W of sets of at most q literals in which one reads a parameter."""
    q = min(variables + 1, literals[0])
    return q, sum(math.comb(literals[0], size) - math.comb(literals[1], size) for size in range(q + 1))
