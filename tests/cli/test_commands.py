"""Each command's keys, exit statuses and streams."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest

import definable

RAY = "input x param a hypothesis: x >= a"
GAMED = RAY + " neighborhood: abs(x' - x) <= 1"
TANGLED = "input x param a hypothesis: exists y: sin(y*x) + exp(y) = a*y"


def test_bound(run):
    status, _, err = outcome = run("bound halfspace-l2 --set d=4 --json --time 60")
    report = outcome.json
    assert (status, err) == (0, "")
    assert report["vc"]["lower"] == report["vc"]["upper"] == report["base"]["vc"]["upper"] == 5
    assert all(route["vc"] >= 5 if route["vc"] is not None else route["reason"] for route in report["routes"])
    for kind in ("realizable", "agnostic"):
        assert type(report["samples"][kind]) is int
        assert report["samples"][kind] >= report["samples_lower"][kind]
    assert "base" not in run("bound halfspace-l2 --base --json --time 0").json


def test_a_bound_that_does_not_exist_is_null(run):
    outcome = run("bound sine --json --time 0")
    assert (outcome.status, outcome.json["vc"]["upper"], outcome.json["samples"]["agnostic"]) == (
        0,
        None,
        None,
    )


def test_inspect_counts_scalars(run):
    found = run("inspect f --json", f="input x[3] param W[2, 3], b hypothesis: W @ x >= b").json
    assert (found["inputs"], found["parameters"]) == (3, 7)
    assert type(found["format"]) is type(found["degree"]) is int


def test_eliminate_prints_a_formula_file(run):
    status, out, err = run("eliminate f --time 60", f=GAMED)
    assert (status, err) == (0, "") and "neighborhood" not in out and "exists" not in out
    assert definable.parse(out).at(a=3).predict([1, 2, 3]).tolist() == [False, True, True]
    status, out, err = run("eliminate f --time 0.1", f=TANGLED)
    assert status == 3 and "exists" in out and err


@pytest.mark.parametrize(("labels", "status", "word"), [("01", 0, "realized"), ("10", 1, "impossible")])
def test_check(run, labels, status, word):
    outcome = run("check f p --json --time 60", f=RAY, p=f"label,x\n{labels[0]},1\n{labels[1]},2\n")
    assert (outcome.status, outcome.json["status"], outcome.err) == (status, word, "")
    found = outcome.json["parameters"]
    assert found is None if status else 1 < Fraction(found["a"]) <= 2


def test_labelings(run):
    outcome = run("labelings f p --json --time 60", f=RAY, p="2\n1\n3\n")
    assert (outcome.status, outcome.json["count"], outcome.json["complete"]) == (0, 4, True)
    for entry in outcome.json["labelings"]:
        assert entry["labels"] == "".join(
            str(int(x >= Fraction(entry["parameters"]["a"]))) for x in (2, 1, 3)
        )
    assert run("labelings f p --count --time 60") == (0, "4\n", "")


def test_shatter_and_verify(run):
    found = run("shatter interval --out c --json --time 60")
    assert (found.status, found.json["size"], len(found.json["points"])) == (0, 2, 2)
    assert {entry["labels"] for entry in found.json["labelings"]} == {"00", "01", "10", "11"}
    checked = run("verify c --json --time 60")
    assert (checked.status, checked.json["valid"]) == (0, True)
    forged = json.loads(Path("c").read_text())
    forged["points"][0] = forged["points"][1]
    checked = run("verify forged --json --time 60", forged=json.dumps(forged))
    assert (checked.status, checked.json["valid"]) == (1, False)
    checked = run("verify c --json --time 0")
    assert (checked.status, checked.json["valid"]) == (3, None)
    refuted = run("shatter interval --size 3 --out none --json --time 60")
    assert refuted.status == 1 and refuted.json["size"] < 3 and not Path("none").exists()


def test_a_certificate_of_a_formula_that_is_huge_written_out(run):
    chain = " <-> ".join(f"x > a + {i}" for i in range(60))
    run("shatter f --size 0 --out c --time 60", f=f"input x param a hypothesis: {chain}")
    assert run("verify c --json --time 60").json["valid"] is True


@pytest.mark.parametrize("params", ['{"a":2.5}', '{"a":"5/2"}', "saved"])
def test_predict(run, params):
    saved = '\ufeff{"status": "realized",\r\n "parameters": {"a": "5/2"}}'
    status, out, err = run(f"predict f p --params {params}", f=GAMED, p="x\n1\n2\n3\n", saved=saved)
    rows = [(row["label"], row["status"]) for row in csv.DictReader(out.splitlines())]
    assert (status, err, rows) == (0, "", [("0", "impossible"), ("1", "moved"), ("1", "accepted")])


def test_explain_writes_its_files(run):
    status, out, err = run("explain f --time 0 --latex e.tex", f=RAY)
    assert (status, err) == (0, "wrote e.tex\n") and "VC" in out
    assert r"\end{document}" in Path("e.tex").read_text(encoding="utf-8")


def test_matrix(run):
    outcome = run("matrix t --json --time 60", t="p;q\r\n1;1\r\n1;0\r\n0;1\r\n0;0\r\n")
    keys = "vc dual_vc littlestone s_min s_max eluder height sw_height sign_rank index coindex lr"
    assert outcome.status == 0 and "row 1" in outcome.err
    assert all({"lower", "upper"} <= outcome.json[key].keys() for key in keys.split())
    assert outcome.json["vc"]["lower"] == outcome.json["vc"]["upper"] == 2


def test_examples(run):
    assert "halfspace-l2" in run("examples").out
    assert definable.parse(run("examples disk").out) == definable.load("disk")


@pytest.mark.parametrize(
    "line", ["check f p --labels 010", "labelings f p", "shatter f --size 3", "eliminate f"]
)
def test_undecided_commands_print_json(run, line):
    outcome = run(f"{line} --json --time 0", f=TANGLED, p="1\n2\n3\n")
    assert outcome.status == 3 and outcome.json
