import itertools
import re
import statistics

import pytest

from definable.bounds.counted.routes import ROUTES, why_no_number
from definable.bounds.outcome import run_route
from definable.bounds.prepared import Prepared, prepare
from definable.bounds.published import goldberg_jerrum
from definable.language.statements import read_definition
from definable.logic.strategic import label_formula
from tests.support.corpus import TAME, corpus_definition

QUADRATIC = "dot(a, [1, x[1], x[2], x[1]^2, x[1]*x[2], x[2]^2]) >= 0"
SIGMOID_NETWORK = "input x[2] param W[2, 2], b[2], v[2], c hypothesis: dot(v, sigmoid(W @ x + b)) + c >= 0"


def read(text):
    return read_definition(text, "test", {})


def line(hypothesis):
    return read(f"input x param a, b, c hypothesis: {hypothesis}")


def counted_bounds(definition):
    prepared = Prepared(label_formula(definition))  # a bare formula is counted as it is written
    return [run_route(route, prepared) for route in ROUTES]


def numbers(definition):
    return {route.name: route.vc for route in counted_bounds(definition) if route.vc is not None}


def growth(definition, m):
    return min(r.outcome.best_growth.at(m) for r in counted_bounds(definition) if r.vc is not None)


@pytest.mark.parametrize(
    ("text", "published", "ours"),
    [
        ("input x[2] param w[3] hypothesis: w[1]*x[1] + w[2]*x[2] + w[3] >= x[1]^2", 26, 3),
        ("input x[4] param w[4] hypothesis: dot(w, x)^2 >= 1", 43, 15),
        ("input x[10] param w[10] hypothesis: all(dot(w, x)^3 >= i*w[i] for i in 1..5)", 166, 80),
    ],
)
def test_goldberg_jerrum_beside_the_published_number(text, published, ours):
    assert numbers(read(text)) == {"Goldberg–Jerrum": ours}
    assert goldberg_jerrum(prepare(read(text))) == published


@pytest.mark.parametrize(
    ("parameters", "hypothesis", "neighborhood", "vc"),
    [
        ("w[2], b", "dot(w, x) + b >= 0", "norm(x' - x, 2) <= 1", 14),
        ("w[2], b", "dot(w, x) + b >= 0", "not sum((x' - x)^2) > 1", 14),
        ("w[2], b", "dot(w, x) + b >= 0", "2*norm(x' - x, 2) - max(x[2], 0) <= 0", 14),
        ("a[6]", QUADRATIC, "norm(x' - x, 2) <= 1", 43),
        ("a[6]", QUADRATIC, "norm(x' - x, inf) <= 1", 47),
        ("a[6]", QUADRATIC, "x - 1 <= x' <= x + 1", 47),
    ],
)
def test_counted_elimination(parameters, hypothesis, neighborhood, vc):
    text = f"input x[2] param {parameters} hypothesis: {hypothesis} neighborhood: {neighborhood}"
    assert numbers(read(text)) == {"counted elimination": vc}


def test_pfaffian():
    assert numbers(read(SIGMOID_NETWORK)) == {"Pfaffian": 277}
    assert numbers(read(f"{SIGMOID_NETWORK} neighborhood: norm(x' - x, 2) <= 1")) == {"Pfaffian": 560}


@pytest.mark.parametrize(
    ("hypothesis", "m", "labelings"),
    [
        ("b >= 0 and a*x >= 0", 2, 4),  # a conjunct without inputs may not be dropped
        ("x*log(a) >= 0", 2, 4),  # nor may the domain of a replaced term
        ("0*(if b*x > 0 then log(a) else 1) >= 0", 2, 3),
        ("a*x >= 0", 2, 3),  # Cover's count would be 2
        ("(if x >= 0 then a else b) >= 0", 2, 4),  # the cut has no input, but the test beneath it has
        ("exists y: a*y > 1", 1, 2),  # only the added ball gives a wall
        ("exists y: abs(y - x) <= 1 and y = a", 2, 4),  # a block is no product of its conjuncts
        ("x != a and x != b and x != c", 3, 8),
        ("sqrt(a - x) >= -1", 5, 6),  # the level is out of range, and the domain remains
        ("log(a - x) - log(a - x) >= 0", 5, 6),
        ("1/(a - x) = 1/(a - x)", 5, 6),
        ("0^(a - x) >= 0", 5, 6),
        ("exists y: y^2 = a - x", 5, 6),
    ],
)
def test_traps(hypothesis, m, labelings):
    assert growth(line(hypothesis), m) >= labelings


def test_two_increasing_functions_never_share_a_level():
    powers = ["{}^3", "{}^5", "{}^7", "{}^(3/2)", "{}^(5/2)", "sqrt({})"]
    functions = [*powers, "2*{}^3", "exp({})", "log({})", "sigmoid({})", "tanh({})", "softplus({})"]
    for f, g in itertools.combinations([function.format("a") for function in functions], 2):
        both = f"{f} >= log(x) and {g} >= log(x)"
        # The first function picks a ray, and the second cuts it at another place.
        assert growth(line(both), 9) > growth(line(f"{f} >= log(x)"), 9), both


def test_a_band_between_two_odd_powers_shatters_two_points():
    points = [0.1, 0.11]  # the values of log(x)
    assert len({tuple(a**5 < z <= a**3 for z in points) for a in (0, 0.47, 0.5, 0.64)}) == 4
    assert min(numbers(line("a^3 >= log(x) and not (a^5 >= log(x))")).values()) >= 2


def test_what_the_point_fixes_costs_nothing():
    plain = numbers(line("a*x + b >= 1"))
    assert plain == {"Goldberg–Jerrum": 2}
    assert numbers(line("a*sin(x) + b*log(x)^sqrt(2) >= floor(x)")) == plain
    assert numbers(line("a*x + b >= 1 and (exists y: sin(y*x) > 0)")) == plain
    assert numbers(line("sigmoid(a*x + b) >= 1/3")) == plain
    assert numbers(line("sin(a)*x + floor(b + c) >= 1")) == plain
    assert numbers(line("sin(x) > 0")) == {"Goldberg–Jerrum": 0}


def test_spellings_of_one_cut_count_once():
    assert growth(line("a >= x or 2*x > 2*a or (a + 1)^2 - a^2 - 1 >= 2*x"), 9) == 10
    assert growth(line("a >= x or a > x"), 9) == 19
    assert growth(line("a >= x and a >= 1 and a >= 2"), 9) == 12


def test_the_homogeneous_count():
    assert growth(line("a*x >= 0"), 100) == 3
    assert growth(line("a^2*x + a*b*x^2 + b^2 >= 0"), 100) == 1 + 2 * 201
    assert growth(line("a^2*x + a*b*x^2 + b >= 0"), 100) > 100**2


def test_parts_without_a_common_parameter_multiply():
    assert growth(line("a <= x <= b"), 100) == 101**2


def test_two_binders_of_one_name_are_two_variables():
    shared = line("exists z: (exists y: y^2 <= z*a and y >= x) and (exists y: y^2 <= z*a and y <= b*x)")
    apart = line("exists z: (exists y: y^2 <= z*a and y >= x) and (exists u: u^2 <= z*a and u <= b*x)")
    assert numbers(shared) == numbers(apart)


def test_a_universal_block_counts_as_its_complement():
    assert numbers(line("forall y: abs(y - x) > 1 or a*y + b > 0")) == numbers(
        line("exists y: abs(y - x) <= 1 and a*y + b <= 0")
    )


@pytest.mark.parametrize(
    ("hypothesis", "route"),
    [
        ("forall y: exists z: z^2 + a*y*z + b*x >= y", "Collins"),
        ("exists y: y^2 <= x and (if (exists z: z^2 = y - a) then b else c) >= y", "Collins"),
        ("(forall y: y^2 + a >= x*y) and (exists z: b*z^2 = x)", "counted elimination"),
        ("(forall y: exp(a*y) >= x*y) and (exists z: exp(z) = b*x + z)", "Pfaffian"),
        ("exists z: exp(z) = b*x + z and (forall y: exp(a*y) >= x*y)", "Pfaffian"),
        ("forall y: log(a*y + x) > b*y or y > 1", "Pfaffian"),
        ("x^a + 2^(b*x) + erf(c*x) + atan(a*x) + softplus(b + x) >= 0", "Pfaffian"),
        ("(a + b + c + x)^200 >= 0", "Goldberg–Jerrum"),
        ("x/a + b/(c + x) >= 1", "Goldberg–Jerrum"),
    ],
)
def test_each_shape_of_formula_has_its_route(hypothesis, route):
    assert route in numbers(line(hypothesis))


@pytest.mark.parametrize(
    ("hypothesis", "words"),
    [
        ("sin(a*x) + cos(b) > 0", r"sin\(a\*x\) is not tame.*can be infinite"),
        ("exists y: floor(y) = a*x", r"floor\(y\) is not tame"),
        ("forall y: exists z: exp(a*z) + b*y*z >= x", r"o-minimal.*C·m\^2.*no value for C"),
    ],
)
def test_no_number_is_made_up(hypothesis, words):
    assert not numbers(line(hypothesis))
    assert re.search(words, why_no_number(prepare(line(hypothesis))))


def test_a_deep_network_is_counted_in_stages():
    layers = "".join(f"param W{i}[12, 12] def h{i + 1} = relu(W{i} @ h{i} + 1) " for i in range(3))
    found = numbers(read(f"input x[12] def h0 = x {layers} hypothesis: sum(h3) >= 1"))
    assert 432 < found["staged"] < found["Goldberg–Jerrum"]


def test_a_wide_network_is_not_expanded():
    text = "input x[100] param W[64, 100], b[64], v[64], c hypothesis: dot(v, relu(W @ x + b)) + c >= 0"
    assert numbers(read(text))["staged"] < 20 * 6529
    assert numbers(read(f"{text} neighborhood: norm(x' - x, 1) <= 1"))["counted elimination"] < 1000 * 6529


@pytest.mark.parametrize("name", TAME)
def test_corpus(name):
    found = numbers(corpus_definition(name))
    assert found and min(found.values()) >= TAME[name]["vc"][0]


# Their cuts are of higher degree, or are mixed by `and` and `or`.
UNSTRUCTURED = [
    "input x[2] param c[2], r, s hypothesis: r <= sum((x - c)^2) <= s",
    "input x[2] param c[2, 2], t[2] hypothesis: any(sum((x - c[i])^2) <= t[i] for i in 1..2)",
    "input x[3] param c[3, 3], t hypothesis: any(sum((x - c[i])^2) <= t for i in 1..3)",
    "input x[3] param c[3], t hypothesis: sum((x - c)^4) <= t",
    "input x[2] param p[2], q[2], t hypothesis: sum((x - p)^2) * sum((x - q)^2) <= t",
    "input x[4] param W[2, 4], b[2], v[2], c hypothesis: dot(v, (W @ x + b)^3) + c >= 0",
    "input x[5] param u[5], v[5], b hypothesis: dot(u, x) * dot(v, x) + b >= 0",
    "input x[3] param c[3], u[3], t hypothesis: dot(x - c, u)^2 >= t * sum((x - c)^2) and dot(x - c, u) >= 0",
    "input x[3] param W[3, 3], b[3] def s = W @ x + b "
    "hypothesis: s[1] >= 0 and s[2] >= 0 or s[1] < 0 and s[3] >= 0",
    "input x[3] param c[3], R, r "
    "hypothesis: (sum((x - c)^2) + R - r)^2 <= 4*R*((x[1] - c[1])^2 + (x[2] - c[2])^2)",
    "input x[3] param C[4, 3] def d(i) = sum((x - C[i])^2) "
    "hypothesis: any(all(d(i) <= d(j) for j in 3..4) for i in 1..2)",
]


@pytest.mark.parametrize("source", ["corpus", "unstructured"])
def test_the_median_bound_is_at_most_half_the_published_one(source):
    definitions = map(corpus_definition, TAME) if source == "corpus" else map(read, UNSTRUCTURED)
    ratios = []
    for definition in definitions:
        if published := goldberg_jerrum(prepare(definition)):
            ratios.append(numbers(definition)["Goldberg–Jerrum"] / published)
    assert len(ratios) > 10 and max(ratios) < 1 and statistics.median(ratios) <= 0.5
