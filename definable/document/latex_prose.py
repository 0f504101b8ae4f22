"""A sentence with Unicode mathematics as LaTeX, in which each run of symbols is in mathematics mode."""

from __future__ import annotations

import re
import unicodedata

from definable.document.latex_characters import MATH, escaped
from definable.document.letters import HAT, OPERATORS, is_article

_FUNCTIONS = {name: rf"\{name} " for name in ("ln", "log", "exp", "max", "min", "sup", "det")}
_FUNCTIONS["VC"] = r"\operatorname{VC}"
_SYMBOLS = {"Σ": r"\sum ", "∏": r"\prod ", "′": "'", "*": r"^\ast ", "…": r"\ldots ", "-": "-"}
_SUFFIXED = re.compile(r"(.+?)(-[a-z]{2,}|'s)")
_NUMBER = re.compile(r"[0-9][0-9,./]*")
_STATEMENT = re.compile(r"[A-Z][0-9]+")
_PIECE = re.compile(rf"\w{HAT}|[A-Za-z]+|[0-9]+(?:,[0-9]{{3}})*(?:\.[0-9]+)?(?:e[0-9]+)?|.", re.DOTALL)
_INDEX = re.compile(r"(?<=[A-Za-z])\[([0-9, ]+)\]")
_QUOTED = re.compile(r'"([^"]+)"')
_CLOSING = {"(": ")", "{": "}"}
_LONGEST_WORD = 60


def with_mathematics(text: str) -> str:
    words = [_without_punctuation(word) for word in _QUOTED.sub(r"“\1”", text).split(" ")]
    cores = [core for _, core, _ in words]
    out: list[str] = []
    run: list[str] = []
    for place, (before, core, after) in enumerate(words):
        follows = place and not words[place - 1][2].endswith((".", ":"))
        neighbors = (
            cores[place - 1] if follows else "",
            "" if after else "".join(cores[place + 1 : place + 2]),
        )
        if _is_mathematics(core, *neighbors):
            run.append(before + core + after)
            if not after or (after.strip(")]") in ("", ",", ";") and _is_open(" ".join(run))):
                continue
        out += [_run(" ".join(run))] if run else []
        if not _is_mathematics(core, *neighbors):
            out.append(escaped(before + core + after))
        run = []
    return " ".join([*out, _run(" ".join(run))] if run else out)


def _without_punctuation(word: str) -> tuple[str, str, str]:
    """What stands before the word, the word, and what ends it."""
    start = len(word) - len(word.lstrip('"‘“'))
    core = word[start:].rstrip('.,;:"’”')
    if suffixed := _SUFFIXED.fullmatch(core):
        core = suffixed[1]
    return word[:start], core, word[start + len(core) :]


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")")


def _is_mathematics(word: str, before: str, after: str) -> bool:
    bare = word.strip("()")
    if not bare or len(word) > _LONGEST_WORD or not all(map(_is_known, word)):
        return False
    is_beside_a_sign = before[-1:] in OPERATORS or after[:1] in OPERATORS
    if bare in ("a", "A"):
        return word != bare or not is_article(bare, before, after)
    if _NUMBER.fullmatch(bare):
        return True
    if bare in _FUNCTIONS:
        return is_beside_a_sign or bare == "VC" or not (after.isascii() and after.isalpha() and after[1:])
    names = [name for name in re.findall("[A-Za-z]{3,}", bare) if name not in _FUNCTIONS]
    if _STATEMENT.fullmatch(bare) or bare.startswith("[") or (names and "·" not in bare):
        return False
    return len(bare) == 1 or not re.fullmatch(r"[A-Za-z'’-]+|z3|doi.*", bare)


def _is_known(character: str) -> bool:
    is_plain = character.isascii() and (character.isalnum() or character in "()[]{}_^+-*/=<>|,.;!'")
    return (
        is_plain
        or character == HAT
        or (character in MATH and character not in "\\~")
        or bool(_script_of(character))
    )


def _script_of(character: str) -> str:
    """`_` or `^`, for a raised or lowered digit, letter or sign."""
    kind = unicodedata.decomposition(character).partition(" ")[0]
    plain = unicodedata.normalize("NFKD", character)
    is_simple = len(plain) == 1 and plain.isascii() and (plain.isalnum() or plain == "+")
    return {"<sub>": "_", "<super>": "^"}.get(kind, "") if is_simple else ""


def _run(text: str) -> str:
    """Punctuation, and a bracket that belongs to the sentence, stay outside."""
    before, core, after = _without_punctuation(text)
    while core.endswith(")") and core.count(")") > core.count("("):
        core, after = core[:-1], ")" + after
    while core.startswith("(") and _is_open(core) and ")" not in core:
        before, core = before + "(", core[1:]
    return f"{escaped(before)}${as_mathematics(core)}{{}}${escaped(after)}".replace("{}$", "$")


def as_mathematics(text: str) -> str:
    """For mathematics mode. `x_i`, `x^(n − 1)`, `Σ_{i≤d}` and `√(…)` get their scripts and their root."""
    pieces, out, used = _PIECE.findall(_INDEX.sub(r"_{\1}", text))[::-1], [], ""
    while pieces:
        piece = pieces.pop()
        sign = piece if piece in ("_", "^") else _script_of(piece[0]) or "^" * (piece in "′'*")
        if sign and sign in used:
            out.append("{}")  # a second script of one kind needs a base of its own
            used = ""
        used = used + sign if sign else ""
        if piece in ("_", "^", "√") and pieces:
            command = r"\sqrt" if piece == "√" else piece
            out.append(f"{command}{{{as_mathematics(_argument(pieces))}}}")
        elif _script_of(piece[0]):
            while pieces and _script_of(pieces[-1][0]) == sign:
                piece += pieces.pop()
            out.append(f"{sign}{{{unicodedata.normalize('NFKD', piece)}}}")
        else:
            out.append(_piece(piece))
    return "".join(out)


def _argument(pieces: list[str]) -> str:
    """Take the next piece, or what the next pair of brackets holds."""
    if (opening := pieces.pop()) not in _CLOSING:
        return opening
    inside, depth = "", 1
    while pieces and (depth := depth + (pieces[-1] == opening) - (pieces[-1] == _CLOSING[opening])):
        inside += pieces.pop()
    del pieces[-1:]
    return inside


def _piece(piece: str) -> str:
    if len(piece) == 2 and piece[1] == HAT:
        return rf"\hat{{{_piece(piece[0])}}}"
    if piece in _FUNCTIONS or piece in _SYMBOLS or piece in MATH:
        return _FUNCTIONS.get(piece) or _SYMBOLS.get(piece) or MATH[piece]
    if piece.isascii() and piece.isalpha():
        return rf"\text{{ {piece} }}" if len(piece) > 2 or piece in ("in", "of", "or") else piece
    if piece[0].isascii() and piece[0].isdigit():
        return re.sub("e(.+)", r"\\cdot 10^{\1}", piece.replace(",", "{,}"))
    if piece in ",;":
        return piece + r"\penalty500 "
    return piece if piece in " ()[]+/=.!':" else rf"\text{{{escaped(piece)}}}"
