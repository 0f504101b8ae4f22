import math
import pickle
import random

import pytest
import sympy
from flint import arb

from definable.bounds.growth import (
    BinomialSum,
    Constant,
    cover,
    minimum,
    product,
    regions,
    sauer,
    total,
    vc_from_growth,
)
from definable.bounds.rounding import show_upper


@pytest.mark.parametrize(
    ("k", "walls", "count"),
    [(2, {1: 4}, 11), (2, {2: 3}, 25), (3, {2: 2, 1: 1}, 38), (1, {5: 1}, 6), (4, {3: 10}, 47026)],
)
def test_region_counts(k, walls, count):
    assert regions(k, {}, walls).exact(1) == count


def test_regions_match_the_published_series():
    z, rng = sympy.Symbol("z"), random.Random(0)
    for _ in range(8):
        k, degrees = rng.randint(1, 4), [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
        series = sympy.Poly((1 - z) ** k, z)
        for degree in [2, *degrees]:
            series *= sympy.Poly(sum((degree * z) ** i for i in range(k + 1)), z)
        walls = {degree: degrees.count(degree) for degree in degrees}
        assert regions(k, walls).exact(1) == series.coeff_monomial(z**k)


def test_the_constant_time_form_is_above_the_exact_count_and_close_to_it():
    rng = random.Random(1)
    for _ in range(300):
        k, m = rng.randint(1, 80), rng.choice([1, 3, 100, 10**6, 10**30])
        growth = regions(
            k, {rng.randint(2, 9): rng.randint(1, 5), 1: rng.randint(0, 9)}, {10: rng.randint(0, 2)}
        )
        gap = growth.log_ball(m) - arb(growth.exact(m)).log()
        assert 0 < gap < 12


@pytest.mark.parametrize("m", [1, 300, 301, 600, 617, 618, 700, 1000, 10**5])
def test_long_binomial_sums_are_bounded_closely(m):
    exact = sum(math.comb(m, i) for i in range(301))
    assert exact <= sauer(300).at(m) <= 5 * exact


@pytest.mark.parametrize("d", [0, 1, 7, 256, 257, 10**6])
def test_inverting_sauer_and_cover_gives_the_dimension_back(d):
    assert vc_from_growth(sauer(d)) == d
    assert vc_from_growth(cover(d + 1)) == d + 1


@pytest.mark.parametrize(("k", "degree", "cuts", "vc"), [(3, 1, 1, 3), (4, 2, 1, 15), (10, 3, 5, 80)])
def test_dimension_from_walls(k, degree, cuts, vc):
    assert vc_from_growth(regions(k, {degree: cuts})) == vc


def test_combinations():
    line, plane = BinomialSum(1), BinomialSum(2, 3, 1)
    assert product([line, line, plane]).at(50) == 51**2 * (1 + 151 + math.comb(151, 2))
    assert total([line, line, Constant(5)]).at(50) == 107
    assert minimum([plane, line]).at(50) == 51
    assert minimum([total([sauer(9), Constant(1)]), sauer(9)]).at(10**9) == sauer(9).at(10**9)
    assert total([sauer(300), sauer(299)]).at(2000) >= sum(math.comb(2000, i) for i in range(300)) * 2
    assert [sauer(3).at(m) for m in range(6)] == [1, 2, 4, 8, 15, 26]


def test_huge_arguments_and_pickling():
    growth = product([regions(5_000_000, {2: 3, 7: 9}), regions(3, {2**3000: 2**2000})])
    assert 5_000_000 < vc_from_growth(growth) < 10**8
    assert growth.log(10**30).is_finite()
    assert pickle.loads(pickle.dumps(growth)) == growth


def test_long_numbers_are_rounded_up():
    assert [show_upper(n) for n in (123, 10**20, 10**20 + 1, 10**21 - 1)] == [
        "123",
        "1.00e20",
        "1.01e20",
        "1.00e21",
    ]
