"""`bound --time 0`: on the examples beside the imports that it cannot avoid, and on a large network."""

import statistics

from benchmarks.measure import Table, command, duration, memory, python, ratio
from definable.language.bundled import example_names

_REPEATS = 2


def _examples():
    baseline, ours = [], {}
    for name in example_names():
        baseline.append(python("-c", "import numpy, lark, flint").seconds)
        ours[name] = min(command("bound", name, "--time", 0).seconds for _ in range(_REPEATS))
    imports, worst = statistics.median(baseline), max(ours, key=ours.get)
    rows = {
        "importing numpy, lark and flint": imports,
        f"the median of {len(ours)} examples": statistics.median(ours.values()),
        f"the slowest, `{worst}`": ours[worst],
    }
    return [(name, duration(seconds), ratio(seconds, imports)) for name, seconds in rows.items()]


def _networks():
    runs = []
    for width in (256, 512):
        runs.append(run := command("bound", "relu-network", "--set=d=784", f"--set=h={width}", "--time", 0))
        growth = f"{ratio(run.seconds, runs[0].seconds)}, {ratio(run.megabytes, runs[0].megabytes)}"
        yield f"784-{width}-1", 786 * width + 1, duration(run.seconds), memory(run.megabytes), growth


def tables(seed):
    yield Table("run | time | against the imports", _examples())
    yield Table("ReLU network | parameters | time | peak | against the first", _networks())
