"""Reading a test as a blend: a total of terms, each of which reads one sum of trees."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from definable.analysis.monotone import peeled
from definable.logic.domains import defined
from definable.logic.enclosure import enclose
from definable.logic.normal import total_negation
from definable.predict.arrays.affine import form_of, is_affine
from definable.predict.arrays.program import Program
from definable.predict.arrays.rounding import Bounds
from definable.predict.trees.blend import Blend, Link
from definable.syntax import build
from definable.syntax.nodes import BRANCH, INPUT, PARTIAL, Node, Op
from definable.syntax.walk import fold, free_variables, substitute

_MOST_SUMS, _DEEPEST_LINK, _WIDEST = 64, 40, 2**200
_NO_LEAF = Fraction(1), Fraction(0)

Trees = dict[Node, Fraction]  # with the weight of each


class _NoBlend(Exception):
    """The test reads an input outside a tree."""


def read_blend(part: Node) -> tuple[Blend, list[tuple[Trees, Fraction]]] | None:
    """The blend that an inequality or its negation is, and its sums, each with a number above its size."""
    atom = part.body if part.op is Op.NOT else part
    try:
        gap, sums = _over_sums(build.gap(atom))
        ranges = {variable: _range(trees) for variable, trees in sums.items()}
    except _NoBlend:
        return None
    if not all(-_WIDEST < low < high < _WIDEST for low, high in ranges.values()):
        return None
    box = {v: (np.array(enclose(low)[:1]), np.array(enclose(high)[1:])) for v, (low, high) in ranges.items()}
    test = build.atom(atom.op, gap)
    if test.op not in (Op.GE, Op.GT) or not _is_defined(test, box):
        return None
    test = total_negation(test) if part.op is Op.NOT else test
    if (inner := peeled(test)).op in (Op.GE, Op.GT) and _is_defined(inner, box):
        test = inner
    if not 0 < len(terms := _by_variable(build.gap(test))) <= _MOST_SUMS:
        return None
    links, members = [], []
    for variable, term in terms.items():
        (low,), (high,) = box[variable]
        link, trees = Link(term, variable, float(low), float(high)), sums[variable]
        if link.is_falling:
            link = Link(substitute(term, {variable: build.neg(variable)}), variable, -link.high, -link.low)
            trees = {tree: -weight for tree, weight in trees.items()}
        links.append(link)
        members.append((trees, 2 * max(map(abs, ranges[variable]))))
    blend = Blend.of(build.atom(test.op, build.add(*[link.term for link in links])), links)
    return None if blend is None else (blend, members)


def _over_sums(term: Node) -> tuple[Node, dict[Node, Trees]]:
    """The term with a variable for each sum of trees. Multiples of one sum share it."""
    variables: dict[tuple[tuple[Node, Fraction], ...], Node] = {}
    done: dict[Node, Node] = {}

    def rewritten(node: Node, depth: int) -> Node:
        if not node.is_closed and node not in done:
            if not node.flags & BRANCH or depth > _DEEPEST_LINK:
                raise _NoBlend
            done[node] = with_variable(node, depth + 1)
        return done.get(node, node)

    def with_variable(node: Node, depth: int) -> Node:
        if node.op is not Op.IF and (not is_affine(node) or node.flags & PARTIAL):
            return build.rebuild(node, [rewritten(arg, depth) for arg in node.args])
        weights, offset = (form := form_of(node)).weights, build.num(form.offset)
        trees = sorted((part for part in weights if part.op is Op.IF), key=lambda tree: tree.order)
        parts = [
            build.mul(build.num(w), rewritten(t, depth)) for t, w in weights.items() if t.op is not Op.IF
        ]
        if trees:
            key = tuple((tree, weights[tree] / weights[trees[0]]) for tree in trees)
            variable = variables.setdefault(key, build.fresh("sum", INPUT))
            parts.append(build.mul(build.num(weights[trees[0]]), variable))
        return build.add(*parts, offset)

    return rewritten(term, 0), {variable: dict(key) for key, variable in variables.items()}


def _range(trees: Trees) -> tuple[Fraction, Fraction]:
    """Bounds on the sum: those of the trees' least and largest leaves."""
    known: dict[Node, tuple[Fraction, Fraction]] = {}

    def visit(node: Node, below: list[tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction]:
        if not below:
            return (node.value, node.value) if node.op is Op.NUM else _NO_LEAF
        if below[1] is _NO_LEAF or below[2] is _NO_LEAF:
            raise _NoBlend
        return min(below[1][0], below[2][0]), max(below[1][1], below[2][1])

    ends = [
        sorted(weight * end for end in fold(tree, visit, lambda node: node.op is Op.IF, known))
        for tree, weight in trees.items()
    ]
    return sum((low for low, _ in ends), Fraction(0)), sum((high for _, high in ends), Fraction(0))


def _is_defined(atom: Node, box: dict[Node, Bounds]) -> bool:
    domain = defined(build.gap(atom))
    return bool(np.all(Program(domain).run(box, 1)[domain][0]))


def _by_variable(term: Node) -> dict[Node, Node]:
    """The summands of each variable, with the constant among the first's. Empty if one reads two."""
    form, groups = form_of(term), dict[tuple[Node, ...], list[Node]]()
    for part, weight in form.weights.items():
        groups.setdefault(free_variables(part), []).append(build.mul(build.num(weight), part))
    constants = [*groups.pop((), []), build.num(form.offset)]
    if any(len(variables) > 1 for variables in groups):
        return {}
    return {
        v: build.add(*parts, *constants * (not place)) for place, ((v,), parts) in enumerate(groups.items())
    }
