"""Twin of csrc/distributed_paper.c."""

from collections.abc import Iterable
from itertools import cycle

from pydgann.core.arithmetic import clamp
from pydgann.core.distributed import BitTable, Config, Rules, paper_bias
from pydgann.core.pure import pool
from pydgann.core.pure.distributed import Genotype, Run
from pydgann.core.pure.paper_fitness import Analysis, doubled_bias, legal_sources

LARGEST_STEP = 6
ISOLATION_PERIOD = 10
STALL_AGE = 3


class PaperRun(Run):
    analysis: Analysis
    ages: list[int]

    def __init__(self, table: BitTable, config: Config) -> None:
        super().__init__(table, config)
        self.restricted = config.rules == Rules.RESTRICTED
        self.candidates: dict[int, tuple[int, Genotype]] = {}  # by unit: the errors, and the genes
        for genes, bias in zip(self.installed, self.biases, strict=True):
            genes[-1] = paper_bias(genes[:-1], bias)
        self.begin(keep_network=config.start is not None)

    def nonzero(self, limit: int) -> int:
        value = self.random.below(2 * limit) - limit
        return value + (value >= 0)

    def readable(self, legal: Iterable[int]) -> list[int]:
        """The inputs, and these hidden units, as sources."""
        return [*range(self.inputs), *(self.inputs + u for u in legal)]

    def draw_genotype(self, legal: Iterable[int]) -> Genotype:
        genes = self.blank()
        for j in self.readable(legal):
            genes[j] = self.random.below(2) and self.nonzero(self.weight_limit)
        genes[-1] = self.random.within(self.weight_limit)
        return genes

    def update_graph(self) -> None:
        self.biases = [doubled_bias(genes) >> 1 for genes in self.installed]
        reads = [{u for u in range(self.hidden) if genes[self.inputs + u]} for genes in self.installed]
        placed: list[int] = []
        turns = cycle(range(self.hidden))
        while len(placed) < self.hidden:
            unit = next(turns)
            if unit not in placed and reads[unit].issubset(placed):
                placed.append(unit)
        self.order[: self.hidden] = placed
        self.live = set(range(self.hidden, self.units))
        for unit in reversed(self.order):
            if unit in self.live:
                self.live |= reads[unit]

    def select_parent(self, unit: int) -> Genotype:
        if self.random.below(100) + 100 < self.config.pressure:
            return pool.tournament(self, unit)
        return self.pools[unit][self.random.below(self.config.pool)]

    def mutated(self, parent: Genotype, places: list[int]) -> Genotype:
        genes = self.blank()
        for j in places:
            mutates = self.random.below(1000) < self.config.mutation
            genes[j] = (
                clamp(parent[j] + self.nonzero(LARGEST_STEP), self.weight_limit) if mutates else parent[j]
            )
        return genes

    def breed(self, unit: int, legal: list[int]) -> list[Genotype]:
        size = self.config.pool
        if not self.pools[unit]:
            return [self.draw_genotype(legal) for _ in range(size)]
        children: list[Genotype] = []
        while len(children) < size:
            children += pool.cross(self, self.select_parent(unit), self.select_parent(unit))
        places = [*self.readable(legal), self.sources]
        brood = [self.mutated(child, places) for child in children[:size]]
        brood[self.random.below(size)] = self.installed[unit][:]
        return brood

    def find_candidate(self, unit: int) -> None:
        legal, installed = legal_sources(self, unit), self.installed[unit]
        stalled = not self.restricted and self.ages[unit] >= STALL_AGE
        brood = self.breed(unit, legal)
        scores = [self.analysis.score(unit, legal, genes, stalled) for genes in brood]
        own_key, own_disturbing = self.analysis.score(unit, legal, installed, stalled)
        for slot in pool.replace(self, unit, brood, [key for key, _ in scores]):
            genes, (key, disturbing) = brood[slot], scores[slot]
            if key > own_key or (self.restricted and key == own_key):
                return
            if key[0] == own_key[0]:
                if disturbing > own_disturbing or genes == installed:
                    continue
                if self.restricted and not self.analysis.is_harmless(unit, genes):
                    continue
            self.candidates[unit] = key[0], genes[:]
            return

    def pick(self, choices: Iterable[int]) -> int | None:
        picked = None
        for seen, choice in enumerate(choices, 1):
            if self.random.below(seen) == 0:
                picked = choice
        return picked

    def install(self, unit: int, genes: Genotype) -> bool:
        """Returns whether a connection came or went."""
        old, self.installed[unit] = self.installed[unit], genes
        self.update_graph()
        return list(map(bool, old[:-1])) != list(map(bool, genes[:-1]))

    def install_restricted(self, unit: int, genes: Genotype) -> None:
        old, energy = self.installed[unit], self.energy()
        self.install(unit, genes)
        if Analysis(self).energy() >= energy:
            self.install(unit, old)

    def install_candidates(self) -> None:
        fewest = min((errors for errors, _ in self.candidates.values()), default=0)
        tied = {unit: genes for unit, (errors, genes) in self.candidates.items() if errors == fewest}
        self.candidates = {}
        while (unit := self.pick(tied)) is not None:
            if self.restricted:
                self.install_restricted(unit, tied[unit])
                return
            if self.install(unit, tied.pop(unit)) or fewest <= self.config.desired_errors:
                return

    def rewire(self, unit: int) -> None:
        sources = self.readable(legal_sources(self, unit))
        genes = [weight and self.nonzero(self.weight_limit) for weight in self.installed[unit][:-1]]
        if self.random.below(10) == 0:
            added, dropped = (
                self.pick(j for j in sources if not genes[j]),
                self.pick(j for j in sources if genes[j]),
            )
            if added is not None:
                genes[added] = self.nonzero(self.weight_limit)
                if dropped is not None:
                    genes[dropped] = 0
        self.install(unit, [*genes, self.random.within(self.weight_limit)])

    def analyse_and_age(self) -> None:
        old = self.analysis
        self.analysis = new = Analysis(self)
        for unit in range(self.units):
            same = old.wrong == new.wrong and all(old.is_on[unit][r] == new.is_on[unit][r] for r in new.rows)
            self.ages[unit] = self.ages[unit] + 1 if same else 0
        self.record(self.count_errors())

    def begin(self, keep_network: bool) -> None:
        if not keep_network:
            self.installed = [self.draw_genotype(range(min(unit, self.hidden))) for unit in range(self.units)]
        self.update_graph()
        self.analysis = Analysis(self)
        self.record(self.count_errors())
        self.pools = [[] for _ in range(self.units)]
        self.ages, self.isolated = [0] * self.units, [0] * self.hidden
        self.lowest_errors, self.age = self.errors, 0

    def close_iteration(self) -> None:
        self.install_candidates()
        for unit in range(0 if self.restricted else self.hidden):
            self.isolated[unit] = 0 if unit in self.live else self.isolated[unit] + 1
            if self.isolated[unit] == ISOLATION_PERIOD:
                self.isolated[unit] = 0
                self.rewire(unit)
        self.analyse_and_age()
        self.age += 1
        if self.errors < self.lowest_errors:
            self.lowest_errors, self.age = self.errors, 0
        elif self.age == self.config.patience:
            self.begin(keep_network=False)

    def visit(self) -> None:
        if self.turn in self.live:
            self.find_candidate(self.turn)
        if self.turn + 1 == self.units:
            self.close_iteration()

    def energy(self) -> tuple[int, ...]:
        return self.analysis.energy()
