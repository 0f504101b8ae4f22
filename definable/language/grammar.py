"""The parser's tables. Building them would take a third of a small command, so they are kept."""

from __future__ import annotations

import contextlib
import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any

import lark

from definable.language.bundled import data_folder

# The contextual lexer would read `x order` as `x or der`.
_OPTIONS: dict[str, Any] = {
    "parser": "lalr",
    "lexer": "basic",
    "start": ["start", "expr"],
    "maybe_placeholders": True,
}
# They are a pickle, so they go only where whoever can write could change the code too.
_BYTECODE = Path(__file__).with_name("__pycache__")


@cache
def formula_parser(folder: Path = _BYTECODE) -> lark.Lark:
    """Nothing is kept if the folder is missing or read-only."""
    grammar = data_folder("grammars").joinpath("formula.lark").read_text(encoding="utf-8")
    key = hashlib.sha256(f"{grammar}{_OPTIONS}{lark.__version__}".encode()).hexdigest()
    kept = folder / f"formula.{key[:16]}.pickle"
    with contextlib.suppress(Exception), kept.open("rb") as file:  # a damaged pickle can raise anything
        return lark.Lark.load(file)
    parser, draft = lark.Lark(grammar, **_OPTIONS), kept.with_suffix(f".{os.urandom(6).hex()}")
    with contextlib.suppress(OSError):
        try:
            with draft.open("wb") as output:
                parser.save(output)
            draft.replace(kept)
        finally:
            draft.unlink(missing_ok=True)
    return parser
