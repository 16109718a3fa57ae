"""Works out from a CSV file's first lines how it was saved: its separator, header and decimal mark."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any

from pydgann.data.cell import Parser, decimal_comma, either_mark, is_timestamp, loosely, number_in

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, because a comma may be a decimal mark
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE)
_POINT_NUMBER = re.compile(r"[-+]?\d+\.\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS = re.compile(r"[-+]?\d{3}")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: Row | None
    skipped: int  # the lines above the first row of data
    parse: Parser


def split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    if separator == " ":  # or a space at the end of a line would start another cell
        lines = map(str.rstrip, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#") and not line.startswith("#N/A")


def find_layout(lines: list[str], header: bool | None, expected: Collection[str]) -> Layout:
    """`header` says whether there is one, if that is known, and `expected` are names that it may hold."""
    comments = _preamble(lines)
    separator, width = _separator_and_width(lines[comments:])
    reader = split(lines[comments:], separator)
    numbered = [(comments + reader.line_num, row) for row in reader if _filled(row)]
    rows = [row for _, row in numbered]
    parse = _decimal_mark(rows, separator)
    keys = set(map(loosely, expected))

    def is_header(row: Row, below: list[Row]) -> bool:
        if header is not None:
            return header
        names = {loosely(cell) for cell in row if number_in(cell, parse) is None}
        return 2 * len(keys & names) > len(keys) or _reads_as_header(row, below, parse)

    # The table starts at its first full row. Above that stand titles and the logger's settings.
    full = (i for i, row in enumerate(rows) if _extent(row) <= width <= len(row) + 1 and _is_full(row, width))
    start = next((i for i in full if not is_comment(rows[i][0]) and _fits(rows[i], rows[i + 1 :], width)), 0)
    if rows and is_header(rows[start], rows[start + 1 :]):
        return Layout(separator, len(rows[start]), rows[start], numbered[start][0], parse)

    # numpy.savetxt writes the header as a comment.
    last_comment: Row = next(split([line.lstrip("# ") for line in lines[:comments][-1:]], separator), [])
    if len(last_comment) == width > 1 and is_header(last_comment, rows):
        return Layout(separator, width, last_comment, comments, parse)

    # With no header to mark the start, only a lone word is safely a title. The rest must be data.
    skipped = comments
    for end, row in numbered[:start]:
        if _filled(row) > 1 or number_in(row[0], parse) is not None or loosely(row[0]) in keys:
            break
        skipped = end
    return Layout(separator, width, None, skipped, parse)


def _preamble(lines: list[str]) -> int:
    """How many of the first lines are comments, or the declarations that an ARFF or KEEL file starts with."""
    declarations = (i + 1 for i, line in enumerate(lines) if line.strip().lower() == "@data")
    content = (i for i, line in enumerate(lines) if line.strip() and not is_comment(line))
    return next(declarations, None) or next(content, len(lines))


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def _is_full(row: Row, width: int) -> bool:
    is_index_header = width == 2 and not row[0].strip()  # pandas leaves its index unnamed
    return 2 * _filled(row) > width or is_index_header


def _fits(row: Row, below: list[Row], width: int) -> bool:
    """Whether the row is as wide as the table, or lacks only a separator that ends the rows below."""
    return len(row) >= width or not any(_extent(other) >= width for other in below)


def _separator_and_width(lines: list[str]) -> tuple[str, int]:
    def agreement(separator: str) -> tuple[int, str, int]:
        widths = Counter(len(row) for row in split(lines, separator) if _filled(row))
        width, rows = max(widths.items(), key=lambda item: (item[1], item[0] > 1), default=(1, 0))
        return (rows if width > 1 else 0), separator, width

    rows, separator, width = max(map(agreement, _SEPARATORS), key=lambda found: found[0])
    if rows == 0:
        rows, separator, width = agreement(" ")
    return (separator, width) if rows else (",", 1)


def _decimal_mark(rows: list[Row], separator: str) -> Parser:
    cells = {cell.strip() for row in rows for cell in row}
    commas = list(filter(_COMMA_NUMBER.fullmatch, cells))
    if separator == ";":
        has_thousands = any(map(_points_mark_thousands, zip_longest(*rows, fillvalue="")))
        return decimal_comma if commas or has_thousands else either_mark()
    is_doubtful = all(map(_THOUSANDS.fullmatch, commas)) or any(map(_POINT_NUMBER.fullmatch, cells))
    return float if is_doubtful else decimal_comma


def _points_mark_thousands(column: Iterable[str]) -> bool:
    """As with 1.500 beside 950: whatever pads decimals with zeros would have written 950.000."""
    cells = {cell.strip() for cell in column}
    points = list(filter(_POINT_NUMBER.fullmatch, cells))
    is_padded = all(map(_THOUSANDS.fullmatch, points)) and any(cell.endswith("0") for cell in points)
    return is_padded and any(map(_HUNDREDS.fullmatch, cells))


def _reads_as_header(row: Row, below: list[Row], parse: Parser) -> bool:
    """Each cell votes: a name is a word that its column does not hold again."""
    below = [other for other in below if other != row]
    names = values = 0
    numbers = []
    for index, cell in enumerate(row):
        number = number_in(cell, parse)
        if number is not None:
            numbers += [] if math.isnan(number) else [number]
        elif is_timestamp(cell) or any(other[index : index + 1] == [cell] for other in below):
            values += 1
        else:
            names += 1
    if names > values + len(numbers):
        return True
    if not numbers:
        return names == values and _words_repeat(row, below, parse)
    # pandas names columns 0, 1, 2 by default, and those of a spectrum are named by wavelength.
    counts_up = numbers == list(range(len(numbers)))
    rises = len(numbers) > 3 and all(a < b for a, b in pairwise(numbers))
    if not names:
        return not values and counts_up and rises
    return not values and (counts_up or rises) and _words_repeat(row, below, parse)


def _words_repeat(row: Row, below: list[Row], parse: Parser) -> bool:
    """Whether some word in `row` tops a column where a word seen only once stands out."""
    for index, cell in enumerate(row):
        if number_in(cell, parse) is None:
            words = [c for other in below for c in other[index : index + 1] if number_in(c, parse) is None]
            if 4 * len(set(words)) <= len(below):
                return True
    return False
