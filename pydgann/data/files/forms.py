"""How a column writes its cells: behind a name, with a unit, in hexadecimal, or with a decimal comma."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from pydgann.data.cell import Parser, decimal_comma, either_mark, is_timestamp, number_in
from pydgann.data.files.text import LOST

Row = list[str]

_NAME = re.compile(r"(?=[^:=]*[^\W\d_])([^:=]*)[:=]\s*")
_HEXADECIMAL = re.compile(r"[-+]?0x[\da-f]+", re.IGNORECASE)
_UNIT = re.compile(r"[-+\N{MINUS SIGN}]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?\s*([^-+\d\s.,:/_'].*)?")
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE)
_POINT_NUMBER = re.compile(r"[-+]?\d+\.\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS = re.compile(r"[-+]?\d{3}")
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Form:
    name: str = ""
    unit: str = ""
    is_hexadecimal: bool = False

    def without_name(self, cell: str) -> str:
        if not self.name or not cell.strip():
            return cell
        found = _NAME.match(cell)
        return cell[found.end() :] if found and found[1].strip() == self.name else LOST

    def digits(self, value: str) -> str:
        """The value as a plain number, if it is a number."""
        value = value.strip()
        if self.is_hexadecimal and _HEXADECIMAL.fullmatch(value):
            return str(int(value[:200], 16))
        return value.removesuffix(self.unit).rstrip()

    def plain(self, cell: str) -> str:
        value = self.without_name(cell)
        return self.digits(cell if value == LOST else value)

    def parser(self, parse: Parser) -> Parser:
        """Units come off only as numbers are read, so that labels such as 5V and 0x1F keep their spelling."""
        if not self.unit and not self.is_hexadecimal:
            return parse
        normal_unit = unicodedata.normalize("NFKC", self.unit)  # as `number_in` will pass it

        def parse_form(value: str) -> float:
            number = number_in(self.digits(value).removesuffix(normal_unit), parse)
            if number is None:
                raise ValueError(value)
            return number

        return parse_form


def loose_number(cell: str) -> float | None:
    """The cell as `number_in` reads it, with either decimal mark."""
    return number_in(cell.replace(",", "."))


def is_word(cell: str) -> bool:
    return loose_number(cell) is None and not is_timestamp(cell)


def find_forms(typical: Sequence[Row], width: int) -> list[Form]:
    """Each column's form, given some rows that are typical of the table."""
    columns = [[cell.strip() for row in typical for cell in row[at : at + 1]] for at in range(width)]
    forms = [_form(list(filter(None, cells))) for cells in columns]
    # Labels may well hold a colon. They are pairs only beside pairs of a name and a number.
    if any(
        form.name and any(loose_number(form.plain(cell)) is not None for cell in cells)
        for form, cells in zip(forms, columns, strict=True)
    ):
        return forms
    return [Form() if form.name else form for form in forms]


def _form(cells: list[str]) -> Form:
    words = [cell for cell in cells if is_word(cell) or _is_pair(cell)]
    if 2 * len(words) < len(cells):
        return Form()
    name = _usual([found[1].strip() for found in map(_NAME.match, words) if found], len(words))
    values = [value for value in map(Form(name).without_name, words) if is_word(value)]
    if 2 * sum(1 for value in values if _HEXADECIMAL.fullmatch(value)) > len(values):
        return Form(name, is_hexadecimal=True)
    units = [found[1] for found in map(_UNIT.fullmatch, values) if found and found[1]]
    return Form(name, _usual(units, len(units)) if 2 * len(units) >= max(len(words), 1) else "")


def _is_pair(cell: str) -> bool:
    """A0:23 is one, though it holds what could be a time of day."""
    return cell[0].isalpha() and " " not in cell.partition(":")[0].strip() and _NAME.match(cell) is not None


def _usual(texts: list[str], cells: int) -> str:
    """The text that nearly all the cells share, or else an empty one. One of them may be the header."""
    for text, count in Counter(texts).most_common(1):
        if count >= _NEARLY_ALL * cells or count == cells - 1 > 2:
            return text
    return ""


def decimal_mark(rows: Sequence[Row], separator: str) -> Parser:
    """A parser for numbers as these rows spell them."""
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
