"""Twin of csrc/paper_fitness.c. Equation numbers are those of Oliker, Furst and Maimon (1992)."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from pydgann.core.pure.distributed import Genotype, Run

Key = tuple[int, int, int]  # the error, a count of links, and a sum of distances


class RowLinks(NamedTuple):
    """The links into a genotype from its legal hidden sources, on one row."""

    inverse: int  # I
    tau: int
    disturbing: int  # Z
    desired: int  # R
    beta: int
    eta: int


def distance(total: int) -> int:
    return abs(2 * total + 1)


def doubled_bias(genes: Genotype) -> int:
    return genes[-1] - sum(genes[:-1])


def legal_sources(run: Run, unit: int) -> list[int]:
    """The hidden units that `unit` has no path to."""
    reached = {unit}
    for reader in run.order[: run.hidden]:
        if any(run.installed[reader][run.inputs + u] for u in reached if u < run.hidden):
            reached.add(reader)
    return [u for u in range(run.hidden) if u not in reached]


class Analysis:
    """Settles the network and inverts each unit in turn. It holds until the network changes."""

    def __init__(self, run: Run) -> None:
        self.run = run
        run.propagate(0, run.units)
        self.missed: list[list[int]] = [[]] * run.units
        for position, unit in enumerate(run.order):
            unchanged = run.table.columns[:]
            run.invert(position, run.units)
            self.missed[unit] = run.wrong_rows()
            run.table.columns = unchanged
        self.wrong_outputs = run.wrong_rows()
        self.wrong = reduce(or_, self.wrong_outputs)
        self.rows = run.table.set_rows(self.wrong)
        self.errors = run.table.bits(sum(self.wrong_outputs))  # E, for each row
        self.inverted_errors = [run.table.bits(sum(missed)) for missed in self.missed]  # E with a tilde
        self.is_on = [run.table.bits(run.column(unit)) for unit in range(run.units)]

    def is_effective(self, unit: int, row: int) -> bool:
        return self.inverted_errors[unit][row] < self.errors[row]

    def sums(self, genes: Genotype) -> list[tuple[int, int]]:
        """Each wrong row, with the genotype's sum over sources of +-1."""
        sums, bias = self.run.table.sums(genes[:-1], 0), doubled_bias(genes)
        return [(row, bias + 2 * sums[row]) for row in self.rows]

    def inverted_sum(self, genes: Genotype, row: int, source: int, total: int) -> int:
        weight = genes[self.run.inputs + source]
        return total - 2 * weight if self.is_on[source][row] else total + 2 * weight

    def internal_links(self, genes: Genotype) -> tuple[int, int]:
        """S, and the least of their weights."""
        weights = [abs(weight) for weight in genes[self.run.inputs : -1] if weight]
        return len(weights), min(weights, default=0)

    def row_links(self, unit: int, legal: list[int], genes: Genotype, row: int, total: int) -> RowLinks:
        inverse, desired, disturbing = [], [], []
        for source in legal:
            other = self.inverted_sum(genes, row, source, total)
            if (other >= 0) != (total >= 0):
                inverse.append(distance(other))
            elif not self.is_effective(source, row):
                desired.append(distance(other))
            elif (weight := genes[self.run.inputs + source]) and unit < self.run.hidden:
                disturbing.append(abs(weight))
        beta = distance(total)
        eta = min(disturbing or [beta, *desired])
        return RowLinks(len(inverse), min(inverse, default=0), len(disturbing), len(desired), beta, eta)

    def flips(self, unit: int, genes: Genotype) -> int:
        return self.run.table.fire(genes[:-1], doubled_bias(genes) >> 1) ^ self.run.column(unit)

    def trial_errors(self, unit: int, genes: Genotype) -> int:
        flips = self.flips(unit, genes)
        outputs = zip(self.wrong_outputs, self.missed[unit], strict=True)
        return sum((wrong ^ (wrong ^ missed) & flips).bit_count() for wrong, missed in outputs)

    def score(self, unit: int, legal: list[int], genes: Genotype, stalled: bool) -> tuple[Key, int]:
        """The genotype's key, and its total of disturbing links."""
        internal, lightest = self.internal_links(genes)
        count = distances = disturbing = 0
        for row, total in self.sums(genes):
            flips = (total >= 0) != self.is_on[unit][row]
            change = self.inverted_errors[unit][row] - self.errors[row]
            relaxed = stalled and change == 0
            if change < 0:  # equations 14 and 11
                links = self.row_links(unit, legal, genes, row, total)
                disturbing += links.disturbing
                count += len(legal) - links.inverse if flips else links.disturbing or links.desired
                distances += links.beta if flips else links.eta
            elif flips:  # equation 13
                count += 0 if relaxed else self.run.hidden
            elif relaxed:  # equation 12, in its three cases
                distances += self.row_links(unit, legal, genes, row, total).eta
            elif unit < self.run.hidden:
                count += internal
                distances += lightest
            else:
                links = self.row_links(unit, legal, genes, row, total)
                count += links.inverse
                distances += links.tau
        return (self.trial_errors(unit, genes), count, distances), disturbing

    def inverse_links(self, genes: Genotype) -> set[tuple[int, int]]:
        """(row, source) for each."""
        return {
            (row, source)
            for row, total in self.sums(genes)
            for source in range(self.run.hidden)
            if (self.inverted_sum(genes, row, source, total) >= 0) != (total >= 0)
        }

    def is_harmless(self, unit: int, genes: Genotype) -> bool:
        if self.flips(unit, genes):
            return False
        old, new = self.inverse_links(self.run.installed[unit]), self.inverse_links(genes)
        if any(self.is_effective(unit, row) for row, _ in old - new):
            return False
        return not any(self.is_effective(u, row) and not self.is_effective(unit, row) for row, u in new - old)

    def energy(self) -> tuple[int, ...]:
        """F of equation 9."""
        idle_units = disturbing = other_links = distances = 0
        for unit, genes in enumerate(self.run.installed):
            legal, (internal, lightest) = legal_sources(self.run, unit), self.internal_links(genes)
            for row, total in self.sums(genes):
                links = self.row_links(unit, legal, genes, row, total)
                if self.is_effective(unit, row):
                    disturbing += links.disturbing
                    other_links += 0 if links.disturbing else links.desired
                    distances += links.eta
                elif unit < self.run.hidden:
                    idle_units += 1
                    other_links += internal
                    distances += lightest
                else:
                    other_links += links.inverse
                    distances += links.tau
        return sum(self.errors), idle_units, disturbing, other_links, distances
