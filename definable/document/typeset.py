"""A printed formula as lines of mathematical boxes, which MathML and LaTeX then only spell.

A long formula is first split into lines at its connectives. A line can wrap after any operator, because
only short parts go inside a fraction, a root, an exponent or a pair of stretched brackets.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from definable.document.printed import Notation, TooDeep, read_printed

_LINE, _UNBROKEN, _LONG_PRODUCT, _SCRAP = 52, 22, 14, 4  # widths, in characters
_DEEPEST_INDENT = 4
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "-": "−", "and": "∧", "or": "∨", "not": "¬"}
_BRACKETS = {"dot": "⟨⟩", "abs": "||", "floor": "⌊⌋"}
_CONSTANTS = {"inf": "∞", "true": "true", "false": "false"}


@dataclass(frozen=True)
class Symbol:
    kind: str  # name, number, word (upright), keyword (spaced), infix, prefix, bracket, comma or gap
    text: str = ""


@dataclass(frozen=True)
class Scripted:
    base: Row
    below: Row = ()
    above: Row = ()


@dataclass(frozen=True)
class Quotient:
    top: Row
    bottom: Row
    small: bool


@dataclass(frozen=True)
class Radical:
    inside: Row


@dataclass(frozen=True)
class Bracketed:
    brackets: str
    inside: Row


Box = Symbol | Scripted | Quotient | Radical | Bracketed
Row = tuple[Box, ...]
PRIME = (Symbol("prefix", "′"),)
_COMMA, _GAP, _WRAP = Symbol("comma", ","), Symbol("gap", " "), Symbol("gap")


class Line(NamedTuple):
    indent: int
    pieces: list[Row]  # it may wrap between them


def typeset(text: str) -> list[Line] | None:
    """None if the formula is better shown as it is."""
    try:
        statements = read_printed(text)
    except TooDeep:
        return None
    return [line for statement in statements for line in _lines(statement, 0, (), ())]


def _lines(tree: Notation, indent: int, before: Row, after: Row) -> Iterator[Line]:
    row = _row(tree)
    kind = tree.kind if _width(row) > _LINE else ""
    if kind == "quantifier":
        yield _line(indent, (*before, *_binder(tree)))
        yield from _lines(tree.parts[-1], indent + 1, (), after)
    elif kind == "logic":
        ends = [*((_GAP, _infix(word)) for word in tree.words), after]
        for place, (part, end) in enumerate(zip(tree.parts, ends)):
            yield from _lines(part, indent + bool(place and before), () if place else before, end)
    elif kind == "group":
        opening, closing = Symbol("bracket", "("), Symbol("bracket", ")")
        yield from _lines(tree.parts[0], indent, (*before, opening), (closing, *after))
    else:
        yield _line(indent, (*before, *row, *after))


def _line(indent: int, row: Row) -> Line:
    """It wraps after an operator, inside a product only if that is long, and never before a scrap."""
    pieces: list[Row] = [()]
    for box in row:
        pieces[-1] += (box,)
        kind = box.kind if isinstance(box, Symbol) else ""
        if kind in ("infix", "comma", "keyword") or (kind == "gap" and _width(pieces[-1]) > _LONG_PRODUCT):
            pieces.append(())
    joined = pieces[:1]
    for piece in pieces[1:]:
        if _width(piece) <= _SCRAP and _short(joined[-1] + piece):
            joined[-1] += piece
        else:
            joined.append(piece)
    return Line(min(indent, _DEEPEST_INDENT), list(filter(None, joined)))


def _width(row: Row) -> float:
    return sum(map(_box_width, row))


def _box_width(box: Box) -> float:
    match box:
        case Symbol(kind, text):
            return (
                0.4 * len(text) if kind in ("gap", "bracket") else len(text) + (kind in ("infix", "keyword"))
            )
        case Scripted(base, below, above):
            return _width(base) + 0.7 * max(_width(below), _width(above))
        case Quotient(top, bottom):
            return max(_width(top), _width(bottom))
        case Radical(inside) | Bracketed(_, inside):
            return _width(inside) + 1.5


def _short(*rows: Row) -> bool:
    return all(_width(row) <= _UNBROKEN for row in rows)


def _infix(word: str) -> Symbol:
    return Symbol("infix", _SIGNS.get(word, word))


def _joined(rows: Iterable[Row], between: Symbol = _COMMA) -> Row:
    return tuple(box for row in rows for box in (between, *row))[1:]


def _bracketed(brackets: str, inside: Row) -> Row:
    if _short(inside):
        return (Bracketed(brackets, inside),)
    return (Symbol("bracket", brackets[0]), *inside, Symbol("bracket", brackets[1]))


def _scripted(row: Row, below: Row = (), above: Row = ()) -> Row:
    """With scripts on its last box."""
    last = row[-1]
    if isinstance(last, Scripted) and not (last.above or below):
        return (*row[:-1], Scripted(last.base, last.below, above))
    if isinstance(last, Scripted) and above:
        return (*row[:-1], Scripted((Bracketed("()", (last,)),), below, above))
    return (*row[:-1], Scripted((last,), below, above))


def _spelled(kind: str, text: str) -> Row:
    parts = (text[start : start + _UNBROKEN] for start in range(0, len(text), _UNBROKEN))
    return _joined(((Symbol(kind, part),) for part in parts), _WRAP)


def _bare(tree: Notation) -> Row:
    """Without parentheses that its place makes needless."""
    return _row(tree.parts[0] if tree.kind == "group" else tree)


def _row(tree: Notation) -> Row:
    words, parts = tree.words, tree.parts
    match tree.kind:
        case "number":
            return _spelled("number", words[0])
        case "name" | "numbered":
            return _name(words[0], _joined(map(_row, parts)))
        case "group" | "list":
            return _bracketed("()" if tree.kind == "group" else "[]", _joined(map(_row, parts)))
        case "call" if words[0] == "sum" and len(parts) == 1 and _is_square(parts[0]):
            two = _row(parts[0].parts[1])
            return _scripted(_call("norm", [_bare(parts[0].parts[0]), two]), above=two)
        case "call":
            return _call(words[0], [_row(part) for part in parts])
        case "applied":
            return (*_row(parts[0]), *_row(parts[1]))
        case "product":
            return _product(tree)
        case "power":
            return _power(_row(parts[0]), _bare(parts[1]))
        case "prefix":
            inside = _row(parts[0])
            inside = _bracketed("()", inside) if parts[0].kind == "chain" else inside
            return (Symbol("prefix", _SIGNS[words[0]]), *inside)
        case "quantifier":
            return (*_binder(tree), *_row(parts[-1]))
        case "if":
            keywords = (Symbol("keyword", word) for word in ("if", "then", "else"))
            return tuple(box for keyword, part in zip(keywords, parts) for box in (keyword, *_row(part)))
        case "def":
            return (*_row(parts[0]), _infix(":="), *_row(parts[1]))
    space = (_GAP,) * (tree.kind == "logic")
    rest = (
        box for word, part in zip(words, parts[1:]) for box in (*space, _infix(word), *space, *_row(part))
    )
    return (*_row(parts[0]), *rest)


def _is_square(tree: Notation) -> bool:
    return tree.kind == "power" and tree.parts[1] == Notation("number", ("2",))


def _name(text: str, index: Row = ()) -> Row:
    if text in _CONSTANTS:
        return (Symbol("word", _CONSTANTS[text]),)
    stem = text.rstrip("'")
    prime = PRIME * (stem != text)
    row = _spelled("name", stem)
    return _scripted(row, index, prime) if index or prime else row


def _binder(tree: Notation) -> Row:
    def declared(variable: Notation) -> Row:
        if variable.kind == "numbered":
            return _row(variable)
        shape = _joined(map(_row, variable.parts), _infix("×"))
        space = (_infix("∈"), Scripted((Symbol("word", "ℝ"),), (), shape)) if shape else ()
        return (*_name(variable.words[0]), *space)

    sign = Symbol("prefix", "∃" if tree.words[0] == "exists" else "∀")
    return (sign, *_joined(map(declared, tree.parts[:-1])), Symbol("comma", ":"), _GAP)


def _call(name: str, arguments: list[Row]) -> Row:
    inside = _joined(arguments)
    if name in _BRACKETS:
        return _bracketed(_BRACKETS[name], inside)
    if name == "norm":
        return _scripted(_bracketed("‖‖", arguments[0]), below=arguments[1])
    if name == "sqrt":
        half = (Symbol("number", "1"), Symbol("prefix", "/"), Symbol("number", "2"))
        return (Radical(inside),) if _short(inside) else _scripted(_bracketed("()", inside), above=half)
    head = (Symbol("word", name),)
    return (*head, *_bracketed("()", inside))


def _power(base: Row, exponent: Row) -> Row:
    return _scripted(base, above=exponent) if _short(exponent) else _call("pow", [base, exponent])


def _product(tree: Notation) -> Row:
    signed = list(zip(("*", *tree.words), tree.parts))
    above, below = ([part for word, part in signed if word == sign] for sign in "*/")
    if not below:
        return _factors(above)
    top, bottom = (_bare(side[0]) if len(side) == 1 else _factors(side) for side in (above, below))
    if _short(top, bottom):
        return (Quotient(top, bottom, all(part.kind == "number" for part in tree.parts)),)
    divisor = _row(below[0]) if len(below) == 1 else _bracketed("()", bottom)
    return (*_factors(above), _infix("/"), *divisor)


def _factors(factors: list[Notation]) -> Row:
    """Side by side, or with a dot where that could be read as one name, one number or a call."""
    bases = [factor.parts[0] if factor.kind == "power" else factor for factor in factors]
    row = _row(factors[0])
    for left, right, factor in zip(bases, bases[1:], factors[1:]):
        wordy = any(
            base.kind in ("name", "numbered") and len(base.words[0].rstrip("'")) > 1 for base in (left, right)
        )
        row += (_infix("·") if wordy or right.kind == "number" else _GAP, *_row(factor))
    return row
