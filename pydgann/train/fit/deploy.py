"""Turning layers that lie on their grids into the small integers that go into flash."""

from dataclasses import replace

from pydgann.core.arithmetic import clamp, dot
from pydgann.core.descent import MARGIN
from pydgann.core.network import HIDDEN_LIMIT, ONE, OUTPUT_LIMIT, WEIGHT_SHIFT, Activation, Network, Unit
from pydgann.data.schema import Classes, Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.layers import Layers
from pydgann.train.fit.problem import Deployed


def _rounded(biases: list[float], bits: int) -> list[int]:
    """Each as a number of that many bits, times one power of two."""
    step = 1 << int(max(map(abs, biases), default=0) / ((1 << bits - 1) - 1)).bit_length()
    return [clamp(round(bias / step) * step, OUTPUT_LIMIT) for bias in biases]


def _hidden_shift(
    rows: list[list[int]], biases: list[float], basis: Basis, worth: float, narrow: bool
) -> int:
    """Enough that no hidden value needs a clamp. `narrow` values fit a byte, or are as coarse as is safe."""
    low, high = basis.input_range
    slack = max(map(abs, biases)) / 64  # for the biases' rounding
    peak = slack + max(
        bias + sum(weight * (high if weight > 0 else low) for weight in row)
        for row, bias in zip(rows, biases, strict=True)
    )
    shift = int(max(peak, 0) / (255 if narrow and basis.fills_bytes else HIDDEN_LIMIT)).bit_length()
    if narrow and not basis.fills_bytes:
        return max(shift, int((ONE << WEIGHT_SHIFT) / worth / 256).bit_length())
    return shift


def _whole_biases(hidden: list[float], outputs: list[float], bits: int) -> tuple[list[int], list[int]]:
    if len(outputs) == 1:  # it is written into the code, at full width
        return _rounded(hidden, bits), _rounded([outputs[0] - 0.5], 32)
    middle = (min(outputs) + max(outputs)) / 2  # only the scores' differences matter
    return _rounded(hidden, bits), _rounded([bias - middle for bias in outputs], bits)


def _rescaled(answer: Numbers, output: Unit, worth: float) -> tuple[Numbers, Unit]:
    """For an output whose sum is `worth` so much of training's output, a power of two."""
    (quantity,) = answer.quantities
    shift, coarser = max(0, int(1 / worth).bit_length() - 1), max(0, int(worth).bit_length() - 1)
    offset, remainder = divmod(quantity.offset, 1 << coarser)
    bias = output.bias + round(remainder / (1 << coarser)) + (1 << shift >> 1)
    quantity = replace(quantity, shift=quantity.shift - coarser, offset=offset)
    return Numbers((quantity,)), replace(output, bias=clamp(bias, OUTPUT_LIMIT), shift=shift)


def deploy(layers: Layers, basis: Basis, answer: Classes | Numbers, *, frugal: bool) -> Deployed:
    """A `frugal` network has one-byte biases and hidden values, which saves bytes at a little accuracy."""
    encoding = replace(basis.deployed, features=tuple(basis.deployed.features[j] for j in layers.inputs))
    offsets = [basis.offsets[j] for j in layers.inputs]
    hidden_weights, output_weights = (
        [row.levels() for row in rows] for rows in (layers.hidden, layers.outputs)
    )
    biases = [
        (row.bias / row.step - dot(weights, offsets)) / basis.gain
        for row, weights in zip(layers.first_layer, hidden_weights or output_weights, strict=True)
    ]
    worth: float = layers.first_layer[0].step * basis.gain  # of a deployed sum, in training's sums
    shift, hidden_biases = 0, []
    if layers.hidden:
        shift = _hidden_shift(hidden_weights, biases, basis, worth, frugal and len(output_weights) > 1)
        hidden_biases = [bias + ((1 << shift) - 1) / 2 for bias in biases]  # the shift rounds down
        worth *= (layers.outputs[0].step << shift) / (1 << WEIGHT_SHIFT)
        biases = [row.bias / worth for row in layers.outputs]
    worth /= 1 << WEIGHT_SHIFT

    whole_hidden, whole_outputs = _whole_biases(hidden_biases, biases, 8 if frugal else 16)
    hidden = tuple(
        Unit(tuple(weights), bias, Activation.RELU, 0, shift)
        for weights, bias in zip(hidden_weights, whole_hidden, strict=True)
    )
    outputs = [
        Unit(tuple(weights), bias, Activation.LINEAR, len(offsets) if hidden else 0)
        for weights, bias in zip(output_weights, whole_outputs, strict=True)
    ]
    if isinstance(answer, Classes):
        answer = replace(answer, margin=max(1, round(MARGIN / worth)))
    else:
        answer, outputs[0] = _rescaled(answer, outputs[0], worth)
    return Deployed(encoding, Network(len(offsets), hidden, tuple(outputs)), answer)
