"""Ridge regression that grows a column at a time, and says what each candidate column would gain.

It keeps the columns that it has taken as orthogonal vectors: a Cholesky factorisation, with the penalty on
its diagonal. The penalty matters. With it, a strong feature is worth having twice, and chance fits less.
"""

import math
from array import array
from collections.abc import Sequence
from operator import mul, truediv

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
        along, [known] = self.columns.products(column, self._basis)
        size = math.sqrt(self._novelty(squares, known))
        vector = self._combined(self._basis + column, [*(-part / size for part in along), UNIT / size])
        self._basis += vector
        self._unspent += vector

    def gains(self, columns: "array[int]", squares: Sequence[int]) -> list[float]:
        """How far each column would lower the penalised squared error."""
        self._update_residuals()
        (_, known), (_, fits) = (
            self.columns.products(columns, each) for each in (self._basis, self._residuals)
        )
        return list(map(truediv, fits, map(self._novelty, squares, known)))

    def _novelty(self, squares: int, known: int) -> float:
        return max(squares - known, 0) + self._penalty

    def _update_residuals(self) -> None:
        if not self._unspent:
            return
        rows, count, updated = self._rows, len(self._unspent) // self._rows, array("h")
        fits, _ = self.columns.products(self._targets, self._unspent)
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
