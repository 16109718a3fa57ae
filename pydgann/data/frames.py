"""The names, columns and declared types of a pandas, Polars or Arrow frame. None of those is imported."""

from typing import Any

from pydgann.data.cell import tidy

CATEGORY, DURATION, FLOAT = "category", "duration", "float"

# How the names of such types begin, in each library and in NumPy.
_TYPE_NAMES = {
    CATEGORY: ("categor", "enum", "dictionary"),
    DURATION: ("timedelta", "duration"),
    FLOAT: ("float", "double", "halffloat", "sparse[float"),
}


def is_pandas(data: Any) -> bool:
    return hasattr(type(data), "iloc")


def is_polars(frame: Any) -> bool:
    return hasattr(type(frame), "get_columns")


def _is_arrow(frame: Any) -> bool:
    return hasattr(type(frame), "column_names") and hasattr(frame, "__array__")


def is_frame(data: Any) -> bool:
    if is_pandas(data):
        return hasattr(type(data), "columns")
    return is_polars(data) or _is_arrow(data)


def labels_of(frame: Any) -> list[Any]:
    """Always text, except in pandas."""
    if is_pandas(frame):
        return list(frame.columns.tolist())
    return list(frame.column_names if _is_arrow(frame) else frame.columns)


def frame_names(frame: Any) -> list[str] | None:
    """None for the labels 0, 1 and so on, which pandas gives to columns that have no names."""
    labels = labels_of(frame)
    return None if labels == list(range(len(labels))) else [tidy(str(label)) for label in labels]


def series_of(frame: Any) -> list[Any]:
    if is_pandas(frame):
        return [series for _, series in frame.items()]
    return list(frame.columns if _is_arrow(frame) else frame.get_columns())


def declared_kind(values: Any) -> str | None:
    """CATEGORY, DURATION or FLOAT, if that is the type of this series or array."""
    declared = values.dtype if hasattr(values, "dtype") else getattr(values, "type", "")
    name = str(getattr(declared, "name", declared)).lower()
    return next((kind for kind, starts in _TYPE_NAMES.items() if name.startswith(starts)), None)


def declared_kinds(data: Any) -> list[str | None]:
    """The kind of each column of a frame. Anything else has one kind."""
    return list(map(declared_kind, series_of(data) if is_frame(data) else [data]))
