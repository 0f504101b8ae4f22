"""Signs under the declared domains."""

import pytest

import definable
from definable.analysis.facts import Facts
from definable.syntax import build


@pytest.mark.parametrize(
    ("domain", "term", "signs"),
    [
        ("x = 0", "x*y", {0}),
        ("x > 1 and y >= x", "y - 1", {1}),
        ("x > 0", "x*y^2", {0, 1}),
        ("x >= 0", "1/x", {1}),
        ("y > 0", "x^2 - 2*x*y + y^2 + 1", {1}),
        ("not sqrt(x) >= 1", "sqrt(x) - 1", {-1, 0, 1}),
        ("x >= 0 and y >= 0 and x + y = 1", "x*exp(y) + y*exp(x)", {1}),
        ("x >= 0 and y >= 0 and x + y = 1", "x*exp(y) + y*abs(x)", {0, 1}),
        ("x >= 0 and y >= 0 and x + y < 1", "x*exp(y) + y*exp(x)", {0, 1}),
        ("x >= 0 and y >= 0 and x + y > 0", "x*exp(y)", {0, 1}),
    ],
)
def test_signs_that_follow_from_a_domain(domain, term, signs):
    definition = definable.parse(f"input x, y where {domain}\nparam a\nhypothesis: {term} >= 0").definition
    assert Facts.of(definition.input_domain).term_signs(build.gap(definition.hypothesis)) == signs


def test_a_case_that_leaves_out_an_end_of_a_range_has_a_strict_sign():
    family = definable.parse("input x param a, b hypothesis: a*abs(x) < a*x*exp(b*x)")
    assert family.bound(time=0).vc.upper <= 6
