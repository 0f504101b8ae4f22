"""An independent meaning for formulas with open sizes: their loops written out at one size, and evaluated."""

import itertools

from definable.syntax import build
from definable.syntax.nodes import OPEN, Op

JOINS = {Op.ADD: build.add, Op.MUL: build.mul, Op.MAX: build.max_, Op.MIN: build.min_}


class NoValue(Exception):
    """A maximum of nothing, or an end of a range that is no whole number."""


def written_out(root, sizes):
    """The same formula over plain variables, named as the reader of files names them."""
    lengths = {}

    def whole(node, at):
        value = visit(node, at)
        if value.op is not Op.NUM or value.value.denominator != 1:
            raise NoValue
        return int(value.value)

    def element(variable, places):
        name, index, role, serial = variable.value
        return build.var(name, role, (*index, *places), serial)

    def visit(node, at):
        if not node.flags & OPEN:
            return node
        if node.op is Op.VAR:
            return build.num(sizes[node.name])
        if node.op is Op.INDEX:
            return build.num(at[node])
        if node.op is Op.ENTRY:
            variable, *rest = node.args
            numbers = [whole(arg, at) for arg in rest]
            lengths[variable] = numbers[len(rest) // 2 :]
            return element(variable, numbers[: len(rest) // 2])
        if node.op in (Op.OVER, Op.ALL, Op.ANY):
            index, body = node.args
            first, last = (whole(end, at) for end in index.args)
            items = [visit(body, {**at, index: value}) for value in range(first, last + 1)]
            if not items and node.value in (Op.MAX, Op.MIN):
                return build.num(-(10**30) if node.value is Op.MAX else 10**30)
            return {Op.ALL: build.and_, Op.ANY: build.or_}.get(node.op, JOINS.get(node.value))(*items)
        if node.op in (Op.EXISTS, Op.FORALL):
            body = visit(node.body, at)
            places = {
                v: itertools.product(*[range(1, n + 1) for n in lengths.get(v, [])]) for v in node.variables
            }
            return build.quantify(node.op, [element(v, place) for v in places for place in places[v]], body)
        if node.op is Op.IF and (condition := visit(node.args[0], at)) in (build.TRUE, build.FALSE):
            return visit(node.args[1 if condition is build.TRUE else 2], at)
        return build.rebuild(node, [visit(arg, at) for arg in node.args])

    return visit(root, {})
