"""Two jobs against one, on work that the solver or the later rounds of a search must do."""

import numpy as np

import definable
from benchmarks.inputs import UNIT_DISKS, class_text, fractions
from benchmarks.measure import Table, duration, ratio, timed

_SECONDS = 30


def _calls(rng):
    points, X = fractions(20, 2, rng), rng.integers(-50, 50, (10_000, 3))
    disks = definable.parse(class_text(UNIT_DISKS, 2))
    cubes = definable.parse("input x[5] param a[5], s hypothesis: a <= x <= a + s")
    gaps = definable.parse(
        "input x[3] hypothesis: exists y: floor(y) = y and x[1] < y < x[2] and 2*y >= x[3]"
    )
    return {
        "labelings: unit disks on 20 points": lambda **jobs: list(
            disks.labelings(points, engine="search", **jobs)
        ),
        "shatter: 8 points by cubes in R⁵": lambda **jobs: cubes.shatter(8, **jobs).size,
        "predict: 10,000 rows for the solver": lambda **jobs: gaps.at().verdicts(X, **jobs).tolist(),
    }


def _rows(rng):
    for name, call in _calls(rng).items():
        call(time=0.5)  # imports are not timed, but the start of a further worker is
        (first, one), (second, two) = (timed(call, time=_SECONDS, n_jobs=jobs) for jobs in (1, 2))
        yield name, duration(one), duration(two), ratio(one, two), "yes" if first == second else "no"


def tables(seed):
    yield Table("work | one job | two jobs | speed-up | same result", _rows(np.random.default_rng(seed)))
