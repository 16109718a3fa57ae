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
_NUMBER_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(("?", "-", "na", "n/a", "null", "none"), math.nan)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIMESTAMP = re.compile(
    r"\d{4}([-/.])\d\d?\1\d|\d([-/])\d\d?\2\d\d|\d\.\d\d?\.\d{4}|\d{8}[T_]\d{4}|\d:[0-5]\d"
    rf"|\d[- ]{_MONTH},?[- ]\d\d|{_MONTH}\.? \d\d?,? \d{{4}}",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,'\s]*\D{0,8}|0x[\da-f]+", re.IGNORECASE)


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
        return _TIMESTAMP.search(cell) is not None
    return isinstance(cell, datetime.date | datetime.time)


def is_amount(cell: Any) -> bool:
    """Whether this is a number in a form that is not read, such as 12 kg, 45% or 0x1F."""
    return isinstance(cell, str) and _AMOUNT.fullmatch(cell.strip()) is not None
