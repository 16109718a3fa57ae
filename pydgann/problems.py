"""Classic truth tables. Each unpacks as rows: `X, Y = parity(4)`, or `solve(*parity(4))`.

A number's bits go from the least significant to the most.
"""

from collections.abc import Callable

from pydgann.checks import whole_number
from pydgann.core.distributed import BitTable
from pydgann.data.truth_table import MAX_INPUTS_IN_FULL, TruthTable, counting_columns


def _table(inputs: list[str], outputs: list[str], function: Callable[[int], int]) -> TruthTable:
    """`function` takes a row's inputs as the bits of a number, and gives its outputs in the same way."""
    answers = list(map(function, range(2 ** len(inputs))))
    columns = [bytes(answer >> bit & 1 for answer in answers) for bit in range(len(outputs))]
    bits = BitTable.from_columns(counting_columns(len(inputs)), columns)
    return TruthTable(bits, tuple(inputs), tuple(outputs))


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{bit}" for bit in range(count)]


def parity(inputs: int) -> TruthTable:
    """1 where an odd number of the inputs are 1, so that parity(2) is XOR."""
    inputs = whole_number("inputs", inputs, 1, MAX_INPUTS_IN_FULL)
    return _table(_names("x", inputs), ["odd"], lambda row: row.bit_count() & 1)


def symmetry(inputs: int) -> TruthTable:
    """1 where the inputs read the same from either end."""
    inputs = whole_number("inputs", inputs, 1, MAX_INPUTS_IN_FULL)
    return _table(_names("x", inputs), ["symmetric"], lambda row: (bits := f"{row:0{inputs}b}") == bits[::-1])


def adder(bits: int) -> TruthTable:
    """The sum, with its carry, of two numbers of this many bits."""
    bits = whole_number("bits", bits, 1, MAX_INPUTS_IN_FULL // 2)
    inputs = _names("a", bits) + _names("b", bits)
    return _table(inputs, _names("sum", bits + 1), lambda row: row % (1 << bits) + (row >> bits))


def multiplier(bits: int) -> TruthTable:
    """The product of two numbers of this many bits."""
    bits = whole_number("bits", bits, 1, MAX_INPUTS_IN_FULL // 2)
    inputs = _names("a", bits) + _names("b", bits)
    return _table(inputs, _names("product", 2 * bits), lambda row: row % (1 << bits) * (row >> bits))


def multiplexer(address_bits: int) -> TruthTable:
    """The data input that the address picks. With 3 address bits there are 11 inputs."""
    bits = whole_number("address_bits", address_bits, 1, 4)
    inputs = _names("address", bits) + _names("data", 1 << bits)
    return _table(inputs, ["picked"], lambda row: row >> bits >> row % (1 << bits) & 1)
