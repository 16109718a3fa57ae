"""The tasks that `fit` learns. Each knows its answer, its loss, and how its errors are counted."""

import math
from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import ne, sub
from typing import Any, ClassVar

from pydgann.core.arithmetic import clamp
from pydgann.core.descent import MARGIN, Loss
from pydgann.core.network import OUTPUT_LIMIT, Unit
from pydgann.data.dataset import Dataset
from pydgann.data.schema import Answer, Classes, Numbers, Quantity
from pydgann.data.schema.answers import Codes
from pydgann.scores import Scores, score_numbers
from pydgann.train.features import quantity
from pydgann.train.fit.tuning import FOR_CLASSES, FOR_NUMBERS, Tuning

Truth = Sequence[Any]  # for each row: a class index, a number, or a tuple of several numbers

_FEWEST_STEPS = 512  # that a spread is coarsened to. With fewer, rounding would show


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
    def targets(self, truth: Truth) -> "array[int]":
        """The right answers, as the core's loss takes them."""

    @abstractmethod
    def least_squares_targets(self, truth: Truth) -> list[list[float]]:
        """The right answers, as a column of numbers for each output."""

    @abstractmethod
    def answers(self, answer: Answer, codes: Codes) -> Truth:
        """A model's answers, in the terms of the truth."""

    @abstractmethod
    def assess(self, truth: Truth, answers: Truth) -> Scores: ...

    @abstractmethod
    def error(self, truth: Truth, answers: Truth) -> float:
        """What candidates are ranked by, summed over the rows."""

    @abstractmethod
    def worst_error(self, truth: Truth) -> float:
        """The error that a score of 0 stands for."""

    def constant_error(self, truth: Truth) -> float:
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

    def targets(self, truth: Truth) -> "array[int]":
        return array("h", map(int, truth))

    def least_squares_targets(self, truth: Truth) -> list[list[float]]:
        return [[float(own == label) for own in truth] for label in range(self.outputs)]

    def answers(self, answer: Answer, codes: Codes) -> Truth:
        return codes[0]

    def assess(self, truth: Truth, answers: Truth) -> Scores:
        return self.answer.assess([truth], [list(map(int, answers))])

    def error(self, truth: Truth, answers: Truth) -> float:
        return float(sum(map(ne, answers, truth)))

    def worst_error(self, truth: Truth) -> float:
        return len(truth)

    def constant_error(self, truth: Truth) -> float:
        return len(truth) - max(Counter(truth).values())

    def standard_error(self, error: float, rows: int) -> float:
        return math.sqrt(error + 1)

    def rescaled(self, outputs: list[Unit], scale: float) -> tuple[Answer, list[Unit]]:
        return replace(self.answer, margin=max(1, round(MARGIN / scale))), outputs


@dataclass(frozen=True)
class Regression(Task):
    """The error is the sum of squared misses. Each target's are measured in its standard deviation."""

    answer: Numbers
    spreads: tuple[float, ...]  # of each target, over the whole table

    loss = Loss.SQUARED_ERROR
    needs_exact_scale = True

    @property
    def outputs(self) -> int:
        return len(self.spreads)

    def columns(self, truth: Truth) -> Sequence[Sequence[float]]:
        """One for each target."""
        return [truth] if self.outputs == 1 else list(zip(*truth, strict=True))

    def targets(self, truth: Truth) -> "array[int]":
        steps = array("h")
        for scale, column in zip(self.answer.quantities, self.columns(truth), strict=True):
            steps.extend([round(math.ldexp(value, scale.shift)) - scale.offset for value in column])
        return steps

    def least_squares_targets(self, truth: Truth) -> list[list[float]]:
        pairs = zip(self.columns(truth), self.spreads, strict=True)
        return [[value / spread for value in column] for column, spread in pairs]

    def answers(self, answer: Answer, codes: Codes) -> Truth:
        columns: list[list[float]] = answer.decode(codes)
        return columns[0] if self.outputs == 1 else list(zip(*columns, strict=True))

    def assess(self, truth: Truth, answers: Truth) -> Scores:
        return score_numbers(self.columns(truth), self.columns(answers))

    def error(self, truth: Truth, answers: Truth) -> float:
        pairs = zip(self.columns(answers), self.columns(truth), strict=True)
        return self._total(math.fsum([miss * miss for miss in map(sub, *pair)]) for pair in pairs)

    def worst_error(self, truth: Truth) -> float:
        return self._total(map(_variation, self.columns(truth)))

    def standard_error(self, error: float, rows: int) -> float:
        return error * math.sqrt(2 / rows)

    def rescaled(self, outputs: list[Unit], scale: float) -> tuple[Answer, list[Unit]]:
        """A sum that is finer than training's is shifted down to it; a coarser one coarsens the answer."""
        finer, coarser = max(0, int(1 / scale).bit_length() - 1), max(0, int(scale).bit_length() - 1)
        quantities, units = [], []
        for output, trained in zip(outputs, self.answer.quantities, strict=True):
            offset, remainder = divmod(trained.offset, 1 << coarser)
            bias = output.bias + round(remainder / (1 << coarser)) + (1 << finer >> 1)  # >> rounds down
            quantities.append(replace(trained, shift=trained.shift - coarser, offset=offset))
            units.append(replace(output, bias=clamp(bias, OUTPUT_LIMIT), shift=finer))
        return replace(self.answer, quantities=tuple(quantities)), units

    def _total(self, squares: Iterable[float]) -> float:
        """Of a sum of squares for each target."""
        return math.fsum(each / spread / spread for each, spread in zip(squares, self.spreads, strict=True))


def _variation(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) * (value - mean) for value in values)


def task_for(dataset: Dataset, retuned: Mapping[str, Any]) -> Task:
    if dataset.labels is not None:
        return Classification(Classes(dataset.target, dataset.labels), replace(FOR_CLASSES, **retuned))
    columns = dataset.target_columns
    quantities = tuple(quantity(name, min(values), max(values)) for name, values in columns)
    # No spread counts as less than a step of the answer, which also serves a target that never varies.
    spreads = tuple(
        max(math.sqrt(_variation(values) / len(values)), math.ldexp(1, -scale.shift))
        for (_, values), scale in zip(columns, quantities, strict=True)
    )
    return Regression(Numbers(_balanced(quantities, spreads)), replace(FOR_NUMBERS, **retuned), spreads)


def _balanced(quantities: Sequence[Quantity], spreads: Sequence[float]) -> tuple[Quantity, ...]:
    """The loss counts steps, so targets are coarsened until their spreads take about as many."""
    steps = [math.ldexp(spread, scale.shift) for scale, spread in zip(quantities, spreads, strict=True)]
    least = max(min(steps), min(max(steps), _FEWEST_STEPS))
    halvings = (max(0, math.frexp(own / least * math.sqrt(0.5))[1]) for own in steps)
    return tuple(
        replace(scale, shift=scale.shift - down, offset=scale.offset >> down)
        for scale, down in zip(quantities, halvings, strict=True)
    )
