"""Untrained models of fully connected layers, with scales that suit the user's units."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from pydgann.checks import one_of, real_number, whole_number
from pydgann.core.aggregation import MAX_GENES
from pydgann.core.descent import HIGHEST_SHIFT, MAX_MASS
from pydgann.core.encoding import Encoding, InputType
from pydgann.core.network import MAX_SOURCES, MAX_UNITS, ONE, Activation, Network, Unit, unit_mass
from pydgann.data.schema import Column, Numbers, Quantity, Schema
from pydgann.data.table import default_names
from pydgann.data.training import NumericExamples
from pydgann.errors import InputError, InputTypeError
from pydgann.model import Model
from pydgann.pipeline import Pipeline
from pydgann.train.features import Profile, quantity

ACTIVATIONS = {
    "tanh": Activation.TANH,
    "logistic": Activation.LOGISTIC,
    "relu": Activation.RELU,
    "hard": Activation.SIGN,
    "linear": Activation.LINEAR,
}
_ONE_SHIFT = ONE.bit_length() - 1
_LARGEST_INPUT = 1e38

Span = tuple[float, float]


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputTypeError(f"{name} must be a sequence, not {values!r}")
    return list(values)


def layered_network(layers: Any, activation: Any, output_activation: Any) -> Network:
    """A network whose weights and biases are all zero."""
    sizes = [whole_number("a layer's size", size, 1, MAX_SOURCES) for size in _listed("layers", layers)]
    if len(sizes) < 2:
        raise InputError(f"layers must run from the inputs to the outputs, like (1, 10, 1), not {layers!r}")
    whole_number("the number of units", sum(sizes[1:]), 1, MAX_UNITS)
    genes = sum((below + 1) * size for below, size in pairwise(sizes))
    whole_number("the number of weights and biases", genes, 1, MAX_GENES)

    hidden_layers = len(sizes) - 2
    if isinstance(activation, str):
        names = [one_of("activation", activation, ACTIVATIONS)] * hidden_layers
    else:
        names = [one_of("activation", name, ACTIVATIONS) for name in _listed("activation", activation)]
    if len(names) != hidden_layers:
        raise InputError(f"there are {hidden_layers} hidden layers, but {len(names)} activations")
    names.append(one_of("output_activation", output_activation, ACTIVATIONS))

    units: list[Unit] = []
    for (below, size), first, name in zip(pairwise(sizes), accumulate([0, *sizes]), names, strict=False):
        units += [Unit((0,) * below, 0, ACTIVATIONS[name], first)] * size
    return Network(sizes[0], tuple(units[: -sizes[-1]]), tuple(units[-sizes[-1] :]))


def _unit_at_shift(unit: Unit, wanted: int) -> Unit:
    for shift in range(wanted, -1, -1):
        gain = 2.0 ** (shift - unit.shift)
        weights, bias = tuple(round(weight * gain) for weight in unit.weights), round(unit.bias * gain)
        if unit_mass(2 * bias, weights) <= MAX_MASS and max(map(abs, weights), default=0) < 2**15:
            return Unit(weights, bias, unit.activation, unit.first, shift)
    raise InputError("start has a unit whose weights are too large to train")


def at_shift(network: Network, shift: int) -> Network:
    """The same network with weights in steps of 2**-shift or finer, except where they would be too large."""
    units = tuple(_unit_at_shift(unit, max(shift, min(unit.shift, HIGHEST_SHIFT))) for unit in network.units)
    return Network(network.inputs, units[: len(network.hidden)], units[len(network.hidden) :])


def input_spans(input_range: Any, inputs: int) -> list[Span]:
    """Each input's lowest and highest usual value, from a size for all, or a size or a pair for each."""
    entries = (
        _listed("input_range", input_range) if isinstance(input_range, Iterable) else [input_range] * inputs
    )
    if len(entries) != inputs:
        raise InputError(f"input_range must have an entry for each of {inputs} inputs, not {len(entries)}")
    spans = []
    for entry in entries:
        given = _listed("input_range", entry) if isinstance(entry, Iterable) else [entry]
        ends = [real_number("input_range", end, -_LARGEST_INPUT, _LARGEST_INPUT) for end in given]
        if len(ends) == 1:
            ends.insert(0, -ends[0])
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise InputError(f"input_range takes positive numbers or (low, high) pairs, not {entry!r}")
        spans.append((ends[0], ends[1]))
    return spans


def _encoding(spans: Sequence[Span]) -> Encoding:
    """Each span becomes about +-ONE. Inputs clamp at 8 ONE, over five times as far from its middle."""
    profiles = (Profile(i, InputType.FLOAT, [(low + high) / 2]) for i, (low, high) in enumerate(spans))
    widths = (high - low or abs(low) or 1.0 for low, high in spans)
    return Encoding(
        InputType.FLOAT, tuple(p.scaled(w, 2 * ONE) for p, w in zip(profiles, widths, strict=True))
    )


def _quantity(name: str, values: Sequence[float], activation: Activation) -> Quantity:
    """A scale on which the values span about +-ONE, if the output's activation leaves a choice."""
    low, high = min(values), max(values)
    if activation == Activation.LINEAR:
        return quantity(name, low, high)
    if activation == Activation.RELU:  # whose zero must stay where it is
        size = max(-low, high)
        return quantity(name, -size, size)
    return Quantity(name, _ONE_SHIFT)


def plain_model(network: Network, spans: Sequence[Span] | None, backend: str | None) -> Model:
    """A model for when there are no data: inputs are about +-1 unless `spans` says, and outputs unscaled."""
    schema = Schema(tuple(map(Column, default_names(network.inputs))), InputType.FLOAT)
    flat = len(network.outputs) == 1
    names = ["y"] if flat else [f"y{index}" for index in range(len(network.outputs))]
    answer = Numbers(tuple(Quantity(name, _ONE_SHIFT) for name in names), flat)
    encoding = _encoding(spans or [(-1.0, 1.0)] * network.inputs)
    return Model(schema, Pipeline(encoding, network, answer), backend=backend)


def scaled_to(model: Model, examples: NumericExamples, spans: Sequence[Span] | None) -> Model:
    """The model with the examples' names and scales."""
    found, wanted = len(examples.schema.columns), model.network.inputs
    if found != wanted:
        raise InputError(f"X has {found} columns, but the network has {wanted} inputs")
    if spans is None:
        columns = (array("f", examples.readings.column(index).tobytes()) for index in range(found))
        present = (list(filter(math.isfinite, column)) for column in columns)
        spans = [(min(values, default=0.0), max(values, default=0.0)) for values in present]
    outputs = zip(examples.names, examples.targets, model.network.outputs, strict=True)
    quantities = tuple(_quantity(name, values, unit.activation) for name, values, unit in outputs)
    answer = Numbers(quantities, examples.flat)
    return replace(model, schema=examples.schema, pipeline=Pipeline(_encoding(spans), model.network, answer))
