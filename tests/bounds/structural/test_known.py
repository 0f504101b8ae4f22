import pytest

from definable.language.statements import read_definition
from tests.bounds.structural.known import KNOWN, SPELLINGS, upper
from tests.bounds.structural.sampling import bounds_of

NEEDS_ELIMINATION = {"upward-moves", "rectangle-linf", "everyone-reaches-everywhere", "blow-up-2"}
NEEDS_DECISION = {"signed-rectangle"}


@pytest.mark.parametrize("name", KNOWN)
def test_the_bound_is_the_known_dimension_however_the_class_is_spelled(name):
    definition, (lower, known) = read_definition(KNOWN[name]["formula"]), KNOWN[name]["vc"]
    found = upper(definition)
    assert found is None or found >= lower
    assert found == known or name in NEEDS_ELIMINATION | NEEDS_DECISION
    for spelling in SPELLINGS:
        assert upper(spelling(definition)) == found, spelling.__name__


BITS = "x[4] where all(x[i] in {0, 1} for i in 1..4)"
MOVES = "\nneighborhood: "


@pytest.mark.parametrize(
    ("vc", "inputs", "parameters", "hypothesis"),
    [
        (3, "x", "a, b, c", "a*sin(x + b) >= c"),
        (1, "x[3]", "a[3]", "x = a"),
        (2, "x", "a, b", "a/(x - b) >= 1"),
        (2, "x, y where x > 0 and y > 0", "a, b", "y = a*x^b"),
        (3, "x[3]", "w[3]", "dot(w, x) >= norm(w, 2)*norm(x, 2)*sqrt(3)/2"),
        (4, "x[4]", "w[4]", f"dot(w, x) > 0{MOVES}norm(x' - x, 1) <= 1"),
        (2, "x", "a, b", f"a*x >= b{MOVES}sin(x*x') >= 0"),
        (3, "x[3]", "w[3], b where sum(w) = 1", "dot(w, x) >= b"),
        (2, "x[3]", "w[3] where w[1] > w[2]", "dot(w, x) >= 0"),
        (3, "x[2]", "P[3, 2]", "any(x = P[i] for i in 1..3)"),
        (3, "x[2]", "p[2], q[2]", "norm(x - p, 2) <= norm(x - q, 2)"),
        (2, "x", "a, b", "abs(x - a) <= abs(x - b)"),
        (3, "x[2]", "W[2, 2], b[2]", "exp(dot(W[1], x) + b[1])/sum(exp(W @ x + b)) >= 1/2"),
        (3, "x[2] where x > 0", "a[2], c", "x[1]^a[1]*x[2]^a[2] >= c"),
        (3, "x where x > 0", "a[3], b[3]", "dot(a, x^b) >= 0"),
        (4, BITS, "p[4], q[4]", "all((p[i] > 0 -> x[i] = 1) and (q[i] > 0 -> x[i] = 0) for i in 1..4)"),
        (3, "x[2]", "w[2], b", "(dot(w, x) + b)^3 >= 0"),
        (4, "x", "a, b, c, d", "(a <= x <= b) <-> (c <= x <= d)"),
        (4, "x[2]", "c[2], r[2] where r > 0", "max(abs(x - c)/r) <= 1"),
        (3, "x[2]", "c[2], r", "(x - c)^2 <= r"),
        (2, "x[2]", "p[2], q[2]", "exists t: 0 <= t <= 1 and x = p + t*(q - p)"),
        (2, "x[2]", "w[2]", "erf(dot(w, x)) >= 1/2"),
        (3, "x[2]", "w[2], t", "dot(w, x)/(norm(w, 2)*norm(x, 2)) >= t"),
        (2, "x", "a, b", "floor(x - a) = b"),
        (3, "x[2]", "c[2], t", "sum((x - c)^4) > t"),
        (1, "x[2]", "a", "x[1] >= a and x[2] > a + sqrt(2)"),
        (2, "x[2] where x > 0", "a, b", "a*x[1] <= x[2] <= b*x[1]"),
        (3, "x[2], r where r > 0", "w[2], b", f"dot(w, x) + b >= 0{MOVES}r' = r and r*norm(x' - x, 3) <= 1"),
        (4, "x, y", "w[3], b", f"dot(w, [x, y, x^2]) >= b{MOVES}x' = x and abs(y' - y) <= 1"),
        (5, "x[2]", "w[2], a, b", f"a <= dot(w, x) <= b{MOVES}norm(x' - x, 2) <= 1"),
        (2, "x[3]", "a, b", f"a <= norm(x, 2) <= b{MOVES}norm(x' - x, 2) <= 1"),
        (4, "x[3]", "c[3], r", "forall y[3]: norm(y - x, 2) <= 1 -> norm(y - c, 2) <= r"),
        (2, "x", "a, b", f"a <= x <= b{MOVES}erf(abs(x' - x)/2) <= 1/2"),
        (7, "x[2]", "W[3, 2], b[3]", "forall y[2]: norm(y - x, 2) <= 1 -> W @ y + b >= 0"),
        (3, "x[2]", "w[2], b", "exists u[2]: norm(u, 3) <= 1 and dot(w, x + u) + b >= 0"),
    ],
)
def test_each_variant_of_a_rule_gives_the_exact_dimension(vc, inputs, parameters, hypothesis):
    assert upper(f"input {inputs}\nparam {parameters}\nhypothesis: {hypothesis}") == vc


@pytest.mark.parametrize(
    ("name", "vc"),
    [
        ("halfspace-8", 301),
        ("box-4", 600),
        ("square", 450),
        ("ball-5", 301),
        ("stump-4", 11),
        ("halfplane-l2", 301),
    ],
)
def test_high_dimensions(name, vc):
    assert upper(read_definition(KNOWN[name]["formula"], name, {"d": 300})) == vc


def test_it_gives_up_rather_than_expand():
    nested = "x"
    for level in range(1, 31):
        nested = f"a[{level}]*abs({nested}) + b"
    assert upper("input x\nparam a, b, c\nhypothesis: (a + b + c + x)^200 >= x") is None
    assert (upper(f"input x\nparam a[30], b\nhypothesis: {nested} >= 0") or 2) >= 2


def test_reasons_hold_the_side_conditions_and_mark_what_is_derived():
    bounds = {
        name: bounds_of(read_definition(KNOWN[name]["formula"]))
        for name in ("ellipse", "halfplane", "halfplane-l2")
    }
    assert "which is never" in bounds["ellipse"]["linear"].reason.objects[-2].words
    assert "rank r = 3" in bounds["halfplane"]["linear"].reason.objects[0].words
    assert [found["linear"].reason.rests_on_derived for found in bounds.values()] == [True, False, True]


@pytest.mark.parametrize(
    "moves",
    [
        "norm(x' - x, inf) <= 1",
        "sum([1, 4, 1]*(x' - x)^2) <= 1",
        "norm(x' - x, 2) >= 1",
        "norm(x' - x, 2) = 1",
        "norm(x' - x - 1, 2) <= 1",
        "norm(x' - x, 2) <= 1 and x' >= x",
        "norm(x' - x, 2) <= abs(x[1])",
    ],
)
def test_only_a_euclidean_ball_of_moves_keeps_a_ball(moves):
    assert upper(f"input x[3]\nparam c[3], t\nhypothesis: sum((x - c)^2) <= t{MOVES}{moves}") is None
