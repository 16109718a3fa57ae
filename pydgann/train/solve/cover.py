"""A last resort for tables that defeat the search: each output as an OR of ANDs, with a unit for each AND."""

from itertools import accumulate
from operator import and_

from pydgann.core.distributed import BitTable, as_bitset
from pydgann.core.network import Activation, Network, Unit

_SWAP_ON_AND_OFF = bytes.maketrans(b"\0\1", b"\1\0")


def _rows_off_and_on(column: bytes) -> tuple[int, int]:
    return as_bitset(column.translate(_SWAP_ON_AND_OFF)), as_bitset(column)


def _widest_term(row: bytes, inputs: list[tuple[int, int]], off: int) -> tuple[Unit, int]:
    """An AND that takes in this row and no row of `off`, with no input to spare; and the rows it takes in."""
    agreeing = [rows[cell] for rows, cell in zip(inputs, row, strict=False)]
    threats = list(accumulate(reversed(agreeing), and_, initial=off))  # off rows that match the last k inputs
    weights, covered = [0] * len(inputs), -1
    for j, rows in enumerate(agreeing):
        if covered & threats[len(inputs) - 1 - j]:
            weights[j] = 1 if row[j] else -1
            covered &= rows
    return Unit(tuple(weights), -weights.count(1), Activation.STEP), covered


def cover(table: BitTable, most_hidden: int) -> Network | None:
    """An exact network, or None if it would take more hidden units."""
    columns = [_rows_off_and_on(table.column(j)) for j in range(table.width)]
    inputs, terms, uses = columns[: table.inputs], list[Unit](), list[set[Unit]]()
    for off, left in columns[table.inputs :]:
        uses.append(set())
        while left:
            term, covered = _widest_term(table.row((left & -left).bit_length() - 1), inputs, off)
            left &= ~covered
            uses[-1].add(term)
            if term not in terms:
                terms.append(term)
            if len(terms) > most_hidden:
                return None
    outputs = (
        Unit((0,) * table.inputs + tuple(int(term in used) for term in terms), -1, Activation.STEP)
        for used in uses
    )
    return Network(table.inputs, tuple(terms), tuple(outputs))
