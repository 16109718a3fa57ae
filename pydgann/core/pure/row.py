"""Twin of dgann_encode and dgann_predict."""

from pydgann.core.encoding import Encoding, feature_value
from pydgann.core.network import Network
from pydgann.core.pure.network import predict_rows


class RowRunner:
    def __init__(self, encoding: Encoding, network: Network) -> None:
        self._encoding, self._network = encoding, network

    def outputs(self, words: bytes) -> list[int]:
        encoding, readings = self._encoding, memoryview(words).cast("i")
        inputs = [
            [feature_value(encoding, feature, readings[feature.column])] for feature in encoding.features
        ]
        return [output for (output,) in predict_rows(self._network, inputs, 1)]

    def network(self) -> Network:
        return self._network


def row_runner(encoding: Encoding, network: Network, columns: int) -> RowRunner:
    return RowRunner(encoding, network)
