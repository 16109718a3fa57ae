"""Binds csrc/aggregation_paper.c."""

from dataclasses import asdict
from typing import Any

from pydgann.core.aggregation import PaperConfig, gene_count
from pydgann.core.native import Arena, ffi, lib
from pydgann.core.native.aggregation import Run
from pydgann.core.network import Network


class PaperRun(Run):
    def __init__(self, network: Network, config: PaperConfig, seed: int, keep_weights: bool) -> None:
        size = lib.dgann_aggregation_paper_size(gene_count(network), config.population)
        super().__init__(network, Arena(size))
        fields = {**asdict(config), "seed": seed, "keep_weights": keep_weights}
        self._start(lib.dgann_aggregation_init_paper, ffi.new("dgann_aggregation_paper_config *", fields))

    def _resume(self) -> Any:
        return lib.dgann_aggregation_resume_paper(self._arena.start, self._network.pointer)
