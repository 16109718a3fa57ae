"""What a model computes: readings pass through an encoding and a body, and an answer gives them meaning."""

from array import array
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

from pydgann.bodies.curves import Curves
from pydgann.bodies.tree import Tree
from pydgann.core.encoding import Encoding, Readings, encoder
from pydgann.core.network import Network, evaluator
from pydgann.data.schema import Answer


class Body(Protocol):
    """The part of a model that turns inputs into outputs. It is a frozen dataclass, which the file stores."""

    kind: ClassVar[str]  # its key in the model file

    @property
    def shape(self) -> str:
        """A few words for the summary, such as "4 hidden units and 20 connections"."""

    @property
    def work(self) -> int:
        """About how many table entries one prediction reads."""

    def as_network(self) -> Network:
        """A network with exactly the same outputs. Predicting, `show` and refining on the chip use it."""


BODIES: tuple[type[Body], ...] = (Network, Tree, Curves)


@dataclass(frozen=True)
class Pipeline:
    """All of a model that training chooses, and that the exported C holds."""

    encoding: Encoding
    body: Body
    answer: Answer

    @property
    def network(self) -> Network:
        return self.body.as_network()

    @property
    def used_columns(self) -> list[int]:
        """The positions of the readings that answers depend on."""
        return sorted({feature.column for feature in self.pruned().encoding.features})

    def codes(self, readings: Readings, backend: str | None) -> "list[array[int]]":
        """A column for each target: class indices, bits, or numbers in fixed point."""
        inputs = encoder(self.encoding, backend).encode(readings)
        return self.answer.codes(evaluator(self.network, backend), inputs, readings.rows)

    def pruned(self) -> "Pipeline":
        """The same answers, from a network without the features and units that have no path to an output."""
        network = self.network
        live = network.live_sources()
        features = tuple(self.encoding.features[source] for source in live if source < network.inputs)
        return Pipeline(replace(self.encoding, features=features), network.keeping(live), self.answer)
