"""Checks of the arguments and files that users pass."""

import math
import operator
from collections.abc import Collection
from numbers import Real
from typing import Any

from pydgann.errors import InputError, InputTypeError


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputTypeError(f"{name} must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {number:,}")
    return number


def real_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `low` to `high`."""
    if not isinstance(value, Real):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise InputError(f"{name} must be finite, not {number}")
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {number:g}")
    return number


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(problem)
