"""What a model computes: readings pass through a stream if there is one, an encoding and a body."""

from array import array
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

from pydgann.bodies.curves import Curves
from pydgann.bodies.tree import Tree
from pydgann.core.encoding import Encoding, Readings, encoder
from pydgann.core.network import Network, evaluator
from pydgann.core.stream import Recordings, Stream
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
    stream: Stream | None = None  # for recordings. Its totals are then the encoding's readings

    @property
    def network(self) -> Network:
        return self.body.as_network()

    @property
    def example(self) -> str:
        """What it gives one answer for."""
        return "row" if self.stream is None else "window" if self.stream.step else "recording"

    @property
    def used_columns(self) -> list[int]:
        """The positions of the readings that answers depend on."""
        columns = sorted({feature.column for feature in self.pruned().encoding.features})
        if self.stream and columns:
            return [feature.column for feature in self.stream.channels.features]
        return columns

    def codes(self, examples: Readings | Recordings, backend: str | None) -> "list[array[int]]":
        """A column for each target: class indices, bits, or numbers in fixed point."""
        readings = self.table_of(examples, backend)
        inputs = encoder(self.encoding, backend).encode(readings)
        return self.answer.codes(evaluator(self.network, backend), inputs, readings.rows)

    def outputs(self, examples: Readings | Recordings, backend: str | None) -> list[list[int]]:
        """The body's, for each example."""
        inputs = encoder(self.encoding, backend).encode(self.table_of(examples, backend))
        columns = evaluator(self.network, backend).outputs(inputs, examples.rows)
        return [columns[row :: examples.rows].tolist() for row in range(examples.rows)]

    def table_of(self, examples: Readings | Recordings, backend: str | None) -> Readings:
        """What the encoding reads."""
        if isinstance(examples, Readings):
            return examples
        assert self.stream is not None
        return self.stream.totals(examples, backend)

    def fed_by(self, stream: Stream) -> "Pipeline":
        """This model of a stream's totals, behind that stream less the pools that it does not read."""
        pruned = self.pruned()
        features = pruned.encoding.features
        used = sorted({feature.column for feature in features}) or [0]
        if len(used) == len(stream.pools):
            return replace(pruned, stream=stream)
        moved = tuple(replace(feature, column=used.index(feature.column)) for feature in features)
        stream = stream.with_pools([stream.pools[column] for column in used])
        return replace(pruned, encoding=replace(pruned.encoding, features=moved), stream=stream)

    def pruned(self) -> "Pipeline":
        """The same answers, from a network without the features and units that have no path to an output."""
        network = self.network
        live = network.live_sources()
        features = tuple(self.encoding.features[source] for source in live if source < network.inputs)
        return replace(self, encoding=replace(self.encoding, features=features), body=network.keeping(live))
