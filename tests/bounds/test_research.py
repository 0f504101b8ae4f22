"""Classes from the research literature, and the traps of the general arguments."""

import itertools
import tomllib
from pathlib import Path

import numpy as np
import pytest

import definable
from definable.analysis.symmetry import interchangeable
from definable.bounds.all_points import all_points, by_all_points
from definable.bounds.decision import refute_shattering
from definable.bounds.schedule import upper_report
from definable.runtime.budget import Budget
from definable.shatter.incidences import count_unions, equations_of, incident_points
from definable.shatter.region import InputDomain

FILES = [Path(__file__).parents[1] / name for name in ("research.toml", "literature.toml", "survey.toml")]
CLASSES = {name: row for file in FILES for name, row in tomllib.loads(file.read_text("utf-8")).items()}
NEEDS_ELIMINATION = {
    "svxy-signed-preferences",
    "adversarial-own-radius",
    "halfplanes-against-disks",
    "one-pixel-attack",
    "robust-loss-homogeneous-l2",
}
NEEDS_DECISION = {"hausdorff-balls-pairs-line", "ordinal-thresholds"}
# Here only the lower side is tested: z3 takes seconds, or the labelings are listed in a test below.
SLOW = {"two-label-subset-loss", "rank-one-completion"}


def upper(text):
    return definable.parse(text).bound(time=0).vc.upper


@pytest.mark.parametrize("name", CLASSES)
def test_upper_ends(name):
    (low, high), text = CLASSES[name]["vc"], CLASSES[name]["formula"]
    found = upper(text)
    assert found >= low
    if name in NEEDS_ELIMINATION:
        found = upper_report(definable.parse(text).definition, Budget(120)).vc.upper
    if name in NEEDS_DECISION:
        found = refute_shattering(definable.parse(text).definition, high + 1, Budget(120)).vc
    assert low <= found <= high or name in SLOW


@pytest.mark.parametrize(
    ("text", "count", "dimension"),
    [
        (CLASSES["rank-one-completion"]["formula"], 9, 5),
        ("input x, y where x in {0, 1} and y in {0, 1} param a, b, c hypothesis: a*x + b*y >= c", 4, 3),
        ("input x, y where x in {0..2} and y in {0..2} and x = y param a, b hypothesis: a*x + b*y > 1", 3, 1),
    ],
)
def test_few_points_give_the_exact_dimension(text, count, dimension):
    definition = definable.parse(text).definition
    rows = all_points(definition)
    assert len(rows) == count and by_all_points(definition, rows, 0, Budget(120)).vc == dimension


def test_an_input_that_is_not_listed_has_no_list_of_points():
    assert (
        all_points(definable.parse("input x, y where x in {0, 1} param a hypothesis: x + y > a").definition)
        is None
    )


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("input x[3] param a hypothesis: max(x) + sum(x) > a", [3]),
        ("input x[3] param a hypothesis: x[1]*x[3] > a + x[2]", [2]),
        ("input x[2] param a hypothesis: x[1] > a*x[2]", []),
        ("input x[2] where x[1] > 0 param a hypothesis: sum(x) > a", []),
    ],
)
def test_interchangeable_inputs(text, groups):
    definition = definable.parse(text).definition
    found = interchangeable(definition.inputs, definition.hypothesis, definition.input_domain)
    assert list(map(len, found)) == groups


@pytest.mark.parametrize(
    "name",
    [
        "svxy-seminorm-r3",
        "pdim-binomials",
        "sontag-sigmoid-1-2-1",
        "pdim-temperature-scaling",
        "one-sparse-r8",
        "instancewise-segments",
    ],
)
def test_lower_ends(name):
    size = CLASSES[name]["vc"][0]
    assert definable.parse(CLASSES[name]["formula"]).shatter(size, time=120).verdict


def test_lattice_points_suit_a_union_of_lines():
    definition, budget = definable.parse(CLASSES["three-lines"]["formula"]).definition, Budget(120)
    region = InputDomain(definition, budget)
    tries = (
        incident_points(9, definition, region, np.random.default_rng(seed), budget) for seed in range(20)
    )
    points = next(found for found in tries if found is not None).astype(int).tolist()
    lines = {frozenset(), *[frozenset([i]) for i in range(9)]}
    for (a, b), (c, d) in itertools.combinations(points, 2):
        if a != c:
            lines.add(
                frozenset(i for i, (x, y) in enumerate(points) if (x - a) * (d - b) == (y - b) * (c - a))
            )
    assert len({u | v | w for u, v, w in itertools.combinations_with_replacement(lines, 3)}) == 2**9


@pytest.mark.parametrize("size", [1, 4, 7])
def test_unions_are_counted_without_listing_them(size):
    rng = np.random.default_rng(size)
    families, chosen = [rng.random((9, 12)) < 0.3 for _ in range(3)], rng.permutation(12)[:size].tolist()
    unions = {tuple((u | v | w)[chosen]) for u, v, w in itertools.product(*families)}
    assert count_unions(families, chosen) == len(unions)


def _line_or(curve):
    return definable.parse(f"input x, y param a, b, c, d hypothesis: y = c*x + d or y = {curve}").definition


def test_the_lattice_search_takes_no_quantifier_inside_a_term():
    assert len(equations_of(_line_or("a*x + (if x >= 0 then 1 else 0)"))) == 2
    assert not equations_of(_line_or("a*x + (if exists s: s^2 = x then 1 else 0)"))


@pytest.mark.filterwarnings("error")
def test_the_lattice_search_overflows_silently():
    definition, budget = _line_or("a*x^296 + b*x^296*y"), Budget(120)
    region = InputDomain(definition, budget)
    for seed in range(3):
        points = incident_points(2, definition, region, np.random.default_rng(seed), budget)
        assert points.shape == (2, 2)


FAMILIES = tomllib.loads((Path(__file__).parents[1] / "sizes" / "families.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "for_all_sizes"),
    [
        ("nearest-prototype", 2690),
        ("bundle-price-misreport", 2),
        ("softmax-cross-entropy", 773126),
        ("linear-autoencoder", 55),
        ("greedy-knapsack-first-pick", 9),
        ("margin-loss-personal-radius", 14),
        ("adversarial-logistic", 12),
        ("cobb-douglas-investment", 9917),
    ],
)
def test_one_size_is_as_tight_as_all_sizes(name, for_all_sizes):
    assert upper(f"const d = 10 const k = 10 {FAMILIES[name]}") <= for_all_sizes


@pytest.mark.parametrize("h", [2, 12])
def test_nested_moves_on_a_line_add_no_changes(h):
    assert definable.load("robust-sigmoid-gamed", h=h).bound(time=0).vc.upper == 2**h


@pytest.mark.parametrize("d", [1, 3, 10])
@pytest.mark.parametrize("norm", ["1", "2", "inf", "3/2"])
@pytest.mark.parametrize("loss", ["y*(dot(w, x) + b) <= 0", "sign(dot(w, x) + b) != y"])
def test_the_adversarial_loss_of_halfspaces(d, norm, loss):
    head = f"input x[{d}], y where y in {{-1, 1}} param w[{d}], b"
    assert upper(f"{head} loss: {loss} neighborhood: norm(x' - x, {norm}) <= 1/10 and y' = y") == d + 1


DISKS = "param c[2], s hypothesis: norm(x - c, 2) <= s neighborhood: norm(x' - x, 2) <= r and r' = r"


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("input x param a hypothesis: x*log(a) >= 0", [[-1], [1]]),
        ("input x, t param a hypothesis: -log(x - a) >= t", [[1, 0], [1.5, 0]]),
        (f"input x[2], r where r >= 0 {DISKS}", [[1, 4, 3], [-3, -6, 2], [-7, -1, 1], [-2, -8, 3]]),
        # A ray and an interval are not one interval.
        ("input x param a, l hypothesis: frac(x - a) <= l", [[0], [0.25], [0.5]]),
        # The sign of the weight chooses between the largest entry and the least.
        ("input x[2] param w, b hypothesis: max(w*x + b) >= 0", [[0, 0], [1, 1]]),
        # The sum is 0 at t = 0, which is inside the domain.
        ("input t param a, b hypothesis: a*exp(t) + b*exp(2*t) - a - b > 0", [[-1], [1]]),
        # The normal form widens this goal to a ray, though it can be empty.
        (
            "input x, y param a, b hypothesis: (exists z: z >= x and tanh(z) >= a) or y >= b",
            [[0, 0]],
        ),
    ],
)
def test_traps(text, points):
    family = definable.parse(text)
    assert len(family.labelings(points, time=120)) == 2 ** len(points) <= 2 ** upper(text)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("cullina-loss-l2-r3", "<= 0 for y = -1 and dot(w, x') + b <= 0 for y = 1"),
        ("pdim-temperature-scaling", "s is 1/T"),
        ("pdim-binomials", "at most 3 times, for dot(a, x^k) - dot(aNew, x^kNew) > 0, along t = x"),
        ("disks-linf-moves", "In the plane of x[1] and x[2]"),
        ("leaky-relu-value", "s is dot(w, x) + b, which is always defined, and c = 1"),
        ("robust-loss-intervals", "grows with one of the c = 2 terms -a and b"),
        ("one-sparse-r8", "limit which of w[1]"),
    ],
)
def test_a_reason_shows_its_objects(name, shown):
    report = definable.parse(CLASSES[name]["formula"]).bound(time=0)
    text = " ".join(str(definable.explain(report)).replace("`", "").split())
    assert report.winner.derived and shown in text
