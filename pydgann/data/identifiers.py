"""Spots columns that may tell which row or run this is. From them a model would learn the log, not the task.

Text is plain enough to judge. Numbers are not: a counter, a clock and a swept input all rise row by row. So
such a column is only doubtful, and `fit` finds out whether it would change the result.
"""

import math
import operator
import re
from collections.abc import Sequence
from itertools import filterfalse, islice

from pydgann.data.cell import is_amount, is_timestamp
from pydgann.data.cells import Cells
from pydgann.data.table import Table
from pydgann.wording import option

TIMESTAMP, IDENTIFIER, RUN = "a timestamp", "an identifier", "the name of a run"

# Each is matched against a name in snake case. For numbers, a name only adds to the doubt.
_STAMP_NAME = re.compile(r"(.*_)?(time_?stamp|date_?time)(_.*)?|date")  # even in a shuffled table
_TIME_NAME = re.compile(
    r"(.*_)?(\w*time|time\w*|date|elapsed|epoch|millis|micros|ticks?|ts|seconds|secs?)(_.*)?|t|ms|us"
)
_ROW_NAME = re.compile(
    r"(.*_)?(id|uuid|serial)|unnamed(_\d+)?|idx|(index|row|line|record|sample|seq|frame)(_\w+)?"
)
_RUN_NAME = re.compile(
    r"(.*_)?id|(run|session|trial|batch|subject|recording|experiment)(_(no|nr|num|number))?"
)

_ENOUGH_ROWS = 10
_SAMPLE = 20
_SCREENED_ROWS = 64
_SHORTEST_RUN = 16  # a column that starts again sooner is the inner loop of a grid, and tells no time


def without_identifiers(
    table: Table, positions: list[int], trusted: set[int], notes: list[str]
) -> tuple[list[int], list[int]]:
    """The columns to learn from, and those that are in doubt."""
    kinds = {p: kind for p in positions if p not in trusted and (kind := text_kind(table.columns[p]))}
    for position, kind in kinds.items():
        hint = f"{option('group')} holds out whole runs, and " if kind == RUN else ""
        notes.append(
            f"Column {table.columns[position].name!r} looks like {kind}, so it was left out. "
            f"{hint}{option('keep')} learns from it."
        )
    positions = [position for position in positions if position not in kinds]
    doubtful = [p for p in positions if p not in trusted and is_doubtful(table.columns[p])]
    if doubtful and len(positions) > 1 and _is_grid([table.columns[p] for p in positions]):
        doubtful = []
    if doubtful == positions:  # then this is a sweep or a curve over time, and only a plain counter can go
        doubtful = [
            p for p in positions if counts_rows(table.columns[p]) or has_telling_name(table.columns[p])
        ]
        doubtful = (
            doubtful
            if doubtful != positions
            else [p for p in positions[:-1] if counts_rows(table.columns[p])]
        )
    return [position for position in positions if position not in doubtful], doubtful


def _is_grid(columns: Sequence[Cells]) -> bool:
    """Whether there are rows enough for every combination of values, as in a designed experiment."""
    combinations = 1
    for cells in columns:
        values = len(cells.coded()[0])
        combinations *= values
        if combinations > len(cells) or 2 * values > len(cells):
            return False
    return True


def text_kind(cells: Cells) -> str | None:
    """TIMESTAMP, IDENTIFIER or RUN for a column of text that is one, and otherwise None."""
    if 2 * len(cells.words) <= len(cells.numbers):
        return None
    name, words = _snake_case(cells.name), list(islice(cells.words.values(), _SAMPLE))
    if 2 * sum(map(is_timestamp, words)) > len(words):
        return TIMESTAMP
    if len(cells) < _ENOUGH_ROWS:
        return None
    if _RUN_NAME.fullmatch(name) and _is_in_stretches(cells):
        return RUN
    if _ROW_NAME.fullmatch(name) or _TIME_NAME.fullmatch(name):
        return IDENTIFIER if 2 * len(cells.words) > len(cells) else None
    is_unique = len(cells.words) > max(0.9 * len(cells), _SAMPLE)
    return IDENTIFIER if is_unique and not all(map(is_amount, words)) else None


def is_doubtful(cells: Cells) -> bool:
    """Whether a column of numbers behaves as a counter, a clock or the number of a run does."""
    if cells.words or len(cells) < _ENOUGH_ROWS:
        return False
    name = _snake_case(cells.name)
    if _STAMP_NAME.fullmatch(name) or (_RUN_NAME.fullmatch(name) and _is_in_stretches(cells)):
        return True
    first = _first_numbers(cells, _SCREENED_ROWS)
    if not is_ordered(first, lenient=True):  # which spares most columns a pass over all their rows
        return _numbers_shuffled_rows(cells, first)
    numbers = list(filterfalse(math.isnan, cells.row_numbers()))
    if not is_ordered(numbers):
        return False
    is_unix_time = any(1.2e9 < numbers[0] / unit < 2.2e9 for unit in (1, 1e3, 1e6, 1e9))
    return has_telling_name(cells) or is_unix_time or _ticks(numbers)


def has_telling_name(cells: Cells) -> bool:
    name = _snake_case(cells.name)
    return (
        any(pattern.fullmatch(name) for pattern in (_TIME_NAME, _ROW_NAME, _RUN_NAME)) and cells.name != "T"
    )


def counts_rows(cells: Cells) -> bool:
    numbers = cells.row_numbers()
    return numbers[0] in (0, 1) and all(map(operator.eq, numbers, range(int(numbers[0]), len(numbers) + 1)))


def is_ordered(numbers: Sequence[float], lenient: bool = False) -> bool:
    """Whether the numbers run one way, though they may start again now and then, as a clock does in each run.

    If `lenient`, numbers that never change pass too.
    """
    rises = sum(map(operator.lt, numbers, islice(numbers, 1, None)))
    falls = sum(map(operator.gt, numbers, islice(numbers, 1, None)))
    onward, back = max(rises, falls), min(rises, falls)
    return (lenient or onward >= 2) and onward >= (_SHORTEST_RUN - 1) * (back - lenient)


def may_number_rows(cells: Cells) -> bool:
    """Whether a column whose name tells nothing holds what an identifier or a clock would."""
    numbers = cells.row_numbers()
    never_repeats = all(map(float.is_integer, numbers)) and len(set(numbers)) == len(numbers)
    always_rises = all(map(operator.lt, numbers, islice(numbers, 1, None)))
    return len(numbers) > 2 and (always_rises or (never_repeats and len(numbers) >= _ENOUGH_ROWS))


def _ticks(numbers: Sequence[float]) -> bool:
    """Whether nearly all steps are of one size, give or take some jitter. A sorted reading's are not."""
    steps: list[float] = sorted(filter(None, map(abs, map(operator.sub, islice(numbers, 1, None), numbers))))
    short, usual, long = (steps[len(steps) * tenths // 10] for tenths in (1, 5, 8))
    if 2 * len(steps) < len(numbers):  # it stands still for stretches, as a setting also does
        return short == long == 1
    return usual / 2 <= short and long <= 2 * usual


def _numbers_shuffled_rows(cells: Cells, first: Sequence[float]) -> bool:
    """Whether no whole number repeats, and either the name says why or there are hardly any gaps."""
    if len(set(first)) < len(first) or not all(map(float.is_integer, first)):
        return False
    numbers = cells.row_numbers()
    if len(set(numbers)) < len(numbers) or len(numbers) < 2 * _SAMPLE:
        return False
    return has_telling_name(cells) or max(numbers) - min(numbers) < 1.5 * len(numbers)


def _first_numbers(cells: Cells, count: int) -> list[float]:
    entries = range(min(count, len(cells))) if cells.codes is None else cells.codes[:count]
    return list(filterfalse(math.isnan, (float(cells.numbers[entry]) for entry in entries)))


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()))


def _is_in_stretches(cells: Cells) -> bool:
    """Whether there are several values, and each fills one stretch of several rows."""
    distinct, codes = cells.coded()
    return 1 < len(distinct) <= len(codes) // 2 and all(map(operator.le, codes, islice(codes, 1, None)))
