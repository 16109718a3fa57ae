"""How raw readings become a network's inputs. csrc/dgann.h defines the arithmetic."""

from array import array
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from pydgann.core import implementation
from pydgann.core.network import HIDDEN_LIMIT
from pydgann.errors import whole_number

FIXED_LIMIT = 2**30

# A feature's `test`: a level, or the sum of the cases that switch it on.
LEVEL = 0
IF_BELOW = 1
IF_EQUAL = 2
IF_ABOVE = 4
IF_MISSING = 8


class InputType(IntEnum):
    UINT8 = 0
    INT16 = 1
    INT32 = 2
    FLOAT = 3

    @property
    def missing(self) -> int | None:
        """The reading that stands for an empty cell. For floats, any NaN does."""
        return (None, -(2**15), -(2**31), 0x7FC00000)[self]

    @property
    def scales(self) -> tuple[int, int]:
        """The lowest and the highest scale that a feature may have."""
        return ((-16, 15), (-16, 15), (-31, 15), (-126, 126))[self]


@dataclass(frozen=True)
class Feature:
    """One input, made from the offset `reading * 2**scale - centre`: the offset itself, or a test of it."""

    column: int
    scale: int = 0
    centre: int = 0
    test: int = LEVEL


@dataclass(frozen=True)
class Encoding:
    """Levels stay within +-`limit`; a test gives `on` or 0. A missing reading gives 0 unless tested for."""

    input_type: InputType
    features: tuple[Feature, ...]
    limit: int = HIDDEN_LIMIT
    on: int = 1

    def __post_init__(self) -> None:
        whole_number("an encoding's limit", self.limit, 1, HIDDEN_LIMIT)
        whole_number("the value of a passed test", self.on, 1, HIDDEN_LIMIT)
        lowest, highest = self.input_type.scales
        for feature in self.features:
            whole_number("a feature's column", feature.column, 0, 2**16 - 1)
            whole_number("a feature's scale", feature.scale, lowest, highest)
            whole_number("a feature's centre", feature.centre, 1 - FIXED_LIMIT, FIXED_LIMIT - 1)
            whole_number("a feature's test", feature.test, 0, 15)


@dataclass(frozen=True)
class Readings:
    """A table as the firmware would see it: 32-bit words that are integers, or the bits of floats."""

    words: "array[int] | memoryview"  # flat, of type "i"
    rows: int
    columns: int
    by_row: bool = False  # whether a row's words are adjacent, rather than a column's

    def column(self, index: int) -> "array[int] | memoryview":
        if self.by_row:
            return self.words[index :: self.columns]
        return self.words[index * self.rows : (index + 1) * self.rows]


class Encoder(Protocol):
    """Applies an encoding. Safe to share between threads."""

    def encode(self, readings: Readings, start: int = 0, stop: int | None = None) -> "array[int]":
        """The inputs (type "h") for rows `start` to `stop`, one feature's column after another."""


def encoder(encoding: Encoding, backend: str | None = None) -> Encoder:
    made: Encoder = implementation("encoding", backend).Encoder(encoding)
    return made
