"""A regularisation path: change a penalty in steps, and keep the step that validates best.

Each step starts from the last, so it costs only a few sweeps. A dense candidate tries more and less L2
penalty. A sparse one raises the L1 penalty, which drives weights to zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydgann.core.descent import Examples
from pydgann.train.fit.families.network.layers import Layers
from pydgann.train.fit.families.network.pruning import table_bytes
from pydgann.train.fit.families.network.recipe import Recipe
from pydgann.train.fit.families.network.trainer import MOST_L1, MOST_L2, Trainer, assess


@dataclass(frozen=True)
class Point:
    """A step on the path, with the network that it gave on each fold."""

    l2: float
    l1: float
    folds: list[Layers]
    cost: float  # on the validation rows


class RegularisationPath:
    """Trains on every fold in step."""

    def __init__(self, recipe: Recipe, trainers: Sequence[Trainer], held_out: Sequence[Examples]) -> None:
        self._recipe, self._trainers, self._held_out = recipe, trainers, held_out
        self._rows = trainers[0].rows
        self._tuning = tuning = self._rows.task.tuning
        self._pace = (1 if recipe.hidden else tuning.linear_pace) * tuning.path_pace

    def best_point(self) -> Point:
        """If L1 drops at least half of the inputs, hidden units start again on the rest."""
        inputs = [list(range(self._recipe.basis.count))] * len(self._trainers)
        best = self._from_random(inputs)
        while self._recipe.sparse and self._recipe.hidden and self._tuning.restart_on_survivors:
            kept = [layers.without_dead_parts().inputs for layers in best.folds]
            if not all(kept) or 2 * len(kept[0]) > len(inputs[0]):
                break
            inputs, again = kept, self._from_random(kept)
            if again.cost >= best.cost:
                break
            best = again
        return best

    def _from_random(self, inputs: Sequence[list[int]]) -> Point:
        """The best point on these inputs, a list for each fold."""
        recipe, tuning, outputs = self._recipe, self._tuning, self._rows.task.outputs
        blanks = (replace(Layers.blank(len(own), recipe.hidden, outputs), inputs=own) for own in inputs)
        l2 = (
            tuning.l2
            * max(1, len(inputs[0]) / 16)
            * (tuning.hidden_l2 if recipe.hidden else tuning.linear_l2)
        )
        point = self._step(list(map(Trainer.random, self._trainers, blanks)), tuning.first_sweeps, l2)
        if tuning.l1_follows_l2 or not recipe.sparse:
            point = self._best_l2(point)
        # L1 takes over half of the work of restraining the weights.
        return self._best_l1(replace(point, l2=point.l2 / 2)) if recipe.sparse else point

    def _step(self, start: Sequence[Layers], sweeps: int, l2: float, l1: float = 0) -> Point:
        folds, cost = [], 0.0
        for trainer, layers, examples in zip(self._trainers, start, self._held_out, strict=True):
            folds.append(trainer.train(layers, sweeps * self._pace, l2, l1))
            errors, loss = assess(folds[-1], examples, self._rows.backend)
            cost += errors + self._tuning.loss_weight * loss
        return Point(l2, l1, folds, cost)

    def _best_l2(self, first: Point) -> Point:
        factor = self._tuning.l2_factor
        start = self._step(first.folds, self._tuning.l2_sweeps, first.l2)
        higher = self._follow_l2(start, factor, misses_allowed=1)
        if higher.l2 > start.l2 * factor:  # one step up may have gained only by more sweeps
            return higher
        lower = self._follow_l2(start, 1 / factor, self._tuning.l2_misses)
        return min(higher, lower, key=lambda point: point.cost)

    def _follow_l2(self, start: Point, factor: float, misses_allowed: int) -> Point:
        """Scale the L2 penalty by `factor` again and again, for as long as that pays."""
        tuning, best, point, misses = self._tuning, start, start, 0
        while misses < misses_allowed and tuning.least_l2 < point.l2 * factor < MOST_L2:
            point = self._step(point.folds, tuning.l2_sweeps, point.l2 * factor)
            misses = 0 if point.cost < (1 - tuning.least_gain) * best.cost else misses + 1
            best = min(best, point, key=lambda each: each.cost)
        return best

    def _best_l1(self, point: Point) -> Point:
        """Raise the L1 penalty until the network about fits, and then for as long as that does no harm."""
        recipe, tuning, best, misses = self._recipe, self._tuning, None, 0
        l1 = tuning.l1 * math.sqrt(len(self._rows) * (point.l2 / tuning.l2 if tuning.l1_follows_l2 else 1))
        while misses < 2 and l1 < MOST_L1:
            point = self._step(point.folds, tuning.l1_sweeps, point.l2, l1)
            size = table_bytes(point.folds[0].without_dead_parts(), None, recipe.basis.feature_bytes)
            l1 *= 2 if size < 2 * recipe.budget else 3  # longer steps while it is far too large
            if size > tuning.pruning_reach * recipe.room:
                continue
            if best is None or point.cost <= best.cost:
                best, misses = point, 0
            else:
                misses += 1
            if not point.folds[0].connections:
                break
        return best or point
