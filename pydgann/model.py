"""A trained model: columns, their encoding, a network and the meaning of its outputs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydgann.core.encoding import Encoding
from pydgann.core.network import Network
from pydgann.data.cells import Cells
from pydgann.data.schema import Answer, Bits, Classes, Schema, answer_names
from pydgann.data.table import as_columns
from pydgann.data.target import target_numbers, true_classes
from pydgann.errors import InputError
from pydgann.files import replace_file
from pydgann.predictor import Predictor, in_units
from pydgann.report import Report

if TYPE_CHECKING:
    from pydgann.scores import Scores


@dataclass(frozen=True, repr=False)
class Model:
    """What every trainer returns. It never changes, it pickles, and threads may share it.

    X is rows: lists give lists, and a NumPy array or a DataFrame gives a NumPy array. A DataFrame's columns
    are matched by name, and others by position.
    """

    schema: Schema
    encoding: Encoding
    network: Network
    answer: Answer
    report: Report | None = field(default=None, compare=False)
    backend: str | None = field(default=None, compare=False, metadata={"stored": False})

    def predict(self, X: Any) -> Any:
        """An answer for each row, in the user's own labels or units. It equals that of the exported C."""
        return self._predictor.predict(X)

    def decision_function(self, X: Any) -> Any:
        """The integer class scores of the exported C. A lone score picks the second label from zero up."""
        if not isinstance(self.answer, Classes):
            raise InputError("only a model of classes has class scores; use predict")
        return self._predictor.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, or R^2 for numbers."""
        return self.assess(X, y).score

    def assess(self, X: Any, y: Any) -> "Scores":
        """The score, with its baseline and the confusion counts or the sizes of the errors."""
        from pydgann import scores

        if isinstance(self.answer, Classes):
            labels, classes = self.answer.labels, self._predictor.classes(X)
            (truth,) = self._truth(y, len(classes))
            return scores.score_classes(true_classes(truth, labels), classes, len(labels))
        outputs = self._predictor.outputs(X)
        columns = self._truth(y, len(outputs[0]))
        if isinstance(self.answer, Bits):
            for cells in columns:
                cells.require_numbers()
            return scores.score_bits([cells.row_numbers() for cells in columns], outputs)
        return scores.score_numbers(list(map(target_numbers, columns)), in_units(self.answer, outputs))

    @property
    def hidden(self) -> int:
        """How many hidden units have a path to an output."""
        return sum(source >= self.network.inputs for source in self.network.live_sources())

    @property
    def used_columns(self) -> tuple[str, ...]:
        """The names of the columns that answers depend on."""
        inputs = (source for source in self.network.live_sources() if source < self.network.inputs)
        columns = sorted({self.encoding.features[source].column for source in inputs})
        return tuple(self.schema.columns[column].name for column in columns)

    @cached_property
    def flash_bytes(self) -> int:
        """An upper bound on the flash that calling the exported C adds to a Cortex-M0+ image."""
        from pydgann.export.size import flash_bytes

        return flash_bytes(self.encoding, self.network, self.answer)

    def to_c(self, name: str = "model", *, trainable: bool = False) -> str:
        """A C header whose names start with `name`. If `trainable`, the C core can refine it on the chip."""
        from pydgann.export.c.header import c_header

        return c_header(self, name, trainable=trainable)

    def to_svg(self) -> str:
        """A picture of the network."""
        from pydgann.export.views.picture import svg

        return svg(self)

    def describe(self) -> str:
        """The network as text, in terms of the user's column names."""
        from pydgann.export.views.formulas import describe

        return describe(self)

    def summary(self) -> str:
        """What `pydgann fit` prints: the size, and the results on held-out rows."""
        from pydgann.export.views.summary import summary

        return summary(self)

    def to_json(self) -> str:
        """The text of the model file."""
        from pydgann.model_file import to_text

        return to_text(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. If that fails, any old file stays whole."""
        replace_file(path, self.to_json())

    def to_bytes(self) -> bytes:
        """The network as the bytes that firmware stores, for a header exported with `trainable`."""
        from pydgann.export.stored import to_bytes

        return to_bytes(self)

    def with_bytes(self, data: bytes) -> "Model":
        """This model with the network that firmware stored, such as one refined in the field."""
        from pydgann.export.stored import with_bytes

        return with_bytes(self, data)

    def __repr__(self) -> str:
        names = ", ".join(map(repr, answer_names(self.answer)))
        kind = (
            f"{len(self.answer.labels)} classes"
            if isinstance(self.answer, Classes)
            else type(self.answer).__name__
        )
        return (
            f"<Model of {names} ({kind.lower()}): hidden={self.hidden}, "
            f"connections={self.network.connections}, columns={len(self.used_columns)}>"
        )

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.schema, self.encoding, self.network, self.answer, self.backend)

    def _truth(self, y: Any, rows: int) -> Sequence[Cells]:
        columns, _ = as_columns(y, "y", rows)
        if rows == 0:
            raise InputError("there are no rows to score")
        if len(columns) != len(answer_names(self.answer)):
            raise InputError(
                f"y has {len(columns)} columns, but the model answers {len(answer_names(self.answer))}"
            )
        return columns


def load(path: str | os.PathLike[str], *, backend: str | None = None) -> Model:
    """Read a model file. It runs no code, and a damaged file raises InputError."""
    from pydgann.model_file import read

    return replace(read(path, Model), backend=backend)
