"""A column of cells, held compactly, before anything is decided about it."""

import math
from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import not_
from typing import Any

from pydgann.data.cell import Parser, category_in, number_in
from pydgann.data.limits import MAX_CLASSES
from pydgann.errors import InputError, InputTypeError

Place = Callable[[int], str]  # names a row for a message, such as "log.csv, line 12"

_CHUNK = 4096


@dataclass(frozen=True)
class Cells:
    """A column's entries: its distinct cells, with a code for each row, or else simply its rows."""

    name: str
    place: Place
    numbers: Any  # each entry's number, or NaN: an array of type "d", or a NumPy array
    words: dict[int, Any]  # the entries that are neither numbers nor missing
    distinct: list[Any] | None = None
    codes: "array[int] | None" = None

    def __len__(self) -> int:
        return len(self.numbers if self.codes is None else self.codes)

    @property
    def is_blank(self) -> bool:
        return self.distinct is not None and not any(str(cell).strip() for cell in self.distinct)

    def entry(self, row: int) -> int:
        return row if self.codes is None else self.codes[row]

    def rows_of(self, entries: Collection[int]) -> list[int]:
        """The rows that hold any of these entries."""
        if self.codes is None or not entries:
            return sorted(entries)
        return list(compress(count(), map(entries.__contains__, self.codes)))

    def select(self, is_kept: bytes, place: Place) -> "Cells":
        """The rows whose byte is not zero, as if the others had never been there."""
        codes = distinct = None
        if self.distinct is None or self.codes is None:
            numbers = array("d", compress(self.numbers, is_kept))
            dropped = list(compress(count(), map(not_, is_kept))) if self.words else []
            words = {row - bisect(dropped, row): word for row, word in self.words.items() if is_kept[row]}
        else:
            code_of: dict[int, int] = defaultdict(count().__next__)
            codes = array("i", map(code_of.__getitem__, compress(self.codes, is_kept)))
            distinct = [self.distinct[entry] for entry in code_of]
            numbers = array("d", map(self.numbers.__getitem__, code_of))
            words = {code: self.words[entry] for entry, code in code_of.items() if entry in self.words}
        return Cells(self.name, place, numbers, words, distinct, codes)

    def row_numbers(self) -> Sequence[float]:
        """Each row's number, or NaN."""
        if self.codes is not None:
            return array("d", map(self.numbers.tolist().__getitem__, self.codes))
        return self.numbers if isinstance(self.numbers, array) else array("d", self.numbers.tolist())

    def coded(self) -> "tuple[list[Any], array[int]]":
        """The distinct cells in order of appearance, and each row's index among them."""
        if self.distinct is not None and self.codes is not None:
            return self.distinct, self.codes
        cells = self.numbers.tolist()
        for row, word in self.words.items():
            cells[row] = word
        code_of: dict[Any, int] = defaultdict(count().__next__)
        codes = array("i", map(code_of.__getitem__, cells))
        return list(code_of), codes

    def error(self, entry: int, problem: str) -> InputError:
        """An error that quotes an entry, and names the first row that holds it."""
        if self.distinct is not None and self.codes is not None:
            row, cell = self.codes.index(entry), self.distinct[entry]
        else:
            row, cell = entry, self.words.get(entry, self.numbers[entry])
        text = category_in(cell)
        shown = "a missing value" if text is None else repr(text[:60])
        return InputError(f"{self.place(row)}: column {self.name!r} holds {shown}, {problem}")

    def require_numbers(self, advice: str = "") -> None:
        if self.words:
            raise self.error(min(self.words), f"which is not a number{advice}")


class Collector:
    """Gathers a column in chunks. It keeps the cells' spelling until they prove to be many numbers."""

    def __init__(self, name: str, place: Place, parse: Parser = float) -> None:
        self._name, self._place, self._parse = name, place, parse
        self._code_of: dict[Any, int] = defaultdict(count().__next__)
        self._codes: array[int] | None = array("i")
        self._numbers = array("d")
        self._words: dict[int, Any] = {}
        self._next_review = MAX_CLASSES  # so that labels never lose their spelling

    def extend(self, cells: Sequence[Any]) -> None:
        if self._codes is None:
            self._add_numbers(cells)
            return
        try:
            self._codes.fromlist(list(map(self._code_of.__getitem__, cells)))
        except TypeError as error:
            raise InputTypeError(
                f"column {self._name!r}: each argument must be a string or a number ({error})"
            ) from None
        self._review()

    def append(self, part: Cells) -> None:
        """Add the rows of a column that has been read already, perhaps by another parser."""
        if self._codes is not None and part.distinct is not None and part.codes is not None:
            for entry, cell in enumerate(part.distinct):
                if self._code_of[cell] == len(self._numbers):
                    if entry in part.words:
                        self._words[len(self._numbers)] = cell
                    self._numbers.append(part.numbers[entry])
            self._codes += gather("i", list(map(self._code_of.__getitem__, part.distinct)), part.codes)
            self._review()
            return
        if self._codes is not None:
            self._drop_codes(self.finish())
        self._add_rows(part)

    def finish(self) -> Cells:
        if self._codes is None:
            return Cells(self._name, self._place, self._numbers, self._words)
        distinct = list(self._code_of)
        for cell in distinct[len(self._numbers) :]:
            self._numbers.append(self._examine(len(self._numbers), cell))
        return Cells(self._name, self._place, self._numbers, self._words, distinct, self._codes)

    def _add_numbers(self, cells: Sequence[Any]) -> None:
        numbers: list[float] = []
        parsed = map(self._parse, cells)
        while len(numbers) < len(cells):
            try:
                numbers.extend(parsed)  # goes on after the cell that stopped it
            except (TypeError, ValueError, OverflowError):
                numbers.append(self._examine(len(self._numbers) + len(numbers), cells[len(numbers)]))
        self._numbers.fromlist(numbers)

    def _examine(self, entry: int, cell: Any) -> float:
        number = number_in(cell, self._parse)
        if number is None:
            self._words[entry] = cell
        return math.nan if number is None else number

    def _review(self) -> None:
        if len(self._code_of) > self._next_review:
            self._next_review = 4 * len(self._code_of)
            so_far = self.finish()
            if 2 * len(so_far.words) < len(so_far.numbers):
                self._drop_codes(so_far)

    def _drop_codes(self, so_far: Cells) -> None:
        self._code_of, self._codes, self._numbers, self._words = {}, None, array("d"), {}
        self._add_rows(so_far)

    def _add_rows(self, part: Cells) -> None:
        for row in part.rows_of(part.words):
            self._words[len(self._numbers) + row] = part.words[part.entry(row)]
        self._numbers.extend(part.row_numbers())


def collect(name: str, place: Place, cells: Sequence[Any]) -> Cells:
    collector = Collector(name, place)
    for start in range(0, len(cells), _CHUNK):
        collector.extend(cells[start : start + _CHUNK])
    return collector.finish()


def gather(typecode: str, table: Sequence[int], codes: "array[int]") -> "array[int]":
    """table[code] for each code."""
    return array(typecode, list(map(list(table).__getitem__, codes)))
