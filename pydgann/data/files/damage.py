"""Finds rows that have the right number of cells, and yet are banners, or were cut or run together."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence

from pydgann.data.cell import tidy
from pydgann.data.cells import Cells
from pydgann.data.files.log import Log, few
from pydgann.data.files.text import LOST
from pydgann.errors import InputError

_RUN_TOGETHER = re.compile(r"(?!-?\d{1,3}(\.\d{3})+$)-?\d+\.\d*-?\d*\.\d+")  # but not 1.234.567
_DECIMALS = re.compile(r"\d([.,]\d+)\D*$")
_ENOUGH_ROWS = 20  # to know how a column is written
_SHORTEST_BANNER = 8


def without_damage(log: Log, breaks: Collection[int], titles: Collection[str]) -> Log:
    """The row at or above each line in `breaks` may have been cut. `titles` are the lines above the table."""
    if not log.table.rows:
        return log
    log = log.without(dict.fromkeys(_banners(log), "it holds words where there should be numbers"), True)
    columns, rows = log.table.columns, log.table.rows
    breaks = [*breaks, *(misfit.line for misfit in log.misfits if misfit.is_text)]
    ends = {bisect(log.lines, line) - 1 for line in breaks}
    cut = _cut(columns[-1], ends - {-1}, at_end=True)
    if rows and not log.table.named:
        cut += _cut(columns[0], {0}, at_end=False)
    garbled = [row for cells in columns for row in _garbled(cells)] + _run_into_banner(columns[-1], titles)
    reasons = dict.fromkeys(garbled, "its cells are not written like those of the other lines")
    return log.without(reasons | dict.fromkeys(cut, "it is cut short"))


def has_lost_digits(cell: str, others: Sequence[str], at_end: bool) -> bool:
    """Whether a number at an end of the file lacks the decimals that all the others in its column have."""

    def decimals(text: str) -> int:
        found = _DECIMALS.search(text)
        return len(found[1]) if found else 0

    usual = set(map(decimals, others))
    if len(others) < _ENOUGH_ROWS or len(usual) > 1 or not re.fullmatch(r"\s*-?[\d.,]+\s*", cell):
        return False
    return decimals(cell) < max(usual) and (at_end or not decimals(cell))


def _strays(cells: Cells) -> list[int] | None:
    """The rows that hold a word, or None if this is a column of words."""
    if len(cells.words) > few(len(cells)) or (cells.words and all(map(math.isnan, cells.numbers))):
        return None
    rows = cells.rows_of(cells.words)
    return rows if len(rows) <= min(few(len(cells)), len(cells) // 3) else None


def _banners(log: Log) -> set[int]:
    """The rows in which no cell belongs in its column."""
    columns = log.table.columns
    strays = list(map(_strays, columns))
    suspects = {row for rows in strays for row in rows or ()}
    for cells, rows in zip(columns, strays, strict=True):
        if not suspects:
            break
        suspects = {row for row in suspects if math.isnan(cells.numbers[cells.entry(row)])}
        if rows is None and cells.codes is not None:
            known = {code for row, code in enumerate(cells.codes) if row not in suspects}
            known.intersection_update(cells.words)
            suspects = {row for row in suspects if cells.codes[row] not in known}
    names = log.table.names
    for row in sorted(suspects):
        words = [tidy(cells.words.get(cells.entry(row), "")) for cells in columns]
        if any(word != name and word in names for word, name in zip(words, names, strict=True)):
            raise InputError(
                f"{columns[0].place(row)}: another header puts the columns in another order. "
                "Save each table as a file of its own"
            )
    return suspects


def _garbled(cells: Cells) -> list[int]:
    """The rows in which some of a cell was lost, or two numbers have run together."""
    entries = {entry for entry, word in cells.words.items() if LOST in word}
    if cells.words and _strays(cells):
        entries.update(entry for entry, word in cells.words.items() if _RUN_TOGETHER.fullmatch(word.strip()))
    return cells.rows_of(entries)


def _run_into_banner(cells: Cells, titles: Collection[str]) -> list[int]:
    """The rows that a restart broke into, so that they end in a line from the top of the file."""
    banners = tuple(title for title in titles if len(title) >= _SHORTEST_BANNER)
    return cells.rows_of({entry for entry, word in cells.words.items() if word[1:].endswith(banners)})


def _cut(cells: Cells, rows: set[int], at_end: bool) -> list[int]:
    """Those of the rows whose cell is a word among numbers, or only part of a label that others spell out."""
    rows = {row for row in rows if cells.entry(row) in cells.words}
    if not rows or len(cells) < _ENOUGH_ROWS:
        return []
    if _strays(cells) or cells.codes is None:
        return list(rows)
    counts = Counter(code for row, code in enumerate(cells.codes) if row not in rows)
    labels = {word.strip() for entry, word in cells.words.items() if counts[entry] > 2}
    continues = str.startswith if at_end else str.endswith
    unseen = {row: cells.words[cells.codes[row]].strip() for row in rows if not counts[cells.codes[row]]}
    return [
        row
        for row, word in unseen.items()
        if word not in labels and any(continues(label, word) for label in labels)
    ]
