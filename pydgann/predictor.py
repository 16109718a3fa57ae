"""Runs a model on rows, and puts its outputs in the user's terms."""

from array import array
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from pydgann.core.encoding import Encoding, encoder
from pydgann.core.network import Network, evaluator
from pydgann.core.row import row_runner
from pydgann.data.prediction import RowReader
from pydgann.data.schema import Answer, Bits, Classes, Label, Numbers, Schema
from pydgann.data.table import is_array


class Predictor:
    """Holds what is worth setting up once. Safe to share between threads."""

    def __init__(
        self, schema: Schema, encoding: Encoding, network: Network, answer: Answer, backend: str | None
    ) -> None:
        self._answer = answer
        self._outputs = len(network.outputs)
        self._reader = RowReader(schema)
        self._encoder = encoder(encoding, backend)
        self._evaluator = evaluator(network, backend)
        self._row_runner = row_runner(encoding, network, backend)

    def classes(self, X: Any) -> "array[int]":
        """Each row's index among the labels."""
        classes = array("h")
        for readings, start, stop in self._reader.chunks(X):
            classes += self._evaluator.classes(self._encoder.encode(readings, start, stop), stop - start)
        return classes

    def outputs(self, X: Any) -> "list[array[int]]":
        """A column for each of the network's outputs."""
        columns = [array("i") for _ in range(self._outputs)]
        for readings, start, stop in self._reader.chunks(X):
            rows = stop - start
            outputs = self._evaluator.outputs(self._encoder.encode(readings, start, stop), rows)
            for index, column in enumerate(columns):
                column += outputs[index * rows : (index + 1) * rows]
        return columns

    def decision_function(self, X: Any) -> Any:
        return _as_rows(self.outputs(X), self._outputs == 1, is_array(X))

    def predict(self, X: Any) -> Any:
        answer, as_array = self._answer, is_array(X)
        words = self._reader.lone_row(X)
        if words is not None:
            return self._predict_one(self._row_runner.outputs(words), as_array)
        if isinstance(answer, Classes):
            classes = self.classes(X)
            return self._labels.take(classes) if as_array else list(map(answer.labels.__getitem__, classes))
        outputs = self.outputs(X)
        if isinstance(answer, Numbers):
            columns = in_units(answer, outputs, as_array)
        elif as_array:
            columns = [self._labels.take(column, mode="clip") for column in outputs]
        else:
            columns = [[answer.spelling[bit > 0] for bit in column] for column in outputs]
        return _as_rows(columns, answer.flat and self._outputs == 1, as_array)

    def _predict_one(self, outputs: list[int], as_array: bool) -> Any:
        """A live sensor is asked about a row at a time, where setting up chunks would be most of the work."""
        answer = self._answer
        if isinstance(answer, Classes):
            index = outputs.index(max(outputs)) if self._outputs > 1 else outputs[0] >= 0
            return self._labels[index : index + 1].copy() if as_array else [answer.labels[index]]
        row: list[Any]
        if isinstance(answer, Numbers):
            row = [(outputs[i] + q.offset) * 2.0**-q.shift for i, q in enumerate(answer.quantities)]
        else:
            row = [answer.spelling[bit > 0] for bit in outputs]
        rows = row if answer.flat and self._outputs == 1 else [row]
        return _numpy().array(rows) if as_array else rows

    @cached_property
    def _labels(self) -> Any:
        assert not isinstance(self._answer, Numbers)
        labels: Sequence[Label] = (
            self._answer.spelling if isinstance(self._answer, Bits) else self._answer.labels
        )
        typed = _numpy().array(labels)
        return typed if typed.tolist() == list(labels) else _numpy().array(labels, dtype=object)


def in_units(answer: Numbers, outputs: "list[array[int]]", as_array: bool = False) -> list[Any]:
    """The columns of outputs in the user's units."""
    columns: list[Any] = []
    for quantity, column in zip(answer.quantities, outputs, strict=True):
        offset, step = float(quantity.offset), 2.0**-quantity.shift
        if as_array:
            columns.append((_numpy().asarray(column) + offset) * step)
        else:
            columns.append([(output + offset) * step for output in column])
    return columns


def _as_rows(columns: Sequence[Any], flat: bool, as_array: bool) -> Any:
    if as_array:
        return _numpy().asarray(columns[0]) if flat else _numpy().array(columns).T
    return list(columns[0]) if flat else list(map(list, zip(*columns, strict=True)))


@cache
def _numpy() -> Any:
    """NumPy is there whenever a user has passed an array, and need not be otherwise."""
    import numpy

    return numpy
