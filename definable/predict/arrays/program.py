"""Terms and formulas, compiled to interval arithmetic on arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from definable.logic.enclosure import enclose
from definable.numeric.floats import BATCH, FloatProgram, batches
from definable.predict.arrays import intervals
from definable.predict.arrays.affine import Difference, Form, Layer, difference, form_of, is_affine, stacked
from definable.predict.arrays.rounding import Array, Bounds, scalar_bounds
from definable.predict.arrays.rows import ExactTable
from definable.syntax.nodes import ATOMS, QUANTIFIERS, Node, Op

Values = dict[Node, Bounds]
Refine = Callable[[Node, Values], Bounds]  # a better verdict for an atom, given the values so far

_MOST_CELLS = 8_000_000  # nodes times rows in one run


class Program:
    """Formulas must have been through `guarded`. A quantified part counts as unknown."""

    def __init__(self, *roots: Node) -> None:
        self.constants: Values = {}
        self._forms: dict[Node, Form] = {}
        self._levels: dict[Node, int] = {}
        self._groups: dict[tuple[int, object], list[Node]] = {}
        for root in roots:
            self._schedule(root)
        groups = sorted(self._groups.items(), key=lambda group: group[0][0])
        self.steps = [self._step(nodes) for _, nodes in groups]
        self.batch = max(64, min(BATCH, _MOST_CELLS // (len(self._levels) + 1)))

    def _step(self, nodes: list[Node]) -> Node | Layer:
        if terms := difference(nodes[0]):
            return Difference(nodes[0], terms)
        return Layer(nodes, [self._forms[node] for node in nodes]) if is_affine(nodes[0]) else nodes[0]

    def _schedule(self, root: Node) -> None:
        levels = self._levels
        stack: list[tuple[Node, Sequence[Node] | None]] = [
            (root, None)
        ]  # with its operands, once they are done
        while stack:
            node, operands = stack.pop()
            if node in levels:
                continue
            if operands is not None:
                level = levels[node] = 1 + max(map(levels.__getitem__, operands))
                key = tuple(operands) if is_affine(node) and not difference(node) else node
                self._groups.setdefault((level, key), []).append(node)
            elif operands := self._operands(node):
                stack.append((node, operands))
                stack += [(operand, None) for operand in operands if operand not in levels]
            else:
                levels[node] = 0

    def _operands(self, node: Node) -> Sequence[Node]:
        """What must be computed first. A node that needs nothing is a variable, or is noted as a constant."""
        if node.op in QUANTIFIERS or node.op is Op.TRUE or node.op is Op.FALSE:
            self.constants[node] = scalar_bounds(
                np.bool_(node.op is Op.TRUE), np.bool_(node.op is not Op.FALSE)
            )
        elif node.is_closed and not node.is_formula:
            self._constant(node, enclose(node))
        elif not is_affine(node):
            return node.args
        elif terms := difference(node):
            return terms
        elif (form := form_of(node, self._forms)).weights:
            return list(form.weights)
        else:
            self._constant(node, enclose(form.offset))
        return ()

    def _constant(self, node: Node, bounds: tuple[float, float]) -> None:
        self.constants[node] = scalar_bounds(np.float64(bounds[0]), np.float64(bounds[1]))

    def run(self, given: Values, count: int, refine: Refine | None = None, careful: bool = False) -> Values:
        """The value of every node that was needed. One without variables is a scalar."""
        values = self.constants | given
        with np.errstate(all="ignore"):
            for step in self.steps:
                if isinstance(step, Layer):
                    lower, upper = step.bounds([values[term] for term in step.terms], count, careful)
                    values.update(zip(step.nodes, zip(lower, upper)))
                    continue
                values[step] = intervals.apply(step, [values[arg] for arg in step.args])
                if refine and step.op in ATOMS:
                    values[step] = refine(step, values)
        return values


def variable_values(variables: Sequence[Node], bounds: Bounds) -> Values:
    """From arrays with one row a variable."""
    if bounds[0] is bounds[1]:
        return {variable: (row, row) for variable, row in zip(variables, bounds[0])}
    return dict(zip(variables, zip(*bounds)))


class Terms:
    """Several terms over groups of variables. Each call takes one table for each group."""

    def __init__(self, terms: Sequence[Node], *groups: Sequence[Node]) -> None:
        self._terms, self._groups = terms, groups

    @cached_property
    def _program(self) -> Program:
        return Program(*self._terms)

    @cached_property
    def _constants(self) -> Array | None:
        """The bounds, if no term has a variable."""
        if not all(term.is_closed for term in self._terms):
            return None
        return np.array(list(map(enclose, self._terms))).T.reshape(2, -1, 1)

    @cached_property
    def _floats(self) -> FloatProgram:
        return FloatProgram(*self._terms)

    def bounds(self, *tables: ExactTable) -> Bounds:
        """Lower and upper bounds, with one row a term."""
        result = np.empty((2, len(self._terms), len(tables[0])))
        if self._constants is not None:
            result[:] = self._constants
            return result[0], result[1]
        for batch in batches(len(tables[0]), self._program.batch):
            parts = [table[batch] for table in tables]
            values = self._program.run(table_values(self._groups, parts), len(parts[0]), careful=True)
            for place, term in enumerate(self._terms):
                result[0, place, batch], result[1, place, batch] = values[term]
        return result[0], result[1]

    def estimates(self, *tables: ExactTable) -> Array:
        """In plain floats, with one row a term."""
        point = {
            v: column
            for group, table in zip(self._groups, tables)
            for v, column in zip(group, table.floats.T)
        }
        return stacked(self._floats.values(point), len(tables[0]))


def table_values(groups: Sequence[Sequence[Node]], tables: Sequence[ExactTable]) -> Values:
    values: Values = {}
    for group, table in zip(groups, tables):
        values |= variable_values(group, table.bounds())
    return values
