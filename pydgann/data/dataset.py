"""A training table, checked and typed."""

from array import array
from dataclasses import dataclass

from pydgann.core.encoding import Readings
from pydgann.data.cell import Label
from pydgann.data.schema import Schema


@dataclass(frozen=True)
class Dataset:
    """Rows stay in the user's order, which validation relies on."""

    schema: Schema
    readings: Readings
    target: str
    labels: tuple[Label, ...] | None  # sorted; None if the target is a number
    targets: "array[int] | array[float]"  # indices into labels (type "h"), or the numbers (type "d")
    groups: "array[int] | None" = None  # each row's run, numbered from 0 (type "i")
    notes: tuple[str, ...] = ()  # what the user should be told, such as columns that were left out
