"""Rows in the form that the core trains on, and how a candidate is judged on them."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter, ne, sub

from pydgann.core.descent import Examples, Loss
from pydgann.core.encoding import Encoding, Readings, encoder
from pydgann.core.network import Network, evaluator
from pydgann.data.dataset import Dataset
from pydgann.data.schema import Answer, Classes, Numbers
from pydgann.export.size import flash_bytes
from pydgann.train.features import quantity


@dataclass(frozen=True)
class Deployed:
    """All of a model that the search chooses."""

    encoding: Encoding
    network: Network
    answer: Answer

    def flash_bytes(self) -> int:
        return flash_bytes(self.encoding, self.network, self.answer)

    def answers(self, readings: Readings, backend: str) -> Sequence[float]:
        """Each row's class, or its number in the user's unit."""
        inputs, run = encoder(self.encoding, backend).encode(readings), evaluator(self.network, backend)
        if not isinstance(self.answer, Numbers):
            return run.classes(inputs, readings.rows)
        (scale,) = self.answer.quantities
        return [
            math.ldexp(value + scale.offset, -scale.shift) for value in run.outputs(inputs, readings.rows)
        ]


@dataclass(frozen=True)
class Rows:
    """Some of a dataset's rows."""

    readings: Readings
    truth: Sequence[float]  # classes, or numbers in the user's unit
    answer: Classes | Numbers  # as training scales it

    @classmethod
    def of(cls, dataset: Dataset, rows: Sequence[int], answer: Classes | Numbers) -> "Rows":
        pick = itemgetter(*rows, 0)  # the spare index makes it give a tuple even for one row
        words = array("i")
        for column in range(dataset.readings.columns):
            words += array("i", pick(dataset.readings.column(column))[:-1])
        return cls(Readings(words, len(rows), dataset.readings.columns), pick(dataset.targets)[:-1], answer)

    def __len__(self) -> int:
        return self.readings.rows

    def examples(self, encoding: Encoding, backend: str) -> Examples:
        inputs = encoder(encoding, backend).encode(self.readings)
        if isinstance(self.answer, Classes):
            return Examples(inputs, array("h", map(int, self.truth)), len(self), Loss.HINGE)
        (scale,) = self.answer.quantities
        targets = array("h", [round(math.ldexp(value, scale.shift)) - scale.offset for value in self.truth])
        return Examples(inputs, targets, len(self), Loss.SQUARED_ERROR)

    def error(self, deployed: Deployed, backend: str) -> float:
        """How many classes are wrong, or the sum of squared errors."""
        answers = deployed.answers(self.readings, backend)
        if isinstance(self.answer, Classes):
            return float(sum(map(ne, answers, self.truth)))
        return math.fsum(miss * miss for miss in map(sub, answers, self.truth))


def answer_for(dataset: Dataset) -> Classes | Numbers:
    if dataset.labels is not None:
        return Classes(dataset.target, dataset.labels)
    return Numbers((quantity(dataset.target, min(dataset.targets), max(dataset.targets)),))


def output_count(answer: Answer) -> int:
    return len(answer.labels) if isinstance(answer, Classes) and len(answer.labels) > 2 else 1


@dataclass(frozen=True)
class Fold:
    """Rows to train on, and rows held out from them."""

    training: Rows
    check: Rows
