"""ReLU networks beside one MILP a row."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import definable
from benchmarks.measure import duration, timed
from benchmarks.peers.samples import assert_same_costs, compared, unsettled

ROWS, CHEAPEST_ROWS = 40, 10
BUDGETS = [("inf", 0.1), ("inf", 0.4), (1, 0.5), (1, 2)]
MILP_SECONDS = 10  # for one row


class Gaming(NamedTuple):
    """A pipeline of a scaler and a network, and a ball that is measured in standard deviations."""

    pipeline: object
    p: object
    radius: float
    ends: tuple | None = None  # of each column; with them, every third column is immutable

    def hypothesis(self):
        scales = self.pipeline[0].scale_
        moves = definable.ball(self.radius, self.p, weights=1 / scales)
        if self.ends:
            moves &= definable.bounded(*self.ends) & definable.immutable(*range(0, len(scales), 3))
        return definable.from_sklearn(self.pipeline).under(moves)

    def room(self, row):
        """How far each column may go up, and then how far down."""
        if not self.ends:
            return np.full(2 * len(row), self.radius)
        room = np.array([self.ends[1] - row, row - self.ends[0]]) / self.pipeline[0].scale_
        room[:, ::3] = 0
        return room.ravel().clip(0, self.radius)

    def rise(self, weights, room):
        """The most that each linear function of the steps up and down can gain."""
        gains = weights.clip(0)
        if self.p == "inf":
            return gains @ room
        order = np.argsort(-gains, axis=1)
        sizes = np.diff(np.cumsum(room[order], axis=1).clip(0, self.radius), axis=1, prepend=0)
        return (np.take_along_axis(gains, order, 1) * sizes).sum(axis=1)


def _ranges(gaming, layers, point, room):
    """Of the units' inputs. They are exact in the first layer, and come from a zonotope in later ones."""
    centre, slopes, errors = point, np.kron([1, -1], np.eye(len(point))), np.zeros((len(point), 0))
    ranges = []
    for W, b in layers:
        centre, slopes, errors = W @ centre + b, W @ slopes, W @ errors
        spread = np.abs(errors).sum(axis=1)
        low, high = centre - spread - gaming.rise(-slopes, room), centre + spread + gaming.rise(slopes, room)
        ranges.append([low, high])
        chord = high.clip(0) / (high.clip(0) - low.clip(None, 0) + 1e-300)
        gap = -0.5 * chord * low.clip(None, 0)
        centre, slopes = chord * centre + gap, chord[:, None] * slopes
        errors = np.hstack([chord[:, None] * errors, np.diag(gap)])
    return np.hstack(ranges)


def program(gaming, row, is_cheapest):
    """The arguments of `milp`. Its variables are the steps up and down, the outputs, gates, and the cost.

    A unit of the last layer needs a gate only if it raises the score. Presolve removes the fixed gates.
    """
    (scaler, network), room = gaming.pipeline, gaming.room(row)
    point = (row - scaler.mean_) / scaler.scale_
    *layers, ((v,), (c,)) = [(W.T, b) for W, b in zip(network.coefs_, network.intercepts_)]
    low, high = _ranges(gaming, layers, point, room)
    steps, outputs, gates, cost = np.split(
        np.eye(len(room) + 2 * len(low) + 1), np.cumsum([len(room), len(low), len(low)])
    )
    ends = np.cumsum([len(b) for _, b in layers])
    *read, last = [steps[: len(row)] - steps[len(row) :], *np.split(outputs, ends[:-1])]
    excess = outputs - np.vstack([W @ values for (W, _), values in zip(layers, read)])
    offsets = np.concatenate([layers[0][0] @ point + layers[0][1], *[b for _, b in layers[1:]]])
    gated = np.r_[np.ones(len(low) - len(v), bool), v > 0]
    constraints = [
        LinearConstraint(excess, offsets, np.inf),
        LinearConstraint((excess - low[:, None] * gates)[gated], -np.inf, (offsets - low)[gated]),
        LinearConstraint((outputs - high.clip(0)[:, None] * gates)[gated], -np.inf, 0),
        LinearConstraint(v @ last, -c, np.inf),
        LinearConstraint((steps if gaming.p == "inf" else steps.sum(axis=0)) - cost, -np.inf, 0),
    ]
    return {
        "c": cost[0] * is_cheapest,
        "constraints": constraints,
        "bounds": Bounds(
            np.r_[0 * room, 0 * low, low > 0, 0 if is_cheapest else gaming.radius],
            np.r_[room, high.clip(0), high > 0, gaming.radius],
        ),
        "integrality": gated @ gates,
        "options": {"mip_rel_gap": 1e-3, "time_limit": MILP_SECONDS},
    }


def by_milp(gaming, row, is_cheapest):
    """The least cost, or else 0 at the first winning move. It is infinite if there is none, or nan."""
    found = milp(**program(gaming, row, is_cheapest))
    return found.fun if found.success else np.inf if found.status == 2 else np.nan


def beside_milp(gaming, X, is_cheapest):
    """Our seconds, the rows that we leave open, and the MILP's seconds."""
    costs, theirs = timed(lambda: np.array([by_milp(gaming, row, is_cheapest) for row in X]))
    if is_cheapest:
        response, seconds = timed(lambda: gaming.hypothesis().best_response(X), repeats=2)
        assert_same_costs(
            response, np.where(np.isnan(costs), np.nan_to_num(response.cost, nan=np.inf), costs)
        )
        return seconds, unsettled(response), theirs
    verdicts, seconds = timed(lambda: gaming.hypothesis().verdicts(X), repeats=2)
    assert (verdicts == np.isfinite(costs))[(verdicts >= 0) & ~np.isnan(costs)].all()
    return seconds, np.sum(verdicts < 0), theirs


def _row(sample, gaming, is_cheapest):
    X = sample.rejected(gaming.pipeline, CHEAPEST_ROWS if is_cheapest else ROWS)
    shape = "-".join(map(str, [X.shape[1], *gaming.pipeline[1].hidden_layer_sizes, 1]))
    moves = f"ℓ_{gaming.p} ≤ {gaming.radius}{', bounds and immutable columns' if gaming.ends else ''}"
    job = f"{shape} network, {moves}, {'cheapest moves' if is_cheapest else 'labels'}"
    seconds, left, theirs = beside_milp(gaming, X, is_cheapest)
    return compared(sample.name, job, len(X), seconds, left, "HiGHS MILP", theirs)


def rows(sample, rng):
    sample = sample._replace(X=(sample.X + 3) * 10.0 ** (np.arange(sample.X.shape[1]) % 5))
    wide, deep = (
        sample.fitted(make_pipeline(StandardScaler(), MLPClassifier(hidden, random_state=0)))
        for hidden in ((32,), (16, 16))
    )
    ends = sample.X.min(axis=0), sample.X.max(axis=0)
    for p, radius in BUDGETS:
        yield _row(sample, Gaming(wide, p, radius), False)
    for p, radius in BUDGETS[1::2]:
        yield _row(sample, Gaming(wide, p, radius), True)
    yield _row(sample, Gaming(deep, "inf", 0.1), False)
    yield _row(sample, Gaming(deep, 1, 2, ends), False)
    yield _row(sample, Gaming(deep, "inf", 0.4, ends), True)


def gamed(model, p, radius):
    return definable.from_sklearn(model).under(definable.ball(radius, p))


def without_a_peer(sample):
    """A linear MILP cannot state a Euclidean ball."""
    for name, model, count in (
        ("default `MLPClassifier`", MLPClassifier(random_state=0), 1_000),
        ("two layers of 32", MLPClassifier((32, 32), max_iter=50, random_state=0), 200),
    ):
        X = sample.rejected(sample.fitted(model), count)
        verdicts, seconds = timed(lambda m=model, X=X: gamed(m, 2, 0.5).verdicts(X))
        response, responding = timed(lambda m=model, X=X: gamed(m, 2, 0.5).best_response(X))
        labels = duration(seconds), f"{np.mean(verdicts >= 0):.1%}"
        moves = duration(responding), response.counts["unknown"], response.unproved
        yield sample.name, name, "ℓ_2 ≤ 0.5", len(X), *labels, *moves
