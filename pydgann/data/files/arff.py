"""Reads Weka's ARFF files, and KEEL's, which add ranges, @inputs and @outputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from pydgann.data.cell import tidy
from pydgann.data.cells import Cells
from pydgann.data.files.log import Chunk, Declarations, Log, Misfit, chunk_rows, collect_log
from pydgann.data.kinds import match_categories
from pydgann.data.table import require_distinct
from pydgann.errors import InputError
from pydgann.wording import listing

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BEFORE_COMMENT = re.compile(rf"(?:(?<!\w)(?:{_QUOTED})|[^%])*")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{'\"]+)\s*(?:[{{\[](.*)[}}\]]|([a-zA-Z]+).*)")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*({_QUOTED}(?=\s*(?:,|$))|[^,]*)\s*")
_BETWEEN_SPACES = re.compile(rf"{_QUOTED}|[^,\s]+")
_WEIGHTED = re.compile(r"(.+?)[,\s]*\{([^{}\s]*)\}")
_NOT_PLAIN = re.compile(r"""['"%{<?]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {"real": "numeric"} | {name: name for name in ("numeric", "integer", "string", "date")}
_MISSING = ("?", "<null>")


@dataclass
class _Header:
    types: dict[str, str] = field(default_factory=dict)
    values: dict[str, list[str]] = field(default_factory=dict)  # of the nominal attributes
    lists: dict[str, list[str]] = field(default_factory=dict)  # "input" and "output"


def is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "%")


def is_declaration(line: str) -> bool:
    return re.match(r"\s*@(relation|attribute)\b", line, re.IGNORECASE) is not None


def read_arff(path: str, lines: Iterator[str]) -> Log:
    numbered = enumerate(lines, 1)
    header = _read_header(path, numbered)
    misfits: list[Misfit] = []
    log = collect_log(
        path, list(header.types), [float] * len(header.types), _chunks(path, numbered, header, misfits)
    )
    for cells in log.table.columns:
        if cells.name in header.values:
            _require_declared(cells, header.values[cells.name])
        elif header.types[cells.name] in ("numeric", "integer"):
            cells.require_numbers(", though it is declared as one")
    declared = Declarations(header.types, header.lists.get("input", ()), header.lists.get("output", ()))
    return replace(log, misfits=misfits, declared=declared)


def _read_header(path: str, numbered: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    for number, line in numbered:
        keyword, rest = (*_without_comment(line).split(maxsplit=1), "", "")[:2]
        keyword, place = keyword.lower(), f"{path}, line {number}"
        if keyword == "@data" and header.types:
            unknown = [name for names in header.lists.values() for name in names if name not in header.types]
            if unknown:
                raise InputError(f"{path}: no @attribute declares {listing(unknown)}")
            return header
        if keyword == "@attribute":
            _declare(header, rest, place)
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            header.lists[keyword.strip("@s")] = _values(rest)
        elif keyword not in ("", "@relation"):
            raise InputError(f"{place}: expected an @attribute, but found {line.strip()[:60]!r}")
    raise InputError(f"{path} has no @data line")


def _declare(header: _Header, text: str, place: str) -> None:
    found = _ATTRIBUTE.fullmatch(text)
    if found is None:
        raise InputError(f"{place}: an @attribute needs a name and a type")
    name, values, kind = tidy(_unquoted(found[1])), found[2], (found[3] or "").lower()
    if name in header.types:
        require_distinct(place, [name, name])
    if values is not None:
        header.types[name], header.values[name] = "nominal", _values(values)
    elif kind in _TYPES:
        header.types[name] = _TYPES[kind]
    else:
        raise InputError(
            f"{place}: attribute {name!r} is {kind}, which is not supported. "
            "Only numeric, nominal, date and string attributes are read"
        )


def _chunks(
    path: str, numbered: Iterator[tuple[int, str]], header: _Header, misfits: list[Misfit]
) -> Iterator[Chunk]:
    # A sparse row leaves out zeros, and for a nominal attribute that means its first value.
    zeros = [(header.values.get(name) or ["0"])[0] for name in header.types]
    width = len(zeros)
    while block := list(islice(numbered, chunk_rows(width))):
        lines, rows = [], []
        for number, line in block:
            row = line.rstrip().split(",")
            if len(row) != width or _NOT_PLAIN.search(line) or not line.strip():
                row = _row(_without_comment(line), zeros, f"{path}, line {number}")
            if len(row) == width:
                lines.append(number)
                rows.append(row)
            elif row:
                misfits.append(Misfit(0, number, f"expected {width} cells, but found {len(row)}"))
        yield lines, list(zip(*rows, strict=True))


def _row(text: str, zeros: list[str], place: str) -> list[str]:
    if text.endswith("}") and (weighted := _WEIGHTED.fullmatch(text)):
        text = weighted[1]
        if not re.fullmatch(r"1(\.0*)?", weighted[2]):
            raise InputError(
                f"{place}: weighted rows are not supported. Remove the weight, {{{weighted[2]}}}"
            )
    if text.startswith("{") and text.endswith("}"):
        return _sparse_row(text[1:-1], zeros, place)
    row = _values(text.removesuffix(","))
    return row if len(row) >= len(zeros) else list(map(_value, _BETWEEN_SPACES.findall(text)))


def _sparse_row(text: str, zeros: list[str], place: str) -> list[str]:
    row, words = zeros.copy(), _BETWEEN_SPACES.findall(text)
    for index, value in zip(words[::2], [*words[1::2], None], strict=False):
        if value is None or not re.fullmatch("[0-9]{1,9}", index) or int(index) >= len(row):
            raise InputError(f"{place}: a sparse row needs pairs of an index below {len(row)} and a value")
        row[int(index)] = _value(value)
    return row


def _without_comment(line: str) -> str:
    return (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line).strip()


def _values(text: str) -> list[str]:
    return [_value(token.strip()) for token in _BETWEEN_COMMAS.findall(text)] if text.strip() else []


def _value(token: str) -> str:
    return "" if token in _MISSING else _unquoted(token)


def _unquoted(token: str) -> str:
    if token[:1] not in "'\"" or not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _require_declared(cells: Cells, values: list[str]) -> None:
    words = cells.words
    known = match_categories(
        list(words.values()), [part for value in values for part in (value, *value.split())]
    )
    for entry, match in zip(words, known, strict=True):
        if match is None:
            raise cells.error(entry, "which its @attribute does not declare")
