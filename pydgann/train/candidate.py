"""A network that `AggregationGA.ask` wants scored."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

from pydgann.core.aggregation import Draft
from pydgann.core.encoding import InputType
from pydgann.data.schema import Numbers
from pydgann.model import Model


class Candidate:
    """Quick to make, and quick to ask about one row of floats. It never changes, and it pickles.

    Its `model` gives the same answers, and can be saved or exported.
    """

    def __init__(self, frame: Model, draft: Draft | None = None) -> None:
        """`frame` with the weights of `draft`, if there is one."""
        self._frame, self._draft = frame, draft
        schema, answer = frame.schema, frame.answer
        self._scales: list[tuple[int, float]] = []  # empty if there is no short cut
        is_plain = schema.input_type == InputType.FLOAT and not any(c.categories for c in schema.columns)
        if draft is not None and is_plain and isinstance(answer, Numbers):
            self._scales = [(quantity.offset, 2.0**-quantity.shift) for quantity in answer.quantities]
            self._is_flat = answer.flat and len(self._scales) == 1
            self._pack = struct.Struct(f"={len(schema.columns)}f").pack
            self._outputs = draft.outputs

    @cached_property
    def model(self) -> Model:
        return self._frame if self._draft is None else replace(self._frame, network=self._draft.network())

    def predict(self, X: Any) -> Any:
        """An answer for each row, as from `Model.predict`. Given one flat row, its answer alone."""
        if isinstance(X, (list, tuple)) and X:
            first = X[0]
            if isinstance(first, float):
                return self._predict_row(X)
            if len(X) == 1 and isinstance(first, (list, tuple)) and first and isinstance(first[0], float):
                return [self._predict_row(first)]
            if first is None or isinstance(first, Real | str):
                return self._predict_row(X)
        elif getattr(X, "ndim", None) == 1:
            return self._predict_row(X.tolist())
        return self.model.predict(X)

    def _predict_row(self, row: Sequence[Any]) -> Any:
        scales = self._scales
        if scales:
            try:
                outputs = self._outputs(self._pack(*row))
            except (struct.error, OverflowError):
                pass  # the model reads the unusual cell, or names the fault
            else:
                if self._is_flat:
                    offset, step = scales[0]
                    return (outputs[0] + offset) * step
                return [
                    (value + offset) * step for value, (offset, step) in zip(outputs, scales, strict=True)
                ]
        return self.model.predict([row])[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidate, (self.model,)
