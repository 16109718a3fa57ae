"""Binds csrc/encoding.c."""

from array import array

from pydgann.core.encoding import Encoding, Readings
from pydgann.core.native import ffi, kernels, lib, zeros
from pydgann.errors import InputError


class Encoder:
    def __init__(self, encoding: Encoding) -> None:
        features = [(f.centre, f.column, f.scale, f.test) for f in encoding.features]
        self._features = ffi.new("dgann_feature[]", features)
        self._columns_read = max((f.column + 1 for f in encoding.features), default=0)
        self._kernels = kernels()
        fields = (self._features, len(features), encoding.limit, encoding.on, encoding.core_type)
        self.pointer = ffi.new("dgann_encoding *", fields)

    def require_fit(self, inputs: int, columns: int) -> None:
        if len(self._features) != inputs or columns < self._columns_read:
            raise InputError("the encoding does not fit the network and its columns")

    def encode(self, readings: Readings, start: int = 0, stop: int | None = None) -> "array[int]":
        span = range(readings.rows)[start:stop]
        words = ffi.from_buffer("int32_t[]", readings.words)
        if readings.columns < self._columns_read or len(words) != readings.rows * readings.columns:
            raise InputError("the readings do not have the shape that the encoding needs")
        row_stride, column_stride = (readings.columns, 1) if readings.by_row else (1, readings.rows)
        inputs = zeros("h", len(span) * len(self._features))
        lib.dgann_encode_rows(
            ffi.from_buffer("int16_t[]", inputs),
            self.pointer,
            words + span.start * row_stride,
            len(span),
            row_stride,
            column_stride,
            self._kernels,
        )
        return inputs
