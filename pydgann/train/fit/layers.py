"""A linear or one-hidden-layer ReLU network in training, in a form that pruning and rounding can edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import mul, sub

from pydgann.core.descent import MAX_MASS
from pydgann.core.network import WEIGHT_SHIFT, Activation, Network, Unit, unit_mass

HEAVIEST = MAX_MASS * 7 // 8  # leaves a unit room to move
LARGEST_WEIGHT = 2**15 - 1


@dataclass(frozen=True)
class Row:
    """One unit, with what the core last measured about each of its weights."""

    weights: list[int]
    bias: int
    strides: list[int]  # 0 for a pruned connection, 1 for a free weight, `step` for one on the grid
    means: list[int]  # of the sources
    curvatures: list[int]  # what moving a weight by one costs
    step: int = 0  # of the grid, once there is one
    top: int = 0  # the grid runs from -top to top - 1 steps

    @classmethod
    def blank(cls, count: int) -> "Row":
        return cls([0] * count, 0, [1] * count, [0] * count, [1] * count)

    @property
    def bounds(self) -> tuple[int, int]:
        if not self.step:
            return -LARGEST_WEIGHT, LARGEST_WEIGHT
        return -self.top * self.step, (self.top - 1) * self.step

    def levels(self) -> list[int]:
        """The weights as whole steps of the grid."""
        step, low, high = self.step, -self.top, self.top - 1
        nearest = [(2 * weight + step) // (2 * step) for weight in self.weights]
        return [low if level < low else high if level > high else level for level in nearest]

    def moved_to(self, weights: list[int]) -> "Row":
        """With other weights, and a bias that keeps the mean sum where it was."""
        drift = sum(map(mul, map(sub, weights, self.weights), self.means))
        return replace(self, weights=weights, bias=self.bias - drift)

    def keeping(self, sources: Sequence[int]) -> "Row":
        weights, strides, means, curvatures = (
            [values[j] for j in sources]
            for values in (self.weights, self.strides, self.means, self.curvatures)
        )
        lost = sum(map(mul, self.weights, self.means)) - sum(map(mul, weights, means))
        return Row(weights, self.bias + lost, strides, means, curvatures, self.step, self.top)

    def scaled(self, factor: float) -> "Row":
        """Its sum, times `factor`."""
        return replace(
            self,
            weights=[round(weight * factor) for weight in self.weights],
            bias=round(self.bias * factor),
            curvatures=[round(curvature / (factor * factor)) for curvature in self.curvatures],
        )

    def reading_scaled(self, factors: Sequence[float]) -> "Row":
        """The same sum, from sources that have been scaled by `factors`."""
        return replace(
            self,
            weights=[round(w / f) for w, f in zip(self.weights, factors, strict=True)],
            means=[round(m * f) for m, f in zip(self.means, factors, strict=True)],
            curvatures=[round(c * f * f) for c, f in zip(self.curvatures, factors, strict=True)],
        )

    def trainable(self) -> "Row":
        """Within its bounds, and no heavier than the core accepts."""
        row, (low, high) = self, self.bounds
        if row.weights and (min(row.weights) < low or max(row.weights) > high):
            row = row.moved_to([max(low, min(weight, high)) for weight in row.weights])
        mass = unit_mass(row.bias, row.weights)
        return row if mass <= MAX_MASS else row.scaled(HEAVIEST / mass)


def _read_by(rows: list[Row]) -> Iterator[int]:
    return (j for j, column in enumerate(zip(*(row.weights for row in rows), strict=True)) if any(column))


@dataclass(frozen=True)
class Layers:
    inputs: list[int]  # which features of the basis are read
    hidden: list[Row]
    outputs: list[Row]

    @classmethod
    def blank(cls, inputs: int, hidden: int, outputs: int) -> "Layers":
        return cls(list(range(inputs)), [Row.blank(inputs)] * hidden, [Row.blank(hidden or inputs)] * outputs)

    @property
    def rows(self) -> list[Row]:
        return self.hidden + self.outputs

    @property
    def first_layer(self) -> list[Row]:
        return self.hidden or self.outputs

    @property
    def connections(self) -> int:
        return sum(len(row.weights) - row.weights.count(0) for row in self.rows)

    def with_rows(self, rows: list[Row]) -> "Layers":
        return Layers(self.inputs, rows[: len(self.hidden)], rows[len(self.hidden) :])

    def network(self) -> Network:
        """In the format that the core trains."""

        def units(rows: list[Row], activation: Activation, first: int) -> tuple[Unit, ...]:
            return tuple(Unit(tuple(row.weights), row.bias, activation, first, WEIGHT_SHIFT) for row in rows)

        outputs = units(self.outputs, Activation.LINEAR, len(self.inputs) if self.hidden else 0)
        return Network(len(self.inputs), units(self.hidden, Activation.RELU, 0), outputs)

    def keeping(self, inputs: Sequence[int], hidden: Sequence[int]) -> "Layers":
        """Only the inputs and the hidden units at these positions."""
        features = [self.inputs[j] for j in inputs]
        if not self.hidden:
            return Layers(features, [], [row.keeping(inputs) for row in self.outputs])
        outputs = [row.keeping(hidden) for row in self.outputs]
        return Layers(features if hidden else [], [self.hidden[h].keeping(inputs) for h in hidden], outputs)

    def without_dead_parts(self) -> "Layers":
        hidden = [h for h in _read_by(self.outputs) if self.hidden and any(self.hidden[h].weights)]
        inputs = list(_read_by([self.hidden[h] for h in hidden] if self.hidden else self.outputs))
        whole = len(inputs) == len(self.inputs) and len(hidden) == len(self.hidden)
        return self if whole else self.keeping(inputs, hidden)
