"""One bounded attempt at an exact network, on a table of any length."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

from pydgann.core import MAX_SEED
from pydgann.core.distributed import (
    BitTable,
    Config,
    Run,
    iteration_work,
    iterations_per_call,
    low_bytes,
    most_rows,
    start_distributed,
)
from pydgann.core.network import Network, evaluator
from pydgann.core.pure.random import Random
from pydgann.train.workers import Checkpoint

_FIRST_ROWS = 16
_OVERRUN = 4  # times its work, for an attempt that is still getting new rows right
_BLOCK_ROWS = 4096
_IS_WRONG = bytes(code in (0b01, 0b10) for code in range(256))  # by 2 * wanted + given


class Checker:
    """Finds the rows that a network gets wrong, with the code that `Model.predict` runs."""

    def __init__(self, table: BitTable, backend: str) -> None:
        self.table, self.backend = table, backend
        self._blocks = []
        for start in range(0, table.rows, _BLOCK_ROWS):
            block = replace(
                table, cells=table.cells[start * table.width : (start + _BLOCK_ROWS) * table.width]
            )
            columns = b"".join(map(block.column, range(table.width)))
            split = block.rows * table.inputs
            wanted = int.from_bytes(columns[split:], "little") << 1
            self._blocks.append((range(start, start + block.rows), array("h", list(columns[:split])), wanted))

    def wrong_rows(self, network: Network, most: int | None = None) -> list[int]:
        """In order, and no more than `most`."""
        run, wrong = evaluator(network, self.backend), list[int]()
        for rows, inputs, wanted in self._blocks:
            given = low_bytes(run.outputs(inputs, len(rows)))
            marks = (
                (wanted | int.from_bytes(given, "little")).to_bytes(len(given), "little").translate(_IS_WRONG)
            )
            if 1 in marks:
                any_output = 0
                for start in range(0, len(marks), len(rows)):
                    any_output |= int.from_bytes(marks[start : start + len(rows)], "little")
                wrong += compress(rows, any_output.to_bytes(len(rows), "little"))
            if most is not None and len(wrong) >= most:
                break
        return wrong[:most]


def first_rows(table: BitTable) -> BitTable:
    return replace(table, cells=table.cells[: _FIRST_ROWS * table.width])


def with_rows(part: BitTable, table: BitTable, rows: Iterable[int]) -> BitTable:
    return replace(part, cells=part.cells + b"".join(map(table.row, rows)))


@dataclass(frozen=True)
class Attempt:
    """Trains on `part` of the table. Whenever that is right, the first few wrong rows of the rest join it.

    A full table starts with the rows in which most inputs are 0, so this also brings in one input at a time.
    """

    config: Config
    part: BitTable
    work: int
    patience: int = 2**31  # iterations for the new rows to come right; after that, the attempt starts over
    tidying: int = 0  # iterations spent on shrinking once they are right. A lean network is easier to extend


@dataclass(frozen=True)
class Outcome:
    network: Network
    exact: bool  # on the whole table
    stuck: bool  # on the part
    part: BitTable
    work: int


def _train(run: Run, iterations: int, per_call: int, checkpoint: Checkpoint) -> int:
    """Returns how many iterations were run. Fewer are needed if the part comes out right."""
    done = 0
    while done < iterations:
        checkpoint()
        asked = min(per_call, iterations - done)
        ran = len(run.trace(asked))
        done += ran
        if ran < asked:
            break
    return done


def _extend(attempt: Attempt, checker: Checker, checkpoint: Checkpoint) -> Outcome:
    table, config, part, spent = checker.table, attempt.config, attempt.part, 0
    while True:
        run = start_distributed(part, config, checker.backend)
        cost, per_call = iteration_work(part, config.hidden), iterations_per_call(part, config)
        spent += cost * (
            1 + _train(run, min(attempt.patience, 1 + attempt.work // cost), per_call, checkpoint)
        )
        if run.step(0).best_errors:
            return Outcome(run.best(), False, True, part, spent)
        run.shrink()
        spent += cost * _train(run, attempt.tidying, per_call, checkpoint)
        network = run.best()
        wrong = checker.wrong_rows(network, max(_FIRST_ROWS, part.rows) // 4)
        is_full = part.rows + len(wrong) > most_rows(table.outputs)
        if not wrong or is_full or spent >= _OVERRUN * attempt.work:
            return Outcome(network, not wrong, False, part, spent)
        part = with_rows(part, table, wrong)
        config = replace(config, start=network, seed=(config.seed + 1) & MAX_SEED)


def make(attempt: Attempt, checker: Checker, checkpoint: Checkpoint) -> Outcome:
    random, spent = Random(attempt.config.seed), 0
    while True:
        outcome = _extend(
            replace(attempt, config=replace(attempt.config, seed=random.bits())), checker, checkpoint
        )
        spent += outcome.work
        if not outcome.stuck or spent >= attempt.work:
            return replace(outcome, work=spent)
