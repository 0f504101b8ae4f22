"""One spelling for terms. Each result is defined, and has the same value, wherever the given term is."""

from __future__ import annotations

from fractions import Fraction

from definable.algebra.expand import lowered
from definable.analysis.homogeneity import two_sided
from definable.analysis.linear import combination, factors_of, summands
from definable.logic.signs import NON_NEGATIVE, NON_POSITIVE, POSITIVE
from definable.sizes.counts import has_turns
from definable.sizes.exact.formulas import varies
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.syntax import build, indexed
from definable.syntax.nodes import BRANCH, BRANCHES, PARTIAL, TRANSCENDENTAL, Node, Op, postorder

_UNDEFINED = build.inv(build.ZERO)
_TAKEN_APART = (Op.MUL, Op.EXP, Op.INV, Op.POW, Op.SQRT)
_RESPELLED = BRANCHES | {Op.ADD, Op.MUL, Op.POW, Op.SQRT, Op.RPOW}
_DEEPEST = 24


def tidied(term: Node, known: Knowledge) -> Node:
    """Its arguments are tidy already."""
    return _with_one_branch(_by_operation(term, known))


def _with_one_branch(term: Node) -> Node:
    """As `abs(t)` for `t*sign(t)` or `sqrt(t^2)`, and `max(t, 0)` for `(t + abs(t))/2`."""
    if term.op not in _RESPELLED or not term.flags & (BRANCH | PARTIAL) or term.depth > _DEEPEST:
        return term
    piece = Slice(Knowledge(), term)
    plain = (sides := two_sided(piece.plain, varies)) and sides.plain
    return piece.back(plain) if plain and _awkwardness(plain) < _awkwardness(piece.plain) else term


def _awkwardness(term: Node) -> tuple[int, int]:
    nodes = postorder(term)
    return sum(node.op in (Op.IF, Op.SQRT, Op.RPOW) or node.is_formula for node in nodes), len(nodes)


def _by_operation(term: Node, known: Knowledge) -> Node:
    match term.op:
        case Op.ADD:
            return combination(summands(term))
        case Op.MUL:
            return _product(term)
        case Op.IF if term.args[2] is _UNDEFINED:
            return term.args[1]
        case Op.INV:
            return _inverse(term.args[0])
        case Op.POW if term.args[0].op in (Op.SQRT, Op.ABS):
            return lowered(term.args[0], term.value)
        case Op.ABS:
            return _absolute(term.args[0], known)
        case Op.LOG if varies(term) and (term.args[0].op in _TAKEN_APART or _one_plus_exp(term.args[0])):
            return _logarithm(term.args[0], known)
        case Op.RPOW if varies(term) and term.args[1].op is not Op.NUM and _is_positive(term.args[0], known):
            return build.exp(build.mul(term.args[1], _logarithm(term.args[0], known)))
        case Op.OVER if term.value is Op.ADD:
            return (
                _without_known_totals(term, known)
                if (apart := _with_factors_outside(term)) is term
                else apart
            )
        case Op.OVER if term.value is Op.MUL and varies(term) and term.flags & TRANSCENDENTAL:
            return build.exp(_logarithm(term, known)) if _is_positive(term.body, known) else term
    return term


def _is_positive(term: Node, known: Knowledge) -> bool:
    return known.signs(term) == POSITIVE


def _product(term: Node) -> Node:
    if term.args[0] is build.ZERO:
        return build.ZERO
    powers = [factor for factor in term.args if factor.op is Op.EXP and varies(factor)]
    if len(powers) < 2:
        return term
    exponent = build.add(*[power.args[0] for power in powers])
    return build.mul(*[factor for factor in term.args if factor not in powers], build.exp(exponent))


def _with_factors_outside(total: Node) -> Node:
    """A factor that can be undefined stays in a sum that can be empty."""
    index, factors = total.args[0], factors_of(total.body)
    outside = [f for f in factors if index not in indexed.free_indices(f) and f is not build.ONE]
    outside = [f for f in outside if not f.flags & PARTIAL or has_turns(index)]
    inside = build.mul(*[factor for factor in factors if factor not in outside])
    return build.mul(*outside, indexed.over(Op.ADD, index, inside))


def _without_known_totals(total: Node, known: Knowledge) -> Node:
    """Σ (t + x) is Σ t + 1 where Σ x = 1. A polynomial goes whole or stays, as it may be a sum of steps."""
    if (value := known.value(total)) is not total or total.body.op is not Op.ADD:
        return value
    index, weights = total.args[0], summands(total.body)
    values = {term: known.value(indexed.over(Op.ADD, index, term)) for term in weights}
    outside = [build.mul(build.num(weights.pop(t)), v) for t, v in values.items() if v.op is Op.NUM]
    if not outside or (weights and not total.flags & TRANSCENDENTAL):
        return total
    return build.add(indexed.over(Op.ADD, index, combination(weights)), *outside)


def _one_plus_exp(term: Node) -> Node | None:
    """The t of 1 + exp(t)."""
    is_such = term.op is Op.ADD and term.args[1:] == (build.ONE,) and term.args[0].op is Op.EXP
    return term.args[0].args[0] if is_such else None


def _inverse(term: Node) -> Node:
    if (exponent := _one_plus_exp(term)) is not None:
        return build.apply(Op.SIGMOID, build.neg(exponent))
    match term.op:
        case Op.MUL:
            return build.mul(*map(_inverse, term.args))
        case Op.INV:
            return term.args[0]
        case Op.EXP:
            return build.exp(build.neg(term.args[0]))
    return build.inv(term)


def _absolute(term: Node, known: Knowledge) -> Node:
    signs = known.signs(term)
    return term if signs <= NON_NEGATIVE else build.neg(term) if signs <= NON_POSITIVE else build.abs_(term)


def _logarithm(term: Node, known: Knowledge) -> Node:
    """The logarithm of the absolute value, taken apart."""
    if (exponent := _one_plus_exp(term)) is not None:
        return build.apply(Op.SOFTPLUS, exponent)
    match term.op:
        case Op.MUL:
            return build.add(*[_logarithm(factor, known) for factor in factors_of(term)])
        case Op.OVER if term.value is Op.MUL:
            return indexed.over(Op.ADD, term.args[0], _logarithm(term.body, known))
        case Op.EXP:
            return term.args[0]
        case Op.INV | Op.POW | Op.SQRT:
            times = {Op.INV: -1, Op.POW: term.value, Op.SQRT: Fraction(1, 2)}[term.op]
            return build.mul(build.num(times), _logarithm(term.args[0], known))
    return build.log(_absolute(term, known))
