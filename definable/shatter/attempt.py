"""One try at shattering a given number of points. Tries are independent, so they can run side by side."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from definable.certificates.format import Certificate, Labeling, Row
from definable.labelings.exact import Labels
from definable.labelings.search.questions import Questions
from definable.numeric.floats import batches
from definable.numeric.sampling import Floats
from definable.runtime.budget import Budget
from definable.shatter import moves
from definable.shatter.evidence import proved_labelings
from definable.shatter.incidences import incident_points
from definable.shatter.layouts import Rng, lay_out
from definable.shatter.margins import stars, widened
from definable.shatter.picking import best_orbit, picked
from definable.shatter.problem import Guide, ShatterProblem
from definable.shatter.trial import Trial, every_labeling

GROW, GIVEN, POOL, ORBIT, LATTICE = "grow", "given", "pool", "orbit", "lattice"

_PROMISING = 0.6  # the share of labelings from which moving the points is worth its time
_ROUNDING_BITS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 14, 20)
_PROOF_SECONDS = 4.0  # so that the checker, which does less, is well inside its default time
_SOLVER_SECONDS = 0.5
_SCREENED, _PROOF_TURNS = 8, 5
MOST_READ = 5  # points, in a set whose labelings a person may read through
_MOST_ARMS = 32
_ROUNDED_AT_ONCE = 64


@dataclass(frozen=True)
class Success:
    certificate: Certificate
    points: Floats
    parameters: Floats  # floats, one row for some or all of the labelings


@dataclass(frozen=True)
class Attempt:
    problem: ShatterProblem
    size: int
    guide: Guide
    layout: str  # of `layouts.LAYOUTS`, CODES, POOL, ORBIT, LATTICE, or GROW or GIVEN to start from `start`
    scale: float
    patience: int  # moves of the points that may fail to help
    seed: int
    start: tuple[Floats, Floats]  # points, and parameters for their labelings


def run(attempt: Attempt, budget: Budget) -> Success | None:
    problem, rng = attempt.problem, np.random.default_rng([attempt.size, attempt.seed])
    if (trial := _first_trial(attempt, rng, budget)) is None:
        return None
    trial.fill(budget)
    if not attempt.guide.needs_solver or attempt.seed % 2:
        trial = _improved(trial, attempt.patience, problem, rng, budget)
    if trial.lack and not attempt.guide.needs_solver:
        return None
    for rounded in _roundings(trial, problem, budget):
        if (points := problem.region.exact(rounded.points, budget)) is not None:
            labelings = _proved(rounded, points, attempt, budget)
            certificate = problem.certificate("labelings", points, labelings)
            return Success(certificate, rounded.points, rounded.known) if labelings else None
    return None


def _first_trial(attempt: Attempt, rng: Rng, budget: Budget) -> Trial | None:
    problem = attempt.problem
    if (pick := {POOL: picked, ORBIT: best_orbit}.get(attempt.layout)) is not None:
        return pick(attempt.size, attempt.guide.proxy, problem.region, rng, budget)
    if attempt.layout not in (GROW, GIVEN):
        if attempt.layout == LATTICE:
            points = incident_points(attempt.size, problem.definition, problem.region, rng, budget)
        else:
            points = lay_out(attempt.layout, attempt.size, attempt.scale, problem.region, rng)
        return None if points is None else Trial(attempt.guide.proxy, points, rng, budget)
    points, parameters = attempt.start
    trial = Trial(attempt.guide.proxy, points, rng, budget).moved_to(points, budget, parameters)
    if attempt.layout == GIVEN:
        return trial
    trial.sample(256)
    return moves.with_best_point(trial, trial.points, problem.region, rng, budget) if trial.seen else None


def _improved(trial: Trial, patience: int, problem: ShatterProblem, rng: Rng, budget: Budget) -> Trial:
    """Local search over the points."""
    region, left, fewest = problem.region, patience, trial.lack
    jointly = moves.can_move_jointly(trial, region)
    while trial.lack and trial.seen and left > 0 and len(trial.points) > 1:
        move = moves.moved_jointly if jointly and rng.random() < 0.7 else moves.with_one_replaced
        moved = move(trial, region, rng, budget)
        moved.fill(budget)
        if moved.lack <= trial.lack + (rng.random() < 0.3):
            trial = moved
        promising = len(trial.seen) >= _PROMISING * 2 ** len(trial.points)
        left = patience if trial.lack < fewest and promising else left - (1 if promising else 3)
        fewest = min(fewest, trial.lack)
    if 0 < trial.lack <= max(2, len(trial.seen) // 16):
        trial.fill(budget, 2)
    return trial


def _roundings(trial: Trial, problem: ShatterProblem, budget: Budget) -> Iterator[Trial]:
    """The trial on short numbers that lose no labeling, the shortest first, and last the trial itself."""
    spread = float(np.ptp(trial.points, axis=0).max()) or 1.0
    coarsest = min(1.0, 2.0 ** np.floor(np.log2(spread)))
    for bits in _ROUNDING_BITS:
        points = problem.region.rounded(trial.points, coarsest / 2**bits)
        if np.array_equal(points, trial.points):
            break
        if len(np.unique(points, axis=0)) < len(points) or not problem.region.inside(points).all():
            continue
        rounded = trial.moved_to(points, budget)
        if 2 * len(rounded.seen) >= len(trial.seen):
            rounded.fill(budget)
        if rounded.lack <= trial.lack:
            yield rounded
    yield trial


def _proved(trial: Trial, points: tuple[Row, ...], attempt: Attempt, budget: Budget) -> tuple[Labeling, ...]:
    """Every labeling, or none."""
    problem, wanted = attempt.problem, every_labeling(len(points))
    if problem.decides_ties and trial.seen and len(points) <= MOST_READ:
        trial.shorten()
    solved = _by_solver(trial.missing, points, problem, budget)
    if len(solved) < trial.lack:
        return ()
    budget = budget.part(at_most=_PROOF_SECONDS)
    proved = proved_labelings(problem.definition, points, solved, budget)
    # A few labelings go first, so that a hopeless trial is dropped cheaply.
    for turn in range(_PROOF_TURNS):
        left = [labels for labels in trial.seen if labels not in proved]
        batch = left if turn else left[:: max(1, len(left) // _SCREENED)]
        proved |= _confirmed(trial, batch, points, attempt, turn > 1 or not problem.decides_ties, budget)
        if len(proved) == len(wanted):
            break
        failed = [labels for labels in batch if labels not in proved]
        mostly = 2 * len(failed) > len(batch) >= _SCREENED and not problem.decides_ties
        if mostly or (attempt.guide.ignores_moves and failed == batch != []):
            return ()
        for labels in failed:
            del trial.seen[labels]
        if failed:
            trial.fill(budget)
    left = [labels for labels in wanted if labels not in proved]
    if len(left) <= _SCREENED and not attempt.guide.ignores_moves:
        proved |= proved_labelings(
            problem.definition, points, _by_solver(left, points, problem, budget), budget
        )
    return tuple(proved[labels] for labels in wanted) if len(proved) == len(wanted) else ()


def _confirmed(
    trial: Trial, batch: list[Labels], points: tuple[Row, ...], attempt: Attempt, robust: bool, budget: Budget
) -> dict[Labels, Labeling]:
    """The labelings of the batch whose floats can be rounded to parameters that are proved to give them.

    Unless `robust`, the rounding may put points on a boundary, which gives the shortest numbers.
    """
    problem, guide = attempt.problem, attempt.guide
    if not batch:
        return {}
    rows = np.full((len(batch), len(problem.definition.parameters)), np.nan)
    if problem.has_quantifiers:
        claim, around = problem.claim, trial.points
        if guide.ignores_moves and claim is not None and claim.can_stay and around.shape[1] <= _MOST_ARMS:
            around = stars(around, problem.definition, claim, budget).reshape(-1, around.shape[1])
        known = np.array([trial.seen[labels] for labels in batch])
        rows = widened(
            trial.landscape_on(around, budget), known, np.array(batch), not claim or claim.label, budget
        )
    tight = np.flatnonzero(np.isnan(rows).any(axis=1))
    for part in batches(len(tight), _ROUNDED_AT_ONCE if guide.proxy.bound else 16 * _ROUNDED_AT_ONCE):
        budget.check()
        rows[tight[part]] = trial.simplest([batch[place] for place in tight[part]], robust)
    exact = zip(batch, map(trial.proxy.space.exact, rows))
    proposals = {labels: values for labels, values in exact if values is not None}
    return proved_labelings(problem.definition, points, proposals, budget, thorough=not guide.ignores_moves)


def _by_solver(
    wanted: list[Labels], points: tuple[Row, ...], problem: ShatterProblem, budget: Budget
) -> dict[Labels, Row]:
    """Parameters for the wanted labelings, up to the first failure."""
    questions, found = Questions(problem.simplified, points), {}
    for labels in sorted(wanted, key=sum, reverse=True):
        values = questions.decide(dict(enumerate(labels)), budget.part(at_most=_SOLVER_SECONDS)).values
        if values is None:
            break
        found[labels] = values
    return found
