"""Twin of csrc/encoding.c."""

from array import array

from pydgann.core.encoding import FIXED_LIMIT, IF_MISSING, LEVEL, Encoding, Feature, InputType, Readings
from pydgann.core.pure.integer import clamp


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


class Encoder:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding

    def encode(self, readings: Readings, start: int = 0, stop: int | None = None) -> "array[int]":
        inputs = array("h")
        view = Readings(memoryview(readings.words), readings.rows, readings.columns, readings.by_row)
        for feature in self._encoding.features:
            column = view.column(feature.column)[start:stop]
            values = {reading: feature_value(self._encoding, feature, reading) for reading in set(column)}
            inputs.extend(map(values.__getitem__, column))
        return inputs
