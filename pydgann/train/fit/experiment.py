"""The rows that one `fit` trains and judges on, and its report."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from pydgann.data.dataset import Dataset
from pydgann.data.schema import Classes
from pydgann.report import Report, Trial
from pydgann.scores import Scores, score_classes, score_numbers
from pydgann.train.fit import validation
from pydgann.train.fit.candidates import Result
from pydgann.train.fit.problem import Deployed, Fold, Rows, answer_for

# For each unit of effort.
_CHECKED_ROWS = 400  # folds are added until this many rows have been held out
_SEARCH_ROWS = 1600  # that a fold trains on, or two for each byte of the budget
_FINAL_ROWS = 40_000
_FINAL_CELLS = 4_000_000

_MOST_REPORTED_ROWS = 100_000  # of a fold


class Experiment:
    def __init__(self, dataset: Dataset, class_weight: str, effort: int, budget: int) -> None:
        self._dataset, self._effort = dataset, effort
        self.answer = answer_for(dataset)
        self.weights = validation.class_weights(dataset, class_weight)
        self._split = validation.split(dataset)
        self._search_rows = effort * max(_SEARCH_ROWS, 2 * budget)

        parts = self._split.folds
        uneven = self.weights or dataset.groups is not None  # rare classes and runs vary from fold to fold
        count = (
            len(parts) if uneven else math.ceil(effort * _CHECKED_ROWS * len(parts) / dataset.readings.rows)
        )
        others = (sorted(chain(*parts[:i], *parts[i + 1 :])) for i in range(count))
        self.folds = [
            Fold(self._sample(training or part, self._search_rows), self._sample(part, self._search_rows))
            for part, training in zip(parts[:count], others, strict=False)
        ]
        self.checked_rows = sum(len(fold.check) for fold in self.folds)

    def _sample(self, rows: Iterable[int], most: int) -> Rows:
        return Rows.of(self._dataset, validation.sample(self._dataset, rows, self.weights, most), self.answer)

    @cached_property
    def final_rows(self) -> Rows:
        """All rows, up to more than a tiny network can use."""
        readings = self._dataset.readings
        most = self._effort * min(_FINAL_ROWS, _FINAL_CELLS // readings.columns)
        return self._sample(range(readings.rows), max(most, self._search_rows))

    def _scores(self, truth: Sequence[float], answers: Sequence[float]) -> Scores:
        if isinstance(self.answer, Classes):
            return score_classes(list(map(int, truth)), list(map(int, answers)), len(self.answer.labels))
        return score_numbers([truth], [answers])

    def _held_out_scores(self, models: Sequence[Deployed], backend: str) -> Scores:
        """On the rows as they are, with no weights."""
        truth: list[float] = []
        answers: list[float] = []
        for model, part in zip(models, self._split.folds, strict=False):
            rows = Rows.of(
                self._dataset, validation.sample(self._dataset, part, None, _MOST_REPORTED_ROWS), self.answer
            )
            truth += rows.truth
            answers += model.answers(rows.readings, backend)
        return self._scores(truth, answers)

    @cached_property
    def worst_error(self) -> float:
        """On the held-out rows: every class wrong, or the squared error of their mean."""
        if isinstance(self.answer, Classes):
            return self.checked_rows
        truth = list(chain.from_iterable(fold.check.truth for fold in self.folds))
        mean = math.fsum(truth) / len(truth)
        return math.fsum((value - mean) * (value - mean) for value in truth)

    def _trial(self, result: Result) -> Trial:
        score = 1 - result.error / self.worst_error if self.worst_error else 0.0
        return Trial(result.description, result.flash_bytes, score)

    def report(self, choice: Result, history: Sequence[Result], finished: bool, backend: str) -> Report:
        scores, parts = self._held_out_scores(choice.folds, backend), len(self._split.folds)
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
