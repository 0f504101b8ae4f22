import json
import pickle
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest

import definable
from definable.bounds.outcome import Bound, RouteResult
from definable.cli.main import main
from definable.document.blocks import Math, Step
from definable.document.letters import HAT
from definable.document.text import to_text
from definable.reason import Reason
from definable.teach.steps import Argument, sentence
from definable.teach.theory import quoted


def flat(text):
    return " ".join(str(text).replace(HAT, "").split())


def every_reason(reason):
    yield reason
    for step in reason.steps:
        yield from every_reason(step)


def test_it_shows_the_whole_argument(gamed_intervals):
    report, text = gamed_intervals.report, flat(gamed_intervals)
    assert (report.vc.lower, report.vc.upper) == (2, 2)
    elimination = next(route for route in report.routes if route.name == "elimination")
    for root in (report.winner.outcome.reason, report.lower_reason, elimination.outcome.reason.steps[0]):
        for reason in every_reason(root):
            for part in (reason.claim, reason.theorem, *reason.conditions):
                assert flat(part).rstrip(".").lower() in text.lower()
            if reason.by:
                assert flat(to_text(quoted(reason.by.number).statement)) in text.replace("| ", "")
    inspection = gamed_intervals.inspection
    for part in ("exists x'", f"Format {inspection.format}", f"Degree {inspection.degree}"):
        assert part in text
    assert f"{report.samples.realizable} examples suffice" in text
    assert all(f" {labels} " in text for labels in ("00", "01", "10", "11"))


def test_it_reads_the_report_and_does_not_calculate_again():
    report = definable.load("sine").bound(time=0)
    reason = Reason("VC ≤ 77", "A made-up theorem.", ("a made-up condition",), steps=(Reason("A premise"),))
    text = flat(definable.explain(report.with_routes([RouteResult("made up", Bound(reason, 77))])))
    assert "Step 1. A premise. Step 2. VC ≤ 77. From: Step 1. Why: A made-up theorem." in text


def test_the_crossing_of_the_growth_bound_is_spelled_out():
    report = definable.load("rectangle").bound(time=0)
    counted = tuple(route for route in report.routes if route.name == "Goldberg–Jerrum")
    m = counted[0].vc + 1
    text = flat(definable.explain(replace(report, routes=counted)))
    assert f"At m = {m} the bound on Π(m) is {(m + 1) ** 4:,}, which is below 2^{m} = {2**m:,}" in text


def test_no_bound_is_not_passed_off_as_one():
    text = flat(definable.explain(definable.load("sine"), time=0))
    assert "not tame" in text and "No size is proved to suffice" in text and "VC ≤" not in text


def test_a_shared_step_is_written_once_and_a_long_proof_keeps_its_conclusion():
    argument, shared = Argument(definable.load("interval").definition), Reason("shared")
    top = Reason("top", steps=(Reason("left", steps=(shared,)), Reason("right", steps=(shared,))))
    assert [step.claim for step in argument.steps(top)] == ["Shared.", "Left.", "Right.", "Top."]
    chain = shared
    for number in range(5000):
        chain = Reason(f"link {number}", steps=(chain,))
    blocks = argument.steps(chain)
    assert len(blocks) < 100 and isinstance(blocks[-1], Step) and "4,940 more" in to_text(blocks)
    assert blocks[-1].claim == "Link 4999."


def test_symbols_keep_their_case():
    for text in ("k = 3.", "φ(a) is linear.", "x'[1] is free.", "a ≤ b."):
        assert sentence(text) == text


def test_accuracy_applies_to_a_given_report():
    family = definable.load("halfspace-l2")
    explained = definable.explain(family.bound(time=0), eps=Fraction(1, 100)).report
    direct = family.bound(eps=Fraction(1, 100), time=0)
    assert (explained.samples, explained.base.samples) == (direct.samples, direct.base.samples)


def test_it_pickles(gamed_intervals):
    copy = pickle.loads(pickle.dumps(gamed_intervals))
    assert str(copy) == str(gamed_intervals) and len(repr(copy)) < 60


@pytest.mark.parametrize("arguments", [{"subject": "halfspace"}, {"eps": 2}, {"time": -1}])
def test_bad_arguments(arguments):
    with pytest.raises(definable.InputError):
        definable.explain(**{"subject": definable.load("interval")} | arguments)


def test_the_command_writes_both_files(tmp_path, capsys):
    page, paper = tmp_path / "page.html", tmp_path / "paper.tex"
    assert main(["explain", "disk", "--time", "0", "--json", "--html", str(page), "--latex", str(paper)]) == 0
    assert json.loads(capsys.readouterr().out)["vc"]["upper"] == 3
    assert "data:image/svg+xml" in page.read_text("utf-8") and r"\end{document}" in paper.read_text("ascii")


def test_the_command_does_not_overwrite_its_input(tmp_path):
    source = tmp_path / "class.dfn"
    source.write_text("input x param a hypothesis: x >= a")
    assert main(["explain", str(source), "--html", str(source)]) == 2
    assert source.read_text().startswith("input x")


def test_without_matplotlib_the_page_has_no_pictures_and_says_why(tmp_path):
    script = (
        "import sys; sys.modules['matplotlib'] = None; from definable.cli.main import main;"
        "sys.exit(main(['explain', 'interval', '--time', '0', '--html', sys.argv[1]]))"
    )
    page = tmp_path / "page.html"
    run = subprocess.run([sys.executable, "-c", script, page], capture_output=True, encoding="utf-8")
    assert run.returncode == 0 and "[plot]" in run.stderr
    assert "<math>" in page.read_text("utf-8") and "<img" not in page.read_text("utf-8")


def test_notebook_displays():
    family = definable.load("halfspace-l2")
    assert [type(block) for block in family.blocks()].count(Math) == 2
    assert "<math>" in family._repr_html_() and "<math>" in family.at(w=[1, 2], b=0)._repr_html_()
    assert "<table>" in family.bound(time=0)._repr_html_()
    assert "<td>10</td>" in definable.load("interval").labelings([[0], [1]], time=120)._repr_html_()
    grid = definable.SignMatrix(["+-*", "++-"])._repr_html_()
    assert [grid.count(f'class="{kind}"') for kind in ("plus", "minus", "star")] == [3, 2, 1]
