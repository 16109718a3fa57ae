"""Reads a training table from a file."""

import os
from dataclasses import replace
from typing import Any

from pydgann.data.dataset import Dataset
from pydgann.data.table import ColumnKey
from pydgann.data.table_file import read_table
from pydgann.data.training import TableOptions, dataset_of, with_rows


def read_dataset(
    path: str | os.PathLike[str],
    *,
    target: ColumnKey | list[ColumnKey] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    **options: Any,
) -> Dataset:
    """A dataset from a CSV file. The target is the last column, unless others are named."""
    choices, table = TableOptions(**options), with_rows(read_table(path, encoding, header=header))
    keys = target if isinstance(target, list) else [-1 if target is None else target]
    positions = list(map(table.find, keys))
    dataset = dataset_of(table, [table.columns[position] for position in positions], choices, positions)
    if table.named or header is not None:
        return dataset
    note = (
        "The first row reads as data, so the columns are named x0, x1 and so on. --header yes overrules that."
    )
    return replace(dataset, notes=(note, *dataset.notes))
