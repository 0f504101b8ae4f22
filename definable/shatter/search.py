"""Finding a large shattered set: which sizes to try, and the tables of methods."""

from __future__ import annotations

import itertools
import math
import numbers
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property, partial

from definable.certificates.format import MOST_LISTED, MOST_POINTS, Certificate
from definable.certificates.proofs import holds
from definable.errors import GaveUp, InputError, LimitError, OutOfTime, TooLarge
from definable.language.statements import read_definition
from definable.logic.strategic import label_formula
from definable.numeric.proxy import as_floats
from definable.runtime import isolation
from definable.runtime.budget import Budget
from definable.runtime.methods import (
    DEBUG,
    Declined,
    Dropped,
    Method,
    Unfinished,
)
from definable.runtime.parallel import job_count, map_jobs
from definable.shatter import attempt, tiny
from definable.shatter.attempt import GIVEN, LATTICE, MOST_READ, ORBIT, POOL, Attempt, Success
from definable.shatter.incidences import equations_of
from definable.shatter.layouts import CODES, LAYOUTS
from definable.shatter.linear import (
    rank_certificate,
)
from definable.shatter.listing import listed
from definable.shatter.opening import LARGE, NO_RANK, OPENING, USUALLY_LISTED, Progress
from definable.shatter.plans import Plan, closer_plans, first_plan, plans
from definable.shatter.problem import ShatterProblem
from definable.shatter.region import InputDomain
from definable.shatter.result import Shattering
from definable.shatter.standing import standing_region
from definable.syntax.build import TRUE
from definable.syntax.definition import Definition
from definable.syntax.nodes import postorder
from definable.syntax.printer import to_source

_FIRST_ROUND, _LATER_ROUNDS = 4, 24  # attempts; the first are too quick to be worth other processes
_MOST_PICKED = 6  # points; a sample of hypotheses shows too few labelings of more
_LEAST_INCIDENT = 4  # points; fewer need no coincidences
_OBJECTS_IN_THE_PLANE = (4, 5, 6)  # numbers of inputs, as for segments and triangles
_MOST_COORDINATES, _MOST_LISTED_VALUES = 1_100_000, 300_000  # so that the checker reads them in time
_SECONDS_A_NODE = 1e-5  # less than sending a formula to a worker and reading it there
_LARGEST_IN_PROCESS = 200  # nodes; one step on a larger formula may be too long to keep a deadline

_NO_CLASS = Definition((), (), TRUE)


class Phase(Flag):
    OPENING = auto()  # large sets at once, by certificates that list no labelings
    GROWING = auto()  # one point more at a time
    BOTH = OPENING | GROWING


@dataclass(frozen=True)
class _Request:
    goal: int  # the size at which to stop
    most_listed: int
    expected: bool  # the goal is worth trying early
    n_jobs: int | None
    phases: Phase = Phase.BOTH
    patience: float = math.inf  # rounds of attempts that may fail to shatter one more point
    base_at_most: int | None = None

    def has_work(self, start: Shattering, parameter_count: int) -> bool:
        """Whether a search could add to that set."""
        size = start.size
        can_open = Phase.OPENING in self.phases and self.goal >= LARGE
        can_grow = Phase.GROWING in self.phases and size < self.most_listed and start.rounds < self.patience
        return size < self.goal and parameter_count > 0 and (can_open or can_grow)


def find_shattered(
    definition: Definition,
    budget: Budget,
    *,
    size: int | None = None,
    at_most: int | None = None,
    base_at_most: int | None = None,
    start: Shattering | None = None,
    n_jobs: int | None = None,
    phases: Phase = Phase.BOTH,
    patience: float = math.inf,
) -> Shattering:
    """A set of that `size`, or the largest that is found.

    `at_most` is a proved bound on the VC dimension, and `base_at_most` is one for the class without moves.
    """
    if size is not None and (not isinstance(size, numbers.Integral) or isinstance(size, bool) or size < 0):
        raise InputError(f"the size must be a whole number, 0 or more, not {size!r}")
    job_count(n_jobs)
    wanted = None if size is None else int(size)
    request = _request(definition, wanted, at_most, n_jobs)
    request = replace(request, phases=phases, patience=patience, base_at_most=base_at_most)
    if start is None or start.size > request.goal:
        start = Shattering(Certificate("labelings", to_source(definition), definition, ()))
    results = [start]
    if request.has_work(start, len(definition.parameters)):
        # What was found before a crash or the deadline stays in the list.
        Method("sizes in turn", partial(_collect, definition, request)).run(results, budget)
    result = results[-1]
    return Shattering(result.proof, wanted, result.size == at_most, result.rounds)


def _collect(definition: Definition, request: _Request, results: list[Shattering], budget: Budget) -> bool:
    nodes = postorder(label_formula(definition), *definition.inputs, *definition.parameters)
    if len(nodes) <= _LARGEST_IN_PROCESS:
        found = _improvements(results[0], request, budget)
    elif budget.left < _SECONDS_A_NODE * len(nodes):
        raise OutOfTime("a worker could not even read the class in the time")
    else:
        found = isolation.stream(
            _until, time.time() + budget.left, results[0], request, budget, budget=budget
        )
    results.extend(_swapped(item, _NO_CLASS, results[0].proof.definition) for item in found)
    return True


def _request(definition: Definition, size: int | None, at_most: int | None, n_jobs: int | None) -> _Request:
    limits = size, at_most, MOST_POINTS, _MOST_COORDINATES // len(definition.inputs)
    goal = min(limit for limit in limits if limit is not None)
    readable = (_MOST_LISTED_VALUES // max(1, len(definition.parameters))).bit_length() - 1
    most_listed = min(
        goal, readable, MOST_LISTED if size is not None and goal <= MOST_LISTED else USUALLY_LISTED
    )
    return _Request(goal, most_listed, size is not None or at_most is not None, n_jobs)


def _until(deadline: float, start: Shattering, request: _Request, budget: Budget) -> Iterator[Shattering]:
    """Search in a worker. The deadline is by the wall clock, as its budget stood still while it started."""
    for found in _improvements(start, request, budget.part(at_most=deadline - time.time() - 0.1)):
        yield _swapped(found, start.proof.definition, _NO_CLASS)


def _swapped(found: Shattering, old: Definition, new: Definition) -> Shattering:
    """A large class takes seconds to send, so a worker does not send back the one that it was given."""
    is_old = found.proof.definition == old
    return replace(found, proof=replace(found.proof, definition=new)) if is_old else found


def _improvements(start: Shattering, request: _Request, budget: Budget) -> Generator[Shattering, None, None]:
    budget.check()
    proof = start.proof
    if not proof.points:  # witnesses must fit the class as the checker will read it
        with suppress(LimitError):
            proof = replace(proof, definition=read_definition(proof.formula, printed=True))
    search = _Search(proof, start.rounds, request, budget)
    with suppress(GaveUp):
        before = search.largest
        for method in search.methods():
            search.run(method)
            if search.largest is not before:
                yield Shattering(before := search.largest)
            budget.check()
    yield Shattering(search.largest, rounds=search.rounds)


class _Search:
    def __init__(self, start: Certificate, rounds: int, request: _Request, budget: Budget) -> None:
        self.best, self.rounds = start, rounds
        self._empty = Certificate("labelings", start.formula, start.definition, ())
        self._held = self._empty  # a set that the search for one point more does not start from
        self._request, self._budget = request, budget
        self._region = InputDomain(start.definition, budget)
        self._last: Success | None = None  # the floats behind `best`
        self._worked: Plan | None = None  # the last plan whose layout was shattered
        self._turn = 0  # the round of attempts at one more point
        self._batch: list[Plan] = []  # its plans
        self._jumped: set[Plan] = set()
        self._retired: set[str] = set()  # the methods that were dropped, or found the class too large

    @cached_property
    def _problem(self) -> ShatterProblem:
        return ShatterProblem(self._empty, self._region, self._budget)

    @cached_property
    def _standing(self) -> InputDomain:
        return standing_region(self._empty.definition, self._region, self._budget)

    @property
    def largest(self) -> Certificate:
        return self._held if len(self._held.points) > self._size else self.best

    @property
    def _size(self) -> int:
        return len(self.best.points)

    def run(self, method: Method[_Search, bool]) -> None:
        if method.name not in self._retired:
            outcome = method.run(self, self._budget)
            if isinstance(outcome, Dropped) or (
                isinstance(outcome, Unfinished) and outcome.error is TooLarge
            ):
                self._retired.add(method.name)

    def methods(self) -> Iterator[Method[_Search, bool]]:
        """Yield what to run next, given what the earlier methods have found."""
        if not len(self._region.samples):
            return
        phases, most = self._request.phases, self._request.most_listed
        opens = Phase.OPENING in phases and not self.rounds
        yield from map(_as_step, OPENING) if opens and self._request.goal >= LARGE else ()
        is_local = self.best.kind == "local"
        yield from self._listing() if opens else ()
        if Phase.GROWING not in phases or self._size >= most:
            return
        if is_local:  # its cells are too thin to grow from
            self._held, self.best, self.rounds = self.best, self._empty, 0
        while (size := self._size) < most:
            yield from self._rounds(size)
            if self._size == size:
                return
            yield from self._listing()
            yield _JUMP
        yield _CLOSER

    def _listing(self) -> Iterator[Method[_Search, bool]]:
        # A caller that takes the phases apart wants a number, so it lists only what is quick and of use.
        is_whole, is_local = self._request.phases is Phase.BOTH, self.best.kind == "local"
        for method, is_due in (
            (_LISTING, is_whole or not is_local),
            (_SAME_POINTS, is_whole and not is_local),
        ):
            if is_due and self.best.kind != "labelings" and self._size <= self._request.most_listed:
                yield method

    def _rounds(self, size: int) -> Iterator[Method[_Search, bool]]:
        """Yield the methods of round after round, until more than `size` points are shattered."""
        self._budget.note(f"shattering {size + 1} points")
        needs_moves = self._request.base_at_most is not None and size >= self._request.base_at_most
        waiting = plans(self._problem, size + 1, self._worked or first_plan(self._problem), needs_moves)
        for turn in itertools.count():
            self._turn = turn
            self._batch = list(itertools.islice(waiting, _LATER_ROUNDS if turn else _FIRST_ROUND))
            if turn < self.rounds:
                continue
            for method in ROUND:
                yield method
                if self._size > size:
                    return
            if turn and _LAYOUTS.name in self._retired:  # the others have had their turn
                return
            if not turn:  # the set may well be the largest, and the time may run out in the next round
                yield _CLOSER
            self.rounds = turn + 1
            if self.rounds >= self._request.patience:
                return

    def _keep(self, certificate: Certificate | None) -> bool:
        if certificate is not None:
            self.best, self._last, self.rounds = certificate, None, 0
        return certificate is not None

    def opens(self, method: Method[Progress, Certificate], budget: Budget) -> bool | Declined | None:
        found = method.function(Progress(self.best, self._standing, self._region, self._request.goal), budget)
        return found if isinstance(found, Declined) else self._keep(found) or None

    def by_small_rank(self, budget: Budget) -> bool | Declined | None:
        if self._turn != (0 if self._problem.has_quantifiers else 1) or self._size + 1 >= LARGE:
            return _NOT_ITS_TURN
        progress = Progress(self.best, self._region, self._region, self._request.goal)
        return self._keep(progress.improved(rank_certificate, budget, least=1)) or None

    def list_labelings(self, budget: Budget) -> bool | None:
        is_quick = self._size <= USUALLY_LISTED or self.best.kind in ("local", "blocks")
        return (is_quick and self._keep(listed(self.best, budget))) or None

    def on_the_same_points(self, budget: Budget) -> bool | None:
        """Search for the labelings of a set that is known to be shattered."""
        return self._try(self._size, [Plan(0, GIVEN, 1.0)], budget=budget) or None

    def by_layouts(self, _: Budget) -> bool | None:
        return self._try(self._size + 1, self._batch, self._turn) or None

    def by_simplex(self, _: Budget) -> bool | Declined | None:
        """On few points some parameters are left loose, and moves exploit them. A full simplex pins them."""
        if self._turn or not self._problem.has_quantifiers:
            return _NOT_ITS_TURN
        plan, dimension = first_plan(self._problem), self._region.dimension
        larger = [n for n in (dimension + 1, dimension) if self._size + 1 < n <= self._request.most_listed]
        return any(self._try(n, [plan]) for n in larger) or None

    def by_picking(self, _: Budget) -> bool | Declined | None:
        """Try the sets that no layout comes near: patterns of signs, and the best points of a large pool."""
        guide = len(self._problem.guides) - 1
        due = int(self._problem.definition.statement != "value")  # a layout seldom has a level in reach
        if self._turn != due or self._size >= _MOST_PICKED or self._problem.guides[guide].proxy.bound:
            return _NOT_ITS_TURN
        return self._try(self._size + 1, [Plan(guide, CODES, 1.0), *[Plan(guide, POOL, 1.0, 3)] * 2]) or None

    def by_orbits(self, _: Budget) -> bool | Declined | None:
        guide = len(self._problem.guides) - 1
        is_planar = self._region.dimension in _OBJECTS_IN_THE_PLANE and self._size >= _LEAST_INCIDENT
        if (
            self._turn
            or not is_planar
            or self._size >= _MOST_PICKED
            or self._problem.guides[guide].proxy.bound
        ):
            return _NOT_ITS_TURN
        return self._try(self._size + 1, [Plan(guide, ORBIT, 1.0)] * 3) or None

    def by_incidences(self, _: Budget) -> bool | Declined | None:
        if self._turn or self._size < _LEAST_INCIDENT or not equations_of(self._problem.definition):
            return _NOT_ITS_TURN
        return self._try(self._size + 1, [Plan(len(self._problem.guides) - 1, LATTICE, 1.0)] * 4) or None

    def by_solver(self, budget: Budget) -> bool | Declined | None:
        if self._size >= tiny.MOST_POINTS or self._turn.bit_count() != 1:
            return _NOT_ITS_TURN
        found = tiny.shatter_by_solver(self._problem, self._size + 1, budget.part(at_most=self._turn))
        return (found is not None and holds(found, self._budget) and self._keep(found)) or None

    def jump(self, _: Budget) -> bool | Declined | None:
        """Try the goal at once, with a plan that has just worked."""
        request, plan = self._request, self._worked or first_plan(self._problem)
        is_far = 3 <= self._size < request.goal - 1 < request.most_listed
        if not (request.expected and is_far) or plan in self._jumped:
            return _NOT_ITS_TURN
        self._jumped.add(plan)
        return self._try(request.goal, [plan]) or None

    def draw_closer(self, _: Budget) -> bool | None:
        """Shatter a small, wide set again at a smaller scale. The search goes on from the wide one."""
        worked, last = self._worked, self._last
        if not (worked and self._problem.guides[worked.guide].ignores_moves and 1 < self._size <= MOST_READ):
            return None
        is_closer = self._try(self._size, closer_plans(worked))
        self._worked, self._last = worked, last
        return is_closer or None

    def _try(self, size: int, batch: list[Plan], turn: int = 0, budget: Budget | None = None) -> bool:
        """Keep the first of the attempts that succeeds, so any number of jobs gives the same result."""
        problem = self._problem
        if self._last is None:
            definition, rows = problem.definition, tuple(item.parameters for item in self.best.labelings)
            points = as_floats(self.best.points, len(definition.inputs))
            self._last = Success(self.best, points, as_floats(rows, len(definition.parameters)))
        start = self._last.points, self._last.parameters
        attempts = [
            Attempt(problem, size, problem.guides[guide], layout, scale, patience, seed, start)
            for seed, (guide, layout, scale, patience) in enumerate(batch, _LATER_ROUNDS * turn)
        ]
        jobs = self._request.n_jobs if turn else 1
        with closing(map_jobs(attempt.run, attempts, budget or self._budget, jobs)) as results:
            for plan, found in zip(batch, results):
                if found is not None:
                    self.best, self._last, self.rounds = found.certificate, found, 0
                    if plan.layout in LAYOUTS:
                        self._worked = plan._replace(patience=0)
                    return True
        self._budget.check()
        return False


_NOT_ITS_TURN = Declined("it is not its turn")


def _as_step(method: Method[Progress, Certificate]) -> Method[_Search, bool]:
    return Method(
        method.name, lambda search, budget: search.opens(method, budget), method.otherwise, method.share
    )


_LAYOUTS: Method[_Search, bool] = Method("layouts", _Search.by_layouts, "no layout was shattered")
# One round of attempts at one more point.
ROUND: tuple[Method[_Search, bool], ...] = (
    Method("incidences", _Search.by_incidences, "no lattice points were shattered", level=DEBUG),
    Method("orbits", _Search.by_orbits, "no orbit was shattered", level=DEBUG),
    _LAYOUTS,
    Method("small rank", _Search.by_small_rank, NO_RANK, share=0.6, level=DEBUG),
    Method("simplex", _Search.by_simplex, "no simplex was shattered", level=DEBUG),
    Method("picking", _Search.by_picking, "no picked set was shattered", level=DEBUG),
    Method("z3", _Search.by_solver, "it found no set", share=0.3, level=DEBUG),
)
_LISTING: Method[_Search, bool] = Method("listing", _Search.list_labelings, share=0.5, level=DEBUG)
_SAME_POINTS: Method[_Search, bool] = Method(
    "same points", _Search.on_the_same_points, share=0.6, level=DEBUG
)
_JUMP: Method[_Search, bool] = Method("jump", _Search.jump, "the goal was not shattered", level=DEBUG)
_CLOSER: Method[_Search, bool] = Method("smaller scale", _Search.draw_closer, level=DEBUG)
