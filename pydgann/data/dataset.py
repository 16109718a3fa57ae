"""A training table, checked and typed."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pydgann.core.encoding import ErrorCode, Readings
from pydgann.data.cell import Label
from pydgann.data.schema import Schema


@dataclass(frozen=True)
class Doubt:
    """Columns that were left out because they behave as counters or clocks do, but may be real inputs."""

    names: tuple[str, ...]
    with_them: "Callable[[], Dataset]"
    are_chosen: bool  # whether they came as bare rows in Python, whose columns the user has likely picked


@dataclass(frozen=True)
class Dataset:
    """Rows stay in the user's order, which validation relies on."""

    schema: Schema
    readings: Readings  # with a missing reading in place of each error code
    target: str
    labels: tuple[Label, ...] | None  # sorted; None if the target is a number
    targets: "array[int] | array[float]"  # indices into labels (type "h"), or the numbers (type "d")
    groups: "array[int] | None" = None  # each row's run, numbered from 0 (type "i")
    notes: tuple[str, ...] = ()  # what the user should be told, such as columns that were left out
    error_codes: tuple[ErrorCode, ...] = ()
    doubt: Doubt | None = field(default=None, compare=False)

    def select(self, rows: Sequence[int]) -> "Dataset":
        """These rows, in this order. A row may come more than once."""
        return replace(
            self,
            readings=self.readings.select(rows),
            targets=array(self.targets.typecode, map(self.targets.__getitem__, rows)),
            groups=self.groups and array("i", map(self.groups.__getitem__, rows)),
        )
