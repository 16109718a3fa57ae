"""The aggregation GA's fast rules on a table: trains any network, one unit at a time."""

from array import array
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from pydgann.core import implementation
from pydgann.core.network import Network

MAX_ROWS = 2**24
MARGIN = 1024
ERROR_LIMIT = 8191


class Loss(IntEnum):
    SQUARED_ERROR = 0
    HINGE = 1


@dataclass(frozen=True)
class Examples:
    """Arrays of type "h", one column after another. The hinge loss takes one column of classes."""

    inputs: "array[int]"
    targets: "array[int]"
    rows: int
    loss: Loss


class Fit(Protocol):
    """A run in progress. It pickles, and is not for two threads at once."""

    def step(self, visits: int) -> None:
        """Visit this many more units."""

    def loss(self) -> int:
        """The sum of squares over all rows and outputs."""

    def evaluations(self) -> int:
        """How many increments have been scored."""

    def network(self) -> Network:
        """A copy of the network as it stands."""


def start_fit(
    network: Network,
    examples: Examples,
    *,
    seed: int = 0,
    keep_weights: bool = False,
    outputs_only: bool = False,
    backend: str | None = None,
) -> Fit:
    """Start from random weights in the shape of `network`, or from its own."""
    run: Fit = implementation("fit", backend).Fit(network, examples, seed, keep_weights, outputs_only)
    return run
