"""Measures the product, and prints the tables of docs/reference/performance.md."""

import argparse
import compileall
import contextlib
import datetime
import importlib
import os
import platform
import re
import sys
import time
import traceback
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import CPU_CLOCK, ROOT, TABLES, installed, markdown_lines
from definable.runtime import files
from definable.runtime.limits import ONE_THREAD

PAGE = ROOT / "docs" / "reference" / "performance.md"
_SHARED_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "flint": "python-flint", "z3": "z3-solver"}
# Each is a module with `tables(seed)`, and is listed with the other libraries that its figures depend on.
SECTIONS = {
    "commands": {},
    "calls": {"sympy": "sympy", "sklearn": "scikit-learn", "matplotlib": "matplotlib"},
    "startup": {"lark": "lark"},
    "bounds": {},
    "working": {},
    "sizes": {"sympy": "sympy"},
    "checks": {"psutil": "psutil"},
    "eliminate": {"cvc5": "cvc5"},
    "classics": {},
    "labelings": {},
    "shatter": {},
    "predict": {"cvxpy": "cvxpy", "sklearn": "scikit-learn"},
    "ensembles": {"numba": "numba", "sklearn": "scikit-learn", "veritas": "dtai-veritas"},
    "peers": {"sklearn": "scikit-learn", "highspy": "highspy"},
    "spellings": {},
    "learn": {"sklearn": "scikit-learn"},
    "matrices": {},
    "play": {"starlette": "starlette", "playwright": "playwright"},
    "parallel": {"joblib": "joblib"},
}


def _processor():
    with contextlib.suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.machine()


def _conditions(name, seed, seconds):
    libraries = (_SHARED_LIBRARIES | SECTIONS[name]).items()
    versions = ", ".join(
        f"{package} {version(package)}" for module, package in libraries if installed(module)
    )
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"*{'CPU' if CPU_CLOCK in os.environ else 'Wall-clock'} times, seed {seed}, {datetime.date.today()}, "
        f"measured in {seconds:.0f} s. {_processor()}, {os.cpu_count()} cores, {gigabytes:.0f} GB, "
        f"{platform.system()}. Python {platform.python_version()}, {versions}.*"
    )


def _section_lines(name, seed):
    start = time.monotonic()
    for table in importlib.import_module(f"benchmarks.{name}").tables(seed):
        yield from markdown_lines(table)
        yield ""
    yield _conditions(name, seed, time.monotonic() - start)


def with_section(page, name, lines):
    before, opening, rest = page.partition(f"<!-- {name} -->\n")
    _, closing, after = rest.partition(f"<!-- end of {name} -->")
    if not closing:
        raise ValueError(f"the page has no markers for the section {name}")
    return "\n".join([before + opening, *lines, "", closing + after])


def _run(name, seed, write):
    print(f"\n## {name}\n")
    lines = []
    for line in _section_lines(name, seed):
        print(line, flush=True)
        lines.append(line)
    if write:
        files.write_text(PAGE, with_section(PAGE.read_text(encoding="utf-8"), name, lines))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", metavar="SECTION", nargs="*", help=f"of {', '.join(SECTIONS)}")
    parser.add_argument("--seed", type=int, default=0, help="for the generated inputs (default: 0)")
    parser.add_argument("--write", action="store_true", help="put each finished section into the page")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument(
        "--table",
        metavar="CSV:LABEL",
        action="append",
        default=[],
        help="also fit models to this table, whose labels are in that column",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}: choose from {', '.join(SECTIONS)}")
    os.environ.update(ONE_THREAD | ({CPU_CLOCK: "1"} if args.cpu else {}))
    os.environ[TABLES] = "\n".join(args.table)
    # As after an install. An editable one may be compiled anew by every process.
    compileall.compile_dir(Path(files.__file__).parents[1], quiet=2)
    failed = []
    for name in args.sections or SECTIONS:
        try:
            _run(name, args.seed, args.write)
        except ModuleNotFoundError as error:
            print(f"Left out: {error.name} is not installed.")
        except Exception:
            traceback.print_exc()
            failed.append(name)
    return f"These sections failed, and were not written: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
