"""Reads rows for a model that exists: columns are matched by name where there are names, else by position."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from pydgann.core.encoding import Readings
from pydgann.data.readings import pack, table_readings
from pydgann.data.schema import Schema
from pydgann.data.table import as_table, default_names, frame_names, is_array, is_frame, listing, match_names
from pydgann.errors import InputError

Chunk = tuple[Readings, int, int]  # and the rows of it to start and to stop at

_CHUNK_CELLS = 32_768  # so that every pass over a chunk stays in the processor's cache
_FEWEST_CHUNK_ROWS = 64
_ROW_TYPES = {list, tuple}


def read_readings(schema: Schema, X: Any) -> Readings:
    """All the readings of X, a column after another."""
    table = as_table(X)
    if table.rows == 0 and not table.named:
        return Readings(memoryview(b"").cast("i"), 0, len(schema.columns))
    positions = find_columns(schema, table.source, table.names if table.named else None, len(table.columns))
    return table_readings(schema, [table.columns[position] for position in positions], table.rows)


def find_columns(schema: Schema, source: str, names: Sequence[str] | None, width: int) -> Sequence[int]:
    """Where the schema's columns stand in a table."""
    wanted = [column.name for column in schema.columns]
    left_out = set(schema.left_out)
    in_x = [position for position in range(len(wanted) + len(left_out)) if position not in left_out]
    if names is not None:
        found = match_names(wanted, names)
        absent = [name for name, position in zip(wanted, found, strict=True) if position is None]
        if not absent:
            return [position for position in found if position is not None]
        if absent != wanted or not set(wanted) <= set(default_names(len(wanted) + len(left_out) + 1)):
            raise InputError(f"{source} lacks the model's column {listing(absent)}; it has {listing(names)}")
    if width == len(wanted):
        return range(width)
    if width == len(wanted) + len(left_out):
        return in_x
    raise InputError(f"{source} has {width} columns, but the model takes {len(wanted)}: {listing(wanted)}")


class RowReader:
    """Reads rows in chunks for prediction, with short cuts for those that are plainly numbers."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._width = len(schema.columns)
        self._is_numeric = self._width > 0 and all(column.categories is None for column in schema.columns)
        self._chunk_rows = max(_CHUNK_CELLS // max(self._width, 1), _FEWEST_CHUNK_ROWS)

    def lone_row(self, X: Any) -> bytes | None:
        """The readings of X, if it is a list or an array of just one row, of numbers that fit."""
        if not self._is_numeric:
            return None
        if type(X) in _ROW_TYPES:
            if len(X) == 1 and type(X[0]) in _ROW_TYPES and len(X[0]) == self._width:
                return pack(X[0], self._schema.input_type)
        elif type(X).__name__ == "ndarray" and X.shape == (1, self._width) and X.dtype.kind in "biuf":
            return pack(X.tolist()[0], self._schema.input_type)
        return None

    def chunks(self, X: Any) -> Iterator[Chunk]:
        readings = None
        if self._is_numeric and is_array(X):
            from pydgann.data import arrays

            block = self._numeric_block(X)
            if block is not None:
                for start in range(0, len(block), self._chunk_rows):
                    chunk = arrays.readings_of(
                        block[start : start + self._chunk_rows], self._schema.input_type
                    )
                    if chunk is None:
                        read_readings(self._schema, X)  # raises, naming the cell
                    assert chunk is not None
                    yield chunk, 0, chunk.rows
                return
        elif self._is_numeric and type(X) in _ROW_TYPES:
            readings = self._packed(X)
        readings = readings or read_readings(self._schema, X)
        for start in range(0, readings.rows, self._chunk_rows):
            yield readings, start, min(start + self._chunk_rows, readings.rows)

    def _numeric_block(self, X: Any) -> Any:
        """The model's columns as one NumPy array, if they are all numbers."""
        from pydgann.data import arrays

        X = X if is_frame(X) else arrays.plain(X)
        if X.ndim != 2:
            return None
        positions = find_columns(self._schema, "X", frame_names(X) if is_frame(X) else None, X.shape[1])
        if list(positions) != list(range(X.shape[1])):
            X = X.take(positions, axis=1)
        block = arrays.plain(X.to_numpy() if is_frame(X) else X)
        return block if arrays.is_numeric(block.dtype) else None

    def _packed(self, rows: Sequence[Any]) -> Readings | None:
        if not set(map(type, rows)) <= _ROW_TYPES or set(map(len, rows)) != {self._width}:
            return None
        words = array("i")
        for start in range(0, len(rows), self._chunk_rows):
            cells = list(chain.from_iterable(rows[start : start + self._chunk_rows]))
            packed = pack(cells, self._schema.input_type)
            if packed is None:
                return None
            words.frombytes(packed)
        return Readings(words, len(rows), self._width, by_row=True)
