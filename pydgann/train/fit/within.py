"""The search for the smallest model whose largest error is at most `max_error`."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Context
from functools import cached_property
from typing import NamedTuple

from pydgann.errors import InputError
from pydgann.export.c.forms import flash_bytes
from pydgann.pipeline import Pipeline
from pydgann.train.fit.family import Result
from pydgann.train.fit.reporting import largest_error
from pydgann.train.fit.search import Search
from pydgann.wording import option


class _Delivery(NamedTuple):
    """A model that a result could deliver, with the largest error that its report would give."""

    result: Result
    pipeline: Pipeline
    flash_bytes: int
    error: float


class SearchWithin(Search):
    """A largest error belongs to one model, so a result counts only once its final model is measured."""

    @property
    def _allowed(self) -> float:
        assert self._settings.max_error is not None
        return self._settings.max_error

    def _try_budgets(self) -> Iterator[None]:
        """Up until a model is close enough or the budget is no longer the limit, and then down."""
        limit = self._settings.limit
        budget = min(limit, max(self._tuning.first_budget, 2 * self._least_bytes()))
        yield from self._try_budget(budget)
        while not self._smallest() and self._is_limited_by(budget) and budget < limit:
            budget = min(limit, 3 * budget)
            yield from self._try_budget(budget)
        for share in self._tuning.smaller_budgets:
            while (found := self._smallest()) and found.flash_bytes:
                yield from self._try_budget(int(share * found.flash_bytes))
                if self._smallest() is found:
                    break

    def _choice(self) -> Result | None:
        found = self._smallest()
        return found.result if found else super()._choice()

    def _refit(self, choice: Result) -> Pipeline:
        if found := self._smallest():
            return found.pipeline
        closest = min(self._affordable(), key=self._own_error)
        reached = [*self._deliveries(choice), *self._deliveries(closest)]
        best = min(reached, key=lambda each: each.error)
        figure = float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(best.error))
        budget = "" if self._settings.max_bytes is None else f" in {self._settings.limit:,} bytes"
        raise InputError(
            f"no model{budget} keeps its largest error within {self._allowed:g}; the best reached "
            f"{figure:g}, in {best.flash_bytes:,} bytes. "
            f"Raise {option('max_error')}{' or the budget' * bool(budget)}. "
            "Noise, or rows too far apart to show the curve between them, also set a floor"
        )

    def _smallest(self) -> _Delivery | None:
        found = None
        for result in sorted(self._affordable(), key=lambda result: result.flash_bytes):
            if found and result.flash_bytes >= found.flash_bytes:
                break
            if self._own_error(result) > self._tuning.near_miss * self._allowed:
                continue
            for each in self._deliveries(result):
                if each.error <= self._allowed and (not found or each.flash_bytes < found.flash_bytes):
                    found = each
        return found

    def _affordable(self) -> list[Result]:
        return [result for result in self._history() if result.flash_bytes <= self._settings.limit]

    def _own_error(self, result: Result) -> float:
        """The largest on the rows that it was trained on."""
        if id(result) not in self._own_errors:
            self._own_errors[id(result)] = self.experiment.folds[0].training.largest_error(result.folds[0])
        return self._own_errors[id(result)]

    def _deliveries(self, result: Result) -> list[_Delivery]:
        """Refitted on all rows, and as it was validated."""
        if id(result) not in self._delivered:
            self._delivered[id(result)] = [
                _Delivery(result, pipeline, size, largest_error(self.experiment, result, pipeline))
                for pipeline in (*self._refits(result), result.folds[0])
                if (size := flash_bytes(pipeline, self._settings.chip)) <= self._settings.limit
            ]
        return self._delivered[id(result)]

    @cached_property
    def _own_errors(self) -> dict[int, float]:
        return {}

    @cached_property
    def _delivered(self) -> dict[int, list[_Delivery]]:
        return {}
