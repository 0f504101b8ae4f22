"""What the counted routes need of a formula: the degrees of its tests, and what its functions cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from definable.errors import TooLarge
from definable.logic.signs import sign_test
from definable.sizes.counts import (
    ONE,
    ZERO,
    Count,
    add_up,
    copies_of,
    count_of,
    highest,
    is_nonnegative,
    larger,
    size_of,
    turns_of,
)
from definable.syntax import build, indexed
from definable.syntax.increasing import INCREASING
from definable.syntax.nodes import BOUND, PARAM, QUANTIFIER, WILDS, Node, Op, is_radical
from definable.syntax.walk import atoms

_DOMAIN_LITERALS = 6  # an equation, a sign of the new variable, and the domain, plain and negated
_NAMES = {Op.INV: "/", Op.RPOW: "^"}


class Powers(NamedTuple):
    """Bounds on degrees. The first two hold once the outcome of each branch is fixed."""

    piecewise: Count = ZERO  # in the parameters
    piecewise_bound: Count = ZERO  # in the bound variables
    parameter: Count = ZERO  # from here on, each branch is a bound variable
    bound: Count = ZERO
    joint: Count = ZERO  # in the parameters, the bound variables and the members of the Pfaffian chain


_CONSTANT = Powers()


@dataclass(frozen=True)
class Degrees:
    """Of a term, once the point is fixed."""

    powers: Powers = _CONSTANT
    chain: Count = ZERO  # the largest α among the members of the Pfaffian chain in it
    stage: int = 0  # how deep its branches are nested
    parameters: frozenset[tuple[Node, Count]] = frozenset()  # arrays, and terms that are new parameters
    costs: frozenset[Cost] = frozenset()

    def _joined(self, other: Degrees, powers: Iterable[Count]) -> Degrees:
        chain, stage = _larger(self.chain, other.chain), max(self.stage, other.stage)
        return Degrees(
            Powers(*powers), chain, stage, self.parameters | other.parameters, self.costs | other.costs
        )

    def plus(self, other: Degrees) -> Degrees:
        return self._joined(other, map(_larger, self.powers, other.powers))

    def times(self, other: Degrees) -> Degrees:
        return self._joined(other, (a + b for a, b in zip(self.powers, other.powers)))

    def power(self, exponent: Count) -> Degrees:
        return replace(self, powers=Powers(*(degree * exponent for degree in self.powers)))

    @property
    def at_most(self) -> Degrees:
        """For all values of the indices."""
        return replace(self, powers=Powers(*map(highest, self.powers)))

    @property
    def dimension(self) -> Count:
        return larger(add_up(count for _, count in self.parameters), ONE)

    def named(self, cost: Cost) -> Degrees:
        """Those of a new variable, or a new member of the chain, whose definition costs this."""
        return Degrees(
            self.at_most.powers._replace(parameter=ZERO, bound=ONE, joint=ONE),
            cost.alpha,
            self.stage if cost.cuts is None else max(self.stage, cost.asked.stage + 1),
            self.parameters | cost.degrees.parameters,
            self.costs | cost.degrees.costs | {cost},
        )


def _larger(first: Count, second: Count) -> Count:
    return first + second if first == 0 or second == 0 else larger(first, second)


def largest(degrees: Iterable[Degrees]) -> Degrees:
    return reduce(Degrees.plus, degrees, Degrees()).at_most


@dataclass(frozen=True, eq=False)
class Cost:
    """What all the copies of one operation that is not a polynomial add to a formula."""

    op: Op
    degrees: Degrees  # of the tests that define it
    variables: Count = ZERO
    literals: Count = ZERO
    members: Count = ZERO  # of the Pfaffian chain
    alpha: Count = ZERO
    cuts: Count | None = None  # for a branch, the tests that fix its outcome
    asked: Degrees = Degrees()  # of those tests

    @property
    def name(self) -> str:
        return _NAMES.get(self.op, self.op.name.lower())


_VARIABLE = Degrees(Powers(ZERO, ONE, ZERO, ONE, ONE))
_PARAMETER = Powers(ONE, ZERO, ONE, ZERO, ONE)


def cuts_in(tests: Iterable[Node]) -> Count:
    """A cut and its negation are one, and an equation is two."""
    distinct = {(t.op is Op.EQ, t.args[::-1] if t.op is Op.GT else t.args): t for t in tests}
    return literals_in(distinct.values())


def literals_in(tests: Iterable[Node]) -> Count:
    return add_up(copies_of(test) * (2 if test.op is Op.EQ else 1) for test in tests)


class Measure:
    """The degrees of terms in the variables of one role, which stand where the docs say parameters.

    With `renames`, a term of that role alone that is not a polynomial is a new variable of the role.
    """

    def __init__(self, role: int = PARAM, renames: bool = True) -> None:
        self._role, self._renames = role, renames
        self._known: dict[Node, Degrees] = {}

    def tests(self, formula: Node) -> list[Node]:
        return [test for test in atoms(formula) if test.flags & (self._role | BOUND)]

    def of_tests(self, tests: Iterable[Node]) -> Degrees:
        return largest(self.of(side) for test in tests for side in test.args)

    def of(self, term: Node) -> Degrees:
        if term not in self._known:
            self._known[term] = self._of(term) if term.flags & (self._role | BOUND) else Degrees()
        return self._known[term]

    def _of(self, term: Node) -> Degrees:
        if indexed.is_scalar(term):
            array = indexed.array_of(term), size_of(term)
            return _VARIABLE if term.flags & BOUND else Degrees(_PARAMETER, parameters=frozenset([array]))
        op = term.value if term.op is Op.OVER else term.op
        if op in (Op.ADD, Op.MUL, Op.POW):
            return self._arithmetic(term, op)
        if op is Op.IF and not self.tests(term.args[0]):
            return largest(map(self.of, term.args[1:]))
        if self._renames and term.flags & indexed.ROLES == self._role:
            return Degrees(_PARAMETER, parameters=frozenset([(term, copies_of(term))]))
        if op is Op.IF:
            return self._choice(term)
        return self._extreme(term, op) if op in (Op.MAX, Op.MIN, Op.ABS) else self._function(term)

    def _arithmetic(self, term: Node, op: Op) -> Degrees:
        if term.op is Op.OVER:
            body = self.of(term.body).at_most
            if op is Op.ADD:
                return body
            turns = count_of(term.args[0]).turns
            return body.power(turns if is_nonnegative(turns) else turns_of(term.args[0]))
        parts = map(self.of, term.args)
        return (
            next(parts).power(term.value)
            if op is Op.POW
            else reduce(Degrees.plus if op is Op.ADD else Degrees.times, parts)
        )

    def _extreme(self, term: Node, op: Op) -> Degrees:
        options, copies = largest(map(self.of, term.args)), copies_of(term)
        each = turns_of(term.args[0]) if term.op is Op.OVER else ONE * max(2, len(term.args))
        cuts = larger((copies * each * (each - 1) / 2).expand(), ZERO)
        return options.named(
            Cost(op, options.plus(_VARIABLE), copies, 2 * each * copies, cuts=cuts, asked=options)
        )

    def _choice(self, term: Node) -> Degrees:
        if term.args[0].flags & QUANTIFIER:
            raise TooLarge("a quantifier in the condition of a term cannot be counted for all sizes")
        tests, copies = self.tests(term.args[0]), copies_of(term)
        asked, chosen = self.of_tests(tests), largest(map(self.of, term.args[1:]))
        defining, literals = largest([asked, chosen, _VARIABLE]), 2 * literals_in(tests) + 4 * copies
        return chosen.named(Cost(Op.IF, defining, copies, literals, cuts=cuts_in(tests), asked=asked))

    def _function(self, term: Node) -> Degrees:
        inner, copies = self.of(term.args[0]).at_most, copies_of(term)

        def variable(equation: Degrees) -> Degrees:
            return inner.named(Cost(term.op, equation, copies, _DOMAIN_LITERALS * copies))

        def member(argument: Degrees, function: Op) -> Degrees:
            members, times_degree, extra = INCREASING[function].chain
            alpha = (1 + times_degree) * argument.powers.joint - 1 + argument.chain + extra
            return argument.named(Cost(term.op, argument, members=members * copies, alpha=alpha))

        if term.op in INCREASING:
            return member(inner, term.op)
        if term.op in WILDS:
            return inner.named(Cost(term.op, inner))
        if term.op is Op.INV:
            return variable(inner.times(_VARIABLE))
        if term.op is Op.LOG:
            return variable(inner.plus(member(_VARIABLE, Op.EXP)))
        if term.op is Op.SQRT or is_radical(term):
            p, q = (1, 2) if term.op is Op.SQRT else term.args[1].value.as_integer_ratio()
            return variable((inner.plus if p > 0 else inner.times)(_VARIABLE.power(q))).power(abs(p))
        base, exponent = term.args
        at_zero = build.if_(build.gt(exponent), build.ZERO, build.ONE)
        return self.of(
            build.if_(sign_test(Op.GT, base), build.exp(build.mul(exponent, build.log(base))), at_zero)
        )


def by_stage(degrees: Degrees) -> Iterator[tuple[Degrees, Count]]:
    """The degrees and the number of the cuts that fix the branches of each depth."""
    for stage in sorted({cost.asked.stage for cost in degrees.costs}):
        costs = [cost for cost in degrees.costs if cost.asked.stage == stage]
        yield largest(cost.asked for cost in costs), add_up(cost.cuts for cost in costs)
