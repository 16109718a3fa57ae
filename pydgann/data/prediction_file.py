"""Reads a file's rows for a model that exists, and finds the target among its columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydgann.data.prediction import find_columns, goes_by_name, read_readings
from pydgann.data.schema import Schema
from pydgann.data.table import Table, match_names
from pydgann.data.table_file import read_table
from pydgann.errors import InputError
from pydgann.wording import listing


def read_examples(schema: Schema, targets: Sequence[str], path: str, **options: Any) -> tuple[Table, Table]:
    """X and y from a CSV file. The options are those of `read_table`."""
    X, y = read_rows(schema, targets, path, **options)
    if X.rows == 0:
        raise InputError(f"{path} has no rows")
    if y is None:
        raise InputError(f"{path} lacks the target, {listing(targets)}; it has {listing(X.names)}")
    return X, y


def read_rows(
    schema: Schema, targets: Sequence[str], path: str, **options: Any
) -> tuple[Table, Table | None]:
    """X from a CSV file, and y if it is there too. y is not `named` if only its position suggests it."""
    features = [column.name for column in schema.columns]
    table = read_table(path, expected=features, **options)
    width = len(schema.columns) + len(schema.left_out)
    found = (
        match_names([*features, *targets], table.names) if table.named else [None] * (width + len(targets))
    )
    positions = [p for p in found[-len(targets) :] if p is not None and p not in found[: len(features)]]
    is_named = len(positions) == len(targets)
    if not is_named:
        by_name = table.named and goes_by_name(schema, table.names)
        if not by_name and len(table.columns) == width and len(schema.left_out) == len(targets):
            _require_one_reading(schema, table)
        if by_name or len(table.columns) != width + len(targets):
            return table, None
        first = width if schema.target_position is None else schema.target_position
        positions = [first, *schema.more_target_positions]
        if len(positions) != len(targets):
            positions = list(range(width, width + len(targets)))
    X = [column for position, column in enumerate(table.columns) if position not in positions]
    y = [table.columns[position] for position in positions]
    return replace(table, columns=X), replace(table, columns=y, named=is_named)


def columns_in_doubt(schema: Schema, source: str) -> InputError:
    return InputError(
        f"{source} has more columns than the model takes, and which are extra is in doubt. Remove them, or "
        f"add a header that names {listing([column.name for column in schema.columns])}"
    )


def _require_one_reading(schema: Schema, table: Table) -> None:
    """The columns beyond the model's may be those that training left out, or else a target at the end."""
    features = len(schema.columns)
    if min(schema.left_out) >= features:
        return
    for positions in (range(features), find_columns(schema, table.source, None, len(table.columns))):
        try:
            read_readings(schema, replace(table, columns=[table.columns[p] for p in positions], named=False))
        except InputError:
            return
    raise columns_in_doubt(schema, table.source)
