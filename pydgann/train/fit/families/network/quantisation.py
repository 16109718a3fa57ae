"""Quantisation: putting weights on a grid of a few bits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

from pydgann.core.network import ONE
from pydgann.train.fit.families.network.layers import HEAVIEST, LARGEST_WEIGHT, Layers, Neuron


def _best_step(neurons: Sequence[Neuron], top: int, clipping: Sequence[float]) -> float:
    """The step that adds the least loss. `clipping` gives shares of the one that would hold every weight."""
    weighted = [
        (w, c) for neuron in neurons for w, c in zip(neuron.weights, neuron.curvatures, strict=True) if w
    ]
    whole = max((w / (top - 1) if w > 0 else -w / top for w, _ in weighted), default=1.0)

    def cost(step: float) -> float:
        low, high = -top * step, (top - 1) * step
        misses = [
            w - high if w > high else w - low if w < low else math.remainder(w, step) for w, _ in weighted
        ]
        return math.fsum([miss * miss * c for miss, (_, c) in zip(misses, weighted, strict=True)])

    return min((whole * share for share in clipping), key=cost) if len(clipping) > 1 else whole


def _whole_step(step: float, top: int, power_of_two: bool) -> int:
    """At least 2, since a stride of 1 marks a free weight."""
    whole = max(round(step), 2)
    return min(1 << (whole * 7 // 8).bit_length() if power_of_two else whole, (LARGEST_WEIGHT + 1) // top)


def _on_one_grid(layers: Layers, top: int, output_top: int, exact: bool, clipping: Sequence[float]) -> Layers:
    """A ReLU unit can be scaled up if its readers are scaled down, so each is made to fill the grid.

    The hidden layer's step is then free. It is chosen to be like the output layer's, as far as neither layer
    becomes too heavy for the core.
    """
    # One that is mostly bias is not scaled up far, or its bias would dwarf the others'.
    own = [
        max(_best_step([neuron], top, clipping), abs(neuron.bias) / (top * ONE)) for neuron in layers.hidden
    ]
    read = [list(map(abs, map(mul, neuron.weights, own))) for neuron in layers.outputs]
    balanced = math.sqrt(max(map(max, read)) / output_top)  # makes the two layers' steps alike
    finest = max(map(math.fsum, read)) / HEAVIEST
    masses = (sum(map(abs, neuron.weights)) + 1 for neuron in layers.hidden)
    coarsest = HEAVIEST * min(step / mass for step, mass in zip(own, masses, strict=True))
    step = _whole_step(min(max(balanced, finest), coarsest / 2 if exact else coarsest), top, exact)
    factors = [step / own_step for own_step in own]
    hidden = [replace(r.scaled(f), step=step, top=top) for r, f in zip(layers.hidden, factors, strict=True)]
    return Layers(layers.inputs, hidden, [neuron.reading_scaled(factors) for neuron in layers.outputs])


def with_grids(layers: Layers, bits: int, *, exact: bool, clipping: Sequence[float] = (1.0,)) -> Layers:
    """Give each layer one grid. For an `exact` scale, which numbers need, both steps are powers of two."""
    top = output_top = 1 << bits - 1
    if layers.hidden:
        if len(layers.outputs) == 1:  # a lone output's weights are stored as whole bytes anyway
            output_top = 128
        layers = _on_one_grid(layers, top, output_top, exact, clipping)
    step = _whole_step(_best_step(layers.outputs, output_top, clipping), output_top, exact)
    return replace(layers, outputs=[replace(neuron, step=step, top=output_top) for neuron in layers.outputs])


def partly_quantised(neuron: Neuron, share: float) -> Neuron:
    """Put on the grid that share of the neuron's free weights that matter most."""
    neuron = neuron.trainable()
    steps, weights, strides = neuron.quantised(), neuron.weights.copy(), neuron.strides.copy()
    weighted = enumerate(zip(weights, neuron.curvatures, strides, strict=True))
    free = sorted((-w * w * curvature, j) for j, (w, curvature, stride) in weighted if stride == 1)
    for _, j in free[: math.ceil(share * len(free))]:
        weights[j], strides[j] = steps[j] * neuron.step, neuron.step
    return replace(neuron.moved_to(weights), strides=strides)
