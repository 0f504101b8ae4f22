"""Sign matrices: the VC search against numpy over all subsets, and every invariant at two sizes."""

import math
from itertools import combinations, islice

import numpy as np

from benchmarks.measure import Table, duration, ratio, timed
from definable.matrices.constructions import make, random_matrix

SECONDS = 5
SAMPLED_SUBSETS = 100_000
SIZES = {
    "vc": ("random:128x32", "random:256x64"),
    "dual_vc": ("random:32x128", "random:64x256"),
    "littlestone": ("random:64x32", "random:400x64"),
    "threshold": ("random:24x24", "random:32x32"),
    "s_min": ("random:16x12", "random:32x16"),
    "s_max": ("random:24x24", "random:40x40"),
    "eluder": ("random:20x20", "random:36x36"),
    "height": ("pg:3", "pg:4"),
    "junction_closure_size": ("random:20x20", "random:48x32"),
    "is_extremal": ("cube:8", "cube:12"),
    "is_intersection_closed": ("cube:8", "cube:11"),
    "sw_height": ("pg:2", "pg:3"),
    "coindex": ("hadamard:8", "hadamard:16"),
    "index": ("rp3", "hadamard:16"),
    "lr": ("pg:7", "pg:47"),
    "sign_rank": ("pg:2", "random:12x12"),
}


def numpy_seconds(entries: np.ndarray, size: int) -> float:
    """To show that no set of `size` columns is shattered, extrapolated from a sample of the subsets."""
    bits, places = (entries > 0).astype(np.int64), 1 << np.arange(size)

    def try_sample():
        for columns in islice(combinations(range(bits.shape[1]), size), SAMPLED_SUBSETS):
            np.bincount(bits[:, columns] @ places, minlength=1 << size).all()

    return timed(try_sample)[1] / SAMPLED_SUBSETS * math.comb(bits.shape[1], size)


def _beside_numpy(seed):
    matrix = random_matrix(256, 64, seed)
    report, ours = timed(matrix.analyse, time=30, only="vc")
    theirs = numpy_seconds(matrix.entries, report.vc.lower + 1)
    yield "random:256x64", report.vc, duration(ours), duration(theirs), ratio(theirs, ours)


def _invariant(name, recipe, seed):
    kind, _, shape = recipe.partition(":")
    matrix = random_matrix(*map(int, shape.split("x")), seed) if kind == "random" else make(recipe)
    report, seconds = timed(matrix.analyse, time=SECONDS, only=name)
    return recipe, getattr(report, name), duration(seconds)


def tables(seed):
    yield Table("matrix | VC dimension | time | numpy over all subsets | speed-up", _beside_numpy(seed))
    rows = (
        (f"`{name}`", *_invariant(name, small, seed), *_invariant(name, large, seed))
        for name, (small, large) in SIZES.items()
    )
    yield Table("invariant | matrix | value | time | larger matrix | value | time", rows)
