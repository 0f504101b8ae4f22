"""Finding the sums of trees in a formula."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import isfinite

import numpy as np

from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.enclosure import enclose, nearest
from definable.logic.normal import requirements
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import objects
from definable.predict.branch_and_bound.thresholds import threshold
from definable.predict.tidy import isolated, tidy
from definable.predict.trees.blend import Blend
from definable.predict.trees.blend_reading import read_blend
from definable.predict.trees.forest import Forest, SplitLists, SumTest
from definable.predict.trees.projected import ProjectedForest
from definable.syntax import build
from definable.syntax.nodes import BRANCH, PARTIAL, QUANTIFIER, Node, Op
from definable.syntax.walk import conjuncts

SMALL_TREE = 128  # splits; a single tree up to this size is as quick without tables
_LONGEST_CONDITION = 10_000  # steps to write one `if` as splits
_MOST_FEATURES = 128  # where some are weighted sums


class _NoTree(Exception):
    """A term is not made of threshold tests and numbers."""


def split_off_forest(formula: Node, variables: Sequence[Node]) -> tuple[Forest | None, Node]:
    """The conjuncts that test sums of trees over these variables, and the conjunction of the others."""
    if not formula.flags & BRANCH:
        return None, formula
    reader, others = _Reader(variables), []
    for part in conjuncts(formula):
        if not reader.takes(part):
            others.append(part)
    tests = [*reader.tests, *reader.members]
    if sum(len(test.roots) for test in tests) < 2 and (not tests or len(reader.rows) <= SMALL_TREE):
        return None, formula
    table, values, rest = np.array(reader.rows), _as_array(reader.values), build.and_(*others)
    columns, levels, strict = table[:, 0], _as_array(reader.levels), table[:, 1].astype(bool)
    splits = SplitLists(columns, levels, strict, np.arange(len(table)), table[:, 2:])
    if columns.max() < len(variables):
        return Forest(len(variables), splits, values, tests, blend=reader.blend), rest
    (used, columns), features = np.unique(columns, return_inverse=True), list(reader.columns)
    if len(used) > _MOST_FEATURES:
        return None, formula
    given = splits._replace(columns=columns), values, tests, reader.blend
    return ProjectedForest(variables, [features[column] for column in used], *given), rest


def _as_array(numbers: list[Fraction]) -> Array:
    """Of floats if that is exact, since those are much quicker to sort and to scale."""
    floats = list(map(nearest, numbers))
    is_exact = all(
        isfinite(f) and f.as_integer_ratio() == n.as_integer_ratio() for f, n in zip(floats, numbers)
    )
    return np.array(floats) if is_exact else objects(numbers)


class _Reader:
    def __init__(self, variables: Sequence[Node]) -> None:
        self.columns = {variable: column for column, variable in enumerate(variables)}  # and then features
        self._places: dict[Fraction, dict[Node, int]] = {}  # by the weight of the tree
        self._features: dict[Node, tuple[Node, Fraction, Fraction] | None] = {}
        self._steps = 0
        self.rows: list[tuple[int, bool, int, int]] = []  # column, strict, below, above
        self.levels: list[Fraction] = []
        self.values: list[Fraction] = []
        self.tests: list[SumTest] = []
        self.blend: Blend | None = None
        self.members: list[SumTest] = []  # the sums that the blend reads

    def takes(self, part: Node) -> bool:
        if part.flags & QUANTIFIER or (part.body if part.op is Op.NOT else part).op not in (Op.GE, Op.GT):
            return False
        splits, leaves = len(self.rows), len(self.values)
        with suppress(_NoTree, TooLarge):
            if self._takes_sum(part) or self._takes_blend(part):
                return True
        del self.rows[splits:], self.levels[splits:], self.values[leaves:]
        self._places.clear()
        return False

    def _takes_sum(self, part: Node) -> bool:
        if guarded(part) is not part:
            return False
        atom = isolated(requirements(part)[0], {})
        if atom.op is not Op.GE and atom.op is not Op.GT:
            return False
        form = form_of(build.gap(atom))
        trees = {term: weight for term, weight in form.weights.items() if not term.is_closed}
        if not trees or any(term.op is not Op.IF for term in trees):
            return False
        constants = [
            build.mul(build.num(weight), term) for term, weight in form.weights.items() if term.is_closed
        ]
        offset = build.add(*constants, build.num(form.offset))
        if constants and not all(map(isfinite, enclose(offset))):
            return False
        self.tests.append(SumTest([self._tree(*tree) for tree in trees.items()], offset, atom.op))
        return True

    def _takes_blend(self, part: Node) -> bool:
        if self.blend or not (found := read_blend(part)):
            return False
        blend, sums = found
        self.members = [
            SumTest([self._tree(*tree) for tree in trees.items()], build.num(size), Op.GE)
            for trees, size in sums
        ]
        self.blend = blend
        return True

    def _tree(self, root: Node, weight: Fraction) -> int:
        places, stack, is_plain = self._places.setdefault(weight, {}), [root], weight == 1
        while stack:
            node = stack.pop()
            if node in places:
                continue
            if node.op is Op.NUM:
                places[node] = ~len(self.values)
                self.values.append(node.value if is_plain else weight * node.value)
            elif node.op is not Op.IF:
                raise _NoTree
            elif node.args[1] in places and node.args[2] in places:
                self._steps = 0
                places[node] = self._branch(node.args[0], places[node.args[1]], places[node.args[2]])
            else:
                stack += (node, *node.args[1:])
        return places[root]

    def _branch(self, condition: Node, then: int, otherwise: int) -> int:
        """Splits that lead to `then` where the condition holds."""
        self._steps += 1
        if self._steps > _LONGEST_CONDITION:
            raise _NoTree
        if test := threshold(condition) or self._oblique(condition):
            variable, level, strict, upward = test
            return self._split(variable, level, strict, *((otherwise, then) if upward else (then, otherwise)))
        if condition.op is Op.NOT:
            return self._branch(condition.body, otherwise, then)
        if condition.op is Op.AND or condition is build.TRUE:
            for part in reversed(condition.args):
                then = self._branch(part, then, otherwise)
            return then
        if condition.op is Op.OR or condition is build.FALSE:
            for part in reversed(condition.args):
                otherwise = self._branch(part, then, otherwise)
            return otherwise
        if condition.op is Op.EQ and condition.args[0].op is Op.VAR and condition.args[1].op is Op.NUM:
            return self._branch(
                build.and_(build.ge(*condition.args), build.le(*condition.args)), then, otherwise
            )
        if condition.flags & BRANCH or (plain := tidy(condition)) is condition or plain.flags & PARTIAL:
            raise _NoTree  # a partial term would get its guard again each time
        return self._branch(plain, then, otherwise)

    def _oblique(self, atom: Node) -> tuple[Node, Fraction, bool, bool] | None:
        """As `threshold`, for a weighted sum of several columns or indicators."""
        if atom.op not in (Op.GE, Op.GT) or atom.flags & PARTIAL:
            return None
        left, right = atom.args
        sign, term, level = (-1, right, left) if left.op is Op.NUM else (1, left, right)
        if level.op is not Op.NUM:
            term, level = build.gap(atom), build.ZERO
        if term not in self._features:
            self._features[term] = _feature(term)
        if (found := self._features[term]) is None:
            return None
        feature, factor, offset = found
        upward = sign * factor > 0
        return feature, (level.value - offset) / factor, (atom.op is Op.GT) == upward, upward

    def _split(self, feature: Node, level: Fraction, strict: bool, below: int, above: int) -> int:
        if feature.op is Op.VAR and feature not in self.columns:
            raise _NoTree
        self.rows.append((self.columns.setdefault(feature, len(self.columns)), strict, below, above))
        self.levels.append(level)
        return len(self.rows) - 1


def _feature(term: Node) -> tuple[Node, Fraction, Fraction] | None:
    """The term as factor·feature + offset, with the same feature for all its multiples."""
    form = form_of(term)
    terms = sorted(form.weights, key=lambda part: part.order)
    others = [part for part in terms if part.op is not Op.VAR]
    if len(terms) < 2 or not all(p.op is Op.IF and p.args[1].op is p.args[2].op is Op.NUM for p in others):
        return None
    factor = max((form.weights[part] for part in terms), key=abs)
    return build.dot([build.num(form.weights[part] / factor) for part in terms], terms), factor, form.offset
