"""Reads lines of separated cells: a CSV file, a serial capture, or an instrument's export."""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

from pydgann.data.files.damage import has_lost_digits, without_damage
from pydgann.data.files.forms import Form, Row, is_word
from pydgann.data.files.layout import Layout, find_layout
from pydgann.data.files.log import Chunk, Declarations, Log, Misfit, chunk_rows, collect_log
from pydgann.data.files.shape import extent, is_comment, split
from pydgann.data.files.text import LOST
from pydgann.errors import InputError

_SAMPLE_LINES = 1000
_FEWEST_SAMPLE_LINES = 100
_LONG_LINE = 500  # characters


def read_delimited(path: str, lines: Iterator[str], header: bool | None, expected: Collection[str]) -> Log:
    """`header` and `expected` are as for `find_layout`."""
    sample = list(islice(lines, _FEWEST_SAMPLE_LINES))
    if sample and len(sample[-1]) < _LONG_LINE:
        sample += islice(lines, _SAMPLE_LINES - len(sample))
    try:
        layout = find_layout(path, sample, header, expected)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from None
    return _Reader(path, layout, chain(sample[layout.skipped :], lines)).read()


class _Reader:
    def __init__(self, path: str, layout: Layout, lines: Iterator[str]) -> None:
        self._path, self._layout, self._shape, self._lines = path, layout, layout.shape, lines
        self._names = layout.names
        self._width = len(self._names or layout.shape.forms)
        self._forms = [*layout.shape.forms, Form()][: self._width]
        self._lines_read = layout.skipped
        self._is_cut = False  # whether the last line so far lacks its newline
        self._misfits: list[Misfit] = []
        self._restarts: list[int] = []  # the lines that repeat the header
        self._long_labels: set[tuple[str, ...]] = set()
        self._first_columns: Sequence[Sequence[str]] = ()
        self._last_row: Row = []

    def read(self) -> Log:
        layout = self._layout
        parsers = [form.parser(layout.parse) for form in self._forms]
        log = collect_log(self._path, self._names, parsers, self._chunks())
        units = {
            name: form.unit for name, form in zip(log.table.names, self._forms, strict=True) if form.unit
        }
        columns = log.table.columns[layout.head.has_row_names :]
        # A separator at the end of every line makes a column with no cells, as does a name that no row fills.
        while log.table.rows and columns and columns[-1].is_blank:
            at = len(columns) - 1 + layout.head.has_row_names
            if self._names and self._names[at] and at < self._shape.width:
                break
            columns.pop()
        table = replace(log.table, columns=columns)
        log = replace(log, table=table, misfits=self._misfits, declared=Declarations(units=units))
        is_cut = self._is_cut and self._lines_read in log.lines[-1:]
        log = self._without_cut_numbers(log, is_cut)
        return without_damage(log, [*self._restarts, *[self._lines_read] * is_cut], layout.titles)

    def _chunks(self) -> Iterator[Chunk]:
        while block := list(islice(self._lines, chunk_rows(self._width))):
            self._is_cut = not block[-1].endswith("\n")
            block = list(self._layout.unwrap(block))
            lines, columns = self._split_plain(block) or self._split(block)
            if lines:
                named = zip(self._forms, columns, strict=True)
                columns = [
                    list(map(form.without_name, cells)) if form.name else cells for form, cells in named
                ]
                self._first_columns = self._first_columns or columns
                self._last_row = [cells[-1] for cells in columns]
                yield lines, columns

    def _without_cut_numbers(self, log: Log, is_cut: bool) -> Log:
        """Only the spelling shows these, and the log has not kept it."""
        first, at, rows = self._first_columns, self._shape.filled_width - 1, []
        if (
            first
            and not self._layout.head.rows
            and has_lost_digits(first[0][0], first[0][1:-1], at_end=False)
        ):
            rows.append(0)
        if is_cut and has_lost_digits(self._last_row[at], first[at][:-1], at_end=True):
            rows.append(log.table.rows - 1)
        return log.without(dict.fromkeys(rows, "it is cut short"))

    def _split_plain(self, block: list[str]) -> Chunk | None:
        """A short cut for lines that are all rows, with no quotes."""
        separator, width = self._shape.separator, self._shape.width
        if separator == " " or set(map(str.count, block, repeat(separator))) != {width - 1}:
            return None
        text = separator.join(block).replace("\n", "")
        if '"' in text:
            return None
        cells = text.split(separator)
        if text.startswith(" ") or f"{separator} " in text:
            cells = list(map(str.lstrip, cells))
        first = cells[::width]
        if not all(map(str.strip, first)) or any(row[0] in first for row in self._layout.head.rows):
            return None
        start, self._lines_read = self._lines_read + 1, self._lines_read + len(block)
        columns = [cells[at::width] for at in range(width)] + [[""] * len(block)] * (self._width - width)
        return range(start, start + len(block)), columns

    def _split(self, block: list[str]) -> Chunk:
        """A quoted cell may go on past the end of the block."""
        reader = split(chain(block, self._layout.unwrap(self._lines)), self._shape.separator, strict=True)
        width, repeats, above = self._width, self._layout.head.rows, self._lines_read
        lines: list[int] = []
        rows: list[Row] = []
        done, total = 0, len(block)
        while done < total:
            try:
                row = next(reader)
            except csv.Error as error:
                reason = f"a quote is out of place or never closed ({error})"
                self._leave_out(range(above + done + 1, above + reader.line_num + 1), reason)
            else:
                is_usual = len(row) == width and row[0].strip() and row not in repeats
                if is_usual or (row := self._mend(row, range(above + done + 1, above + reader.line_num + 1))):
                    lines.append(above + done + 1)
                    rows.append(row)
            done = reader.line_num
        self._lines_read += done
        return lines, list(zip(*rows, strict=True))

    def _mend(self, row: Row, lines: Sequence[int]) -> Row:
        """The row at the table's width, or no cells if it is not a row."""
        shape, width = self._shape, self._width
        if not extent(row):
            return []
        if any(row[: extent(row)] == header[: extent(header)] for header in self._layout.head.rows):
            self._restarts.append(lines[0])
        elif len(row) >= shape.filled_width and extent(row) <= width:
            return (row + [""] * width)[:width]
        elif not is_comment(row[0]):
            self._refuse_split_label(row, lines[0])
            reason = (
                "it is cut short" if row == [LOST] else f"expected {shape.width} cells, but found {len(row)}"
            )
            self._leave_out(lines, reason, is_text=row != [LOST] and not shape.is_from_table(row))
        return []

    def _leave_out(self, lines: Sequence[int], reason: str, is_text: bool = False) -> None:
        if len(lines) > 2:  # then a stray quote has swallowed good rows
            raise InputError(f"{self._path}, line {lines[0]}: {reason}")
        self._misfits += [Misfit(0, line, reason, is_text) for line in lines]

    def _refuse_split_label(self, row: Row, line: int) -> None:
        """Leaving out every row whose label holds the separator would lose a whole class."""
        shape = self._shape
        if extent(row) <= shape.width or not any(shape.holds_words) or not shape.numbers(row):
            return
        at = shape.holds_words.index(True) if not shape.holds_words[-1] else shape.width - 1
        parts = tuple(row[at : at + len(row) - shape.width + 1])
        rest = [*row[: at + 1], *row[at + len(parts) :]]
        if all(map(is_word, parts)) and not shape.strays(rest):
            if parts in self._long_labels:
                raise InputError(
                    f"{self._path}, line {line}: expected {shape.width} cells, but found {len(row)}. "
                    f"If {shape.separator.join(parts)[:60]!r} is one cell, put it in double quotes"
                )
            self._long_labels.add(parts)
