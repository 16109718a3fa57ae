"""`AggregationGA.fit`: the examples in fixed point, and the paper's GA or coordinate descent on them."""

import math
from array import array
from collections.abc import Sequence
from typing import Protocol

from pydgann.checks import whole_number
from pydgann.core.aggregation import MAX_TARGETS, gene_count, start_aggregation
from pydgann.core.descent import Examples, Loss, start_descent
from pydgann.core.encoding import Readings, encoder
from pydgann.core.network import HIDDEN_LIMIT, Network, evaluator
from pydgann.core.pure.random import Random
from pydgann.data.schema import Numbers
from pydgann.errors import InputError
from pydgann.model import Model
from pydgann.train.aggregation_rules import PaperRules

_WORK_PER_CALL = 2**24  # rows times weights, which keeps a call to the core short enough for Ctrl-C
_STALL_SWEEPS = 64
_STALL_GAIN = 50  # a run that gains less than one part in this over those sweeps starts again


class ScaledTable:
    """Examples on a model's scales, and the way back from the core's loss to the user's units."""

    def __init__(self, model: Model, readings: Readings, targets: Sequence[Sequence[float]]) -> None:
        assert isinstance(model.answer, Numbers)
        self._cells = whole_number("rows times outputs", readings.rows * len(targets), 1, MAX_TARGETS)
        self._backend = model.backend
        self._shifts = [quantity.shift for quantity in model.answer.quantities]
        self._exact = []
        for quantity, column in zip(model.answer.quantities, targets, strict=True):
            gain = 2.0**quantity.shift
            low, high = ((quantity.offset + end) / gain for end in (-HIDDEN_LIMIT, HIDDEN_LIMIT))
            if min(column) < low or max(column) > high:
                raise InputError(
                    f"y runs from {min(column):g} to {max(column):g}, but this network's output can be "
                    f"trained only from {low:g} to {high:g}. Start a new one, with a linear output"
                )
            self._exact.append([value * gain - quantity.offset for value in column])
        rounded = array("h", [round(value) for column in self._exact for value in column])
        inputs = encoder(model.encoding, model.backend).encode(readings)
        self.examples = Examples(inputs, rounded, readings.rows, Loss.SQUARED_ERROR)

    def mean_squared_error(self, network: Network) -> float:
        rows = self.examples.rows
        outputs = evaluator(network, self._backend).outputs(self.examples.inputs, rows)
        squares = []
        for index, (shift, column) in enumerate(zip(self._shifts, self._exact, strict=True)):
            pairs = zip(outputs[index * rows : (index + 1) * rows], column, strict=True)
            squares.append(math.fsum((a - b) * (a - b) for a, b in pairs) * 4.0**-shift)
        return math.fsum(squares) / self._cells

    def estimate(self, optimiser: "Optimiser") -> float:
        """The optimiser's mean squared error but for rounding, which is free if the outputs share a scale."""
        if min(self._shifts) != max(self._shifts):
            return self.mean_squared_error(optimiser.best())
        return optimiser.loss() * 4.0 ** -self._shifts[0] / self._cells


class Optimiser(Protocol):
    def advance(self, max_evaluations: int) -> bool:
        """Go on a little longer, unless the run is over or that could pass `max_evaluations`."""

    def best(self) -> Network: ...

    def loss(self) -> int:
        """The best network's sum of squares."""

    def evaluations(self) -> int: ...


class PaperOptimiser:
    """Advances by an aggregation step, or less on a large table."""

    def __init__(
        self, model: Model, examples: Examples, rules: PaperRules, seed: int, keep_weights: bool
    ) -> None:
        self._examples, self._steps = examples, rules.steps
        self._per_call = max(_WORK_PER_CALL // (examples.rows * gene_count(model.network)), 1)
        config = rules.config(keep_weights)
        self._run = run = start_aggregation(
            model.network, config, seed=seed, keep_weights=keep_weights, backend=model.backend
        )
        run.fit(examples, 1)  # so that there is a best
        self.best, self.loss, self.evaluations = run.best, run.loss, run.evaluations

    def advance(self, max_evaluations: int) -> bool:
        budget = min(max_evaluations - self.evaluations(), self._per_call)
        if budget <= 0 or self._run.steps() >= self._steps:
            return False
        self._run.fit(self._examples, budget)
        return True


class DescentOptimiser:
    """Advances by a sweep over the units. A run that stalls gives way to a new one, and the best is kept."""

    def __init__(self, model: Model, examples: Examples, seed: int, keep_weights: bool) -> None:
        self._shape, self._examples, self._backend = model.network, examples, model.backend
        self._random = Random(seed)
        visits, genes = len(model.network.units) + 1, gene_count(model.network)
        self._slices = [visits] if examples.rows * genes * visits <= _WORK_PER_CALL else [1] * visits
        self._most_per_sweep = genes + 8 * visits
        self._spent = 0
        self._kept: tuple[Network, int] | None = None
        self._begin(keep_weights)

    def _begin(self, keep_weights: bool) -> None:
        self._run = start_descent(
            self._shape,
            self._examples,
            seed=self._random.bits(),
            keep_weights=keep_weights,
            backend=self._backend,
        )
        self._sweeps, self._earlier_loss = 0, self._run.loss()

    def advance(self, max_evaluations: int) -> bool:
        if self.evaluations() + self._most_per_sweep > max_evaluations or self.loss() == 0:
            return False
        if self._sweeps == _STALL_SWEEPS:
            loss = self._run.loss()
            if (self._earlier_loss - loss) * _STALL_GAIN < loss:
                self._kept, self._spent = (self.best(), self.loss()), self.evaluations()
                self._begin(keep_weights=False)
                return True
            self._sweeps, self._earlier_loss = 0, loss
        for visits in self._slices:
            self._run.step(visits)
        self._sweeps += 1
        return True

    def best(self) -> Network:
        return self._kept[0] if self._kept and self._kept[1] <= self._run.loss() else self._run.network()

    def loss(self) -> int:
        return min(self._run.loss(), self._kept[1]) if self._kept else self._run.loss()

    def evaluations(self) -> int:
        return self._spent + self._run.evaluations()
