"""Reads Espresso's PLA format, which lists cubes: each is a set of rows, and what it says of each output."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pydgann.core.distributed import EITHER, BitTable
from pydgann.data.files.text import open_lines
from pydgann.data.table import match_names, require_distinct
from pydgann.data.truth_table import MAX_INPUTS_IN_FULL, MAX_OUTPUTS, Contradiction, TruthTable
from pydgann.errors import InputError
from pydgann.wording import listing

MAX_INPUTS = 1000  # of a file that lists its off rows too, so that the rest need not be spelled out
MAX_ROWS = 2**MAX_INPUTS_IN_FULL
MAX_CELLS = 2**26
MAX_COVERED = 2**25  # rows, counted once for each cube that covers them

_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")  # the sets that cubes give: on, don't-care and off
_LISTS = {".ilb": 0, ".ob": 1}  # which of the file's two numbers says how many names each takes
_UNSUPPORTED = (".mv", ".kiss", ".symbolic", ".symbolic-output")
_SYNONYMS = str.maketrans({"2": "-", "3": "~", "4": "1", "|": None})
_BITS = bytes.maketrans(b"01", b"\0\1")


@dataclass(frozen=True)
class _Cube:
    line: int
    inputs: str
    outputs: str

    def rows(self) -> list[int]:
        """Each as a number, with the first input as its least significant bit."""
        rows = [int(self.inputs[::-1].replace("-", "0"), 2)]
        for dash in re.finditer("-", self.inputs):
            bit = 1 << dash.start()
            rows += [row | bit for row in rows]
        return rows

    def marked(self, mark: str) -> int:
        """A bit for each output that has this mark."""
        return sum(1 << index for index, given in enumerate(self.outputs) if given == mark)


@dataclass
class _File:
    path: str
    keywords: dict[str, list[str]] = field(default_factory=dict)
    cubes: list[_Cube] = field(default_factory=list)

    def number(self, keyword: str, lowest: int, highest: int) -> int:
        words = self.keywords.get(keyword, [])
        if (
            len(words) != 1
            or not re.fullmatch("[0-9]{1,12}", words[0])
            or not lowest <= int(words[0]) <= highest
        ):
            raise InputError(
                f"{self.path} needs '{keyword} N' before its cubes, with N from {lowest} to {highest:,}"
            )
        return int(words[0])

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        return self.number(".i", 1, MAX_INPUTS), self.number(".o", 1, MAX_OUTPUTS)

    @property
    def type(self) -> str:
        name = " ".join(self.keywords.get(".type", ["fd"]))
        if name not in _TYPES:
            raise InputError(f"{self.path}: .type must be one of {', '.join(_TYPES)}, not {name!r}")
        return name

    def lacks_names(self, keyword: str) -> bool:
        return keyword in _LISTS and len(self.keywords[keyword]) < self.shape[_LISTS[keyword]]

    def add_cube(self, line: int, marks: str) -> None:
        inputs, outputs = self.shape
        if not re.fullmatch(f"[01-]{{{inputs}}}[01~-]{{{outputs}}}", marks):
            raise InputError(
                f"{self.path}, line {line}: expected {inputs} inputs of 0, 1 or -, and {outputs} outputs of "
                f"0, 1, - or ~, but found {marks[:60]!r}"
            )
        self.cubes.append(_Cube(line, marks[:inputs], marks[inputs:]))

    def names(self, keyword: str, prefix: str, count: int) -> tuple[str, ...]:
        names = self.keywords.get(keyword) or [f"{prefix}{index}" for index in range(count)]
        if len(names) != count:
            raise InputError(f"{self.path}: {keyword} gives {len(names)} names, but {count} are needed")
        require_distinct(self.path, names)
        return tuple(names)


def _parse(path: str, lines: Iterable[str]) -> _File:
    """A list of names, or a cube, goes on over as many lines as it needs."""
    file = _File(path)
    keyword, marks, first_line = "", "", 0
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if words[0].startswith(".") and not marks:
            keyword, place = words[0].lower(), f"{path}, line {number}"
            if keyword in (".e", ".end"):
                return file
            if keyword in _UNSUPPORTED:
                raise InputError(
                    f"{place}: {keyword} is for multiple-valued functions, which are not supported"
                )
            if file.keywords.setdefault(keyword, words[1:]) != words[1:]:
                raise InputError(f"{place}: {keyword!r} was given already")
        elif file.lacks_names(keyword) and not re.fullmatch(r"[-~|0-4\s]+", " ".join(words)):
            file.keywords[keyword] += words
        else:
            keyword, first_line = "", first_line if marks else number
            marks += "".join(words).translate(_SYNONYMS)
            if len(marks) >= sum(file.shape) or words[0].startswith("."):
                file.add_cube(first_line, marks)
                marks = ""
    if marks:
        file.add_cube(first_line, marks)
    if ".p" in file.keywords and len(file.cubes) < file.number(".p", 0, MAX_COVERED):
        raise InputError(
            f"{path} is cut short: it has {len(file.cubes):,} cubes, fewer than its .p line says"
        )
    return file


def _covered(file: _File, mark: str) -> dict[int, int]:
    """For each row, the outputs to which some cube gives this mark."""
    found: dict[int, int] = defaultdict(int)
    for cube in file.cubes:
        if outputs := cube.marked(mark):
            _check_size(file, 1 << cube.inputs.count("-"))
            for row in cube.rows():
                found[row] |= outputs
            _check_size(file, len(found))
    return found


def _check_size(file: _File, rows: int) -> None:
    if rows > min(MAX_ROWS, MAX_CELLS // sum(file.shape)):
        raise InputError(
            f"{file.path} spells out to more than the limit of {MAX_ROWS:,} rows, which is "
            f"{MAX_INPUTS_IN_FULL} inputs in full, or {MAX_CELLS:,} cells"
        )


def _contradiction(file: _File, row: int, outputs: int, names: Sequence[str]) -> Contradiction:
    output = outputs.bit_length() - 1
    on, off = (
        next(c.line for c in file.cubes if c.outputs[output] == mark and row in c.rows()) for mark in "10"
    )
    return Contradiction(f"{file.path}: lines {on} and {off} share inputs, but differ in {names[output]!r}")


def _bits(file: _File, names: Sequence[str], chosen: Sequence[int]) -> BitTable:
    inputs, lists_both = file.shape[0], {"f", "r"} <= set(file.type)
    if not lists_both:
        _check_size(file, 1 << inputs)
    if sum(1 << cube.inputs.count("-") for cube in file.cubes) > MAX_COVERED:
        raise InputError(f"the cubes of {file.path} cover more than {MAX_COVERED:,} rows, which is the limit")
    on, free, off = (
        _covered(file, mark) if name in file.type else {} for name, mark in zip("fdr", "1-0", strict=True)
    )
    rows = sorted(on.keys() | off.keys()) if lists_both else range(1 << inputs)
    _check_size(file, len(rows))
    if not rows:
        raise InputError(f"{file.path} sets no output on any row")

    @functools.cache
    def answers(ones: int, zeros: int) -> bytes:
        return bytes(1 if ones >> index & 1 else 0 if zeros >> index & 1 else EITHER for index in chosen)

    cells = bytearray()
    for row in rows:
        ones, either, zeros = on.get(row, 0), free.get(row, 0), off.get(row, 0)
        if not lists_both:  # the set that is not given is all the rest
            ones, zeros = (ones, ~(ones | either)) if "f" in file.type else (~(zeros | either), zeros)
        if ones & zeros:
            raise _contradiction(file, row, ones & zeros, names)
        cells += f"{row:0{inputs}b}"[::-1].encode().translate(_BITS) + answers(ones & ~either, zeros)
    return BitTable(bytes(cells), inputs, len(chosen))


def read_pla(
    path: str | os.PathLike[str], outputs: Sequence[str] | None = None, encoding: str | None = None
) -> TruthTable:
    """A PLA file's table, with the named outputs or all. A row that is both on and free counts as free."""
    with open_lines(str(path), encoding) as lines:
        file = _parse(str(path), lines)
    input_names, names = file.names(".ilb", "x", file.shape[0]), file.names(".ob", "y", file.shape[1])
    chosen = [index for index in match_names(outputs or names, names) if index is not None]
    if len(set(chosen)) < len(outputs or names):
        raise InputError(f"{path} has the outputs {listing(names)}, not {listing(outputs or ())}")
    return TruthTable(_bits(file, names, chosen), input_names, tuple(names[index] for index in chosen))
