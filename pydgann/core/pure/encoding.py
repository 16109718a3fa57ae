"""Twin of csrc/encoding.c."""

from array import array

from pydgann.core.encoding import (
    Encoding,
    Readings,
    feature_value,
)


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
