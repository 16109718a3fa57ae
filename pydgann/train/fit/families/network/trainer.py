"""Runs the core's coordinate descent on layers."""

import math
from array import array
from dataclasses import replace
from itertools import chain
from operator import ne

from pydgann.core import MAX_SEED
from pydgann.core.descent import MARGIN, Descent, Examples, Limits, Loss, start_descent
from pydgann.core.network import WEIGHT_SHIFT, evaluator
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.families.network.layers import Layers, Neuron
from pydgann.train.fit.family import Context
from pydgann.train.fit.rows import Rows

_L2_ONE, _L1_ONE = 2**16, 2**18  # penalties of 1.0, in the core's fixed point
_MOST_PENALTY = 2**32 - 1
MOST_L2, MOST_L1 = _MOST_PENALTY / _L2_ONE, _MOST_PENALTY / _L1_ONE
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
    loss = start_descent(network, examples, keep_weights=True, backend=backend).loss() / MARGIN**2
    if examples.loss != Loss.HINGE:
        return 0, loss
    classes = evaluator(network, backend).classes(examples.inputs, examples.rows)
    return sum(map(ne, classes, examples.targets)), loss


class Trainer:
    """Keeps the core's run, with its caches and trust regions, for as long as the layers keep their shape."""

    def __init__(self, rows: Rows, basis: Basis, context: Context) -> None:
        self.rows, self.context = rows, context
        self._examples, self._seed = rows.examples(basis.training), context.seed
        self._runs: dict[tuple[int, ...], Descent] = {}  # at most one, by its shape

    def _run_for(self, layers: Layers, keep_weights: bool = True) -> Descent:
        shape = (len(layers.hidden), layers.shift, *layers.inputs)
        if shape not in self._runs:
            self._seed = self._seed + 1 & MAX_SEED
            self._runs.clear()
            self._runs[shape] = start_descent(
                layers.network(),
                _narrowed(self._examples, layers.inputs),
                seed=self._seed,
                keep_weights=keep_weights,
                backend=self.rows.backend,
            )
        return self._runs[shape]

    def random(self, layers: Layers) -> Layers:
        self._runs.clear()
        return _read(self._run_for(layers, keep_weights=False), layers)

    def train(self, layers: Layers, sweeps: float, l2: float, l1: float = 0) -> Layers:
        layers = layers.with_room_to_grow()
        coarseness = 1 << WEIGHT_SHIFT - layers.shift
        l2, l1 = l2 * coarseness * coarseness, l1 * coarseness
        layers = layers.with_neurons([neuron.trainable() for neuron in layers.neurons])
        weights = list(chain.from_iterable(neuron.weights for neuron in layers.neurons))
        strides = list(chain.from_iterable(neuron.strides for neuron in layers.neurons))
        limits = Limits(
            int(min(l2, MOST_L2) * _L2_ONE),
            int(min(l1, MOST_L1) * _L1_ONE),
            None if strides.count(1) == len(strides) else strides,
            list(chain.from_iterable(neuron.bounds for neuron in layers.neurons)),
        )
        run = self._run_for(layers)
        run.constrain(limits, weights, [neuron.bias for neuron in layers.neurons])
        sweep = len(layers.neurons) + 1
        work = len(self.rows) * (len(weights) + sweep)
        at_once = max(1, sweep * _WORK_PER_CALL[self.rows.backend] // work)
        for left in range(math.ceil(sweeps * self.context.pace) * sweep, 0, -at_once):
            self.context.checkpoint()
            run.step(min(left, at_once))
        return _read(run, layers)


def _read(run: Descent, layers: Layers) -> Layers:
    weights, means, curvatures = run.weights(), run.means(), run.curvatures()
    neurons, start = [], 0
    for neuron, bias in zip(layers.neurons, run.biases(), strict=True):
        own = slice(start, start := start + len(neuron.weights))
        neurons.append(
            Neuron(weights[own], bias, neuron.strides, means[own], curvatures[own], neuron.step, neuron.top)
        )
    return layers.with_neurons(neurons)
