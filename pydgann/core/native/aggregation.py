"""Binds csrc/aggregation.c."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from pydgann.core import aggregation
from pydgann.core.aggregation import gene_count
from pydgann.core.descent import Examples
from pydgann.core.encoding import Encoding
from pydgann.core.native import Arena, check, ffi, kernels, lib, zeros
from pydgann.core.native.encoding import Encoder
from pydgann.core.native.network import CNetwork, read_network
from pydgann.core.network import Network
from pydgann.errors import InputError

_encode, _predict = lib.dgann_encode, lib.dgann_predict


class Draft:
    """A copy of a `dgann_network *`. A simulation runs it at every time step, so its buffers are kept."""

    def __init__(self, source: Any, weights: int, encoder: Encoder, columns: int) -> None:
        self._units = ffi.new("dgann_unit[]", source.hidden + source.outputs)
        self._weights = ffi.new("int16_t[]", weights)
        ffi.memmove(self._units, source.units, ffi.sizeof(self._units))
        ffi.memmove(self._weights, source.weights, 2 * weights)
        sizes = (source.inputs, source.hidden, source.outputs)
        self._network = ffi.new("dgann_network *", (*sizes, self._units, self._weights))

        self._encoder = encoder
        self._lock = threading.Lock()
        self._words = memoryview(bytearray(4 * columns))
        self._values = zeros("i", source.outputs)
        self._readings = ffi.from_buffer("int32_t[]", self._words)
        self._sources = ffi.new("int16_t[]", source.inputs + source.hidden)
        self._outputs = ffi.from_buffer("int32_t[]", self._values)

    def outputs(self, words: bytes) -> list[int]:
        with self._lock:
            self._words[:] = words
            _encode(self._sources, self._encoder.pointer, self._readings)
            _predict(self._outputs, self._network, self._sources)
            return self._values.tolist()

    def network(self) -> Network:
        return read_network(self._network)


class Run(ABC):
    """What both sets of rules share. Each says how to start a run, and how to resume one."""

    def __init__(self, shape: Network, arena: Arena) -> None:
        self._shape, self._arena = shape, arena
        self._network = CNetwork(shape)
        self._weights = gene_count(shape) - len(shape.units)
        self._run: Any = None

    def _start(self, init: Any, config: Any) -> None:
        run = ffi.new("dgann_aggregation **")
        check(init(run, self._arena.start, self._arena.size, self._network.pointer, config))
        self._run = run[0]

    @abstractmethod
    def _resume(self) -> Any:
        """The `dgann_aggregation *` of a copied arena."""

    def __getstate__(self) -> tuple[Network, Arena]:
        return self._shape, self._arena

    def __setstate__(self, state: tuple[Network, Arena]) -> None:
        Run.__init__(self, *state)
        self._run = self._resume()

    def candidates(self, encoding: Encoding, columns: int) -> list[aggregation.Draft]:
        features = encoding.features
        if len(features) != self._shape.inputs or any(feature.column >= columns for feature in features):
            raise InputError("the encoding does not fit the network and its columns")
        encoder = Encoder(encoding)
        drafts: list[aggregation.Draft] = []
        for ahead in range(lib.dgann_aggregation_pending(self._run)):
            check(lib.dgann_aggregation_peek(self._run, ahead))
            drafts.append(Draft(self._network.pointer, self._weights, encoder, columns))
        return drafts

    def tell(self, losses: Sequence[int]) -> None:
        for loss in losses:
            check(lib.dgann_aggregation_ask(self._run))
            check(lib.dgann_aggregation_tell(self._run, loss))

    def fit(self, examples: Examples, budget: int) -> None:
        shape, rows = self._shape, examples.rows
        if (len(examples.inputs), len(examples.targets)) != (rows * shape.inputs, rows * len(shape.outputs)):
            raise InputError("the examples do not have the shape that the network needs")
        outputs = ffi.new("int32_t[]", len(examples.targets))
        sources = ffi.from_buffer("int16_t[]", examples.inputs + zeros("h", rows * len(shape.hidden)))
        targets = ffi.from_buffer("int16_t[]", examples.targets)
        check(lib.dgann_aggregation_fit(self._run, budget, outputs, sources, targets, rows, kernels()))

    def best(self) -> Network:
        check(lib.dgann_aggregation_best(self._run))
        return read_network(self._network.pointer)

    def loss(self) -> int:
        return int(lib.dgann_aggregation_loss(self._run))

    def evaluations(self) -> int:
        return int(lib.dgann_aggregation_evaluations(self._run))

    def steps(self) -> int:
        return int(lib.dgann_aggregation_steps(self._run))
