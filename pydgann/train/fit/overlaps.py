"""Recordings that share samples. One that trains must share none with one that judges."""

from array import array
from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count

from pydgann.core.stream import Recordings

_EXCERPT = 12  # samples
_FEWEST_VALUES = 6  # in an excerpt, so that chance or silence cannot explain a match


def apart_from(windows: Recordings, training: Iterable[int], validation: Iterable[int]) -> list[int]:
    """The training windows that overlap none of the others."""
    held, length = sorted(windows.starts[row] for row in validation), windows.lengths[0]
    starts = ((row, windows.starts[row]) for row in training)
    return [row for row, start in starts if bisect(held, start - length) == bisect_left(held, start + length)]


def overlapping(recordings: Recordings) -> Iterator[tuple[int, int]]:
    """Pairs of which one holds an excerpt of the other, as shifted copies and ready-cut windows do."""
    samples = recordings.samples
    columns = (array("i", samples.column(index)) for index in range(samples.columns))
    column = max(columns, key=lambda each: len(set(each[:: 1 + len(each) // 1000])))
    owners: dict[bytes, int] = {}
    for row, (start, length) in enumerate(zip(recordings.starts, recordings.lengths, strict=True)):
        own = column[start : start + length]
        for middle in (length // 4, 3 * length // 4, own.index(max(own))):
            first = max(0, min(middle - _EXCERPT // 2, length - _EXCERPT))
            excerpt = own[first : first + _EXCERPT]
            if len(excerpt) == _EXCERPT and len(set(excerpt)) >= _FEWEST_VALUES:
                owners.setdefault(excerpt.tobytes(), row)
    openings = {tuple(array("i", excerpt)[:3]) for excerpt in owners}
    for at in compress(
        count(), map(openings.__contains__, zip(column, column[1:], column[2:], strict=False))
    ):
        if (owner := owners.get(column[at : at + _EXCERPT].tobytes())) is not None:
            yield owner, bisect(recordings.starts, at) - 1


def first_linked(size: int, pairs: Iterable[Sequence[int]]) -> list[int]:
    """For each number below `size`, the lowest that a chain of these pairs links it to."""
    parents = list(range(size))

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = member = parents[parents[member]]
        return member

    for pair in pairs:
        first, second = sorted(map(root, pair))
        parents[second] = first
    return list(map(root, range(size)))
