"""From a seed to a formula file, and to exact rows and parameters for it."""

import operator
import re
from fractions import Fraction
from functools import reduce

import definable
from tests.generated.grammar import BUDGETS, DIMENSIONS, LIMITS, SHAPES, STATEMENTS
from tests.generated.plain_spelling import as_users_write

_WORD = re.compile(r"\b[A-Z]+\b")
_DEEPEST_REPEAT = 2  # how often a word may occur inside itself
_POOLS = [
    [-1, 0, 1, 2],
    [-2, -1, 0, 1, 2, 3, Fraction(1, 2), Fraction(-1, 2)],
    [Fraction(n, 7) for n in range(-20, 21)],
    [-100, -10, -1, 0, 1, 10, 100],
    [0, 1, -1, 1 + Fraction(1, 10**17), Fraction(1, 10**300), 10**30, -(10**300)],
    [0, 1, Fraction(1, 2), Fraction(1, 4), Fraction(3, 4)],
]


def _expanded(shape, rng, names, bound=(), within=()):
    """`names` holds the choices for X, A, I and L, and `within` the words that are being expanded."""

    def replacement(match):
        nonlocal bound
        word = match[0]
        if word == "NEW":
            # Now and then a name hides an outer one.
            hides = bound and rng.random() < 0.1 and not match.string[: match.start()].endswith(", ")
            bound = (*bound, bound[0] if hides else f"y{len(bound) + 1}")
            return bound[-1]
        if word in SHAPES:
            spent = {outer for outer in (*within, word) if (*within, word).count(outer) >= _DEEPEST_REPEAT}
            ending = [option for option in SHAPES[word] if spent.isdisjoint(_WORD.findall(option))]
            return _expanded(rng.choice(ending or ["1 > 0"]), rng, names, bound, (*within, word))
        choices = {"Y": bound[-1:], "Z": bound[-2:-1], "B": bound or names.get("X"), **names}.get(word)
        return rng.choice(choices) if choices else rng.choice(SHAPES["NUM"])

    return _WORD.sub(replacement, shape)


def random_file(rng):
    """The text of a file, and a neighborhood from the builders to put it under, or None."""
    d = rng.choice(DIMENSIONS)
    places = [str(place + 1) for place in range(d)]
    inputs = {"X": [f"x[{place}]" for place in places], "I": places}
    parameters = {"A": ["a", "a", "a", "b", "b", "w[1]"]}

    def drawn(word, names):
        return _expanded(word, rng, names)

    statement, kind = (
        rng.choice(STATEMENTS),
        rng.choice(["none", "none", "written", "written", "written", "built"]),
    )
    has_label = statement == "loss" and kind != "built"  # the builders would move it
    label = {"L": ["y" if has_label else "x[d]"]}
    lines = [
        f"const d = {d}",
        drawn("DEFINITIONS", {}),
        f"input x[d] where {drawn('INPUTS', inputs)}",
        *[f"input y where {drawn('LABELS', {})}"] * has_label,
        f"param w[d], a, b where {drawn('PARAMETERS', parameters)}",
        drawn("def score(u) = dot(w, u) SIGN LEVEL", parameters),
        f"{statement}: {drawn(statement.upper(), inputs | parameters | label)}",
    ]
    if kind == "written":
        lines.append(f"neighborhood: ({drawn('MOVE', inputs)})" + " and y' = y" * has_label)
    text = "\n".join(lines).replace(" where true", "")
    if kind != "built":
        return text, None
    makers = [rng.choice(BUDGETS), *rng.sample(LIMITS, rng.choice([0, 1, 1, 2]))]
    return text, reduce(operator.and_, [make(rng, d) for make in makers])


def random_class(text, moves):
    family = definable.parse(as_users_write(text))
    return family if moves is None else family.under(moves)


def random_tuples(rng, length, count):
    """Exact points from one small pool, so that ties and zeros are common. Some are distributions."""
    pool = rng.choice(_POOLS)
    points = [[Fraction(rng.choice(pool)) for _ in range(length)] for _ in range(count)]
    if pool is _POOLS[-1] and length > 1:
        points = [[value / (sum(point) or 1) for value in point] for point in points]
    return list(map(tuple, points))
