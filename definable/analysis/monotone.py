"""Taking a monotone function off a test, exactly: f(t) ≥ z becomes a test of t.

Every result is equivalent to the given test wherever that test's terms are defined, so the callers pass
guarded formulas. The variants that widen a class are in `bounds`.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from definable.algebra.expand import poly_of
from definable.algebra.reals import rational_root
from definable.analysis.facts import Facts
from definable.analysis.linear import combination, factors_of, summands
from definable.logic.normal import total_negation
from definable.logic.signs import NEGATIVE, NON_NEGATIVE, NON_POSITIVE, POSITIVE, possible_signs
from definable.syntax import build
from definable.syntax.build import FALSE, ONE, TRUE, ZERO, and_, log, or_
from definable.syntax.increasing import INCREASING, INVERSES, KEEPING_SIGN
from definable.syntax.nodes import PFAFFIANS, VARIABLE, Node, Op
from definable.syntax.walk import disjuncts, map_atoms

Varies = Callable[[Node], object]  # whether a term holds the variables that are to be freed

_PEELED = PFAFFIANS | {Op.LOG, Op.SQRT, Op.RPOW, Op.POW, Op.INV, Op.FLOOR}
_ODD = (Op.TANH, Op.ERF, Op.ATAN)
_HALF = Fraction(1, 2)


def direction(function: Node, facts: Facts | None = None, roles: int = VARIABLE) -> int:
    """1 if a function rises strictly with its first argument where it is defined, −1 if it falls, else 0.

    An even power and 1/t have a direction if the `facts` keep their argument on one side of 0. A real
    power has one if its exponent has a strict sign, and holds no variable of these `roles`.
    """
    op = function.op
    if op in PFAFFIANS or op in (Op.LOG, Op.SQRT) or (op is Op.POW and function.value % 2):
        return 1
    if op is Op.RPOW and not function.args[1].flags & roles:
        return {POSITIVE: 1, NEGATIVE: -1}.get(possible_signs(function.args[1]), 0)
    if facts is None or op not in (Op.POW, Op.INV):
        return 0
    side = _side(function.args[0], facts)
    return side if op is Op.POW else -abs(side)


def _side(term: Node, facts: Facts) -> int:
    signs = facts.term_signs(term)
    return 1 if signs <= NON_NEGATIVE else -1 if signs <= NON_POSITIVE else 0


class Comparison(NamedTuple):
    """The test `function op level`, or `level op function` if not `above`."""

    op: Op
    function: Node
    level: Node
    above: bool = True

    def of(self, term: Node, level: Node, rising: bool = True) -> Node:
        """The same comparison of two other terms, or the opposite one if not `rising`."""
        return build.atom(self.op, *((term, level) if self.above == rising else (level, term)))


def invert(test: Comparison, facts: Facts) -> Node | None:
    """The test as tests of the function's argument and of the level, if the language can say that."""
    function, level = test.function, test.level
    if function.op not in _PEELED:
        return None
    argument = function.args[0]
    if function.op is Op.RPOW and argument.is_closed and possible_signs(argument) == POSITIVE:
        is_same_base = level.op is Op.RPOW and level.args[0] is argument
        if is_same_base and argument.op is Op.NUM and argument is not ONE:
            return test.of(function.args[1], level.args[1], argument.value > 1)
        return invert(test._replace(function=build.exp(build.mul(log(argument), function.args[1]))), facts)
    if function.op is Op.FLOOR:
        return _whole_part(test)
    if level is ZERO and (function.op in KEEPING_SIGN or function.op is Op.INV):
        return test.of(argument, ZERO)
    if not (slope := direction(function, facts)):
        return None
    if (inner := by_arguments(test)) is not None:
        return inner
    below, beyond = (facts.settled(part) for part in _out_of_range(test, facts))
    always, never = (below, beyond) if test.above else (beyond, below)
    if test.op is Op.EQ:
        always, never = FALSE, or_(below, beyond)
    if TRUE in (always, never):
        return always
    if (inverse := inverse_at(function, level, facts)) is None:
        return None
    within = and_(*map(total_negation, disjuncts(never)))
    return or_(always, and_(within, test.of(argument, inverse, slope > 0)))


def by_arguments(test: Comparison) -> Node | None:
    """f(u) ≥ f(v) as a test of u against v, for a strictly monotone f."""
    left, right = test.function, test.level
    is_odd = left.op in _ODD or (left.op is Op.POW and left.value % 2)
    if is_odd and (opposite := build.neg(right)).op is left.op and opposite.value == left.value:
        right = build.rebuild(opposite, [build.neg(opposite.args[0])])
    same = _is_same_function(left, right)
    return test.of(left.args[0], right.args[0], slope > 0) if same and (slope := direction(left)) else None


def _out_of_range(test: Comparison, facts: Facts) -> tuple[Node, Node]:
    """When the level is so low, and when so high, that the test has one outcome for all arguments."""
    function, level = test.function, test.level
    if function.op in INCREASING:
        low, high = INCREASING[function.op].outer_terms
        return FALSE if low is None else build.le(level, low), FALSE if high is None else build.ge(
            level, high
        )
    if function.op is Op.LOG or (function.op is Op.POW and function.value % 2):
        return FALSE, FALSE
    if function.op is Op.INV and _side(function.args[0], facts) < 0:
        return FALSE, build.ge(level)
    takes_zero = function.op is Op.POW or direction(function) > 0
    return (build.lt if takes_zero else build.le)(level), FALSE


def inverse_at(function: Node, level: Node, facts: Facts) -> Node | None:
    """The argument at which a function that has a direction takes a value in its range."""
    match function.op:
        case Op.INV:
            return level.args[0] if level.op is Op.INV else build.inv(level)
        case Op.SQRT:
            return _power(level, Fraction(2))
        case Op.RPOW if function.args[1].op is Op.NUM:
            return _power(level, 1 / function.args[1].value)
        case Op.RPOW:
            return build.real_power(level, build.inv(function.args[1]))
        case Op.POW:
            odd = function.value % 2
            if not (side := _side(level if odd else function.args[0], facts)):
                return None
            root = _power(build.mul(build.num(side), level) if odd else level, Fraction(1, function.value))
            return build.mul(build.num(side), root)
        case Op.LOG if (product := _exp_of_logs(level)) is not None:
            return product
        case Op.SOFTPLUS if level.op is Op.LOG:
            return _log_of_sum(level.args[0], build.MINUS_ONE)
        # The log of a quotient is written as a difference, since a divisor would have to be cleared later.
        case Op.SIGMOID if not level.is_closed:
            return build.sub(log(level), _log_of_sum(ONE, build.neg(level)))
        case Op.TANH if not level.is_closed:
            ends = _log_of_sum(level, ONE), _log_of_sum(ONE, build.neg(level))
            return build.mul(build.num(_HALF), build.sub(*ends))
    return INVERSES[function.op](level) if function.op in INVERSES else None


def _exp_of_logs(term: Node) -> Node | None:
    """exp(term) as a product, if the term is a sum of logarithms."""
    weights = summands(term)
    if not weights or any(part.op is not Op.LOG or weight != 1 for part, weight in weights.items()):
        return None
    return build.mul(*[part.args[0] for part in weights])


def _log_of_sum(*terms: Node) -> Node:
    return log(poly_of(build.add(*terms)).to_node())


def _power(base: Node, exponent: Fraction) -> Node:
    """base^exponent for a base that is not negative. Roots cancel where they can."""
    if base.op is Op.SQRT:
        return _power(base.args[0], exponent / 2)
    if base.op is Op.RPOW and base.args[1].op is Op.NUM:
        return _power(base.args[0], exponent * base.args[1].value)
    if base.op is Op.NUM and (root := rational_root(base.value, exponent.denominator)) is not None:
        return build.power(build.num(root), exponent.numerator)
    return build.real_power(base, build.num(exponent))


def _whole_part(test: Comparison) -> Node | None:
    if test.op is Op.EQ:
        return None
    if (test.op is Op.GE) == test.above:  # the least whole number that is on the upper side of the test
        least = build.neg(build.apply(Op.FLOOR, build.neg(test.level)))
    else:
        least = build.add(build.apply(Op.FLOOR, test.level), ONE)
    return (build.ge if test.above else build.lt)(test.function.args[0], least)


def by_options(test: Comparison) -> Node | None:
    """An inequality on max, min or abs, as one for each option: max(u, v) ≥ z is u ≥ z or v ≥ z."""
    if test.op is Op.EQ or not (options := options_of(test.function)):
        return None
    join = and_ if (test.function.op is Op.MIN) == test.above else or_
    return join(*[test.of(option, test.level) for option in options])


def options_of(term: Node) -> tuple[Node, ...]:
    """The terms of which a max, a min or an absolute value chooses one. Any other term has none."""
    if term.op is Op.ABS:
        return term.args[0], build.neg(term.args[0])
    return term.args if term.op in (Op.MAX, Op.MIN) else ()


def isolate(atom: Node, varies: Varies, facts: Facts) -> Comparison | None:
    """An atom as a comparison of its one varying factor with a level. The other factors need a known sign."""
    weights = summands(build.gap(atom))
    varying = [term for term in weights if varies(term)]
    if len(varying) != 1:
        return _two_functions(atom.op, _without_ones(weights)) if len(varying) == 2 else None
    weight, factors = weights.pop(varying[0]), factors_of(varying[0])
    if len(functions := [factor for factor in factors if varies(factor)]) != 1:
        return None
    slope = build.mul(*[factor for factor in factors if not varies(factor)])
    if (signs := facts.term_signs(slope)) not in (POSITIVE, NEGATIVE):
        return None
    level = (
        build.div(combination({term: -w / weight for term, w in weights.items()}), slope) if weights else ZERO
    )
    return Comparison(atom.op, functions[0], level, (weight > 0) == (signs == POSITIVE))


def _without_ones(weights: dict[Node, Fraction]) -> dict[Node, Fraction]:
    """The same sum, with sigmoid(t) − 1 as −sigmoid(−t)."""
    share = -weights.get(ONE, Fraction(0))
    curve = next((term for term, w in weights.items() if term.op is Op.SIGMOID and w == share), None)
    if curve is None or (mirrored := build.apply(Op.SIGMOID, build.neg(curve.args[0]))) in weights:
        return weights
    return {term: w for term, w in weights.items() if term not in (ONE, curve)} | {mirrored: -share}


def _two_functions(op: Op, weights: dict[Node, Fraction]) -> Comparison | None:
    if len(weights) != 2:
        return None
    (left, weight), (right, other) = weights.items()
    test = Comparison(op, _outside_extremes(left), _outside_extremes(right), weight > 0)
    return None if weight + other or by_arguments(test) is None else test


def _outside_extremes(term: Node) -> Node:
    """f(min(u, v)) for min(f(u), f(v)), and likewise for max, if f rises strictly."""
    if term.op not in (Op.MAX, Op.MIN):
        return term
    first, *others = options = [_outside_extremes(option) for option in term.args]
    if direction(first) <= 0 or not all(_is_same_function(first, other) for other in others):
        return term
    inner = build.rebuild(term, [option.args[0] for option in options])
    return build.rebuild(first, [inner, *first.args[1:]])


def _is_same_function(left: Node, right: Node) -> bool:
    return left.op is right.op and left.value == right.value and left.args[1:] == right.args[1:]


def peeled(formula: Node, roles: int = VARIABLE, facts: Facts | None = None) -> Node:
    """A guarded formula with every monotone function taken off the variables of these roles, where it can be.

    For example, `1/(1 + t^2) >= 4/5` becomes `5/4 >= t^2 + 1`.
    """
    known = facts or Facts.of()

    def change(atom: Node) -> Node:
        test = isolate(atom, lambda term: term.flags & roles, known) if atom.flags & roles else None
        if test is None or (inner := invert(test, known)) is None:
            return atom
        return map_atoms(inner, change)

    return map_atoms(formula, change)
