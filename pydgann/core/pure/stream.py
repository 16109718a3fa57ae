"""Twin of csrc/stream.c."""

from array import array
from collections.abc import Sequence
from itertools import compress
from operator import add, sub

from pydgann.core.arithmetic import clamp
from pydgann.core.pure.random import Random
from pydgann.core.stream import NO_SAMPLE, SAMPLE_LIMIT, SPAN_SHIFT, Distortion, Pool, Stream, span_rate

UNITY = 256


class Kernels:
    """Its signals are lists."""

    def __init__(self, stream: Stream, lengths: list[int]) -> None:
        self._stream, self._lengths, self._rows = stream, lengths, len(lengths)

    def _cells(self, row: int) -> slice:
        return slice(row, self._lengths[row] * self._rows, self._rows)

    def gather(
        self, inputs: "array[int]", starts: Sequence[int], seeds: Sequence[int], distortion: Distortion
    ) -> list[list[int]]:
        channels = len(self._stream.channels.features)
        samples = len(inputs) // channels
        signals = [[0] * (self._rows * self._stream.length) for _ in range(channels)]
        for row, (start, length, seed) in enumerate(zip(starts, self._lengths, seeds, strict=True)):
            random, most = Random(seed), distortion if seed else Distortion()
            delay = random.within(length * most.delay // UNITY)
            gain = UNITY + random.within(most.gain)
            places = [start + max(0, min(t - delay, length - 1)) for t in range(length)]
            for channel, signal in enumerate(signals):
                other, leak = random.below(channels), random.within(most.crosstalk)
                value, values = 0, []
                for at in places:
                    own, leaked = inputs[channel * samples + at], inputs[other * samples + at]
                    if own != NO_SAMPLE:
                        value = clamp(gain * own + leak * leaked * (leaked != NO_SAMPLE) >> 8, SAMPLE_LIMIT)
                    values.append(value)
                signal[self._cells(row)] = values
        return signals

    def filter(
        self, channel: list[int], frequency: int, damping: int, spare: list[list[int]]
    ) -> tuple[list[int], list[int]]:
        lows, bands = (spare.pop() if spare else [0] * len(channel) for _ in range(2))
        for row in range(self._rows):
            low = band = 0
            for at in range(len(channel))[self._cells(row)]:
                lows[at] = low = low + (band * frequency >> 7)
                bands[at] = band = band + (((channel[at] - band >> damping) - low) * frequency >> 7)
        return lows, bands

    def totals(self, pools: Sequence[tuple[list[int], list[int], Pool]]) -> "array[int]":
        totals, ceiling, rate = array("h"), self._stream.ceiling, span_rate(self._stream.length)
        for first, second, pool in pools:
            counts = [pool.spans >> (t * rate >> SPAN_SHIFT) & 1 for t in range(self._stream.length)]
            shift, low, high = pool.shift, -pool.bias, ceiling - pool.bias
            for cells in map(self._cells, range(self._rows)):
                sums = compress(map(sub if pool.subtracts else add, first[cells], second[cells]), counts)
                values = [abs(v >> shift) for v in sums] if pool.rectifies else [v >> shift for v in sums]
                totals.append(sum([ceiling if v > high else v - low for v in values if v > low]))
        return totals
