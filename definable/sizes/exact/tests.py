"""Steps that turn one test into simpler ones. Each keeps the test's truth wherever its terms are defined."""

from __future__ import annotations

from collections.abc import Callable

import sympy

from definable.analysis.hypothesis import simplest
from definable.analysis.linear import combination, factors_of, summands
from definable.analysis.monotone import Comparison, by_options, invert, isolate
from definable.errors import TooLarge
from definable.logic.domains import defined
from definable.logic.signs import ANY, NON_NEGATIVE, NON_POSITIVE, verdict
from definable.sizes.counts import count_of, has_turns, is_nonnegative
from definable.sizes.exact.formulas import varies
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.syntax import build, indexed
from definable.syntax.nodes import ATOMS, BRANCHES, PARAM, Node, Op
from definable.syntax.walk import fold

_DEEPEST_BRANCHES = 6  # each may double the cases
_SMALL = sympy.Rational(1, 10**6)


def simpler(atom: Node, known: Knowledge) -> Node:
    """The result of the first step that applies."""
    if fold(atom, lambda node, below: max(below, default=0) + (node.op in BRANCHES)) > _DEEPEST_BRANCHES:
        return atom
    results = (step(atom, known) for step in _STEPS)
    return next((result for result in results if result is not None and result is not atom), atom)


def by_the_analysis(formula: Node, known: Knowledge) -> Node:
    """As the hypothesis of a class of fixed size is simplified. A single test is taken to be defined."""
    piece = Slice(known, formula, bound_as_inputs=bool(formula.flags & PARAM))
    domains = [defined(side) for side in piece.plain.args] if formula.op in ATOMS else []
    result = simplest(piece.plain, piece.domain, *domains)
    return formula if result is piece.plain else piece.back(result)


def _by_counts(atom: Node, _: Knowledge) -> Node | None:
    """A test of sizes and indices alone, if it has one outcome."""
    try:
        gap, signs = count_of(build.gap(atom)), ANY
    except TooLarge:
        return None
    for side in (1, -1):
        if is_nonnegative(side * gap):
            signs -= {-side, 0} if is_nonnegative(side * gap - _SMALL) else {-side}
    return None if (outcome := verdict(atom.op, signs)) is None else build.truth(outcome)


def _is_extreme(term: Node) -> bool:
    return (term.value if term.op is Op.OVER else term.op) in (Op.MAX, Op.MIN)


def _peeled(atom: Node, known: Knowledge) -> Node | None:
    """Without the outermost function of its one varying term."""
    piece = Slice(known, atom)
    if not varies(atom) or (test := isolate(piece.plain, varies, piece.facts)) is None:
        return None
    if (inner := invert(test, piece.facts)) is not None:
        return piece.back(inner)
    return _by_cases(test._replace(function=piece.back(test.function), level=piece.back(test.level)))


def _by_cases(test: Comparison) -> Node | None:
    function = test.function
    if function.op is Op.IF and varies(function.args[0]):
        return build.if_(function.args[0], *[test.of(option, test.level) for option in function.args[1:]])
    if not _is_extreme(function) and function.op is not Op.ABS:
        return None
    if test.op is Op.EQ:
        return build.and_(build.ge(function, test.level), build.le(function, test.level))
    if function.op is not Op.OVER:
        return by_options(test)
    index, option = indexed.opened(function)
    return indexed.over(
        Op.AND if (function.value is Op.MIN) == test.above else Op.OR, index, test.of(option, test.level)
    )


def _of_two_terms(atom: Node, _: Knowledge) -> Node | None:
    """A maximum against another term by its options, and two exponentials by their quotient."""
    weights = summands(build.gap(atom))
    if len(pair := list(filter(varies, weights))) != 2:
        return None
    if extreme := next(filter(_is_extreme, pair), None):
        weight = weights.pop(extreme)
        level = combination({term: -other / weight for term, other in weights.items()})
        return _by_cases(Comparison(atom.op, extreme, level, weight > 0))
    powers = [next((f for f in factors_of(term) if f.op is Op.EXP and varies(f)), None) for term in pair]
    if len(weights) > 2 or powers[0] is None or powers[1] is None:
        return None
    return _times(atom, powers[0], build.exp(build.neg(powers[0].args[0])))


def _by_factors(atom: Node, _: Knowledge) -> Node | None:
    """An equation p·q = 0 by its factors, and a multiple of a maximum over a loop by its sign."""
    weights = summands(build.gap(atom))
    if len(own := list(filter(varies, weights))) != 1 or len(factors := factors_of(own[0])) < 2:
        return None
    if atom.op is Op.EQ:
        return build.or_(*map(build.eq, factors)) if len(weights) == 1 else None
    extreme, *others = [factor for factor in factors if varies(factor)] or [build.ZERO]
    if others or extreme.op is not Op.OVER or not _is_extreme(extreme) or not has_turns(extreme.args[0]):
        return None
    slope = build.mul(build.num(weights.pop(own[0])), *[f for f in factors if f is not extreme])
    index, option = indexed.opened(extreme)
    tests = [
        build.atom(atom.op, build.add(build.mul(slope, each), combination(weights)))
        for each in (option.args if option.op is extreme.value else [option])
    ]
    is_maximum = build.ge(slope) if extreme.value is Op.MAX else build.le(slope)
    return build.if_(
        is_maximum,
        indexed.over(Op.OR, index, build.or_(*tests)),
        indexed.over(Op.AND, index, build.and_(*tests)),
    )


def _without_divisor(atom: Node, known: Knowledge) -> Node | None:
    factors = [factor for term in summands(build.gap(atom)) for factor in factors_of(term)]
    if (inverse := next((f for f in factors if f.op is Op.INV and varies(f)), None)) is None:
        return None
    divisor = inverse.args[0]
    cleared, signs = _times(atom, inverse, divisor), known.signs(divisor)
    if atom.op is Op.EQ or signs <= NON_NEGATIVE:
        return cleared
    return _times(atom, inverse, divisor, build.MINUS_ONE if signs <= NON_POSITIVE else divisor)


def _times(atom: Node, factor: Node, inverse: Node, further: Node = build.ONE) -> Node:
    """Both sides times the inverse of a factor, which cancels it, and times a further term."""
    terms = []
    for term, weight in summands(build.gap(atom)).items():
        factors = [*factors_of(term), inverse]
        if factor in factors[:-1]:
            factors.pop()
            factors.remove(factor)
        terms.append(build.mul(build.num(weight), *factors))
    return build.atom(atom.op, build.mul(build.add(*terms), further))


_STEPS: tuple[Callable[[Node, Knowledge], Node | None], ...] = (
    _by_counts,
    by_the_analysis,
    _peeled,
    _of_two_terms,
    _by_factors,
    _without_divisor,
)
