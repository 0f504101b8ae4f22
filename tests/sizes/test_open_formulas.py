"""A formula with open sizes means what the file does at each size, and odd or deep files end soon."""

import itertools
import math
import random

import pytest

import definable
from definable.errors import InputError, TooLarge
from definable.language import statements
from definable.language.formula_file import FormulaFile
from definable.language.unexpanded import UnexpandedExpressions
from definable.logic.strategic import label_formula
from definable.sizes.counts import copies, count_of, size_of
from definable.sizes.exact.formulas import conjuncts
from definable.sizes.exact.knowledge import Slice
from definable.sizes.open_class import OpenClass
from definable.syntax import build, indexed
from definable.syntax.nodes import BOUND, INPUT, Op
from tests.sizes import differential
from tests.sizes.written_out import written_out

HEAD = "const d = 2 const n = d + 2 input x[d], z param w[d], a, b "
CLAMPED = "[relu(a*{h}[i] + b*{h}[min(i + 1, d)] + {h}[max(i - 1, 1)]) for i in 1..d]"


def opened(text):
    file = FormulaFile.of(text, "<formula>", {})
    file.read()
    return OpenClass.read(file, ["d"])


def layers(count, layer, first="x"):
    """Definitions that end in `h`. Each layer calls the last one {h}."""
    steps = [f"def h{n + 1} = {layer.format(h=f'h{n}')}\n" for n in range(count)]
    return f"def h0 = {first}\n{''.join(steps)}def h = h{count}\n"


@pytest.mark.parametrize(
    "formula",
    [
        "sum(a*z^i for i in 1..n - d) >= b",
        "a*max(x[i]*w[j] for i in 1..d for j in i + 1..d) >= b",
        "norm([x[i] - w[i] for i in 2..d], inf) = norm([x[i] + w[i] for i in 3..d], inf)",
        "sum(1/(a*z) for i in 2..d) >= b",
        "sum(log(a) + sqrt(x[i]) for i in 3..d) >= b",
        "prod(sum(1/z for j in i + 1..d) + w[i] for i in 1..d) >= b",
        "x > 0 and sum(x[i] for i in 2..d)*a > 0",
        "all(x[i] > 0 for i in 2..d) and abs(x[1])*a >= b",
        "exists y[d]: all(y[i] = (if i > 1 then x[i - 1] else 0) for i in 1..d) and y[d] >= a",
        "exists Y[d, d]: all(Y[i, j] >= x[i] and Y[j, i] <= w[i] for i in 1..d for j in 1..d)",
        "exists y[d]: y >= x and y >= 0 and dot(w^2, y) <= a",
        "exists y[d]: y >= x and dot(w, y) <= a",
        "exists y[d]: y > x and sum(y) <= a",
        "exists y[d]: y >= x and sum(y) - 2*y[1] <= a",
        "exists y[d]: all(y[i] >= x[i] for i in 2..d) and sum(y) <= a",
        "exists y[d]: all(y[i] >= y[d + 1 - i]/2 + x[i] for i in 1..d) and sum(y) <= a",
        "sum((w - x)*sign(w - x) - 3*relu(x - w)) >= a",
        "sum(if w[i] >= x[i] then abs(sign(w[i] - x[i])) else 2*sign(x[i] - w[i]) for i in 1..d) >= a",
        "a*max(relu(w*x)) + b > 0",
        "a*z >= 0 or (a*z <= 1 and exists y[d]: y^2 <= x^2 and dot(w, y)*abs(a*z) > a*z)",
        "sum(if x[i] > 0 then 0 else w[i]*z for i in 1..d) >= a",
    ],
)
def test_the_open_formula_labels_points_as_the_file_does(formula):
    decided = differential.check(f"{HEAD}hypothesis: {formula}", ["d"], random.Random(1))
    assert decided["normal form"] >= 8


def test_a_quantifier_may_land_inside_another_use_of_its_def():
    text = (
        "const d = 2 input x[d] param a, b\n"
        "def fits(u) = [(exists y: y*y <= (i - 1)*u + x[i] and y = a + (i - 1)*b) for i in 1..d]\n"
        "hypothesis: exists u: u = (if fits(u)[1] then 3 else -3) and fits(u)[d]"
    )
    definition = statements.read_definition(text)
    normal = written_out(opened(text).spellings[0].family.label, {"d": 2})
    for first, second, a, b in itertools.product((0, 2), (0, 2), (0, 2), (-2, 0, 1)):
        values = dict(zip(definition.inputs + definition.parameters, (first, second, a, b)))
        expected = (a + b) ** 2 <= (3 if a**2 <= first else -3) + second
        assert differential.truth(label_formula(definition), values) == expected
        assert differential.truth(normal, values) == expected


@pytest.mark.parametrize(
    "term",
    [
        "sum(sum([w[j]*x[j] for j in 1..i] for i in d..d))",
        "sum(transpose([[w[j]*x[j] for j in 1..i] for i in d..d]))",
    ],
)
def test_an_index_cannot_leave_its_loop_through_a_length(term):
    with pytest.raises(InputError, match="depends on `i`"):
        definable.parse(f"{HEAD}hypothesis: {term} >= 0").bound_for("d", time=0)


def test_unlike_lists_in_a_skipped_branch_are_no_crash():
    term = "sum([x[i] for i in 1..d for j in 1..i] + [1, 2, 3] + [1, 2])"
    with pytest.raises(InputError, match="out of range"):
        opened(f"{HEAD}hypothesis: d > 9 -> {term} > a")


def test_an_array_that_small_sizes_skip_has_no_negative_size():
    label = opened(f"{HEAD}hypothesis: d > 9 -> exists y[d - 9]: dot(y, y) <= a*z").label
    count = size_of(indexed.scalars(label, BOUND)[-1])
    assert all(count.subs("d", d) >= max(0, d - 9) for d in range(1, 20))


def test_a_count_of_high_degree_is_not_multiplied_out():
    d = indexed.size("d")
    index = indexed.new_index(build.ONE, d)
    powers = indexed.over(Op.ADD, index, build.power(index, 300))
    for term in (build.power(build.add(d, build.ONE), 3000), powers):
        with pytest.raises(TooLarge, match="degree"):
            count_of(term)


def test_a_test_meets_only_the_facts_near_it():
    where = " and ".join(f"x[{i}] >= {i}" for i in range(2, 50))
    family = opened(f"const d = 50 input x[d], z where {where} and x[1] >= z and z > 0 hypothesis: x[1] > 0")
    (first,) = indexed.scalars(family.label, INPUT)
    assert len(Slice(family.known, first).domain.args) == 2
    assert family.known.signs(first) == {1}


def test_the_domains_of_a_residual_network_do_not_double_with_each_layer():
    label = opened(HEAD + layers(12, "{h} + w*{h}/norm({h}, 2)") + "hypothesis: sum(h) >= 0").label
    assert len(conjuncts(label)) <= 50


def test_a_chain_of_conjunctions_is_not_taken_apart_path_by_path():
    chain = layers(18, "[{h}[i] and all({h}) and x[i] > a for i in 1..d]", "[x[i] > w[i] for i in 1..d]")
    with pytest.raises(TooLarge):
        conjuncts(opened(f"{HEAD}{chain}hypothesis: all(h)").label)


def test_deeply_nested_loops_are_counted_exactly():
    index = indexed.new_index(build.ONE, indexed.size("d"))
    for _ in range(11):
        index = indexed.new_index(index, indexed.size("d"))
    count = copies([index])
    assert all(count.subs("d", d) == math.comb(d + 11, 12) for d in range(1, 15))


def test_a_deep_exponent_is_read_once():
    assert opened(HEAD + layers(25, "{h} + tanh(w*{h})") + "hypothesis: a^h[1] >= 1").label.depth > 50


def test_layers_that_multiply_their_terms_are_refused():
    with pytest.raises(InputError, match="too many different terms"):
        opened(HEAD + layers(15, CLAMPED) + "hypothesis: sum(h) >= 0")


def test_a_vector_times_a_matrix_without_columns_is_empty():
    empty = "[z for i in 1..0]"
    definition = statements.read_definition(f"{HEAD}hypothesis: sum([a, b] @ [{empty}, {empty}]) >= z")
    assert definition.hypothesis is build.ge(build.ZERO, definition.inputs[-1])


@pytest.fixture
def foreseen(monkeypatch):
    """The terms that the forecast reads. It runs at the start of each file."""
    trees, value = [], UnexpandedExpressions.value
    monkeypatch.setattr("definable.language.expressions.FORESEEN_FROM", 0)
    monkeypatch.setattr(
        UnexpandedExpressions,
        "value",
        lambda self, tree, scope: trees.append(tree) or value(self, tree, scope),
    )
    return trees


def test_the_forecast_stops_at_the_first_statement_that_it_cannot_read(foreseen):
    statements.read_definition(HEAD + layers(15, CLAMPED) + "hypothesis: sum(h) >= 12345", constants={"d": 5})
    assert foreseen
    assert not any("12345" in tree.scan_values(lambda _: True) for tree in foreseen)


def test_the_forecast_does_not_take_a_def_for_the_built_in_of_its_name(foreseen):
    text = (
        "input x[3000] param a def v = (if x[1] > 0 then x else 0) def argmax(u) = dot(u, v)\n"
        "hypothesis: argmax(x) >= a"
    )
    assert len(statements.read_definition(text).inputs) == 3000
    assert foreseen
