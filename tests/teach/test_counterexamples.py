import itertools
import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy

import definable
from definable import counterexamples
from definable.teach.surds import Surd

RADII = [Fraction(1, 16), Fraction(1, 8), Fraction(3, 10), Fraction(1)]


def labelings(example, can_move):
    return {
        tuple(any(can_move(x, y) for y in members) for x in example.points)
        for members in example.sets.values()
    }


def shatters_a_pair(sets):
    points = sorted({point for members in sets for point in members})
    pairs = itertools.combinations(points, 2)
    return any(len({(p in members, q in members) for members in sets}) == 4 for p, q in pairs)


@pytest.mark.parametrize("n", [1, 2, 4])
def test_finite_classes_by_brute_force(n):
    cases = [(counterexamples.unit_cells(n), lambda x, y: x // 1 == y // 1)]
    for r in RADII:
        for make in (counterexamples.interval_moves, counterexamples.every_radius):
            cases.append((make(n, r), lambda x, y, r=r: abs(x - y) <= r))
    for example, can_move in cases:
        assert len(labelings(example, can_move)) == 2**n and example.base_vc == 1
        assert n > 2 or not shatters_a_pair(list(example.sets.values()))


def test_one_class_serves_every_radius():
    first, *others = (counterexamples.every_radius(3, r).sets for r in RADII)
    assert all(sets == first for sets in others)


@pytest.mark.parametrize("r", [Fraction(1, 4), Fraction(1, 100), Fraction(49, 100), Fraction(1, 3)])
def test_fractional_parts_against_sympy(r):
    example = counterexamples.fractional_parts(3, r)
    assert len(example.labelings) == 8
    for labels, a in example.labelings.items():
        for label, x in zip(labels, example.points):
            cells = [y for y in range(int(x) - 1, int(x) + 2) if y]
            members = (y + (sympy.sqrt(2) * a * y).evalf(80) % 1 for y in cells)
            assert any(abs(z - sympy.Rational(x)) <= sympy.Rational(r) for z in members) == (label == "1")


def test_the_formula_is_the_same_class():
    example = counterexamples.interval_moves(2)
    rows = [[x] for x in example.points]
    for labels, a in example.labelings.items():
        assert example.family.at(a=a).predict(rows, time=120).tolist() == [bit == "1" for bit in labels]
        assert not example.family.base.at(a=a).predict(rows).any()
    for example in (counterexamples.unit_cells(2), counterexamples.fractional_parts(2)):
        assert example.family.inspect().structure.value == "not tame"


def test_the_largest_size():
    example = counterexamples.fractional_parts(counterexamples.MOST_POINTS)
    assert len(pickle.loads(pickle.dumps(example)).labelings) == 1024 and "1,008 more" in str(example)


def test_a_wrong_construction_fails_its_check():
    example = counterexamples.interval_moves(2)
    for sets in (example.sets | {4: example.sets[0]}, example.sets | {3: [Fraction(-50)]}):
        with pytest.raises(definable.DefinableError, match="failed its check"):
            replace(example, sets=sets)


def test_surds_compare_exactly():
    root = Surd(Fraction(0), 1)
    assert Fraction(1393, 985) < root < Fraction(665857, 470832) and float(root) == 2**0.5


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("interval_moves", (0,)),
        ("interval_moves", (11,)),
        ("interval_moves", (2, -1)),
        ("unit_cells", ("3",)),
        ("every_radius", (2, 5)),
        ("fractional_parts", (2, 0.5)),
    ],
)
def test_bad_arguments(name, arguments):
    with pytest.raises(definable.InputError):
        getattr(counterexamples, name)(*arguments)
