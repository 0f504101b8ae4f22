"""Taking a monotone function off a test: α·f(t) + β ≥ 0 is a test of t.

Where `analysis.monotone` cannot invert it exactly, fresh parameters widen the class.
"""

from __future__ import annotations

import itertools
from fractions import Fraction

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis import monotone
from definable.analysis.facts import Facts
from definable.analysis.linear import factors_of
from definable.analysis.monotone import Comparison, by_arguments, invert, options_of
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import fresh_term, has_input, make_test, slope_along
from definable.bounds.structural.normal_form.terms import expanded, log_of_size
from definable.logic.signs import NEGATIVE, POSITIVE
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.build import ONE, add, and_, atom, div, log, neg, or_, sub
from definable.syntax.increasing import ALWAYS_POSITIVE, INVERSES, KEEPING_SIGN, WITHOUT_INVERSE
from definable.syntax.nodes import BRANCH, INPUT, PARAM, PARTIAL, Node, Op
from definable.syntax.walk import is_mixed

LOGARITHMS = Reason("logarithms are taken of both sides of a test", by=theorems.LOGARITHMS)
PEELED = Reason("taking a monotone function off a test loses no labeling", by=theorems.MONOTONE)


def widened(op: Op, p: Poly, facts: CaseFacts) -> Node | None:
    """A formula, not yet in normal form, that has all the labelings of `p op 0` where that is defined."""
    mixed = [generator for generator in p.generators if is_mixed(generator)]
    if (ratio := _as_one_exponential(op, p, mixed, facts)) is not None:
        return ratio
    if len(mixed) == 2:
        return _both_sides(op, p, mixed)
    if len(mixed) != 1 or len(coefficients := p.coefficients(mixed[0])) != 2:
        return None
    function, (level, slope) = mixed[0], coefficients
    signs = facts.signs(slope)
    is_fixed = function.op in INVERSES and not (level.flags | slope.flags) & PARAM
    if signs in (POSITIVE, NEGATIVE) and (is_fixed or _hides_a_sum(function, level, slope)):
        value = _quotient(-level, slope)
        return invert(Comparison(op, function, value, signs == POSITIVE), Facts.of())
    if (level.flags | slope.flags) & INPUT:
        return None
    if (test := facts.simplified(make_test(op, p))) in (build.TRUE, build.FALSE):
        return test
    if function.op in KEEPING_SIGN & WITHOUT_INVERSE and not level:
        return atom(op, build.mul(slope.to_node(), function.args[0]))
    direction = facts.direction(slope)
    if not direction and function.op in ALWAYS_POSITIVE:
        direction = -facts.direction(level)  # as f > 0, the other sign of α gives a constant labeling
    inner = _argument(function, direction)
    if inner is None:
        return None
    if op is Op.EQ and _slope(function) and 0 not in signs & facts.signs(level):
        return build.eq(inner, fresh_term(PARAM).to_node())
    if op is Op.EQ:
        return and_(build.ge(p.to_node()), build.le(p.to_node()))
    factor = build.num(direction) if direction else fresh_term(PARAM).to_node()
    constant = fresh_term(PARAM).to_node()
    if function.op in KEEPING_SIGN and 0 not in facts.signs(level) and facts.direction(level):
        constant = build.mul(build.num(facts.direction(level)), build.exp(constant))  # as f(0) = 0
    return build.ge(add(build.mul(factor, inner), constant))


def _hides_a_sum(function: Node, level: Poly, slope: Poly) -> bool:
    """Whether it is the logarithm of a sum of mixed functions, and no new level can take it off."""
    if function.op is not Op.LOG or not (level.flags | slope.flags) & INPUT:
        return False
    inner = expanded(function.args[0])
    return len(inner.terms) > 1 and any(map(is_mixed, inner.generators))


def _quotient(above: Poly, below: Poly) -> Node:
    """Both are defined, so a divisor of the divisor becomes a factor."""
    factors = factors_of(below.to_node())
    divisors = [factor.args[0] for factor in factors if factor.op is Op.INV]
    rest = build.mul(*[factor for factor in factors if factor.op is not Op.INV])
    return div(build.mul(above.to_node(), *divisors), rest)


def by_signed_options(op: Op, p: Poly, mixed: list[Node], facts: CaseFacts) -> Node | None:
    """α·max(u, v) + β ≥ 0 is a disjunction where α ≥ 0, and otherwise a conjunction. Likewise min and abs."""
    if op is Op.EQ or len(mixed) != 1 or not (options := options_of(mixed[0])):
        return None
    branch, coefficients = mixed[0], p.coefficients(mixed[0])
    if len(coefficients) != 2:
        return None
    level, slope = (coefficient.to_node() for coefficient in coefficients)
    tests = [atom(op, add(build.mul(slope, option), level)) for option in options]
    rising, falling = (and_, or_) if branch.op is Op.MIN else (or_, and_)
    if direction := facts.direction(coefficients[1]):
        return rising(*tests) if direction > 0 else falling(*tests)
    return build.if_(build.ge(slope), rising(*tests), falling(*tests))


def by_ordered_branches(op: Op, p: Poly, mixed: list[Node], facts: CaseFacts) -> Node | None:
    """If one branch of an `if` never scores below the other, the other passes whatever the condition is."""
    if op is Op.EQ or len(mixed) != 1 or (choice := mixed[0]).op is not Op.IF:
        return None
    condition, *branches = choice.args
    if any(branch.flags & (PARTIAL | BRANCH) for branch in branches) or len(p.coefficients(choice)) != 2:
        return None
    then, otherwise = (p.substitute({choice: expanded(branch)}) for branch in branches)
    if not (direction := facts.direction(then - otherwise)):
        return None
    high, low = (atom(op, side.to_node()) for side in (then, otherwise)[::direction])
    return or_(low, and_(condition if direction > 0 else build.not_(condition), high))


def _as_one_exponential(op: Op, p: Poly, mixed: list[Node], facts: CaseFacts) -> Node | None:
    """α·e^u + β·e^v has the sign of α·e^(u − v) + β."""
    exponents = {generator: exponent_of(generator, facts) for generator in mixed}
    if None in exponents.values() or len(groups := p.collect(is_mixed)) > 2:
        return None
    if groups.keys() == {(), ((mixed[0], 1),)} and mixed[0].op is Op.EXP:
        return None
    (key, factor), *others = sorted(groups.items(), key=lambda item: not item[0])
    if not others:
        return atom(op, factor.to_node())
    powers = [*key, *[(generator, -times) for generator, times in others[0][0]]]
    exponent = add(*[build.mul(build.num(times), exponents[g] or ONE) for g, times in powers])
    sizes = [_logarithm(side, facts) for side in (factor, others[0][1])]
    if sizes[0] and sizes[1] and (sign := facts.side(factor)) == -facts.side(others[0][1]) != 0:
        return atom(op, build.mul(build.num(sign), add(exponent, sub(sizes[0], sizes[1]))))
    return atom(op, add(build.mul(factor.to_node(), build.exp(exponent)), others[0][1].to_node()))


def _logarithm(p: Poly, facts: CaseFacts) -> Node | None:
    """log |p| as a sum, for a product of positive parameter terms. A fresh level would unlink the tests."""
    if len(p.terms) != 1 or p.flags & INPUT:
        return None
    is_positive = all(facts.side(Poly.generator(generator)) > 0 for generator in p.generators)
    return log_of_size(p.to_node(), facts) if is_positive else None


def with_inputs_in_exponent(op: Op, p: Poly, mixed: list[Node], facts: CaseFacts) -> Node | None:
    """α(a)·g(x)·e^u + β(a)·h(x) has the sign of ±α·e^(u + log|g| − log|h|) ± β, which can be peeled."""
    if len(mixed) != 1 or mixed[0].op is not Op.EXP or len(coefficients := p.coefficients(mixed[0])) != 2:
        return None
    level, slope = map(as_product, coefficients)
    if level is None or slope is None or not (level[1].flags | slope[1].flags) & INPUT:
        return None
    cases = []
    for signs in itertools.product(*[sorted(facts.signs(feature)) for _, feature in (slope, level)]):
        (alpha, g), (beta, h) = (
            [(factor * sign).to_node(), (feature * (sign or 1)).to_node()]
            for (factor, feature), sign in zip((slope, level), signs)
        )
        region = [build.gt(feature) if sign else build.eq(feature) for feature, sign in zip((g, h), signs)]
        power = build.exp(add(mixed[0].args[0], log(g), neg(log(h)))) if all(signs) else ONE
        cases.append(and_(*region, atom(op, add(build.mul(alpha, power), beta))))
    return or_(*cases)


def as_product(p: Poly) -> tuple[Poly, Poly] | None:
    """α(a) and g(x), if p is their product."""
    groups = p.collect(has_input)
    if len(factors := {group.normalized() for group in groups.values()}) != 1:
        return None
    factor = factors.pop()
    return factor, slope_along(groups, factor)


def exponent_of(term: Node, facts: Facts) -> Node | None:
    """u, if the term is e^u."""
    if term.op is Op.RPOW and not term.args[1].is_closed and facts.signs(expanded(term.args[0])) == POSITIVE:
        return build.mul(term.args[1], log(term.args[0]))
    return term.args[0] if term.op is Op.EXP else None


def _both_sides(op: Op, p: Poly, mixed: list[Node]) -> Node | None:
    """f(u) ≥ f(v) is u ≥ v for a strictly increasing f, and c·|u| ≥ |v| compares squares."""
    slopes = [p.terms.get(((function, 1),), Fraction(0)) for function in mixed]
    if len(p.terms) != 2 or slopes[0] * slopes[1] >= 0:
        return None
    left, right = mixed if slopes[0] > 0 else mixed[::-1]
    if {left.op, right.op} <= {Op.ABS, Op.SQRT}:
        squares = [build.power(build.mul(build.num(s), f), 2) for s, f in zip(slopes, mixed)]
        return atom(op, expanded(sub(*(squares if slopes[0] > 0 else squares[::-1]))).to_node())
    return None if sum(slopes) else by_arguments(Comparison(op, left, right))


def _slope(function: Node) -> int:
    """The strict direction of a function. A square root is left to the cases, which are exact."""
    return 0 if function.op is Op.SQRT else monotone.direction(function)


def _argument(function: Node, direction: int) -> Node | None:
    """A term t such that `function` is a weakly increasing function of t, for fixed parameters."""
    if slope := _slope(function) or function.op is Op.FLOOR:
        return build.mul(build.num(int(slope)), function.args[0])
    if direction:
        return None  # cases are exact here, and a fresh constant is not
    if function.op is Op.SQRT:
        return function.args[0]
    if function.op not in (Op.MAX, Op.MIN):
        return None
    moving = {_moving(option) for option in function.args if has_input(option)}
    return moving.pop().to_node() if len(moving) == 1 else None


def _moving(term: Node) -> Poly:
    return expanded(term).split(INPUT)[0].primitive()
