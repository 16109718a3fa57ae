"""Putting names, counts and options into the text that users read."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal does not obey them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def option(keyword: str, value: str = "") -> str:
    """Names an option in a message, which may be read at the command line or in Python."""
    flag = f"--{keyword.replace('_', '-')}"
    return f'{flag} {value} ({keyword}="{value}" in Python)' if value else f"{flag} ({keyword}= in Python)"
