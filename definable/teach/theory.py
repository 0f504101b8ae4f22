"""The statements, proofs, definitions and references that an explanation quotes from the theory pages.

The pages ship with the package, so the manual and a printed proof cannot differ.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from definable.document.blocks import Bibliography, Block, Equation, Paragraph, Reference, Table
from definable.document.text import to_text
from definable.language.bundled import data_folder
from definable.theorems import BY_NUMBER, PAGES

_HEAD = re.compile(r"^\*\*(Theorem|Lemma) ([A-Z][0-9]+) \((.+?)\)\.\*\*", re.MULTILINE)
_END = re.compile(r"^(?:#|\*Proof\.\*|\*Example\.\*|\*Code:\*)", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]+)\]\(([\w./-]*\.md|(?=#))(?:#[^)]*)?\)")
_EMPHASIS = re.compile(r"(?<![\w*])\*{1,2}([^\W\d][^*`]*?)\*{1,2}(?![\w*])")
_CITED = re.compile(r"\b(?:Theorem|Lemma)[\s|]+([A-Z][0-9]+)\b")
# Outside such proofs, the words of these sections of the glossary are ordinary ones.
_ONLY_WITH = {
    "Trees": re.compile(r"\b(?:tree|forest)s?\b", re.IGNORECASE),
    "Rows": re.compile(r"\b(?:Theorem|Lemma)[\s|]+M[0-9]"),
    "Sizes": re.compile(r"\b(?:Theorem|Lemma)[\s|]+A[0-9]"),
}
_ITEM = re.compile(r"\n(?=[0-9]+\. |- )")


class Quoted(NamedTuple):
    kind: str  # Theorem or Lemma
    number: str
    title: str
    statement: list[Block]
    proof: list[Block]

    @property
    def name(self) -> str:
        return f"{self.kind} {self.number}"


def _files(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        yield from _files(entry) if entry.is_dir() else [entry]


@cache
def page_text(name: str) -> str:
    return next(file for file in _files(data_folder("docs")) if file.name == name).read_text(encoding="utf-8")


@cache
def statements_on(page: str) -> dict[str, Quoted]:
    text, found = page_text(page), {}
    for head in _HEAD.finditer(text):
        rest = text[head.end() :]
        end = _END.search(rest)
        statement, after = (rest[: end.start()], rest[end.start() :]) if end else (rest, "")
        proof = after.removeprefix("*Proof.*").partition("∎")[0] if after.startswith("*Proof.*") else ""
        found[head[2]] = Quoted(head[1], head[2], head[3], _blocks(statement), _blocks(proof))
    return found


def quoted(number: str) -> Quoted:
    return statements_on(PAGES[number[0]])[number]


def numbers_in(text: str) -> list[str]:
    """The statements that a text cites."""
    return [number for number in _CITED.findall(text) if number in BY_NUMBER]


def _blocks(markdown: str) -> list[Block]:
    blocks: list[Block] = []
    for part in filter(str.strip, markdown.split("\n\n")):
        if part.startswith(("```", "    ")):
            blocks += [Equation(" ".join(line.split())) for line in part.splitlines() if line[:1] != "`"]
        elif part.startswith("|"):
            header, *rows = _rows(part)
            blocks.append(Table(list(map(_plain, header)), [list(map(_plain, row)) for row in rows]))
        else:
            blocks += [Paragraph(_plain(item)) for item in _ITEM.split(part)]
    return blocks


def _rows(markdown: str) -> list[list[str]]:
    lines = (line for line in markdown.splitlines() if line.startswith("| "))
    return [line[2:-2].split(" | ") for line in lines]


def _plain(markdown: str) -> str:
    """Without links and emphasis. A link to the bibliography leaves its key."""

    def unlinked(link: re.Match[str]) -> str:
        return f"{link[1]} [{references()[link[1]].key}]" if link[2].endswith("bibliography.md") else link[1]

    return _EMPHASIS.sub(r"\1", _LINK.sub(unlinked, " ".join(markdown.split())))


@cache
def references() -> dict[str, Reference]:
    """By the words with which the pages cite them."""
    rows = (row for row in _rows(page_text("bibliography.md")) if row[0] != "key")
    return {name: Reference(key, _plain(entry), opened) for key, name, entry, opened in rows}


@cache
def _glossary(left_out: tuple[str, ...]) -> dict[str, str]:
    sections = page_text("glossary.md").partition("## Names that stay")[0].split("\n## ")
    rows = (row for section in sections if not section.startswith(left_out) for row in _rows(section))
    return {word: _plain(meaning) for word, meaning in rows if word != "word"}


def definitions_for(text: str) -> list[str]:
    """The meanings of the words in a text, and of the words in those. Each comes before its first use."""
    needed: list[str] = []
    left_out = tuple(name for name, sign in _ONLY_WITH.items() if not sign.search(text))
    for word, meaning in reversed(_glossary(left_out).items()):
        if re.search(rf"\b{word}(?:e?s|ed)?\b", " ".join([text, *needed]), re.IGNORECASE * word.islower()):
            needed.insert(0, meaning)
    return needed


def with_proofs(numbers: Iterable[str]) -> list[str]:
    """These statements, each after all those that it or its proof cites."""
    ordered: list[str] = []

    def add(number: str, path: tuple[str, ...]) -> None:
        if number not in ordered and number not in path:
            found = quoted(number)
            for other in numbers_in(to_text([*found.statement, *found.proof])):
                add(other, (*path, number))
            ordered.append(number)

    for number in list(numbers):
        add(number, ())
    return ordered


def bibliography_for(text: str) -> list[Block]:
    cited = [each for each in references().values() if f"[{each.key}]" in text]
    return [Bibliography(sorted(cited, key=lambda each: each.key))] if cited else []
