"""Setuptools commands that compile csrc/ into the optional `_pydgann_core` module.

If the compiler fails, the install goes on with the pure-Python core, unless PYDGANN_REQUIRE_C=1.
"""

import copy
import os
import re
import runpy
import sys
import sysconfig
from pathlib import Path

from cffi import FFI
from setuptools import Distribution, Extension
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.command.egg_info import egg_info

CSRC = Path("csrc")
MODULE = "_pydgann_core"  # top level, so that running from a checkout cannot hide it
STABLE_ABI = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")


def write_binding(path: Path) -> None:
    """Generate the cffi glue from the marked parts of the public header."""
    text = (CSRC / "dgann.h").read_text(encoding="utf-8")
    declarations = re.findall(r"/\* cdef: begin \*/(.*?)/\* cdef: end \*/", text, re.DOTALL)
    # Run by path: the package cannot be imported while it is being built.
    digest = runpy.run_path("pydgann/core/sources.py")["digest"]()
    ffi = FFI()
    ffi.cdef("".join(declarations) + "static const char *const SOURCE_DIGEST;")
    ffi.set_source(MODULE, f'#include "dgann.h"\n#define SOURCE_DIGEST "{digest}"')
    path.parent.mkdir(parents=True, exist_ok=True)
    ffi.emit_c_code(str(path))


def declare_extension(distribution: Distribution) -> None:
    if not distribution.ext_modules:
        distribution.ext_modules = [
            Extension(
                MODULE,
                sources=sorted(path.as_posix() for path in CSRC.glob("*.c")),
                include_dirs=[str(CSRC)],
                depends=["build_ext.py"],  # puts this file in the sdist
                py_limited_api=STABLE_ABI,
                optional=os.environ.get("PYDGANN_REQUIRE_C") != "1",
            )
        ]


class EggInfo(egg_info):
    """Declares the extension for sdists and editable installs."""

    def initialize_options(self) -> None:
        super().initialize_options()
        declare_extension(self.distribution)


class BuildWheel(bdist_wheel):
    """Declares it again for wheels: pip skips egg_info here, and would tag the wheel as pure."""

    def initialize_options(self) -> None:
        super().initialize_options()
        declare_extension(self.distribution)
        self.py_limited_api = "cp310" if STABLE_ABI else False


class BuildCore(build_ext):
    """Compiles the core together with freshly generated glue."""

    def build_extension(self, ext: Extension) -> None:
        # pip keeps build/ between runs, and would ship an old binary if this compile failed.
        Path(self.get_ext_fullpath(ext.name)).unlink(missing_ok=True)
        binding = Path(self.build_temp, f"{MODULE}.c")
        write_binding(binding)
        with_binding = copy.copy(ext)
        with_binding.sources = [str(binding), *ext.sources]
        if self.compiler.compiler_type != "msvc":
            with_binding.extra_compile_args = ["-O3", "-g0"]  # a user's CFLAGS would drop Python's -O3
        super().build_extension(with_binding)
