"""Turns the columns that are learned from into a schema and readings."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from pydgann.core.encoding import Encoding, ErrorCode, InputType, Missing, Readings, mended
from pydgann.data.cells import Cells
from pydgann.data.kinds import holds_categories, spellings
from pydgann.data.limits import MAX_CATEGORIES, NO_CATEGORY_UINT8
from pydgann.data.readings import pack, table_readings, whole_extent
from pydgann.data.sampling import spread
from pydgann.data.schema import Column, Schema
from pydgann.errors import InputError
from pydgann.wording import option

_SAMPLE = 1024
_FEWEST_STEPS = 64  # of a float, across a column's range


def require_finite(cells: Cells) -> None:
    for infinity in (math.inf, -math.inf):
        if infinity in cells.numbers:
            entry = cells.numbers.tolist().index(infinity)
            raise cells.error(entry, "which cannot be learned from. Leave it empty if the reading is missing")


def column_of(cells: Cells, is_categorical: bool, match_case: bool, notes: list[str]) -> Column:
    if not is_categorical and not holds_categories(cells, option("categorical")):
        require_finite(cells)
        return Column(cells.name)
    categories = sorted(set(filter(None, spellings(cells, match_case, notes))))
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"column {cells.name!r} holds {len(categories):,} categories; the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out with {option('ignore')}"
        )
    return Column(cells.name, tuple(categories))


def input_type_for(
    requested: str | None, columns: Sequence[Column], cells: Sequence[Cells], codes: Sequence[ErrorCode]
) -> InputType:
    if requested is not None:
        input_type = InputType[requested.upper()]
        for column in columns:
            if input_type is InputType.UINT8 and len(column.categories or ()) > NO_CATEGORY_UINT8:
                raise InputError(f"column {column.name!r} has more categories than uint8 can number")
        return input_type
    largest = 0.0
    numeric = [own.numbers for column, own in zip(columns, cells, strict=True) if column.categories is None]
    for numbers in (*numeric, array("d", [code.value for code in codes])):
        extent = whole_extent(numbers)
        if extent is None or extent >= 2**31:
            return InputType.FLOAT
        largest = max(largest, extent)
    # A reading twice as large as any in the log must still fit, or it would wrap on its way in.
    return InputType.INT16 if largest < 2**14 else InputType.INT32


def held_codes(
    codes: Sequence[ErrorCode], declared: Sequence[float], input_type: InputType
) -> tuple[ErrorCode, ...]:
    """The error codes that a reading of this type can equal."""
    held = tuple(code for code in codes if pack([code.value], input_type))
    if input_type is not InputType.UINT8:
        return held
    if any(code.value in declared for code in held):
        raise InputError(f"uint8 has no missing reading, so {option('missing')} needs a wider input type")
    return ()


def read_inputs(
    schema: Schema, cells: Sequence[Cells], codes: tuple[ErrorCode, ...]
) -> tuple[Schema, Readings]:
    """The readings, and the schema with the rule for missing ones that they need."""
    numeric = [own for column, own in zip(schema.columns, cells, strict=True) if column.categories is None]
    if schema.input_type is InputType.FLOAT:
        for own in numeric:
            _require_resolution(own)
    elif schema.input_type is not InputType.UINT8 and numeric:
        schema = replace(schema, missing=Missing.NEAR_LOWEST)
    readings = table_readings(schema, cells, len(cells[0]))
    if codes:
        return schema, mended(
            readings, Encoding(schema.input_type, (), missing=schema.missing, error_codes=codes)
        )
    is_plain = schema.input_type is InputType.INT16 and len(numeric) == len(cells)
    if is_plain and schema.missing_word not in readings.words:  # then the C need not look for one
        rows = spread(min(_SAMPLE, readings.rows), readings.rows)
        samples = (map(readings.column(index).__getitem__, rows) for index in range(readings.columns))
        columns = (
            replace(column, median=median_low(own))
            for column, own in zip(schema.columns, samples, strict=True)
        )
        schema = replace(schema, columns=tuple(columns), missing=Missing.NEVER)
    return schema, readings


def _require_resolution(cells: Cells) -> None:
    """A float keeps about seven digits, so a column must vary within those."""
    first = set(filter(math.isfinite, map(float, cells.numbers[:_SAMPLE])))
    if len(first) < 2 or not _is_too_fine(first):
        return
    values = set(filter(math.isfinite, map(float, cells.numbers)))
    width = max(values) - min(values)
    is_rounding_noise = width < 1e-12 * max(map(abs, values))  # as in 0.1 + 0.2 beside 0.3
    if _is_too_fine(values) and not is_rounding_noise and len(set(array("f", values))) < len(values):
        raise InputError(
            f"column {cells.name!r} runs only from {min(values):.15g} to {max(values):.15g}, which a float "
            "cannot tell apart. Subtract a constant from it, here and in the firmware, or leave it out "
            f"with {option('ignore')}"
        )


def _is_too_fine(values: set[float]) -> bool:
    return max(values) - min(values) < _FEWEST_STEPS * 2.0**-24 * max(map(abs, values))
