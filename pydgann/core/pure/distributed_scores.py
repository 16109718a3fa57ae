"""Twin of csrc/distributed_scores.c."""

from itertools import accumulate, compress

from pydgann.core.arithmetic import clamp_all
from pydgann.core.distributed import SCORE_MARGIN, BitTable, Config
from pydgann.core.network import Activation
from pydgann.core.pure import improve
from pydgann.core.pure.distributed import Run
from pydgann.core.pure.improve import COST_LIMIT, DELTAS, MAX_DELTA, Move, Subproblem

MAX_SLOPE = 16
BINS = MAX_SLOPE + 2 * MAX_DELTA
TRIALS = 4
TRIAL_WEIGHT = 3
TRIAL_LINKS = 3
ROW_DRAWS = 32
LIVE_MOVES = 2
IDLE_MOVES = 5
OUTPUT_MOVES = 4


def hinge(shortfall: int) -> int:
    if shortfall <= 0:
        return 0
    slope = shortfall if shortfall < MAX_SLOPE else MAX_SLOPE
    return slope * (2 * shortfall - slope + 1) >> 1


class ScoresRun(Run):
    output_activation = Activation.LINEAR

    def __init__(self, table: BitTable, config: Config) -> None:
        super().__init__(table, config)
        self.trials = 0
        self.classes = [(table.row(row)[self.inputs :] + b"\1").index(1) for row in range(table.rows)]
        self.scores = [[0] * table.rows for _ in range(max(self.outputs, 2))]
        self.propagate(0, self.hidden)
        self.update_scores(0, self.outputs)
        self.record(self.wrong_row_count())

    def update_scores(self, start: int, stop: int) -> None:
        self.scores[start:stop] = [self.sums(self.hidden + output) for output in range(start, stop)]
        self.truths = [self.scores[k][row] for row, k in enumerate(self.classes)]

    def readings(self, unit: int) -> list[int]:
        """The weight with which each output reads a hidden unit."""
        return [genes[self.inputs + unit] for genes in self.installed[self.hidden :]]

    def is_live(self, unit: int) -> bool:
        return unit >= self.hidden or any(self.readings(unit))

    def prices(self, visited: int) -> list[int]:
        links = (len(genes) - genes.count(0) for genes in self.installed[: self.hidden])
        prices = [2 * self.price] * self.inputs + [min(2 + count, 255) * self.price for count in links]
        for unit, genes in enumerate(self.installed):
            if unit != visited and self.is_live(unit):
                for source in compress(range(self.sources), genes):
                    prices[source] = self.price
        return prices

    def find_costs(self, weights: list[int], column: int) -> list[int]:
        """The costs of a hidden unit that is on where `column` is, and that is read with these weights."""
        weights = weights + [0] * (len(self.scores) - self.outputs)
        true_weights, is_on = [weights[k] for k in self.classes], self.table.bits(column)
        costs = [0] * self.table.rows
        for weight, scores in zip(weights, self.scores, strict=True):
            for row, true_weight in enumerate(true_weights):
                if change := weight - true_weight:
                    off = SCORE_MARGIN + scores[row] - self.truths[row] - is_on[row] * change
                    if off > 0 or off + change > 0:
                        costs[row] += hinge(off + change) - hinge(off)
        return clamp_all(costs, COST_LIMIT)

    def draw_unit(self, unit: int, costs: list[int]) -> None:
        row = min((self.random.below(len(costs)) for _ in range(1 + ROW_DRAWS)), key=costs.__getitem__)
        genes = self.installed[unit] = self.blank()
        for _ in range(TRIAL_LINKS):
            source = self.random.below(self.inputs)
            genes[source] = 2 * self.table.bits(self.table.columns[source])[row] - 1
        self.biases[unit] = -genes.count(1)

    def visit_hidden(self, unit: int) -> None:
        live = self.is_live(unit)
        if not live and self.trials == TRIALS:
            return
        prices, weights = self.prices(unit), self.readings(unit)
        if live:
            problem = Subproblem(unit, self.inputs, prices, 1, self.find_costs(weights, self.column(unit)))
            improve.breed(self, problem)
        else:
            trial = self.random.below(self.outputs)
            weights[trial] = TRIAL_WEIGHT if self.random.below(2) else -TRIAL_WEIGHT
            self.trials += 1
            costs = self.find_costs(weights, 0)
            self.draw_unit(unit, costs)
            problem = Subproblem(unit, self.inputs, [price >> 1 for price in prices], 1, costs)
        improve.local_search(self, problem, LIVE_MOVES if live else IDLE_MOVES)
        self.propagate(unit, unit + 1)
        if live:
            self.update_scores(0, self.outputs)

    def tally_slopes(self, output: int) -> list[int]:
        tallies, top = [0] * BINS, BINS - 1
        rivals = self.scores[:output] + self.scores[output + 1 :]
        rows = zip(self.classes, self.scores[output], self.truths, self.table.by_row(), strict=True)
        for row, (true_class, score, truth, sources) in enumerate(rows):
            lead = truth - SCORE_MARGIN
            if true_class != output:
                if (bin_index := score - lead + MAX_DELTA) > 0:
                    tallies[bin_index if bin_index < top else top] += sources
                continue
            for scores in rivals:
                if (bin_index := MAX_SLOPE - 1 + MAX_DELTA - scores[row] + lead) < top:
                    tallies[max(bin_index, 0)] += sources
                    tallies[top] -= sources
        return tallies

    def visit_output(self, unit: int) -> None:
        output, problem = unit - self.hidden, Subproblem(unit, self.sources, self.prices(unit), 1)
        for _ in range(OUTPUT_MOVES):
            best, tallies = Move(self, problem, sideways=False), self.tally_slopes(output)
            slopes = (
                sum(
                    max(0, min(bin_index + t - 2 * MAX_DELTA, MAX_SLOPE)) * tally
                    for bin_index, tally in enumerate(tallies)
                )
                for t in range(1, DELTAS)
            )
            everywhere, *on = self.table.by_source(accumulate(slopes, initial=0))
            for source in range(self.sources):
                best.consider(source, everywhere, on[source])
            if best.make() == 0:
                return
            self.update_scores(output, output + 1)

    def wrong_row_count(self) -> int:
        rows = zip(self.classes, zip(*self.scores, strict=True), strict=True)
        return sum(scores.index(max(scores)) != true_class for true_class, scores in rows)

    def visit(self) -> None:
        (self.visit_hidden if self.turn < self.hidden else self.visit_output)(self.turn)
        if self.turn + 1 == self.units:
            self.trials = 0
            self.record(self.wrong_row_count())
