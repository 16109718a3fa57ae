"""The kinds of candidate that `fit` tries. Each is tried on the folds, and the winner finished on all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from pydgann.core.network import Network
from pydgann.data.schema import Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.coach import assess
from pydgann.train.fit.growing import Context, Grower, Path, Recipe, Stage
from pydgann.train.fit.knobs import K
from pydgann.train.fit.problem import Deployed, Fold, Rows
from pydgann.train.threshold import threshold_networks


class Finisher(Protocol):
    def finish(self, rows: Rows, context: Context, attempt: int) -> Deployed | None:
        """The same kind of model, trained on these rows; None if it would not fit."""


@dataclass(frozen=True)
class Result:
    """A candidate as it was on each fold."""

    description: str
    folds: list[Deployed]
    flash_bytes: int  # the most on any fold
    error: float  # on the held-out rows: wrong classes, or squared error
    penalty: float  # the same, with the loss to tell close candidates apart
    finisher: Finisher | None  # None for a candidate that is over budget, and only reported


def _error(models: Sequence[Deployed], folds: Sequence[Fold], backend: str) -> float:
    return math.fsum(fold.check.error(model, backend) for model, fold in zip(models, folds, strict=True))


@dataclass(frozen=True)
class Layered:
    """A linear or ReLU network, from the aggregation GA."""

    recipe: Recipe
    stage: Stage | None = None
    bits: int = 0

    def __call__(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        recipe = self.recipe
        growers = [Grower(recipe, fold.training, context) for fold in folds]
        stage = Path(recipe, growers, folds, context.backend).best_stage()
        return [self._result(stage, bits, growers, folds, context) for bits in growers[0].widths(stage.folds[0])]

    def _result(self, stage, bits, growers, folds, context):
        recipe = self.recipe
        shrunk = [g.shrunk(layers, bits, stage.decay, stage.price) for g, layers in zip(growers, stage.folds, strict=True)]
        models = [model for _, model in shrunk]
        loss = math.fsum(
            assess(layers, fold.check.examples(recipe.basis.training, context.backend), context.backend)[1]
            for (layers, _), fold in zip(shrunk, folds, strict=True)
        )
        name = f"{'sparse' if recipe.sparse else 'dense'} {'ReLU' if recipe.hidden else 'linear'}"
        name += f" {bits} H{len(shrunk[0][0].hidden)} d{stage.decay/80000:.2f} p{stage.price/1e6:.2f}" + (" on tests" if recipe.basis.deployed.on == 1 and not recipe.basis.is_raw else "")
        size = models[0].flash_bytes()
        finisher = Layered(recipe, stage, bits) if size <= recipe.budget else None
        error = _error(models, folds, context.backend)
        return Result(name, models, size, error, error if isinstance(models[0].answer, Numbers) else error + K['al2'] * loss, finisher)

    def finish(self, rows: Rows, context: Context, attempt: int) -> Deployed | None:
        assert self.stage is not None
        grower, stage = Grower(self.recipe, rows, context), self.stage
        price = stage.price * math.sqrt(len(rows) / min(len(rows) * 0.8, K['cap'])) if K.get('pf', 1) else stage.price
        layers = grower.train(stage.folds[attempt % len(stage.folds)], K['fin'], stage.decay, price)
        model = grower.shrunk(layers, self.bits, stage.decay, price)[1]
        return model if model.flash_bytes() <= self.recipe.budget else None


@dataclass(frozen=True)
class Thresholds:
    """A network of threshold units on tests, from the distributed GA. It needs no multiplication."""

    basis: Basis
    budget: int
    hidden: int

    def _series(self, rows: Rows, context: Context, budget: int) -> list[Deployed]:
        examples = rows.examples(self.basis.deployed, context.backend)
        series = []
        for network in threshold_networks(
            examples.inputs,
            examples.targets,
            examples.rows,
            len(rows.answer.labels),
            hidden=self.hidden,
            effort=math.ceil(K['te'] * context.patience),
            seed=context.seed,
            backend=context.backend,
        ):
            context.checkpoint()
            model = self._deployed(network, rows)
            if 3 * model.network.connections + 2 * model.network.inputs + 200 > budget and model.flash_bytes() > budget:
                break
            series.append(model)
        return series

    def _deployed(self, network: Network, rows: Rows) -> Deployed:
        live = network.live_sources()
        features = tuple(self.basis.deployed.features[j] for j in live if j < network.inputs)
        return Deployed(replace(self.basis.deployed, features=features), network.keeping(live), rows.answer)

    def __call__(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        all_series = [self._series(fold.training, context, self.budget) for fold in folds]
        options = [[series[min(i, len(series) - 1)] for series in all_series] for i in range(max(map(len, all_series)))] if all(all_series) else []
        if not options:
            return []
        models = min(options, key=lambda models: _error(models, folds, context.backend))
        size = models[0].flash_bytes()
        finisher = replace(self, budget=min(self.budget, size * 9 // 8))
        error = _error(models, folds, context.backend)
        return [Result("thresholds", models, size, error, (error + 1) * (1 + K['al2'] * K['tl']), finisher if size <= self.budget else None)]

    def finish(self, rows: Rows, context: Context, attempt: int) -> Deployed | None:
        fitting = (m for m in reversed(self._series(rows, context, self.budget)) if m.flash_bytes() <= self.budget)
        return next(fitting, None)
