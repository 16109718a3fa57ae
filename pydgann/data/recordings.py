"""Cuts a table of samples into examples: whole recordings, or the windows of a log."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, islice, pairwise
from operator import ne
from typing import Any, NamedTuple
from unicodedata import normalize

from pydgann.core.encoding import Readings
from pydgann.core.stream import Recordings, Stream
from pydgann.data.cell import category_in
from pydgann.data.cells import Cells, gather
from pydgann.data.prediction import read_readings
from pydgann.data.schema import Answer, Schema
from pydgann.data.stacks import is_stack, stacked
from pydgann.data.table import Table, as_columns, as_table, match_names
from pydgann.errors import InputError


class Cuts(NamedTuple):
    """Where the examples lie among the rows, once those are in `order`."""

    order: Sequence[int] | None  # None if no row has to move
    starts: list[int]
    lengths: list[int]

    @property
    def last_rows(self) -> list[int]:
        """Each example's last row in the table, which gives it its answer."""
        ends = [start + length - 1 for start, length in zip(self.starts, self.lengths, strict=True)]
        return ends if self.order is None else [self.order[end] for end in ends]

    def of(self, samples: Readings) -> Recordings:
        return Recordings(
            samples if self.order is None else samples.select(self.order), self.starts, self.lengths
        )


def run_numbers(cells: Cells, what: str = "group") -> "array[int]":
    """Each row's value as a number from 0, in order of appearance."""
    distinct, codes = cells.coded()
    runs: dict[str, int] = {}
    numbers = []
    for code, run in enumerate(map(category_in, distinct)):
        if run is None:
            place = cells.place(codes.index(code))
            raise InputError(f"{place}: the {what} is missing from column {cells.name!r}")
        numbers.append(runs.setdefault(normalize("NFKC", run), len(runs)))
    return gather("i", numbers, codes)


def combined(rows: int, *numberings: Sequence[int] | None) -> Sequence[int]:
    """Numbers the rows from 0, so that two are alike only if they are in every one of these."""
    given = [each for each in numberings if each is not None] or [array("i", [0]) * rows]
    if len(given) == 1:
        return given[0]
    number_of: dict[tuple[int, ...], int] = defaultdict(count().__next__)
    return array("i", map(number_of.__getitem__, zip(*given, strict=True)))


def _changes(values: Sequence[Any]) -> Iterable[int]:
    return compress(count(1), map(ne, values, islice(values, 1, None)))


def whole_recordings(runs: Sequence[int]) -> Cuts:
    """Each run is one example, even if its rows take turns with another's."""
    if not runs:
        return Cuts(None, [], [])
    starts, order = [0, *_changes(runs)], None
    if len({runs[start] for start in starts}) < len(starts):
        order = sorted(range(len(runs)), key=runs.__getitem__)
        starts = [0, *_changes([runs[row] for row in order])]
    return Cuts(order, starts, [end - start for start, end in pairwise([*starts, len(runs)])])


def windows(runs: Sequence[int], classes: Sequence[Any] | None, length: int, step: int) -> Cuts:
    """They start afresh wherever the run changes, or the class if it is known."""
    edges = sorted({0, *_changes(runs), *_changes(classes or ()), len(runs)})
    starts = [start for first, end in pairwise(edges) for start in range(first, end - length + 1, step)]
    return Cuts(None, starts, [length] * len(starts))


def require_one_answer(cuts: Cuts, answers: Sequence[Any], place: Cells, problem: str) -> None:
    """`place` is any column of the table."""
    order = cuts.order or range(len(answers))
    in_order = answers if cuts.order is None else [answers[row] for row in order]
    if stray := set(_changes(in_order)).difference(cuts.starts):
        raise InputError(
            f"{place.place(order[min(stray)])}: {problem} changes within a recording. Give each recording "
            "its own name or number, or cut a continuous log with --window (window= in Python)"
        )


class Examples:
    """The user's samples, as a model of recordings or windows reads them."""

    def __init__(self, schema: Schema, stream: Stream, X: Any) -> None:
        self._stream, self._is_stack = stream, is_stack(X)
        self._table = table = stacked(X) if self._is_stack else as_table(X)
        self._samples = read_readings(schema, table)
        own = None if self._is_stack else _run_column(schema, table)
        self._runs = combined(table.rows, table.parts, None if own is None else run_numbers(own, "recording"))
        lacks_column = schema.run_column and own is None and not (stream.step or self._is_stack)
        if lacks_column and max(self._cuts().lengths, default=0) > 2 * stream.length:
            raise InputError(
                f"{table.source} lacks the column {schema.run_column!r}, and is too long to be one recording"
            )

    def recordings(self) -> Recordings:
        return self._cuts().of(self._samples)

    def with_truth(self, answer: Answer, y: Any) -> tuple[Recordings, list[list[float]]]:
        """The examples that have one right answer, and a column of those for each target.

        y has an answer for each recording, or else for each row.
        """
        table, runs = self._table, max(self._runs, default=-1) + 1
        is_by_run = self._is_stack or (hasattr(y, "__len__") and len(y) == runs != table.rows)
        truth = answer.read_truth(answer.columns_of(as_columns(y, "y", runs if is_by_run else table.rows)[0]))
        classes = truth[0] if answer.class_labels and not is_by_run else None
        cuts = self._cuts(classes)
        if classes and not self._stream.step:
            require_one_answer(cuts, classes, table.columns[0], "the class")
        places = [self._runs[row] for row in cuts.last_rows] if is_by_run else cuts.last_rows
        return cuts.of(self._samples), [[column[place] for place in places] for column in truth]

    def _cuts(self, classes: Sequence[Any] | None = None) -> Cuts:
        length, step = self._stream.length, self._stream.step
        return windows(self._runs, classes, length, step) if step else whole_recordings(self._runs)


def _run_column(schema: Schema, table: Table) -> Cells | None:
    if schema.run_column is None or schema.run_position is None:
        return None
    [position] = match_names([schema.run_column], table.names) if table.named else [None]
    has_every_column = len(table.columns) == len(schema.columns) + len(schema.left_out)
    if position is None and has_every_column and not table.named:
        position = schema.run_position
    return None if position is None else table.columns[position]
