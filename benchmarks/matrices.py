"""Sign matrices: the VC search against numpy over all subsets, and every invariant at two sizes."""

import math
import time
from itertools import combinations, islice

import numpy as np

from definable.matrices.constructions import make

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
    start = time.process_time()
    for columns in islice(combinations(range(bits.shape[1]), size), SAMPLED_SUBSETS):
        np.bincount(bits[:, columns] @ places, minlength=1 << size).all()
    return (time.process_time() - start) / SAMPLED_SUBSETS * math.comb(bits.shape[1], size)


def timed(recipe: str, name: str, seconds: float) -> tuple[object, float]:
    matrix = make(recipe)
    start = time.process_time()
    report = matrix.analyse(time=seconds, only=name)
    return getattr(report, name), time.process_time() - start


def main() -> None:
    matrix = make("random:256x64")
    start = time.process_time()
    vc = matrix.analyse(time=60, only="vc").vc
    ours = time.process_time() - start
    theirs = numpy_seconds(matrix.entries, vc.lower + 1)
    print(f"VC dimension of a random 256 × 64 matrix: {vc}")
    print(f"  definable {ours:.2f} s, numpy over all subsets {theirs:,.0f} s: {theirs / ours:,.0f} times\n")
    for name, recipes in SIZES.items():
        for recipe in recipes:
            value, seconds = timed(recipe, name, 10)
            print(f"{name:24}{recipe:16}{seconds:8.3f} s  {value}", flush=True)


if __name__ == "__main__":
    main()
