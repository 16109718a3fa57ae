"""Plans the attempts at a truth table: find some exact network, take units away, then make it lighter."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice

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
from pydgann.train.solve.attempt import Attempt, Checker, Outcome, first_rows, make, with_rows
from pydgann.train.solve.band import bands
from pydgann.train.solve.counting import Counts, as_counts
from pydgann.train.solve.cover import cover
from pydgann.train.solve.lighten import lightened, scaled
from pydgann.train.workers import Workers

# The shortest attempt takes this much work, as far as that lies between these numbers of iterations.
_ATTEMPT_WORK = 60_000_000
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 48, 512
_ROUNDS_PER_EFFORT = 2  # of such attempts, before a number of hidden units is given up
_WORK_PER_EFFORT = 1_000_000_000  # for finding some network, and again for taking its units away
_PATIENCE, _TIDYING = 100, 30  # iterations; see Attempt
_SMALL_LIMIT = 8
_LONG_TABLE = 4096  # rows; beyond this, no attempt trains on all of them
_WEIGHT_LIMITS = (15, 15, 7, 31, 15, 63, 7, MAX_WEIGHT)  # small weights are easier, if they will do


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


class ExactSearch:
    """Attempts are independent and are judged in order, so threads change nothing but the time."""

    def __init__(self, checker: Checker, seed: int, effort: int, workers: Workers) -> None:
        self._checker, self._table = checker, checker.table
        self._seed, self._random = seed, Random(seed)
        self._effort, self._workers = effort, workers
        self._usual_part = self._table if self._table.rows <= _LONG_TABLE else first_rows(self._table)
        self._spent = 0
        self.best: Outcome | None = None
        self.misses: deque[Network] = deque(maxlen=32)

    def run(self, hidden: int | None) -> None:
        allowance = self._effort * _WORK_PER_EFFORT
        most_hidden = min(MAX_HIDDEN if hidden is None else hidden, MAX_GENES - 1 - self._table.inputs)
        counts = as_counts(self._table)
        # Where all inputs are alike, so are a band's weights, and the units need no tie to find them.
        may_tie = self._table.outputs == 1 and most_hidden > 0 and (counts is None or len(counts.groups) > 1)
        if counts is not None:
            self._offer(self._by_counting(counts), most_hidden)
        if hidden is None:
            self._grow(allowance)
        elif self.best is None:
            self._try(hidden, 2 * self._effort, 2 * allowance)
        if self.best is None and may_tie:
            self._tie_units()
        if self.best is None:
            self._offer(cover(self._table, most_hidden), most_hidden)
        if self.best is None:
            return
        if hidden is None:
            self._take_units_away(self._spent + allowance)
            if may_tie:
                self._tie_units()
        self._shrink()

    def _tie_units(self) -> None:
        """Looks for one hidden unit that shares the output's weights, unless one is already enough."""
        found = chain(*(bands(self._checker, bit, 2 * self._effort, Random(self._seed)) for bit in (1, 0)))
        while (self.best is None or len(self.best.network.hidden) > 1) and (network := next(found, None)):
            self._offer(network, 1)

    def _by_counting(self, counts: Counts) -> Network | None:
        """Solves the table of the counts of inputs that are alike, and adds units that count them."""
        checker = Checker(counts.table, self._checker.backend)
        search = ExactSearch(checker, self._random.bits(), self._effort, self._workers)
        search.run(None)
        return counts.expanded(search.best.network).without_idle_units() if search.best else None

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
        jobs = (partial(make, attempt, self._checker) for attempt in attempts)
        with closing(self._workers.run(jobs, in_order=True)) as outcomes:
            yield from (self._noted(outcome) for _, outcome in outcomes)

    def _noted(self, outcome: Outcome) -> Outcome:
        self._spent += outcome.work
        found = replace(outcome, network=outcome.network.without_idle_units())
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
