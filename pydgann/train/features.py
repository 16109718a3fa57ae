"""Choosing an encoding: which features a model is offered, and how each column is scaled."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from pydgann.checks import real_number
from pydgann.core.encoding import (
    FIXED_LIMIT,
    IF_ABOVE,
    IF_BELOW,
    IF_EQUAL,
    IF_MISSING,
    LINEAR_LIMIT,
    Encoding,
    Feature,
    InputType,
    logarithm,
)
from pydgann.core.network import HIDDEN_LIMIT, ONE
from pydgann.data.dataset import Dataset
from pydgann.data.sampling import spread
from pydgann.data.schema import Quantity

_CLAMP = 2 * ONE - 1  # leaves room beyond the usual range, which is about ONE wide
_SAMPLE_ROWS = 4096
_CENTRE_STEP = 256  # coarse centres take fewer bytes
_MOST_FEATURES = 4096
_LARGEST_TARGET = 1e100  # so that a squared error is still a float


@dataclass(frozen=True)
class Profile:
    """What is known about a column of numbers."""

    column: int
    input_type: InputType
    values: list[float]  # a sample of those that are present, sorted
    has_missing: bool = False
    can_be_missing: bool = True

    def quantile(self, share: float) -> float:
        return self.values[round(share * (len(self.values) - 1))]

    @property
    def varies(self) -> bool:
        return bool(self.values) and self.values[0] != self.values[-1]

    @cached_property
    def usual_width(self) -> float:
        """The range of the middle 99%, or less if a few wild values make up most of that."""
        distinct = Profile(self.column, self.input_type, sorted(set(self.values)))
        widths = (
            self.quantile(0.995) - self.quantile(0.005),
            4 * (distinct.quantile(0.9) - distinct.quantile(0.1)),
            self.values[-1] - self.values[0],
        )
        return min(filter(None, widths))

    @property
    def is_long_tailed(self) -> bool:
        """Whether one scale cannot serve both its usual values and its large ones."""
        low, median, high = self.quantile(0.1), self.quantile(0.5), self.quantile(0.99)
        is_skewed = high - median > 16 * (median - low) and len(set(self.values)) > 16
        return is_skewed or max(self.values[-1] - median, median - self.values[0]) > 4 * self.usual_width

    def scale_for(self, width: float, span: float, largest: float) -> int:
        """The scale that makes `width` about `span`, or the nearest at which `largest` does not saturate."""
        _, wanted = math.frexp(span / width * math.sqrt(0.5))
        return self.allowed(wanted, largest)

    def allowed(self, scale: int, largest: float) -> int:
        lowest, highest = self.input_type.scales
        return max(lowest, min(scale, highest, FIXED_LIMIT.bit_length() - 2 - math.frexp(largest)[1]))

    def scaled(self, width: float, span: float = ONE) -> Feature:
        """A feature that is 0 at about the median, and that `width` moves by about `span`."""
        median = self.quantile(0.5)
        scale = self.scale_for(width, span, abs(median) + width / 2)
        return Feature(self.column, scale, round(math.ldexp(median, scale) / _CENTRE_STEP) * _CENTRE_STEP)

    def logarithmic(self) -> Feature:
        """A feature that tells the small values apart, and holds the large ones too."""
        if not self.is_long_tailed:
            return self.scaled(self.usual_width)  # it stays where the logarithm is still linear
        median = self.quantile(0.5)
        origin = 0 if 0 <= self.quantile(0.01) <= median / 4 else median
        sizes = sorted(abs(value - origin) for value in self.values if value != origin)
        small, large = sizes[len(sizes) // 20], sizes[len(sizes) * 99 // 100]
        scale = self.scale_for(small, LINEAR_LIMIT / 4, abs(origin) + large)
        return Feature(self.column, scale, round(math.ldexp(origin, scale) / _CENTRE_STEP) * _CENTRE_STEP)

    def threshold(self, below: float, above: float) -> Feature:
        """A binary feature that tells two neighbouring values apart.

        It is off for a missing reading, so where one can occur, it is off at the median too. Thresholds share
        the column's scale where that is fine enough, since the C is then shorter.
        """
        size = max(abs(below), abs(above))
        scale = self.allowed(0, size)
        if self.input_type == InputType.FLOAT:
            scale = self.allowed(self.scaled(self.usual_width, 2 * ONE).scale, size)
            if (
                math.ldexp(size, scale) < 64 and math.ldexp(above - below, scale) < 2
            ):  # a small one, in decades
                scale = self.allowed(max(scale, self.scale_for(size, 256, size)), size)
        low, high = (int(math.ldexp(value, scale)) for value in (below, above))
        is_on_at_median = self.quantile(0.5) >= above and self.can_be_missing
        return Feature(
            self.column, scale, (low + high + 1) // 2, IF_BELOW if is_on_at_median else IF_EQUAL | IF_ABOVE
        )

    def thresholds(self, count: int) -> list[Feature]:
        """At about `count` quantiles."""
        values, distinct = self.values, sorted(set(self.values))
        cuts = set(distinct)
        if len(cuts) > count + 1:
            # Quantiles of the distinct values too, so that a column of mostly zeros is still divided.
            cuts = {values[len(values) * i // (count + 1)] for i in range(1, count + 1)}
            spare = count - len(cuts - {values[0]})
            cuts.update(distinct[len(distinct) * i // (spare + 1)] for i in range(1, spare + 1))
        found = (
            self.threshold(values[bisect_left(values, cut) - 1], cut) for cut in sorted(cuts - {values[0]})
        )
        return list(dict.fromkeys(found))


def present_values(words: "array[int]", dataset: Dataset) -> list[float]:
    if dataset.schema.input_type == InputType.FLOAT:
        return list(filter(math.isfinite, array("f", words.tobytes())))
    missing = dataset.schema.missing_word
    return [word for word in words if word != missing]


def _profile(dataset: Dataset, column: int) -> Profile:
    words = cells = array("i", dataset.readings.column(column))
    if len(cells) > _SAMPLE_ROWS:
        words = array("i", map(cells.__getitem__, spread(_SAMPLE_ROWS, len(cells))))
    if words.count(words[0]) == len(words):  # the sample may have passed over a rare value
        words.extend(set(cells) - {words[0]})
    present = present_values(words, dataset)
    schema = dataset.schema
    return Profile(
        column, schema.input_type, sorted(present), len(present) < len(words), schema.missing_word is not None
    )


class Features:
    """The encodings on offer for a dataset."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.columns = dataset, len(dataset.schema.columns)
        numeric = (i for i, column in enumerate(dataset.schema.columns) if column.categories is None)
        self.profiles = {index: _profile(dataset, index) for index in numeric}

    def fits_in(self, bits: int) -> bool:
        """Whether this many bits hold any threshold that a column could need."""
        if self._dataset.schema.input_type == InputType.FLOAT:
            return False
        ends = (
            abs(end) for profile in self.profiles.values() for end in profile.values[:1] + profile.values[-1:]
        )
        return max(ends, default=0) < 1 << bits - 1

    def scaled(self, whole_range: bool = False) -> Encoding:
        """A scaled feature for each number and a binary one for each category, all about ONE wide.

        With `whole_range`, a column whose largest readings that would clamp gets a second, coarser feature.
        """

        def scaled(profile: Profile) -> list[Feature]:
            usual = profile.scaled(profile.usual_width)
            if not whole_range:
                return [usual]
            values = present_values(array("i", self._dataset.readings.column(profile.column)), self._dataset)
            low, high = min(values), max(values)
            farthest = max(abs(math.ldexp(end, usual.scale) - usual.centre) for end in (low, high))
            return [usual] if farthest <= _CLAMP else [usual, profile.scaled(high - low)]

        return self._encoding(scaled, _CLAMP, ONE)

    def logarithmic(self) -> Encoding | None:
        """The same with a logarithm for each long-tailed column, if there is one."""
        tailed = [profile for profile in self.profiles.values() if profile.varies and profile.is_long_tailed]
        if not tailed or self._dataset.schema.input_type == InputType.UINT8:
            return None
        largest = 0.0
        for profile in tailed:
            feature = profile.logarithmic()
            ends = (math.ldexp(profile.quantile(share), feature.scale) - feature.centre for share in (0, 1))
            largest = max(largest, *map(abs, ends))
        limit = max(_CLAMP, min(logarithm(int(min(4 * largest, FIXED_LIMIT))), HIDDEN_LIMIT))
        return replace(self._encoding(lambda profile: [profile.logarithmic()], limit, ONE), logarithmic=True)

    def binary(self) -> Encoding:
        """Binary features alone, 0 or 1: several thresholds for each number, and one for each category."""
        count = max(3, min(15, 400 // len(self._dataset.schema.columns)))
        return self._encoding(lambda profile: profile.thresholds(count))

    def _encoding(
        self, for_numbers: Callable[[Profile], list[Feature]], limit: int = HIDDEN_LIMIT, on: int = 1
    ) -> Encoding:
        schema, by_column = self._dataset.schema, []
        for index in range(len(schema.columns)):
            if (profile := self.profiles.get(index)) is None:
                by_column.append(self._categories(index))
                continue
            found = [Feature(index, test=IF_MISSING)] if profile.has_missing and profile.values else []
            by_column.append(found + for_numbers(profile) if profile.varies else found)
        allowance = max(map(len, by_column), default=0)
        while allowance > 1 and sum(min(len(found), allowance) for found in by_column) > _MOST_FEATURES:
            allowance -= 1
        features = tuple(feature for found in by_column for feature in found[:allowance])
        return Encoding(
            schema.input_type, features, limit, on, schema.missing, error_codes=self._dataset.error_codes
        )

    def _categories(self, column: int) -> list[Feature]:
        """A feature for each category, the commonest first. Of just two, one says it all."""
        counts, schema = Counter(self._dataset.readings.column(column)), self._dataset.schema
        words = array("i", range(len(schema.columns[column].categories or ())))
        if schema.input_type == InputType.FLOAT:
            words = array("i", array("f", words).tobytes())
        seen = [value for value, word in enumerate(words) if word in counts]
        if len(seen) == len(counts) <= 2:  # and no cell is empty
            del seen[0]
        seen.sort(key=lambda value: -counts[words[value]])
        return [Feature(column, 0, value, IF_EQUAL) for value in seen]


def quantity(name: str, low: float, high: float) -> Quantity:
    """A scale on which targets from `low` to `high` span about +-ONE."""
    size = real_number(f"the size of {name}", max(-low, high), 0, _LARGEST_TARGET)
    # Exported answers are 32 bits wide, so values far from zero keep fewer digits.
    reach = max((high - low) * math.sqrt(0.5), size * 2.0**-16, 1 / _LARGEST_TARGET) if size else 1.0
    shift = ONE.bit_length() - math.frexp(reach)[1]
    return Quantity(name, shift, round(math.ldexp((low + high) / 2, shift)))
