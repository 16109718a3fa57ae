"""Runs a model on the user's rows."""

import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from pydgann.core.encoding import encoder
from pydgann.core.network import Evaluator, evaluator
from pydgann.core.row import RowRunner, row_runner
from pydgann.data.prediction import RowReader
from pydgann.data.schema import Schema
from pydgann.data.schema.answers import numpy, output_columns
from pydgann.data.table import is_array
from pydgann.pipeline import Pipeline

_Columns = Callable[[Evaluator, "array[int]", int], "list[array[int]]"]


class Predictor:
    """Holds what is worth setting up once. Safe to share between threads."""

    def __init__(self, schema: Schema, pipeline: Pipeline, backend: str | None) -> None:
        encoding, network = pipeline.encoding, pipeline.network
        self._answer, self._outputs = pipeline.answer, len(network.outputs)
        self._reader = RowReader(schema)
        self._encoder = encoder(encoding, backend)
        self._evaluator = evaluator(network, backend)
        self._error_codes = [
            struct.pack("i", code.word(encoding.input_type)) for code in encoding.error_codes
        ]
        self._runner = row_runner(encoding, network, len(schema.columns), backend)

    def predict(self, X: Any) -> Any:
        answer, as_array = self._answer, is_array(X)
        row = self._reader.lone_row(X)
        if row is None or (lone := self.predict_row(row, self._runner)) is None:
            return _as_rows(answer.decode(self.codes(X), as_array), answer.is_flat, as_array)
        return numpy().array([lone], answer.dtype) if as_array else [lone]

    def predict_row(self, row: Sequence[Any], runner: RowRunner) -> Any:
        """One row's answer, or None if its cells need mending first.

        A live sensor or a simulation asks about a row at a time, where setting up chunks would be most of the
        work. `runner` may hold other weights than the model's own.
        """
        words = self._reader.packed_row(row)
        if words is None or (self._error_codes and any(code in words for code in self._error_codes)):
            return None
        return self._answer.decode_row(runner.outputs(words))

    def codes(self, X: Any) -> "list[array[int]]":
        return self._columns(X, self._answer.codes, len(self._answer.targets))

    def outputs(self, X: Any) -> Any:
        return _as_rows(self._columns(X, output_columns, self._outputs), self._outputs == 1, is_array(X))

    def _columns(self, X: Any, evaluate: _Columns, count: int) -> "list[array[int]]":
        chunks = (
            evaluate(self._evaluator, self._encoder.encode(readings, start, stop), stop - start)
            for readings, start, stop in self._reader.chunks(X)
        )
        columns = next(chunks, None) or [array("i") for _ in range(count)]
        for chunk in chunks:
            for column, more in zip(columns, chunk, strict=True):
                column.extend(more)
        return columns


def _as_rows(columns: Sequence[Any], flat: bool, as_array: bool) -> Any:
    if as_array:
        return numpy().asarray(columns[0]) if flat else numpy().array(columns).T
    return list(columns[0]) if flat else list(map(list, zip(*columns, strict=True)))
