"""Reads a truth table from a file."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydgann.data.files.pla import read_pla
from pydgann.data.files.tables import read_log
from pydgann.data.truth_table import TruthTable, truth_table_of
from pydgann.errors import InputError


def read_truth_table(
    path: str | os.PathLike[str], outputs: Sequence[str] | None = None, encoding: str | None = None
) -> TruthTable:
    """Read a .pla file, or else a CSV file. Its outputs are the named columns; by default a CSV's last."""
    if Path(path).suffix.lower() == ".pla":
        return read_pla(path, outputs, encoding)
    log = read_log(path, encoding, expected=outputs or ())
    table, outputs = log.table, outputs or log.declared.outputs
    for misfit in log.misfits:  # a network must be exact on every row
        raise InputError(f"{path}, line {misfit.line}: {misfit.reason}")
    if not table.rows:
        raise InputError(f"{path} has no rows")
    positions = list(map(table.find, outputs)) if outputs else [table.find(-1)]
    inputs = [cells for position, cells in enumerate(table.columns) if position not in positions]
    return truth_table_of(str(path), inputs, [table.columns[position] for position in positions], flat=True)
