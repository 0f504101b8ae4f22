"""How far the rules go before a decomposition takes over, and the shortening of what comes out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from definable.analysis.facts import Facts
from definable.eliminate import schedule
from definable.eliminate.cylindrical.meter import Meter
from definable.eliminate.cylindrical.method import THEOREM, cylinders, obstacle_to_cells
from definable.eliminate.formulas import (
    Formula,
    generators_of,
    has_quantifier,
    length,
    quantified,
    quantified_variables,
)
from definable.eliminate.problem import Effort, Problem, Rewrite
from definable.eliminate.schedule import SUBSTITUTION, Eliminator, Taken
from definable.errors import OutOfTime
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method
from definable.syntax.walk import free_variables

OUT_OF_TIME = "the time ran out"
_CELLS = "cylindrical decomposition"
_GLIMPSE_SHARE, _GLIMPSE_SECONDS = 0.1, 0.3  # each way is first tried this long
_FURTHER_SHARE = 0.01
_SMALL_VARIABLES, _SMALL_WORK = 5, 700
_MOST_SHORTENED = 4  # free variables
_MOST_GROWTH, _ALWAYS_SHORT = 2, 30  # fewer tests may take so many times the terms, or so many terms


@dataclass(frozen=True)
class PartialElimination:
    formula: Formula  # equivalent to the one given
    taken: list[Taken]
    obstacle: str = ""
    is_cut_short: bool = False  # more time could help
    stuck_on: object = None  # two ways that ran out of time on the same thing are one


def _glimpses(budget: Budget) -> Iterator[float]:
    """Their lengths. With much time left, a way that just misses one need not wait long for the next."""
    yield (seconds := _GLIMPSE_SECONDS)
    while (seconds := 3 * seconds) <= budget.left * _FURTHER_SHARE:
        yield seconds


class Strategy:
    """Eliminates in one quantified formula."""

    def __init__(self, formula: Formula, facts: Facts, effort: Effort) -> None:
        self._formula, self._facts, self._effort = formula, facts, effort
        self._work_left = effort.most_work
        self._solved: dict[tuple[Formula, frozenset[object]], Formula] = {}
        self._stuck_on: object = None

    def run(self, budget: Budget) -> PartialElimination:
        effort = self._effort
        # Virtual substitution can blow up where cells are quick, so then it gets only a glimpse at first.
        has_rival = effort.most_work == math.inf and not obstacle_to_cells(
            self._formula, effort.most_variables
        )
        if has_rival and (small := self._if_small(budget.part(_GLIMPSE_SHARE, _GLIMPSE_SECONDS))):
            return self._shortened(small, budget.part(0.5))
        first = self._by_rules(budget.part(2 * _GLIMPSE_SHARE, 2 * _GLIMPSE_SECONDS) if has_rival else budget)
        if has_quantifier(first.formula) and not budget.expired:
            obstacle = obstacle_to_cells(first.formula, math.inf if has_rival else effort.most_variables)
            if has_rival or not obstacle:
                first = self._with_cells(first, budget)
            elif not first.obstacle:
                first = replace(first, obstacle=obstacle)
        return first if has_quantifier(first.formula) else self._shortened(first, budget.part(0.5))

    def _if_small(self, budget: Budget) -> PartialElimination | None:
        """A small decomposition is quicker than virtual substitution, and its answer is short already."""
        if obstacle_to_cells(self._formula, _SMALL_VARIABLES):
            return None
        self._work_left = _SMALL_WORK
        attempt = self._after_structure(budget)
        self._work_left = self._effort.most_work
        return None if has_quantifier(attempt.formula) else attempt

    def _with_cells(self, best: PartialElimination, budget: Budget) -> PartialElimination:
        """Each way gets glimpses. Those that need more then share the time equally."""
        ways: list[Callable[[Budget], PartialElimination]] = [
            self._after_structure,
            self._whole,
            self._after_substitution,
        ]
        obstacle = ""
        for glimpse in itertools.chain(
            _glimpses(budget) if self._effort.most_work == math.inf else (), [None]
        ):
            unfinished: dict[object, Callable[[Budget], PartialElimination]] = {}
            for place, way in enumerate(ways):
                share = 1 / (len(ways) - place)
                attempt = way(budget.part(_GLIMPSE_SHARE, glimpse) if glimpse else budget.part(share))
                if not has_quantifier(attempt.formula):
                    return attempt
                if attempt.is_cut_short:
                    unfinished.setdefault(attempt.stuck_on or way, way)
                obstacle = obstacle or ("" if attempt.is_cut_short else attempt.obstacle)
                if way == self._after_substitution and best.is_cut_short:
                    best = attempt
            ways = list(unfinished.values())
            if not ways:
                break
        return replace(best, obstacle=OUT_OF_TIME if ways else obstacle, is_cut_short=bool(ways))

    def _by_rules(self, budget: Budget) -> PartialElimination:
        return self._searched(Eliminator(budget, schedule.METHODS))

    def _after_structure(self, budget: Budget) -> PartialElimination:
        rules = tuple(method for method in schedule.METHODS if method is not SUBSTITUTION)
        return self._searched(Eliminator(budget, rules, Method(_CELLS, self._by_cells)))

    def _after_substitution(self, budget: Budget) -> PartialElimination:
        return self._searched(Eliminator(budget, schedule.METHODS, Method(_CELLS, self._by_cells)))

    def _searched(self, search: Eliminator) -> PartialElimination:
        self._stuck_on = None
        result = search.eliminated(self._formula, self._facts)
        return PartialElimination(
            result, search.taken, search.obstacle, search.budget.expired, self._stuck_on
        )

    def _whole(self, budget: Budget) -> PartialElimination:
        self._stuck_on = None
        result = Method(_CELLS, partial(self._decomposed, self._facts)).run(self._formula, budget)
        if isinstance(result, Declined):
            return PartialElimination(self._formula, [], result.reason, budget.expired, self._stuck_on)
        gone = tuple(quantified_variables(self._formula))
        return PartialElimination(result, [Taken(Rewrite(_CELLS, THEOREM, result), gone, (), self._facts)])

    def _by_cells(self, problem: Problem, budget: Budget) -> Rewrite:
        formula = quantified(True, problem.variables, problem.body)
        return Rewrite(_CELLS, THEOREM, self._decomposed(problem.facts, formula, budget))

    def _decomposed(self, facts: Facts, formula: Formula, budget: Budget) -> Formula:
        subject = cylinders(formula, facts, self._effort.most_variables, budget)
        # An answer also leans on facts that are too long to assume, for the domains of roots and divisions.
        if (key := (formula, frozenset(facts.tests()))) not in self._solved:
            meter = Meter(budget, self._work_left)
            try:
                self._solved[key] = subject.equivalent(meter)
            except OutOfTime:
                self._stuck_on = self._stuck_on or formula
                raise
            finally:
                self._work_left = meter.work_left
        return self._solved[key]

    def _shortened(self, attempt: PartialElimination, budget: Budget) -> PartialElimination:
        """The result, minimised over the sign conditions that occur, if that is quick and shorter."""
        result, methods = attempt.formula, {taken.step.method for taken in attempt.taken}
        if not self._effort.shortening_work or result.size < 2 or result in self._solved.values():
            return attempt
        variables = len({v for g in generators_of(result) for v in free_variables(g)})
        if variables > _MOST_SHORTENED or (
            result.size <= variables and methods.isdisjoint((SUBSTITUTION.name, _CELLS))
        ):
            return attempt
        for source in (result, self._formula):
            if not isinstance(short := Method("shortening", self._minimised).run(source, budget), Declined):
                is_shorter = (short.size, length(short)) < (result.size, length(result))
                if not is_shorter or length(short) > max(_MOST_GROWTH * length(result), _ALWAYS_SHORT):
                    break
                step = Rewrite("minimising over the signs that occur", THEOREM, short)
                return PartialElimination(short, [*attempt.taken, Taken(step, (), (), self._facts)])
        return attempt

    def _minimised(self, formula: Formula, budget: Budget) -> Formula:
        subject = cylinders(formula, self._facts, self._effort.most_variables, budget)
        return subject.equivalent(Meter(budget, self._effort.shortening_work))
