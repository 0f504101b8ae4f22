"""Ways to print a false bound. Each class comes with points whose labelings z3 or sampling proves."""

import itertools
import random
from fractions import Fraction

import pytest

from definable.analysis.neighborhood.offsets import offset_set
from definable.language.statements import read_definition
from definable.logic.strategic import label_formula
from definable.runtime.budget import Budget
from definable.solve.decide import satisfy
from definable.syntax import build
from definable.syntax.walk import substitute
from tests.bounds.structural.sampling import bounds_of
from tests.support.random_formulas import sampled_labelings

LINE, PLANE = "input x\nparam a, b, c, d\nhypothesis: ", "input x, y\nparam a, b, c, d\nhypothesis: "
BIT = "input y where y in {0, 1}\nparam a, b\nhypothesis: "

# A formula, points, and how many labelings they get.
TRAPS = {
    "a conjunct without inputs stays": (LINE + "b >= 0 and a*x >= 0", [-1, 1], 4),
    "Cover's count needs a positive function": (LINE + "a*x >= 0", [-1, 1], 3),
    "a branch on the input": (LINE + "(if x >= 0 then a else b) >= 0", [-1, 1], 4),
    "a divisor is not a fresh parameter": (LINE + "x/a >= 0", [-1, 0, 1], 3),
    "a root is not a fresh parameter": (LINE + "x*(sqrt(a) - 1) >= 0", [-1, 1], 4),
    "no product inside a block": (LINE + "exists y: abs(y - x) <= 1 and y = a", [0, 1], 4),
    "≠ is no chain in a conjunction": (LINE + "x != a and x != b and x != c", [0, 1, 2], 8),
    "= is no chain in a disjunction": (LINE + "x = a or x = b or x = c", [0, 1, 2], 8),
    "an isolated point is two changes": (LINE + "(x - a)^2 <= 0", [0, 1], 3),
    "a leading coefficient can vanish": (LINE + "a^2*x^2 + b*x + c >= 0", [0, 1, 2], 7),
    "cuts without parameters change labels": (LINE + "(x >= a) <-> (x >= 0)", [-1, 1], 3),
    "a trivial case can supply the missing labeling": (LINE + "b > 0 and a*x <= 1", [-1, 1], 4),
    "a weak sign on the constant": (LINE + "a*x + b^2 > 0", [-1, 1], 4),
    "closed cones can be lines": (
        PLANE + "a*x + b*y >= 0 and c*x + d*y >= 0",
        [(1, 0), (-1, 0), (0, 1), (0, -1)],
        16,
    ),
    "an inconsistent system": (LINE + "x = a or b > 0", [0, 1], 4),
    "open and closed sides of equal width": (
        PLANE + "a <= x <= a + c and b < y < b + c",
        [(-2, 0), (2, 0), (0, -2), (0, 2)],
        15,
    ),
    "a trivial case reaches past a region": (LINE + "b > 0 or (x > 0 and a^2*x >= 0)", [-1], 2),
    "a move that excludes staying": (LINE + "a*x >= 0\nneighborhood: x' = x + 1", [-2, 0], 3),
    "moves with a gap": (LINE + "a <= x <= b\nneighborhood: x' = x or x' = x + 10", [-10, -9, 0], 8),
    "a move that turns the line over": (LINE + "(exists z: z = -x and z >= a) and x >= b", [0, 1], 4),
    "a limit that falls": (LINE + "x >= a\nneighborhood: x' = x or x' = -x", [-2, 0, 1], 4),
    "a domain bends the move": (
        "input x where x >= 0\nparam a, b\nhypothesis: a*x + b >= 0\nneighborhood: abs(x' - x) <= 1",
        [0, 3],
        4,
    ),
    "a ring of moves is not convex": (
        LINE + "a <= x <= b\nneighborhood: 1 <= (x' - x)^2 <= 4",
        [0, "3/2", 3],
        8,
    ),
    "a negative weight makes a cost concave": (
        PLANE + "a <= x <= b\nneighborhood: y*abs(x' - x) <= -1 and abs(x' - x) <= 2 and y' = y",
        [(0, -1), ("3/2", -1), (3, -1)],
        8,
    ),
    "a feature with a pole tears an interval of moves": (
        PLANE + "a <= 1/x <= b\nneighborhood: x <= x' <= y and y' = y",
        [(-1, 1), ("1/2", 2), (-2, "-1/2")],
        8,
    ),
    "a feature with a jump tears an interval of moves": (
        LINE + "a <= (if x > 0 then x - 10 else x + 10) <= b\nneighborhood: abs(x' - x) <= 1",
        [0, 10, 13],
        8,
    ),
    "a value that is not listed": (LINE + "(c = 1 and x >= 0) or (c = 2 and x >= 1)", [0, 1], 3),
    "tangents, and a case that is false": (
        PLANE + "c > 0 and a*x + b*y >= sqrt(a^2 + b^2)",
        [(10, 0), (-5, 9), (-5, -9)],
        8,
    ),
    "a quadrant under moves that are not convex": (
        PLANE + "x >= a and y >= b\nneighborhood: x' = x and y' = y or x' = x + 2 and y' = y - 2",
        [(-2, 2), (-1, 1), (0, 0)],
        8,
    ),
    "a quadrant under a radius that varies": (
        "input x, y, r\nparam a, b\nhypothesis: x >= a and y >= b\n"
        "neighborhood: (x' - x)^2 + (y' - y)^2 <= r^2 and r' = r",
        [(0, 0, 10), (8, 8, 0), (7, 50, 0)],
        8,
    ),
    "a root that cancels keeps its domain in the test of an if": (
        BIT + "(if (if y = 0 then sqrt(a) - (1 - y)*sqrt(a) else b) >= 0 then 1 else -1) >= 0",
        [0, 1],
        4,
    ),
    "a factor 0 hides no domain from a listed input": (
        BIT + "(if (if y = 0 then y*sqrt(a) else b) >= 0 then 1 else -1) >= 0",
        [0, 1],
        4,
    ),
    "a jump adds a change to those of its two pieces": (
        LINE + "(if x > 0 then a*x + b else c*x + d) >= 0",
        [-2, -1, 1, 2],
        16,
    ),
    "foci can be too far apart": (LINE + "sqrt((x - a)^2) + sqrt((x - b)^2) <= 1", [0, 1, 2], 6),
    "a fixed label is not shared with a constant labeling": (
        PLANE + "b > 0 or (if y > 0 then a*x >= 0 else a*x > 0)",
        [(1, 1), (-1, 0)],
        3,
    ),
    "an inner block accepts the points that cannot move in it": (
        LINE + "forall z: abs(z - x) <= 1 and abs(z) >= 3 -> a <= z <= b\nneighborhood: x' = x + 1",
        [-6, -1, 4],
        4,
    ),
    "three ReLUs zigzag": (LINE + "a*relu(x) + b*relu(x - 1) + c*relu(2 - x) + d >= 0", [-9, 0, 1, 2], 16),
}


def _rows(points):
    return [tuple(map(Fraction, point if isinstance(point, tuple) else (point,))) for point in points]


def _count_labelings(definition, rows):
    label = label_formula(definition)
    at = [substitute(label, dict(zip(definition.inputs, map(build.num, row)))) for row in rows]
    choices = itertools.product(*[(formula, build.not_(formula)) for formula in at])
    return sum(bool(satisfy(build.and_(*choice), Budget(60)).satisfiable) for choice in choices)


@pytest.mark.parametrize("name", TRAPS)
def test_no_rule_goes_under_the_labelings_that_z3_finds(name):
    text, points, count = TRAPS[name]
    definition = read_definition(text)
    assert _count_labelings(definition, _rows(points)) == count
    for rule, bound in bounds_of(definition).items():
        assert bound.best_growth.at(len(points)) >= count, rule


def test_a_logarithm_is_not_a_fresh_parameter():
    definition = read_definition(LINE + "x*log(a) >= 0")
    assert len(sampled_labelings(random.Random(0), definition, _rows([-1, 1]))) == 4
    assert min(bound.dimension for bound in bounds_of(definition).values()) == 2


def test_a_block_with_a_widened_goal_is_not_read_again_as_exact():
    # At k = 0 the goal becomes a ray, which every point reaches. But for a = 2 no move is accepted.
    goal = "(x >= 0 and tanh(z - b) >= a) or k*(z^3 + c*z + d) > 0"
    definition = read_definition(
        "input x, u[3] where x >= 0 param a, b, c, d, w[3], k "
        f"hypothesis: (k = 0 and ((exists z: z >= x and ({goal})) or dot(w, u) >= 0)) or (k = 1 and x > 1)"
    )
    assert min(bound.dimension for bound in bounds_of(definition).values()) >= 3


def test_no_rule_bounds_a_class_of_infinite_dimension():
    for hypothesis in ("sin(a*x) > 0", "frac(a*x) >= 1/2", "exists y: y = a*x and cos(y) > 0"):
        assert bounds_of(read_definition(LINE + hypothesis)) == {}


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("homothets", "abs(x - a)^3 + (y - b)^4 <= c"),
        ("homothets", "(x - a)^4 - (y - b)^4 <= c"),
        ("tangents", "a*x + b*y >= sqrt(a^2 + b^2)*x*y"),
        ("tangents", "a*x + b*y >= sqrt(a^2 + c^2)"),
        ("moved cone", "a*x + b*y > 0\nneighborhood: y' = y and abs(x' - x) <= 1"),
        ("moved cone", "a*x + b*y > 0\nneighborhood: norm([x' - x - 1, y' - y], 2) <= 1"),
    ],
)
def test_a_rule_stays_silent_where_its_proof_fails(rule, text):
    assert rule not in bounds_of(read_definition(PLANE + text))


def test_a_scale_of_moves_is_defined_everywhere():
    text = LINE + "a*x >= b\nneighborhood: abs(x' - x)^(-1/2) >= x^2"  # the radius 1/x^4 has a pole
    assert offset_set(read_definition(text)) is None


def test_there_is_no_polytope_rule_in_four_features():
    text = "input x[4]\nparam W[2, 4], b[2]\nhypothesis: W @ x + b >= 0"
    assert "polytope" not in bounds_of(read_definition(text))
    assert bounds_of(read_definition(text.replace("4", "3")))["polytope"].vc == 8
