"""The search behind `fit`: try candidates on folds, choose one, and finish it on all rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from pydgann.train.fit.candidates import Candidate, Layered, Result
from pydgann.train.fit.plans import Planner
from pydgann.train.fit.problem import Deployed, Fold, Rows, answer_for
from pydgann.train.fit.recipe import Context
from pydgann.train.workers import Workers

# For each unit of effort.
_CHECKED_ROWS = 400  # folds are added until this many rows have been held out
_SEARCH_ROWS = 1600  # that a fold trains on
_FINAL_ROWS = 40_000
_FINAL_CELLS = 4_000_000

_MOST_REPORTED_ROWS = 100_000
_FIRST_BUDGET = 1536  # when the user gives none
_LARGEST_BUDGET = 32768  # no candidate is larger
_TIGHT_BUDGET = 200  # below this, trying everything is cheap
_PROMISING = 1.6  # a linear network with this many times the best's errors may yet win with hidden units
_DOUBLING_COST, _HIDDEN_COST = 0.05, 0.4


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
        self._limit = (
            _LARGEST_BUDGET if settings.max_bytes is None else min(settings.max_bytes, _LARGEST_BUDGET)
        )
        self._answer = answer_for(dataset)
        levels = None if settings.no_multiply else level_basis(dataset)
        self._planner = Planner(levels, bit_basis(dataset), self._answer, max(1, settings.effort // 3))
        self._weights = validation.class_weights(dataset, settings.class_weight)
        self._split = validation.split(dataset)
        self._folds = self._make_folds()
        self._results: dict[int, list[Result]] = {}  # by the candidate's place in the plan
        self._finished: Deployed | None = None
        self._planned = 0

    def _rows(self, rows: Sequence[int], most: int) -> Rows:
        return Rows.of(
            self._dataset, validation.sample(self._dataset, rows, self._weights, most), self._answer
        )

    def _make_folds(self) -> list[Fold]:
        parts, effort = self._split.folds, self._settings.effort
        count = math.ceil(_CHECKED_ROWS * effort * len(parts) / self._dataset.readings.rows)
        if (
            self._weights or self._dataset.groups is not None
        ):  # rare classes and runs differ from fold to fold
            count = len(parts)
        most = effort * max(_SEARCH_ROWS, 2 * min(self._limit, self._settings.max_bytes or 0))
        return [
            Fold(self._rows(sorted(chain(*parts[:i], *parts[i + 1 :])) or part, most), self._rows(part, most))
            for i, part in enumerate(parts[:count])
        ]

    def _context(self, index: int) -> Context:
        seed = self._settings.seed * 0x9E3779B1 + index * 0x10001 & core.MAX_SEED
        return Context(seed, self._backend, math.sqrt(self._settings.effort / 3), self._team.checkpoint)

    def _try(self, plan: Sequence[Candidate]) -> Iterator[None]:
        first = self._planned
        self._planned += len(plan)
        tasks = [partial(each, self._folds, self._context(first + i)) for i, each in enumerate(plan)]
        for position, results in self._team.run(tasks):
            self._results[first + position] = results
            yield

    def _history(self) -> list[Result]:
        return [result for _, results in sorted(self._results.items()) for result in results]

    def _choice(self) -> Result | None:
        """With a budget, the best candidate, counting size a little against it. Else the smallest as good."""
        results = [result for result in self._history() if result.flash_bytes <= self._limit]
        if not results:
            return None
        least = min(result.penalty for result in results)
        noise = math.sqrt(least + 1) if isinstance(self._answer, Classes) else least / 50
        best = min(results, key=lambda r: r.penalty + noise * _complexity(r))
        if self._settings.max_bytes is not None:
            return best
        allowed = best.error + (math.sqrt(best.error) / 2 if isinstance(self._answer, Classes) else noise)
        return min((result for result in results if result.error <= allowed), key=lambda r: r.flash_bytes)

    def _is_limited_by(self, budget: int) -> bool:
        choice = self._choice()
        return choice is not None and choice.flash_bytes > 0.8 * budget

    def _try_budget(self, budget: int) -> Iterator[None]:
        plan, first = self._planner.first(budget), self._planned
        yield from self._try(plan)
        choice = self._choice()
        if choice is None or self._settings.no_multiply:
            return
        # The last of the linear candidates is the one on tests, if there is one.
        linear = [
            first + i for i, each in enumerate(plan) if isinstance(each, Layered) and not each.recipe.hidden
        ]
        errors = [result.error for place in linear[-1:] for result in self._results[place]]
        promising = choice.error > 0 and min(errors, default=0) <= _PROMISING * choice.error
        plan = self._planner.on_tests(budget) if promising or budget < _TIGHT_BUDGET else []
        if budget == self._settings.max_bytes and budget < _FIRST_BUDGET // 2 and self._is_limited_by(budget):
            plan += self._planner.outlook(budget)
        yield from self._try(plan)

    def _try_all_budgets(self) -> Iterator[None]:
        """Up for as long as the budget limits the winner, then down for as long as a smaller one wins."""
        budget = max(_FIRST_BUDGET, 2 * self._planner.least_bytes())
        yield from self._try_budget(budget)
        while self._is_limited_by(budget) and 3 * budget < _LARGEST_BUDGET:
            budget *= 3
            yield from self._try_budget(budget)
        while (choice := self._choice()) and 0 < choice.flash_bytes <= budget:
            budget = choice.flash_bytes * 2 // 3
            yield from self._try_budget(budget)

    def _finish(self, choice: Result) -> Deployed:
        effort, readings, backend = self._settings.effort, self._dataset.readings, self._backend
        most = max(len(self._folds[0].training), effort * min(_FINAL_ROWS, _FINAL_CELLS // readings.columns))
        rows = self._rows(range(readings.rows), most)
        tasks = [partial(choice.finish, rows, self._context(-1 - i), i) for i in range(2 * effort // 3 or 1)]
        attempts = [(rows.error(model, backend), i, model) for i, model in self._team.run(tasks) if model]
        validated = choice.folds[0]
        error, _, finished = min(attempts, default=(0, 0, validated))
        # Pruning and rounding can go badly, and then the model that was validated stands.
        expected = choice.error * len(rows) / sum(len(fold.check) for fold in self._folds)
        sound = error <= 1.2 * max(expected, rows.error(validated, backend))
        return finished if sound and finished.flash_bytes() <= self._limit else validated

    def steps(self) -> Iterator[tuple[int, int]]:
        """Runs the search, and gives (steps done, steps planned so far) after each."""
        for _ in (
            self._try_all_budgets() if self._settings.max_bytes is None else self._try_budget(self._limit)
        ):
            yield len(self._results), self._planned + 1
        choice = self._choice()
        if choice is None:
            least = min((r.flash_bytes for r in self._history()), default=self._planner.least_bytes())
            raise InputError(
                f"no model of this table fits in {self._limit:,} bytes; the smallest takes {least:,}"
            )
        self._finished = self._finish(choice)
        yield self._planned + 1, self._planned + 1

    def model(self) -> Model | None:
        """The best model so far."""
        choice = self._choice()
        if choice is None:
            return None
        best = self._finished or choice.folds[0]
        report = self._report(choice)
        return Model(
            self._dataset.schema, best.encoding, best.network, best.answer, report, self._settings.backend
        )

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
            validation=f"{self._split.how}, in {folds} of {parts} folds"
            if parts > 1
            else "there are too few",
            rows=self._dataset.readings.rows,
            held_out=scores.rows if parts > 1 else 0,
            score=scores.score,
            baseline=scores.baseline,
            confusion=scores.confusion,
            typical_error=scores.typical_error,
            largest_error=scores.largest_error,
            class_weights=self._weights,
            history=tuple(map(self._trial, self._history())),
            notes=self._dataset.notes,
            stopped_early=self._finished is None,
        )


def _spread(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) * (value - mean) for value in values)


def _complexity(result: Result) -> float:
    """The standard errors by which a candidate must lead, since among several, some lead by chance."""
    fraction, exponent = math.frexp(result.flash_bytes + 1)  # a logarithm that is exact on every platform
    has_hidden = any(model.network.hidden for model in result.folds)
    return _DOUBLING_COST * (exponent + 2 * fraction) + _HIDDEN_COST * has_hidden
