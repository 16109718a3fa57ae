"""A network that `AggregationGA.ask` wants scored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pydgann.core.row import RowRunner
from pydgann.data.table import flat_row
from pydgann.model import Model


class Candidate:
    """Quick to make, and quick to ask about one row of floats. It never changes, and it pickles.

    Its `model` gives the same answers, and can be saved or exported.
    """

    def __init__(self, frame: Model, runner: RowRunner | None = None) -> None:
        """`frame` with the weights of `runner`, if there is one."""
        self._frame, self._runner = frame, runner

    @cached_property
    def model(self) -> Model:
        return self._frame if self._runner is None else self._frame.with_body(self._runner.network())

    def predict(self, X: Any) -> Any:
        """As `Model.predict`."""
        if isinstance(X, (list, tuple)) and X:
            first = X[0]
            if isinstance(first, float):
                return self._predict_row(X)
            if len(X) == 1 and isinstance(first, (list, tuple)) and first and isinstance(first[0], float):
                return [self._predict_row(first)]
        row = flat_row(X)
        return self.model.predict(X) if row is None else self._predict_row(row)

    def _predict_row(self, row: Sequence[Any]) -> Any:
        answer = self._runner and self._frame.predictor.predict_row(row, self._runner)
        # The model reads an unusual cell, or names the fault.
        return self.model.predict([row])[0] if answer is None else answer

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidate, (self.model,)
