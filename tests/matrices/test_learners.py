import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from definable.errors import InputError
from definable.matrices.constructions import make
from definable.matrices.learners import ChainLearner, JoinLearner, PlaneLearner
from definable.matrices.sign_matrix import SignMatrix
from tests.matrices import brute

EPS, DELTA, PATIENT = Fraction(1, 10), Fraction(1, 20), 600


def outputs_within_promise(learner, masses, runs=150):
    simulation = learner.simulate(masses, runs=runs, time=PATIENT)
    listed = [output for output in simulation.outputs if output.loss <= EPS][: learner.list_size]
    assert sum(output.runs for output in listed) >= (1 - DELTA) * runs
    return simulation.outputs


def on_row(row, masses, random):
    """The masses on random defined columns of a row, and what is left of 1 on one more."""
    columns = random.permutation(np.flatnonzero(row)).tolist()
    masses = masses[: len(columns) - 1]
    return {x: int(row[x]) * mass for x, mass in zip(columns, [1 - sum(masses), *masses])}


@pytest.mark.parametrize("order", [2, 5])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_plane_learner_shows_all_three_outputs_on_its_threshold(order, sign):
    entries = make(f"pg:{order}").entries
    learner = PlaneLearner(sign * entries, EPS, DELTA)
    assert learner.samples == math.ceil(3200 * math.log(2 * (2 * len(entries) + 1) * 20))
    (heavy, light, *_), (off, *_) = np.flatnonzero(entries[0] > 0), np.flatnonzero(entries[0] < 0)
    masses = {heavy: 7 * EPS / 8, light: Fraction(1, learner.samples)}
    masses[off] = sum(masses.values()) - 1
    outputs = outputs_within_promise(learner, {x: sign * mass for x, mass in masses.items()})
    assert sorted(output.hypothesis.count("*+-"[sign]) for output in outputs) == [0, 1, order + 1]


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("recipe", ["pg:2", "cube:3", "singletons:4", "thresholds:4", "random:6x5"])
def test_the_chain_learner_on_its_thresholds(recipe, published):
    matrix, random = make(recipe), np.random.default_rng(0)
    learner = ChainLearner(matrix, EPS, DELTA, as_published=published, time=PATIENT)
    assert learner.list_size <= brute.height(list(map(tuple, matrix.entries.tolist())))
    steps = [EPS / 4 ** (level + 1) if published else EPS / 2 / 8**level for level in range(4)]
    longest = 0
    for depth in (1, 2, 3, 4) * 2:
        # The mass beyond each column is exactly a threshold.
        masses = [high - low for high, low in zip(steps[:depth], [*steps[1:depth], 0])]
        row = matrix.entries[random.integers(matrix.shape[0])]
        longest = max(longest, len(outputs_within_promise(learner, on_row(row, masses, random), 60)))
    assert longest <= learner.list_size and (longest > 1 or recipe != "cube:3")


def test_the_chain_learner_reaches_its_list_size_and_needs_few_examples():
    learner = ChainLearner(make("cube:3"), EPS, DELTA)
    masses = [1 - EPS / 2, EPS / 2 - EPS / 16, EPS / 16]
    assert {output.hypothesis for output in outputs_within_promise(learner, masses)} == {"+--", "++-", "+++"}
    assert 5e4 < ChainLearner(make("pg:2"), EPS, DELTA).samples < 6e4
    assert 9e10 < ChainLearner(make("pg:2"), EPS, DELTA, as_published=True).samples < 2e11


@pytest.mark.parametrize("seed", range(40))
def test_the_join_learners_exact_weights(seed):
    random = np.random.default_rng(seed)
    sides = [SignMatrix.from_signs(brute.random_entries(3 * seed + side, 6, 4)) for side in (0, 1)]
    rows = [side.entries[abs(side.entries).sum(axis=1).argmax()] for side in sides]
    rows = [row if row.any() else None for row in rows]
    learner = JoinLearner(*sides, EPS, DELTA, time=PATIENT)
    for share in (Fraction(1, 2), EPS / 8, EPS / 6, EPS / 4, 1 - EPS / 5):
        masses = []
        for side, row, part in zip(sides, rows, (share, 1 - share)):
            inside = [EPS / 3 / 4**rank * Fraction(int(random.integers(3, 9)), 10) for rank in range(3)]
            placed = {} if row is None else on_row(row, inside, random)
            masses += [part * placed.get(x, 0) for x in range(side.shape[1])]
        weights = learner.weights(masses)
        assert sum(weights.values()) == 1 and min(weights.values()) > 0 and len(weights) <= learner.list_size
        for hypothesis in weights:
            wrong = [abs(mass) for label, mass in zip(hypothesis, masses) if (label == "+") != (mass > 0)]
            assert sum(wrong) <= EPS * sum(map(abs, masses))


def test_the_join_learner_lists_a_sum_of_hypotheses_not_a_product():
    learner = JoinLearner(make("cube:3"), make("cube:3"), EPS, DELTA)
    share = EPS / 6
    left = [1 - EPS * 3 / 10, EPS * 3 / 10 - EPS / 16, EPS / 16]
    right = [1 - EPS * 5 / 16, EPS * 5 / 16 - EPS / 20, EPS / 20]
    masses = [share * mass for mass in left] + [(1 - share) * mass for mass in right]
    weights = learner.weights(masses)
    assert len(weights) == learner.list_size == 6
    outputs = outputs_within_promise(pickle.loads(pickle.dumps(learner)), masses, 600)
    assert {output.hypothesis for output in outputs} == set(weights)
    assert all(abs(output.runs / 600 - weights[output.hypothesis]) < 0.08 for output in outputs)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: PlaneLearner(make("cube:3")), "not the lines"),
        (lambda: ChainLearner(["+-"], eps=0.5), "eps"),
        (lambda: ChainLearner(["+-"], delta=float("nan")), "not a finite number"),
        (lambda: ChainLearner(["+-"]).simulate([1, 1]), "not realizable"),
        (lambda: ChainLearner(["+*"]).learn([1, -1]), "not realizable"),
        (lambda: ChainLearner(["+-"]).simulate([1]), "2 columns"),
        (lambda: ChainLearner(["+-"]).simulate([0, 0]), "every mass is 0"),
        (lambda: ChainLearner(["+-"]).simulate({2: 1}), "no column 2"),
        (lambda: ChainLearner(["+-"]).simulate([1, "1/0"]), "not a finite number"),
        (lambda: ChainLearner(["+" * 20], as_published=True).simulate({0: 1}), "2\\^53"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises(InputError, match=message):
        act()


def test_a_learner_and_its_runs_describe_themselves():
    learner = ChainLearner(["+-", "++"], eps=EPS)
    for shown in (str(learner), learner._repr_html_()):
        assert f"{learner.samples:,}" in shown and "list size" in shown
    assert repr(learner.simulate([0, 1], runs=1, time=PATIENT)) == "<Simulation: 1 output in 1 run>"
