"""Which parts of a formula are linked by the variables that they share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from definable.syntax.nodes import Node


def linked_groups(parts: Sequence[Iterable[Node]]) -> list[int]:
    """For the variables of each part, one number that it shares with the parts that they link it to."""
    parents = list(range(len(parts)))
    holders: dict[Node, int] = {}

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    for place, variables in enumerate(parts):
        for variable in variables:
            parents[root(place)] = root(holders.setdefault(variable, place))
    return [root(place) for place in range(len(parts))]
