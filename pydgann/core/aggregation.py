"""The aggregation GA or the evolution strategy: candidates go out in batches, and losses come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydgann.checks import whole_number
from pydgann.core import implementation
from pydgann.core.descent import Examples
from pydgann.core.encoding import Encoding
from pydgann.core.network import Network
from pydgann.core.row import RowRunner

RANGE_ONE = 1024
MAX_RANGE = 2**15 - 1
MAX_GENES = 2**15 - 1
MAX_POPULATION = 1024
MAX_TARGETS = 2**24
BIAS_LIMIT = 2**30 - 1
BATCH = 12
WORST_LOSS = 2**63 - 1


@dataclass(frozen=True)
class FastConfig:
    """dgann_aggregation_fast_config in csrc/dgann.h."""

    range: int = 2 * RANGE_ONE


@dataclass(frozen=True)
class PaperConfig:
    """dgann_aggregation_paper_config in csrc/dgann.h."""

    population: int = 80
    generations: int = 20
    pressure: int = 5243
    range: int = 10 * RANGE_ONE
    late_range: int = 5 * RANGE_ONE
    early_steps: int = 50
    crossovers: int = 2
    retries: int = 3
    mutations: int = 6
    shape: int = 3


class Aggregation(Protocol):
    """A run in progress. It pickles, and is for one thread at a time."""

    def candidates(self, encoding: Encoding, columns: int) -> list[RowRunner]:
        """The candidates that wait for a loss, ready to run on rows of `columns` readings."""

    def tell(self, losses: Sequence[int]) -> None:
        """Take the losses of the next candidates, as signed 64-bit numbers."""

    def fit(self, examples: Examples, budget: int) -> None:
        """Score up to `budget` candidates by squared error, and stop at the end of an aggregation step."""

    def best(self) -> Network:
        """The candidate with the lowest loss, once there is one."""

    def centre(self) -> Network:
        """The weights that the next candidates scatter around."""

    def loss(self) -> int: ...

    def evaluations(self) -> int: ...

    def steps(self) -> int:
        """How many increments have been added up."""


def gene_count(network: Network) -> int:
    return sum(len(unit.weights) + 1 for unit in network.units)


def start_aggregation(
    network: Network,
    config: FastConfig | PaperConfig,
    *,
    seed: int = 0,
    keep_weights: bool = False,
    backend: str | None = None,
) -> Aggregation:
    """Start from random weights in the shape of `network`, or from its own."""
    whole_number("the number of weights and biases", gene_count(network), 1, MAX_GENES)
    if isinstance(config, FastConfig):
        start = implementation("aggregation_fast", backend).FastRun
    else:
        start = implementation("aggregation_paper", backend).PaperRun
    run: Aggregation = start(network, config, seed, keep_weights)
    return run
