"""Running independent jobs on threads, or on an executor of the user's."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from pydgann.checks import whole_number
from pydgann.errors import InputTypeError

Outcome = TypeVar("Outcome")
Checkpoint = Callable[[], None]  # a job calls it often; it raises if the job is no longer wanted


class _Abandoned(Exception):
    pass


def carry_on() -> None:
    """The checkpoint of a job that nothing can stop, in another process or in the caller's thread."""


class Workers:
    def __init__(self, executor: Executor | None, size: int, closed: threading.Event | None = None) -> None:
        """Threads of our own stop their jobs once `closed` is set."""
        self._executor, self._size, self._closed = executor, size, closed

    def run(
        self, jobs: Iterable[Callable[[Checkpoint], Outcome]], *, in_order: bool = False
    ) -> Generator[tuple[int, Outcome], None, None]:
        """Each job's position and outcome. Closing this abandons the jobs that are still running.

        Outcomes come as they finish, and jobs should then be listed from quick to slow. If `in_order`, only a
        few jobs start ahead of the next outcome, so the caller can stop early at little cost.
        """
        if self._executor is None:
            yield from ((position, job(carry_on)) for position, job in enumerate(jobs))
            return
        closed, abandoned = self._closed, threading.Event()

        def checkpoint() -> None:
            if abandoned.is_set() or (closed and closed.is_set()):
                raise _Abandoned

        waiting: Iterator[tuple[int, Callable[[Checkpoint], Outcome]]] = enumerate(jobs)
        ahead = 2 * self._size - 1
        if not in_order:
            # The quickest gives an early outcome, and starting the slowest next keeps all workers busy.
            listed = list(waiting)
            waiting, ahead = iter(listed[:1] + listed[:0:-1]), len(listed)
        running: dict[Future[Outcome], int] = {}
        try:
            while True:
                for position, job in islice(waiting, ahead - len(running)):
                    running[self._executor.submit(job, checkpoint if closed else carry_on)] = position
                if not running:
                    return
                future = next(iter(running) if in_order else as_completed(running))
                yield running.pop(future), future.result()
        finally:
            abandoned.set()
            for future in running:
                future.cancel()


@contextmanager
def start_workers(jobs: int | None, executor: Executor | None, backend: str) -> Iterator[Workers]:
    """The user's executor, or else `jobs` threads: by default, one for each core."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputTypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    size = (os.cpu_count() or 1) if jobs is None else whole_number("jobs", jobs, 1, 1024)
    if executor is not None or size == 1 or backend != "c":  # the Python core gains nothing from threads
        yield Workers(executor, size)
        return
    closed = threading.Event()
    with ThreadPoolExecutor(size) as pool:
        try:
            yield Workers(pool, size, closed)
        finally:
            closed.set()
