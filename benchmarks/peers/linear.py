"""Linear models: with linked columns beside one LP a row, and on long tables beside numpy."""

import json
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

import definable
from benchmarks import inputs
from benchmarks.measure import command, installed, memory, python, timed
from benchmarks.peers.samples import REPEATS, assert_same_costs, compared, timed_afresh, unsettled

FEATURES = 10
LINPROG, WARM, MILP = "scipy's `linprog`", "HiGHS from the last basis", "HiGHS MILP"
JOBS = [  # links, rows, budget, whole columns, and the peer
    (1, 20, 3, 0, LINPROG),
    (1, 20, 0.5, 0, LINPROG),
    (4, 200, 3, 0, LINPROG),
    (1, 200, 3, 0, WARM),
    (1, 3_000, 3, 0, WARM),
    (4, 3_000, 0.5, 0, WARM),
    (4, 3_000, 3, 0, WARM),
    (4, 3_000, 30, 0, WARM),
    (4, 40, 3, 4, MILP),
]
_NUMPY_PREDICT = """
import sys, numpy as np
X, w = np.loadtxt(sys.argv[1], delimiter=","), np.array(sys.argv[2:], float)
short = np.maximum(1 - X @ w, 0) / np.linalg.norm(w)
moved = X + np.outer(short * (short <= 0.5), w / np.linalg.norm(w))
np.savetxt(sys.stdout, np.c_[short <= 0.5, short, moved], "%.10g", ",")
"""


class Linked:
    """The first link keeps its sum, and the others let theirs rise by ½. No column leaves its range."""

    def __init__(self, sample, count, budget, whole, rng):
        self.model, self.budget = sample.fitted(LogisticRegression()), budget
        self.w, self.b = self.model.coef_[0], self.model.intercept_[0]
        self.low, self.high = sample.X.min(axis=0), sample.X.max(axis=0)
        self.links, strongest = np.zeros((count, len(self.w)), int), np.argsort(-np.abs(self.w))[:6]
        self.whole = strongest[:whole]
        self.low[self.whole], self.high[self.whole] = (
            np.floor(self.low[self.whole]),
            np.ceil(self.high[self.whole]),
        )
        for link in self.links:
            columns = rng.choice(strongest, 3, replace=False)
            link[columns] = np.sign(self.w[columns]) * rng.permutation([1, 2, -1])
        self.matrix = np.vstack([self.links, -self.w]) @ np.hstack(
            [np.eye(len(self.w)), -np.eye(len(self.w))]
        )

    def ours(self, X):
        sums = [f"dot({link}, x' - x)" for link in self.links.tolist()]
        rules = " and ".join([f"{sums[0]} = 0", *[f"{total} <= 1/2" for total in sums[1:]]])
        moves = (
            definable.ball(self.budget, 1) & definable.bounded(self.low, self.high) & definable.moves(rules)
        )
        moves = moves & definable.integer(*self.whole) if len(self.whole) else moves
        return definable.from_sklearn(self.model).under(moves).best_response(X)

    def _limits(self, row):
        levels = np.r_[0, np.full(len(self.links) - 1, 0.5), row @ self.w + self.b]
        return levels, np.r_[self.high - row, row - self.low]

    def by_linprog(self, X):
        costs, ones = [], np.ones(self.matrix.shape[1])
        for levels, room in map(self._limits, X):
            found = linprog(ones, self.matrix[1:], levels[1:], self.matrix[:1], [0], np.c_[0 * room, room])
            costs.append(found.fun if found.success and found.fun <= self.budget else np.inf)
        return costs

    def by_highs(self, X):
        """One model, whose bounds change from row to row, so that each solve starts from the last basis."""
        import highspy

        solver, width, costs = highspy.Highs(), self.matrix.shape[1], []
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("presolve", "off")
        columns, zeros = np.arange(width, dtype=np.int32), np.zeros(width)
        solver.addVars(width, zeros, zeros)
        solver.changeColsCost(width, columns, np.ones(width))
        for place, (line, level) in enumerate(zip(self.matrix, self._limits(X[0])[0])):
            solver.addRow(-np.inf if place else 0, level, width, columns, line)
        solver.setOptionValue("mip_rel_gap", 1e-3)
        for column in (*self.whole, *(self.whole + len(self.w))):
            solver.changeColIntegrality(column, highspy.HighsVarType.kInteger)
        for row, score in zip(X, X @ self.w + self.b):
            solver.changeColsBounds(width, columns, zeros, np.concatenate([self.high - row, row - self.low]))
            solver.changeRowBounds(len(self.links), -np.inf, score)
            solver.run()
            cost, is_solved = solver.getObjectiveValue(), solver.getModelStatus().name == "kOptimal"
            costs.append(cost if is_solved and cost <= self.budget * (1 + 1e-9) else np.inf)
            solver.getSolution()
        return costs


def rows(sample, rng):
    for links, count, budget, whole, peer in JOBS:
        if peer != LINPROG and not installed("highspy"):
            continue
        job, X = Linked(sample, links, budget, whole, rng), sample.X.copy()
        X[:, job.whole] = X[:, job.whole].round()
        X = sample._replace(X=X).rejected(job.model, count)
        costs, theirs = timed(job.by_linprog if peer == LINPROG else job.by_highs, X, repeats=REPEATS)
        response, seconds = timed_afresh(job.ours, X)
        assert_same_costs(response, costs)
        name = f"linear, ℓ_1 ≤ {budget}, one equation{f' and {links - 1} inequalities' * (links > 1)}"
        name += f", {whole} whole columns" * bool(whole)
        yield compared(sample.name, name, len(X), seconds, unsettled(response), peer, theirs)


def long_tables(rng):
    w, X = inputs.decimals(1, FEATURES, rng)[0], rng.normal(size=(1_000_000, FEATURES))

    def by_hand():
        short = np.maximum(1 - X @ w, 0)
        return X + np.outer(short * (short <= 0.5 * np.linalg.norm(w)), w / (w @ w))

    family = definable.halfspaces(FEATURES).under(definable.ball(0.5))
    response, seconds = timed(lambda: family.at(w=w, b=-1).best_response(X), repeats=3)
    points, theirs = timed(by_hand, repeats=3)
    assert np.allclose(points, response.points, atol=1e-4)
    job = "linear, ℓ_2, `best_response`"
    yield compared("generated", job, len(X), seconds, unsettled(response), "numpy, unproved", theirs)
    with tempfile.TemporaryDirectory() as folder:
        formula, table = Path(folder, "class.dfn"), Path(folder, "table.csv")
        formula.write_text(str(family), encoding="utf-8")
        for count in (30_000, 300_000):
            np.savetxt(table, X[:count].round(4), "%.10g", ",")
            ours = command("predict", formula, table, "--params", json.dumps({"w": w.tolist(), "b": -1}))
            script = python("-c", _NUMPY_PREDICT, table, *w.tolist())
            job, peer = (
                f"`definable predict`, in {memory(ours.megabytes)}",
                f"a numpy script, in {memory(script.megabytes)}",
            )
            yield compared("generated", job, count, ours.seconds, 0, peer, script.seconds)
