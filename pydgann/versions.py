"""Marks the fields that the model file gained after its first version."""

from dataclasses import field
from typing import TypeVar

Value = TypeVar("Value")


def since_version_2(default: Value) -> Value:
    """The file leaves such a field out while it has its default. One that leaves out all is of version 1."""
    return field(default=default, metadata={"since": 2})
