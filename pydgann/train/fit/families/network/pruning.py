"""Choosing what a network can best do without: the parts that cost least loss for each byte saved."""

from dataclasses import replace

from pydgann.train.fit.families.network.layers import Layers, Neuron

_UNIT_BYTES = 2


def _saliencies(neurons: list[Neuron]) -> list[list[int]]:
    """What losing each connection of a layer would cost: weight^2 * curvature, as in Optimal Brain Damage.

    A weight that keeps its rows well clear of any error has no curvature, yet may be vital. So every
    weight gets half of the layer's mean curvature besides its own.
    """
    live = [c for neuron in neurons for w, c in zip(neuron.weights, neuron.curvatures, strict=True) if w]
    floor = sum(live) // (2 * len(live) + 1) + 1
    return [
        [w * w * (c + floor) for w, c in zip(neuron.weights, neuron.curvatures, strict=True)]
        for neuron in neurons
    ]


def table_bytes(layers: Layers, dense_bits: int | None, feature_bytes: float) -> float:
    """About what the tables take. A sparse form spends a byte on a connection, and a little on gaps."""
    cells = sum(len(neuron.weights) for neuron in layers.neurons)
    weights = layers.connections * 1.1 if dense_bits is None else cells * dense_bits / 8
    return weights + len(layers.inputs) * feature_bytes + len(layers.neurons) * _UNIT_BYTES


def without_connections(layers: Layers, count: int, feature_bytes: float) -> Layers:
    """Prune `count` connections, and all that is then dead."""
    readers = [
        len(c) - c.count(0) for c in zip(*(neuron.weights for neuron in layers.first_layer), strict=True)
    ]
    savings = [1 + feature_bytes / max(n, 1) for n in readers]  # the last reader frees the input too
    ranked = sorted(
        (saliency / savings[j] if u < len(layers.first_layer) else saliency, u, j)
        for u, neuron in enumerate(_saliencies(layers.hidden) + _saliencies(layers.outputs))
        for j, saliency in enumerate(neuron)
        if saliency
    )
    weights = [neuron.weights.copy() for neuron in layers.neurons]
    for _, u, j in ranked[:count]:
        weights[u][j] = 0
    neurons = [
        replace(
            neuron.moved_to(kept),
            strides=[w and stride for w, stride in zip(kept, neuron.strides, strict=True)],
        )
        for neuron, kept in zip(layers.neurons, weights, strict=True)
    ]
    return layers.with_neurons(neurons).without_dead_parts()


def without_sources(
    layers: Layers, to_save: float, bits: int, feature_bytes: float, unit_discount: float
) -> Layers:
    """Drop whole inputs and hidden units, for a dense form, until about `to_save` bytes are saved."""

    def ranked(neurons: list[Neuron], saving: float, is_hidden: bool) -> list[tuple[float, bool, int]]:
        return [
            (sum(column) / saving, is_hidden, j)
            for j, column in enumerate(zip(*_saliencies(neurons), strict=True))
        ]

    input_bytes = len(layers.first_layer) * bits / 8 + feature_bytes
    unit_bytes = (len(layers.inputs) + len(layers.outputs)) * bits / 8 + _UNIT_BYTES
    parts = ranked(layers.first_layer, input_bytes, False)
    if layers.hidden:
        units = sorted(ranked(layers.outputs, unit_bytes * unit_discount, True))
        parts += units[:-1] if layers.inputs else units  # the last unit would take every input with it
    inputs, hidden = list(range(len(layers.inputs))), list(range(len(layers.hidden)))
    for _, is_hidden, j in sorted(parts):
        (hidden if is_hidden else inputs).remove(j)
        to_save -= unit_bytes if is_hidden else input_bytes
        if to_save <= 0:
            break
    return layers.keeping(inputs, hidden)
