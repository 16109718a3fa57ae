"""The smallest exact network for a truth table: fewest hidden units, then connections, then least weight."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import count, islice
from typing import Any

from pydgann import core
from pydgann.core.distributed import (
    MAX_HIDDEN,
    MAX_WEIGHT,
    BitTable,
    Config,
    Rules,
    highest_weight_limit,
    needed_weight_limit,
)
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.distributed_fast import luby
from pydgann.core.pure.random import Random
from pydgann.data.truth_table import TruthTable, as_truth_table
from pydgann.errors import Interrupted, NotSolved, whole_number
from pydgann.model import Model
from pydgann.train.attempt import POOL, Attempt, Checker, Outcome, first_rows, iteration_work, make
from pydgann.train.threshold import without_idle_units

DEFAULT_EFFORT = 4

_ATTEMPT_WORK = 60_000_000  # of the shortest attempt, unless that would be more than...
_ATTEMPT_ITERATIONS = 512
_ATTEMPTS_PER_EFFORT = 8  # of that length, before a number of hidden units is given up
_LONG_TABLE = 4096  # rows; beyond this, no attempt trains on all of them
_WEIGHT_LIMITS = (15, 7, 15, 31, 15, 7, 63, MAX_WEIGHT)  # small weights are easier, if they will do


def solve(
    X: Any,
    Y: Any = None,
    *,
    hidden: int | None = None,
    seed: int = 0,
    effort: int = DEFAULT_EFFORT,
    jobs: int | None = None,
    backend: str | None = None,
) -> Model:
    """An exact network of threshold units for a truth table, or else NotSolved.

    Bits may be 0/1, -1/+1 or booleans, and an output of None may be either. X may be a table from
    `pydgann.problems`. `hidden` is the most hidden units to use; by default, the fewest that are found.
    `effort` scales the work, from 1 up. The model does not depend on `jobs`, the number of threads.
    """
    return solve_table(
        as_truth_table(X, Y), hidden=hidden, seed=seed, effort=effort, jobs=jobs, backend=backend
    )


def solve_table(
    table: TruthTable,
    *,
    hidden: int | None = None,
    seed: int = 0,
    effort: int = DEFAULT_EFFORT,
    jobs: int | None = None,
    backend: str | None = None,
) -> Model:
    """`solve`, for a table that has been read already."""
    hidden = None if hidden is None else whole_number("hidden", hidden, 0, MAX_HIDDEN)
    seed, effort = whole_number("seed", seed, 0, core.MAX_SEED), whole_number("effort", effort, 1, 10_000)
    threads = os.cpu_count() or 1 if jobs is None else whole_number("jobs", jobs, 1, 1024)
    checker = Checker(table.bits, core.backend(backend))
    threads = threads if checker.backend == "c" else 1
    with ThreadPoolExecutor(threads) as executor:
        search = _Search(checker, seed, effort, executor, threads)
        try:
            search.run(hidden)
        except KeyboardInterrupt:
            raise Interrupted(search.best and table.model(search.best.network, backend)) from None
    if search.best is not None:
        return table.model(search.best.network, backend)
    wrong, closest = min(
        ((len(checker.wrong_rows(miss)), miss) for miss in search.misses), key=lambda t: t[0]
    )
    advice = "Raise the effort" if hidden is None else "Allow more hidden units, or raise the effort"
    raise NotSolved(
        f"the best network found is wrong on {wrong:,} of {table.bits.rows:,} rows. {advice}",
        table.model(closest, backend),
    )


def _size(network: Network) -> tuple[int, int, int]:
    mass = sum(abs(weight) for unit in network.units for weight in unit.weights)
    return len(network.hidden), network.connections, mass


def _scaled_within(network: Network, limit: int) -> Network:
    """The network, with any unit that is too heavy scaled down. It may no longer be exact."""

    def scaled(unit: Unit) -> Unit:
        largest = max((limit, *map(abs, unit.weights)))
        weights = tuple((2 * weight * limit + largest) // (2 * largest) for weight in unit.weights)
        return replace(unit, weights=weights, bias=(2 * unit.bias + 1) * limit // (2 * largest))

    return Network(network.inputs, tuple(map(scaled, network.hidden)), tuple(map(scaled, network.outputs)))


def _without_unit(network: Network, rank: int) -> Network:
    """The network less one hidden unit. Rank 0 is the one that others read least."""

    def influence(source: int) -> int:
        return sum(abs(unit.weights[source]) for unit in network.units if source < len(unit.weights))

    sources = range(network.inputs + len(network.hidden))
    dropped = sorted(sources[network.inputs :], key=influence)[rank % len(network.hidden)]
    return network.keeping([source for source in sources if source != dropped])


class _Search:
    """Attempts are independent and are judged in order, so threads change nothing but the time."""

    def __init__(self, checker: Checker, seed: int, effort: int, executor: Executor, threads: int) -> None:
        self._checker, self._table = checker, checker.table
        self._random = Random(seed)
        self._effort, self._executor, self._threads = effort, executor, threads
        self._usual_part = self._table if self._table.rows <= _LONG_TABLE else first_rows(self._table)
        self._spent = 0
        self.best: Outcome | None = None
        self.misses: deque[Network] = deque(maxlen=32)

    def run(self, hidden: int | None) -> None:
        if hidden is not None:
            self._try(hidden, 2 * self._effort)
        else:
            self._grow()
            allowance = self._spent + 2 * self._effort * _ATTEMPTS_PER_EFFORT * _ATTEMPT_WORK
            while self.best and self.best.network.hidden and self._spent < allowance:
                if not self._try(len(self.best.network.hidden) - 1, self._effort):
                    break
        if self.best is not None:
            self._shrink(self.best)

    def _attempt_work(self, hidden: int) -> int:
        iterations = min(_ATTEMPT_ITERATIONS, 32 + 4 * self._table.rows)
        return min(_ATTEMPT_WORK, iterations * iteration_work(self._table, hidden))

    def _config(self, hidden: int, seed: int, limit: int, start: Network | None) -> Config:
        limit = min(limit, highest_weight_limit(Rules.FAST, self._table.inputs + hidden))
        return Config(Rules.FAST, hidden, seed, POOL, limit, start=start and _scaled_within(start, limit))

    def _outcomes(self, attempts: Iterable[Attempt]) -> Generator[Outcome, None, None]:
        """Each attempt's outcome, in order. Closing this stops those that were started ahead."""
        stop, waiting = threading.Event(), iter(attempts)
        running: deque[Future[Outcome]] = deque()
        try:
            while True:
                for attempt in islice(waiting, self._threads - len(running)):
                    running.append(self._executor.submit(make, attempt, self._checker, stop))
                if not running:
                    return
                yield self._noted(running.popleft().result())
        finally:
            stop.set()

    def _noted(self, outcome: Outcome) -> Outcome:
        self._spent += outcome.work
        found = replace(outcome, network=without_idle_units(outcome.network))
        if not found.exact:
            self.misses.append(found.network)
        elif self.best is None or _size(found.network) < _size(self.best.network):
            self.best = found
        return outcome

    def _grow(self) -> None:
        """Finds some exact network, by adding units to the closest one so far."""
        hidden, start, part = 0, None, self._usual_part
        while self.best is None and self._spent < 4 * self._effort * _ATTEMPTS_PER_EFFORT * _ATTEMPT_WORK:
            config = self._config(hidden, self._random.bits(), 15 if hidden else MAX_WEIGHT, start)
            work = max(self._attempt_work(hidden), 8 * self._effort * iteration_work(part, hidden))
            [outcome] = self._outcomes([Attempt(config, part, work)])
            start, part = outcome.network if hidden else None, outcome.part
            hidden = min(hidden + 1 + hidden // 3, MAX_HIDDEN)

    def _varied_attempts(self, hidden: int, effort: int, random: Random) -> Iterator[Attempt]:
        """Rounds of four kinds of attempt, because no one kind suits every table."""
        table, solved, unit = self._table, self.best, self._attempt_work(hidden)
        blank = Network(table.inputs, (), (Unit((), 0, Activation.STEP),) * table.outputs)
        left = effort * _ATTEMPTS_PER_EFFORT
        for turn in count():
            limit = _WEIGHT_LIMITS[turn % len(_WEIGHT_LIMITS)] if hidden else MAX_WEIGHT
            kinds: list[tuple[Network | None, BitTable, int]] = [
                (None, self._usual_part, limit),
                (None, first_rows(table), limit),
                (blank, self._usual_part, 2 * limit + 1),
            ]
            if solved is None:
                kinds.append((None, first_rows(table), 7))
            else:
                smaller = _without_unit(solved.network, turn)
                kinds.insert(
                    0, (smaller, self._part_for(solved), max(limit, needed_weight_limit(smaller, Rules.FAST)))
                )
            for start, part, weight_limit in kinds:
                yield Attempt(
                    self._config(hidden, random.bits(), weight_limit, start), part, luby(turn) * unit
                )
            left -= len(kinds) * luby(turn)
            if left <= 0:
                return

    def _part_for(self, solved: Outcome) -> BitTable:
        return self._table if self._usual_part is self._table else solved.part

    def _try(self, hidden: int, effort: int) -> bool:
        # Its own generator, as the number of attempts that are drawn ahead depends on the threads.
        attempts = self._varied_attempts(hidden, effort, Random(self._random.bits()))
        with closing(self._outcomes(attempts)) as outcomes:
            return any(outcome.exact for outcome in outcomes)

    def _shrink(self, solved: Outcome) -> None:
        """Goes on from the best network under a price for connections, with ever lower weight limits."""
        for _ in range(self._effort):
            network, part = solved.network, self._part_for(solved)
            hidden, largest = len(network.hidden), needed_weight_limit(network, Rules.FAST)
            limits = {max(largest, 7), largest, largest - 1, largest * 3 // 4, largest // 2} - {0, -1}
            configs = [self._config(hidden, self._random.bits(), limit, network) for limit in sorted(limits)]
            work = self._attempt_work(hidden) // 4
            with closing(
                self._outcomes(Attempt(config, part, work, shrink=True) for config in configs)
            ) as outcomes:
                list(outcomes)
            solved = self.best or solved
