"""Builds what trainers take from a table."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydgann.checks import one_of
from pydgann.core.encoding import InputType, Readings
from pydgann.data.cell import category_in
from pydgann.data.cells import Cells, gather
from pydgann.data.dataset import Dataset
from pydgann.data.frames import CATEGORY, declared_kinds
from pydgann.data.identifiers import RUN, identifier_kind, is_suspect
from pydgann.data.kinds import holds_categories, spellings
from pydgann.data.limits import MAX_CATEGORIES, NO_CATEGORY_UINT8
from pydgann.data.readings import table_readings, whole_extent
from pydgann.data.schema import Column, Schema
from pydgann.data.table import ColumnKey, Table, as_column, as_columns, as_table, require_distinct
from pydgann.data.target import TASKS, declared_task, guess_task, target_classes, target_numbers
from pydgann.errors import InputError
from pydgann.wording import option

INPUT_TYPES = tuple(input_type.name.lower() for input_type in InputType)

ColumnKeys = ColumnKey | Iterable[ColumnKey] | None


@dataclass(frozen=True)
class NumericExamples:
    schema: Schema
    readings: Readings
    names: tuple[str, ...]  # of the targets
    targets: "tuple[array[float], ...]"  # a column for each
    flat: bool  # whether the targets came as one flat sequence


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about a table. `pydgann.fit` describes each option."""

    task: str | None = None
    group: Any = None  # a column, or an entry for each row
    ignore: ColumnKeys = None
    keep: ColumnKeys = None
    categorical: ColumnKeys = None
    input_type: str | None = None
    match_case: bool = False  # labels that are given in Python always keep their case

    def __post_init__(self) -> None:
        for name, choices in (("task", TASKS), ("input_type", INPUT_TYPES)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), choices)


def build_dataset(X: Any, y: Any, **options: Any) -> Dataset:
    """A dataset from lists, arrays or a DataFrame. The options are those of TableOptions."""
    choices, table = TableOptions(**options, match_case=True), with_rows(as_table(X))
    declared = {position for position, kind in enumerate(declared_kinds(X)) if kind == CATEGORY}
    categorical = declared | _positions(table, choices.categorical)
    choices = replace(choices, task=choices.task or declared_task(y), categorical=categorical)
    return dataset_of(table, as_column(y, "y", table.rows), choices, target_position=None)


def read_numeric(X: Any, Y: Any, input_type: InputType = InputType.FLOAT) -> NumericExamples:
    """Examples in which every column is a number, and none is left out. Y is flat, or has rows."""
    table = with_rows(as_table(X))
    require_distinct(table.source, table.names)
    for cells in table.columns:
        _require_finite(cells)
    schema = Schema(tuple(map(Column, table.names)), input_type)
    readings = table_readings(schema, table.columns, table.rows)
    targets, flat = as_columns(Y, "y", table.rows)
    if not targets:
        raise InputError("y has no columns")
    names = tuple(cells.name for cells in targets)
    return NumericExamples(schema, readings, names, tuple(map(target_numbers, targets)), flat)


def with_rows(table: Table) -> Table:
    if table.rows == 0:
        raise InputError(f"{table.source} has no rows")
    return table


def dataset_of(table: Table, target: Cells, choices: TableOptions, target_position: int | None) -> Dataset:
    notes: list[str] = []
    from_file = target_position is not None
    unwanted = _positions(table, choices.ignore)
    groups = None
    if isinstance(choices.group, Iterable) and not isinstance(choices.group, str):
        groups = _run_numbers(as_column(choices.group, "group", table.rows))
    elif choices.group is not None:
        unwanted.add(table.find(choices.group))
        groups = _run_numbers(table.columns[table.find(choices.group)])
    if target_position in unwanted:
        raise InputError(
            f"column {target.name!r} is the target, so it cannot be left out. Name another --target"
        )

    in_x = [position for position in range(len(table.columns)) if position != target_position]
    categorical = _positions(table, choices.categorical)
    trusted = _positions(table, choices.keep) | categorical
    kept = _without_identifiers(table, [p for p in in_x if p not in unwanted], trusted, notes)
    features = [table.columns[position] for position in kept]
    if not features:
        raise InputError(" ".join([*notes, f"{table.source} has no column left to learn from"]))
    require_distinct(table.source, [cells.name for cells in ([*features, target] if from_file else features)])
    columns = [_column(table.columns[p], p in categorical, choices.match_case, notes) for p in kept]

    input_type = _input_type(choices.input_type, columns, features)
    cells_of_x = set(kept)
    left_out = tuple(index for index, position in enumerate(in_x) if position not in cells_of_x)
    schema = Schema(tuple(columns), input_type, left_out, target_position)
    readings = table_readings(schema, features, table.rows)

    task = choices.task or guess_task(target, from_file, features)
    if task == "numbers":
        return Dataset(schema, readings, target.name, None, target_numbers(target), groups, tuple(notes))
    labels, classes = target_classes(target, from_file, choices.match_case, notes)
    return Dataset(schema, readings, target.name, labels, classes, groups, tuple(notes))


def _positions(table: Table, keys: ColumnKeys) -> set[int]:
    if isinstance(keys, Iterable) and not isinstance(keys, str):
        return set(map(table.find, keys))
    return set() if keys is None else {table.find(keys)}


def _run_numbers(cells: Cells) -> "array[int]":
    distinct, codes = cells.coded()
    runs: dict[str, int] = {}
    numbers = []
    for code, run in enumerate(map(category_in, distinct)):
        if run is None:
            raise InputError(
                f"{cells.place(codes.index(code))}: the group is missing from column {cells.name!r}"
            )
        numbers.append(runs.setdefault(run, len(runs)))
    return gather("i", numbers, codes)


def _without_identifiers(
    table: Table, positions: list[int], trusted: set[int], notes: list[str]
) -> list[int]:
    kinds = {p: identifier_kind(table.columns[p]) for p in positions if p not in trusted}
    kept = [position for position in positions if not kinds.get(position)]
    if not kept:  # then this is a curve over time, or a sweep
        kept = [position for position in positions if not table.columns[position].words]
    for position, kind in kinds.items():
        cells = table.columns[position]
        if kind and position not in kept:
            hint = f"{option('group')} holds out whole runs, and " * (kind == RUN) + option("keep")
            notes.append(
                f"Column {cells.name!r} looks like {kind}, so it was left out. {hint} learns from it."
            )
        elif kind or (len(kept) > 1 and is_suspect(cells)):
            notes.append(
                f"Column {cells.name!r} is learned from. If it is an identifier or a clock, "
                f"leave it out with {option('ignore')}."
            )
    return kept


def _require_finite(cells: Cells) -> None:
    for infinity in (math.inf, -math.inf):
        if infinity in cells.numbers:
            entry = cells.numbers.tolist().index(infinity)
            raise cells.error(entry, "which cannot be learned from. Leave it empty if the reading is missing")


def _column(cells: Cells, is_categorical: bool, match_case: bool, notes: list[str]) -> Column:
    if not is_categorical and not holds_categories(cells, option("categorical")):
        _require_finite(cells)
        return Column(cells.name)
    categories = sorted(set(filter(None, spellings(cells, match_case, notes))))
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"column {cells.name!r} holds {len(categories):,} categories; the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out with {option('ignore')}"
        )
    return Column(cells.name, tuple(categories))


def _input_type(requested: str | None, columns: Sequence[Column], features: Sequence[Cells]) -> InputType:
    if requested is not None:
        input_type = InputType[requested.upper()]
        for column in columns:
            if input_type is InputType.UINT8 and len(column.categories or ()) > NO_CATEGORY_UINT8:
                raise InputError(f"column {column.name!r} has more categories than uint8 can number")
        return input_type
    largest = 0.0
    for column, cells in zip(columns, features, strict=True):
        extent = whole_extent(cells.numbers) if column.categories is None else 0.0
        if extent is None or extent >= 2**31:
            return InputType.FLOAT
        largest = max(largest, extent)
    # A reading twice as large as any in the log must still fit, or it would wrap on its way in.
    return InputType.INT16 if largest < 2**14 else InputType.INT32
