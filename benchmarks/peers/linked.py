"""A linear model's cheapest moves with linked columns, beside one LP a row."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

import definable
from benchmarks.measure import Table, cpu_timed, installed, ratio, timed
from benchmarks.peers.samples import REPEATS, assert_same_costs, compared, timed_afresh, unsettled

COUNTS = (20, 200, 2_000, 20_000)
MOST_CALLS = 10  # on a few rows each, which are timed together


class Shape(NamedTuple):
    """An equation keeps a weighted sum of some strong columns, and an inequality lets one rise by ½."""

    equations: int
    inequalities: int
    budget: float = 3
    p: float = 1
    is_weighted: bool = False
    is_bounded: bool = True  # by each column's range in the table
    one_way: int = 0  # columns that may only rise
    whole: int = 0
    reach: float = np.inf  # the longest step in any column
    is_dense: bool = False  # a link reads all columns, with decimal weights
    orders: int = 0  # pairs of columns, of which one must end at most 1 above the other

    def __str__(self):
        counts = [(self.equations, "="), (self.inequalities, "≤"), (self.one_way, "one-way")]
        counts += [(self.whole, "whole"), (self.orders, "ordered pairs")]
        rules = [f"{count} {kind}" for count, kind in counts if count] + ["dense"] * self.is_dense
        rules += [f"steps ≤ {self.reach}"] * (self.reach < np.inf)
        norm = f"{'weighted ' * self.is_weighted}ℓ_{self.p} ≤ {self.budget}"
        return ", ".join([norm, *rules, *["no bounds"] * (not self.is_bounded)])


SHAPES = [
    Shape(1, 0),
    Shape(1, 3, budget=0.5),
    Shape(1, 3, budget=30),
    Shape(3, 0, is_bounded=False),
    Shape(0, 4, is_weighted=True),
    Shape(2, 2, is_weighted=True, one_way=8),
    Shape(1, 1, budget=0.5, p=np.inf),
    Shape(1, 1, reach=0.25),
    Shape(3, 5, is_dense=True),
    Shape(0, 0, orders=4),
    Shape(2, 2, p=np.inf, is_weighted=True, one_way=8, is_bounded=False),
]
OTHER_JOBS = [(Shape(1, 0), 20), (Shape(1, 3), 200), (Shape(1, 3, whole=4), 40)]


class Linked:
    def __init__(self, sample, shape, rng):
        self.shape, self.model = shape, sample.fitted(LogisticRegression())
        self.w, self.b = self.model.coef_[0], self.model.intercept_[0]
        width, strongest = len(self.w), np.argsort(-np.abs(self.w))[:6]
        self.whole, self.rising = strongest[: shape.whole], rng.permutation(width)[: shape.one_way]
        self.X = sample.X.copy()
        self.X[:, self.whole] = self.X[:, self.whole].round()
        self.low, self.high = self.X.min(axis=0), self.X.max(axis=0)
        self.prices = rng.integers(5, 20, width) / 10 if shape.is_weighted else np.ones(width)
        self.levels = np.repeat([0, 0.5, 1], [shape.equations, shape.inequalities, shape.orders])
        self.links, self.is_order = np.zeros((len(self.levels), width), int), self.levels == 1
        for link, is_order in zip(self.links, self.is_order):
            columns = rng.choice(strongest, 3 - is_order, replace=False)
            link[columns] = [1, -1] if is_order else np.sign(self.w[columns]) * rng.permutation([1, 2, -1])
        if shape.is_dense:
            self.links = rng.normal(size=self.links.shape).round(2)

    def rejected(self, count, rng):
        """Rows of the table. If it has too few, the others are mixtures of two."""
        rows = self.X[~self.model.predict(self.X)]
        first, second = rows[rng.integers(len(rows), size=(2, max(count - len(rows), 0)))]
        return np.vstack([rows[:count], first + rng.random((len(first), 1)) * 0.999 * (second - first)])

    def hypothesis(self):
        shape = self.shape
        tests = [{0: "x' - x) = 0", 0.5: "x' - x) <= 1/2", 1: "x') <= 1"}[level] for level in self.levels]
        rules = [f"dot({link}, {test}" for link, test in zip(self.links.tolist(), tests)]
        rules += [f"x - {shape.reach} <= x' <= x + {shape.reach}"] * (shape.reach < np.inf)
        rules = " and ".join(rules)
        moves = definable.ball(shape.budget, shape.p, weights=self.prices if shape.is_weighted else None)
        moves &= definable.bounded(self.low, self.high) & rules if shape.is_bounded else rules
        moves = moves & definable.increasing(*self.rising) if shape.one_way else moves
        moves = moves & definable.integer(*self.whole) if shape.whole else moves
        return definable.from_sklearn(self.model).under(moves)

    def best_response(self, X):
        return self.hypothesis().best_response(X)

    def by_highs(self, X):
        return WarmHighs(self).best_response(X)

    def program(self):
        """The costs, and the lines with the score last. The variables are the steps, and their ℓ_∞ norm."""
        lines, costs = np.vstack([self.links, -self.w]), np.tile(self.prices, 2)
        lines = np.hstack([lines, -lines])
        if self.shape.p == 1:
            return costs, lines
        sizes = np.hstack([np.diag(self.prices)] * 2 + [-np.ones((len(self.w), 1))])
        lines = np.pad(lines, ((0, 0), (0, 1)))
        return np.append(0 * costs, 1), np.vstack([lines[:-1], sizes, lines[-1:]])

    def rooms(self, X, width):
        """The upper bounds of each row's variables."""
        rooms = np.full((len(X), width), np.inf)
        if self.shape.is_bounded:
            rooms[:, : 2 * len(self.w)] = np.hstack([self.high - X, X - self.low])
        rooms[:, self.rising + len(self.w)] = 0
        return np.minimum(rooms, self.shape.reach)

    def by_linprog(self, X):
        (costs, lines), count, found = self.program(), self.shape.equations, []
        for room, score in zip(self.rooms(X, len(costs)), X @ self.w + self.b):
            levels = np.append(self.levels, score)
            best = linprog(
                costs, lines[count:], levels[count:], lines[:count], levels[:count], np.c_[0 * room, room]
            )
            found.append(best.fun if best.success and best.fun <= self.shape.budget else np.inf)
        return found


class WarmHighs:
    """One model, whose bounds change from row to row, so that each solve starts from the last basis."""

    def __init__(self, job):
        import highspy

        self._job, self._solver, (costs, lines) = job, highspy.Highs(), job.program()
        solver, self._columns, self._zeros = self._solver, np.arange(len(costs), dtype=np.int32), 0 * costs
        for option, value in ("output_flag", False), ("presolve", "off"), ("mip_rel_gap", 1e-3):
            solver.setOptionValue(option, value)
        solver.addVars(len(costs), self._zeros, job.rooms(job.X[:1], len(costs))[0])
        solver.changeColsCost(len(costs), self._columns, costs)
        for place, (line, level) in enumerate(zip(lines, np.pad(job.levels, (0, len(lines))))):
            solver.addRow(
                level if place < job.shape.equations else -np.inf, level, len(line), self._columns, line
            )
        for column in (*job.whole, *(job.whole + len(job.w))):
            solver.changeColIntegrality(column, highspy.HighsVarType.kInteger)
        self._changing = [*np.flatnonzero(job.is_order).tolist(), len(lines) - 1]
        self._optimal = highspy.HighsModelStatus.kOptimal

    def best_response(self, X):
        job, solver, width, costs = self._job, self._solver, len(self._columns), []
        levels = np.c_[1 - X @ job.links[job.is_order].T, X @ job.w + job.b].tolist()
        for room, own in zip(job.rooms(X, width), levels):
            if job.shape.is_bounded:
                solver.changeColsBounds(width, self._columns, self._zeros, room)
            for line, level in zip(self._changing, own):
                solver.changeRowBounds(line, -np.inf, level)
            solver.run()
            cost, is_solved = solver.getObjectiveValue(), solver.getModelStatus() == self._optimal
            costs.append(cost if is_solved and cost <= job.shape.budget * (1 + 1e-9) else np.inf)
            solver.getSolution()
        return costs


def rows(sample, rng):
    for shape, count in OTHER_JOBS:
        if shape.whole and not installed("highspy"):
            continue
        job = Linked(sample, shape, rng)
        solve, peer = (job.by_highs, "HiGHS MILP") if shape.whole else (job.by_linprog, "scipy's `linprog`")
        costs, theirs = timed(solve, X := job.rejected(count, rng), repeats=REPEATS)
        response, seconds = timed_afresh(job.best_response, X)
        assert_same_costs(response, costs)
        yield compared(sample.name, f"linear, {shape}", count, seconds, unsettled(response), peer, theirs)


def beside_warm_highs(samples, rng):
    jobs = [(sample, shape) for sample in samples for shape in SHAPES if installed("highspy")]
    return Table(
        " | ".join(["table", "moves", "open", *[f"{count:,} rows" for count in COUNTS]]),
        ((sample.name, shape, *_speed_ups(Linked(sample, shape, rng), rng)) for sample, shape in jobs),
    )


def _speed_ups(job, rng):
    """The rows left open, and for each size the speed-up without both sides' set-up, and with it."""
    sides, left, cells = (job.hypothesis(), WarmHighs(job)), 0, []
    for side in sides:
        side.best_response(job.rejected(2 * COUNTS[2] + COUNTS[0], rng)[-COUNTS[0] :])
    for count in COUNTS:
        calls = min(MOST_CALLS, max(1, COUNTS[2] // count))
        tables = np.split(job.rejected(calls * count, rng), calls)
        (responses, ours), (costs, theirs) = (cpu_timed(list, map(s.best_response, tables)) for s in sides)
        for response, own in zip(responses, costs):
            assert_same_costs(response, own)
            left += unsettled(response)
        _, ours_afresh = timed_afresh(job.best_response, tables[0])
        _, theirs_afresh = timed(job.by_highs, tables[0], repeats=REPEATS)
        cells.append(f"{ratio(theirs, ours)} ({ratio(theirs_afresh, ours_afresh)})")
    return left, *cells
