"""The clock and the tables that all sections share."""

import contextlib
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
CPU_CLOCK = "BENCHMARKS_CPU_CLOCK"  # in the environment, so that child processes use the same clock
TABLES = "BENCHMARKS_TABLES"  # the values of --table, one a line
ABSENT = "not installed"


class Table(NamedTuple):
    columns: str  # separated by " | "
    rows: Iterable[Sequence[object]]  # lazy, so that each is printed as it is measured


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


_reading_the_clock = 0.0  # seconds; looking for child processes takes a millisecond, which must not count


def clock():
    global _reading_the_clock
    if CPU_CLOCK not in os.environ:
        return time.perf_counter()
    import psutil

    started = time.process_time()
    total = started - _reading_the_clock + sum(os.times()[2:4])
    for worker in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(worker.cpu_times()[:4])
    _reading_the_clock += time.process_time() - started
    return total


def timed(function, *args, repeats=1, clock=clock, **options):
    """The result, and the least of the times."""
    spans = []
    for _ in range(repeats):
        start = clock()
        result = function(*args, **options)
        spans.append(clock() - start)
    return result, max(min(spans), 1e-6)


def cpu_timed(function, *args, **options):
    """The same by this process's own processor time, which is quick to read."""
    return timed(function, *args, clock=time.process_time, **options)


def forget_formulas():
    """Empty the library's caches, so that the next call analyses its formulas as a first one would."""
    from definable.language.grammar import formula_parser

    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("definable.") else ():
            if isinstance(value, type(formula_parser)) and value is not formula_parser:
                value.cache_clear()


def python(*arguments):
    """A new interpreter, from its start to its end. Any exit status but 0 is an error."""
    launcher = [sys.executable, "-S", Path(__file__).with_name("launch.py"), sys.executable]
    done = subprocess.run([*launcher, *map(str, arguments)], capture_output=True, encoding="utf-8", cwd=ROOT)
    errors, _, last = done.stderr.rstrip().rpartition("\n")
    status, wall, cpu, megabytes = map(float, last.split())
    if status:
        raise ChildProcessError(f"exit status {status:.0f}: {errors.strip()[-500:]}")
    return Run(cpu if CPU_CLOCK in os.environ else wall, megabytes, done.stdout)


def command(*arguments):
    return python("-m", "definable", *arguments)


def given_tables():
    """For each --table: its path, its features with text as indicators, and where it has its usual label."""
    for given in filter(None, os.environ.get(TABLES, "").split("\n")):
        import pandas

        path, _, label = given.rpartition(":")
        frame = pandas.read_csv(path).dropna()
        y = frame.pop(label)
        yield path, pandas.get_dummies(frame, drop_first=True).to_numpy(float), (y == y.mode()[0]).to_numpy()


def installed(module):
    return importlib.util.find_spec(module) is not None


def rounded(number):
    """To two significant digits."""
    short = float(f"{number:.2g}")
    return f"{short:,.0f}" if short >= 10 else f"{short:g}"


def duration(seconds):
    return f"{rounded(seconds)} s" if seconds >= 0.1 else f"{rounded(1000 * seconds)} ms"


def ratio(above, below):
    return f"{rounded(above / below)}×"


def memory(megabytes):
    return f"{megabytes:,.0f} MB"


def markdown_lines(table):
    yield f"| {table.columns} |"
    yield "|---" * len(table.columns.split(" | ")) + "|"
    for row in table.rows:
        cells = (f"{cell:,}" if type(cell) is int else str(cell).replace("|", r"\|") for cell in row)
        yield f"| {' | '.join(cells)} |"
