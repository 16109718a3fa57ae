"""Twin of csrc/improve.c."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, compress
from operator import sub

from pydgann.core.arithmetic import clamp
from pydgann.core.distributed import MAX_MASS
from pydgann.core.pure import pool
from pydgann.core.pure.distributed import Genotype, Run

MAX_DELTA = 6
DELTAS = 2 * MAX_DELTA + 1
WIDEST_RAMP = 5
COST_LIMIT = 4095


@dataclass
class Subproblem:
    unit: int
    sources: int
    prices: Sequence[int]
    ramp: int
    costs: Sequence[int] = ()


def link_penalty(run: Run, problem: Subproblem, source: int, weight: int) -> int:
    return weight and problem.prices[source] + abs(weight) * (run.price >> 2)


def genotype_penalty(run: Run, problem: Subproblem, genes: Genotype) -> int:
    return sum(link_penalty(run, problem, j, genes[j]) for j in compress(range(problem.sources), genes))


def score(run: Run, problem: Subproblem, genes: Genotype) -> tuple[int, int]:
    """The genotype's loss and penalty with its best bias, and that bias."""
    highest = sum(weight for weight in genes if weight > 0)
    histogram = [0] * (sum(map(abs, genes)) + 2)  # from above the highest sum, downwards
    for total, cost in zip(run.table.sums(genes[:-1], -highest - 1), problem.costs, strict=True):
        histogram[-total] += cost
    losses = list(accumulate(histogram))
    best = min(losses)
    depth = len(losses) - 1 - losses[::-1].index(best) if run.random.bits() & 1 else losses.index(best)
    return best + genotype_penalty(run, problem, genes), depth - highest - 1


def mutate(run: Run, genes: Genotype, sources: int) -> None:
    coins = 4
    while coins & 4:
        j = run.random.below(sources)
        coins = run.random.bits()
        value = run.random.within(run.weight_limit) if coins & 1 else genes[j] + (coins & 2) - 1
        genes[j] = clamp(value, run.weight_limit)


def breed(run: Run, problem: Subproblem) -> None:
    unit = problem.unit
    to_beat = genotype_penalty(run, problem, run.installed[unit]) + 1
    to_beat += sum(cost for total, cost in zip(run.sums(unit), problem.costs, strict=True) if total >= 0)
    run.pools[unit][0] = run.installed[unit][:]
    brood, keys = [], []
    for _ in range(run.config.pool):
        child, _ = pool.cross(run, pool.tournament(run, unit), pool.tournament(run, unit))
        mutate(run, child, problem.sources)
        key, bias = score(run, problem, child)
        brood.append(child)
        keys.append(key)
        if key < to_beat:
            to_beat, run.installed[unit], run.biases[unit] = key, child[:], bias
    pool.replace(run, unit, brood, keys)


class Move:
    """The best joint change of one weight and the bias that has been seen."""

    def __init__(self, run: Run, problem: Subproblem, sideways: bool) -> None:
        self._run, self._problem = run, problem
        self._gain = -sideways
        self._found: tuple[int, int, int] | None = None
        self._off_order, self._on_order = rotated(run, DELTAS), rotated(run, DELTAS)

    def consider(self, source: int, everywhere: Sequence[int], on: Sequence[int]) -> None:
        run, problem = self._run, self._problem
        weight = run.installed[problem.unit][source]
        now = everywhere[MAX_DELTA] + link_penalty(run, problem, source, weight) * problem.ramp
        off, lowest_on = list(map(sub, everywhere, on)), min(on)
        # A shortcut that C has no need of: most absent connections cannot gain more than their penalty.
        lowest = min(off) + lowest_on + problem.prices[source] * problem.ramp
        if weight == 0 and now - min(lowest, *everywhere) <= self._gain:
            return
        for off_at in self._off_order:
            allowance = now - off[off_at]
            if allowance - lowest_on <= self._gain:
                continue
            for on_at in self._on_order:
                gain, moved = allowance - on[on_at], weight + on_at - off_at
                if gain <= self._gain or abs(moved) > run.weight_limit or off_at == on_at == MAX_DELTA:
                    continue
                gain -= link_penalty(run, problem, source, moved) * problem.ramp
                if gain > self._gain:
                    self._gain, self._found = gain, (source, moved, off_at - MAX_DELTA)

    def make(self) -> int:
        if self._found is None:
            return 0
        run, unit = self._run, self._problem.unit
        source, run.installed[unit][source], delta = self._found
        run.biases[unit] = clamp(run.biases[unit] + delta, MAX_MASS)
        return self._gain


def rotated(run: Run, count: int) -> list[int]:
    """The numbers below `count`, from a random one on."""
    first = run.random.below(count)
    return [*range(first, count), *range(first)]


def ramp_losses(tallies: list[int], ramp: int) -> list[int]:
    windows = (sum(tallies[start : start + ramp]) for start in reversed(range(2 * MAX_DELTA)))
    return list(accumulate(windows, initial=0))


def tally_rows(run: Run, problem: Subproblem) -> list[int]:
    bins = 2 * MAX_DELTA + problem.ramp - 1
    tallies, lift = [0] * bins, MAX_DELTA + problem.ramp - 1
    for total, cost, row in zip(run.sums(problem.unit), problem.costs, run.table.by_row(), strict=True):
        if cost and 0 <= (bin_index := total + (MAX_DELTA if cost > 0 else lift)) < bins:
            tallies[bin_index] += cost * row
    return tallies


def local_search(run: Run, problem: Subproblem, moves: int) -> None:
    for made in range(moves):
        best = Move(run, problem, sideways=made == 0)
        everywhere, *on = run.table.by_source(ramp_losses(tally_rows(run, problem), problem.ramp))
        for source in rotated(run, problem.sources):
            best.consider(source, everywhere, on[source])
        if best.make() == 0:
            return
