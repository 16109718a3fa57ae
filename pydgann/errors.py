"""The errors that a user's mistake raises."""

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
