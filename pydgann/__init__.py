"""Evolve tiny integer neural networks from examples, for microcontrollers."""

from pydgann.core import backend
from pydgann.errors import InputError, InputTypeError
from pydgann.model import Model, load

__version__ = "0.1.0"
__all__ = ["InputError", "InputTypeError", "Model", "backend", "load"]
