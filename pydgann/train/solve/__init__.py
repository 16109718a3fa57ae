"""The smallest exact network for a truth table: fewest hidden units, then connections, then least weight."""

from concurrent.futures import Executor
from typing import Any

from pydgann import core
from pydgann.checks import whole_number
from pydgann.core.distributed import (
    MAX_HIDDEN,
)
from pydgann.core.network import Network
from pydgann.data.truth_table import as_truth_table
from pydgann.errors import Interrupted, NotSolved
from pydgann.model import Model
from pydgann.pipeline import Pipeline
from pydgann.train.solve.attempt import Checker
from pydgann.train.solve.search import ExactSearch
from pydgann.train.workers import start_workers

DEFAULT_EFFORT = 8


def solve(
    X: Any,
    Y: Any = None,
    *,
    hidden: int | None = None,
    seed: int = 0,
    effort: int = DEFAULT_EFFORT,
    jobs: int | None = None,
    backend: str | None = None,
    executor: Executor | None = None,
) -> Model:
    """An exact network of threshold units for a truth table, or else NotSolved.

    Bits may be 0/1, -1/+1 or booleans, and an output of None may be either. X may be a table from
    `pydgann.problems`. `hidden` is the most hidden units to use; by default, the fewest that are found.
    `effort` scales the work, from 1 up. The model does not depend on `jobs`, the number of threads,
    nor on `executor`, which runs the attempts in their place, about `jobs` at a time.
    """
    table = as_truth_table(X, Y)
    hidden = None if hidden is None else whole_number("hidden", hidden, 0, MAX_HIDDEN)
    seed, effort = whole_number("seed", seed, 0, core.MAX_SEED), whole_number("effort", effort, 1, 10_000)
    checker = Checker(table.bits, core.backend(backend))

    def model(network: Network) -> Model:
        return Model(table.schema, Pipeline(table.encoding, network, table.answer), backend=backend)

    with start_workers(jobs, executor, checker.backend) as workers:
        search = ExactSearch(checker, seed, effort, workers)
        try:
            search.run(hidden)
        except KeyboardInterrupt:
            raise Interrupted(search.best and model(search.best.network)) from None
    if search.best is not None:
        return model(search.best.network)
    closest = min(search.misses, key=lambda miss: len(checker.wrong_rows(miss)))
    wrong = len(checker.wrong_rows(closest))
    advice = "Raise the effort" if hidden is None else "Allow more hidden units, or raise the effort"
    raise NotSolved(
        f"the best network found is wrong on {wrong:,} of {table.bits.rows:,} rows. {advice}",
        model(closest),
    )
