"""Equivalent spellings that are quicker to evaluate and easier to recognise."""

from __future__ import annotations

from collections import Counter

from definable.analysis.facts import Facts
from definable.analysis.monotone import Comparison, invert
from definable.logic.domains import guarded
from definable.predict.arrays.affine import Form, form_of
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BRANCH, PARTIAL, PFAFFIANS, QUANTIFIERS, Node, Op
from definable.syntax.scope import rewritten
from definable.syntax.walk import rewrite

# A root stays, as a norm is a cost in its own unit. The inverse of softplus overflows in floats.
_INVERTED = PFAFFIANS - {Op.SOFTPLUS}
_ALREADY_ISOLATED = ({Op.VAR, Op.NUM}, {Op.VAR, Op.MIN}, {Op.VAR, Op.MAX})


def tidy(formula: Node) -> Node:
    """Guarded, with repeated factors as powers, and tests of one variable as `x op number`."""
    return rewritten("tidying", _tidied, guarded(formula))


def _tidied(formula: Node) -> Node:
    forms: dict[Node, Form] = {}

    def change(node: Node) -> Node:
        if node.op is Op.MUL and len(set(node.args)) < len(node.args):
            return build.mul(*[build.power(factor, times) for factor, times in Counter(node.args).items()])
        return isolated(node, forms) if node.op in ATOMS else node

    # Nothing is evaluated beneath a quantifier, and a cost there must keep its unit.
    return rewrite(formula, change, lambda node: node.op not in QUANTIFIERS)


def isolated(atom: Node, forms: dict[Node, Form]) -> Node:
    """A guarded test of one term without its monotone wrappers, and for a variable as `x op number`."""
    left, right = atom.args
    if left.op is Op.VAR and left is right:
        return build.truth(atom.op is not Op.GT)
    if atom.op is Op.GE and (_is_among(right, left, Op.MIN) or _is_among(left, right, Op.MAX)):
        return build.TRUE
    if atom.op is not Op.EQ and {side.op for side in atom.args} in _ALREADY_ISOLATED:
        return atom
    form = form_of(build.gap(atom), forms)
    if not form.weights:
        return build.atom(atom.op, build.num(form.offset))
    if len(form.weights) > 1:
        return atom
    ((term, weight),) = form.weights.items()
    level = -form.offset / weight
    test = Comparison(atom.op, term, build.num(level), weight > 0)
    if term.op in _INVERTED and (result := invert(test, Facts.of())) is not None:
        return isolated(result, forms) if result.op in ATOMS else result
    if term.op is not Op.VAR:
        return atom
    sides = (term, build.num(level))
    return build.atom(atom.op, *(sides if weight > 0 or atom.op is Op.EQ else reversed(sides)))


def _is_among(extreme: Node, term: Node, op: Op) -> bool:
    """Whether one is a total min or max with the other as an argument, as in a bound that lets a row stay."""
    return extreme.op is op and term in extreme.args and not extreme.flags & PARTIAL


def with_ranges(formula: Node) -> Node:
    """A tidy formula with each `x in {…}` as a range, as far as that says the same."""

    def change(node: Node) -> Node:
        if node.op is not Op.OR or not all(arg.op is Op.EQ and arg.args[1].op is Op.NUM for arg in node.args):
            return node
        variable = node.args[0].args[0]
        if variable.op is not Op.VAR or any(arg.args[0] is not variable for arg in node.args):
            return node
        values = sorted(arg.args[1].value for arg in node.args)
        whole = all(value.denominator == 1 for value in values)
        return build.and_(
            build.ge(variable, build.num(values[0])),
            build.le(variable, build.num(values[-1])),
            build.eq(build.apply(Op.FLOOR, variable), variable) if whole else build.TRUE,
            build.TRUE if whole and values[-1] - values[0] < len(values) else node,
        )

    return rewrite(formula, change, lambda node: node.is_formula or bool(node.flags & BRANCH))
