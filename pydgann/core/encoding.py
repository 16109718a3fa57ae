"""How raw readings become a network's inputs. csrc/dgann.h defines the arithmetic."""

from array import array
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from pydgann.checks import whole_number
from pydgann.core import implementation
from pydgann.core.arithmetic import clamp
from pydgann.core.network import HIDDEN_LIMIT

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


def integer_to_fixed(reading: int, scale: int) -> int:
    return clamp(reading << scale if scale > 0 else reading >> -scale, FIXED_LIMIT)


def float_to_fixed(bits: int, scale: int) -> int:
    exponent = bits >> 23 & 0xFF
    mantissa = (bits & 0x7FFFFF | 0x800000) << 7 if exponent else 0
    down = 157 - scale - exponent
    magnitude = FIXED_LIMIT if down <= 0 else mantissa >> down
    return -magnitude if bits < 0 else magnitude


def feature_value(encoding: Encoding, feature: Feature, reading: int) -> int:
    is_float = encoding.input_type == InputType.FLOAT
    if reading & 0x7FFFFFFF > 0x7F800000 if is_float else reading == encoding.input_type.missing:
        return encoding.on if feature.test & IF_MISSING else 0
    offset = (float_to_fixed if is_float else integer_to_fixed)(reading, feature.scale) - feature.centre
    if feature.test == LEVEL:
        return clamp(offset, encoding.limit)
    return encoding.on if feature.test >> (offset >= 0) + (offset > 0) & 1 else 0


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
