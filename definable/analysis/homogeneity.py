"""Terms that are positively homogeneous: in the variables of role BOUND, or in one term that they read."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from definable.analysis.linear import combination, summands
from definable.syntax import build
from definable.syntax.build import ZERO
from definable.syntax.nodes import ATOMS, BOUND, QUANTIFIERS, Node, Op, postorder
from definable.syntax.walk import fold, free_variables, rewrite, substitute

_CORE = build.fresh("core")


def homogeneous_degree(term: Node) -> Fraction | None:
    """A rational k with term(λ·u) = λ^k·term(u) for all λ > 0, where u are the variables of role BOUND."""
    return fold(term, _degree, lambda node: bool(node.flags & BOUND) and node.op not in QUANTIFIERS)


def _degree(node: Node, args: list[Fraction | None]) -> Fraction | None:
    """A formula has degree 0 if scaling keeps its truth."""
    if not args:
        return None if node.flags & BOUND and node.args else Fraction(bool(node.flags & BOUND))
    degrees = [degree for degree, arg in zip(args, node.args) if arg is not ZERO]
    known = [degree for degree in degrees if degree is not None]
    if len(known) < len(degrees):
        return None
    if node.is_formula:
        return Fraction(0) if node.op not in ATOMS or len(set(known)) == 1 else None
    if node.op in (Op.ADD, Op.MAX, Op.MIN, Op.ABS, Op.IF):
        return known[-1] if len(set(known[node.op is Op.IF :])) == 1 else None
    if node.op is Op.MUL:
        return sum(known, Fraction(0))
    if node.op is Op.RPOW and node.args[1].op is Op.NUM:
        return known[0] * node.args[1].value
    exponent = {Op.POW: node.value, Op.SQRT: Fraction(1, 2)}.get(node.op)
    return None if exponent is None else known[0] * exponent


class TwoSided(NamedTuple):
    """A term that is positively homogeneous in its core, and so is known from its values at 1, 0 and −1."""

    core: Node
    degree: Fraction
    values: dict[int, Fraction]  # by the sign of the core

    @property
    def plain(self) -> Node | None:
        """The term with one branch at most, if its degree is 1, or is 0 with two values."""
        core, (up, zero, down) = self.core, (build.num(self.values[sign]) for sign in (1, 0, -1))
        if self.degree == 0:
            if up is down:
                return build.if_(build.eq(core), zero, up)
            return (
                build.if_((build.ge if zero is up else build.gt)(core), up, down)
                if zero in (up, down)
                else None
            )
        if self.degree != 1:
            return None
        if up is down:
            return build.mul(up, build.abs_(core))
        if (bend := self.values[1] + self.values[-1]) == 0:
            return build.mul(up, core)
        lines = build.mul(up, core), build.neg(build.mul(down, core))
        return build.max_(*lines) if bend > 0 else build.min_(*lines)


def two_sided(term: Node, varies: Callable[[Node], object]) -> TwoSided | None:
    """The term is guarded and has no quantifier. Its innermost varying branch or power gives the core."""
    found = (core for node in postorder(term) if (core := _turning_term(node)) and varies(core))
    weights = summands(core := next(found, ZERO))
    if (pivot := next(filter(varies, weights), None)) is None:
        return None
    weight = weights.pop(pivot)
    solved = combination({_CORE: 1 / weight} | {other: -w / weight for other, w in weights.items()})
    outer = rewrite(substitute(term, {pivot: solved}), _collected)
    if free_variables(outer) != (_CORE,) or (degree := homogeneous_degree(outer)) is None:
        return None
    values = {sign: substitute(outer, {_CORE: build.num(sign)}) for sign in (1, 0, -1)}
    if any(value.op is not Op.NUM for value in values.values()):
        return None
    return TwoSided(core, degree, {sign: value.value for sign, value in values.items()})


def _turning_term(node: Node) -> Node | None:
    if node.op in ATOMS or (node.op in (Op.MAX, Op.MIN) and len(node.args) == 2):
        return combination(summands(build.gap(node)))
    return node.args[0] if node.op in (Op.ABS, Op.POW) else None


def _collected(node: Node) -> Node:
    if node.op in ATOMS:
        return build.atom(node.op, combination(summands(build.gap(node))))
    return combination(summands(node)) if node.op is Op.ADD else node
