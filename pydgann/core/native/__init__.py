"""The cffi binding of csrc/."""

import os
import sys
from array import array
from typing import Any

import _pydgann_core

from pydgann.checks import one_of
from pydgann.errors import InputError

ffi: Any = _pydgann_core.ffi
lib: Any = _pydgann_core.lib

KERNELS = ("best", "portable", "avx2", "avx512", "neon")

# A pickled run holds its arena's raw bytes. Raise the version whenever the distributed or the aggregation GA
# lays its arena out differently, and have Arena convert the older one.
Layout = tuple[int, int, str]
LAYOUT: Layout = (1, ffi.sizeof("void *"), sys.byteorder)

_ALIGNMENT = 64
_CAUSES = {
    lib.DGANN_ERR_CONFIG: "a setting is outside the core's limits",
    lib.DGANN_ERR_ARENA: "the arena is too small",
    lib.DGANN_ERR_ORDER: "a call came out of turn",
    lib.DGANN_ERR_DAMAGED: "the stored network is damaged, or of an unknown version",
    lib.DGANN_ERR_ENCODING: "the stored network was made for another encoding",
}


def check(status: int) -> None:
    """Turn a dgann_status into an exception."""
    if status != lib.DGANN_OK:
        raise InputError(_CAUSES[status])


def kernels() -> int:
    """The dgann_kernels that PYDGANN_KERNELS asks for; by default the best."""
    name = one_of("PYDGANN_KERNELS", os.environ.get("PYDGANN_KERNELS") or "best", KERNELS)
    if not lib.dgann_kernels_available(KERNELS.index(name)):
        raise InputError(f"PYDGANN_KERNELS asks for {name}, which this processor or build lacks")
    return KERNELS.index(name)


def zeros(typecode: str, count: int) -> "array[int]":
    return array(typecode, [0]) * count


class Arena:
    """Zeroed memory for one run. It starts aligned, so a copy of its bytes has the same layout."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._owner = ffi.new("uint8_t[]", size + _ALIGNMENT)
        self.start = self._owner + -int(ffi.cast("uintptr_t", self._owner)) % _ALIGNMENT

    def __getstate__(self) -> tuple[Layout, bytes]:
        return LAYOUT, bytes(ffi.buffer(self.start, self.size))

    def __setstate__(self, state: tuple[Layout, bytes] | bytes) -> None:
        # 0.1.0 stored the bytes alone. They are of version 1, and say nothing of their machine.
        layout, contents = ((1, *LAYOUT[1:]), state) if isinstance(state, bytes) else state
        if layout != LAYOUT:
            wording = "layout {}, with {}-byte pointers in {}-endian order"
            raise InputError(
                f"this run was pickled in {wording.format(*layout)}, but this build of the C core has "
                f"{wording.format(*LAYOUT)}. Open it where it was made, and go on from start=its best model"
            )
        Arena.__init__(self, len(contents))
        ffi.memmove(self.start, contents, len(contents))
