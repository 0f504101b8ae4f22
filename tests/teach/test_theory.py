"""The theory pages, the table of their statements, and the proofs that `explain` prints from them."""

import importlib
import re
import tomllib
from pathlib import Path

import pytest

import definable
from definable.document.blocks import Paragraph
from definable.document.latex import to_latex
from definable.teach.theory import definitions_for, page_text, quoted, references, statements_on
from definable.theorems import BY_NUMBER, PAGES

CLASSES = {
    name: entry
    for file in ("corpus.toml", "research.toml")
    for name, entry in tomllib.loads((Path(__file__).parents[1] / file).read_text(encoding="utf-8")).items()
    if entry["vc"] != "infinite"
}


def explained(name):
    return " ".join(str(definable.explain(definable.parse(CLASSES[name]["formula"]), time=0)).split())


def test_the_table_and_the_pages_have_the_same_statements():
    found = {each.number: each.title for page in PAGES.values() for each in statements_on(page).values()}
    assert found == {number: row.title for number, row in BY_NUMBER.items()}
    assert all(quoted(number).statement and quoted(number).proof for number in found)


@pytest.mark.parametrize("page", PAGES.values())
def test_each_statement_has_an_example_and_names_a_function_that_exists(page):
    text = page_text(page)
    assert set(re.findall(r"(?:Theorem|Lemma) ([A-Z][0-9]+)", text)) <= set(BY_NUMBER)
    assert not re.search(r"^\*\*(Theorem|Lemma)(?! [A-Z][0-9]+ \()", text, re.MULTILINE)
    for section in re.split(r"^\*\*(?:Theorem|Lemma) ", text, flags=re.MULTILINE)[1:]:
        assert "*Example.*" in section and "*Code:*" in section, section[:40]
    for path in re.findall(r"`((?:analysis|bounds|certificates|eliminate|sizes)(?:\.\w+){2,})`", text):
        module, _, name = path.rpartition(".")
        assert hasattr(importlib.import_module(f"definable.{module}"), name), path
    assert set(re.findall(r"\[([^\]]+)\]\(bibliography\.md\)", text)) - set(references()) <= {
        "published results"
    }


def test_a_word_is_defined_before_the_definitions_that_use_it():
    words = definitions_for("a literal")
    assert [text.split()[1] for text in words if text.split()[1] in ("test", "cut", "literal")] == [
        "test",
        "cut",
        "literal",
    ]
    assert not any("Pfaffian" in text for text in definitions_for("two chains"))
    assert not any("tree" in text for text in definitions_for("a test is split"))
    assert any("oblique" in text for text in definitions_for("a split of a tree"))


def test_the_reasons_that_a_reader_needs_are_given():
    assert "four color theorem gives" in explained("two-halfspaces-r3")
    assert re.search(r"Descartes.* at most 2 times.*n = 3 real powers", explained("trinomials"))
    assert "which is this project's own" in explained("svxy-budget-l1-r3")
    assert re.search(r"These do not apply: [^.:]+\. [^.]+\.$", explained("mohri-interval-and-ray"))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("Then Π(m) ≤ Σ_{i≤r} C(m, i).", r"Then $\Pi(m)\le\sum_{i\le r}C(m,i)$."),
        ("Take a point x_1, and a ∈ ℝ^k.", r"Take a point $x_{1}$, and $a\in\mathbb{R}^{k}$."),
        ("So 2^(n − 1) ≥ m² (by Lemma S2).", r"So $2^{n-1}\ge m^{2}$ (by Lemma S2)."),
        ("Use `x[1] >= a` in the `where`.", r"Use $x_{1}\ge a$ in the \texttt{where}."),
    ],
)
def test_sentences_are_set_in_mathematics_mode(text, latex):
    def plain(source):
        return re.sub(r"\\allowbreak|\\penalty500|\s", "", source)

    assert plain(latex) in plain(to_latex([Paragraph(text)]))


def test_the_paper_has_one_theorem_and_cites_its_sources():
    paper = definable.explain(definable.load("halfspace-l2"), time=0).to_latex()
    assert paper.count(r"\begin{theorem}") == 1 and "do not apply" not in paper
    cited = set(re.findall(r"\\cite\{(\w+)\}", paper))
    assert "Dud" in cited and cited == set(re.findall(r"\\bibitem\[\w+\]\{(\w+)\}", paper))
