"""The work of reading a formula, foreseen, so that too much is refused before it is done."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from lark import Token, Tree

from definable import limits
from definable.errors import InputError
from definable.language import arrays
from definable.language.arrays import Array
from definable.language.source import PastLimit, Source, name_of
from definable.syntax.nodes import Node, Op

STEP_COST = 2  # reading a piece of syntax takes about as long as this many scalar operations
OPERANDS_AN_OPERATION = 4

_PLAIN = {"number", "name", "sign", "sum", "product", "power"}
_ALWAYS_READ = {"choice": slice(1, 2), "implies": slice(1), "declaration": slice(0)}


def check_work(operations: int) -> None:
    if operations > limits.OPERATIONS:
        raise PastLimit(f"the formula takes more than the limit of {limits.OPERATIONS:,} operations")


def check_joining(op: Op, operands: Sequence[Array]) -> None:
    """Refuse to join these by element if it makes too many operands. Nested uses of `op` are flattened."""
    uses, distinct = Counter(map(id, operands)), {id(operand): operand for operand in operands}
    results, total = max(map(arrays.size, distinct.values()), default=0), 0
    for key, operand in distinct.items():
        width = sum([len(node.args) if node.op is op else 1 for node in arrays.flat(operand)])
        total += uses[key] * width * (results if isinstance(operand, Node) else 1)
        if total > results * limits.OPERANDS:
            raise PastLimit(f"written out, this has more than the limit of {limits.OPERANDS:,} operands")
        check_work(total // OPERANDS_AN_OPERATION)


class Forecast:
    """A lower bound on a file's work, from the sizes and ranges that are plain constants."""

    def __init__(self, source: Source, evaluate: Callable[[Tree[Token], Mapping[str, Any]], Array]) -> None:
        self._source, self._evaluate = source, evaluate
        self._constants: dict[str, Array] = {}
        self._work = self._scalars = 0

    def check(self, statements: Sequence[Any], overrides: Mapping[str, Any]) -> None:
        """`overrides` holds a node for each constant that is set from outside, or None if it is not plain."""
        for statement in statements:
            head, *_, body = statement.children
            if statement.data == "const" and name_of(head) in overrides:
                self._constants[name_of(head)] = overrides[name_of(head)]
            elif statement.data != "def" or statement.children[1] is None:
                self._count(statement)
                if statement.data == "const":
                    self._constants[name_of(head)] = self._constant(body, frozenset())
                if statement.data in ("input", "param"):
                    self._declare(head.children)

    def _declare(self, declarations: Sequence[Any]) -> None:
        for declaration in declarations:
            count = 1
            for size in declaration.children[1:]:
                count = min(count * max(self._whole(size, frozenset()) or 0, 0), limits.ARRAY_SIZE + 1)
            self._scalars += count
            self._source.located(declaration, arrays.check_size, self._scalars)

    def _count(self, statement: Tree[Token]) -> None:
        pending: list[tuple[Any, int, frozenset[str]]] = [(statement, 1, frozenset())]
        while pending:
            tree, times, local = pending.pop()
            children = tree.children[_ALWAYS_READ.get(tree.data, slice(None))]
            if tree.data == "loop":
                children = children[:1]
                for name, span in zip(tree.children[1::3], tree.children[3::3]):
                    first, last = (self._whole(end, local) for end in span.children)
                    times *= 0 if first is None or last is None else max(0, last - first + 1)
                    times *= times <= limits.LOOP_LENGTH  # a longer loop is refused when it starts
                    local |= {name_of(name)}
            elif tree.data == "quantified":
                local |= {name_of(bound.children[0]) for bound in tree.children[1].children}
            elif tree.data in _PLAIN:
                self._work += STEP_COST * times
                self._source.located(statement, check_work, self._work)
            pending += [(child, times, local) for child in children if times and isinstance(child, Tree)]

    def _constant(self, tree: Tree[Token], local: frozenset[str]) -> Node | None:
        if all(self._is_plain(tree, local)):
            with contextlib.suppress(InputError):  # it is reported when the file is read in order
                return self._evaluate(tree, self._constants)
        return None

    def _is_plain(self, tree: Tree[Token], local: frozenset[str]) -> Iterator[bool]:
        for part in tree.iter_subtrees_topdown():
            yield part.data in _PLAIN
            if part.data == "name":
                name = name_of(part.children[0])
                yield name not in local and self._constants.get(name) is not None

    def _whole(self, tree: Tree[Token], local: frozenset[str]) -> int | None:
        value = self._constant(tree, local)
        return int(value.value) if value and value.op is Op.NUM and value.value.denominator == 1 else None
