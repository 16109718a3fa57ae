"""Truth tables, from columns of cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydgann.core.distributed import EITHER, BitTable
from pydgann.core.encoding import IF_ABOVE, LEVEL, Encoding, Feature, InputType
from pydgann.data.cell import Label
from pydgann.data.cells import Cells, Place
from pydgann.data.schema import Bits, Column, Schema
from pydgann.data.table import as_columns, as_table, require_distinct
from pydgann.errors import InputError

MAX_INPUTS_IN_FULL = 20  # of a table that is spelled out from cubes or from a formula
MAX_OUTPUTS = 256

_FREE_MARKS = ("x", "X", "*")  # beside an empty cell, None, NaN, "-" and "?"


@dataclass(frozen=True)
class TruthTable:
    """A table of bits, with the user's names and spelling. It unpacks as `X, Y`."""

    bits: BitTable
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    signed_inputs: bool = False  # whether they were written -1 and +1
    spelling: tuple[Label, Label] = (0, 1)  # of the outputs
    flat: bool = True  # whether a lone output is answered as itself, rather than as a row of one

    def __iter__(self) -> Iterator[list[Any]]:
        bits, low = self.bits, -self.signed_inputs
        rows = list(map(bits.row, range(bits.rows)))
        yield [[cell or low for cell in row[: bits.inputs]] for row in rows]
        answers = [[(*self.spelling, None)[cell] for cell in row[bits.inputs :]] for row in rows]
        yield [row[0] for row in answers] if self.flat and bits.outputs == 1 else answers

    @property
    def schema(self) -> Schema:
        input_type = InputType.INT16 if self.signed_inputs else InputType.UINT8
        return Schema(tuple(map(Column, self.input_names)), input_type)

    @property
    def encoding(self) -> Encoding:
        """Any input above 0 is on."""
        test = IF_ABOVE if self.signed_inputs else LEVEL
        features = tuple(Feature(j, test=test) for j in range(self.bits.inputs))
        return Encoding(self.schema.input_type, features, limit=1)

    @property
    def answer(self) -> Bits:
        return Bits(self.output_names, self.spelling, self.flat and self.bits.outputs == 1)


class NotBits(InputError):
    """A table holds something other than bits."""


class Contradiction(InputError):
    """Two rows have the same inputs, and differ in an output."""


def counting_columns(inputs: int) -> list[bytes]:
    """The input columns of a full table, in which row r holds the bits of r, least significant first."""
    return [(bytes(1 << bit) + b"\1" * (1 << bit)) * (1 << inputs - 1 - bit) for bit in range(inputs)]


def _bit_columns(columns: Sequence[Cells], free_allowed: bool) -> tuple[list[bytes], bool]:
    """The columns as bytes, and whether any of them spells off as -1."""
    found, off_values = [], set()
    for cells in columns:
        code_of = bytearray()
        for entry, number in enumerate(cells.numbers.tolist()):
            word = cells.words.get(entry)
            if number in (-1, 0, 1):
                off_values.add(number)
            elif not (
                free_allowed and math.isnan(number) and (word is None or str(word).strip() in _FREE_MARKS)
            ):
                raise NotBits(*cells.error(entry, "but a truth table holds 0 and 1, or -1 and 1").args)
            if {-1, 0} <= off_values:
                raise NotBits(*cells.error(entry, "but a truth table cannot hold both 0 and -1").args)
            code_of.append(EITHER if math.isnan(number) else number > 0)
        found.append(bytes(code_of if cells.codes is None else map(code_of.__getitem__, cells.codes)))
    return found, -1 in off_values


def _is_boolean(cells: Cells) -> bool:
    return any(str(cell).strip().lower() in ("true", "false") for cell in cells.distinct or ())


def truth_table_of(source: str, inputs: Sequence[Cells], outputs: Sequence[Cells], flat: bool) -> TruthTable:
    if not inputs or not outputs or not len(inputs[0]):
        raise InputError(f"{source} needs at least one input, one output and one row")
    if len(outputs) > MAX_OUTPUTS:
        raise InputError(f"{source} has {len(outputs):,} outputs; the limit is {MAX_OUTPUTS}")
    input_names, output_names = (tuple(cells.name for cells in side) for side in (inputs, outputs))
    require_distinct(source, input_names)
    require_distinct(source, output_names)
    input_bits, signed_inputs = _bit_columns(inputs, free_allowed=False)
    output_bits, signed_outputs = _bit_columns(outputs, free_allowed=True)
    if all(column.count(EITHER) == len(column) for column in output_bits):
        raise InputError(f"{source} sets no output on any row")
    # Outputs that are never off do not show their spelling, so they take that of the inputs.
    signed_outputs |= signed_inputs and not any(0 in column for column in output_bits)
    spelling = (False, True) if all(map(_is_boolean, outputs)) else (-1 if signed_outputs else 0, 1)
    bits = BitTable.from_columns(input_bits, output_bits)
    _require_consistent(bits, output_names, inputs[0].place)
    return TruthTable(bits, input_names, output_names, signed_inputs, spelling, flat)


def _require_consistent(bits: BitTable, names: Sequence[str], place: Place) -> None:
    inputs = [bits.cells[start : start + bits.inputs] for start in range(0, len(bits.cells), bits.width)]
    if len(set(inputs)) == len(inputs):
        return
    for index, name in enumerate(names, bits.inputs):
        column, first_rows = bits.column(index), dict[bytes, int]()
        for row, cell in enumerate(column):
            if cell != EITHER and column[first := first_rows.setdefault(inputs[row], row)] != cell:
                raise Contradiction(
                    f"{place(first)} and {place(row)} have the same inputs, but differ in {name!r}"
                )


def as_truth_table(X: Any, Y: Any) -> TruthTable:
    """A truth table from lists, arrays or DataFrames, or X itself if that is one and Y is None.

    Bits are 0/1, -1/+1 or booleans. An output of None, NaN or "-" may be either.
    """
    if isinstance(X, TruthTable) and Y is None:
        return X
    table = as_table(X)
    outputs, flat = as_columns(Y, "Y", table.rows)
    return truth_table_of("the table", table.columns, outputs, flat)
