"""Each rule for all sizes on a class that it covers, and on classes just outside its side conditions."""

import random
from functools import partial

import pytest
import sympy

import definable
from definable import theorems
from definable.sizes import routes
from definable.sizes.counts import copies_of
from definable.sizes.moves import discrete
from definable.sizes.moves.block import Block, on_block
from definable.sizes.moves.simpler_blocks import two_sides
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound, binary_log
from definable.sizes.rate import rate
from definable.sizes.result import value_at
from definable.syntax.walk import atoms, free_variables
from tests.sizes.differential import sample, truth
from tests.sizes.written_out import written_out

d, h = sympy.symbols("d h")
SOME = object()  # the route gives a bound, whose form does not matter here

ON_A_LINE = "input x param a[d], b[d], c hypothesis: "
SPACE = "input x[d] param w[d], v[d], b, c hypothesis: "
MOVED = "input x[d] param w[d], b hypothesis: dot(w, x) + b >= 0 neighborhood: "
LABELED = "input x[d], y where y in {0, 1} param w[d], v[d], b hypothesis: "
NETWORK = ON_A_LINE + "dot(a, relu(x - b)) >= c neighborhood: "
STEPS = "input x[d], r where r >= 0 param w[d], b hypothesis: exists u[d]: dot(w, x + u) + b >= 0 and "
BALL = "input x[d] param c[d], r, s hypothesis: {} neighborhood: norm(x' - x, 2) <= 1"
QUADRATIC = "input x[d] param w[d], v[d] hypothesis: dot(w, x^{}) + dot(v, x) >= 1 neighborhood: {}"
SIMPLEX = "input x[d] where {} param w[d], b hypothesis: dot(w, x) + b >= 0 neighborhood: {}"
ZEROS_APART = "sum(if x[i] = 0 then 0 else x[i]*log(x[i]/x'[i]) for i in 1..d) <= 1"
CHANGES = "sum(if x'[i] != {} then {} else 0 for i in 1..d) <= 2"
SCORE = "input x[d], y param w[d], b def s = dot(w, x) + b value: "
DEBT = "input x[d], z where z >= 0 param w[d], v, b hypothesis: dot(w, x) + v*z >= b neighborhood: "
SLAB = "input x[d] param w[d], b hypothesis: 0 <= dot(w, x) + b <= 1 neighborhood: "
RUNNING = "sum({}abs(sum(x'[j] - x[j] for j in {}..i)) for i in 1..d)"
FLIPS = (
    "input x[d], z[d] where z in {{0, 1}} param s[d], t where s in {{0, 1}} "
    "hypothesis: exists y[d]: y in {{0, 1}} and sum({}) <= 0 and dot(y, x) >= t"
)

# For each route: classes, with its bound on each, or None where it must decline.
CASES = {
    "linear": [
        (SPACE + "c^2*tanh(dot(w, x) + x[1]^2) + b >= 0", d + 1),
        (SPACE + "c*tanh(dot(w, x) + x[1]^2) + b >= 0", d + 2),
        (SPACE + "x[1]*tanh(dot(w, x)) >= 1", d),
        (SPACE + "x[1]*tanh(dot(w, x)) >= b", None),
        (SPACE + "abs(tanh(dot(w, x))) >= b", None),
        (SPACE + "dot(w, x) + dot(v, x) >= 0", d),
        (SPACE + "dot(w, x) + dot(v, x^2) >= 0", 2 * d),
        (SPACE + "sum(w)*sum(x) >= 1", 1),
        (SPACE + "dot(w, x)*dot(v, x^2) >= 1", d**2),
    ],
    "chains": [
        (SPACE + "all(w[i]*x[i]^2 >= 1 for i in 1..d)", d),
        (SPACE + "all(w[i]*x[i] >= 1 for i in 1..d)", None),
        (SPACE + "all(w[i]*x[i]^2 >= 1 or w[i]*abs(x[1]) <= x[i] for i in 1..d)", None),
        (SPACE + "x >= w", d),
        (SPACE + "exists y[d]: norm(y - x, 2) <= 1 and y >= b", 1),
        (SPACE + "exists y[d]: norm(y - x, 2) <= 1 and y >= w", None),
        (SPACE + "exists y[d]: norm(y - x, 2) <= 1 and y[1] >= b and sum(y) <= b", None),
    ],
    "polytope": [
        (ON_A_LINE + "all(a[i]*x + b[i]*x^2 >= 1 for i in 1..d)", 2 * d + 1),
        (ON_A_LINE + "all(a[i]*x + b[i]*x^2 + x^3 >= 1 for i in 1..d)", 4 * d),
        (ON_A_LINE + "all(a[i]*x + b[i]*x^2 != 1 for i in 1..d)", None),
        (SPACE + "all(w[i]*x[i] >= 1 for i in 1..d)", None),
    ],
    "few points": [
        (ON_A_LINE + "any(x = a[i] for i in 1..d)", d),
        (ON_A_LINE + "any(x = a[i] or x^2 = b[i] for i in 1..d)", None),
        (ON_A_LINE + "any(a[i]*x = b[i] for i in 1..d)", None),
        (SPACE + "any(x[i] = w[i] for i in 1..d)", None),
    ],
    "line": [
        (NETWORK + "abs(x' - x) <= 1", d + 2),
        (NETWORK + "x + 1 <= x' <= x + 2", d + 4),
        (NETWORK + "x <= x' <= 1 - x", None),
        (NETWORK + "x' = x or x' = x + 5", None),
        (ON_A_LINE + "dot(a, relu(x - b)) >= c", d + 2),
        (ON_A_LINE + "sum(if x >= b[i] then a[i] else 0 for i in 1..d) >= c*x", 2 * d + 2),
        (ON_A_LINE + "dot(a, exp(b*x^2 + x)) >= c", None),
    ],
    "one parameter": [
        (SPACE + "sum(exp(b*x)) >= 2", 2),
        (SPACE + "sum(exp(b*x)) >= c", None),
        (SPACE + "any(w[i]*x[i] >= 1 for i in 1..d)", None),
    ],
    "fixed moves": [
        (MOVED + "exists t: 0 <= t <= 2 and x' = t*x + 1 - t", d + 1),
        (MOVED + "exists t: -1 <= t <= 2 and x' = t*x", None),
        (MOVED + "exists t: 1 <= t <= 2 and x' = t*x + x^2", None),
        (MOVED + "exists t: 1 <= t <= x[1] and x' = t*x", None),
        (MOVED + "norm(x' - x, 1) <= 1", d + 1),
        (MOVED + "norm(x' - x, 1) <= 1 and x'[1] >= 0", None),
        (MOVED + "norm(x' - x, 1) <= 1 and floor(x') = x'", None),
        (QUADRATIC.format(2, "norm(x' - x, 1) <= 1"), None),
    ],
    "scaled moves": [
        (STEPS + "sum(abs(u)) <= r", d + 2),
        (STEPS + "sum(abs(u)) <= r - 1", d + 4),
        (STEPS + "(if u[1] > 0 then sum(abs(u)) else max(abs(u))) <= r", d + 2),
        (STEPS + "(if u[1] > 5 then sum(abs(u)) else max(abs(u))) <= r", None),
        (STEPS + "sum(abs(u)) <= r and sum(u^4) <= r", None),
        (STEPS + "sum(abs(u)) <= r and u <= 1", None),
        (STEPS + "sum(abs(u)) <= r and u <= x", None),
    ],
    "balls under a ball": [
        (BALL.format("sum((x - c)^2) <= r"), d + 1),
        (BALL.format("s*sum((x - c)^2) <= r"), d + 2),
        (BALL.format("sum(c*x^2) <= r"), None),
    ],
    "separate moves": [
        (MOVED + "x' >= 0 and any(all(j = i or x'[j] = x[j] for j in 1..d) for i in 1..d)", SOME),
        (MOVED + "x' >= 0 and any(x'[i] = x[i] and sum(x') <= 1 for i in 1..d)", None),
        (MOVED + "x' >= 0 and all(x'[i] = x[i] or x'[d + 1 - i] = 0 for i in 1..d)", None),
        (MOVED + "0 <= x' <= x", 2 * d + 1),
        (MOVED + "0 <= x' <= x and sum(x') <= 1", None),
        (QUADRATIC.format(2, "0 <= x' <= x"), None),
    ],
    "polyhedral moves": [
        (MOVED + f"x' >= 0 and {RUNNING.format('', 1)} <= 1", SOME),
        (MOVED + f"0 <= x' <= 1 and {RUNNING.format('', 1)} >= 1", None),
        (MOVED + f"x' >= 0 and {RUNNING.format('2^i*', 1)} <= 1", None),
        (MOVED + f"x' >= 0 and {RUNNING.format('', 1)} + norm(x' - x, 1) <= 1", None),
        (MOVED + "x' >= 0 and sum(abs(x' - x)) <= 1", SOME),
        (MOVED + "0 <= x' <= 1 and sum(abs(x' - x)) >= 1", None),
        (MOVED + "0 <= x' <= 1 and sum(abs(x' - x)) = 1", None),
        (MOVED + "x' >= 0 and sum(x*abs(x' - x)) <= 1", None),
        (MOVED + "x' >= 0 and sum(abs(x*x' - 1)) <= 1", None),
        (MOVED + "x' >= 0 and sum(abs(x' - x'[1] - x)) <= 1", None),
    ],
    "boxed ball": [
        (MOVED + "0 <= x' <= 1 and sum((x'[i] - x[i])^2 for i in 2..d) <= 1", SOME),
        (MOVED + "0 <= x' <= 1 and dot(x, x') <= 1", SOME),
        (MOVED + "0 <= x' <= 1 and sum((2 - i)*x'[i]^2 for i in 1..d) <= x[1]", None),
        (MOVED + "x' >= 0 and sum((x' - x)^2) <= 1", SOME),
        (MOVED + "0 <= x' <= 1 and sum((x' - x)^2) >= 1", None),
        (MOVED + "x' >= 0 and sum(x^2*(x' - x)^2) <= 1", None),
        (MOVED + "x' >= 0 and sum((x' - x)^2) <= 1 and sum(x') <= 1", None),
    ],
    "trust region": [
        (QUADRATIC.format(2, "x'[1] + sum((x'[i] - x[i])^2 for i in 2..d) <= 1"), None),
        (QUADRATIC.format(2, "sum((x' - x)^2) <= 1"), SOME),
        (QUADRATIC.format(3, "sum((x' - x)^2) <= 1"), None),
        (QUADRATIC.format(2, "sum((x' - x)^2) <= 1 and x' >= 0"), None),
    ],
    "divergence ball": [
        (SIMPLEX.format("x > 0 and sum(x) = 1", "sum(x' - x) = 0 and sum(x*log(x/x') + x' - x) <= 1"), SOME),
        (SIMPLEX.format("x >= 0 and sum(x) = 1", ZEROS_APART), SOME),
        (SIMPLEX.format("x >= 0 and sum(x) = 1", ZEROS_APART.replace("<=", ">=")), None),
        (SIMPLEX.format("x > 0 and sum(x) = 1", "sum(x*log(x/x')) <= 1"), SOME),
        (SIMPLEX.format("x > 0 and sum(x) = 1", "sum(x*log(x/x')) >= 1"), None),
        (SIMPLEX.format("x > 0 and sum(x) = 1", "sum(x*log(x/x')) <= 1 and x' <= 1/2"), None),
        (SIMPLEX.format("x > 0 and sum(x) = 1", "sum((x - 1/4)*log(x')) >= -1"), None),
    ],
    "few changes": [
        (MOVED + "x' >= 0 and " + CHANGES.format("x[i]", 1), SOME),
        (MOVED + "x' >= 0 and " + CHANGES.format("x[i]", "x[i]"), None),
        (MOVED + "x' >= 0 and " + CHANGES.format("x'[1]", 1), None),
        (QUADRATIC.format(2, "x' >= 0 and " + CHANGES.format("x[i]", 1)), SOME),
    ],
    "regions": [
        (LABELED + "if y = 1 then dot(w, x) >= 0 else dot(w, x^2) < 1", d),
        (LABELED + "if y = 1 then dot(w, x) >= 0 else dot(v, x) < 1", 2 * d),
        (LABELED + "if y = 1 then dot(w, x) >= 0 else b*tanh(dot(w, x)) >= 1", 2 * d + 1),
    ],
    "cases": [
        ("input x[d] param w[d] where w in {0, 1} hypothesis: sin(dot(w, x)) >= 0", d),
        ("input x[d] param w[d] where w[1] in {0, 1} hypothesis: sin(dot(w, x)) >= 0", None),
    ],
    "one score": [
        (SCORE + "s/(1 + abs(s))", d + 1),
        (SCORE + "if s > 0 then s else exp(s) - 1", d + 1),
        (SCORE + "(sigmoid(s) - y)^2", 6 * d + 6),
        (SCORE + "s/(1 + abs(s)) + b", None),
        (SCORE + "sin(s)", None),
        (SCORE + "if s > 0 then -s else 1 - exp(s) neighborhood: norm(x' - x, 2) <= 1 and y' = y", d + 1),
        (SCORE + "s*sigmoid(s) neighborhood: norm(x' - x, 2) <= 1 and y' = y", None),
        (SCORE + "y + s/(1 + abs(s)) neighborhood: norm(x' - x, 2) + abs(y' - y) <= 1", None),
    ],
    "shared steps": [
        (DEBT + "norm(x' - x, 2) <= 1 and abs(z' - z) <= 1", d + 3),
        (DEBT + "x' >= x and z' <= z and norm(x' - x, 1) + z - z' <= 1", d + 5),
        (DEBT + "x' >= x + 1 and z' <= z and norm(x' - x, 1) + z - z' <= 1", None),
        (DEBT + "x' > x and z' <= z and norm(x' - x, 1) + z - z' <= 1", None),
        (DEBT + "z' <= z and norm(x' - x, 1) + z - z' < 1", None),
        (DEBT + "z' <= z and sum((x' - x)^2) + z - z' <= 1", None),
        (DEBT + "z' <= z and sum(x' - x) + z - z' <= 1", None),
        (DEBT + "norm(x' - x, 2) <= 1 and x' >= 0 and abs(z' - z) <= 1", None),
    ],
    "slab": [
        (MOVED.replace(">=", "=") + "norm(x' - x, 2) <= 1", 12 * d + 12),
        (SLAB + "norm(x' - x, 2) <= 1", 12 * d + 12),
        (SLAB + "x' >= 0 and norm(x' - x, 1) <= 1", SOME),
        (SLAB + "norm(x' - x, 2) = 1", None),
        (SLAB + "norm(x' - x, 1) >= 1", None),
        (SLAB + "all(x'[i] = x[i] or x'[i] = 0 for i in 1..d)", None),
    ],
    "fixed size": [
        (SPACE + "sum(w)*max(x) >= d", 1),
        (SPACE + "max(w*x) >= d", None),
        (SPACE + "exists y[d]: norm(y - x, 2) <= 1 and b*sum(y) >= c", None),
    ],
}


@pytest.fixture(autouse=True)
def no_small_cases(monkeypatch):
    monkeypatch.setattr(routes, "_SMALL_SIZES", ())


def bounds_of(text, size=2):
    outcomes = routes.run_routes(OpenClass.read(definable.parse(f"const d = {size} {text}").file, ["d"]))
    return {name: each.expression for name, each in outcomes.items() if isinstance(each, OpenBound)}


@pytest.mark.parametrize(
    ("route", "text", "expected"), [(route, *case) for route, cases in CASES.items() for case in cases]
)
def test_a_route_applies_just_under_its_conditions(route, text, expected):
    bound = bounds_of(text).get(route)
    assert (bound is None) == (expected is None), bound
    assert expected in (None, SOME) or sympy.expand(bound - expected) == 0, bound


def test_a_choice_between_two_loops_keeps_its_test():
    """Without the tests, the moves would be one scaled set, and the dimension at most 2."""
    cost = "(if u{0} > {0} then sum(u{0} for i in 0..d) else max(u{0} for i in 0..d))"
    text = (
        "input x, r where r >= 0 param w[2], b hypothesis: exists u1, u2: x + w[1]*u1 + w[2]*u2 + b >= 0 "
        f"and {cost.format(1)} <= r and {cost.format(2)} <= r"
    )
    assert len(definable.parse("const d = 1 " + text).labelings([[-2, 1], [-3, 2], [-4, 4]], time=60)) == 8
    bounds = bounds_of(text).values()
    assert bounds and all(value_at(bound, {"d": 1}) >= 3 for bound in bounds)


def test_a_budget_counts_choices_only_around_an_input():
    """Around a parameter, a point has other choices for each hypothesis: 2^d in all, for d + 1 weights."""
    around_inputs, around_parameters = (
        bounds_of(FLIPS.format(f"abs(y - {centre})"))["discrete moves"] for centre in "zs"
    )
    assert around_inputs.is_number and sympy.degree(around_parameters.subs(sympy.log(2), 1), d) == 2


ONE_HOT = "y in {0, 1} and sum(y) = 1 and a[i]*x*y[1] + c*x^2 >= 1"


@pytest.mark.parametrize(
    "test",
    [
        f"x >= c and all(exists y[d - 3]: {ONE_HOT} for i in 4..d)",
        f"x >= c or any(exists y[i - 1]: {ONE_HOT} for i in 2..d)",
    ],
)
def test_bounds_are_real_where_an_array_does_not_exist(test):
    bounds = bounds_of(ON_A_LINE + test, 4)
    assert "product" in bounds
    assert all(value_at(bound, {"d": size}) >= 1 for bound in bounds.values() for size in (1, 2, 3))


@pytest.mark.parametrize(
    ("where", "rest"),
    [
        ("param w[n], b", "neighborhood: x' >= 0 and sum(if x'[i] != x[i] then 1 else 0 for i in 1..n) <= 2"),
        ("where x > 0 and sum(x) = 1 param w[n], b", "neighborhood: sum(x*log(x/x')) <= 1/10"),
        ("param w[n], b where w in {0, 1} and sum(w) = 1", ""),
    ],
)
def test_a_length_may_be_negative_when_all_sizes_are_equal(where, rest):
    text = f"const d = 5 const h = 1 const n = d - 2*h input x[n] {where} hypothesis: dot(w, x) >= b {rest}"
    result = definable.parse(text).bound_for("d", "h")
    assert result.at(d=5, h=1) >= 2 and result.rate.has(d)


def test_an_exponential_bound_is_compared_without_writing_it_out():
    text = (
        "const d = 2 const h = 2 const n = d^2*h input x param a[n], b[n] hypothesis: dot(b, tanh(a*x)) >= 1"
    )
    result = definable.parse(text).bound_for("d", "h")
    assert result.routes["line"].expression == 2 ** (d**2 * h) and result.winner == "Pfaffian"
    assert result.rate.is_polynomial()


@pytest.mark.parametrize(
    ("moves", "changes"),
    [
        ("sum(abs(sign(x' - x))) <= 2", 2),
        ("sum(sign(x - x')^2) < 3", 2),
        ("sum(3*sign(abs(x' - 1))) <= 7", 2),
        ("sum(if x'[i] = x[i] then 1 else 0 for i in 1..d) >= d - 1", 1),
        ("sum(if x'[i] = x[i] then 1 else 0 for i in 1..d) >= 1", d - 1),
        ("sum(relu(sign(x' - x))) + sum(relu(sign(x - x'))) <= d/2", d / 2),
        ("x' >= x and sum(sign(x' - x)) <= 2", 2),
        ("sum(sign(x' - x)) <= 2", None),
        ("sum(relu(sign(x' - x))) <= 2", None),
        ("sum(abs(sign(x' - x))) >= 2", None),
        ("sum(abs(sign(x' - x))) <= x[1]", None),
        ("sum(abs(sign(x'^2 - x))) <= 2", None),
        ("sum(abs(sign(x'[i] - x[i])) for i in 2..d) <= 2", None),
        ("sum(abs(sign(x'[1] - x[i])) for i in 1..d) <= 2", None),
    ],
)
def test_a_limit_on_changes_is_read_from_its_values(moves, changes):
    file = definable.parse(f"const d = 2 {MOVED}x' >= 0 and {moves}").file
    found = on_block(partial(discrete.few_changes, None), "")(OpenClass.read(file, ["d"]).spellings[0].family)
    assert isinstance(found, OpenBound) == (changes is not None)
    assert changes is None or sympy.expand(found.growth.bits - changes * binary_log(2 * d + 1)) == 0


@pytest.mark.parametrize(
    "moves",
    [
        "sum(sqrt((x' - x)^2)) <= 1",
        "dot(sign(x' - x), x' - x) <= 1",
        "sum(if x'[i] > x[i] then x'[i] - x[i] else x[i] - x'[i] for i in 1..d) <= 1",
        "exists t[d]: -t <= x' - x <= t and sum(t) <= 1",
        "exists p[d], q[d]: p >= 0 and q >= 0 and x' = x + p - q and sum(p + q) <= 1",
    ],
)
def test_spellings_of_a_budget_get_one_bound(moves):
    plain, respelled = (bounds_of(f"{MOVED}x' >= 0 and {text}") for text in ("norm(x' - x, 1) <= 1", moves))
    assert respelled["polyhedral moves"] == plain["polyhedral moves"]


def test_a_few_changes_of_any_hypothesis_count_the_choices():
    text = "input x[d] param a[d], b[d] hypothesis: a <= x <= b neighborhood: " + CHANGES.format("x[i]", 1)
    assert rate(bounds_of(text)["few changes"]) == d * sympy.log(d)


@pytest.mark.parametrize(
    ("test", "moves", "applies"),
    [
        ("dot(v, sign(x - w)) >= b", "norm(x' - x, inf) <= 1", True),
        ("dot(v, sign(x - w)) >= b", "norm(x' - x, 1) <= 1", False),
        ("dot(v, relu(x - w)) >= b", "norm(x' - x, inf) <= 1", False),
        ("dot(v, sign(w*x - 1)) >= b", "norm(x' - x, inf) <= 1", False),
        ("dot(v, sign(x - x[1] - w)) >= b", "norm(x' - x, inf) <= 1", False),
    ],
)
def test_variables_that_are_only_compared(test, moves, applies):
    file = definable.parse(f"const d = 2 {SPACE}{test} neighborhood: {moves}").file
    found = routes.run_routes(OpenClass.read(file, ["d"]))["counted elimination"]
    assert (found.by is theorems.COMPARED_VARIABLES) == applies


@pytest.mark.parametrize(
    ("test", "is_apart"),
    [
        ("any(x[i] >= w[i] and all(x[j] < w[j] for j in 1..i - 1) for i in 1..d)", True),
        ("any(x[i] >= w[i] + w[1] for i in 1..d)", False),
        ("any(x[i] >= w[i] + x[1]*exp(w[i]) for i in 1..d)", False),
        ("any(sum(w[j]*x[j] for j in 1..i) >= 1 for i in 1..d)", False),
        ("sum(exp(j*b)*x[j] for j in 1..d) >= 1", False),
    ],
)
def test_tests_of_one_parameter_each_are_counted_apart(test, is_apart):
    found = routes.run_routes(OpenClass.read(definable.parse(f"const d = 2 {SPACE}{test}").file, ["d"]))
    bound = found["Goldberg–Jerrum"]
    assert (bound.by is theorems.JOINED_GROWTH) == is_apart
    assert not is_apart or sympy.degree(bound.growth.base, d) == 1


def test_a_route_for_one_inequality_does_not_blame_the_moves_for_a_slab():
    file = definable.parse(f"const d = 2 {SLAB}x' >= 0 and norm(x' - x, 1) <= 1").file
    assert "one inequality" in routes.run_routes(OpenClass.read(file, ["d"]))["polyhedral moves"].reason


@pytest.mark.parametrize("test", ["b <= dot(w, x) <= 1", "b < dot(w, x) <= 1", "dot(w, x) = b"])
def test_the_two_sides_of_a_slab_label_points_as_the_slab_does(test):
    text = f"const d = 2 {SPACE}{test} neighborhood: x' >= 0 and norm(x' - x, 1) < 2"
    block, asked = Block.of(OpenClass.read(definable.parse(text).file, ["d"]).spellings[0].family), []
    two_sides(asked.append, block)
    slab, sides = (written_out(label, {"d": 2}) for label in (block.whole, asked[0].label))
    rng = random.Random(0)
    points = [sample(rng, free_variables(slab), 1) for _ in range(20)]
    labels = [truth(slab, point) for point in points]
    assert set(labels) == {True, False} and labels == [truth(sides, point) for point in points]


@pytest.mark.parametrize(
    ("term", "ranges"),
    [
        ("j*x", ("1..d", "-i..i")),
        ("j*x", ("1..d", "1 - i*i..0")),
        ("k*x", ("1..d", "i..d", "j - i..2*j")),
        ("k*x + i*x^2", ("1..d", "1..i", "j + 1..j + 2")),
        ("sum((x + k)^2 for k in 1..j)", ("1..d", "3..i + 1")),
    ],
)
def test_copies_are_at_least_the_distinct_tests(term, ranges):
    loops = " ".join(f"for {index} in {values}" for index, values in zip("ijk", ranges))
    file = definable.parse(f"const d = 2 input x param a hypothesis: any({term} >= a {loops})").file
    label = OpenClass.read(file, ["d"]).label
    (test,) = atoms(label)
    for size in range(1, 5):
        assert len(atoms(written_out(label, {"d": size}))) <= value_at(copies_of(test), {"d": size})
