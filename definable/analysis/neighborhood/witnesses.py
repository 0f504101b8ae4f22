"""Removing the variables of an ∃ that only name a term, or are slack in a bound."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from definable.algebra.expand import poly_of
from definable.analysis.definitions import through_one_function
from definable.analysis.facts import Facts
from definable.analysis.linear import combination, summands
from definable.analysis.monotone import by_options, invert, isolate
from definable.analysis.neighborhood.norms import quotient
from definable.logic.domains import guarded
from definable.logic.normal import requirements
from definable.logic.signs import NEGATIVE, POSITIVE
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, PARTIAL, Node, Op
from definable.syntax.walk import disjuncts, free_variables, opened, substitute

_MOST_WITNESSES = 2_000  # the work is quadratic in their number


class _Limit(NamedTuple):
    """A witness is at least, at most or equal to a term without it."""

    end: Node
    side: int  # 1 if the end is a lower one, −1 if an upper one, and 0 for an equation
    strict: bool


class Named(NamedTuple):
    """The statement that a condition holds, and that a witness has a value. Neither reads the witness."""

    condition: Node
    value: Node


class _Block:
    """∃ witnesses: all the tests. The tests are guarded, and are kept with the witnesses that they hold."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.tests: dict[Node, list[Node]] = {}
        self.holding: dict[Node, dict[Node, None]] = {}

    def add(self, formula: Node) -> None:
        for test in requirements(formula):
            if test.op is Op.EXISTS:
                witnesses, body = opened(test)
                self.holding.update({witness: {} for witness in witnesses})
                self.add(body)
            elif test not in self.tests:
                self.tests[test] = [v for v in free_variables(test, BOUND) if v in self.holding]
                for witness in self.tests[test]:
                    self.holding[witness][test] = None

    def _take(self, tests: Sequence[Node]) -> Node:
        for test in tests:
            for witness in self.tests.pop(test):
                del self.holding[witness][test]
        return build.and_(*tests)

    def solve_equations(self) -> bool:
        """Each round replaces, all at once, the witnesses whose equations hold none of the others."""
        values: dict[Node, Node] = {}
        used, read = [], set[Node]()
        for test in sorted(self.tests, key=lambda test: len(self.tests[test])):
            if test.op is Op.EQ and values.keys().isdisjoint(self.tests[test]):
                for witness in (witness for witness in self.tests[test] if witness not in read):
                    if (limit := self._linear(test, witness)) is not None:
                        values[witness] = limit.end
                        used.append(test)
                        read.update(self.tests[test])
                        break
        self._take(used)
        changed = dict.fromkeys(test for witness in values for test in self.holding[witness])
        self.add(substitute(self._take(list(changed)), values))
        return bool(values)

    def solve_cases(self, witness: Node) -> bool:
        """A witness that each of two options sets by an equation is an `if`, given a test that parts them."""
        for union in [test for test in self.holding[witness] if test.op is Op.OR and len(test.args) == 2]:
            if self.tests[union] == [witness] and (named := self.named(union, witness)):
                self._take([union])
                users = self._take(list(self.holding[witness]))
                self.add(named.condition)
                self.add(guarded(substitute(users, {witness: named.value})))
                return True
        return False

    def named(self, formula: Node, witness: Node) -> Named | None:
        cases = [self._case(option, witness) for option in disjuncts(formula)]
        found = [case for case in cases if case]
        if len(found) == len(cases) == 1:
            return Named(build.and_(*found[0][0]), found[0][1])
        for (tests, value), (others, otherwise) in (
            (found, found[::-1]) if len(found) == len(cases) == 2 else ()
        ):
            beside = Facts.of(*others)
            parting = [t for t in tests if t.op in ATOMS and not t.flags & (BOUND | PARTIAL)]
            if test := next((t for t in parting if beside.settled(t) is build.FALSE), None):
                return Named(
                    build.or_(build.and_(*tests), build.and_(*others)), build.if_(test, value, otherwise)
                )
        return None

    def _case(self, option: Node, witness: Node) -> tuple[list[Node], Node] | None:
        """Tests without the witness, and its value, that together say what the option does."""
        tests = requirements(option)
        own = [test for test in tests if witness in free_variables(test, BOUND)]
        others = [test for test in tests if test not in own]
        if len(own) != 1 or own[0].op is not Op.EQ:
            return None
        limit = self._linear(own[0], witness)
        if limit is None and (inner := _undone(own[0], witness, Facts.of(*others))) is not None:
            return self._case(build.and_(*others, inner), witness) if inner is not own[0] else None
        return None if limit is None else (others, limit.end)

    def remove_slack(self, witness: Node) -> bool:
        """Fourier and Motzkin's step, with the bounds of one side joined in a max or a min."""
        tests = list(self.holding[witness])
        found = self._limits(tests, witness) if tests else None
        if found is None and (ranged := through_one_function(witness, build.and_(*tests))) is not None:
            found = self._limits(requirements(ranged), witness)
        if found is None:
            return False
        limits, others = found
        self._take(tests)
        self.add(build.and_(*others, *_room_between(limits)))
        return True

    def _limits(self, tests: list[Node], witness: Node) -> tuple[list[_Limit], list[Node]] | None:
        """The tests as limits on the witness, and tests without it."""
        limits = {test: self._linear(test, witness) for test in tests}
        found, others = [limit for limit in limits.values() if limit], list[Node]()
        if not (curved := [test for test, limit in limits.items() if limit is None]):
            return found, others
        known, pending = Facts.of(*[test for test in tests if limits[test]]), curved
        while pending:
            if witness not in free_variables(test := pending.pop(), BOUND):
                others.append(test)
            elif (limit := self._linear(test, witness)) is not None:
                found.append(limit)
            elif (inner := _undone(test, witness, known)) is not None:
                pending += requirements(inner)
            else:
                return None
        return found, others

    def _linear(self, test: Node, witness: Node) -> _Limit | None:
        if test.op not in ATOMS:
            return None
        weights = summands(build.gap(test))
        own = [term for term in weights if term.flags & BOUND and _holds(term, witness)]
        if len(own) > 1:  # its terms may cancel
            weights = summands(poly_of(build.gap(test)).to_node())
            own = [term for term in weights if _holds(term, witness)]
        if len(own) != 1:
            return None
        factors = list(own[0].args) if own[0].op is Op.MUL else own[:]
        if witness not in factors:
            return None
        factors.remove(witness)
        slope = build.mul(build.num(weights.pop(own[0])), *factors)
        if slope.flags & BOUND or (signs := self._facts.term_signs(slope)) not in (POSITIVE, NEGATIVE):
            return None
        end = quotient(combination({term: -weight for term, weight in weights.items()}), slope)
        return _Limit(end, 0 if test.op is Op.EQ else min(signs), test.op is Op.GT)


def _holds(term: Node, witness: Node) -> bool:
    return term is witness or (term.op is not Op.VAR and witness in free_variables(term, BOUND))


def _undone(test: Node, witness: Node, facts: Facts) -> Node | None:
    """The test with one function taken off the witness."""
    found = isolate(test, lambda term: _holds(term, witness), facts) if test.op in ATOMS else None
    return None if found is None else invert(found, facts) or by_options(found)


def _room_between(limits: list[_Limit]) -> list[Node]:
    """The tests that say that some value meets all the limits."""
    if exact := next((limit for limit in limits if not limit.side), None):
        return [_meets(exact.end, limit) for limit in limits if limit is not exact]
    sides = [[limit for limit in limits if limit.side == side] for side in (1, -1)]
    # The side that defines a slack variable is short, and the other holds the budget.
    near, far = sorted(sides, key=lambda side: max((_length(limit.end) for limit in side), default=0))
    tests = []
    for strict in (False, True):
        if ends := [limit.end for limit in near if limit.strict == strict]:
            value = (build.max_ if near[0].side > 0 else build.min_)(*ends)
            tests += [_meets(value, limit._replace(strict=strict or limit.strict)) for limit in far]
    return tests


def _length(term: Node) -> int:
    return len(free_variables(term, BOUND))


def _meets(value: Node, limit: _Limit) -> Node:
    if not limit.side:
        return build.eq(value, limit.end)
    sides = (value, limit.end) if limit.side > 0 else (limit.end, value)
    return build.atom(Op.GT if limit.strict else Op.GE, *sides)


def named_by(formula: Node, witness: Node, facts: Facts) -> Named | None:
    """A guarded formula as that statement, if it is an equation, or two options that each hold one."""
    return _Block(facts).named(formula, witness)


def without_witnesses(quantifier: Node, facts: Facts) -> Node | None:
    """A guarded ∃ as a guarded formula without it, if all its variables can go. The facts are on the row."""
    if len(quantifier.variables) > _MOST_WITNESSES:
        return None
    block = _Block(facts)
    block.add(quantifier)
    while any(block.holding.values()):
        if block.solve_equations():
            continue
        if not any(sum(map(step, list(block.holding))) for step in (block.remove_slack, block.solve_cases)):
            return None
    return build.and_(*block.tests)
