"""A workbook gives what its sheet would as CSV."""

import datetime
import sys

import openpyxl
import pytest
from support.logs import NAMES, learned, lines, names, sensor_rows

from pydgann import InputError
from pydgann.data.training_file import read_dataset

TABLE = [NAMES, *([*map(float, row[:3]), row[3]] for row in sensor_rows())]


def saved(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path / "log.xlsx")
    return path / "log.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Bench 3, north"], [], *([None, *row] for row in TABLE)],
        [["at", *NAMES], *([datetime.datetime(2024, 3, 11, 9, 5), *row] for row in TABLE[1:])],
        [[",".join(map(str, row))] for row in TABLE],
    ],
    ids=["plain", "with a title and a margin", "with dates", "pasted into one column"],
)
def test_the_sheet_with_the_table_is_read(tmp_path, read, rows):
    dataset = read_dataset(saved(tmp_path, notes=[["Logged in March"]], data=rows))
    assert (learned(dataset), names(dataset)) == (learned(read(lines())), NAMES)


def test_a_fault_is_named_by_its_row(tmp_path):
    with pytest.raises(InputError, match="line 92: column 'tilt' holds 'ERR'"):
        read_dataset(saved(tmp_path, data=[*TABLE, ["ERR", 1, 2, "idle"]]))


def test_a_second_table_is_not_lost_silently(tmp_path):
    with pytest.raises(InputError, match="sheets 'monday' and 'tuesday'"):
        read_dataset(saved(tmp_path, monday=TABLE, tuesday=TABLE[:9]))


def test_a_damaged_workbook_is_refused(tmp_path):
    path = saved(tmp_path, data=TABLE)
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(InputError, match="cannot be read as an Excel workbook"):
        read_dataset(path)


def test_the_extra_is_named_when_it_is_absent(tmp_path, monkeypatch):
    path = saved(tmp_path, data=TABLE)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"pydgann\[xlsx\]"):
        read_dataset(path)
