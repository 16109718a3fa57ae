"""Runs the aggregation GA on layers."""

import math
from array import array
from dataclasses import replace
from itertools import chain
from operator import ne

from pydgann.core import MAX_SEED
from pydgann.core.descent import MARGIN, Examples, Fit, Limits, Loss, start_fit
from pydgann.core.network import evaluator
from pydgann.train.fit.layers import Layers, Row
from pydgann.train.fit.recipe import Context

MOST_CHARGE = 2**32 - 1
_WORK_PER_CALL = {"c": 50_000_000, "python": 1}  # rows times weights, between chances to stop


def _narrowed(examples: Examples, features: list[int]) -> Examples:
    if len(features) * examples.rows == len(examples.inputs):
        return examples
    inputs = array("h")
    for j in features:
        inputs += examples.inputs[j * examples.rows : (j + 1) * examples.rows]
    return replace(examples, inputs=inputs)


def assess(layers: Layers, examples: Examples, backend: str) -> tuple[int, float]:
    """How many classes are wrong, and the loss in squared margins."""
    examples = _narrowed(examples, layers.inputs)
    network = layers.network()
    loss = start_fit(network, examples, keep_weights=True, backend=backend).loss() / MARGIN**2
    if examples.loss != Loss.HINGE:
        return 0, loss
    classes = evaluator(network, backend).classes(examples.inputs, examples.rows)
    return sum(map(ne, classes, examples.targets)), loss


class Coach:
    """Keeps the core's run, with its caches and ranges, for as long as the layers keep their shape."""

    def __init__(self, examples: Examples, context: Context) -> None:
        self.rows = examples.rows
        self._examples, self._context, self._seed = examples, context, context.seed
        self._runs: dict[tuple[int, ...], Fit] = {}  # at most one, by its shape

    def _run_for(self, layers: Layers, keep_weights: bool = True) -> Fit:
        shape = (len(layers.hidden), *layers.inputs)
        if shape not in self._runs:
            self._seed = self._seed + 1 & MAX_SEED
            self._runs.clear()
            self._runs[shape] = start_fit(
                layers.network(),
                _narrowed(self._examples, layers.inputs),
                seed=self._seed,
                keep_weights=keep_weights,
                backend=self._context.backend,
            )
        return self._runs[shape]

    def random(self, layers: Layers) -> Layers:
        self._runs.clear()
        return _read(self._run_for(layers, keep_weights=False), layers)

    def train(self, layers: Layers, sweeps: float, decay: float, price: float = 0) -> Layers:
        layers = layers.with_rows([row.trainable() for row in layers.rows])
        weights = list(chain.from_iterable(row.weights for row in layers.rows))
        strides = list(chain.from_iterable(row.strides for row in layers.rows))
        limits = Limits(
            min(int(decay), MOST_CHARGE),
            min(int(price), MOST_CHARGE),
            None if strides.count(1) == len(strides) else strides,
            list(chain.from_iterable(row.bounds for row in layers.rows)),
        )
        run = self._run_for(layers)
        run.constrain(limits, weights, [row.bias for row in layers.rows])
        sweep = len(layers.rows) + 1
        work = self.rows * (len(weights) + sweep)
        at_once = max(1, sweep * _WORK_PER_CALL[self._context.backend] // work)
        for left in range(math.ceil(sweeps * self._context.patience) * sweep, 0, -at_once):
            self._context.checkpoint()
            run.step(min(left, at_once))
        return _read(run, layers)


def _read(run: Fit, layers: Layers) -> Layers:
    weights, means, curvatures = run.weights(), run.means(), run.curvatures()
    rows, start = [], 0
    for row, bias in zip(layers.rows, run.biases(), strict=True):
        own = slice(start, start := start + len(row.weights))
        rows.append(Row(weights[own], bias, row.strides, means[own], curvatures[own], row.step, row.top))
    return layers.with_rows(rows)
