"""One form for every kind of table: files, lists of rows, NumPy arrays and DataFrames."""

import operator
import os
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any

from pydgann.core.descent import MAX_ROWS
from pydgann.data.cell import loosely
from pydgann.data.cells import Cells, Place, collect
from pydgann.data.frames import frame_names, is_frame, series_of
from pydgann.data.limits import MAX_COLUMNS
from pydgann.errors import InputError, InputTypeError
from pydgann.wording import listing

ColumnKey = str | int  # a name, or a position from 0


@dataclass(frozen=True)
class Table:
    source: str  # what messages call it
    columns: list[Cells]
    rows: int
    named: bool  # False if the names are only x0, x1 and so on
    parts: "array[int] | None" = None  # if it was joined from several files or arrays, each row's

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, key: ColumnKey) -> int:
        """The position of the column that a user asked for."""
        if isinstance(key, str):
            found = match_names([key], self.names)[0]
            if found is not None:
                return found
        elif hasattr(key, "__index__") and -len(self.columns) <= key < len(self.columns):
            return operator.index(key) % len(self.columns)
        raise InputError(f"{self.source} has no column {key!r}; it has {listing(self.names)}")


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def require_distinct(source: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{source}: {count} columns are named {name!r}; give each its own name")


def match_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands in `names`. Case and spacing count only where they must."""
    exact, taken = {name: position for position, name in enumerate(names)}, set(wanted)
    require_distinct("the table", filter(taken.__contains__, names))
    spare = [(loosely(name), position) for position, name in enumerate(names) if name not in taken]
    rivals = Counter(key for key, _ in spare)
    loose = {key: position for key, position in spare if rivals[key] == 1}
    return [exact[name] if name in exact else loose.pop(loosely(name), None) for name in wanted]


def is_array(data: Any) -> bool:
    """Whether this is a NumPy array, a DataFrame, or anything else that NumPy can view."""
    return hasattr(data, "__array__")


def flat_row(data: Any) -> Sequence[Any] | None:
    """The cells, if this is one row on its own rather than a table of rows."""
    if isinstance(data, list | tuple):
        return data if data and (data[0] is None or isinstance(data[0], Real | str)) else None
    is_flat_array = getattr(data, "ndim", None) == 1 and hasattr(data, "tolist")
    return flat_row(data.tolist()) if is_flat_array else None


def as_table(data: Any, source: str = "X") -> Table:
    """A table from rows in Python."""
    if isinstance(data, Table):
        return data
    place = _row_of(source)
    if is_array(data):
        from pydgann.data import arrays

        data = data if is_frame(data) else arrays.plain(data)
        if len(data.shape) != 2:
            raise _not_rows(source, f"its shape is {data.shape}")
        check_size(source, *data.shape)
        names, series = (frame_names(data), series_of(data)) if is_frame(data) else (None, data.T)
        columns = [
            arrays.cells_of(name, place, values)
            for name, values in zip(names or default_names(len(series)), series, strict=True)
        ]
        return Table(source, columns, len(data), names is not None)

    rows = _sequence(source, data)
    check_size(source, len(rows), 0)
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | Mapping | Set) or not hasattr(kind, "__len__"):
            raise _not_rows(source, f"a row is of type {kind.__name__}")
    width = len(rows[0]) if rows else 0
    check_size(source, len(rows), width)
    if len(set(map(len, rows))) > 1:
        row = next(index for index, cells in enumerate(rows) if len(cells) != width)
        raise InputError(f"{place(row)}: expected {width} cells, but found {len(rows[row])}")
    named = zip(default_names(width), zip(*rows, strict=True), strict=True)
    return Table(source, [collect(name, place, cells) for name, cells in named], len(rows), False)


def as_columns(data: Any, source: str, rows: int) -> tuple[list[Cells], bool]:
    """Targets or groups: their columns, and whether they came as a flat sequence. Cells keep their type."""
    if isinstance(data, Table):
        return data.columns, len(data.columns) == 1
    if is_frame(data):
        names = frame_names(data)
        by_column = [_sequence(source, series) for series in series_of(data)]
        values: Sequence[Any] = list(zip(*by_column, strict=True)) or [()] * len(data)
    else:
        name = getattr(data, "name", None)
        names = [name] if isinstance(name, str) and name else None
        values = _sequence(source, data)
    if len(values) != rows:
        raise InputError(f"X has {rows:,} rows, but {source} has {len(values):,}")
    if not values or isinstance(values[0], str | bytes) or not hasattr(values[0], "__len__"):
        return [collect(names[0] if names else source, _row_of(source), values)], True
    table = as_table(values, source)
    names = names or [f"{source.lower()}{position}" for position in range(len(table.columns))]
    return [replace(column, name=name) for column, name in zip(table.columns, names, strict=True)], False


def as_column(data: Any, source: str, rows: int) -> Cells:
    columns, _ = as_columns(data, source, rows)
    if len(columns) != 1:
        raise InputError(f"{source} must have one entry for each row, not {len(columns)}")
    return columns[0]


def _sequence(source: str, data: Any) -> Sequence[Any]:
    if is_array(data):
        from pydgann.data import arrays

        data = arrays.as_objects(arrays.plain(data))
    if isinstance(data, str | bytes | os.PathLike | Mapping | Set) or not isinstance(data, Iterable):
        raise InputTypeError(
            f"{source} must be a list, a NumPy array or a DataFrame, not {type(data).__name__}"
        )
    if hasattr(data, "tocsr"):
        raise InputTypeError(f"{source} is a sparse matrix; pass {source}.toarray()")
    return data if isinstance(data, list | tuple | range) else list(islice(data, MAX_ROWS + 1))


def _row_of(source: str) -> Place:
    return lambda row: f"{source}, row {row}"


def _not_rows(source: str, reason: str) -> InputError:
    return InputError(
        f"{source} must be rows of cells, but {reason}. Write one row as [[1, 2]], one column as [[1], [2]]"
    )


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more than {MAX_ROWS:,} rows, which is the limit")
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
