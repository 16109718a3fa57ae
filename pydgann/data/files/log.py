"""A table as files gave it: with each row's line, and the lines that were left out."""

import heapq
import math
from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby
from typing import NamedTuple

from pydgann.data.cell import Parser, category_in
from pydgann.data.cells import Cells, Collector, Place
from pydgann.data.table import Table, check_size, default_names
from pydgann.errors import InputError
from pydgann.wording import counted

Chunk = tuple[Sequence[int], Sequence[Sequence[str]]]  # the line of each row, and the cells of each column

_CHUNK_CELLS = 20_000
_FEWEST_CHUNK_ROWS = 64
_BANNER_LINES = 30  # so many lines of text in one place count as one misfit
_LINES_LISTED = 12


class Misfit(NamedTuple):
    """A line below the start of a table that is not one of its rows."""

    file: int
    line: int
    reason: str
    is_text: bool = False  # such as a banner, rather than a row gone wrong


@dataclass(frozen=True)
class Declarations:
    """What a file says about its columns, by their names."""

    types: Mapping[str, str] = field(default_factory=dict)  # nominal, numeric, integer, string or date
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Log:
    table: Table
    paths: Sequence[str]
    files: "array[int]"  # for each row, an index into `paths`
    lines: "array[int]"
    misfits: Sequence[Misfit] = ()
    declared: Declarations = field(default_factory=Declarations)

    def without(self, reasons: Mapping[int, str], is_text: bool = False) -> "Log":
        """The log with these rows left out as misfits."""
        if not reasons:
            return self
        kept = bytes(row not in reasons for row in range(self.table.rows))
        files, lines = (array("i", compress(values, kept)) for values in (self.files, self.lines))
        columns = [cells.select(kept, place_in(self.paths, files, lines)) for cells in self.table.columns]
        misfits = [Misfit(self.files[row], self.lines[row], why, is_text) for row, why in reasons.items()]
        table = replace(self.table, columns=columns, rows=len(lines), parts=self.table.parts and files)
        return replace(self, table=table, files=files, lines=lines, misfits=sorted([*self.misfits, *misfits]))

    def with_answers(self, target: Cells, are_words: bool, cure: str = "") -> "Log":
        """The log without rows whose target is missing. Unless answers `are_words`, so is ? or ovf."""
        if target.distinct is not None and (are_words or target.words):
            missing = {entry for entry, cell in enumerate(target.distinct) if category_in(cell) is None}
        else:
            missing = set(compress(range(len(target.numbers)), map(math.isnan, target.numbers)))
        reason = f"column {target.name!r} holds a missing value, but every row needs its answer{cure}"
        return self.without(dict.fromkeys(target.rows_of(missing.difference(target.words)), reason))

    def notes(self) -> list[str]:
        """What the user should be told of lines that were left out. More than a few are an error."""
        self.require_few_misfits()
        places = []
        for file, misfits in groupby(self.misfits[:_LINES_LISTED], lambda misfit: misfit.file):
            places.append(f"{', '.join(str(misfit.line) for misfit in misfits)} of {self.paths[file]}")
        more = f", and {len(self.misfits) - _LINES_LISTED:,} more" * (len(self.misfits) > _LINES_LISTED)
        verb = "does not fit: line" if len(self.misfits) == 1 else "do not fit: lines"
        note = f"Left out {counted(len(self.misfits), 'line')} that {verb} {'; '.join(places)}{more}."
        return [note] if places else []

    def in_step(self, answers: Iterable[str]) -> Iterable[str]:
        """The answer for each row, with an empty one in the place of each misfit."""
        if not self.misfits:
            return answers
        gaps = ((misfit.file, misfit.line, "") for misfit in self.misfits)
        return (answer for *_, answer in heapq.merge(zip(self.files, self.lines, answers, strict=True), gaps))

    def require_few_misfits(self) -> None:
        faults = 0
        for file, group in groupby(self.misfits, lambda misfit: misfit.file):
            misfits = list(group)
            lines = self.lines[bisect(self.files, file - 1) : bisect(self.files, file)]
            banners = Counter(bisect(lines, misfit.line) for misfit in misfits if misfit.is_text)
            own = len(misfits) - banners.total() + sum(-(-size // _BANNER_LINES) for size in banners.values())
            faults += own
            if own > few(len(lines)) or 8 * faults > self.table.rows:
                first = min(misfits, key=lambda misfit: misfit.is_text)
                raise InputError(
                    f"{self.paths[file]}, line {first.line}: {first.reason}. With {len(misfits):,} of "
                    f"{len(misfits) + len(lines):,} lines that do not fit, too many would be left out"
                )


def few(rows: int) -> int:
    """How many of a file's lines may be left out."""
    return max(3, rows // 20)


def place_in(paths: Sequence[str], files: Sequence[int], lines: Sequence[int]) -> Place:
    return lambda row: f"{paths[files[row]]}, line {lines[row]}"


def chunk_rows(width: int) -> int:
    return max(_CHUNK_CELLS // width, _FEWEST_CHUNK_ROWS)


def collect_log(
    path: str, names: Sequence[str] | None, parsers: Sequence[Parser], chunks: Iterator[Chunk]
) -> Log:
    """The log of one file, which has a parser for each column."""
    check_size(path, 0, len(parsers))
    files, lines = array("i"), array("i")
    named = enumerate(zip(names or default_names(len(parsers)), parsers, strict=True))
    place = place_in([path], files, lines)
    collectors = [Collector(name or f"unnamed_{at}", place, parse) for at, (name, parse) in named]
    for line_numbers, columns in chunks:
        lines.extend(line_numbers)
        check_size(path, len(lines), len(parsers))
        for collector, cells in zip(collectors, columns, strict=False):
            collector.extend(cells)
    files += array("i", [0]) * len(lines)
    table = Table(
        path, [_inf_as_missing(each.finish()) for each in collectors], len(lines), names is not None
    )
    return Log(table, [path], files, lines)


def _inf_as_missing(cells: Cells) -> Cells:
    """A logger prints inf for a reading that failed."""
    if math.isfinite(sum(cells.numbers)) or not any(map(math.isinf, cells.numbers)):
        return cells
    return replace(cells, numbers=array("d", (math.nan if math.isinf(x) else x for x in cells.numbers)))
