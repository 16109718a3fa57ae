"""Decides whether a column holds numbers or categories, and how its categories are spelled."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydgann.data.cell import category_in, is_amount, loosely, number_in
from pydgann.data.cells import Cells

_FEW_NUMBERS = 16
_RARE_WORDS = 0.05
_SEPARATED_DIGITS = re.compile(r"[-+]?\d+([.,'\s]\d+)+")


def holds_categories(cells: Cells, cure: str) -> bool:
    """False for numbers, and an error for what look like numbers gone wrong. `cure` overrules that."""
    if not cells.words:
        return False
    advice = f". Correct it or leave it empty; or, if this column is not numbers, pass {cure}"
    texts = {entry: word.strip() for entry, word in cells.words.items() if isinstance(word, str)}
    if texts and all(map(_SEPARATED_DIGITS.fullmatch, texts.values())):
        raise cells.error(
            min(texts), f"whose decimal mark is in doubt. Save it without thousands separators{advice}"
        )
    if len(texts) > _FEW_NUMBERS and all(map(is_amount, texts.values())):
        raise cells.error(
            min(texts),
            f"which is not a plain number. Give the column one unit, or move it to the header{advice}",
        )
    if cells.codes is None or not _words_belong(cells, Counter(cells.codes)):
        cells.require_numbers(advice)
    return True


def _words_belong(cells: Cells, counts: Counter[int]) -> bool:
    """Whether words are a regular part of the column, as in 2, 4 and "more"."""
    numbers = [entry for entry, number in enumerate(cells.numbers) if not math.isnan(number)]
    word_rows, number_rows = (
        sum(counts[entry] for entry in cells.words),
        sum(counts[entry] for entry in numbers),
    )
    if len(numbers) > _FEW_NUMBERS:
        return len(cells.words) > len(numbers)
    if word_rows >= number_rows:
        return True
    all_whole = all(cells.numbers[entry].is_integer() for entry in numbers)
    return all_whole and word_rows >= max(_RARE_WORDS * len(cells), 2 * len(cells.words))


def spellings(cells: Cells, match_case: bool, notes: list[str]) -> list[str | None]:
    """The category of each distinct cell. Those that differ only in case take the commonest spelling."""
    distinct, codes = cells.coded()
    texts = list(map(category_in, distinct))
    known = set(filter(None, texts))
    if match_case or len(set(map(loosely, known))) == len(known):
        return texts
    rows: Counter[str] = Counter()
    for code, count in Counter(codes).items():
        rows[texts[code] or ""] += count
    usual = {loosely(text): text for text in sorted(known, key=lambda text: (rows[text], text))}
    odd = min(known - set(usual.values()))
    notes.append(
        f"In column {cells.name!r}, spellings such as {odd!r} and {usual[loosely(odd)]!r} count as one. "
        "--match-case keeps them apart."
    )
    return [text and usual[loosely(text)] for text in texts]


def match_categories(cells: Sequence[Any], categories: Sequence[str]) -> list[int | None]:
    """Each cell's index among `categories`: by its text, else by that in any case, else by its value."""
    index_of: dict[str | float | None, int] = {}
    for key in (number_in, loosely, str):
        index_of.update((key(category), index) for index, category in enumerate(categories))

    def find(text: str) -> int | None:
        keys = (key(text) for key in (str, loosely, number_in))
        return next((index_of[key] for key in keys if key not in (None, math.nan) and key in index_of), None)

    return [None if text is None else find(text) for text in map(category_in, cells)]
