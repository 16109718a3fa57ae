"""Tells whether many whole numbers in a target are amounts, or the codes of classes.

Rows with neighbouring amounts are about as alike as rows with the same amount. Rows with neighbouring codes
are no more alike than any two rows. So this compares the distances between such pairs, as a variogram does.
"""

import math
import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, filterfalse, islice
from operator import ne, sub
from statistics import NormalDist, correlation, fmean, stdev

from pydgann.data.cells import Cells

_SAMPLE_ROWS, _SAMPLE_CELLS = 2048, 200_000
_FEWEST_ROWS_EACH = 4  # to sample for each value, however wide the table
_FEWEST_REPEATED = 8  # values that have several rows
_SIGNIFICANT = 4  # standard errors
_CHANCE_OF_TREND = 0.001
# The order of the values: 1 if neighbours are as alike as equals are, and 0 if they are like any others.
_ORDERED, _UNORDERED = 2 / 3, 1 / 4


def task_shown_by(inputs: Sequence[Cells], target: Sequence[float]) -> str | None:
    """Gives "numbers" or "classes", or None for a table that reads both ways."""
    chance = random.Random(0)
    values, groups = _sampled_rows(target, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(inputs)), chance)
    repeated = [place for place, rows in enumerate(groups) if len(rows) > 1]
    if len(repeated) < _FEWEST_REPEATED:
        return "numbers"
    space = _Space(inputs, [row for rows in groups for row in rows])

    def distances(nearest: int, farthest: int) -> list[float]:
        """For each value, the mean distance to rows whose values are this many places away from it."""
        means = []
        for place in repeated:
            others = [at for at in range(len(groups)) if nearest <= abs(at - place) <= farthest]
            rows = list(islice(cycle(groups[place]), max(len(groups[place]), _FEWEST_ROWS_EACH)))
            partners = ([other for other in groups[chance.choice(others)] if other != row] for row in rows)
            means.append(fmean(map(space.distance, rows, map(chance.choice, partners))))
        return means

    same, adjacent, anywhere = distances(0, 0), distances(1, 1), distances(1, len(groups))
    if not _exceeds(adjacent, same):  # no value has rows of its own kind
        return "numbers"
    likeness, order = fmean(anywhere) - fmean(same), fmean(anywhere) - fmean(adjacent)
    if order >= _ORDERED * likeness:
        return "numbers"
    if values[-1] - values[0] < len(values):  # an unbroken run, as when classes are numbered
        return "classes" if abs(values[0]) <= 1 and order <= _UNORDERED * likeness else None
    # Settings or specimens that are measured again also give each amount rows of its own kind.
    return "numbers" if space.has_trend(groups) else None


def _sampled_rows(
    target: Sequence[float], count: int, chance: random.Random
) -> tuple[list[float], list[list[int]]]:
    """The values in order, and some rows of each: about `count` in all."""
    rows_of = defaultdict(list)
    for row, value in enumerate(target):
        rows_of[value].append(row)
    values, each = sorted(rows_of), max(count // len(rows_of), _FEWEST_ROWS_EACH)
    return values, [chance.sample(rows_of[value], min(each, len(rows_of[value]))) for value in values]


class _Space:
    """Where some rows lie. Numbers count by rank, so that no unit or outlier sways a distance."""

    def __init__(self, inputs: Sequence[Cells], rows: list[int]) -> None:
        self._ranks: dict[int, list[float]] = {row: [] for row in rows}
        self._categories: dict[int, list[int]] = {row: [] for row in rows}
        for cells in inputs:
            entries = rows if cells.codes is None else [cells.codes[row] for row in rows]
            if cells.words:
                for row, entry in zip(rows, entries, strict=True):
                    self._categories[row].append(entry)
            else:
                for row, rank in zip(rows, _ranks([float(cells.numbers[e]) for e in entries]), strict=True):
                    self._ranks[row].append(rank)

    def distance(self, a: int, b: int) -> float:
        """Two ranks differ by a third on average, and so do two categories."""
        mismatches: int = sum(map(ne, self._categories[a], self._categories[b]))
        return math.fsum(map(abs, map(sub, self._ranks[a], self._ranks[b]))) + mismatches / 3

    def has_trend(self, groups: list[list[int]]) -> bool:
        """Whether some column rises or falls from the first group to the last, by more than chance would."""
        means = [map(fmean, zip(*(self._ranks[row] for row in rows), strict=True)) for rows in groups]
        columns = [column for column in zip(*means, strict=True) if len(set(column)) > 1]
        strongest = max((abs(correlation(column, range(len(groups)))) for column in columns), default=0)
        chance = 2 * NormalDist().cdf(-strongest * math.sqrt(len(groups) - 1))
        return chance * max(len(columns), 1) < _CHANCE_OF_TREND


def _ranks(numbers: list[float]) -> list[float]:
    """From 0 to 1. Ties share a rank, and a missing number takes the middle one."""
    known = sorted(filterfalse(math.isnan, numbers))
    return [
        0.5 if math.isnan(x) else (bisect_left(known, x) + bisect_right(known, x)) / (2 * len(known))
        for x in numbers
    ]


def _exceeds(larger: list[float], smaller: list[float]) -> bool:
    """A paired t-test."""
    differences = list(map(sub, larger, smaller))
    return bool(fmean(differences) > _SIGNIFICANT * stdev(differences) / math.sqrt(len(differences)))
