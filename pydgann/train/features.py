"""Choosing an encoding: which inputs a network is offered, and how each column is scaled."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from pydgann.checks import real_number
from pydgann.core.encoding import (
    FIXED_LIMIT,
    IF_ABOVE,
    IF_BELOW,
    IF_EQUAL,
    IF_MISSING,
    Encoding,
    Feature,
    InputType,
    Readings,
)
from pydgann.core.network import ONE
from pydgann.data.dataset import Dataset
from pydgann.data.schema import Quantity
from pydgann.train.sampling import spread

_LEVEL_LIMIT = 2 * ONE - 1
_SAMPLE_ROWS = 4096
_CENTRE_STEP = 256  # coarse centres take fewer bytes
_MOST_CATEGORIES = 64
_MOST_FEATURES = 4096
_LARGEST_TARGET = 1e100  # so that a squared error is still a float


def _sampled_numbers(readings: Readings, column: int, input_type: InputType) -> tuple[list[float], int]:
    """An evenly spread sample of a column's numbers, sorted, and how many of the sample were missing."""
    cells = array("i", readings.column(column))
    words = cells
    if len(cells) > _SAMPLE_ROWS:
        words = array("i", map(cells.__getitem__, spread(_SAMPLE_ROWS, len(cells))))
    if words.count(words[0]) == len(words):  # the sample may have passed over a rare value
        words.extend(set(cells) - {words[0]})
    present: list[float]
    if input_type == InputType.FLOAT:
        present = list(filter(math.isfinite, array("f", words.tobytes())))
    else:
        missing = input_type.missing
        present = [word for word in words if word != missing]
    return sorted(present), len(words) - len(present)


def _safe_scale(wanted: int, values: Sequence[float], input_type: InputType) -> int:
    """The nearest scale to `wanted` that the type allows, and at which no value saturates."""
    lowest, highest = input_type.scales
    _, size_bits = math.frexp(max(-values[0], values[-1]))
    return max(lowest, min(wanted, highest, FIXED_LIMIT.bit_length() - 2 - size_bits))


def level(
    values: Sequence[float], column: int, input_type: InputType, span: int = 2 * ONE, trim: float = 0.0
) -> Feature:
    """A level for a column with these sorted values: 0 at about their median, and about `span` wide.

    `trim` is the share of values at each end that may fall outside the span.
    """
    if not values:
        return Feature(column)
    cut = int(trim * len(values))
    width = values[-1 - cut] - values[cut] or values[-1] - values[0] or abs(values[0]) or 1.0
    _, wanted = math.frexp(span / width * math.sqrt(0.5))
    scale = _safe_scale(wanted, values, input_type)
    centre = round(math.ldexp(values[len(values) // 2], scale) / _CENTRE_STEP) * _CENTRE_STEP
    return Feature(column, scale, centre)


def quantity(name: str, low: float, high: float) -> Quantity:
    """A scale on which targets from `low` to `high` span about +-ONE."""
    size = real_number(f"the size of {name}", max(-low, high), 0, _LARGEST_TARGET)
    # Exported answers are 32 bits wide, so values far from zero keep fewer digits.
    reach = max((high - low) * math.sqrt(0.5), size * 2.0**-16, 1 / _LARGEST_TARGET) if size else 1.0
    shift = ONE.bit_length() - math.frexp(reach)[1]
    return Quantity(name, shift, round(math.ldexp((low + high) / 2, shift)))


def _thresholds(values: Sequence[float], column: int, input_type: InputType, count: int) -> list[Feature]:
    """Tests at about `count` quantiles. Each is off at the median, as it is for a missing reading."""
    scale = 0 if input_type != InputType.FLOAT else level(values, column, input_type).scale
    scale = _safe_scale(scale, values, input_type)
    fixed = [int(math.ldexp(value, scale)) for value in values]
    cuts = set(fixed)
    if len(cuts) > count + 1:
        # Quantiles of the distinct values too, so that a column of mostly zeros is still divided.
        distinct = sorted(cuts)
        cuts = {fixed[len(fixed) * i // (count + 1)] for i in range(1, count + 1)}
        spare = count - len(cuts - {fixed[0]})
        cuts.update(distinct[len(distinct) * i // (spare + 1)] for i in range(1, spare + 1))
    tests = []
    for cut in sorted(cuts - {fixed[0]}):
        midway = (fixed[bisect_left(fixed, cut) - 1] + cut + 1) // 2
        on_at_median = fixed[len(fixed) // 2] >= midway and input_type.missing is not None
        test = IF_BELOW if on_at_median else IF_EQUAL | IF_ABOVE
        tests.append(Feature(column, scale, midway, test))
    return tests


def _categories(dataset: Dataset, column: int, count: int) -> list[Feature]:
    """A test for each of the commoner categories. Of just two, one test says it all."""
    counts = Counter(dataset.readings.column(column))
    words = array("i", range(count))
    if dataset.schema.input_type == InputType.FLOAT:
        words = array("i", array("f", range(count)).tobytes())
    seen = [value for value, word in enumerate(words) if word in counts]
    complete = len(seen) == len(counts)  # no cell is empty
    common = sorted(sorted(seen, key=lambda value: -counts[words[value]])[:_MOST_CATEGORIES])
    return [Feature(column, 0, value, IF_EQUAL) for value in common[complete and len(common) <= 2 :]]


def _features(dataset: Dataset, thresholds: int) -> tuple[Feature, ...]:
    input_type = dataset.schema.input_type
    by_column = []
    for index, column in enumerate(dataset.schema.columns):
        if column.categories is not None:
            by_column.append(_categories(dataset, index, len(column.categories)))
            continue
        values, missing = _sampled_numbers(dataset.readings, index, input_type)
        features = [Feature(index, test=IF_MISSING)] if missing and values else []
        if values and values[0] != values[-1]:
            if thresholds:
                features += _thresholds(values, index, input_type, thresholds)
            else:
                features.append(level(values, index, input_type, span=ONE, trim=0.005))
        by_column.append(features)
    allowance = max(map(len, by_column), default=0)
    while allowance > 1 and sum(min(len(found), allowance) for found in by_column) > _MOST_FEATURES:
        allowance -= 1
    return tuple(feature for found in by_column for feature in found[:allowance])


def scaled_encoding(dataset: Dataset) -> Encoding:
    """A level for each number and a test for each category, all about ONE wide."""
    return Encoding(dataset.schema.input_type, _features(dataset, 0), _LEVEL_LIMIT, ONE)


def binary_encoding(dataset: Dataset) -> Encoding:
    """Tests alone, 0 or 1: several thresholds for each number, and a test for each category."""
    thresholds = max(3, min(15, 400 // len(dataset.schema.columns)))
    return Encoding(dataset.schema.input_type, _features(dataset, thresholds))
