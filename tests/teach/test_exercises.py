import pytest

import definable
from definable import exercises

TIME = {"time": 120}
PLANES, INTERVALS = definable.load("halfspace"), definable.load("interval")
TRIANGLE, LINE = [[0, 0], [1, 0], [0, 1]], [[0, 0], [1, 1], [2, 2]]


def test_some_sets_are_shattered_and_others_are_not():
    assert exercises.shattered(PLANES, TRIANGLE, 3, **TIME) and exercises.not_shattered(PLANES, LINE, **TIME)
    wrong = exercises.shattered(PLANES, LINE, **TIME)
    assert wrong.correct is False and "010" in wrong.text and "does not show VC < 3" in wrong.text
    assert exercises.not_shattered(PLANES, TRIANGLE, **TIME).correct is False
    assert exercises.shattered(PLANES, TRIANGLE[:2], 3).correct is False
    assert exercises.not_shattered(PLANES, [[0, 0], [0, 0]]).correct is False


def test_an_impossible_labeling():
    assert exercises.impossible(PLANES, LINE, "101", **TIME)
    wrong = exercises.impossible(PLANES, LINE, "110", **TIME)
    assert wrong.correct is False and "w[1] = " in wrong.text


@pytest.mark.parametrize("error", [-1, 0, 1])
def test_numbers(error):
    marks = [
        exercises.count(INTERVALS, [[x] for x in range(5)], 16 + error, **TIME),
        exercises.vc_dimension(INTERVALS, 2 + error, **TIME),
        exercises.invariant(["---", "+--", "++-", "+++"], "littlestone", 2 + error, **TIME),
    ]
    for mark in marks:
        assert mark.correct is (error == 0)
        assert ("exactly", "smaller", "larger")[error] in mark.text


def test_an_undecided_answer_is_neither_right_nor_wrong():
    mark = exercises.vc_dimension(definable.load("sine"), 5, time=0)
    assert mark.correct is None and not mark and str(mark).startswith("Undecided")


def test_equivalence():
    gamed = INTERVALS.under("abs(x' - x) <= 1")
    assert exercises.equivalent(gamed, "a <= b and a - 1 <= x <= b + 1", **TIME)
    assert "your formula accepts" in exercises.equivalent(gamed, "a - 1 <= x <= b + 1", **TIME).text
    assert "your formula rejects" in exercises.equivalent(gamed, "a <= x <= b", **TIME).text
    assert exercises.equivalent(gamed, "exists y: a <= y <= b and abs(y - x) <= 1").correct is False
    for text in ("a <= ", "x >= a neighborhood: x' = x", "x >= a param c"):
        with pytest.raises(definable.InputError):
            exercises.equivalent(gamed, text)
