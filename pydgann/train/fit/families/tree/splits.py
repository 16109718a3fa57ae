"""Finding the best split of some rows. A set of rows is a big integer, which one popcount counts."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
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

Counts = list[list[int]]  # for each group of rows, how many of them each of several splits puts on one side
Merit = Callable[[Counts, Sequence[int]], list[float]]  # of each split, given the groups' sizes too

_FAR = 2**32
_MISSING = -2 * _FAR  # below any key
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
        self._keys: dict[int, list[int]] = {}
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
        features = self._encoding.features
        counts = [list(map(int.bit_count, map(group.__and__, self._screens))) for group in groups]
        merits, found, screened = merit(counts, totals), [], []
        for column, span in self._by_column.items():
            if column in self._categorical:
                found.append(
                    self._best_categories(
                        features[span], [own[span] for own in counts], merits[span], totals, merit
                    )
                )
            else:
                screened.append((max(merits[span]), column))
        listed = [list(members(group)) for group in groups] if screened else []
        for _, column in nlargest(self._rows.task.tuning.searched_columns, screened):
            found += self._best_threshold(column, listed, merit)
        if not found:
            return None
        score, chosen = max(found, key=itemgetter(0))
        return score, Rule(chosen, self.rows_on(chosen))

    @cached_property
    def _screens(self) -> list[int]:
        """The rows for which each binary feature is on."""
        self._encode(self._encoding.features)
        return list(map(self._on.__getitem__, self._encoding.features))

    @cached_property
    def _by_column(self) -> dict[int, slice]:
        """Where each column's features lie."""
        columns = [feature.column for feature in self._encoding.features]
        return {
            column: slice(bisect_left(columns, column), bisect_left(columns, column + 1))
            for column in columns
        }

    def _encode(self, features: Sequence[Feature]) -> None:
        if new := tuple(feature for feature in features if feature not in self._on):
            encoding = replace(self._encoding, features=new, error_codes=())
            cells, count = (
                low_bytes(encoder(encoding, self._rows.backend).encode(self._rows.readings)),
                len(self._rows),
            )
            self._on.update((f, as_bitset(cells[n * count : (n + 1) * count])) for n, f in enumerate(new))

    def _best_categories(
        self, features: Sequence[Feature], counts: Counts, alone: list[float], totals: list[int], merit: Merit
    ) -> tuple[float, tuple[Feature, ...]]:
        """The best single category, or where a node holds a set, the best that greedy additions reach."""
        score = max(alone)
        chosen = [alone.index(score)]
        limit = self._layout.value_bits if self._layout.test == "categories" else 0
        can_join = len(features) > 3 and max(feature.centre for feature in features) < limit
        while can_join and (left := [n for n in range(len(features)) if n not in chosen]):
            sides = [sum(map(own.__getitem__, chosen)) for own in counts]
            joined = merit(
                [[side + own[n] for n in left] for side, own in zip(sides, counts, strict=True)], totals
            )
            if max(joined) <= score:
                break
            score = max(joined)
            chosen.append(left[joined.index(score)])
        return score, tuple(features[n] for n in sorted(chosen))

    def _best_threshold(
        self, column: int, groups: list[list[int]], merit: Merit
    ) -> list[tuple[float, tuple[Feature, ...]]]:
        """Missing readings go to the side that suits them, or if there are none, to the median's."""
        keys = self._coarse_keys(column)
        ranked = [sorted(map(keys.__getitem__, group)) for group in groups]
        missing = [bisect_left(own, -_FAR) for own in ranked]  # they sort first
        values, totals = sorted(set().union(*ranked) - {_MISSING}), list(map(len, groups))

        def best_of(places: range) -> tuple[float, int, bool]:
            """Its merit, its place among the values, and whether the missing readings go above it."""
            cuts = values[places.start : places.stop : places.step]
            below = [list(map(partial(bisect_left, own), cuts)) for own in ranked]
            score, at = max(zip(merit(below, totals), places, strict=True))
            if not any(missing):
                return score, at, values[at] <= self._median(column)
            present = [[n - skipped for n in own] for own, skipped in zip(below, missing, strict=True)]
            return max((score, at, False), (*max(zip(merit(present, totals), places, strict=True)), True))

        # Merit changes little between neighbouring values, so each round narrows in on the last one's best.
        start, stop, stride, best = 1, len(values), 0, (-math.inf, 0, False)
        if stop < 2:
            return []
        while stride != 1:
            stride = math.ceil((stop - start) / self._rows.task.tuning.thresholds_at_once)
            best = max(best, best_of(range(start, stop, stride)))
            start, stop = max(1, best[1] - stride + 1), min(len(values), best[1] + stride)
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

    def _coarse_keys(self, column: int) -> list[int]:
        """Each row's key, less the bits that a node cannot hold, or _MISSING if its reading is missing."""
        if column not in self._keys:
            words, dropped = self._rows.readings.column(column), self._dropped_bits
            if self._is_float:
                self._keys[column] = [
                    flipped(w) >> dropped if w & 0x7FFFFFFF < INFINITY else _MISSING for w in words
                ]
            else:
                missing, most = self._encoding.missing_word, (1 << self._layout.value_bits - 1) - 1
                self._keys[column] = [_MISSING if w == missing else clamp(w >> dropped, most) for w in words]
        return self._keys[column]

    def _median(self, column: int) -> int:
        if column not in self._medians:
            present = sorted(key for key in self._coarse_keys(column) if key != _MISSING)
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
