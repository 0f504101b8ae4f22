"""Terms as affine functions: of their summands without multiplying out, or of chosen variables."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from definable.algebra.polynomials import Poly
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_ONE = Fraction(1)
_NUM, _ADD, _MUL = Op.NUM, Op.ADD, Op.MUL  # an enum's attributes are slow to read


class AffineParts(NamedTuple):
    """The polynomial Σ slope·variable + rest."""

    slopes: dict[Node, Poly]
    rest: Poly


def affine_in(p: Poly, holds_variable: Callable[[Node], object]) -> AffineParts | None:
    """The parts of `p`, if it is affine in some variables. `holds_variable` picks their generators."""
    groups = p.collect(holds_variable)
    rest = groups.pop((), Poly({}))
    if any(len(key) > 1 or key[0][1] > 1 or key[0][0].op is not Op.VAR for key in groups):
        return None
    return AffineParts({key[0][0]: slope for key, slope in groups.items()}, rest)


def summands(term: Node) -> dict[Node, Fraction]:
    """A defined term as Σ weight·summand, with the summand 1 for its number. No product is multiplied out."""
    weights: dict[Node, Fraction] = {}
    pending = {term: _ONE}
    while pending:
        # Taking the deepest first opens a shared sum once.
        deepest = max([node.depth for node in pending])
        for node in [node for node in pending if node.depth == deepest]:
            weight = pending.pop(node)
            if node.op is _MUL and (args := node.args)[0].op is _NUM:
                weight, node = _times(weight, args[0]), args[1] if len(args) == 2 else build.mul(*args[1:])
            if node.op is _NUM:
                weight, node = _times(weight, node), build.ONE
            target, parts = (pending, node.args) if node.op is _ADD else (weights, (node,))
            for part in parts:
                target[part] = target[part] + weight if part in target else weight
    return {node: weight for node, weight in weights.items() if weight}


def shift_of(term: Node) -> tuple[Node, Fraction] | None:
    """The x and c of a term that is written as a variable plus a number, as the ends of most boxes are."""
    if term.op is not _ADD or len(args := term.args) != 2:
        return None
    return (args[0], args[1].value) if args[0].op is Op.VAR and args[1].op is _NUM else None


def _times(weight: Fraction, number: Node) -> Fraction:
    """Products of fractions are slow, and most are by 1."""
    return number.value if weight is _ONE else weight * number.value


def combination(weights: dict[Node, Fraction]) -> Node:
    """The term that has these summands."""
    return build.add(*[build.mul(build.num(weight), node) for node, weight in weights.items()])


def factors_of(term: Node) -> tuple[Node, ...]:
    return term.args if term.op is Op.MUL else (term,)
