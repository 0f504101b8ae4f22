import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

from definable.errors import InputError
from definable.language.arrays import by_element
from definable.language.classifier_functions import UNRESERVED
from definable.runtime.methods import drop
from definable.syntax import build, subgraph
from tests.generated import checks
from tests.generated.drawing import random_class, random_file
from tests.support.patterns import assert_agreement

FLOORS = {
    "bound: exact": 1,
    "labelings: complete": 2,
    "eliminate: complete": 1,
    "best response: compared": 10,
    "check: compared": 4,
    "eliminate: compared": 10,
    "growth: compared": 5,
    "labelings: compared": 10,
    "matrix: compared": 2,
    "meaning: compared": 10,
    "files with loss": 1,
    "files with value": 1,
    "no set above the bound: compared": 1,
    "predict: compared": 10,
    "witness: compared": 10,
}


def test_drawn_files_give_no_finding():
    def compare(_, seed, counts, seconds):
        return checks.findings(seed, counts, seconds / 20)

    assert_agreement(compare, None, range(32), FLOORS)


def test_nearly_every_drawn_file_is_valid():
    valid = 0
    for seed in range(200):
        with suppress(InputError):
            valid += bool(random_class(*random_file(random.Random(seed))))
    assert valid >= 190


def _last_best(vector):
    return build.sub(
        build.num(len(vector) + 1), UNRESERVED["argmin"][2]([build.neg(t) for t in vector[::-1]])
    )


@pytest.mark.parametrize(
    ("table", "name", "wrong"),
    [
        (
            UNRESERVED,
            "sign",
            (None, "", partial(by_element, lambda t: build.if_(build.gt(t), build.ONE, build.ZERO))),
        ),
        (UNRESERVED, "argmax", (1, "", _last_best)),
        (UNRESERVED, "argmin", UNRESERVED["argmax"]),
        (UNRESERVED, "softmax", (1, "", lambda vector: tuple(map(build.exp, vector)))),
        (UNRESERVED, "transpose", (2, "", lambda matrix: tuple(zip(*matrix[::-1])))),
        (vars(subgraph), "_level_stays", lambda tests: build.le(tests.moved[-1], tests.inputs[-1])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_oracle_sees_a_wrong_meaning(monkeypatch, table, name, wrong):
    monkeypatch.setitem(table, name, wrong)
    monkeypatch.setattr(checks, "THOROUGH", [checks.meaning])
    monkeypatch.setattr(checks, "LIGHT", [checks.meaning])
    has_moves = name not in UNRESERVED
    for seed in range(5000):
        text, moves = random_file(random.Random(seed))
        is_apt = ("value:" if has_moves else name) in text and ("neighborhood" in text) == has_moves
        if (
            is_apt
            and moves is None
            and any("meaning: " in found for found in checks.findings(seed, Counter(), 0.2))
        ):
            return
    pytest.fail("no drawn file showed the fault")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda case: drop("a method", "it crashed"), "Dropped the method"),
        (lambda case: 1 / 0, "ZeroDivisionError"),
        (lambda case: case.agree("a label", True, False), "the oracle says False"),
    ],
)
def test_each_kind_of_fault_is_a_finding(monkeypatch, fault, words):
    monkeypatch.setattr(checks, "THOROUGH", [fault])
    seeds = range(0, 10 * checks.THOROUGH_EVERY, checks.THOROUGH_EVERY)  # some domains hold no drawn row
    seed, (finding,) = next((seed, found) for seed in seeds if (found := checks.findings(seed, Counter(), 1)))
    assert words in finding and f"seed {seed}" in finding and "hypothesis:" in finding
