"""The seam between the C core and its Python twin.

Each module here describes one part of the core, and picks its implementation from `native` (cffi) or `pure`
(Python). Those two packages mirror the files of csrc/, and give the same numbers.
"""

import functools
import importlib
import os
import warnings
from typing import Any

from pydgann.checks import one_of
from pydgann.core import sources
from pydgann.errors import InputError

MAX_SEED = 2**32 - 1


@functools.cache
def _why_no_c() -> str | None:
    try:
        from _pydgann_core import ffi, lib
    except ImportError as error:
        return f"it was not compiled ({error})"
    if ffi.string(lib.SOURCE_DIGEST).decode() != sources.digest():
        return "it was compiled from other sources than these"
    return None


@functools.cache
def _fall_back(cause: str) -> None:
    warnings.warn(
        f"pydgann's C core cannot be used: {cause}. The Python core gives the same models, but trains some "
        "hundreds of times slower: expect minutes for 1,000 rows, or pass effort=1. To get the C core, "
        "install a C compiler and reinstall pydgann. PYDGANN_BACKEND=python silences this warning.",
        RuntimeWarning,
        stacklevel=4,
    )


def backend(requested: str | None = None) -> str:
    """The core that will run, "c" or "python": `requested`, else PYDGANN_BACKEND, else C if it is there."""
    name = requested if requested is not None else os.environ.get("PYDGANN_BACKEND") or None
    if name is not None and one_of("backend", name, ("c", "python")) == "python":
        return "python"
    cause = _why_no_c()
    if cause is None:
        return "c"
    if name == "c":
        raise InputError(f"the C core cannot be used: {cause}. Install a C compiler and reinstall pydgann")
    _fall_back(cause)
    return "python"


@functools.cache
def _module(core: str, part: str) -> Any:
    return importlib.import_module(f"pydgann.core.{'native' if core == 'c' else 'pure'}.{part}")


def implementation(part: str, requested: str | None) -> Any:
    """The module that implements `part` on the requested backend."""
    return _module(backend(requested), part)
