"""Reads a CSV file's header and rows, once through, so that a pipe will do."""

import csv
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from pydgann.data.cell import Parser, tidy
from pydgann.data.files.layout import Layout, Row, find_layout, is_comment, split
from pydgann.data.limits import MAX_COLUMNS
from pydgann.errors import InputError

_SAMPLE_LINES = 300


@dataclass(frozen=True)
class CsvFile:
    header: tuple[str, ...] | None
    width: int
    rows: Iterator[tuple[int, Row]]  # a line number and `width` cells, which may have space around them
    parse: Parser  # reads a number as this file spells them


@contextmanager
def open_csv(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    *,
    header: bool | None = None,
    expected: Collection[str] = (),
) -> Iterator[CsvFile]:
    """Open a table. Titles, comments and empty rows are skipped, and a ragged row is refused.

    `header` says whether there is one. By default that is judged from the cells and the `expected` names.
    """
    encoding = encoding or "utf-8"
    try:
        file = Path(path).open(encoding=encoding, newline="")  # noqa: SIM115
    except LookupError:
        raise InputError(f"{encoding!r} is not a known text encoding") from None
    not_text = (
        f"{path} is not {encoding} text. Save it as CSV, or give its --encoding, such as cp1252 or utf-16"
    )
    with file:
        try:
            sample = [line.lstrip("\ufeff") for line in islice(file, _SAMPLE_LINES)]
            if any("\0" in line for line in sample):
                raise InputError(not_text)
            layout = find_layout(sample, header, expected)
            if layout.width > MAX_COLUMNS:
                raise InputError(f"{path} has {layout.width:,} columns; the limit is {MAX_COLUMNS:,}")
            names = None if layout.header is None else tuple(map(tidy, layout.header))
            rows = _rows(str(path), chain(sample[layout.skipped :], file), layout)
            yield CsvFile(names, layout.width, rows, layout.parse)
        except UnicodeError:
            raise InputError(not_text) from None
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as CSV: {error}") from None


def _rows(path: str, lines: Iterable[str], layout: Layout) -> Iterator[tuple[int, Row]]:
    reader = split(lines, layout.separator, strict=True)
    width, header, first_line = layout.width, layout.header, layout.skipped + 1
    line = first_line
    try:
        for row in reader:
            # Logs that were joined repeat their header.
            if ((row and row[0].strip()) or "".join(row).strip()) and row != header:
                if len(row) == width:
                    yield line, row
                elif len(row) > width and not "".join(row[width:]).strip():
                    yield line, row[:width]
                elif len(row) == width - 1 and header and not header[-1].strip():
                    yield line, [*row, ""]
                elif not is_comment(row[0]):
                    raise InputError(f"{path}, line {line}: expected {width} cells, but found {len(row)}")
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quote is out of place or never closed ({error})") from None
