"""Finds where a table starts among a file's first rows, and which of them names its columns."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, pairwise

from pydgann.data.cell import is_timestamp, loosely
from pydgann.data.files.forms import Row, is_word, loose_number
from pydgann.data.files.shape import Shape, extent, filled, is_number
from pydgann.data.files.text import LOST

_ROWS_COMPARED = 300
_ROWS_FOR_ROW_NAMES = 50
_UNIT = re.compile(
    r"[\[(].*[\])]|[%°].*|\w{1,4}/\S{1,5}|(hh|yy|dd)\w*[-:/.].*|(deg|degrees?) ?[cfk]?"
    r"|[kmhuµμn]?(s|m|g|v|a|w|wh|n|nm|j|l|pa|hz|bar|ohms?|rad|t)|[cfk]|sec|min|rpm|pp[mb]|psi|db[am]?|lu?x|dps"
    r"|(second|volt|amp|watt|meter|metre|count|unit)s?|celsius|kelvin|percent|pct|lsb|smp|avg|ts|rn",
    re.IGNORECASE,
)
_NAMES_A_FIRST_COLUMN = re.compile(
    r".*(time|date|millis).*|id|index|no?|nr|row|sample|count|t", re.IGNORECASE
)


@dataclass(frozen=True)
class Head:
    start: int  # the position of the table's first row
    rows: list[Row]  # the header and any rows of units below it; none if there is no header
    has_row_names: bool = False  # as R writes them: a first column that the header leaves out


class NameMissing(Exception):
    """The header at this position is a name short, and nothing shows which column lacks it."""


class HeaderSearch:
    def __init__(self, rows: list[Row], shape: Shape, header: bool | None, expected: Collection[str]) -> None:
        """`header` says whether there is one, if that is known, and `expected` are names that it may hold."""
        self._rows, self._shape, self._header = rows, shape, header
        self._expected = set(map(loosely, expected))
        pairs = (at for at in range(len(rows)) if all(map(self._is_data, rows[at : at + 2])))
        self._first = next(pairs, len(rows))  # from here on, it is surely the table
        self._body = rows[self._first : self._first + _ROWS_COMPARED]

    @property
    def headless_start(self) -> int:
        """Where the table starts if it has no header. Only titles and settings are passed over."""
        shape = self._shape
        for at, row in enumerate(self._rows[: self._first]):
            if (shape.fits(row) and self._is_full(row) and shape.separator != " ") or row == [LOST]:
                return at
            if shape.is_from_table(row) and (len(row) > 1 or is_number(row[0])):
                return at
        return self._first

    def find(self, comments: list[Row], is_quoted: bool) -> Head:
        """`comments` stand right above the table. `is_quoted` says whether rows start with a quote."""
        rows, shape = self._rows, self._shape
        above = self._headers_above()
        usable = [
            at for at in above if not self._is_short(rows[at]) or self._omits_row_names(rows[at], is_quoted)
        ]
        commented = self._headers_ending(comments)  # as numpy.savetxt writes them
        if self._header:
            may_be_first = not usable and not commented
        else:
            may_be_first = not any(shape.fits(rows[at]) for at in usable)
        if may_be_first and self._body and self._is_header(self._body[0], self._body[1:]):
            return self._head_at(self._first)
        if usable:
            block = [usable.pop()]
            while usable and usable[-1] == block[0] - 1 and len(rows[usable[-1]]) == len(rows[block[0]]):
                block.insert(0, usable.pop())
            header = rows[block[self._names_among([rows[at] for at in block])]]
            return self._head_at(rows.index(header), any(rows[at] != header for at in usable))
        if above and shape.separator != " " and _are_bare_names(rows[above[-1]]):
            raise NameMissing(above[-1])
        if commented:
            return Head(self.headless_start, [commented[self._names_among(commented)]])
        # A capture may begin before the board restarts and prints its header.
        later = (row for row in rows[self._first :] if self._may_head_among_rows(row))
        return Head(self.headless_start, self._headers_ending(list(islice(later, 1))))

    def _headers_above(self) -> list[int]:
        found, is_among_rows = [], False
        for at, row in enumerate(self._rows[: self._first]):
            is_among_rows = is_among_rows or self._is_like_body(row)
            if self._may_head(row) and (not is_among_rows or self._may_head_among_rows(row)):
                found.append(at)
        return found

    def _may_head_among_rows(self, row: Row) -> bool:
        """There, most lines of words are messages, so a header must be plain to see."""
        shape = self._shape
        is_words = bool(shape.strays(row[:2])) and not shape.numbers(row)
        return (
            is_words
            and shape.fits(row)
            and (shape.separator != " " or self._is_expected(row))
            and _are_bare_names(row)
        )

    def _headers_ending(self, rows: list[Row]) -> list[Row]:
        """The last of these rows, as far up as each is a header of just the table's width."""
        found: list[Row] = []
        for row in reversed(rows):
            if not (len(row) == self._shape.width > 1 and self._is_header(row, self._body)):
                break
            found.insert(0, row)
        return found

    def _head_at(self, at: int, follows_another: bool = False) -> Head:
        rows, end = self._rows, at + 1
        # Dashes right under the names say that there are no units, though they read as missing cells too.
        below = "".join(rows[end]) if end < len(rows) else ""
        end += below.count("-") > 1 and not below.strip("- ")
        while end < self._first and self._is_units(rows[end], follows_units=end > at + 1):
            end += 1
        # Rows from before a restart belong to the table. Those under another header are settings.
        earlier = (i for i in range(at) if not follows_another and self._is_like_body(rows[i]))
        return Head(next(earlier, end), rows[at:end], self._is_short(rows[at]))

    def _is_full(self, row: Row) -> bool:
        is_index_header = self._shape.filled_width == 2 and not row[0].strip()  # pandas leaves it unnamed
        return 2 * filled(row) > self._shape.filled_width or is_index_header

    def _is_data(self, row: Row) -> bool:
        shape = self._shape
        return shape.fits(row) and not shape.strays(row) and (self._is_full(row) or shape.numbers(row) > 0)

    def _is_like_body(self, row: Row) -> bool:
        def is_like(at: int, cell: str) -> bool:
            return self._recurs(at, cell, self._body) if self._shape.holds_words[at] else bool(cell.strip())

        cells = enumerate(row[: self._shape.filled_width])
        return self._is_data(row) and self._shape.numbers(row) > 0 and all(is_like(*cell) for cell in cells)

    def _is_short(self, row: Row) -> bool:
        return len(row) < self._shape.filled_width

    def _may_head(self, row: Row) -> bool:
        shape = self._shape
        is_too_short = self._is_short(row) and not 1 < len(row) == shape.filled_width - 1
        is_sentence = extent(row) > shape.width and (shape.separator == " " or shape.width == 1)
        return (
            not is_too_short and not is_sentence and self._is_full(row) and self._is_header(row, self._body)
        )

    def _is_units(self, row: Row, follows_units: bool) -> bool:
        if not any(map(str.isalnum, "".join(row))):  # a rule under the names
            return True
        if self._shape.numbers(row) or len(row) < min(self._shape.filled_width, 2):
            return False
        return follows_units or any(_UNIT.fullmatch(cell.strip()) for cell in row)

    def _names_among(self, block: list[Row]) -> int:
        """Which of several headers holds the names: the last, unless that holds units or types."""

        def merit(at: int) -> tuple[bool, float, int]:
            counts = Counter(map(str.strip, block[at]))
            names = sum(n == 1 and is_word(cell) and not _UNIT.fullmatch(cell) for cell, n in counts.items())
            share = names / max(extent(block[at]), 1)
            return (self._is_expected(block[at]), *((1.0, at) if share > 0.5 else (share, -at)))

        return max(range(len(block)), key=merit)

    def _omits_row_names(self, header: Row, is_quoted: bool) -> bool:
        """Whether the name that a header lacks is that of a first column which only tells rows apart."""
        rows = list(filter(self._is_data, self._body[:_ROWS_FOR_ROW_NAMES]))
        cells = [self._shape.plain(row)[0] for row in rows]
        if 2 * len(set(cells)) <= len(cells):
            return False
        numbers = [number for number in map(loose_number, cells) if number is not None]
        counts = 2 * sum(b - a == 1 for a, b in pairwise(numbers)) >= len(numbers) - 1
        is_named = _NAMES_A_FIRST_COLUMN.fullmatch(header[0]) and not (rows and is_timestamp(rows[0][1]))
        return (is_quoted and all(map(str.isdigit, cells))) or (counts and not is_named)

    def _is_expected(self, row: Row) -> bool:
        names = {loosely(cell) for cell in row if loose_number(cell) is None}
        return 2 * len(self._expected & names) > len(self._expected)

    @staticmethod
    def _recurs(at: int, cell: str, below: list[Row]) -> bool:
        return any(other[at : at + 1] == [cell] for other in below)

    def _is_header(self, row: Row, below: list[Row]) -> bool:
        """Each cell votes: a name is a word that its column does not hold again."""
        if self._header is not None:
            return self._header
        if self._is_expected(row):
            return True
        below = [other for other in below if other != row]
        names = values = 0
        numbers = []
        for at, (cell, plain) in enumerate(zip(row, self._shape.plain(row), strict=True)):
            number = loose_number(plain)
            if number is not None:
                numbers += [] if math.isnan(number) else [number]
            elif is_timestamp(cell) or self._shape.is_pair(cell) or self._recurs(at, cell, below):
                values += 1
            else:
                names += 1
        if names > values + len(numbers):
            return True
        if not numbers:
            return names == values and _words_repeat(row, below)
        # pandas names columns 0, 1, 2 by default, and those of a spectrum are named by wavelength.
        counts_up = numbers == list(range(len(numbers)))
        rises = len(numbers) > 3 and all(a < b for a, b in pairwise(numbers))
        if not names:
            return not values and counts_up and rises
        return not values and (counts_up or rises) and _words_repeat(row, below)


def _are_bare_names(row: Row) -> bool:
    """Whether the cells are single words that differ, as those of a sentence are not."""
    return len(set(row)) == len(row) and all(len(cell.split()) == 1 for cell in row)


def _words_repeat(row: Row, below: list[Row]) -> bool:
    """Whether some word in `row` tops a column where a word seen only once stands out."""
    for at, cell in enumerate(row):
        if loose_number(cell) is None:
            words = [c for other in below for c in other[at : at + 1] if loose_number(c) is None]
            if 4 * len(set(words)) <= len(below):
                return True
    return False
