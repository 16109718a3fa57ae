"""The shape that nearly all of a file's lines share: a separator, a number of cells, and their forms."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydgann.data.files.forms import Form, Row, find_forms, is_word, loose_number
from pydgann.data.files.text import LOST

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, because a comma may be a decimal mark
_LONE_NUMBER = re.compile(r"[^\d\t;|,]*\d+([.,]\d+)?([eE][-+]?\d+)?[^\d\t;|,]*")  # with any name or unit
_FEWEST_TYPICAL, _MOST_TYPICAL = 20, 50


@dataclass(frozen=True)
class Shape:
    separator: str
    forms: list[Form]  # one for each cell of a usual row
    filled_width: int  # the cells beyond these are empty, so a line may do without them
    holds_words: list[bool]  # for each column; the others hold numbers, times or nothing

    @property
    def width(self) -> int:
        return len(self.forms)

    @property
    def is_plain(self) -> bool:
        return set(self.forms) == {Form()}

    def plain(self, row: Row) -> Row:
        """The row without names and units."""
        return [*map(Form.plain, self.forms, row), *row[self.width :]]

    def is_pair(self, cell: str) -> bool:
        """Whether the cell is a name and a value, as some column writes them."""
        return any(form.without_name(cell) != LOST for form in self._named_forms)

    @cached_property
    def _named_forms(self) -> list[Form]:
        return [form for form in self.forms if form.name]

    def fits(self, row: Row) -> bool:
        return len(row) >= self.filled_width and extent(row) <= self.width

    def strays(self, row: Row) -> list[str]:
        """The row's words in columns that are not for words."""
        cells = zip(self.plain(row), self.holds_words, strict=False)
        return [cell for cell, may_be_word in cells if not may_be_word and is_word(cell)]

    def numbers(self, row: Row) -> int:
        """How many of the row's cells are numbers."""
        return sum(map(is_number, self.plain(row)))

    def is_from_table(self, row: Row) -> bool:
        """Whether a line is a row or the remains of one, rather than a title, a setting or a banner."""
        starts_alike = not self.holds_words[0] and bool(row[0].strip()) and not self.strays(row[:1])
        return starts_alike or is_number(row[0]) or self.is_pair(row[-1]) or 2 * self.numbers(row) > len(row)


def split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    if separator == " ":  # or a space at the end of a line would start another cell
        lines = map(str.rstrip, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#") and not line.startswith("#N/A")


def is_number(cell: str) -> bool:
    number = loose_number(cell)
    return number is not None and not math.isnan(number)


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def typical(items: Sequence[Any]) -> Sequence[Any]:
    """The last of a sample's lines or rows, since the first may be a long block of settings."""
    return items[-min(max(len(items) // 2, _FEWEST_TYPICAL), _MOST_TYPICAL) :]


def find_shape(lines: list[str]) -> Shape:
    """The shape of a sample of lines that holds no comments."""
    found = {separator: _usual_rows(lines, separator) for separator in _SEPARATORS + " "}
    most = max(map(len, found.values()))
    rivals = [separator for separator in _SEPARATORS if 2 * len(found[separator]) > most]

    def merit(separator: str) -> tuple[int, int]:
        """The right separator sets the most numbers free. Among words alone, it parts the most lines."""
        last = found[separator][-3:]
        numbers = max(sum(bool(_LONE_NUMBER.fullmatch(cell.strip())) for cell in row) for row in last)
        return numbers, 0 if numbers else len(found[separator])

    separator = max(rivals, key=merit) if rivals else " " if most else ","
    rows = found[separator] or [
        row for row in typical(list(filter(extent, split(lines, ",")))) if len(row) == 1
    ]
    forms = find_forms(rows, len(rows[0]) if rows else 1)
    holds_words = [
        2 * sum(is_word(form.plain(row[at])) for row in rows[-9:]) > len(rows[-9:])
        for at, form in enumerate(forms)
    ]
    below_header = rows[1:] or rows
    return Shape(separator, forms, max(map(extent, below_header), default=1), holds_words)


def _usual_rows(lines: list[str], separator: str) -> list[Row]:
    """The typical rows of the commonest width, or none if this separator parts too few of them."""
    if not any(separator in line for line in lines):
        return []
    rows = typical([row for row in split(lines, separator) if extent(row)])
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in rows if len(row) == width] if 3 * widths[width] >= len(rows) else []
