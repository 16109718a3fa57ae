"""Twin of csrc/aggregation_paper.c. Members are replaced, never changed, so copies can share a list."""

from bisect import bisect_right

from pydgann.core.aggregation import PaperConfig
from pydgann.core.arithmetic import clamp_all
from pydgann.core.network import Network
from pydgann.core.pure.aggregation import Run, ranked, shift_rounded

FRACTION_BITS = 15
FRACTION_ONE = 1 << FRACTION_BITS


class PaperRun(Run):
    def __init__(self, network: Network, config: PaperConfig, seed: int, keep_weights: bool) -> None:
        super().__init__(network, seed, keep_weights)
        self._config = config
        self._elite = config.population  # the slot after the population's
        self._members = [[0] * self._genes] * (config.population + 1)
        self._losses = [0] * (config.population + 1)
        self.populate()

    def range(self) -> int:
        return self._config.range if self._steps < self._config.early_steps else self._config.late_range

    def random_slot(self) -> int:
        return self._random.below(self._config.population)

    def copy_member(self, to: int, source: int) -> None:
        self._members[to], self._losses[to] = self._members[source], self._losses[source]

    def enqueue(self, slot: int) -> None:
        if slot not in self._queue:
            self._queue.append(slot)

    def select_members(self) -> None:
        size, keep = self._config.population, 65536 - self._config.pressure
        beyond = [keep]
        while len(beyond) < size:
            beyond.append(beyond[-1] * keep >> 16)
        beyond.reverse()

        order, copies = ranked(self._losses[:size]), [0] * size
        for _ in order:
            draw = beyond[0] + self._random.below(65536 - beyond[0])
            copies[order[size - bisect_right(beyond, draw)]] += 1
        vacant = (slot for slot, count in enumerate(copies) if count == 0)
        for slot, count in enumerate(copies):
            for _ in range(1, count):
                self.copy_member(next(vacant), slot)

    def cross_over(self) -> None:
        one, other = self.random_slot(), self.random_slot()
        if one == other:
            return
        winner, loser = sorted((one, other), key=self._losses.__getitem__)
        parents = list(zip(self._members[winner], self._members[loser], strict=True))
        for _ in range(self._config.retries):
            fraction = self._random.below(FRACTION_ONE)
            child = [better + ((better - worse) * fraction >> FRACTION_BITS) for better, worse in parents]
            if max(map(abs, child)) <= self.range():
                self._members[loser] = child
                self.enqueue(loser)
                return

    def mutate(self, time_left: int) -> None:
        slot, bound = self.random_slot(), self.range()
        mutant = []
        for gene in self._members[slot]:
            bits = self._random.bits()
            base = (bits >> 32 - FRACTION_BITS) * time_left >> FRACTION_BITS
            share = FRACTION_ONE
            for _ in range(self._config.shape):
                share = share * base >> FRACTION_BITS
            gap = (bound if bits & 1 else -bound) - gene
            mutant.append(gene + shift_rounded(gap * share, FRACTION_BITS))
        self._members[slot] = mutant
        self.enqueue(slot)

    def breed(self) -> None:
        config = self._config
        self._generation += 1
        left = config.generations - self._generation
        self.select_members()
        self._queue.clear()
        for _ in range(config.crossovers):
            self.cross_over()
        for _ in range(config.mutations if left else 0):
            self.mutate(left * FRACTION_ONE // config.generations)
        if not self._queue:
            self.enqueue(0)
        self._batch = len(self._queue)

    def populate(self) -> None:
        size, bound = self._config.population, self.range()
        drawn = [[self._random.within(bound) for _ in range(self._genes)] for _ in range(2, size)]
        self._members[:size] = [[0] * self._genes, clamp_all(self._members[self._elite], bound), *drawn]
        self._queue: list[int] = list(range(size))
        self._batch = size
        self._generation: int = 0

    def keep_elite(self) -> None:
        slots = range(self._config.population)
        if self._generation > 0:
            self.copy_member(max(slots, key=self._losses.__getitem__), self._elite)
        self.copy_member(self._elite, min(slots, key=self._losses.__getitem__))

    def propose(self, index: int) -> list[int]:
        return self.scale(self._members[self._queue[index]])

    def learn(self, index: int, loss: int) -> None:
        self._losses[self._queue[index]] = loss
        if self._told != 0:
            return
        self.keep_elite()
        if self._generation < self._config.generations:
            self.breed()
            return
        self._sum = self.add(self.scale(self._members[self._elite]))
        self._steps += 1
        self.populate()
