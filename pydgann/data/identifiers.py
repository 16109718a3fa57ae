"""Spots columns that tell which row this is, or when: a model would learn the log from them, not the task."""

import math
import operator
import re
from collections.abc import Sequence
from itertools import filterfalse, islice

from pydgann.data.cell import is_timestamp
from pydgann.data.cells import Cells

# Each is matched against a name in snake case.
_TIMESTAMP_NAME = re.compile(r"(.*_)?(timestamp|time_stamp|datetime|date_time)(_.*)?|date")
_CLOCK_NAME = re.compile(
    r"(.*_)?(time|uptime|elapsed|epoch|millis|micros)(_.*)?|(t|ts|ticks?|seconds|secs?|ms|us)(_(s|ms|us|ns|sec))?"
)
_ROW_NAME = re.compile(
    r"(.*_)?(id|uuid|serial)|unnamed(_\d+)?|n|no|nr|i|idx"
    r"|(index|row|line|record|sample|seq|sequence|frame|serial)(_(no|nr|num|number|index))?"
)
_RUN_NAME = re.compile(
    r"(.*_)?id|(run|session|trial|batch|subject|recording|experiment)(_(no|nr|num|number))?"
)

_ENOUGH_ROWS = 10
_SAMPLE = 20
_UNIX_TIME = 10**9  # September 2001, in seconds


def identifier_kind(cells: Cells) -> str | None:
    """What the column looks like, as a phrase, or None for a feature. Numbers need a telling name."""
    name = _snake_case(cells.name)
    words = list(islice(cells.words.values(), _SAMPLE))
    is_text = 2 * len(cells.words) > len(cells.numbers)
    if is_text and 2 * sum(map(is_timestamp, words)) > len(words):
        return "a timestamp"
    if len(cells) < _ENOUGH_ROWS:
        return None
    if _RUN_NAME.fullmatch(name) and _is_in_stretches(cells):
        return "the name of a run"
    if is_text:
        is_unique = len(cells.words) > max(0.9 * len(cells), _SAMPLE) or _ROW_NAME.fullmatch(name)
        starts_as_number = all(str(word).lstrip("-+($€£¥ ")[:1].isdigit() for word in words)
        is_amount = starts_as_number and not _ROW_NAME.fullmatch(name) and max(map(len, map(str, words))) < 16
        return "an identifier" if is_unique and 2 * len(cells.words) > len(cells) and not is_amount else None
    if _TIMESTAMP_NAME.fullmatch(name):
        return "a timestamp"
    first = cells.numbers[0]
    if (_CLOCK_NAME.fullmatch(name) or first >= _UNIX_TIME) and _mostly_rises(_known(cells)):
        return "a timestamp"
    if _ROW_NAME.fullmatch(name) and _is_serial(_known(cells), name):
        return "an identifier"
    return None


def is_suspect(cells: Cells) -> bool:
    """Whether a column that stays might yet be an identifier: by its name, or because it counts the rows."""
    if _RUN_NAME.fullmatch(_snake_case(cells.name)):
        return True
    if cells.words or len(cells) < 2 * _SAMPLE or not _always_rises(cells.numbers[:_SAMPLE].tolist()):
        return False
    return _always_rises(cells.row_numbers())


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _known(cells: Cells) -> list[float]:
    return list(filterfalse(math.isnan, cells.row_numbers()))


def _always_rises(numbers: Sequence[float]) -> bool:
    return all(map(operator.lt, numbers, islice(numbers, 1, None)))


def _mostly_rises(numbers: Sequence[float]) -> bool:
    """A clock may start again with each run, and a log may have its newest row first."""
    rises = sum(map(operator.lt, numbers, islice(numbers, 1, None)))
    falls = sum(map(operator.gt, numbers, islice(numbers, 1, None)))
    return max(rises, falls) >= max(9 * min(rises, falls), _ENOUGH_ROWS - 1)


def _is_serial(numbers: Sequence[float], name: str) -> bool:
    if not all(map(float.is_integer, numbers)):
        return False
    steps_of_one = list(map(operator.sub, islice(numbers, 1, None), numbers)).count(1.0)
    # A name as short as "n" may be a speed, so only counting gives it away.
    return steps_of_one >= 0.8 * len(numbers) or (len(name) > 1 and len(set(numbers)) == len(numbers))


def _is_in_stretches(cells: Cells) -> bool:
    """Whether there are several values, and each fills one stretch of several rows."""
    distinct, codes = cells.coded()
    return 1 < len(distinct) <= len(codes) // 2 and all(map(operator.le, codes, islice(codes, 1, None)))
