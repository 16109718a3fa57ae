"""Turns cells into readings: the 32-bit words that the firmware would pass."""

import math
import struct
import sys
from array import array
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from pydgann.core.encoding import InputType, Readings
from pydgann.data.cells import Cells, gather
from pydgann.data.kinds import match_categories
from pydgann.data.limits import NO_CATEGORY_UINT8
from pydgann.data.schema import Schema
from pydgann.errors import InputError
from pydgann.wording import option

_STRUCT_CODES = "Bhif"  # by InputType
_CHUNK = 16_384
_FEW = 256


def pack(numbers: Sequence[Any], input_type: InputType, missing: int | None = None) -> bytes | None:
    """The numbers' readings, or None if one is not a number that the type can hold. NaN becomes `missing`."""
    try:
        if input_type is InputType.FLOAT:
            return struct.pack(f"={len(numbers)}f", *numbers)
        present = numbers
        if numbers and isinstance(numbers[0], float):
            if len(numbers) > _FEW and "numpy" in sys.modules:  # it checks three times as fast
                from pydgann.data import arrays

                return arrays.packed_doubles(struct.pack(f"={len(numbers)}d", *numbers), input_type, missing)
            try:
                numbers = present = _as_integers(numbers)
            except ValueError:
                present = _as_integers(list(filterfalse(math.isnan, numbers)))
                numbers = [missing if math.isnan(number) else int(number) for number in numbers]
        struct.pack(f"={len(present)}{_STRUCT_CODES[input_type]}", *present)  # checks the range
        return struct.pack(f"={len(numbers)}i", *numbers)
    except (struct.error, OverflowError, TypeError, ValueError):
        return None


def _as_integers(numbers: Sequence[Any]) -> Sequence[Any]:
    """The numbers as ints if all are whole, and otherwise as they are. Raises ValueError for a NaN."""
    whole = list(map(math.floor, numbers))
    return whole if whole == list(numbers) else numbers


def whole_extent(numbers: Any) -> float | None:
    """The largest magnitude, if every number that is not missing is whole."""
    if not isinstance(numbers, array):
        from pydgann.data import arrays

        return arrays.whole_extent(numbers)
    if not all(map(float.is_integer, filterfalse(math.isnan, numbers))):
        return None
    return max(map(abs, filterfalse(math.isnan, numbers)), default=0.0)


def table_readings(schema: Schema, columns: Sequence[Cells], rows: int) -> Readings:
    """The readings of `columns`, which stand in the schema's order."""
    words, missing = array("i"), schema.missing_word
    for column, cells in zip(schema.columns, columns, strict=True):
        if column.categories is None:
            words += _number_words(cells, schema.input_type, column.median if missing is None else missing)
        else:
            words += _category_words(cells, column.categories, schema)
    return Readings(words, rows, len(columns))


def _number_words(cells: Cells, input_type: InputType, missing: int | None) -> "array[int]":
    cells.require_numbers(". Correct it, or leave it empty if the reading is missing")
    words = array("i")
    for start in range(0, len(cells.numbers), _CHUNK):
        numbers = cells.numbers[start : start + _CHUNK]
        if isinstance(numbers, array):
            packed = pack(numbers.tolist(), input_type, missing)
        else:
            from pydgann.data import arrays

            packed = arrays.words_of(numbers, input_type, missing)
        if packed is None:
            entry = next(
                i for i, number in enumerate(numbers, start) if not pack([float(number)], input_type, missing)
            )
            raise _cannot_hold(cells, entry, input_type)
        words.frombytes(bytes(packed))
    return words if cells.codes is None else gather("i", words, cells.codes)


def _cannot_hold(cells: Cells, entry: int, input_type: InputType) -> InputError:
    number = float(cells.numbers[entry])
    problem = f"which the input type {input_type.name.lower()} cannot hold"
    if input_type is not InputType.FLOAT:
        fits = (wider for wider in InputType if wider > input_type and pack([number], wider, missing=0))
        cure = option("input_type", next(fits, InputType.FLOAT).name.lower())
        problem += f". For such readings, train with {cure}"
    return cells.error(entry, problem)


def _category_words(cells: Cells, categories: Sequence[str], schema: Schema) -> "array[int]":
    distinct, codes = cells.coded()
    none = NO_CATEGORY_UINT8 if schema.missing_word is None else math.nan
    indices = [float(none if index is None else index) for index in match_categories(distinct, categories)]
    return gather("i", array("i", pack(indices, schema.input_type, schema.missing_word) or b""), codes)
