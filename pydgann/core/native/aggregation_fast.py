"""Binds csrc/aggregation_fast.c."""

from typing import Any

from pydgann.core.aggregation import FastConfig, gene_count
from pydgann.core.native import Arena, ffi, lib
from pydgann.core.native.aggregation import Run
from pydgann.core.network import Network


class FastRun(Run):
    def __init__(self, network: Network, config: FastConfig, seed: int, keep_weights: bool) -> None:
        super().__init__(network, Arena(lib.dgann_aggregation_fast_size(gene_count(network))))
        fields = ffi.new("dgann_aggregation_fast_config *", (seed, config.range, keep_weights))
        self._start(lib.dgann_aggregation_init_fast, fields)

    def _resume(self) -> Any:
        return lib.dgann_aggregation_resume_fast(self._arena.start, self._network.pointer)
