"""Finding the sums of trees in a formula."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import isfinite

import numpy as np

from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.enclosure import enclose
from definable.logic.normal import requirements
from definable.predict.arrays.affine import form_of
from definable.predict.arrays.rows import objects
from definable.predict.branch_and_bound.thresholds import threshold
from definable.predict.tidy import isolated, tidy
from definable.predict.trees.forest import Forest, SplitLists, SumTest
from definable.syntax import build
from definable.syntax.nodes import BRANCH, QUANTIFIER, Node, Op
from definable.syntax.walk import conjuncts

SMALL_TREE = 128  # splits; a single tree up to this size is as quick without tables
_LONGEST_CONDITION = 10_000  # steps to write one `if` as splits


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
    if sum(len(test.roots) for test in reader.tests) < 2 and (
        not reader.tests or len(reader.rows) <= SMALL_TREE
    ):
        return None, formula
    columns, strict, below, above = np.array(reader.rows).T
    cuts = columns, objects(reader.levels), strict.astype(bool)
    splits = SplitLists(*cuts, np.arange(len(columns)), np.column_stack([below, above]))
    return Forest(len(variables), splits, objects(reader.values), reader.tests), build.and_(*others)


class _Reader:
    def __init__(self, variables: Sequence[Node]) -> None:
        self._columns = {variable: column for column, variable in enumerate(variables)}
        self._places: dict[Fraction, dict[Node, int]] = {}  # by the weight of the tree
        self._steps = 0
        self.rows: list[tuple[int, bool, int, int]] = []  # column, strict, below, above
        self.levels: list[Fraction] = []
        self.values: list[Fraction] = []
        self.tests: list[SumTest] = []

    def takes(self, part: Node) -> bool:
        if part.flags & QUANTIFIER or (part.body if part.op is Op.NOT else part).op not in (Op.GE, Op.GT):
            return False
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
        try:
            self.tests.append(SumTest([self._tree(*tree) for tree in trees.items()], offset, atom.op))
        except (_NoTree, TooLarge):
            return False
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
        if test := threshold(condition):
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
        if condition.flags & BRANCH or (plain := tidy(condition)) is condition:
            raise _NoTree
        return self._branch(plain, then, otherwise)

    def _split(self, variable: Node, level: Fraction, strict: bool, below: int, above: int) -> int:
        if variable not in self._columns:
            raise _NoTree
        self.rows.append((self._columns[variable], strict, below, above))
        self.levels.append(level)
        return len(self.rows) - 1
