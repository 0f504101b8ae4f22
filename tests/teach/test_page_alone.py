"""What a reader who has only the printed page must find there."""

import re
from fractions import Fraction

import pytest

import definable
from definable.bounds.growth import BinomialSum, Constant, cover, power, product, sauer
from definable.bounds.outcome import Bound
from definable.certificates.labels import PROVED, LabelCheck
from definable.document.latex import to_latex
from definable.document.text import to_text
from definable.logic.evaluate import Evaluator
from definable.reason import Reason
from definable.runtime.methods import NO_LIMIT
from definable.teach.steps import Argument
from definable.teach.theory import definitions_for
from definable.teach.value_tables import ValueTables
from tests.teach.test_proofs import family_of, flat, tables

BUDGETS = (
    "input x[2], r {} param w[2], b hypothesis: dot(w, x) + b >= 0 "
    "neighborhood: norm(x' - x, 1) <= r and r' = r"
)


def proof_by(family, name):
    route = next(route for route in family.bound(time=0).routes if route.name == name)
    return flat(to_text(Argument(family.definition, states=False).steps(route.outcome.derivation)))


def test_a_linear_bound_has_brackets_only_as_a_factor():
    line = BinomialSum(1, 3)
    assert list(map(str, (line, power(line, 2), product([Constant(2), line])))) == [
        "3·m + 1",
        "(3·m + 1)^2",
        "2 · (3·m + 1)",
    ]


def test_a_bound_is_not_mistaken_for_a_piece_of_another():
    tight, loose = BinomialSum(1), BinomialSum(1, 30)
    why = Reason(f"Π(m) ≤ {tight}")
    bound = Bound(Reason(f"Π(m) ≤ {loose}"), growth=tight, counts=((tight, why),))
    assert bound.derivation.steps == (why,)


def test_cover_makes_sauer_idle():
    assert all(cover(d).exact(m) <= sauer(d).exact(m) for d in range(1, 9) for m in range(1, 40))
    text = proof_by(family_of("two-halfspaces-r3"), "product")
    assert "Cover" in text and "Dudley" not in text and "min(" not in text


@pytest.mark.parametrize("binder", ["", "exists step: step = 0 and"])
def test_the_printed_set_of_steps_gives_the_moves(binder):
    moves = "log(s'/s) + (s^2 + (m - m')^2)/(2*s'^2) <= 3/2"
    head = "input m, s where s > 0 param u, v, b hypothesis:"
    text = proof_by(definable.parse(f"{head} {binder} u*m + v*s + b >= 0 neighborhood: {moves}"), "linear")
    first, second, tag = re.search(
        r"ρ is `s`, and K is the set of all \(`(\w+)`, `(\w+)`\) with (\(F\d+\))", text
    ).groups()
    shown = re.search(rf"\. {re.escape(tag)} (.*?) Step", text)[1]
    steps = definable.parse(f"input {first}, {second} param c hypothesis: {shown}").definition
    plain = moves.replace("m'", "p").replace("s'", "q")
    moved = definable.parse(f"input m, s, p, q param c hypothesis: {plain}").definition
    seen = set()
    for i in range(-6, 7):
        for j in range(-3, 12):
            step = Fraction(i, 2), Fraction(j, 3)
            inside = Evaluator(steps.hypothesis).holds(dict(zip(steps.inputs, step)))
            values = map(Fraction, (5, 2, 5 + 2 * step[0], 2 + 2 * step[1]))
            assert inside is Evaluator(moved.hypothesis).holds(dict(zip(moved.inputs, values)))
            seen.add(inside)
    assert seen == {True, False}


def test_points_without_a_move_are_set_aside_only_if_there_can_be_some():
    assert "without a move" not in proof_by(definable.parse(BUDGETS.format("where r >= 0")), "linear")
    assert "without a move is rejected" in proof_by(definable.parse(BUDGETS.format("")), "linear")


def test_the_support_function_names_its_letters():
    text = flat(definable.load("adversarial-loss").explain(time=120))
    assert re.search(r"for u, .* and `(y\*w\[3\]|w\[3\]\*y)` for w, and `0.1` for r", text)
    assert text.index("accepts a point if it makes a mistake") < text.index("Step 1.")
    assert text.index("follow from the declared domains") < text.index("Step 2.")


def test_stages_are_defined_before_they_are_counted():
    text = flat(definable.load("relu-network").explain(time=0))
    assert text.index("Theorem R4 (Counting in stages). Put") < text.index("tests of stage 1")
    assert "It does not use homogeneity" in text


def test_a_normal_form_that_changes_nothing_is_no_step():
    assert "Lemma S3" not in proof_by(family_of("trinomials"), "line")


def test_a_tiny_power_of_two_is_printed_as_one():
    definition = definable.load("interval").definition
    row = Fraction(-1, 2**44), Fraction(1, 3**14)
    blocks = ValueTables(Argument(definition)).table("", definition.parameters, [("radius", row)])
    assert blocks[0].rows == [["radius", "-2^(-44)", f"1/{3**14}"]] and "-2^{-44}" in to_latex(blocks)


def test_a_row_of_a_table_is_no_word_of_the_glossary():
    assert not any("A row is" in text for text in definitions_for("the table has more rows"))
    assert any("A row is" in text for text in definitions_for("Theorem M2: every row"))


@pytest.mark.parametrize(
    "text",
    [
        "input x param a hypothesis: (a <= x <= a + 1) or x >= a + 2",
        "input x where x > 0 param a[3], k[3] hypothesis: dot(a, x^k) > 0",
        "input x[2] param w[2], b where w[1] > 2 and b != 0 hypothesis: dot(w, x) + b >= 0",
    ],
)
def test_small_parameters_are_allowed_and_give_their_labelings(text):
    explanation = definable.parse(text).explain(time=120)
    definition, found = explanation.report.definition, tables(explanation)
    assert (
        explanation.aids.certificate is not None
        and len(found["labeling"].rows) == 2**explanation.report.lower
    )
    for labels, *values in found["labeling"].rows:
        chosen = dict(zip(definition.parameters, map(Fraction, values)))
        assert Evaluator(definition.parameter_domain).holds(chosen) and max(map(len, values)) <= 6
        for label, (_, *point) in zip(labels, found["point"].rows, strict=True):
            numbers = chosen | dict(zip(definition.inputs, map(Fraction, point)))
            assert Evaluator(definition.hypothesis).holds(numbers) is (label == "1")


def test_rounded_parameters_under_a_quantifier_are_proved():
    proof = definable.load("gaussian-kl").explain(time=120).aids.certificate
    check = LabelCheck(proof.definition, proof.points, proof.labelings)
    check.try_witnesses(NO_LIMIT)
    check.try_covers(NO_LIMIT)
    assert len(proof.labelings) == 8 and (check.verdicts == PROVED).all()
