"""Binds csrc/stream.c."""

from array import array
from collections.abc import Sequence
from typing import Any

from pydgann.core.native import ffi, kernels, lib, zeros
from pydgann.core.stream import Distortion, Pool, Stream
from pydgann.errors import InputError


class Kernels:
    """Its signals are C arrays."""

    def __init__(self, stream: Stream, lengths: list[int]) -> None:
        self._channels, self._kernels = len(stream.channels.features), kernels()
        self._lengths, self._cells = ffi.new("int16_t[]", lengths), len(lengths) * stream.length
        self._batch = ffi.new("dgann_batch *", (self._lengths, len(lengths), stream.length, stream.ceiling))

    def gather(
        self, inputs: "array[int]", starts: Sequence[int], seeds: Sequence[int], distortion: Distortion
    ) -> list[Any]:
        samples, cells = len(inputs) // self._channels, self._cells
        stretches = zip(starts, self._lengths, seeds, strict=True)
        if not all(0 <= start < start + length <= samples for start, length, _ in stretches):
            raise InputError("a recording lies outside its samples")
        arrays = ffi.from_buffer("int16_t[]", inputs), ffi.new("int32_t[]", list(starts))
        own_seeds = ffi.new("uint32_t[]", list(seeds))
        source = ffi.new(
            "dgann_source *", (arrays[0], samples, arrays[1], own_seeds, self._channels, *distortion)
        )
        self._gathered = ffi.new("int16_t[]", self._channels * cells)
        lib.dgann_gather(self._gathered, self._batch, source)
        return [self._gathered + channel * cells for channel in range(self._channels)]

    def filter(self, channel: Any, frequency: int, damping: int, spare: list[Any]) -> tuple[Any, Any]:
        low, band = (spare.pop() if spare else ffi.new("int16_t[]", self._cells) for _ in range(2))
        lib.dgann_filter(low, band, channel, self._batch, frequency, damping, self._kernels)
        return low, band

    def totals(self, pools: Sequence[tuple[Any, Any, Pool]]) -> "array[int]":
        table = [(a, b, p.bias, p.shift, p.spans, p.subtracts, p.rectifies) for a, b, p in pools]
        totals = zeros("h", len(pools) * len(self._lengths))
        lib.dgann_pool_totals(
            ffi.from_buffer("int16_t[]", totals),
            ffi.new("dgann_pool[]", table),
            len(pools),
            self._batch,
            self._kernels,
        )
        return totals
