"""`definable examples`."""

from __future__ import annotations

import argparse
import json

from definable.cli.options import ANSWERED, add_json
from definable.document.blocks import Table
from definable.document.text import to_text
from definable.language.bundled import example_text, example_titles


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="the example to print")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.name:
        text = example_text(args.name)
        print(json.dumps({"name": args.name, "formula": text}) if args.json else text.rstrip("\n"))
    elif args.json:
        print(
            json.dumps({"examples": [{"name": n, "title": t} for n, t in example_titles().items()]}, indent=2)
        )
    else:
        print(to_text([Table(["", ""], list(example_titles().items()))]))
    return ANSWERED
