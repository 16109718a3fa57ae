"""What one cell means: a number, a word, or nothing."""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from pydgann.errors import InputTypeError

Label = str | int | float | bool
Parser = Callable[[Any], float]  # `float`, or its like for another decimal mark

_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "NULL"}
# Among numbers, these words are numbers too. Among other words, they are categories.
_FAILED = (
    "?",
    "-",
    "na",
    "n/a",
    "null",
    "none",
    "ovf",
    "-ovf",
    "nan(ind)",
    "-nan(ind)",
    "#div/0!",
    "#value!",
)
_NUMBER_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_FAILED, math.nan)
_LONGEST = 100  # characters of a timestamp or an amount, which keeps the patterns below quick
_MONTH = (
    r"(jan(uary?)?|feb(ruary?)?|mar(ch)?|märz?|mrz|apr(il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(ust)?"
    r"|sep(t|tember)?|o[ck]t(ober)?|nov(ember)?|de[cz](ember)?)"
)
_IN_A_TIMESTAMP = (
    r"\d:[0-5]\d",  # 9:05
    r"\d{4}(?P<a>[-/.])\d\d?(?P=a)\d|\d{4}年\d",  # 2024-03-11
    r"\d(?P<b>[-/])\d\d?(?P=b)\d\d|\d\. ?\d\d?\. ?\d{4}",  # 3/11/24 and 11.3.2024
    r"\d{8}[T_]\d{4}",  # 20240311T0905
    rf"\d(st|nd|rd|th)?[-./ ]*{_MONTH}([-./, ]*\d\d|\.?$)|\b{_MONTH}[-./ ]+\d",  # 11 March and Mar 11
    r"\b\d\d?[-./ ]+[^\W\d]{3,10}[-./ ]+(19|20)\d\d\b",  # 11 août 2024
)
_A_WHOLE_TIMESTAMP = (
    r"([0-3]?\d(?P<c>[._])[0-5]\d(?P=c)\d\d([.,]\d+)? ?){1,2}",  # 09.05.00 and 11.03.24
    r"[0-2]?\d ?h ?[0-5]\d(m ?[0-5]\ds)?|[01]?\d(\.\d\d)? ?(?-i:[AP]M)",  # 9h05 and 9 AM
    r"(19|20)\d{6}[- ]\d{4}(\d\d)?|(19|20)\d\d[-/](0\d|1[0-2])",  # 20240311 0905 and 2024-03
)
_TIMESTAMP = re.compile(f"{'|'.join(_IN_A_TIMESTAMP)}|^({'|'.join(_A_WHOLE_TIMESTAMP)})$", re.IGNORECASE)
_READING_AFTER_CLOCK = re.compile(r"\d:\d\d\S*(\s(.*[^\d.:])?\d+\.\d+|.*[>|=\]] *-?[\d.]+)$")
_AMOUNT = re.compile(
    r"[-+(\[]?[$€£¥]? ?[-+]?\d[\d.,'\s]*\D{0,8}|0x[\da-f]+"
    r"|\D*[:=]\s*[-+]?\d.*|\D{0,8}\d+\.\d+([^\d._].*)?"
    rf"|.*{_READING_AFTER_CLOCK.pattern}",
    re.IGNORECASE,
)


def decimal_comma(text: str) -> float:
    """Read 1,5. A point is refused, because beside decimal commas it may mark thousands."""
    return float(text.replace(".", "!").replace(",", "."))


def either_mark() -> Parser:
    """A parser that reads 1,5 or 1.5, whichever it meets first, and from then on refuses the other."""
    parsers: list[Parser] = [float, decimal_comma]

    def parse(text: str) -> float:
        if len(parsers) == 1:
            return parsers[0](text)
        number = float(text.replace(",", "."))
        if "," in text or "." in text:
            parsers.remove(float if "," in text else decimal_comma)
        return number

    return parse


def number_in(cell: Any, parse: Parser = float) -> float | None:
    """The cell as a number: NaN if it is missing, and None if it is a word."""
    if not isinstance(cell, str):
        if isinstance(cell, complex):
            raise InputTypeError(f"a cell must be a real number or text, not {cell!r}")
        try:
            return cell.total_seconds() if isinstance(cell, datetime.timedelta) else float(cell)
        except OverflowError:
            return math.inf if cell > 0 else -math.inf
        except (TypeError, ValueError):
            return math.nan if category_in(cell) is None else None
    try:
        return (
            None if "_" in cell else parse(unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-"))
        )
    except ValueError:
        word = cell.strip()
        return math.nan if word in _MISSING else _NUMBER_WORDS.get(word.lower())


def category_in(cell: Any) -> str | None:
    """The cell as text, or None if it is missing."""
    if cell is None:
        return None
    text = tidy(str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell))
    return None if text in _MISSING else text


def tidy(text: str) -> str:
    """The text without surrounding space, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", text.strip())


def loosely(text: str) -> str:
    """A key that is equal for texts that differ only in case, spacing, letter width or a final stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def is_timestamp(cell: Any) -> bool:
    if isinstance(cell, str):
        text = cell.strip()
        return (
            len(text) <= _LONGEST and bool(_TIMESTAMP.search(text)) and not _READING_AFTER_CLOCK.search(text)
        )
    return isinstance(cell, datetime.date | datetime.time)


def is_amount(cell: Any) -> bool:
    """Whether this is a number in a form that is not read, such as $12, T1.5, or 12 kg beside 900 g."""
    return isinstance(cell, str) and _AMOUNT.fullmatch(cell.strip()[:_LONGEST]) is not None
