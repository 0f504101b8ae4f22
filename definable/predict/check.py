"""The truth of a formula at many points: by intervals, then in exact arithmetic for the atoms that they leave."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np
from flint import fmpq

from definable.algebra.reals import to_fmpq
from definable.logic.evaluate import Evaluator
from definable.predict.halfspaces import Halfspace
from definable.predict.program import Program, Values, table_values
from definable.predict.rounding import Array, Bounds
from definable.predict.rows import Rows, batches, objects
from definable.predict.tidy import requirements, tidy, with_ranges
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, Node, Op
from definable.syntax.walk import fold

YES, NO, OPEN = 1, 0, -1

_COMPARISONS = {Op.GE: np.greater_equal, Op.GT: np.greater, Op.EQ: np.equal}
_REDUCTIONS = {Op.ADD: np.add, Op.MUL: np.multiply, Op.MAX: np.maximum, Op.MIN: np.minimum}
_BY_ELEMENT = {
    Op.ABS: np.frompyfunc(abs, 1, 1),
    Op.FLOOR: np.frompyfunc(lambda t: fmpq(t.floor()), 1, 1),
    Op.INV: np.frompyfunc(lambda t: 1 / t if t else t, 1, 1),  # a guard has dealt with 1/0
}
_LARGEST_EXACT_DEGREE = 1000
_MOST_HALFSPACES = 4


class Check:
    """A formula over groups of variables. Each call takes one table for each group."""

    def __init__(self, formula: Node, *groups: Sequence[Node]) -> None:
        self._formula = with_ranges(tidy(formula))
        self._groups = groups
        self._program = Program(self._formula)
        parts = requirements(self._formula)
        few = len(groups) == 1 and len(parts) <= _MOST_HALFSPACES
        found = [Halfspace.of(part, groups[0]) for part in parts] if few else [None]
        self._halfspaces = [test for test in found if test] if all(found) else []

    def verdicts(self, *tables: Rows) -> Array:
        """YES, NO or OPEN for each row."""
        result = np.empty(len(tables[0]), np.int8)
        if self._formula is build.TRUE or self._formula is build.FALSE:
            result[:] = self._formula is build.TRUE
        elif self._halfspaces and tables[0].slack is None:
            tests = [halfspace.test(tables[0].floats) for halfspace in self._halfspaces]
            result = _coded(*[reduce(np.logical_and, side) for side in zip(*tests)])
        else:
            for batch in batches(len(result), self._program.batch):
                result[batch] = self._run([table[batch] for table in tables], exact=False)
        left = np.flatnonzero(result == OPEN)
        for batch in batches(len(left) if self._program.steps else 0, self._program.batch):
            result[left[batch]] = self._run([table[left[batch]] for table in tables], exact=True)
        return result

    def _run(self, tables: Sequence[Rows], exact: bool) -> Array:
        given = table_values(self._groups, tables)
        refine = _ExactAtoms(self._groups, tables).settle if exact else None
        return _coded(*self._program.run(given, len(tables[0]), refine, careful=exact)[self._formula])


def _coded(surely: Array, possibly: Array) -> Array:
    return 2 * surely.astype(np.int8) - possibly


class _NotRational(Exception):
    pass


class _ExactAtoms:
    def __init__(self, groups: Sequence[Sequence[Node]], tables: Sequence[Rows]) -> None:
        self._groups, self._tables = groups, tables
        self._places = {v: (table, j) for group, table in zip(groups, tables) for j, v in enumerate(group)}

    def settle(self, atom: Node, values: Values) -> Bounds:
        surely, possibly = values[atom]
        if atom.flags & QUANTIFIER or not (possibly & ~surely).any():
            return surely, possibly
        if atom.is_closed:
            verdict = Evaluator(atom).holds({})
            return np.bool_(verdict is True), np.bool_(verdict is not False)
        count = len(self._tables[0])
        surely, possibly = np.broadcast_to(surely, count).copy(), np.broadcast_to(possibly, count).copy()
        chosen = np.flatnonzero(possibly & ~surely)
        try:
            surely[chosen] = possibly[chosen] = self._together(atom, chosen, values)
        except _NotRational:
            verdicts = self._one_by_one(atom, chosen)
            surely[chosen] = [verdict is True for verdict in verdicts]
            possibly[chosen] = [verdict is not False for verdict in verdicts]
        return surely, possibly

    def _together(self, atom: Node, chosen: Array, values: Values) -> Array:
        if _degree(atom) > _LARGEST_EXACT_DEGREE:
            raise _NotRational

        def visit(node: Node, args: list[Array]) -> Array:
            if node.is_formula:
                if node not in values:
                    raise _NotRational
                surely, possibly = (np.broadcast_to(a, len(self._tables[0]))[chosen] for a in values[node])
                if (surely != possibly).any():
                    raise _NotRational
                return surely
            if node.op is Op.VAR:
                table, column = self._places[node]
                if (rationals := table.rationals(column, chosen)) is None:
                    raise _NotRational
                return rationals
            return _rational_step(node, args)

        memo: dict[Node, Array] = {}
        sides = [fold(side, visit, lambda node: not node.is_formula, memo) for side in atom.args]
        return _COMPARISONS[atom.op](*sides)

    def _one_by_one(self, atom: Node, chosen: Array) -> list[bool | None]:
        evaluator, variables = Evaluator(atom), list(self._places)
        return [
            evaluator.holds(dict(zip(variables, [v for table in self._tables for v in table.point(row)])))
            for row in chosen.tolist()
        ]


def _rational_step(node: Node, args: list[Array]) -> Array:
    if node.op is Op.NUM:
        return objects([to_fmpq(node.value)])
    if node.op in _REDUCTIONS:
        return reduce(_REDUCTIONS[node.op], args)
    if node.op in _BY_ELEMENT:
        return _BY_ELEMENT[node.op](args[0])
    if node.op is Op.POW:
        return np.frompyfunc(lambda t: t**node.value, 1, 1)(args[0])
    if node.op is Op.IF:
        return np.where(*args)
    raise _NotRational


def _degree(atom: Node) -> int:
    """About how many times longer than its inputs an exact value can get."""

    def visit(node: Node, degrees: list[int]) -> int:
        if node.op is Op.POW:
            return degrees[0] * node.value
        if node.op is Op.MUL:
            return sum(degree for arg, degree in zip(node.args, degrees) if arg.op is not Op.NUM)
        return max(degrees, default=1)

    return fold(atom, visit)
