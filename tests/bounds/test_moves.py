"""The routes that read the moves: their values, their spellings, and the classes that they decline."""

import itertools
import math
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

import definable
from definable import at_most_changes, ball, bounded, halfspaces, integer, one_hot, per_row
from definable.analysis.form import class_form
from definable.analysis.neighborhood.choices import Choices
from definable.analysis.neighborhood.parts import KLBall
from definable.bounds.growth import BinomialSum, Stretched, cover, sauer, vc_from_growth
from definable.bounds.moves import edges
from definable.bounds.moves.routes import ROUTES
from definable.bounds.outcome import Bound, run_route
from definable.bounds.prepared import prepare

WORKING = tomllib.loads((Path(__file__).parents[1] / "working.toml").read_text(encoding="utf-8"))
UPPER = {
    "halfspace-linf-box": 40,
    "halfspace-l1-box": 165,
    "halfspace-l2-box": 315,
    "halfspace-recourse": 67,
    "halfspace-integer": 57,
    "halfspace-money": 4,
    "halfspace-one-hot": 123,
    "halfspace-few-changes": 11,
    "halfspace-earth-mover": 115,
    "halfspace-kl": 120,
    "quadratic-l2": 190,
    "example-6-2": 3,
    "example-6-3": 3,
    "simplex-earth-mover": 3,
    "simplex-kl": 3,
}


def built(expression):
    return eval(expression, {name: getattr(definable, name) for name in definable.__all__})


def written(inputs, neighborhood, hypothesis="dot(w, x) + b >= 0"):
    d = inputs[inputs.index("[") + 1 : inputs.index("]")]
    return definable.parse(
        f"input {inputs}\nparam w[{d}], b\nhypothesis: {hypothesis}\nneighborhood: {neighborhood}"
    )


def bounds_of(family):
    results = [run_route(route, prepare(family.definition)) for route in ROUTES]
    return {result.name: result.outcome for result in results if isinstance(result.outcome, Bound)}


def least(family):
    return min((bound.dimension for bound in bounds_of(family).values()), default=None)


def choices_of(family):
    form = class_form(family.definition)
    choices = Choices(form.moves.parts, form.rows)
    return choices.count(choices.groups) * choices.subsets([j for group in choices.groups for j in group])


@pytest.mark.parametrize("name", UPPER)
def test_the_working_classes_reach_their_upper_targets_without_search(name):
    report = built(WORKING[name]["build"]).bound(time=0)
    assert WORKING[name]["target"][0] <= report.vc.upper <= UPPER[name] <= WORKING[name]["target"][1]
    assert report.winner.derived


L1 = "norm(x' - x, 1) <= 1"
SIMPLEX = "x[10] where x >= 0 and sum(x) = 1"
FLOWS = (
    "exists g[10, 10]: g >= 0 and all(sum(g[i]) = x[i] for i in 1..10)"
    " and all(sum(g[i, j] for i in 1..10) = x'[j] for j in 1..10)"
    " and sum(g[i, j]*{} for i in 1..10 for j in 1..10) <= 1/10"
)


@pytest.mark.parametrize(
    ("inputs", "neighborhood", "upper"),
    [
        ("x[20] where 0 <= x <= 5", L1, 165),
        ("x[20]", "sum(abs(x - x')) < 1 and 0 <= x' <= 5", 165),
        ("x[20] where 0 < x < 5", "exists u[20]: -u <= x' - x <= u and 3*sum(u) <= 3", 165),
        (
            "x[20] where 0 <= x <= 5",
            "sum(i*relu(x'[i] - x[i]) + 2*relu(x[i] - x'[i]) for i in 1..20) <= 1",
            165,
        ),
        ("x[20] where 0 <= x <= 5", "abs(x' - x) <= 1", 40),
        ("x[20] where 0 <= x <= 5", "sum((x' - x)^2) <= 1", 315),
        ("x[8]", "norm(x' - x, 1) <= 2 and all(frac(x'[i]) = 0 for i in 1..3)", 80),
        ("x[8] where all(floor(x[i]) = x[i] for i in 1..3)", "norm(x' - x, 2) <= 20", 9),
        ("x[4] where x[1] in {0..9}", L1, 6),
        (
            "x[6] where all(x[i] in {0, 1} for i in 1..3) and x[1] + x[2] + x[3] = 1",
            "norm(x' - x, 1) <= 3",
            36,
        ),
        ("x[6] where all(x[i] in {0, 1} for i in 1..6)", L1, 48),
        (SIMPLEX, FLOWS.format("abs(i - j)"), 112),
        (SIMPLEX, FLOWS.format("(i - j)^2"), 186),
        (SIMPLEX, L1, 100),
        ("x[6] where x > 0 and sum(x) = 1", "sum(x*log(x) - x*log(x')) <= 1/10", 100),
        ("x[3] where x > 0 and sum(x) = 1", "sum(x'*log(x'/x)) <= 1/10", 3),
        ("x[2] where 0 <= x <= 5 and floor(x[1]) = x[1]", "norm(x' - x, 3) <= 2", 3),
    ],
)
def test_written_classes_get_the_bounds_of_their_shape(inputs, neighborhood, upper):
    assert least(written(inputs, neighborhood)) <= upper


def test_a_monotone_link_is_still_a_halfspace():
    family = written("x[20] where 0 <= x <= 5", L1, "sigmoid(dot(w, x) + b) > 1/2")
    assert least(family) == 165


def test_weights_of_lower_rank_count_less():
    assert least(written("x[8] where 0 <= x <= 5", L1, "w[1]*sum(x) + w[2]*x[1] >= 0")) < 35


@pytest.mark.parametrize("d", [3, 7, 40, 200])
def test_one_budget_costs_d_log_d(d):
    upper = least(halfspaces(d).under(ball(1, p=1) & bounded(0, 5)))
    assert upper == vc_from_growth(Orders(d)) < 2.2 * d * math.log2(2 * d)


class Orders(BinomialSum):
    def exact(self, m):
        return 2**self.top * math.factorial(self.top) * sum(math.comb(m, i) for i in range(self.top + 1))


def test_the_counts_have_their_check_values():
    assert vc_from_growth(Stretched(sauer(10), 125)) == 116
    assert vc_from_growth(Stretched(sauer(16), 48)) == 162
    assert [cover(3).ceiling(m) for m in (3, 4, 5)] == [8, 14, 22]


@pytest.mark.parametrize(
    "base", ["trees(3, 2)", "networks(3, 2)", "polynomials(3, 2)", "networks(3, 2, 'tanh')"]
)
@pytest.mark.parametrize(
    "moves", ["ball(2, p='inf') & integer(0, 1)", "ball(1) & one_hot(0, 1) & at_most_changes(2)"]
)
def test_discrete_moves_serve_any_hypothesis(base, moves):
    (found,) = [r for r in built(f"{base}.under({moves})").bound(time=0).routes if r.name == "discrete moves"]
    assert found.vc is not None and found.derived and found.outcome.reason.conditions[0].startswith("G = ")


@pytest.mark.parametrize("d", [3, 4, 7])
def test_the_count_of_directions_on_a_line_covers_the_list(d, monkeypatch):
    def directions():
        *_, step = bounds_of(halfspaces(d).under(definable.earth_mover(1)))["best moves"].reason.steps
        return int(step.conditions[0].split()[2])

    listed = directions()
    monkeypatch.setattr(edges, "_MOST_TRIED", 0)
    assert listed <= directions() <= 3 * listed


@pytest.mark.parametrize(
    ("moves", "count"),
    [
        (definable.earth_mover(2), 5**3),
        (definable.earth_mover(2, [[0, 2, 3], [2, 0, 2], [5, 2, 0]]), 3**3),
        (definable.cost("sum((x' - x)^2) + (x'[1] - x[1])*(x'[2] - x[2])", 3), 5**3),
    ],
    ids=str,
)
def test_every_budget_limits_the_step_of_a_whole_number(moves, count):
    assert choices_of(halfspaces(3).under(moves & integer(0, 1, 2))) == count


def test_choices_are_counted_and_not_listed():
    family = definable.polynomials(12, 2).under(ball(10**6, p=1) & integer(*range(12)))
    assert 10**50 < choices_of(family) < 10**76
    assert family.bound(time=0).vc.upper is not None


def test_a_whole_number_without_limits_is_no_choice():
    family = definable.parse(
        "input x\nparam a\nhypothesis: sin(a*x) > 0\nneighborhood: floor(x') = x' and abs(x' - x) <= x^2"
    )
    assert family.bound(time=0).vc.upper is None
    assert least(halfspaces(3).under(ball(per_row(), p=1) & integer(0, 1))) is None


def test_sample_sizes_and_error_bounds_use_the_growth_bound():
    report = halfspaces(8).under(ball(2, p=1) & integer(0, 1, 2)).bound(time=0)
    by_dimension = halfspaces(report.vc.upper - 1).bound(time=0)
    assert report.growth(1000) <= report.winner.outcome.growth.at(1000) < by_dimension.growth(1000)
    assert 2 * report.samples.realizable < by_dimension.samples.realizable
    assert 2 * report.samples.agnostic < by_dimension.samples.agnostic
    assert 2 * report.error_bound(10_000) < by_dimension.error_bound(10_000)


def test_a_reason_shows_its_columns_and_directions():
    def lines(reason):
        return " ".join([reason.claim, *reason.conditions, *map(lines, reason.steps)])

    text = lines(bounds_of(halfspaces(3).under(definable.earth_mover(1)))["best moves"].reason)
    assert "`x[1]`, `x[2]`, `x[3]`" in text and "E = 4 and d = 2" in text
    text = lines(bounds_of(halfspaces(5).under(ball(3, p=1) & one_hot(0, 1)))["best moves"].reason)
    assert "discrete: `x[1]`, `x[2]`" in text and "3 choices" in text


def test_a_divergence_with_witnesses_or_zeros_is_one_part():
    for family in (definable.load("example-6-2"), halfspaces(3).under(definable.kl_ball(1))):
        kinds = {type(part).__name__ for part in class_form(family.definition).moves.parts}
        assert KLBall.__name__ in kinds and kinds <= {"KLBall", "RowCondition", "LinearRow", "ColumnBound"}


def is_shattered(bodies):
    """Whether halfspaces give all labelings to these finite sets of moves, by one exact search each."""
    import z3

    *w, b = z3.Reals(" ".join(f"a{j}" for j in range(len(bodies[0][0]) + 1)))
    reaches = [z3.Or([z3.Sum([v * y for v, y in zip(w, move)]) + b >= 0 for move in body]) for body in bodies]
    solver = z3.Solver()
    labelings = itertools.product((False, True), repeat=len(bodies))
    return all(
        solver.check([r == label for r, label in zip(reaches, labels)]) == z3.sat for labels in labelings
    )


def test_bounds_break_the_shape_of_a_scaled_ball():
    rows = [((5, 1, 2), 5), ((6, 3, 2), 4), ((3, 3, 5), 5), ((1, 7, 1), 1), ((0, 6, 8), 6)]
    grid = list(itertools.product(range(9), repeat=3))  # it holds the vertices
    bodies = [[y for y in grid if sum(abs(u - v) for u, v in zip(x, y)) <= r] for x, r in rows]
    assert is_shattered([corners(body) for body in bodies])
    assert least(halfspaces(3).under(ball(per_row(), p=1) & bounded(0, 8))) >= 5
    assert least(written("x[3], r where 0 <= x <= 8", "norm(x' - x, 1) <= r and r' = r")) >= 5


def corners(points):
    """Without the points that are halfway between two others, along a short step."""
    held, steps = set(points), list(itertools.product((-1, 0, 1), repeat=3))[:13]

    def is_between(y, step):
        return all(tuple(u + way * v for u, v in zip(y, step)) in held for way in (1, -1))

    return [y for y in points if not any(is_between(y, step) for step in steps)]


def test_whole_steps_differ_between_rows_with_their_own_radius_or_fraction():
    rows = [((-3, -2, 0), 5), ((-1, 1, -1), 4), ((-1, -2, -2), 3), ((-1, 0, 2), 3), ((-1, 3, -1), 6)]
    grid = list(itertools.product(range(-6, 7), repeat=3))
    bodies = [[y for y in grid if sum((u - v) ** 2 for u, v in zip(x, y)) <= r] for x, r in rows]
    assert is_shattered([corners(body) for body in bodies])
    moves = "sum((x' - x)^2) <= {} and floor(x') = x'"
    assert least(written("x[3] where floor(x) = x", moves.format(4))) == 4
    assert least(written("x[3]", moves.format(4))) > 5
    own = moves.format("r") + " and r' = r"
    assert least(written("x[3], r where floor(x) = x and 0 <= r <= 9", own)) > 5
    assert least(written("x[3], r where floor(x) = x", own)) is None


@pytest.mark.parametrize(
    ("inputs", "neighborhood"),
    [
        ("x[3], p[3] where 0 <= x <= 1 and p > 0", "sum(p*abs(x' - x)) <= 1 and p' = p"),
        ("x[3], p[3] where 0 <= x <= 1", "dot(p, x') <= 1 and p' = p"),
        ("x[3] where 0 <= x <= 1", "norm(x' - x, 3) <= 1"),
        ("x[3] where 0 <= x <= 1", "norm(x' - x, 1/2) <= 1"),
        ("x[4] where x > 0 and sum(x) = 1", "sum(x'*log(x'/x)) <= 1"),
        ("x[4] where x > 1/10 and sum(x) = 1", "sum(x*log(x/x')) <= 1"),
        (
            "x[4] where 0 <= x <= 1",
            "(x'[1] - x[1])^2 + (x'[2] - x[2])^2 <= 1 and (x'[3] - x[3])^2 + (x'[4] - x[4])^2 <= 1",
        ),
    ],
)
def test_moves_without_a_shared_shape_are_declined(inputs, neighborhood):
    assert least(written(inputs, neighborhood)) is None


def test_a_union_pools_its_cones_and_counts_its_options():
    one = "abs(x'[1] - x[1]) + {}*abs(x'[2] - x[2]) + abs(x'[3] - x[3]) <= {}"
    domain = "x[3] where 0 <= x <= 5"
    union = bounds_of(written(domain, f"{one.format(1, 1)} or {one.format(5, 2)}"))["best moves"]
    assert "C = 2304, G = 2" in union.reason.conditions[0]
    assert "C = 48, G = 1" in bounds_of(written(domain, one.format(1, 1)))["best moves"].reason.conditions[0]


@pytest.mark.parametrize(
    ("inputs", "neighborhood"),
    [
        ("x[2], r[2] where r >= 0", "abs(x' - x) <= r and r' = r"),
        ("x[2] where 0 <= x <= 5", "norm(x' - x, 1/2) <= 1"),
        (
            "x[2] where 0 <= x <= 5",
            "x'[1] = x[1] and abs(x'[2] - x[2]) <= 1 or x'[2] = x[2] and abs(x'[1] - x[1]) <= 1",
        ),
        ("x[2], r where r >= 0", "norm(x' - x, 1) <= r and abs(x' - x) <= 1 and r' = r"),
        ("x[3]", "norm(x' - x, 2) <= 1 and sum(x') = 1"),
        ("x[3] where 0 <= x <= 5", "norm(x' - x, 2) <= 1 and x'[3] = x[3]"),
        ("x[3] where x > 0", "sum(x*log(x/x')) <= 1 and sum(x') = sum(x)"),
    ],
)
def test_moves_that_may_cross_or_leave_the_plane_are_not_uncrossed(inputs, neighborhood):
    assert "uncrossed moves" not in bounds_of(written(inputs, neighborhood))


@pytest.mark.parametrize(
    "hypothesis",
    ["w[1]*x[1]^3 + w[2]*x[2] >= b", "w[1]*abs(x[1]) + w[2]*x[2] >= b", "exp(w[1]*x[1]) + w[2]*x[2] >= b"],
)
def test_the_trust_region_needs_a_quadratic(hypothesis):
    assert "trust region" not in bounds_of(written("x[2]", "norm(x' - x, 2) <= 1", hypothesis))


@pytest.mark.parametrize("p", [1, 2, 3, Fraction(1, 2), Fraction(4, 3)])
@pytest.mark.parametrize("radius", [0, 1, Fraction(3, 2), 2])
def test_no_row_has_more_choices_than_were_counted(radius, p):
    family = halfspaces(3).under(ball(radius, p, weights=[1, 1, 2]) & integer(0, 1, 2) & at_most_changes(2))
    count, most = choices_of(family), 0
    for x in itertools.product((0, 1 / 2, 1 / 64), repeat=3):
        values = [{value, *range(-3, 4)} for value in x]
        steps = ([abs(u - v) for u, v in zip(x, y)] for y in itertools.product(*values))
        allowed = [(a, b, 2 * c) for a, b, c in steps if 0 in (a, b, c)]
        most = max(
            most, sum(sum(s ** float(p) for s in step) <= radius ** float(p) + 1e-9 for step in allowed)
        )
    assert most <= count <= 4 * most
