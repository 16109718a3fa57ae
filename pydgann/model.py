"""A trained model: columns, their encoding, a network and the meaning of its outputs."""

from dataclasses import dataclass, field

from pydgann.core.encoding import Encoding
from pydgann.core.network import Network
from pydgann.data.schema import Answer, Schema
from pydgann.report import Report


@dataclass(frozen=True)
class Model:
    schema: Schema
    encoding: Encoding
    network: Network
    answer: Answer
    report: Report | None = field(default=None, compare=False)
    backend: str | None = field(default=None, compare=False)
