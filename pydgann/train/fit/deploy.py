"""Turning layers that lie on their grids into the small integers that go into flash."""

from dataclasses import replace
from operator import mul

from pydgann.core.fit import MARGIN
from pydgann.core.network import HIDDEN_LIMIT, ONE, OUTPUT_LIMIT, WEIGHT_SHIFT, Activation, Network, Unit
from pydgann.data.schema import Answer, Classes, Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.layers import Layers, Row
from pydgann.train.fit.problem import Deployed


def _rounded(biases: list[float], bits: int) -> list[int]:
    """Each as a number of that many bits, times one power of two."""
    step = 1 << int(max(map(abs, biases), default=0) / ((1 << bits - 1) - 1)).bit_length()
    return [max(-OUTPUT_LIMIT, min(round(bias / step) * step, OUTPUT_LIMIT)) for bias in biases]


def _hidden_shift(rows: list[list[int]], biases: list[float], basis: Basis, unit: float, narrow: bool) -> int:
    """Enough that no hidden value needs a clamp. `narrow` values fit a byte, or are as coarse as is safe."""
    low, high = basis.input_range
    slack = max(map(abs, biases)) / 64  # for the biases' rounding
    peak = slack + max(
        bias + sum(weight * (high if weight > 0 else low) for weight in row)
        for row, bias in zip(rows, biases, strict=True)
    )
    shift = int(max(peak, 0) / (255 if narrow and basis.is_raw else HIDDEN_LIMIT)).bit_length()
    if narrow and not basis.is_raw:
        return max(shift, int((ONE << WEIGHT_SHIFT) / unit / 256).bit_length())
    return shift


def deploy(layers: Layers, basis: Basis, answer: Answer, *, frugal: bool) -> Deployed:
    """A `frugal` network has one-byte biases and hidden values, which saves bytes at a little accuracy."""
    bias_bits = 8 if frugal else 16
    encoding = replace(basis.deployed, features=tuple(basis.deployed.features[j] for j in layers.inputs))
    offsets = [basis.offsets[j] for j in layers.inputs]
    levels = [row.levels() for row in layers.rows]
    hidden = len(layers.hidden)

    def first_layer_bias(row: Row, weights: list[int]) -> float:
        return (row.bias / row.step - sum(map(mul, weights, offsets))) / basis.gain

    biases = list(map(first_layer_bias, layers.first_layer, levels))
    unit = layers.first_layer[0].step * basis.gain  # of a deployed sum, in training's sums
    hidden_shift = 0
    if hidden:
        narrow = frugal and len(layers.outputs) > 1
        hidden_shift = _hidden_shift(levels[:hidden], biases, basis, unit, narrow)
        biases = [bias + ((1 << hidden_shift) - 1) / 2 for bias in biases]  # the shift rounds down
        unit = (unit << hidden_shift) * layers.outputs[0].step / (1 << WEIGHT_SHIFT)
        biases += [row.bias / unit for row in layers.outputs]
    output_unit = unit / (1 << WEIGHT_SHIFT)  # of a deployed output sum, in training's outputs

    output_biases = biases[hidden:]
    if len(output_biases) == 1:  # it is written into the code, at full width
        biases = [*_rounded(biases[:hidden], bias_bits), *_rounded([output_biases[0] - 0.5], 32)]
    else:
        middle = (min(output_biases) + max(output_biases)) / 2  # only the scores' differences matter
        biases = _rounded(biases[:hidden], bias_bits) + _rounded([bias - middle for bias in output_biases], bias_bits)

    output_shift = 0
    if isinstance(answer, Classes):
        answer = replace(answer, margin=max(1, round(MARGIN / output_unit)))
    elif isinstance(answer, Numbers):
        (quantity,) = answer.quantities
        output_shift = max(0, int(1 / output_unit).bit_length() - 1)
        coarser = max(0, int(output_unit).bit_length() - 1)
        offset, remainder = divmod(quantity.offset, 1 << coarser)
        biases[-1] += round(remainder / (1 << coarser)) + (1 << output_shift >> 1)
        answer = replace(answer, quantities=(replace(quantity, shift=quantity.shift - coarser, offset=offset),))

    units = tuple(
        Unit(tuple(weights), bias, Activation.RELU, 0, hidden_shift)
        if index < hidden
        else Unit(tuple(weights), bias, Activation.LINEAR, len(offsets) if hidden else 0, output_shift)
        for index, (weights, bias) in enumerate(zip(levels, biases, strict=True))
    )
    return Deployed(encoding, Network(len(offsets), units[:hidden], units[hidden:]), answer)
