"""Turning quantised layers into the small integers that go into flash.

In training, a unit sums `step * q` times inputs of `gain * x - offset`, where q is a small integer and x a
deployed input. The deployed unit sums q * x. So one step of its sum is `step * gain` of training's, which is
its scale, and the offsets move into its bias.
"""

from dataclasses import replace

from pydgann.core.arithmetic import clamp, dot
from pydgann.core.network import HIDDEN_LIMIT, ONE, OUTPUT_LIMIT, WEIGHT_SHIFT, Activation, Network, Unit
from pydgann.pipeline import Pipeline
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.families.network.layers import Layers
from pydgann.train.fit.tasks import Task


def deploy(layers: Layers, basis: Basis, task: Task, *, narrow: bool) -> Pipeline:
    """A `narrow` network has one-byte biases and hidden values, which saves bytes at a little accuracy."""
    encoding = replace(basis.deployed, features=tuple(basis.deployed.features[j] for j in layers.inputs))
    offsets, bias_bits = [basis.offsets[j] for j in layers.inputs], 8 if narrow else 16
    weights = [neuron.quantised() for neuron in layers.first_layer]
    biases = [
        (neuron.bias / neuron.step - dot(own, offsets)) / basis.gain
        for neuron, own in zip(layers.first_layer, weights, strict=True)
    ]
    sum_scale: float = layers.first_layer[0].step * basis.gain
    hidden: list[Unit] = []
    are_scores = len(layers.outputs) > 1 and not task.needs_exact_scale
    if layers.hidden:
        shift = _hidden_shift(weights, biases, basis, sum_scale, narrow and are_scores)
        whole = _rounded([bias + ((1 << shift) - 1) / 2 for bias in biases], bias_bits)  # >> rounds down
        hidden = [
            Unit(tuple(w), bias, Activation.RELU, 0, shift) for w, bias in zip(weights, whole, strict=True)
        ]
        hidden_scale = sum_scale * (1 << shift) / (1 << WEIGHT_SHIFT)
        sum_scale = hidden_scale * layers.outputs[0].step
        weights = [neuron.quantised() for neuron in layers.outputs]
        biases = [neuron.bias / sum_scale for neuron in layers.outputs]

    first = len(offsets) if hidden else 0
    whole = _score_biases(biases, bias_bits) if are_scores else _rounded([b - 0.5 for b in biases], 32)
    outputs = [Unit(tuple(w), bias, Activation.LINEAR, first) for w, bias in zip(weights, whole, strict=True)]
    answer, outputs = task.rescaled(outputs, sum_scale / (1 << layers.shift))
    return Pipeline(encoding, Network(len(offsets), tuple(hidden), tuple(outputs)), answer)


def _hidden_shift(
    weights: list[list[int]], biases: list[float], basis: Basis, scale: float, to_byte: bool
) -> int:
    """The least shift with which no hidden value needs a clamp.

    If `to_byte`, it is more: enough for any value to fit a byte, where inputs come near their worst case.
    Elsewhere that would lose too much, and it is enough for the usual values.
    """
    low, high = basis.input_range
    slack = max(map(abs, biases)) / 64  # for the biases' rounding
    peak = slack + max(
        bias + sum(weight * (high if weight > 0 else low) for weight in own)
        for own, bias in zip(weights, biases, strict=True)
    )
    shift = int(max(peak, 0) / (255 if to_byte and basis.fills_bytes else HIDDEN_LIMIT)).bit_length()
    if to_byte and not basis.fills_bytes:
        return max(shift, int((ONE << WEIGHT_SHIFT) / scale / 256).bit_length())
    return shift


def _score_biases(biases: list[float], bits: int) -> list[int]:
    """Only their differences matter. Any other output keeps its bias at full width."""
    middle = (min(biases) + max(biases)) / 2
    return _rounded([bias - middle for bias in biases], bits)


def _rounded(biases: list[float], bits: int) -> list[int]:
    """Each as a number of that many bits, times one power of two."""
    step = 1 << int(max(map(abs, biases)) / ((1 << bits - 1) - 1)).bit_length()
    return [clamp(round(bias / step) * step, OUTPUT_LIMIT) for bias in biases]
