"""Binds csrc/network.c."""

from array import array
from itertools import chain, islice
from typing import Any

from pydgann.core.native import ffi, kernels, lib, zeros
from pydgann.core.network import Activation, Network, Unit
from pydgann.errors import InputError


class CNetwork:
    """A network as a `dgann_network *`, with the memory that it points to."""

    def __init__(self, network: Network) -> None:
        units = [(u.bias, u.first, len(u.weights), u.shift, u.activation) for u in network.units]
        self._units = ffi.new("dgann_unit[]", units)
        self._weights = ffi.new("int16_t[]", list(chain.from_iterable(u.weights for u in network.units)))
        sizes = (network.inputs, len(network.hidden), len(network.outputs))
        self.pointer = ffi.new("dgann_network *", (*sizes, self._units, self._weights))

    def copy(self) -> "CNetwork":
        """The network as it stands, which the core may have changed."""
        twin, shape = object.__new__(CNetwork), self.pointer
        twin._units = ffi.new("dgann_unit[]", len(self._units))
        twin._weights = ffi.new("int16_t[]", len(self._weights))
        ffi.memmove(twin._units, self._units, ffi.sizeof(self._units))
        ffi.memmove(twin._weights, self._weights, ffi.sizeof(self._weights))
        sizes = (shape.inputs, shape.hidden, shape.outputs)
        twin.pointer = ffi.new("dgann_network *", (*sizes, twin._units, twin._weights))
        return twin


def read_network(pointer: Any) -> Network:
    """A copy of a `dgann_network *`."""
    records = pointer.units[0 : pointer.hidden + pointer.outputs]
    weights = iter(ffi.unpack(pointer.weights, sum(record.count for record in records)))
    units = tuple(
        Unit(tuple(islice(weights, r.count)), r.bias, Activation(r.activation), r.first, r.shift)
        for r in records
    )
    return Network(pointer.inputs, units[: pointer.hidden], units[pointer.hidden :])


class Evaluator:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._native = CNetwork(network)
        self._kernels = kernels()

    def outputs(self, inputs: "array[int]", rows: int) -> "array[int]":
        if len(inputs) != rows * self._network.inputs:
            raise InputError(f"{len(inputs)} inputs do not make {rows} rows of {self._network.inputs}")
        sources = inputs + zeros("h", rows * len(self._network.hidden))
        outputs = zeros("i", rows * len(self._network.outputs))
        lib.dgann_predict_rows(
            ffi.from_buffer("int32_t[]", outputs),
            self._native.pointer,
            ffi.from_buffer("int16_t[]", sources),
            rows,
            self._kernels,
        )
        return outputs

    def classes(self, inputs: "array[int]", rows: int) -> "array[int]":
        classes = zeros("h", rows)
        lib.dgann_class_rows(
            ffi.from_buffer("int16_t[]", classes),
            ffi.from_buffer("int32_t[]", self.outputs(inputs, rows)),
            len(self._network.outputs),
            rows,
            self._kernels,
        )
        return classes
