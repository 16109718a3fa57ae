"""The streaming stage, which turns a recording into a row of totals. csrc/dgann.h defines the arithmetic."""

from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count
from operator import itemgetter
from typing import NamedTuple

from pydgann.checks import require, whole_number
from pydgann.core import implementation
from pydgann.core.encoding import IF_MISSING, LEVEL, Encoding, Readings, encoder
from pydgann.core.network import HIDDEN_LIMIT

SAMPLE_LIMIT = 8191
NO_SAMPLE = -(2**15)
SPANS, SPAN_SHIFT = 8, 20
HIGHEST_FREQUENCIES = (126, 179, 205, 218)  # for each damping
MAX_LENGTH = 16384
MAX_OVERLAP = 16  # windows that are open at once
MAX_SIGNALS = 127  # so that a byte holds the offset of each

_CHUNK_CELLS = 2**16  # of one signal, so that it stays in the processor's cache
_FEWEST_CHUNK_ROWS = 32


Filter = tuple[int, int, int]  # a channel, a frequency and a damping


class Signal(NamedTuple):
    """A channel, or if it has a frequency, the low-pass or the band-pass state of a filter on it."""

    channel: int
    frequency: int = 0  # in about 128ths of a radian a sample
    damping: int = 0  # the quality factor is 2 to this power
    is_band: bool = False

    @property
    def filter(self) -> Filter:
        return self[:3]


class Pool(NamedTuple):
    """A feature: the sum over some spans of time of how far two signals together rise up a ramp."""

    first: Signal
    second: Signal
    subtracts: bool
    rectifies: bool
    shift: int
    bias: int
    spans: int  # a bit for each


@dataclass(frozen=True)
class Recordings:
    """Each is a stretch of the rows of `samples`. They may overlap, or come more than once."""

    samples: Readings
    starts: Sequence[int]
    lengths: Sequence[int]

    @property
    def rows(self) -> int:
        return len(self.starts)

    def select(self, rows: Sequence[int]) -> "Recordings":
        return Recordings(
            self.samples, [self.starts[row] for row in rows], [self.lengths[row] for row in rows]
        )


class Distortion(NamedTuple):
    """How far a copy of a recording may differ from it, in 256ths."""

    delay: int = 0
    gain: int = 0
    crosstalk: int = 0


UNDISTORTED = Distortion()


@dataclass(frozen=True)
class Stream:
    channels: Encoding  # a scaled feature for each column that is read, in the order of the columns
    pools: tuple[Pool, ...]
    length: int  # samples that count
    ceiling: int  # the most that one sample adds to a total
    step: int | None = None  # between windows of that length. With none, the user marks each recording

    def __post_init__(self) -> None:
        whole_number("a stream's length", self.length, 1, MAX_LENGTH)
        whole_number("a stream's ceiling", self.ceiling, 1, min(HIDDEN_LIMIT // self.length, 255))
        if self.step is not None:
            whole_number("a stream's step", self.step, -(-self.length // MAX_OVERLAP), MAX_LENGTH)
        features = self.channels.features
        columns = [feature.column for feature in features]
        is_plain = all(feature.test == LEVEL for feature in features) and not self.channels.logarithmic
        is_sound = is_plain and self.channels.limit == SAMPLE_LIMIT and columns == sorted(set(columns))
        require(is_sound and bool(features), "a stream's channels are not plain scaled readings")
        for pool in self.pools:
            whole_number("a pool's shift", pool.shift, 1, 15)
            whole_number("a pool's bias", pool.bias, -128, 127)
            whole_number("a pool's spans", pool.spans, 1, 2**SPANS - 1)
        for signal in signals_of(self.pools):
            whole_number("a signal's channel", signal.channel, 0, len(features) - 1)
            whole_number("a filter's damping", signal.damping, 0, len(HIGHEST_FREQUENCIES) - 1)
            whole_number("a filter's frequency", signal.frequency, 0, HIGHEST_FREQUENCIES[signal.damping])
            require(signal.frequency > 0 or signal == Signal(signal.channel), "a filter has no frequency")
        if self.pools:
            whole_number("the number of signals", len(features) + 2 * len(self.filters), 1, MAX_SIGNALS)

    @property
    def filters(self) -> list[Filter]:
        return sorted({signal.filter for signal in signals_of(self.pools) if signal.frequency})

    def span_start(self, span: int) -> int:
        return min(self.length, -(-(span << SPAN_SHIFT) // span_rate(self.length)))

    def with_pools(self, pools: Sequence[Pool]) -> "Stream":
        """The stream with these pools, and only the channels that they read."""
        used = sorted({signal.channel for signal in signals_of(pools)})

        def moved(signal: Signal) -> Signal:
            return signal._replace(channel=used.index(signal.channel))

        return replace(
            self,
            channels=replace(self.channels, features=tuple(self.channels.features[at] for at in used)),
            pools=tuple(pool._replace(first=moved(pool.first), second=moved(pool.second)) for pool in pools),
        )

    def inputs(self, samples: Readings, backend: str | None) -> "array[int]":
        """A column for each channel, with NO_SAMPLE for a missing reading."""
        channels = self.channels
        inputs = encoder(channels, backend).encode(samples)
        if channels.has_missing_reading:
            tests = tuple(replace(feature, test=IF_MISSING) for feature in channels.features)
            are_missing = encoder(replace(channels, features=tests, on=1), backend).encode(samples)
            for at in compress(count(), are_missing) if b"\1" in are_missing.tobytes() else ():
                inputs[at] = NO_SAMPLE
        return inputs

    def totals(
        self,
        recordings: Recordings,
        backend: str | None,
        seeds: Sequence[int] = (),
        distortion: Distortion = UNDISTORTED,
    ) -> Readings:
        """A row for each recording, and a column for each pool. Those with a seed are distorted first."""
        inputs, columns = self.inputs(recordings.samples, backend), [array("h") for _ in self.pools]
        size = _FEWEST_CHUNK_ROWS * max(1, _CHUNK_CELLS // self.length // _FEWEST_CHUNK_ROWS)
        for start in range(0, recordings.rows, size):
            rows = range(recordings.rows)[start : start + size]
            batch = Batch(
                self, inputs, recordings.select(rows), backend, seeds[start : start + size], distortion
            )
            totals = batch.totals(self.pools)
            for column, at in zip(columns, count(0, len(rows)), strict=False):
                column += totals[at : at + len(rows)]
        return Readings(array("i", array("h", b"".join(columns)).tolist()), recordings.rows, len(columns))


def span_rate(length: int) -> int:
    """Sample t lies in span t * span_rate >> SPAN_SHIFT."""
    return (SPANS << SPAN_SHIFT) // length


def signals_of(pools: Iterable[Pool]) -> set[Signal]:
    return set(chain.from_iterable(map(itemgetter(0, 1), pools)))


class Batch:
    """Recordings that go through the stage side by side. It keeps the signals that it has worked out."""

    def __init__(
        self,
        stream: Stream,
        inputs: "array[int]",
        recordings: Recordings,
        backend: str | None,
        seeds: Sequence[int] = (),
        distortion: Distortion = UNDISTORTED,
    ) -> None:
        self.rows = recordings.rows
        self.lengths = [min(length, stream.length) for length in recordings.lengths]
        self._kernels = implementation("stream", backend).Kernels(stream, self.lengths)
        channels = self._kernels.gather(inputs, recordings.starts, seeds or [0] * self.rows, distortion)
        self._signals: dict[Signal, Sequence[int]] = {Signal(at): own for at, own in enumerate(channels)}
        self._spare: list[Sequence[int]] = []  # memory to use again, as fresh pages are slow

    def signal(self, signal: Signal) -> Sequence[int]:
        """Sample t of recording r is at t * rows + r."""
        if (found := self._signals.get(signal)) is not None:
            return found
        channel, frequency, damping = signal.filter
        states = self._kernels.filter(self._signals[Signal(channel)], frequency, damping, self._spare)
        for is_band in (False, True):
            self._signals[Signal(channel, frequency, damping, is_band)] = states[is_band]
        return self._signals[signal]

    def totals(self, pools: Sequence[Pool]) -> "array[int]":
        """A column (type "h") for each pool."""
        totals: array[int] = self._kernels.totals(
            [(self.signal(pool.first), self.signal(pool.second), pool) for pool in pools]
        )
        return totals

    def keep_only(self, filters: Collection[Filter]) -> None:
        """Forgets the signals of all others."""
        unwanted = [signal for signal in self._signals if signal.frequency and signal.filter not in filters]
        self._spare += map(self._signals.pop, unwanted)
