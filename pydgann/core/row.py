"""Encodes and predicts a single row, as firmware does, with as few calls as Python allows."""

from typing import Protocol

from pydgann.core import implementation
from pydgann.core.encoding import Encoding
from pydgann.core.network import Network


class RowRunner(Protocol):
    """Safe to share between threads."""

    def outputs(self, words: bytes) -> list[int]:
        """The outputs for one row's readings, given as 32-bit words. It knows no error codes."""

    def network(self) -> Network:
        """A copy of the network that it runs."""


def row_runner(encoding: Encoding, network: Network, columns: int, backend: str | None = None) -> RowRunner:
    """A runner for rows of `columns` readings."""
    made: RowRunner = implementation("row", backend).row_runner(encoding, network, columns)
    return made
