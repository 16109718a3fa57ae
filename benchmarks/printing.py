"""Results as Markdown."""

from collections.abc import Iterable, Sequence
from itertools import chain


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is measured."""
    for row in chain([header, ["---", *["--:"] * (len(header) - 1)]], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
