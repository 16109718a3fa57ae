"""Twin of csrc/distributed.c."""

from abc import ABC, abstractmethod
from array import array

from pydgann.core.distributed import BitTable, Config, Progress, Rules
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.bitset import Columns, pack
from pydgann.core.pure.random import Random

Genotype = list[int]  # a gene for each source, and a last one for the paper's bias

_WANTED = bytes.maketrans(b"\0\1\2", b"\0\1\0")
_MATTERS = bytes.maketrans(b"\0\1\2", b"\1\1\0")


class Run(ABC):
    """Units are numbered: hidden, then outputs. Each rule set is a subclass."""

    output_activation = Activation.STEP

    def __init__(self, table: BitTable, config: Config) -> None:
        self.config = config
        self.inputs, self.hidden, self.outputs = table.inputs, config.hidden, table.outputs
        self.units, self.sources = self.hidden + self.outputs, self.inputs + self.hidden
        self.weight_limit = config.weight_limit
        self.random = Random(config.seed)
        self.shrinking = False
        self.turn = self.price = self.age = self.iterations = self.errors = 0

        self.table = Columns([table.column(j) for j in range(self.inputs)], self.units, self.sources)
        targets = [table.column(j) for j in range(self.inputs, table.width)]
        self.wanted = [pack(cells.translate(_WANTED)) for cells in targets]
        self.matters = [pack(cells.translate(_MATTERS)) for cells in targets]

        self.installed = [self.blank() for _ in range(self.units)]
        self.biases = [0] * self.units
        self.pools = [[self.blank() for _ in range(config.pool)] for _ in range(self.units)]
        self.order = list(range(self.units))
        if config.start is not None:
            self._read_start(config.start)
        self._best, self._best_rank = self.current(), (2**32, 0)

    def blank(self) -> Genotype:
        return [0] * (self.sources + 1)

    def _read_start(self, start: Network) -> None:
        places = [*range(len(start.hidden)), *range(self.hidden, self.units)]
        for unit, given in zip(places, start.units, strict=True):
            self.biases[unit] = given.bias
            self.installed[unit][given.first : given.first + len(given.weights)] = given.weights

    @abstractmethod
    def visit(self) -> None:
        """Visit one unit. The last visit of an iteration also closes it."""

    def column(self, unit: int) -> int:
        return self.table.columns[self.inputs + unit]

    def sums(self, unit: int) -> list[int]:
        return self.table.sums(self.installed[unit][:-1], self.biases[unit])

    def propagate(self, start: int, stop: int) -> None:
        for unit in self.order[start:stop]:
            self.table.columns[self.inputs + unit] = self.table.fire(
                self.installed[unit][:-1], self.biases[unit]
            )

    def invert(self, position: int, stop: int) -> None:
        self.table.columns[self.inputs + self.order[position]] ^= self.table.all_rows
        self.propagate(position + 1, stop)

    def wrong_rows(self) -> list[int]:
        """A column for each output."""
        outputs = zip(self.table.columns[self.sources :], self.wanted, self.matters, strict=True)
        return [(given ^ wanted) & matters for given, wanted, matters in outputs]

    def count_errors(self) -> int:
        return sum(map(int.bit_count, self.wrong_rows()))

    def current(self) -> Network:
        units = []
        for position, unit in enumerate(self.order):
            genes = self.installed[unit]
            earlier = (genes[self.inputs + u] for u in self.order[: min(position, self.hidden)])
            activation = Activation.STEP if position < self.hidden else self.output_activation
            units.append(Unit((*genes[: self.inputs], *earlier), self.biases[unit], activation))
        return Network(self.inputs, tuple(units[: self.hidden]), tuple(units[self.hidden :]))

    def record(self, errors: int, size: int = 0) -> None:
        self.errors = errors
        if (errors, size) < self._best_rank:
            self._best, self._best_rank = self.current(), (errors, size)

    def best(self) -> Network:
        return self._best

    def _is_over(self) -> bool:
        return not self.shrinking and self._best_rank[0] <= self.config.desired_errors

    def step(self, visits: int) -> Progress:
        for _ in range(visits):
            if self._is_over():
                break
            self.visit()
            self.turn = (self.turn + 1) % self.units
            self.iterations += self.turn == 0
        return Progress(self.iterations, self.errors, self._best_rank[0])

    def trace(self, count: int) -> "array[int]":
        errors = array("I")
        while len(errors) < count and not self._is_over():
            errors.append(self.step(self.units - self.turn).errors)
        return errors

    def shrink(self) -> None:
        self.shrinking = self.config.rules == Rules.FAST

    def set_price(self, price: int) -> None:
        self.price = price

    def energy(self) -> tuple[int, ...]:
        return (0,) * 5
