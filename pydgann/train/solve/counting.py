"""Inputs that a table treats alike matter only by their count, and a table of counts is far shorter."""

from dataclasses import dataclass, replace

from pydgann.core.distributed import BitTable
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.random import Random

_MOST_INPUTS = 32  # as every pair may be tried
_SAMPLE_ROWS = 2048
_SMALLEST_GROUP = 3  # the count of two inputs has as many bits as they do


def _alike_inputs(table: BitTable) -> list[list[int]]:
    """Groups within which a swap turns each row into another of the table's, judging by a sample."""
    rows, random = set(map(table.row, range(table.rows))), Random(0)
    drawn = (random.bits() % table.rows for _ in range(_SAMPLE_ROWS))
    sample = list(map(table.row, range(table.rows) if table.rows <= _SAMPLE_ROWS else drawn))

    def swapped(row: bytes, i: int, j: int) -> bytes:
        cells = bytearray(row)
        cells[i], cells[j] = row[j], row[i]
        return bytes(cells)

    groups: list[list[int]] = []
    for j in range(table.inputs):
        for group in groups:
            if all(swapped(row, group[0], j) in rows for row in sample):
                group.append(j)
                break
        else:
            groups.append([j])
    lone = [[j] for group in groups if len(group) < _SMALLEST_GROUP for j in group]
    return lone + [group for group in groups if len(group) >= _SMALLEST_GROUP]


def _places(group: list[int]) -> range:
    """The bits of a group's count, highest first."""
    return range(len(group).bit_length())[::-1]


@dataclass(frozen=True)
class Counts:
    table: BitTable  # with the bits of each group's count for inputs
    groups: list[list[int]]

    def expanded(self, network: Network) -> Network:
        """A network for the original inputs, from one for `table`.

        Each bit of a count is a unit that fires if the count, less the higher bits, reaches its place value.
        The lowest bit needs no unit, as it is what then remains.
        """
        inputs, counters = sum(map(len, self.groups)), list[Unit]()
        meanings: list[dict[int, int]] = []  # each of the network's sources, as a weighted sum of new ones

        for group in self.groups:
            remainder = dict.fromkeys(group, 1)
            for place in _places(group)[:-1]:
                source = inputs + len(counters)
                weights = tuple(remainder.get(j, 0) for j in range(source))
                counters.append(Unit(weights, -(1 << place), Activation.STEP))
                meanings.append({source: 1})
                remainder[source] = -(1 << place)
            meanings.append(remainder)

        def rewired(unit: Unit) -> Unit:
            weights = [0] * (inputs + len(counters))
            for weight, meaning in zip(unit.weights, meanings, strict=False):
                for source, factor in meaning.items():
                    weights[source] += weight * factor
            return replace(unit, weights=(*weights, *unit.weights[network.inputs :]))

        hidden, outputs = (tuple(map(rewired, units)) for units in (network.hidden, network.outputs))
        return Network(inputs, (*counters, *hidden), outputs)


def as_counts(table: BitTable) -> Counts | None:
    """None if no inputs are alike."""
    if table.inputs > _MOST_INPUTS or len(groups := _alike_inputs(table)) == table.inputs:
        return None
    columns = []
    for group in groups:
        # A byte for each row, so one addition counts in all rows.
        counts = sum(int.from_bytes(table.column(j), "little") for j in group).to_bytes(table.rows, "little")
        columns += [counts.translate(bytes(n >> place & 1 for n in range(256))) for place in _places(group)]
    full = BitTable.from_columns(columns, [table.column(j) for j in range(table.inputs, table.width)])
    rows = dict.fromkeys(map(full.row, range(full.rows)))
    if len({row[: full.inputs] for row in rows}) < len(rows):  # the sample missed a difference
        return None
    return Counts(replace(full, cells=b"".join(rows)), groups)
