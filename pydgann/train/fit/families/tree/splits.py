"""Finding the best split of some rows. A set of rows is a big integer, which one popcount counts."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from itertools import compress
from operator import itemgetter

from pydgann.core.arithmetic import clamp
from pydgann.core.distributed import as_bitset, low_bytes
from pydgann.core.encoding import Encoding, Feature, InputType, encoder
from pydgann.core.keys import INFINITY, TINY, flipped, key_of, number_of, threshold_feature
from pydgann.export.c.text import signed_bits
from pydgann.export.c.tree import Layout
from pydgann.train.fit.rows import Rows

# How good a split is, from each group's count of rows on one side, and its count on both. Higher is better.
Merit = Callable[[Sequence[int], Sequence[int]], float]

_BITS = bytes.maketrans(b"01", b"\0\1")


@dataclass(frozen=True)
class Rule:
    """It is on for a row if one of its features is."""

    features: tuple[Feature, ...]
    rows: int  # the training rows for which it is on


def members(rows: int) -> Iterator[int]:
    marks = f"{rows:b}".encode().translate(_BITS)[::-1]
    return compress(range(len(marks)), marks)


class Splitter:
    """The binary features show which columns are promising, and those are then searched at every value."""

    def __init__(self, rows: Rows, encoding: Encoding, categorical: Collection[int], layout: Layout) -> None:
        self._rows, self._encoding, self._categorical, self._layout = rows, encoding, categorical, layout
        self._is_float = encoding.input_type == InputType.FLOAT
        self._on: dict[Feature, int] = {}
        self._keys: dict[int, list[int | None]] = {}
        self._medians: dict[int, int] = {}
        self.all_rows, labels = (1 << len(rows)) - 1, bytes(map(int, rows.truth))
        tables = (
            bytes(label) + b"\1" + bytes(255 - label) for label in range(len(rows.task.answer.class_labels))
        )
        self.classes = [as_bitset(labels.translate(table)) for table in tables]

    def rows_on(self, features: Sequence[Feature]) -> int:
        """The rows for which one of the features is on."""
        self._encode(features)
        return sum(map(self._on.__getitem__, features))

    def best(self, groups: Sequence[int], merit: Merit) -> tuple[float, Rule] | None:
        """The rule that best tells these sets of rows apart, with its merit."""
        groups = [group for group in groups if group]
        totals = [group.bit_count() for group in groups]
        if len(groups) < 2:
            return None
        found, screened = [], []
        for column, features in self._by_column.items():
            counts = [
                [(on & group).bit_count() for group in groups] for on in map(self._on.__getitem__, features)
            ]
            if column in self._categorical:
                found.append(self._best_categories(features, counts, totals, merit))
            else:
                screened.append((max(merit(each, totals) for each in counts), column))
        listed = [list(members(group)) for group in groups] if screened else []
        for _, column in nlargest(self._rows.task.tuning.searched_columns, screened):
            found += self._best_threshold(column, listed, merit)
        if not found:
            return None
        score, chosen = max(found, key=itemgetter(0))
        return score, Rule(chosen, self.rows_on(chosen))

    @cached_property
    def _by_column(self) -> dict[int, list[Feature]]:
        self._encode(self._encoding.features)
        found: dict[int, list[Feature]] = {}
        for feature in self._encoding.features:
            found.setdefault(feature.column, []).append(feature)
        return found

    def _encode(self, features: Sequence[Feature]) -> None:
        if new := tuple(feature for feature in features if feature not in self._on):
            encoding = replace(self._encoding, features=new, error_codes=())
            cells, count = (
                low_bytes(encoder(encoding, self._rows.backend).encode(self._rows.readings)),
                len(self._rows),
            )
            self._on.update((f, as_bitset(cells[n * count : (n + 1) * count])) for n, f in enumerate(new))

    def _best_categories(
        self, features: list[Feature], counts: list[list[int]], totals: list[int], merit: Merit
    ) -> tuple[float, tuple[Feature, ...]]:
        """The best single category, or where a node holds a set, the best that greedy additions reach."""
        alone = [(merit(own, totals), n) for n, own in enumerate(counts)]
        score, first = max(alone, key=itemgetter(0))
        chosen, side = [first], counts[first]
        limit = self._layout.value_bits if self._layout.test == "categories" else 0
        left = [n for n, own in enumerate(counts) if n != first and any(own)]
        while left and max(feature.centre for feature in features) < limit:
            joined = ([a + b for a, b in zip(side, counts[n], strict=True)] for n in left)
            better, at, with_it = max((merit(each, totals), at, each) for at, each in enumerate(joined))
            if better <= score:
                break
            score, side = better, with_it
            chosen.append(left.pop(at))
        return score, tuple(features[n] for n in sorted(chosen))

    def _best_threshold(
        self, column: int, groups: list[list[int]], merit: Merit
    ) -> list[tuple[float, tuple[Feature, ...]]]:
        """Missing readings go to the side that suits them, or if there are none, to the median's."""
        keys = self._coarse_keys(column)
        ranked = [sorted(key for key in map(keys.__getitem__, group) if key is not None) for group in groups]
        totals = list(map(len, groups))
        missing = [total - len(own) for total, own in zip(totals, ranked, strict=True)]
        values = sorted(set().union(*ranked))

        def score(at: int) -> tuple[float, int, bool]:
            below = [bisect_left(own, values[at]) for own in ranked]
            if not any(missing):
                return merit(below, totals), at, values[at] <= self._median(column)
            with_missing = [a + b for a, b in zip(below, missing, strict=True)]
            return max((merit(below, totals), at, True), (merit(with_missing, totals), at, False))

        # Merit changes little between neighbouring values, so each round narrows in on the last one's best.
        start, stop, best = 1, len(values), None
        while start < stop:
            stride = math.ceil((stop - start) / self._rows.task.tuning.thresholds_at_once)
            best = max(
                [*map(score, range(start, stop, stride)), *([best] if best else [])], key=itemgetter(0)
            )
            start, stop = max(1, best[1] - stride + 1), min(len(values), best[1] + stride)
            if stride == 1:
                break
        if best is None:
            return []
        found, at, is_on_below = best
        key = self._between(values[at - 1], values[at])
        return [(found, (threshold_feature(self._encoding.input_type, column, key, is_on_below),))]

    def _between(self, low: int, high: int) -> int:
        """The key midway between two coarse keys, as near as a node can hold it."""
        dropped = self._dropped_bits
        if not self._is_float:
            return (low + high + 1) // 2 << dropped
        middle = key_of((number_of(low + 1 << dropped) + number_of(high << dropped)) / 2)
        key = max(low + 1, min((middle >> dropped - 1) + 1 >> 1, high)) << dropped
        tiny = (TINY >> dropped) + 1 << dropped
        return key if abs(key) >= tiny else tiny if high > 0 else -tiny

    def _coarse_keys(self, column: int) -> list[int | None]:
        """Each row's key, less the bits that a node cannot hold, or None if its reading is missing."""
        if column not in self._keys:
            words, dropped = self._rows.readings.column(column), self._dropped_bits
            if self._is_float:
                self._keys[column] = [
                    flipped(w) >> dropped if w & 0x7FFFFFFF < INFINITY else None for w in words
                ]
            else:
                missing, most = self._encoding.missing_word, (1 << self._layout.value_bits - 1) - 1
                self._keys[column] = [None if w == missing else clamp(w >> dropped, most) for w in words]
        return self._keys[column]

    def _median(self, column: int) -> int:
        if column not in self._medians:
            present = sorted(key for key in self._coarse_keys(column) if key is not None)
            self._medians[column] = present[len(present) // 2]
        return self._medians[column]

    @cached_property
    def _dropped_bits(self) -> int:
        """For integers, enough that the binary features' thresholds would fit, with room to spare."""
        if self._is_float:
            return self._layout.dropped_bits
        usual = [feature.centre << max(-feature.scale, 0) for feature in self._encoding.features]
        wanted = min(
            signed_bits(min(usual), max(usual)) + 2,
            16 if self._encoding.input_type == InputType.INT16 else 32,
        )
        return max(0, wanted - self._layout.value_bits)
