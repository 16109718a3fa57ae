"""What `fit` says about its model: scores that should hold on new rows, and where there is none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydgann.pipeline import Pipeline
from pydgann.report import Report, Trial
from pydgann.scores import Scores
from pydgann.train.fit.experiment import Experiment
from pydgann.train.fit.family import Result
from pydgann.wording import listing, option

_NO_SCORES = Scores(0, math.nan, math.nan)
_WHAT_TO_RECORD = (
    f"Record each class several times, in turn or on other days. {option('group')} can name the runs."
)


def report(experiment: Experiment, choice: Result, delivered: Pipeline, history: Sequence[Result]) -> Report:
    split, dataset = experiment.split, experiment.dataset
    how = f"{split.how}, in {len(experiment.folds)} of {len(split.folds)} folds"
    notes, scores = (
        list(filter(None, [uselessness(experiment, choice, delivered), *dataset.notes])),
        _NO_SCORES,
    )
    flattered = flattered_classes(experiment, delivered)
    if len(split.folds) == 1:
        how = "there are too few"
    elif dataset.labels and len(flattered) == len(dataset.labels):
        how = "each class is one burst of rows that follow on from each other"
        notes.append(f"Any drift tells such bursts apart, so no honest score exists. {_WHAT_TO_RECORD}")
    else:
        scores = _with_largest_error(experiment, _held_out_scores(experiment, choice), delivered)
        if flattered:
            notes.append(
                f"The recall of {listing(flattered)} flatters, as it comes from one burst. {_WHAT_TO_RECORD}"
            )
    worst = experiment.worst_error
    trials = (Trial(r.description, r.flash_bytes, 1 - r.error / worst if worst else 0.0) for r in history)
    return Report(
        validation=how,
        rows=dataset.readings.rows,
        held_out=scores.rows,
        score=scores.score,
        baseline=scores.baseline,
        confusion=scores.confusion,
        typical_error=scores.typical_error,
        largest_error=scores.largest_error,
        class_weights=experiment.weights,
        history=tuple(trials) if scores.rows else (),
        notes=tuple(notes),
        by_target=scores.by_target,
    )


def flattered_classes(experiment: Experiment, delivered: Pipeline) -> list[str]:
    """The classes that were trained and judged within one burst, if the model reads a column that drifts."""
    split, labels = experiment.split, experiment.dataset.labels or ()
    is_exposed = not split.drifting.isdisjoint(delivered.used_columns)
    return [str(labels[index]) for index in split.in_one_burst] if is_exposed else []


def uselessness(experiment: Experiment, choice: Result, delivered: Pipeline) -> str | None:
    """Why the model is no better than always giving one answer, if it is not."""
    if not delivered.used_columns:
        return (
            "The model reads no column, and always gives one answer. None helped, or the budget holds none."
        )
    truth = [value for fold in experiment.folds for value in fold.validation.truth]
    if len(experiment.split.folds) > 1 and choice.error >= experiment.task.constant_error(truth) > 0:
        return (
            "On held-out rows the model does no better than always giving one answer, so do not rely on it."
        )
    return None


def largest_error(experiment: Experiment, choice: Result, delivered: Pipeline) -> float:
    """What the report of this model of numbers would give."""
    return _with_largest_error(experiment, _held_out_scores(experiment, choice), delivered).largest_error or 0


def _held_out_scores(experiment: Experiment, choice: Result) -> Scores:
    truth: list[Any] = []
    answers: list[Any] = []
    for pipeline, part in zip(choice.folds, experiment.split.folds, strict=False):
        rows = experiment.as_they_are(part)
        truth += rows.truth
        answers += rows.answers(pipeline)
    return experiment.task.assess(truth, answers)


def _with_largest_error(experiment: Experiment, held_out: Scores, delivered: Pipeline) -> Scores:
    """The largest error belongs to one model and one row, so it is measured on the delivered one and on all.

    If that model fits its own rows much better than the folds' fitted new ones, theirs counts too.
    """
    if held_out.typical_error is None or held_out.largest_error is None:
        return held_out
    rows = experiment.whole_table
    return _with_own_errors(held_out, experiment.task.assess(rows.truth, rows.answers(delivered)))


def _with_own_errors(held_out: Scores, own: Scores) -> Scores:
    if each := tuple(map(_with_own_errors, held_out.by_target, own.by_target)):
        return replace(held_out, largest_error=max(one.largest_error or 0 for one in each), by_target=each)
    assert held_out.typical_error is not None and held_out.largest_error is not None
    assert own.typical_error is not None and own.largest_error is not None
    is_overfitted = (
        held_out.typical_error > 2 * own.typical_error and held_out.typical_error > own.largest_error / 2
    )
    return replace(
        held_out, largest_error=max(own.largest_error, held_out.largest_error if is_overfitted else 0)
    )
