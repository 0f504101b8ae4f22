"""Finding the vectors in scalar nodes again, so that output can say `dot(w, x)` and `norm(w, 2)`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from definable.syntax.build import var
from definable.syntax.naming import Names, family
from definable.syntax.nodes import QUANTIFIER, Node, Op, intern
from definable.syntax.walk import fold

VECTOR = -1  # the last index of a variable that stands for a whole row
_DEEPEST = 6
_NOT_BY_ELEMENT = frozenset({Op.IF, Op.NOT, Op.AND, Op.OR})


def is_vector(variable: Node) -> bool:
    return variable.value[1][-1:] == (VECTOR,)


class Vectors:
    """Groups operands that differ only in the last index of their variables, and run over all of it."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def grouped(self, operands: Sequence[Node], wrap: Callable[[Node], Any]) -> list[Any]:
        """The operands in order, with `wrap(pattern)` in place of each complete group."""
        patterns = [self._pattern(operand) for operand in operands]
        positions: dict[Node, list[int]] = {}
        for found in filter(None, patterns):
            positions.setdefault(found[0], []).append(found[1])
        complete = {
            pattern
            for pattern, length in {(found[0], found[2]) for found in patterns if found}
            if len(positions[pattern]) == length == len(set(positions[pattern]))
        }
        result: list[Any] = []
        for operand, match in zip(operands, patterns):
            if match is None or match[0] not in complete:
                result.append(operand)
            elif match[1] == positions[match[0]][0]:
                result.append(wrap(match[0]))
        return result

    def _pattern(self, operand: Node) -> tuple[Node, int, int] | None:
        """The operand with rows in place of elements, the one position used, and the rows' length."""
        if operand.depth > _DEEPEST or operand.flags & QUANTIFIER:
            return None
        places: set[tuple[int, int]] = set()

        def visit(node: Node, args: list[Node | None]) -> Node | None:
            if node.op is Op.VAR and (index := self._names.index(node)):
                places.add((index[-1], self._names.declaration(node).shape[-1]))
                name, role, serial = family(node)
                return var(name, role, (*index[:-1], VECTOR), serial)
            if len(args) < len(node.args) or None in args:
                return None
            return intern(node.op, tuple(filter(None, args)), node.value)

        def enter(node: Node) -> bool:
            return len(places) < 2 and len(node.args) <= 8 and node.op not in _NOT_BY_ELEMENT

        pattern = fold(operand, visit, enter)
        if pattern is None or len(places) != 1:
            return None
        position, length = places.pop()
        return (pattern, position, length) if length > 1 and position != VECTOR else None


def is_relu(node: Node) -> bool:
    return node.op is Op.MAX and len(node.args) == 2 and node.args[1].op is Op.NUM and not node.args[1].value
