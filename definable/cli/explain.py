"""`definable explain`: the derivation of the bounds, for a terminal, a browser or LaTeX."""

from __future__ import annotations

import argparse
from dataclasses import replace

from definable.cli import options
from definable.cli.bound import add_accuracy
from definable.runtime.interrupts import was_interrupted
from definable.teach.explanation import explain


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_class(parser)
    add_accuracy(parser)
    options.add_time(parser)
    parser.add_argument("--html", metavar="OUT", help="write one page that works offline, with pictures")
    parser.add_argument("--latex", metavar="OUT", help="write a document for pdflatex")
    parser.add_argument("--full", action="store_true", help="print long formulas, lists and tables whole")
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    family = options.load_class(args)
    explanation = explain(
        family, eps=args.eps, delta=args.delta, range=args.range, time=args.time, full=args.full
    )
    saved = replace(explanation, remark=options.INTERRUPTED) if was_interrupted() else explanation
    for path, render in ((args.html, saved.to_html), (args.latex, saved.to_latex)):
        if path is not None and options.save(path, render()):
            options.tell(f"wrote {path}")
    options.print_result(explanation, args)
    return options.ANSWERED
