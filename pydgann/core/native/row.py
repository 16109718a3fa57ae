"""Binds dgann_encode and dgann_predict."""

import threading

from pydgann.core.encoding import Encoding
from pydgann.core.native import ffi, lib, zeros
from pydgann.core.native.encoding import Encoder
from pydgann.core.native.network import CNetwork, read_network
from pydgann.core.network import Network

_encode, _predict = lib.dgann_encode, lib.dgann_predict


class RowRunner:
    """A simulation runs it at every time step, so its buffers are kept."""

    def __init__(self, encoder: Encoder, network: CNetwork, columns: int) -> None:
        shape = network.pointer
        encoder.require_fit(shape.inputs, columns)
        self._encoder, self._network = encoder, network
        self._lock = threading.Lock()
        self._words = memoryview(bytearray(4 * columns))
        self._values = zeros("i", shape.outputs)
        self._readings = ffi.from_buffer("int32_t[]", self._words)
        self._sources = ffi.new("int16_t[]", shape.inputs + shape.hidden)
        self._outputs = ffi.from_buffer("int32_t[]", self._values)

    def outputs(self, words: bytes) -> list[int]:
        with self._lock:
            self._words[:] = words
            _encode(self._sources, self._encoder.pointer, self._readings)
            _predict(self._outputs, self._network.pointer, self._sources)
            return self._values.tolist()

    def network(self) -> Network:
        return read_network(self._network.pointer)


def row_runner(encoding: Encoding, network: Network, columns: int) -> RowRunner:
    return RowRunner(Encoder(encoding), CNetwork(network), columns)
