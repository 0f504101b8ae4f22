"""`definable explain`: the derivation of the bounds, for a terminal, a browser or LaTeX."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from definable.cli import options
from definable.cli.bound import add_accuracy, add_sizes, for_all_sizes
from definable.runtime.interrupts import was_interrupted
from definable.teach.explanation import Explanation, explain

if TYPE_CHECKING:
    from definable.teach.all_sizes import ProofForSizes


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_class(parser)
    add_accuracy(parser)
    add_sizes(parser)
    options.add_time(parser)
    parser.add_argument("--html", metavar="OUT", help="write one page that works offline, with pictures")
    parser.add_argument("--latex", metavar="OUT", help="write a document for pdflatex")
    parser.add_argument("--full", action="store_true", help="print long formulas, lists and tables whole")
    options.add_json(parser)


def _explained(args: argparse.Namespace) -> Explanation | ProofForSizes:
    family = options.load_class(args)
    if args.sizes is None:
        return explain(family, args.eps, args.delta, range=args.range, time=args.time, full=args.full)
    from definable.teach.all_sizes import ProofForSizes

    result = for_all_sizes(family, args)
    assert family.file is not None
    return ProofForSizes(family.file, result)


def run(args: argparse.Namespace) -> int:
    explanation = _explained(args)
    saved = replace(explanation, remark=options.INTERRUPTED) if was_interrupted() else explanation
    for path, render in ((args.html, saved.to_html), (args.latex, saved.to_latex)):
        if path is not None and options.save(path, render()):
            options.tell(f"wrote {path}")
    options.print_result(explanation, args)
    return options.ANSWERED
