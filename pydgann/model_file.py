"""The model file: a Model's fields as JSON. Their type annotations drive both writing and checking."""

import json
import math
import os
import typing
from collections.abc import Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any

from pydgann.checks import whole_number
from pydgann.core.network import Activation
from pydgann.data.readings import NO_CATEGORY_UINT8
from pydgann.data.schema import (
    MAX_CATEGORIES,
    MAX_CLASSES,
    MAX_COLUMNS,
    Answer,
    Bits,
    Classes,
    Numbers,
    Schema,
    answer_names,
)
from pydgann.errors import InputError
from pydgann.report import Report

if TYPE_CHECKING:
    from pydgann.model import Model

FORMAT = "pydgann model"
VERSION = 1
MAX_FILE_BYTES = 2**28

_MAX_SHIFT = 900  # keeps every answer a finite double
_hints = cache(typing.get_type_hints)


def to_text(model: "Model") -> str:
    return _laid_out({"format": FORMAT, "version": VERSION, **_to_json(model)}) + "\n"


def read(path: str | os.PathLike[str], kind: "type[Model]") -> "Model":
    with Path(path).open("rb") as file:
        contents = file.read(MAX_FILE_BYTES + 1)
    if len(contents) > MAX_FILE_BYTES:
        raise InputError(f"{path} is too large for a model file; the limit is {MAX_FILE_BYTES:,} bytes")
    try:
        document = json.loads(contents)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model file, or is damaged: {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a pydgann model file")
    version = document.pop("version", None)
    if version != VERSION:
        raise InputError(
            f"{path} has format version {version!r}, but this pydgann reads {VERSION}. Upgrade pydgann"
        )
    try:
        model: Model = _from_json(kind, document, "model")
        _check(model)
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return model


def _stored_fields(kind: Any) -> list[Field[Any]]:
    return [field for field in fields(kind) if field.metadata.get("stored", True)]


def _to_json(value: Any) -> Any:
    if is_dataclass(value):
        tag = {"kind": type(value).__name__.lower()} if isinstance(value, Answer) else {}
        return tag | {field.name: _to_json(getattr(value, field.name)) for field in _stored_fields(value)}
    if isinstance(value, tuple | list):
        return list(map(_to_json, value))
    if isinstance(value, Enum) and type(value).__module__.startswith("pydgann"):
        return value.name.lower()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _laid_out(value: Any, depth: int = 0) -> str:
    """JSON with a line for each column, feature and unit."""
    if isinstance(value, dict) and depth < 2:
        items, brackets = [f'"{key}": {_laid_out(item, depth + 1)}' for key, item in value.items()], "{}"
    elif isinstance(value, list) and value and isinstance(value[0], dict) and depth == 2:
        items, brackets = [_laid_out(item, depth + 1) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {item}" for item in items) + indent + brackets[1]


def _from_json(kind: Any, value: Any, where: str) -> Any:
    """`value` as the annotation `kind` describes it."""
    if type(value) is kind and kind is not float:
        return value
    if kind is float and (
        value is None or type(value) is float or (type(value) is int and abs(value) < 2**63)
    ):
        return math.nan if value is None else float(value)
    members = typing.get_args(kind)
    if kind == Answer:
        tag = value.pop("kind", None) if isinstance(value, dict) else None
        for member in members:
            if tag == member.__name__.lower():
                return _from_json(member, value, where)
    elif isinstance(kind, UnionType):
        if type(value) in members:
            return value
        if NoneType in members:
            return _from_json(members[0], value, where)
    elif typing.get_origin(kind) is tuple:
        if isinstance(value, list) and (members[-1] is ... or len(value) == len(members)):
            return tuple(_from_json(members[0], item, where) for item in value)
    elif issubclass(kind, Enum):
        if isinstance(value, str) and value.upper() in kind.__members__:
            return kind[value.upper()]
    elif is_dataclass(kind) and isinstance(value, dict):
        return _record_from_json(kind, value, where)
    raise InputError(f"{where} cannot be {value!r:.60}")


def _record_from_json(kind: Any, record: dict[str, Any], where: str) -> Any:
    stored = {field.name: field for field in _stored_fields(kind)}
    for name in record:
        _require(name in stored, f"{where} has an unknown field, {name!r:.60}")
    for name, field in stored.items():
        _require(name in record or field.default is not MISSING, f"{where} lacks {name!r}")
    hints = _hints(kind)
    return kind(**{name: _from_json(hints[name], value, f"{where}.{name}") for name, value in record.items()})


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(problem)


def _distinct(values: Sequence[Any]) -> bool:
    return len(set(values)) == len(values)


def _check(model: "Model") -> None:
    """The parts must agree with each other. Encoding and Network have checked themselves."""
    schema, encoding, network = model.schema, model.encoding, model.network
    _check_schema(schema)
    _require(encoding.input_type is schema.input_type, "the columns and the encoding differ in input type")
    _require(len(encoding.features) == network.inputs, "the encoding does not give the network's inputs")
    _require(all(f.column < len(schema.columns) for f in encoding.features), "a feature reads no column")
    _check_answer(model.answer, len(network.outputs))
    if isinstance(model.answer, Bits):
        thresholds = (unit.activation in (Activation.STEP, Activation.SIGN) for unit in network.outputs)
        _require(all(thresholds), "an output bit is not a threshold unit")
    if model.report is not None:
        _check_report(model.report, model.answer)


def _check_schema(schema: Schema) -> None:
    whole_number("the number of columns", len(schema.columns), 1, MAX_COLUMNS)
    _require(_distinct([column.name for column in schema.columns]), "two columns share a name")
    for categories in (column.categories for column in schema.columns if column.categories):
        most = MAX_CATEGORIES if schema.input_type.missing else NO_CATEGORY_UINT8
        _require(
            len(categories) <= most and _distinct(categories), "a column's categories repeat, or are too many"
        )
    width = len(schema.columns) + len(schema.left_out)
    in_range = all(0 <= position < width for position in schema.left_out)
    _require(in_range and _distinct(schema.left_out), "the columns that were left out are misplaced")
    whole_number("the target's position", schema.target_position or 0, 0, width)


def _check_answer(answer: Answer, outputs: int) -> None:
    if isinstance(answer, Numbers):
        for quantity in answer.quantities:
            whole_number("an answer's shift", quantity.shift, -_MAX_SHIFT, _MAX_SHIFT)
            whole_number("an answer's offset", quantity.offset, -(2**53), 2**53)
    else:
        labels = answer.labels if isinstance(answer, Classes) else answer.spelling
        finite = all(math.isfinite(label) for label in labels if isinstance(label, float))
        _require(finite and _distinct(labels), "the labels repeat, or are not finite")
    if isinstance(answer, Classes):
        whole_number("the number of classes", len(answer.labels), 2, MAX_CLASSES)
        whole_number("the margin", answer.margin, 1, 2**31 - 1)
        _require(len(answer.labels) == max(outputs, 2), "the labels do not match the network's outputs")
    else:
        _require(
            len(answer_names(answer)) == outputs, "the answer's names do not match the network's outputs"
        )


def _check_report(report: Report, answer: Answer) -> None:
    counts = [report.rows, report.held_out, *(trial.flash_bytes for trial in report.history)]
    classes = len(answer.labels) if isinstance(answer, Classes) else 0
    for row in report.confusion or ():
        _require(
            len(row) == len(report.confusion or ()) == classes, "the confusion counts do not match the labels"
        )
        counts += row
    _require(all(0 <= count < 2**63 for count in counts), "a count in the report is impossible")
