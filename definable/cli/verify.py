"""`definable verify`."""

from __future__ import annotations

import argparse

from definable.certificates.checker import verify
from definable.cli.options import add_json, add_time, exit_status, print_result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="CERT", help="a file from `definable shatter --out`")
    add_time(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    result = verify(args.certificate, args.time)
    print_result(result, args)
    return exit_status(result.valid)
