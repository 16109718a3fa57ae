"""Works out from a file's first lines how it was saved."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from pydgann.data.cell import Parser, tidy
from pydgann.data.files.forms import Row, decimal_mark
from pydgann.data.files.header import Head, HeaderSearch, NameMissing
from pydgann.data.files.shape import Shape, extent, find_shape, is_comment, split, typical
from pydgann.data.files.wrapping import Unwrap, find_wrapping
from pydgann.data.table import check_size, default_names
from pydgann.errors import InputError

_ROWS_FOR_DECIMAL_MARK = 300


@dataclass(frozen=True)
class Layout:
    wrapping: list[Unwrap]
    shape: Shape
    head: Head
    skipped: int  # the lines above the table
    titles: list[str]  # the text of those lines
    parse: Parser

    def unwrap(self, lines: Iterable[str]) -> Iterator[str]:
        return _unwrap(self.wrapping, lines)

    @property
    def names(self) -> list[str] | None:
        """A name for each cell of a row, if the file gives any. The last may be one that few rows fill."""
        width = self.shape.width
        if self.head.rows:
            header = [""] * self.head.has_row_names + list(map(tidy, self.head.rows[0]))
            return (header + [""] * width)[: width + (extent(header) > width)]
        names = [tidy(form.name) for form in self.shape.forms]
        if not any(names):
            return None
        counts = Counter(names)
        return [
            default if not name else name if counts[name] == 1 else f"{name}_{at}"
            for at, (name, default) in enumerate(zip(names, default_names(width), strict=True))
        ]


def find_layout(path: str, sample: list[str], header: bool | None, expected: Collection[str]) -> Layout:
    """`header` says whether there is one, if that is known, and `expected` are names that it may hold."""
    wrapping = find_wrapping(typical([line for line in sample if line.strip() and not is_comment(line)]))
    sample = list(_unwrap(wrapping, sample))
    lines = ["" if is_comment(line) else line for line in sample]
    shape = find_shape(lines)
    check_size(path, 0, shape.width)
    rows, spans = _rows_and_spans(lines, shape.separator)
    search = HeaderSearch(rows, shape, header, expected)

    top = search.headless_start
    above = sample[spans[top - 1].stop if top else 0 : spans[top].start]
    comments: list[Row] = [
        next(split([line.lstrip("# ")], shape.separator), []) for line in filter(is_comment, above)
    ]
    is_quoted = bool(rows) and lines[spans[len(rows) // 2].start].startswith('"')
    try:
        head = search.find(comments, is_quoted)
    except NameMissing as error:
        raise InputError(
            f"{path}, line {spans[error.args[0]].start + 1}: expected {shape.filled_width} cells, but found "
            f"{shape.filled_width - 1}. Give each column a name"
        ) from None

    is_below_header = head.start and rows[head.start - 1] in head.rows
    skipped = spans[head.start - 1].stop if is_below_header else spans[head.start].start
    body = list(filter(shape.fits, rows[head.start :][:_ROWS_FOR_DECIMAL_MARK]))
    parse = decimal_mark(body if shape.is_plain else list(map(shape.plain, body)), shape.separator)
    return Layout(wrapping, shape, head, skipped, [row[0].strip() for row in rows[: head.start]], parse)


def _unwrap(wrapping: list[Unwrap], lines: Iterable[str]) -> Iterator[str]:
    for step in wrapping:
        lines = map(step, lines)
    return iter(lines)


def _rows_and_spans(lines: list[str], separator: str) -> tuple[list[Row], list[range]]:
    """The rows that are not empty, and the lines that each takes up. A last span marks the end."""
    rows, spans, start = [], [], 0
    reader = split(lines, separator)
    for row in reader:
        if extent(row):
            rows.append(row)
            spans.append(range(start, reader.line_num))
        start = reader.line_num
    return rows, [*spans, range(start, start)]
