"""Factoring in many variables, where a line can prove a polynomial irreducible."""

import math

import pytest

from definable.algebra.polynomials import Poly
from definable.syntax import build

X, W = ([Poly.generator(build.fresh(name)) for _ in range(8)] for name in "xw")
SCORE, SQUARES = Poly.sum(x * w for x, w in zip(X, W)), Poly.sum(w * w for w in W)


@pytest.mark.parametrize(
    "factors",
    [
        {SCORE * SCORE - SQUARES: 1},
        {SCORE + 1: 2},
        {SCORE + 1: 1, X[0]: 1},
        {SCORE - W[0]: 1, SCORE + W[0]: 1},
        {Poly.sum(X + W): 1},
    ],
)
def test_a_product_falls_into_its_factors(factors):
    product = math.prod((factor**times for factor, times in factors.items()), start=Poly.number(-6))
    number, found = product.factor()
    assert dict(found) == {factor.normalized(): times for factor, times in factors.items()}
    assert math.prod((factor**times for factor, times in found), start=Poly.number(number)) == product
