"""Binds the distributed GA of csrc/."""

from array import array

from pydgann.core.distributed import BitTable, Config, Progress, Rules
from pydgann.core.native import Arena, check, ffi, kernels, lib, zeros
from pydgann.core.native.network import CNetwork, read_network
from pydgann.core.network import Network

_ENERGY_TERMS = 5
_RULES = {Rules.FAST: lib.DGANN_FAST_RULES, Rules.SCORES: lib.DGANN_SCORE_RULES}


class Run:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._run = lib.dgann_distributed_resume(arena.start)

    def __reduce__(self) -> tuple[type["Run"], tuple[Arena]]:
        return Run, (self._arena,)

    def step(self, visits: int) -> Progress:
        progress = lib.dgann_distributed_step(self._run, visits)
        return Progress(progress.iterations, progress.errors, progress.best_errors)

    def trace(self, count: int) -> "array[int]":
        errors = zeros("I", count)
        return errors[: lib.dgann_distributed_trace(ffi.from_buffer("uint32_t[]", errors), self._run, count)]

    def best(self) -> Network:
        return read_network(lib.dgann_distributed_best(self._run))

    def current(self) -> Network:
        best = lib.dgann_distributed_best(self._run)
        count = best.hidden + best.outputs
        units = ffi.new("dgann_unit[]", count)
        weights = ffi.new("int16_t[]", count * (best.inputs + best.hidden))
        network = ffi.new("dgann_network *", {"units": units, "weights": weights})
        lib.dgann_distributed_current(network, self._run)
        return read_network(network)

    def shrink(self) -> None:
        lib.dgann_distributed_shrink(self._run)

    def set_price(self, price: int) -> None:
        lib.dgann_distributed_set_price(self._run, price)

    def energy(self) -> tuple[int, ...]:
        terms = ffi.new("int64_t[]", _ENERGY_TERMS)
        lib.dgann_distributed_energy(terms, self._run)
        return tuple(terms)


def start(table: BitTable, config: Config) -> Run:
    cells = ffi.from_buffer("uint8_t[]", table.cells)
    network = CNetwork(config.start) if config.start is not None else None
    fields = {
        "table": cells,
        "start": network.pointer if network else ffi.NULL,
        "seed": config.seed,
        "rows": table.rows,
        "desired_errors": config.desired_errors,
        "inputs": table.inputs,
        "hidden": config.hidden,
        "outputs": table.outputs,
        "pool": config.pool,
        "weight_limit": config.weight_limit,
        "kernels": kernels(),
    }
    native = ffi.new("dgann_distributed_config *", fields)
    arena = Arena(lib.dgann_distributed_size(_RULES.get(config.rules, lib.DGANN_PAPER_RULES), native))
    arguments = (ffi.new("dgann_distributed **"), arena.start, arena.size, native)
    if config.rules.follow_paper:
        paper = (config.mutation, config.patience, config.pressure, config.rules == Rules.RESTRICTED)
        check(lib.dgann_distributed_init_paper(*arguments, ffi.new("dgann_paper_config *", paper)))
    elif config.rules == Rules.SCORES:
        check(lib.dgann_distributed_init_scores(*arguments))
    else:
        check(lib.dgann_distributed_init(*arguments))
    return Run(arena)
