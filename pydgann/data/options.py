"""What the user may say about a training table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydgann.checks import one_of, real_number, whole_number
from pydgann.core.encoding import InputType
from pydgann.core.stream import MAX_LENGTH, MAX_OVERLAP
from pydgann.data.table import ColumnKey, Table
from pydgann.data.target import TASKS
from pydgann.errors import InputError
from pydgann.wording import option

INPUT_TYPES = tuple(input_type.name.lower() for input_type in InputType)

ColumnKeys = ColumnKey | Iterable[ColumnKey] | None


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about a table. `pydgann.fit` describes each option."""

    task: str | None = None
    group: Any = None  # a column, or an entry for each row
    ignore: ColumnKeys = None
    keep: ColumnKeys = None
    categorical: ColumnKeys = None
    missing: float | Iterable[float] | None = None
    input_type: str | None = None
    recording: ColumnKey | None = None
    window: int | None = None
    step: int | None = None
    keeps_all: bool = False  # whether no column is left out as an identifier
    match_case: bool = False  # labels that are given in Python always keep their case

    def __post_init__(self) -> None:
        for name, choices in (("task", TASKS), ("input_type", INPUT_TYPES)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), choices)
        if self.window is not None:
            window = whole_number("window", self.window, 2, MAX_LENGTH)
            if (
                self.step is not None
                and whole_number("step", self.step, 1, MAX_LENGTH) * MAX_OVERLAP < window
            ):
                raise InputError(
                    f"each window that is open takes RAM, and at most {MAX_OVERLAP} can be. So "
                    f"{option('step')} must be at least {-(-window // MAX_OVERLAP)}"
                )
        elif self.step is not None:
            raise InputError(
                f"{option('step')} is the distance between windows, so it needs {option('window')}"
            )

    @property
    def error_codes(self) -> list[float]:
        return list(dict.fromkeys(real_number("missing", value) for value in _listed(self.missing)))


def split_keys(keys: ColumnKeys, targets: list[str]) -> tuple[list[ColumnKey], list[ColumnKey]]:
    """The keys that name a target, and the others. In Python a target is no column of the table."""
    given = [key for key in _listed(keys) if key is not None]
    named: list[ColumnKey] = [key for key in given if isinstance(key, str) and key in targets]
    return named, [key for key in given if key not in named]


def positions_of(table: Table, keys: ColumnKeys) -> set[int]:
    return set(map(table.find, _listed(keys)))


def _listed(given: Any) -> list[Any]:
    """An option may be None, one value or several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]
