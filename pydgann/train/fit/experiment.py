"""The rows that one `fit` trains and judges on, and its report."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

from pydgann import core
from pydgann.data.dataset import Dataset
from pydgann.report import Report, Trial
from pydgann.scores import Scores
from pydgann.train.fit import validation
from pydgann.train.fit.family import Result
from pydgann.train.fit.rows import Fold, Rows
from pydgann.train.fit.settings import Settings
from pydgann.train.fit.tasks import Task

_MOST_REPORTED_ROWS = 100_000  # of a fold


class Experiment:
    def __init__(self, dataset: Dataset, task: Task, settings: Settings) -> None:
        self._dataset, self._task, self._backend = dataset, task, core.backend(settings.backend)
        self.weights = validation.class_weights(dataset, settings.class_weight)
        self._split = validation.split(dataset)
        tuning, effort, readings = task.tuning, settings.effort, dataset.readings
        budget = 0 if settings.max_bytes is None else settings.limit
        most = effort * max(tuning.training_rows, tuning.training_rows_per_byte * budget)
        self._most_refitted = max(
            most, effort * min(tuning.refit_rows, tuning.refit_cells // readings.columns)
        )
        self._all_rows: Rows | None = None

        parts = self._split.folds
        count = math.ceil(effort * tuning.validation_rows * len(parts) / readings.rows)
        if self.weights or dataset.groups is not None:  # rare classes and runs vary from fold to fold
            count = len(parts)
        others = (sorted(chain(*parts[:i], *parts[i + 1 :])) for i in range(count))
        self.folds = [
            Fold(self._sample(training or part, most), self._sample(part, most))
            for part, training in zip(parts[:count], others, strict=False)
        ]
        truth = list(chain.from_iterable(fold.validation.truth for fold in self.folds))
        self.validation_rows, self.worst_error = len(truth), task.worst_error(truth)

    @property
    def all_rows(self) -> Rows:
        """All rows, up to more than a tiny model can use."""
        return self._all_rows or self.gather_all_rows()

    def gather_all_rows(self) -> Rows:
        if self._all_rows is None:
            self._all_rows = self._sample(range(self._dataset.readings.rows), self._most_refitted)
        return self._all_rows

    def report(self, choice: Result, history: Sequence[Result], finished: bool) -> Report:
        scores, parts = self._held_out_scores(choice), len(self._split.folds)
        how = f"{self._split.how}, in {len(self.folds)} of {parts} folds"
        return Report(
            validation=how if parts > 1 else "there are too few",
            rows=self._dataset.readings.rows,
            held_out=scores.rows if parts > 1 else 0,
            score=scores.score,
            baseline=scores.baseline,
            confusion=scores.confusion,
            typical_error=scores.typical_error,
            largest_error=scores.largest_error,
            class_weights=self.weights,
            history=tuple(map(self._trial, history)) if parts > 1 else (),
            notes=self._dataset.notes,
            stopped_early=not finished,
        )

    def _sample(self, rows: Iterable[int], most: int, weighted: bool = True) -> Rows:
        drawn = validation.sample(self._dataset, rows, self.weights if weighted else None, most)
        return Rows.of(self._dataset, drawn, self._task, self._backend)

    def _held_out_scores(self, choice: Result) -> Scores:
        """On the rows as they are, with no weights."""
        truth: list[float] = []
        answers: list[float] = []
        for pipeline, part in zip(choice.folds, self._split.folds, strict=False):
            rows = self._sample(part, _MOST_REPORTED_ROWS, weighted=False)
            truth += rows.truth
            answers += rows.answers(pipeline)
        return self._task.assess(truth, answers)

    def _trial(self, result: Result) -> Trial:
        score = 1 - result.error / self.worst_error if self.worst_error else 0.0
        return Trial(result.description, result.flash_bytes, score)
