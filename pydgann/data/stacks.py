"""Recordings that come apart in Python, as a list of arrays, stacked into one table."""

from array import array
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, repeat
from typing import Any

from pydgann.data.cells import Cells, Collector, gather
from pydgann.data.table import Table, as_table, check_size, is_array, match_names
from pydgann.errors import InputError
from pydgann.wording import listing


def is_stack(X: Any) -> bool:
    """Whether X has three dimensions: recordings, samples and channels."""
    if is_array(X) and len(getattr(X, "shape", ())) != 1:
        return len(getattr(X, "shape", ())) == 3
    if not (isinstance(X, list | tuple) or is_array(X)) or not len(X):
        return False
    first = next(iter(X))
    if is_array(first):
        return len(getattr(first, "shape", ())) == 2
    return isinstance(first, list | tuple) and bool(first) and _is_row(first[0])


def _is_row(cells: Any) -> bool:
    return isinstance(cells, list | tuple) or len(getattr(cells, "shape", ())) == 1


def stacked(X: Any) -> Table:
    """All of the samples, with each recording as a part."""
    recordings = list(X)
    lengths = [len(each) if hasattr(each, "__len__") else 0 for each in recordings]
    if not all(lengths) or not lengths:
        raise InputError(f"X[{lengths.index(0)}] has no samples" if lengths else "X has no recordings")
    starts = [0, *accumulate(lengths)]
    check_size("X", starts[-1], 0)

    def place(row: int) -> str:
        index = bisect(starts, row) - 1
        return f"X[{index}], row {row - starts[index]}"

    shapes = {each.shape[1:] if type(each).__name__ == "ndarray" else None for each in recordings}
    if len(shapes) == 1 and None not in shapes:
        from pydgann.data import arrays

        table = as_table(arrays.joined(recordings))
    else:
        table = _joined([as_table(each, f"X[{index}]") for index, each in enumerate(recordings)])
    parts = array("i", chain.from_iterable(map(repeat, range(len(lengths)), lengths)))
    return replace(table, columns=[replace(cells, place=place) for cells in table.columns], parts=parts)


def _joined(tables: Sequence[Table]) -> Table:
    first = tables[0]
    collectors = [Collector(cells.name, cells.place) for cells in first.columns]
    for table in tables:
        found = match_names(first.names, table.names)
        if None in found or len(found) != len(table.columns):
            raise InputError(
                f"{table.source} has the channels {listing(table.names)}, but X[0] has {listing(first.names)}"
            )
        for collector, position in zip(collectors, found, strict=True):
            collector.append(table.columns[position or 0])
    return Table("X", [each.finish() for each in collectors], sum(each.rows for each in tables), first.named)


def for_each_sample(cells: Cells, parts: "array[int]") -> Cells:
    """A column with a cell for each recording, repeated for each of its samples."""
    spread = replace(cells, place=lambda row: cells.place(parts[row]))
    if cells.codes is not None:
        return replace(spread, codes=gather("i", cells.codes, parts))
    cells.require_numbers()
    return replace(spread, numbers=array("d", map(list(cells.row_numbers()).__getitem__, parts)))
