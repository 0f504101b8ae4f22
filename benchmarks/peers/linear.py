"""Linear models on long tables, beside numpy."""

import json
import tempfile
from pathlib import Path

import numpy as np

import definable
from benchmarks import inputs
from benchmarks.measure import command, memory, python, timed
from benchmarks.peers.samples import REPEATS, compared, unsettled

FEATURES = 10
_NUMPY_PREDICT = """
import sys, numpy as np
X, w = np.loadtxt(sys.argv[1], delimiter=","), np.array(sys.argv[2:], float)
short = np.maximum(1 - X @ w, 0) / np.linalg.norm(w)
moved = X + np.outer(short * (short <= 0.5), w / np.linalg.norm(w))
np.savetxt(sys.stdout, np.c_[short <= 0.5, short, moved], "%.10g", ",")
"""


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
        for count in (3_000, 30_000, 300_000):
            np.savetxt(table, X[:count].round(4), "%.10g", ",")
            values = json.dumps({"w": w.tolist(), "b": -1})
            runs = [
                (
                    command("predict", formula, table, "--params", values),
                    python("-c", _NUMPY_PREDICT, table, *w.tolist()),
                )
                for _ in range(REPEATS)
            ]
            ours, script = map(min, zip(*runs))
            job, peer = (
                f"`definable predict`, in {memory(ours.megabytes)}",
                f"a numpy script, in {memory(script.megabytes)}",
            )
            yield compared("generated", job, count, ours.seconds, 0, peer, script.seconds)
