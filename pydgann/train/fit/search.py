"""The search behind `fit`: try candidates on folds, choose one, and finish it on all rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydgann import core
from pydgann.core.encoding import InputType
from pydgann.data.dataset import Dataset
from pydgann.errors import InputError
from pydgann.model import Model
from pydgann.train.fit.basis import bit_basis, level_basis
from pydgann.train.fit.candidates import Candidate, Result
from pydgann.train.fit.experiment import Experiment
from pydgann.train.fit.path import LOSS_WEIGHT
from pydgann.train.fit.plans import Planner
from pydgann.train.fit.problem import Deployed
from pydgann.train.fit.recipe import Context
from pydgann.train.workers import Workers
from pydgann.wording import option

DEFAULT_EFFORT = 3

_FIRST_BUDGET = 1536  # when the user gives none
_LARGEST_BUDGET = 32768  # more buys nothing
_TIGHT_BUDGET = 200  # below this, trying everything is cheap
_OUTLOOK_BUDGET = 768  # below this, so is trying twice the budget
_NEGLIGIBLE = 1e-5  # of accuracy, or of R^2
_PROMISING = 1.6  # a linear network with this many times the best's errors may yet win with hidden units

# Among several candidates some lead by chance, so these must lead by so many standard errors.
_DOUBLING_COST = 0.05
_BENDING_COST = 0.4


@dataclass(frozen=True)
class Settings:
    max_bytes: int | None
    seed: int
    effort: int
    class_weight: str
    no_multiply: bool
    backend: str | None


def _penalties(results: Sequence[Result]) -> list[float]:
    """Errors, with a little of the loss. An unknown loss is scaled from that of the best result."""
    error, loss = min(((r.error, r.loss) for r in results if r.loss is not None), default=(0, 0))
    guessed = 1 + LOSS_WEIGHT * loss / (error + 1)
    return [(r.error + 1) * guessed if r.loss is None else r.error + LOSS_WEIGHT * r.loss for r in results]


def _handicap(result: Result) -> float:
    fraction, exponent = math.frexp(result.flash_bytes + 1)  # a logarithm that is exact on every platform
    return _DOUBLING_COST * (exponent + 2 * fraction) + _BENDING_COST * result.bends


class Search:
    def __init__(self, dataset: Dataset, settings: Settings, team: Workers) -> None:
        self._dataset, self._settings, self._team = dataset, settings, team
        self._backend = core.backend(settings.backend)
        budget = min(settings.max_bytes or 0, _LARGEST_BUDGET)
        self._limit = _LARGEST_BUDGET if settings.max_bytes is None else budget
        self._experiment = experiment = Experiment(dataset, settings.class_weight, settings.effort, budget)
        # Thresholds go at quantiles, and would pass over a rare class unless it were weighed up first.
        weighted = (
            replace(dataset, readings=experiment.final_rows.readings) if experiment.weights else dataset
        )
        self._planner = Planner(
            levels=None if settings.no_multiply else level_basis(dataset),
            bits=bit_basis(weighted),
            answer=experiment.answer,
            restarts=max(1, settings.effort // DEFAULT_EFFORT),
        )
        self._planned = 0
        self._results: dict[int, list[Result]] = {}  # by the candidate's place in the plan
        self._finished: Deployed | None = None

    def _context(self, place: int) -> Context:
        seed = self._settings.seed * 0x9E3779B1 + place * 0x10001 & core.MAX_SEED
        patience = math.sqrt(self._settings.effort / DEFAULT_EFFORT)
        return Context(seed, self._backend, patience, self._team.checkpoint)

    def _try(self, plan: Sequence[Candidate]) -> Iterator[None]:
        first, folds = self._planned, self._experiment.folds
        self._planned += len(plan)
        tasks = [
            partial(candidate, folds, self._context(place)) for place, candidate in enumerate(plan, first)
        ]
        for position, results in self._team.run(tasks):
            self._results[first + position] = results
            yield

    def _history(self) -> list[Result]:
        return [result for _, results in sorted(self._results.items()) for result in results]

    def _noise(self, error: float) -> float:
        """The standard error of a count of wrong classes, or of a sum of squared errors."""
        if self._dataset.labels:
            return math.sqrt(error + 1)
        return error * math.sqrt(2 / self._experiment.checked_rows)

    def _choice(self) -> Result | None:
        """The best candidate within the budget; with no budget, the smallest that does as well."""
        results = [result for result in self._history() if result.flash_bytes <= self._limit]
        if not results:
            return None
        penalties = _penalties(results)
        noise = self._noise(min(penalties))
        best, _ = min(
            zip(results, penalties, strict=True), key=lambda pair: pair[1] + noise * _handicap(pair[0])
        )
        if self._settings.max_bytes is not None:
            return best
        allowed = best.error + 0.7 * self._noise(best.error) + _NEGLIGIBLE * self._experiment.worst_error
        as_good = (result for result in results if result.error <= allowed)
        return min(as_good, key=lambda result: result.flash_bytes)

    def _is_limited_by(self, budget: int) -> bool:
        choice = self._choice()
        return choice is not None and choice.flash_bytes > 0.8 * budget

    def _try_budget(self, budget: int) -> Iterator[None]:
        linear = self._planner.linear(budget)
        last_linear = self._planned + len(linear) - 1  # the one on tests, if there is one
        yield from self._try(linear + self._planner.on_levels(budget))
        choice = self._choice()
        if choice is None:
            return
        error = min(result.error for result in self._results[last_linear]) if linear else 0
        promising = error < _PROMISING * choice.error or budget < _TIGHT_BUDGET or self._settings.no_multiply
        plan = self._planner.on_tests(budget) if promising else []
        curious = (
            self._settings.effort > 1 and budget == self._settings.max_bytes and budget < _OUTLOOK_BUDGET
        )
        if curious and self._is_limited_by(budget):
            plan += self._planner.on_levels(2 * budget)[:1]  # only to report what that would buy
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
        rows, backend, validated = self._experiment.final_rows, self._backend, choice.folds[0]
        attempts = range(max(1, 2 * self._settings.effort // DEFAULT_EFFORT))
        tasks = [partial(choice.finish, rows, self._context(-1 - attempt), attempt) for attempt in attempts]
        outcomes = [(rows.error(model, backend), i, model) for i, model in self._team.run(tasks) if model]
        error, _, finished = min(outcomes, default=(0, 0, validated))
        # Pruning and rounding can go badly, and then the model that was validated stands.
        expected = choice.error * len(rows) / self._experiment.checked_rows
        sound = error <= 1.2 * max(expected, rows.error(validated, backend))
        return finished if sound and finished.flash_bytes() <= self._limit else validated

    def _nothing_fits(self) -> InputError:
        least = min((result.flash_bytes for result in self._history()), default=self._planner.least_bytes())
        message = f"no model of this table fits in {self._limit:,} bytes; the smallest takes {least:,}"
        if self._dataset.schema.input_type != InputType.UINT8:
            message += f". Readings scaled to 0..255 need less code, with {option('input_type', 'uint8')}"
        return InputError(message)

    def steps(self) -> Iterator[tuple[int, int]]:
        """Runs the search, and gives (steps done, steps planned so far) after each."""
        unlimited = self._settings.max_bytes is None
        for _ in self._try_all_budgets() if unlimited else self._try_budget(self._limit):
            yield len(self._results), self._planned + 1
            _ = self._experiment.final_rows  # gathered once, while the threads are still busy
        choice = self._choice()
        if choice is None:
            raise self._nothing_fits()
        self._finished = self._finish(choice)
        yield self._planned + 1, self._planned + 1

    def model(self) -> Model | None:
        """The best model so far."""
        choice = self._choice()
        if choice is None:
            return None
        best = self._finished or choice.folds[0]
        report = self._experiment.report(choice, self._history(), self._finished is not None, self._backend)
        return Model(
            self._dataset.schema, best.encoding, best.network, best.answer, report, self._settings.backend
        )
