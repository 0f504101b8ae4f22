"""`definable predict`."""

from __future__ import annotations

import argparse
import codecs
import csv
import io
import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from definable.algebra.reals import parse_rational
from definable.cli import options
from definable.errors import InputError
from definable.predict.decimals import as_text
from definable.predict.predictor import Predictor
from definable.predict.response import BestResponse
from definable.reason import Reason
from definable.runtime import files, limits
from definable.runtime.budget import Budget, searching
from definable.runtime.methods import dropped_methods
from definable.runtime.parallel import job_count
from definable.tables.blocks import PointBlocks, point_blocks, spare_file

_LABELS = {"accepted": "1", "moved": "1", "impossible": "0", "unknown": ""}
_PIECE = 2**20  # bytes
_EXAMPLE = """--params '{"w": [1, 2], "b": -3}'"""


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_class(parser)
    options.add_points(parser)
    parser.add_argument("--params", metavar="JSON", help=f"a file or a literal, as in {_EXAMPLE}")
    parser.add_argument("--out", metavar="FILE", help="write the result to this file")
    options.add_time(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    family = options.load_class(args)
    names = [declaration.name for declaration in family.definition.parameter_declarations]
    hypothesis = family.at(**_parameters(args.params, names))
    predictor = Predictor(hypothesis.definition, hypothesis.values)
    job_count(args.jobs)
    # The answers wait in a spare file, so that a bad row late in the table leaves no output.
    with point_blocks(hypothesis.definition, args.points) as blocks, spare_file() as spare:
        rows = unknown = unproved = 0
        with searching(args.time) as budget:
            for response in _responses(predictor, blocks, budget, args.jobs):
                spare.write(
                    (_json_rows(response, rows) if args.json else _csv_rows(response, predictor)).encode()
                )
                rows, unproved = rows + len(response), unproved + response.unproved
                unknown += response.counts["unknown"]
        opening, closing = _json_ends(response) if args.json else (_csv_header(response), "")

        def pieces() -> Iterator[str]:
            spare.seek(0)
            yield opening
            yield from codecs.iterdecode(iter(lambda: spare.read(_PIECE), b""), "utf-8")
            yield closing

        if not (args.out and options.save(args.out, pieces())):
            sys.stdout.writelines(pieces())
    if unproved:
        options.tell(f"{unproved:,} moves are not proved to be the cheapest: allow more `--time`")
    if unknown:
        options.tell(f"{unknown:,} of {rows:,} rows are undecided: allow more `--time`")
    return options.UNDECIDED if unknown else options.ANSWERED


def _responses(
    predictor: Predictor, blocks: PointBlocks, budget: Budget, n_jobs: int
) -> Iterator[BestResponse]:
    """Each block gets its share of the time that is left. The last response has the reasons of all."""
    done = 0
    settled: Counter[Reason] = Counter()
    with dropped_methods() as dropped:
        predictor.model(budget)
        for array in blocks:
            rows, share = (
                predictor.checked(array, budget, done),
                budget.part(len(array) / (len(blocks) - done)),
            )
            response = predictor.respond(rows, share, n_jobs, settled=settled, total=len(blocks))
            yield replace(response, dropped=tuple(dropped))
            done += len(array)


def _parameters(given: str | None, names: Sequence[str]) -> dict[str, Any]:
    """Numbers are exact decimals. The JSON of `check` serves too."""
    if given is None:
        if names:
            raise InputError(f"give values for {', '.join(names[:8])}, as in {_EXAMPLE}")
        return {}
    is_literal = given.lstrip().startswith(("{", "["))
    text = given if is_literal else files.read_text(given, limits.FORMULA_BYTES)
    try:
        values = json.loads(
            text, parse_float=parse_rational, parse_int=parse_rational, object_pairs_hook=_distinct
        )
    except (json.JSONDecodeError, RecursionError) as error:
        problem = f"{error.msg} at character {error.pos + 1}" if isinstance(error, ValueError) else "too deep"
        raise InputError(f"the parameters are not valid JSON ({problem}): write {_EXAMPLE}") from None
    if isinstance(values, dict) and "parameters" in values and "parameters" not in names:
        values = values["parameters"]
    if not isinstance(values, dict):
        raise InputError(f"give the parameters by name, as in {_EXAMPLE}")
    return values


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise InputError(f"the parameters give `{name:.40}` more than once: keep one value")
    return dict(pairs)


def _csv_lines(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(output := io.StringIO(), lineterminator="\n").writerows(rows)
    return output.getvalue()


def _csv_header(response: BestResponse) -> str:
    return _csv_lines([["label", "status", "cost", *[f"{name}'" for name in response.columns]]])


def _csv_rows(response: BestResponse, predictor: Predictor) -> str:
    statuses = response.status.tolist()
    costs = [f"{cost:.9g}" if math.isfinite(cost) else "" for cost in response.cost.tolist()]
    columns = [
        list(map(_LABELS.__getitem__, statuses)),
        statuses,
        costs,
        *as_text(response, predictor).T.tolist(),
    ]
    text = "\n".join(map(",".join, zip(*columns))) + "\n"
    needs_quotes = text.count(",") > len(costs) * (len(columns) - 1)  # as an irrational value may
    return _csv_lines(zip(*columns)) if needs_quotes else text


def _json_rows(response: BestResponse, written: int) -> str:
    """They go on a list that has `written` rows so far."""
    text = json.dumps({"rows": response.to_json()["rows"]}, indent=2)
    return "," * bool(written) + text[text.index("[") + 1 : text.rindex("]")].rstrip()


def _json_ends(last: BestResponse) -> tuple[str, str]:
    """What stands before the rows, and after them."""
    data = options.marked(replace(last, status=last.status[:0]).to_json())
    before, _, after = json.dumps(data, indent=2).rpartition('"rows": []')
    return before + '"rows": [', f"\n  ]{after}\n"
