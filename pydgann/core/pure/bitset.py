"""Twin of csrc/bitset.c. A column is one big integer, in which each row has a lane of 16 bits.

Adding columns then adds all rows at once, while `&`, `^` and `bit_count` still treat them as bitsets.
"""

import sys
from array import array
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import mul

ROW_LANE = 16
TALLY_LANE = 32


def _unpack(typecode: str, lanes: int, count: int) -> list[int]:
    values = array(typecode)
    values.frombytes(lanes.to_bytes(count * values.itemsize, "little"))
    if sys.byteorder == "big":
        values.byteswap()
    return values.tolist()


def pack(bits: bytes, lane: int = ROW_LANE) -> int:
    """A lane for each byte."""
    spread = bytearray(len(bits) * lane // 8)
    spread[:: lane // 8] = bits
    return int.from_bytes(spread, "little")


class Columns:
    """The sources and the units' outputs, over all rows."""

    def __init__(self, inputs: Sequence[bytes], units: int, sources: int) -> None:
        self.rows = len(inputs[0])
        self.all_rows = pack(b"\1" * self.rows)
        self.columns = [*map(pack, inputs), *[0] * units]
        self._tally_signs = pack(b"\1" * (sources + 1), TALLY_LANE) << TALLY_LANE - 1
        self._transposed: list[int] = []
        self._as_transposed = self.columns[:sources]
        self._inputs = inputs

    def bits(self, column: int) -> list[int]:
        return _unpack("h", column, self.rows)

    def set_rows(self, column: int) -> list[int]:
        return list(compress(range(self.rows), self.bits(column)))

    def _raised_sums(self, weights: Sequence[int], bias: int) -> int:
        """Each lane is raised by 2**15, so that none borrows from the next."""
        terms = map(mul, filter(None, weights), compress(self.columns, weights))
        raised: int = sum(terms, (bias + 2**15) * self.all_rows)
        return raised

    def sums(self, weights: Sequence[int], bias: int) -> list[int]:
        return _unpack("h", self._raised_sums(weights, bias) ^ self.all_rows << 15, self.rows)

    def fire(self, weights: Sequence[int], bias: int) -> int:
        return self._raised_sums(weights, bias) >> 15 & self.all_rows

    def by_row(self) -> list[int]:
        """Each row as an integer with a lane for each source, after one that is always 1.

        A tally is a sum of these.
        """
        if not self._transposed:
            self._transposed = [pack(bytes((1, *row)), TALLY_LANE) for row in zip(*self._inputs, strict=True)]
        for source in range(len(self._inputs), len(self._as_transposed)):
            if changed := self.columns[source] ^ self._as_transposed[source]:
                self._as_transposed[source] ^= changed
                bit = 1 << TALLY_LANE * (source + 1)
                for row in self.set_rows(changed):
                    self._transposed[row] ^= bit
        return self._transposed

    def by_source(self, tallies: Iterable[int]) -> list[tuple[int, ...]]:
        """Splits tallies into their values for all rows, and then for each source."""
        signs, lanes = self._tally_signs, len(self._as_transposed) + 1
        return list(zip(*(_unpack("i", tally + signs ^ signs, lanes) for tally in tallies), strict=True))
