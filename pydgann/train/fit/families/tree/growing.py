"""Growing a tree by Gini impurity, pruning it optimally, and then alternating optimisation of its splits."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from operator import mul, sub

from pydgann.core.arithmetic import dot
from pydgann.train.fit.families.tree.splits import Counts, Rule, Splitter
from pydgann.train.fit.tuning import Tuning
from pydgann.train.workers import Checkpoint


@dataclass(frozen=True)
class Leaf:
    counts: tuple[int, ...]  # of each class's training rows

    @property
    def answer(self) -> int:
        """As `scores` pick it: the first largest, except that a lone score of 0 picks the second of two."""
        return (
            int(self.counts[1] >= self.counts[0])
            if len(self.counts) == 2
            else self.counts.index(max(self.counts))
        )

    def scores(self, top: int) -> tuple[int, ...]:
        """Each class's share, out of `top`, and less sure for a small leaf. Two classes have one score."""
        counts, total = self.counts, sum(self.counts) + 2
        if len(counts) == 2:
            return (top * (counts[1] - counts[0]) // total,)
        return tuple(top * n // total + (label == self.answer) for label, n in enumerate(counts))

    def right_on(self, rows: Splitter) -> int:
        return rows.classes[self.answer]


@dataclass(frozen=True)
class Branch:
    rule: Rule
    off: "Subtree"
    on: "Subtree"

    def right_on(self, rows: Splitter) -> int:
        """The rows that would get their class if they started here."""
        on = rows.rows_on(self.rule.features)
        return self.on.right_on(rows) & on | self.off.right_on(rows) & ~on


Subtree = Leaf | Branch


def errors(tree: Subtree, rows: Splitter) -> int:
    return (rows.all_rows & ~tree.right_on(rows)).bit_count()


def _purity(counts: Counts, totals: Sequence[int]) -> list[float]:
    """The number of rows less the Gini impurity of the two sides."""
    rows, squared, by_split = sum(totals), dot(totals, totals), list(zip(*counts, strict=True))
    sizes = map(sum, by_split)
    squares = map(sum, zip(*(map(mul, own, own) for own in counts), strict=True))
    products = map(
        sum, zip(*(map(total.__mul__, own) for total, own in zip(totals, counts, strict=True)), strict=True)
    )
    return [
        square / (size or 1) + (squared - 2 * product + square) / (rows - size or 1)
        for size, square, product in zip(sizes, squares, products, strict=True)
    ]


def _agreement(counts: Counts, totals: Sequence[int]) -> list[float]:
    """How many rows of two groups go their own way, if each side is given to one group."""
    first, second = totals
    return [max(second + lead, first - lead) for lead in map(sub, *counts)]


class Grower:
    """Grows more splits than can be kept, since one that gains nothing may lead to one that does."""

    def __init__(self, rows: Splitter, most_splits: int, tuning: Tuning, checkpoint: Checkpoint) -> None:
        self._rows, self._most, self._tuning, self._checkpoint = rows, most_splits, tuning, checkpoint
        self._least_gain = 1 + rows.all_rows.bit_length() // tuning.rows_per_tree_gain
        self._subtrees = self._best_subtrees(self._grown(), rows.all_rows)

    def pruned(self, size: int) -> Subtree:
        """The subtree of at most `size` splits that has the fewest training errors."""
        return self._subtrees[min(size, len(self._subtrees) - 1)][1]

    def optimised(self, size: int) -> Subtree:
        """That subtree, after each split has been chosen again to suit the subtrees below it."""
        tree, everything = self.pruned(size), self._rows.all_rows
        for _ in range(self._tuning.tree_passes):
            before, tree = tree, self._improved(tree, everything)
            if tree == before:
                break
        return self._best_subtrees(tree, everything)[-1][1]

    def _leaf(self, rows: int) -> Leaf:
        return Leaf(tuple([(rows & members).bit_count() for members in self._rows.classes]))

    def _grown(self) -> Subtree:
        """Best first: the split that gains the most is made next."""
        rules: dict[int, Rule] = {}  # by the rows that they split
        waiting: list[tuple[float, int, int, Rule]] = []
        order = count()

        def offer(rows: int) -> None:
            self._checkpoint()
            counts = self._leaf(rows).counts
            if sum(counts) - max(counts) < self._least_gain:
                return
            if found := self._rows.best([rows & members for members in self._rows.classes], _purity):
                purity, rule = found
                if rows & rule.rows not in (0, rows):
                    heapq.heappush(
                        waiting, (dot(counts, counts) / sum(counts) - purity, next(order), rows, rule)
                    )

        def built(rows: int) -> Subtree:
            rule = rules.get(rows)
            return (
                Branch(rule, built(rows & ~rule.rows), built(rows & rule.rows)) if rule else self._leaf(rows)
            )

        offer(self._rows.all_rows)
        while waiting and len(rules) < min(self._tuning.tree_surplus * self._most, self._tuning.most_splits):
            _, _, rows, rules[rows] = heapq.heappop(waiting)
            offer(rows & ~rules[rows].rows)
            offer(rows & rules[rows].rows)
        return built(self._rows.all_rows)

    def _best_subtrees(self, tree: Subtree, rows: int) -> list[tuple[int, Subtree]]:
        """For 0 splits, 1 and so on, the fewest errors and the subtree that has them."""
        leaf = self._leaf(rows)
        best: list[tuple[int, Subtree]] = [(sum(leaf.counts) - max(leaf.counts), leaf)]
        if isinstance(tree, Leaf):
            return best
        offs = self._best_subtrees(tree.off, rows & ~tree.rule.rows)
        ons = self._best_subtrees(tree.on, rows & tree.rule.rows)
        if rows & tree.rule.rows in (0, rows):
            return ons if rows & tree.rule.rows else offs
        for size in range(min(len(offs) + len(ons) - 1, self._most)):
            shares = range(max(0, size - len(ons) + 1), min(size + 1, len(offs)))
            wrong, n = min([(offs[n][0] + ons[size - n][0], n) for n in shares])
            best.append(
                (wrong, Branch(tree.rule, offs[n][1], ons[size - n][1])) if wrong < best[-1][0] else best[-1]
            )
        return best

    def _improved(self, tree: Subtree, rows: int) -> Subtree:
        """Only the rows that one subtree gets right and the other wrong care which way a split sends them."""
        if isinstance(tree, Leaf):
            return self._leaf(rows) if rows else tree
        self._checkpoint()
        rule, (off, on) = tree.rule, (tree.off, tree.on)
        right_off, right_on = off.right_on(self._rows) & rows, on.right_on(self._rows) & rows
        wants_off, wants_on = right_off & ~right_on, right_on & ~right_off

        def pleased(sent_on: int) -> int:
            return (wants_on & sent_on | wants_off & ~sent_on).bit_count()

        if pleased(rule.rows) < (wants_off | wants_on).bit_count():
            found = self._rows.best([wants_off, wants_on], _agreement)
            if found and found[0] >= pleased(rule.rows) + self._tuning.least_tree_gain:
                rule = found[1]
                if pleased(rule.rows) < pleased(~rule.rows):
                    off, on = on, off
        return Branch(rule, self._improved(off, rows & ~rule.rows), self._improved(on, rows & rule.rows))
