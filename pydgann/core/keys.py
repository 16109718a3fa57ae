"""Readings as keys: integers in the same order as the readings, so that comparing floats needs no floats."""

import functools
import math
import struct
from bisect import bisect_left

from pydgann.core.encoding import (
    IF_ABOVE,
    IF_BELOW,
    IF_EQUAL,
    Feature,
    InputType,
    float_to_fixed,
    integer_to_fixed,
)

INFINITY = 0x7F800000  # its key, beyond which are only NaNs
KEY_RANGES = ((0, 255), (-(2**15), 2**15 - 1), (-(2**31), 2**31 - 1), (~INFINITY, INFINITY))  # by InputType
TINY = 0x0D800000  # the key of 2^-100. A feature's scale cannot go much finer


def flipped(word: int) -> int:
    """A float's key from its bits, or its bits from its key."""
    return word ^ 0x7FFFFFFF if word < 0 else word


def number_of(key: int) -> float:
    number: float = struct.unpack("f", struct.pack("i", flipped(key)))[0]
    return number


def key_of(number: float) -> int:
    return flipped(struct.unpack("i", struct.pack("f", number))[0])


@functools.lru_cache(maxsize=4096)
def least_key(input_type: InputType, scale: int, centre: int) -> int:
    """The least key at which a feature's offset is 0 or more; one past the last key if there is none."""
    low, high = KEY_RANGES[input_type]

    def reaches(key: int) -> bool:
        if input_type == InputType.FLOAT:
            return float_to_fixed(flipped(key), scale) >= centre
        return integer_to_fixed(key, scale) >= centre

    return low + bisect_left(range(low, high + 1), True, key=reaches)


def threshold_feature(input_type: InputType, column: int, key: int, is_on_below: bool) -> Feature:
    """The feature that is on from this key up, or else below it. A float's key is at least TINY from 0."""
    test = IF_BELOW if is_on_below else IF_EQUAL | IF_ABOVE
    if input_type != InputType.FLOAT:
        down = max(0, abs(key).bit_length() - 29)
        return Feature(column, -down, key >> down, test)
    fraction, exponent = math.frexp(number_of(abs(key)))
    scale, size = 24 - exponent, int(math.ldexp(fraction, 24))
    # Scaling rounds toward zero, so that an offset of 1 - size or more is all that lies above -size.
    return Feature(column, scale, size if key > 0 else 1 - size, test)
