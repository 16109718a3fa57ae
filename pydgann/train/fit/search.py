"""The search behind `fit`: try candidates on folds, choose one, and finish it on all rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from pydgann import core
from pydgann.data.dataset import Dataset
from pydgann.data.schema import Classes
from pydgann.errors import InputError
from pydgann.model import Model
from pydgann.report import Report, Trial
from pydgann.scores import score_classes, score_numbers
from pydgann.train.fit import validation
from pydgann.train.fit.basis import bit_basis, level_basis
from pydgann.train.fit.candidates import Result
from pydgann.train.fit.growing import Context
from pydgann.train.fit.knobs import K
from pydgann.train.fit.plans import candidates, least_bytes
from pydgann.train.fit.problem import Deployed, Fold, Rows, answer_for
from pydgann.train.workers import Workers

# For each unit of effort.
_CHECKED_ROWS = 400  # folds are added until this many rows have been held out
_SEARCH_ROWS = 1600  # that a fold trains on
_FINAL_ROWS = 40_000
_FINAL_CELLS = 4_000_000

_MOST_REPORTED_ROWS = 100_000
_FIRST_BUDGET = 1536  # when the user gives none
_LARGEST_BUDGET = 32768  # no candidate is larger


@dataclass(frozen=True)
class Settings:
    max_bytes: int | None
    seed: int
    effort: int
    class_weight: str
    no_multiply: bool
    backend: str | None


class Search:
    def __init__(self, dataset: Dataset, settings: Settings, team: Workers) -> None:
        self._dataset, self._settings, self._team = dataset, settings, team
        self._backend = core.backend(settings.backend)
        self._answer = answer_for(dataset)
        self._levels = None if settings.no_multiply else level_basis(dataset)
        self._bits = bit_basis(dataset)
        self._weights = validation.class_weights(dataset, settings.class_weight)
        self._split = validation.split(dataset)
        self._folds = self._make_folds()
        self._results: dict[tuple[int, int, int], Result] = {}  # keyed by their order in the plan
        self._finished: Deployed | None = None
        self._done = self._planned = 0

    def _rows(self, rows: Sequence[int], most: int) -> Rows:
        return Rows.of(self._dataset, validation.sample(self._dataset, rows, self._weights, most), self._answer)

    def _make_folds(self) -> list[Fold]:
        parts, effort = self._split.folds, self._settings.effort
        count = math.ceil(K['val'] / 3 * effort * len(parts) / self._dataset.readings.rows)
        if self._weights or self._dataset.groups is not None:  # rare classes and runs differ from fold to fold
            count = len(parts)
        most = max(int(K['cap'] / 3) * effort, 2 * effort * min(self._settings.max_bytes or 0, _LARGEST_BUDGET))
        return [
            Fold(self._rows(sorted(chain(*parts[:i], *parts[i + 1 :])) or part, most), self._rows(part, most))
            for i, part in enumerate(parts[:count])
        ]

    def _context(self, index: int) -> Context:
        seed = self._settings.seed * 0x9E3779B1 + index * 0x10001 & core.MAX_SEED
        return Context(seed, self._backend, math.sqrt(self._settings.effort / 3), self._team.checkpoint)

    def _try_budget(self, budget: int) -> Iterator[tuple[int, int]]:
        restarts = max(1, self._settings.effort // 3)
        plan = candidates(self._levels, self._bits, self._answer, budget, restarts)
        first = self._planned
        tasks = [partial(each, self._folds, self._context(first + i)) for i, each in enumerate(plan)]
        self._planned += len(tasks)
        for position, results in self._team.run(tasks):
            self._results.update(((first, position, i), result) for i, result in enumerate(results))
            self._done += 1
            yield self._done, self._planned + 1

    def _fitting(self) -> list[Result]:
        return [result for _, result in sorted(self._results.items()) if result.finisher]

    def _choice(self) -> Result | None:
        """The smallest candidate that did as well as the best."""
        results = self._fitting()
        if not results:
            return None
        best = min(results, key=lambda result: result.penalty)
        if not isinstance(self._answer, Classes):
            allowed = best.error * (1.03 if self._settings.max_bytes is None else 1.002)
        elif self._settings.max_bytes is None:
            allowed = best.error + math.sqrt(best.error) / 2  # half a standard error
        else:
            allowed = best.error + K['tie'] * math.sqrt(best.error)
        return min((result for result in results if result.error <= allowed), key=lambda r: r.flash_bytes)

    def _try_all_budgets(self) -> Iterator[tuple[int, int]]:
        """Up for as long as the budget is what limits the winner, then down for as long as a smaller one wins."""
        budget = max(_FIRST_BUDGET, 2 * self._least_bytes())
        yield from self._try_budget(budget)
        while (choice := self._choice()) and choice.flash_bytes > 0.8 * budget and 3 * budget < _LARGEST_BUDGET:
            budget *= 3
            yield from self._try_budget(budget)
        while (choice := self._choice()) and choice.flash_bytes <= budget:
            budget = choice.flash_bytes * 2 // 3
            yield from self._try_budget(budget)

    def _least_bytes(self) -> int:
        return least_bytes(self._levels or self._bits, self._answer, 0)

    def steps(self) -> Iterator[tuple[int, int]]:
        """Runs the search, and gives (steps done, steps planned so far) after each."""
        budget = self._settings.max_bytes
        yield from self._try_all_budgets() if budget is None else self._try_budget(min(budget, _LARGEST_BUDGET))
        choice = self._choice()
        if choice is None or choice.finisher is None:
            raise InputError(
                f"no model of this table fits in {budget:,} bytes; the smallest takes about {self._least_bytes():,}"
            )
        effort, readings = self._settings.effort, self._dataset.readings
        most = max(len(self._folds[0].training), effort * min(_FINAL_ROWS, _FINAL_CELLS // readings.columns))
        rows = self._rows(range(readings.rows), most)
        tasks = [partial(choice.finisher.finish, rows, self._context(i), i) for i in range(min(effort, int(K['nf'])))]
        finished = [model for _, model in sorted(self._team.run(tasks), key=lambda pair: pair[0]) if model]
        # Pruning and rounding can go badly, so the model that was validated stays in the running.
        self._finished = min([*finished, choice.folds[0]], key=lambda model: rows.error(model, self._backend))
        yield self._done + 1, self._planned + 1

    def model(self) -> Model | None:
        """The best model so far."""
        choice = self._choice()
        if choice is None:
            return None
        best = self._finished or choice.folds[0]
        report = self._report(choice)
        return Model(self._dataset.schema, best.encoding, best.network, best.answer, report, self._settings.backend)

    def _trial(self, result: Result) -> Trial:
        truth = list(chain.from_iterable(fold.check.truth for fold in self._folds))
        worst = len(truth) if isinstance(self._answer, Classes) else _spread(truth)
        return Trial(result.description, result.flash_bytes, 1 - result.error / worst if worst else 0.0)

    def _report(self, choice: Result) -> Report:
        """Scores the winner on the held-out rows as they are, with no weights."""
        truth: list[float] = []
        answers: list[float] = []
        for model, part in zip(choice.folds, self._split.folds, strict=False):
            rows = Rows.of(self._dataset, part[:: math.ceil(len(part) / _MOST_REPORTED_ROWS)], self._answer)
            truth += rows.truth
            answers += model.answers(rows.readings, self._backend)
        if isinstance(self._answer, Classes):
            scores = score_classes(list(map(int, truth)), list(map(int, answers)), len(self._answer.labels))
        else:
            scores = score_numbers([truth], [answers])
        folds, parts = len(self._folds), len(self._split.folds)
        return Report(
            validation=f"{self._split.how}, in {folds} of {parts} folds" if parts > 1 else "there are too few",
            rows=self._dataset.readings.rows,
            held_out=scores.rows if parts > 1 else 0,
            score=scores.score,
            baseline=scores.baseline,
            confusion=scores.confusion,
            typical_error=scores.typical_error,
            largest_error=scores.largest_error,
            class_weights=self._weights,
            history=tuple(self._trial(result) for _, result in sorted(self._results.items())),
            notes=self._dataset.notes,
            stopped_early=self._finished is None,
        )


def _spread(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) * (value - mean) for value in values)
