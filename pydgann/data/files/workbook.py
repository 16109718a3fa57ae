"""Turns an Excel workbook into the lines that saving it as text would give."""

import warnings
from collections.abc import Iterator
from typing import Any

from pydgann.data.table import check_size
from pydgann.errors import InputError

SUFFIXES = (".xlsx", ".xlsm")


def workbook_lines(path: str) -> Iterator[str]:
    """A line for each row of the sheet that holds the table."""
    try:
        import openpyxl
    except ImportError:
        raise InputError(
            f'{path} is an Excel workbook. To read it, run: pip install "pydgann[xlsx]". Or save it as CSV'
        ) from None
    with open(path, "rb") as file, warnings.catch_warnings():  # noqa: PTH123
        warnings.simplefilter("ignore")  # they are about styles and extensions, which hold no cells
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: _rows(path, sheet) for sheet in book.worksheets}
        except InputError:
            raise
        except Exception as error:  # damage may show in the archive, its XML, or any value
            raise InputError(f"{path} cannot be read as an Excel workbook: {error}") from None

    sizes = {title: sum(cells for cells, _ in rows) for title, rows in sheets.items()}
    largest, *others = sorted(sizes, key=sizes.__getitem__, reverse=True) or [""]
    top = next((text for cells, text in sheets.get(largest, ()) if cells), None)
    for other in others:
        if 2 * sizes[other] > sizes[largest] or any(text == top for _, text in sheets[other][:1]):
            raise InputError(
                f"{path} has tables in the sheets {largest!r} and {other!r}. Save each as a file of its own"
            )
    rows = sheets.get(largest, [])
    width = max((cells for cells, _ in rows), default=0)
    return (text + "\t" * (width - max(cells, 1)) + "\n" for cells, text in rows)


def _rows(path: str, sheet: Any) -> list[tuple[int, str]]:
    """The number of cells in each row, and their text with tabs between."""
    sheet.reset_dimensions()  # some programs state them wrongly
    rows: list[tuple[int, str]] = []
    for values in sheet.iter_rows(values_only=True):
        cells = ["" if value is None else " ".join(str(value).split()) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        check_size(path, len(rows), len(cells))
        quoted = ('"{}"'.format(cell.replace('"', '""')) if '"' in cell else cell for cell in cells)
        rows.append((len(cells), "\t".join(quoted)))
    return rows
