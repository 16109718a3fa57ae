"""Reads one file or several, in any format, as one table."""

import os
from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pydgann.data.cells import Cells, Collector, collect
from pydgann.data.files import arff, workbook
from pydgann.data.files.delimited import read_delimited
from pydgann.data.files.log import Log, Misfit, place_in
from pydgann.data.files.text import open_lines
from pydgann.data.table import Table, check_size, match_names
from pydgann.errors import InputError
from pydgann.wording import counted, listing

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

LABEL_SOURCES = ("name", "folder")


def read_log(
    paths: Paths, encoding: str | None = None, *, header: bool | None = None, expected: Collection[str] = ()
) -> Log:
    """`header` says whether files have one. By default, their cells and the `expected` names decide."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    logs = (_read_file(path, encoding, header, expected) for path in names)
    return next(logs) if len(names) == 1 else _join(names, logs)


def column_by_file(log: Log, name: str, texts: Sequence[str]) -> Cells:
    """A column that gives each row the text of its file."""
    return collect(name, place_in(log.paths, log.files, log.lines), list(map(texts.__getitem__, log.files)))


def path_labels(log: Log, label_by: str, name: str) -> Cells:
    """A column of labels: each file's name up to its first dot, or its folder's name."""
    paths = [Path(os.path.abspath(path)) for path in log.paths]  # noqa: PTH100, since a link has its own name
    labels = [path.name.partition(".")[0] if label_by == "name" else path.parent.name for path in paths]
    found = {labels[file] for file in set(log.files)}
    for path, label in zip(log.paths, labels, strict=True):
        if not label or label not in found:
            raise InputError(f"{path} has no rows" if label else f"the {label_by} of {path} gives no label")
    return column_by_file(log, name, labels)


def _read_file(path: str, encoding: str | None, header: bool | None, expected: Collection[str]) -> Log:
    if Path(path).suffix.lower() in workbook.SUFFIXES:
        return read_delimited(path, workbook.workbook_lines(path), header, expected)
    with open_lines(path, encoding) as lines:
        top = [next(lines, "")]
        while top[-1] and arff.is_remark(top[-1]):
            top.append(next(lines, ""))
        if arff.is_declaration(top[-1]):
            return arff.read_arff(path, chain(top, lines))
        return read_delimited(path, chain(filter(None, top), lines), header, expected)


def _join(paths: list[str], logs: Iterable[Log]) -> Log:
    """The logs' rows in order. A logger that restarts leaves files with no rows, which are passed over."""
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("a file is named twice, so its rows would be both trained on and held out")
    source = f"{paths[0]} and {counted(len(paths) - 1, 'other file')}"
    files, lines = array("i"), array("i")
    place = place_in(paths, files, lines)
    collectors: list[Collector] = []
    misfits: list[Misfit] = []
    model: Log | None = None  # the first with names, or else the first of all
    for index, log in enumerate(logs):
        misfits += [misfit._replace(file=index) for misfit in log.misfits]
        if not log.table.rows:
            continue
        columns = log.table.columns if model is None else _matching_columns(log, model)
        if model is None or (log.table.named and not model.table.named):
            model = log
        collectors = collectors or [Collector(cells.name, place) for cells in columns]
        for collector, cells in zip(collectors, columns, strict=True):
            collector.append(cells)
        files += array("i", [index]) * log.table.rows
        lines += log.lines
        check_size(source, len(lines), len(columns))
    if model is None:
        return Log(Table(source, [], 0, False), paths, files, lines, misfits)
    named = zip(collectors, model.table.names, strict=True)
    columns = [replace(collector.finish(), name=name) for collector, name in named]
    return Log(
        Table(source, columns, len(lines), model.table.named, files),
        paths,
        files,
        lines,
        misfits,
        model.declared,
    )


def _matching_columns(log: Log, model: Log) -> list[Cells]:
    """The log's columns in the model's order: by name if both have names, and otherwise by position."""
    table, wanted = log.table, model.table.names
    columns = table.columns
    if table.named and model.table.named and table.names != wanted:
        columns = [columns[at] for at in match_names(wanted, table.names) if at is not None]
    if not len(columns) == len(table.columns) == len(wanted):
        raise InputError(
            f"{table.source} has the columns {listing(table.names)}, "
            f"but {model.table.source} has {listing(wanted)}"
        )
    for name, cells in zip(wanted, columns, strict=True):
        unit, other = log.declared.units.get(cells.name), model.declared.units.get(name)
        if unit and other and unit != other:
            raise InputError(
                f"column {name!r} is in {unit} in {table.source}, but in {other} in {model.table.source}"
            )
    return columns
