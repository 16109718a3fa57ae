"""Trains a hidden unit and the output as one, with the same weights on the inputs.

The pair then fires where one weighted sum lies in a band: the output's bias is the lower edge, and the hidden
unit turns it off past the upper edge. The GA changes a unit at a time, which breaks such a pair at once.
Here it trains a lone unit instead, with one more input that says which edge a row is compared with.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import countOf

from pydgann.core.distributed import (
    FAST_POOL,
    BitTable,
    Config,
    Rules,
    highest_weight_limit,
    start_distributed,
)
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.random import Random
from pydgann.data.sampling import spread
from pydgann.train.solve.attempt import Checker
from pydgann.train.solve.lighten import lightened

_SAMPLE_ROWS = 64  # of those in the band, to check before any others
_MOST_IDLE_ATTEMPTS = 2
_ROWS_PER_INPUT = 16  # a band that needs more rows than this to pin it down is given up


def _sum(unit: Unit, row: bytes) -> int:
    """How far the row lies above the lower edge. The unit's last weight is minus the band's width."""
    return unit.bias + sum(weight for weight, bit in zip(unit.weights[:-1], row, strict=False) if bit)


def _as_network(edges: Unit, inside: int) -> Network:
    """Answers `inside` within the band, and the other bit on both sides of it."""
    *weights, to_upper = edges.weights
    past_upper = replace(edges, weights=tuple(weights), bias=edges.bias + to_upper)
    highest = edges.bias + sum(weight for weight in weights if weight > 0)
    output = replace(edges, weights=(*weights, -max(highest + 1, 0)))
    if not inside:
        output = replace(output, weights=tuple(-weight for weight in output.weights), bias=-1 - output.bias)
    return Network(len(weights), (past_upper,), (output,))


def _edge_table(sides: dict[bytes, int], inputs: int) -> BitTable:
    """Each row, compared with the edges next to it. Its side is -1 below the band, 0 in it and 1 above it."""
    edge_and_output = {-1: [b"\0\0"], 0: [b"\0\1", b"\1\0"], 1: [b"\1\1"]}
    cells = (row[:inputs] + rest for row, side in sides.items() for rest in edge_and_output[side])
    return BitTable(b"".join(cells), inputs + 1, 1)


def _trained(edges: Unit, part: BitTable, seed: int, backend: str) -> Unit | None:
    """A unit that is right on `part`. Doubling the old one leaves room between its sums for the new row."""
    limit = highest_weight_limit(Rules.FAST, part.inputs)
    if 2 * max(map(abs, edges.weights)) <= limit:
        edges = replace(edges, weights=tuple(2 * weight for weight in edges.weights), bias=2 * edges.bias + 1)
    config = Config(Rules.FAST, 0, seed, FAST_POOL, limit, start=Network(part.inputs, (), (edges,)))
    run = start_distributed(part, config, backend)
    run.trace(part.inputs**2)
    return None if run.step(0).best_errors else lightened(run.best(), part).outputs[0]


def _with_row(
    edges: Unit, sides: dict[bytes, int], row: bytes, inside: int, seed: int, backend: str
) -> Unit | None:
    """Adds the row to `sides`, and trains for it. One that must leave the band tries the nearer side."""
    nearer = -1 if 2 * _sum(edges, row) + 1 < -edges.weights[-1] else 1
    for side in [0] if row[-1] == inside else [nearer, -nearer]:
        sides[row] = side
        if trained := _trained(edges, _edge_table(sides, len(row) - 1), seed, backend):
            return trained
    return None


def bands(checker: Checker, inside: int, attempts: int, random: Random) -> Iterator[Network]:
    """Exact networks with one hidden unit, for a table whose one output is `inside` in a band.

    Wrong rows join the training one at a time. Those in the band come first, as they have no choice of side,
    and they stay when an attempt gives up the sides that it chose for the others.
    """
    table = checker.table
    rows = [row for row, bit in enumerate(table.column(table.inputs)) if bit == inside]
    within = [table.row(rows[index]) for index in spread(min(len(rows), _SAMPLE_ROWS), len(rows))]
    blank = Unit((0,) * table.inputs + (-1,), 0, Activation.STEP)
    edges, sides, idle_attempts = blank, dict[bytes, int](), 0
    for _ in range(attempts):
        sides = {row: side for row, side in sides.items() if side == 0}
        kept = len(sides)
        for _ in range(_ROWS_PER_INPUT * table.inputs):
            network = _as_network(edges, inside)
            strays = (row for row in within if not 0 <= _sum(edges, row) < -edges.weights[-1])
            row = next(strays, None) or next(map(table.row, checker.wrong_rows(network, 1)), None)
            if row is None:
                yield network
                edges, sides, kept = blank, {}, -1
                break
            trained = _with_row(edges, sides, row, inside, random.bits(), checker.backend)
            if trained is None:
                break
            edges = trained
        idle_attempts += countOf(sides.values(), 0) == kept  # it leaves the next one no wiser
        if idle_attempts > _MOST_IDLE_ATTEMPTS:
            return
