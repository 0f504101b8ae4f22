"""Finding a large shattered set: which sizes and which attempts to try, in what order."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np

from definable.budget import Budget
from definable.certificates.format import MOST_LISTED, MOST_POINTS, Certificate
from definable.certificates.proofs import holds
from definable.errors import GaveUp, InputError, LimitError
from definable.language.statements import read_definition
from definable.parallel import job_count, map_jobs
from definable.shatter import attempt, tiny
from definable.shatter.attempt import GIVEN, GROW, Attempt, Found
from definable.shatter.layouts import LAYOUTS, RANDOM_LAYOUTS
from definable.shatter.linear import listed, rank_certificate
from definable.shatter.problem import Problem
from definable.shatter.product import switch_certificate
from definable.shatter.region import Region, as_floats
from definable.shatter.result import Shattering
from definable.syntax.definition import Definition
from definable.syntax.printer import to_source

USUALLY_LISTED = 12  # points, unless more are asked for

_WORTH_A_RANK = 7  # parameters; with fewer, listing the labelings is as quick
_FIRST_ROUND, _LATER_ROUNDS = 4, 24  # attempts; the first are too quick to be worth other processes
_FAR = 16.0
_SCALES = (1.0, 4.0, 0.5, 32.0, 0.125, 512.0, 2.0**-6)


class Plan(NamedTuple):
    guide: int
    layout: str
    scale: float
    patience: int = 0


def find_shattered(
    definition: Definition,
    budget: Budget,
    *,
    size: int | None = None,
    at_most: int | None = None,
    start: Shattering | None = None,
    n_jobs: int | None = None,
) -> Shattering:
    """A set of that `size`, or the largest that is found. `at_most` is a proved bound on the VC dimension."""
    if size is not None and (not isinstance(size, numbers.Integral) or isinstance(size, bool) or size < 0):
        raise InputError(f"the size must be a whole number, 0 or more, not {size!r}")
    job_count(n_jobs)
    goal = min(int(bound) for bound in (size, at_most, MOST_POINTS) if bound is not None)
    search = _Search(_empty_certificate(definition), goal, size is not None, budget, n_jobs)
    if start is not None and start.size <= goal:
        search.best, search.rounds = start.proof, start.rounds
    with suppress(GaveUp):
        search.run(expected=size is not None or at_most is not None)
    return Shattering(
        search.best, None if size is None else int(size), len(search.best.points) == at_most, search.rounds
    )


def _empty_certificate(definition: Definition) -> Certificate:
    # Witnesses must fit the class as the checker will read it.
    formula = to_source(definition)
    with suppress(LimitError):
        definition = read_definition(formula)
    return Certificate("labelings", formula, definition, ())


class _Search:
    def __init__(
        self, empty: Certificate, goal: int, asked: bool, budget: Budget, n_jobs: int | None
    ) -> None:
        self.best = self._empty = empty
        self._goal, self._budget, self._n_jobs = goal, budget, n_jobs
        self._listed = goal if asked and goal <= MOST_LISTED else min(goal, USUALLY_LISTED)
        self._last: Found | None = None
        self.rounds, self._tried_compact = 0, False
        self._plan = Plan(0, LAYOUTS[0], 1.0)  # the last layout that worked

    @property
    def _size(self) -> int:
        return len(self.best.points)

    def run(self, expected: bool) -> None:
        """`expected` says that the goal is a size worth trying early."""
        budget = self._budget
        if self._size >= self._goal or not self._empty.definition.parameters:
            return
        budget.check()
        region = Region(self._empty.definition, budget)
        if not len(region.samples):
            return
        if min(len(self._empty.definition.parameters), self._goal) >= _WORTH_A_RANK and not self.rounds:
            self._try_compact_proofs(region)
        if self._size >= self._listed and (self._size > USUALLY_LISTED or self.best.kind == "labelings"):
            return
        problem = Problem(self._empty, region, budget)
        if problem.guides[0].ignores_moves:
            self._plan = self._plan._replace(scale=_FAR)
        if self.best.kind != "labelings" and self._size <= USUALLY_LISTED:
            self._try(problem, self._size, [Plan(0, GIVEN, 1.0)])
        jumped = set()
        while self._size < self._listed:
            self._grow(problem)
            if expected and 3 <= self._size < self._goal - 1 < self._listed and self._plan not in jumped:
                jumped.add(self._plan)
                self._try(problem, self._goal, [self._plan])

    def _try_compact_proofs(self, region: Region) -> None:
        self._tried_compact = True
        finders = [(rank_certificate, 0.6)] + [(switch_certificate, 0.25)] * (self._goal > USUALLY_LISTED)
        for finder, share in finders:
            if self._size < min(self._goal, len(self._empty.definition.parameters)):
                with suppress(GaveUp):
                    found = finder(self._empty, region, self._goal, self._budget.part(share))
                    # A few switches say less than a search from scratch will.
                    if found and len(found.points) > max(self._size, USUALLY_LISTED * (found.kind != "rank")):
                        self.best, self._last, self.rounds = found, None, 0
        if self.best.kind == "rank" and self._size <= USUALLY_LISTED:
            with suppress(GaveUp):
                self.best = listed(self.best, self._budget) or self.best

    def _grow(self, problem: Problem) -> None:
        """Shatter one more point, or run out of time."""
        size = self._size + 1
        self._budget.note(f"shattering {size} points")
        plans = self._plans(problem)
        for turn in itertools.count():
            batch = list(itertools.islice(plans, _LATER_ROUNDS if turn else _FIRST_ROUND))
            if turn < self.rounds:
                continue
            if self._try(problem, size, batch, turn):
                return
            self.rounds = turn + 1
            if not turn and problem.has_quantifiers and self._leap(problem):
                return
            if turn == 1 and not self._tried_compact:
                self._try_compact_proofs(problem.region)
                if self._size >= size:
                    return
            if size <= tiny.MOST_POINTS and turn.bit_count() == 1:
                with suppress(GaveUp):
                    found = tiny.shatter_by_solver(problem, size, self._budget.part(0.3, turn))
                    if found is not None and holds(found, self._budget):
                        self.best, self._last, self.rounds = found, None, 0
                        return

    def _leap(self, problem: Problem) -> bool:
        """On few points some parameters are left loose, and moves exploit them. A full simplex pins them."""
        dimension = problem.region.dimension
        sizes = [size for size in (dimension + 1, dimension) if self._size + 1 < size <= self._listed]
        return any(self._try(problem, size, [Plan(0, LAYOUTS[0], self._plan.scale)]) for size in sizes)

    def _plans(self, problem: Problem) -> Iterator[Plan]:
        """What worked for one point fewer, then each layout as it is, then ever more patient local search."""
        rng, first, guides = np.random.default_rng(self._size), self._plan, range(len(problem.guides))
        yield first
        for layout in LAYOUTS:
            if layout == LAYOUTS[4]:
                yield first._replace(layout=GROW, patience=3)
            if layout != first.layout:
                yield first._replace(layout=layout)
            if layout == LAYOUTS[1] and len(guides) > 1:
                yield Plan(0, first.layout, _FAR * first.scale if first.scale <= _FAR else _FAR)
                yield first._replace(guide=1 - first.guide)
        sizes = np.abs(problem.region.constants)
        scales = [*_SCALES, *(2.0 ** np.round(np.log2(sizes[sizes > 0])))[:6].tolist()]
        for scale in dict.fromkeys(scales) if not problem.region.is_bounded else ():
            yield Plan(guides[-1], first.layout, scale)

        def drawn(layouts: Sequence[str], patience: int) -> Plan:
            guide = int(rng.choice([first.guide, *guides]))
            options = (_FAR, _FAR**2, _FAR**3) if problem.guides[guide].ignores_moves else scales
            scale = first.scale if patience and rng.random() < 0.5 else float(rng.choice(options))
            return Plan(guide, str(rng.choice(layouts)), scale, patience)

        for turn in itertools.count():
            some = [GROW, first.layout, rng.choice(LAYOUTS), *rng.choice(RANDOM_LAYOUTS, 2)]
            yield drawn(some, min(4 + turn // 4, 16))
            yield drawn(LAYOUTS, 0)

    def _try(self, problem: Problem, size: int, plans: list[Plan], turn: int = 0) -> bool:
        definition = problem.definition
        if self._last is None:
            rows = tuple(item.parameters for item in self.best.labelings)
            known = (
                as_floats(self.best.points, len(definition.inputs)),
                as_floats(rows, len(definition.parameters)),
            )
            self._last = Found(self.best, *known)
        plans = [plan for plan in plans if self._size or plan.layout != GROW]
        start = self._last.points, self._last.parameters
        attempts = [
            Attempt(
                problem, size, problem.guides[plan.guide], *plan[1:], _LATER_ROUNDS * turn + place, *start
            )
            for place, plan in enumerate(plans)
        ]
        with closing(map_jobs(attempt.run, attempts, self._budget, self._n_jobs if turn else 1)) as results:
            for plan, found in zip(plans, results):
                if found is not None:
                    self.best, self._last, self.rounds = found.certificate, found, 0
                    if plan.layout in LAYOUTS:
                        self._plan = plan._replace(patience=0)
                    return True
        self._budget.check()
        return False
