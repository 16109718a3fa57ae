"""The distributed GA: networks of threshold units from tables of bits. csrc/dgann.h describes it."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain
from typing import NamedTuple, Protocol

from pydgann.checks import whole_number
from pydgann.core import MAX_SEED, implementation
from pydgann.core.network import MAX_UNITS, Activation, Network
from pydgann.errors import InputError

MAX_ROWS = 2**16
MAX_TARGETS = 2**22  # rows * outputs
MAX_HIDDEN = 255
MAX_GENES = 4096  # inputs + hidden + 1
MAX_MASS = 16000  # genes * weight_limit; half of this under the paper's rules
MAX_WEIGHT = 127
MAX_PRICE = 16383
MAX_PAPER_OUTPUTS = 64
EITHER = 2
SCORE_MARGIN = 6  # the lead that the rules for noisy tables want for the true class
FAST_POOL = 4  # the pool that suits the fast rules

_CALL_WORK = 2**22  # about a millisecond's worth
_DIGITS = bytes.maketrans(b"\0\1\2", b"010")


def as_bitset(cells: bytes) -> int:
    """A number whose bit r is set where cells[r] is 1."""
    return int(cells[::-1].translate(_DIGITS), 2)


def low_bytes(values: "array[int]") -> bytes:
    """Values from 0 to 255, as a byte each."""
    return values.tobytes()[array(values.typecode, [1]).tobytes().index(1) :: values.itemsize]


@dataclass(frozen=True)
class BitTable:
    """A byte for each cell, row after row: inputs of 0 or 1, then outputs, which may also be EITHER."""

    cells: bytes
    inputs: int
    outputs: int

    @classmethod
    def from_columns(cls, inputs: Sequence[bytes], outputs: Sequence[bytes]) -> "BitTable":
        columns = [*inputs, *outputs]
        cells = bytearray(len(columns) * len(columns[0]))
        for index, column in enumerate(columns):
            cells[index :: len(columns)] = column
        return cls(bytes(cells), len(inputs), len(outputs))

    @property
    def width(self) -> int:
        return self.inputs + self.outputs

    @property
    def rows(self) -> int:
        return len(self.cells) // self.width

    def column(self, index: int) -> bytes:
        return self.cells[index :: self.width]

    def row(self, index: int) -> bytes:
        return self.cells[index * self.width : (index + 1) * self.width]


class Rules(Enum):
    FAST = "fast"
    PAPER = "paper"
    RESTRICTED = "restricted"
    SCORES = "scores"  # the fast rules on a noisy table

    @property
    def follow_paper(self) -> bool:
        return self in (Rules.PAPER, Rules.RESTRICTED)


@dataclass(frozen=True)
class Config:
    rules: Rules
    hidden: int
    seed: int
    pool: int
    weight_limit: int
    desired_errors: int = 0
    start: Network | None = None
    # Only the paper's rules read these.
    pressure: int = 160  # in hundredths
    mutation: int = 100  # in thousandths
    patience: int = 0


class Progress(NamedTuple):
    iterations: int
    errors: int
    best_errors: int


class Run(Protocol):
    """A run in progress. It pickles, and is not for two threads at once."""

    def step(self, visits: int) -> Progress:
        """Visit this many more units, or fewer if the run is over."""

    def trace(self, count: int) -> "array[int]":
        """Finish up to `count` iterations, and return the errors after each."""

    def best(self) -> Network:
        """The network with the fewest errors so far."""

    def current(self) -> Network:
        """The network as it stands."""

    def shrink(self) -> None:
        """Under the fast rules: go on past zero errors, for fewer connections and smaller weights."""

    def set_price(self, price: int) -> None:
        """For scores: the loss that a connection must save, up to MAX_PRICE."""

    def energy(self) -> tuple[int, ...]:
        """Under the paper's rules: the terms of its energy F, most significant first."""


def highest_weight_limit(rules: Rules, sources: int) -> int:
    """The largest weight limit for units with this many inputs and hidden units to read; it may be 0."""
    return min(MAX_WEIGHT, (MAX_MASS // 2 if rules.follow_paper else MAX_MASS) // (sources + 1))


def paper_bias(weights: Sequence[int], bias: int) -> int:
    """The smallest bias with which these weights do on sources of +-1 what they did on 0 and 1."""
    doubled = 2 * bias + sum(weights)
    return doubled + (doubled < 0)


def needed_weight_limit(network: Network, rules: Rules) -> int:
    """The lowest limit under which a run can start from this network."""
    biases = [paper_bias(unit.weights, unit.bias) for unit in network.units] if rules.follow_paper else []
    return max(map(abs, chain(biases, *(unit.weights for unit in network.units))), default=0)


def most_rows(outputs: int) -> int:
    return min(MAX_ROWS, MAX_TARGETS // outputs)


def iteration_work(table: BitTable, hidden: int) -> int:
    """The unit in which effort is counted. Each takes the C core about four instructions."""
    return (hidden + table.outputs) * (table.rows + 100) * (table.inputs + hidden + 24)


def iterations_per_call(table: BitTable, config: Config) -> int:
    """Few enough that a call into C returns soon, for Ctrl-C."""
    return 1 + _CALL_WORK // (iteration_work(table, config.hidden) * max(1, config.pool // FAST_POOL))


def _check_start(start: Network, table: BitTable, config: Config) -> None:
    if (start.inputs, len(start.outputs)) != (table.inputs, table.outputs):
        raise InputError(
            f"the starting network has {start.inputs} inputs and {len(start.outputs)} outputs, "
            f"but the table needs {table.inputs} and {table.outputs}"
        )
    whole_number("hidden", config.hidden, len(start.hidden), MAX_HIDDEN)
    scores = config.rules == Rules.SCORES
    kinds = [Activation.STEP] * len(start.hidden)
    kinds += [Activation.LINEAR if scores else Activation.STEP] * table.outputs
    if any(unit.activation != kind or unit.shift for unit, kind in zip(start.units, kinds, strict=True)):
        raise InputError(
            "the starting network must be one that the distributed GA made for this kind of table"
        )
    if scores and any(source >= start.inputs for unit in start.hidden for source, _ in unit.connections):
        raise InputError("on a noisy table, the starting network's hidden units may read only inputs")
    for unit in start.units:
        whole_number("a starting bias", unit.bias, -MAX_MASS, MAX_MASS)
    if (needed := needed_weight_limit(start, config.rules)) > config.weight_limit:
        raise InputError(f"the starting network needs a weight_limit of {needed}, not {config.weight_limit}")


def _check(table: BitTable, config: Config) -> None:
    hidden = whole_number("hidden", config.hidden, 0, MAX_HIDDEN)
    most_outputs = MAX_PAPER_OUTPUTS if config.rules.follow_paper else MAX_UNITS - hidden
    whole_number("the number of outputs", table.outputs, 1, most_outputs)
    whole_number("the number of inputs", table.inputs, 1, MAX_GENES - 1 - hidden)
    whole_number("the number of rows", table.rows, 1, most_rows(table.outputs))
    whole_number("seed", config.seed, 0, MAX_SEED)
    whole_number("pool", config.pool, 2, 255)
    whole_number("desired_errors", config.desired_errors, 0, MAX_TARGETS)
    highest = highest_weight_limit(config.rules, table.inputs + hidden)
    whole_number("weight_limit", config.weight_limit, 1, highest)
    whole_number("pressure, in hundredths,", config.pressure, 100, 200)
    whole_number("mutation, in thousandths,", config.mutation, 0, 1000)
    whole_number("restart_after", config.patience, 0, 2**16 - 1)
    if config.start is not None:
        _check_start(config.start, table, config)


def start_distributed(table: BitTable, config: Config, backend: str | None = None) -> Run:
    _check(table, config)
    run: Run = implementation("distributed_host", backend).start(table, config)
    return run
