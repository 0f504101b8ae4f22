"""The derivatives of a term, as terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from definable.syntax import build
from definable.syntax.build import MINUS_ONE, ONE, ZERO, if_, inv, mul, num
from definable.syntax.increasing import INCREASING
from definable.syntax.nodes import PARAM, Node, Op, postorder


def gradient(term: Node, variables: Sequence[Node], role: int = PARAM) -> list[Node]:
    """The derivative in each of the variables, which have that role, by one backward pass."""
    shares = {term: [ONE]}
    for node in reversed(postorder(term, within=role)):
        if node.args and node in shares:
            above = build.add(*shares.pop(node))
            for arg, share in _shares(node, above, role):
                shares.setdefault(arg, []).append(share)
    return [build.add(*shares.get(variable, ())) for variable in variables]


def _shares(node: Node, above: Node, role: int) -> Iterator[tuple[Node, Node]]:
    """Each argument that holds such a variable, with `above` times the node's derivative in it."""
    for place, arg in enumerate(node.args):
        if arg.flags & role and not arg.is_formula:
            yield arg, above if node.op is Op.ADD else _share(node, place, above)


def _share(node: Node, place: int, above: Node) -> Node:
    arg, others = node.args[place], node.args[:place] + node.args[place + 1 :]
    match node.op:
        case Op.IF:
            return if_(node.args[0], *((above, ZERO) if place == 1 else (ZERO, above)))
        case Op.MAX:
            return if_(build.ge(arg, build.max_(*others)), above, ZERO)
        case Op.MIN:
            return if_(build.le(arg, build.min_(*others)), above, ZERO)
        case Op.MUL:
            return mul(above, *others)
        case Op.RPOW:
            return mul(above, node, build.log(others[0]) if place else build.div(others[0], arg))
    return mul(above, _derivative(node, arg))


def _derivative(node: Node, arg: Node) -> Node:
    match node.op:
        case Op.POW:
            return mul(num(node.value), build.power(arg, node.value - 1))
        case Op.INV:
            return build.neg(build.power(node, 2))
        case Op.SQRT:
            return inv(mul(num(2), node))
        case Op.LOG:
            return inv(arg)
        case Op.ABS:
            return if_(build.ge(arg), ONE, MINUS_ONE)
        case Op.SIN:
            return build.apply(Op.COS, arg)
        case Op.COS:
            return build.neg(build.apply(Op.SIN, arg))
        case Op.FLOOR:
            return ZERO
    return INCREASING[node.op].slope(arg)
