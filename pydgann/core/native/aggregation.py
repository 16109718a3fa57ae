"""Binds csrc/aggregation.c."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from pydgann.core import row
from pydgann.core.descent import Examples
from pydgann.core.encoding import Encoding
from pydgann.core.native import Arena, check, ffi, kernels, lib, zeros
from pydgann.core.native.encoding import Encoder
from pydgann.core.native.network import CNetwork, read_network
from pydgann.core.native.row import RowRunner
from pydgann.core.network import Network
from pydgann.errors import InputError


class Run(ABC):
    """What both sets of rules share. Each says how to start a run, and how to resume one."""

    def __init__(self, shape: Network, arena: Arena) -> None:
        self._shape, self._arena = shape, arena
        self._network = CNetwork(shape)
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

    def candidates(self, encoding: Encoding, columns: int) -> list[row.RowRunner]:
        encoder = Encoder(encoding)
        runners: list[row.RowRunner] = []
        for ahead in range(lib.dgann_aggregation_pending(self._run)):
            check(lib.dgann_aggregation_peek(self._run, ahead))
            runners.append(RowRunner(encoder, self._network.copy(), columns))
        return runners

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

    def centre(self) -> Network:
        check(lib.dgann_aggregation_centre(self._run))
        return read_network(self._network.pointer)

    def loss(self) -> int:
        return int(lib.dgann_aggregation_loss(self._run))

    def evaluations(self) -> int:
        return int(lib.dgann_aggregation_evaluations(self._run))

    def steps(self) -> int:
        return int(lib.dgann_aggregation_steps(self._run))
