"""Ridge regression that grows a column at a time, and says what each candidate column would gain.

It keeps the columns that it has taken as orthogonal vectors: a Cholesky factorisation, with the penalty on
its diagonal. The penalty matters. With it, a strong feature is worth having twice, and chance fits less.
"""

import math
from array import array
from collections.abc import Sequence
from operator import mul

from pydgann.core.columns import MAX_SHIFT, MAX_WEIGHT_MASS, UNIT, columns_of


class Ridge:
    """Columns must be centred, and come with the sums of their squares."""

    def __init__(self, targets: Sequence[Sequence[float]], penalty: float, backend: str) -> None:
        """`penalty` is for each row, in the squared units of a column."""
        self._rows = rows = len(targets[0])
        self.columns, self._penalty = columns_of(rows, backend), penalty * rows
        means = [math.fsum(target) / rows for target in targets]
        centred = [[value - mean for value in target] for target, mean in zip(targets, means, strict=True)]
        longest = math.sqrt(max(math.fsum(map(mul, target, target)) for target in centred)) or 1
        self._targets = array("h", [round(v * (UNIT - 1) / longest) for target in centred for v in target])
        self.clear()

    def clear(self) -> None:
        self._basis, self._residuals = array("h"), self._targets
        self._unspent = array("h")  # the part of the basis that the residuals do not reflect yet

    def take(self, column: "array[int]", squares: int) -> None:
        along = self.columns.products(column, self._basis)
        size = math.sqrt(self._novelty(squares, along))
        vector = self._combined(self._basis + column, [*(-part / size for part in along), UNIT / size])
        self._basis += vector
        self._unspent += vector

    def gains(self, columns: "array[int]", squares: Sequence[int]) -> list[float]:
        """How far each column would lower the penalised squared error."""
        self._update_residuals()
        taken, targets = len(self._basis) // self._rows, len(self._targets) // self._rows
        along = self.columns.products(columns, self._basis)
        fits = self.columns.products(columns, self._residuals)
        return [
            _square(fits[n * targets : (n + 1) * targets])
            / self._novelty(own, along[n * taken : (n + 1) * taken])
            for n, own in enumerate(squares)
        ]

    def _novelty(self, squares: int, along: list[int]) -> float:
        return max(squares - _square(along), 0) + self._penalty

    def _update_residuals(self) -> None:
        if not self._unspent:
            return
        rows, count, updated = self._rows, len(self._unspent) // self._rows, array("h")
        fits = self.columns.products(self._targets, self._unspent)
        for n in range(len(self._targets) // rows):
            weights = [-fit / UNIT for fit in fits[n * count : (n + 1) * count]]
            updated += self._combined(
                self._unspent + self._residuals[n * rows : (n + 1) * rows], [*weights, 1]
            )
        self._residuals, self._unspent = updated, array("h")

    def _combined(self, columns: "array[int]", weights: list[float]) -> "array[int]":
        """With weights as fine as the core takes."""
        room = min(
            (MAX_WEIGHT_MASS - len(weights)) / math.fsum(map(abs, weights)),
            (UNIT - 1) / max(map(abs, weights)),
        )
        shift = max(0, min(math.frexp(room)[1] - 1, MAX_SHIFT))
        scale = min(room, 1 << shift)
        return self.columns.combine(columns, [round(weight * scale) for weight in weights], shift)


def _square(vector: list[int]) -> int:
    return int(sum(map(mul, vector, vector)))
