"""Everything that needs NumPy. It is imported only once a user has passed an array or a DataFrame."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pydgann.core.encoding import InputType, Readings
from pydgann.data.cells import Cells, Place, collect
from pydgann.data.frames import CATEGORY, declared_kind, is_pandas, is_polars, series_of
from pydgann.errors import InputTypeError

_INTEGER_TYPES = {InputType.UINT8: np.uint8, InputType.INT16: np.int16, InputType.INT32: np.int32}


def plain(data: Any) -> Any:
    """An array or a series as an ordinary array, in which masked cells are missing and durations seconds."""
    if hasattr(data, "mask") and isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), plain(data.data).astype(object))
    if hasattr(data, "chunks") and declared_kind(data) == CATEGORY:
        data = data.cast(data.type.value_type)  # or Arrow would give a null the value of some category
    values = np.asarray(data)
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values


def numeric_block(data: Any, positions: Sequence[int], is_short: bool) -> Any:
    """These columns of a frame or an ordinary array as one array, if they are all plainly numbers."""
    if is_polars(data) and all(dtype.is_float() or dtype.is_signed_integer() for dtype in data.dtypes):
        data = data.to_numpy()
    if not isinstance(data, np.ndarray) and not is_pandas(data):
        # A column at a time, as converting the whole frame would give all columns one type.
        columns = list(map(plain, map(series_of(data).__getitem__, positions)))
        return np.array(columns).T if all(is_numeric(column.dtype) for column in columns) else None
    if list(positions) != list(range(data.shape[1])):
        data = data.take(positions, axis=1)
    if not isinstance(data, np.ndarray):
        # Other types would make an array of objects. For a short frame, that costs less than asking.
        if not is_short and not all(dtype.kind in "iuf" for dtype in data.dtypes):
            return None
        data = data.to_numpy()
    return data if is_numeric(data.dtype) else None


def joined(recordings: Sequence[Any]) -> Any:
    return np.concatenate(recordings)


def is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def as_objects(values: Any) -> Any:
    """The array as nested lists of Python's own types."""
    if values.dtype.kind == "c":
        raise InputTypeError("complex numbers cannot be used; pass their real and imaginary parts")
    return (values.astype(str) if values.dtype.kind in "SM" else values).tolist()


def cells_of(name: str, place: Place, values: Any) -> Cells:
    """The cells of a series, or of one column of an array."""
    if is_pandas(values) and declared_kind(values) == CATEGORY:
        codes, categories = values.factorize(use_na_sentinel=False)
        entries = collect(name, place, list(categories))
        row_codes = array("i", codes.astype(np.int32).tobytes())
        return replace(entries, distinct=list(categories), codes=row_codes)
    cells = plain(values)
    return (
        Cells(name, place, cells, {}) if is_numeric(cells.dtype) else collect(name, place, as_objects(cells))
    )


def whole_extent(numbers: Any) -> float | None:
    """The largest magnitude, if every number that is not missing is whole."""
    known = numbers[~np.isnan(numbers)].astype(np.float64)
    return float(np.abs(known).max(initial=0)) if (known == np.rint(known)).all() else None


def words_of(numbers: Any, input_type: InputType, missing: int | None) -> Any:
    """An int32 array of readings in the same shape, or None if the type cannot hold some number."""
    if input_type is InputType.FLOAT:
        with np.errstate(all="ignore"):
            floats = numbers.astype(np.float32)
        infinite = np.isinf(floats)
        overflowed = infinite.any() and np.isfinite(numbers[infinite]).any()
        return None if overflowed else floats.view(np.int32)
    with np.errstate(invalid="ignore"):
        narrow = numbers.astype(_INTEGER_TYPES[input_type])
    changed, words = narrow != numbers, narrow.astype(np.int32, copy=False)
    if changed.any():
        if missing is None or not np.isnan(numbers[changed]).all():
            return None
        words[changed] = missing
    return words


def packed_doubles(doubles: bytes, input_type: InputType, missing: int | None) -> bytes | None:
    words = words_of(np.frombuffer(doubles), input_type, missing)
    return None if words is None else bytes(words)


def readings_of(block: Any, input_type: InputType, missing: int | None) -> Readings | None:
    """The readings of a numeric array of rows, in whichever order it already lies in memory."""
    words = words_of(block, input_type, missing)
    if words is None:
        return None
    by_row = words.flags.c_contiguous
    return Readings(words.ravel("C" if by_row else "F").data, len(block), block.shape[1], by_row)
