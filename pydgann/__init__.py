"""Evolve tiny integer neural networks from examples, for microcontrollers."""

from pydgann.core import backend
from pydgann.errors import InputError, InputTypeError
from pydgann.model import Model

__all__ = ["InputError", "InputTypeError", "Model", "backend"]
