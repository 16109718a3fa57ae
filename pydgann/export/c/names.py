"""C names, made from the user's text."""

from collections.abc import Iterable

from pydgann.export.c.text import identifier, string_literal


def c_name(text: str) -> str:
    """The nearest name to `text`, such as a file's stem, that `c_header` accepts."""
    name = identifier(text)
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


class Names:
    """Turns users' text into names that differ from each other."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._last_number: dict[str, int] = {}

    def new(self, group: str, text: str) -> str:
        name = stem = f"{self.prefix}_{group}_{identifier(text) or 'UNNAMED'}".upper()
        while name in self._last_number:
            self._last_number[stem] += 1
            name = f"{stem}_{self._last_number[stem]}"
        self._last_number[name] = 1
        return name

    def enum(self, group: str, texts: Iterable[str]) -> str:
        """A name that does not spell its text has the text beside it."""
        lines = []
        for text in texts:
            name = self.new(group, text)
            plain = name == f"{self.prefix}_{group}_{text}".upper() and text.isascii()
            lines.append(f"    {name},{'' if plain else f' /* {string_literal(text)} */'}")
        return "\n".join(["enum {", *lines, "};"])
