"""The test for points without a move is dropped only where the solver agrees that there are none."""

import itertools

import pytest

import definable
from definable.bounds.structural.manipulation.move_shapes import always_stays
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.language.statements import read_definition
from definable.runtime.budget import Budget
from definable.solve.decide import satisfy
from definable.syntax import build
from definable.syntax.walk import conjuncts, substitute

DOMAINS = ["r >= 0", "r > 0", "r != 0", "r >= -1", "r > 0 or r < -1", "not 1/r <= 0", "sqrt(r) >= 0"]
LIMITS = [
    "abs(x' - x) <= r",
    "abs(x' - x) < r",
    "abs(x' - x) <= 1/r^2",
    "abs(x' - x)/r <= 1",
    "abs(x' - x) <= sqrt(r)",
    "sqrt(r)*abs(x' - x) <= sqrt(r)",
    "not abs(x' - x) > 1/r",
    "abs(x' - x) <= r^2 and x'/x >= 1",
    "abs(x' - x) <= r + 0*(1/r)",
    "(x' - x)^2 <= r*(r + 1)",
]


def test_a_point_is_said_to_stay_only_if_it_may():
    said = 0
    for domain, limit in itertools.product(DOMAINS, LIMITS):
        definition = read_definition(
            f"input x, r where {domain} param a hypothesis: x >= a neighborhood: ({limit}) and r' = r"
        )
        facts = CaseFacts().assuming(
            conjuncts(Normaliser(Style.CASES, CaseFacts()).formula(definition.input_domain))
        )
        origins = dict(zip(definition.moved, definition.inputs))
        if always_stays(definition.neighborhood, origins, facts):
            stuck = build.and_(
                definition.input_domain, build.not_(substitute(definition.neighborhood, origins))
            )
            assert satisfy(stuck, Budget(60)).satisfiable is False, (domain, limit)
            said += 1
    assert said >= 20


MOVES = "w*x + v*y + b >= 0 neighborhood: (x' - x)^2 + (y' - y)^2 {} r and r' = r"
NESTED = "exists s: abs(s - r) <= 1 and (exists p, q: (p - x)^2 + (q - y)^2 <= s and w*p + v*q + b >= 0)"


@pytest.mark.parametrize(
    ("domain", "clauses", "stays"),
    [
        ("r >= 0", MOVES.format("<="), True),
        ("r >= -1", MOVES.format("<="), False),
        ("r >= 0", MOVES.format("<"), False),
        ("r >= 0", NESTED, False),  # the domain says nothing of s
    ],
)
def test_a_proof_says_that_every_point_may_stay(domain, clauses, stays):
    family = definable.parse(f"input x, y, r where {domain} param w, v, b hypothesis: {clauses}")
    assert ("may stay where it is" in " ".join(str(definable.explain(family, time=0)).split())) == stays
