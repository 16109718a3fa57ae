"""Runs C programs on the host, under sanitizers, and on five emulated chips."""

import sys
from pathlib import Path

from needs import need

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "examples" / "firmware"))

from boards import BOARDS, CORE, STRICT, BoardError, call, reported, simulate_avr  # noqa: E402

__all__ = ["CORE", "STRICT", "BoardError", "call", "reported", "simulate_avr"]

TARGETS = tuple(BOARDS)


def board(target):
    need(*BOARDS[target].programs)
    return BOARDS[target]


def build_c(target, source, folder, *, core=False, flags=()):
    """Build `source`, which may include "board.h" and files in `folder`; with `core`, "dgann.h" too."""
    main = folder / "main.c"
    main.write_text(source, encoding="utf-8")
    return board(target).build(folder / f"{target}.elf", [main], flags, core)


def run_c(target, source, folder, *, core=False, flags=()):
    """What the program prints. Raises BoardError unless it builds without a warning and returns 0."""
    return board(target).run(build_c(target, source, folder, core=core, flags=flags))
