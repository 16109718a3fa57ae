"""Runs C programs on the host, under sanitizers, and on five emulated chips."""

import functools
import tempfile
from pathlib import Path

import boards
from boards import BOARDS, CORE, STRICT, BoardError, call, reported

from support.needs import need, unavailable

ROOT = Path(__file__).resolve().parents[2]

__all__ = ["CORE", "STRICT", "BoardError", "call", "reported"]

TARGETS = tuple(BOARDS)
BARE_METAL = ("cortex-m0", "rv32", "avr")


@functools.cache
def _fault(compiler, flags):
    """Why an empty program cannot be built with these flags and run, if it cannot."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.c").write_text("int main(void) { return 0; }")
        try:
            call([compiler, flags, "empty.c", "-o", "empty"], folder)
            call(["./empty"], folder)
        except BoardError as error:
            return str(error)
    return None


def need_sanitizers(compiler):
    """A compiler may be installed without their runtime."""
    need(compiler)
    if fault := _fault(compiler, "-fsanitize=address,undefined"):
        unavailable(f"{compiler} has no working sanitizers: {fault}")


def board(target):
    need(*BOARDS[target].programs)
    if target == "host":
        need_sanitizers("gcc")
    return BOARDS[target]


def build_c(target, source, folder, *, core=False, flags=()):
    """Build `source`, which may include "board.h" and files in `folder`; with `core`, "dgann.h" too."""
    main = folder / "main.c"
    main.write_text(source, encoding="utf-8")
    return board(target).build(folder / f"{target}.elf", [main], flags, core)


def run_c(target, source, folder, *, core=False, flags=()):
    """What the program prints. Raises BoardError unless it builds without a warning and returns 0."""
    return board(target).run(build_c(target, source, folder, core=core, flags=flags))


def added_bytes(source, folder):
    need("arm-none-eabi-gcc")
    return boards.linked_bytes(source, folder)


def need_arduino():
    need("arduino-builder", *BOARDS["avr"].programs)
    if not boards.ARDUINO_HARDWARE.is_dir():
        unavailable("Debian's arduino-core-avr is not installed")
