import json
import pickle
import random
from collections import Counter

import pytest
import sympy

import definable
from definable.cli.main import main
from definable.sizes import routes
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound
from definable.sizes.rate import rate
from definable.sizes.result import value_at
from tests.sizes import differential, families

d, h, k = sympy.symbols("d h k")
PLANE = "const d = 2 input x[d] param w[d], b hypothesis: dot(w, x) + b >= 0 neighborhood: "
LINE = "const d = 2 input x[d] param a hypothesis: "
# Each is just outside a rule's side conditions, with a size of a set that is shattered at d = 1.
EDGES = [
    ("param a hypothesis: x[1]*log(a) >= 0", 2),
    ("param a, b hypothesis: b >= 0 and a*x[1] >= 0", 2),
    ("param a hypothesis: x[1]*log(a)^0 >= 0", 1),
    ("param a, b hypothesis: x[1] != a and x[1] != b", 2),
    ("param a, b hypothesis: (if x[1] >= 0 then a else b) >= 0", 2),
    ("param a, b hypothesis: x[1] >= a <-> x[1] >= b", 2),
    ("param a, b hypothesis: any(x[1] = a + (i - 1)*b for i in 1..d + 1)", 2),
    ("param a hypothesis: a*x[1]^sign(2) >= 1", 1),
    ("param a, b hypothesis: a*sum(b^(i - 3) for i in 3..d) + a*x[1] + b >= 0", 2),
    ("param a hypothesis: exists y: abs(y - x[1]) <= 1 and y = a", 2),
    ("param a, b hypothesis: norm([x[i] - a for i in 2..d], inf) <= b - x[1]", 1),
    ("param a, b hypothesis: max(x[1] - a, b - x[1]) >= 0", 2),
    ("param a, b hypothesis: a*x[1] + b >= 0 neighborhood: x' = x or x' = x^3 - 5*x", 2),
]


@pytest.fixture
def no_small_cases(monkeypatch):
    monkeypatch.setattr(routes, "_SMALL_SIZES", ())


def every_bound(family, sizes):
    outcomes = routes.run_routes(OpenClass.read(family.file, sizes)).values()
    return [outcome.expression for outcome in outcomes if isinstance(outcome, OpenBound)]


@pytest.mark.parametrize(
    ("text", "upper"),
    [
        (PLANE + "norm(x' - x, 3/2) <= 1", d + 1),
        (PLANE + "x - 1 <= x' <= x + 2 and sum(x') = sum(x)", d + 1),
        (PLANE + "exists u[d]: x' = x + u and all(floor(u[i]) = u[i] for i in 1..d)", d + 1),
        (PLANE + "sum(i*abs(x'[i] - x[i]) for i in 1..d) <= d", d + 1),
        (
            "const d = 2 input x[d], r where r >= 0 param w[d], b hypothesis: dot(w, x) + b >= 0 "
            "neighborhood: norm(x' - x, 1) <= r and r' = r",
            d + 2,
        ),
        ("const d = 2 input x[d] param c[d], r[d] hypothesis: abs(x - c) <= r", 2 * d),
        ("const d = 2 input x[d] param w[d] hypothesis: sigmoid(w @ x) > 1/3", d),
        ("const d = 2 input x param a[d + 1] hypothesis: sum(a[i + 1]*x^i for i in 0..d) > 0", d + 1),
        ("const d = 2 input x[d] param A[d, d] hypothesis: x @ A @ x <= 1", d * (d + 1) / 2),
        ("const d = 2 const n = 2*d input x[n] param w[n], b value: dot(w, x) + b", 2 * d + 1),
    ],
)
def test_structure_gives_exact_expressions(text, upper, no_small_cases):
    assert sympy.expand(definable.parse(text).bound_for("d").upper - upper) == 0


@pytest.mark.parametrize(
    "moves",
    ["x' = 2*x", "x' >= 0 and x' <= x", "norm(x' - x, 2) <= x[1]*x'[1]", "all(x'[i] = x[1] for i in 1..d)"],
)
def test_moves_that_depend_on_the_point_are_not_taken_as_fixed(moves, no_small_cases):
    assert definable.parse(PLANE + moves).bound_for("d").winner not in ("fixed moves", "scaled moves")


@pytest.mark.parametrize(
    ("ball", "moves", "applies"),
    [
        ("sum((x - c)^2) <= r^2", "norm(2*(x - x'), 2) < 1", True),
        ("norm(x - c, 4) <= r", "norm(x' - x, 2) <= 1", False),
        ("norm(x - c, 2) <= r", "norm(x' - x, inf) <= 1", False),
        ("norm(x - c, 2) <= r", "norm(x' - x, 2) <= x[1]", False),
        ("norm(x - c, 2) <= r*x[1]", "norm(x' - x, 2) <= 1", False),
        ("norm(x - c*x, 2) <= r", "norm(x' - x, 2) <= 1", False),
        ("norm(x - c, 2) <= r", "sum((i*(x'[i] - x[i]))^2 for i in 1..d) <= 1", False),
        ("norm(x - c, 2) <= r", "norm(x' - x, 2) <= 1 and x' >= 0", False),
    ],
)
def test_only_round_moves_keep_a_ball_round(ball, moves, applies, no_small_cases):
    text = f"const d = 2 input x[d] param c[d], r hypothesis: {ball} neighborhood: {moves}"
    assert (definable.parse(text).bound_for("d").upper == d + 1) == applies


def test_a_loop_that_may_be_empty_fixes_no_input(no_small_cases):
    text = "const d = 2 input x param a hypothesis: x^2*a + x >= a^2 neighborhood: all(x' = x for i in 2..d)"
    assert definable.parse(text).bound_for("d").winner == "fixed size"


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("hypothesis: any(a*x^(i*(i + 1)/2 + 1 - i) >= 1 for i in 1..d)", 2),
        ("hypothesis: any(all(a*z[k] >= 1 for k in j..j) for j in 1..d)", 2),
        ("hypothesis: any(a*(norm(z, i) - 2) >= 1 for i in 1..d)", 2),
        ("hypothesis: any(a*(if [z[j] > 0 for j in i..i][1] then x else z[1]) >= 1 for i in 1..d)", 2),
        (
            "hypothesis: a*x >= 1 neighborhood: (x' = x or x' = -z[1]) and z' = z "
            "and all(x' = x and z[i] >= 0 for i in 2..d)",
            1,
        ),
        (
            "hypothesis: a*x >= 1 neighborhood: (x' = x or x' = -z[1]) and z' = z "
            "and not any(x' != x or z[i] < 0 for i in 2..d)",
            1,
        ),
        (
            "def sums = [sum(z'[j] for j in 1..i) for i in 1..d] hypothesis: a*x >= 1 "
            "neighborhood: x' = x + sums[2] - sums[1] and abs(z' - z) <= 1",
            2,
        ),
    ],
)
def test_no_index_is_lost(text, size):
    """A summary that drops an index takes each of these for one test a·g(x) ≥ 1, which has dimension 1."""
    family = definable.parse(f"const d = {size} input x, z[d] param a {text}")
    assert family.shatter(2, time=60).status == "shattered"
    bounds = every_bound(family, ["d"])
    assert bounds and all(value_at(bound, {"d": size}) >= 2 for bound in bounds)


def test_open_formulas_and_their_counts_agree_with_the_expanded_ones():
    decided = sum(map(differential.check_seed, range(60)), Counter())
    assert len(decided) == 8 and min(decided.values()) >= 20, decided


@pytest.mark.parametrize("name", list(families.TEXTS)[::8])
def test_families_are_above_their_lower_ends_and_near_their_numbers(name, no_small_cases):
    sizes, small = families.sizes_of(name), families.at(name, 2)
    result = small.bound_for(*sizes)
    assert (
        min(value_at(bound, dict.fromkeys(sizes, 2)) for bound in every_bound(small, sizes))
        >= small.shatter(time=0.05).size
    )
    number = families.at(name, 10).bound(time=0).vc.upper
    assert result.at(**dict.fromkeys(sizes, 10)) <= 3 * number


@pytest.mark.parametrize(
    ("name", "winner", "upper"),
    [
        ("named-score", "linear", d + 1),
        ("scaled-neuron", "linear", d + 1),
        ("naive-bayes", "linear", d + 1),
        ("square-net", "linear", (d + 1) * (d + 2) / 2),
        ("if-loss", "regions", d + 1),
        ("adv-sign-loss", "regions", d + 2),
        ("moved-box", "chains", 2 * d),
        ("hardt-cost", "chains", 1),
        ("whole-moves", "fixed moves", d + 1),
        ("budget-up", "scaled moves", d + 2),
        ("withhold", "separate moves", 2 * d + 1),
        ("dot-ball-moved", "balls under a ball", d + 1),
        ("relu-line-moved", "line", h + 2),
        ("intervals-moved", "line", 2 * k),
        ("fewnomial", "line", k),
        ("k-points", "few points", k),
        ("temperature", "one parameter", 2),
        ("bundle-price", "fixed size", 2),
        ("stumps", "cases", None),
        ("bit-flips", "discrete moves", None),
        ("linear-sparse-edit", "few changes", None),
        ("hinge-cost", "polyhedral moves", None),
        ("l2-box", "boxed ball", None),
        ("kl-logs", "divergence ball", None),
        ("quadratic-l2", "trust region", None),
        ("moved-union", "product", None),
    ],
)
def test_each_route_wins_on_its_families(name, winner, upper, no_small_cases):
    result = families.at(name, 2).bound_for(*families.sizes_of(name))
    assert result.winner == winner
    assert upper is None or sympy.expand(result.upper - upper) == 0


def test_a_route_that_is_much_lower_at_small_sizes_joins_the_answer(no_small_cases):
    result = definable.load("robust-sigmoid-gamed").bound_for("h")
    assert result.upper == result.rate == 2**h
    result = families.at("cubic-kernel-machine", 2).bound_for("d", "k")
    assert result.at(d=10, k=10) == 286 and result.rate == d * k


@pytest.mark.parametrize(
    "test",
    [
        "sum(a^(i*i)*x[1] for j in 1..d for i in -j..j) >= a*x[1]^2 + 1",
        " <-> ".join(f"dot(x, x) >= a*{i}*x[1] + a^2" for i in range(25)),
        "abs(" * 40 + "a*x[1]" + " - 1)" * 40 + " >= 1",
    ],
)
def test_negative_loops_and_deep_branches_are_counted(test, no_small_cases):
    assert definable.parse(LINE + test).bound_for("d").at(d=1) >= 2


def test_rates(no_small_cases):
    assert definable.load("relu-network").bound_for("d", "h").rate == d * h * sympy.log(h)
    assert definable.parse(PLANE + "norm(x' - x, 1) <= 1 and 0 <= x' <= 5").bound_for(
        "d"
    ).rate == d * sympy.log(d)
    assert rate((d + 1) * (h**2 + 3 * h) + d**2) == d * h**2 + d**2


@pytest.mark.parametrize("name", families.EXAMPLES)
def test_examples_are_above_their_lower_ends_and_near_their_numbers(name):
    sizes, rng = families.EXAMPLES[name].split(), random.Random(name)
    bounds = every_bound(definable.load(name), sizes)
    small = {size: rng.randint(2, 3) for size in sizes}
    lower = definable.load(name, **small).shatter(time=0.25).size
    assert bounds and all(value_at(bound, small) >= lower for bound in bounds)
    large = dict.fromkeys(sizes, 10)
    number = definable.load(name, **large).bound(time=0).vc.upper
    assert min(value_at(bound, large) for bound in bounds) <= 3 * number


@pytest.mark.parametrize(("text", "shattered"), EDGES)
def test_classes_at_the_edges_of_the_rules(text, shattered):
    family = definable.parse("const d = 1 input x[d] " + text)
    assert family.shatter(shattered, time=60).status == "shattered"
    bounds = every_bound(family, ["d"])
    assert bounds and all(value_at(bound, {"d": 1}) >= shattered for bound in bounds)


@pytest.mark.parametrize(
    ("text", "sizes", "message"),
    [
        (
            "const d = 2 input x[2^d] param a hypothesis: sum(x) >= a",
            ["d"],
            r"polynomial in the sizes\n.*\n +\^",
        ),
        ("const d = 2 input x[d] param w[d] hypothesis: sin(dot(w, x)) > 0", ["d"], "`sin`"),
        (LINE + "exists y[d]: forall z: z*dot(y, x) >= a*z^3", ["d"], "both needed"),
        (LINE + "sum(sum(x[1]*[a for j in 2..d] for i in 2..d) + a*x[1]) >= 1", ["d"], "may be empty"),
        (LINE + "sum(if d > 1 then [a for i in 2..d] else a*x[1]) >= 1", ["d"], "same shape"),
        (LINE + "if d > 1 then a*x[1] >= 1 else a", ["d"], "the branches are"),
        (LINE + "any(a*x[1] >= root([-i, 1], 1) for i in 1..d)", ["d"], "each coefficient"),
        (LINE + "x[1]^((d - 1)*a) >= 1", ["d"], "constant at some sizes"),
        (LINE + "a*x[1] + sum(typo for i in 3..d) >= 1", ["d"], "unknown name `typo`"),
        (LINE + "a*x[1] + sum(dot(x) for i in 3..d) >= 1", ["d"], "takes 2 arguments"),
        (PLANE + "x' = x", ["n"], "no `const n`"),
        (PLANE + "x' = x", [], "name each"),
    ],
)
def test_what_is_beyond_it_is_named(text, sizes, message, no_small_cases):
    with pytest.raises(definable.InputError, match=message):
        definable.parse(text).bound_for(*sizes)


def test_a_built_class_has_no_sizes():
    with pytest.raises(definable.InputError, match="formula file"):
        definable.halfspaces(2).bound_for("d")


def test_overrides_and_the_base_class_are_kept(no_small_cases):
    family = pickle.loads(pickle.dumps(definable.load("relu-network-linf", h=5)))
    assert family.base.bound_for("d").upper == definable.load("relu-network", h=5).bound_for("d").upper


def test_the_command_shows_where_the_ends_meet(capsys, tmp_path):
    assert (
        main(
            ["bound", "halfspace", "--for", "d", "--json", "--time", "60", "--plot", str(tmp_path / "p.svg")]
        )
        == 0
    )
    answer = json.loads(capsys.readouterr().out)
    assert answer["upper"] == "d + 1" and answer["meets_at"] == [{"d": n} for n in range(1, 6)]
    assert "<svg" in (tmp_path / "p.svg").read_text()


def test_a_route_that_a_shattered_set_contradicts_is_dropped(monkeypatch):
    false = routes.Method("false", lambda *_: OpenBound(d, "It is wrong."))
    monkeypatch.setattr(routes, "ROUTES", [false, *routes.ROUTES])
    with pytest.warns(definable.errors.MethodDropped):
        result = definable.load("halfspace").bound_for("d", time=60)
    assert result.upper == d + 1 and pickle.loads(pickle.dumps(result)).to_json() == result.to_json()
