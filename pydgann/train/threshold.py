"""Threshold networks for noisy tables: one run passes through all sizes, as connections get cheaper."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from pydgann.core.distributed import (
    MAX_GENES,
    MAX_MASS,
    MAX_PRICE,
    BitTable,
    Config,
    Rules,
    as_bitset,
    low_bytes,
    most_rows,
    start_distributed,
)
from pydgann.core.network import Network, Unit
from pydgann.data.sampling import spread
from pydgann.train.workers import Checkpoint, carry_on

POOL = 2
WEIGHT_LIMIT = 7
_LOWEST_PRICE = 6  # about a third of the loss of one row on a class boundary


def prices(rows: int) -> list[int]:
    """From what only the strongest connection can pay, down by a quarter at a time."""
    series = [max(_LOWEST_PRICE, min(2 * rows, MAX_PRICE))]
    while series[-1] > _LOWEST_PRICE:
        series.append(max(_LOWEST_PRICE, series[-1] * 3 // 4))
    return series


@dataclass(frozen=True)
class ClassTable:
    """As much of a table as the core takes."""

    bits: BitTable
    kept: list[int]  # which of the inputs `bits` holds
    inputs: int

    def widened(self, network: Network) -> Network:
        """A network that was trained on `bits`, for all of the inputs, and without its idle units."""
        network = network.without_idle_units()
        if network.inputs == self.inputs:
            return network

        def widened(unit: Unit) -> Unit:
            weights = dict(zip(self.kept, unit.weights, strict=False))
            spread = tuple(weights.get(source, 0) for source in range(self.inputs))
            return replace(unit, weights=spread + unit.weights[network.inputs :])

        return Network(self.inputs, tuple(map(widened, network.hidden)), tuple(map(widened, network.outputs)))


def _most_telling(columns: Sequence[bytes], targets: Sequence[bytes], count: int) -> list[int]:
    """The `count` columns that correlate best with some target, in order."""
    if len(columns) <= count:
        return list(range(len(columns)))
    rows, wanted = len(columns[0]), list(map(as_bitset, targets))

    def strength(index: int) -> int:
        bits = as_bitset(columns[index])
        on = bits.bit_count()
        lifts = (rows * (bits & target).bit_count() - on * target.bit_count() for target in wanted)
        return max(lift * lift for lift in lifts) // (on * (rows - on) + 1)

    return sorted(sorted(range(len(columns)), key=strength, reverse=True)[:count])


def class_table(
    inputs: "array[int]",
    classes: Sequence[float],
    rows: int,
    class_count: int,
    hidden: int,
    weight_limit: int,
) -> ClassTable:
    """Past the core's limits, this keeps evenly spread rows and the most telling inputs."""
    outputs = range(1, 2) if class_count == 2 else range(class_count)
    cells = low_bytes(inputs)
    columns = [cells[start : start + rows] for start in range(0, len(inputs), rows)]
    targets = [bytes(label == output for label in classes) for output in outputs]
    if rows > most_rows(len(outputs)):
        pick = itemgetter(*spread(most_rows(len(outputs)), rows))
        columns, targets = ([bytes(pick(column)) for column in part] for part in (columns, targets))
    kept = _most_telling(columns, targets, min(MAX_GENES, MAX_MASS // weight_limit) - hidden - 1)
    return ClassTable(BitTable.from_columns([columns[i] for i in kept], targets), kept, len(columns))


def threshold_networks(
    inputs: "array[int]",
    classes: "array[int]",
    rows: int,
    class_count: int,
    *,
    hidden: int,
    effort: int,
    seed: int,
    backend: str | None,
    checkpoint: Checkpoint = carry_on,
) -> Iterator[Network]:
    """Networks with up to `hidden` hidden units, from few connections to many.

    `inputs` holds 0 or 1, one column after another. `effort` is the iterations at each price, less one.
    """
    table = class_table(inputs, classes, rows, class_count, hidden, WEIGHT_LIMIT)
    run = start_distributed(table.bits, Config(Rules.SCORES, hidden, seed, POOL, WEIGHT_LIMIT), backend)
    last = None
    for price in prices(table.bits.rows):
        run.set_price(price)
        for _ in range(effort + 1):
            checkpoint()
            run.step(hidden + table.bits.outputs)
        network = table.widened(run.current())
        if network != last:
            yield network
        last = network
