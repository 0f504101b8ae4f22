"""The parts of a neighborhood say what its formula says."""

import itertools
import pickle
import random
import re
from collections import Counter
from fractions import Fraction

import pytest

import definable as df
from definable.analysis import form
from definable.analysis.form import class_form
from definable.analysis.neighborhood import parts
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.move_set import MoveSet
from definable.errors import InputError, MethodDropped
from definable.language.statements import read_definition
from definable.logic.evaluate import Evaluator
from definable.logic.strategic import allowed_move
from definable.runtime.budget import Budget
from definable.solve.decide import truth_at
from definable.syntax import build
from definable.syntax.build import ONE, ZERO, num
from definable.syntax.nodes import QUANTIFIER
from tests.analysis.neighborhood_spellings import KINDS, source

VALUES = [Fraction(n, 4) for n in (-4, -1, 0, 0, 1, 2, 4, 4, 8)]
STEPS = [Fraction(n, 4) for n in (-4, -2, -1, 0, 0, 0, 0, 1, 2, 4)]
SLIPS = [
    ("<=", ["<", ">=", "=", "!="]),
    (">=", [">", "<="]),
    (" = ", [" <= ", " >= ", " != "]),
    (" + ", [" - ", "*"]),
    (" - ", [" + ", "/"]),
    (" and ", [" or ", " and not "]),
    (" or ", [" and "]),
    ("^2", ["^3", "^4", "", "^(1/2)"]),
    ("abs", ["relu", "", "sqrt"]),
    ("max", ["min"]),
    ("min", ["max"]),
    ("sum", ["max", "min"]),
    ("1/2", ["0", "(-1/2)", "x[1]"]),
    ("1/4", ["0", "(-1/4)", "x[2]", "log(x[1])"]),
    ("<= 1", ["<= 0", "< 0", "<= x[3]", "<= 1/x[3]"]),
    ("x[3]", ["x[2]", "x'[3]"]),
    ("x'[1]", ["x'[2]", "x[1]"]),
    ("2*", ["-2*", "x[1]*", "0*"]),
    (" > 0", [" >= 0", " != 0", " < 0"]),
    ("exists", ["forall"]),
]


def near_miss(text, rng, kept=None):
    """The text with one slip, outside the stretch that is `kept`: by default, the hypothesis."""
    start, end = kept or (text.find("param"), text.find("neigh"))
    slips = [(found, options) for old, options in SLIPS for found in re.finditer(re.escape(old), text)]
    found, options = rng.choice([slip for slip in slips if not 0 <= start <= slip[0].start() < end])
    return text[: found.start()] + rng.choice(options) + text[found.end() :]


def moves_near(definition, rng):
    """Rows of the domain with moves from them, on a grid where ties and zeros are common."""
    domain = Evaluator(definition.input_domain)
    for _ in range(400):
        x, step = [rng.choice(VALUES) for _ in range(3)], [rng.choice(STEPS) for _ in range(3)]
        if rng.random() < 0.4:
            x[2], step[2] = 1 - x[0] - x[1], -step[0] - step[1]
        if domain.holds(dict(zip(definition.inputs, x))):
            yield dict(zip(definition.inputs + definition.moved, x + [a + b for a, b in zip(x, step)]))


def compare(text, rng, count=30):
    """How often the formula was true and false at the points where it and the parts were decided."""
    try:
        definition = read_definition(text)
    except InputError:
        return Counter()
    analysis = class_form(definition)
    original, written = allowed_move(definition), analysis.moves.formula
    again, seen = Evaluator(allowed_move(analysis.with_plain_moves)), Counter()
    if written.flags & QUANTIFIER:
        return seen
    is_slow, theirs, ours = original.flags & QUANTIFIER, Evaluator(original), Evaluator(written)
    points = list(itertools.islice(moves_near(definition, rng), count))
    if is_slow:  # the solver gets a few points on each side
        points = [p for side in (True, False) for p in [p for p in points if ours.holds(p) is side][:3]]
    for point in points:
        expected = truth_at(original, point, Budget(2)) if is_slow else theirs.holds(point)
        if expected is not None:
            assert ours.holds(point) in (expected, None), (text, point)
            assert again.holds(point) in (expected, None), (text, point)
            seen[expected] += ours.holds(point) is not None
    return seen


def check_kind(name, seed, misses):
    rng, seen = random.Random(f"{name} {seed}"), Counter()
    for spelling in KINDS[name].spellings:
        text = source(KINDS[name], spelling)
        seen += compare(text, rng)
        for _ in range(misses):
            slipped = near_miss(text, rng)
            seen += compare(near_miss(slipped, rng) if rng.random() < 0.3 else slipped, rng)
    return seen


@pytest.mark.parametrize("name", KINDS)
def test_the_parts_agree_with_the_formula_and_with_its_near_misses(name):
    seen = check_kind(name, 0, misses=3)
    assert seen[True] >= 3 and seen[False] >= 20


@pytest.mark.parametrize(
    "moves",
    [
        "exp(sqrt(x'[1]*x'[2]) + x'[1]) >= x[1]",  # the guard of one option of a union
        "(if V1 = 0 then -1 else 1) + (if V2 = 0 then -1 else 1) = 0",  # exactly one change
    ],
)
def test_formulas_just_beside_a_known_kind_keep_their_meaning(moves):
    seen = compare(source(KINDS["box"], f"abs(V) <= 2 and ({moves})"), random.Random(0), 100)
    assert seen[True] >= 3 and seen[False] >= 1


def test_a_square_that_is_not_the_only_use_of_a_witness_is_not_renamed():
    moves = "x' >= x and exists z: max(z^2 + x', z + 2) <= 1"  # z <= -1, so x' <= 0
    hypothesis = df.parse(f"input x param a hypothesis: x >= a neighborhood: {moves}").at(a=0)
    assert hypothesis.predict([[-1], [1]], time=60).tolist() == [True, False]


def test_a_faulty_recogniser_leaves_the_moves_as_written(monkeypatch):
    stray = parts.OtherPart((0,), build.ge(build.fresh("t")))
    monkeypatch.setattr(form, "recognise", lambda _, __, x, y: MoveSet(Coordinates(x, y), (stray,)))
    family = df.parse("input x param a hypothesis: x >= a neighborhood: abs(x' - x) <= 5/7")
    with pytest.warns(MethodDropped, match="recogniser"):
        assert family.at(a=1).predict([[0], [0.5]]).tolist() == [False, True]
    class_form.cache_clear()


HALF, TWO, ALL = num(Fraction(1, 2)), num(2), (0, 1, 2)
DISTANCES = [[0, 1, 1], [1, 0, 1], [2, 1, 0]]


@pytest.mark.parametrize(
    ("built", "part"),
    [
        (df.ball(2, weights=[1, 2, 3]), parts.NormBall(ALL, num(4), False, (ONE, num(4), num(9)), TWO)),
        (df.ball(0.5, 1), parts.NormBall(ALL, HALF, False, (ONE,) * 3, ONE)),
        (df.kl_ball(0.5), parts.KLBall(ALL, HALF, False, False, True)),
        (df.kl_ball(0.5, reverse=True), parts.KLBall(ALL, HALF, False, True, True)),
        (df.earth_mover(2), parts.LineTransport(ALL, TWO, False, (0, 1, 2))),
        (
            df.earth_mover(2, DISTANCES),
            parts.TransportPlan(ALL, TWO, False, tuple(tuple(map(num, row)) for row in DISTANCES)),
        ),
        (df.ball(1) & df.immutable(1), parts.FixedColumn((1,))),
        (df.ball(1) & df.integer(1), parts.WholeNumber((1,), or_stays=True)),
        (df.ball(1) & df.one_hot(0, 2), parts.OneHot((0, 2), or_stays=True)),
        (df.ball(1) & df.at_most_changes(1), parts.LimitedChanges(ALL, 1)),
    ],
    ids=repr,
)
def test_recognising_a_built_neighborhood_gives_its_part_back(built, part):
    moves = class_form(df.halfspaces(3).under(built).definition).moves
    assert part in moves.parts and not moves.of(parts.OtherPart)


def test_rows_that_meet_the_bounds_and_lists_have_plain_moves():
    built = df.ball(1) & df.bounded(0, 2) & df.integer(0)
    moves = class_form(df.halfspaces(3).under(built).definition).moves.without_exceptions().moves
    assert moves.of(parts.ListedValues) == [parts.ListedValues((0,), (ZERO, ONE, TWO))]
    assert {bound.end for bound in moves.of(parts.ColumnBound)} == {ZERO, TWO}


def test_the_analysis_is_not_pickled():
    definition = df.halfspaces(3).under(df.ball(1)).definition
    before = pickle.dumps(definition)
    assert class_form(definition).label.flags & QUANTIFIER
    assert pickle.dumps(definition) == before


def test_a_quantifier_in_a_term_is_no_moved_value():
    domain = "x <= (if x > x^(1/3) then (if (forall t: t^3 = t -> x > -1) then 0 else x) else 2*x)"
    h = df.parse(f"input x where {domain} hypothesis: x >= 1 neighborhood: x' = x").at()
    assert h.predict([[0], [1]], time=60).tolist() == [False, True]
