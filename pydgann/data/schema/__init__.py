"""What a model's columns are, and what its outputs mean."""

from dataclasses import dataclass

from pydgann.core.encoding import InputType

MAX_COLUMNS = 10_000
MAX_CATEGORIES = 1_000
MAX_CLASSES = 500

Label = str | int | float | bool


@dataclass(frozen=True)
class Column:
    """A feature column. A category's reading is its index in `categories`; numbers have none."""

    name: str
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Schema:
    """The cells of the exported `x[]`, in order."""

    columns: tuple[Column, ...]
    input_type: InputType
    # These two let rows without names be read in the shape that the training table had.
    left_out: tuple[int, ...] = ()  # the positions, in X, of columns that are not cells
    target_position: int | None = None  # where the target stood, if it shared a file with X


@dataclass(frozen=True)
class Classes:
    """Outputs are class scores: one for each label, or a lone one that picks labels[1] from zero up."""

    name: str
    labels: tuple[Label, ...]  # sorted
    margin: int = 1  # the lead over other classes that training aimed for, in output units


@dataclass(frozen=True)
class Quantity:
    """An output that is a number: (output + offset) / 2**shift, in the user's unit."""

    name: str
    shift: int
    offset: int = 0


@dataclass(frozen=True)
class Numbers:
    quantities: tuple[Quantity, ...]
    flat: bool = True  # whether a lone output is answered as a number, rather than as a row of one


@dataclass(frozen=True)
class Bits:
    """Outputs are threshold units, answered as `spelling[output]`: (0, 1), (-1, 1) or (False, True)."""

    names: tuple[str, ...]
    spelling: tuple[Label, Label] = (0, 1)
    flat: bool = True


Answer = Classes | Numbers | Bits


def answer_names(answer: Answer) -> tuple[str, ...]:
    """The names of the target columns."""
    if isinstance(answer, Numbers):
        return tuple(quantity.name for quantity in answer.quantities)
    return answer.names if isinstance(answer, Bits) else (answer.name,)
