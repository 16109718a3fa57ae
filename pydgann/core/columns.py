"""The arithmetic on long columns that least squares needs. csrc/dgann.h defines it."""

from array import array
from collections.abc import Sequence
from typing import Protocol

from pydgann.core import implementation

MAX_ROWS = 2**15
UNIT = 2**15  # products are divided by this
MAX_WEIGHT_MASS = 49152
MAX_SHIFT = 29


class Columns(Protocol):
    """Each array (type "h") holds one column after another, all of one length."""

    def centre(self, columns: "array[int]") -> list[int]:
        """Takes each column's mean off it, and gives the sums of their squares."""

    def products(self, a: "array[int]", b: "array[int]") -> tuple[Sequence[int], list[int]]:
        """For each column of `a`: its dot product with each of `b`, over UNIT; the sum of their squares."""

    def combine(self, columns: "array[int]", weights: Sequence[int], shift: int) -> "array[int]":
        """The columns' weighted sum, over 2^shift."""


def columns_of(rows: int, backend: str | None) -> Columns:
    made: Columns = implementation("columns", backend).Columns(rows)
    return made
