"""Blocks as a LaTeX document for plain pdflatex. Pictures are left out, so that it is one file."""

from __future__ import annotations

import re
from collections.abc import Iterable

from definable.document import blocks as kinds
from definable.document.blocks import Block
from definable.document.latex_characters import MATH, escaped, with_stand_ins
from definable.document.latex_prose import as_mathematics, with_mathematics
from definable.document.printed import is_printed
from definable.document.typeset import Box, Bracketed, Line, Quotient, Radical, Row, Scripted, Symbol, typeset

_DEEPEST_SECTION = 3
_TABLE_WIDTH, _NARROWEST_WRAPPED = 84, 26  # characters
_MOST_UNBROKEN = 12  # lines of a table that stays on one page
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,amsthm,array,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\tabcolsep}{4pt}
\setlength{\LTpre}{0.9em}
\setlength{\LTpost}{0.4em}
\renewcommand{\labelitemi}{$\bullet$}
\newcommand{\formulaline}[2]{{\leftskip=\dimexpr 2em+#1em\relax\parskip=0.25em\lineskip=0.3em
  \hangindent=2em\noindent$#2{}$\par}}
\newcommand{\keeproom}{\par\vskip0pt plus 6em\penalty-100\vskip0pt plus -6em\relax}
\newcommand{\standin}[1]{{\fboxsep=1.5pt\fbox{\upshape#1}}}
\newcommand{\stepnote}[2]{{\leftskip=1.5em\parskip=0.15em\small\emph{#1:} #2\par}}
\newcommand{\assertionname}{}
\newtheorem*{assertion}{\assertionname}
\newtheorem{theorem}{Theorem}
\raggedright
"""
_CODE = re.compile(r"`([^`]+)`")
_CITATION = re.compile(r" \{\[\}([A-Za-z]+)\{\]\}")


def to_latex(blocks: Iterable[Block]) -> str:
    blocks = list(blocks)
    lists = [block.references for block in blocks if isinstance(block, kinds.Bibliography)]
    keys = {reference.key for references in lists for reference in references}
    body = _CITATION.sub(
        lambda found: rf"~\cite{{{found[1]}}}" if found[1] in keys else found[0], _body(blocks)
    )
    return f"{_PREAMBLE}\\begin{{document}}\n\n{with_stand_ins(body)}\n\n\\end{{document}}\n"


def _body(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _prose(text: str) -> str:
    if isinstance(text, kinds.Verbatim):
        return escaped(text)
    parts = _CODE.split(text)
    return "".join(_code(part) if place % 2 else with_mathematics(part) for place, part in enumerate(parts))


def _code(text: str) -> str:
    """A term or a formula is mathematics. A keyword or a command is not."""
    is_word = text.isalpha() and len(text) > 1
    lines = None if is_word or text.startswith("--") or not is_printed(text) else typeset(text)
    if not lines:
        return rf"\texttt{{{escaped(text)}}}"
    return "$" + "\\allowbreak ".join(_row(piece) for line in lines for piece in line.pieces) + "$"


def _assertion(block: kinds.Assertion) -> str:
    remark = f"[{{{_prose(block.remark)}}}]" * bool(block.remark)
    body = _body(block.body)
    if block.kind == "Theorem" and not block.number:
        return f"\\begin{{theorem}}{remark}\n{body}\n\\end{{theorem}}"
    name = rf"\renewcommand{{\assertionname}}{{{escaped(f'{block.kind} {block.number}'.strip())}}}"
    return f"{name}\n\\begin{{assertion}}{remark}\n{body}\n\\end{{assertion}}"


def _bibliography(block: kinds.Bibliography) -> str:
    items = [
        f"% Source: {escaped(each.opened)}.\n\\bibitem[{each.key}]{{{each.key}}} {escaped(each.entry)}"
        for each in block.references
    ]
    return "\n".join([r"\begin{thebibliography}{FMNRS}", *items, r"\end{thebibliography}"])


def _block(block: Block) -> str:
    match block:
        case kinds.Heading(text, level) if level > _DEEPEST_SECTION:
            return rf"\keeproom\emph{{{escaped(text)}.}}\nopagebreak"
        case kinds.Heading(text, level):
            return rf"\keeproom\{'sub' * (level - 1)}section*{{\raggedright {escaped(text)}}}"
        case kinds.Assertion():
            return _assertion(block)
        case kinds.Proof(body):
            return f"\\begin{{proof}}[{escaped(block.heading)}]\n{_body(body)}\n\\end{{proof}}"
        case kinds.Bibliography():
            return _bibliography(block)
        case kinds.Equation(text):
            return rf"\formulaline{{0}}{{{as_mathematics(text)}}}"
        case kinds.Paragraph(text):
            return _prose(text)
        case kinds.Bullets(items):
            lines = [
                r"\begin{itemize}\parskip=0pt\itemsep=1pt",
                *(rf"\item {_prose(item)}" for item in items),
            ]
            return "\n".join([*lines, r"\end{itemize}"]) if items else ""
        case kinds.Math(text, tag) if typeset_lines := typeset(text):
            tags = [tag] + [""] * len(typeset_lines)
            return "\\nopagebreak\n" + "\n".join(map(_line, typeset_lines, tags))
        case kinds.Math(text, tag) if tag:
            return _block(kinds.Code(f"{tag} {text}"))
        case kinds.Code(text):
            lines = [rf"\mbox{{}}{escaped(line)}\par" for line in text.split("\n")]
            return "\n".join([r"{\ttfamily\footnotesize\parskip=0pt", *lines, "}"])
        case kinds.Table():
            return _table(block)
        case kinds.Step(label, claim, notes):
            details = (rf"\stepnote{{{escaped(kind)}}}{{{_prose(text)}}}" for kind, text in notes)
            return "\n".join([rf"\textbf{{{escaped(label)}.}} {_prose(claim)}\par\nopagebreak", *details])
        case kinds.Picture():
            return ""


def _table(table: kinds.Table) -> str:
    """The widest columns are narrowed until all fit the page. If that is not enough, it is split."""
    rows = [table.header] * any(table.header) + list(table.rows)
    wanted = [max(map(len, column)) + 2 for column in zip(*rows)]
    room = _TABLE_WIDTH - 2 * len(wanted)
    cap = next((c for c in range(room, 1, -1) if sum(min(width, c) for width in wanted) <= room), 1)
    if cap < min(max(wanted), _NARROWEST_WRAPPED) and len(wanted) > 2:
        middle = (len(wanted) + 1) // 2
        halves = (
            [[row[0], *row[part]] for row in (table.header, *table.rows)]
            for part in (slice(1, middle), slice(middle, None))
        )
        return "\n".join(_table(kinds.Table(header, body)) for header, *body in halves)
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{min(width, cap) / _TABLE_WIDTH:.3f}\linewidth}}"
        for width in wanted
    )
    lines = [" & ".join(map(_prose, row)) + r" \\" for row in rows]
    if sum(max(map(len, row)) // cap + 1 for row in rows) <= _MOST_UNBROKEN:
        lines[0] += r" \hline" * any(table.header)
        return "\n".join(
            [rf"{{\small\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *lines, r"\end{tabular}\par}"]
        )
    lines[0] += r" \hline\endhead" * any(table.header)
    return "\n".join([rf"{{\small\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}", *lines, r"\end{longtable}}"])


def _line(line: Line, tag: str) -> str:
    pieces = "\\allowbreak\n  ".join(map(_row, line.pieces))
    lead = rf"\textup{{{escaped(tag)}}}\quad " * bool(tag)
    return rf"\formulaline{{{line.indent}}}{{{lead}{pieces}}}"


def _row(row: Row) -> str:
    return "".join(map(_box, row))


def _box(box: Box) -> str:
    match box:
        case Symbol():
            return _symbol(box.kind, box.text)
        case Scripted(base, below, above):
            scripts = (f"{sign}{{{_row(row)}}}" for sign, row in (("_", below), ("^", above)) if row)
            return (f"{{{_row(base)}}}" if isinstance(base[0], Scripted) else _row(base)) + "".join(scripts)
        case Quotient(top, bottom, small):
            return rf"\{'frac' if small else 'dfrac'}{{{_row(top)}}}{{{_row(bottom)}}}"
        case Radical(inside):
            return rf"\sqrt{{{_row(inside)}}}"
        case Bracketed(brackets, inside):
            left, right = (MATH.get(bracket, bracket) for bracket in brackets)
            if any(isinstance(part, Quotient) and not part.small for part in inside):
                return rf"\left{left}{_row(inside)}\right{right}"
            return rf"\mathopen{left}{_row(inside)}\mathclose{right}"


def _symbol(kind: str, text: str) -> str:
    if kind == "gap":
        return r"\," * len(text)
    if text == "′":
        return r"\prime "
    if (
        text in MATH
        or kind not in ("name", "word", "keyword")
        or (len(text) == 1 and text.isalpha() and text.isascii())
    ):
        return r"\colon " if text == ":" else MATH.get(text, text)
    return {"name": r"\textit{%s}", "word": r"\textup{%s}", "keyword": r"\text{ %s }"}[kind] % escaped(text)
