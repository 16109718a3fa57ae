"""Smaller weights for an exact network: each unit goes on doing just what it did, with less."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from operator import mul

from pydgann.core.distributed import BitTable
from pydgann.core.network import Network, Unit
from pydgann.core.pure.bitset import Columns


def scaled(weights: Sequence[int], numerator: int, denominator: int) -> tuple[int, ...]:
    """Rounded to the nearest, and alike for both signs."""
    sizes = ((2 * abs(weight) * numerator + denominator) // (2 * denominator) for weight in weights)
    return tuple(size if weight > 0 else -size for weight, size in zip(weights, sizes, strict=True))


def _less(weight: int) -> int:
    return weight - (weight > 0) + (weight < 0)


def _lighter_weights(weights: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Candidates, boldest first: all scaled down, then one less for a range of sizes, or for one weight."""
    sizes = sorted(set(map(abs, weights)) - {0})
    largest = max(sizes, default=0)
    for target in range(1, largest):
        yield scaled(weights, target, largest)
    for low in sizes:
        for high in (largest, low):
            yield tuple(_less(weight) if low <= abs(weight) <= high else weight for weight in weights)
    for j in compress(range(len(weights)), weights):
        yield (*weights[:j], _less(weights[j]), *weights[j + 1 :])


def _lightest(unit: Unit, columns: Columns, wanted: Sequence[int]) -> Unit:
    on, off = ([row for row, state in enumerate(wanted) if state == side] for side in (1, 0))
    if not on or not off:
        return replace(unit, weights=(0,) * len(unit.weights), bias=0 if on else -1)
    sources = [columns.bits(column) for column in columns.columns[: len(unit.weights)]]
    # A pair of rows that sank one candidate sinks most others, at far less cost than all the rows.
    objections: list[list[int]] = []
    while True:
        for weights in _lighter_weights(unit.weights):
            if any(sum(map(mul, weights, difference)) <= 0 for difference in reversed(objections)):
                continue
            sums = columns.sums(weights, 0)
            lowest_on, highest_off = min(on, key=sums.__getitem__), max(off, key=sums.__getitem__)
            if sums[lowest_on] > sums[highest_off]:
                unit = replace(unit, weights=weights, bias=-sums[lowest_on])
                break
            objections.append([bits[lowest_on] - bits[highest_off] for bits in sources])
        else:
            return unit


def lightened(network: Network, table: BitTable) -> Network:
    """A network with the same answers on `table`, for which it must be exact."""
    columns = Columns([table.column(j) for j in range(table.inputs)], 0, table.inputs)
    hidden = []
    for unit in network.hidden:
        column = columns.fire(unit.weights, unit.bias)
        hidden.append(_lightest(unit, columns, columns.bits(column)))
        columns.columns.append(column)
    outputs = (
        _lightest(unit, columns, table.column(j)) for j, unit in enumerate(network.outputs, table.inputs)
    )
    return Network(network.inputs, tuple(hidden), tuple(outputs))
