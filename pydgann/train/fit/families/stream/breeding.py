"""Genotypes of features: drawing them, mutating them, and turning them into pools."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from operator import add, itemgetter, sub
from random import Random
from typing import NamedTuple, TypeVar

from pydgann.core.stream import HIGHEST_FREQUENCIES, SPANS, Batch, Filter, Pool, Signal, Stream

Option = TypeVar("Option")

_MOMENTS = 512  # of the recordings, at which a signal is sampled
_MOMENTS_FOR_A_RAMP = 24
_DAMPINGS = (0, 0, 1, 2, 3)
_WIDTHS = (0.5, 1, 2, 4, 8)  # of a ramp, times that of the two fifths of the values around its middle
_SPAN_COUNTS = (1, 1, 1, 2, 2, 3, 4, 6, *[SPANS] * 8)


class Genotype(NamedTuple):
    """Its ramp is placed among the values that it meets, so it stays useful when other genes change."""

    first: Signal
    second: Signal  # the first again, for a signal alone
    subtracts: bool
    rectifies: bool
    quantile: float  # of the ramp's middle
    width: float
    start: int  # spans
    stop: int


class Breeder:
    """It draws only through Random.random, which every version of Python keeps the same."""

    def __init__(self, stream: Stream, batch: Batch, seed: int) -> None:
        self._stream, self._batch, self._random = stream, batch, Random(seed).random
        self.channels: Sequence[int] = range(len(stream.channels.features))  # to draw from
        self.in_use: Sequence[Filter] = []  # by the other features, so that reading them costs nothing
        self.on_trial: Sequence[Filter] = []
        rows = [self.pick(range(batch.rows)) for _ in range(_MOMENTS)]
        cells = sorted(self.pick(range(batch.lengths[row])) * batch.rows + row for row in rows)
        self._at_moments = itemgetter(*cells)
        self._span_starts = [bisect_left(cells, stream.span_start(n) * batch.rows) for n in range(SPANS + 1)]
        self._samples: dict[Signal, Sequence[int]] = {}
        # Quarter octaves, from about a third of a cycle in the whole length.
        lowest = max(2, min(256 // stream.length, 32))
        ladder = sorted({lowest * (16, 19, 23, 27)[n % 4] << n // 4 >> 4 for n in range(32)})
        self._frequencies = [[f for f in ladder if f < top] + [top] for top in HIGHEST_FREQUENCIES]

    def pick(self, options: Sequence[Option]) -> Option:
        return options[int(self._random() * len(options))]

    def new_filter(self) -> Filter:
        damping = self.pick(_DAMPINGS)
        return self.pick(self.channels), self.pick(self._frequencies[damping]), damping

    def genotype(self) -> Genotype:
        first = self._signal()
        second, subtracts = self._partner(first)
        rectifies, width = self._chance(0.4), self.pick(_WIDTHS)
        return Genotype(first, second, subtracts, rectifies, self._random(), width, *self._spans())

    def mutant(self, parent: Genotype) -> Genotype:
        child = self._mutated(parent)
        return self._mutated(child) if child == parent or self._chance(0.3) else child

    def pool(self, genotype: Genotype) -> Pool:
        first, second, subtracts, rectifies, quantile, width, start, stop = genotype
        subtracts = subtracts and first != second
        low, high = self._span_starts[start], self._span_starts[stop]
        if high - low < _MOMENTS_FOR_A_RAMP // 3:
            low, high = 0, _MOMENTS
        moments = slice(low, high, max(1, (high - low) // _MOMENTS_FOR_A_RAMP))
        own = self._sample(first)[moments]
        met = map(sub if subtracts else add, own, own if first == second else self._sample(second)[moments])
        values = sorted(map(abs, met) if rectifies else met)
        at, reach, ceiling = int(quantile * len(values)), len(values) // 5, self._stream.ceiling
        around = values[max(0, at - reach) : at + reach + 1]
        rise = (around[-1] - around[0] + 1) * width / (ceiling + 1)
        shift = max(1, min(math.frexp(rise * math.sqrt(0.5))[1], 15))
        while not -128 <= (bias := (ceiling + 1) // 2 - (values[at] >> shift)) <= 127:
            shift += 1
        return Pool(first, second, subtracts, rectifies, shift, bias, (1 << stop) - (1 << start))

    def _mutated(self, parent: Genotype) -> Genotype:
        first, second, subtracts, rectifies, quantile, width, start, stop = parent
        is_alone = first == second
        match self.pick(range(8)):
            case 0:
                first = self._signal(first.channel)
            case 1:
                second, subtracts = self._partner(first)
                is_alone = False
            case 2:
                rectifies = not rectifies
            case 3:
                quantile = max(0, min(quantile + (self._random() - self._random()) / 2, 0.999))
            case 4:
                width = self.pick(_WIDTHS)
            case 5:
                start, stop = self._spans()
            case 6:
                start = max(0, min(start + self.pick((-1, 0, 1)), SPANS - 1))
                stop = max(start + 1, min(stop + self.pick((-1, 0, 1)), SPANS))
            case 7 if first.frequency and self.on_trial:
                ladder = self._frequencies[first.damping]
                rung = bisect_left(ladder, first.frequency) + self.pick((-2, -1, 1, 2))
                frequency = ladder[max(0, min(rung, len(ladder) - 1))]
                first = Signal(first.channel, frequency, first.damping, first.is_band)
        return Genotype(
            first, first if is_alone else second, subtracts, rectifies, quantile, width, start, stop
        )

    def _chance(self, probability: float) -> bool:
        return self._random() < probability

    def _signal(self, channel: int | None = None) -> Signal:
        filters = self.on_trial if self.on_trial and (not self.in_use or self._chance(0.5)) else self.in_use
        if channel is not None:
            filters = [each for each in (*self.in_use, *self.on_trial) if each[0] == channel]
        if not filters or self._chance(0.12):
            return Signal(self.pick(self.channels) if channel is None else channel)
        return Signal(*self.pick(filters), self._chance(0.5))

    def _partner(self, first: Signal) -> tuple[Signal, bool]:
        if self._chance(0.6):
            return first, False
        return self._signal(first.channel if self._chance(0.5) else None), self._chance(0.5)

    def _spans(self) -> tuple[int, int]:
        count = self.pick(_SPAN_COUNTS)
        start = self.pick(range(SPANS - count + 1))
        return start, start + count

    def _sample(self, signal: Signal) -> Sequence[int]:
        if (sample := self._samples.get(signal)) is None:
            sample = self._samples[signal] = self._at_moments(self._batch.signal(signal))
        return sample
