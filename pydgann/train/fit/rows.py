"""Some of a dataset's rows, ready to train a candidate or to judge one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydgann.core.descent import Examples
from pydgann.core.encoding import Encoding, Readings, encoder
from pydgann.core.stream import Recordings
from pydgann.data.dataset import Dataset
from pydgann.data.sampling import spread
from pydgann.pipeline import Pipeline
from pydgann.train.fit.tasks import Task, Truth


@dataclass(frozen=True)
class Rows:
    readings: Readings
    truth: Truth  # numbers are in the user's unit
    task: Task
    backend: str
    recordings: Recordings | None = None  # as in Dataset

    @classmethod
    def of(cls, dataset: Dataset, rows: Sequence[int], task: Task, backend: str) -> "Rows":
        part = dataset.select(rows)
        return cls(part.readings, part.truth, task, backend, part.recordings)

    def __len__(self) -> int:
        return self.readings.rows

    def thinned(self, most: int) -> "Rows":
        """At most this many, evenly spread."""
        return self if len(self) <= most else self.select(spread(most, len(self)))

    def select(self, rows: Sequence[int]) -> "Rows":
        truth = [self.truth[row] for row in rows]
        recordings = self.recordings and self.recordings.select(rows)
        return replace(self, readings=self.readings.select(rows), truth=truth, recordings=recordings)

    def examples(self, encoding: Encoding) -> Examples:
        inputs = encoder(encoding, self.backend).encode(self.readings)
        return Examples(inputs, self.task.targets(self.truth), len(self), self.task.loss)

    def answers(self, pipeline: Pipeline) -> Truth:
        return self.task.answers(
            pipeline.answer, pipeline.codes(self.recordings or self.readings, self.backend)
        )

    def outputs(self, pipeline: Pipeline) -> list[list[int]]:
        return pipeline.outputs(self.recordings or self.readings, self.backend)

    def error(self, pipeline: Pipeline) -> float:
        return self.task.error(self.truth, self.answers(pipeline))

    def largest_error(self, pipeline: Pipeline) -> float:
        """Of a model of numbers, in the user's unit."""
        return self.task.assess(self.truth, self.answers(pipeline)).largest_error or 0.0


@dataclass(frozen=True)
class Fold:
    """Rows to train on, and rows held out from them."""

    training: Rows
    validation: Rows


def validation_error(pipelines: Sequence[Pipeline], folds: Sequence[Fold]) -> float:
    """Of a pipeline for each fold."""
    return math.fsum(fold.validation.error(each) for each, fold in zip(pipelines, folds, strict=True))
