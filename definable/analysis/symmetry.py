"""Variables that a formula treats alike, as it does the members of an unordered pair."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from definable.syntax.nodes import Node, Op, postorder

_UNORDERED = (Op.ADD, Op.MUL, Op.MAX, Op.MIN, Op.AND, Op.OR, Op.EQ)
_MOST_VARIABLES = 24


def interchangeable(variables: Sequence[Node], *formulas: Node) -> list[list[Node]]:
    """The groups of variables in which any two can be exchanged, and each formula stays the same.

    Formulas count as the same if they differ in the order of summands, factors, options or parts.
    """
    nodes, numbers = postorder(*formulas), dict[Hashable, int]()
    variables = list(filter(set(nodes).__contains__, variables))

    def shapes(exchanged: dict[Node, Node]) -> list[int]:
        shape: dict[Node, int] = {}
        for node in nodes:
            args = [shape[arg] for arg in node.args]
            key = node.op, node.value, *(sorted(args) if node.op in _UNORDERED else args)
            shape[node] = numbers.setdefault(key if args else exchanged.get(node, node), len(numbers))
        return [shape[formula] for formula in formulas]

    own, groups = shapes({}), list[list[Node]]()
    for v in variables if len(variables) <= _MOST_VARIABLES else ():
        if group := next((g for g in groups if shapes({v: g[0], g[0]: v}) == own), None):
            group.append(v)
        else:
            groups.append([v])
    return [group for group in groups if len(group) > 1]
