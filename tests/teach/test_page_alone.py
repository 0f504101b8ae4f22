"""What a reader who has only the printed page must find there."""

import itertools
import math
import re
from fractions import Fraction

import pytest
import sympy

import definable
from definable.bounds.growth import BinomialSum, Constant, cover, power, product, sauer
from definable.bounds.outcome import Bound
from definable.certificates.format import Certificate, Labeling
from definable.certificates.labels import PROVED, LabelCheck
from definable.cli.main import main
from definable.document.blocks import Paragraph, Table
from definable.document.latex import to_latex
from definable.document.letters import HAT
from definable.document.text import to_text
from definable.eliminate.engine import eliminate_class
from definable.eliminate.problem import QUICK
from definable.logic.evaluate import Evaluator
from definable.logic.strategic import label_formula
from definable.reason import Reason
from definable.runtime.methods import NO_LIMIT
from definable.teach import exact_boundary
from definable.teach.aids import Aids
from definable.teach.all_sizes import ProofForSizes
from definable.teach.boxed_moves import with_boxes
from definable.teach.exact_boundary import on_the_boundary
from definable.teach.shattered import ShatteredSet
from definable.teach.small_numbers import with_small_numbers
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
    assert ValueTables(Argument(definition)).rounded(f"-41/{2**200}") == "-41·2^(-200)"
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


def numbers(text):
    return tuple(tuple(map(Fraction, row.split())) for row in text.split(","))


@pytest.fixture(scope="module")
def gaussians():
    family = definable.load("gaussian-kl")
    rows = "0 0 -1, -1 -2 9, 1/1024 49/2048 -323/512, -3 0 15, "
    rows += "27/64 -17/32 -59/32, 0 -15/4 105/4, 3/4 -1 -1, 0 0 1"
    moves = {2: {1: numbers("0 28")[0]}, 6: {1: numbers("59/2 21")[0]}}
    labelings = tuple(Labeling(f"{i:03b}", row, moves.get(i, {})) for i, row in enumerate(numbers(rows)))
    return Certificate("labelings", str(family), family.definition, numbers("16 4, 0 20, 0 4"), labelings)


def test_rounded_parameters_under_a_quantifier_are_proved(gaussians):
    proof = with_small_numbers(gaussians, label_formula(gaussians.definition), NO_LIMIT)
    assert proof.labelings != gaussians.labelings
    check = LabelCheck(proof.definition, proof.points, proof.labelings)
    check.try_witnesses(NO_LIMIT)
    check.try_covers(NO_LIMIT)
    assert len(proof.labelings) == 8 and (check.verdicts == PROVED).all()


def test_the_printed_boxes_and_witnesses_give_every_label(gaussians):
    def divergence(mean, width, new_mean, new_width):
        return math.log(new_width / width) + (width**2 + (mean - new_mean) ** 2) / (2 * new_width**2) - 1 / 2

    boxed = with_boxes(gaussians, NO_LIMIT)
    blocks = list(ShatteredSet(boxed.proof, Argument(gaussians.definition), Aids(boxes=boxed.boxes)).blocks())
    points, labelings, *listed, boxes = (block for block in blocks if isinstance(block, Table))
    moves = {(labels, place): text for table in listed for labels, place, text in table.rows}
    assert len(labelings.rows) == 8 and "does not repeat" not in flat(to_text(blocks))
    for (place, *point), (_, *sides) in zip(points.rows, boxes.rows, strict=True):
        mean, width = point = [*map(Fraction, point)]
        means, widths = ([*map(Fraction, side.split(" to "))] for side in sides)
        # The divergence is least at the point, has no other critical point, and is large on the box's edges.
        assert means[0] < mean < means[1] and widths[0] < width < widths[1]
        for end in means:
            assert divergence(*point, end, math.hypot(width, end - mean)) > 1
        assert all(divergence(*point, mean, end) > 1 for end in widths)
        for labels, *values in labelings.rows:
            u, v, b = map(Fraction, values)
            if labels[int(place) - 1] == "0":
                assert all(u * m + v * s + b < 0 for m, s in itertools.product(means, widths))
            else:
                m, s = [*map(Fraction, re.findall(r"= ([^,]+)", moves.get((labels, place), "")))] or point
                assert divergence(*point, m, s) <= 1 and u * m + v * s + b >= 0


def test_the_points_of_a_network_are_moved_exactly_onto_its_boundary():
    family = definable.load("relu-network")
    rough = "0.012 0, -1 0.141, -0.141 -0.13, -0.281 -0.059, -0.297 -0.054, 0.01 -0.008, 0.703 0.828, "
    rough += "-0.152 -0.127, -0.006 -0.116, -0.219 0"
    inner, outer = "-13.6 -25.9 -3.1 16.7 32.8 -4.1 -3 0.06 4.2", "0.97 -0.81 0.49 -2.27"
    centres = tuple(
        Labeling(labels, (*map(Fraction, inner.split()), *(sign * Fraction(v) for v in outer.split())))
        for labels, sign in (("0", 1), ("1", -1))
    )
    points, free = numbers(rough), (9, 1, 6, 2, 3, 7, 5, 8, 12)
    proof = Certificate("local", str(family), family.definition, points, free=free, centres=centres)
    exact, a = on_the_boundary(proof, family.definition.hypothesis, NO_LIMIT), sympy.symbols("a:13")
    for centre, determinant in zip(exact.proof.centres, exact.determinants, strict=True):
        at, scores = dict(zip(a, map(sympy.Rational, centre.parameters), strict=True)), []
        for x, y in exact.proof.points:
            units = [a[2 * j] * x + a[2 * j + 1] * y + a[6 + j] for j in range(3)]
            assert all(unit.xreplace(at) != 0 for unit in units)
            scores.append(sum(v * unit for v, unit in zip(a[9:], units) if unit.xreplace(at) > 0) + a[12])
        signs = [sympy.sign(score.xreplace(at)) for score in scores]
        assert signs == [0] * 9 + [2 * int(centre.labels) - 1]
        slopes = sympy.Matrix(scores[:9]).jacobian([a[place] for place in free])
        assert abs(slopes.xreplace(at).det()) == determinant != 0


@pytest.mark.parametrize(("test", "walls"), [("> 0", "1"), ("= 0", "2")])
def test_a_count_shows_no_test_with_another_relation(test, walls):
    family = definable.parse(f"input x, y param a, b, c hypothesis: a*x^2 + b*y + c {test}")
    text = proof_by(family, "Goldberg–Jerrum")
    assert ">= 0" not in text and walls == re.search(r"` gives (\d)", text)[1]


def test_the_degrees_of_tight_sets_are_listed():
    text = proof_by(definable.load("polynomial-tree"), "counted elimination")
    summands = re.findall(r"(\d+) times (\d+) for J", text)
    assert "total degree 202" in text and "A program" not in text
    # Six quadrics: alone, with a side and with a corner. Four pairs of them: alone and with a side.
    assert sorted((int(n), int(d)) for n, d in summands) == [(4, 12), (6, 3), (16, 4), (24, 1), (24, 2)]


def test_a_table_of_more_than_256_labelings_is_cut():
    definition = definable.load("interval").definition
    rows = [(code, (Fraction(code), Fraction(0))) for code in range(512)]
    table, note = ValueTables(Argument(definition)).table("labeling", definition.parameters, rows)
    assert len(table.rows) == 16 and "With `--full`, the table has 496 more rows" in note.text


@pytest.mark.parametrize(
    ("name", "route", "needs_lemma"),
    [
        ("two-halfspaces-r3", "polytope", False),
        ("svxy-budget-l1-r3", "linear", False),
        ("pdim-second-price-reserve", "linear", True),
    ],
)
def test_moving_terms_to_one_side_needs_no_lemma(name, route, needs_lemma):
    assert ("Lemma S3 " in proof_by(family_of(name), route)) is needs_lemma


def test_virtual_substitution_names_its_test_points():
    family = family_of("cubic-thickened")
    text = flat(
        to_text(Argument(family.definition).steps(eliminate_class(family.definition, NO_LIMIT, QUICK).reason))
    )
    assert all(
        f"`{point}`" in text.partition("test points for `x'`")[2]
        for point in ("x - 1", "x + 1", "-a[2]/(2*a[3])")
    )


def test_an_option_is_no_formula():
    assert r"\texttt{" in to_latex([Paragraph("With `--full`.")]).partition(r"\begin{document}")[2]


def test_a_bound_for_all_sizes_states_and_proves_what_it_cites(capsys, tmp_path):
    paper = tmp_path / "relu.tex"
    assert main(["explain", "relu-network", "--for", "d,h", "--time", "0", "--latex", str(paper)]) == 0
    text = flat(capsys.readouterr().out)
    cited = set(re.findall(r"(?:[Ss]tatement|Theorem|Lemma) ([A-Z]\d+)", text))
    assert {"A1", "A12", "R4"} <= cited and "A class has the exponent K" in text
    assert all(re.search(rf"\| (Theorem|Lemma) {number} \(", text) for number in cited)
    assert paper.read_text().count(r"\begin{proof}") == len(cited)


def proof_for_sizes(text, *sizes):
    family = definable.parse(text)
    return " ".join(str(ProofForSizes(family.file, family.bound_for(*sizes, time=0))).split())


def test_a_size_is_told_from_a_letter_and_each_step_to_the_dimension_is_cited():
    text = proof_for_sizes(
        "const k = 2 const m = 3 input x[k] param W[m, k], b[m], v[m], c "
        "hypothesis: dot(v, relu(W @ x + b)) + c >= 0 or c >= 7",
        "k",
        "m",
    )
    assert f"k{HAT} = k*m + m" in text and f"Π(m{HAT}) ≤ (B·m{HAT}/K)^K" in text and "B = 6*m + 18" in text
    assert "alone add 1" in text and "| Lemma A1 (" in text


def test_a_huge_base_stays_a_power():
    text = "const d = 2 input x[d] param a[50] hypothesis: all(sum(exp(a*x[1])) >= x[i]*a[1] for i in 1..d)"
    assert re.search(r"B = \(4\*d\)\*2\^\(", proof_for_sizes(text, "d"))


def test_a_proof_for_all_sizes_has_the_hypotheses_of_its_statements_and_the_grounds_of_its_parts():
    text = proof_for_sizes(
        "const d = 2 input x[d], y[d] param v[d], w[d], b, c hypothesis: "
        "(exists u[d]: norm(u - x, 2) <= 1 and dot(v, u) >= b) and "
        "(exists u[d]: norm(u - y, 2) <= 1 and dot(w, u) >= c)",
        "d",
    )
    assert all(f"| {name} (" in text for name in ("Lemma A6", "Theorem A2", "Theorem S10"))
    assert "only in one cut, which occurs once" in text and "The cut has p weights if" in text


def listed(text, points, rows, witnesses=None):
    family, size = definable.parse(text), len(numbers(points))
    labelings = tuple(Labeling(f"{i:0{size}b}", row, witnesses or {}) for i, row in enumerate(numbers(rows)))
    reread = definable.parse(str(family)).definition  # as in a certificate
    proof = Certificate("labelings", str(family), reread, numbers(points), labelings)
    return proof, Argument(family.definition)


def test_a_witness_that_is_no_move_is_spelled_out():
    proof, argument = listed(
        "input x, y param a hypothesis: "
        "(exists t: t^2 <= 1 and exp(t) + t >= a*y) and (exists t: t^2 <= 4 and exp(t) - t >= a*x)",
        "1 1",
        "9, 0",
        {0: numbers("1 2")[0]},
    )
    text = flat(to_text(ShatteredSet(proof, argument, Aids()).blocks()))
    assert "A witness has `t` = `x` and `ξ1` = `y`" in text and "`t` = 1, `ξ1` = 2" in text
    assert "exp(ξ1) - ξ1" in text and "the point itself" not in text


def test_moves_as_wide_as_the_floats_get_no_box():
    text = "input x param a hypothesis: x >= a neighborhood: abs(x' - x) <= 10^308"
    assert with_boxes(listed(text, "0", "1e309, 0")[0], NO_LIMIT) is None


def local(text, points, free, centres):
    family = definable.parse(text)
    centres = tuple(Labeling(labels, numbers(row)[0]) for labels, row in centres.items())
    proof = Certificate("local", str(family), family.definition, numbers(points), free=free, centres=centres)
    return on_the_boundary(proof, family.definition.hypothesis, NO_LIMIT)


def test_one_printed_test_is_tight_at_all_centres():
    text = "input x param a, b hypothesis: a <= x <= a + b"
    assert local(text, "0, 3", (0,), {"0": "0 1", "1": "0 5"}) is not None
    # The point 0 is the right end of one interval, and the left end of the other.
    assert local(text, "0, 3", (0,), {"0": "-1 1", "1": "0 5"}) is None


def test_the_search_for_a_boundary_keeps_its_numbers_short(monkeypatch):
    def value(term, point):
        assert all(Fraction(each).denominator < 10**20 for each in point.values())
        return rational_value(term, point)

    rational_value = exact_boundary.rational_value
    monkeypatch.setattr(exact_boundary, "rational_value", value)
    text = "input x param a, b hypothesis: a*x^60 + b*x + 1 >= 0"
    assert local(text, "1.003, -1.013", (0, 1), {"": "-3/7 1/3"}) is None


def test_the_pfaffian_count_shows_no_strict_test_as_a_weak_one():
    family = definable.parse("input x param a, b hypothesis: exp(a*x) > b*x and a*x^2 + b > 0")
    assert ">= 0" not in proof_by(family, "Pfaffian")
