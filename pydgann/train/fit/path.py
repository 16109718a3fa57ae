"""Choosing the charges on a candidate's weights.

Each stage of the path starts from the last, so it costs only a few sweeps, and the held-out rows pick one.
A dense candidate tries more and less decay. A sparse one raises the price, which drives weights to zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydgann.core.descent import Examples, Loss
from pydgann.train.fit.coach import MOST_CHARGE, Coach, assess
from pydgann.train.fit.layers import Layers
from pydgann.train.fit.pruning import table_bytes
from pydgann.train.fit.recipe import Recipe

LOSS_WEIGHT = 0.25  # counts of errors are coarse and noisy, so the loss helps to tell candidates apart

_DECAY = 80_000  # suits a ReLU network on up to 16 inputs
_LEAST_DECAY = {Loss.HINGE: 3000, Loss.SQUARED_ERROR: 4}  # numbers may be free of noise
_DECAY_FACTOR = 3
_PRICE = 6500  # times the square root of the rows: what chance alone could about pay
_FIRST_SWEEPS, _DECAY_SWEEPS, _PRICE_SWEEPS = 12, 6, 3


@dataclass(frozen=True)
class Stage:
    decay: float
    price: float
    folds: list[Layers]
    penalty: float  # on the held-out rows


class Path:
    """Trains on every fold in step."""

    def __init__(
        self, recipe: Recipe, coaches: Sequence[Coach], checks: Sequence[Examples], backend: str
    ) -> None:
        self._recipe, self._coaches, self._checks, self._backend = recipe, coaches, checks, backend
        self._loss = checks[0].loss
        self._numbers = self._loss == Loss.SQUARED_ERROR
        self._pace = (1 if recipe.hidden else 0.7) * (3 if self._numbers else 1)

    def _stage(self, start: Sequence[Layers], sweeps: int, decay: float, price: float = 0) -> Stage:
        folds, penalty = [], 0.0
        for coach, layers, check in zip(self._coaches, start, self._checks, strict=True):
            folds.append(coach.train(layers, sweeps * self._pace, decay, price))
            errors, loss = assess(folds[-1], check, self._backend)
            penalty += errors + LOSS_WEIGHT * loss
        return Stage(decay, price, folds, penalty)

    def _climb(self, start: Stage, factor: float, patience: int) -> Stage:
        """Scale the decay by `factor` again and again, for as long as that pays."""
        best = stage = start
        misses = 0
        while misses < patience and _LEAST_DECAY[self._loss] < stage.decay * factor < MOST_CHARGE:
            stage = self._stage(stage.folds, _DECAY_SWEEPS, stage.decay * factor)
            misses = 0 if stage.penalty < 0.99 * best.penalty else misses + 1
            best = min(best, stage, key=lambda each: each.penalty)
        return best

    def _best_decay(self, first: Stage) -> Stage:
        start = self._stage(first.folds, _DECAY_SWEEPS, first.decay)
        higher = self._climb(start, _DECAY_FACTOR, 1)
        if higher.decay > start.decay * _DECAY_FACTOR:  # one step up may have gained only by more sweeps
            return higher
        lower = self._climb(start, 1 / _DECAY_FACTOR, 2 if self._numbers else 1)
        return min(higher, lower, key=lambda stage: stage.penalty)

    def _best_price(self, stage: Stage) -> Stage:
        """Raise the price until the network about fits, and then for as long as that does no harm."""
        recipe, best, misses = self._recipe, None, 0
        price = _PRICE * math.sqrt(self._coaches[0].rows * (stage.decay / _DECAY if self._numbers else 1))
        while misses < 2 and price < MOST_CHARGE:
            stage = self._stage(stage.folds, _PRICE_SWEEPS, stage.decay, price)
            size = table_bytes(stage.folds[0].without_dead_parts(), None, recipe.basis.feature_bytes)
            price *= 2 if size < 2 * recipe.budget else 3
            if size > 1.1 * recipe.room:
                continue
            if best is None or stage.penalty <= best.penalty:
                best, misses = stage, 0
            else:
                misses += 1
            if not stage.folds[0].connections:
                break
        return best or stage

    def _from_random(self, inputs: Sequence[list[int]], outputs: int) -> Stage:
        """The best stage on these inputs, a list for each fold."""
        recipe = self._recipe
        blanks = (replace(Layers.blank(len(own), recipe.hidden, outputs), inputs=own) for own in inputs)
        decay = _DECAY * max(1, len(inputs[0]) / 16) * (1.2 if recipe.hidden else 6)
        stage = self._stage(list(map(Coach.random, self._coaches, blanks)), _FIRST_SWEEPS, decay)
        if self._numbers or not recipe.sparse:
            stage = self._best_decay(stage)
        return self._best_price(replace(stage, decay=stage.decay / 2)) if recipe.sparse else stage

    def best_stage(self, outputs: int) -> Stage:
        """Hidden units learn better without useless inputs, so if the price drops many, they start again."""
        inputs = [list(range(len(self._recipe.basis.offsets)))] * len(self._coaches)
        best = self._from_random(inputs, outputs)
        while self._recipe.sparse and self._recipe.hidden:
            kept = [layers.without_dead_parts().inputs for layers in best.folds]
            if not all(kept) or 2 * len(kept[0]) > len(inputs[0]):
                break
            inputs, again = kept, self._from_random(kept, outputs)
            if again.penalty >= best.penalty:
                break
            best = again
        return best
