"""What a reader needs of every printed proof, checked from its text alone."""

import math
import random
import re
import tomllib
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import definable
from definable.analysis.scalings import free_scales, scale_exponents
from definable.bounds.outcome import Bound
from definable.cli.main import main
from definable.document.blocks import Assertion, Math, Proof, Step, Table
from definable.document.latex import to_latex
from definable.document.letters import HAT, with_hats
from definable.document.text import to_text
from definable.logic.evaluate import Evaluator
from definable.syntax.keywords import KEYWORDS
from definable.teach.aids import NO_AIDS
from definable.teach.steps import Argument
from definable.teach.theory import page_text
from definable.theorems import PAGES
from tests.generated.drawing import random_class, random_file

CLASSES = {
    name: entry
    for file in ("corpus.toml", "more_classes.toml", "research.toml", "literature.toml")
    for name, entry in tomllib.loads((Path(__file__).parents[1] / file).read_text(encoding="utf-8")).items()
    if entry["vc"] != "infinite"
}
BUILT = {
    "whole numbers": lambda: definable.halfspaces(3).under(definable.ball(2, p=1) & definable.integer(0, 1)),
    "boxed ball": lambda: definable.halfspaces(4).under(definable.ball(1) & definable.bounded(0, 5)),
    "earth mover": lambda: definable.halfspaces(4).under(definable.earth_mover("0.1")),
    "forest": lambda: definable.forests(3, 2, 2).under(definable.ball(1)),
    "network": lambda: definable.load("relu-network"),
    "real powers": lambda: definable.load("fewnomial-lp"),
    "divergence": lambda: definable.load("simplex-kl"),
}


def family_of(name):
    return BUILT[name]() if name in BUILT else definable.parse(CLASSES[name]["formula"])


def flat(text):
    return " ".join(str(text).replace(HAT, "").split())


def words_of(step):
    return " ".join([step.claim, *(text for _, text in step.notes)])


def regions(k, *walls):
    """The coefficient of w^k in the series of Theorem R2."""
    series = [1] * (k + 1)
    for count, degree in walls:
        factor = [
            sum(
                math.comb(count, i) * math.comb(count + n - i - 1, n - i) * (degree - 1) ** (n - i)
                for i in range(n + 1)
            )
            for n in range(k + 1)
        ]
        series = [sum(series[i] * factor[n - i] for i in range(n + 1)) for n in range(k + 1)]
    return series[k]


def power_of_two(bits):
    return math.ceil(2 ** (bits % 1 + 40)) << int(bits) >> 40


def log2_of(growth, m):
    """The value of a printed bound, read as a reader would. None for the recursion over subtrees."""
    if "recursion" in growth or "…" in growth or "[" in growth:
        return None
    text = growth.replace("·", "*").replace("−", "-")
    text = re.sub(r"2\^(\d+\.\d+)", r"two(\1)", text)
    text = re.sub(r"[\d.]+e\d+", r"int(Fraction('\g<0>'))", text).replace("^", "**")
    text = re.sub(r"Σ_\{i≤(\d+)\} C\(([^,]+), i\)", r"sum(C(\2, i) for i in range(\1 + 1))", text)
    text = re.sub(r"(?<=[;,] )([\d*m +]+) of degree (\d+)", r"(\1, \2)", text).replace(";", ",")
    return math.log2(
        eval(text, {"m": m, "C": math.comb, "R": regions, "two": power_of_two, "Fraction": Fraction})
    )


def check_names(blocks, source):
    known = set(re.findall(r"[^\W\d]\w*", source)) | KEYWORDS | {"root"}
    for block in blocks:
        shown = [block.text] if isinstance(block, Math) else []
        if isinstance(block, Step):
            known.update(re.findall(r"`(\w+)`", dict(block.notes).get("Notation", "")))
            shown = re.findall(r"`([^`]+)`", words_of(block))
        for text in shown:
            binders = " ".join(re.findall(r"(?:exists|forall) [^:]*|def [^=]*", text))
            assert set(re.findall(r"[^\W\d]\w*", text)) <= known | set(re.findall(r"\w+", binders)), text


def check_references(blocks):
    steps, used = [block for block in blocks if isinstance(block, Step)], set()
    for number, step in enumerate(steps, 1):
        notes = dict(step.notes)
        premises = [int(each) for each in re.findall(r"\d+", notes.get("From", ""))]
        assert step.label == f"Step {number}" and all(0 < each < number for each in premises), step
        assert "By" in notes or "Why" in notes or step.claim.startswith("Fix one point"), step
        used.update(premises)
    text = to_text(blocks)
    assert "left out." in text or used == set(range(1, len(steps))), "a step leads nowhere"
    assert set(re.findall(r"\(F\d+\)", text)) == {block.tag for block in blocks if isinstance(block, Math)}
    stated = {block.number for block in blocks if isinstance(block, Assertion)}
    assert set(re.findall(r"(?:Theorem|Lemma) ([A-Z]\d+)", flat(text))) <= stated


def check_letters(blocks, definition):
    """Outside backticks, a name of the class stands only for itself."""
    declarations = (*definition.input_declarations, *definition.parameter_declarations)
    letters = "".join(each.name for each in declarations if len(each.name) == 1 and each.name not in "xaAe")
    for block in blocks if letters else ():
        text = (
            words_of(block)
            if isinstance(block, Step)
            else to_text([block]) * isinstance(block, Assertion | Proof)
        )
        assert not re.search(rf"(?<![\w'’])[{letters}](?![\w{HAT}])", re.sub("`[^`]*`", "", text)), text


def check_crossing(steps):
    """Whether the last step found its m from a bound on Π that can be recomputed."""
    last = flat(words_of(steps[-1]))
    if not (
        found := re.search(
            r"At m = (\d+) the bound on Π\(m\) is (?:at most .*?2\^([\d.]+), which|([\d,]+),)", last
        )
    ):
        return False
    chosen = re.search(r"Of those bounds, take (.*?)\. At m", last)
    growth = chosen[1] if chosen else re.search(r"Π\(m\) ≤ (.*?)(?:, for .*)?\.$", flat(steps[-2].claim))[1]
    if (bits := log2_of(growth, m := int(found[1]))) is None:
        return False
    printed = float(found[2]) if found[2] else math.log2(int(found[3].replace(",", "")))
    assert bits <= printed + 1e-5 and printed < m and last.startswith(f"VC ≤ {m - 1}"), (growth, last)
    return True


def check_routes(family, least=0):
    """How many routes were read. No step may put the whole class below `least`."""
    routes = [route.outcome for route in family.bound(time=0).routes if isinstance(route.outcome, Bound)]
    for bound in routes:
        blocks = Argument(family.definition).steps(bound.derivation)
        check_names(blocks, str(family) + " level" * (family.definition.statement == "value"))
        check_references(blocks)
        check_letters(blocks, family.definition)
        steps = [block for block in blocks if isinstance(block, Step)]
        check_crossing(steps)
        for step in steps:
            if bounded := re.match(r"VC ≤ (?:.* = )?(\d+)\.$", step.claim):
                assert int(bounded[1]) >= least, step
    return len(routes)


@pytest.mark.parametrize("name", [*CLASSES, *BUILT])
def test_every_route_prints_a_proof_that_can_be_followed(name):
    assert check_routes(family_of(name), CLASSES[name]["vc"][0] if name in CLASSES else 0)


def test_so_do_the_routes_on_random_classes():
    proofs = 0
    for seed in range(15):
        with suppress(definable.InputError):
            proofs += check_routes(random_class(*random_file(random.Random(seed))))
    assert proofs >= 20


@pytest.mark.parametrize(
    "name", ["network", "real powers", "forest", "boxed ball", "svxy-signed-preferences"]
)
def test_the_crossing_of_a_count_is_recomputed(name):
    report = family_of(name).bound(time=0)
    blocks = Argument(report.definition).steps(report.winner.outcome.derivation)
    assert check_crossing([block for block in blocks if isinstance(block, Step)])


def growth_and_log(text, name):
    growth, points, log = re.search(
        rf"The bound (.*?), taken at (\d+) points, gives ln Π\({name}\) ≤ ([\d.]+)\.", text
    ).groups()
    assert log2_of(growth, int(points)) * math.log(2) <= float(log) + 1e-5
    return growth, int(points), float(log)


@pytest.mark.parametrize(
    ("name", "eps", "delta"),
    [
        ("halfplane-l2", "0.05", "0.05"),
        ("rectangle", "0.01", "0.001"),
        ("network", "0.2", "0.3"),
        ("real powers", "0.1", "0.05"),
    ],
)
def test_the_sample_sizes_can_be_recomputed(name, eps, delta):
    explanation = definable.explain(family_of(name), Fraction(eps), Fraction(delta), time=0)
    steps = [block for block in explanation.blocks() if isinstance(block, Step)]
    realizable, agnostic = (flat(words_of(step)) for step in steps if "examples suffice" in step.claim)
    m, g, r = map(
        int,
        re.search(r"m = (\d+), the ghost sample has g = (\d+) examples, and r = (\d+)", realizable).groups(),
    )
    growth, points, log = growth_and_log(realizable, r"m \+ g")
    assert (m, points, r) == (explanation.report.samples.realizable, m + g, math.floor(Fraction(eps) * g))
    assert math.log(2 / float(delta)) + log <= sum(math.log((m + g - i) / (g - i)) for i in range(r))
    premise = steps[int(re.search(r"Step (\d+)", realizable)[1]) - 1]
    assert premise.claim.startswith("Π(m) ≤") and growth in flat(premise.claim)
    m, g, first = map(
        float, re.search(r"m = (\d+), .* g = (\d+) examples, δ_1 = ([\d.]+) and", agnostic).groups()
    )
    _, points, log = growth_and_log(agnostic, r"m \+ g")
    assert (m, points, g % m) == (explanation.report.samples.agnostic, m + g, 0)
    uniform, single = log + math.log(2 / first), -math.log(float(delta) - first)
    assert 1 / g + (m + g) / g * math.sqrt(uniform / (2 * m)) + math.sqrt(single / (2 * m)) <= float(eps)


def test_the_sizes_for_values_can_be_recomputed():
    family = definable.parse("input x param a, b value: a*x + b")
    blocks = definable.explain(family, range=(0, 2), time=0).blocks()
    texts = [
        flat(words_of(block)) for block in blocks if isinstance(block, Step) and "every mean" in block.claim
    ]
    for text, gap in zip(texts, (0.05, 0.025), strict=True):
        _, m, log = growth_and_log(text, "m")
        assert text.startswith(f"{m} examples")
        assert 2 * (math.sqrt(2 * (log + math.log(2)) / m) + math.sqrt(math.log(20) / (2 * m))) <= gap


def tables(explanation):
    return {block.header[0]: block for block in explanation.blocks() if isinstance(block, Table)}


def test_a_strategic_table_is_checked_by_putting_numbers_into_a_printed_formula():
    explanation = definable.load("adversarial-loss").explain(time=120)
    blocks, found = explanation.blocks(), tables(explanation)
    tag = re.search(r"put the point and the parameters into (\(F\d+\))", flat(explanation))[1]
    text = next(block.text for block in blocks if isinstance(block, Math) and block.tag == tag)
    printed = definable.parse(f"input x[3], y param w[3], b hypothesis: {text}").definition
    assert "exists" not in text and len(found["labeling"].rows) == 16
    for labels, *values in found["labeling"].rows:
        for label, (_, *point) in zip(labels, found["point"].rows, strict=True):
            numbers = dict(zip(printed.inputs + printed.parameters, map(Fraction, point + values)))
            assert Evaluator(printed.hypothesis).holds(numbers) is (label == "1")


def test_without_an_elimination_the_printed_witnesses_are_accepted_moves():
    blocks = replace(definable.load("halfspace-l2").explain(time=120), aids=NO_AIDS).blocks()
    points, labelings, *others = (block for block in blocks if isinstance(block, Table) and block.header[0])
    moves = {
        (labels, place): text
        for table in others
        if "witness" in table.header
        for labels, place, text in table.rows
    }
    for labels, *values in labelings.rows:
        *w, b = map(Fraction, values)
        for place, *point in (row for row, label in zip(points.rows, labels) if label == "1"):
            x = list(map(Fraction, point))
            y = list(map(Fraction, re.findall(r"= ([^,]+)", moves.get((labels, place), "")))) or x
            assert (y[0] - x[0]) ** 2 + (y[1] - x[1]) ** 2 <= Fraction(1, 4) and w[0] * y[0] + w[1] * y[
                1
            ] + b >= 0
    assert "A witness is the point itself" in flat(to_text(blocks))


def test_a_long_table_gives_way_to_a_rule_or_is_printed_whole(capsys):
    report = definable.halfspaces(6).bound(time=120)
    assert re.search(r"Theorem L1.* determinant -?[1-9]", flat(definable.explain(report, time=120)))
    short, whole = (definable.explain(report, time=0, full=full) for full in (False, True))
    halves = [row[start : start + 2] for start in (0, 2) for row in tables(short)["labeling"].rows]
    assert halves == [[labels, ", ".join(values)] for labels, *values in tables(whole)["labeling"].rows]
    assert len(halves) == 128 and "--full" not in str(short) + str(whole)
    assert "The labelings" in short.to_latex().partition(r"\end{theorem}")[2]
    assert main(["explain", "interval", "--time", "0", "--full"]) == 0 and "Step 2" in capsys.readouterr().out


def test_groups_of_points_show_their_settings():
    explanation = definable.parse("input x[7] param lo[7], hi[7] hypothesis: lo <= x <= hi").explain(time=120)
    assert "Theorem L4" in flat(explanation) and len(tables(explanation)["points"].rows) == 28


@pytest.mark.parametrize("name", ["relu-network", "polynomial-tree", "sigmoid-network"])
def test_the_printed_scales_change_no_label(name):
    definition = definable.load(name).definition
    formula, variables = definition.hypothesis, definition.inputs + definition.parameters
    scales = scale_exponents(formula, chosen := free_scales(formula))
    assert chosen and all(scales[a].get(b, 0) == (a is b) for a in chosen for b in chosen)
    for exponents in scales.values():
        for seed in range(10):
            values = {
                v: Fraction((37 * seed + 11) * (j + 3) ** 3 % 19 - 9, 4) for j, v in enumerate(variables)
            }
            scaled = {v: value * Fraction(7) ** exponents.get(v, 0) for v, value in values.items()}
            assert Evaluator(formula).holds(values) is Evaluator(formula).holds(scaled)
    assert "(1 on `v[1]`; −1 on `W[1, 1]`, `W[1, 2]`, `b[1]`)" in flat(
        definable.load("relu-network").explain(time=0)
    )


def test_one_parameter_names_the_term_along_which_it_counts():
    family = definable.parse("input x, y param a hypothesis: x*a^2 + y*a^2 >= 1 or x*a^2 <= y")
    route = next(route for route in family.bound(time=0).routes if route.name == "one score")
    text = flat(to_text(Argument(family.definition, states=False).steps(route.outcome.derivation)))
    assert "s is `a^2`" in text


def test_a_rewriting_comes_before_the_steps_about_its_result():
    claims = [
        flat(block.claim)
        for block in definable.load("adversarial-loss").explain(time=0).blocks()
        if isinstance(block, Step)
    ]
    glued = next(place for place, claim in enumerate(claims) if "are one cut" in claim)
    assert not any("VC ≤" in claim for claim in claims[:glued]) and claims[glued + 1].startswith("VC ≤ 4")


@pytest.mark.parametrize(
    ("text", "hatted"),
    [
        ("Take a point, and φ(a) for a ∈ A.", "Take a point, and φ(a^) for a^ ∈ A^."),
        (
            "A rank r of `r` in R's Lemma S1, with 2r and r_i.",
            "A rank r^ of `r` in R's Lemma S1, with 2r^ and r^_i^.",
        ),
        ("So dᵢ < e^e_j, or 1e5.", "So d_i^ < e^e^_j, or 1e5."),
    ],
)
def test_only_letters_get_hats(text, hatted):
    assert with_hats(text, "aAries").replace(HAT, "^") == hatted


def test_a_hat_is_typeset():
    paper = definable.load("disk").explain(time=0).to_latex()
    assert r"\hat{r}" in paper and "missing" not in paper and r"\standin{" not in paper
    assert r"\textup{(F1)}" in to_latex([Math("x >= a", "(F1)")])


def test_no_statement_uses_the_letters_of_new_variables():
    assert not any(re.search("[ζκξ]", page_text(page)) for page in PAGES.values())
