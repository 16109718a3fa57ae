"""Reads a training table from a file."""

import os
from dataclasses import replace
from typing import Any

from pydgann.data.dataset import Dataset
from pydgann.data.files.tables import read_table
from pydgann.data.table import ColumnKey
from pydgann.data.training import TableOptions, dataset_of, with_rows


def read_dataset(
    path: str | os.PathLike[str],
    *,
    target: ColumnKey | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    **options: Any,
) -> Dataset:
    """A dataset from a CSV file. The target is the last column, unless another is named."""
    choices, table = TableOptions(**options), with_rows(read_table(path, encoding, header=header))
    position = table.find(-1 if target is None else target)
    dataset = dataset_of(table, table.columns[position], choices, position)
    if table.named or header is not None:
        return dataset
    note = (
        "The first row reads as data, so the columns are named x0, x1 and so on. --header yes overrules that."
    )
    return replace(dataset, notes=(note, *dataset.notes))
