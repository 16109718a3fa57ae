"""Reads rows for a model that exists: columns are matched by name where there are names, else by position."""

import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from pydgann.core.encoding import InputType, Readings
from pydgann.data.cell import loosely
from pydgann.data.cells import Cells, collect
from pydgann.data.frames import frame_names, is_frame, labels_of
from pydgann.data.readings import pack, table_readings
from pydgann.data.schema import Schema
from pydgann.data.table import as_table, default_names, is_array, match_names
from pydgann.errors import InputError
from pydgann.wording import listing

Chunk = tuple[Readings, int, int]  # and the rows of it to start and to stop at

_CHUNK_CELLS = 32_768  # so that every pass over a chunk stays in the processor's cache
_FEWEST_CHUNK_ROWS = 64
_ROW_TYPES = {list, tuple}


def read_readings(schema: Schema, X: Any) -> Readings:
    """All the readings of X, a column after another."""
    columns = model_columns(schema, X)
    return table_readings(schema, columns, len(columns[0]))


def model_columns(schema: Schema, X: Any) -> list[Cells]:
    """The columns of X that the model reads, in its order and under its names."""
    table = as_table(X)
    if table.rows == 0 and not table.named:
        return [collect(column.name, str, ()) for column in schema.columns]
    names = _names_for(schema, X) if is_frame(X) else table.names if table.named else None
    positions = find_columns(schema, table.source, names, len(table.columns))
    named = zip(positions, schema.columns, strict=True)
    return [replace(table.columns[position], name=column.name) for position, column in named]


def _names_for(schema: Schema, frame: Any) -> list[str] | None:
    """A frame's names. Labels 0, 1 and so on are names too, in any order, if they are the model's."""
    names = frame_names(frame)
    labels = names or list(map(str, range(frame.shape[1])))
    wanted = {column.name for column in schema.columns}
    if wanted.issubset(labels):
        return labels
    # A model that was trained on those labels in their first order knows them as x0, x1 and so on.
    made_up = [f"x{label}" for label in labels]
    in_training = set(default_names(len(wanted) + len(schema.left_out)))
    return made_up if wanted.issubset(made_up) and set(made_up) in (wanted, in_training) else names


def goes_by_name(schema: Schema, names: Sequence[str]) -> bool:
    """False only if the model's names were made up for it, and the table has none of them."""
    wanted = {column.name for column in schema.columns}
    made_up = default_names(len(wanted) + len(schema.left_out) + 1)
    return not (wanted.issubset(made_up) and wanted.isdisjoint(map(loosely, names)))


def find_columns(schema: Schema, source: str, names: Sequence[str] | None, width: int) -> Sequence[int]:
    """Where the schema's columns stand in a table."""
    wanted = [column.name for column in schema.columns]
    if names is not None and names != wanted and goes_by_name(schema, names):
        found = match_names(wanted, names)
        absent = [name for name, position in zip(wanted, found, strict=True) if position is None]
        if absent:
            raise InputError(f"{source} lacks the model's column {listing(absent)}; it has {listing(names)}")
        return [position for position in found if position is not None]
    if width == len(wanted):
        return range(width)
    if width == len(wanted) + len(schema.left_out):
        return sorted(set(range(width)).difference(schema.left_out))
    raise InputError(f"{source} has {width} columns, but the model takes {len(wanted)}: {listing(wanted)}")


class RowReader:
    """Reads rows in chunks for prediction, with short cuts for those that are plainly numbers."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._missing = schema.missing_word
        self._width = len(schema.columns)
        names = [column.name for column in schema.columns]
        self._labels_in_order = (
            [names, list(range(self._width))] if names == default_names(self._width) else [names]
        )
        self._categories = [
            (position, {category: index for index, category in enumerate(column.categories)})
            for position, column in enumerate(schema.columns)
            if column.categories is not None
        ]
        self._is_numeric = not self._categories
        are_floats = self._is_numeric and schema.input_type == InputType.FLOAT
        self._pack_floats = struct.Struct(f"={self._width}f").pack if are_floats else None
        self._chunk_rows = max(_CHUNK_CELLS // max(self._width, 1), _FEWEST_CHUNK_ROWS)

    def lone_row(self, X: Any) -> Sequence[Any] | None:
        """The row of X, if it is a list or an array of just one."""
        row: Sequence[Any] | None = None
        if type(X) in _ROW_TYPES and len(X) == 1 and type(X[0]) in _ROW_TYPES:
            row = X[0]
        elif type(X).__name__ == "ndarray" and X.shape == (1, self._width) and X.dtype.kind in "biufUO":
            row = X.tolist()[0]
        return row

    def packed_row(self, row: Sequence[Any]) -> bytes | None:
        """The readings of a row that has just the model's columns, if its cells need no mending."""
        if self._pack_floats:
            try:
                return self._pack_floats(*row)
            except (struct.error, OverflowError):
                return None
        if len(row) != self._width:
            return None
        cells = list(row)
        for position, index_of in self._categories:
            cells[position] = index_of.get(cells[position]) if isinstance(cells[position], str) else None
        return pack(cells, self._schema.input_type, self._missing)

    def chunks(self, X: Any) -> Iterator[Chunk]:
        block = self._numeric_block(X) if self._is_numeric and is_array(X) else None
        if block is not None:
            yield from self._block_chunks(X, block)
            return
        packed = self._packed(X) if self._is_numeric and type(X) in _ROW_TYPES else None
        readings = packed or read_readings(self._schema, X)
        for start in range(0, readings.rows, self._chunk_rows):
            yield readings, start, min(start + self._chunk_rows, readings.rows)

    def _block_chunks(self, X: Any, block: Any) -> Iterator[Chunk]:
        from pydgann.data import arrays

        for start in range(0, len(block), self._chunk_rows):
            chunk = arrays.readings_of(
                block[start : start + self._chunk_rows], self._schema.input_type, self._missing
            )
            if chunk is None:
                # The long way round names the cell that the input type cannot hold.
                yield read_readings(self._schema, X), start, len(block)
                return
            yield chunk, 0, chunk.rows

    def _numeric_block(self, X: Any) -> Any:
        """The model's columns as one NumPy array, if they are all numbers."""
        from pydgann.data import arrays

        names = None
        if not is_frame(X):
            X = arrays.plain(X)
        elif labels_of(X) not in self._labels_in_order:  # matching them would be most of the work for one row
            names = _names_for(self._schema, X)
        if len(shape := X.shape) != 2:
            return None
        positions = find_columns(self._schema, "X", names, shape[1])
        return arrays.numeric_block(X, positions, is_short=shape[0] <= self._chunk_rows)

    def _packed(self, rows: Sequence[Any]) -> Readings | None:
        if not set(map(type, rows)) <= _ROW_TYPES or set(map(len, rows)) != {self._width}:
            return None
        words = array("i")
        for start in range(0, len(rows), self._chunk_rows):
            cells = list(chain.from_iterable(rows[start : start + self._chunk_rows]))
            packed = pack(cells, self._schema.input_type, self._missing)
            if packed is None:
                return None
            words.frombytes(packed)
        return Readings(words, len(rows), self._width, by_row=True)
