"""The truth of a formula at many points: by intervals, then exactly for the atoms that they leave."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from definable.logic.evaluate import Evaluator
from definable.logic.normal import requirements
from definable.numeric.floats import batches
from definable.predict.arrays.program import Program, Values, table_values
from definable.predict.arrays.rational import growth, rational_step
from definable.predict.arrays.rounding import Array, Bounds, scalar_bounds
from definable.predict.arrays.rows import ExactTable, NotRational
from definable.predict.methods.halfspaces import Halfspace
from definable.predict.tidy import tidy, with_ranges
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, TRANSCENDENTAL, VARIABLE, Node, Op
from definable.syntax.walk import fold

if TYPE_CHECKING:
    from definable.predict.trees.forest import Forest

YES, NO, OPEN = 1, 0, -1

_COMPARISONS = {Op.GE: np.greater_equal, Op.GT: np.greater, Op.EQ: np.equal}
_LARGEST_EXACT_DEGREE = 1000
_FEW_ROWS = 64  # for these, one careful pass is quicker than a rough one and then a careful one for the ties
_MOST_HALFSPACES = 4


class BulkTruth:
    """A formula over groups of variables. Each call takes one table for each group."""

    def __init__(self, formula: Node, *groups: Sequence[Node], forest: Forest | None = None) -> None:
        """With a forest, that must accept the last group as well."""
        self._written, self._groups, self.forest = formula, groups, forest
        self._halfspaces = self._as_halfspaces(groups[0]) if len(groups) == 1 else []

    @cached_property
    def formula(self) -> Node:
        return with_ranges(tidy(self._written)) if self._written.args else self._written

    def _as_halfspaces(self, variables: Sequence[Node]) -> list[Halfspace]:
        is_polynomial = not self._written.flags & ~VARIABLE
        if is_polynomial and (test := Halfspace.of(self._written, variables)) and test.weights.any():
            return [test]  # a linear model needs no tidying
        parts = requirements(self.formula)
        found = (
            [Halfspace.of(part, variables) for part in parts] if len(parts) <= _MOST_HALFSPACES else [None]
        )
        return [test for test in found if test] if all(found) else []

    @property
    def has_quantifier(self) -> bool:
        return not self._halfspaces and bool(self.formula.flags & QUANTIFIER)

    @property
    def halfspace(self) -> Halfspace | None:
        """The one affine test of the only group that it is, if it is no more."""
        return self._halfspaces[0] if len(self._halfspaces) == 1 and not self.forest else None

    @cached_property
    def _program(self) -> Program:
        return Program(self.formula)

    def verdicts(self, *tables: ExactTable) -> Array:
        """YES, NO or OPEN for each row."""
        if self._halfspaces:
            result = self._affine_verdicts(tables[0].floats, tables[0].slack)
        elif self.formula is build.TRUE:
            result = np.full(len(tables[0]), YES, np.int8)
        elif len(tables[0]) <= _FEW_ROWS and not self.formula.flags & TRANSCENDENTAL:
            result = np.full(len(tables[0]), OPEN, np.int8)
        else:
            result = self._run(tables, exact=False)
        if len(left := np.flatnonzero(result == OPEN)):
            result[left] = self._run([table[left] for table in tables], exact=True)
        if (forest := self.forest) is None:
            return result
        return both(result, lambda left: _coded(*forest.verdicts(tables[-1][left])))

    def at_a_glance(self, table: Array) -> Array | None:
        """The verdicts if one pass decides them all, which also shows that the floats are finite."""
        if self.halfspace is None:
            return None
        verdicts = self._affine_verdicts(table)
        return None if (verdicts == OPEN).any() else verdicts

    def _affine_verdicts(self, table: Array, slack: Array | None = None) -> Array:
        tests = [halfspace.test(table, slack) for halfspace in self._halfspaces]
        return _coded(*[reduce(np.logical_and, side) for side in zip(*tests)])

    def _run(self, tables: Sequence[ExactTable], exact: bool) -> Array:
        formula = self.formula
        result = np.full(len(tables[0]), formula is build.TRUE, np.int8)
        if formula is build.TRUE or formula is build.FALSE:
            return result
        program = self._program
        for batch in batches(len(result), program.batch):
            parts = [table[batch] for table in tables]
            refine = _ExactAtoms(self._groups, parts).settle if exact else None
            values = program.run(table_values(self._groups, parts), len(parts[0]), refine, careful=exact)
            result[batch] = _coded(*values[formula])
        return result


def both(verdicts: Array, other: Callable[[Array], Array]) -> Array:
    """The verdicts of a conjunction, in place. `other` gives those of its second test, at some places."""
    if len(left := np.flatnonzero(verdicts != NO)):
        second = other(left)
        verdicts[left] = np.where(second == YES, verdicts[left], second)
    return verdicts


def _coded(surely: Array, possibly: Array) -> Array:
    return 2 * surely.astype(np.int8) - possibly


class _ExactAtoms:
    def __init__(self, groups: Sequence[Sequence[Node]], tables: Sequence[ExactTable]) -> None:
        self._groups, self._tables = groups, tables
        self._places = {v: (table, j) for group, table in zip(groups, tables) for j, v in enumerate(group)}

    def settle(self, atom: Node, values: Values) -> Bounds:
        surely, possibly = values[atom]
        if atom.flags & QUANTIFIER or not (possibly & ~surely).any():
            return surely, possibly
        if atom.is_closed:
            verdict = Evaluator(atom).holds({})
            return scalar_bounds(np.bool_(verdict is True), np.bool_(verdict is not False))
        count = len(self._tables[0])
        surely, possibly = np.broadcast_to(surely, count).copy(), np.broadcast_to(possibly, count).copy()
        chosen = np.flatnonzero(possibly & ~surely)
        try:
            surely[chosen] = possibly[chosen] = self._together(atom, chosen, values)
        except NotRational:
            verdicts = self._one_by_one(atom, chosen)
            surely[chosen] = [verdict is True for verdict in verdicts]
            possibly[chosen] = [verdict is not False for verdict in verdicts]
        return surely, possibly

    def _together(self, atom: Node, chosen: Array, values: Values) -> Array:
        if growth(atom) > _LARGEST_EXACT_DEGREE:
            raise NotRational

        def visit(node: Node, args: list[Array]) -> Array:
            if node.is_formula:
                if node not in values:
                    raise NotRational
                surely, possibly = (np.broadcast_to(a, len(self._tables[0]))[chosen] for a in values[node])
                if (surely != possibly).any():
                    raise NotRational
                return surely
            if node.op is Op.VAR:
                table, column = self._places[node]
                return table.rationals(column, chosen)
            return rational_step(node, args)

        memo: dict[Node, Array] = {}
        sides = [fold(side, visit, lambda node: not node.is_formula, memo) for side in atom.args]
        return _COMPARISONS[atom.op](*sides)

    def _one_by_one(self, atom: Node, chosen: Array) -> list[bool | None]:
        evaluator, variables = Evaluator(atom), list(self._places)
        return [
            evaluator.holds(dict(zip(variables, [v for table in self._tables for v in table.point(row)])))
            for row in chosen.tolist()
        ]
