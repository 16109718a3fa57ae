"""Growing a ReLU or linear candidate with the aggregation GA.

1. Walk a path of charges on the weights, each stage starting from the last, and let the held-out rows
   pick a stage: a falling decay for a dense form, a rising price for a sparse one.
2. Prune, a little at a time, until the network fits.
3. Round the weights onto a grid in stages, while the free ones make up for it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pydgann.data.schema import Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.coach import Coach, assess
from pydgann.train.fit.deploy import deploy
from pydgann.train.fit.knobs import K
from pydgann.train.fit.layers import Layers, Row
from pydgann.train.fit.problem import Deployed, Fold, Rows, output_count
from pydgann.train.fit.pruning import table_bytes, without_connections, without_sources
from pydgann.train.fit.rounding import STEP_SHARES, frozen, with_grids

_DECAY = 80_000  # suits most tables; a linear network's weights are larger, and take a tenth of it
_LEAST_DECAY = 4
_MOST_DECAY = 2**30
_MOST_PRICE = 2**32


@dataclass(frozen=True)
class Context:
    seed: int
    backend: str
    patience: float  # scales the sweeps
    checkpoint: Callable[[], None]  # raises if the search should stop


@dataclass(frozen=True)
class Recipe:
    basis: Basis
    budget: int
    code_bytes: int  # about what is not tables
    hidden: int  # units to start with
    sparse: bool
    widths: tuple[int, ...] = ()  # bits a weight to try, for a dense form


@dataclass(frozen=True)
class Stage:
    """A point on the path."""

    decay: float
    price: float
    folds: list[Layers]
    penalty: float  # on the held-out rows


def penalty(errors: float, loss: float, numbers: bool) -> float:
    """Counts of errors are coarse and noisy, so the loss helps to tell candidates apart."""
    return loss if numbers else errors + K['al'] * loss


class Grower:
    """Takes layers from a stage of the path to a model that fits, on one set of rows."""

    def __init__(self, recipe: Recipe, rows: Rows, context: Context) -> None:
        self._recipe, self._rows, self._context = recipe, rows, context
        self._numbers = isinstance(rows.answer, Numbers)
        examples = rows.examples(recipe.basis.training, context.backend)
        self._coach = Coach(examples, context.seed, context.backend, context.checkpoint)
        self._bits = 8

    def random(self) -> Layers:
        shape = (len(self._recipe.basis.offsets), self._recipe.hidden, output_count(self._rows.answer))
        return self._coach.random(Layers.blank(*shape))

    def train(self, layers: Layers, sweeps: float, decay: float, price: float = 0) -> Layers:
        return self._coach.train(layers, math.ceil(sweeps * self._context.patience), decay, price)

    def _deployed(self, on_grids: Layers, frugal: bool = True) -> Deployed:
        return deploy(on_grids, self._recipe.basis, self._rows.answer, frugal=frugal)

    def _table_bytes(self, layers: Layers) -> float:
        return table_bytes(layers, self._recipe.sparse, self._bits, self._recipe.basis.feature_bytes)

    def _pruned_once(self, layers: Layers, to_save: float) -> Layers:
        feature_bytes, left = self._recipe.basis.feature_bytes, self._table_bytes(layers)
        to_save = min(to_save, left * (K['frac'] if left < 3 * self._recipe.budget else 0.4))
        if self._recipe.sparse:
            return without_connections(layers, math.ceil(layers.connections * to_save / left), feature_bytes)
        return without_sources(layers, to_save, self._bits, feature_bytes)

    def _pruned(self, layers: Layers, excess: int, decay: float, price: float) -> Layers:
        wanted = self._table_bytes(layers) - min(excess * 0.9, self._table_bytes(layers) / 2)
        while layers.connections and (to_save := self._table_bytes(layers) - wanted) > 0:
            layers = self.train(self._pruned_once(layers, to_save), K['ps'], decay, price)
        return layers

    def _excess(self, layers: Layers) -> int:
        """About how many bytes over budget the layers will be, once rounded."""
        if 2 * self._table_bytes(layers) + self._recipe.code_bytes + 64 < self._recipe.budget:
            return 0
        return self._deployed(with_grids(layers, self._bits, exact=self._numbers)).flash_bytes() - self._recipe.budget

    def _rounded(self, layers: Layers, decay: float) -> Layers:
        coarse = self._bits < 6
        layers = with_grids(layers, self._bits, exact=self._numbers, shares=STEP_SHARES if coarse else STEP_SHARES[:3])
        for stage in reversed(range(int(K['K']) if coarse or self._numbers else 2)):
            rows = [frozen(row, K['geo'] if stage else 1) for row in layers.rows]
            layers = self.train(layers.with_rows(rows), K['fs'], decay * (K['df'] if coarse else K['df6']))
        return layers

    def widths(self, layers: Layers) -> tuple[int, ...]:
        """The bits a weight that are worth trying. A link shares a byte between its weight and a gap."""
        recipe = self._recipe
        if not recipe.sparse:
            return recipe.widths
        layers, room = layers.without_dead_parts(), recipe.budget - recipe.code_bytes
        if 2 * self._table_bytes(layers) < room:
            return (8 if self._numbers else 6,)
        width = len(recipe.basis.offsets if recipe.basis.is_raw else layers.inputs)
        cells = len(layers.first_layer) * width + len(layers.hidden) * len(layers.outputs)
        links = min(layers.connections, room)
        bits = 6 if cells < 1.7 * links else 5 if cells < 3.5 * links or self._numbers else 4
        return (bits, max(3, bits - 2)) if self._table_bytes(layers) > 0.8 * room and K['w2'] else (bits,)

    def shrunk(self, layers: Layers, bits: int, decay: float, price: float) -> tuple[Layers, Deployed]:
        """The layers on their grids, and as a model. It fits unless nothing could be pruned any more."""
        self._bits = bits
        if self._recipe.sparse:
            layers = without_connections(layers, 0, 0)
        excess = self._excess(layers)
        while True:
            retrain = excess > 0 or price
            while excess > 0 and layers.connections:
                layers = self._pruned(layers, excess, decay, price * K['pr'])
                excess = self._excess(layers)
            if retrain:
                layers = self.train(layers, K['nd'], decay, price * K['lin'])
            small = self._rounded(layers, decay)
            frugal, fine = self._deployed(small), self._deployed(small, frugal=False)
            excess = frugal.flash_bytes() - self._recipe.budget
            if excess <= 0 or not layers.connections:
                break
        errors = [self._rows.error(model, self._context.backend) for model in (frugal, fine)]
        worthwhile = errors[1] < 0.98 * errors[0] and fine.flash_bytes() <= self._recipe.budget
        return small, fine if worthwhile else frugal


class Path:
    """Trains on every fold in step, and scores each stage on the held-out rows."""

    def __init__(self, recipe: Recipe, growers: Sequence[Grower], folds: Sequence[Fold], backend: str) -> None:
        self._recipe, self._growers, self._backend = recipe, growers, backend
        self._checks = [fold.check.examples(recipe.basis.training, backend) for fold in folds]
        self._numbers = isinstance(folds[0].check.answer, Numbers)
        self._rows = len(folds[0].training)
        self._sweeps = (1 if recipe.hidden else K['lsw']) * (K['rsw'] if self._numbers else 1)

    def _stage(self, start: Sequence[Layers], sweeps: float, decay: float, price: float = 0) -> Stage:
        pairs = zip(self._growers, start, strict=True)
        folds = [grower.train(layers, sweeps * self._sweeps, decay, price) for grower, layers in pairs]
        found = (assess(layers, check, self._backend) for layers, check in zip(folds, self._checks, strict=True))
        return Stage(decay, price, folds, math.fsum(penalty(*each, self._numbers) for each in found))

    def _climb(self, start: Stage, factor: float, patience: int) -> Stage:
        """Scale the decay by `factor` again and again, for as long as that pays."""
        best = stage = start
        misses = 0
        while misses < patience and (_LEAST_DECAY if self._numbers else K['ld']) < stage.decay * factor < _MOST_DECAY:
            stage = self._stage(stage.folds, K['ns'], stage.decay * factor)
            misses = 0 if stage.penalty < 0.99 * best.penalty else misses + 1
            best = min(best, stage, key=lambda each: each.penalty)
        return best

    def _fits(self, stage: Stage) -> bool:
        live, recipe = stage.folds[0].without_dead_parts(), self._recipe
        return table_bytes(live, True, 8, recipe.basis.feature_bytes) <= (recipe.budget - recipe.code_bytes) * K['keep']

    def _thin(self, stage: Stage) -> Stage:
        """Raise the price until the network about fits, and then for as long as that pays."""
        best, misses = None, 0
        price = K['p0'] * math.sqrt(self._rows) * 16384 * math.sqrt(stage.decay / _DECAY if self._numbers else 1)
        while misses < K['pat'] and price < _MOST_PRICE:
            stage = self._stage(stage.folds, K['ls'], stage.decay, price)
            price *= K['pg'] if self._fits(stage) or stage.folds[0].connections < 2 * self._recipe.budget else 3
            if self._fits(stage):
                better = best is None or stage.penalty <= K['tol'] * best.penalty
                best, misses = (replace(stage, penalty=min(stage.penalty, (best or stage).penalty)), 0) if better else (best, misses + 1)
        return best or stage

    def best_stage(self) -> Stage:
        inputs = len(self._recipe.basis.offsets)
        decay = _DECAY * K['d0'] * max(1, inputs / K['dn']) * (1 if self._recipe.hidden else K['dl'])
        first = self._stage([grower.random() for grower in self._growers], K['n0'], decay)
        if self._recipe.sparse and not self._numbers:
            return self._thin(replace(first, decay=decay * K['sd']))
        again = self._stage(first.folds, K['ns'], decay)
        best = self._climb(again, K['up'], 1)
        if best is again or best.decay < again.decay * K['up'] * K['again']:
            best = min(best, self._climb(again, 1 / K['up'], 1 + self._numbers), key=lambda stage: stage.penalty)
        return self._thin(replace(best, decay=best.decay * K['sd'])) if self._recipe.sparse else best
