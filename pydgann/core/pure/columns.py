"""Twin of csrc/columns.c."""

from array import array
from collections.abc import Sequence

from pydgann.core.arithmetic import clamp, dot
from pydgann.core.columns import UNIT


class Columns:
    def __init__(self, rows: int) -> None:
        self._rows = rows

    def _split(self, columns: "array[int]") -> list[list[int]]:
        return [columns[at : at + self._rows].tolist() for at in range(0, len(columns), self._rows)]

    def centre(self, columns: "array[int]") -> list[int]:
        squares, rows = [], self._rows
        for index, column in enumerate(self._split(columns)):
            mean = (sum(column) + rows // 2) // rows
            columns[index * rows : (index + 1) * rows] = centred = array("h", [v - mean for v in column])
            squares.append(dot(centred, centred))
        return squares

    def products(self, a: "array[int]", b: "array[int]") -> tuple[Sequence[int], list[int]]:
        others = self._split(b)
        found = [[(dot(column, other) + UNIT // 2) // UNIT for other in others] for column in self._split(a)]
        return array("i", [product for own in found for product in own]), [dot(own, own) for own in found]

    def combine(self, columns: "array[int]", weights: Sequence[int], shift: int) -> "array[int]":
        rows, half = zip(*self._split(columns), strict=True), 1 << shift >> 1
        return array("h", [clamp(dot(row, weights) + half >> shift, UNIT - 1) for row in rows])
