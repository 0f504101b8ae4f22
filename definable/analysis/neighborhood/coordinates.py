"""The variables that a neighborhood is written in, and what is known of each column's move."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from definable.syntax import build
from definable.syntax.nodes import BOUND, QUANTIFIER, Node, postorder
from definable.syntax.walk import free_variables, substitute

_difference = lru_cache(maxsize=2_048)(build.sub)  # each reading of a ball writes its steps again


@dataclass(frozen=True)
class Coordinates:
    """A column is a place in `inputs`, counted from 0. Its step is its moved value minus its input."""

    inputs: tuple[Node, ...]
    moved: tuple[Node, ...]
    rising: frozenset[int] = frozenset()  # no allowed move lowers these columns
    falling: frozenset[int] = frozenset()  # no allowed move raises these
    non_negative: frozenset[int] = frozenset()  # no allowed move ends below 0 in these

    @cached_property
    def column_of(self) -> dict[Node, int]:
        """The column of each moved variable."""
        return {variable: column for column, variable in enumerate(self.moved)}

    @cached_property
    def fixed(self) -> frozenset[int]:
        """The columns that no allowed move changes."""
        return self.rising & self.falling

    def columns_in(self, node: Node) -> tuple[int, ...]:
        """The columns whose moved values a term or formula reads, in order."""
        variables = free_variables(node, BOUND) if node.flags & QUANTIFIER else postorder(node, within=BOUND)
        return tuple(sorted([self.column_of[y] for y in variables if y in self.column_of]))

    def staying(self, node: Node, columns: Iterable[int]) -> Node:
        """A term or formula for the moves that leave these columns as they are."""
        return substitute(node, {self.moved[j]: self.inputs[j] for j in columns})

    def step(self, column: int) -> Node:
        return _difference(self.moved[column], self.inputs[column])

    def size(self, column: int) -> Node:
        """The size of a column's step, without abs if the column moves only one way."""
        if column in self.falling:
            return _difference(self.inputs[column], self.moved[column])
        return self.step(column) if column in self.rising else build.abs_(self.step(column))
