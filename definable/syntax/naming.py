"""Printable names for variables: readable, and never the same for two that differ."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

from definable.syntax.build import quantify
from definable.syntax.definition import Declaration
from definable.syntax.keywords import KEYWORDS
from definable.syntax.nodes import BOUND, QUANTIFIER, QUANTIFIERS, Node, Op, postorder
from definable.syntax.walk import opened, rewrite

Family = tuple[str, int, int]  # name, role and serial: what the elements of one array share


def family(variable: Node) -> Family:
    name, _, role, serial = variable.value
    return name, role, serial


def with_own_binders(root: Node) -> Node:
    """Give a quantifier over moved inputs its own copies, so that no variable is both free and bound."""

    def change(node: Node) -> Node:
        if node.op in QUANTIFIERS and any(variable.value[3] == 0 for variable in node.variables):
            return quantify(node.op, *opened(node))
        return node

    return (
        rewrite(root, change, lambda node: bool(node.flags & QUANTIFIER)) if root.flags & QUANTIFIER else root
    )


def _grouped(variables: Iterable[Node]) -> dict[Family, list[Node]]:
    groups: dict[Family, list[Node]] = {}
    for variable in variables:
        groups.setdefault(family(variable), []).append(variable)
    return groups


class Names:
    """The names of all variables beneath `roots`. Declared ones keep theirs."""

    def __init__(self, roots: Sequence[Node], declarations: Iterable[Declaration] = ()) -> None:
        nodes = postorder(*roots)
        groups = _grouped(node for node in nodes if node.op is Op.VAR)
        self._declared = {declaration.name: declaration for declaration in declarations}
        self._taken = {*KEYWORDS, *(key[0] for key in groups if not key[2])}
        self._taken.update(name for name in self._declared if not name.endswith("'"))
        self._next_suffix: dict[str, int] = {}
        self._arrays: dict[Family, Declaration] = {}
        self._scalars: dict[Node, str] = {}
        split = {
            key
            for node in nodes
            if node.op in QUANTIFIERS
            for key, part in _grouped(node.variables).items()
            if len(part) < len(groups[key])
        }
        for key, members in groups.items():
            self._name_family(key, members, key in split)

    def _name_family(self, key: Family, members: list[Node], split: bool) -> None:
        name, role, serial = key
        shape = tuple(map(max, zip(*(member.value[1] for member in members))))
        if not serial:
            self._arrays[key] = self._declared.get(name, Declaration(name, shape))
        elif role == BOUND and (split or Declaration(name, shape).size > len(members)):
            for member in members:
                self._scalars[member] = self.claim(name, "".join(f"_{i}" for i in member.value[1]))
        else:
            self._arrays[key] = Declaration(self.claim(name), shape)

    def claim(self, wanted: str, suffix: str = "") -> str:
        """An unused name close to `wanted`."""
        stem, prime = wanted.rstrip("'") + suffix, "'" * wanted.endswith("'")
        for count in itertools.count(self._next_suffix.get(stem + prime, 1)):
            if (name := f"{stem}{count if count > 1 else ''}{prime}") not in self._taken:
                break
        self._next_suffix[stem + prime] = count + 1
        self._taken.add(name)
        return name

    def declaration(self, variable: Node) -> Declaration:
        """The array that a variable is printed as an element of, or the scalar that it is printed as."""
        return (
            Declaration(self._scalars[variable])
            if variable in self._scalars
            else self._arrays[family(variable)]
        )

    def index(self, variable: Node) -> tuple[int, ...]:
        return () if variable in self._scalars else variable.value[1]

    def declarations(self, variables: Iterable[Node]) -> list[Declaration]:
        return list(dict.fromkeys(map(self.declaration, variables)))

    def of(self, variable: Node) -> str:
        return str(Declaration(self.declaration(variable).name, self.index(variable)))
