"""Tiny integer models for microcontrollers, learned from examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydgann.core import backend
from pydgann.errors import InputError, InputTypeError, Interrupted, NotSolved

if TYPE_CHECKING:
    from pydgann import problems
    from pydgann.model import Model, load
    from pydgann.train.aggregation import AggregationGA
    from pydgann.train.aggregation_rules import FastRules, PaperRules
    from pydgann.train.distributed import DistributedGA
    from pydgann.train.fit import fit
    from pydgann.train.solve import solve

__version__ = "0.1.0"
__all__ = [
    "AggregationGA",
    "DistributedGA",
    "FastRules",
    "InputError",
    "InputTypeError",
    "Interrupted",
    "Model",
    "NotSolved",
    "PaperRules",
    "backend",
    "fit",
    "load",
    "problems",
    "solve",
]

# Imported on first use, so that each command starts with only what it needs.
_HOMES = {
    "AggregationGA": "train.aggregation",
    "DistributedGA": "train.distributed",
    "FastRules": "train.aggregation_rules",
    "Model": "model",
    "PaperRules": "train.aggregation_rules",
    "fit": "train.fit",
    "load": "model",
    "solve": "train.solve",
}


def __getattr__(name: str) -> Any:
    if name == "problems":
        return import_module("pydgann.problems")
    if name not in _HOMES:
        raise AttributeError(f"module 'pydgann' has no attribute {name!r}")
    return getattr(import_module(f"pydgann.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
