"""The `definable` command. Only the chosen command's module is imported, to keep start-up short."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import gc
import importlib
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence

from definable.cli import verbose
from definable.cli.options import ANSWERED, BAD_INPUT, INTERRUPTED, UNDECIDED, check_outputs, discard, note
from definable.errors import DefinableError, InputError
from definable.runtime.interrupts import holding_interrupt, was_interrupted
from definable.runtime.limits import COLLECT_AFTER, ONE_THREAD

COMMANDS = {
    "bound": "proved VC bounds and sample sizes",
    "inspect": "structure, quantifiers, normal form, format and degree",
    "eliminate": "the same class without quantifiers or neighborhood",
    "check": "is this labeling of these points realized?",
    "labelings": "all labelings that the class realizes on these points",
    "shatter": "find a shattered set, with a certificate",
    "verify": "re-check a certificate",
    "predict": "the label and a best response for each row",
    "explain": "the derivation of the bounds, step by step",
    "play": "a playground in the browser: drag points, and see what is shattered",
    "matrix": "the invariants of a sign matrix",
    "examples": "list the bundled formula files, or print one",
}
_NO_ANSWER: dict[str, dict[str, object]] = {  # the JSON of a command that was stopped before it had a result
    "bound": {
        "vc": {"lower": 0, "upper": None},
        "routes": [],
        "samples": {"realizable": None, "agnostic": None},
    },
    "check": {"status": "unknown", "parameters": None},
    "labelings": {"count": 0, "complete": False, "labelings": []},
    "shatter": {"size": 0, "points": [], "labelings": []},
    "verify": {"valid": None},
}
_EXIT_STATUS = "Exit status: 0 answered, 1 proved no, 2 bad input, 3 undecided."


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="definable",
        description="Proved bounds for hypothesis classes written as first-order formulas.",
        epilog=f"Start with `definable bound halfspace-l2`. {_EXIT_STATUS}",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if chosen in COMMANDS and name != chosen:
            continue
        command = commands.add_parser(name, help=summary, description=summary, epilog=_EXIT_STATUS)
        if name == chosen:
            module = importlib.import_module(f"definable.cli.{name}")
            module.configure(command)
            verbose.add_option(command)
            command.set_defaults(run=module.run, command=name)
    return parser


def _run(args: argparse.Namespace) -> int:
    """No failure may end in status 1, which is a proof of "no"."""
    try:
        check_outputs(args)
        with holding_interrupt():
            status: int = args.run(args)
            if was_interrupted():
                note(INTERRUPTED)
                status = status or UNDECIDED
        sys.stdout.flush()
        return status
    except InputError as error:
        note(error, "error")
        return BAD_INPUT
    except BrokenPipeError:
        discard(sys.stdout)
        return ANSWERED
    except (Exception, KeyboardInterrupt) as error:
        if sys.flags.dev_mode and not isinstance(error, DefinableError):
            raise
        cause = _cause(error)
    note(cause, "error")
    if args.json:
        with contextlib.suppress(OSError):
            print(json.dumps({**_NO_ANSWER.get(args.command, {}), "error": cause}), flush=True)
    return UNDECIDED


def _cause(error: BaseException) -> str:
    match error:
        case DefinableError() | OSError():
            return str(error)
        case KeyboardInterrupt():
            return "interrupted"
        case MemoryError():
            return "out of memory"
    return f"an internal fault, {error!r:.200}: run again with PYTHONDEVMODE=1 to see where, and report it"


def _fit_memory_cap() -> None:
    """Under `ulimit -v`, BLAS could not even be loaded on a machine with many cores."""
    if sys.platform != "win32":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.update({**ONE_THREAD, **os.environ})


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _start(arguments)
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and change the status to 120
                discard(stream)


def _start(arguments: Sequence[str] | None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _fit_memory_cap()
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)  # else Python spends seconds on collecting a large formula as it exits
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        parser = _parser(arguments[0] if arguments else None)
    except KeyboardInterrupt:
        note("interrupted", "error")
        return UNDECIDED
    args = parser.parse_args(arguments)
    if args.version:
        from importlib.metadata import version

        print(f"definable {version('definable-classes')}")
        return ANSWERED
    if "run" not in args:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    with warnings.catch_warnings(), verbose.logged(args.verbose):
        warnings.showwarning = lambda message, *_, **__: note(message)
        warnings.filterwarnings("ignore", ".* encountered in ", RuntimeWarning)  # floats only propose
        return _run(args)
