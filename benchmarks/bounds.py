"""How tight `bound` is: on classes of known dimension, and against Goldberg and Jerrum's published bound."""

import statistics
import tomllib

import numpy as np

import definable
from benchmarks.measure import ROOT, Table, duration, timed

_DRAWN = 40
_GOLDBERG_JERRUM = "Goldberg–Jerrum"


def known_classes(file):
    """The tame ones, each with the ends of the interval that holds its dimension."""
    entries = tomllib.loads((ROOT / "tests" / file).read_text(encoding="utf-8"))
    return {
        name: (definable.parse(entry["formula"]), entry["vc"])
        for name, entry in entries.items()
        if entry["vc"] != "infinite"
    }


def _exactness(file):
    known, inexact, reached, seconds = known_classes(file), [], 0, []
    for name, (family, (least, most)) in known.items():
        report, spent = timed(family.bound)
        lower, upper = report.vc.lower, report.vc.upper
        assert lower <= most and (upper is None or upper >= least), f"{name}: the bound {report.vc} is false"
        inexact += [name] * (lower != upper)
        reached += lower >= least
        seconds.append(spent)
    exact = len(known) - len(inexact)
    share = f"{exact} of {len(known)}, {exact / len(known):.0%}"
    return f"`{file}`", share, reached, duration(statistics.median(seconds)), ", ".join(inexact) or "none"


def _random_class(rng):
    """Polynomial tests in which the parameters multiply each other, which few structural rules can read."""
    d, k, degree = rng.integers(1, 4), rng.integers(2, 9), rng.integers(2, 5)

    def term():
        factors = [f"a[{i + 1}]" for i in rng.integers(k, size=rng.integers(1, degree + 1))]
        return "*".join(factors + [f"x[{i + 1}]" for i in rng.integers(d, size=rng.integers(4))])

    tests = [f"{' + '.join(term() for _ in range(4 * k))} >= 1" for _ in range(rng.integers(1, 5))]
    formula = tests[0] + "".join(f" {rng.choice(['and', 'or'])} {test}" for test in tests[1:])
    return definable.parse(f"input x[{d}] param a[{k}] hypothesis: {formula}")


def _against_published(name, families):
    shares = [
        report.vc.upper / report.published
        for report in (family.bound(time=0) for family in families)
        if report.published
        and any(r.name == _GOLDBERG_JERRUM and r.vc == report.vc.upper for r in report.routes)
    ]
    figures = [f"{pick(shares):.2f}" if shares else "" for pick in (statistics.median, max)]
    return name, f"{len(shares)} of {len(families)}", *figures


def tables(seed):
    files, rng = ("corpus.toml", "more_classes.toml"), np.random.default_rng(seed)
    yield Table(
        "classes | exact | known dimension shattered | median time | not exact", map(_exactness, files)
    )
    groups = {
        "both files": [family for file in files for family, _ in known_classes(file).values()],
        "random polynomial tests": [_random_class(rng) for _ in range(_DRAWN)],
    }
    yield Table(
        "classes | no route beats Goldberg–Jerrum | median share of the published bound | largest",
        (_against_published(*group) for group in groups.items()),
    )
