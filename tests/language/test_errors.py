import random

import pytest

from definable.errors import InputError, LimitError
from definable.language.statements import read_definition
from definable.logic.evaluate import holds
from definable.syntax.printer import to_source
from tests.support.corpus import CORPUS

HEAD = "input x, v[2]\nparam weight, b\n"


def test_an_error_shows_its_place_and_the_cure():
    with pytest.raises(InputError) as caught:
        read_definition(HEAD + "hypothesis: 2x >= b", "a.dfn")
    assert str(caught.value).split("\n") == [
        "a.dfn:3:14: multiplication needs a sign: write `2*x`",
        "    hypothesis: 2x >= b",
        "                 ^",
    ]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("hypothesis: wieght*x >= b", "did you mean `weight`"),
        ("hypothesis: v1 >= b", "did you mean `v[1]`"),
        ("hypothesis: ln(x) >= b", "did you mean `log`"),
        ("hypothesis: x order b", "write `x*order`"),
        ("hypothesis: v[0] >= b", "count from 1 to 2"),
        ("hypothesis: v[x] >= b", "constant whole number"),
        ("hypothesis: v + [1, 2, 3] >= b", "shapes differ"),
        ("hypothesis: x + b", "expected a formula"),
        ("hypothesis: (x > b) + 1 > 0", "expected a number"),
        ("hypothesis: x > b && b > 0", "write `and`"),
        ("hypothesis: x => b", "write `>=`"),
        ("hypothesis: (x > b", "never closed"),
        ("hypothesis: x >", "ends too early"),
        ("hypothesis: norm(v) > b", "norm(v, 2)"),
        ("hypothesis: norm(v, b) > 1", "positive constant"),
        ("hypothesis: if x > 0 then b else weight >= 0", "brackets"),
        ("hypothesis: x' > b", "not the moved input `x'`"),
        ("hypothesis: v[1]' > b", "comes before its index"),
        ("hypothesis: x > b hypothesis: x < b", "already a hypothesis"),
        ("Hypothesis: x > b", "did you mean `hypothesis`"),
        ("", "no hypothesis"),
        ("param exp hypothesis: true", "keyword"),
        ("param x hypothesis: true", "already declared"),
        ("param c where c > x hypothesis: true", "not the input `x`"),
        ("const c = b hypothesis: true", "not the parameter `b`"),
        ("def f(t) = f(t) hypothesis: true", "no recursion"),
        ("def f(t) = t + later const later = 1 hypothesis: true", "unknown name `later`"),
        ("hypothesis: x > b neighborhood: x' = x and v' <= v + b", "not the parameter `b`"),
        (
            "hypothesis: x > b neighborhood: x' = x and v'[1] = 0",
            "`and v'[2] = v[2]` to keep it fixed, or a range",
        ),
    ],
)
def test_errors_say_what_to_do(text, advice):
    with pytest.raises(InputError) as caught:
        read_definition(HEAD + text)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    "moves",
    ["norm([1, 0]*(x' - x), 2) <= 1", "0*x' <= 1", "0*x' > 1", "x'[1] = 0 or dot([1, 0], x') > x[2]"],
)
def test_a_move_with_weight_zero_is_still_mentioned_also_when_printed(moves):
    definition = read_definition(f"input x[2] hypothesis: x > 0 neighborhood: {moves}")
    assert read_definition(to_source(definition)).neighborhood is definition.neighborhood


def test_an_exponent_that_may_be_whole_is_refused():
    with pytest.raises(InputError, match="exactly 2"):
        read_definition("input x hypothesis: x^(2*sin(1)^2 + 2*cos(1)^2) > 0")


def test_setting_an_unknown_constant_is_refused():
    with pytest.raises(InputError, match="did you mean `radius`"):
        read_definition("const radius = 1 input x hypothesis: x > radius", constants={"radios": 2})


def doubling(body):
    return "input x def f0(t) = t*x" + "".join(
        f" def f{i + 1}(t) = {body.replace('f', f'f{i}')}" for i in range(40)
    )


PAST_LIMITS = {
    "array": "input x[1000000000] hypothesis: true",
    "tower": "input x hypothesis: x > 9^9^9^9",
    "digits": "input x hypothesis: x > 1e999999999",
    "squares": "const c0 = 10 " + "".join(f"const c{i + 1} = c{i}*c{i} " for i in range(40)),
    "brackets": "input x hypothesis: " + "(" * 100_000 + "x" + ")" * 100_000 + " > 0",
    "signs": "input x hypothesis: " + "-" * 5_000 + "x > 0",
    "loops": "input x hypothesis: sum(sum(x for i in 1..100000) for j in 1..100000) > 0",
    "set": "input x hypothesis: x in {1..10^12}",
    "doubled": doubling("f(t) + f(t)") + " hypothesis: f40(x) > 0",
    "doubled sum": "input x def f0 = x + x^2 " + "".join(f"def f{i + 1} = f{i} + f{i} " for i in range(25)),
    "arrays": "const n = 300 " + "".join(f"input x{i}[n, n] " for i in range(50)),
    "many loops": "".join(f"const c{i} = [j + {i} for j in 1..90000] " for i in range(500)),
    "tokens": "input x hypothesis: " + "x+" * 600_000 + "x > 0",
    "negations": "input x hypothesis: " + "not " * 20_000 + "x > 0",
    "quantifiers": "input x hypothesis: " + "exists y: forall z: " * 51 + "x + y > z",
    "indices": f"input x[{'1, ' * 2_000}1]",
    "broadcast": "input x[9000] hypothesis: x + sum(x) > 0",
    "repeated array": "input x[9000] hypothesis: max(x for i in 1..9000) > 0",
    "close roots": "const n = 3*10^800 const c = root([(n - 2)^2, 0, -2*n - 4, 0, 1], 1)",
    "composed": doubling("f(f(t))") + " hypothesis: f40(x) > 0",
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_limits(name):
    with pytest.raises(LimitError, match="limit"):
        read_definition(PAST_LIMITS[name])


def test_work_that_is_never_done_does_not_count():
    heavy = "+".join(["sum(x*i for i in 1..n)"] * 9)
    text = f"const n = 900000 input x def unused(t) = {heavy} hypothesis: "
    for formula, constants in [
        (f"{heavy} > 0", {"n": 1}),
        (f"(if n < 5 then {heavy} else x) > 0", {}),
        (f"n < 5 -> {heavy} > 0", {}),
        (f"sum({heavy} for n in 1..1) > 0", {}),
    ]:
        assert read_definition(text + formula, constants=constants).hypothesis.depth < 4


def test_large_ordinary_input():
    terms = " + ".join(f"{i}*x^{i}" for i in range(1, 5001))
    assert len(read_definition(f"input x hypothesis: {terms} > 0").hypothesis.args[0].args) == 5000
    chain = "".join(f"if x < {i} then {i} else " for i in range(400))
    assert read_definition(f"input x hypothesis: ({chain} 0) > 3").hypothesis.depth > 400


def test_damaged_files_give_only_input_errors():
    rng = random.Random(1)
    texts = [entry["formula"] for entry in CORPUS.values()]
    refused = 0
    for _ in range(1500):
        text, other = rng.choice(texts), rng.choice(texts)
        at, start = rng.randrange(len(text)), rng.randrange(len(other))
        try:
            read_definition(
                text[:at] + other[start : start + rng.randint(0, 8)] + text[at + rng.randint(0, 4) :]
            )
        except InputError:
            refused += 1
    assert 500 < refused < 1500


@pytest.mark.parametrize("centre", ["10^400", "-10^400", "10^400/3"])
@pytest.mark.parametrize(
    ("root", "low", "high"), [("sqrt(2)", 1.41, 1.42), ("-sqrt(2) - sqrt(3)", -3.15, -3.14)]
)
def test_roots_that_are_very_close_for_their_size(centre, root, low, high):
    def is_true(formula):
        return holds(read_definition(f"input x hypothesis: {formula}").hypothesis)

    number = f"({centre} + {root})"
    assert is_true(f"{number}/10^400 - ({centre})/10^400 = ({root})/10^400") is True
    assert is_true(f"{centre} + {low} < {number} < {centre} + {high}") is True
    assert is_true(f"{number} = {centre} - ({root})") is False
