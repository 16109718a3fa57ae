"""Running independent tasks on threads, or on an executor of the user's."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

from pydgann.checks import whole_number
from pydgann.errors import InputTypeError

Outcome = TypeVar("Outcome")
Checkpoint = Callable[[], None]  # a task calls it often; it raises if the task is no longer wanted


class _Abandoned(Exception):
    pass


def thread_count(jobs: int | None, backend: str) -> int:
    """All cores by default. The Python core gains nothing from threads."""
    threads = os.cpu_count() or 1 if jobs is None else whole_number("jobs", jobs, 1, 1024)
    return threads if backend == "c" else 1


def require_executor(executor: Executor | None) -> None:
    if executor is not None and not isinstance(executor, Executor):
        raise InputTypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")


def _carry_on() -> None:
    """The checkpoint of tasks that may be in another process."""


class Workers:
    def __init__(self, executor: Executor | None, checkpoint: Checkpoint) -> None:
        self._executor = executor
        self.checkpoint = checkpoint

    def run(self, tasks: Sequence[Callable[[], Outcome]]) -> Iterator[tuple[int, Outcome]]:
        """Each task's position and outcome, as they finish. Tasks should go from quick to slow."""
        if self._executor is None:
            yield from ((position, task()) for position, task in enumerate(tasks))
            return
        # The quickest gives an early outcome, and starting the slowest next keeps all workers busy.
        order = [*range(len(tasks))[:1], *range(len(tasks))[:0:-1]]
        positions = {self._executor.submit(tasks[position]): position for position in order}
        try:
            yield from ((positions[future], future.result()) for future in as_completed(positions))
        finally:
            for future in positions:
                future.cancel()


@contextmanager
def workers(threads: int, executor: Executor | None = None) -> Iterator[Workers]:
    require_executor(executor)
    if executor is not None or threads == 1:
        yield Workers(executor, _carry_on)
        return
    over = threading.Event()

    def checkpoint() -> None:
        if over.is_set():
            raise _Abandoned

    with ThreadPoolExecutor(threads) as pool:
        try:
            yield Workers(pool, checkpoint)
        finally:
            over.set()
