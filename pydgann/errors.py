"""The errors that a user's mistake raises, and checks that several modules share."""

import math
import operator
from collections.abc import Collection
from numbers import Real
from typing import Any


class InputError(ValueError):
    """Data, an option or a file cannot be used. The message names the cause."""


class InputTypeError(TypeError):
    """An argument is of the wrong kind. The message names the cause."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the training. `model` is the best one so far, or None if there was none yet."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model


class NotSolved(RuntimeError):
    """`solve` found no exact network. `model` is the one that came closest."""

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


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
