"""The tasks that `fit` learns. Each knows its answer, its loss, and how its errors are counted."""

import math
from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import ne, sub
from typing import Any, ClassVar

from pydgann.core.arithmetic import clamp
from pydgann.core.descent import MARGIN, Loss
from pydgann.core.network import OUTPUT_LIMIT, Unit
from pydgann.data.dataset import Dataset
from pydgann.data.schema import Answer, Classes, Numbers
from pydgann.data.schema.answers import Codes
from pydgann.scores import Scores, score_numbers
from pydgann.train.features import quantity
from pydgann.train.fit.tuning import FOR_CLASSES, FOR_NUMBERS, Tuning


@dataclass(frozen=True)
class Task(ABC):
    answer: Answer  # on the scale that training uses
    tuning: Tuning

    loss: ClassVar[Loss]
    needs_exact_scale: ClassVar[bool]  # whether outputs may be scaled only by powers of two

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @abstractmethod
    def targets(self, truth: Sequence[float]) -> "array[int]":
        """The right answers, as the core's loss takes them."""

    @abstractmethod
    def answers(self, answer: Answer, codes: Codes) -> Sequence[float]:
        """A model's answers, in the terms of the truth."""

    @abstractmethod
    def assess(self, truth: Sequence[float], answers: Sequence[float]) -> Scores: ...

    @abstractmethod
    def error(self, truth: Sequence[float], answers: Sequence[float]) -> float:
        """What candidates are ranked by, summed over the rows."""

    @abstractmethod
    def worst_error(self, truth: Sequence[float]) -> float:
        """The error that a score of 0 stands for."""

    def constant_error(self, truth: Sequence[float]) -> float:
        """The error of always giving the best single answer."""
        return self.worst_error(truth)

    @abstractmethod
    def standard_error(self, error: float, rows: int) -> float:
        """How much an error over this many rows varies by chance."""

    @abstractmethod
    def rescaled(self, outputs: list[Unit], scale: float) -> tuple[Answer, list[Unit]]:
        """The answer and the units to deploy, if a step of these units' sums is `scale` of training's."""


@dataclass(frozen=True)
class Classification(Task):
    """The error is the number of wrong classes."""

    answer: Classes

    loss = Loss.HINGE
    needs_exact_scale = False

    @property
    def outputs(self) -> int:
        return len(self.answer.labels) if len(self.answer.labels) > 2 else 1

    def targets(self, truth: Sequence[float]) -> "array[int]":
        return array("h", map(int, truth))

    def answers(self, answer: Answer, codes: Codes) -> Sequence[float]:
        return codes[0]

    def assess(self, truth: Sequence[float], answers: Sequence[float]) -> Scores:
        return self.answer.assess([truth], [list(map(int, answers))])

    def error(self, truth: Sequence[float], answers: Sequence[float]) -> float:
        return float(sum(map(ne, answers, truth)))

    def worst_error(self, truth: Sequence[float]) -> float:
        return len(truth)

    def constant_error(self, truth: Sequence[float]) -> float:
        return len(truth) - max(Counter(truth).values())

    def standard_error(self, error: float, rows: int) -> float:
        return math.sqrt(error + 1)

    def rescaled(self, outputs: list[Unit], scale: float) -> tuple[Answer, list[Unit]]:
        return replace(self.answer, margin=max(1, round(MARGIN / scale))), outputs


@dataclass(frozen=True)
class Regression(Task):
    """The error is the sum of squared misses, in the user's unit."""

    answer: Numbers

    loss = Loss.SQUARED_ERROR
    needs_exact_scale = True

    @property
    def outputs(self) -> int:
        return 1

    def targets(self, truth: Sequence[float]) -> "array[int]":
        (scale,) = self.answer.quantities
        return array("h", [round(math.ldexp(value, scale.shift)) - scale.offset for value in truth])

    def answers(self, answer: Answer, codes: Codes) -> Sequence[float]:
        numbers: list[float] = answer.decode(codes)[0]
        return numbers

    def assess(self, truth: Sequence[float], answers: Sequence[float]) -> Scores:
        return score_numbers([truth], [answers])

    def error(self, truth: Sequence[float], answers: Sequence[float]) -> float:
        return math.fsum([miss * miss for miss in map(sub, answers, truth)])

    def worst_error(self, truth: Sequence[float]) -> float:
        mean = math.fsum(truth) / len(truth)
        return math.fsum((value - mean) * (value - mean) for value in truth)

    def standard_error(self, error: float, rows: int) -> float:
        return error * math.sqrt(2 / rows)

    def rescaled(self, outputs: list[Unit], scale: float) -> tuple[Answer, list[Unit]]:
        """A sum that is finer than training's is shifted down to it; a coarser one coarsens the answer."""
        (output,), (trained,) = outputs, self.answer.quantities
        finer, coarser = max(0, int(1 / scale).bit_length() - 1), max(0, int(scale).bit_length() - 1)
        offset, remainder = divmod(trained.offset, 1 << coarser)
        bias = output.bias + round(remainder / (1 << coarser)) + (1 << finer >> 1)  # the shift rounds down
        answer = Numbers((replace(trained, shift=trained.shift - coarser, offset=offset),))
        return answer, [replace(output, bias=clamp(bias, OUTPUT_LIMIT), shift=finer)]


def task_for(dataset: Dataset, retuned: Mapping[str, Any]) -> Task:
    if dataset.labels is not None:
        return Classification(Classes(dataset.target, dataset.labels), replace(FOR_CLASSES, **retuned))
    answer = Numbers((quantity(dataset.target, min(dataset.targets), max(dataset.targets)),))
    return Regression(answer, replace(FOR_NUMBERS, **retuned))
