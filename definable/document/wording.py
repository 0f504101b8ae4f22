"""Phrases that many messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def did_you_mean(given: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The question, if one of the names is close to what was given."""
    close = difflib.get_close_matches(given, names, n=1, cutoff=cutoff)
    return f"did you mean `{close[0]}`?" if close else None


def joined(texts: Sequence[str], between: str = ", ", last: str = " and ") -> str:
    return last.join(filter(None, [between.join(texts[:-1]), *texts[-1:]]))
