"""Labelings against z3 with blocking clauses on formulas prepared by hand.

Run `python -m benchmarks.labelings [NAME ...]`. Each class is timed at the largest size, on a ladder,
that z3 finishes in 10 seconds. Both sides are charged CPU time, workers included.
"""

import math
import random
import resource
import sys
import time
from fractions import Fraction

import definable
from definable import isolation
from definable.budget import Budget

LIMIT = 10.0
PLANE = "input x[2] param w[2], b hypothesis: dot(w, x) + b >= 0"


def affine(a, x):
    return sum(weight * value for weight, value in zip(a, x)) + a[len(x)]


def box(a, x):
    return [test for place, value in enumerate(x) for test in (a[place] <= value, value <= a[place + 2])]


# name: the formula file, the dimension, the first size, the growth of z3's time, and z3's tests at a point.
# Disks are lifted by hand. The ball is eliminated by hand, and the offset absorbs its ‖w‖.
CASES = {
    "halfplanes": (PLANE, 2, 45, 4, lambda a, x: [affine(a, x) >= 0]),
    "halfspaces": (PLANE.replace("[2]", "[3]"), 3, 20, 6, lambda a, x: [affine(a, x) >= 0]),
    "disks": (
        "input x[2] param c[2], r hypothesis: norm(x - c, 2) <= r",
        *(2, 24, 5),
        lambda a, x: [affine(a, x) >= x[0] * x[0] + x[1] * x[1]],
    ),
    "boxes": ("input x[2] param lo[2], hi[2] hypothesis: lo <= x <= hi", 2, 23, 6.5, box),
    "l2-ball": (
        f"{PLANE} neighborhood: norm(x' - x, 2) <= RADIUS",
        2,
        45,
        4,
        lambda a, x: [affine(a, x) >= 0],
    ),
    "wedges": (
        "input x[2] param W[2, 2], b[2] hypothesis: W @ x + b >= 0",
        *(2, 15, 9),
        lambda a, x: [affine(a, x) >= 0, affine(a[3:], x) >= 0],
    ),
    "unit-disks": (
        "input x[2] param c[2] hypothesis: norm(x - c, 2) <= 1",
        *(2, 19, 6),
        lambda a, x: [(a[0] - x[0]) * (a[0] - x[0]) + (a[1] - x[1]) * (a[1] - x[1]) <= 1],
    ),
    "squares": (
        "input x[2] param a[2], s hypothesis: a <= x <= a + s",
        *(2, 27, 6),
        lambda a, x: box([a[0], a[1], a[0] + a[2], a[1] + a[2]], x),
    ),
}
NONLINEAR = {"unit-disks"}


def points(count, dimension, seed=0, grid=1000):
    rng = random.Random(seed)
    return [[Fraction(rng.randint(-grid, grid), grid) for _ in range(dimension)] for _ in range(count)]


def blocking(name, rows):
    """The number of labelings, or None past the limit, and z3's CPU seconds."""
    import z3

    start = time.process_time()
    unknowns, flags = z3.RealVector("a", 6), z3.BoolVector("y", len(rows))
    # The quicker of z3's solvers for each kind of formula.
    solver = z3.SolverFor("QF_NRA") if name in NONLINEAR else z3.SimpleSolver()
    for flag, row in zip(flags, rows):
        solver.add(flag == z3.And(CASES[name][4](unknowns, [z3.RealVal(value) for value in row])))
    negations, count = [z3.Not(flag) for flag in flags], 0
    while solver.check() == z3.sat:
        if time.process_time() - start > LIMIT:
            return None, 1.5 * LIMIT
        model, count = solver.model(), count + 1
        solver.add(z3.Or([no if z3.is_true(model[yes]) else yes for yes, no in zip(flags, negations)]))
    return count, time.process_time() - start


def largest_for_z3(name):
    _, dimension, size, growth, _ = CASES[name]
    best, too_many = None, math.inf
    for _ in range(4):
        rows = points(size, dimension)
        count, seconds = isolation.call("benchmarks.labelings:blocking", name, rows, budget=Budget(600))
        if count is not None and seconds <= LIMIT:
            best = rows, count, seconds
        else:
            too_many = size
        size = min(math.floor(size * (0.95 * LIMIT / seconds) ** (1 / growth)), too_many - 1)
        if best and (best[2] > 0.6 * LIMIT or size <= len(best[0])):
            break
    return best


def cpu_seconds():
    """Of this process and of its one worker, which is kept between calls."""
    return isolation.call("time:process_time", budget=Budget(600)) + time.process_time()


def compare(name):
    if (best := largest_for_z3(name)) is None:
        print(f"{name:11} z3 finished no size")
        return
    rows, count, theirs = best
    times = []
    for radius in "123":  # a new one each time, because an elimination is remembered
        start = cpu_seconds()
        found = definable.parse(CASES[name][0].replace("RADIUS", radius)).labelings(rows, time=60)
        times.append(cpu_seconds() - start)
    assert found.complete and len(found) == count
    ours = sorted(times)[1]
    size = f"{len(rows):3} points {count:6} labelings"
    print(f"{name:11} {size}  z3 {theirs:5.2f} s  ours {ours:6.3f} s  {theirs / ours:6.1f}×")


def million():
    rows, start = points(1000, 2, grid=10**9), time.process_time()
    found = definable.parse(PLANE).labelings(rows, time=60)
    assert found.complete and len(found) == 1000**2 - 1000 + 2
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = time.process_time() - start
    print(f"million     {len(found):,} labelings of 1,000 points: {seconds:.1f} s, {peak:.0f} MB")


def overrun():
    """Moves in a 10-dimensional ball, on which z3 ignores its own time limit."""
    ball = definable.parse(f"{PLANE.replace('[2]', '[10]')} neighborhood: norm(x' - x, 2) <= 1")
    for engine in ("auto", "search", "z3"):
        start = time.perf_counter()
        found = ball.labelings(points(40, 10), time=2, engine=engine)
        print(
            f"overrun     {engine}: {time.perf_counter() - start - 2:+.2f} s, {len(found):,} labelings so far"
        )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ["million", *CASES, "overrun"]:
        compare(chosen) if chosen in CASES else {"million": million, "overrun": overrun}[chosen]()
        sys.stdout.flush()
