"""A table of points of any length, a block of rows at a time.

A first pass makes the checks that need the whole table, and keeps the blocks in a spare file. The first block
settles the layout. A later one of plain numbers is recognised by one pattern, and needs no more checks.
"""

from __future__ import annotations

import itertools
import pickle
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from definable.errors import InputError, LimitError
from definable.runtime import limits
from definable.runtime.files import PathLike, read_lines
from definable.syntax.definition import Definition
from definable.tables.cells import Row, split_cells, split_lines, summary_words
from definable.tables.layout import Layout, find_layout, label_of
from definable.tables.numerals import SHORT_DECIMAL, Numerals, is_number
from definable.tables.points import exact_rows, gap_error

_BLOCK = 2**19  # characters
_FIRST_PART = 32  # the first block is so many times shorter, since it is read cell by cell
_FIRST_ROWS = 100  # at least, where the file has them, so that a title does not settle the layout
_ROW_START = re.compile(r"\n[^#\n]")
_WORD = r"[\w.+:/@-]++"
_IN_MEMORY = 2**21  # bytes of a spare file


class _Block(NamedTuple):
    lines: Sequence[int]
    cells: list[str] | str  # row by row; or plain text, with one separator between all its cells
    is_short: bool  # every input is a short decimal


def spare_file() -> IO[bytes]:
    """It has no name, and so is gone once it is closed, or the process ends."""
    return tempfile.SpooledTemporaryFile(_IN_MEMORY)


@contextmanager
def point_blocks(definition: Definition, path: PathLike, most_cells: float = np.inf) -> Iterator[PointBlocks]:
    with spare_file() as spare, closing(read_lines(path, _BLOCK // _FIRST_PART, _BLOCK)) as texts:
        yield PointBlocks(definition, str(path), texts, spare, most_cells)


def read_decimals(definition: Definition, path: PathLike) -> NDArray[Any]:
    """All the points, as one block."""
    with point_blocks(definition, path, limits.POINT_CELLS) as blocks:
        return np.concatenate(list(blocks.arrays(as_text=blocks.is_short)))


class PointBlocks:
    """Each block is an array of objects: all text, if every cell is a short decimal, and else all values."""

    def __init__(
        self,
        definition: Definition,
        name: str,
        texts: Iterator[tuple[str, bool]],
        spare: IO[bytes],
        most_cells: float,
    ) -> None:
        self._definition, self._name, self._spare = definition, name, spare
        text, is_last = _opening(texts, name)
        sheet = split_cells(text, name, is_last)
        layout = self._layout = find_layout(definition, sheet, labels=False)
        self._separator = layout.separator or (" " if layout.is_spaced else "\t")
        self._numerals, self._count, self._blocks, self.is_short = Numerals(layout.separator), 0, 0, True
        self._telling: dict[int, Row] = {}  # by line: the rows on which the checks of names depend
        self._told: Counter[tuple[int, str | None]] = Counter()
        self._gap = next((line for line in sheet.gaps if line > layout.start), np.inf)
        self._add(self._of_rows(layout.rows))
        for block in self._later_blocks(texts, text.count("\n"), sheet.rest):
            self._add(block)
            if self._count * layout.width > most_cells:
                raise LimitError(f"{name} is past the limit of {most_cells:,} cells: split it")
        telling = self._telling | {self._last.line: self._last}
        for note in layout.checked_names(name, [telling[line] for line in sorted(telling)]):
            warnings.warn(f"{name}: {note}", stacklevel=2)
        for block in self._stored() if self._numerals.in_doubt else ():
            self._numerals.note_marks(self._matrix(block)[:, layout.inputs].ravel().tolist())

    def __len__(self) -> int:
        """The number of points."""
        return self._count

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return self.arrays(as_text=True)

    def arrays(self, as_text: bool) -> Iterator[NDArray[Any]]:
        inputs = self._layout.inputs
        for block in self._stored():
            cells = self._matrix(block)
            if as_text and block.is_short and not self._numerals.in_doubt:
                yield cells if inputs == list(range(cells.shape[1])) else cells.take(inputs, axis=1)
            else:
                rows = map(Row, block.lines, cells.tolist())
                yield np.array(exact_rows(self._definition, rows, inputs, self._numerals, self._name), object)

    def _later_blocks(self, texts: Iterator[tuple[str, bool]], seen: int, rest: str) -> Iterator[_Block]:
        """`seen` lines were read, of which `rest` is still to be understood."""
        layout, plain = self._layout, None
        for text, is_last in texts:
            plain = plain or _plain_lines(layout, self._separator)
            skipped, seen, text = seen - rest.count("\n"), seen + text.count("\n"), rest + text
            if plain.fullmatch(lines := text.removesuffix("\n")):
                numbers = range(skipped + 1, skipped + 2 + lines.count("\n"))
                yield _Block(numbers, lines.replace("\n", self._separator), True)
                continue
            sheet = split_lines(text, self._name, layout.separator, skipped, is_last)
            rest, self._gap = sheet.rest, min([self._gap, *sheet.gaps])
            if rows := layout.later_points(sheet):
                yield self._of_rows(rows)

    def _of_rows(self, rows: list[Row]) -> _Block:
        layout, width = self._layout, self._layout.width
        cells = [cell for row in rows for cell in row.cells[:width]]
        is_short = all(all(map(SHORT_DECIMAL.fullmatch, cells[column::width])) for column in layout.inputs)
        return _Block([row.line for row in rows], cells, is_short)

    def _matrix(self, block: _Block) -> NDArray[Any]:
        cells = block.cells.split(self._separator) if isinstance(block.cells, str) else block.cells
        return np.fromiter(cells, object, len(cells)).reshape(len(block.lines), -1)

    def _add(self, block: _Block) -> None:
        layout = self._layout
        if self._gap < block.lines[-1]:
            raise gap_error(self._name, self._gap)
        may_raise_doubt = not block.is_short or layout.separator != ","
        if may_raise_doubt or layout.width > len(layout.inputs) or not self._blocks:
            cells = self._matrix(block)
            self._check_other_columns(block.lines, cells)
            if may_raise_doubt:
                self._numerals.note_doubts(cells[:, layout.inputs].ravel().tolist())
        pickle.dump(block, self._spare)
        self._count, self._blocks = self._count + len(block.lines), self._blocks + 1
        self.is_short &= block.is_short

    def _check_other_columns(self, lines: Sequence[int], cells: NDArray[Any]) -> None:
        """For each column it keeps the first two rows with any entry, and with each word for a total."""
        layout = self._layout
        if layout.label is not None and not layout.header:
            labels = cells[:, layout.label].tolist()
            if strays := [labels.index(cell) for cell in set(labels) if label_of(cell) is None]:
                raise InputError(
                    f"{self._name}, line {lines[min(strays)]}: the last of {layout.width} columns is "
                    "neither a label nor an input; add a header that names the columns"
                )
        self._last = Row(lines[-1], cells[-1].tolist())
        for column in layout.others:
            own = cells[:, column]
            for word in (None, *summary_words(own.tolist())):
                wanted = 2 - self._told[column, word]
                for place in (
                    np.flatnonzero(own == word if word else own != "")[:wanted].tolist() if wanted else ()
                ):
                    self._telling[lines[place]] = Row(lines[place], cells[place].tolist())
                    self._told[column, word] += 1
        self._telling.setdefault(layout.rows[0].line, layout.rows[0])

    def _stored(self) -> Iterator[_Block]:
        self._spare.seek(0)
        return (pickle.load(self._spare) for _ in range(self._blocks))


def _opening(texts: Iterator[tuple[str, bool]], name: str) -> tuple[str, bool]:
    """The first lines, and whether they are all."""
    parts, rows, size = [], 0, 0
    while True:
        text, is_last = next(texts)
        parts.append(text)
        rows, size = rows + len(_ROW_START.findall(text)), size + len(text)
        if is_last or rows >= _FIRST_ROWS:
            return "".join(parts), is_last
        if size > limits.TABLE_BYTES:
            raise LimitError(
                f"{name} has under {_FIRST_ROWS} rows in {limits.TABLE_BYTES // 10**6} MB, the limit"
            )


def _plain_lines(layout: Layout, separator: str) -> re.Pattern[str]:
    """Lines that are points as they stand: short decimals, and words without quotes in the other columns."""
    inputs = set(layout.inputs)
    if layout.is_joined or any(
        is_number(title) for column, title in enumerate(layout.header) if column in inputs
    ):
        return re.compile("(?!)")
    other = _WORD if separator == " " else f"(?:{_WORD}(?: {_WORD})*+)?+"
    # A pattern for each run of like columns is much quicker to compile than one for each column.
    cells, mark = (
        (SHORT_DECIMAL.pattern if c in inputs else other for c in range(layout.width)),
        re.escape(separator),
    )
    line = mark.join(
        f"{cell}(?:{mark}{cell}){{{len(list(run)) - 1}}}+" for cell, run in itertools.groupby(cells)
    )
    return re.compile(f"(?:{line}(?:\\n(?!\\Z)|\\Z))++")
