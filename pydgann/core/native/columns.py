"""Binds csrc/columns.c."""

from array import array
from collections.abc import Sequence
from functools import partial

from pydgann.core.native import ffi, kernels, lib, zeros

_cells = partial(ffi.from_buffer, "int16_t[]")


class Columns:
    def __init__(self, rows: int) -> None:
        self._rows, self._kernels = rows, kernels()

    def centre(self, columns: "array[int]") -> list[int]:
        squares = ffi.new("int64_t[]", len(columns) // self._rows)
        lib.dgann_centre(squares, _cells(columns), len(squares), self._rows, self._kernels)
        return list(squares)

    def products(self, a: "array[int]", b: "array[int]") -> tuple[Sequence[int], list[int]]:
        a_count, b_count = len(a) // self._rows, len(b) // self._rows
        products, squares = zeros("i", a_count * b_count), ffi.new("int64_t[]", a_count)
        lib.dgann_products(
            ffi.from_buffer("int32_t[]", products),
            squares,
            _cells(a),
            a_count,
            _cells(b),
            b_count,
            self._rows,
            self._kernels,
        )
        return products, list(squares)

    def combine(self, columns: "array[int]", weights: Sequence[int], shift: int) -> "array[int]":
        result, count = zeros("h", self._rows), min(len(weights), len(columns) // self._rows)
        lib.dgann_combine(_cells(result), _cells(columns), weights, count, self._rows, shift, self._kernels)
        return result
