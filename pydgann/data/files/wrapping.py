"""Takes off a line whatever a serial monitor or a print statement put around its cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pydgann.data.files.text import LOST

Unwrap = Callable[[str], str]

_DATE = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T_]|(?:[A-Z][a-z]{2} +){1,2}\d\d? )"
_CLOCK = rf"{_DATE}?\d\d?:\d\d:\d\d(?:[.:]\d+)?(?: ?[AP]M|Z|[-+]\d\d:?\d\d)?"
_CLOCK_MARKS = (
    rf"(?:{_CLOCK}(?:,\d+)?|[\d:.]+) *(?:[-=]?>+|<-|→)",  # 09:00:00.000 ->
    rf"{_CLOCK}(?:,\d{{3}})?(?::(?= )| -(?= )| ?\|(?!.*\|)(?=.*[,;\t]))",  # 09:00:00 -
    r"[\[(](?:[^\])]*\d:\d\d[^\])]*| *[\d.]+ ?m?s?)[\])]:?(?=\s*[^\s,;])(?!\t.*\t)",  # [09:00:00] or [ 1.25]
    r"[IWDV] \(\d+\) [\w.-]+:",  # I (1234) tag:
)
_MARKED_CLOCK = rf'(?:^|(?<=^"))\s*(?:{"|".join(_CLOCK_MARKS)})[ \t]*'
# With only space behind it, a clock may be a column. It is not if the other cells are parted in another way.
_REST_OF_CLOCK = r"[A-Z]{2,4}(?:[,;\t]| 20\d\d)|[-+]\d\d:?[03]0\b|20\d\d\b|\d+[-/.]\d+[-/.]"
_LONE_CLOCK = (
    rf"^{_CLOCK}(?: +(?![ ,;|]|{_REST_OF_CLOCK})(?!.*\d +[-+\d])(?=.*[,;\t])"
    r"|\t(?!.*\t|[-\d]+,\d+$)(?=.*[,;]))"
)
_LOG_LEVEL = r"^(?:INFO|DEBUG|\[[A-Za-z]+\])(?::| -)? +"
_TERMINATOR = r"(?:[;#$]|\*[\dA-F]{2}|(?:\\[rn]|<CR>|<LF>)+)\s*$"
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"), ("<", ">"))
_BRACKETED = re.compile(
    "|".join(rf"\s*\{a}((?:[^\{a}\{b}]|\{a}[^\{a}\{b}]*\{b})*)\{b},?\s*$" for a, b in _BRACKETS)
)
_QUOTED_PAIR = re.compile(r"""(["'])([^"']*)\1\s*:\s*(?:(["'])(.*?)\3)?""")
_SINGLE_QUOTED = re.compile(r"""(?<![\w"])'([^'"]*)'""")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_FIRST_PAIR = (  # it may follow a clock, but must not be one, as Mar 11 09:05 is
    r'^(?!.*")(?:[\d:./ -]{1,40}[ ,;\t] ?)?(?![^,;\t:=]*\b\d\d?:\d\d(?![.\d]))'
    r"[^\W\d][^,;\t:=]*[:=]\s*(?:[-+]?\.?\d(?!\d:)|[^,;\s]+\s+\w+ ?[:=])"
)
_GAP = re.compile(r"(?<![:=\s])\s+(?=[^\s:=]+\s*[:=]|[-+]?\.?\d)")


def _inside_bytes(ending: str, line: str) -> str:
    if not line.startswith("b'"):
        return line
    found = re.match(rf"b'(.*?){ending}'\s*$", line)
    return found[1].replace(r"\t", "\t") if found else LOST


def _inside_brackets(line: str) -> str:
    found = _BRACKETED.match(line)
    if found is None:
        return line if all(line.count(a) == line.count(b) for a, b in _BRACKETS) else LOST
    cells = _NUMPY_SCALAR.sub(r"\1", found[found.lastindex or 0])
    return _SINGLE_QUOTED.sub(r'"\1"', _QUOTED_PAIR.sub(r"\2:\4", cells))


def _tabs_between_pairs(line: str) -> str:
    """People part name:value pairs with anything, and often with several things in one line."""
    has_decimal_commas = re.search(r"[\t;|]\s*\S", line) and not re.search(r"\d\.\d", line)
    cells = []
    for part in re.split(r"\t+|[;|]|,(?!\d)" if has_decimal_commas else r"\t+|[;|,]", line.strip()):
        name_ends = re.search(r"[:=]|\d(?![^:=\s]*\s*[:=])|$", part)  # until then, a space is part of a name
        at = name_ends.start() if name_ends else 0
        cells.append(part[:at] + _GAP.sub("\t", part[at:]))
    return "\t".join(map(str.strip, cells))


@dataclass(frozen=True)
class _Layer:
    sign: str  # a pattern that most lines show, if the file has this layer
    remove: Unwrap


def _without(pattern: str, sign: str = "") -> _Layer:
    return _Layer(sign or pattern, lambda line: re.sub(pattern, "", line))


_LAYERS = (  # from the outside in
    _without(r"\x1b\[[\d;]*m"),
    _without(_MARKED_CLOCK),
    _without(rf"^{_CLOCK}[ \t]+", sign=_LONE_CLOCK),
    _without(_LOG_LEVEL),
    _Layer(r'^"[^"]*[,;\t][^"]*[,;\t][^"]*"$', lambda line: line.strip().strip('"')),
    _Layer(r"^b'.*\\n'\s*$", partial(_inside_bytes, r"(?:\\r)?\\n")),
    _Layer(r"^b'.*'\s*$", partial(_inside_bytes, "")),
    _without(_TERMINATOR, sign=rf"^[^;]*{_TERMINATOR}"),
    _Layer(rf"^(?:{_BRACKETED.pattern})", _inside_brackets),
    _Layer(_FIRST_PAIR, _tabs_between_pairs),
)


def find_wrapping(typical: Sequence[str]) -> list[Unwrap]:
    """The steps that unwrap a file's lines, given some that are typical of it."""
    steps = []
    for layer in _LAYERS:
        if 2 * sum(1 for line in typical if re.search(layer.sign, line)) > len(typical):
            steps.append(layer.remove)
            typical = list(map(layer.remove, typical))
    return steps
