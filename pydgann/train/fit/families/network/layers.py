"""A linear or one-hidden-layer ReLU network in training, in a form that pruning and quantisation can edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import mul, sub

from pydgann.core.descent import MAX_MASS
from pydgann.core.network import WEIGHT_SHIFT, Activation, Network, Unit, unit_mass

HEAVIEST = MAX_MASS * 7 // 8  # leaves a unit room to move
LARGEST_WEIGHT = 2**15 - 1
_CRAMPED = MAX_MASS * 2 // 3  # a step down the L2 path may add half to a unit's mass
_LEAST_SHIFT = 4


@dataclass(frozen=True)
class Neuron:
    """One unit, with what the core last measured about each of its weights."""

    weights: list[int]
    bias: int
    strides: list[int]  # 0 for a pruned connection, 1 for a free weight, `step` for one on the grid
    means: list[int]  # of the sources
    curvatures: list[int]  # of the loss, along each weight
    step: int = 0  # of the grid, once there is one
    top: int = 0  # the grid runs from -top to top - 1 steps

    @classmethod
    def blank(cls, count: int) -> "Neuron":
        return cls([0] * count, 0, [1] * count, [0] * count, [1] * count)

    @property
    def bounds(self) -> tuple[int, int]:
        if not self.step:
            return -LARGEST_WEIGHT, LARGEST_WEIGHT
        return -self.top * self.step, (self.top - 1) * self.step

    def quantised(self) -> list[int]:
        """The weights as whole steps of the grid."""
        step, low, high = self.step, -self.top, self.top - 1
        nearest = [(2 * weight + step) // (2 * step) for weight in self.weights]
        return [low if steps < low else high if steps > high else steps for steps in nearest]

    def moved_to(self, weights: list[int]) -> "Neuron":
        """The neuron with other weights, and a bias that keeps its mean sum where it was."""
        drift = sum(map(mul, map(sub, weights, self.weights), self.means))
        return replace(self, weights=weights, bias=self.bias - drift)

    def keeping(self, sources: Sequence[int]) -> "Neuron":
        weights, strides, means, curvatures = (
            [values[j] for j in sources]
            for values in (self.weights, self.strides, self.means, self.curvatures)
        )
        lost = sum(map(mul, self.weights, self.means)) - sum(map(mul, weights, means))
        return Neuron(weights, self.bias + lost, strides, means, curvatures, self.step, self.top)

    def scaled(self, factor: float) -> "Neuron":
        """The neuron whose sum is `factor` times as large."""
        return replace(
            self,
            weights=[round(weight * factor) for weight in self.weights],
            bias=round(self.bias * factor),
            curvatures=[round(curvature / (factor * factor)) for curvature in self.curvatures],
        )

    def reading_scaled(self, factors: Sequence[float]) -> "Neuron":
        """The same sum, from sources that have been scaled by `factors`."""
        return replace(
            self,
            weights=[round(w / f) for w, f in zip(self.weights, factors, strict=True)],
            means=[round(m * f) for m, f in zip(self.means, factors, strict=True)],
            curvatures=[round(c * f * f) for c, f in zip(self.curvatures, factors, strict=True)],
        )

    def trainable(self) -> "Neuron":
        """Within its bounds, and with an L1 norm that the core accepts."""
        neuron, (low, high) = self, self.bounds
        if neuron.weights and (min(neuron.weights) < low or max(neuron.weights) > high):
            neuron = neuron.moved_to([max(low, min(weight, high)) for weight in neuron.weights])
        mass = unit_mass(neuron.bias, neuron.weights)
        return neuron if mass <= MAX_MASS else neuron.scaled(HEAVIEST / mass)


def _read_by(neurons: list[Neuron]) -> Iterator[int]:
    return (
        j for j, column in enumerate(zip(*(neuron.weights for neuron in neurons), strict=True)) if any(column)
    )


@dataclass(frozen=True)
class Layers:
    inputs: list[int]  # which features of the basis are read
    hidden: list[Neuron]
    outputs: list[Neuron]
    shift: int = WEIGHT_SHIFT  # the fractional bits of the outputs' weights

    @classmethod
    def blank(cls, inputs: int, hidden: int, outputs: int) -> "Layers":
        return cls(
            list(range(inputs)), [Neuron.blank(inputs)] * hidden, [Neuron.blank(hidden or inputs)] * outputs
        )

    @property
    def neurons(self) -> list[Neuron]:
        return self.hidden + self.outputs

    @property
    def first_layer(self) -> list[Neuron]:
        return self.hidden or self.outputs

    @property
    def connections(self) -> int:
        return sum(len(neuron.weights) - neuron.weights.count(0) for neuron in self.neurons)

    def with_neurons(self, neurons: list[Neuron]) -> "Layers":
        return replace(self, hidden=neurons[: len(self.hidden)], outputs=neurons[len(self.hidden) :])

    def with_room_to_grow(self) -> "Layers":
        """The core limits a unit's L1 norm, which hundreds of inputs can reach. A linear network then gives
        up a fractional bit. A hidden unit needs no such help, as its readers can grow instead."""
        is_free = not self.hidden and not self.outputs[0].step and self.shift > _LEAST_SHIFT
        if not is_free or all(unit_mass(each.bias, each.weights) < _CRAMPED for each in self.outputs):
            return self
        return replace(self, outputs=[each.scaled(0.5) for each in self.outputs], shift=self.shift - 1)

    def network(self) -> Network:
        """In the format that the core trains."""

        def units(neurons: list[Neuron], activation: Activation, first: int, shift: int) -> tuple[Unit, ...]:
            return tuple(
                Unit(tuple(neuron.weights), neuron.bias, activation, first, shift) for neuron in neurons
            )

        outputs = units(self.outputs, Activation.LINEAR, len(self.inputs) if self.hidden else 0, self.shift)
        return Network(len(self.inputs), units(self.hidden, Activation.RELU, 0, WEIGHT_SHIFT), outputs)

    def keeping(self, inputs: Sequence[int], hidden: Sequence[int]) -> "Layers":
        """Only the inputs and the hidden units at these positions."""
        features = [self.inputs[j] for j in inputs]
        if not self.hidden:
            return Layers(features, [], [neuron.keeping(inputs) for neuron in self.outputs], self.shift)
        outputs = [neuron.keeping(hidden) for neuron in self.outputs]
        return Layers(features if hidden else [], [self.hidden[h].keeping(inputs) for h in hidden], outputs)

    def without_dead_parts(self) -> "Layers":
        hidden = [h for h in _read_by(self.outputs) if self.hidden and any(self.hidden[h].weights)]
        inputs = list(_read_by([self.hidden[h] for h in hidden] if self.hidden else self.outputs))
        whole = len(inputs) == len(self.inputs) and len(hidden) == len(self.hidden)
        return self if whole else self.keeping(inputs, hidden)
