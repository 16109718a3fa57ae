"""Binds dgann_encode and dgann_predict."""

from pydgann.core.encoding import Encoding
from pydgann.core.native import ffi, lib
from pydgann.core.native.encoding import Encoder
from pydgann.core.native.network import CNetwork
from pydgann.core.network import Network
from pydgann.errors import InputError

_WORDS = ffi.typeof("int32_t[]")
_SOURCES = ffi.typeof("int16_t[]")


class RowRunner:
    def __init__(self, encoding: Encoding, network: Network) -> None:
        self._encoder, self._network = Encoder(encoding), CNetwork(network)
        self._bytes_read = 4 * max((feature.column + 1 for feature in encoding.features), default=0)
        self._sources = max(len(encoding.features), network.inputs) + len(network.hidden)
        self._outputs = len(network.outputs)

    def outputs(self, words: bytes) -> list[int]:
        if len(words) < self._bytes_read:
            raise InputError("the row is shorter than the encoding needs")
        sources, outputs = ffi.new(_SOURCES, self._sources), ffi.new(_WORDS, self._outputs)
        lib.dgann_encode(sources, self._encoder.pointer, ffi.from_buffer(_WORDS, words))
        lib.dgann_predict(outputs, self._network.pointer, sources)
        values: list[int] = ffi.unpack(outputs, self._outputs)
        return values
