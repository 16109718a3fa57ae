"""A linear or one-hidden-layer ReLU network, as lists that pruning and rounding can edit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import mul

from pydgann.core.fit import MAX_MASS
from pydgann.core.network import ONE, WEIGHT_SHIFT, Activation, Network, Unit

_HEAVIEST = MAX_MASS * 7 // 8
_LARGEST = 2**15 - 1
_STEP_SHARES = (1.0, 0.86, 0.74, 0.63, 0.54, 0.46, 0.39, 0.33)


@dataclass(frozen=True)
class Row:
    """One unit. A stride of 0 marks a pruned connection, 1 a free weight, and more a weight on its grid."""

    weights: list[int]
    bias: int
    strides: list[int]
    curvatures: list[int]  # what moving each weight by one costs
    step: int = 0  # of its grid, once it has one
    top: int = 0  # the grid runs from -top to top - 1 steps

    @classmethod
    def blank(cls, count: int) -> "Row":
        return cls([0] * count, 0, [1] * count, [1] * count)

    @property
    def bounds(self) -> tuple[int, int]:
        return (-self.top * self.step, (self.top - 1) * self.step) if self.step else (-_LARGEST, _LARGEST)

    def levels(self) -> list[int]:
        """The weights as whole steps of the grid."""
        step, top = self.step, self.top
        return [max(-top, min((2 * weight + step) // (2 * step), top - 1)) for weight in self.weights]

    def keeping(self, sources: Sequence[int]) -> "Row":
        weights, strides, curvatures = (
            [values[j] for j in sources] for values in (self.weights, self.strides, self.curvatures)
        )
        return replace(self, weights=weights, strides=strides, curvatures=curvatures)

    def scaled(self, factors: Sequence[float], bias_factor: float) -> "Row":
        return replace(
            self,
            weights=list(map(round, map(mul, self.weights, factors))),
            bias=round(self.bias * bias_factor),
            curvatures=[round(c / (f * f)) for c, f in zip(self.curvatures, factors, strict=True)],
        )

    def trainable(self) -> "Row":
        """The row within its bounds, and no heavier than the core accepts."""
        low, high = self.bounds
        row = self
        if row.weights and (min(row.weights) < low or max(row.weights) > high):
            row = replace(row, weights=[max(low, min(weight, high)) for weight in row.weights])
        mass = sum(map(abs, row.weights)) + (abs(row.bias) >> 15) + 2
        return row if mass <= MAX_MASS else row.scaled([_HEAVIEST / mass] * len(row.weights), _HEAVIEST / mass)


def best_step(rows: Sequence[Row], top: int, carefully: bool) -> float:
    """The grid step that costs the rows least. Clipping a few large weights often pays."""
    genes = [(w, c) for row in rows for w, c in zip(row.weights, row.curvatures, strict=True) if w]
    whole = max((w / (top - 1) if w > 0 else -w / top for w, _ in genes), default=1.0)

    def cost(step: float) -> float:
        low, high = -top * step, (top - 1) * step
        misses = (w - high if w > high else w - low if w < low else math.remainder(w, step) for w, _ in genes)
        return math.fsum(miss * miss * c for miss, (_, c) in zip(misses, genes, strict=True))

    return min((whole * share for share in _STEP_SHARES), key=cost) if carefully else whole


def _whole_step(step: float, top: int, power_of_two: bool) -> int:
    """At least 2, since a stride of 1 marks a free weight."""
    whole = max(round(step), 2)
    return min(1 << (whole * 7 // 8).bit_length() if power_of_two else whole, (_LARGEST + 1) // top)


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
        def read_by(rows: list[Row]) -> Iterator[int]:
            return (j for j, column in enumerate(zip(*(row.weights for row in rows), strict=True)) if any(column))

        hidden = [h for h in read_by(self.outputs) if self.hidden and any(self.hidden[h].weights)]
        inputs = list(read_by([self.hidden[h] for h in hidden] if self.hidden else self.outputs))
        whole = len(inputs) == len(self.inputs) and len(hidden) == len(self.hidden)
        return self if whole else self.keeping(inputs, hidden)

    def with_grids(self, bits: int, *, exact_scale: bool, carefully: bool = True) -> "Layers":
        """Give each layer one grid. With `exact_scale`, both steps are powers of two."""
        top = 1 << bits - 1
        # A lone output's weights on a hidden layer are stored as whole bytes anyway.
        output_top = 128 if self.hidden and len(self.outputs) == 1 else top
        layers = self._filling_one_grid(top, output_top, exact_scale, carefully) if self.hidden else self
        step = _whole_step(best_step(layers.outputs, output_top, carefully), output_top, exact_scale)
        return replace(layers, outputs=[replace(row, step=step, top=output_top) for row in layers.outputs])

    def _filling_one_grid(self, top: int, output_top: int, exact_scale: bool, carefully: bool) -> "Layers":
        """A ReLU unit can be scaled up if its readers are scaled down, so each is made to fill the grid."""
        # One that is mostly bias is not scaled up far, or its bias would dwarf the others'.
        own = [max(best_step([row], top, carefully), abs(row.bias) / (top * ONE)) for row in self.hidden]
        read = [list(map(abs, map(mul, row.weights, own))) for row in self.outputs]
        balanced = math.sqrt(max(map(max, read)) / output_top)  # makes the two layers' steps alike
        finest = max(map(math.fsum, read)) / _HEAVIEST
        coarsest = min(_HEAVIEST * step / (sum(map(abs, row.weights)) + 1) for row, step in zip(self.hidden, own, strict=True))
        step = _whole_step(min(max(balanced, finest), coarsest / 1.75 if exact_scale else coarsest), top, exact_scale)
        factors = [step / own_step for own_step in own]
        hidden = [
            replace(row.scaled([factor] * len(row.weights), factor), step=step, top=top)
            for row, factor in zip(self.hidden, factors, strict=True)
        ]
        return Layers(self.inputs, hidden, [row.scaled([1 / f for f in factors], 1) for row in self.outputs])
