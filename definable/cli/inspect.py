"""`definable inspect`."""

from __future__ import annotations

import argparse

from definable.cli.options import ANSWERED, add_class, add_json, load_class, print_result


def configure(parser: argparse.ArgumentParser) -> None:
    add_class(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    print_result(load_class(args).inspect(), args)
    return ANSWERED
