"""Spots columns that tell which row or run this is: a model would learn the log from them, not the task.

Dropping a real feature does more harm than keeping a clock, so numbers need both a telling name and the
behaviour to match. A doubtful column stays, as a suspect.
"""

import math
import operator
import re
from collections.abc import Sequence
from itertools import filterfalse, islice

from pydgann.data.cell import is_amount, is_timestamp
from pydgann.data.cells import Cells

TIMESTAMP, IDENTIFIER, RUN = "a timestamp", "an identifier", "the name of a run"

# Each is matched against a name in snake case.
_TIMESTAMP_NAME = re.compile(r"(.*_)?(time_?stamp|date_?time)(_.*)?|date")
_CLOCK_NAME = re.compile(
    r"((log|sample|unix|utc|local|sys|system|device|elapsed|up)_?)?"
    r"(time|elapsed|epoch|millis|micros|t|ts|ticks?|seconds|secs?|ms|us)(_(s|ms|us|μs|ns|secs?|seconds|min|utc))?"
)
_ROW_NAME = re.compile(
    r"(.*_)?(id|uuid|serial)|unnamed(_\d+)?|n|no|nr|i|idx"
    r"|(index|row|line|record|sample|seq|sequence|frame|serial)(_(no|nr|num|number|index))?"
)
_RUN_NAME = re.compile(
    r"(.*_)?id|(run|session|trial|batch|subject|recording|experiment)(_(no|nr|num|number))?"
)
_TEMPERATURE_NAMES = ("T", "Ts")

_ENOUGH_ROWS = 10
_SAMPLE = 20


def identifier_kind(cells: Cells) -> str | None:
    """TIMESTAMP, IDENTIFIER or RUN, or None for a feature."""
    name = _snake_case(cells.name)
    words = list(islice(cells.words.values(), _SAMPLE))
    is_text = 2 * len(cells.words) > len(cells.numbers)
    if is_text and 2 * sum(map(is_timestamp, words)) > len(words):
        return TIMESTAMP
    if len(cells) < _ENOUGH_ROWS:
        return None
    if _TIMESTAMP_NAME.fullmatch(name):
        return TIMESTAMP
    if _RUN_NAME.fullmatch(name) and _is_in_stretches(cells):
        return RUN
    if is_text and _ROW_NAME.fullmatch(name):
        return IDENTIFIER if 2 * len(cells.words) > len(cells) else None
    if is_text:
        is_unique = len(cells.words) > max(0.9 * len(cells), _SAMPLE)
        return IDENTIFIER if is_unique and not all(map(is_amount, words)) else None
    has_clock_name = _CLOCK_NAME.fullmatch(name) and cells.name not in _TEMPERATURE_NAMES
    if (has_clock_name or _is_unix_time(cells.numbers)) and _runs_one_way(_known(cells)):
        return TIMESTAMP
    return IDENTIFIER if _ROW_NAME.fullmatch(name) and _is_serial(_known(cells), name) else None


def is_suspect(cells: Cells) -> bool:
    """Whether a column that stays might yet be an identifier or a clock."""
    name = _snake_case(cells.name)
    if _RUN_NAME.fullmatch(name):
        return True
    if cells.words or len(cells) < 2 * _SAMPLE:
        return False
    if "time" in name:
        return _runs_one_way(_known(cells))
    return _always_rises(cells.numbers[:_SAMPLE]) and _always_rises(cells.row_numbers())


def may_number_rows(cells: Cells) -> bool:
    """Whether a column whose name tells nothing holds what an identifier or a clock would."""
    numbers = cells.row_numbers()
    never_repeats = all(map(float.is_integer, numbers)) and len(set(numbers)) == len(numbers)
    return len(numbers) > 2 and (_always_rises(numbers) or (never_repeats and len(numbers) >= _ENOUGH_ROWS))


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()))


def _known(cells: Cells) -> list[float]:
    return list(filterfalse(math.isnan, cells.row_numbers()))


def _is_unix_time(numbers: Sequence[float]) -> bool:
    """Whether both ends fall between 2008 and 2040, within a year, in seconds or a finer unit."""
    first, last = float(numbers[0]), float(numbers[-1])
    return any(
        1.2e9 < first / unit < 2.2e9 and abs(last - first) / unit < 3.2e7 for unit in (1, 1e3, 1e6, 1e9)
    )


def _always_rises(numbers: Sequence[float]) -> bool:
    return all(map(operator.lt, numbers, islice(numbers, 1, None)))


def _runs_one_way(numbers: Sequence[float]) -> bool:
    """Mostly so: a clock may start again with each run, and a log may have its newest row first."""
    rises = sum(map(operator.lt, numbers, islice(numbers, 1, None)))
    falls = sum(map(operator.gt, numbers, islice(numbers, 1, None)))
    return max(rises, falls) >= 9 * max(min(rises, falls), 1)


def _is_serial(numbers: Sequence[float], name: str) -> bool:
    if len(numbers) < _ENOUGH_ROWS or not all(map(float.is_integer, numbers)):
        return False
    steps_of_one = operator.countOf(map(operator.sub, islice(numbers, 1, None), numbers), 1)
    # A name as short as "n" may be a speed, so only counting gives it away.
    return steps_of_one >= 0.8 * len(numbers) or (len(name) > 1 and len(set(numbers)) == len(numbers))


def _is_in_stretches(cells: Cells) -> bool:
    """Whether there are several values, and each fills one stretch of several rows."""
    distinct, codes = cells.coded()
    return 1 < len(distinct) <= len(codes) // 2 and all(map(operator.le, codes, islice(codes, 1, None)))
