"""The smallest exact network for a truth table: fewest hidden units, then connections, then least weight."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import count, islice
from typing import Any, NamedTuple

from pydgann import core
from pydgann.checks import whole_number
from pydgann.core.arithmetic import luby
from pydgann.core.distributed import (
    FAST_POOL,
    MAX_GENES,
    MAX_HIDDEN,
    MAX_WEIGHT,
    BitTable,
    Config,
    Rules,
    highest_weight_limit,
    iteration_work,
    needed_weight_limit,
)
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.random import Random
from pydgann.data.truth_table import as_truth_table
from pydgann.errors import Interrupted, NotSolved
from pydgann.model import Model
from pydgann.train.solve.attempt import Attempt, Checker, Outcome, first_rows, make, never, with_rows
from pydgann.train.solve.counting import as_counts
from pydgann.train.solve.cover import cover
from pydgann.train.solve.lighten import lightened, scaled
from pydgann.train.threshold import without_idle_units
from pydgann.train.workers import require_executor, thread_count

DEFAULT_EFFORT = 8

# The shortest attempt takes this much work, as far as that lies between these numbers of iterations.
_ATTEMPT_WORK = 60_000_000
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 48, 512
_ROUNDS_PER_EFFORT = 2  # of such attempts, before a number of hidden units is given up
_WORK_PER_EFFORT = 1_000_000_000  # for finding some network, and again for taking its units away
_PATIENCE, _TIDYING = 100, 30  # iterations; see Attempt
_SMALL_LIMIT = 8
_LONG_TABLE = 4096  # rows; beyond this, no attempt trains on all of them
_WEIGHT_LIMITS = (15, 15, 7, 31, 15, 63, 7, MAX_WEIGHT)  # small weights are easier, if they will do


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
    require_executor(executor)
    threads = thread_count(jobs, checker.backend)
    with ThreadPoolExecutor(threads) as pool:
        search = _Search(checker, seed, effort, _Team(executor or pool, threads, is_local=executor is None))
        try:
            search.run(hidden)
        except KeyboardInterrupt:
            raise Interrupted(search.best and table.model(search.best.network, backend)) from None
    if search.best is not None:
        return table.model(search.best.network, backend)
    closest = min(search.misses, key=lambda miss: len(checker.wrong_rows(miss)))
    wrong = len(checker.wrong_rows(closest))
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

    def within(unit: Unit) -> Unit:
        largest = max((limit, *map(abs, unit.weights)))
        bias = (2 * unit.bias + 1) * limit // (2 * largest)
        return replace(unit, weights=scaled(unit.weights, limit, largest), bias=bias)

    return Network(network.inputs, tuple(map(within, network.hidden)), tuple(map(within, network.outputs)))


def _cut_down(network: Network, hidden: int, turn: int) -> Network:
    """The network with only this many hidden units. Turn 0 drops those that others read least."""

    def influence(source: int) -> int:
        return sum(abs(unit.weights[source]) for unit in network.units if source < len(unit.weights))

    sources = range(network.inputs, network.inputs + len(network.hidden))
    units = deque(sorted(sources, key=influence, reverse=True))
    units.rotate(turn)
    return network.keeping([*range(network.inputs), *sorted(islice(units, hidden))])


class _Team(NamedTuple):
    executor: Executor
    size: int
    is_local: bool  # if so, an attempt can be stopped once it has begun


class _Search:
    """Attempts are independent and are judged in order, so threads change nothing but the time."""

    def __init__(self, checker: Checker, seed: int, effort: int, team: _Team) -> None:
        self._checker, self._table = checker, checker.table
        self._random = Random(seed)
        self._effort, self._team = effort, team
        self._usual_part = self._table if self._table.rows <= _LONG_TABLE else first_rows(self._table)
        self._spent = 0
        self.best: Outcome | None = None
        self.misses: deque[Network] = deque(maxlen=32)

    def run(self, hidden: int | None) -> None:
        allowance = self._effort * _WORK_PER_EFFORT
        most_hidden = min(MAX_HIDDEN if hidden is None else hidden, MAX_GENES - 1 - self._table.inputs)
        self._offer(self._by_counting(), most_hidden)
        if hidden is None:
            self._grow(allowance)
        elif self.best is None:
            self._try(hidden, 2 * self._effort, 2 * allowance)
        if self.best is None:
            self._offer(cover(self._table, most_hidden), most_hidden)
        if self.best is None:
            return
        if hidden is None:
            self._take_units_away(self._spent + allowance)
        self._shrink()

    def _by_counting(self) -> Network | None:
        """If some inputs are alike, solves the table of their counts, and adds units that count them."""
        if (counts := as_counts(self._table)) is None:
            return None
        checker = Checker(counts.table, self._checker.backend)
        search = _Search(checker, self._random.bits(), self._effort, self._team)
        search.run(None)
        return without_idle_units(counts.expanded(search.best.network)) if search.best else None

    def _offer(self, network: Network | None, most_hidden: int) -> None:
        """Takes a network that was built, if the core could go on from it."""
        if network is None or len(network.hidden) > most_hidden:
            return
        limit = highest_weight_limit(Rules.FAST, network.inputs + len(network.hidden))
        if needed_weight_limit(network, Rules.FAST) <= limit:
            exact = not self._checker.wrong_rows(network, 1)
            self._noted(Outcome(network, exact, False, self._usual_part, 0))

    def _take_units_away(self, allowance: int) -> None:
        while self.best and (units := len(self.best.network.hidden)):
            if not self._try(units - 1 - units // 16, self._effort, allowance):
                return

    def _attempt_work(self, hidden: int) -> int:
        iterations = min(_MOST_ITERATIONS, _FEWEST_ITERATIONS + 4 * self._table.rows)
        work = min(_ATTEMPT_WORK, iterations * iteration_work(self._table, hidden))
        return max(work, _FEWEST_ITERATIONS * iteration_work(self._usual_part, hidden))

    def _config(self, hidden: int, seed: int, limit: int, start: Network | None) -> Config:
        limit = min(limit, highest_weight_limit(Rules.FAST, self._table.inputs + hidden))
        return Config(
            Rules.FAST, hidden, seed, FAST_POOL, limit, start=start and _scaled_within(start, limit)
        )

    def _outcomes(self, attempts: Iterable[Attempt]) -> Generator[Outcome, None, None]:
        """Each attempt's outcome, in order. Closing this stops those that were started ahead."""
        team, stop, waiting = self._team, threading.Event(), iter(attempts)
        stopped = stop.is_set if team.is_local else never
        running: deque[Future[Outcome]] = deque()
        try:
            while True:
                for attempt in islice(waiting, 2 * team.size - 1 - len(running)):
                    running.append(team.executor.submit(make, attempt, self._checker, stopped))
                if not running:
                    return
                yield self._noted(running.popleft().result())
        finally:
            stop.set()
            for future in running:
                future.cancel()

    def _noted(self, outcome: Outcome) -> Outcome:
        self._spent += outcome.work
        found = replace(outcome, network=without_idle_units(outcome.network))
        if not found.exact:
            self.misses.append(found.network)
        elif self.best is None or _size(found.network) < _size(self.best.network):
            self.best = found
        return outcome

    def _grow(self, allowance: int) -> None:
        """Finds some exact network, by adding units to the closest one so far whenever it is stuck."""
        hidden, start, part = 0, None, self._usual_part
        while self.best is None and self._spent < allowance:
            config = self._config(hidden, self._random.bits(), 15 if hidden else MAX_WEIGHT, start)
            work = max(self._attempt_work(hidden), _FEWEST_ITERATIONS * iteration_work(part, hidden))
            tidying = 0 if part is self._table else _TIDYING
            [outcome] = self._outcomes([Attempt(config, part, work, tidying=tidying)])
            start, part = outcome.network, outcome.part
            if outcome.stuck:
                start = start if hidden else None  # without hidden units, its weights may have grown large
                hidden = min(hidden + 1 + hidden // 4, MAX_HIDDEN)

    def _varied_attempts(self, hidden: int, effort: int, random: Random) -> Iterator[Attempt]:
        """Rounds of several kinds of attempt, because no one kind suits every table."""
        table, solved, usual = self._table, self.best, self._usual_part
        blank = Network(table.inputs, (), (Unit((), 0, Activation.STEP),) * table.outputs)

        def config(limit: int, start: Network | None = None) -> Config:
            return self._config(hidden, random.bits(), limit, start)

        left = effort * _ROUNDS_PER_EFFORT
        for turn in count():
            work, patience = luby(turn) * self._attempt_work(hidden), luby(turn) * _PATIENCE
            limit = _WEIGHT_LIMITS[turn % len(_WEIGHT_LIMITS)] if hidden else MAX_WEIGHT
            if solved is not None:
                smaller = _cut_down(solved.network, hidden, turn)
                needed = max(limit, needed_weight_limit(smaller, Rules.FAST))
                yield Attempt(config(needed, smaller), self._part_for(solved), work)
            yield Attempt(config(limit, blank if turn % 2 else None), usual, work)
            yield Attempt(config(_SMALL_LIMIT), first_rows(table), work, patience, _TIDYING)
            yield Attempt(config(limit), first_rows(table), work, 2 * patience)
            left -= luby(turn)
            if left <= 0:
                return

    def _part_for(self, solved: Outcome) -> BitTable:
        return self._table if self._usual_part is self._table else solved.part

    def _try(self, hidden: int, effort: int, allowance: int) -> bool:
        # Its own generator, as the number of attempts that are drawn ahead depends on the threads.
        attempts = self._varied_attempts(hidden, effort, Random(self._random.bits()))
        with closing(self._outcomes(attempts)) as outcomes:
            for outcome in outcomes:
                if outcome.exact or self._spent >= allowance:
                    return outcome.exact
        return False

    def _shrink(self) -> None:
        """Goes on from the best network under a price for connections, and under lower weight limits."""
        idle_rounds = 0
        for _ in range(self._effort):
            solved = self._lighten()
            network, part, hidden = solved.network, self._part_for(solved), len(solved.network.hidden)
            largest, work = needed_weight_limit(network, Rules.FAST), self._attempt_work(hidden) // 4
            iterations = 1 + work // iteration_work(part, hidden)
            limits = sorted({max(largest, _SMALL_LIMIT), largest, largest * 3 // 4} - {0})
            configs = [self._config(hidden, self._random.bits(), limit, network) for limit in limits]
            # A fresh solution may have a leaner shape than any near this one.
            configs += [self._config(hidden, self._random.bits(), _SMALL_LIMIT, None) for _ in range(2)]
            list(self._outcomes(Attempt(config, part, work, tidying=iterations) for config in configs))
            idle_rounds += self.best is solved
            if idle_rounds > self._effort // 4:
                return
        self._lighten()

    def _lighten(self) -> Outcome:
        assert self.best is not None
        part = self._part_for(self.best)
        while wrong := self._checker.wrong_rows(network := lightened(self.best.network, part)):
            part = with_rows(part, self._table, wrong[:: 1 + len(wrong) // part.rows])
        self._noted(replace(self.best, network=network, work=0))
        return self.best
