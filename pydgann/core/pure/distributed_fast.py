"""Twin of csrc/distributed_fast.c."""

from itertools import chain

from pydgann.core.arithmetic import clamp_all, luby
from pydgann.core.distributed import MAX_WEIGHT, BitTable, Config
from pydgann.core.pure import improve
from pydgann.core.pure.distributed import Genotype, Run
from pydgann.core.pure.improve import COST_LIMIT, WIDEST_RAMP, Subproblem

OUTPUT_RAMP = 4
MOVES = 3
FIRST_WEIGHT = 2
USUAL_LIMIT = 7
EMPHASIS = 8
RESTART_UNIT = 512


class FastRun(Run):
    def __init__(self, table: BitTable, config: Config) -> None:
        super().__init__(table, config)
        self.restarts = 0
        self.begin(keep_network=config.start is not None)
        self.record(self.count_errors(), self.network_size())

    def sources_of(self, unit: int) -> int:
        return min(self.inputs + unit, self.sources)

    def add_losses(self, costs: list[int], sign: int) -> list[int]:
        for output, pulls in enumerate(self.pulls, self.hidden):
            for row, total in enumerate(self.sums(output)):
                pull = pulls[row]
                steps = total + (1 if pull > 0 else OUTPUT_RAMP)
                if steps > 0:
                    costs[row] += sign * pull * (steps if steps < OUTPUT_RAMP else OUTPUT_RAMP)
        return costs

    def find_costs(self, unit: int) -> list[int]:
        costs = self.add_losses([0] * self.table.rows, -1)
        self.invert(unit, self.hidden)
        changes = zip(self.add_losses(costs, 1), self.table.bits(self.column(unit)), strict=True)
        return clamp_all([change if is_on else -change for change, is_on in changes], COST_LIMIT)

    def draw_genes(self, unit: int, limit: int) -> Genotype:
        genes = [self.random.within(min(limit, self.weight_limit)) for _ in range(self.sources_of(unit))]
        return genes + self.blank()[len(genes) :]

    def draw_unit(self, unit: int) -> None:
        self.installed[unit] = self.draw_genes(unit, FIRST_WEIGHT)
        self.biases[unit] = -sum(self.installed[unit]) >> 1

    def begin(self, keep_network: bool) -> None:
        trailing_ones = (self.restarts ^ self.restarts + 1).bit_length() - 1
        limit = MAX_WEIGHT if keep_network or not self.hidden else (USUAL_LIMIT + 1 << trailing_ones) - 1
        self.weight_limit = min(limit, self.config.weight_limit)
        self.age = 0
        for unit in range(self.units):
            if not keep_network:
                self.draw_unit(unit)
            self.pools[unit] = [self.draw_genes(unit, USUAL_LIMIT) for _ in range(self.config.pool)]
        # For each output: each row's emphasis, negated where the output should be on.
        self.pulls = [
            [
                EMPHASIS if state == 1 else -EMPHASIS if state else 0
                for state in self.table.bits(matters + wanted)
            ]
            for matters, wanted in zip(self.matters, self.wanted, strict=True)
        ]
        self.propagate(0, self.units)

    def reweight(self) -> None:
        for pulls, wrong in zip(self.pulls, self.wrong_rows(), strict=True):
            for row in self.table.set_rows(wrong):
                pulls[row] += EMPHASIS if pulls[row] > 0 else -EMPHASIS
            if self.age % 4 == 0:
                pulls[:] = [p - (p - 1 >> 3) if p > 0 else p and p + (-p - 1 >> 3) for p in pulls]

    def network_size(self) -> int:
        weights = list(filter(None, chain.from_iterable(self.installed)))
        return min(len(weights), 0xFFFF) << 16 | min(sum(map(abs, weights)), 0xFFFF)

    def close_iteration(self) -> None:
        self.record(self.count_errors(), self.network_size())
        self.age += 1
        if self.shrinking:
            price = self.price
            self.price = (
                price - (price + 7 >> 3) if self.errors else min(price + (price >> 2) + 1, COST_LIMIT)
            )
        elif self.age >= RESTART_UNIT * luby(self.restarts):
            self.restarts += 1
            self.begin(keep_network=False)
            return
        self.reweight()

    def visit(self) -> None:
        is_hidden = self.turn < self.hidden
        unit = self.hidden - 1 - self.turn if is_hidden else self.turn
        ramp = WIDEST_RAMP - 3 + (self.age // 32 + 1) % 4 if is_hidden else OUTPUT_RAMP
        costs = self.find_costs(unit) if is_hidden else self.pulls[unit - self.hidden]
        if is_hidden and not any(costs) and self.random.below(8) == 0:
            self.draw_unit(unit)
        else:
            problem = Subproblem(unit, self.sources_of(unit), [self.price] * self.sources, ramp, costs)
            improve.breed(self, problem)
            improve.local_search(self, problem, MOVES)
        self.propagate(unit, self.hidden if is_hidden else unit + 1)
        if unit + 1 == self.units:
            self.close_iteration()
