"""Choosing among results whose validation errors are noisy."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydgann.core.arithmetic import doublings
from pydgann.train.fit.family import Result
from pydgann.train.fit.tasks import Task


@dataclass(frozen=True)
class Selector:
    task: Task
    rows: int  # that the errors are summed over
    worst_error: float  # on those rows

    def best(self, results: Sequence[Result]) -> Result:
        """The lowest cost, once slower and nonlinear models have been handicapped."""
        costs = self._costs(results)
        noise = self.task.standard_error(min(costs), self.rows)
        handicapped = [cost + noise * self._handicap(r) for cost, r in zip(costs, results, strict=True)]
        return results[handicapped.index(min(handicapped))]

    def smallest_as_good(self, results: Sequence[Result]) -> Result:
        """The smallest whose error is within the noise of the best one's."""
        tuning, error = self.task.tuning, self.best(results).error
        allowed = error + tuning.as_good_within * self.task.standard_error(error, self.rows)
        allowed += tuning.negligible_share * self.worst_error
        return min((r for r in results if r.error <= allowed), key=lambda result: result.flash_bytes)

    def _costs(self, results: Sequence[Result]) -> list[float]:
        """Errors, with a little of the loss. An unknown loss is guessed from that of the best result."""
        weight = self.task.tuning.loss_weight
        known = [(result.error, result.hinge_loss) for result in results if result.hinge_loss is not None]
        error, loss = min(known, default=(0, 0))
        guess = 1 + weight * loss / (error + 1)
        return [
            (r.error + 1) * guess - 1 if r.hinge_loss is None else r.error + weight * r.hinge_loss
            for r in results
        ]

    def _handicap(self, result: Result) -> float:
        """In standard errors."""
        tuning, work = self.task.tuning, max((each.body.work for each in result.folds[:1]), default=0)
        return tuning.work_handicap * doublings(work + 1) + tuning.nonlinear_handicap * result.nonlinear
