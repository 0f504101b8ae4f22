import random
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import definable
from definable.document.blocks import (
    Bibliography,
    Bullets,
    Code,
    Heading,
    Math,
    Paragraph,
    Step,
    Table,
)
from definable.document.formulas import formula_block
from definable.document.html import to_fragment
from definable.document.latex import to_latex
from definable.document.mathml import to_mathml
from definable.document.typeset import typeset
from definable.language.bundled import example_names
from definable.teach.steps import Argument
from definable.teach.theory import references
from definable.theorems import BY_NUMBER

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def mathml(text):
    return ElementTree.fromstring(f"<div>{to_mathml(typeset(text)).replace('<wbr>', '')}</div>")


def as_python(element):
    """Reads MathML as a person would, with no knowledge of how it was made."""
    parts = [as_python(child) for child in element]
    match element.tag:
        case "mfrac":
            return f"(({parts[0]})/({parts[1]}))"
        case "msup":
            return f"{parts[0]}**({parts[1]})"
        case "msqrt":
            return f"(({parts[0]})**0.5)"
        case "mspace":
            return "*"
    return (element.text or "").replace("−", "-").replace("·", "*") + "".join(parts)


def random_term(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "a", "2", "7/3", "-5"])
    left, right = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    forms = [
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} / (1 + ({})^2))",
        "sqrt(1 + ({} - {})^2)",
        "(-{} * {})",
    ]
    return rng.choice(forms).format(left, right)


@pytest.mark.parametrize("seed", range(60))
def test_typeset_terms_keep_their_value(seed):
    source = random_term(random.Random(seed), 2 + seed % 3)
    definition = definable.parse(f"input x, y, z param a hypothesis: {source} = z").definition
    text = formula_block(definition.hypothesis, definition).text
    values = {"x": 0.7, "y": -1.3, "a": 2.1, "sqrt": lambda t: t**0.5}
    values["z"] = eval(source.replace("^", "**"), values)
    sides = [eval(side, values) for side in as_python(mathml(text)).split("=")]
    assert sides[0] == pytest.approx(sides[1])


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("norm(x' - x, inf) <= 1/2", r"\mathopen\Vert x^{\prime }-x\mathclose\Vert _{\infty}"),
        ("sum((x - c)^2)", r"\mathopen\Vert x-c\mathclose\Vert _{2}^{2}"),
        ("W[1, 2]^2", "W_{1,2}^{2}"),
        ("x'^2", r"{\mathopen(x^{\prime }\mathclose)}^{2}"),
        ("u2 + u_3", "u_{2}+u_{3}"),
        ("u2 + u[2]", r"\textit{u2}+u_{2}"),
        ("u2 + u_2", r"\textit{u2}+\textit{u\_2}"),
        ("age*debt", r"\textit{age}\cdot \textit{debt}"),
        ("exists y[2, 3]: not y > 0", r"\exists y\in \mathbb{R}^{2\times 3}\colon \,\neg \mathopen(y>0"),
        ("def F_(y) = y > 0\nF_(x) or true", r"F_{1}\mathopen(x\mathclose)\,\vee"),
    ],
)
def test_notation(text, latex):
    def plain(source):
        return re.sub(r"\\allowbreak|[\s{}]", "", source)

    assert plain(latex) in plain(to_latex([Math(text)]))


def test_sentences_get_scripts_but_names_stay_whole():
    html = to_fragment([Paragraph("Σ_{i≤4} in R^k with g_0, monthly_income, x_position and <b>")])
    assert (
        "Σ<sub>i≤4</sub> in R<sup>k</sup> with g<sub>0</sub>, monthly_income, x_position and &lt;b&gt;"
        in html
    )


def test_a_formula_that_is_too_deep_is_shown_as_text():
    assert "<pre>exp(exp(" in to_fragment([Math("exp(" * 500 + "x" + ")" * 500)])


def compiled(latex, folder):
    (folder / "paper.tex").write_text(latex, encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    return (folder / "paper.log").read_text(errors="replace")


@needs_latex
def test_explanations_compile_and_fit_the_page(awkward, gamed_intervals, tmp_path):
    blocks = [*awkward.blocks(), *gamed_intervals.blocks()]
    for name in example_names():
        blocks += definable.load(name).inspect().blocks()
    blocks.append(Table([f"θ[{i}]" for i in range(13)], [["-123456/7890123"] * 13]))
    blocks.append(Math(f"x >= {'1234567890' * 30}"))
    log = compiled(to_latex(blocks), tmp_path)
    assert "Overfull \\hbox" not in log and "Missing character" not in log
    assert "U+6536 U+5165" in awkward.to_latex()


@needs_latex
def test_every_statement_and_proof_compiles_and_so_does_a_paper(gamed_intervals, tmp_path):
    # Each letter that this class uses gets a hat.
    argument = Argument(definable.parse("input x, t, i, λ param a, c, r, T hypothesis: x >= a").definition)
    blocks = [block for number in BY_NUMBER for block in (argument.stated(number), argument.proof(number))]
    for latex in (to_latex([*blocks, Bibliography(list(references().values()))]), gamed_intervals.to_latex()):
        assert "Missing character" not in compiled(latex, tmp_path) and "U+" not in latex


@needs_latex
def test_any_character_stays_text_in_latex(tmp_path):
    codes = [*range(0x250), *range(0x370, 0x430), *range(0x1D2C, 0x1D6B), *range(0x2000, 0x2300), 0x1F600]
    texts = ["".join(map(chr, codes[start : start + 40])) for start in range(0, len(codes), 40)]
    blocks = []
    for text in [*texts, "[a]", "*", "^^5c", r"\missing{41}"]:
        blocks += [
            Heading(text),
            Paragraph(text),
            Bullets([text]),
            Code(text),
            Step(text, text, [(text, text)]),
        ]
        blocks.append(Table([text], [[text], [text]]))
    blocks += [Math(f"{name}'[1]^2 >= {name}") for name in map(chr, codes) if name.isidentifier()]
    assert "Missing character" not in compiled(to_latex(blocks), tmp_path)


@pytest.mark.parametrize("width", [1100, 360])
@pytest.mark.parametrize(("name", "pictures"), [("awkward", 2), ("gamed_intervals", 4)])
def test_the_page_in_a_browser(browser, request, name, pictures, width, tmp_path):
    explanation, path = request.getfixturevalue(name), tmp_path / "page.html"
    path.write_text(explanation.to_html(), encoding="utf-8")
    page, requests, faults = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
    page.on("request", lambda sent: requests.append(sent.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto(path.as_uri(), timeout=120_000)

    def each(selector, expression):
        return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")

    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not faults and not each("script", "1")
    title = explanation.report.definition.title
    assert each("h1", "e.textContent") == [title]
    assert each("img", "e.naturalWidth > 0") == [True] * pictures
    assert not re.search(r"\\[a-zA-Z]|[_^]\{|\$", page.inner_text("main").replace(title, ""))
    assert min(each("math", "e.getBoundingClientRect().width")) > 0
    assert max(each("html, .formula", "e.scrollWidth - e.clientWidth")) <= 1
    page.close()
