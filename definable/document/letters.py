"""The letters in a sentence that stand for numbers, sets or functions, and a hat to tell them from names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

HAT = "\u0302"
OPERATORS = frozenset("=<>≤≥≠+−·×/∈∉⊂⊆∪∩→↦")

_AFTER_A_VARIABLE = re.compile(r"a[st]|and|or|i[ns]|for|to|o[fn]|has|that|with|by|lies|does|accepts")
_ALPHABET = "A-Za-zΑ-Ωα-ω"
# Code is skipped. A letter that a digit follows is a name, such as S10, and e^ is the exponential.
_LETTER = re.compile(rf"`[^`]*`|(?<![{_ALPHABET}À-ž'’])(?!e\^)([{_ALPHABET}])(?![{_ALPHABET}À-ž0-9\[])")
_SMALL = re.compile(r"[ᵢⱼₖₐₙⁿᵀ]")


def is_article(letter: str, before: str, after: str) -> bool:
    """Whether "a" or "A" is the article. The words beside it are empty across a mark of punctuation."""
    if letter == "A" and before:
        return False
    is_beside_a_sign = before[-1:] in OPERATORS or after[:1] in OPERATORS
    return bool(after) and not is_beside_a_sign and not _AFTER_A_VARIABLE.fullmatch(after)


def with_hats(text: str, letters: Collection[str]) -> str:
    """The sentence with a hat on each of these letters, wherever it stands alone outside backticks."""

    def full_size(found: re.Match[str]) -> str:
        letter = unicodedata.normalize("NFKD", found[0])
        sign = "_" if unicodedata.decomposition(found[0]).startswith("<sub>") else "^"
        return sign + letter if letter in letters else found[0]

    def hatted(found: re.Match[str]) -> str:
        is_kept = not found[1] or found[1] not in letters or (found[1] in "aA" and _stands_as_article(found))
        return found[0] if is_kept else found[0] + HAT

    return _LETTER.sub(hatted, _SMALL.sub(full_size, text))


def _stands_as_article(found: re.Match[str]) -> bool:
    left, right = found.string[: found.start()], found.string[found.end() :]
    if left[-1:] not in ("", " ") or right[:1] != " ":
        return False
    before = left[:-1].rpartition(" ")[2]
    after = right[1:].partition(" ")[0].rstrip(".,;:")
    return is_article(found[0], "" if re.search(r"[.:]$|^\([0-9]\)$", before) else before, after)
