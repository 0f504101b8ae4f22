"""Points and parameters as tables that fit a page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache

from definable.algebra.reals import is_rational_text
from definable.certificates.format import Row
from definable.document.blocks import Block, Paragraph, Table
from definable.document.text import WIDTH
from definable.document.wording import counted
from definable.language.values import value_text
from definable.reason import listing
from definable.syntax.nodes import Node
from definable.teach.aids import MOST_ROWS
from definable.teach.steps import Argument

_FIRST_ROWS, _MOST_COLUMNS, _MOST_NAMED, _LONGEST_NUMBER = 16, 12, 24, 32
_LONGEST_HALF = 60  # characters
_TINY = re.compile(r"(-?)([0-9]{1,20})/([0-9]{7,4000})")


class ValueTables:
    """They are shortened unless the argument is a full one, and tell it if they were."""

    def __init__(self, argument: Argument) -> None:
        self._argument, self._name = argument, cache(argument.namer.text)

    def table(self, name: str, variables: Sequence[Node], rows: Iterable[tuple[object, Row]]) -> list[Block]:
        """A column for each variable. If those are too wide, each row lists its values."""
        rows = list(rows)
        shown = rows[: self._row_limit(len(rows))]
        keys, values = [str(key) for key, _ in shown], [[*map(value_text, row)] for _, row in shown]
        if len(variables) > _MOST_COLUMNS and (len(variables) > MOST_ROWS or all(map(_shared, values))):
            cells = [[key, self.named(variables, row)] for key, (_, row) in zip(keys, shown)]
            return self.first_rows([name, "values"], cells, len(rows))
        values = [[*map(self.rounded, row)] for row in values]
        if len(variables) <= _MOST_COLUMNS and sum(max(map(len, each)) + 2 for each in zip(*values)) <= WIDTH:
            cells = [[key, *row] for key, row in zip(keys, values)]
            return self.first_rows([name, *(v.name for v in variables)], cells, len(rows))
        cells = [[key, ", ".join(row)] for key, row in zip(keys, values)]
        return [self._order(variables), *self.first_rows([name, "values"], cells, len(rows))]

    def side_by_side(self, name: str, variables: Sequence[Node], rows: list[tuple[str, Row]]) -> list[Block]:
        """An even number of rows, all of them and two to a line, or nothing if they are too wide."""
        cells = [[key, ", ".join(map(value_text, row))] for key, row in rows]
        if max(len(key + values) for key, values in cells) > _LONGEST_HALF:
            return []
        lines = [left + right for left, right in zip(cells, cells[len(cells) // 2 :])]
        return [self._order(variables), Table([name, "values"] * 2, lines)]

    def _order(self, variables: Sequence[Node]) -> Paragraph:
        names = self._argument.namer.text(listing(variables))
        return Paragraph(f"The values are those of {names}, in that order.")

    def _row_limit(self, total: int) -> int:
        return total if self._argument.full or total <= MOST_ROWS else _FIRST_ROWS

    def first_rows(self, header: list[str], rows: list[list[str]], total: int = 0) -> list[Block]:
        total = total or len(rows)
        table = Table(header, rows[: self._row_limit(total)])
        if len(table.rows) == total:
            return [table]
        self._argument.namer.is_shortened = True
        return [
            table,
            Paragraph(f"With `--full`, the table has {counted(total - len(table.rows), 'more row')}."),
        ]

    def named(self, variables: Sequence[Node], row: Row) -> str:
        """Each variable with its value, but for a value that most of them share."""
        texts = [value_text(value) for value in row]
        common = _shared(texts)
        pairs = [(v, text) for v, text in zip(variables, texts) if text != common]
        shown = pairs if self._argument.full else pairs[:_MOST_NAMED]
        self._argument.namer.is_shortened |= len(shown) < len(pairs)
        parts = [f"{self._name(v)} = {self.rounded(text)}".replace("= ≈", "≈ ") for v, text in shown]
        parts += [f"{len(pairs) - len(shown):,} more"] * (len(shown) < len(pairs))
        return ", ".join(
            parts + [f"{'the others' if pairs else 'all'} {self.rounded(common)}"] * bool(common)
        )

    def rounded(self, text: str) -> str:
        if (tiny := _TINY.fullmatch(text)) and int(tiny[3]).bit_count() == 1:
            factor = f"{tiny[2]}·" * (tiny[2] != "1")
            return f"{tiny[1]}{factor}2^(-{int(tiny[3]).bit_length() - 1})"
        if self._argument.full or len(text) <= _LONGEST_NUMBER or not is_rational_text(text):
            return text
        self._argument.namer.is_shortened = True
        top, _, bottom = text.partition("/")
        return f"≈{Decimal(top) / Decimal(bottom or 1):.5g}"


def _shared(texts: list[str]) -> str:
    """The value that most of several have, or no text."""
    ((common, times),) = Counter(texts).most_common(1)
    return common if times > max(3, len(texts) // 2) else ""
