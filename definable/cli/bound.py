"""`definable bound`: the VC interval, every route's result, and sample sizes."""

from __future__ import annotations

import argparse
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import TYPE_CHECKING

from definable.cli import options
from definable.errors import InputError

if TYPE_CHECKING:
    from definable.classes.hypothesis_class import HypothesisClass
    from definable.sizes.result import BoundForSizes


def _number(text: str) -> Decimal | Fraction:
    """Exactly as typed: 0.05 is 1/20."""
    try:
        return Fraction(text) if "/" in text else Decimal(text)
    except (ValueError, ZeroDivisionError, InvalidOperation):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.05 or 1/20") from None


def add_accuracy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--eps", metavar="E", type=_number, default="0.05", help="the error (default: 0.05)")
    parser.add_argument(
        "--delta", metavar="D", type=_number, default="0.05", help="the chance of failure (default: 0.05)"
    )
    parser.add_argument(
        "--range",
        nargs=2,
        metavar=("LO", "HI"),
        type=_number,
        help="for `value:`, clip the values to these ends",
    )


def add_sizes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--for", dest="sizes", metavar="NAMES", help="a bound for all values of these constants, as d,h"
    )


def for_all_sizes(family: HypothesisClass, args: argparse.Namespace) -> BoundForSizes:
    if args.range is not None:
        raise InputError("--for takes no --range")
    return family.bound_for(*args.sizes.replace(",", " ").split(), time=args.time)


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_class(parser)
    add_accuracy(parser)
    add_sizes(parser)
    parser.add_argument("--plot", metavar="OUT", help="with --for, draw the small sizes in an SVG file")
    options.add_time(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.sizes is not None:
        return _run_for_all_sizes(args)
    if args.plot is not None:
        raise InputError("--plot goes with --for. `definable explain --html` draws the other pictures")
    report = options.load_class(args).bound(eps=args.eps, delta=args.delta, range=args.range, time=args.time)
    options.print_result(report, args)
    return options.ANSWERED


def _run_for_all_sizes(args: argparse.Namespace) -> int:
    if not (args.plot or ".svg").lower().endswith(".svg"):
        raise InputError("--plot writes a file whose name ends in .svg")
    result = for_all_sizes(options.load_class(args), args)
    options.print_result(result, args)
    if args.plot is not None:
        from definable.teach.plot import sizes

        options.save(args.plot, sizes(result).svg().decode())  # type: ignore[attr-defined]
    return options.ANSWERED
