"""The rows of one call, split between several cores or machines."""

from __future__ import annotations

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.findings import Findings
from definable.predict.model import Model
from definable.predict.schedule import Schedule
from definable.predict.teamwork import Excerpt
from definable.reason import Reason
from definable.runtime import forks
from definable.runtime.budget import Budget
from definable.runtime.forks import ALONE_SECONDS, spare_cores
from definable.runtime.methods import NO_LIMIT
from definable.runtime.parallel import handed_out, is_local, job_count, one_blas_thread
from definable.tables.frames import RawRows

_QUICK = 0.1  # seconds; shares that take less are not worth a process
_SHORTEST_BUDGET = 1.5  # seconds; too much of less would go on starting the processes
_ROWS_A_FORK, _CELLS_A_FORK = 64, 2**17  # the cells are rows times a network's units and columns
# Rows with so many values take about as long as the start of a process, which then begins at once.
_MANY_VALUES, _LONGEST_LEAD = 2**17, 10
_FIRST_ROWS, _THREAD_SECONDS = 1_024, 0.004

Rows = TypeVar("Rows", ExactTable, RawRows)
_Found = tuple[Excerpt, Counter[Reason]]


class _Share(NamedTuple):
    model: Model
    rows: ExactTable
    margin: bool | None


def in_shares(
    model: Model,
    schedule: Schedule,
    rows: ExactTable,
    margin: bool | None,
    budget: Budget,
    n_jobs: int | None,
) -> Findings:
    """Settle rows that all have this schedule. `margin` is None if only labels are wanted.

    Unless the methods spread their own work, each job takes every n-th row. This process is one of the jobs.
    """
    game, jobs = schedule.game, job_count(n_jobs)
    # Forests and the solver always do, and a halfspace has little.
    is_quantified = game.accepts.has_quantifier or game.moves.has_quantifier
    if jobs < 2 or game.forest or game.halfspace or is_quantified:
        return schedule.settled(rows, margin, budget, n_jobs)

    def settle(part: Array) -> _Found:
        return _found(schedule.settled(rows[part], margin, budget, 1))

    with spare_cores(n_jobs) as cores:
        # The search of a network's units hands over branches by itself, once it has run for a while.
        network = schedule.network if cores and not schedule.listing else None
        cells = (_CELLS_A_FORK if margin is None else _CELLS_A_FORK // 4) // network.width if network else 0
        if cores and (count := min(jobs, len(rows) // max(cells, _ROWS_A_FORK))) > 1:
            parts = _dealt(len(rows), count)
            waits = [cores.start(partial(settle, part), budget) for part in parts[1:]]
            shares = [settle(parts[0]), *[wait() for wait in waits]]
        elif (network and not network.is_tiny) or len(rows) < 2 or budget.left < _SHORTEST_BUDGET:
            return schedule.settled(rows, margin, budget, n_jobs)
        else:
            is_large = rows.floats.size >= _MANY_VALUES and is_local()
            lead = min(_MANY_VALUES // len(game.inputs), len(rows) // _LONGEST_LEAD) if is_large else 0
            own, *others = parts = _dealt(len(rows), min(jobs, len(rows) - lead), lead)
            tasks, delay = [_Share(model, rows[part], margin) for part in others], 0.0 if is_large else _QUICK
            with handed_out(_settle, tasks, budget, n_jobs, delay=delay) as results, one_blas_thread():
                started = time.monotonic()
                shares = [settle(own)]
                is_quick = (time.monotonic() - started) * len(others) < 2 * _QUICK
                arrived = [None] * len(others) if is_quick else list(results)
            shares += [found or settle(part) for part, found in zip(others, arrived)]
    findings = Findings(game, rows, margin is not None, bool(margin))
    for part, (excerpt, settled) in zip(parts, shares):
        excerpt.add_to(findings, part)
        findings.settled.update(settled)
    return findings


def _dealt(count: int, jobs: int, lead: int = 0) -> list[Array]:
    """The first job also gets the `lead` rows that it can settle while the others start."""
    first, *others = [np.arange(lead + start, count, jobs) for start in range(jobs)]
    return [np.append(np.arange(lead), first), *others]


def _settle(share: _Share, budget: Budget) -> _Found:
    ((schedule, _),) = share.model.schedules(share.rows, np.arange(len(share.rows)))
    return _found(schedule.settled(share.rows, share.margin, budget, 1))


def _found(findings: Findings) -> _Found:
    return Excerpt.of(findings, np.arange(len(findings.rows))), findings.settled


def in_parts(function: Callable[[Rows], Array], rows: Rows, n_jobs: int | None, in_threads: bool) -> Array:
    """A value for each row. The first few rows show whether the others are worth several jobs.

    Ask for threads if the function leaves the interpreter's lock for most of its time.
    Otherwise the jobs are forked copies, or there is one.
    """
    if (count := len(rows.floats)) < 2 * _FIRST_ROWS or (jobs := job_count(n_jobs)) < 2:
        return function(rows)
    started = time.monotonic()
    first: Array = function(rows[:_FIRST_ROWS])
    seconds = (time.monotonic() - started) * count / _FIRST_ROWS
    least = _THREAD_SECONDS if in_threads else ALONE_SECONDS if forks.can_fork() else math.inf
    jobs = max(1, min(jobs, int(2 * seconds / least)))
    ends = np.linspace(_FIRST_ROWS, count, jobs + 1).astype(int).tolist()
    own, *others = [partial(function, rows[slice(*pair)]) for pair in itertools.pairwise(ends)]
    with spare_cores(1 if in_threads else jobs) as cores, one_blas_thread(), ThreadPoolExecutor(jobs) as pool:
        start = partial(cores.start, budget=NO_LIMIT) if cores else lambda work: pool.submit(work).result
        waits: list[Callable[[], Array]] = list(map(start, others))
        return np.concatenate([first, own(), *[wait() for wait in waits]])
