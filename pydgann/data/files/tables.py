"""Reads a table from a file."""

import os
from array import array
from collections.abc import Collection
from itertools import islice

from pydgann.data.cells import Collector
from pydgann.data.files.delimited import open_csv
from pydgann.data.table import Table, check_size, default_names

_CHUNK_CELLS = 50_000


_FEWEST_CHUNK_ROWS = 64


def read_table(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    *,
    header: bool | None = None,
    expected: Collection[str] = (),
) -> Table:
    lines = array("i")

    def place(row: int) -> str:
        return f"{path}, line {lines[row]}"

    with open_csv(path, encoding, header=header, expected=expected) as file:
        names = file.header or default_names(file.width)
        collectors = [Collector(name or f"unnamed_{i}", place, file.parse) for i, name in enumerate(names)]
        while chunk := list(islice(file.rows, max(_CHUNK_CELLS // file.width, _FEWEST_CHUNK_ROWS))):
            check_size(str(path), len(lines) + len(chunk), file.width)
            line_numbers, rows = zip(*chunk, strict=True)
            lines.extend(line_numbers)
            for collector, cells in zip(collectors, zip(*rows, strict=True), strict=True):
                collector.extend(cells)
    columns = [collector.finish() for collector in collectors]
    # A separator at the end of every line makes a column with no name and no cells.
    while (
        lines and columns and not (file.header and names[len(columns) - 1]) and columns[-1].distinct == [""]
    ):
        columns.pop()
    return Table(str(path), columns, len(lines), file.header is not None)
