"""What the order of a table's rows says about them: which are copies, and which follow on from each other."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import gt, lt, sub

from pydgann.core.encoding import InputType
from pydgann.data.dataset import Dataset
from pydgann.data.identifiers import is_ordered
from pydgann.data.sampling import spread

_MOST_COMPARED_ROWS = 100_000  # of a class. A fold trains on so few of more that copies seldom meet
_COLUMNS_AT_ONCE = 8
_SAMPLE_PAIRS = 1000
_SCREENED_ROWS = 4096


def copies(dataset: Dataset, rows: list[int]) -> dict[int, int]:
    """The first of these rows that each later one repeats, unless chance would explain the repeats.

    In a table of few possible rows, such as a lookup, rows repeat by chance, and will again in the field.
    """
    if len(rows) > _MOST_COMPARED_ROWS:
        return {}
    columns = [dataset.readings.column(index) for index in range(dataset.readings.columns)]
    first_of = dict.fromkeys(rows, 0)
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        cells = (map(column.__getitem__, first_of) for column in columns[start : start + _COLUMNS_AT_ONCE])
        seen: dict[tuple[int, ...], int] = {}
        firsts = list(map(seen.setdefault, zip(first_of.values(), *cells, strict=True), first_of))
        sizes = Counter(firsts)
        first_of = {row: first for row, first in zip(first_of, firsts, strict=True) if sizes[first] > 1}
        if not first_of:
            return {}

    values = [Counter(map(column.__getitem__, rows)) for column in columns]
    by_chance = _pairs([len(rows)]) * math.prod(
        _pairs(each.values()) / _pairs([len(rows)]) for each in values
    )
    found = {row: first for row, first in first_of.items() if row != first}
    # Columns of categories may follow from one another, as a town's region does, and then repeat together.
    has_measurements = any(
        column.categories is None and len(each) > 8
        for column, each in zip(dataset.schema.columns, values, strict=True)
    )
    are_varied = has_measurements or len(rows) - len(found) > 4 * max(map(len, values))
    return found if are_varied and _pairs(Counter(first_of.values()).values()) > 10 * by_chance else {}


def _pairs(counts: Iterable[int]) -> int:
    return sum(count * (count - 1) // 2 for count in counts)


def sticky_columns(dataset: Dataset, classes: Sequence[list[int]]) -> set[int]:
    """The columns in which a row is more like the next than like another of its class, as in a log."""
    neighbours, strangers = [], []
    for rows in classes:
        count = min(len(rows) - 1, 1 + _SAMPLE_PAIRS * len(rows) // dataset.readings.rows)
        places = spread(count, len(rows) - 1) if count > 0 else ()
        for turn, at in enumerate(places):
            if rows[at + 1] == rows[at] + 1:
                neighbours.append(rows[at])
                strangers.append(rows[places[(turn * 7919 + count // 2) % count]])

    def is_sticky(column: Sequence[int]) -> bool:
        own = list(map(column.__getitem__, neighbours))
        near = list(map(abs, map(sub, own, (column[row + 1] for row in neighbours))))
        far = list(map(abs, map(sub, own, map(column.__getitem__, strangers))))
        wins, losses = sum(map(lt, near, far)), sum(map(gt, near, far))
        # Independent rows win half of the time, and two wins in three is a correlation of about 0.65.
        return wins > 2 * losses and wins - losses > 4 * math.sqrt(wins + losses)

    return {index for index in range(dataset.readings.columns) if is_sticky(dataset.readings.column(index))}


def is_swept(dataset: Dataset, column: int) -> bool:
    """Whether the column runs one way, as an input does that was set row by row."""
    words = array("i", dataset.readings.column(column)[:_SCREENED_ROWS])
    return is_ordered(array("f", words.tobytes()) if dataset.schema.input_type == InputType.FLOAT else words)


def answers_are_sticky(dataset: Dataset) -> bool:
    """Whether neighbouring rows have much the same answer, so that a clock alone would seem to explain it."""
    targets = dataset.targets
    if dataset.labels:
        by_chance = 1 - sum(count * count for count in Counter(targets).values()) / len(targets) ** 2
        return sum(a != b for a, b in pairwise(targets)) < len(targets) * by_chance / 2
    mean = math.fsum(targets) / len(targets)
    variation = math.fsum((value - mean) * (value - mean) for value in targets)
    return math.fsum((a - b) * (a - b) for a, b in pairwise(targets)) < variation
