"""The `definable` command. Only the chosen command's module is imported, to keep start-up short."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from definable.cli.options import BAD_INPUT, UNDECIDED
from definable.errors import DefinableError, InputError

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
    "matrix": "the invariants of a sign matrix",
    "examples": "list the bundled formula files, or print one",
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
        command = commands.add_parser(name, help=summary, description=summary, epilog=_EXIT_STATUS)
        if name == chosen:
            module = importlib.import_module(f"definable.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def _run(arguments: Sequence[str]) -> int:
    parser = _parser(arguments[0] if arguments else None)
    args = parser.parse_args(arguments)
    if args.version:
        from importlib.metadata import version

        print(f"definable {version('definable-classes')}")
        return 0
    if "run" not in args:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    status: int = args.run(args)
    sys.stdout.flush()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"note: {message}", file=sys.stderr)
            return _run(sys.argv[1:] if arguments is None else arguments)
    except DefinableError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else UNDECIDED
    except (KeyboardInterrupt, MemoryError) as error:
        print("error: out of memory" if isinstance(error, MemoryError) else "interrupted", file=sys.stderr)
        return UNDECIDED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
