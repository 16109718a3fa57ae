"""Threshold units on binary features, evolved by the distributed GA. They need no multiplication."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydgann.core.encoding import Encoding
from pydgann.pipeline import Pipeline
from pydgann.train.fit.families.linear import binary_features_promise
from pydgann.train.fit.family import Candidate, Context, Family, Problem, Result, Standing
from pydgann.train.fit.rows import Fold, Rows, validation_error
from pydgann.train.threshold import threshold_networks


class ThresholdUnits(Family):
    name = "threshold units"

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        return []

    def further_candidates(self, problem: Problem, budget: int, standing: Standing) -> list[Candidate]:
        suits = problem.task.answer.class_labels and problem.binary.count
        if not suits or not binary_features_promise(problem, budget, standing):
            return []
        return [_Evolution(problem.binary.deployed, budget)] * problem.settings.restarts


@dataclass(frozen=True)
class _Evolution:
    """One run gives networks of every size, and the validation rows pick among those that fit."""

    encoding: Encoding
    budget: int

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        by_fold = [self._growing(fold.training, context, self.budget) for fold in folds]
        if not all(by_fold):
            return []
        longest = max(map(len, by_fold))
        steps = [[series[min(i, len(series) - 1)] for series in by_fold] for i in range(longest)]
        error, best = min((validation_error(step, folds), i) for i, step in enumerate(steps))
        size = context.flash_bytes(steps[best][0])
        growth = folds[0].training.task.tuning.refit_growth
        refit = partial(self._refit, min(self.budget, int(size * growth)))
        return [Result("threshold units on binary features", steps[best], size, error, refit)]

    def _growing(self, rows: Rows, context: Context, budget: int) -> list[Pipeline]:
        """Ever larger networks, for as long as they fit."""
        examples, answer, tuning = rows.examples(self.encoding), rows.task.answer, rows.task.tuning
        series = []
        for network in threshold_networks(
            examples.inputs,
            examples.targets,
            examples.rows,
            len(answer.class_labels),
            hidden=min(tuning.most_threshold_units, self.budget // tuning.bytes_per_threshold_unit),
            effort=math.ceil(context.pace),
            seed=context.seed,
            backend=rows.backend,
            checkpoint=context.checkpoint,
        ):
            pipeline = Pipeline(self.encoding, network, answer).pruned()
            if context.flash_bytes(pipeline) > budget:
                break
            series.append(pipeline)
        return series

    def _refit(self, budget: int, rows: Rows, context: Context, attempt: int) -> Pipeline | None:
        return next(reversed(self._growing(rows, context, budget)), None)
