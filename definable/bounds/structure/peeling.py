"""Taking a monotone function off a test: α·f(t) + β ≥ 0 is a test of t."""

from __future__ import annotations

from collections.abc import Callable

from definable.algebra.polynomials import Poly
from definable.bounds.structure.cuts import fresh_term, has_input, is_mixed
from definable.bounds.structure.facts import Facts
from definable.logic.signs import NEGATIVE, POSITIVE
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.build import ONE, add, and_, atom, div, log, neg, or_, sub
from definable.syntax.nodes import INPUT, PARAM, PFAFFIANS, Node, Op

PEELED = Reason(
    "a monotone function is taken off a test",
    "If f is monotone, α(a)·f(t) + β(a) ≥ 0 agrees on finitely many points with s·t + c ≥ 0, where s has"
    " the sign of α.",
    ("f is monotone", "the rest of the test has no input, or f is inverted exactly"),
)

# For a strictly increasing f: the ends of its range, and its inverse.
_INVERSES: dict[Op, tuple[int | None, int | None, Callable[[Node], Node]]] = {
    Op.EXP: (0, None, log),
    Op.LOG: (None, None, build.exp),
    Op.SIGMOID: (0, 1, lambda z: log(div(z, sub(ONE, z)))),
    Op.TANH: (-1, 1, lambda z: div(log(div(add(ONE, z), sub(ONE, z))), build.num(2))),
    Op.SOFTPLUS: (0, None, lambda z: log(sub(build.exp(z), ONE))),
}


def peeled(op: Op, p: Poly, facts: Facts) -> Node | None:
    """A formula, not yet in normal form, that has all the labelings of `p op 0` where that is defined."""
    mixed = [generator for generator in p.generators if is_mixed(generator)]
    if len(mixed) != 1 or len(coefficients := p.coefficients(mixed[0])) != 2:
        return None
    function, (level, slope) = mixed[0], coefficients
    signs = facts.signs(slope)
    if function.op in _INVERSES and signs in (POSITIVE, NEGATIVE) and not (level.flags | slope.flags) & PARAM:
        return _inverted(op, function, div(neg(level.to_node()), slope.to_node()), signs == POSITIVE)
    if (level.flags | slope.flags) & INPUT:
        return None
    if function.op in (Op.ATAN, Op.ERF) and not level:
        return atom(op, build.mul(slope.to_node(), function.args[0]))
    direction = facts.direction(slope)
    inner = _argument(function, direction) if op is not Op.EQ else None
    if inner is None:
        return None
    factor = build.num(direction) if direction else fresh_term(PARAM).to_node()
    return build.ge(add(build.mul(factor, inner), fresh_term(PARAM).to_node()))


def _inverted(op: Op, function: Node, value: Node, rising: bool) -> Node:
    """f(t) op value, or value op f(t) if not `rising`."""
    lowest, highest, inverse = _INVERSES[function.op]
    below = build.FALSE if lowest is None else build.le(value, build.num(lowest))
    above = build.FALSE if highest is None else build.ge(value, build.num(highest))
    always, never = (below, above) if rising else (above, below)
    if op is Op.EQ:
        always, never = build.FALSE, or_(below, above)
    if build.TRUE in (always, never):
        return always
    sides = function.args[0], inverse(value)
    return or_(always, and_(build.not_(never), atom(op, *(sides if rising else sides[::-1]))))


def _argument(function: Node, direction: int) -> Node | None:
    """A term t such that `function` is a weakly increasing function of t, for fixed parameters."""
    if function.op in PFAFFIANS or function.op in (Op.LOG, Op.FLOOR):
        return function.args[0]
    if function.op is Op.RPOW and _is_positive_constant(function.args[1]):
        return function.args[0]
    if direction:
        return None  # cases are exact here, and a fresh constant is not
    if function.op is Op.SQRT:
        return function.args[0]
    if function.op not in (Op.MAX, Op.MIN):
        return None
    moving = {_moving(option) for option in function.args if has_input(option)}
    return moving.pop().to_node() if len(moving) == 1 else None


def _is_positive_constant(term: Node) -> bool:
    return term.is_closed and Facts().signs(Poly.of(term)) == POSITIVE


def _moving(term: Node) -> Poly:
    p = Poly.of(term)
    return (p - p.collect(has_input).get((), Poly({}))).primitive()
