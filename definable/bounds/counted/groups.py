"""Parts that share no parameter can be counted apart, each in a smaller space."""

from __future__ import annotations

from collections.abc import Sequence

from definable.syntax.nodes import PARAM, Node


class ParameterGroups:
    """A union-find over the nodes given so far. Each node beneath them is visited once."""

    def __init__(self) -> None:
        self._owner: dict[Node, int] = {}
        self._parent: list[int] = []
        self._parameters: list[int] = []

    def split(self, nodes: Sequence[Node]) -> list[tuple[int, list[int]]]:
        """For each group: at least the number of its parameters, and the places of its nodes."""
        starts = [self._add(node) for node in nodes]
        places: dict[int, list[int]] = {}
        for place, start in enumerate(starts):
            places.setdefault(self._find(start), []).append(place)
        return [(self._parameters[group], members) for group, members in places.items()]

    def _find(self, group: int) -> int:
        while self._parent[group] != group:
            self._parent[group] = group = self._parent[self._parent[group]]
        return group

    def _add(self, root: Node) -> int:
        group, owner = len(self._parent), self._owner
        self._parent.append(group)
        count, met, stack = 0, {group}, [root]
        while stack:
            node = stack.pop()
            if not node.flags & PARAM:
                continue
            if node in owner:
                met.add(owner[node])
            else:
                owner[node] = group
                count += not node.args
                stack += node.args
        for other in {self._find(each) for each in met} - {group}:
            self._parent[other] = group
            count += self._parameters[other]
        self._parameters.append(count)
        return group


def count_parameters(*nodes: Node) -> int:
    return sum(count for count, _ in ParameterGroups().split(nodes))
