"""Shattering: the share of known dimensions that is reached, the time against z3, and the worst overrun."""

import time
import tomllib
from pathlib import Path

import definable
from definable.budget import DEFAULT_SECONDS, Budget
from definable.certificates.checker import verify
from definable.certificates.format import Certificate
from definable.errors import GaveUp
from definable.shatter.problem import Problem
from definable.shatter.region import Region
from definable.shatter.search import find_shattered
from definable.shatter.tiny import shatter_by_solver

TESTS = Path(__file__).parents[1] / "tests"
COMPARED = ("three-intervals", "rectangle", "disk", "wedge", "ellipse", "halfplane-l2")
SOLVER_SECONDS = 5
ENDLESS = {
    "10-dimensional ball": """input x[10] param c[10], r hypothesis: norm(x - c, 2) <= r
        neighborhood: norm(x' - x, 2) <= 1""",
    "sigmoid network": "input x[4] param W[4, 4], v[4] hypothesis: dot(v, sigmoid(W @ x)) >= 1",
    "wide network": "input x[50] param W[50, 50], v[50] hypothesis: dot(v, relu(W @ x)) >= 1",
}


def timed(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def classes(file):
    entries = tomllib.loads((TESTS / file).read_text(encoding="utf-8"))
    return {
        name: (definable.parse(entry["formula"]).definition, entry["vc"][0])
        for name, entry in entries.items()
        if entry["vc"] != "infinite"
    }


def share_reached(file):
    known, reached, valid, seconds = classes(file), 0, 0, []
    for name, (definition, dimension) in known.items():
        result, spent = timed(find_shattered, definition, Budget(DEFAULT_SECONDS), at_most=dimension)
        reached += result.size == dimension
        valid += bool(verify(result.certificate))
        seconds.append(spent)
        if result.size != dimension:
            print(f"  {name}: {result.size} of {dimension}")
    seconds.sort()
    print(
        f"{file}: {reached} of {len(known)} reached ({reached / len(known):.0%}), {valid} verified; "
        f"median {seconds[len(seconds) // 2]:.2f} s, longest {seconds[-1]:.2f} s"
    )


def against_z3():
    """z3 is asked for the points and all parameters at once, with the quantifiers already eliminated."""
    known = classes("corpus.toml")
    for name in COMPARED:
        definition, dimension = known[name]
        ours = timed(find_shattered, definition, Budget(DEFAULT_SECONDS), at_most=dimension)[1]
        problem = Problem(
            Certificate("labelings", "", definition, ()), Region(definition, Budget()), Budget(5)
        )
        start = time.perf_counter()
        try:
            answered = shatter_by_solver(problem, dimension, Budget(SOLVER_SECONDS)) is not None
        except GaveUp:
            answered = False
        theirs, more = time.perf_counter() - start, "" if answered else "over "
        print(
            f"{name}, {dimension} points: {ours:.3f} s; z3 {more}{theirs:.2f} s; "
            f"ratio {more}{theirs / ours:.1f}"
        )


def overruns():
    for name, text in ENDLESS.items():
        result, spent = timed(find_shattered, definable.parse(text).definition, Budget(3))
        print(f"{name}: {result.size} points, {spent - 3:+.2f} s past a limit of 3 s")


if __name__ == "__main__":
    share_reached("corpus.toml")
    share_reached("more_classes.toml")
    against_z3()
    overruns()
