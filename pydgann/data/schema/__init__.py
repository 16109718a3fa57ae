"""What a model's columns are, and what its outputs mean."""

from pydgann.data.schema.answers import ANSWERS, Answer, Bits, Classes, Numbers, Quantity
from pydgann.data.schema.columns import Column, Schema

__all__ = ["ANSWERS", "Answer", "Bits", "Classes", "Column", "Numbers", "Quantity", "Schema"]
