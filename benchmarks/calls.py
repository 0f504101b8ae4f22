"""Times each call of `call_cases` in a process of its own, so that no cache or peak carries over."""

import json
import sys

from benchmarks.call_cases import CASES
from benchmarks.measure import ABSENT, Table, duration, installed, memory, python, ratio, timed


def _measure(name, seed):
    import numpy as np

    case, rng, seconds, baseline = CASES[name], np.random.default_rng(seed), [], None
    for n in (case.small, case.usual, 10 * case.usual):
        subject = case.prepare(n, rng)
        seconds.append(timed(case.call, *subject)[1])
    if case.baseline:
        baseline = timed(case.baseline[1], *subject)[1]
    return seconds, baseline


def _rows(seed):
    for name, case in CASES.items():
        sizes = f"{case.small:,}, {case.usual:,}, {10 * case.usual:,} {case.unit}"
        if case.needs and not installed(case.needs):
            yield name, sizes, f"{case.needs} is {ABSENT}", "", "", "", "", ""
            continue
        run = python("-m", "benchmarks.calls", name, seed)
        seconds, baseline = json.loads(run.output)
        beside = f"{case.baseline[0]}: {duration(baseline)}" if baseline else ""
        yield name, sizes, *map(duration, seconds), ratio(*seconds[:0:-1]), memory(run.megabytes), beside


def tables(seed):
    yield Table("call | sizes | small | usual | ten times | growth | peak | baseline", _rows(seed))


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], int(sys.argv[2]))))
