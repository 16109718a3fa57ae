"""Reads a text file's lines, once through, so that a pipe will do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from pydgann.errors import InputError

LOST = "\uffff"  # stands where some of a line is known to be lost; Unicode keeps it out of real text

_BLOCK_LINES = 256
_CURE = "Save the file as UTF-8 text, or give its --encoding, such as cp1252 or utf-16"


@contextmanager
def open_lines(path: str, encoding: str | None) -> Iterator[Iterator[str]]:
    """The lines, each with a plain newline unless the file stops short of it."""
    try:
        file = Path(path).open(encoding=encoding or "utf-8")  # noqa: SIM115
    except LookupError:
        raise InputError(f"{encoding!r} is not a known text encoding") from None
    with file:
        yield chain.from_iterable(_blocks(path, file))


def _blocks(path: str, file: TextIO) -> Iterator[list[str]]:
    lines_read = 0
    while True:
        block: list[str] = []
        try:
            block.extend(islice(file, _BLOCK_LINES))
        except UnicodeDecodeError as error:
            decoded = error.object[: error.start].decode(file.encoding, "replace")
            line = lines_read + len(block) + len(re.split(r"\r\n?|\n", decoded))
            raise InputError(
                f"{path}, line {line}: byte {error.object[error.start]:#04x} is not {file.encoding} text. "
                f"{_CURE}. If the line is noise, remove it"
            ) from None
        except UnicodeError as error:
            raise InputError(f"{path} is not {file.encoding} text ({error}). {_CURE}") from None
        if not block:
            return
        if "\0" in (text := "".join(block)) or "\ufeff" in text:
            # A reset or a power cut leaves NUL bytes around a line, and joined files each bring their mark.
            block = [line.strip("\ufeff\0").replace("\0\n", "\n").replace("\0", LOST) for line in block]
            if not lines_read and 3 * sum(LOST in line for line in block) > len(block):
                raise InputError(f"{path} is not {file.encoding} text: it is full of NUL bytes. {_CURE}")
        lines_read += len(block)
        yield block
