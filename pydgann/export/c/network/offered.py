"""Which compact loops the exporter writes. Each must be measured, so rare ones fall back on a plainer one."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from pydgann.core.encoding import InputType
from pydgann.export.c.encoder import Encoder
from pydgann.export.c.network.loop import Loop
from pydgann.export.c.network.packing import DENSE_BITS, LINK_BITS, Packing

PACKINGS = [Packing(bits) for bits in DENSE_BITS] + [
    Packing(weight, bits - weight) for bits in LINK_BITS for weight in range(2, min(bits, 17))
]
LONE_HEADS = ("sign", "value")
SEVERAL_HEADS = ("argmax", "argmax>>", "bits", "store", "store_bits")
HIDDEN_UNITS = ("adds", "adds<<", "step", "relu", "relu>>", "clamped_relu", "tanh")
_CHOICES = {  # the heads and the units of each wiring
    "lone": (LONE_HEADS, ("", "adds")),
    "flat": ((*SEVERAL_HEADS, "ranked"), ("", "adds", "adds<<")),
    "streamed": (LONE_HEADS, HIDDEN_UNITS),
    "layered": (SEVERAL_HEADS, HIDDEN_UNITS),
    "cascade": (LONE_HEADS + SEVERAL_HEADS, HIDDEN_UNITS),
}

# The encoders that give bytes, and so share a function with the loop: each one's kind and fields.
BYTE_ENCODERS: dict[str, tuple[str, dict[str, str]]] = {
    "copy": ("copy", {}),
    "gather": ("copy", {"step": "uint8_t"}),
    "test": ("above", {"centre": "uint8_t"}),
    "gather and test": ("above", {"centre": "uint8_t", "step": "uint8_t"}),
}
_BYTE_READERS = {Encoder(InputType.UINT8, *layout, 1).key: name for name, layout in BYTE_ENCODERS.items()}


class Shape(NamedTuple):
    """A loop, in the words of its key, and what hands it its inputs."""

    wiring: str
    head: str
    units: str
    bias_type: str
    packing: tuple[str, str]  # its kind and its cell type
    reader: str  # "x", "wide x", "int16 x", "categories", "call", or one of BYTE_ENCODERS


def _is_possible(shape: Shape) -> bool:
    """Whether any network comes out in this shape."""
    kind, cell_type = shape.packing
    if shape.wiring == "lone":
        return not shape.bias_type
    if shape.head == "ranked" and cell_type != "uint32_t":
        return False
    if shape.wiring == "cascade" and not kind.startswith("link"):
        return False
    if kind in ("weights", "links"):
        return shape.bias_type != cell_type.removeprefix("u")
    return bool(shape.bias_type) or kind == "split_bytes"


def _earns_a_place(shape: Shape) -> bool:
    """Rare traits get few packings. Only the shapes that win at tiny budgets read bytes."""
    wiring, head, units, bias_type, (kind, cell_type), reader = shape
    adds = units.startswith("adds")
    if head.endswith("bits") and not adds and units not in ("", "step"):
        return False
    if head in ("argmax>>", "store", "store_bits") or bias_type == "int32_t" or units == "tanh":
        is_plain = reader == "int16 x" and wiring == "flat" and kind == "weights" and not units
        return (reader == "call" and kind in ("weights", "link_words")) or (
            is_plain and not head.endswith("bits")
        )
    if reader == "call":
        return True
    if reader == "int16 x":
        return wiring != "cascade" and head != "bits" and units in ("", "clamped_relu")
    if cell_type == "int16_t" or units == "clamped_relu" or (head == "bits" and not adds):
        return False
    if reader == "categories":
        return wiring != "cascade" and head != "bits" and units != "step" and (adds or bool(units))
    if reader == "x":
        return wiring != "cascade"
    if bias_type == "int16_t" or head == "value":
        return False
    if reader == "wide x":
        return wiring != "cascade" and not adds
    return adds == ("test" in reader) and (wiring == "cascade" or "gather" in reader)


@functools.cache
def _is_offered(shape: Shape) -> bool:
    heads, units = _CHOICES[shape.wiring]
    return shape.head in heads and shape.units in units and _is_possible(shape) and _earns_a_place(shape)


def is_offered(encoder: Encoder | None, loop: Loop) -> bool:
    if encoder is None and loop.source_type == "int16_t":
        reader = "categories" if loop.category_bits else "int16 x"
    elif encoder is None:
        reader = "x" if loop.width <= 255 else "wide x"
    elif loop.source_type == "int16_t":
        reader = "call"
    elif (reader := _BYTE_READERS.get(encoder.key, "")) == "":
        return False
    packing = (loop.packing.kind, loop.packing.cell_type)
    units = loop.unit_kind if loop.multiplies else loop.addition
    return _is_offered(Shape(loop.wiring, loop.head_kind, units, loop.bias_type, packing, reader))


def shapes() -> Iterator[Shape]:
    """All that are offered."""
    packings = sorted({(packing.kind, packing.cell_type) for packing in PACKINGS})
    biases, readers = (
        ("", "int8_t", "int16_t", "int32_t"),
        ("x", "wide x", "int16 x", "categories", "call", *BYTE_ENCODERS),
    )
    for wiring, (heads, units) in _CHOICES.items():
        every = itertools.starmap(Shape, itertools.product([wiring], heads, units, biases, packings, readers))
        yield from (shape for shape in every if _is_offered(shape))
