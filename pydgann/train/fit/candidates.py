"""The kinds of candidate. Each is tried on the folds, and the winner is finished on all rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydgann.core.descent import Examples
from pydgann.core.network import Network
from pydgann.data.schema import Classes, Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.coach import Coach, assess
from pydgann.train.fit.path import Path, Stage
from pydgann.train.fit.problem import Deployed, Fold, Rows, output_count
from pydgann.train.fit.recipe import Context, Recipe
from pydgann.train.fit.shrinking import Shrinker, link_widths
from pydgann.train.threshold import threshold_networks

_FINISHING_SWEEPS = 20

# Trains the same kind of model on other rows; the number tells attempts apart. None if it does not fit.
Finisher = Callable[[Rows, Context, int], Deployed | None]


@dataclass(frozen=True)
class Result:
    """A candidate as it was on each fold."""

    description: str
    folds: list[Deployed]
    flash_bytes: int  # on the first fold
    error: float  # on the held-out rows: wrong classes, or squared error
    loss: float | None  # the hinge loss there; 0 for numbers, and None if it is on another scale
    bends: bool  # whether it is more than a linear function of the columns
    finish: Finisher


def _error(models: Sequence[Deployed], folds: Sequence[Fold], backend: str) -> float:
    return math.fsum(fold.check.error(model, backend) for model, fold in zip(models, folds, strict=True))


@dataclass(frozen=True)
class Layered:
    """A linear or ReLU network, from the aggregation GA."""

    recipe: Recipe

    @property
    def basis(self) -> Basis:
        return self.recipe.basis

    def _examples(self, rows: Rows, context: Context) -> Examples:
        return rows.examples(self.basis.training, context.backend)

    def __call__(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        recipe, backend, answer = self.recipe, context.backend, folds[0].check.answer
        numbers = isinstance(answer, Numbers)
        coaches = [Coach(self._examples(fold.training, context), context) for fold in folds]
        checks = [self._examples(fold.check, context) for fold in folds]
        stage = Path(recipe, coaches, checks, backend).best_stage(output_count(answer))
        results, bends = [], recipe.hidden > 0 or self.basis.is_bits
        for bits in recipe.widths or link_widths(recipe, stage.folds[0], numbers):
            models, loss = [], 0.0
            for coach, fold, check, layers in zip(coaches, folds, checks, stage.folds, strict=True):
                shrinker = Shrinker(recipe, bits, coach, fold.training, backend)
                rounded, model = shrinker.shrunk(layers, stage.decay, stage.price)
                models.append(model)
                loss += 0 if numbers else assess(rounded, check, backend)[1]
            error = _error(models, folds, backend)
            description = (
                f"{'sparse' if recipe.sparse else 'dense'} {'ReLU' if recipe.hidden else 'linear'}, "
                f"{bits}-bit weights{' on tests' * self.basis.is_bits}"
            )
            finish = partial(self._finish, stage, bits)
            size = models[0].flash_bytes()
            results.append(Result(description, models, size, error, loss, bends, finish))
        return results

    def _finish(self, stage: Stage, bits: int, rows: Rows, context: Context, attempt: int) -> Deployed | None:
        coach = Coach(self._examples(rows, context), context)
        layers = coach.train(
            stage.folds[attempt % len(stage.folds)], _FINISHING_SWEEPS, stage.decay, stage.price
        )
        _, model = Shrinker(self.recipe, bits, coach, rows, context.backend).shrunk(
            layers, stage.decay, stage.price
        )
        return model if model.flash_bytes() <= self.recipe.budget else None


@dataclass(frozen=True)
class Thresholds:
    """A network of threshold units on tests, from the distributed GA. It needs no multiplication."""

    basis: Basis
    budget: int

    def _deployed(self, network: Network, answer: Classes) -> Deployed:
        live = network.live_sources()
        features = tuple(self.basis.deployed.features[j] for j in live if j < network.inputs)
        return Deployed(replace(self.basis.deployed, features=features), network.keeping(live), answer)

    def _series(self, rows: Rows, context: Context, budget: int) -> list[Deployed]:
        """Ever larger networks, for as long as they fit."""
        assert isinstance(rows.answer, Classes)
        examples = rows.examples(self.basis.deployed, context.backend)
        series = []
        for network in threshold_networks(
            examples.inputs,
            examples.targets,
            examples.rows,
            len(rows.answer.labels),
            hidden=min(32, self.budget // 16),
            effort=math.ceil(context.patience),
            seed=context.seed,
            backend=context.backend,
            checkpoint=context.checkpoint,
        ):
            model = self._deployed(network, rows.answer)
            if model.flash_bytes() > budget:
                break
            series.append(model)
        return series

    def __call__(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        by_fold = [self._series(fold.training, context, self.budget) for fold in folds]
        if not all(by_fold):
            return []
        steps = [
            [series[min(i, len(series) - 1)] for series in by_fold] for i in range(max(map(len, by_fold)))
        ]
        error, best = min((_error(models, folds, context.backend), i) for i, models in enumerate(steps))
        size = steps[best][0].flash_bytes()
        finish = partial(self._finish, min(self.budget, size * 9 // 8))
        return [Result("threshold units on tests", steps[best], size, error, None, True, finish)]

    def _finish(self, budget: int, rows: Rows, context: Context, _: int) -> Deployed | None:
        return next(reversed(self._series(rows, context, budget)), None)


Candidate = Layered | Thresholds
