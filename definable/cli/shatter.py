"""`definable shatter`."""

from __future__ import annotations

import argparse
import sys

from definable.cli.options import (
    add_class,
    add_jobs,
    add_json,
    add_time,
    exit_status,
    load_class,
    print_result,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_class(parser)
    parser.add_argument(
        "--size", metavar="N", type=int, help="the number of points (default: the most found)"
    )
    parser.add_argument("--out", metavar="CERT", help="write a certificate for `definable verify`")
    add_time(parser)
    add_jobs(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    result = load_class(args).shatter(args.size, time=args.time, n_jobs=args.jobs)
    try:  # neither a closed pipe nor a bad path may lose the other output
        if args.out and result.verdict:
            result.save(args.out)
        elif args.out:
            print(f"{args.out} was not written, as no set of that size was found", file=sys.stderr)
    finally:
        print_result(result, args)
    return exit_status(result.verdict)
