"""The table of elimination rules, and the search that applies them until no quantifier is left."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from definable.analysis.facts import Facts
from definable.eliminate import peeling
from definable.eliminate.formulas import (
    EQ,
    FALSE,
    Block,
    Formula,
    Junction,
    Test,
    both,
    has_quantifier,
    join,
    length,
    negation,
    operands,
    quantified,
    subformulas,
    with_fresh_copies,
)
from definable.eliminate.linear_cases.search import by_possible_cases
from definable.eliminate.norms import constant_row
from definable.eliminate.problem import Problem, Rewrite, Rule
from definable.eliminate.rules import (
    balls,
    boxes,
    intermediate_value,
    linear,
    linear_forms,
    polytopes,
    prices,
    unfolding,
)
from definable.eliminate.simplify import simplified
from definable.eliminate.virtual_substitution.substitution import virtual_steps
from definable.errors import GaveUp, TooLarge
from definable.runtime.budget import Budget
from definable.runtime.methods import DEBUG, Declined, Dropped, Method, Unfinished
from definable.syntax.linking import linked_groups
from definable.syntax.nodes import Node
from definable.syntax.scope import check_variables

_MOST_CASES = 64  # a conjunction with more cases than this is not multiplied out
_FEWEST_LISTED = 2  # variables; for one, virtual substitution needs only a case for each test
_MOST_GROWTH = 3  # a step that leaves quantifiers is kept only if the formula grows by less
_MOST_NESTED = 150  # steps within steps


# What to do with a problem: take a step, merge an inner block, split into cases, or try each of some steps.
_Move = Rewrite | Block | Junction | Iterator[Rewrite]


def _checked(step: Rewrite, problem: Problem) -> Rewrite:
    check_variables(step.formula.bound, problem.body.bound.union(step.inner, step.outer))
    return step


def _rule(name: str, rule: Rule) -> Method[Problem, _Move]:
    def checked(problem: Problem, _: Budget) -> Rewrite | None:
        step = rule(problem)
        return step and _checked(step, problem)

    return Method(name, checked, "the formula does not have its form", level=DEBUG)


def _inner_block(problem: Problem, _: Budget) -> Block | None:
    return next((part for part in problem.parts if isinstance(part, Block) and part.is_exists), None)


def _choice(problem: Problem, _: Budget) -> Junction | None:
    choices = [part for part in problem.parts if isinstance(part, Junction)]
    few = choices and (len(choices) == 1 or _cases(problem.body) <= _MOST_CASES)
    return min(choices, key=_cases) if few else None


def _test_points(problem: Problem, _: Budget) -> Iterator[Rewrite] | None:
    steps = (_checked(step, problem) for step in virtual_steps(problem))
    first = next(steps, None)
    return None if first is None else itertools.chain([first], steps)


def _possible_cases(problem: Problem, budget: Budget) -> Rewrite | None:
    if len(problem.variables) < _FEWEST_LISTED or _cases(problem.body) <= _MOST_CASES:
        return None
    search = Eliminator(budget, METHODS)
    step = by_possible_cases(
        problem, lambda case: search.eliminated(quantified(True, problem.variables, case), Facts())
    )
    return step and _checked(step, problem)


SUBSTITUTION: Method[Problem, _Move] = Method(
    "virtual substitution", _test_points, "no variable has degree 2 or less"
)

# The first method that does not decline is followed. They share the time of the whole search.
METHODS: tuple[Method[Problem, _Move], ...] = (
    _rule("linear equations", linear.solve_equations),
    _rule("monotone inversion", peeling.peel),
    _rule("level of a function", peeling.name_level),
    _rule("single point", unfolding.shrink_to_point),
    _rule("box", boxes.best_in_box),
    _rule("ball", balls.over_ball),
    _rule("prices", prices.spend_budget),
    _rule("linear form on a box", linear_forms.form_over_box),
    _rule("roots", unfolding.take_root),
    _rule("Fourier–Motzkin", linear.pair_bounds),
    _rule("intermediate value", intermediate_value.split_two_sided),
    _rule("polyhedral norms", unfolding.open_polyhedra),
    _rule("linear program", polytopes.linear_program),
    Method("inner block", _inner_block, "no ∃ is left inside", level=DEBUG),
    Method("cases", _choice, "there are no cases, or too many", level=DEBUG),
    Method("possible cases", _possible_cases, "it is not linear with many cases", level=DEBUG),
    _rule("end of an interval", boxes.best_end),
    _rule("branches", unfolding.open_branches),
    SUBSTITUTION,
)


@dataclass(frozen=True)
class Taken:
    """A step, with the variables that it removed and those that it left."""

    step: Rewrite
    gone: tuple[Node, ...]
    left: tuple[Node, ...]
    facts: Facts
    before: Formula | None = None  # what it rewrote, unless that is a whole quantified part


class Eliminator:
    """Each call returns an equivalent formula, in which a quantifier that could not go stays."""

    def __init__(
        self,
        budget: Budget,
        methods: Sequence[Method[Problem, _Move]],
        last_resort: Method[Problem, Rewrite] | None = None,
    ) -> None:
        self.budget, self._last_resort = budget, last_resort
        self._depth = 0
        self._methods = methods  # without those that were dropped
        self.taken: list[Taken] = []
        self.obstacle = ""  # why the first quantifier that stayed did so, unless no rule applied

    def eliminated(self, formula: Formula, facts: Facts) -> Formula:
        """Remove the innermost quantifiers first, reading ∀ as ¬∃¬."""
        if not has_quantifier(formula):
            return formula
        if isinstance(formula, Junction):
            inner = facts.assuming(part if formula.is_and else negation(part) for part in formula.parts)
            return join(formula.is_and, (self.eliminated(part, inner) for part in formula.parts))
        assert isinstance(formula, Block)
        formula = _with_parametrisations(formula)
        body = self.eliminated(formula.body, facts)
        if formula.is_exists:
            return self._exists(formula.variables, body, facts)
        return negation(self._exists(formula.variables, negation(body), facts))

    def _exists(self, variables: Sequence[Node], body: Formula, facts: Facts) -> Formula:
        try:
            body = simplified(body, facts, self.budget)
            if body.bound.isdisjoint(variables):
                return body
            if len(cases := operands(body, is_and=False)) > 1:
                result = join(False, (self._exists(variables, case, facts) for case in cases))
            else:
                result = self._conjunction(variables, operands(body), facts)
        except GaveUp as error:
            self.obstacle = self.obstacle or str(error)
            return quantified(True, variables, body)
        try:
            return simplified(result, facts, self.budget)
        except GaveUp:
            return result

    def _conjunction(self, variables: Sequence[Node], parts: Sequence[Formula], facts: Facts) -> Formula:
        wanted = frozenset(variables)
        free = [part for part in parts if part.bound.isdisjoint(wanted)]
        facts = facts.assuming(free)
        results = []
        for group in _independent(parts, wanted):
            own = frozenset().union(*[part.bound for part in group])
            problem = Problem(tuple(v for v in variables if v in own), group, facts, self.budget)
            results.append(self._solved(problem))
            if results[-1] is FALSE:
                break
        return both(*free, *results)

    def _solved(self, problem: Problem) -> Formula:
        unchanged = quantified(True, problem.variables, problem.body)
        mark, obstacle = len(self.taken), self.obstacle
        self._depth += 1
        try:
            if self._depth > _MOST_NESTED:
                raise TooLarge("there are too many variables to take one at a time")
            result = self._attempt(problem)
        except GaveUp as error:
            result, self.obstacle = None, self.obstacle or str(error)
        finally:
            self._depth -= 1
        if result is not None and not has_quantifier(result):
            self.obstacle = obstacle
            return result
        if result is not None and _is_progress(result, problem):
            return result
        del self.taken[mark:]
        return unchanged

    def _attempt(self, problem: Problem) -> Formula | None:
        match move := self._first_move(problem):
            case None:
                return self._by_last_resort(problem)
            case Rewrite():
                return self._after(move, problem)
            case Block():
                return self._merged(move, problem)
            case Junction():
                return self._by_cases(move, problem)
        return self._by_test_points(move, problem)

    def _by_last_resort(self, problem: Problem) -> Formula | None:
        if self._last_resort is None:
            return None
        if isinstance(step := self._last_resort.run(problem, self.budget), Declined):
            self._last_resort = None  # each later problem could take as long, and a quantifier stays anyway
            raise GaveUp(step.reason)
        return self._after(_checked(step, problem), problem)

    def _first_move(self, problem: Problem) -> _Move | None:
        outcome: _Move | Declined | None = None
        for method in self._methods:
            self.budget.check()
            if not isinstance(outcome := method.run(problem, self.budget), Declined):
                return outcome
            if isinstance(outcome, Dropped):
                self._methods = tuple(other for other in self._methods if other is not method)
        if isinstance(outcome, Unfinished):
            raise outcome.error(outcome.reason)
        return None

    def _after(self, step: Rewrite, problem: Problem) -> Formula:
        variables = (*problem.variables, *step.inner)
        gone = tuple(v for v in problem.variables if v not in step.formula.bound)
        left = tuple(v for v in (*step.outer, *variables) if v in step.formula.bound)
        before = quantified(True, problem.variables, problem.body)
        self.taken.append(Taken(step, gone, left, problem.facts, before))
        result = self._exists(variables, step.formula, problem.facts)
        if step.outer and has_quantifier(result):
            return quantified(True, problem.variables, problem.body)
        return self._exists(step.outer, result, problem.facts) if step.outer else result

    def _merged(self, block: Block, problem: Problem) -> Formula:
        """An inner ∃ that stayed may go once the outer variables can go first."""
        copies, body = with_fresh_copies(block.body, block.variables)
        return self._exists(
            (*problem.variables, *copies), both(*problem.without([block]), body), problem.facts
        )

    def _by_cases(self, choice: Junction, problem: Problem) -> Formula:
        rest = problem.without([choice])
        cases = (self._exists(problem.variables, both(*rest, case), problem.facts) for case in choice.parts)
        return join(False, cases)

    def _by_test_points(self, steps: Iterator[Rewrite], problem: Problem) -> Formula | None:
        """Remove the first variable that can go. If that leads nowhere and there are few, try the others."""
        mark, first = len(self.taken), None
        for step in steps:
            result = self._after(step, problem)
            if not has_quantifier(result):
                return result
            if first is None:
                first = result, self.taken[mark:]
            del self.taken[mark:]
            if len(problem.variables) > 3 or self.budget.expired:
                break
        if first is None:
            return None
        self.taken += first[1]
        return first[0]


def _with_parametrisations(block: Block) -> Block:
    """In ∃y (… ∧ ∃t: y = f(t)) with fewer t than y, it is y that should go first: make them one block."""

    def gives_variables(part: Formula) -> bool:
        return isinstance(part, Test) and part.signs == EQ and bool(constant_row(part.poly, block.variables))

    variables, parts = list(block.variables), []
    for part in operands(block.body):
        if (
            isinstance(part, Block)
            and block.is_exists
            and part.is_exists
            and len(part.variables) < len(block.variables)
            and any(map(gives_variables, operands(part.body)))
        ):
            copies, part = with_fresh_copies(part.body, part.variables)  # the block may occur again inside
            variables += copies
        parts.append(part)
    return block if len(variables) == len(block.variables) else Block(True, tuple(variables), both(*parts))


def _is_progress(result: Formula, problem: Problem) -> bool:
    blocks = [part for part in subformulas(result) if isinstance(part, Block)]
    before = sum(len(part.variables) for part in subformulas(problem.body) if isinstance(part, Block))
    fewer = max(len(block.variables) for block in blocks) < len(problem.variables) + before
    return fewer and length(result) <= _MOST_GROWTH * length(problem.body)


def _cases(formula: Formula) -> int:
    """The number of conjunctions in its disjunctive normal form."""
    if not isinstance(formula, Junction) or not formula.bound:
        return 1
    counts = map(_cases, formula.parts)
    return math.prod(counts) if formula.is_and else sum(counts)


def _independent(parts: Sequence[Formula], variables: frozenset[Node]) -> list[tuple[Formula, ...]]:
    """The parts that hold one of the variables, in groups that share none."""
    held = [part for part in parts if not part.bound.isdisjoint(variables)]
    groups: dict[int, list[Formula]] = {}
    for part, group in zip(held, linked_groups([part.bound & variables for part in held])):
        groups.setdefault(group, []).append(part)
    return [tuple(group) for group in groups.values()]
